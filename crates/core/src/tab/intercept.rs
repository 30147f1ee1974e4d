//! Chrome allows one `Fetch` set-up on an attachment, so all who pause requests share this chain.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::*;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cdp::Cdp;
use crate::{Result, Tab};

#[async_trait]
pub trait Interceptor: Send + Sync {
    /// `Fetch.RequestPattern`s for the requests that it needs. It is also shown those that others asked for.
    fn patterns(&self) -> Vec<Value>;

    /// May change the request's headers. Each hop of a redirect comes here.
    async fn intercept(&self, tab: &Arc<Tab>, request: &mut PausedRequest) -> Verdict;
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

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PausedRequest {
    pub request_id: String,
    pub request: Request,
    pub frame_id: String,
    pub resource_type: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub url: String,
    pub method: String,
    pub headers: BTreeMap<String, String>,
    pub post_data: Option<String>,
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
            Some(page) => page.await,
            None => Ok(()),
        }
    }

    fn send_patterns(&self) -> Vec<impl Future<Output = Result<()>> + use<>> {
        let (method, params) = self
            .fetch_set_up()
            .map_or(("Fetch.disable", json!({})), |params| ("Fetch.enable", params));
        let targets = self.attached().map(|page| page.targets()).unwrap_or_default();
        targets.iter().map(|cdp| cdp.run(method, params.clone())).collect()
    }

    fn chain(&self) -> Vec<Arc<dyn Interceptor>> {
        let mut chain =
            self.session().map(|session| session.interceptors.0.lock().clone()).unwrap_or_default();
        chain.extend(self.interceptors.0.lock().iter().cloned());
        chain
    }

    /// The parameters for `Fetch.enable`, if anyone wants requests paused.
    pub(crate) fn fetch_set_up(&self) -> Option<Value> {
        let patterns: Vec<Value> =
            self.chain().iter().flat_map(|interceptor| interceptor.patterns()).collect();
        (!patterns.is_empty()).then(|| json!({ "patterns": patterns }))
    }

    pub(crate) async fn decide(self: Arc<Self>, cdp: Cdp, mut paused: PausedRequest) {
        let (id, sent) = (paused.request_id.clone(), paused.request.headers.clone());
        let entry = |(name, value): (String, String)| json!({ "name": name, "value": value });
        for interceptor in self.chain() {
            match interceptor.intercept(&self, &mut paused).await {
                Verdict::Pass => {}
                Verdict::Fail => {
                    return cdp.fire(
                        "Fetch.failRequest",
                        json!({ "requestId": id, "errorReason": "BlockedByClient" }),
                    );
                }
                Verdict::Fulfil { status, headers, body } => {
                    let headers: Vec<Value> = headers.into_iter().map(entry).collect();
                    let mut reply = json!({ "requestId": id, "responseCode": status, "responseHeaders": headers });
                    reply["body"] = BASE64_STANDARD.encode(body).into();
                    // Chrome has no phrase of its own for an unusual status, and would refuse.
                    reply["responsePhrase"] = reqwest::StatusCode::from_u16(status)
                        .ok()
                        .and_then(|s| s.canonical_reason())
                        .unwrap_or("Status")
                        .into();
                    return cdp.fire("Fetch.fulfillRequest", reply);
                }
            }
        }
        let mut params = json!({ "requestId": id });
        if paused.request.headers != sent {
            params["headers"] = paused.request.headers.into_iter().map(entry).collect();
        }
        // Chrome refuses a malformed header and leaves the request paused.
        if cdp.run("Fetch.continueRequest", params).await.is_err() {
            cdp.fire("Fetch.failRequest", json!({ "requestId": id, "errorReason": "Failed" }));
        }
    }
}
