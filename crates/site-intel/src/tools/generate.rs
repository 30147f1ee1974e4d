//! `generate_adapter`, and the bench on which it tries a draft.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tabwright_core::tab::{Interceptor, PausedRequest, Verdict};
use tabwright_core::{Call, Code, Error, Reply, Result, Tab};
use tokio::time::Instant;

use super::knowledge::called_origins;
use crate::extension::Settings;
use crate::generate::{Bench, Brief, Claude, Generated, generate};
use crate::page::{Scratch, Visit, check_syntax, request_line};
use crate::{Adapter, Cause, Failure, Origin, Registry, SiteIntel, learn, manifest, params};

const TRIAL_TIME: Duration = Duration::from_secs(30);
const MAX_GOAL: usize = 4000;

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    origin: Option<String>,
    /// What the adapter should do.
    goal: Option<String>,
    name: Option<String>,
    /// Real parameter values for the trial. They are not sent to Claude.
    sample_params: Option<Map<String, Value>>,
    /// Use only the requests of the session's last so many steps. A flow or a batch is one.
    #[schemars(range(min = 1))]
    last_steps: Option<usize>,
}

pub(crate) fn api_key(call: &Call) -> Result<&str> {
    call.caller().var("ANTHROPIC_API_KEY").filter(|key| !key.trim().is_empty()).ok_or_else(|| {
        Error::new(Code::CredentialMissing, "generate_adapter needs ANTHROPIC_API_KEY in the caller's environment").hint(
            "You can write the adapter yourself: use the feature once in the browser, read `endpoints` and `auth_tokens` \
             from get_site_knowledge, and give register_adapter an `async (params, {credentials, request}) => …` that calls them.",
        )
    })
}

impl SiteIntel {
    pub(super) async fn generate_adapter(self: Arc<Self>, call: Call, args: Args) -> Result<Reply> {
        // It is optional only so that `job` can be given alone.
        let origin: Origin =
            args.origin.ok_or_else(|| Error::invalid("`origin` is missing"))?.parse()?;
        let goal = args
            .goal
            .or(args.name.clone())
            .filter(|goal| !goal.trim().is_empty() && goal.len() <= MAX_GOAL);
        let goal = goal.ok_or_else(|| {
            Error::invalid(format!(
                "`goal` must say what the adapter does, in up to {MAX_GOAL} bytes"
            ))
        })?;
        let registry = Registry::new(call.service().store().await?);
        if let Some(name) = &args.name {
            manifest::check_name(name)?;
            if registry
                .find(&origin, name)?
                .is_some_and(|(adapter, _)| !adapter.source.is_replaceable())
            {
                let message = format!("{name} on this origin is built in or installed");
                return Err(
                    Error::new(Code::PermissionDenied, message).hint("Choose another name.")
                );
            }
        }
        let (endpoints, described) = self.endpoints_for(&call, &origin, args.last_steps).await?;
        if endpoints.is_empty() {
            let when = if args.last_steps.is_some() { " in those steps" } else { "" };
            return Err(Error::new(Code::NotFound, format!("no API request of {origin} has been seen{when}"))
                .hint("Use the feature once in the browser, then call again with the site's exact origin."));
        }
        let hosts = called_origins(&origin, &endpoints);
        let credentials = self.token_names(&call, &origin, hosts.clone()).await?;
        let mut facts = json!({"goal": goal, "origin": origin, "credentials": credentials, "endpoints": described});
        redact(&call, &mut facts);

        let claude = Claude::new(api_key(&call)?, call.caller().var("ANTHROPIC_BASE_URL"))?;
        let settings = Settings::of(call.config())?;
        let brief = Brief {
            model: &settings.model,
            max_tokens: settings.max_tokens,
            origin: &origin,
            name: args.name.as_deref(),
            facts,
            hosts,
            sample_params: args.sample_params.map(Value::Object),
            deadline: call.deadline(),
        };
        let bench = TabBench {
            intel: &self,
            call: &call,
            registry: &registry,
            origin: &origin,
            named: args.name.is_some(),
        };
        call.peer().progress(0.0, None, "Asking Claude");
        let Generated { adapter, code, attempts } = generate(&claude, &brief, &bench).await?;
        registry.add(&adapter, code.as_bytes())?;
        let operation = &adapter.manifest.operations[0];
        Ok(Reply::page_data(json!({
            "origin": origin,
            "name": operation.name,
            "description": operation.description,
            "params": params::signature(&operation.params),
            "writes": operation.writes,
            "tried": !operation.writes,
            "attempts": attempts,
            "js_code": code,
        })))
    }
}

/// What leaves for Claude passes the same redactors as a reply.
fn redact(call: &Call, value: &mut Value) {
    match value {
        Value::String(text) => *text = call.redact(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| redact(call, item)),
        Value::Object(fields) => {
            fields.retain(|key, _| call.redact(key) == key.as_str());
            fields.values_mut().for_each(|field| redact(call, field));
        }
        _ => {}
    }
}

/// Fails every request that could write, the page's own included, and remembers them.
#[derive(Default)]
struct ReadOnly(Mutex<Vec<String>>);

#[async_trait]
impl Interceptor for ReadOnly {
    fn patterns(&self) -> Vec<Value> {
        vec![json!({"urlPattern": "*"})]
    }

    async fn intercept(
        &self,
        _: &Arc<Tab>,
        PausedRequest { request, .. }: &mut PausedRequest,
    ) -> Verdict {
        if learn::is_read(&request.method, request.post_data.as_deref()) {
            return Verdict::Pass;
        }
        self.0.lock().push(request_line(&request.method, &request.url));
        Verdict::Fail
    }
}

struct TabBench<'a> {
    intel: &'a SiteIntel,
    call: &'a Call,
    registry: &'a Registry,
    origin: &'a Origin,
    /// Whether the caller chose the name, and so meant to replace what has it.
    named: bool,
}

#[async_trait]
impl Bench for TabBench<'_> {
    async fn check(&self, adapter: &Adapter, code: &str) -> Result<(), Failure> {
        self.call.peer().progress(self.call.elapsed().as_secs_f64(), None, "Checking a draft");
        self.registry.admit(adapter, code.as_bytes())?;
        let name = &adapter.manifest.name;
        if !self.named && self.registry.find(self.origin, name)?.is_some() {
            return Err(
                Failure::invalid(format!("the name {name} is taken")).hint("Choose another name.")
            );
        }
        let scratch = Scratch::new(self.call).await?;
        let checked = check_syntax(&scratch.0, code).await;
        scratch.close().await;
        checked
    }

    async fn trial(&self, adapter: &Adapter, code: &str, params: Value) -> Result<Value, Failure> {
        let Self { intel, call, origin, .. } = *self;
        let deadline = call.deadline().min(Instant::now() + TRIAL_TIME);
        let scratch = Scratch::new(call).await?;
        scratch.go_home(call, origin, std::slice::from_ref(origin), deadline).await?;
        // Never lifted: the tab closes with it in place, so that nothing held back goes out late.
        let guard = Arc::new(ReadOnly::default());
        scratch.0.interceptors.add(guard.clone());
        scratch.0.apply_interceptors().await?;

        let reach = adapter.manifest.reach(origin);
        let keyring = intel.keyring(call, &adapter.manifest, &reach).await?;
        let visit = Visit::new(scratch.0.clone(), origin.clone(), reach, keyring, deadline);
        let outcome = visit
            .run(call, code, &adapter.manifest.operations[0], &params, Some(guard.clone()))
            .await;
        scratch.close().await;
        let outcome = outcome?;
        let blocked = outcome.lost.iter().find(|line| guard.0.lock().contains(line)).cloned();
        match blocked {
            Some(line) => Err(Failure::new(
                Cause::NotPermitted,
                format!("it tried to write: {line} was blocked"),
            )),
            None => outcome.into_json(),
        }
    }
}
