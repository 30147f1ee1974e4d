//! Saving and restoring the login of one origin, and moving logins in and out as files.

use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabwright_store::Table;

use crate::base::{Code, Error, Result};
use crate::browser::cookies;
use crate::page::Destination;
use crate::pipeline::policy::{check_address, check_restore};
use crate::pipeline::{Action, Behavior, Call, Reply, Setback, Tool};
use crate::session::state::storage::{self, Item, origin_of};
use crate::session::state::{Logins, playwright};
use crate::tab::Tab;

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "save_snapshot",
            "Save an origin's login (not a view of the page): cookies, web storage and IndexedDB.",
            save,
        )
        .on_tab()
        .positional(&["origin"]),
        Tool::typed(
            "restore_snapshot",
            "Replace an origin's login with the last one saved, and reload the tab if it is there.",
            restore,
        )
        .on_tab()
        .destructive(),
        Tool::new("list_snapshots", "List saved logins.", list)
            .read_only()
            .paged()
            .unlisted(&["latest_only"]),
        Tool::new("delete_snapshot", "Delete an origin's saved logins, or one of them.", delete)
            .destructive(),
        Tool::new(
            "export_storage_state",
            "Write the session's logins, unsealed, to a Playwright storage-state file.",
            export,
        )
        .in_session()
        .declares(Behavior::UsesFiles)
        .user_only(),
        Tool::new(
            "import_storage_state",
            "Add the logins in a Playwright storage-state file to the session.",
            import,
        )
        .in_session()
        .declares(Behavior::UsesFiles)
        .user_only(),
    ]
}

#[derive(Serialize, Deserialize)]
struct Snapshot {
    logins: Logins,
    /// `None` if it could not be read.
    session_storage: Option<Vec<Item>>,
}

/// The scope is the profile. The key holds all that a listing shows, so that listing unseals no login.
async fn table(call: &Call) -> Result<Table<Snapshot>> {
    Ok(call.service().store().await?.table("snapshots"))
}

struct Key {
    origin: String,
    saved_at: Timestamp,
}

impl Key {
    /// Sorts by origin, and then by time.
    fn text(&self) -> String {
        format!("{} {:020}", self.origin, self.saved_at.as_microsecond())
    }

    fn id(&self) -> String {
        format!("snap_{:x}", self.saved_at.as_microsecond())
    }

    fn all(table: &Table<Snapshot>, profile: &str) -> Result<Vec<Self>> {
        let parse = |key: String| {
            let (origin, micros) = key.split_once(' ')?;
            Some(Self {
                origin: origin.into(),
                saved_at: Timestamp::from_microsecond(micros.parse().ok()?).ok()?,
            })
        };
        Ok(table.keys(&profile.to_lowercase())?.into_iter().filter_map(parse).collect())
    }
}

fn checked_origin(given: &str) -> Result<String> {
    origin_of(given.trim()).ok_or_else(|| {
        Error::invalid(format!("`{given}` is not an origin"))
            .hint("Write it as https://example.com, with any port.")
    })
}

/// An origin whose logins the session may read or replace.
fn permitted_origin(call: &Call, given: &str) -> Result<String> {
    let origin = checked_origin(given)?;
    let url = origin.parse().map_err(Error::internal)?;
    check_address(call.session()?, call.config(), &url).map_err(|denial| call.error_for(denial))?;
    Ok(origin)
}

fn open_origins(call: &Call) -> Result<Vec<String>> {
    let origins: std::collections::BTreeSet<_> = call
        .session()?
        .tabs()
        .iter()
        .filter_map(|tab| permitted_origin(call, &tab.url()).ok())
        .collect();
    Ok(origins.into_iter().collect())
}

/// Says what a restore could not put back.
pub(super) fn warn_of_cookies(call: &Call, refused: &[String]) {
    if !refused.is_empty() {
        call.warn(format!("These cookies have expired or were refused: {}.", refused.join(", ")));
    }
}

pub(super) fn warn_of_skipped(call: &Call, skipped: &[String]) {
    if !skipped.is_empty() {
        call.warn(format!("Not saved: {}.", skipped.join("; ")));
    }
}

#[derive(Deserialize, JsonSchema)]
struct Save {
    /// Default: each one that is open.
    origin: Option<String>,
}

async fn save(call: Call, args: Save) -> Result<Reply> {
    let (session, table) = (call.session()?, table(&call).await?);
    let origins = args.origin.map_or_else(
        || open_origins(&call),
        |origin| Ok(vec![permitted_origin(&call, &origin)?]),
    )?;
    let (mut saved, mut skipped) = (Vec::new(), Vec::new());
    for origin in &origins {
        let logins = Logins::read(session, std::slice::from_ref(origin)).await?;
        let is_there = |tab: &&Arc<Tab>| origin_of(&tab.url()).as_ref() == Some(origin);
        let tabs = session.tabs();
        let holder = [call.tab()?].into_iter().chain(&tabs).find(is_there).unwrap_or(call.tab()?);
        let snapshot =
            Snapshot { session_storage: storage::read_session(holder, origin).await, logins };
        skipped.extend(snapshot.logins.skipped());
        skipped.extend(
            snapshot
                .session_storage
                .is_none()
                .then(|| format!("the sessionStorage of {origin}, as no tab is there")),
        );
        let key = Key {
            origin: origin.clone(),
            saved_at: Timestamp::from_microsecond(Timestamp::now().as_microsecond())
                .map_err(Error::internal)?,
        };
        table.put(&session.profile.to_lowercase(), &key.text(), &snapshot)?;
        saved.push(json!({ "snapshot_id": key.id(), "origin": origin, "saved_at": key.saved_at, "cookie_count": snapshot.logins.cookies.len() }));
    }
    warn_of_skipped(&call, &skipped);
    match saved.len() {
        0 => Err(Error::invalid("no tab is on a site").hint("Give `origin`.")),
        1 => Ok(Reply::data(saved.remove(0))),
        _ => Ok(Reply::data(json!({ "origins": origins, "snapshots": saved }))),
    }
}

#[derive(Deserialize, JsonSchema)]
struct Restore {
    origin: String,
    from_profile: Option<String>,
}

async fn restore(call: Call, args: Restore) -> Result<Reply, Setback> {
    let (session, tab, table) = (call.session()?, call.tab()?, table(&call).await?);
    let (origin, profile) = (
        permitted_origin(&call, &args.origin)?,
        args.from_profile.as_ref().unwrap_or(&session.profile).to_lowercase(),
    );
    check_restore(&call, &profile)?;
    let missing = || {
        Error::new(Code::NotFound, format!("profile {profile} has no saved login for {origin}"))
            .hint("list_snapshots shows those saved.")
    };
    let key = Key::all(&table, &profile)?
        .into_iter()
        .rfind(|key| key.origin == origin)
        .ok_or_else(missing)?;
    let snapshot = table.get(&profile, &key.text()).map_err(Error::from)?.ok_or_else(missing)?;
    let action = Action::on(&call, tab).await?;
    action.page().interruption().map_or(Ok(()), Err)?;
    warn_of_cookies(&call, &snapshot.logins.write(session).await?);
    if let Some(items) = &snapshot.session_storage {
        storage::write_session(tab, &origin, items).await?;
    }
    let is_there = origin_of(&tab.url()).as_ref() == Some(&origin);
    if is_there {
        // A reload would send a form again.
        let was_posted = action.page().navigation(|navigation| navigation.was_posted());
        let again = tab
            .url()
            .parse()
            .ok()
            .filter(|_| was_posted)
            .map_or(Destination::Reload, Destination::Url);
        action.navigate_quietly(&again).await?;
    }
    Ok(Reply::data(
        json!({ "restored": true, "origin": origin, "saved_at": key.saved_at, "reloaded": is_there }),
    ))
}

#[derive(Deserialize, JsonSchema)]
struct List {
    profile: Option<String>,
    /// Every version, not only the latest.
    #[serde(default)]
    all: bool,
    latest_only: Option<bool>,
}

async fn list(call: Call, args: List) -> Result<Reply> {
    let (table, all) = (table(&call).await?, args.all || args.latest_only == Some(false));
    let mut listed = Vec::new();
    for profile in
        args.profile.map_or_else(|| table.scopes(), |profile| Ok(vec![profile.to_lowercase()]))?
    {
        let mut keys = Key::all(&table, &profile)?;
        keys.reverse();
        keys.dedup_by(|older, newer| !all && older.origin == newer.origin);
        listed.extend(keys.iter().map(|key| json!({ "snapshot_id": key.id(), "profile": profile, "origin": key.origin, "saved_at": key.saved_at })));
    }
    Ok(Reply::data(&listed).meta("_total", listed.len()))
}

#[derive(Deserialize, JsonSchema)]
struct Delete {
    profile: String,
    origin: String,
    /// As listed. Default: every version.
    saved_at: Option<String>,
}

async fn delete(call: Call, args: Delete) -> Result<Reply> {
    let (table, origin, profile) =
        (table(&call).await?, checked_origin(&args.origin)?, args.profile.to_lowercase());
    let parse = |text: String| {
        let at = text.parse().ok().or_else(|| Timestamp::from_microsecond(text.parse().ok()?).ok());
        at.ok_or_else(|| Error::invalid("`saved_at` must be a time as list_snapshots gives it"))
    };
    let at: Option<Timestamp> = args.saved_at.map(parse).transpose()?;
    let mut keys = Key::all(&table, &profile)?;
    keys.retain(|key| key.origin == origin && at.is_none_or(|at| at == key.saved_at));
    if keys.is_empty() {
        return Err(Error::new(Code::NotFound, "no saved login matches")
            .hint("list_snapshots with all=true shows every version."));
    }
    keys.iter().try_for_each(|key| table.delete(&profile, &key.text()).map(drop))?;
    Ok(Reply::data(json!({ "deleted": keys.len() })))
}

#[derive(Deserialize, JsonSchema)]
struct Export {
    path: String,
    /// Only these origins. Default: every cookie, and the storage of the open tabs.
    #[serde(default)]
    origin: Vec<String>,
}

async fn export(call: Call, args: Export) -> Result<Reply> {
    let (session, named) = (
        call.session()?,
        args.origin
            .iter()
            .map(|origin| permitted_origin(&call, origin))
            .collect::<Result<Vec<_>>>()?,
    );
    let mut logins =
        Logins::read(session, &if named.is_empty() { open_origins(&call)? } else { named }).await?;
    if args.origin.is_empty() {
        logins.cookies = session.cookies().await?;
    }
    warn_of_skipped(&call, &logins.skipped());
    let path = call
        .files()?
        .write(&args.path, playwright::write(&logins.cookies, &logins.storage)?.as_bytes())?;
    Ok(Reply::data(
        json!({ "path": path.to_string_lossy(), "cookies": logins.cookies.len(), "origins": logins.storage.keys().collect::<Vec<_>>() }),
    ))
}

#[derive(Deserialize, JsonSchema)]
struct Import {
    path: String,
}

async fn import(call: Call, args: Import) -> Result<Reply> {
    let (session, path) = (call.session()?, call.files()?.readable(&args.path)?);
    let bytes = std::fs::read(&path).map_err(Error::io("read", &path))?;
    let ((jar, origins), omissions) = playwright::read(&bytes)?;
    if !omissions.is_empty() {
        call.warn(format!(
            "Not imported: {}. A login that needs them must be made again.",
            omissions.join(", ")
        ));
    }
    for (origin, shared) in &origins {
        storage::write_shared(session, origin, shared).await?;
    }
    let refused = cookies::set(&*session.browser()?, &jar).await?;
    warn_of_cookies(&call, &refused);
    Ok(Reply::data(
        json!({ "cookies": jar.len() - refused.len(), "origins": origins.into_keys().collect::<Value>() }),
    ))
}
