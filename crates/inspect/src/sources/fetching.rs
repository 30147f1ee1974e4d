//! Gets a script and its source map, as the page itself could.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tabwright_core::page::World;
use tabwright_core::tab::network::{Content, Exchange};
use tabwright_core::{Call, Tab};
use url::Url;

/// The address of the script that fetches, by which the network log leaves its requests out.
pub const OWN_SCRIPT: &str = "tabwright-source-maps";
const MAX_BYTES: usize = 64 << 20;
const PIECE_CHARS: usize = 1 << 20;
const FETCH_TIMEOUT: Duration = Duration::from_secs(20);
const SCRIPT_ENDINGS: [&str; 8] = [".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".vue", ".svelte"];

pub fn is_own_request(request: &Exchange) -> bool {
    request.initiator().first().is_some_and(|place| place.url == OWN_SCRIPT)
}

pub struct Script {
    pub text: String,
    /// From a header.
    pub map_address: Option<String>,
    pub frame_id: Option<String>,
}

/// `None` for what is no script, as a page can print any address in the form of a stack.
pub async fn script(call: &Call, tab: &Arc<Tab>, url: &Url) -> Option<Script> {
    let is_it = |entry: &&Exchange| entry.kind == "Script" && entry.url == url.as_str();
    let logged = tab.network.lock().entries().rfind(is_it).cloned();
    let frame_id = logged.as_ref().map(|entry| entry.frame_id().to_owned());
    let headers =
        logged.as_ref().and_then(|entry| entry.response.as_ref()).map(|response| &response.headers);
    let map_address = headers
        .and_then(|headers| headers.get("sourcemap").or(headers.get("x-sourcemap")))
        .cloned();
    let kept = match &logged {
        Some(entry) => entry.decoded_body().await.ok().and_then(Content::into_text),
        None if SCRIPT_ENDINGS.iter().any(|ending| url.path().ends_with(ending)) => None,
        None => return None,
    };
    let text = match kept {
        Some(text) => text,
        None => fetch(call, tab, frame_id.as_deref(), url).await.ok()?,
    };
    Some(Script { text, map_address, frame_id })
}

/// The page's cookies, CORS and content security policy all apply. An error says why not.
pub async fn fetch(
    call: &Call,
    tab: &Arc<Tab>,
    frame_id: Option<&str>,
    url: &Url,
) -> Result<String, String> {
    let rules = &call.session().map_err(|error| error.message)?.options.rules;
    if !["http", "https"].contains(&url.scheme()) || !rules.permits_url(url) {
        return Err("its address is not allowed".into());
    }
    let page = tab
        .attached()
        .filter(|page| page.interruption().is_none())
        .ok_or("the page is not answering")?;
    let frame = frame_id
        .and_then(|id| page.frame(id))
        .or(page.main_frame().ok())
        .ok_or("the page has gone")?;
    let reading = async {
        let world = frame.world().await?;
        let fetcher = include_str!("../../bundles/text-fetcher.js");
        world
            .evaluate(&format!(
                "void (globalThis.textFetcher ??= {fetcher})\n//# sourceURL={OWN_SCRIPT}"
            ))
            .await?;
        // Where a redirect leads is known only after it has been followed.
        let redirect = if rules.allowed_domains.is_empty() { "follow" } else { "error" };
        let begun = ask(&world, "begin", json!([url, MAX_BYTES, redirect])).await?;
        if let Some(why) = begun["failure"].as_str() {
            return Ok(Err(why.to_owned()));
        }
        let mut text =
            String::with_capacity(MAX_BYTES.min(begun["bytes"].as_u64().unwrap_or(0) as usize));
        while let Value::String(piece) =
            ask(&world, "next", json!([begun["id"], PIECE_CHARS])).await?
        {
            text += &piece;
        }
        Ok(Ok(text))
    };
    frame.guarded(reading).await.map_err(|error| error.message)?
}

async fn ask(world: &World, method: &str, arguments: Value) -> tabwright_core::Result<Value> {
    let answer = world
        .call(
            "(method, args) => textFetcher[method](...args)",
            vec![method.into(), arguments],
            FETCH_TIMEOUT,
        )
        .await?;
    Ok(answer.or_internal()?.value.unwrap_or_default())
}
