//! A recent copy of a browser's cookies, for the browser that replaces it after a crash.
//!
//! Chrome writes cookies to disk only twice a minute, and session cookies never. So after a crash the disk may hold
//! the login of an earlier user, or one that has since been signed out.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tabwright_store::Table;

use super::checkpoint::may_keep_logins;
use crate::base::cookie::Cookie;
use crate::base::{Cutoff, Error, LogFailure, Progress, Result};
use crate::browser::{Browser, Source, cookies};
use crate::session::{Session, TabDirectory};

/// A write to disk that ends this soon after a copy was taken may have begun before it.
const DISK_WRITE_TIME: SignedDuration = SignedDuration::from_secs(2);
const SCRIPT_WRITE_TIME: Duration = Duration::from_millis(30);
/// A reply is not held up longer than this for the copy.
const REPLY_DELAY: Duration = Duration::from_secs(1);

/// By the key of their browsers. Sessions that share a browser share its copy.
#[derive(Default)]
pub(crate) struct CookieCopies(Mutex<HashMap<String, Weak<CookieCopy>>>);

#[derive(Default)]
pub(crate) struct CookieCopy {
    jar: tokio::sync::Mutex<Option<Jar>>,
    /// Counts the moments at which cookies may have changed.
    changes: AtomicU64,
    /// A server has set a cookie since the last reply.
    was_set_by_server: AtomicBool,
    is_queued: AtomicBool,
    /// When the lost browser last wrote its cookies. The next one changes that time as it starts.
    disk_written_at: Mutex<Option<Timestamp>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Jar {
    /// Of the browser that it was read from, if that is on this machine.
    pid: Option<u32>,
    taken_at: Timestamp,
    cookies: Vec<Cookie>,
    /// The count of changes when it was taken. One from the store cannot tell what it has missed.
    #[serde(skip)]
    changes: Option<u64>,
}

impl CookieCopies {
    pub fn of(&self, source: &Source) -> Arc<CookieCopy> {
        let mut all = self.0.lock();
        all.retain(|_, copy| copy.strong_count() > 0);
        let copy = all.get(&source.driver().key()).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(source.driver().key(), Arc::downgrade(&copy));
        copy
    }
}

impl Session {
    /// Only a daemon has a successor.
    fn stored_jars(&self) -> Option<Table<Jar>> {
        self.host
            .sessions()
            .records()
            .and(self.resources().opened_store())
            .map(|store| store.table("cookie-copies"))
    }

    /// It runs in the task that reads from Chrome.
    pub(in crate::session) fn server_set_cookie(self: &Arc<Self>) {
        self.cookie_copy.was_set_by_server.store(true, Ordering::Relaxed);
        self.cookies_may_have_changed();
    }

    /// Has a new copy taken soon.
    pub(in crate::session) fn cookies_may_have_changed(self: &Arc<Self>) {
        self.cookie_copy.changes.fetch_add(1, Ordering::SeqCst);
        self.refresh_cookie_copy();
    }

    pub(in crate::session) fn refresh_cookie_copy(self: &Arc<Self>) {
        if self.source.driver().is_owned()
            && !self.cookie_copy.is_queued.swap(true, Ordering::SeqCst)
        {
            tokio::spawn(self.clone().copy_cookies());
        }
    }

    /// For the end of a call that may have changed something. Plain input seldom changes cookies unless a server
    /// does so, and then its reply does not wait for the copy.
    pub(crate) async fn copy_cookies_after_call(
        self: &Arc<Self>,
        was_plain_input: bool,
        progress: &Progress,
    ) {
        let copy = &self.cookie_copy;
        if !copy.was_set_by_server.swap(false, Ordering::Relaxed) && was_plain_input {
            // A cookie that the page's script has set reaches the jar a moment later. Until then the copy is in doubt.
            copy.changes.fetch_add(1, Ordering::SeqCst);
            let session = self.clone();
            tokio::spawn(async move {
                tokio::time::sleep(SCRIPT_WRITE_TIME).await;
                session.refresh_cookie_copy();
            });
            return;
        }
        copy.changes.fetch_add(1, Ordering::SeqCst);
        if self.source.driver().is_owned() {
            // A copy that is late is still taken.
            let _ = tokio::time::timeout(
                REPLY_DELAY.min(progress.time_left_to(Cutoff::Explaining)),
                tokio::spawn(self.clone().copy_cookies()),
            )
            .await;
        }
    }

    async fn copy_cookies(self: Arc<Self>) {
        let mut jar = self.cookie_copy.jar.lock().await;
        self.cookie_copy.is_queued.store(false, Ordering::SeqCst);
        // A new browser has older cookies until it has been given the copy.
        let is_restored = |browser: &Arc<Browser>| {
            TabDirectory::of(browser)
                .is_ok_and(|directory| directory.cookies_restored.initialized())
        };
        let Some(browser) = self.browser().ok().filter(is_restored) else { return };
        let (changes, taken_at) =
            (Some(self.cookie_copy.changes.load(Ordering::SeqCst)), Timestamp::now());
        let Some(mut cookies) = cookies::all(&browser).await.or_log("copy the cookies") else {
            return;
        };
        cookies.sort_by(|a, b| (&a.domain, &a.name, &a.path).cmp(&(&b.domain, &b.name, &b.path)));
        let differs =
            jar.as_ref().is_none_or(|old| old.pid != browser.pid || old.cookies != cookies);
        let new = jar.insert(Jar { pid: browser.pid, taken_at, cookies, changes });
        if let Some(table) = self
            .stored_jars()
            .filter(|_| differs && !self.closing.is_cancelled() && may_keep_logins(&self))
        {
            let (key, new) = (self.source.driver().key(), new.clone());
            let stored = tokio::task::spawn_blocking(move || table.put("", &key, &new)).await;
            stored
                .map_err(Error::internal)
                .and_then(|stored| Ok(stored?))
                .or_log("store a copy of the cookies");
        }
    }

    /// For just before a browser is joined, which may start one.
    pub(in crate::session) fn note_cookies_on_disk(&self) {
        if let Source::Launched(chrome) = &self.source
            && !self.host.sessions().is_connected(&self.source)
        {
            let written_at = chrome.cookies_written_at().and_then(|at| at.try_into().ok());
            self.cookie_copy
                .disk_written_at
                .lock()
                .get_or_insert(written_at.unwrap_or(Timestamp::MIN));
        }
    }

    /// Gives a browser that replaces another the newest cookies known, once for all its sessions.
    /// `has_our_tabs` tells that a remote browser is the same one as before.
    pub(in crate::session) async fn restore_cookies(&self, has_our_tabs: bool) -> Result<()> {
        let (browser, copy) = (self.browser()?, &self.cookie_copy);
        let restore = || async {
            let mut held = copy.jar.lock().await;
            if held.is_none() && browser.is_owned {
                *held = self
                    .stored_jars()
                    .map(|table| table.get("", &self.source.driver().key()))
                    .transpose()?
                    .flatten();
            }
            let is_replaced = |jar: &&Jar| {
                if browser.pid.is_some() { jar.pid != browser.pid } else { !has_our_tabs }
            };
            let mut restoration =
                if held.is_some() { Restoration::SameBrowser } else { Restoration::NoCopy };
            if let Some(jar) = held.as_ref().filter(is_replaced) {
                let disk_written_at = *copy.disk_written_at.lock();
                let is_disk_newer = disk_written_at
                    .is_some_and(|at| at.duration_since(jar.taken_at) > DISK_WRITE_TIME);
                if is_disk_newer {
                    let never_on_disk: Vec<Cookie> =
                        jar.cookies.iter().filter(|cookie| cookie.expires < 0.0).cloned().collect();
                    cookies::add_missing(&browser, &never_on_disk).await?;
                } else {
                    cookies::replace_all(&browser, &jar.cookies).await?;
                }
                let is_current = jar.changes == Some(copy.changes.load(Ordering::SeqCst));
                restoration =
                    if is_current { Restoration::Current } else { Restoration::PerhapsStale };
            }
            *copy.disk_written_at.lock() = None;
            Ok(restoration)
        };
        TabDirectory::of(&browser)?.cookies_restored.get_or_try_init(restore).await.map(drop)
    }

    /// A browser that is closed in good order writes its own cookies, so its last session drops the stored copy.
    pub(in crate::session) async fn forget_cookie_copy(&self) {
        // A write that is under way must not come after this. A stuck Chrome can hold the lock for long.
        let _no_write =
            tokio::time::timeout(Duration::from_secs(1), self.cookie_copy.jar.lock()).await;
        let is_last = self
            .host
            .sessions()
            .all()
            .iter()
            .all(|other| !Arc::ptr_eq(&other.cookie_copy, &self.cookie_copy));
        if let Some(table) = self.stored_jars().filter(|_| is_last) {
            table
                .delete("", &self.source.driver().key())
                .map_err(Error::from)
                .or_log("drop a copy of the cookies");
        }
    }

    /// True once after a recovery that may have missed the last changes to cookies.
    pub(crate) fn take_doubt_about_cookies(self: &Arc<Self>) -> bool {
        let was_in_doubt = self.cookies_in_doubt.swap(false, Ordering::Relaxed);
        if was_in_doubt {
            self.save_soon();
        }
        was_in_doubt
    }
}

/// What a browser got from the copy.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Restoration {
    NoCopy,
    /// The copy was taken from this browser, which so has the newest cookies itself.
    SameBrowser,
    Current,
    PerhapsStale,
}
