//! Stands in for the network and the vault while an adapter is tested.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tabwright_core::tab::{Interceptor, PausedRequest, Verdict};
use tabwright_core::{Call, Code, Error, Extension, Reply, Result, Secrets, Session, Tab};
use zeroize::Zeroizing;

use super::recording::{self, Recording};

/// What one case is played against.
#[derive(Default)]
pub(super) struct Scene {
    pub recording: Recording,
    /// The tab's first page, in place of the recorded one.
    pub html: Option<String>,
    /// Until the call begins, requests are the page's own, and a missing reply is no fault of the adapter's.
    pub calling: bool,
    pub unanswered: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Replay {
    pub scene: Arc<Mutex<Scene>>,
    pub credentials: Vec<String>,
}

#[async_trait]
impl Extension for Replay {
    async fn session_connected(&self, session: &Arc<Session>) -> Result<()> {
        session.interceptors.add(Arc::new(self.clone()));
        Ok(())
    }

    fn secrets(self: Arc<Self>) -> Option<Arc<dyn Secrets>> {
        Some(self)
    }
}

#[async_trait]
impl Interceptor for Replay {
    fn patterns(&self) -> Vec<Value> {
        vec![json!({"urlPattern": "*"})]
    }

    async fn intercept(&self, _: &Arc<Tab>, paused: &mut PausedRequest) -> Verdict {
        let request = &paused.request;
        let header =
            |name: &str| request.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        let mut scene = self.scene.lock();
        let is_page = paused.resource_type == "Document" && !scene.calling;
        if is_page && let Some(html) = scene.html.take() {
            return page(html);
        }
        let body = request.post_data.as_deref().unwrap_or_default();
        match scene.recording.answer(&request.method, &request.url, body) {
            Ok(recording::Reply { status, headers, body }) => {
                Verdict::Fulfil { status, headers, body }
            }
            Err(_) if is_page => page(String::new()),
            // Browsers cache preflights, so recordings often lack them. The reply itself must still pass CORS.
            Err(_) if header("access-control-request-method").is_some() => {
                let asked = [
                    ("origin", "origin"),
                    ("access-control-request-method", "methods"),
                    ("access-control-request-headers", "headers"),
                ];
                let allow = |(asked, what)| {
                    Some((format!("access-control-allow-{what}"), header(asked)?.1.clone()))
                };
                let mut headers: Vec<_> = asked.into_iter().filter_map(allow).collect();
                headers.push(("access-control-allow-credentials".into(), "true".into()));
                Verdict::Fulfil { status: 204, headers, body: Vec::new() }
            }
            Err(why) => {
                if scene.calling
                    && ["Document", "Fetch", "XHR"].contains(&paused.resource_type.as_str())
                {
                    scene
                        .unanswered
                        .push(format!("no reply for {} {}: {why}", request.method, request.url));
                }
                Verdict::Fail
            }
        }
    }
}

fn page(html: String) -> Verdict {
    let headers = vec![("content-type".into(), "text/html; charset=utf-8".into())];
    Verdict::Fulfil { status: 200, headers, body: html.into() }
}

#[async_trait]
impl Secrets for Replay {
    async fn bound_to(&self, _: &Call, _: &str) -> Result<Vec<(String, Zeroizing<String>)>> {
        Ok(self
            .credentials
            .iter()
            .map(|name| (name.clone(), "made-up".to_owned().into()))
            .collect())
    }

    async fn for_typing(&self, _: &Call, _: &str, _: &str) -> Result<Zeroizing<String>> {
        Err(no_vault())
    }

    async fn seal(&self, _: &Call, _: &str, _: Value) -> Result<Reply> {
        Err(no_vault())
    }

    fn conceal(&self, _: &str, _: &str) {}
}

fn no_vault() -> Error {
    Error::new(Code::Unsupported, "an adapter's test has no vault")
}
