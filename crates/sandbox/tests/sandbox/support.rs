//! The unruly guest, and a host that lives in memory.

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, LazyLock},
};

use async_trait::async_trait;
use parking_lot::Mutex;
use tabwright_sandbox::{
    Adapter, Error, Host, HostError, Request, Response, Sandbox, artifact, toolchain,
};
use url::Url;

pub async fn load(sandbox: &Sandbox, bytes: &[u8]) -> Result<Adapter, Error> {
    let owned = bytes.to_vec();
    sandbox.load(&artifact::hash(bytes), || Ok(owned)).await
}

/// Builds an adapter of this repository. Both the build and the compiled code are kept under `target/`.
pub async fn guest(project: &str) -> Adapter {
    static BUILT: LazyLock<Mutex<HashMap<String, Vec<u8>>>> = LazyLock::new(Mutex::default);
    static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| Sandbox::new(scratch().join("compiled")));
    fn scratch() -> &'static Path {
        Path::new(env!("CARGO_TARGET_TMPDIR"))
    }

    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join(project);
    let build =
        || toolchain::build(&dir, Some(&scratch().join("guests"))).expect("the guest builds");
    let bytes = BUILT.lock().entry(project.to_owned()).or_insert_with(build).clone();
    load(&SANDBOX, &bytes).await.expect("the guest loads")
}

/// Answers for `https://site.test`, and sends nothing anywhere.
pub struct Site {
    origin: Url,
    body: Vec<u8>,
    pub requests: Mutex<Vec<Request>>,
    pub store: Mutex<HashMap<String, String>>,
    pub page_read: tokio::sync::Notify,
}

impl Site {
    pub fn answering(body: impl Into<Vec<u8>>) -> Arc<Self> {
        Arc::new(Self {
            origin: "https://site.test".parse().expect("a URL"),
            body: body.into(),
            requests: Mutex::default(),
            store: Mutex::default(),
            page_read: tokio::sync::Notify::new(),
        })
    }
}

#[async_trait]
impl Host for Site {
    fn origin(&self) -> &Url {
        &self.origin
    }

    fn may_reach(&self, url: &Url) -> bool {
        url.origin() == self.origin.origin()
    }

    async fn fetch(&self, request: Request) -> Result<Response, HostError> {
        let mut url = request.url.clone();
        self.requests.lock().push(request);
        match url.path() {
            "/hang" => std::future::pending().await,
            "/fatal" => return Err(HostError::Fatal("the tab closed".into())),
            "/away" => url.set_host(Some("other.test")).expect("a host"),
            _ => {}
        }
        let headers = vec![("x-total-count".into(), "20".into())];
        Ok(Response { status: 200, url, headers, body: self.body.clone() })
    }

    async fn credential(&self, name: &str) -> Result<String, HostError> {
        Ok(format!("<{name}>"))
    }

    async fn page_text(&self, selector: &str) -> Result<Vec<String>, HostError> {
        self.page_read.notify_one();
        Ok(vec![format!("text of {selector}")])
    }

    async fn kv_get(&self, key: &str) -> Result<Option<String>, HostError> {
        Ok(self.store.lock().get(key).cloned())
    }

    async fn kv_set(&self, key: &str, value: Option<&str>) -> Result<(), HostError> {
        match value {
            Some(value) => self.store.lock().insert(key.to_owned(), value.to_owned()),
            None => self.store.lock().remove(key),
        };
        Ok(())
    }
}
