//! Putting text and values into fields, and confirming that the fields took them.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde_json::json;
use zeroize::Zeroizing;

use super::attempt::{Actor, Attempt, Obstacle, Verdict, or_retry};
use super::locate::Described;
use super::slider::Range;
use super::{Chord, Element, Frame, Point};
use crate::{Code, Error, Input, Result, text};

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
    origin: String,
}

/// What to type: the caller's text, or a sealed secret by its name.
#[derive(Clone, Copy)]
pub enum Typing<'a> {
    Text(&'a str),
    Secret(&'a str),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Begun {
    points: Vec<Point>,
    before: Option<String>,
    is_editor: bool,
    by_key: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Typed {
    text: Option<String>,
    handed_over: bool,
    full: bool,
    page_changed: bool,
}

pub(super) fn refused<T>(why: &str, hint: &str) -> Result<Attempt<T>> {
    Ok(Err(Obstacle::Refused { why: why.into(), hint: hint.into() }))
}

/// Masks and formatters add spaces and signs and change case, but keep the letters and digits.
fn essence(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether `holds` says what was typed, in the page's own format. A decimal point or a sign is never just format.
fn is_reformatted(typed: &str, holds: &str) -> bool {
    let Some(number) = typed.trim().parse::<f64>().ok().filter(|_| typed.contains(['.', '-']))
    else {
        let is_whole_amount =
            holds.trim().strip_suffix(".00").is_some_and(|whole| essence(whole) == essence(typed));
        return (essence(holds) == essence(typed) || is_whole_amount)
            && (typed.is_empty() || !essence(typed).is_empty());
    };
    let read_with = |point: char| {
        let kept = holds.chars().filter(|c| c.is_ascii_digit() || *c == '-' || *c == point);
        kept.map(|c| if c == point { '.' } else { c }).collect::<String>().parse() == Ok(number)
    };
    read_with('.') || read_with(',')
}

/// Whether `holds` is a long text as an editor shows it that draws only the lines in view and the caret's.
fn is_partly_drawn(typed: &str, holds: &str) -> bool {
    let (mut typed, drawn) = (typed.trim_end().lines(), holds.trim_end().lines());
    drawn.clone().count() >= 10
        && drawn.clone().next_back() == typed.clone().next_back()
        && drawn.filter(|line| !line.is_empty()).all(|line| typed.any(|own| own == line))
}

impl Element {
    /// The control that this is the label of, or itself, with its state.
    pub(crate) async fn field(&self) -> Result<(Self, Field)> {
        let (control, field): (Described, Field) = self.ask("field", json!([])).await?;
        Ok((control.within(&self.frame), field))
    }
}

impl Actor<'_> {
    /// A secret is looked up only once the frame is known, as it is bound to an origin.
    async fn text_for(
        self,
        typing: Typing<'_>,
        control: &Element,
        field: &Field,
    ) -> Result<Zeroizing<String>> {
        match typing {
            Typing::Secret(name) => {
                let secret = self
                    .call
                    .service()
                    .secrets()?
                    .for_typing(self.call, name, &field.origin)
                    .await?;
                // Once edited, the value would no longer be known for a secret.
                control.ask::<serde::de::IgnoredAny>("mask", json!([])).await?;
                Ok(secret)
            }
            Typing::Text(text) => Ok(self.call.expand(text)?.replace("\r\n", "\n").into()),
        }
    }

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

    pub(super) async fn begin_typing(
        self,
        control: &Element,
        text: &str,
        replace: bool,
    ) -> Result<Attempt<Begun>> {
        let verdict = control.ask::<Verdict<Begun>>("beginTyping", json!([text, replace])).await?;
        let begun = or_retry!(verdict.within(&control.frame));
        if begun.by_key {
            self.strike(&Chord::for_editor(replace)?).await?;
        }
        Ok(Ok(begun))
    }

    async fn emit_typing(
        self,
        frame: &Arc<Frame>,
        at: SystemTime,
        corners: Vec<Point>,
        chars: usize,
    ) {
        let target = self.afterwards(frame.viewport_box(corners)).await.ok().flatten().flatten();
        self.emit(at, &Input::Type { target, chars });
    }

    pub(super) async fn try_insert(
        self,
        control: &Element,
        text: &str,
        hide: bool,
    ) -> Result<Attempt<String>> {
        let (frame, label) = (&control.frame, control.label(self.call));
        let begun = or_retry!(self.begin_typing(control, text, true).await?);
        let at = SystemTime::now();
        let pasted = begun.is_editor
            && text.contains('\n')
            && !hide
            && Self::delivered(control.ask("paste", json!([text])).await)?.unwrap_or(true);
        if !pasted && !text.is_empty() {
            Self::delivered(
                self.page
                    .guarded(self.page.cdp.run("Input.insertText", json!({ "text": text })))
                    .await,
            )?;
        } else if !pasted && begun.before.as_ref().is_some_and(|before| !before.is_empty()) {
            self.strike(&Chord::parse("Backspace")?).await?;
        }
        let typed = self.afterwards(frame.ask::<Typed>("endTyping", json!([true]))).await?;
        self.emit_typing(frame, at, begun.points, text.chars().count()).await;
        let Some(Typed { text: Some(mut holds), .. }) = typed else {
            return Ok(Ok(format!("Filled {label}.")));
        };
        // A part of a date may add or drop a leading zero.
        let whole =
            |text: &str| text.trim().parse::<u32>().ok().filter(|_| control.role == "spinbutton");
        let is_same = |holds: &str| {
            holds.split_whitespace().eq(text.split_whitespace())
                || (begun.is_editor && whole(text).is_some() && whole(holds) == whole(text))
        };
        let is_part = |holds: &str| pasted && is_partly_drawn(text, holds);
        let is_kept = |holds: &str| {
            is_same(holds) || is_part(holds) || (!hide && is_reformatted(text, holds))
        };
        if !is_kept(&holds) {
            if self.afterwards(frame.witness(true)).await?.is_some_and(|seen| seen.stopped) {
                return Ok(Err(Obstacle::blocked("unfocusable")));
            }
            // An editor may take the text in and draw it later.
            let settled = self
                .watch_field(control, |field| field.text.as_deref().is_some_and(is_kept))
                .await?;
            holds = settled.and_then(|field| field.text).unwrap_or(holds);
        }
        let shown = if hide {
            "something else".into()
        } else {
            text::quote(&self.call.excerpt(&holds, 200))
        };
        if !is_kept(&holds) {
            let error = self.no_effect(control, &format!("holds {shown} after being filled"));
            return Err(error.hint("The page changed or rejected the text. Try type_text."));
        }
        Ok(Ok(if is_same(&holds) {
            format!("Filled {label}.")
        } else if is_part(&holds) {
            format!("Filled {label}. It draws only some of the lines, and those are right.")
        } else {
            format!("Filled {label}. The page wrote it as {shown}.")
        }))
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

    /// The element that has the keyboard, in whichever frame.
    pub async fn focused(self) -> Result<Option<Element>> {
        #[derive(Deserialize)]
        struct Focus {
            element: Described,
            frame: Option<String>,
        }
        let mut frame = self.page.main_frame()?;
        loop {
            frame.learn_child_frames().await?;
            let Some(focus) =
                self.in_time(frame.ask::<Option<Focus>>("focused", json!([]))).await?
            else {
                return Ok(None);
            };
            match focus.frame.and_then(|id| self.page.frame(&id)) {
                Some(child) => frame = child,
                None => return Ok(Some(focus.element.within(&frame))),
            }
        }
    }

    /// Types key by key at the end of a field, or at the caret if it has the focus already.
    pub async fn type_text(
        self,
        selector: Option<&str>,
        typing: Typing<'_>,
        at_once: bool,
    ) -> Result<Element> {
        let nowhere = || {
            Error::new(Code::NotActionable, "nothing has the keyboard focus")
                .hint("Give a selector. For a shortcut, use press_key.")
        };
        let selector = match selector {
            Some(selector) => selector.to_owned(),
            None => self.focused().await?.ok_or_else(nowhere)?.reference(),
        };
        let attempt = |element: Element, _| async move {
            let (control, field) = element.field().await?;
            if matches!(typing, Typing::Secret(_)) && field.kind != "text" {
                return refused("is not a text field", "A secret goes only into a text field.");
            }
            let text = self.text_for(typing, &control, &field).await?;
            let begun = or_retry!(self.begin_typing(&control, "", false).await?);
            Ok(Ok((control, field, text, begun)))
        };
        let (_, (control, field, text, begun)) = self.retry(&selector, attempt).await?;
        let (frame, at) = (&control.frame, SystemTime::now());
        let mut struck = 0;
        if at_once && !text.is_empty() {
            let inserting = self.page.cdp.run("Input.insertText", json!({ "text": &*text }));
            Self::delivered(self.page.guarded(inserting).await)?;
        }
        for (done, c) in text.chars().enumerate().filter(|_| !at_once) {
            if frame.is_retired() || self.page.is_navigating() || self.page.dialog().is_some() {
                return Err(self.no_effect(
                    &control,
                    &format!("got only {done} characters before the page left or opened a dialog"),
                ));
            }
            if c.is_control() && c != '\n' {
                // The Tab key would leave the field.
                Self::delivered(
                    self.page
                        .guarded(self.page.cdp.run("Input.insertText", json!({ "text": c })))
                        .await,
                )?;
            } else {
                struck += usize::from(self.strike(&Chord::typing(c)).await?);
            }
        }
        let outcome = self
            .afterwards(async {
                Ok((
                    frame.witness(false).await?,
                    frame.ask::<Typed>("endTyping", json!([false])).await?,
                ))
            })
            .await?;
        self.emit_typing(frame, at, begun.points, text.chars().count()).await;
        let Some((seen, typed)) = outcome else { return Ok(control) };
        if seen.stopped || (seen.keys < struck && typed.text == begun.before) {
            let thief = seen.stray.map_or_else(
                || "elsewhere".into(),
                |stray| format!("to {}", stray.within(frame).label_with_ref(self.call)),
            );
            return Err(self.no_effect(
                &control,
                &format!("got {} of {struck} keys: the focus moved {thief}", seen.keys),
            ));
        }
        if field.kind == "text" && !typed.handed_over && !text.contains('\n') && !text.is_empty() {
            let holds = typed.text.unwrap_or_default();
            if typed.full && !essence(&holds).contains(&essence(&text)) {
                return Err(self.no_effect(&control, "is full, and did not take all of the text"));
            } else if begun.before.as_ref() == Some(&holds) && !typed.page_changed {
                self.await_field(&control, "did not take the text", |field| {
                    field.text != begun.before
                })
                .await?;
            }
        }
        Ok(control)
    }
}
