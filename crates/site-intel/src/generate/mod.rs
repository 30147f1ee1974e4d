//! Has Claude write an adapter, and tries and repairs it.

mod claude;
mod stream;

use std::collections::HashSet;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

pub use self::claude::Claude;
use crate::{Adapter, Cause, Failure, Kind, Manifest, Operation, Origin, Source, learn, params};

const SYSTEM: &str = include_str!("prompt.md");
const REPAIRS: usize = 2;

/// Words of errors that may go back to Claude although they were not in the conversation.
const ERROR_WORDS: &str = "TypeError ReferenceError SyntaxError RangeError Error Cannot read properties undefined null \
    reading defined function iterable Unexpected token end input valid Expected found answered sign-in page readable got \
    returned nothing ran out time over MiB reach credential named stored holds Promise Response blocked POST PUT PATCH \
    DELETE text html plain but was tried to of not with write sent redirected outside";

/// Where a draft is checked and tried.
#[async_trait]
pub trait Bench: Sync {
    /// Refuses code that does not compile, or an adapter that could not be stored.
    async fn check(&self, adapter: &Adapter, code: &str) -> Result<(), Failure>;

    /// Runs it with writes blocked.
    async fn trial(&self, adapter: &Adapter, code: &str, params: Value) -> Result<Value, Failure>;
}

pub struct Brief<'a> {
    pub model: &'a str,
    pub max_tokens: u32,
    pub origin: &'a Origin,
    pub name: Option<&'a str>,
    /// The goal, the endpoints and the credentials' names, already scrubbed.
    pub facts: Value,
    /// The origins that the site's pages were seen to call.
    pub hosts: Vec<Origin>,
    /// Values for the trial. Only their shape is sent.
    pub sample_params: Option<Value>,
    pub deadline: Instant,
}

pub struct Generated {
    pub adapter: Adapter,
    pub code: String,
    pub attempts: usize,
}

#[derive(Deserialize)]
struct Draft {
    name: String,
    description: String,
    writes: bool,
    hosts: Vec<Origin>,
    params_schema: String,
    sample_params: String,
    js_code: String,
}

fn draft_schema() -> Value {
    let text = json!({"type": "string"});
    json!({
        "type": "object",
        "properties": {
            "name": text, "description": text, "writes": {"type": "boolean"}, "hosts": {"type": "array", "items": text},
            "params_schema": text, "sample_params": text, "js_code": text,
        },
        "required": ["name", "description", "writes", "hosts", "params_schema", "sample_params", "js_code"],
        "additionalProperties": false,
    })
}

/// A failed draft. What a trial says may quote the site, so it is not sent as it is.
enum Flaw {
    Draft(Failure),
    Trial(Failure),
}

pub async fn generate(
    claude: &Claude,
    brief: &Brief<'_>,
    bench: &dyn Bench,
) -> Result<Generated, Failure> {
    let mut facts = brief.facts.clone();
    if let Some(sample) = &brief.sample_params {
        facts["sample_params_given"] = learn::shape_of(sample, &Default::default());
    }
    let mut messages = vec![json!({"role": "user", "content": facts.to_string()})];
    let mut attempts = 0;
    loop {
        attempts += 1;
        let request = json!({
            "model": brief.model,
            "max_tokens": brief.max_tokens,
            "system": SYSTEM,
            "messages": messages,
            "output_config": {"format": {"type": "json_schema", "schema": draft_schema()}},
        });
        let answer = claude.complete(&request, brief.deadline).await?;
        let (failure, feedback) = match examine(&answer, brief, bench).await {
            Ok((adapter, code)) => return Ok(Generated { adapter, code, attempts }),
            Err(Flaw::Draft(failure)) => {
                let feedback =
                    format!("{failure}. {}", failure.hint.as_deref().unwrap_or_default());
                (failure, feedback)
            }
            Err(Flaw::Trial(failure)) => {
                let said = known_words(
                    &failure.message,
                    &format!("{SYSTEM} {facts} {answer} {ERROR_WORDS}"),
                );
                let feedback = format!(
                    "The trial failed with {} (… stands for withheld text): {said}",
                    json!(failure.cause)
                );
                (failure, feedback)
            }
        };
        // No other code would mend these.
        if matches!(failure.cause, Cause::RateLimited | Cause::Core(_)) {
            return Err(failure);
        }
        if attempts > REPAIRS {
            let message =
                format!("{attempts} drafts failed, so nothing was stored. The last: {failure}");
            let hint = "Check that the tab is signed in, give sample_params, or use the feature once so that its requests are seen.";
            return Err(Failure::new(Cause::GenerationFailed, message).hint(hint));
        }
        let answer = if answer.trim().is_empty() { "(nothing)".into() } else { answer };
        messages.push(json!({"role": "assistant", "content": answer}));
        messages.push(json!({"role": "user", "content": format!("{}\nSend a corrected adapter.", feedback.trim_end())}));
    }
}

async fn examine(
    answer: &str,
    brief: &Brief<'_>,
    bench: &dyn Bench,
) -> Result<(Adapter, String), Flaw> {
    let unreadable = |what: &'static str| {
        move |error| Flaw::Draft(Failure::invalid(format!("{what} is not valid: {error}")))
    };
    let draft: Draft = serde_json::from_str(answer).map_err(unreadable("the answer"))?;
    let hosts: Vec<_> = draft.hosts.into_iter().filter(|host| host != brief.origin).collect();
    if let Some(host) = hosts.iter().find(|host| !brief.hosts.contains(host)) {
        return Err(Flaw::Draft(Failure::invalid(format!(
            "{host} is not among the site's endpoints"
        ))));
    }
    let operation = Operation {
        name: brief.name.map_or(draft.name, str::to_owned),
        description: draft.description,
        writes: draft.writes,
        params: serde_json::from_str(&draft.params_schema).map_err(unreadable("params_schema"))?,
    };
    let source = if draft.writes { Source::GeneratedUntried } else { Source::Generated };
    let manifest = Manifest::single(brief.origin.clone(), operation.clone(), hosts);
    let adapter = Adapter::new(manifest, Kind::Js, source, draft.js_code.as_bytes());
    bench.check(&adapter, &draft.js_code).await.map_err(Flaw::Draft)?;
    if !draft.writes {
        let sample = match &brief.sample_params {
            Some(given) => given.clone(),
            None => {
                serde_json::from_str(&draft.sample_params).map_err(unreadable("sample_params"))?
            }
        };
        let sample = params::check(&operation.params, sample).map_err(Flaw::Draft)?;
        if bench.trial(&adapter, &draft.js_code, sample).await.map_err(Flaw::Trial)?.is_null() {
            return Err(Flaw::Draft(Failure::invalid("the trial returned null")));
        }
    }
    Ok((adapter, draft.js_code))
}

/// `message` with only the words that `known` has too, and the status after "answered".
fn known_words(message: &str, known: &str) -> String {
    let is_gap = |c: char| !c.is_alphanumeric();
    let known: HashSet<_> = known.split(is_gap).map(str::to_lowercase).collect();
    let mut kept = String::new();
    for piece in message.split_inclusive(is_gap).take(200) {
        let word = piece.trim_end_matches(is_gap);
        let status = kept.ends_with("answered ") && word.len() == 3 && word.parse::<u16>().is_ok();
        kept.push_str(if status || word.is_empty() || known.contains(&word.to_lowercase()) {
            word
        } else {
            "…"
        });
        kept.push_str(&piece[word.len()..]);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn feedback_repeats_only_what_claude_has_seen() {
        let message = "GET https://app.example/api/users/annika answered 404: no Annika Berg (4111), anni@mail.test";
        let known = format!("GET https://app.example/api/users/{{name}} no {ERROR_WORDS}");
        assert_eq!(
            known_words(message, &known),
            "GET https://app.example/api/users/… answered 404: no … … (…), …@….…"
        );
    }
}
