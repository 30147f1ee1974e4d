//! The folder that holds everything tabwright keeps.

use std::path::{Path, PathBuf};

use super::{Code, Error, Result, platform};

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// `TABWRIGHT_HOME`, or the platform's data folder.
    pub fn from_env() -> Result<Self> {
        let named = std::env::var_os("TABWRIGHT_HOME").filter(|path| !path.is_empty());
        let path = named.map(PathBuf::from).or_else(|| Some(dirs::data_dir()?.join("tabwright")));
        Self::at(&path.ok_or_else(|| {
            Error::new(Code::ConfigError, "this user has no data folder")
                .hint("Set TABWRIGHT_HOME.")
        })?)
    }

    /// Makes the folder if it is missing.
    pub fn at(path: &Path) -> Result<Self> {
        platform::make_private_dir(path).map_err(Error::io("create", path))?;
        Ok(Self(path.canonicalize().map_err(Error::io("open", path))?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn config_file(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    /// An owner-only folder inside the home, made on first use.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.0.join(name);
        platform::make_private_dir(&path).map_err(Error::io("create", &path))?;
        Ok(path)
    }

    /// A socket, lock or log in the folder of running things.
    pub fn run_file(&self, name: &str) -> Result<PathBuf> {
        let run = self.folder("run")?;
        platform::require_private(&run).map_err(Error::io("trust", &run))?;
        Ok(run.join(name))
    }
}
