//! Chrome's Issues, of the kinds that break a page: CORS, content security policy, mixed content and cookies.

use std::collections::VecDeque;
use std::time::Duration;

use serde_json::Value;
use tabwright_core::cdp::Cdp;
use tabwright_core::page::Page;
use tabwright_core::tab::CodePlace;
use tabwright_core::text;

use crate::protocol::EnableAudits;
use crate::watch::TabWatch;

const MAX_ISSUES: usize = 100;
const MAX_CHARS: usize = 4000;
const ENABLE_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Issue {
    pub kind: &'static str,
    pub level: &'static str,
    pub text: String,
    /// Chrome's own console message about the same thing has each of these.
    pub console_words: Vec<String>,
    /// Chrome's id of the request.
    pub request: Option<String>,
    pub place: Option<CodePlace>,
    pub heard_ms: i64,
    pub count: u64,
}

#[derive(Default)]
pub struct Issues {
    pub kept: VecDeque<Issue>,
    /// Chrome keeps a page's issues until they are asked for, so nothing is heard before the first use.
    is_in_use: bool,
}

pub async fn gather(watch: &TabWatch, page: &Page) {
    watch.issues.lock().is_in_use = true;
    let asked =
        page.targets().into_iter().map(|cdp| cdp.send_within(EnableAudits {}, ENABLE_TIMEOUT));
    // A page that is stuck gives its issues once it runs again.
    futures::future::join_all(asked.collect::<Vec<_>>()).await;
}

impl Issues {
    pub fn follow(&self, cdp: &Cdp) {
        if self.is_in_use {
            cdp.post(EnableAudits {});
        }
    }

    pub fn add(&mut self, event: &Value) {
        let Some(mut issue) = read(&event["issue"]["details"]) else { return };
        if let Some(at) = self.kept.iter().position(|earlier| earlier.text == issue.text) {
            issue.count += self.kept.remove(at).map_or(0, |earlier| earlier.count);
        }
        self.kept.push_back(issue);
        if self.kept.len() > MAX_ISSUES {
            self.kept.pop_front();
        }
    }
}

/// `ExcludeSameSiteLax` as `exclude same site lax`.
fn as_words(name: &str) -> String {
    let spaced: String = name
        .chars()
        .flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain(c.to_lowercase()))
        .collect();
    spaced.trim().into()
}

fn read(all: &Value) -> Option<Issue> {
    let (name, details) = all.as_object()?.iter().next()?;
    let word = |pointer: &str| {
        text::clip(details.pointer(pointer).and_then(Value::as_str).unwrap_or_default(), MAX_CHARS)
            .into_owned()
    };
    let (kind, is_blocked, text, console_words) = match name.as_str() {
        "corsIssueDetails" => {
            let text = format!(
                "CORS blocks {}: {}",
                word("/request/url"),
                as_words(&word("/corsErrorStatus/corsError"))
            );
            (
                "cors",
                details["isWarning"] != true,
                text,
                vec!["CORS policy".into(), format!("'{}'", word("/request/url"))],
            )
        }
        "contentSecurityPolicyIssueDetails" => {
            let what = Some(word("/blockedURL")).filter(|url| !url.is_empty());
            let words = [
                word("/violatedDirective").split('-').next().unwrap_or_default().into(),
                "Content Security Policy".into(),
            ];
            let kind_of_code =
                as_words(word("/contentSecurityPolicyViolationType").trim_start_matches('k'));
            let text = format!(
                "The content security policy's {} forbids {}",
                word("/violatedDirective"),
                what.as_ref().unwrap_or(&kind_of_code)
            );
            ("csp", details["isReportOnly"] != true, text, words.into_iter().chain(what).collect())
        }
        "mixedContentIssueDetails" => {
            let text =
                format!("{}: {}", as_words(&word("/resolutionStatus")), word("/insecureURL"));
            (
                "mixed_content",
                word("/resolutionStatus") == "MixedContentBlocked",
                text,
                vec!["Mixed Content".into(), word("/insecureURL")],
            )
        }
        "cookieIssueDetails" => {
            let reasons = |list: &str| {
                details[list]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_str)
                    .map(as_words)
                    .collect::<Vec<_>>()
            };
            let (excluded, warned) =
                (reasons("cookieExclusionReasons"), reasons("cookieWarningReasons"));
            // Only its name is taken from the raw line of a cookie that Chrome could not read.
            let name = word("/cookie/name")
                + word("/rawCookieLine").split_once('=').map_or("", |(name, _)| name);
            let fate = match (excluded.is_empty(), word("/operation") == "SetCookie") {
                (true, _) => "may be refused in future",
                (false, true) => "was not set",
                (false, false) => "was not sent",
            };
            let text = format!(
                "The cookie {name} of {} {fate}: {}",
                word("/cookieUrl"),
                if excluded.is_empty() { &warned } else { &excluded }.join(", ")
            );
            ("cookie", !excluded.is_empty(), text, Vec::new())
        }
        _ => return None,
    };
    let place = ["location", "sourceCodeLocation"].into_iter().find_map(|field| {
        let number = |name: &str| Some(details[field][name].as_u64()? + 1);
        Some(CodePlace {
            url: word(&format!("/{field}/url")),
            line: number("lineNumber")?,
            column: number("columnNumber")?,
            ..CodePlace::default()
        })
    });
    Some(Issue {
        kind,
        level: if is_blocked { "error" } else { "warn" },
        text,
        console_words,
        request: details["request"]["requestId"].as_str().map(String::from),
        place: place.filter(|place| !place.url.is_empty()),
        heard_ms: jiff::Timestamp::now().as_millisecond(),
        count: 1,
    })
}
