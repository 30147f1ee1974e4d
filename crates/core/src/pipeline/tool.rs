//! A tool is one typed definition. Its MCP schema, subcommand and documentation all come from it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Answer, Behavior, Call, Reply, Setback, args};
use crate::base::schema::Schema;
use crate::base::{Error, Result};

pub type Args = Map<String, Value>;

/// The arguments of a tool that has none of its own.
#[derive(serde::Deserialize, JsonSchema)]
pub struct NoArgs {}

/// What the pipeline resolves before the tool runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Nothing,
    /// Takes `session_id`.
    Session,
    /// Takes `session_id` and `target_id`.
    Tab,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    ReadOnly,
    /// Adds or changes something, and destroys nothing.
    Changes,
    /// May delete, overwrite or submit.
    Destructive,
}

type ArgumentTest = fn(&Args) -> bool;
type Handler = Box<dyn Fn(Call, Args) -> BoxFuture<'static, Result<Answer, Setback>> + Send + Sync>;

pub struct Tool {
    pub name: &'static str,
    pub group: &'static str,
    pub description: &'static str,
    pub scope: Scope,
    pub effect: Effect,
    /// In the small set that is enough to browse.
    pub is_core: bool,
    /// Only on the command line. A model is neither offered it nor allowed it.
    pub is_user_only: bool,
    /// The arguments that the command line takes by position. By default, the required ones.
    pub positional: Option<&'static [&'static str]>,
    /// Each with the test of whether a call has it.
    behaviors: Vec<(Behavior, ArgumentTest)>,
    /// Finds the id of the tab that owns what the arguments name.
    pub(super) owning_tab: Option<fn(&Args) -> Option<&str>>,
    pub(super) takes_turn: bool,
    pub(super) needs_browser: bool,
    pub(super) timeout: Duration,
    pub(super) takes_timeout: bool,
    /// How long it may go on after its timeout. `None` leaves that to the tool.
    pub(super) grace: Option<Duration>,
    pub(super) observes: bool,
    pub(super) is_paged: bool,
    pub(super) runs_as_job: bool,
    /// Without `wait_ms` it never replies that it is pending.
    pub(super) waits_to_the_end: bool,
    pub(super) aliases: Vec<(&'static str, &'static str)>,
    pub(super) unlisted: &'static [&'static str],
    pub(super) refused: Vec<(&'static str, &'static str)>,
    make_schema: fn() -> Value,
    schema: OnceLock<Args>,
    pub(super) validator: OnceLock<Schema>,
    pub(super) handler: Handler,
}

impl Tool {
    /// The doc comments on the fields of `A` describe the arguments.
    pub fn new<A, F>(
        name: &'static str,
        description: &'static str,
        handler: impl Fn(Call, A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<Reply>> + Send + 'static,
    {
        Self::typed(name, description, handler)
    }

    /// As `new`, for a handler that answers or fails with data. The pipeline words it.
    pub fn typed<A, F, R, E>(
        name: &'static str,
        description: &'static str,
        handler: impl Fn(Call, A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<R, E>> + Send + 'static,
        R: Into<Answer>,
        E: Into<Setback>,
    {
        Self {
            name,
            group: "",
            description,
            scope: Scope::Nothing,
            effect: Effect::Changes,
            is_core: false,
            is_user_only: false,
            positional: None,
            behaviors: Vec::new(),
            owning_tab: None,
            takes_turn: false,
            needs_browser: true,
            timeout: Duration::from_secs(30),
            takes_timeout: false,
            grace: Some(Duration::from_secs(3)),
            observes: false,
            is_paged: false,
            runs_as_job: false,
            waits_to_the_end: false,
            aliases: Vec::new(),
            unlisted: &[],
            refused: Vec::new(),
            make_schema: args::schema_of::<A>,
            schema: OnceLock::new(),
            validator: OnceLock::new(),
            handler: Box::new(move |call, args| {
                match serde_json::from_value(Value::Object(args)) {
                    Ok(args) => handler(call, args)
                        .map(|outcome| outcome.map(Into::into).map_err(Into::into))
                        .boxed(),
                    Err(cause) => {
                        std::future::ready(Err(Error::invalid(cause.to_string()).into())).boxed()
                    }
                }
            }),
        }
    }

    /// A tool whose handler is a method of an extension: `async fn(self: Arc<Self>, Call, Args)`.
    pub fn of<S, A, F>(
        owner: &Arc<S>,
        name: &'static str,
        description: &'static str,
        method: fn(Arc<S>, Call, A) -> F,
    ) -> Self
    where
        S: Send + Sync + 'static,
        A: DeserializeOwned + JsonSchema + 'static,
        F: Future<Output = Result<Reply>> + Send + 'static,
    {
        let owner = owner.clone();
        Self::new(name, description, move |call, args| method(owner.clone(), call, args))
    }

    /// Another program's tool, which a front end translates to ours. It has a schema, and is never run.
    pub fn foreign<A: DeserializeOwned + JsonSchema>(
        name: &'static str,
        description: &'static str,
    ) -> Self {
        Self::new(name, description, move |_, _: A| async move {
            Err(Error::internal(format!("{name} was not translated")))
        })
    }

    /// Gives arguments their proper names and types, or says which one is wrong.
    pub fn check(&self, given: Value) -> Result<Args> {
        args::check(self, given)
    }

    /// Puts tools in the group by which `--tools` selects them.
    pub fn group(group: &'static str, tools: impl IntoIterator<Item = Self>) -> Vec<Self> {
        tools.into_iter().map(|tool| Self { group, ..tool }).collect()
    }

    pub fn in_session(self) -> Self {
        Self { scope: Scope::Session, ..self }
    }

    /// Runs on a tab, after the calls that came before it there.
    pub fn on_tab(self) -> Self {
        Self { scope: Scope::Tab, takes_turn: true, ..self }
    }

    /// Runs on a tab without waiting for other calls, or holding them up.
    pub fn beside_tab(self) -> Self {
        Self { scope: Scope::Tab, ..self }
    }

    /// Opens no session, and runs even while its session has no browser.
    pub fn without_browser(self) -> Self {
        Self { needs_browser: false, ..self }
    }

    /// Input to a page. It waits for its element until the timeout, and then for what it started.
    pub fn action(self) -> Self {
        Self { observes: true, ..self.on_tab().waits(5).settles().destructive() }
    }

    /// Takes `observe`, and replies with what changed.
    pub(crate) fn observes(self) -> Self {
        Self { observes: true, ..self }
    }

    /// May go on past its default timeout, to wait for what it started in a page.
    pub fn settles(self) -> Self {
        Self { grace: Some(Duration::from_secs(30)), ..self }
    }

    pub fn read_only(self) -> Self {
        Self { effect: Effect::ReadOnly, ..self }
    }

    pub fn changes(self) -> Self {
        Self { effect: Effect::Changes, ..self }
    }

    pub fn destructive(self) -> Self {
        Self { effect: Effect::Destructive, ..self }
    }

    pub fn core(self) -> Self {
        Self { is_core: true, ..self }
    }

    pub fn user_only(self) -> Self {
        Self { is_user_only: true, ..self }
    }

    /// Takes `timeout_ms`, with this default.
    pub fn waits(self, seconds: u64) -> Self {
        Self { timeout: Duration::from_secs(seconds), takes_timeout: true, ..self }
    }

    /// Has limits of its own. A timeout that the caller gives still holds.
    pub fn keeps_own_time(self) -> Self {
        Self { grace: None, ..self }
    }

    /// Takes `max_chars` and `offset`.
    pub fn paged(self) -> Self {
        Self { is_paged: true, ..self }
    }

    /// Takes `wait_ms`, after which it replies that it is pending and works on, and `job`, to wait for it again.
    pub fn runs_as_job(self) -> Self {
        Self { runs_as_job: true, ..self }
    }

    /// As [`Self::runs_as_job`], for a tool whose callers expect its result unless they give `wait_ms`.
    pub fn runs_as_job_if_asked(self) -> Self {
        Self { runs_as_job: true, waits_to_the_end: true, ..self }
    }

    /// Marks the calls in which the model supplies script for a page to run.
    pub fn runs_script(self, when: fn(&Args) -> bool) -> Self {
        self.declares_when(Behavior::RunsScript, when)
    }

    /// Says what every call of it does, so that the guards for that apply.
    pub fn declares(self, behavior: Behavior) -> Self {
        self.declares_when(behavior, |_| true)
    }

    pub fn declares_when(mut self, behavior: Behavior, when: fn(&Args) -> bool) -> Self {
        self.behaviors.push((behavior, when));
        self
    }

    /// Whether a call with these arguments has the behaviour.
    pub fn does(&self, behavior: Behavior, args: &Args) -> bool {
        self.behaviors.iter().any(|(declared, when)| *declared == behavior && when(args))
    }

    /// For a tool that takes no tab, but reads something of one. It runs under the rules of that tab's session.
    pub fn reads_from_tab(self, tab_id: fn(&Args) -> Option<&str>) -> Self {
        Self { owning_tab: Some(tab_id), needs_browser: false, ..self }
    }

    pub fn positional(self, names: &'static [&'static str]) -> Self {
        Self { positional: Some(names), ..self }
    }

    /// Accepts another spelling of an argument.
    pub fn alias(mut self, spelling: &'static str, name: &'static str) -> Self {
        self.aliases.push((spelling, name));
        self
    }

    /// Accepts these arguments but leaves them out of the published schema.
    pub fn unlisted(self, names: &'static [&'static str]) -> Self {
        Self { unlisted: names, ..self }
    }

    /// Refuses by name an argument that another tool has, with what to do instead.
    pub fn refuses(mut self, name: &'static str, hint: &'static str) -> Self {
        self.refused.push((name, hint));
        self
    }

    /// The published schema: flat, inlined and without unions.
    pub fn input_schema(&self) -> Args {
        let mut schema = self.full_schema().clone();
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            properties.retain(|name, _| !self.unlisted.contains(&name.as_str()));
            // A model is told of a bound if it ever crosses it, which is cheaper than listing them all.
            for property in properties.values_mut().filter_map(Value::as_object_mut) {
                property.retain(|key, _| !matches!(key.as_str(), "minimum" | "maximum"));
            }
        }
        schema
    }

    /// With the unlisted arguments too.
    pub fn full_schema(&self) -> &Args {
        self.schema.get_or_init(|| args::with_common(self, (self.make_schema)()))
    }
}
