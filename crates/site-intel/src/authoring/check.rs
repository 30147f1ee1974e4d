//! `tabwright adapter check`: which of a site's read operations work today.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};
use tabwright_core::{Code, Error, Home, Result};
use tabwright_store::Store;

use super::live::given_params;
use super::say;
use crate::{Adapter, Operation, Origin, Registry, Source};

/// Parameters by built-in adapter and operation. A pair names an earlier operation, and a field of its first item.
const SAMPLES: &str = include_str!("check-samples.json");

#[derive(clap::Args)]
pub struct Args {
    /// An adapter's name, such as github, or an origin
    site: String,
    /// Values for the operations that take them, such as {"owner": "acme"}
    #[arg(long, value_name = "JSON")]
    params: Option<String>,
}

/// The site's adapters, each with the origin to call it on.
fn adapters_of(home: &Home, site: &str) -> Result<Vec<(Adapter, Origin)>> {
    let registry = Registry::new(&Store::open(home.path())?);
    let found: Vec<_> = if site.contains("://") {
        let origin: Origin = site.parse()?;
        registry.on(&origin)?.into_iter().map(|adapter| (adapter, origin.clone())).collect()
    } else {
        let named = registry
            .all()?
            .into_iter()
            .filter(|adapter| adapter.manifest.name.eq_ignore_ascii_case(site));
        named
            .filter_map(|adapter| {
                adapter.manifest.origins.first().cloned().map(|origin| (adapter, origin))
            })
            .collect()
    };
    if found.is_empty() {
        return Err(Error::new(Code::AdapterNotFound, format!("there is no adapter for {site}"))
            .hint("`tabwright adapter list` shows them."));
    }
    Ok(found)
}

/// The parameters for one operation, or the name of one that has no value.
fn params_for(
    operation: &Operation,
    samples: &Value,
    given: &Map<String, Value>,
    results: &HashMap<&str, Value>,
) -> Result<Map<String, Value>, String> {
    let sample = |name: &str| match samples.get(name)? {
        Value::Array(from) => {
            results.get(from.first()?.as_str()?)?["items"][0].get(from.get(1)?.as_str()?).cloned()
        }
        value => Some(value.clone()),
    };
    let names = operation.params["properties"].as_object().into_iter().flat_map(Map::keys);
    let params: Map<_, _> = names
        .filter_map(|name| Some((name.clone(), given.get(name).cloned().or_else(|| sample(name))?)))
        .collect();
    let mut required =
        operation.params["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    required.find(|name| !params.contains_key(*name)).map_or(Ok(params), |name| Err(name.into()))
}

/// A message may quote the site, so only a status and a built-in adapter's own wording are taken from it.
fn without_personal_data(error: &Error, source: Source) -> String {
    static HARMLESS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"answered \d{3}\b", r"Expected \w+ for [\w' ]+, but found \w+( \(line \d+)?"]
            .map(|source| Regex::new(source).expect("a fixed pattern"))
    });
    let (message, patterns) =
        (error.to_string(), &HARMLESS[..if source == Source::BuiltIn { 2 } else { 1 }]);
    let detail = patterns
        .iter()
        .find_map(|pattern| pattern.find(&message))
        .map(|found| found.as_str().replace(" (", ", at "));
    let code = json!(error.code).as_str().unwrap_or_default().to_owned();
    detail.map_or(code.clone(), |detail| format!("{code} ({detail})"))
}

pub(super) async fn run(
    home: &Home,
    args: Args,
    call: impl AsyncFn(&str, Value) -> Result<Value>,
) -> Result<String> {
    let given = given_params(args.params.as_deref())?;
    let samples: Value = serde_json::from_str(SAMPLES).map_err(Error::internal)?;
    let (mut worked, mut failed) = (0, 0);
    for (adapter, origin) in adapters_of(home, &args.site)? {
        let name = &adapter.manifest.name;
        say(&[format!(
            "{name} ({}), tabwright {}",
            adapter.source.label(),
            env!("CARGO_PKG_VERSION")
        )])?;
        let samples = if adapter.source == Source::BuiltIn { &samples[name] } else { &Value::Null };
        let mut reads: Vec<_> =
            adapter.manifest.operations.iter().filter(|operation| !operation.writes).collect();
        reads.sort_by_key(|operation| {
            samples[&operation.name]
                .as_object()
                .is_some_and(|params| params.values().any(Value::is_array))
        });
        let mut results = HashMap::new();
        for operation in reads {
            let name = operation.name.as_str();
            let params = match params_for(operation, &samples[name], &given, &results) {
                Ok(params) => params,
                Err(missing) => {
                    say(&[format!("skip {name}: it needs `{missing}`, which --params can give")])?;
                    continue;
                }
            };
            match call(
                "call_site_api",
                json!({"origin": origin, "name": name, "params": params, "max_chars": 0}),
            )
            .await
            {
                Ok(result) => {
                    worked += 1;
                    results.insert(name, result);
                    say(&[format!("ok   {name}")])?;
                }
                Err(error)
                    if error.code == Code::InvalidArguments
                        && origin.is_pattern()
                        && worked == 0 =>
                {
                    return Err(error);
                }
                Err(error) if error.code == Code::CredentialMissing => {
                    say(&[format!("skip {name}: it needs a token that is not stored")])?
                }
                Err(error) => {
                    failed += 1;
                    say(&[format!(
                        "FAIL {name}: {}",
                        without_personal_data(&error, adapter.source)
                    )])?;
                }
            }
        }
    }
    match (worked, failed) {
        (0, 0) => Err(Error::invalid("no operation could be run").hint("Only read operations are checked. Give their parameters with --params.")),
        (_, 0) => Ok(format!("{worked} worked.")),
        _ => Err(Error::new(Code::AdapterFailed, format!("{failed} of {} operations failed", worked + failed))
            .hint("`tabwright call call_site_api` shows an operation's whole error, which may hold personal data.")),
    }
}
