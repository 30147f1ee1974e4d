//! Finds axe-core, which is not part of tabwright, or installs it.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use tabwright_core::base::replace_file;
use tabwright_core::pipeline::NoArgs;
use tabwright_core::{Call, Code, Error, Reply, Result, Tool};

pub const SECTION: &str = "inspect";
const IN_PROJECT: &str = "node_modules/axe-core/axe.min.js";
const IN_HOME: &str = "axe.min.js";
const VERSION: &str = "4.14.1";
const SHA_256: &str = "29348999450cdf2849a8e70b7912fc2da85a849da39c0d0d5394f51d4a9ed95c";
const MAX_BYTES: u64 = 16 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The path of `axe.min.js`.
    axe: Option<PathBuf>,
}

pub fn tool() -> Tool {
    Tool::new(
        "install_axe",
        "Install axe-core for audit_page with npm, and check its hash.",
        install,
    )
    .user_only()
    .waits(300)
}

/// The config's file, or else the nearest project's, or else the installed one.
pub fn source(call: &Call) -> Result<String> {
    let home = call.service().home().path();
    let configured =
        call.config().section::<Settings>(SECTION)?.axe.as_ref().map(|path| home.join(path));
    let mut others = call
        .caller()
        .cwd
        .ancestors()
        .map(|folder| folder.join(IN_PROJECT))
        .chain([home.join(IN_HOME)]);
    let path = configured.or_else(|| others.find(|path| path.is_file())).ok_or_else(|| {
        Error::new(Code::Unsupported, "axe-core is not installed")
            .hint("Run `npm install --save-dev axe-core` in the project, or have the user run `tabwright install-axe`.")
    })?;
    let unreadable = |error| {
        Error::io("read", &path)(error)
            .hint("Set `axe` under [inspect] in config.toml to the path of axe.min.js.")
    };
    let file = std::fs::File::open(&path).map_err(unreadable)?;
    std::io::read_to_string(std::io::Read::take(file, MAX_BYTES)).map_err(unreadable)
}

async fn install(call: Call, _: NoArgs) -> Result<Reply> {
    let home = call.service().home().path();
    let folder = tempfile::tempdir_in(home).map_err(Error::io("create a folder in", home))?;
    let mut npm = tokio::process::Command::new("npm");
    npm.args([
        "install",
        "--ignore-scripts",
        "--no-save",
        "--no-audit",
        "--loglevel=error",
        "--prefix",
        ".",
        &format!("axe-core@{VERSION}"),
    ]);
    npm.env_clear().envs(call.caller().env.iter()).current_dir(&folder).kill_on_drop(true);
    let by_hand = format!(
        "Or get {IN_HOME} in another way, and set `axe` under [inspect] in config.toml to its path."
    );
    let ran = npm.output().await.map_err(|error| {
        Error::io("run", Path::new("npm"))(error).hint(format!("Install Node.js. {by_hand}"))
    })?;
    let script = std::fs::read(folder.path().join(IN_PROJECT)).map_err(|_| {
        let said = String::from_utf8_lossy(&ran.stderr);
        Error::new(
            Code::Unsupported,
            format!("npm did not install axe-core: {}", call.excerpt(said.trim(), 500)),
        )
        .hint(format!("Check the network. {by_hand}"))
    })?;
    if hex::encode(Sha256::digest(&script)) != SHA_256 {
        let why = format!(
            "what npm gave as axe-core {VERSION} has another hash than that release, so it was not installed"
        );
        return Err(Error::new(Code::PermissionDenied, why).hint("Check which registry npm uses."));
    }
    replace_file(&home.join(IN_HOME), &script)?;
    Ok(Reply::data(
        json!({ "installed": home.join(IN_HOME).to_string_lossy(), "version": VERSION }),
    ))
}
