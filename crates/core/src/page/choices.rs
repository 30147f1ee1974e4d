//! Choosing options and checking boxes, and confirming that they stayed so.

use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::attempt::{Actor, Attempt, Verdict, or_retry};
use super::fields::{EFFECT_PATIENCE, Field, refused};
use super::locate::Described;
use super::{Element, Press};
use crate::{Code, Error, Result, text};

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

impl Actor<'_> {
    pub async fn select(self, selector: &str, wanted: &[String]) -> Result<String> {
        let wanted =
            &wanted.iter().map(|option| self.call.expand(option)).collect::<Result<Vec<_>>>()?;
        let attempt = |element: Element, number| async move {
            let (control, field) = element.field().await?;
            self.try_select(&control, &field, wanted, number).await
        };
        Ok(self.retry(selector, attempt).await?.1)
    }

    fn no_such_option(
        self,
        control: &Element,
        wanted: &str,
        options: impl Iterator<Item = String>,
    ) -> Error {
        let options: Vec<String> =
            options.take(40).map(|option| text::quote(&self.call.excerpt(&option, 60))).collect();
        Error::new(
            Code::ElementNotFound,
            format!("{} has no single option {}", control.label(self.call), text::quote(wanted)),
        )
        .hint(if options.is_empty() {
            "It shows no options.".into()
        } else {
            format!("Its options include: {}.", options.join(", "))
        })
    }

    pub(super) async fn try_select(
        self,
        control: &Element,
        field: &Field,
        wanted: &[String],
        attempt: usize,
    ) -> Result<Attempt<String>> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Choice {
            Missing { missing: String, options: Vec<String> },
            Made { chosen: Vec<String> },
        }
        let at = SystemTime::now();
        let chosen = if field.kind == "select" {
            let verdict =
                Self::delivered(control.ask::<Verdict<Choice>>("choose", json!([wanted])).await)?;
            match or_retry!(verdict.map_or(Ok(Choice::Made { chosen: wanted.into() }), |verdict| {
                verdict.within(&control.frame)
            })) {
                Choice::Missing { missing, options } => {
                    return Err(self.no_such_option(control, &missing, options.into_iter()));
                }
                Choice::Made { chosen } => {
                    self.confirm(control, at, "was set back by the page", |field| {
                        field.selected == chosen
                    })
                    .await?;
                    chosen
                }
            }
        } else if field.is_list {
            or_retry!(Box::pin(self.pick_by_clicking(control, field, wanted, attempt)).await?)
        } else {
            return refused(
                "is not a select or a list of options",
                "Click it, and then click the choice.",
            );
        };
        let chosen: Vec<String> =
            chosen.iter().map(|label| text::quote(&self.call.excerpt(label, 80))).collect();
        Ok(Ok(format!(
            "Selected {} in {}.",
            if chosen.is_empty() { "nothing".into() } else { chosen.join(", ") },
            control.label(self.call)
        )))
    }

    /// The options that a list shows, once `ready` holds of them or patience has run out.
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
            if ready(&shown) || started.elapsed() >= EFFECT_PATIENCE {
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
    ) -> Result<Attempt<Vec<String>>> {
        let mut chosen = Vec::new();
        for label in wanted {
            let fits =
                |option: &Listed| option.name().to_lowercase() == label.trim().to_lowercase();
            let mut shown = self.options_when(list, |_| true).await?;
            if shown.is_empty() {
                or_retry!(self.try_click(list, Press::default(), attempt).await?);
                list.frame.ask::<IgnoredAny>("waitUntilQuiet", json!([200])).await?;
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
                    let _ = Box::pin(self.try_insert(list, before, false)).await;
                }
                let names = shown.iter().map(|option| option.name().to_owned());
                return Err(self.no_such_option(list, label, names));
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

    pub async fn check(self, selector: &str, checked: bool) -> Result<String> {
        Ok(self
            .retry(selector, |element, number| async move {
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
    ) -> Result<Attempt<String>> {
        let (control, field) = element.field().await?;
        let (label, state) =
            (control.label(self.call), if checked { "checked" } else { "unchecked" });
        if field.kind != "check" {
            return refused("is not a checkbox, a radio button or a switch", "Use click.");
        } else if field.checked == Some(checked) {
            return Ok(Ok(format!("{label} was already {state}.")));
        } else if field.radio && !checked {
            return refused(
                "is a radio button, which cannot be unchecked",
                "Check another in its group.",
            );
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
        self.await_field(&control, &format!("was clicked, but is not {state}"), |field| {
            field.checked == Some(checked)
        })
        .await?;
        Ok(Ok(format!("{label} is now {state}.")))
    }
}
