//! Checking what a model sends against a tool's schema.

mod coerce;
mod schema;
mod wanted;

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

pub(super) use self::schema::{schema_of, with_common};
use super::{Args, Tool};
use crate::base::schema::{Rule, Schema, Step};
use crate::base::{Code, Error, Result};
use crate::tab::Observe;

pub const MAX_REQUEST_BYTES: usize = 16 << 20;
const MAX_TIMEOUT_MS: u64 = 600_000;

/// The arguments that the pipeline handles for every tool.
#[derive(Default)]
pub(super) struct Common {
    pub session_id: Option<String>,
    pub target_id: Option<String>,
    pub timeout: Option<Duration>,
    pub observe: Observe,
    pub max_chars: Option<usize>,
    pub offset: Option<usize>,
}

impl Common {
    /// `args` has been checked, so only what the tool takes is in it.
    pub fn read(tool: &Tool, args: &Args) -> Self {
        let text = |name| {
            args.get(name).and_then(Value::as_str).filter(|text| !text.is_empty()).map(String::from)
        };
        let number = |name, taken: bool| args.get(name).and_then(Value::as_u64).filter(|_| taken);
        Self {
            session_id: text("session_id"),
            target_id: text("target_id"),
            timeout: number("timeout_ms", tool.takes_timeout).map(Duration::from_millis),
            observe: args
                .get("observe")
                .and_then(|value| Observe::deserialize(value).ok())
                .unwrap_or_default(),
            max_chars: number("max_chars", tool.is_paged).map(|chars| chars as usize),
            offset: number("offset", tool.is_paged).map(|offset| offset as usize),
        }
    }
}

/// The pipeline checks this, and so does a front end that has to carry the arguments there.
pub fn check_size(given: &Value) -> Result<()> {
    if given.to_string().len() <= MAX_REQUEST_BYTES {
        return Ok(());
    }
    Err(request_too_large())
}

pub fn request_too_large() -> Error {
    Error::new(Code::LimitExceeded, "a request may hold at most 16 MiB")
        .hint("Send less at a time.")
}

/// Gives arguments their proper names and types, or says which one is wrong.
pub(super) fn check(tool: &Tool, given: Value) -> Result<Args> {
    check_size(&given)?;
    let given = match given {
        Value::Object(given) => given,
        Value::Null => Args::new(),
        _ => return Err(Error::invalid("the arguments must be a JSON object")),
    };
    let properties = &tool.full_schema()["properties"];
    let (mut args, mut spellings) = (Args::new(), HashMap::new());
    for (spelling, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        let name = proper_name(tool, &spelling)?;
        if args.insert(name.clone(), coerce::coerce(&properties[&name], value)).is_some() {
            return Err(Error::invalid(format!("`{name}` is given twice, under two spellings")));
        }
        spellings.insert(name, spelling);
    }
    let mut args = Value::Object(args);
    let mut missing = None;
    for violation in validator(tool)?.violations(&args) {
        match (violation.path.as_slice(), violation.rule) {
            ([Step::Property(name), deeper @ ..], rule) => {
                let wanted = wanted::wanted(&properties[name], &args[name], deeper, &rule);
                return Err(Error::invalid(format!("`{}` must be {wanted}", spellings[name])));
            }
            (_, Rule::Required(name)) => missing = Some(name),
            (_, rule) => return Err(Error::internal(format!("the arguments break {rule:?}"))),
        }
    }
    check_counts(&args)?;
    match missing {
        Some(name) => Err(Error::invalid(format!("`{name}` is missing")).hint(usage(tool))),
        None => Ok(args.as_object_mut().map(std::mem::take).unwrap_or_default()),
    }
}

/// Compiled at the tool's first call, so that starting costs nothing.
fn validator(tool: &Tool) -> Result<&Schema> {
    if let Some(compiled) = tool.validator.get() {
        return Ok(compiled);
    }
    let mut rules = schema::enforced(tool.full_schema());
    if let Some(required) = tool.full_schema().get("required") {
        rules["required"] = required.clone();
    }
    let compiled = Schema::compile(rules).map_err(|error| Error::internal(error.message))?;
    Ok(tool.validator.get_or_init(|| compiled))
}

fn proper_name(tool: &Tool, spelling: &str) -> Result<String> {
    if let Some((_, hint)) = tool.refused.iter().find(|(name, _)| *name == spelling) {
        return Err(
            Error::new(Code::Unsupported, format!("`{spelling}` is not supported")).hint(*hint)
        );
    }
    let alias = tool.aliases.iter().find(|alias| alias.0 == spelling);
    let name = alias.map_or(spelling, |alias| alias.1);
    if tool.full_schema()["properties"].get(name).is_none() {
        return Err(Error::invalid(format!("unknown argument `{spelling}`. {}", usage(tool)))
            .hint("Leave it out, or use one of these."));
    }
    Ok(name.into())
}

fn usage(tool: &Tool) -> String {
    let names = wanted::property_names(&tool.input_schema()["properties"]);
    format!("{} takes {}.", tool.name, if names.is_empty() { "no arguments" } else { &names })
}

fn check_counts(args: &Value) -> Result<()> {
    for (name, most) in
        [("max_chars", None), ("offset", None), ("timeout_ms", Some(MAX_TIMEOUT_MS))]
    {
        let Some(count) = args.get(name) else { continue };
        if count.as_u64().is_none_or(|count| most.is_some_and(|most| count > most)) {
            let most = most.map(|most| format!(" and at most {most}")).unwrap_or_default();
            return Err(Error::invalid(format!("`{name}` must be 0 or more{most}")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use schemars::JsonSchema;
    use serde_json::json;

    use super::*;
    use crate::pipeline::{Call, Reply};

    #[derive(Deserialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    enum Side {
        Left,
        Right,
    }

    #[derive(Deserialize, JsonSchema)]
    #[allow(dead_code)]
    struct Sample {
        text: String,
        count: Option<u8>,
        exact: Option<bool>,
        files: Option<Vec<String>>,
        side: Option<Side>,
    }

    fn sample() -> Tool {
        Tool::new("sample", "", |_: Call, _: Sample| async { Ok(Reply::text("")) })
            .alias("query", "text")
    }

    #[test]
    fn what_models_send_as_strings_is_accepted() {
        let given = json!({ "query": 7, "count": "2", "exact": "True", "files": "[\"a\", \"b\"]", "side": "LEFT" });
        let wanted =
            json!({ "text": "7", "count": 2, "exact": true, "files": ["a", "b"], "side": "left" });
        assert_eq!(Value::from(check(&sample(), given).unwrap()), wanted);
        assert_eq!(
            check(&sample(), json!({ "text": "", "files": "[draft" })).unwrap()["files"],
            json!(["[draft"])
        );
    }

    #[test]
    fn a_wrong_argument_is_named() {
        let problem = |given| check(&sample(), given).unwrap_err().message;
        assert_eq!(
            problem(json!({ "txt": "" })),
            "unknown argument `txt`. sample takes text, count, exact, files, side."
        );
        assert_eq!(problem(json!({})), "`text` is missing");
        assert_eq!(problem(json!({ "text": "", "count": 300 })), "`count` must be at most 255");
        assert_eq!(
            problem(json!({ "text": "", "side": "up" })),
            "`side` must be one of left, right"
        );
    }

    #[test]
    fn a_fault_inside_an_argument_is_described_from_the_outside_in() {
        #[derive(Deserialize, JsonSchema)]
        #[allow(dead_code)]
        struct Nested {
            rows: Vec<Sample>,
        }
        let tool = Tool::foreign::<Nested>("nested", "").alias("lines", "rows").waits(1);
        for (row, wanted) in [
            (json!(7), "an object"),
            (json!({ "count": "2.5" }), "an object whose `count` is a whole number"),
            (json!({ "count": -1 }), "an object whose `count` is at least 0"),
            (json!({ "exact": "yes" }), "an object whose `exact` is true or false"),
            (
                json!({ "txt": "" }),
                "an object with only text, count, exact, files, side, not `txt`",
            ),
        ] {
            let problem = check(&tool, json!({ "lines": [row] })).unwrap_err().message;
            assert_eq!(problem, format!("`lines` must be an array, each item {wanted}"));
        }
        assert_eq!(
            check(&tool, json!({ "timeout_ms": 600_001 })).unwrap_err().message,
            "`timeout_ms` must be 0 or more and at most 600000"
        );
    }

    #[test]
    fn what_passes_the_check_always_decodes() {
        let mut rng = fastrand::Rng::with_seed(5);
        let values = json!([
            null,
            true,
            "true",
            1,
            -1,
            2.5,
            1e30,
            "3",
            "",
            "left",
            "[1]",
            "[[",
            [],
            ["a", 1],
            [[]],
            {}
        ]);
        let tool = sample();
        for _ in 0..3000 {
            let mut pick = |name: &str| (name.to_owned(), values[rng.usize(..32)].clone());
            let given: Args =
                ["text", "count", "exact", "files", "side"].map(&mut pick).into_iter().collect();
            if let Ok(args) = check(&tool, given.into()) {
                assert!(Sample::deserialize(Value::from(args.clone())).is_ok(), "{args:?}");
            }
        }
    }
}
