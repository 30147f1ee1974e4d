//! Stands in for the network and the vault while an adapter is tested.

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use parking_lot::Mutex;
use regex::Regex;
use serde_json::{Value, json};
use tabwright_core::tab::{Interceptor, PausedRequest, Verdict};
use tabwright_core::{Call, Code, Error, Extension, Reply, Result, Secrets, Session, Tab};
use zeroize::Zeroizing;

use super::cases::WrittenReply;
use super::pattern::SentRequest;
use super::recording::{self, Recording};
use crate::credentials::{PLACEHOLDER_PREFIX, held_by_page};

/// The value of every credential.
pub(super) const MADE_UP: &str = "made-up";

/// What one case is played against.
#[derive(Default)]
pub(super) struct Scene {
    pub recording: Recording,
    /// The tab's first page, in place of the recorded one.
    pub html: Option<String>,
    /// Until the call begins, requests are the page's own, and a missing reply is no fault of the adapter's.
    pub calling: bool,
    pub unanswered: Vec<String>,
    pub ignored: Vec<String>,
    pub replies: Vec<WrittenReply>,
    pub sent: Vec<SentRequest>,
}

impl Scene {
    fn answer(&mut self, request: &SentRequest) -> Result<recording::Reply, String> {
        let mut written =
            self.replies.iter().filter(|reply| reply.to.has_address_of(request)).peekable();
        let nearest = written.peek().and_then(|reply| {
            Some(format!("`replies` has {}, but {}", reply.to, reply.to.difference(request)?))
        });
        match written.find(|reply| reply.to.difference(request).is_none()) {
            Some(written) => Ok(written.reply()),
            None => {
                self.recording.answer(request, &self.ignored).map_err(|why| nearest.unwrap_or(why))
            }
        }
    }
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
        let sent = SentRequest {
            method: request.method.clone(),
            url: request.url.clone(),
            headers: request
                .headers
                .iter()
                .map(|(name, value)| (name.to_ascii_lowercase(), with_made_up_values(value)))
                .collect(),
            body: request.post_data.clone().unwrap_or_default(),
        };
        let is_preflight = header("access-control-request-method").is_some();
        let is_adapters = scene.calling
            && !is_preflight
            && ["Document", "Fetch", "XHR"].contains(&paused.resource_type.as_str());
        let answer =
            if is_preflight { scene.recording.answer(&sent, &[]) } else { scene.answer(&sent) };
        scene.sent.extend(is_adapters.then_some(sent));
        match answer {
            Ok(recording::Reply { status, headers, body }) => {
                Verdict::Fulfil { status, headers, body }
            }
            Err(_) if is_page => page(String::new()),
            // Browsers cache preflights, so recordings often lack them. The reply itself must still pass CORS.
            Err(_) if is_preflight => {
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
                if is_adapters {
                    scene
                        .unanswered
                        .push(format!("no reply for {} {}: {why}", request.method, request.url));
                }
                Verdict::Fail
            }
        }
    }
}

/// A request is answered here before its placeholders are exchanged.
fn with_made_up_values(header: &str) -> String {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"{PLACEHOLDER_PREFIX}\S+?-[0-9a-f]{{16}}")).expect("a fixed pattern")
    });
    PLACEHOLDER.replace_all(header, MADE_UP).into_owned()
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
            .filter(|name| held_by_page(name).is_none())
            .map(|name| (name.clone(), MADE_UP.to_owned().into()))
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
