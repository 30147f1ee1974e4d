//! A web server on loopback. What it and its pages saw is what tests judge by.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use parking_lot::Mutex;

use crate::RUNTIME;

/// `saw("x")` tells the server at once, so reports are in order and come before the tool replies.
/// An event passed with it must be trusted.
const PRELUDE: &str = r#"<!doctype html><meta charset="utf-8"><script src="/saw.js"></script>"#;
const SAW: &str = r#"function saw(what, event) {
  const request = new XMLHttpRequest();
  request.open("POST", "/saw", false);
  request.send(event && !event.isTrusted ? `${what} (synthetic)` : `${what}`);
}"#;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    /// Names are in lower case.
    pub headers: HashMap<String, String>,
    pub body: String,
}

#[derive(Clone, Default)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub delay: Duration,
}

impl Response {
    pub fn new(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, body: body.into(), ..Self::default() }
            .header("content-type", content_type)
    }

    /// A page that can call `saw`.
    pub fn page(html: &str) -> Self {
        Self::new("text/html", format!("{PRELUDE}{html}"))
    }

    pub fn text(body: &str) -> Self {
        Self::new("text/plain; charset=utf-8", body)
    }

    pub fn redirect(to: &str) -> Self {
        Self::text("").status(302).header("location", to)
    }

    /// A reply that never comes.
    pub fn never() -> Self {
        Self::text("").after(Duration::from_secs(600))
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}

type Handler = Arc<dyn Fn(&Request) -> Response + Send + Sync>;

#[derive(Default)]
struct State {
    routes: Mutex<HashMap<String, Handler>>,
    requests: Mutex<Vec<Request>>,
}

pub struct Site {
    pub port: u16,
    state: Arc<State>,
    server: tokio::task::AbortHandle,
}

impl Default for Site {
    fn default() -> Self {
        Self::new()
    }
}

impl Site {
    pub fn new() -> Self {
        let state = Arc::new(State::default());
        let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let port = listener.local_addr().unwrap().port();
        let shared = state.clone();
        let app = axum::Router::new().fallback(move |request| answer(shared.clone(), request));
        let server = RUNTIME.spawn(async { axum::serve(listener, app).await }).abort_handle();
        Self { port, state, server }
            .with("/saw.js", Response::new("text/javascript", SAW))
            .with("/saw", Response::text(""))
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// The same server under a name that Chrome treats as another site.
    pub fn other_url(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }

    /// In `html`, `$HERE` and `$OTHER` stand for the two origins.
    pub fn with_page(self, path: &str, html: &str) -> Self {
        let page = Response::page(
            &html.replace("$OTHER", &self.other_url("")).replace("$HERE", &self.url("")),
        );
        self.with(path, page)
    }

    pub fn with(self, path: &str, response: Response) -> Self {
        self.route(path, move |_| response.clone());
        self
    }

    pub fn route(
        &self,
        path: &str,
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) {
        self.state.routes.lock().insert(path.into(), Arc::new(handler));
    }

    /// The requests whose paths start with `prefix`.
    pub fn requests(&self, prefix: &str) -> Vec<Request> {
        self.state
            .requests
            .lock()
            .iter()
            .filter(|request| request.path.starts_with(prefix))
            .cloned()
            .collect()
    }

    /// What pages have passed to `saw` since this was last called.
    pub fn saw(&self) -> Vec<String> {
        self.state
            .requests
            .lock()
            .extract_if(.., |request| request.path == "/saw")
            .map(|request| request.body)
            .collect()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn answer(state: Arc<State>, request: axum::extract::Request) -> axum::response::Response {
    let (parts, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let request = Request {
        method: parts.method.to_string(),
        path: parts.uri.path_and_query().unwrap().to_string(),
        headers: parts
            .headers
            .iter()
            .map(|(name, value)| {
                (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())
            })
            .collect(),
        body: String::from_utf8_lossy(&body).into(),
    };
    state.requests.lock().push(request.clone());
    let handler = state.routes.lock().get(parts.uri.path()).cloned();
    let response = handler
        .map_or_else(|| Response::text("no such page").status(404), |handler| handler(&request));
    tokio::time::sleep(response.delay).await;
    let builder = axum::response::Response::builder().status(response.status);
    response
        .headers
        .iter()
        .fold(builder, |builder, (name, value)| builder.header(name, value))
        .body(Body::from(response.body))
        .unwrap()
}
