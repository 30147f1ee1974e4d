//! Filling a field of any kind, and watching until it holds what it was given.

use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde_json::json;

use super::attempt::{Actor, Attempt, Obstacle, Verdict, or_retry};
use super::locate::Described;
use super::slider::Range;
use super::{Element, Typing};
use crate::Result;

/// How long a page that sets its state later, as frameworks do, gets to show it.
pub(super) const EFFECT_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Field {
    pub(super) kind: String,
    pub text: Option<String>,
    pub password: bool,
    pub checked: Option<bool>,
    pub(super) selected: Vec<String>,
    pub(super) multiple: bool,
    pub(super) radio: bool,
    pub(super) is_list: bool,
    /// It takes text, by which a combo box finds options.
    pub(super) searches: bool,
    pub(super) range: Option<Range>,
    pub(super) disabled: bool,
    pub(super) origin: String,
}

pub(super) fn refused<T>(why: &str, hint: &str) -> Result<Attempt<T>> {
    Ok(Err(Obstacle::Refused { why: why.into(), hint: hint.into() }))
}

impl Element {
    /// The control that this is the label of, or itself, with its state.
    pub(crate) async fn field(&self) -> Result<(Self, Field)> {
        let (control, field): (Described, Field) = self.ask("field", json!([])).await?;
        Ok((control.within(&self.frame), field))
    }
}

impl Actor<'_> {
    /// Replaces what a field of any kind holds. Returns what to say of it.
    pub async fn fill(self, selector: &str, typing: Typing<'_>) -> Result<String> {
        let attempt = |element: Element, number| async move {
            let (control, field) = element.field().await?;
            let text = self.text_for(typing, &control, &field).await?;
            let is_secret = matches!(typing, Typing::Secret(_));
            match (field.kind.as_str(), text.trim().to_lowercase().as_str()) {
                ("text", _) => self.try_insert(&control, &text, field.password || is_secret).await,
                _ if is_secret => {
                    refused("is not a text field", "A secret goes only into a text field.")
                }
                ("value", _) => self.try_set(&control, &text).await,
                (kind, _) if kind == "select" || field.is_list => {
                    self.try_select(&control, &field, &[text.to_string()], number).await
                }
                ("check", "true" | "on" | "yes" | "1") => {
                    self.try_check(&element, true, number).await
                }
                ("check", "false" | "off" | "no" | "0") => {
                    self.try_check(&element, false, number).await
                }
                ("check", _) => refused(
                    "is checked or not, and holds no text",
                    "Pass true or false, or use check.",
                ),
                ("file", _) => refused("takes files", "Use upload."),
                _ => match field.range {
                    Some(range) => Box::pin(self.try_step(&control, range, &text)).await,
                    None => refused(
                        "is not a field",
                        "Name an input, a select or an editor. A custom control needs click or press_key.",
                    ),
                },
            }
        };
        Ok(self.retry(selector, attempt).await?.1)
    }

    async fn try_set(self, control: &Element, value: &str) -> Result<Attempt<String>> {
        #[derive(Deserialize)]
        struct Set {
            wanted: String,
        }
        let at = SystemTime::now();
        if let Some(verdict) =
            Self::delivered(control.ask::<Verdict<Set>>("setValue", json!([value])).await)?
        {
            let set = or_retry!(verdict.within(&control.frame));
            self.confirm(control, at, "was set back by the page", |field| {
                field.text.as_ref() == Some(&set.wanted)
            })
            .await?;
        }
        Ok(Ok(format!("Filled {}.", control.label(self.call))))
    }

    /// Waits for a field to be as it was set. One that the page has replaced, or left, cannot be asked.
    pub(super) async fn confirm(
        self,
        control: &Element,
        at: SystemTime,
        failure: &str,
        holds: impl Fn(&Field) -> bool,
    ) -> Result<()> {
        if let Ok(Some(corners)) = self.afterwards(control.ask("corners", json!([]))).await {
            self.emit_typing(&control.frame, at, corners, 0).await;
        }
        self.await_field(control, failure, holds).await
    }

    pub(super) async fn await_field(
        self,
        control: &Element,
        failure: &str,
        holds: impl Fn(&Field) -> bool,
    ) -> Result<()> {
        match self.watch_field(control, &holds).await? {
            Some(field) if !holds(&field) => Err(self.no_effect(control, failure)),
            _ => Ok(()),
        }
    }

    /// The field's state once it is as wanted, or when time is up.
    pub(super) async fn watch_field(
        self,
        control: &Element,
        holds: impl Fn(&Field) -> bool,
    ) -> Result<Option<Field>> {
        let started = tokio::time::Instant::now();
        loop {
            let field = self.afterwards(control.ask::<Field>("fieldLater", json!([]))).await?;
            if field.as_ref().is_none_or(&holds) || started.elapsed() > EFFECT_PATIENCE {
                return Ok(field);
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}
