//! What a process shares among all its calls: the home, its config and its store.

use std::sync::Arc;

use parking_lot::Mutex;
use tabwright_store::{MasterKey, Store};
use tokio::sync::OnceCell;

use super::{Config, Error, Home, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hosting {
    /// Sessions and browsers outlive the process, and the next daemon takes them over.
    Daemon,
    /// Sessions and browsers end with the process.
    Standalone,
    /// As standalone, in a home that will be deleted. Its store has a key that is kept nowhere.
    Throwaway,
}

/// Turns the bytes of `config.toml` into a config that everyone who owns a section has accepted.
type ConfigReader = Box<dyn Fn(&[u8]) -> Result<Config> + Send + Sync>;

pub(crate) struct Resources {
    pub home: Home,
    pub hosting: Hosting,
    read_config: ConfigReader,
    /// The file's bytes, and what they say.
    config: Mutex<Option<(Vec<u8>, Arc<Config>)>>,
    store: OnceCell<Store>,
}

impl Resources {
    pub fn new(home: Home, hosting: Hosting, read_config: ConfigReader) -> Self {
        Self { home, hosting, read_config, config: Mutex::default(), store: OnceCell::new() }
    }

    /// The config as the file stands now.
    pub fn config(&self) -> Result<Arc<Config>> {
        let path = self.home.config_file();
        let bytes = match std::fs::read(&path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(Error::io("read", &path))?,
        };
        if let Some((_, config)) = self.config.lock().as_ref().filter(|(known, _)| *known == bytes)
        {
            return Ok(config.clone());
        }
        let config = Arc::new((self.read_config)(&bytes)?);
        *self.config.lock() = Some((bytes, config.clone()));
        Ok(config)
    }

    /// The store is opened on first use, as the keyring may prompt.
    pub async fn store(&self) -> Result<&Store> {
        let open = || async {
            let (home, hosting) = (self.home.clone(), self.hosting);
            let open = move || match hosting {
                Hosting::Throwaway => Store::open_with_key(home.path(), MasterKey::generate()),
                _ => Store::open(home.path()),
            };
            Ok(tokio::task::spawn_blocking(open).await.map_err(Error::internal)??)
        };
        self.store.get_or_try_init(open).await
    }

    pub fn opened_store(&self) -> Option<&Store> {
        self.store.get()
    }
}
