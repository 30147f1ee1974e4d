//! `tabwright adapter build`: compiling a Rust project into a component.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde::Deserialize;

const TARGET: &str = "wasm32-unknown-unknown";

/// Given on the command line, so that a project needs no profile of its own, even in a workspace.
const PROFILE: [&str; 6] = [
    "inherits='release'",
    "opt-level='s'",
    "lto=true",
    "codegen-units=1",
    "panic='abort'",
    "strip=true",
];

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("cannot run {0}: {1}")]
    NoRust(&'static str, io::Error),
    #[error("Rust's {TARGET} target is not installed")]
    NoTarget,
    #[error("the build failed")]
    Failed,
    #[error("cannot read the .wasm file that cargo should have made: {0}")]
    NoArtifact(io::Error),
}

impl BuildError {
    pub fn hint(&self) -> String {
        let add = format!("`rustup target add {TARGET}`");
        match self {
            Self::NoRust(..) => format!("Install Rust from https://rustup.rs, then run {add}."),
            Self::NoTarget => {
                format!(
                    "Run {add}. Without rustup, run `./x setup test` in a checkout of tabwright."
                )
            }
            Self::Failed | Self::NoArtifact(_) => "See the messages above.".into(),
        }
    }
}

/// Builds the package in `dir` and returns the component. Cargo's messages go to stderr.
pub fn build(dir: &Path, target_dir: Option<&Path>) -> Result<Vec<u8>, BuildError> {
    let mut cargo = Command::new("cargo");
    cargo.args(["rustc", "--lib", "--crate-type=cdylib", "--target", TARGET, "--profile=adapter"]);
    // Without the path, cargo would build the package of a folder above.
    cargo.args(["--manifest-path=Cargo.toml", "--message-format=json-render-diagnostics"]);
    cargo.args(PROFILE.map(|setting| format!("--config=profile.adapter.{setting}")));
    if let Some(target_dir) = target_dir {
        cargo.arg("--target-dir").arg(target_dir);
    }
    if !has_target(dir)? {
        let source = std_source(dir)?.ok_or(BuildError::NoTarget)?;
        cargo
            .arg("-Zbuild-std=std,panic_abort")
            .env("RUSTC_BOOTSTRAP", "1")
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", source);
    }
    // This linker comes with rustc, and wraps the module into a component.
    cargo.args(["--", "-Clinker=wasm-component-ld"]);

    #[derive(Deserialize)]
    struct Artifact {
        filenames: Vec<PathBuf>,
    }
    let messages = output("cargo", &mut cargo, dir)?;
    let artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    let mut files = artifacts.flat_map(|artifact| artifact.filenames);
    let component =
        files.rfind(|file| file.extension().is_some_and(|extension| extension == "wasm"));
    component
        .ok_or(io::ErrorKind::NotFound.into())
        .and_then(fs::read)
        .map_err(BuildError::NoArtifact)
}

fn has_target(dir: &Path) -> Result<bool, BuildError> {
    let libraries = rustc(&["--print=target-libdir", "--target", TARGET], dir)?;
    Ok(fs::read_dir(libraries.trim_end()).is_ok_and(|mut files| files.next().is_some()))
}

/// The standard library's source, where `plugin-sdk/setup.sh` puts it when rustup cannot add the target.
fn std_source(dir: &Path) -> Result<Option<PathBuf>, BuildError> {
    let version = rustc(&["--version"], dir)?;
    let folder = format!(
        "tabwright/rust-src-{}/lib/rustlib/src/rust/library",
        version.split(' ').nth(1).unwrap_or("")
    );
    let cache = env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(cache.map(|cache| cache.join(folder)).filter(|source| source.is_dir()))
}

fn rustc(args: &[&str], dir: &Path) -> Result<String, BuildError> {
    output("rustc", Command::new(env::var_os("RUSTC").unwrap_or("rustc".into())).args(args), dir)
}

/// Runs in the project's folder, where a `rust-toolchain.toml` may choose the toolchain.
fn output(name: &'static str, command: &mut Command, dir: &Path) -> Result<String, BuildError> {
    let output = command.current_dir(dir).stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| BuildError::NoRust(name, error))?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into())
    } else {
        Err(BuildError::Failed)
    }
}
