//! Taking a tab somewhere, and saying truly how that went.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::{
    GetNavigationHistoryParams, NavigateToHistoryEntryParams,
};
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;
use url::Url;

use super::Page;
use crate::{Call, Code, Config, Error, Result};

const AFTER_A_CRASH: Duration = Duration::from_secs(2);

pub enum Destination {
    Url(Url),
    /// Steps through the history: -1 is back.
    History(i64),
    Reload,
}

/// An address as a model writes it: whole, without its scheme, or relative to `base`.
pub fn checked_url(config: &Config, given: &str, base: &str) -> Result<Url> {
    let given = given.trim();
    let host = given.split(['/', '?', '#']).next().unwrap_or("");
    let (name, port) =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).unwrap_or((host, ""));
    let base = Url::parse(base).ok().filter(|base| !base.cannot_be_a_base());
    let is_file_name = base.is_some()
        && [".html", ".htm", ".php", ".aspx", ".json", ".pdf", ".txt"]
            .iter()
            .any(|end| name.ends_with(end));
    let is_local = name == "localhost"
        || name.ends_with(".localhost")
        || name.starts_with('[')
        || name.parse::<std::net::Ipv4Addr>().is_ok();
    let is_host = is_local
        || (!name.contains(':')
            && (!port.is_empty()
                || (name.contains('.') && !name.starts_with('.') && !is_file_name)));
    let parsed = match is_host {
        true => Url::parse(&format!("{}://{given}", if is_local { "http" } else { "https" })),
        false => Url::options().base_url(base.as_ref()).parse(given),
    };
    let url = parsed.ok().filter(|_| !given.is_empty());
    let url = url.ok_or_else(|| {
        Error::invalid(format!("`{given}` is not an address"))
            .hint("Give a whole one, such as https://example.com.")
    })?;
    let scheme = url.scheme();
    if matches!(scheme, "http" | "https")
        || url.as_str() == "about:blank"
        || config.browser.extra_schemes.iter().any(|more| more.eq_ignore_ascii_case(scheme))
    {
        return Ok(url);
    }
    Err(Error::new(Code::PermissionDenied, format!("`{scheme}:` addresses are not opened")).hint(
        "Use http or https. The user can allow more with [browser] extra_schemes in config.toml.",
    ))
}

impl Page {
    /// Whether the main frame is waiting for its next document.
    pub(crate) fn is_navigating(&self) -> bool {
        let (main, loader, since) = {
            let state = self.state.lock();
            (state.main.clone(), state.loader.clone(), state.requests_at_commit)
        };
        let Ok(tab) = self.tab() else { return false };
        let log = tab.network.lock();
        let mut later = log.entries().rev().take_while(|entry| entry.number > since);
        later
            .find(|entry| entry.kind == "Document" && entry.frame_id == main)
            .is_some_and(|entry| !entry.is_over && entry.loader_id != loader)
    }

    /// The status of the main document, or why it could not be loaded.
    pub(crate) fn arrival(&self) -> Result<Option<u16>> {
        let (loader, unreachable) = {
            let state = self.state.lock();
            (state.loader.clone(), state.unreachable.clone())
        };
        let tab = self.tab()?;
        let log = tab.network.lock();
        let request =
            log.entries().rfind(|entry| entry.kind == "Document" && entry.loader_id == loader);
        let status =
            request.and_then(|entry| entry.response.as_ref()).map(|response| response.status);
        // Chrome shows its own page for an error status with no body.
        match unreachable.filter(|_| status.is_none_or(|status| status < 400)) {
            Some(url) => Err(failed(
                &url,
                request.and_then(|entry| entry.failure.as_deref()).unwrap_or("it is unreachable"),
            )),
            None => Ok(status),
        }
    }

    /// True once the tab has moved. False if a download has begun, or the page asks whether to leave.
    pub async fn go(self: &Arc<Self>, call: &Call, destination: &Destination) -> Result<bool> {
        if let Some(error) = self.interruption().filter(|error| error.code != Code::TargetCrashed) {
            return Err(error);
        }
        let tab = self.tab()?;
        // A tab that recovery could not take back is blank, and Chrome has no address to reload.
        let back = tab.bound_for().and_then(|url| url.parse().ok()).map(Destination::Url);
        let destination = match destination {
            Destination::Reload => back.as_ref().unwrap_or(destination),
            Destination::Url(url) if url.as_str() == "about:blank" => {
                tab.set_bound_for(None);
                destination
            }
            _ => destination,
        };
        let (moves, crashes) = {
            let state = self.state.lock();
            (state.moves, state.crashes)
        };
        let requests = tab.network.lock().count();
        let has_moved = || self.state.lock().moves > moves;
        let went = async {
            if self.ask_to_go(destination, moves).await? {
                let refused = || {
                    let log = tab.network.lock();
                    let last = log
                        .entries()
                        .rev()
                        .take_while(|entry| entry.number > requests)
                        .find(|entry| entry.kind == "Document");
                    last.is_some_and(|entry| entry.failure.as_deref() == Some("net::ERR_ABORTED"))
                };
                let has_crashed = || self.state.lock().crashes > crashes;
                tab.until(|| has_moved() || refused() || has_crashed()).await;
                // If only the old page's renderer died, the new page is still on its way.
                if has_crashed() && timeout(AFTER_A_CRASH, tab.until(has_moved)).await.is_err() {
                    return Err(Error::new(Code::TargetCrashed, "the tab crashed on the way"));
                }
            }
            Ok(has_moved())
        };
        // Going somewhere is how a crashed tab comes back.
        let stopped = tab
            .until(|| self.interruption().is_some_and(|error| error.code != Code::TargetCrashed));
        tokio::select! {
            outcome = went => outcome,
            () = stopped => self.interruption().filter(|error| error.code != Code::DialogOpen).map_or(Ok(has_moved()), Err),
            () = tokio::time::sleep_until(call.deadline()) => {
                let error = Error::new(Code::Timeout, format!("the page did not arrive in {} ms, so loading was stopped", call.timeout().as_millis()));
                self.cdp.fire("Page.stopLoading", json!({}));
                Err(error)
            }
        }
    }

    /// Chrome refuses some commands between a commit in the page and its own taking note of that.
    async fn once_active<T, F: Future<Output = Result<T>>>(
        &self,
        send: impl Fn() -> F,
    ) -> Result<T> {
        loop {
            match send().await {
                Err(error) if error.message.contains("Not attached to an active page") => {
                    tokio::time::sleep(Duration::from_millis(20)).await
                }
                outcome => return outcome,
            }
        }
    }

    /// False if the tab is known to be staying where it is.
    async fn ask_to_go(&self, destination: &Destination, moves: u64) -> Result<bool> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Navigated {
            error_text: Option<String>,
            #[serde(default)]
            is_download: bool,
        }
        match destination {
            Destination::Reload => {
                self.once_active(|| self.cdp.run("Page.reload", json!({}))).await?
            }
            Destination::History(step) => {
                let history = self
                    .once_active(|| self.cdp.command(GetNavigationHistoryParams::default()))
                    .await?;
                let entry = usize::try_from(history.current_index + step)
                    .ok()
                    .and_then(|index| history.entries.get(index));
                let way = if *step < 0 { "earlier" } else { "later" };
                let entry = entry.ok_or_else(|| {
                    Error::new(Code::NavigationFailed, format!("this tab has no {way} page"))
                        .hint("Use navigate.")
                })?;
                self.cdp.command(NavigateToHistoryEntryParams::new(entry.id)).await?;
            }
            Destination::Url(url) => {
                let reply: Navigated = self
                    .cdp
                    .call_within("Page.navigate", json!({ "url": url }), Duration::from_secs(700))
                    .await?;
                match reply.error_text.as_deref() {
                    _ if reply.is_download => return Ok(false),
                    None | Some("" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE") => {}
                    Some(reason) => {
                        // Chrome's error page is on its way, and would surprise the next call.
                        if reason != "net::ERR_ABORTED" {
                            let _ = self
                                .wait(Duration::from_secs(2), || self.state.lock().moves > moves)
                                .await;
                        }
                        return Err(failed(url.as_str(), reason));
                    }
                }
            }
        }
        Ok(true)
    }
}

fn failed(url: &str, reason: &str) -> Error {
    let hint = match reason {
        "net::ERR_ABORTED" => {
            "The server sent no page, or another navigation took over. The tab is where it was."
        }
        "net::ERR_BLOCKED_BY_CLIENT" => "A rule of this session blocked it.",
        _ => "Check the address, and that the server is up.",
    };
    Error::new(Code::NavigationFailed, format!("{url} did not load: {reason}")).hint(hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_a_person_means_them() {
        let read = |given| {
            checked_url(&Config::default(), given, "https://a.test/x/y")
                .map(String::from)
                .map_err(|error| error.code)
        };
        for (given, meant) in [
            ("/login", "https://a.test/login"),
            ("next.html", "https://a.test/x/next.html"),
            ("../up", "https://a.test/up"),
            ("example.com/a", "https://example.com/a"),
            ("localhost:3000", "http://localhost:3000/"),
            ("[::1]:80/a", "http://[::1]/a"),
            ("about:blank", "about:blank"),
        ] {
            assert_eq!(read(given).as_deref(), Ok(meant));
        }
        for given in [
            "file:///etc/hosts",
            " JavaScript:alert(1.5)",
            "view-source:https://a.test",
            "chrome://settings",
            "data:,a.b",
        ] {
            assert_eq!(read(given), Err(Code::PermissionDenied), "{given}");
        }
    }
}
