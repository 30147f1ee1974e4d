//! `tabwright adapter`: the registry from the command line.

use std::fmt::Write;

use clap::Subcommand;
use tabwright_core::{Code, Error, Home, Result};
use tabwright_store::Store;

use crate::{Adapter, Kind, Origin, Registry, authoring, params, wasm::Wasm};

#[derive(Subcommand)]
pub enum Command {
    /// List the adapters and their operations
    List {
        /// Only those that run on this origin
        origin: Option<Origin>,
    },
    /// Show an adapter's manifest and its JavaScript
    Show(Named),
    /// Remove a registered, generated or installed adapter
    Remove(Named),
    #[command(flatten)]
    Authoring(authoring::Command),
}

#[derive(clap::Args)]
pub struct Named {
    name: String,
    /// Which one, if several origins have an adapter of that name
    #[arg(long)]
    origin: Option<Origin>,
}

impl Command {
    /// Returns what to print.
    pub async fn run(self, home: &Home) -> Result<String> {
        // Opened only where it is needed, as the keyring may prompt.
        let store = || Store::open(home.path());
        let text = match self {
            Self::Authoring(command) => command.run(home).await?,
            Self::List { origin } => {
                let registry = Registry::new(&store()?);
                let adapters =
                    origin.map_or_else(|| registry.all(), |origin| registry.on(&origin))?;
                adapters.iter().map(summary).collect()
            }
            Self::Show(named) => {
                let registry = Registry::new(&store()?);
                show(&registry, &named.find(&registry)?)?
            }
            Self::Remove(named) => {
                let store = store()?;
                let registry = Registry::new(&store);
                let adapter = named.find(&registry)?;
                registry.remove(&adapter)?;
                Wasm::default().tidy(home, &store)?;
                format!("Removed {}.", adapter.manifest.name)
            }
        };
        // A model or a stranger wrote this text, and a terminal would obey its escapes.
        let shown = |c: char| {
            if c.is_control() && !"\n\t".contains(c) {
                c.escape_default().to_string()
            } else {
                c.into()
            }
        };
        Ok(text.replace("\r\n", "\n").trim_end().chars().map(shown).collect())
    }
}

impl Named {
    fn find(&self, registry: &Registry) -> Result<Adapter> {
        let mut found = registry.all()?;
        let placed = |adapter: &Adapter| {
            self.origin.as_ref().is_none_or(|origin| adapter.manifest.origins.contains(origin))
        };
        found.retain(|adapter| adapter.manifest.name == self.name && placed(adapter));
        if found.len() > 1 {
            let places: Vec<_> = found.iter().map(origins).collect();
            let message = format!(
                "{} adapters are named {}: on {}",
                found.len(),
                self.name,
                places.join(" and ")
            );
            return Err(Error::invalid(message).hint("Choose one with --origin."));
        }
        found.pop().ok_or_else(|| {
            Error::new(Code::AdapterNotFound, format!("there is no adapter named {}", self.name))
                .hint("`tabwright adapter list` shows them.")
        })
    }
}

fn origins(adapter: &Adapter) -> String {
    adapter.manifest.origins.iter().map(Origin::to_string).collect::<Vec<_>>().join(", ")
}

fn summary(adapter: &Adapter) -> String {
    let kind = if adapter.kind == Kind::Js { "JS" } else { "WASM" };
    let mut text = format!(
        "{} ({kind}, {}) on {}\n",
        adapter.manifest.name,
        adapter.source.label(),
        origins(adapter)
    );
    for operation in &adapter.manifest.operations {
        let writes = if operation.writes { " [writes]" } else { "" };
        let _ = writeln!(
            text,
            "  {}{writes}: {}",
            operation.name,
            params::signature(&operation.params)
        );
    }
    text
}

fn show(registry: &Registry, adapter: &Adapter) -> Result<String> {
    let mut text = serde_json::to_string_pretty(adapter).map_err(Error::internal)?;
    if adapter.kind == Kind::Js {
        let code = registry.code(adapter)?;
        let _ = write!(
            text,
            "\n\n// A JavaScript adapter is as trusted as `evaluate`.\n{}",
            String::from_utf8_lossy(&code)
        );
    }
    Ok(text)
}
