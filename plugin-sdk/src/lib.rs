//! Write a sandboxed site adapter for tabwright.
//!
//! An operation is a function. Its parameters are a struct, whose schema is derived from the fields
//! and their doc comments, and its result is anything that serde can serialize.
//!
//! ```
//! use schemars::JsonSchema;
//! use serde::Deserialize;
//! use tabwright_sdk::{Result, Value, fake::FakeHost, http, json};
//!
//! #[derive(Deserialize, JsonSchema)]
//! struct Search {
//!     /// Words to look for.
//!     query: String,
//! }
//!
//! fn search(params: Search) -> Result<Value> {
//!     http::get("/api/search").query("q", &params.query).send()?.json()
//! }
//!
//! tabwright_sdk::operations! {
//!     /// Searches the site.
//!     read search;
//! }
//!
//! # fn main() -> Result<()> {
//! let host = FakeHost::new(operations());
//! host.reply("GET /api/search?q=tea", http::Response::from_json(&json!(["green tea"])));
//! assert_eq!(host.call("search", json!({"query": "tea"}))?, json!(["green tea"]));
//! # Ok(()) }
//! ```

mod error;
#[cfg(not(target_arch = "wasm32"))]
pub mod fake;
pub mod http;
mod multipart;
mod operation;
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub mod wasm;

pub use error::{Context, Error, ErrorKind, Result};
pub use operation::{Handler, Operation};
pub use serde_json::{Value, json};

#[cfg(not(target_arch = "wasm32"))]
use fake::host;
#[cfg(target_arch = "wasm32")]
use wasm::host;

/// A placeholder for a credential that `adapter.toml` lists under `credentials`.
///
/// Put it in a request header, where tabwright swaps in the real value. The adapter never sees that.
/// One that the tab holds, such as `cookie:csrftoken` or `meta:csrf-token`, may also be a field of a form.
pub fn credential(name: &str) -> Result<String> {
    host::credential(name)
}

/// Adds a line to the call's log, which the caller sees when the call fails. `println!` goes nowhere.
pub fn log(message: impl std::fmt::Display) {
    host::log(&message.to_string());
}

/// Milliseconds since the Unix epoch. `SystemTime::now` panics in the sandbox.
pub fn now() -> u64 {
    host::now()
}

/// Reading the tab's page. Needs `page = true` in `adapter.toml`.
pub mod page {
    use crate::{Error, ErrorKind, Result, host};

    /// The text of each element that matches a CSS selector, in document order.
    pub fn texts(selector: &str) -> Result<Vec<String>> {
        host::page_text(selector)
    }

    /// The text of the one element that matches a CSS selector. No match, or several, is an error.
    pub fn text(selector: &str) -> Result<String> {
        only(texts(selector)?, selector)
    }

    /// An attribute of each element that matches a CSS selector and has it, in document order.
    pub fn attrs(selector: &str, name: &str) -> Result<Vec<String>> {
        host::page_attr(selector, name)
    }

    /// An attribute of the one element that matches a CSS selector and has it. No match, or several, is an error.
    pub fn attr(selector: &str, name: &str) -> Result<String> {
        only(attrs(selector, name)?, &format!("{selector}[{name}]"))
    }

    fn only(found: Vec<String>, selector: &str) -> Result<String> {
        <[String; 1]>::try_from(found).map(|[only]| only).map_err(|all| {
            let message = format!("expected one match for `{selector}` and found {}", all.len());
            Error::new(ErrorKind::UnexpectedReply, message)
        })
    }
}

/// The adapter's own store, which lasts between calls. Needs `storage = true` in `adapter.toml`.
pub mod kv {
    use serde::{Serialize, de::DeserializeOwned};

    use crate::{Context, Result, host};

    /// The value under `key`, if there is one.
    pub fn get<T: DeserializeOwned>(key: &str) -> Result<Option<T>> {
        let Some(text) = host::kv_get(key)? else { return Ok(None) };
        serde_json::from_str(&text)
            .map(Some)
            .context(format_args!("the stored value of `{key}` has another shape"))
    }

    /// Stores `value` as JSON.
    pub fn set<T: Serialize + ?Sized>(key: &str, value: &T) -> Result<()> {
        host::kv_set(key, Some(&serde_json::to_string(value)?))
    }

    /// Removes `key`, whether or not it is there.
    pub fn delete(key: &str) -> Result<()> {
        host::kv_set(key, None)
    }
}
