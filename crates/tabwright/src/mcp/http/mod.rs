//! MCP over streamable HTTP.

mod options;
mod token;

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::serve::ListenerExt;
use futures::StreamExt;
use rmcp::RoleServer;
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tabwright_core::pipeline::MAX_REQUEST_BYTES;
use tabwright_core::{Error, Result, platform};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use options::Options;
pub use token::TOKEN_VARIABLE;
use token::Token;

use super::Server;

const CLIENT_HEADER: &str = "Tabwright-Client";
/// An MCP session with no request and no open stream ends after this. rmcp's five minutes are a short pause for an agent.
const SESSION_IDLE: Duration = Duration::from_secs(3600);
/// How long running calls get to finish at shutdown.
const DRAIN: Duration = Duration::from_secs(10);

pub struct Listener {
    socket: TcpListener,
    token: Token,
    config: StreamableHttpServerConfig,
    /// Printed once requests are served and signals are heard.
    greeting: String,
}

struct Gate {
    token: Token,
    mcp: StreamableHttpService<Server, LocalSessionManager>,
    draining: CancellationToken,
}

impl Listener {
    /// Returns after a signal to quit, once the running calls have ended.
    pub(super) async fn serve(self, server: Server) {
        let Self { socket, token, config, greeting } = self;
        let config = config.with_max_request_body_bytes(MAX_REQUEST_BYTES);
        let _ends_what_is_left = config.cancellation_token.clone().drop_guard();
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_IDLE);
        // rmcp makes one for each MCP session, and one for each stateless request.
        let new_server =
            move || Ok(Server { host: Arc::new(server.host.for_client(None)), ..server.clone() });
        let draining = CancellationToken::new();
        let mcp = StreamableHttpService::new(new_server, Arc::new(sessions), config);
        let app = axum::Router::new()
            .route("/mcp", any(admit))
            .route("/health", get(|| async { "ok\n" }))
            .fallback(|| async { (StatusCode::NOT_FOUND, "MCP is served at /mcp.\n") })
            .with_state(Arc::new(Gate { token, mcp, draining: draining.clone() }));
        let socket = socket.tap_io(|stream| drop(stream.set_nodelay(true)));
        let serving =
            axum::serve(socket, app).with_graceful_shutdown(draining.clone().cancelled_owned());
        let overdue = async {
            tokio::join!(biased; platform::asked_to_quit(), async { crate::cli::say(greeting) });
            draining.cancel();
            let _ = tokio::time::timeout(DRAIN, platform::asked_to_quit()).await;
        };
        tokio::select! {
            _ = serving => {}
            () = overdue => {}
        }
    }
}

async fn admit(State(gate): State<Arc<Gate>>, mut request: Request) -> Response {
    // Taken out, so that nothing further in can log it.
    let authorization = request.headers_mut().remove(header::AUTHORIZATION);
    if !authorization.is_some_and(|given| gate.token.is_in(given.as_bytes())) {
        let remedy = "Send the server's token in the header `Authorization: Bearer TOKEN`.\n";
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], remedy)
            .into_response();
    }
    let only_listens = request.method() == Method::GET;
    let response = gate.mcp.handle(request).await.map(Body::new);
    match response.status() {
        StatusCode::FORBIDDEN => {
            let remedy = "This Host or Origin is not allowed. Start the server with --allow-host or --allow-origin.\n";
            (StatusCode::FORBIDDEN, remedy).into_response()
        }
        StatusCode::PAYLOAD_TOO_LARGE => {
            (StatusCode::PAYLOAD_TOO_LARGE, "A request may hold at most 16 MiB.\n").into_response()
        }
        // Such a stream never ends by itself, and would hold the shutdown up.
        _ if only_listens => response.map(|body| {
            Body::from_stream(
                body.into_data_stream().take_until(gate.draining.clone().cancelled_owned()),
            )
        }),
        _ => response,
    }
}

/// `None` for a client that is known by its pipe or its MCP session.
pub fn client_name(request: &RequestContext<RoleServer>) -> Result<Option<&str>> {
    let Some(Parts { headers, .. }) = request.extensions.get::<Parts>() else { return Ok(None) };
    let has_session = headers.contains_key("mcp-session-id") && !super::is_stateless(request);
    let is_name = |name: &&str| (1..=128).contains(&name.len());
    let problem = match headers.get(CLIENT_HEADER) {
        Some(name) => match name.to_str().ok().filter(is_name) {
            Some(name) => return Ok(Some(name)),
            None => format!("the header {CLIENT_HEADER} must be 1 to 128 ASCII characters"),
        },
        None if has_session => return Ok(None),
        // Its clientInfo would not do: two agents in one product would drive each other's tabs.
        None => format!("a stateless request must name its client in the header {CLIENT_HEADER}"),
    };
    Err(Error::invalid(problem).hint(format!(
        "Ask the user to set that header in this MCP client, with a name that no other agent uses, as in `{CLIENT_HEADER}: researcher`."
    )))
}
