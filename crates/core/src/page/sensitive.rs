//! What the engine needs to know about the text that a model must not see.

use std::borrow::Cow;
use std::ops::Range;

use async_trait::async_trait;
use zeroize::Zeroizing;

use crate::base::Result;

#[async_trait]
pub(crate) trait SensitiveText: Sync {
    /// Page text as the model will see it.
    fn redact<'a>(&self, text: &'a str) -> Cow<'a, str>;

    /// The model's text, with the real values put back for its stand-ins.
    fn expand(&self, text: &str) -> Result<String>;

    /// What to look for in the page when the model searches for `text`.
    fn sought(&self, text: &str) -> String {
        self.expand(text).unwrap_or_else(|_| text.to_owned())
    }

    /// A sealed value, if it may be typed into a frame of this origin.
    async fn secret(&self, name: &str, origin: &str) -> Result<Zeroizing<String>>;
}

/// Finds what a picture must not show.
pub(crate) trait HiddenText: Sync {
    /// False if nothing is hidden, so that searching can be skipped.
    fn is_hiding(&self) -> bool;

    fn hidden_in(&self, text: &str) -> Vec<Range<usize>>;
}
