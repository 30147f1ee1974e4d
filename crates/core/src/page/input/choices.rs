//! Choosing options and checking boxes, and confirming that they stayed so.

use std::time::SystemTime;

use serde::Deserialize;
use serde_json::json;

use super::fields::{Field, FieldKind};
use super::{Attempt, EngineAnswer, Press, or_retry, unsuitable};
use crate::base::Result;
use crate::page::{Actor, Deed, Element, Failure, Performed, Refusal, Symptom, Unsuitable};

const MAX_LISTED_OPTIONS: usize = 40;

pub(super) fn no_such_option(list: &Element, wanted: &str, mut options: Vec<String>) -> Failure {
    options.truncate(MAX_LISTED_OPTIONS);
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
        let selected = |options| Deed::Selected { target: control.target(), options };
        if field.kind != FieldKind::Select {
            if !field.is_list && !field.may_open_list {
                return unsuitable(Unsuitable::NotAList);
            }
            let picked = Box::pin(self.pick_from_list(control, field, wanted, attempt)).await?;
            return Ok(picked.map(|(options, confirmation)| selected(options).with(confirmation)));
        }
        Box::pin(self.show_field_to_audience(control)).await?;
        let at = SystemTime::now();
        let answer =
            Self::delivered(control.ask::<EngineAnswer<Choice>>("choose", json!([wanted])).await)?;
        let unanswered = Ok(Choice::Made { chosen: wanted.into() });
        match or_retry!(answer.map_or(unanswered, |answer| answer.within(&control.frame))) {
            Choice::Missing { missing, options } => Err(no_such_option(control, &missing, options)),
            Choice::Made { chosen } => {
                let confirmation =
                    self.confirm_set(control, at, |field| field.selected == chosen).await?;
                Ok(Ok(selected(chosen).with(confirmation)))
            }
        }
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
