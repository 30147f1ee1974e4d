//! Calls on tabs. A tab must keep its id and its last address, and a click must happen exactly once.

use std::ops::RangeInclusive;
use std::sync::atomic::Ordering;
use std::time::Instant;

use serde_json::{Value, json};

use super::{Client, Outcome, TABS};
use crate::ledger::Finding;

/// Fills both logs, so that the daemon holds as much for this tab as it ever may.
const FILL_LOGS: &str = "for (let n = 0; n < 500; n++) console.log(document.title);
    await Promise.all(Array.from({ length: 10 }, () => fetch('/api/orders' + location.search)))";

pub struct Tab {
    id: String,
    /// The start of the marks of all its pages.
    prefix: String,
    /// The pages that it may be on.
    marks: Vec<String>,
    /// How many clicks the site may have heard of.
    clicks: RangeInclusive<usize>,
}

impl Client<'_> {
    pub(super) fn open_first_tabs(&mut self) {
        for _ in 0..TABS {
            let tab = self.new_tab().expect("no fault has come yet");
            self.tabs.push(tab);
        }
        self.close_other_tabs();
    }

    fn new_tab(&mut self) -> Option<Tab> {
        let prefix = self.unique();
        let mark = format!("{prefix}0.");
        let url = self.pages.url(&mark, &mut self.rng);
        self.current = None;
        let opened = self.call("new_tab", json!({ "url": url })).done()?.json();
        let id = opened["target_id"].as_str()?.to_owned();
        self.current = Some(id.clone());
        self.call("evaluate", json!({ "expression": FILL_LOGS }));
        Some(Tab { id, marks: vec![mark], prefix, clicks: 0..=0 })
    }

    pub(super) fn replace_tab(&mut self, index: usize) {
        self.check_tab(index);
        if let Some(tab) = self.new_tab() {
            self.tabs[index] = tab;
        }
        self.close_other_tabs();
    }

    /// The session's tabs that this client has no use for. All the others must be listed.
    fn other_tabs(&self) -> Vec<String> {
        let listed = self.read("list_tabs", json!({}));
        let entries = listed.as_array().into_iter().flatten();
        let mut ids: Vec<String> = entries
            .filter(|entry| entry["users_own"] != true)
            .filter_map(|entry| entry["target_id"].as_str().map(String::from))
            .collect();
        for tab in &self.tabs {
            if ids.extract_if(.., |id| *id == tab.id).count() != 1 {
                self.found(Finding::LostWrite, format!("tab {} is not in {listed}", tab.id));
            }
        }
        ids
    }

    fn close_other_tabs(&self) {
        self.insist("its old tabs closed", || {
            let close = |id| self.call("close_tab", json!({ "target_id": id })).done();
            self.other_tabs().into_iter().try_for_each(|id| close(id).map(drop))
        });
    }

    pub(super) fn list_tabs(&self) {
        if let others @ [_, ..] = &self.other_tabs()[..] {
            self.found(Finding::LostWrite, format!("closed tabs are back: {others:?}"));
        }
    }

    /// The current tab is left unnamed, so that the daemon must remember whose it is.
    fn aimed(&self, index: usize, mut args: Value) -> Value {
        let id = &self.tabs[index].id;
        if self.current.as_ref() != Some(id) {
            args["target_id"] = id.as_str().into();
        }
        args
    }

    /// After a failure, waits until the tab works again.
    pub(super) fn on_tab(&self, index: usize, tool: &str, args: Value) -> Outcome {
        let outcome = self.call(tool, self.aimed(index, args));
        if !matches!(outcome, Outcome::Done(_)) {
            self.revive(index);
        }
        outcome
    }

    /// Does what the errors ask for, and returns the tab's address.
    fn revive(&self, index: usize) -> String {
        self.insist(&format!("tab {} back", self.tabs[index].id), || {
            match self.call("evaluate", self.aimed(index, json!({ "expression": "location.href" })))
            {
                Outcome::Unsure(code) if code == "target_crashed" || code == "timeout" => {
                    self.call("reload", self.aimed(index, json!({})));
                    None
                }
                outcome => Some(outcome.done()?.text().to_owned()),
            }
        })
    }

    fn check_page(&self, index: usize, shown: &str) {
        let tab = &self.tabs[index];
        if !tab.marks.iter().any(|mark| shown.contains(mark)) {
            self.found(
                Finding::LostWrite,
                format!("tab {} is on {:?}: {shown}", tab.id, tab.marks),
            );
        }
    }

    fn check_echo(&self, index: usize, outcome: Outcome, sent: &str) {
        let Some(answer) = outcome.done() else { return };
        if answer.json()["sent"] != sent {
            self.found(Finding::WrongCaller, format!("{sent} came back as {}", answer.text()));
        }
        self.check_page(index, &answer.json()["at"].to_string());
    }

    fn echo_of(&mut self) -> (String, Value) {
        let (sent, pause) = (self.unique(), self.rng.u8(..30));
        let expression = format!(
            "await new Promise((go) => setTimeout(go, {pause})); return {{ sent: '{sent}', at: location.href }}"
        );
        (sent, json!({ "expression": expression }))
    }

    pub(super) fn echo(&mut self, index: usize) {
        let (sent, args) = self.echo_of();
        self.check_echo(index, self.on_tab(index, "evaluate", args), &sent);
    }

    /// One call on each tab at once, so that the replies come in any order.
    pub(super) fn overlap(&mut self) {
        let started = Instant::now();
        let mut send = |index| {
            let (sent, args) = self.echo_of();
            (index, sent, self.mcp.send("evaluate", self.aimed(index, args)))
        };
        for (index, sent, pending) in (0..TABS).map(&mut send).collect::<Vec<_>>() {
            self.check_echo(index, self.receive("evaluate", pending, started), &sent);
        }
    }

    /// The next call on the tab must not wait for the cancelled one, or get its reply.
    pub(super) fn cancel(&mut self, index: usize) {
        let never = json!({ "text": self.unique().replace('.', "!"), "timeout_ms": 600_000 });
        let waiting = self.mcp.send("wait_for", self.aimed(index, never));
        self.read_key();
        waiting.cancel();
        self.echo(index);
    }

    pub(super) fn look(&mut self, index: usize) {
        let (tool, args, shows_mark) = match self.rng.u8(..27) {
            0..8 => ("snapshot", json!({}), true),
            8..14 => ("get", json!({ "what": "url" }), true),
            14..18 => ("get_content", json!({}), true),
            18..22 => ("find", json!({ "by": "role", "value": "heading" }), true),
            22..24 => ("get_network_log", json!({}), false),
            24..26 => ("get_console_log", json!({}), false),
            _ => ("screenshot", json!({ "max_edge": 400 }), false),
        };
        if let Some(answer) = self.on_tab(index, tool, args).done().filter(|_| shows_mark) {
            self.check_page(index, answer.text());
        }
    }

    pub(super) fn fill_and_click(&mut self, index: usize) {
        let disturbances = || self.ledger.disturbances.load(Ordering::SeqCst);
        let (calm, note) = (disturbances(), self.unique());
        let fill = json!({ "selector": "input", "value": note });
        if self.on_tab(index, "fill", fill).done().is_none() {
            return;
        }
        let before = self.pages.clicks(&self.tabs[index].prefix).len();
        let outcome = self.on_tab(index, "click", json!({ "selector": "button" }));
        let (least, most) = self.tabs[index].clicks.clone().into_inner();
        self.tabs[index].clicks = match outcome {
            Outcome::Done(_) => least + 1..=most + 1,
            Outcome::Unsure(_) => least..=most + 1,
            Outcome::Refused => least..=most,
        };
        let heard = self.pages.clicks(&self.tabs[index].prefix).split_off(before);
        // A page that was opened again between the two calls has an empty field.
        let is_right = |held: &String| *held == note || (held.is_empty() && disturbances() != calm);
        if let Some(answer) = outcome.done().filter(|_| !heard.iter().any(is_right)) {
            let said = answer.text();
            self.found(Finding::LostWrite, format!("the site heard {heard:?}, not {note}: {said}"));
        }
    }

    pub(super) fn navigate(&mut self, index: usize) {
        self.serial += 1;
        let mark = format!("{}{}.", self.tabs[index].prefix, self.serial);
        let url = self.pages.url(&mark, &mut self.rng);
        let outcome = self.on_tab(index, "navigate", json!({ "url": url }));
        if let Outcome::Done(answer) = &outcome
            && !answer.text().contains(&format!("Now at {url}"))
        {
            self.found(Finding::LostWrite, format!("navigate to {url} gave {}", answer.text()));
        }
        outcome.record(&mut self.tabs[index].marks, mark);
    }

    /// The page loops for ever, and a reload must get it back.
    pub(super) fn freeze(&mut self, index: usize) {
        self.ledger.disturbances.fetch_add(1, Ordering::SeqCst);
        self.call(
            "evaluate",
            self.aimed(index, json!({ "expression": "void setTimeout(() => { for (;;); })" })),
        );
        self.on_tab(index, "reload", json!({}));
        self.check_tab(index);
    }

    pub(super) fn switch(&mut self, index: usize) {
        let id = self.tabs[index].id.clone();
        self.current = self.call("switch_tab", json!({ "target_id": id })).done().map(|_| id);
        // A journal that fills to its bound would be taken for a leak.
        self.on_tab(index, "start_flow", json!({}));
    }

    fn check_tab(&self, index: usize) {
        self.check_page(index, &self.revive(index));
        let tab = &self.tabs[index];
        let heard = self.pages.clicks(&tab.prefix).len();
        if !tab.clicks.contains(&heard) {
            self.found(
                Finding::LostWrite,
                format!("{heard} clicks were heard, not {:?}", tab.clicks),
            );
        }
    }

    pub(super) fn check_tabs(&self) {
        self.list_tabs();
        (0..TABS).for_each(|index| self.check_tab(index));
    }
}
