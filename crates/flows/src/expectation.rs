//! What came of a step when it was saved, without that run's ids and dates, and whether the same has come again.

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use tabwright_core::page::{Confirmation, Doubt};
use tabwright_core::tab::{ActionOutcome, Arrival};
use tabwright_core::text;
use url::Url;

use crate::element::names;
use crate::flow::is_default;
use crate::template::{self, ANY, Spellings, Values};

/// The share of a message's words that must still be there.
const LEAST_OVERLAP: f32 = 0.6;

/// Its texts are templates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expectation {
    /// The path that the tab goes to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alert: Option<String>,
    /// Words that the page then shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The message of an `alert`, `confirm` or `prompt`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialog: Option<String>,
    /// The path of the tab that it opens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_tab: Option<String>,
    /// The name of the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub download: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub closes_tab: bool,
    /// The page had something to complain of then too, so that is no failure.
    #[serde(skip_serializing_if = "is_default")]
    pub errors: bool,
}

impl Expectation {
    pub fn summary(&self) -> Option<String> {
        let said = |(what, template): (&str, &Option<String>)| {
            Some(format!("{what} {}", text::quote(&text::clip(template.as_ref()?, 80))))
        };
        let all = [
            ("url", &self.url),
            ("alert", &self.alert),
            ("text", &self.text),
            ("dialog", &self.dialog),
            ("new tab", &self.new_tab),
            ("download", &self.download),
        ];
        let parts: Vec<String> = all.into_iter().filter_map(said).collect();
        (!parts.is_empty()).then(|| format!("→ {}", parts.join(", ")))
    }
}

/// The path of an address, with the route of an app that keeps that in the fragment.
pub fn path_of(address: &str) -> String {
    let Ok(url) = Url::parse(address) else { return String::new() };
    let route = url.fragment().filter(|fragment| fragment.starts_with(['/', '!']));
    let route = route.and_then(|route| route.split('?').next()).map(|route| format!("#{route}"));
    let path = format!("{}{}", url.path(), route.unwrap_or_default());
    percent_decode_str(&path).decode_utf8_lossy().into()
}

/// An id, or a slug that was made of a parameter, stands for any segment.
pub fn path_pattern(address: &str, known: &Spellings) -> String {
    let is_address = |value: &&str| value.contains("://");
    let given: Vec<String> =
        known.texts().filter(|it| !is_address(it)).flat_map(names::words).collect();
    let segment = |segment: &str| {
        let is_slug = names::words(segment).iter().any(|word| given.contains(word));
        match is_slug || segment.contains(char::is_numeric) {
            true => ANY.into(),
            false => template::literal(segment),
        }
    };
    path_of(address).split('/').map(segment).collect::<Vec<_>>().join("/")
}

/// `${*}` stays within a segment, unless it is the whole pattern. A name may have gained a number, as a second
/// "Untitled" does.
pub fn path_matches(pattern: &str, values: &Values, address: &str) -> bool {
    let path = path_of(address);
    let [wanted, segments] =
        [pattern, &path].map(|it| it.trim_end_matches('/').split('/').collect::<Vec<_>>());
    let fits = |(wanted, segment): (&&str, &&str)| {
        let without_number = segment.replace(char::is_numeric, "");
        [*segment, &without_number].iter().any(|it| template::matches(wanted, values, it))
    };
    pattern == ANY || (wanted.len() == segments.len() && wanted.iter().zip(&segments).all(fits))
}

/// An upgrade may reword a message, but it still names each value, and tells of no failure.
pub fn message_matches(pattern: &str, values: &Values, message: &str) -> bool {
    let names_value = |name: String| {
        let items = values.get(&name).map(|given| given.items()).unwrap_or_default();
        items.iter().all(|value| text::mentions(message, value))
    };
    let wording = template::fill(pattern, &Values::new());
    template::matches(pattern, values, message)
        || (template::params_in(pattern).all(names_value)
            && names::overlap(&wording, message) >= LEAST_OVERLAP
            && !names::tells_of_failure(message, &template::fill(pattern, values)))
}

pub fn messages_of(outcome: &ActionOutcome) -> impl Iterator<Item = &str> {
    outcome.alerts.iter().chain(&outcome.passed_messages).flat_map(|alert| alert.lines())
}

/// What the page complained of. `expected` has the words that it may use without complaining.
pub fn complaint_in(outcome: &ActionOutcome, page_url: &str, expected: &str) -> Option<String> {
    let origin = |address: &str| Url::parse(address).ok().map(|url| url.origin());
    let failed_write = outcome.failed_requests.iter().find(|request| {
        !matches!(request.method.as_str(), "GET" | "HEAD" | "OPTIONS")
            && origin(&request.url) == origin(page_url)
    });
    let mut alerts = outcome.alerts.iter().flat_map(|alert| alert.lines());
    if let Some(invalid) = outcome.invalid_fields.first() {
        let (field, message) = (text::quote(&invalid.field.name), text::quote(&invalid.message));
        Some(format!("the page rejected the field {field}: {message}"))
    } else if let Some(alert) = alerts.find(|alert| names::tells_of_failure(alert, expected)) {
        Some(format!("the page says {}", text::quote(alert)))
    } else if let Some(status) = outcome.arrival.as_ref().and_then(Arrival::error_status) {
        Some(format!("the site answered with status {status}"))
    } else if let Some(Arrival::Failed(failure)) = &outcome.arrival {
        Some(format!("{} failed to load", failure.url))
    } else if let Some(request) = failed_write {
        let how = request.status.map(|it| it.to_string()).or(request.net_error.clone());
        Some(format!("{} {} failed ({})", request.method, request.url, how.unwrap_or_default()))
    } else if let Some(url) = outcome.blocked_urls.first() {
        Some(format!("{url} is outside allowed_domains"))
    } else {
        let Confirmation::Unconfirmed(doubt) = outcome.confirmation else { return None };
        matches!(doubt, Doubt::ChoiceNotShown | Doubt::ReleasedElsewhere)
            .then(|| "the page does not show that it took the value".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::template::tests::values;

    #[test]
    fn a_path_keeps_its_words_and_loses_its_ids_and_slugs() {
        let known = Spellings::of(&values(&[("title", "Knots & Splices")]));
        let pattern = path_pattern("http://a.test/books/17/knots-splices/?t=1#top", &known);
        assert_eq!(pattern, "/books/${*}/${*}/");
        let fits =
            |path: &str| path_matches(&pattern, &Values::new(), &format!("http://b.test{path}"));
        assert!(fits("/books/9/tides") && !fits("/books/9/tides/edit") && !fits("/login/9/x"));
    }

    #[test]
    fn a_message_may_be_reworded_but_not_turned_round() {
        let fits =
            |text| message_matches("Book ${title} was saved", &values(&[("title", "Tides")]), text);
        assert!(fits("The book “Tides” was saved successfully."));
        assert!(
            !fits("Book Tides was not saved") && !fits("Book Knots was saved") && !fits("Tides")
        );
    }
}
