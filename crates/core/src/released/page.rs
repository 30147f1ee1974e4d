//! The page engine: one attachment to a tab, and how it is seen and acted on.

use std::sync::Arc;

pub use crate::page_floor::*;
use crate::pipeline::Action;
use crate::{Call, Reply, Result, Tab};

/// Page scripts are now bundled, and `Evaluated` is in `cdp::runtime`.
pub mod script {
    use std::sync::LazyLock;

    use regex::Regex;

    pub use crate::cdp::runtime::Evaluated;

    /// ES modules that import only from each other, as an expression for one function that they export.
    #[deprecated(note = "use a bundler")]
    pub fn as_function(modules: &[&str], name: &str) -> String {
        static LINKING: LazyLock<Regex> =
            LazyLock::new(|| crate::text::regex(r"(?m)^import [^;]*;|^export "));
        let body = LINKING.replace_all(&modules.join("\n"), "").into_owned();
        format!("(() => {{\n\"use strict\";\n{body}\nreturn {name};\n}})()")
    }
}

#[deprecated(note = "use `pipeline::Action`")]
pub struct Observation {
    call: Call,
    action: Action,
}

impl Observation {
    pub async fn before_input(call: &Call) -> Result<Self> {
        Ok(Self { call: call.clone(), action: Action::with_input(call).await? })
    }

    pub async fn before_change(call: &Call, tab: &Arc<Tab>) -> Result<Self> {
        Ok(Self { call: call.clone(), action: Action::on(call, tab).await? })
    }

    pub fn page(&self) -> &Arc<Page> {
        self.action.page()
    }

    pub async fn settle(&self) -> Result<()> {
        self.action.settle().await
    }

    pub async fn finish(self, done: String) -> Result<Reply> {
        let outcome = self.action.finish(Deed::Other { words: done }.unchecked()).await;
        self.call.reply_for(outcome.map(Into::into))
    }

    pub async fn arrive(self) -> Result<String> {
        self.action.arrive().await.map_err(|setback| self.call.error_for(setback))
    }
}
