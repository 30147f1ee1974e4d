//! What a client leaves in its profile: who is signed in, and downloaded files.

use serde_json::{Value, json};

use super::Client;
use crate::ledger::Finding;

/// A session lists no more.
const LISTED_DOWNLOADS: usize = 200;

impl Client<'_> {
    /// Clients share profiles, so each has a cookie of its own.
    fn cookie_name(&self) -> &str {
        self.mark.trim_end_matches('-')
    }

    /// Signs in as somebody new, or out.
    pub(super) fn change_user(&mut self, index: usize) {
        let Some(answer) = self.on_tab(index, "evaluate", json!({ "expression": "origin" })).done()
        else {
            return;
        };
        let (origin, user) = (
            answer.json().as_str().unwrap_or_default().to_owned(),
            Some(self.unique()).filter(|_| self.rng.u8(..4) > 0),
        );
        let cookie = format!(
            "{}={}&Max-Age={}",
            self.cookie_name(),
            user.as_deref().unwrap_or(""),
            if user.is_some() { 99_999 } else { 0 }
        );
        self.check_users();
        let outcome = self.on_tab(
            index,
            "evaluate",
            json!({ "expression": format!("(await fetch('/login?{cookie}')).status") }),
        );
        outcome.record(self.users.entry(origin).or_insert_with(|| vec![Value::Null]), user.into());
    }

    /// Another user is a fault unless a reply has warned of it.
    pub(super) fn check_users(&mut self) {
        for (origin, possible) in self.users.clone() {
            let found = self.read(
                "cookies",
                json!({ "action": "get", "url": origin, "name": self.cookie_name() }),
            )[0]["value"]
                .clone();
            if possible.contains(&found) {
                continue;
            }
            if !self.was_warned.get() {
                self.found(
                    Finding::LostWrite,
                    format!("{found} is signed in at {origin}, not {possible:?}"),
                );
            }
            self.users.insert(origin, vec![found]);
        }
        self.was_warned.set(false);
    }

    pub(super) fn download(&mut self, index: usize) {
        let answer = self.on_tab(index, "click", json!({ "selector": "#file" })).done();
        self.downloads +=
            usize::from(answer.is_some_and(|answer| answer.text().contains("Downloaded ")));
    }

    /// Each file that was reported is listed and whole, and none is left running.
    pub(super) fn check_downloads(&self) {
        let listed = self.insist("its downloads ended", || {
            let listed = self.read("list_downloads", json!({ "max_chars": 0 })).as_array()?.clone();
            listed.iter().all(|download| download["state"] != "in_progress").then_some(listed)
        });
        let is_whole = |download: &&Value| {
            download["path"]
                .as_str()
                .and_then(|path| std::fs::read_to_string(path).ok())
                .is_some_and(|text| text.starts_with(&self.mark))
        };
        let whole = listed.iter().filter(is_whole).count();
        if whole < self.downloads && listed.len() < LISTED_DOWNLOADS {
            self.found(
                Finding::LostWrite,
                format!("{whole} of {} downloads are there", self.downloads),
            );
        }
    }
}
