//! Looking for text in what a request sent and got.

use regex::{Regex, RegexBuilder};
use tabwright_core::tab::network::{Content, Exchange};
use tabwright_core::{Call, Error, Result, mask};

use crate::network::MAX_REQUEST_BYTES;
use crate::watch::TabWatch;

const MAX_SEARCHED_BYTES: u64 = 4 << 20;
const CONTEXT_BYTES: usize = 80;

pub struct Search {
    wanted: Regex,
    /// How many bodies of text were too large, or are gone.
    pub unsearched: usize,
}

impl Search {
    pub fn new(text: &str) -> Result<Self> {
        let wanted = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
        Ok(Self {
            wanted: wanted.map_err(|_| Error::invalid("`search` is too long"))?,
            unsearched: 0,
        })
    }

    /// Only what a reply may show is searched, so that a search cannot spell out what is hidden.
    fn excerpt(&self, call: &Call, place: &str, masked: &str) -> Option<String> {
        let text = call.redact(masked);
        let found = self.wanted.find(&text)?;
        let start = text.floor_char_boundary(found.start().saturating_sub(CONTEXT_BYTES));
        Some(format!(
            "{place}: {}",
            &text[start..text.floor_char_boundary(found.end() + CONTEXT_BYTES)]
        ))
    }

    /// Where the first match is, and the text round it.
    pub async fn first_match(
        &mut self,
        call: &Call,
        watch: &TabWatch,
        exchange: &Exchange,
    ) -> Option<String> {
        let messages = watch.messages.lock().of(exchange.chrome_id());
        let in_message = messages
            .iter()
            .rev()
            .find_map(|message| self.excerpt(call, "message", &message.shown_data()));
        if in_message.is_some() {
            return in_message;
        }
        let sent = exchange.request_body(MAX_REQUEST_BYTES).await.unwrap_or_default();
        let found = self.excerpt(call, "request", &mask::body(&sent));
        let is_text = !["Image", "Media", "Font", "WebSocket", "EventSource", "Preflight"]
            .contains(&exchange.kind.as_str());
        if found.is_some()
            || !is_text
            || exchange.response.is_none()
            || exchange.redirected_to.is_some()
        {
            return found;
        }
        let body = if exchange.size <= MAX_SEARCHED_BYTES {
            exchange.decoded_body().await.ok()
        } else {
            None
        };
        self.unsearched += usize::from(body.is_none() && exchange.size > 0);
        self.excerpt(call, "reply", &mask::body(&body.and_then(Content::into_text)?))
    }
}
