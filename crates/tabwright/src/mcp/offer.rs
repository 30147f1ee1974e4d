//! What `--tools` comes to: some of the native tools, or a dialect.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use tabwright_core::base::Preferred;
use tabwright_core::pipeline::Args;
use tabwright_core::{Behavior, Code, Error, Output, Peer, Result, Service, Tool, text};
use tokio_util::sync::CancellationToken;

use super::Host;
use crate::dialect::{Dialect, Native};

/// The native calls that one request makes.
pub struct Request {
    pub host: Arc<Host>,
    pub peer: Arc<dyn Peer>,
    pub cancel: CancellationToken,
}

#[async_trait]
impl Native for Request {
    async fn call(&self, tool: &str, args: Value) -> Output {
        self.host.call(tool, args, self.peer.clone(), self.cancel.clone()).await
    }
}

pub struct Offer {
    pub tools: Vec<Tool>,
    pub dialect: Option<Dialect>,
}

impl Offer {
    pub fn of(sets: &[String]) -> Result<Self> {
        let dialect = Dialect::chosen(sets)?;
        let tools = match dialect {
            Some(dialect) => dialect.tools(),
            None => choose(Service::catalog(crate::extensions()), sets)?,
        };
        Ok(Self { tools, dialect })
    }

    /// BrowserMCP's users expect the browser that they are signed in to.
    pub fn profile(&self, named: Option<String>) -> Preferred {
        match (named, self.dialect) {
            (Some(name), _) => Preferred::Named(name),
            (None, Some(Dialect::BrowserMcp)) => Preferred::Everyday,
            (None, _) => Preferred::Usual,
        }
    }

    fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// What a batch or a dialect's tool comes to is not known before it runs.
    pub fn may_use_files(&self, name: &str, args: &Args) -> bool {
        name == "batch"
            || self.dialect.is_some()
            || self.tool(name).is_some_and(|tool| tool.does(Behavior::UsesFiles, args))
    }

    /// A batch may hold only what is offered too. Its steps are read as the pipeline will read them.
    pub fn refusal(&self, name: &str, args: &Value) -> Option<Error> {
        let batch = self.tool(name).filter(|_| name == "batch");
        let checked = Value::from(batch.and_then(|tool| tool.check(args.clone()).ok()));
        let steps = checked["calls"].as_array().into_iter().flatten();
        let mut names = std::iter::once(name).chain(steps.filter_map(|step| step["name"].as_str()));
        let missing = text::clip(names.find(|name| self.tool(name).is_none())?, 80);
        Some(
            Error::new(Code::UnsupportedTool, format!("this server has no tool `{missing}`"))
                .hint("Use a name from the tool list."),
        )
    }

    pub async fn call(&self, request: &Request, name: &str, args: Value) -> Output {
        match self.dialect.zip(self.tool(name)) {
            Some((dialect, tool)) => dialect.call(request, tool, args).await,
            None => request.call(name, args).await,
        }
    }
}

fn choose(mut tools: Vec<Tool>, sets: &[String]) -> Result<Vec<Tool>> {
    tools.retain(|tool| !tool.is_user_only);
    let is_in = |tool: &Tool, set: &str| match set.trim().to_lowercase().as_str() {
        "all" => true,
        "core" => tool.is_core,
        group => tool.group == group,
    };
    if let Some(unknown) = sets.iter().find(|set| !tools.iter().any(|tool| is_in(tool, set))) {
        let mut groups: Vec<&str> = crate::reference::groups_of(&tools);
        groups.extend(Dialect::NAMES.map(|(name, _)| name));
        return Err(Error::invalid(format!("there is no tool set `{unknown}`"))
            .hint(format!("The sets are all, core, {}.", groups.join(", "))));
    }
    Ok(tools.into_iter().filter(|tool| sets.iter().any(|set| is_in(tool, set))).collect())
}
