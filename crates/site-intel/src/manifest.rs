//! `adapter.toml`: what an adapter offers and which powers it asks for.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::credentials::held_by_page;
use crate::{Failure, Origin, params};

const MAX_NAME: usize = 128;
const MAX_DESCRIPTION: usize = 1024;
const MAX_OPERATIONS: usize = 100;
const MAX_ORIGINS: usize = 32;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub description: String,
    /// The sites whose tabs it runs in.
    pub origins: Vec<Origin>,
    /// What it may send requests to, besides the origin of its tab.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<Origin>,
    /// The credentials it may use, by name. `*` is all that belong to the origins it may reach.
    /// One that the tab holds is `cookie:NAME`, `input:NAME`, `meta:NAME` or `attr:NAME`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub credentials: Vec<String>,
    /// WASM only: what its writing operations may send, besides GET and HEAD.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub methods: Vec<String>,
    /// WASM only: whether it may read the page's text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub page: bool,
    /// WASM only: whether it may keep values between calls.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub storage: bool,
    #[serde(default)]
    pub operations: Vec<Operation>,
}

/// One thing that `call_site_api` can call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operation {
    pub name: String,
    pub description: String,
    /// Whether it may change anything on the site.
    #[serde(default)]
    pub writes: bool,
    /// A JSON Schema for the parameters; see [`params`].
    #[serde(default = "no_params")]
    pub params: Value,
}

fn no_params() -> Value {
    json!({"type": "object", "properties": {}})
}

impl Manifest {
    /// The manifest of a registered or generated adapter, which is its one operation.
    pub fn single(origin: Origin, operation: Operation, hosts: Vec<Origin>) -> Self {
        Self {
            name: operation.name.clone(),
            description: operation.description.clone(),
            origins: vec![origin],
            hosts,
            credentials: vec!["*".into()],
            operations: vec![operation],
            ..Self::default()
        }
    }

    /// Reads the text of an `adapter.toml`. Call [`Self::validate`] once its operations are filled in.
    pub fn from_toml(text: &str) -> Result<Self, Failure> {
        toml::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| Failure::invalid(format!("adapter.toml: {error}")))
    }

    pub fn validate(&self) -> Result<(), Failure> {
        check_label(&self.name, &self.description)?;
        let refuse = |why: String| Err(Failure::invalid(format!("adapter {}: {why}", self.name)));
        if self.origins.is_empty() || self.origins.len() + self.hosts.len() > MAX_ORIGINS {
            return refuse(format!(
                "it needs an origin, and may name at most {MAX_ORIGINS} origins and hosts"
            ));
        }
        if !(1..=MAX_OPERATIONS).contains(&self.operations.len()) {
            return refuse(format!("it needs between 1 and {MAX_OPERATIONS} operations"));
        }
        if let Some(name) =
            self.credentials.iter().find(|name| name.contains(':') && held_by_page(name).is_none())
        {
            return refuse(format!(
                "`credentials` has {name:?}, which is not cookie:NAME, input:NAME, meta:NAME or attr:NAME"
            ));
        }
        let mut names = HashSet::new();
        for operation in &self.operations {
            check_label(&operation.name, &operation.description)?;
            if !names.insert(&operation.name) {
                return refuse(format!("two operations are named {}", operation.name));
            }
            if let Err(why) = params::check_schema(&operation.params) {
                return refuse(format!("the parameter schema of {}: {why}", operation.name));
            }
        }
        Ok(())
    }

    pub fn operation(&self, name: &str) -> Option<&Operation> {
        self.operations.iter().find(|operation| operation.name == name)
    }

    pub fn runs_on(&self, origin: &Origin) -> bool {
        self.origins.iter().any(|own| own.overlaps(origin))
    }

    /// What a call from a tab on `origin` may send requests to.
    pub fn reach(&self, origin: &Origin) -> Vec<Origin> {
        std::iter::once(origin)
            .chain(self.hosts.iter().filter(|host| *host != origin))
            .cloned()
            .collect()
    }

    pub fn may_use(&self, credential: &str) -> bool {
        self.credentials.iter().any(|name| name == "*" || name == credential)
    }
}

pub(crate) fn check_name(name: &str) -> Result<(), Failure> {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if plain && name.len() <= MAX_NAME && name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return Ok(());
    }
    let shown: String = name.chars().take(MAX_NAME).collect();
    Err(Failure::invalid(format!("{shown:?} cannot name an adapter or operation")).hint(format!(
        "Use up to {MAX_NAME} letters, digits, `-`, `_` and `.`, starting with a letter or digit."
    )))
}

fn check_label(name: &str, description: &str) -> Result<(), Failure> {
    check_name(name)?;
    if description.trim().is_empty() || description.len() > MAX_DESCRIPTION {
        return Err(Failure::invalid(format!(
            "{name} needs a description of 1 to {MAX_DESCRIPTION} bytes"
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r#"
name = "shop"
description = "A shop"
origins = ["https://*.shop.example"]
hosts = ["https://api.shop.example:8443"]

[[operations]]
name = "orders"
description = "List orders"
params.properties.limit = { type = "integer" }
"#;

    fn read(text: &str) -> Result<Manifest, Failure> {
        Manifest::from_toml(text).and_then(|manifest| manifest.validate().map(|()| manifest))
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let windows = format!("\u{feff}{}", TEXT.replace('\n', "\r\n"));
        assert_eq!(read(&windows).unwrap(), read(TEXT).unwrap());
    }

    #[test]
    fn a_call_reaches_its_own_tab_and_the_hosts_but_no_other_tenant() {
        let reach = read(TEXT).unwrap().reach(&"https://a.shop.example".parse().unwrap());
        let reach: Vec<_> = reach.iter().map(Origin::to_string).collect();
        assert_eq!(reach, ["https://a.shop.example", "https://api.shop.example:8443"]);
    }

    #[test]
    fn mistakes_are_named() {
        for (from, to, said) in [
            ("hosts", "host", "unknown field `host`"),
            ("https://api", "api", "lacks http"),
            ("\"orders\"", "\"../orders\"", "cannot name"),
            ("\"integer\"", "\"int\"", "\"int\""),
            ("\"List orders\"", "\" \"", "needs a description"),
        ] {
            let message = read(&TEXT.replace(from, to)).unwrap_err().message;
            assert!(message.contains(said), "{message}");
        }
    }
}
