//! Files, the cache, and guests that Rust cannot produce.

use std::fs;

use serde_json::{Value, json};
use tabwright_sandbox::{Adapter, Error, Limits, Powers, Sandbox, artifact};

use crate::support::{Site, load};

/// An adapter whose every call runs `code` and returns the four bytes at address 32, at first `null`.
fn component(fields: &str, code: &str) -> String {
    format!(
        r#"(component
          (core module $m
            (memory (export "memory") 1)
            (data (i32.const 0) "\00\00\00\00\20\00\00\00\04\00\00\00")
            (data (i32.const 32) "null")
            {fields}
            (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 1024)
            (func (export "describe") (result i32) i32.const 64)
            (func (export "call") (param i32 i32 i32 i32) (result i32) {code} i32.const 0))
          (core instance $i (instantiate $m))
          (alias core export $i "memory" (core memory $memory))
          (alias core export $i "realloc" (core func $realloc))
          (type $op (record (field "name" string) (field "description" string) (field "params" string) (field "writes" bool)))
          (type $failure (record (field "code" string) (field "message" string) (field "hint" (option string))))
          (func $describe (result (list $op)) (canon lift (core func $i "describe") (memory $memory)))
          (func $call (param "name" string) (param "params" string) (result (result string (error $failure)))
            (canon lift (core func $i "call") (memory $memory) (realloc $realloc)))
          (instance $operations
            (export "operation" (type $op)) (export "failure" (type $failure))
            (export "describe" (func $describe)) (export "call" (func $call)))
          (export "tabwright:adapter/operations@0.1.0" (instance $operations)))"#
    )
}

fn wasm(text: &str) -> Vec<u8> {
    wat::parse_str(text).unwrap()
}

async fn call(adapter: Adapter) -> Result<Value, Error> {
    let limits = Limits { time: std::time::Duration::from_secs(2), ..Limits::default() };
    adapter.call("any", &json!({}), Site::answering(""), Powers::default(), limits).await.result
}

async fn run(bytes: &[u8]) -> Result<Value, Error> {
    let cache = tempfile::tempdir().unwrap();
    call(load(&Sandbox::new(cache.path().into()), bytes).await?).await
}

#[tokio::test]
async fn what_is_no_adapter_is_refused_with_the_reason() {
    let good = component("", "");
    assert_eq!(run(&wasm(&good)).await.unwrap(), Value::Null);
    let with_wasi =
        good.replacen("(component", r#"(component (import "wasi:cli/stdout@0.2.0" (instance))"#, 1);
    for (bytes, said) in [
        (Vec::new(), "not a WASM component"),
        (b"#!/bin/sh".to_vec(), "not a WASM component"),
        (wasm("(module)"), "a core module"),
        (wasm(&good)[..60].to_vec(), "cut short"),
        (wasm(&component("", "i64.const 1 i32.eqz drop")), "type mismatch"),
        (wasm("(component)"), "does not export"),
        (
            wasm(&good.replace("@0.1.0", "@0.9.0")),
            "version 0.9.0 of the adapter API, and this tabwright supports 0.1.0",
        ),
        (wasm(&with_wasi), "imports `wasi:cli/stdout@0.2.0`"),
        (wasm(&good.replace("\"writes\" bool", "\"writes\" u8")), "expected `bool` found `u8`"),
    ] {
        let message = run(&bytes).await.unwrap_err().to_string();
        assert!(message.contains(said), "{message}");
    }
    assert!(matches!(
        artifact::inspect(&vec![0; artifact::MAX_BYTES + 1]),
        Err(Error::TooLarge(_))
    ));
}

#[tokio::test]
async fn limits_hold_for_code_of_any_language() {
    for (fields, code, said) in [
        (
            "(table 1 funcref)",
            "(drop (table.grow (ref.null func) (i32.const 100000)))",
            "100000 table elements",
        ),
        ("(memory 600) (memory 600)", "", "64 MiB of memory"),
        ("(func $f (loop (br 0))) (start $f)", "", "stopped after 2.0s"),
        ("", "(i32.store8 (i32.const 32) (i32.const 63))", "not JSON"),
        ("", "(i32.store (i32.const 8) (i32.const 0x7fffffff))", "crashed"),
        ("", "unreachable", "crashed"),
    ] {
        let message = run(&wasm(&component(fields, code))).await.unwrap_err().to_string();
        assert!(message.contains(said), "{message}");
    }
}

#[tokio::test]
async fn the_cache_is_used_and_is_rebuilt_when_it_is_bad() {
    use std::os::unix::fs::MetadataExt;

    let dir = tempfile::tempdir().unwrap();
    let cache = dir.path().join("cache");
    let sandbox = || Sandbox::new(cache.clone());
    let bytes = wasm(&component("", ""));
    let entry = cache.join(format!("{}.compiled", artifact::hash(&bytes)));
    load(&sandbox(), &bytes).await.unwrap();
    let (good, inode) = (fs::read(&entry).unwrap(), fs::metadata(&entry).unwrap().ino());
    load(&sandbox(), &bytes).await.unwrap();
    assert_eq!(fs::metadata(&entry).unwrap().ino(), inode, "a good entry is not written again");
    assert_eq!(fs::metadata(&cache).unwrap().mode() & 0o777, 0o700);

    let other = wasm(&component("", "unreachable"));
    load(&sandbox(), &other).await.unwrap();
    let others_entry =
        fs::read(cache.join(format!("{}.compiled", artifact::hash(&other)))).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    for bad in [Vec::new(), flipped, others_entry, by_another_engine(&bytes)] {
        fs::write(&entry, &bad).unwrap();
        assert_eq!(call(load(&sandbox(), &bytes).await.unwrap()).await.unwrap(), Value::Null);
        assert!(fs::read(&entry).unwrap() != bad, "an entry of {} bytes was kept", bad.len());
    }

    sandbox().retain(|hash| hash == artifact::hash(&bytes));
    assert_eq!(
        fs::read_dir(&cache).unwrap().map(|file| file.unwrap().path()).collect::<Vec<_>>(),
        [entry]
    );
}

/// An entry that is whole, but was compiled without the checks that stop a spinning guest.
fn by_another_engine(bytes: &[u8]) -> Vec<u8> {
    use sha2::Digest;
    let code = wasmtime::Engine::default().precompile_component(bytes).unwrap();
    [
        &sha2::Sha256::new().chain_update(artifact::hash(bytes)).chain_update(&code).finalize()[..],
        &code,
    ]
    .concat()
}

#[tokio::test]
async fn content_that_does_not_match_its_pin_is_not_run() {
    let cache = tempfile::tempdir().unwrap();
    let pin = artifact::hash(&wasm(&component("", "")));
    let loaded =
        Sandbox::new(cache.path().into()).load(&pin, || Ok(wasm(&component("", "nop")))).await;
    assert!(matches!(loaded, Err(Error::Changed)));
}

#[tokio::test]
async fn a_manifest_is_replaced_and_the_code_is_kept() {
    let bare = wasm(&component("", ""));
    assert_eq!(artifact::inspect(&bare).unwrap(), None);
    let twice =
        artifact::with_manifest(&artifact::with_manifest(&bare, "old").unwrap(), "néw").unwrap();
    assert_eq!(artifact::inspect(&twice).unwrap(), Some("néw"));
    assert!(twice.starts_with(&bare));
    assert_eq!(run(&twice).await.unwrap(), Value::Null);
}

#[test]
fn a_damaged_file_is_read_or_refused_and_never_panics() {
    let good = artifact::with_manifest(&wasm(&component("", "")), "name = 'a'").unwrap();
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..5_000 {
        let mut bytes = good.clone();
        for _ in 0..rng.usize(1..4) {
            bytes[rng.usize(..good.len())] = rng.u8(..);
        }
        bytes.truncate(rng.usize(..good.len() * 4));
        let stamped = artifact::with_manifest(&bytes, "x");
        if artifact::inspect(&bytes).is_ok() {
            assert_eq!(artifact::inspect(&stamped.unwrap()).unwrap(), Some("x"));
        }
    }
}
