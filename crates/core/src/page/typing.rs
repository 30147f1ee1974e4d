//! Putting text into a field as real input, at once or key by key, and confirming that it took it.

use std::sync::Arc;
use std::time::SystemTime;

use serde::Deserialize;
use serde_json::json;
use zeroize::Zeroizing;

use super::attempt::{Actor, Attempt, Obstacle, Verdict, or_retry};
use super::fields::{Field, refused};
use super::locate::Described;
use super::reformat::{essence, is_partly_drawn, is_reformatted};
use super::{Chord, Element, Frame, Point};
use crate::{Code, Error, Input, Result, text};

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

impl Actor<'_> {
    /// A secret is looked up only once the frame is known, as it is bound to an origin.
    pub(super) async fn text_for(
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

    pub(super) async fn emit_typing(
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
