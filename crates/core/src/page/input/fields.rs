//! Filling a field of any kind, and watching until it holds what it was given.

use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde_json::json;

use super::slider::SliderRange;
use super::typing::Begun;
use super::{Attempt, EngineAnswer, Typing, no_effect, or_retry, unsuitable};
use crate::base::{Code, LogFailure, Result};
use crate::page::locate::element::Described;
use crate::page::{
    Actor, Confirmation, Deed, Element, Failure, FilledAs, Performed, Selector, Symptom, Unsuitable,
};

/// How long a page that sets its state later, as frameworks do, gets to show it.
pub(super) const EFFECT_TIMEOUT: Duration = Duration::from_secs(1);
/// A page that is slower than this to hear the question is asked again, step by step.
const DIRECT_FILL_WINDOW_MS: i64 = 250;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Field {
    pub(super) kind: FieldKind,
    pub text: Option<String>,
    pub password: bool,
    pub checked: Option<bool>,
    pub(super) selected: Vec<String>,
    pub(super) multiple: bool,
    pub(super) radio: bool,
    pub(super) is_list: bool,
    /// It does not say that it is a list, but looks like a field with suggestions or a menu's button.
    pub(super) may_open_list: bool,
    pub(super) has_datalist: bool,
    /// How many fields of one character each it is the first of.
    code_boxes: usize,
    pub(super) range: Option<SliderRange>,
    pub(super) disabled: bool,
    pub(super) origin: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum FieldKind {
    Text,
    /// An input that is set and not typed into, such as a date or a colour.
    Value,
    Select,
    Check,
    File,
    Terminal,
    #[serde(other)]
    Other,
}

impl Element {
    /// The control that this is the label of, or itself, with its state.
    pub(crate) async fn field(&self) -> Result<(Self, Field)> {
        let (control, field): (Described, Field) = self.ask("field", json!([])).await?;
        Ok((control.within(&self.frame), field))
    }
}

impl Actor<'_> {
    /// Replaces what a field of any kind holds.
    pub async fn fill(self, selector: &str, typing: Typing<'_>) -> Result<Performed, Failure> {
        if let Typing::Text(text) = typing {
            match Box::pin(self.fill_directly(selector, text)).await {
                Ok(Some(performed)) => return Ok(performed),
                Err(failure) if failure.code() != Code::StaleRef => {
                    return Err(Box::pin(self.blame_prompt(failure)).await);
                }
                _ => {}
            }
        }
        let attempt = |element: Element, number| async move {
            let (control, field) = element.field().await?;
            let text = self.text_for(typing, &control, &field).await?;
            let is_secret = matches!(typing, Typing::Secret(_));
            let as_given = |confirmation| (FilledAs::Given, confirmation);
            let (shown, confirmation) = or_retry!(match (field.kind, field.range) {
                (FieldKind::Text, _)
                    if !text.is_empty() && field.code_boxes == text.chars().count() =>
                {
                    let hide = field.password || is_secret;
                    Box::pin(self.try_fill_boxes(&control, &text, hide)).await?.map(as_given)
                }
                (FieldKind::Text, _) => {
                    self.try_insert(&control, &text, field.password || is_secret).await?
                }
                _ if is_secret => return unsuitable(Unsuitable::SecretNeedsTextField),
                (FieldKind::Value, _) => self.try_set(&control, &text).await?.map(as_given),
                (kind, _) if kind == FieldKind::Select || field.is_list => {
                    return self.try_select(&control, &field, &[text.to_string()], number).await;
                }
                (FieldKind::Check, _) => {
                    return match text.trim().to_lowercase().as_str() {
                        "true" | "on" | "yes" | "1" => self.try_check(&element, true, number).await,
                        "false" | "off" | "no" | "0" => {
                            self.try_check(&element, false, number).await
                        }
                        _ => unsuitable(Unsuitable::HoldsNoText),
                    };
                }
                (FieldKind::File, _) => return unsuitable(Unsuitable::TakesFiles),
                (FieldKind::Terminal, _) => return unsuitable(Unsuitable::IsTerminal),
                (_, Some(range)) =>
                    Box::pin(self.try_step(&control, range, &text)).await?.map(as_given),
                (_, None) => return unsuitable(Unsuitable::NotAField),
            });
            let entered = typing.entered_in(&field);
            Ok(Ok(Deed::Filled { target: control.target(), entered, shown }.with(confirmation)))
        };
        Ok(self.act(selector, attempt).await?.1)
    }

    /// Most fills are of a native text field by its ref, which one question can find, check and focus.
    /// `None` for any other, and if something is in the way.
    async fn fill_directly(
        self,
        selector: &str,
        given: &str,
    ) -> Result<Option<Performed>, Failure> {
        let Selector::Ref(reference) = Selector::parse(selector)? else { return Ok(None) };
        let (Some((frame, id)), Ok(text), false) =
            (self.page.look_up(reference), self.text_as_typed(given), self.is_filmed())
        else {
            return Ok(None);
        };
        let beginning = async {
            frame.learn_holders().await?;
            let args =
                json!([id, *text, jiff::Timestamp::now().as_millisecond() + DIRECT_FILL_WINDOW_MS]);
            frame.ask::<Option<(Described, Field, EngineAnswer<Begun>)>>("beginFilling", args).await
        };
        let Some((control, field, EngineAnswer::Done(begun))) = self.in_time(beginning).await?
        else {
            return Ok(None);
        };
        let control = control.within(&frame);
        let filled = self.replace_selection(&control, begun, &text, field.password).await?;
        let entered = Typing::Text(given).entered_in(&field);
        Ok(filled.ok().map(|(shown, confirmation)| {
            Deed::Filled { target: control.target(), entered, shown }.with(confirmation)
        }))
    }

    /// Gives each box of a one-time code its character. The page may send its form at the last one.
    async fn try_fill_boxes(
        self,
        first: &Element,
        code: &str,
        hide: bool,
    ) -> Result<Attempt<Confirmation>, Failure> {
        let boxes: Vec<Described> = first.ask("codeBoxes", json!([])).await?;
        let mut confirmation = Confirmation::Confirmed;
        for (typed, (described, character)) in boxes.into_iter().zip(code.chars()).enumerate() {
            let (field, character) = (described.within(&first.frame), character.to_string());
            confirmation = match self.try_insert(&field, &character, hide).await? {
                Ok((_, confirmation)) => confirmation,
                Err(obstacle) if typed == 0 => return Ok(Err(obstacle)),
                Err(_) => return Err(no_effect(first, Symptom::TypingCutOff { typed })),
            };
        }
        Ok(Ok(confirmation))
    }

    async fn try_set(
        self,
        control: &Element,
        value: &str,
    ) -> Result<Attempt<Confirmation>, Failure> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Set {
            wanted: String,
            /// A slider has been put a step short of it.
            needs_keys: bool,
        }
        Box::pin(self.show_field_to_audience(control)).await?;
        let at = SystemTime::now();
        let answer =
            Self::delivered(control.ask::<EngineAnswer<Set>>("setValue", json!([value])).await)?;
        let Some(answer) = answer else { return Ok(Ok(Confirmation::if_answered(false))) };
        let set = or_retry!(answer.within(&control.frame));
        let mut stepped = Confirmation::Confirmed;
        if set.needs_keys
            && let Some(range) =
                self.watch_field(control, |_| true).await?.and_then(|field| field.range)
        {
            stepped = or_retry!(Box::pin(self.try_step(control, range, &set.wanted)).await?);
        }
        let held =
            self.confirm_set(control, at, |field| field.text.as_ref() == Some(&set.wanted)).await?;
        Ok(Ok(if stepped == Confirmation::Confirmed { held } else { stepped }))
    }

    /// Waits for a field to be as it was set at the time `at`.
    pub(super) async fn confirm_set(
        self,
        control: &Element,
        at: SystemTime,
        holds: impl Fn(&Field) -> bool,
    ) -> Result<Confirmation, Failure> {
        let corners =
            self.afterwards(control.ask("corners", json!([]))).await.or_log("measure a field");
        if let Some(corners) = corners.flatten() {
            self.report_typing(control, at, corners, 0).await;
        }
        self.await_field(control, Symptom::SetBack, holds).await
    }

    /// A field that the page has replaced, or left, cannot be asked.
    pub(super) async fn await_field(
        self,
        control: &Element,
        otherwise: Symptom,
        holds: impl Fn(&Field) -> bool,
    ) -> Result<Confirmation, Failure> {
        match self.watch_field(control, &holds).await? {
            Some(field) if !holds(&field) => Err(no_effect(control, otherwise)),
            answer => Ok(Confirmation::if_answered(answer.is_some())),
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
            if field.as_ref().is_none_or(&holds) || started.elapsed() > EFFECT_TIMEOUT {
                return Ok(field);
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}
