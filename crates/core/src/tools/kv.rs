//! A sealed key-value store that all clients of a home share.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_store::Table;

use crate::base::{Code, Error, Result};
use crate::pipeline::{Call, Reply, Tool};

const MAX_VALUE_BYTES: usize = 4 << 20;
const MAX_NAME_BYTES: usize = 1024;

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::new("kv_set", "Store a value that outlasts sessions.", set).destructive(),
        Tool::new("kv_get", "Read a stored value, or null.", get).read_only().paged(),
        Tool::new("kv_list", "List a namespace's keys and values.", list)
            .read_only()
            .paged()
            .unlisted(&["include_values"]),
        Tool::new("kv_delete", "Delete a key.", delete).destructive(),
        Tool::new("kv_clear", "Delete every key in a namespace.", clear).destructive(),
    ]
}

/// Off the async threads, as a large namespace takes a while and another process may hold the write lock.
async fn with_table(
    call: &Call,
    work: impl FnOnce(Table<String>) -> Result<Value> + Send + 'static,
) -> Result<Reply> {
    let table = call.service().store().await?.table("kv");
    tokio::task::spawn_blocking(|| work(table)).await.map_err(Error::internal)?.map(Reply::data)
}

#[derive(Deserialize, JsonSchema)]
struct Namespace {
    namespace: String,
}

#[derive(Deserialize, JsonSchema)]
struct Key {
    namespace: String,
    key: String,
}

#[derive(Deserialize, JsonSchema)]
struct Set {
    namespace: String,
    key: String,
    value: String,
}

async fn set(call: Call, Set { namespace, key, value }: Set) -> Result<Reply> {
    if value.len() > MAX_VALUE_BYTES || key.len().max(namespace.len()) > MAX_NAME_BYTES {
        return Err(Error::new(
            Code::LimitExceeded,
            "a value may hold 4 MiB, and a key or namespace 1 KiB",
        )
        .hint("Split it over several keys."));
    }
    with_table(&call, move |table| {
        Ok(table.put(&namespace, &key, &value).map(|()| json!({ "key": key, "stored": true }))?)
    })
    .await
}

async fn get(call: Call, Key { namespace, key }: Key) -> Result<Reply> {
    with_table(&call, move |table| Ok(table.get(&namespace, &key)?.into())).await
}

#[derive(Deserialize, JsonSchema)]
struct List {
    namespace: String,
    #[serde(default)]
    prefix: String,
    #[serde(default)]
    keys_only: bool,
    include_values: Option<bool>,
}

async fn list(call: Call, args: List) -> Result<Reply> {
    with_table(&call, move |table| {
        let keys =
            table.keys(&args.namespace)?.into_iter().filter(|key| key.starts_with(&args.prefix));
        if args.keys_only || args.include_values == Some(false) {
            return Ok(keys.collect());
        }
        // A key that another client has just deleted is left out.
        let entry = |key: String| {
            Some(
                table
                    .get(&args.namespace, &key)
                    .transpose()?
                    .map(|value| json!({ "key": key, "value": value })),
            )
        };
        Ok(keys.filter_map(entry).collect::<tabwright_store::Result<Value>>()?)
    })
    .await
}

async fn delete(call: Call, Key { namespace, key }: Key) -> Result<Reply> {
    with_table(&call, move |table| {
        Ok(json!({ "key": key, "deleted": table.delete(&namespace, &key)? }))
    })
    .await
}

async fn clear(call: Call, Namespace { namespace }: Namespace) -> Result<Reply> {
    with_table(&call, move |table| {
        Ok(json!({ "namespace": namespace, "deleted": table.clear(&namespace)? }))
    })
    .await
}
