//! `tabwright adapter new|build|test|install|check|record`. None of these is a tool: installing is the user's act alone.

mod cases;
mod check;
mod consent;
mod fixture;
mod live;
mod package;
mod pattern;
mod recording;
mod replay;
mod test;

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use tabwright_core::{Code, Error, Home, Result};
use tabwright_sandbox::scaffold::{self, Template};
use tabwright_store::Store;

pub use self::live::LiveCommand;
use self::package::{Package, Project};
use crate::wasm::Wasm;
use crate::{Origin, Registry};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start an adapter in a new folder
    New {
        /// The adapter's name, and its folder's
        name: PathBuf,
        /// Write it in Rust, to run in the sandbox, and not in JavaScript
        #[arg(long)]
        wasm: bool,
        /// The site that it is for, such as https://example.com
        #[arg(long)]
        origin: Origin,
    },
    /// Compile an adapter into DIR/NAME.wasm
    Build {
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Build an adapter, and run the calls in its cases.json against recorded traffic
    Test(test::Args),
    /// Show what an adapter asks for, and install it
    Install {
        /// An adapter's folder, or a .wasm file
        #[arg(value_name = "DIR|FILE")]
        path: PathBuf,
        /// Run it on this site, in place of the manifest's origins
        #[arg(long)]
        origin: Vec<Origin>,
        /// Grant what it asks for without a question
        #[arg(long, short)]
        yes: bool,
    },
}

impl Command {
    /// Returns the last words to print.
    pub async fn run(self, home: &Home) -> Result<String> {
        match self {
            Self::New { name, wasm, origin } => new(&name, wasm, &origin),
            Self::Build { dir } => Ok(match Project::open(&dir)?.build()? {
                Some(file) => format!("Built {}.", file.display()),
                None => "adapter.toml is valid. A JavaScript adapter needs no build.".into(),
            }),
            Self::Test(args) => test::run(home, args).await,
            Self::Install { path, origin, yes } => install(home, &path, &origin, yes).await,
        }
    }
}

fn new(dir: &Path, wasm: bool, origin: &Origin) -> Result<String> {
    let (template, source) =
        if wasm { (Template::Wasm, "src/lib.rs") } else { (Template::Js, "adapter.js") };
    scaffold::create(dir, template, &origin.to_string()).map_err(|error| {
        Error::invalid(format!("cannot create {}: {error}", dir.display()))
            .hint("Choose another name.")
    })?;
    let steps = ["build", "test", "install"].into_iter().skip(usize::from(!wasm));
    let steps: String =
        steps.map(|step| format!("\n  tabwright adapter {step} {}", dir.display())).collect();
    Ok(format!(
        "Created {}. Its code is in {source}, and its powers in adapter.toml. Next:{steps}",
        dir.display()
    ))
}

async fn install(home: &Home, path: &Path, origins: &[Origin], yes: bool) -> Result<String> {
    let package = Package::read(path)?;
    let store = Store::open(home.path())?;
    let registry = Registry::new(&store);
    let outcome = async {
        let adapter = package.adapter(home, origins).await?;
        registry.admit(&adapter, &package.code)?;
        let name = &adapter.manifest.name;
        let review = consent::review(&adapter, registry.installed(name)?.as_ref());
        say(&review.lines)?;
        if review.asks_more && !yes {
            ask()?;
        }
        let replaced = registry.add(&adapter, &package.code)?;
        Ok(format!("{} {name}.", if replaced { "Updated" } else { "Installed" }))
    };
    let outcome = outcome.await;
    // Drops the compiled code of the version that was replaced, or of the one that was refused.
    Wasm::default().tidy(home, &store)?;
    outcome
}

fn ask() -> Result<()> {
    let refused = |why: &str| Error::new(Code::PermissionDenied, format!("not installed: {why}"));
    if !std::io::stdin().is_terminal() {
        return Err(refused("it needs your consent").hint("Run this in a terminal, or pass --yes."));
    }
    // On stderr, so that the question is seen even when the output is piped.
    eprint!("Grant this and install it? [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).map_err(Error::io("read", Path::new("stdin")))?;
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(refused("you did not agree").hint("Nothing was changed.")),
    }
}

/// Prints lines that may hold a stranger's text.
fn say(lines: &[String]) -> Result<()> {
    let text: String = lines.iter().map(|line| consent::printable(line) + "\n").collect();
    std::io::stdout().write_all(text.as_bytes()).map_err(Error::io("write", Path::new("stdout")))
}
