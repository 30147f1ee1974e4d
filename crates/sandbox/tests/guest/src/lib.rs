use std::{
    hint::black_box,
    sync::atomic::{AtomicU32, Ordering},
};

use schemars::JsonSchema;
use serde::Deserialize;
use tabwright_sdk::{Result, Value, http, json, kv, log, now, page};

tabwright_sdk::operations! {
    /// Loops for ever.
    read spin;
    /// Allocates without end.
    read hoard;
    /// Recurses without end.
    read recurse;
    /// Returns 5 MiB.
    read gush;
    /// Calls the host without end.
    read flood;
    /// Sends requests without end.
    read hammer;
    /// Logs, then panics.
    read explode;
    /// Counts the calls that this instance has seen.
    read count;
    /// The time.
    read clock;
    /// The text of the page's headings.
    read headings;
    /// Stores a value, or deletes it, and returns the one before.
    read swap;
    /// Posts a token of the page in a header and in a form, and returns all that it got to see.
    write post_token;
    /// Sends a request.
    read look;
    /// Sends a request that may write.
    write send;
}

fn spin() -> Result<()> {
    page::texts("#spinning")?;
    loop {
        black_box(());
    }
}

fn hoard() -> Result<()> {
    loop {
        black_box(Vec::<u8>::with_capacity(1 << 20).leak());
    }
}

fn recurse() -> Result<u32> {
    fn deeper(depth: u32) -> u32 {
        black_box(deeper as fn(u32) -> u32)(depth + 1) + 1
    }
    Ok(deeper(0))
}

fn gush() -> Result<String> {
    Ok("x".repeat(5 << 20))
}

fn flood() -> Result<()> {
    loop {
        log("again");
    }
}

fn hammer() -> Result<()> {
    loop {
        let _ = http::get("/").send();
    }
}

fn explode() -> Result<()> {
    log("lighting the fuse");
    panic!("the {} went off", black_box("fuse"))
}

fn count() -> Result<u32> {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    Ok(CALLS.fetch_add(1, Ordering::Relaxed) + 1)
}

fn clock() -> Result<u64> {
    Ok(now())
}

fn headings() -> Result<Vec<String>> {
    page::texts("h1")
}

#[derive(Deserialize, JsonSchema)]
struct Swap {
    key: String,
    value: Option<String>,
}

fn swap(Swap { key, value }: Swap) -> Result<Option<String>> {
    let before = kv::get(&key)?;
    value.map_or_else(|| kv::delete(&key), |value| kv::set(&key, &value))?;
    Ok(before)
}

#[derive(Deserialize, JsonSchema)]
struct Fetch {
    /// Where to.
    url: String,
    method: Option<String>,
    /// The name of a header, whose value is DELETE.
    header: Option<String>,
    /// Sent as a bearer token.
    credential: Option<String>,
    body: Option<String>,
}

fn look(params: Fetch) -> Result<Value> {
    let mut request = http::request(params.method.as_deref().unwrap_or("GET"), params.url);
    if let Some(name) = params.header {
        request = request.header(&name, "DELETE");
    }
    let placeholder = params.credential.as_deref().map(tabwright_sdk::credential).transpose()?;
    if let Some(placeholder) = &placeholder {
        request = request.header("authorization", format_args!("Bearer {placeholder}"));
    }
    if let Some(body) = params.body {
        request = request.body("text/plain", body);
    }
    let response = request.send()?;
    Ok(json!({"text": response.text()?, "placeholder": placeholder}))
}

fn send(params: Fetch) -> Result<Value> {
    look(params)
}

fn post_token(Fetch { url, credential, .. }: Fetch) -> Result<Value> {
    let token = tabwright_sdk::credential(&credential.unwrap_or_default())?;
    let post = || http::post(&url).header("x-csrf", &token);
    let form = post().form(&[("csrf", &token)]).send()?;
    let parts = post().multipart(&http::Multipart::new().text("csrf", &token)).send()?;
    Ok(json!([token, form.text()?, parts.text()?, page::attrs("meta[name]", "content")?]))
}
