//! Answers HTTP requests: checks where each comes from, trades a key for a cookie, and serves the page's files.

use std::sync::Arc;

use axum::extract::ws::WebSocketUpgrade;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::Server;
use crate::admission::Presence;
use crate::fence::HOSTS;

const COOKIE: &str = "tabwright_view";
const MAX_MESSAGE_BYTES: usize = 1 << 20;
const NEEDS_KEY: &str =
    "This link has been used or has expired.\n\nRun `tabwright watch` to get a new one.\n";

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../view/", $name)))),*] };
}

const FILES: [(&str, &str); 13] = files![
    "index.html",
    "style.css",
    "icon.svg",
    "main.js",
    "connection.js",
    "controls.js",
    "dom.js",
    "keyboard.js",
    "overlays.js",
    "picture.js",
    "pointer.js",
    "sessions.js",
    "timeline.js"
];

const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    (header::CACHE_CONTROL, "no-store"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

pub async fn answer(State(server): State<Arc<Server>>, request: Request) -> Response {
    let mut response = route(server, request.into_parts().0).await.into_response();
    response
        .headers_mut()
        .extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn header_of(request: &Parts, name: HeaderName) -> Option<&str> {
    request.headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

async fn route(
    server: Arc<Server>,
    mut request: Parts,
) -> Result<Response, (StatusCode, &'static str)> {
    let (host, origin) =
        (header_of(&request, header::HOST).unwrap_or(""), header_of(&request, header::ORIGIN));
    let is_ours = HOSTS.iter().any(|name| host == format!("{name}:{}", server.port));
    if !is_ours || origin.is_some_and(|origin| origin != format!("http://{host}")) {
        let why = "Only the view's own address may be used. A tunnel must have the same port at both ends.\n";
        return Err((StatusCode::FORBIDDEN, why));
    }
    if request.method != Method::GET {
        return Err((StatusCode::METHOD_NOT_ALLOWED, "Only GET is served.\n"));
    }
    let query: Vec<_> =
        url::form_urlencoded::parse(request.uri.query().unwrap_or("").as_bytes()).collect();
    let given = |name: &str| query.iter().find(|(key, _)| key == name).map(|(_, value)| &**value);
    if let Some(key) = given("key") {
        let cookie = server.admission.trade(key).ok_or((StatusCode::UNAUTHORIZED, NEEDS_KEY))?;
        server.update_record();
        let first = given("session").filter(|id| server.service.sessions.get(id).is_ok());
        let (folder, fragment) =
            (&server.folder, first.map(|id| format!("#{id}")).unwrap_or_default());
        let headers = [
            (
                header::SET_COOKIE,
                format!("{COOKIE}={cookie}; Path={folder}; HttpOnly; SameSite=Lax"),
            ),
            (header::LOCATION, format!("{folder}{fragment}")),
        ];
        return Ok((StatusCode::SEE_OTHER, headers).into_response());
    }
    let presence = holder(&server, &request).ok_or((StatusCode::UNAUTHORIZED, NEEDS_KEY))?;
    let missing = (StatusCode::NOT_FOUND, "The view has no such file.\n");
    match request.uri.path().strip_prefix(&server.folder).ok_or(missing)? {
        "socket" if origin.is_none() => {
            Err((StatusCode::FORBIDDEN, "A socket must name its Origin.\n"))
        }
        "socket" => Ok(match WebSocketUpgrade::from_request_parts(&mut request, &()).await {
            Ok(upgrade) => upgrade
                .max_message_size(MAX_MESSAGE_BYTES)
                .on_upgrade(|socket| crate::viewer::serve(server, presence, socket)),
            Err(rejection) => rejection.into_response(),
        }),
        "" => file("index.html").ok_or(missing),
        name => file(name).ok_or(missing),
    }
}

/// The cookie is hidden from then on, since the agent may be able to read the cookies of the same browser.
fn holder(server: &Server, request: &Parts) -> Option<Arc<Presence>> {
    let pairs = header_of(request, header::COOKIE)?
        .split(';')
        .filter_map(|pair| pair.trim().split_once('='));
    pairs.filter(|(name, _)| *name == COOKIE).find_map(|(_, cookie)| {
        let presence = server.admission.holder_of(cookie)?;
        server.service.secrets().iter().for_each(|secrets| secrets.conceal("live-view", cookie));
        Some(presence)
    })
}

fn file(name: &str) -> Option<Response> {
    let (_, text) = FILES.iter().find(|(known, _)| *known == name)?;
    let kind = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some(([(header::CONTENT_TYPE, kind)], *text).into_response())
}
