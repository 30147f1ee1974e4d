//! Putting text into a field as real input, at once or key by key, and confirming that it took it.

use std::sync::Arc;
use std::time::SystemTime;

use serde::Deserialize;
use serde_json::json;
use zeroize::Zeroizing;

use super::fields::{Field, FieldKind};
use super::reformat::{essence, is_partly_drawn, is_reformatted};
use super::{Attempt, Chord, EngineAnswer, no_effect, or_retry, unsuitable};
use crate::base::{LogFailure, Result};
use crate::cdp;
use crate::page::locate::element::Described;
use crate::page::{
    Actor, Confirmation, Deed, Element, Entered, Failure, FilledAs, Frame, FramePosition, Input,
    Obstacle, Page, Performed, Refusal, Symptom, Unsuitable,
};

/// What to type: the caller's text, or a sealed secret by its name.
#[derive(Clone, Copy)]
pub enum Typing<'a> {
    Text(&'a str),
    Secret(&'a str),
}

impl Typing<'_> {
    pub(super) fn entered_in(self, field: &Field) -> Entered {
        match self {
            Self::Secret(name) => Entered::Secret(name.into()),
            Self::Text(_) if field.password => Entered::Password,
            Self::Text(text) => Entered::Text(text.into()),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Begun {
    points: Vec<FramePosition>,
    pub before: Option<String>,
    is_editor: bool,
    /// It takes keys in one element and draws its text in others, wrapped as it likes.
    is_drawn_apart: bool,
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

/// Where the keyboard is.
pub(crate) struct Focus {
    pub frame: Arc<Frame>,
    pub element: Option<Element>,
    /// How many events of the type that was asked for the frame has had. `None` if it would not hear of one.
    pub keys: Option<u64>,
    pub is_terminal: bool,
}

impl Page {
    pub(crate) async fn focus(&self, event_type: &str) -> Result<Focus> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Focused {
            element: Option<Described>,
            frame: Option<String>,
            keys: Option<u64>,
            is_terminal: bool,
        }
        let mut frame = self.main_frame()?;
        loop {
            frame.learn_child_frames().await?;
            let Focused { element, frame: child, keys, is_terminal } =
                frame.ask("focused", json!([event_type])).await?;
            match child.and_then(|id| self.frame(&id)) {
                Some(child) => frame = child,
                None => {
                    frame.learn_holders().await?;
                    return Ok(Focus {
                        element: element.map(|element| element.within(&frame)),
                        frame,
                        keys,
                        is_terminal,
                    });
                }
            }
        }
    }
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
                let secret = self.sensitive.secret(name, &field.origin).await?;
                // Once edited, the value would no longer be known for a secret.
                control.ask::<serde::de::IgnoredAny>("mask", json!([])).await?;
                Ok(secret)
            }
            Typing::Text(text) => self.text_as_typed(text),
        }
    }

    pub(super) fn text_as_typed(self, text: &str) -> Result<Zeroizing<String>> {
        Ok(self.sensitive.expand(text)?.replace("\r\n", "\n").into())
    }

    pub(super) async fn begin_typing(
        self,
        control: &Element,
        text: &str,
        replace: bool,
    ) -> Result<Attempt<Begun>> {
        Box::pin(self.show_field_to_audience(control)).await?;
        let verdict =
            control.ask::<EngineAnswer<Begun>>("beginTyping", json!([text, replace])).await?;
        let begun = or_retry!(verdict.within(&control.frame));
        if begun.by_key {
            self.strike(&Chord::for_editor(replace, self.page)?).await?;
        }
        Ok(Ok(begun))
    }

    pub(super) async fn report_typing(
        self,
        control: &Element,
        at: SystemTime,
        corners: Vec<FramePosition>,
        chars: usize,
    ) {
        let (frame, corners) =
            (&control.frame, Box::pin(self.filmed_corners(control)).await.unwrap_or(corners));
        let measured = self.afterwards(frame.viewport_box(corners)).await.or_log("measure a field");
        self.report(at, &Input::Type { target: measured.flatten().flatten(), chars });
    }

    /// Puts text in at the caret, with no key events.
    pub(super) async fn insert_text(self, text: &str) -> Result<()> {
        let inserting = self.page.cdp.send(cdp::input::InsertText { text: text.into() });
        Self::delivered(self.page.guarded(inserting).await).map(drop)
    }

    pub(super) async fn try_insert(
        self,
        control: &Element,
        text: &str,
        hide: bool,
    ) -> Result<Attempt<(FilledAs, Confirmation)>, Failure> {
        let begun = or_retry!(self.begin_typing(control, text, true).await?);
        self.replace_selection(control, begun, text, hide).await
    }

    pub(super) async fn replace_selection(
        self,
        control: &Element,
        begun: Begun,
        text: &str,
        hide: bool,
    ) -> Result<Attempt<(FilledAs, Confirmation)>, Failure> {
        let (frame, at) = (&control.frame, SystemTime::now());
        let pasted = begun.is_editor
            && (text.contains('\n') || (begun.is_drawn_apart && !text.is_empty()))
            && !hide
            && Self::delivered(control.ask("paste", json!([text])).await)?.unwrap_or(true);
        if !pasted && !text.is_empty() {
            self.insert_text(text).await?;
        } else if !pasted && begun.before.as_ref().is_some_and(|before| !before.is_empty()) {
            self.strike(&Chord::parse("Backspace")?).await?;
        }
        let typed = self.afterwards(frame.ask::<Typed>("endTyping", json!([true]))).await?;
        self.report_typing(control, at, begun.points, text.chars().count()).await;
        let Some(Typed { text: Some(mut holds), .. }) = typed else {
            return Ok(Ok((FilledAs::Given, Confirmation::if_answered(false))));
        };
        // A part of a date may add or drop a leading zero.
        let whole =
            |text: &str| text.trim().parse::<u32>().ok().filter(|_| control.role() == "spinbutton");
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let is_same = |holds: &str| {
            holds.split_whitespace().eq(text.split_whitespace())
                || (begun.is_drawn_apart && squeezed(holds) == squeezed(text))
                || (begun.is_editor && whole(text).is_some() && whole(holds) == whole(text))
        };
        let is_end =
            |holds: &str| holds.trim().contains('\n') && squeezed(text).ends_with(&squeezed(holds));
        let is_part = |holds: &str| {
            pasted && (is_partly_drawn(text, holds) || (begun.is_drawn_apart && is_end(holds)))
        };
        let is_kept = |holds: &str| {
            is_same(holds)
                || is_part(holds)
                || (!hide && !begun.is_drawn_apart && is_reformatted(text, holds))
        };
        if !is_kept(&holds) {
            if self.afterwards(frame.witness(true)).await?.is_some_and(|seen| seen.stopped) {
                return Ok(Err(Obstacle::Unfocusable));
            }
            // An editor may take the text in and draw it later.
            let settled = self
                .watch_field(control, |field| field.text.as_deref().is_some_and(is_kept))
                .await?;
            holds = settled.and_then(|field| field.text).unwrap_or(holds);
        }
        if !is_kept(&holds) {
            return Err(no_effect(
                control,
                Symptom::HoldsOtherText { holds: (!hide).then_some(holds) },
            ));
        }
        let shown = if is_same(&holds) {
            FilledAs::Given
        } else if is_part(&holds) {
            FilledAs::PartlyDrawn
        } else {
            FilledAs::Reformatted(holds)
        };
        Ok(Ok((shown, Confirmation::Confirmed)))
    }

    /// Types key by key at the end of a field, or at the caret if it has the focus already.
    pub async fn type_text(
        self,
        selector: Option<&str>,
        typing: Typing<'_>,
        at_once: bool,
    ) -> Result<Performed, Failure> {
        let selector = match selector {
            Some(selector) => selector.to_owned(),
            None => self
                .in_time(self.page.focus("keydown"))
                .await?
                .element
                .ok_or(Refusal::NothingFocused)?
                .reference(),
        };
        let attempt = |element: Element, _| async move {
            let (control, field) = element.field().await?;
            if matches!(typing, Typing::Secret(_)) && field.kind != FieldKind::Text {
                return unsuitable(Unsuitable::SecretNeedsTextField);
            }
            let text = self.text_for(typing, &control, &field).await?;
            let begun = or_retry!(self.begin_typing(&control, "", false).await?);
            Ok(Ok((control, field, text, begun)))
        };
        let (_, (control, field, text, begun)) = self.act(&selector, attempt).await?;
        let (frame, at) = (&control.frame, SystemTime::now());
        let mut struck = 0;
        if at_once && !text.is_empty() {
            self.insert_text(&text).await?;
        }
        for (done, c) in text.chars().enumerate().filter(|_| !at_once) {
            if frame.is_retired() || self.page.is_navigating() || self.page.dialog().is_some() {
                return Err(no_effect(&control, Symptom::TypingCutOff { typed: done }));
            }
            if c.is_control() && c != '\n' {
                // The Tab key would leave the field.
                self.insert_text(&c.to_string()).await?;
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
        self.report_typing(&control, at, begun.points, text.chars().count()).await;
        let entered = typing.entered_in(&field);
        let may_show = matches!(entered, Entered::Text(_));
        let deed_holding =
            |holds| Deed::Typed { target: control.target(), entered: entered.clone(), holds };
        let deed = deed_holding(None);
        let Some((seen, typed)) = outcome else {
            return Ok(deed.with(Confirmation::if_answered(false)));
        };
        if seen.stopped || (seen.keys < struck && typed.text == begun.before) {
            let to = seen.stray.map(|stray| Box::new(stray.within(frame).target()));
            let symptom = Symptom::FocusMoved { received: seen.keys, sent: struck, to };
            return Err(Box::pin(self.blame_prompt(no_effect(&control, symptom))).await);
        }
        if field.kind == FieldKind::Text
            && !typed.handed_over
            && !text.contains('\n')
            && !text.is_empty()
        {
            let holds = typed.text.unwrap_or_default();
            if typed.full && !essence(&holds).contains(&essence(&text)) {
                return Err(no_effect(&control, Symptom::Full));
            } else if !begun.is_editor
                && begun.before.as_ref() != Some(&holds)
                && !holds.contains(text.as_str())
            {
                let was_empty = begun.before.as_ref().is_none_or(String::is_empty);
                let is_kept = if was_empty {
                    is_reformatted(&text, &holds)
                } else {
                    essence(&holds).contains(&essence(&text))
                };
                // A mask may add a prefix of its own, and a suggestion the rest of the word.
                let is_added_to =
                    essence(&holds) != essence(&text) && essence(&holds).contains(&essence(&text));
                // A field for tags empties itself at each comma, and draws what it has taken.
                let is_end = typed.page_changed && text.ends_with(&holds);
                if !is_kept && !is_end && !is_added_to {
                    return Err(no_effect(
                        &control,
                        Symptom::HoldsOtherText { holds: may_show.then_some(holds) },
                    ));
                }
                return Ok(deed_holding(may_show.then_some(holds)).confirmed());
            } else if begun.before.as_ref() == Some(&holds) && !typed.page_changed {
                let has_changed = |field: &Field| field.text != begun.before;
                return Ok(deed
                    .with(self.await_field(&control, Symptom::TextNotTaken, has_changed).await?));
            }
        }
        Ok(deed.confirmed())
    }
}
