//! Learns from traffic, off the thread that reads from Chrome.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use arc_swap::ArcSwap;
use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tabwright_core::tab::network::Exchange;
use tabwright_core::{Error, Result, Service, Session};
use tokio::sync::{mpsc, oneshot};
use url::Url;

use crate::Origin;
use crate::knowledge::{Knowledge, Token};
use crate::learn::{self, Endpoint, Seen};
use crate::steps::Steps;

const MAX_BODY: u64 = 512 << 10;
const MAX_BACKLOG: usize = 256;
const MAX_REMEMBERED: usize = 1000;
const SETTLE_TIMEOUT: Duration = Duration::from_secs(2);

type Job = BoxFuture<'static, Result<()>>;
type Fingerprint = [u8; 32];

/// Jobs that run in order. A page that floods it loses lessons, and nothing else.
#[derive(Default)]
pub struct Queue(OnceLock<mpsc::Sender<Job>>);

impl Queue {
    fn sender(&self) -> &mpsc::Sender<Job> {
        self.0.get_or_init(|| {
            let (sender, mut jobs) = mpsc::channel::<Job>(MAX_BACKLOG);
            tokio::spawn(async move {
                while let Some(job) = jobs.recv().await {
                    let _ = job
                        .await
                        .inspect_err(|error| tracing::warn!(%error, "cannot save site knowledge"));
                }
            });
            sender
        })
    }

    /// Waits, briefly, for the jobs that are in it now.
    pub async fn settle(&self) {
        let (done, finished) = oneshot::channel();
        let mark = async move {
            let _ = done.send(());
            Ok(())
        };
        let passed = async { (self.sender().send(mark.boxed()).await.is_ok(), finished.await) };
        let _ = tokio::time::timeout(SETTLE_TIMEOUT, passed).await;
    }
}

#[derive(Default)]
pub struct Observer {
    pub endpoints: Queue,
    pub tokens: Queue,
    pub steps: Arc<Steps>,
    pub seen: Arc<Mutex<Seen>>,
    /// The value last stored for each profile, origin and name. It only saves work, so it is never waited for.
    stored: Mutex<HashMap<(String, Origin, &'static str), Fingerprint>>,
    /// Vault secrets that adapters send. A copy learned from that traffic would outlive the secret's deletion.
    lent: ArcSwap<HashSet<Fingerprint>>,
}

fn fingerprint(value: &str) -> Fingerprint {
    Sha256::digest(value.trim()).into()
}

async fn blocking(
    work: impl FnOnce() -> tabwright_store::Result<()> + Send + 'static,
) -> Result<()> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(Error::internal)??)
}

pub fn conceal(service: &Service, name: &str, value: &str) {
    if let Ok(secrets) = service.secrets() {
        secrets.conceal(name, value);
    }
}

impl Observer {
    pub fn lend(&self, value: &str) {
        self.lent
            .rcu(|lent| lent.iter().copied().chain([fingerprint(value)]).collect::<HashSet<_>>());
    }

    /// Lets a site be learned anew.
    pub fn forget(&self, site: &Origin) {
        self.stored.lock().clear();
        self.steps.forget_site(site);
    }

    pub fn see(&self, session: &Session, exchange: &Exchange) {
        if ["Script", "Stylesheet"].contains(&exchange.kind.as_str())
            && let (Ok(url), Some(mut seen)) = (Url::parse(&exchange.url), self.seen.try_lock())
        {
            seen.note_asset(&url);
        }
        let form_post = exchange.kind == "Document" && exchange.method == "POST";
        let Some(store) =
            Service::of(session).opened_store().filter(|_| exchange.is_from_script() || form_post)
        else {
            return;
        };
        let Ok(url) = Url::parse(&exchange.url) else { return };
        let headers: Vec<_> = exchange.request_headers.clone().into_iter().collect();
        let accepted = exchange.response.as_ref().filter(|response| response.status < 400);

        for sighting in learn::tokens_in(&headers) {
            let print = fingerprint(sighting.value);
            let Some(origin) = Origin::of_url(&url).filter(|_| !self.lent.load().contains(&print))
            else {
                continue;
            };
            let key = (session.profile.clone(), origin.clone(), sighting.name);
            if self.stored.try_lock().is_some_and(|stored| stored.get(&key) == Some(&print)) {
                continue;
            }
            conceal(Service::of(session), sighting.name, sighting.value);
            if accepted.is_none() {
                continue;
            }
            let token = Token {
                name: sighting.name.into(),
                origin,
                detected_in: sighting.detected_in,
                value: sighting.value.into(),
            };
            let (knowledge, profile) = (Knowledge::new(store), session.profile.clone());
            if self
                .tokens
                .sender()
                .try_send(blocking(move || knowledge.add_token(&profile, token)).boxed())
                .is_ok()
                && let Some(mut stored) = self.stored.try_lock()
            {
                if stored.len() >= MAX_REMEMBERED {
                    stored.clear();
                }
                stored.insert(key, print);
            }
        }

        let (Some(response), Ok(page)) = (accepted, Url::parse(&exchange.page_url)) else { return };
        let (Some(site), Ok(permit)) =
            (Origin::of_url(&page), self.endpoints.sender().try_reserve())
        else {
            return;
        };
        let (reply_type, exchange, knowledge) =
            (response.mime_type.clone(), Arc::new(exchange.clone()), Knowledge::new(store));
        // Asked for at once, since Chrome drops the body when the page navigates.
        let reply = (reply_type.contains("json") && exchange.size <= MAX_BODY).then(|| {
            let exchange = exchange.clone();
            tokio::spawn(async move { String::from_utf8(exchange.body().await.ok()?).ok() })
        });
        let body = tokio::spawn({
            let exchange = exchange.clone();
            async move { exchange.request_body(MAX_BODY).await }
        });
        let (steps, seen, session) = (self.steps.clone(), self.seen.clone(), session.id.clone());
        let step = steps.current(&session);
        let job = async move {
            let body = body.await.ok().flatten();
            let reply = match reply {
                Some(reply) => reply.await.ok().flatten(),
                None => None,
            };
            blocking(move || {
                let (method, body, reply) = (&exchange.method, body.as_deref(), reply.as_deref());
                let lesson = learn::Exchange {
                    page: &page,
                    method,
                    url: &url,
                    headers: &headers,
                    body,
                    reply_type: &reply_type,
                    reply,
                };
                let Some(endpoint) = Endpoint::learn(&lesson, &mut seen.lock()) else {
                    return Ok(());
                };
                steps.add(&session, step, &site, &endpoint);
                knowledge.add_endpoint(&site, endpoint)
            })
            .await
        };
        permit.send(job.boxed());
    }
}
