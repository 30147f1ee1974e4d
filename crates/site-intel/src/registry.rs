//! Every adapter: built in, installed by the user, or registered by a tool call.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tabwright_store::{Store, Table};

use crate::{Cause, Failure, Manifest, Operation, Origin};

const MAX_STORED: usize = 1000;

macro_rules! built_in {
    ($($site:literal),*) => {
        [$((
            include_str!(concat!("../adapters/", $site, "/adapter.toml")),
            include_str!(concat!("../adapters/", $site, "/adapter.js")),
        )),*]
    };
}

static BUILT_IN: LazyLock<[(Adapter, &str); 5]> = LazyLock::new(|| {
    built_in!("github", "linear", "jira", "notion", "gmail").map(|(manifest, code)| {
        let manifest = Manifest::from_toml(manifest).expect("a test reads each built-in manifest");
        (Adapter::new(manifest, Kind::Js, Source::BuiltIn, code.as_bytes()), code)
    })
});

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Js,
    Wasm,
}

/// Where an adapter came from. When two offer the same operation on an origin, the earlier source wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    BuiltIn,
    Installed,
    Registered,
    Generated,
    /// Generated, and never run, since it writes.
    GeneratedUntried,
}

impl Source {
    /// Whether a tool call may replace or delete it.
    pub fn is_replaceable(self) -> bool {
        self > Self::Installed
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::BuiltIn => "built-in",
            Self::Installed => "installed",
            Self::Registered => "registered",
            Self::Generated => "generated",
            Self::GeneratedUntried => "generated, untried",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Adapter {
    pub manifest: Manifest,
    pub kind: Kind,
    pub source: Source,
    /// Of the code, in hex.
    pub sha256: String,
}

impl Adapter {
    pub fn new(manifest: Manifest, kind: Kind, source: Source, code: &[u8]) -> Self {
        Self { manifest, kind, source, sha256: hex::encode(Sha256::digest(code)) }
    }

    /// An installed adapter's name is its own; a registered one's is its own only on its origin.
    fn key(&self) -> String {
        match self.manifest.origins.first() {
            Some(origin) if self.source.is_replaceable() => {
                format!("{} {origin}", self.manifest.name)
            }
            _ => self.manifest.name.clone(),
        }
    }

    /// An operation that both offer on some origin.
    fn clash<'a>(&'a self, other: &Self) -> Option<&'a Operation> {
        let shared = self.manifest.origins.iter().any(|origin| other.manifest.runs_on(origin));
        self.manifest
            .operations
            .iter()
            .find(|operation| shared && other.manifest.operation(&operation.name).is_some())
    }
}

/// Reads the store on every call, so that what another process installs shows at once.
#[derive(Clone)]
pub struct Registry {
    adapters: Table<Adapter>,
    /// In base64, under the adapter's key and the code's hash, so that an adapter never meets another version's code.
    code: Table<String>,
}

impl Registry {
    pub fn new(store: &Store) -> Self {
        Self { adapters: store.table("adapters"), code: store.table("adapter_code") }
    }

    /// All adapters, those that win a clash first.
    pub fn all(&self) -> Result<Vec<Adapter>, Failure> {
        let mut all: Vec<_> = BUILT_IN.iter().map(|(adapter, _)| adapter.clone()).collect();
        all.extend(self.stored()?);
        Ok(all)
    }

    fn stored(&self) -> Result<Vec<Adapter>, Failure> {
        let mut stored: Vec<_> =
            self.adapters.list("")?.into_iter().map(|(_, adapter)| adapter).collect();
        stored.sort_by_key(|adapter| {
            let pattern = adapter.manifest.origins.iter().all(Origin::is_pattern);
            (adapter.source.min(Source::Registered), pattern)
        });
        Ok(stored)
    }

    /// The adapters that run on `origin`, those that win a clash first.
    pub fn on(&self, origin: &Origin) -> Result<Vec<Adapter>, Failure> {
        let runs_here = |adapter: &&Adapter| adapter.manifest.runs_on(origin);
        let stored = self.stored()?;
        Ok(BUILT_IN
            .iter()
            .map(|(adapter, _)| adapter)
            .chain(&stored)
            .filter(runs_here)
            .cloned()
            .collect())
    }

    /// The adapter that offers operation `name` on `origin`.
    pub fn find(
        &self,
        origin: &Origin,
        name: &str,
    ) -> Result<Option<(Adapter, Operation)>, Failure> {
        Ok(self.on(origin)?.into_iter().find_map(|adapter| {
            let operation = adapter.manifest.operation(name)?.clone();
            Some((adapter, operation))
        }))
    }

    /// The error for an operation that `origin` lacks, which says what it has and where else that name is.
    pub fn not_found(&self, origin: &Origin, name: &str) -> Failure {
        let all = self.all().unwrap_or_default();
        let (here, elsewhere): (Vec<_>, Vec<_>) = all
            .iter()
            .map(|adapter| &adapter.manifest)
            .partition(|manifest| manifest.runs_on(origin));
        let names: Vec<_> = here
            .iter()
            .flat_map(|manifest| &manifest.operations)
            .map(|each| each.name.as_str())
            .collect();
        let others = elsewhere.iter().filter(|manifest| manifest.operation(name).is_some());
        let others: Vec<_> =
            others.flat_map(|manifest| &manifest.origins).map(Origin::to_string).collect();
        let hint = match (names.is_empty(), others.is_empty()) {
            (false, _) => format!("Its adapters are: {}.", names.join(", ")),
            (true, false) => format!("One of that name runs on: {}.", others.join(", ")),
            (true, true) => "Add one with register_adapter or generate_adapter.".into(),
        };
        Failure::new(Cause::AdapterNotFound, format!("{origin} has no adapter named {name:?}"))
            .hint(hint)
    }

    pub fn installed(&self, name: &str) -> Result<Option<Adapter>, Failure> {
        Ok(self.adapters.get("", name)?.filter(|adapter| adapter.source == Source::Installed))
    }

    /// Adds an adapter that the user has agreed to, replacing an installed one of the same name.
    pub fn install(&self, manifest: Manifest, kind: Kind, code: &[u8]) -> Result<Adapter, Failure> {
        let adapter = Adapter::new(manifest, kind, Source::Installed, code);
        self.add(&adapter, code)?;
        Ok(adapter)
    }

    /// Refuses an adapter that is malformed, too large, or would take the place of one that it may not replace.
    pub fn admit(&self, adapter: &Adapter, code: &[u8]) -> Result<(), Failure> {
        adapter.manifest.validate()?;
        let mebibytes = if adapter.kind == Kind::Js { 1 } else { 32 };
        if code.len() > mebibytes << 20 {
            return Err(Failure::new(
                Cause::LimitExceeded,
                format!("the adapter's code is over {mebibytes} MiB"),
            ));
        }
        let mut others = self.all()?;
        others.retain(|other| other.source == Source::BuiltIn || other.key() != adapter.key());
        if others.len() >= MAX_STORED + BUILT_IN.len() {
            return Err(Failure::new(
                Cause::LimitExceeded,
                format!("{MAX_STORED} adapters are stored already"),
            )
            .hint("Remove some with `tabwright adapter remove`."));
        }
        for other in others.iter().filter(|other| !other.source.is_replaceable()) {
            let owner = format!("the {} adapter {}", other.source.label(), other.manifest.name);
            let message = match adapter.clash(other) {
                Some(operation) => format!("{} on this origin belongs to {owner}", operation.name),
                None if other.key() == adapter.key() => format!("the name is taken by {owner}"),
                None => continue,
            };
            return Err(Failure::new(Cause::NotPermitted, message).hint("Choose another name."));
        }
        Ok(())
    }

    /// Stores an adapter, and says whether it replaced one.
    pub fn add(&self, adapter: &Adapter, code: &[u8]) -> Result<bool, Failure> {
        self.admit(adapter, code)?;
        let key = adapter.key();
        self.code.put(&key, &adapter.sha256, &BASE64_STANDARD.encode(code))?;
        let mut old = None;
        self.adapters.update("", &key, |found| {
            old = found;
            Some(adapter.clone())
        })?;
        if let Some(old) = old.as_ref().filter(|old| old.sha256 != adapter.sha256) {
            self.code.delete(&key, &old.sha256)?;
        }
        Ok(old.is_some())
    }

    pub fn code(&self, adapter: &Adapter) -> Result<Vec<u8>, Failure> {
        if let Some((_, code)) =
            BUILT_IN.iter().find(|(built_in, _)| built_in.sha256 == adapter.sha256)
        {
            return Ok(code.as_bytes().to_vec());
        }
        let stored = self.code.get(&adapter.key(), &adapter.sha256)?;
        stored.and_then(|code| BASE64_STANDARD.decode(code).ok()).ok_or_else(|| {
            Failure::new(
                Cause::AdapterNotFound,
                format!("{} was just replaced or removed", adapter.manifest.name),
            )
        })
    }

    pub fn remove(&self, adapter: &Adapter) -> Result<(), Failure> {
        if adapter.source == Source::BuiltIn {
            return Err(Failure::new(
                Cause::NotPermitted,
                format!("{} is built in, and cannot be removed", adapter.manifest.name),
            ));
        }
        self.adapters.delete("", &adapter.key())?;
        self.code.clear(&adapter.key())?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tabwright_store::MasterKey;

    use super::*;

    fn registry() -> (tempfile::TempDir, Registry) {
        let home = tempfile::tempdir().unwrap();
        let registry =
            Registry::new(&Store::open_with_key(home.path(), MasterKey::generate()).unwrap());
        (home, registry)
    }

    fn add(
        registry: &Registry,
        source: Source,
        origin: &str,
        name: &str,
        code: &str,
    ) -> Result<bool, Failure> {
        let operation = Operation {
            name: name.into(),
            description: "d".into(),
            writes: false,
            params: json!({}),
        };
        let manifest = Manifest::single(origin.parse().unwrap(), operation, Vec::new());
        registry.add(&Adapter::new(manifest, Kind::Js, source, code.as_bytes()), code.as_bytes())
    }

    fn code(registry: &Registry, origin: &str, name: &str) -> Option<String> {
        let (adapter, _) = registry.find(&origin.parse().unwrap(), name).unwrap()?;
        String::from_utf8(registry.code(&adapter).unwrap()).ok()
    }

    #[test]
    fn built_in_manifests_are_valid_and_offer_five_operations_or_more() {
        for (adapter, _) in BUILT_IN.iter() {
            adapter.manifest.validate().unwrap();
            assert!(adapter.manifest.operations.len() >= 5);
        }
    }

    #[test]
    fn a_built_in_or_installed_operation_cannot_be_replaced() {
        let (_home, registry) = registry();
        add(&registry, Source::Installed, "https://shop.example", "orders", "1").unwrap();
        for (origin, name) in [
            ("https://github.com", "list-issues"),
            ("https://acme.atlassian.net", "create-issue"),
            ("https://*.google.com", "get-message"),
            ("https://shop.example", "orders"),
        ] {
            assert_eq!(
                add(&registry, Source::Registered, origin, name, "2").unwrap_err().cause,
                Cause::NotPermitted
            );
        }
        assert!(add(&registry, Source::Installed, "https://shop.example", "github", "3").is_err());
        assert!(add(&registry, Source::Installed, "https://shop.example", "orders", "4").unwrap());
        assert_eq!(code(&registry, "https://shop.example", "orders").unwrap(), "4");
    }

    #[test]
    fn the_closest_origin_wins_and_ports_are_apart() {
        let (_home, registry) = registry();
        add(&registry, Source::Registered, "https://*.shop.example", "orders", "pattern").unwrap();
        add(&registry, Source::Generated, "https://a.shop.example", "orders", "exact").unwrap();
        assert_eq!(code(&registry, "https://a.shop.example", "orders").unwrap(), "exact");
        assert_eq!(code(&registry, "https://b.shop.example", "orders").unwrap(), "pattern");
        assert_eq!(code(&registry, "https://b.shop.example:8443", "orders"), None);

        let (exact, _) =
            registry.find(&"https://a.shop.example".parse().unwrap(), "orders").unwrap().unwrap();
        registry.remove(&exact).unwrap();
        assert_eq!(code(&registry, "https://a.shop.example", "orders").unwrap(), "pattern");
    }
}
