//! Chrome allows one `Fetch` set-up on an attachment, so all who pause requests share this chain.

use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::*;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::Tab;
use crate::base::Result;
use crate::cdp::fetch::{self, PausedRequest};
use crate::cdp::{self, Cdp};

#[async_trait]
pub trait Interceptor: Send + Sync {
    /// `Fetch.RequestPattern`s for the requests that it needs. It is also shown those that others asked for.
    fn patterns(&self) -> Vec<Value>;

    /// Whether pages must do without their service workers, whose answers no interceptor sees.
    fn bypasses_service_workers(&self) -> bool {
        false
    }

    /// May change the request's headers. Each hop of a redirect comes here.
    async fn intercept(&self, tab: &Arc<Tab>, request: &mut PausedRequest) -> Verdict;

    /// Whether [`Self::change_reply`] is to see the reply to a request that is let go.
    fn wants_reply(&self, _request: &PausedRequest) -> bool {
        false
    }

    /// A redirect, a failure and a stream of events do not come here.
    fn change_reply(&self, _tab: &Arc<Tab>, _request: &PausedRequest, _reply: &mut RealReply) {}
}

/// A server's reply, with its body decoded.
pub struct RealReply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

fn fulfil(cdp: &Cdp, request_id: String, RealReply { status, headers, body }: RealReply) {
    let phrase =
        reqwest::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    cdp.post(fetch::FulfillRequest {
        request_id,
        response_code: status,
        // Chrome has no phrase of its own for an unusual status, and would refuse.
        response_phrase: phrase.or(Some("Status")),
        response_headers: headers.into_iter().map(Into::into).collect(),
        body: BASE64_STANDARD.encode(body),
    });
}

pub enum Verdict {
    /// Leave it to the next interceptor, or let it go.
    Pass,
    Fail,
    Fulfil {
        status: u16,
        headers: Vec<(String, String)>,
        body: Vec<u8>,
    },
}

#[derive(Default)]
pub struct Interceptors(Mutex<Vec<Arc<dyn Interceptor>>>);

impl Interceptors {
    /// It takes effect on a tab at [`Tab::apply_interceptors`], or when the tab is next attached.
    pub fn add(&self, interceptor: Arc<dyn Interceptor>) {
        self.0.lock().push(interceptor);
    }

    pub fn remove(&self, interceptor: &Arc<dyn Interceptor>) {
        self.0.lock().retain(|other| !Arc::ptr_eq(other, interceptor));
    }
}

/// Removes its interceptor when dropped.
pub struct Installed(Arc<Tab>, Arc<dyn Interceptor>);

impl Drop for Installed {
    fn drop(&mut self) {
        self.0.interceptors.remove(&self.1);
        drop(self.0.send_patterns());
    }
}

impl Tab {
    /// Intercepts this tab's requests for as long as the result lives.
    pub async fn intercept(
        self: &Arc<Self>,
        interceptor: Arc<dyn Interceptor>,
    ) -> Result<Installed> {
        self.interceptors.add(interceptor.clone());
        let installed = Installed(self.clone(), interceptor);
        self.apply_interceptors().await.map(|()| installed)
    }

    pub async fn apply_interceptors(&self) -> Result<()> {
        // A frame may be stuck or on its way out, so only the page's own answer is awaited.
        match self.send_patterns().into_iter().next() {
            Some(page) => page.await.map(drop),
            None => Ok(()),
        }
    }

    pub(super) fn send_patterns(&self) -> Vec<impl Future<Output = Result<cdp::Done>> + use<>> {
        let command = || self.fetch_set_up().map_or(fetch::Disable {}.into(), Into::into);
        let targets = self.attached().map(|page| page.targets()).unwrap_or_default();
        let bypass = self.bypasses_service_workers();
        targets.iter().for_each(|cdp| cdp.post(cdp::network::SetBypassServiceWorker { bypass }));
        targets.iter().map(|cdp| cdp.send_any(command())).collect()
    }

    pub(super) fn bypasses_service_workers(&self) -> bool {
        self.chain().iter().any(|interceptor| interceptor.bypasses_service_workers())
    }

    fn chain(&self) -> Vec<Arc<dyn Interceptor>> {
        let mut chain =
            self.owner().map(|owner| owner.interceptors().0.lock().clone()).unwrap_or_default();
        chain.extend(self.interceptors.0.lock().iter().cloned());
        chain
    }

    /// `None` if nobody wants requests paused.
    pub(crate) fn fetch_set_up(&self) -> Option<fetch::Enable> {
        let mut patterns: Vec<Value> =
            self.chain().iter().flat_map(|interceptor| interceptor.patterns()).collect();
        // Chrome asks for credentials only for a request that it pauses.
        let signing_in =
            self.sign_in.lock().as_ref().map(|sign_in| format!("{}/*", sign_in.origin));
        let handle_auth_requests = signing_in.is_some();
        patterns.extend(signing_in.map(|pattern| json!({ "urlPattern": pattern })));
        (!patterns.is_empty())
            .then_some(fetch::Enable { patterns: Some(patterns), handle_auth_requests })
    }

    pub(crate) async fn decide(self: Arc<Self>, cdp: Cdp, mut paused: PausedRequest) {
        let (request_id, sent) = (paused.request_id.clone(), paused.request.headers.clone());
        for interceptor in self.chain() {
            match interceptor.intercept(&self, &mut paused).await {
                Verdict::Pass => {}
                Verdict::Fail => {
                    return cdp
                        .post(fetch::FailRequest { request_id, error_reason: "BlockedByClient" });
                }
                Verdict::Fulfil { status, headers, body } => {
                    return fulfil(&cdp, request_id, RealReply { status, headers, body });
                }
            }
        }
        let intercept_response =
            self.chain().iter().any(|each| each.wants_reply(&paused)).then_some(true);
        let changed = Some(paused.request.headers).filter(|headers| *headers != sent);
        let headers = changed.map(|headers| headers.into_iter().map(Into::into).collect());
        // Chrome refuses a malformed header and leaves the request paused.
        if cdp
            .send(fetch::ContinueRequest {
                request_id: request_id.clone(),
                headers,
                intercept_response,
            })
            .await
            .is_err()
        {
            cdp.post(fetch::FailRequest { request_id, error_reason: "Failed" });
        }
    }

    pub(crate) async fn change_reply(
        self: Arc<Self>,
        cdp: Cdp,
        paused: PausedRequest,
        head: fetch::PausedReply,
    ) {
        let request_id = paused.request_id.clone();
        let mut headers: Vec<_> = head
            .response_headers
            .into_iter()
            .map(|header| (header.name.to_lowercase(), header.value))
            .collect();
        // Both describe the bytes on the wire.
        headers.retain(|(name, _)| name != "content-encoding" && name != "content-length");
        let is_endless = headers
            .iter()
            .any(|(name, value)| name == "content-type" && value.starts_with("text/event-stream"));
        let read = async {
            let status = head
                .response_status_code
                .filter(|status| !is_endless && ![301, 302, 303, 307, 308].contains(status))?;
            let read =
                cdp.send(fetch::GetResponseBody { request_id: request_id.clone() }).await.ok()?;
            let body = if read.base64_encoded {
                BASE64_STANDARD.decode(read.body).ok()?
            } else {
                read.body.into()
            };
            Some(RealReply { status, headers, body })
        };
        let Some(mut reply) = read.await else {
            return cdp.post(fetch::ContinueRequest { request_id, ..Default::default() });
        };
        self.chain().iter().for_each(|each| each.change_reply(&self, &paused, &mut reply));
        fulfil(&cdp, request_id, reply);
    }
}
