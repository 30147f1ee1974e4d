//! The generated bindings, and what joins them to the rest of the SDK.

use exports::tabwright::adapter::operations as wit;
use tabwright::adapter::host as raw;

use crate::{Error, Operation, operation::find};

wit_bindgen::generate!({ path: "wit/v0.1.1", pub_export_macro: true });

/// Implemented by `operations!`.
pub trait Adapter {
    fn operations() -> Vec<Operation>;
}

impl<A: Adapter> wit::Guest for A {
    fn describe() -> Vec<wit::Operation> {
        report_panics();
        let describe = |operation: &Operation| wit::Operation {
            name: operation.name.clone(),
            description: operation.description().to_owned(),
            params: operation.schema().to_string(),
            writes: operation.writes,
        };
        A::operations().iter().map(describe).collect()
    }

    fn call(name: String, params: String) -> Result<String, raw::Failure> {
        report_panics();
        find(&A::operations(), &name)
            .and_then(|operation| (operation.run)(&params))
            .map_err(Into::into)
    }
}

pub(crate) fn log_origin_of_error(place: &std::panic::Location) {
    // A line of the SDK or of the standard library would tell the author nothing.
    let sdk = file!().trim_end_matches("wasm.rs");
    if !place.file().starts_with(sdk) && !place.file().starts_with("/rustc/") {
        raw::log(&format!("error at {}:{}", place.file(), place.line()));
    }
}

fn report_panics() {
    std::panic::set_hook(Box::new(|panic| raw::abort(&panic.to_string())));
}

impl From<Error> for raw::Failure {
    fn from(Error { kind, message, hint }: Error) -> Self {
        Self { code: kind.code().to_owned(), message, hint }
    }
}

/// The WIT interface `host`, in the SDK's types.
pub(crate) mod host {
    use super::raw;
    pub use super::raw::{log, now};
    use crate::{Error, ErrorKind, Result, http};

    fn error(raw::Failure { code, message, hint }: raw::Failure) -> Error {
        Error { kind: ErrorKind::from_code(&code), message, hint }
    }

    pub fn send(
        http::Request { method, url, headers, body }: http::Request,
    ) -> Result<http::Response> {
        let response = raw::fetch(&raw::Request { method, url, headers, body }).map_err(error)?;
        let raw::Response { status, url, headers, body } = response;
        Ok(http::Response { status, url, headers, body })
    }

    pub fn credential(name: &str) -> Result<String> {
        raw::credential(name).map_err(error)
    }

    pub fn page_text(selector: &str) -> Result<Vec<String>> {
        raw::page_text(selector).map_err(error)
    }

    pub fn page_attr(selector: &str, name: &str) -> Result<Vec<String>> {
        raw::page_attr(selector, name).map_err(error)
    }

    pub fn kv_get(key: &str) -> Result<Option<String>> {
        raw::kv_get(key).map_err(error)
    }

    pub fn kv_set(key: &str, value: Option<&str>) -> Result<()> {
        raw::kv_set(key, value).map_err(error)
    }
}
