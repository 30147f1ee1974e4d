//! The store within one process.

use std::path::Path;

use tabwright_store::platform::permission_bits;
use tabwright_store::{DATABASE_FILE, Error, MasterKey, Result, Store};
use tempfile::TempDir;

fn open(home: &Path) -> Result<Store> {
    Store::open_with_key(home, MasterKey::from([7; 32]))
}

fn fresh() -> Result<(TempDir, Store), Box<dyn std::error::Error>> {
    let home = tempfile::tempdir()?;
    let store = open(home.path())?;
    Ok((home, store))
}

fn sql(store: &Store, sql: &str) -> Result<()> {
    store.write(|tx| Ok(tx.execute_batch(sql)?))
}

#[test]
fn tables_and_scopes_are_kept_apart() {
    let (home, store) = fresh().unwrap();
    let table = store.table::<u32>("counts");
    table.put_all("a", [("bc", &1), ("", &2), ("\0é🙂", &3)]).unwrap();
    table.put("ab", "c", &4).unwrap();
    table.put("a", "bc", &5).unwrap();
    store.table::<u32>("other").put("a", "bc", &6).unwrap();
    drop((table, store));

    let store = open(home.path()).unwrap();
    let table = store.table::<u32>("counts");
    assert_eq!(table.scopes().unwrap(), ["a", "ab"]);
    assert_eq!(table.list("a").unwrap(), [("".into(), 2), ("\0é🙂".into(), 3), ("bc".into(), 5)]);
    assert!(table.delete("a", "").unwrap());
    assert!(!table.delete("a", "").unwrap());
    assert_eq!(table.clear("a").unwrap(), 2);
    assert_eq!(table.get("a", "bc").unwrap(), None);
    assert_eq!(table.update("ab", "c", |n| n.map(|n| n + 1)).unwrap(), Some(5));
    assert_eq!(table.update("ab", "c", |_| None).unwrap(), None);
    assert!(table.scopes().unwrap().is_empty());
    assert_eq!(store.table::<u32>("other").get("a", "bc").unwrap(), Some(6));
}

#[test]
fn files_are_owner_only_and_hold_no_plaintext() {
    let parent = tempfile::tempdir().unwrap();
    let home = parent.path().join("new home");
    let store = open(&home).unwrap();
    let table = store.table::<String>("kv");
    table.put("planted-scope", "planted-key", &"planted-value".repeat(1000)).unwrap();
    store.sync().unwrap();
    table.put("planted-scope", "planted-too", &"planted-value".into()).unwrap();

    assert!(home.join("tabwright.db-wal").metadata().unwrap().len() > 0);
    assert_eq!(permission_bits(&home.metadata().unwrap()) & 0o077, 0);
    for entry in home.read_dir().unwrap() {
        let path = entry.unwrap().path();
        assert_eq!(permission_bits(&path.metadata().unwrap()) & 0o077, 0, "{path:?}");
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&path).unwrap()).contains("planted"),
            "{path:?}"
        );
    }
}

#[test]
fn a_sealed_value_opens_only_unaltered_and_in_its_row() {
    let (_home, store) = fresh().unwrap();
    let row: [&[u8]; 2] = [b"ab", b"c"];
    let sealed = store.seal(&row, b"value").unwrap();
    assert_ne!(sealed, store.seal(&row, b"value").unwrap());
    assert_eq!(*store.unseal(&row, &sealed).unwrap(), b"value");
    assert!(store.unseal(&[b"a", b"bc"], &sealed).is_err());
    for at in 0..sealed.len() {
        let mut altered = sealed.clone();
        altered[at] ^= 1;
        assert!(store.unseal(&row, &altered).is_err());
        assert!(store.unseal(&row, &sealed[..at]).is_err());
    }

    let table = store.table::<u32>("t");
    table.put_all("", [("first", &1), ("second", &2)]).unwrap();
    sql(&store, "UPDATE store_rows SET value = (SELECT value FROM store_rows WHERE rowid = 1)")
        .unwrap();
    assert!(matches!(table.get("", "second"), Err(Error::Damaged(_))));
    assert_eq!(table.keys("").unwrap(), ["first", "second"], "listing keys reads no value");
}

#[test]
fn a_value_of_another_shape_is_not_quoted() {
    let (_home, store) = fresh().unwrap();
    store.table::<String>("t").put("", "k", &"planted".into()).unwrap();
    let error = store.table::<u32>("t").get("", "k").unwrap_err();
    assert!(!format!("{error} {error:?}").contains("planted"));
}

#[test]
fn migrations_run_once_and_all_or_none() {
    let (_home, store) = fresh().unwrap();
    let (create, insert) = ("CREATE TABLE t (n)", "INSERT INTO t VALUES (1)");
    store.migrate("a", &[create]).unwrap();
    assert!(store.migrate("a", &[create, insert, "not SQL"]).is_err());
    store.migrate("a", &[create, insert]).unwrap();
    store.migrate("a", &[create, insert]).unwrap();
    store.migrate("b", &[insert]).unwrap();
    let rows: u32 =
        store.read(|db| Ok(db.query_row("SELECT count(*) FROM t", [], |row| row.get(0))?)).unwrap();
    assert_eq!(rows, 2);
}

/// Runs `attempt`, which must fail and leave the database's bytes alone.
fn refusal<T: std::fmt::Debug>(home: &Path, attempt: impl FnOnce() -> Result<T>) -> Error {
    let bytes = || std::fs::read(home.join(DATABASE_FILE)).expect("the database");
    let before = bytes();
    let error = attempt().expect_err("a refusal");
    assert!(before == bytes(), "{error}");
    error
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let (home, store) = fresh().unwrap();
    let home = home.path();
    store.migrate("a", &["CREATE TABLE t (n)", "CREATE TABLE u (n)"]).unwrap();
    drop(store);
    let error = refusal(home, || open(home)?.migrate("a", &["CREATE TABLE t (n)"]));
    assert!(matches!(error, Error::Newer { found: 2, known: 1, .. }), "{error}");

    sql(&open(home).unwrap(), "PRAGMA user_version = 2").unwrap();
    assert!(matches!(refusal(home, || open(home)), Error::Newer { .. }));
}

#[test]
fn a_damaged_store_is_refused_untouched() {
    let (home, store) = fresh().unwrap();
    let home = home.path();
    for n in 0..200 {
        store.table::<u32>("t").put("", &n.to_string(), &n).unwrap();
    }
    drop(store);
    let good = std::fs::read(home.join(DATABASE_FILE)).unwrap();
    let overwrite = |from: usize| {
        let mut bytes = good.clone();
        bytes[from..from + 4096].fill(0x55);
        bytes
    };
    let half = good[..good.len() / 2].to_vec();
    for bytes in [
        vec![],
        b"text".to_vec(),
        half,
        overwrite(0),
        overwrite(4096),
        overwrite(good.len() - 4096),
    ] {
        std::fs::write(home.join(DATABASE_FILE), bytes).unwrap();
        let error = refusal(home, || open(home));
        assert!(matches!(error, Error::Damaged(_)), "{error}");
    }
}

#[test]
fn a_wrong_key_is_refused_untouched() {
    let (home, _) = fresh().unwrap();
    let error = refusal(home.path(), || Store::open_with_key(home.path(), MasterKey::generate()));
    assert!(matches!(error, Error::WrongKey { .. }), "{error}");
    open(home.path()).unwrap();
}

#[test]
fn a_scope_holds_many_keys() {
    let (_home, store) = fresh().unwrap();
    let table = store.table::<bool>("t");
    let keys: Vec<String> = (0..5_000).map(|n| format!("{n:06}")).collect();
    table.put_all("big", keys.iter().map(|key| (key.as_str(), &true))).unwrap();
    assert!(table.keys("big").unwrap() == keys);
    assert_eq!(table.clear("big").unwrap(), keys.len());
}
