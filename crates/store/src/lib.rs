//! The store: one SQLite database per home folder, whose values are sealed under a master key.
//!
//! Most users need only a [`Table`]. Those with a schema of their own use [`Store::migrate`],
//! [`Store::read`] and [`Store::write`], with [`Store::seal`] for values and [`Store::blind`] for keys.
//!
//! Every call blocks. Several processes may hold the same store open.
//!
//! ```
//! use tabwright_store::{MasterKey, Store};
//!
//! let home = tempfile::tempdir()?;
//! let store = Store::open_with_key(home.path(), MasterKey::generate())?;
//! let notes = store.table::<String>("notes");
//! notes.put("work", "todo", &"ship it".to_owned())?;
//! assert_eq!(notes.keys("work")?, ["todo"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cipher;
mod error;
mod key;
mod open;
pub mod platform;
mod table;

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior};
use zeroize::Zeroizing;

pub use error::{Error, Result};
pub use key::{KEY_FILE, KEY_VARIABLE, KeySource, MasterKey};
pub use open::DATABASE_FILE;
pub use rusqlite;
pub use table::Table;

/// An open store. Clones share one connection.
#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    connection: Mutex<Connection>,
    cipher: cipher::Cipher,
    source: KeySource,
}

impl Store {
    /// Opens the store in `home`, creating it on first use.
    ///
    /// The key is `TABWRIGHT_KEY` if that is set. Otherwise it comes from where the store was
    /// created with it; a new store puts it in the OS keyring, or failing that in an owner-only file.
    pub fn open(home: &Path) -> Result<Self> {
        open::open(home, MasterKey::from_environment()?)
    }

    /// Opens the store as if `key` were in `TABWRIGHT_KEY`. The keyring is never contacted.
    pub fn open_with_key(home: &Path, key: MasterKey) -> Result<Self> {
        open::open(home, Some(key))
    }

    /// Where [`Store::open`] would take the key from, or `None` if that is yet to be decided.
    /// Creates neither a store nor a key, and does not contact the keyring.
    pub fn probe(home: &Path) -> Result<Option<KeySource>> {
        let recorded = open::recorded_source(home)?;
        Ok(MasterKey::from_environment()?.map(|_| KeySource::Environment).or(recorded))
    }

    /// Where the key in use came from.
    pub fn key_source(&self) -> KeySource {
        self.0.source
    }

    /// The sealed table called `name`. It needs no migration.
    pub fn table<T>(&self, name: &'static str) -> Table<T> {
        Table::new(self.clone(), name)
    }

    /// Runs those of `owner`'s `steps` that have not run yet, all or none. Only ever append to `steps`.
    pub fn migrate(&self, owner: &str, steps: &[&str]) -> Result<()> {
        self.write(|tx| {
            let found: u32 = tx
                .query_row("SELECT version FROM store_versions WHERE owner = ?", [owner], |row| {
                    row.get(0)
                })
                .optional()?
                .unwrap_or(0);
            let known = steps.len() as u32;
            let Some(pending) = steps.get(found as usize..) else {
                tx.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
                return Err(Error::Newer { owner: owner.to_owned(), found, known });
            };
            for step in pending {
                tx.execute_batch(step)?;
            }
            if found < known {
                tx.execute("INSERT OR REPLACE INTO store_versions VALUES (?, ?)", (owner, known))?;
            }
            Ok(())
        })
    }

    /// Runs queries. `query` must not call back into the store's tables, which would deadlock.
    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        query(&self.0.connection.lock())
    }

    /// Runs `change` in one transaction, which outlives a crash of the process once this returns.
    /// `change` must not call back into the store's tables, which would deadlock.
    pub fn write<T>(&self, change: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let mut connection = self.0.connection.lock();
        // Taking the write lock first lets a second process wait its turn instead of failing.
        let tx = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let result = change(&tx)?;
        tx.commit()?;
        Ok(result)
    }

    /// Flushes earlier writes to the disk, so that they outlive a power cut too.
    pub fn sync(&self) -> Result<()> {
        self.read(|db| Ok(db.query_row("PRAGMA wal_checkpoint(FULL)", [], |_| Ok(()))?))
    }

    /// Seals `plain` so that it opens only for the same `row`, such as `[table, column, primary key]`.
    pub fn seal(&self, row: &[&[u8]], plain: &[u8]) -> Result<Vec<u8>> {
        self.0.cipher.seal(row, plain)
    }

    /// Opens what [`Store::seal`] made for `row`.
    pub fn unseal(&self, row: &[&[u8]], sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
        self.0.cipher.unseal(row, sealed)
    }

    /// A keyed hash of `parts`, for looking a row up by something that must not be stored in the clear.
    pub fn blind(&self, parts: &[&[u8]]) -> [u8; 32] {
        self.0.cipher.blind(parts)
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Store").field("key_source", &self.0.source).finish_non_exhaustive()
    }
}
