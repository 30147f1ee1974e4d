//! The host functions of one call. A misuse of power traps, so that a guest cannot probe and carry on.

use std::sync::Arc;

use url::Url;

use crate::{
    Error, Failure, Host, HostError, Limits, Powers, Request,
    bindings::tabwright::adapter::host as wit,
    error::{clip, size},
    limits::Meter,
};

const LOG_LINES: usize = 50;
const LOG_LINE_BYTES: usize = 500;
pub(crate) const MESSAGE_BYTES: usize = 2_000;
const SELECTOR_BYTES: usize = 4 << 10;
const KEY_BYTES: usize = 256;
const VALUE_BYTES: usize = 64 << 10;

/// The outer error ends the call; the inner one goes to the guest.
type Reply<T> = wasmtime::Result<Result<T, Failure>>;

pub(crate) struct Call {
    /// `None` while the adapter describes itself.
    host: Option<Arc<dyn Host>>,
    powers: Powers,
    limits: Limits,
    pub meter: Meter,
    host_calls: usize,
    requests: usize,
    log: Vec<String>,
    dropped_lines: usize,
}

impl Call {
    pub fn new(host: Option<Arc<dyn Host>>, powers: Powers, limits: Limits) -> Self {
        let meter = Meter::new(limits);
        Self {
            host,
            powers,
            limits,
            meter,
            host_calls: 0,
            requests: 0,
            log: Vec::new(),
            dropped_lines: 0,
        }
    }

    pub fn into_log(mut self) -> Vec<String> {
        if self.dropped_lines > 0 {
            self.log.insert(0, format!("({} earlier lines dropped)", self.dropped_lines));
        }
        self.log
    }

    fn count(&mut self) -> Result<(), Error> {
        self.host_calls += 1;
        if self.host_calls > self.limits.host_calls {
            Err(Error::HostCalls(self.limits.host_calls))
        } else {
            Ok(())
        }
    }

    /// The only way to the host.
    fn host(&mut self, granted: bool, action: &str) -> Result<Arc<dyn Host>, Error> {
        self.count()?;
        self.host.clone().filter(|_| granted).ok_or_else(|| Error::PowerDenied(action.to_owned()))
    }

    /// The text of what matches, or else its `attribute`.
    async fn read_page(&mut self, selector: &str, attribute: Option<&str>) -> Reply<Vec<String>> {
        let (host, limit) = (self.host(self.powers.page, "read the page")?, self.limits.transfer);
        reply(async {
            fits("the selector", selector.len() + attribute.map_or(0, str::len), SELECTOR_BYTES)?;
            let texts = match attribute {
                Some(name) => host.page_attr(selector, name).await?,
                None => host.page_text(selector).await?,
            };
            fits("the page's text", texts.iter().map(String::len).sum(), limit)?;
            Ok(texts)
        })
        .await
    }

    fn store(&mut self) -> Result<Arc<dyn Host>, Error> {
        self.host(self.powers.storage, "use storage")
    }
}

fn check_host(host: &dyn Host, url: &Url) -> Result<(), Error> {
    // A `blob:` URL has the origin of the URL inside it, so the scheme is checked by itself.
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::HostDenied(format!("a {}: URL", clip(url.scheme(), 40))));
    }
    if host.may_reach(url) {
        Ok(())
    } else {
        Err(Error::HostDenied(clip(&url.origin().ascii_serialization(), 300)))
    }
}

fn fits(what: &str, bytes: usize, limit: usize) -> Result<(), HostError> {
    if bytes > limit {
        Err(HostError::Failed(failure(format!("{what} is larger than {}", size(limit)))))
    } else {
        Ok(())
    }
}

fn failure(message: String) -> Failure {
    Failure { code: "adapter_failed".into(), message, hint: None }
}

async fn reply<T>(work: impl Future<Output = Result<T, HostError>>) -> Reply<T> {
    match work.await {
        Ok(value) => Ok(Ok(value)),
        Err(HostError::Failed(failure)) => Ok(Err(failure)),
        Err(HostError::Fatal(error)) => Err(Error::Host(error).into()),
    }
}

impl wit::Host for Call {
    async fn fetch(
        &mut self,
        wit::Request { method, url, headers, body }: wit::Request,
    ) -> Reply<wit::Response> {
        let host = self.host(true, "send a request")?;
        self.requests += 1;
        if self.requests > self.limits.requests {
            return Err(Error::Requests(self.limits.requests).into());
        }
        let limit = self.limits.transfer;
        let header_bytes: usize =
            headers.iter().map(|(name, value)| name.len() + value.len() + 4).sum();
        if let Err(error) =
            fits("the request", url.len() + header_bytes + body.as_ref().map_or(0, Vec::len), limit)
        {
            return reply(async { Err(error) }).await;
        }
        let url = match host.origin().join(&url) {
            Ok(url) => url,
            Err(error) => {
                return Ok(Err(failure(format!("`{}` is not a URL: {error}", clip(&url, 200)))));
            }
        };
        let request = Request { method: method.to_ascii_uppercase(), url, headers, body };
        check_host(&*host, &request.url)?;
        self.powers.check_methods(&request)?;

        let response = host.fetch(request).await;
        if let Ok(response) = &response {
            check_host(&*host, &response.url)?;
        }
        reply(async {
            let response = response?;
            fits("the reply", response.body.len(), limit)?;
            let crate::Response { status, url, headers, body } = response;
            Ok(wit::Response { status, url: url.into(), headers, body })
        })
        .await
    }

    async fn credential(&mut self, name: String) -> Reply<String> {
        let action = format!("use the credential `{}`", clip(&name, 100));
        let is_any = |granted: &String| granted == "*" && !name.contains(':');
        let granted =
            self.powers.credentials.iter().any(|granted| is_any(granted) || *granted == name);
        reply(self.host(granted, &action)?.credential(&name)).await
    }

    async fn page_text(&mut self, selector: String) -> Reply<Vec<String>> {
        self.read_page(&selector, None).await
    }

    async fn page_attr(&mut self, selector: String, name: String) -> Reply<Vec<String>> {
        self.read_page(&selector, Some(&name)).await
    }

    async fn kv_get(&mut self, key: String) -> Reply<Option<String>> {
        let host = self.store()?;
        reply(async {
            fits("the key", key.len(), KEY_BYTES)?;
            host.kv_get(&key).await
        })
        .await
    }

    async fn kv_set(&mut self, key: String, value: Option<String>) -> Reply<()> {
        let host = self.store()?;
        reply(async {
            fits("the key", key.len(), KEY_BYTES)?;
            fits("the value", value.as_ref().map_or(0, String::len), VALUE_BYTES)?;
            host.kv_set(&key, value.as_deref()).await
        })
        .await
    }

    async fn log(&mut self, message: String) -> wasmtime::Result<()> {
        self.count()?;
        // The last lines are the ones that explain a failure.
        if self.log.len() == LOG_LINES {
            self.log.remove(0);
            self.dropped_lines += 1;
        }
        self.log.push(clip(&message, LOG_LINE_BYTES));
        Ok(())
    }

    async fn now(&mut self) -> wasmtime::Result<u64> {
        self.count()?;
        Ok(std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64))
    }

    async fn abort(&mut self, message: String) -> wasmtime::Result<()> {
        let message = clip(&message, MESSAGE_BYTES).replacen(":\n", ": ", 1);
        Err(Error::Panic(if message.starts_with("panicked") {
            message
        } else {
            format!("aborted: {message}")
        })
        .into())
    }
}
