//! Typed, sealed values by scope and key.

use std::marker::PhantomData;

use rusqlite::{Connection, OptionalExtension, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zeroize::Zeroizing;

use crate::{Error, Result, Store};

/// `scope` and `key` are keyed hashes, and `label` seals their real text.
/// `value` is last, so that reading a label never loads a large value's pages.
pub(crate) const MIGRATIONS: &[&str] = &["
    CREATE TABLE store_rows (
        name TEXT NOT NULL, scope BLOB NOT NULL, key BLOB NOT NULL, label BLOB NOT NULL, value BLOB NOT NULL,
        UNIQUE (name, scope, key)
    ) STRICT;"];

type Hash = [u8; 32];

/// Values of type `T`, stored as sealed JSON. A scope is a namespace of keys; use `""` if one is enough.
pub struct Table<T> {
    store: Store,
    name: &'static str,
    values: PhantomData<fn(T) -> T>,
}

impl<T> Clone for Table<T> {
    fn clone(&self) -> Self {
        Self::new(self.store.clone(), self.name)
    }
}

impl<T> Table<T> {
    pub(crate) fn new(store: Store, name: &'static str) -> Self {
        Self { store, name, values: PhantomData }
    }

    /// Whether there was such a key.
    pub fn delete(&self, scope: &str, key: &str) -> Result<bool> {
        self.store.write(|tx| self.remove(tx, scope, key))
    }

    /// Deletes every key in `scope`, and returns how many there were.
    pub fn clear(&self, scope: &str) -> Result<usize> {
        let sql = "DELETE FROM store_rows WHERE name = ? AND scope = ?";
        self.store.write(|tx| Ok(tx.execute(sql, (self.name, self.scope_hash(scope)))?))
    }

    /// The keys in `scope`, sorted. No value is read.
    pub fn keys(&self, scope: &str) -> Result<Vec<String>> {
        let sql = "SELECT key, label FROM store_rows WHERE name = ? AND scope = ?";
        let mut keys =
            self.select(sql, (self.name, self.scope_hash(scope)), |row| Ok(self.label(row)?.1))?;
        keys.sort_unstable();
        Ok(keys)
    }

    /// The scopes that hold a key, sorted.
    pub fn scopes(&self) -> Result<Vec<String>> {
        let sql = "SELECT key, label FROM store_rows
                   WHERE rowid IN (SELECT min(rowid) FROM store_rows WHERE name = ? GROUP BY scope)";
        let mut scopes = self.select(sql, [self.name], |row| Ok(self.label(row)?.0))?;
        scopes.sort_unstable();
        Ok(scopes)
    }

    fn select<R>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        map: impl Fn(&Row) -> Result<R>,
    ) -> Result<Vec<R>> {
        self.store.read(|db| db.prepare_cached(sql)?.query_and_then(params, map)?.collect())
    }

    fn remove(&self, db: &Connection, scope: &str, key: &str) -> Result<bool> {
        let mut delete =
            db.prepare_cached("DELETE FROM store_rows WHERE name = ? AND scope = ? AND key = ?")?;
        Ok(delete.execute((self.name, self.scope_hash(scope), self.key_hash(scope, key)))? > 0)
    }

    fn scope_hash(&self, scope: &str) -> Hash {
        self.store.blind(&[b"scope", self.name.as_bytes(), scope.as_bytes()])
    }

    /// Covers the table and scope too, so it names one row in the whole store.
    fn key_hash(&self, scope: &str, key: &str) -> Hash {
        self.store.blind(&[b"key", self.name.as_bytes(), scope.as_bytes(), key.as_bytes()])
    }

    /// The scope and key of a row selected as `key, label, …`.
    fn label(&self, row: &Row) -> Result<(String, String)> {
        self.decode(b"label", &row.get(0)?, &row.get::<_, Vec<u8>>(1)?)
    }

    fn encode(&self, column: &[u8], row: &Hash, value: &impl Serialize) -> Result<Vec<u8>> {
        let json = serde_json::to_vec(value).map_err(|_| Error::Shape { table: self.name })?;
        self.store.seal(&[column, row], &Zeroizing::new(json))
    }

    fn decode<V: DeserializeOwned>(&self, column: &[u8], row: &Hash, sealed: &[u8]) -> Result<V> {
        // serde's own message may quote the value.
        serde_json::from_slice(&self.store.unseal(&[column, row], sealed)?)
            .map_err(|_| Error::Shape { table: self.name })
    }
}

impl<T: Serialize + DeserializeOwned> Table<T> {
    /// Adds or replaces a value.
    pub fn put(&self, scope: &str, key: &str, value: &T) -> Result<()> {
        self.put_all(scope, [(key, value)])
    }

    /// Adds or replaces several values, all or none.
    pub fn put_all<'a>(
        &self,
        scope: &str,
        entries: impl IntoIterator<Item = (&'a str, &'a T)>,
    ) -> Result<()>
    where
        T: 'a,
    {
        self.store.write(|tx| {
            entries.into_iter().try_for_each(|(key, value)| self.insert(tx, scope, key, value))
        })
    }

    pub fn get(&self, scope: &str, key: &str) -> Result<Option<T>> {
        self.store.read(|db| self.fetch(db, scope, key))
    }

    /// Replaces a value with what `change` makes of it, with no other writer in between.
    /// `None` stands for an absent key, both ways. `change` must not use the store.
    pub fn update(
        &self,
        scope: &str,
        key: &str,
        change: impl FnOnce(Option<T>) -> Option<T>,
    ) -> Result<Option<T>> {
        self.store.write(|tx| {
            let value = change(self.fetch(tx, scope, key)?);
            match &value {
                Some(value) => self.insert(tx, scope, key, value)?,
                None => _ = self.remove(tx, scope, key)?,
            }
            Ok(value)
        })
    }

    /// The keys and values in `scope`, sorted by key.
    pub fn list(&self, scope: &str) -> Result<Vec<(String, T)>> {
        let sql = "SELECT key, label, value FROM store_rows WHERE name = ? AND scope = ?";
        let mut entries = self.select(sql, (self.name, self.scope_hash(scope)), |row| {
            Ok((
                self.label(row)?.1,
                self.decode(b"value", &row.get(0)?, &row.get::<_, Vec<u8>>(2)?)?,
            ))
        })?;
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }

    fn fetch(&self, db: &Connection, scope: &str, key: &str) -> Result<Option<T>> {
        let row = self.key_hash(scope, key);
        let mut select = db.prepare_cached(
            "SELECT value FROM store_rows WHERE name = ? AND scope = ? AND key = ?",
        )?;
        let sealed: Option<Vec<u8>> = select
            .query_row((self.name, self.scope_hash(scope), row), |row| row.get(0))
            .optional()?;
        sealed.map(|sealed| self.decode(b"value", &row, &sealed)).transpose()
    }

    fn insert(&self, db: &Connection, scope: &str, key: &str, value: &T) -> Result<()> {
        let row = self.key_hash(scope, key);
        let (label, value) =
            (self.encode(b"label", &row, &(scope, key))?, self.encode(b"value", &row, value)?);
        let mut insert =
            db.prepare_cached("INSERT OR REPLACE INTO store_rows VALUES (?, ?, ?, ?, ?)")?;
        insert.execute((self.name, self.scope_hash(scope), row, label, value))?;
        Ok(())
    }
}
