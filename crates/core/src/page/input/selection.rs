//! Selecting a run of words, for an editor's toolbar or a shortcut to act on.

use serde::de::IgnoredAny;
use serde_json::json;

use super::{Chord, EngineAnswer, no_effect, or_retry};
use crate::base::text;
use crate::page::{Actor, Confirmation, Deed, Element, Failure, Performed, Symptom};

impl Actor<'_> {
    /// `nth` counts from 1, and is needed if the words stand there more than once.
    pub async fn select_words(
        self,
        selector: &str,
        words: &str,
        nth: Option<usize>,
    ) -> Result<Performed, Failure> {
        let sought = &self.sensitive.sought(words);
        let attempt = |element: Element, _| async move {
            // A search must not spell a secret out.
            let whole = element.field().await?.1.text;
            let whole = match whole {
                Some(text) => text,
                None => self.page.text(Some(&element)).await?,
            };
            let sought =
                if text::mentions(&self.sensitive.redact(&whole), words) { sought } else { "" };
            let answer = element
                .ask::<EngineAnswer<IgnoredAny>>("selectWords", json!([sought, nth]))
                .await?;
            or_retry!(answer.within(&element.frame));
            // Some editors look at the selection only when a key comes up.
            self.press(&Chord::parse("Shift")?).await?;
            element.frame.await_quiet_dom(200).await?;
            match self.afterwards(element.frame.ask::<String>("selectedText", json!([]))).await? {
                Some(selected) if !text::mentions(&selected, sought) => {
                    Err(no_effect(&element, Symptom::SelectionNotKept))
                }
                answer => Ok(Ok(Confirmation::if_answered(answer.is_some()))),
            }
        };
        let (element, confirmation) = self.act(selector, attempt).await?;
        Ok(Deed::SelectedWords { target: element.target(), words: words.into() }.with(confirmation))
    }
}
