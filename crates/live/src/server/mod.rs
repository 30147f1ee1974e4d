//! The view's port on loopback. It is open from `tabwright watch` until nobody has come for ten minutes.

mod requests;

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tabwright_core::base::{LogFailure, replace_file};
use tabwright_core::{Call, Caller, Code, Error, Hosting, Reply, Result, Service};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::admission::{Admission, KEY_LIFETIME, random_token};
use crate::fence::Fence;
use crate::holds::Holds;
use crate::timeline::Timeline;
use crate::{Live, Settings};

const RECORD_FILE: &str = "live.json";
const EXPIRY_INTERVAL: Duration = Duration::from_secs(30);

/// What the next daemon needs to let the same viewers back in.
#[derive(Serialize, Deserialize)]
struct Record {
    port: u16,
    folder: String,
    cookie_digests: Vec<String>,
}

pub struct Server {
    port: u16,
    /// The path of the page. A browser sends a cookie to every port of a host, but only under its path.
    folder: String,
    pub service: Arc<Service>,
    pub holds: Arc<Holds>,
    pub admission: Admission,
    pub fence: Fence,
    pub timeline: Arc<Timeline>,
    /// Whose the calls are that the view makes.
    pub caller: Arc<Caller>,
    pub closing: CancellationToken,
}

#[derive(Deserialize, JsonSchema)]
pub struct OpenForKey {
    /// The key's SHA-256, in hex.
    key_digest: String,
    port: Option<u16>,
    first_session: Option<String>,
}

pub async fn open_for_key(live: Arc<Live>, call: Call, args: OpenForKey) -> Result<Reply> {
    args.first_session.map(|id| call.service().sessions.get(&id)).transpose()?;
    let port =
        args.port.or(call.config().section::<Settings>("live")?.port).filter(|port| *port != 0);
    let _serving = live.serving.lock().await;
    let server = match live.server().filter(|open| port.is_none_or(|port| port == open.port)) {
        Some(open) => open,
        None => {
            let folder = format!("/{}/", random_token()?);
            let record = Record { port: port.unwrap_or(0), folder, cookie_digests: Vec::new() };
            Server::open(&live, call.service(), record).await?
        }
    };
    server.admission.expect_key(args.key_digest);
    Ok(Reply::data(json!({ "port": server.port })))
}

/// For a daemon that follows one which was being watched.
pub async fn reopen_for_viewers(live: &Arc<Live>, service: &Arc<Service>) -> Result<()> {
    let path = service.home().path().join("run").join(RECORD_FILE);
    let age =
        path.metadata().and_then(|file| file.modified()).ok().and_then(|at| at.elapsed().ok());
    if service.hosting() != Hosting::Daemon || age.is_none_or(|age| age > KEY_LIFETIME) {
        return Ok(());
    }
    let bytes = std::fs::read(&path).map_err(Error::io("read", &path))?;
    let record: Record = serde_json::from_slice(&bytes).map_err(Error::internal)?;
    let _serving = live.serving.lock().await;
    Server::open(live, service, record).await.map(drop)
}

impl Server {
    /// It takes the place of any that is open.
    async fn open(live: &Arc<Live>, service: &Arc<Service>, record: Record) -> Result<Arc<Self>> {
        let Record { port, folder, cookie_digests } = record;
        let taken = |cause| {
            Error::new(Code::IoError, format!("cannot listen on port {port}: {cause}"))
                .hint("Give another one with --port, or as `port` under [live] in config.toml.")
        };
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(taken)?;
        let (port, closing) =
            (socket.local_addr().map_err(taken)?.port(), CancellationToken::new());
        let server = Arc::new(Self {
            port,
            folder,
            service: service.clone(),
            holds: live.holds.clone(),
            admission: Admission::with_cookies(cookie_digests),
            fence: Fence::new(port),
            timeline: Timeline::start(service, closing.clone()),
            caller: Arc::new(Caller::here(format!("live-{}", random_token()?), false)),
            closing: closing.clone(),
        });
        live.server.lock().replace(server.clone()).inspect(|earlier| earlier.close());
        server.fence.set_everywhere(service, true);
        let app = axum::Router::new().fallback(requests::answer).with_state(server.clone());
        // Input and pictures are small and urgent, and Nagle's algorithm would hold them up.
        let serving = axum::serve(socket.tap_io(|stream| drop(stream.set_nodelay(true))), app);
        tokio::spawn(
            serving.with_graceful_shutdown(closing.clone().cancelled_owned()).into_future(),
        );
        tokio::spawn(
            closing.run_until_cancelled_owned(server.clone().close_when_deserted(live.clone())),
        );
        Ok(server)
    }

    fn close(&self) {
        self.closing.cancel();
        self.fence.set_everywhere(&self.service, false);
    }

    async fn close_when_deserted(self: Arc<Self>, live: Arc<Live>) {
        loop {
            tokio::time::sleep(EXPIRY_INTERVAL).await;
            let _serving = live.serving.lock().await;
            if !self.update_record() {
                live.server.lock().take();
                return self.close();
            }
        }
    }

    /// False if nobody can come any more. The file's age says how long ago somebody was there.
    fn update_record(&self) -> bool {
        let Some(cookie_digests) = self.admission.expire() else { return false };
        if self.admission.is_attended(EXPIRY_INTERVAL) {
            let record = Record { port: self.port, folder: self.folder.clone(), cookie_digests };
            let write = |path: std::path::PathBuf| {
                replace_file(&path, json!(record).to_string().as_bytes())
            };
            self.service
                .home()
                .run_file(RECORD_FILE)
                .and_then(write)
                .or_log("record the live view");
        }
        true
    }
}
