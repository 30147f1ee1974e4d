//! Who is calling, and from where.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::platform::Env;

/// Who is calling. Paths and variables are theirs, not those of whoever started the daemon.
#[derive(Clone, Serialize, Deserialize)]
pub struct Caller {
    /// Each client has its own current session and tab.
    pub client: String,
    /// True for the person at a shell, who may loosen rules. A model may not.
    pub is_user: bool,
    /// It keeps its current session when it hangs up, as it will be back under the same name.
    #[serde(default)]
    pub is_lasting: bool,
    /// JSON holds only an approximation of a name that is not UTF-8.
    #[serde(serialize_with = "serialize_lossily")]
    pub cwd: PathBuf,
    pub env: Env,
    #[serde(default)]
    pub profile: Preferred,
}

/// The profile that a caller gets when it names none.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Preferred {
    #[default]
    Usual,
    /// The person's own browser while it can be reached, as at a shell.
    Everyday,
    Named(String),
}

fn serialize_lossily<S: serde::Serializer>(
    path: &Path,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

impl Caller {
    /// This process as a caller.
    pub fn here(client: String, is_user: bool) -> Self {
        let env = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let cwd = std::env::current_dir().unwrap_or_else(|_| "/".into());
        Self {
            client,
            is_user,
            is_lasting: false,
            cwd,
            env: env.collect(),
            profile: Preferred::Usual,
        }
    }

    /// An empty variable counts as not set.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.env.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// A path as the caller means it: from their working folder, with `~` as their home.
    pub fn path(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), self.var("HOME")) {
            (Ok(rest), Some(home)) => Path::new(home).join(rest),
            _ => self.cwd.join(path),
        }
    }
}
