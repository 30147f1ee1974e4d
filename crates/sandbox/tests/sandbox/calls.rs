//! A guest built with the SDK, at its best and at its worst.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};
use tabwright_sandbox::{Error, Limits, Outcome, Powers};

use crate::support::{Site, guest};

fn powers() -> Powers {
    Powers {
        writes: false,
        methods: vec!["POST".into()],
        credentials: vec!["token".into()],
        page: true,
        storage: true,
    }
}

async fn call_with(
    site: &Arc<Site>,
    name: &str,
    params: Value,
    powers: Powers,
    limits: Limits,
) -> Outcome {
    guest("tests/guest").await.call(name, &params, site.clone(), powers, limits).await
}

async fn call(site: &Arc<Site>, name: &str, params: Value) -> Result<Value, Error> {
    call_with(site, name, params, Powers { writes: name == "send", ..powers() }, Limits::default())
        .await
        .result
}

#[tokio::test]
async fn it_describes_its_operations() {
    let operations = guest("tests/guest").await.describe(Limits::default()).await.unwrap();
    let [.., look, send] = &operations[..] else { panic!("{operations:?}") };
    assert_eq!(
        (&*look.name, &*look.description, look.writes, send.writes),
        ("look", "Sends a request.", false, true)
    );
    assert_eq!(
        look.params["properties"]["url"],
        json!({"type": "string", "description": "Where to."})
    );
}

#[tokio::test]
async fn every_host_function_works() {
    let site = Site::answering("héllo");
    let sent = call(
        &site,
        "send",
        json!({"url": "a?b", "method": "post", "credential": "token", "body": "ü"}),
    )
    .await;
    assert_eq!(sent.unwrap()["text"], "héllo");
    let request = site.requests.lock().remove(0);
    assert_eq!((&*request.method, request.url.as_str()), ("POST", "https://site.test/a?b"));
    assert_eq!((&*request.headers[0].1, request.body), ("Bearer <token>", Some("ü".into())));

    assert_eq!(call(&site, "headings", json!({})).await.unwrap(), json!(["text of h1"]));
    assert_eq!(call(&site, "swap", json!({"key": "k", "value": "v"})).await.unwrap(), Value::Null);
    assert_eq!(call(&site, "swap", json!({"key": "k"})).await.unwrap(), "v");
    assert!(site.store.lock().is_empty());

    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    let before = now();
    let clock = call(&site, "clock", json!({})).await.unwrap().as_u64().unwrap();
    assert!((before..=now()).contains(&clock));
}

#[tokio::test]
async fn calls_share_no_state() {
    let site = Site::answering("");
    for _ in 0..3 {
        assert_eq!(call(&site, "count", json!({})).await.unwrap(), 1);
    }
}

#[tokio::test]
async fn each_excess_has_its_own_error() {
    let site = Site::answering("");
    for (name, said) in [
        ("hoard", "the adapter was stopped for using more than 64 MiB of memory"),
        ("recurse", "the adapter was stopped for overflowing its stack"),
        ("gush", "the adapter returned more than 4 MiB"),
        ("flood", "the adapter was stopped after 10000 host calls"),
        ("hammer", "the adapter was stopped after 200 requests"),
    ] {
        assert_eq!(call(&site, name, json!({})).await.unwrap_err().to_string(), said);
        assert_eq!(call(&site, "count", json!({})).await.unwrap(), 1, "after {name}");
    }
    assert_eq!(site.requests.lock().len(), 200);
}

#[tokio::test]
async fn time_runs_out_in_the_guest_and_in_the_host() {
    let limits = Limits { time: Duration::from_millis(100), ..Limits::default() };
    for (name, params) in [("spin", json!({})), ("look", json!({"url": "/hang"}))] {
        let outcome = call_with(&Site::answering(""), name, params, powers(), limits).await;
        assert!(matches!(outcome.result, Err(Error::Time(_))), "{outcome:?}");
    }
}

#[tokio::test(flavor = "current_thread")]
async fn a_spinning_guest_shares_even_a_single_thread_and_can_be_cancelled() {
    let site = Site::answering("");
    let limits = Limits { time: Duration::MAX, ..Limits::default() };
    let spinning = tokio::spawn({
        let site = site.clone();
        async move { call_with(&site, "spin", json!({}), powers(), limits).await }
    });
    site.page_read.notified().await;
    tokio::time::sleep(Duration::from_millis(5)).await;
    assert_eq!(call(&site, "count", json!({})).await.unwrap(), 1);
    spinning.abort();
    assert!(spinning.await.unwrap_err().is_cancelled());
    assert_eq!(Arc::strong_count(&site), 1, "the store is gone");
}

#[tokio::test]
async fn a_panic_brings_its_message_and_the_log() {
    let site = Site::answering("");
    let outcome = call_with(&site, "explode", json!({}), powers(), Limits::default()).await;
    let message = outcome.result.unwrap_err().to_string();
    assert!(
        message.contains("panicked at ") && message.ends_with(": the fuse went off"),
        "{message}"
    );
    assert_eq!(outcome.log, ["lighting the fuse"]);

    let log = call_with(&site, "flood", json!({}), powers(), Limits::default()).await.log;
    assert_eq!((log.len(), &*log[0]), (51, "(9950 earlier lines dropped)"));
}

#[tokio::test]
async fn no_spelling_of_another_host_gets_to_the_host() {
    let site = Site::answering("");
    for url in [
        "https://other.test/",
        "//other.test",
        "\\\\other.test",
        "/\t/other.test",
        "https://site.test@other.test/",
        "https://site.test.other.test/",
        "https://site.test:8443/",
        "http://site.test/",
        "blob:https://site.test/1",
        "data:,x",
    ] {
        let error = call(&site, "look", json!({"url": url})).await.unwrap_err();
        assert!(matches!(error, Error::HostDenied(_)), "{url}: {error}");
    }
    assert!(site.requests.lock().is_empty());

    let error = call(&site, "look", json!({"url": "/away"})).await.unwrap_err();
    assert!(
        matches!(&error, Error::HostDenied(origin) if origin == "https://other.test"),
        "{error}"
    );
}

#[tokio::test]
async fn only_a_write_operation_writes_and_only_with_its_methods() {
    let site = Site::answering("");
    for params in [
        json!({"url": "/", "method": "delete"}),
        json!({"url": "/", "header": "X-HTTP-Method-Override"}),
        json!({"url": "/", "header": "x_http_method"}),
        json!({"url": "/?%5Fmethod=delete"}),
    ] {
        assert!(
            matches!(call(&site, "look", params.clone()).await, Err(Error::ReadOnly(m)) if m == "DELETE")
        );
        assert!(
            matches!(call(&site, "send", params).await, Err(Error::MethodDenied(m)) if m == "DELETE")
        );
    }
    assert!(matches!(
        call(&site, "look", json!({"url": "/", "method": "POST"})).await,
        Err(Error::ReadOnly(_))
    ));
    assert!(site.requests.lock().is_empty());
}

#[tokio::test]
async fn an_undeclared_power_ends_the_call() {
    for (name, params, said) in [
        ("headings", json!({}), "read the page"),
        ("swap", json!({"key": "k"}), "use storage"),
        ("look", json!({"url": "/", "credential": "token"}), "use the credential `token`"),
    ] {
        let outcome =
            call_with(&Site::answering(""), name, params, Powers::default(), Limits::default())
                .await;
        assert!(
            matches!(&outcome.result, Err(Error::PowerDenied(action)) if action == said),
            "{outcome:?}"
        );
    }
}

#[tokio::test]
async fn lesser_failures_go_to_the_guest_and_fatal_ones_to_the_caller() {
    let site = Site::answering(vec![b'x'; (8 << 20) + 1]);
    for (name, params, said) in [
        ("look", json!({"url": "/"}), "the reply is larger than 8 MiB"),
        ("look", json!({"url": "https://"}), "`https://` is not a URL: empty host"),
        ("swap", json!({"key": "k".repeat(257)}), "the key is larger than 256 bytes"),
        (
            "swap",
            json!({"key": "k", "value": "v".repeat(65_536)}),
            "the value is larger than 64 KiB",
        ),
        ("nothing", json!({}), "there is no operation `nothing`"),
    ] {
        let error = call(&site, name, params).await.unwrap_err();
        assert!(matches!(&error, Error::Failed(failure) if failure.message == said), "{error}");
    }
    let error = call(&site, "look", json!({})).await.unwrap_err();
    assert!(
        matches!(&error, Error::Failed(failure) if failure.code == "invalid_arguments"),
        "{error}"
    );
    assert!(matches!(call(&site, "look", json!({"url": "/fatal"})).await, Err(Error::Host(_))));
}
