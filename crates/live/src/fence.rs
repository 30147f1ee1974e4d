//! Keeps the agent's own tabs away from the view. The person may have its cookie in the very browser that is driven.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use tabwright_core::base::LogFailure;
use tabwright_core::tab::{Interceptor, PausedRequest, Verdict};
use tabwright_core::{Code, Error, Service, Session, Tab};

/// The server answers to no other name.
pub const HOSTS: [&str; 2] = ["127.0.0.1", "localhost"];

pub struct Fence {
    port: u16,
    interceptor: Arc<dyn Interceptor>,
}

struct FailRequests {
    port: u16,
}

fn is_view(url: &str, port: u16) -> bool {
    url::Url::parse(url).is_ok_and(|url| {
        url.port_or_known_default() == Some(port)
            && url.host_str().is_some_and(|host| HOSTS.contains(&host))
    })
}

#[async_trait]
impl Interceptor for FailRequests {
    fn patterns(&self) -> Vec<Value> {
        HOSTS.map(|host| json!({ "urlPattern": format!("*{host}:{}/*", self.port) })).into()
    }

    async fn intercept(&self, _: &Arc<Tab>, paused: &mut PausedRequest) -> Verdict {
        if is_view(&paused.request.url, self.port) { Verdict::Fail } else { Verdict::Pass }
    }
}

impl Fence {
    pub fn new(port: u16) -> Self {
        Self { port, interceptor: Arc::new(FailRequests { port }) }
    }

    pub fn check(&self, url: &str) -> Result<(), Error> {
        match is_view(url, self.port) {
            true => Err(Error::new(Code::PermissionDenied, "the live view is for the user alone")
                .hint("Use another tab or address. hand_off asks the user for help.")),
            false => Ok(()),
        }
    }

    pub fn put_around(&self, session: &Session) {
        session.interceptors.remove(&self.interceptor);
        session.interceptors.add(self.interceptor.clone());
    }

    /// Puts it up around every session, or takes it down. A tab that is stuck takes the change when it runs again.
    pub fn set_everywhere(&self, service: &Service, is_up: bool) {
        for session in service.sessions.all() {
            if is_up {
                self.put_around(&session)
            } else {
                session.interceptors.remove(&self.interceptor)
            }
            for tab in session.tabs() {
                tokio::spawn(async move {
                    tab.apply_interceptors().await.or_log("fence the live view off")
                });
            }
        }
    }
}
