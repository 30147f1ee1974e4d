//! The commands that call a site for real, with the user's own login.

use serde_json::{Map, Value};
use tabwright_core::{Error, Home, Output, Result};

use super::{check, fixture};

#[derive(clap::Subcommand)]
#[non_exhaustive]
pub enum LiveCommand {
    /// Run a site's read operations with your login, and print which work, with no personal data
    Check(check::Args),
    /// Call an installed operation for real, and keep its traffic as a case for `adapter test`
    Record(fixture::Args),
}

impl LiveCommand {
    /// `call` runs a tool in the user's session. Returns the last words to print.
    pub async fn run(
        self,
        home: &Home,
        call: impl AsyncFn(&str, Value) -> Output,
    ) -> Result<String> {
        let call = async |tool: &str, args| value_or_error(&call(tool, args).await);
        match self {
            Self::Check(args) => check::run(home, args, call).await,
            Self::Record(args) => fixture::record(args, call).await,
        }
    }
}

pub(super) fn value_or_error(output: &Output) -> Result<Value> {
    output.error.clone().map_or_else(|| Ok(output.value()), Err)
}

pub(super) fn given_params(text: Option<&str>) -> Result<Map<String, Value>> {
    serde_json::from_str(text.unwrap_or("{}"))
        .map_err(|error| Error::invalid(format!("--params is not a JSON object: {error}")))
}
