//! Methods of version 0.1.0 by which a lower floor reached a higher one, or spoke CDP without types.

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::config::Rules;
use crate::browser::Browser;
use crate::cdp::{self, Cdp, DEFAULT_TIMEOUT, Done};
use crate::page::outline::Filter;
use crate::page::{Chord, Destination, Element, Page, Rect};
use crate::pipeline::{self, Answer, render};
use crate::session::{Opening, Sessions, TabDirectory};
use crate::tab::PageView;
use crate::{Call, Reply, Result, Service, Session, Tab};

impl Cdp {
    #[deprecated(note = "use `send`")]
    pub fn command<C: chromiumoxide_types::Command>(
        &self,
        command: C,
    ) -> impl Future<Output = Result<C::Response>> + use<C> {
        self.send_json(
            command.identifier(),
            &serde_json::to_value(&command).unwrap_or_default(),
            DEFAULT_TIMEOUT,
        )
    }

    #[deprecated(note = "use `send`")]
    pub fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<T>> + use<T> {
        self.call_within(method, params, DEFAULT_TIMEOUT)
    }

    #[deprecated(note = "use `send_within`")]
    pub fn call_within<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        timeout: Duration,
    ) -> impl Future<Output = Result<T>> + use<T> {
        self.send_json(method.to_owned().into(), &params, timeout)
    }

    #[deprecated(note = "use `send`")]
    pub fn run(&self, method: &str, params: Value) -> impl Future<Output = Result<()>> + use<> {
        let sent = self.call::<Done>(method, params);
        async { sent.await.map(drop) }
    }

    #[deprecated(note = "use `answers_within`")]
    pub fn ping(&self) -> impl Future<Output = Result<()>> + use<> {
        self.run("Runtime.evaluate", serde_json::json!({ "expression": "0" }))
    }

    #[deprecated(note = "use `post`")]
    pub fn fire(&self, method: &str, params: Value) {
        self.post_json(method.to_owned().into(), &params);
    }
}

impl Rules {
    #[deprecated(note = "use `allows_tool`")]
    pub fn permits_tool(&self, name: &str) -> bool {
        self.allows_tool(name, matches!(name, "open_session" | "close_session"))
    }
}

impl Browser {
    #[deprecated(note = "look among `Session::tabs`")]
    pub fn tab(&self, target_id: &str) -> Option<Arc<Tab>> {
        TabDirectory::of(self).ok()?.tab(target_id)
    }

    #[deprecated(note = "look among `Session::tabs`")]
    pub fn tab_of_frame(&self, frame_id: &str) -> Option<Arc<Tab>> {
        TabDirectory::of(self).ok()?.tab_of_frame(frame_id)
    }
}

impl Chord {
    #[deprecated(note = "call press_key through `Call::nested`")]
    pub fn events(&self) -> Vec<Value> {
        self.key_events().iter().map(cdp::params_of).collect()
    }
}

impl Element {
    #[deprecated(note = "use `Call::label`")]
    pub fn label(&self, call: &Call) -> String {
        call.label(self)
    }

    #[deprecated(note = "use `Call::label` and `reference`")]
    pub fn label_with_ref(&self, call: &Call) -> String {
        format!("{} [ref={}]", call.label(self), self.reference())
    }
}

impl Page {
    #[deprecated(note = "use `Tab::of`")]
    pub fn tab(&self) -> Result<Arc<Tab>> {
        Tab::of(self)
    }

    #[deprecated(note = "use `Tab::navigate`")]
    pub async fn go(self: &Arc<Self>, call: &Call, destination: &Destination) -> Result<bool> {
        self.tab()?
            .navigate(call.progress(), destination)
            .await
            .map_err(|failure| call.error_for(failure))
    }

    #[deprecated(note = "call snapshot through `Call::nested`")]
    pub async fn snapshot(
        &self,
        call: &Call,
        scope: Option<&Element>,
        filter: &Filter<'_>,
        urls: bool,
        diff: bool,
    ) -> Result<Reply> {
        let outline = self.outline(call, scope, filter, urls, diff).await?;
        call.reply_for(Ok(Answer::View(PageView::of(&*self.tab()?, outline))))
    }

    #[deprecated(note = "the pipeline adds this to every timeout")]
    pub async fn activity(&self, call: &Call) -> String {
        match self.tab() {
            Ok(tab) => render::condition_of(call, &tab, self).await,
            Err(_) => "The tab has closed".into(),
        }
    }

    #[deprecated(note = "use `Call::run_script`")]
    pub async fn evaluate_for(&self, call: &Call, source: &str) -> Result<Value> {
        call.run_script(self, source).await
    }

    #[deprecated(note = "use `Session::areas_to_cover`")]
    pub async fn to_cover(&self) -> Result<Vec<Rect>> {
        self.areas_to_cover(&*self.tab()?.session()?).await
    }

    #[deprecated(note = "use `Session::areas_to_cover`")]
    pub async fn holds_hidden_text(&self) -> Result<bool> {
        let tab = self.tab()?;
        self.has_hidden_text(&*tab.session()?, &tab.url()).await
    }
}

impl Tab {
    #[deprecated(note = "use `Session::of`")]
    pub fn session(&self) -> Result<Arc<Session>> {
        Session::of(self)
    }
}

impl Session {
    #[deprecated(note = "use `Service::of`")]
    pub fn service(&self) -> &Arc<Service> {
        Service::of(self)
    }
}

impl Sessions {
    #[deprecated(note = "call open_session through `Call::nested`")]
    pub async fn open(&self, call: &Call, opening: Opening) -> Result<Arc<Session>> {
        pipeline::open_session(call, opening).await
    }
}
