//! Bytes from Chrome's pipe, through the real transport and router. Nothing may stall or end the connection.
#![no_main]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use serde_json::Value;
use tabwright_core::Code;
use tabwright_core::cdp::page::Enable;
use tabwright_core::cdp::{Cdp, Transport, mend_surrogates};
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::runtime::{Builder, Runtime};

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(valid) = serde_json::from_slice::<Value>(bytes) {
        let mut mended = bytes.to_vec();
        mend_surrogates(&mut mended);
        assert_eq!(serde_json::from_slice::<Value>(&mended).unwrap(), valid);
    }
    RUNTIME.block_on(route(bytes));
});

async fn route(bytes: &[u8]) {
    let (ours, mut chrome) = UnixStream::pair().unwrap();
    let cdp = Cdp::connect(Transport::nul_separated(ours));
    let heard_last = Arc::new(AtomicBool::new(false));
    for session in [cdp.clone(), cdp.session("S")] {
        let heard_last = heard_last.clone();
        session.listen(move |event| {
            event.parse::<Value>();
            heard_last.store(event.method == "Fuzz.last", Ordering::Relaxed);
        });
    }
    // They get the ids 10 and 11.
    let calls = [cdp.send(Enable {}), cdp.session("S").send(Enable {})];
    let (first, second) = bytes.split_at(bytes.len() / 3);
    for piece in [first, second, b"\0{\"method\":\"Fuzz.last\"}\0{\"torn"] {
        chrome.write_all(piece).await.unwrap();
        tokio::task::yield_now().await;
    }
    chrome.shutdown().await.unwrap();
    cdp.closed().await;
    assert!(heard_last.load(Ordering::Relaxed));
    for (call, id) in calls.into_iter().zip([b"10", b"11"]) {
        match call.await {
            Ok(_) => assert!(bytes.windows(2).any(|digits| digits == id), "another call's reply"),
            Err(error) => assert_ne!(error.code, Code::Timeout),
        }
    }
}
