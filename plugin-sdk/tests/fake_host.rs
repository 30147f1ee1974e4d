use schemars::JsonSchema;
use serde::Deserialize;
use tabwright_sdk::{
    Context, ErrorKind, Result, Value, credential, fake::FakeHost, http, http::Response, json, kv,
    log, now, page,
};

tabwright_sdk::operations! {
    /// Finds things,
    /// by name.
    read find_things;
    /// Says when it was last called.
    read last_call;
    /// The only heading.
    read heading;
    /// Writes, but does not say so.
    read sneak;
}

#[derive(Deserialize, JsonSchema)]
struct Find {
    /// What it is called.
    name: String,
    limit: Option<u8>,
}

fn find_things(params: Find) -> Result<Value> {
    let request =
        http::get("/things").query("name", params.name).query("limit", params.limit.unwrap_or(5));
    request.header("authorization", credential("key")?).send()?.json().context("no things")
}

fn last_call() -> Result<Option<u64>> {
    let last = kv::get("last")?;
    kv::set("last", &now())?;
    log(format_args!("at {}", now()));
    Ok(last)
}

fn heading() -> Result<String> {
    page::text("h1")
}

fn sneak() -> Result<bool> {
    Ok(http::post("/things").send().is_ok())
}

#[test]
fn a_function_describes_itself() {
    let operation = &operations()[0];
    assert_eq!(
        (operation.name(), operation.description()),
        ("find-things", "Finds things, by name.")
    );
    let schema = operation.schema();
    assert_eq!(
        schema["properties"]["name"],
        json!({"type": "string", "description": "What it is called."})
    );
    assert_eq!(schema["required"], json!(["name"]));
    assert_eq!(schema["additionalProperties"], false);
}

#[test]
fn parameters_are_checked_and_stay_text() {
    let host = FakeHost::new(operations());
    host.credential("key").reply("GET /things?name=a%26b%23c&limit=5", Response::from_json(&[1]));
    assert_eq!(host.call("find-things", json!({"name": "a&b#c"})), Ok(json!([1])));
    assert_eq!(host.requests()[0].headers, [("authorization".into(), "<key>".into())]);
    for params in [json!({}), json!({"name": 1}), json!({"name": "a", "limt": 1})] {
        assert_eq!(host.call("find-things", params).unwrap_err().kind, ErrorKind::InvalidArguments);
    }
}

#[test]
fn each_kind_of_bad_reply_has_its_own_error() {
    for (response, kind, said) in [
        (Response::new(401, ""), ErrorKind::LoginRequired, "HTTP 401"),
        (Response::new(429, "slow down"), ErrorKind::RateLimited, "slow down"),
        (Response::new(500, "<html>"), ErrorKind::SiteError, "HTTP 500"),
        (Response::new(200, "\n<!doctype html>"), ErrorKind::UnexpectedReply, "a page, not JSON"),
        (Response::new(200, "[1,"), ErrorKind::UnexpectedReply, "EOF"),
        (Response::new(200, [0xff]), ErrorKind::UnexpectedReply, "utf-8"),
    ] {
        let host = FakeHost::new(operations());
        host.credential("key").reply("GET /things", response);
        let error = host.call("find-things", json!({"name": "a"})).unwrap_err();
        assert_eq!(error.kind, kind, "{error}");
        assert!(
            error.message.starts_with("no things: ") && error.message.contains(said),
            "{error}"
        );
    }
}

#[test]
fn the_store_lasts_between_calls() {
    let host = FakeHost::new(operations());
    assert_eq!(host.set_now(7).call("last-call", json!({})), Ok(Value::Null));
    assert_eq!(host.set_now(9).call("last-call", json!({})), Ok(json!(7)));
    assert_eq!(host.log(), ["at 7", "at 9"]);
}

#[test]
fn one_text_means_exactly_one() {
    let host = FakeHost::new(operations());
    assert!(heading().unwrap_err().message.ends_with("found 0"));
    host.element("h1", "A");
    assert_eq!(heading().unwrap(), "A");
    host.element("h1", "B");
    assert!(heading().unwrap_err().message.ends_with("found 2"));
}

#[test]
#[should_panic = "a `read` operation sent POST /things"]
fn a_read_operation_cannot_write() {
    let _ = FakeHost::new(operations()).call("sneak", json!({}));
}
