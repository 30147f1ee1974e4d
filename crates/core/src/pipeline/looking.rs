//! Looks at a tab for a tool that goes on to act through other tools. The session's rules hold, and all is redacted.

use std::sync::Arc;

use super::redact::redact;
use super::{Call, policy};
use crate::base::Result;
use crate::page::{Locator, Sought, Survey, Target};
use crate::session::Session;
use crate::tab::Tab;

impl Call {
    fn check_may_look_at(&self, tab: &Tab) -> Result<()> {
        policy::check_tab(&*Session::of(tab)?, tab).map_err(|denial| self.error_for(denial))
    }

    /// The elements that could be the one sought. Those that pass `is_of_interest` come with their locators.
    /// It is redacted by the rules of the call's own session.
    pub async fn survey(
        &self,
        tab: &Arc<Tab>,
        sought: &Sought,
        is_of_interest: impl Fn(&Target) -> bool + Sync,
    ) -> Result<Survey> {
        let (_turn, page) = (tab.turn().await, tab.page().await?);
        let is_of_interest = |target: &Target| {
            is_of_interest(&Target { name: self.redact(&target.name).into(), ..target.clone() })
        };
        let mut survey = page.survey(sought, &is_of_interest).await?;
        self.check_may_look_at(tab)?;
        redact(self, &mut survey.elements);
        Ok(survey)
    }

    /// What a person can read in the tab.
    pub async fn text_of(&self, tab: &Arc<Tab>) -> Result<String> {
        let text = tab.page().await?.text(None).await?;
        self.check_may_look_at(tab)?;
        Ok(self.redact(&text).into_owned())
    }

    /// The one element that a selector matches in the call's tab now.
    pub async fn locator_of(&self, selector: &str) -> Option<Locator> {
        let element = self.known_tab()?.attached()?.locate(self, selector).await.ok()?;
        element.frame.learn_holders().await.ok()?;
        let mut locator = *element.target().locator?;
        redact(self, &mut locator);
        Some(locator)
    }
}
