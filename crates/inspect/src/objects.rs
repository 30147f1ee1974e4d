//! Reads what a logged object holds, without running any of the page's code.

use std::time::Duration;

use tabwright_core::cdp::Cdp;
use tabwright_core::cdp::runtime::RemoteObject;
use tabwright_core::text;

use crate::protocol::{GetProperties, Property};

const MAX_CAUSES: usize = 5;
const MAX_FIELDS: usize = 30;
const MAX_QUESTIONS: usize = 300;
const ANSWER_TIMEOUT: Duration = Duration::from_secs(1);

/// It asks a bounded number of questions, for one call.
#[derive(Default)]
pub struct ObjectReader {
    asked: usize,
}

impl ObjectReader {
    /// `None` if the object has gone with its document.
    async fn properties(&mut self, cdp: &Cdp, object_id: &str) -> Option<Vec<Property>> {
        self.asked += 1;
        if self.asked > MAX_QUESTIONS {
            return None;
        }
        let asked = GetProperties {
            object_id: object_id.into(),
            own_properties: true,
            generate_preview: true,
        };
        let answer = cdp.send_within(asked, ANSWER_TIMEOUT).await;
        if answer.as_ref().is_err_and(|error| error.code == tabwright_core::Code::Timeout) {
            self.asked = MAX_QUESTIONS;
        }
        answer.ok().map(|answer| answer.result)
    }

    /// The chain of an error's `cause`, each on lines of its own.
    pub async fn causes(&mut self, cdp: &Cdp, error_id: &str, depth: u8) -> String {
        let (mut chain, mut next) = (String::new(), Some(error_id.to_owned()));
        for _ in 0..MAX_CAUSES {
            let Some(id) = next.take() else { break };
            let properties = self.properties(cdp, &id).await.unwrap_or_default();
            let Some(cause) = properties
                .into_iter()
                .find(|property| property.name == "cause")
                .and_then(|property| property.value)
            else {
                break;
            };
            chain += &format!("\nCaused by: {}", self.text_of(cdp, &cause, depth).await);
            next = cause
                .object_id
                .filter(|id| cause.subtype.as_deref() == Some("error") && id != error_id);
        }
        chain
    }

    async fn text_of(&mut self, cdp: &Cdp, value: &RemoteObject, depth: u8) -> String {
        let is_array = value.subtype.as_deref() == Some("array");
        let is_nested =
            depth > 1 && value.kind == "object" && (is_array || value.subtype.is_none());
        match value.object_id.as_ref().filter(|_| is_nested) {
            Some(id) => Box::pin(self.expanded(cdp, id, is_array, depth))
                .await
                .unwrap_or_else(|| value.text()),
            None if value.kind == "function" => "function".into(),
            None => value.text(),
        }
    }

    pub async fn expanded(
        &mut self,
        cdp: &Cdp,
        object_id: &str,
        is_array: bool,
        depth: u8,
    ) -> Option<String> {
        let mut properties = self.properties(cdp, object_id).await?;
        properties.retain(|property| property.enumerable);
        let mut items = Vec::new();
        for Property { name, value, .. } in properties.iter().take(MAX_FIELDS) {
            let shown = match value {
                None => "(getter)".into(),
                Some(value) if value.kind == "string" => text::quote(&value.text()),
                Some(value) => self.text_of(cdp, value, depth - 1).await,
            };
            items.push(if is_array { shown } else { format!("{name}: {shown}") });
        }
        items.extend((properties.len() > MAX_FIELDS).then(|| "…".into()));
        Some(if is_array {
            format!("[{}]", items.join(", "))
        } else {
            format!("{{{}}}", items.join(", "))
        })
    }
}
