//! `register_adapter` and `delete_adapter`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tabwright_core::{Call, Code, Error, Reply, Result};

use crate::page::{Scratch, check_syntax};
use crate::{Adapter, Kind, Manifest, Operation, Origin, Registry, Source};

#[derive(Deserialize, JsonSchema)]
pub struct RegisterArgs {
    /// An origin, or a pattern such as https://*.example.com.
    origin: String,
    name: String,
    description: String,
    /// `async (params, {credentials, request}) => …`, run in the tab. credentials.NAME becomes the token in request headers.
    js_code: String,
    /// JSON Schema, checked before each call.
    params_schema: Option<Map<String, Value>>,
    /// False if it only reads.
    writes: Option<bool>,
    /// Other origins that it calls.
    #[serde(default)]
    hosts: Vec<String>,
}

pub async fn register_adapter(call: Call, args: RegisterArgs) -> Result<Reply> {
    let origin: Origin = args.origin.parse()?;
    let hosts = args.hosts.iter().map(|host| host.parse()).collect::<Result<_, _>>()?;
    let params = args.params_schema.map_or_else(|| json!({"type": "object"}), Value::Object);
    let operation = Operation {
        name: args.name,
        description: args.description,
        writes: args.writes.unwrap_or(true),
        params,
    };
    let code = args.js_code.as_bytes();
    let adapter = Adapter::new(
        Manifest::single(origin.clone(), operation, hosts),
        Kind::Js,
        Source::Registered,
        code,
    );
    let registry = Registry::new(call.service().store().await?);
    registry.admit(&adapter, code)?;

    // A blank tab, as the current one may be busy or behind a dialog.
    let scratch = Scratch::new(&call).await?;
    let checked = check_syntax(&scratch.0, &args.js_code).await;
    scratch.close().await;
    checked?;
    let replaced = registry.add(&adapter, code)?;
    Ok(Reply::data(json!({"origin": origin, "name": adapter.manifest.name, "replaced": replaced})))
}

#[derive(Deserialize, JsonSchema)]
pub struct DeleteArgs {
    /// As it was registered.
    origin: String,
    name: String,
}

pub async fn delete_adapter(call: Call, args: DeleteArgs) -> Result<Reply> {
    let origin: Origin = args.origin.parse()?;
    let registry = Registry::new(call.service().store().await?);
    let mut named = registry.on(&origin)?;
    named.retain(|adapter| adapter.manifest.operation(&args.name).is_some());
    let own = named.iter().find(|adapter| {
        adapter.source.is_replaceable() && adapter.manifest.origins.contains(&origin)
    });
    match (own, named.first()) {
        (Some(adapter), _) => registry.remove(adapter)?,
        (None, Some(other)) if other.source.is_replaceable() => {
            let message =
                format!("{} is registered on {}", args.name, json!(other.manifest.origins));
            return Err(Error::new(Code::AdapterNotFound, message).hint("Give that origin."));
        }
        (None, Some(other)) => {
            let message = format!(
                "{} belongs to the {} adapter {}",
                args.name,
                other.source.label(),
                other.manifest.name
            );
            let hint = "Only the user can remove an installed adapter, with `tabwright adapter remove`. Built-in ones stay.";
            return Err(Error::new(Code::PermissionDenied, message).hint(hint));
        }
        (None, None) => return Err(registry.not_found(&origin, &args.name).into()),
    }
    Ok(Reply::data(json!({"origin": origin, "deleted": args.name})))
}
