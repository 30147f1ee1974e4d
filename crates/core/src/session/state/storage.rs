//! An origin's localStorage, sessionStorage and IndexedDB.

use std::sync::Arc;
use std::time::Duration;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::{Code, Error, LogFailure, Result};
use crate::browser::{Scratch, Source};
use crate::cdp::{self, Cdp};
use crate::page::{Page, World};
use crate::session::Session;
use crate::tab::Tab;

const IN_ORIGIN: &str = include_str!("../../../bundles/web-storage.js");
const WORLD: &str = "tabwright-storage";
/// For a question that a working page answers at once.
const QUICK: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub value: String,
    /// Both are JSON string literals, as one of them holds half of a surrogate pair.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_json: bool,
}

/// What all tabs of an origin share.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Shared {
    pub local: Vec<Item>,
    /// JSON that only `web-storage.js` reads. It may be nested too deeply to parse here.
    pub databases: String,
    /// What could not be saved.
    #[serde(default)]
    pub skipped: Vec<String>,
}

impl Shared {
    fn is_empty(&self) -> bool {
        self.local.is_empty() && matches!(self.databases.as_str(), "" | "[]")
    }
}

/// What belongs to one tab.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OfTab {
    pub session: Vec<Item>,
    pub scroll: (f64, f64),
}

/// `None` for an address that has no storage, such as `about:blank`.
pub fn origin_of(url: &str) -> Option<String> {
    url::Url::parse(url)
        .ok()
        .filter(|url| url.scheme().starts_with("http"))
        .map(|url| url.origin().ascii_serialization())
}

async fn run<T: DeserializeOwned>(
    cdp: &Cdp,
    frame: &str,
    origin: &str,
    operation: &str,
    data: Value,
) -> Result<T> {
    let (world, arguments) = (
        World::create(cdp, frame, WORLD, None).await?,
        vec![origin.into(), operation.into(), data],
    );
    let result = world
        .call(&format!("(...args) => {IN_ORIGIN}(...args)"), arguments, cdp::DEFAULT_TIMEOUT)
        .await?
        .or_script_error()
        .map_err(|error| {
            let cause = error.message.lines().next().unwrap_or("");
            Error::new(Code::ScriptError, format!("cannot use the storage of {origin}: {cause}"))
                .hint("Close that site's tabs and try again.")
        })?;
    serde_json::from_value(result.value.unwrap_or_default()).map_err(Error::internal)
}

async fn run_in<T: DeserializeOwned>(
    page: &Page,
    origin: &str,
    operation: &str,
    data: Value,
) -> Result<T> {
    let main = page.main_frame()?;
    main.guarded(run(&page.cdp, &main.id, origin, operation, data)).await
}

/// The tab's page, if it is showing `origin` and can answer.
fn showing(tab: &Tab, origin: &str) -> Option<Arc<Page>> {
    let usable = |page: &Arc<Page>| {
        page.interruption().is_none() && !page.is_navigating() && page.arrival().is_ok()
    };
    tab.attached().filter(|page| origin_of(&tab.url()).as_deref() == Some(origin) && usable(page))
}

pub async fn read_shared(session: &Session, origin: &str) -> Result<Shared> {
    if let Some(page) = session.tabs().iter().find_map(|tab| showing(tab, origin))
        && page.responds().await
        && let Ok(shared) = run_in(&page, origin, "read", Value::Null).await
    {
        return Ok(shared);
    }
    let scratch = Scratch::open(&session.browser()?, origin).await?;
    run(&scratch.cdp, &scratch.frame, origin, "read", Value::Null).await
}

/// Replaces what the origin has.
pub async fn write_shared(session: &Session, origin: &str, shared: &Shared) -> Result<()> {
    let scratch = Scratch::open(&session.browser()?, origin).await?;
    // Unlike `deleteDatabase`, this does not wait for pages that hold a database open.
    scratch
        .cdp
        .send(cdp::storage::ClearDataForOrigin {
            origin: origin.into(),
            storage_types: "indexeddb",
        })
        .await?;
    run::<IgnoredAny>(&scratch.cdp, &scratch.frame, origin, "write", json!(shared)).await?;
    // Writes reach Chrome's storage service, and each other renderer, some time after `setItem` has returned.
    // Those still on their way are lost if the writer closes.
    let witness = Scratch::open(&session.browser()?, origin).await?;
    run::<IgnoredAny>(&witness.cdp, &witness.frame, origin, "awaitLocal", json!(shared.local))
        .await?;
    for page in session.tabs().iter().filter_map(|tab| showing(tab, origin)) {
        if page.responds().await {
            run_in::<IgnoredAny>(&page, origin, "awaitLocal", json!(shared.local))
                .await
                .or_log("wait for restored storage");
        }
    }
    Ok(())
}

/// For a browser that has lost its disk. What an origin has there may be newer, and is left alone.
pub async fn write_if_empty(session: &Session, origin: &str, shared: &Shared) -> Result<()> {
    if shared.is_empty() || !read_shared(session, origin).await?.is_empty() {
        return Ok(());
    }
    write_shared(session, origin, shared).await
}

/// `None` if the tab is not showing `origin`, or cannot answer.
pub async fn read_tab(tab: &Tab, origin: &str) -> Option<OfTab> {
    tokio::time::timeout(QUICK, run_in(&*showing(tab, origin)?, origin, "readTab", Value::Null))
        .await
        .ok()?
        .ok()
}

/// The sessionStorage that a tab holds for an origin, even one that it has left. `None` if that cannot be read.
pub async fn read_session(tab: &Arc<Tab>, origin: &str) -> Option<Vec<Item>> {
    if let Some(own) = read_tab(tab, origin).await {
        return Some(own.session);
    }
    // A popup gets a copy of all its opener's sessionStorage. In a window, it would take the person's focus.
    let session = Session::of(tab)
        .ok()
        .filter(|session| matches!(&session.source, Source::Launched(chrome) if chrome.headless))?;
    let read = async {
        let (browser, page) = (session.browser()?, tab.page().await?);
        let scratch =
            Scratch::open_as_popup(&browser, origin, tab.target_id(), page.open_blank_popup())
                .await?;
        run::<OfTab>(&scratch.cdp, &scratch.frame, origin, "readTab", Value::Null).await
    };
    Some(tokio::time::timeout(2 * QUICK, read).await.ok()?.ok()?.session)
}

/// Writes now if the tab is showing `origin`, and otherwise when it next gets there, before the page's scripts run.
pub async fn write_session(tab: &Arc<Tab>, origin: &str, items: &[Item]) -> Result<()> {
    if let Some(page) = showing(tab, origin) {
        return run_in::<IgnoredAny>(&page, origin, "writeSession", json!(items)).await.map(drop);
    }
    let page = tab.page().await?;
    let source = format!(
        "{IN_ORIGIN}({}, 'writeSession', {}).catch(() => {{}})",
        json!(origin),
        json!(items)
    );
    let add = cdp::page::AddScriptToEvaluateOnNewDocument {
        source,
        world_name: Some(WORLD),
        run_immediately: None,
    };
    let identifier = page.guarded(page.cdp.send(add)).await?.identifier;
    let (tab, origin, commits) = (tab.clone(), origin.to_owned(), page.commits());
    tokio::spawn(async move {
        let arrived = || {
            page.commits() > commits
                && origin_of(&tab.url()).as_ref() == Some(&origin)
                && page.arrival().is_ok()
        };
        let is_replaced = || tab.attached().is_none_or(|now| !Arc::ptr_eq(&now, &page));
        tab.until(|| arrived() || is_replaced()).await;
        page.cdp.post(cdp::page::RemoveScriptToEvaluateOnNewDocument { identifier });
    });
    Ok(())
}

pub async fn scroll_to(tab: &Tab, origin: &str, to: (f64, f64)) {
    if let Some(page) = showing(tab, origin).filter(|_| to != (0.0, 0.0)) {
        let scroll =
            tokio::time::timeout(QUICK, run_in::<IgnoredAny>(&page, origin, "scroll", json!(to)));
        scroll.await.ok().and_then(|scrolled| scrolled.or_log("restore a scroll position"));
    }
}
