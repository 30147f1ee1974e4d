//! Creating a store, and checking an existing one before anything is written to it.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use aes_gcm::aead::Generate;
use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::cipher::Cipher;
use crate::{Error, Inner, KeySource, MasterKey, Result, Store, key, platform, table};

/// The database's file in the home folder.
pub const DATABASE_FILE: &str = "tabwright.db";
const LOCK_FILE: &str = "store.lock";
/// The version of the tables below and of the cipher, kept in SQLite's `user_version`.
const FORMAT: u32 = 1;
const SCHEMA: &str = "
    CREATE TABLE store_identity (id TEXT NOT NULL, key_source TEXT NOT NULL, key_check BLOB NOT NULL) STRICT;
    CREATE TABLE store_versions (owner TEXT PRIMARY KEY, version INTEGER NOT NULL) STRICT;";
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

struct Identity {
    id: String,
    source: KeySource,
    check: [u8; 32],
}

fn key_check(cipher: &Cipher, id: &str) -> [u8; 32] {
    cipher.blind(&[b"key check", id.as_bytes()])
}

pub(crate) fn open(home: &Path, given: Option<MasterKey>) -> Result<Store> {
    platform::make_private_dir(home).map_err(Error::io(home))?;
    let path = home.join(DATABASE_FILE);
    let mut supplied = given.map(|key| (key, KeySource::Environment));
    let lock = lock(home)?;
    if !path.try_exists().map_err(Error::io(&path))? {
        supplied = Some(create(home, supplied)?);
    }
    let (connection, identity) = connect(&path)?;
    drop(lock);

    let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(Error::Damaged(verdict.replace('\n', " ")));
    }
    let (key, source) = match supplied {
        Some(supplied) => supplied,
        None => (key::load(home, &identity.id, identity.source)?, identity.source),
    };
    let cipher = Cipher::new(&key);
    if key_check(&cipher, &identity.id) != identity.check {
        return Err(Error::WrongKey { from: source, created_with: identity.source });
    }

    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    // The system caches the file anyway, and a larger cache of SQLite's own only makes a daemon grow.
    connection.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;
         PRAGMA journal_size_limit = 16777216; PRAGMA cache_size = -256;",
    )?;
    let store = Store(Arc::new(Inner { connection: Mutex::new(connection), cipher, source }));
    store.migrate("store", table::MIGRATIONS)?;
    Ok(store)
}

pub(crate) fn recorded_source(home: &Path) -> Result<Option<KeySource>> {
    let path = home.join(DATABASE_FILE);
    if !path.try_exists().map_err(Error::io(&path))? {
        return Ok(None);
    }
    Ok(Some(connect(&path)?.1.source))
}

/// Keeps two processes from each making a store and a key.
fn lock(home: &Path) -> Result<File> {
    let path = home.join(LOCK_FILE);
    let file = platform::private_file().append(true).open(&path);
    file.and_then(|file| file.lock().map(|()| file)).map_err(Error::io(&path))
}

/// Builds the database aside and renames it into place, so one without an identity is always damaged.
fn create(home: &Path, supplied: Option<(MasterKey, KeySource)>) -> Result<(MasterKey, KeySource)> {
    if home.join(format!("{DATABASE_FILE}-wal")).metadata().is_ok_and(|journal| journal.len() > 0) {
        return Err(Error::Damaged("the database is gone but its journal is still there".into()));
    }
    let id = hex::encode(<[u8; 8]>::generate());
    let (key, source) = supplied.map_or_else(|| key::create(home, &id), Ok)?;

    // Temporary files are owner-only, and SQLite gives its journal the database's mode.
    let draft = tempfile::NamedTempFile::new_in(home).map_err(Error::io(home))?;
    let connection = Connection::open(draft.path())?;
    connection.execute_batch(&format!(
        "PRAGMA synchronous = OFF; PRAGMA user_version = {FORMAT}; {SCHEMA}"
    ))?;
    let check = key_check(&Cipher::new(&key), &id);
    connection
        .execute("INSERT INTO store_identity VALUES (?, ?, ?)", (&id, source.as_str(), check))?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.close().map_err(|(_, error)| error)?;

    let path = home.join(DATABASE_FILE);
    let publish = || {
        draft.as_file().sync_all()?;
        draft.persist(&path)?;
        File::open(home)?.sync_all()
    };
    publish().map_err(Error::io(&path))?;
    Ok((key, source))
}

fn connect(path: &Path) -> Result<(Connection, Identity)> {
    // SQLite would take an empty file for a new database, and delete its journal.
    if path.metadata().map_err(Error::io(path))?.len() == 0 {
        return Err(Error::Damaged("the database file is empty".into()));
    }
    let connection = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    // Closing would otherwise fold the journal into a database that we are about to refuse.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;

    let found: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    match u32::try_from(found) {
        Ok(FORMAT) => {}
        Ok(found) if found > FORMAT => {
            return Err(Error::Newer { owner: "its format".into(), found, known: FORMAT });
        }
        _ => return Err(Error::Damaged("it is not a tabwright database".into())),
    }
    let unreadable = |why: String| Error::Damaged(format!("its identity cannot be read: {why}"));
    let (id, source, check): (String, String, [u8; 32]) = connection
        .query_row("SELECT id, key_source, key_check FROM store_identity", [], |row| row.try_into())
        .map_err(|error| unreadable(error.to_string()))?;
    let source =
        KeySource::parse(&source).ok_or_else(|| unreadable("unknown key source".into()))?;
    Ok((connection, Identity { id, source, check }))
}
