//! Choosing options and checking boxes, and confirming that they stayed so.

use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::fields::{EFFECT_TIMEOUT, Field, FieldKind};
use super::{Attempt, EngineAnswer, Press, or_retry, unsuitable};
use crate::base::Result;
use crate::page::locate::element::Described;
use crate::page::{Actor, Deed, Element, Failure, Performed, Refusal, Symptom, Unsuitable};

const MAX_LISTED_OPTIONS: usize = 40;

/// An option of a list that the page draws itself.
#[derive(Deserialize)]
struct Listed<E = Element> {
    element: E,
    selected: bool,
    toggles: bool,
}

impl Listed {
    fn name(&self) -> &str {
        self.element.name()
    }
}

fn no_such_option(list: &Element, wanted: &str, options: impl Iterator<Item = String>) -> Failure {
    let options = options.take(MAX_LISTED_OPTIONS).collect();
    Refusal::NoSuchOption { target: list.target(), wanted: wanted.into(), options }.into()
}

impl Actor<'_> {
    pub async fn select(self, selector: &str, wanted: &[String]) -> Result<Performed, Failure> {
        let wanted = &wanted
            .iter()
            .map(|option| self.sensitive.expand(option))
            .collect::<Result<Vec<_>>>()?;
        let attempt = |element: Element, number| async move {
            let (control, field) = element.field().await?;
            self.try_select(&control, &field, wanted, number).await
        };
        Ok(self.act(selector, attempt).await?.1)
    }

    pub(super) async fn try_select(
        self,
        control: &Element,
        field: &Field,
        wanted: &[String],
        attempt: usize,
    ) -> Result<Attempt<Performed>, Failure> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Choice {
            Missing { missing: String, options: Vec<String> },
            Made { chosen: Vec<String> },
        }
        let at = SystemTime::now();
        let selected = |options| Deed::Selected { target: control.target(), options };
        if field.kind != FieldKind::Select {
            if !field.is_list {
                return unsuitable(Unsuitable::NotAList);
            }
            let picked = Box::pin(self.pick_by_clicking(control, field, wanted, attempt)).await?;
            return Ok(picked.map(|options| selected(options).unchecked()));
        }
        let answer =
            Self::delivered(control.ask::<EngineAnswer<Choice>>("choose", json!([wanted])).await)?;
        let unanswered = Ok(Choice::Made { chosen: wanted.into() });
        match or_retry!(answer.map_or(unanswered, |answer| answer.within(&control.frame))) {
            Choice::Missing { missing, options } => {
                Err(no_such_option(control, &missing, options.into_iter()))
            }
            Choice::Made { chosen } => {
                let confirmation =
                    self.confirm_set(control, at, |field| field.selected == chosen).await?;
                Ok(Ok(selected(chosen).with(confirmation)))
            }
        }
    }

    /// The options that a list shows, once `ready` holds of them or time has run out.
    async fn options_when(
        self,
        list: &Element,
        ready: impl Fn(&[Listed]) -> bool,
    ) -> Result<Vec<Listed>> {
        let place = |Listed::<Described> { element, selected, toggles }| Listed {
            element: element.within(&list.frame),
            selected,
            toggles,
        };
        let started = tokio::time::Instant::now();
        loop {
            let shown = list.ask::<Vec<Listed<Described>>>("listOptions", json!([])).await?;
            let shown: Vec<_> = shown.into_iter().map(place).collect();
            if ready(&shown) || started.elapsed() >= EFFECT_TIMEOUT {
                return Ok(shown);
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// For a list that the page draws itself: opens it if need be, and clicks the options.
    /// A combo box that does not show an option is searched by typing its label.
    async fn pick_by_clicking(
        self,
        list: &Element,
        field: &Field,
        wanted: &[String],
        attempt: usize,
    ) -> Result<Attempt<Vec<String>>, Failure> {
        let mut chosen = Vec::new();
        for label in wanted {
            let fits =
                |option: &Listed| option.name().to_lowercase() == label.trim().to_lowercase();
            let mut shown = self.options_when(list, |_| true).await?;
            if shown.is_empty() {
                or_retry!(self.try_click(list, Press::default(), attempt).await?);
                list.frame.await_quiet_dom(200).await?;
                shown =
                    self.options_when(list, |shown| field.searches || !shown.is_empty()).await?;
            }
            let searches = field.searches && !shown.iter().any(fits);
            if searches {
                or_retry!(Box::pin(self.try_insert(list, label, false)).await?);
                let found = self.options_when(list, |shown| shown.iter().any(fits)).await?;
                shown = if found.is_empty() { shown } else { found };
            }
            let [option] = shown.iter().filter(|option| fits(option)).collect::<Vec<_>>()[..]
            else {
                if searches {
                    let before = field.text.as_deref().unwrap_or("");
                    if let Err(failure) = Box::pin(self.try_insert(list, before, false)).await {
                        tracing::info!(code = ?failure.code(), "cannot put back a combo box's text");
                    }
                }
                let names = shown.iter().map(|option| option.name().to_owned());
                return Err(no_such_option(list, label, names));
            };
            // A second click would take it off again.
            if !(option.selected && (option.toggles || wanted.len() > 1)) {
                self.click(&option.element.reference(), Press::default()).await?;
                self.afterwards(list.ask::<IgnoredAny>("resume", json!([]))).await?;
            }
            chosen.push(option.name().to_owned());
        }
        Ok(Ok(chosen))
    }

    pub async fn check(self, selector: &str, checked: bool) -> Result<Performed, Failure> {
        Ok(self
            .act(selector, |element, number| async move {
                self.try_check(&element, checked, number).await
            })
            .await?
            .1)
    }

    pub(super) async fn try_check(
        self,
        element: &Element,
        checked: bool,
        attempt: usize,
    ) -> Result<Attempt<Performed>, Failure> {
        let (control, field) = element.field().await?;
        let deed = |was_already| Deed::Checked { target: control.target(), checked, was_already };
        if field.kind != FieldKind::Check {
            return unsuitable(Unsuitable::NotCheckable);
        } else if field.checked == Some(checked) {
            return Ok(Ok(deed(true).confirmed()));
        } else if field.radio && !checked {
            return unsuitable(Unsuitable::RadioCannotBeUnchecked);
        }
        or_retry!(self.try_click(&control, Press::default(), attempt).await?);
        // A box that was neither takes a second click if the first went the other way.
        if field.checked.is_none()
            && self
                .afterwards(control.ask::<Field>("fieldLater", json!([])))
                .await?
                .is_some_and(|now| now.checked == Some(!checked))
        {
            or_retry!(self.try_click(&control, Press::default(), attempt).await?);
        }
        let otherwise = Symptom::NotChecked { wanted: checked };
        let confirmation =
            self.await_field(&control, otherwise, |field| field.checked == Some(checked)).await?;
        Ok(Ok(deed(false).with(confirmation)))
    }
}
