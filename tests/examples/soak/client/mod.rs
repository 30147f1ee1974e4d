//! One MCP client with a session of its own. It knows what every acknowledged call must have left behind.

mod browsing;
mod profile;
mod storing;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use serde_json::{Value, json};
use tabwright_tests::{Answer, Mcp, Pending, Rig};

use crate::PROFILES;
use crate::ledger::{Finding, Ledger};
use crate::pages::Pages;
use browsing::Tab;

const TABS: usize = 3;
/// A tab or session that fails every call for this long has hung.
const RECOVERY_TIMEOUT: Duration = Duration::from_secs(120);
/// Half of the calls that take a timeout are given this one, which must hold to within a second.
const TIMEOUT: Duration = Duration::from_secs(2);
/// The longest default, with the time that it gets for what it started.
const LONGEST_CALL: Duration = Duration::from_secs(61);
const TAKE_TIMEOUT: [&str; 7] =
    ["click", "fill", "navigate", "reload", "evaluate", "get", "new_tab"];
/// What a kill, a stop or a frozen page may cause.
const EXCUSED: [&str; 5] =
    ["connection_lost", "session_reconnecting", "session_recovering", "target_crashed", "timeout"];

/// Every text that a client sends or is shown starts with one of these.
static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"client\d+-").expect("a pattern"));

pub struct Client<'a> {
    mcp: Mcp,
    pages: &'a Pages,
    ledger: &'a Ledger,
    rng: fastrand::Rng,
    mark: String,
    profile: &'static str,
    serial: u64,
    tabs: Vec<Tab>,
    /// The current tab, unless a call that changes it was cut off.
    current: Option<String>,
    /// What each key may hold. A write that was cut off leaves more than one answer.
    values: BTreeMap<String, Vec<Value>>,
    checkpoints: Vec<String>,
    /// By origin: who may be signed in there.
    users: BTreeMap<String, Vec<Value>>,
    /// A reply has said that cookies may be lost.
    was_warned: Cell<bool>,
    /// The files that clicks are known to have downloaded.
    downloads: usize,
}

enum Outcome {
    Done(Answer),
    /// It is retryable, so it must have had no effect.
    Refused,
    /// It may or may not have happened.
    Unsure(String),
}

impl Outcome {
    fn done(self) -> Option<Answer> {
        if let Self::Done(answer) = self { Some(answer) } else { None }
    }

    /// Updates what something may be, after a call that sets it to `value`.
    fn record<T>(&self, possible: &mut Vec<T>, value: T) {
        match self {
            Self::Done(_) => *possible = vec![value],
            Self::Unsure(_) => possible.push(value),
            Self::Refused => {}
        }
    }
}

impl<'a> Client<'a> {
    pub fn open(
        number: u64,
        rig: &Rig,
        pages: &'a Pages,
        ledger: &'a Ledger,
        rng: fastrand::Rng,
    ) -> Self {
        let mut client = Self {
            mcp: rig.mcp(),
            pages,
            ledger,
            rng,
            mark: format!("client{number}-"),
            profile: PROFILES[number as usize % PROFILES.len()],
            serial: 0,
            tabs: Vec::new(),
            current: None,
            values: BTreeMap::new(),
            checkpoints: Vec::new(),
            users: BTreeMap::new(),
            was_warned: Cell::new(false),
            downloads: 0,
        };
        client.mcp.ok("open_session", json!({ "profile": client.profile }));
        client.open_first_tabs();
        client
    }

    pub fn work(&mut self, goes_on: &(dyn Fn() -> bool + Sync)) {
        self.unless_hung(|client| {
            while goes_on() {
                client.step();
            }
        });
    }

    pub fn check_everything(&mut self) {
        self.unless_hung(|client| {
            client.check_store();
            client.check_tabs();
            client.check_users();
            client.check_downloads();
        });
    }

    /// The harness panics at a call that has no reply in 150 s.
    fn unless_hung(&mut self, work: impl FnOnce(&mut Self)) {
        if catch_unwind(AssertUnwindSafe(|| work(self))).is_err() && !self.ledger.is_hopeless() {
            self.found(Finding::Hang, "it could not go on");
        }
    }

    fn step(&mut self) {
        let tab = self.rng.usize(..TABS);
        match self.rng.u16(..200) {
            0..30 => self.write_key(),
            30..50 => self.read_key(),
            50..56 => self.batch(),
            56 => self.checkpoint(),
            57 => self.freeze(tab),
            58 => self.download(tab),
            59..62 => self.change_user(tab),
            62..65 => self.check_users(),
            65..90 => self.echo(tab),
            90..96 => self.overlap(),
            96..150 => self.look(tab),
            150..170 => self.fill_and_click(tab),
            170..178 => self.navigate(tab),
            178..188 => self.switch(tab),
            188..196 => self.list_tabs(),
            196..199 => self.cancel(tab),
            _ => self.replace_tab(tab),
        }
    }

    /// A text that no other call has used.
    fn unique(&mut self) -> String {
        self.serial += 1;
        format!("{}{}.", self.mark, self.serial)
    }

    fn found(&self, finding: Finding, what: impl std::fmt::Display) {
        self.ledger.report(finding, format!("{} {what}", self.mark));
    }

    fn call(&self, tool: &str, mut args: Value) -> Outcome {
        let is_timed = TAKE_TIMEOUT.contains(&tool)
            && self.ledger.calls() > crate::CALLS_BEFORE_TIMEOUTS
            && self.ledger.calls().is_multiple_of(2);
        if is_timed {
            args["timeout_ms"] = json!(TIMEOUT.as_millis());
        }
        let (limit, sent) = (
            if is_timed { TIMEOUT + Duration::from_secs(1) } else { LONGEST_CALL },
            Instant::now(),
        );
        let answer = self.mcp.send(tool, args).wait();
        if sent.elapsed() > limit {
            self.found(
                Finding::Late,
                format!("{tool} took {:?}: {}", sent.elapsed(), answer.text()),
            );
        }
        self.judge(tool, answer, sent)
    }

    fn receive(&self, tool: &str, pending: Pending, sent: Instant) -> Outcome {
        self.judge(tool, pending.wait(), sent)
    }

    fn judge(&self, tool: &str, answer: Answer, sent: Instant) -> Outcome {
        self.was_warned.update(|warned| {
            warned || answer.meta["_warning"].to_string().contains("who is signed in")
        });
        let (whole, code) = (answer.whole(), answer.code());
        self.ledger.count(tool, if answer.is_error { &code } else { "ok" }, sent.elapsed());
        if answer.meta["_tool"] != tool || MARK.find_iter(&whole).any(|it| it.as_str() != self.mark)
        {
            self.found(Finding::WrongCaller, format!("{tool} gave {whole}"));
        }
        if !answer.is_error {
            return Outcome::Done(answer);
        }
        // The tab of a `new_tab` that was cut off closes by itself, also just after it has been listed.
        let was_closing = tool == "close_tab" && code == "target_not_found";
        if !EXCUSED.contains(&code.as_str()) && !was_closing {
            self.found(Finding::Other, format!("{tool} gave {}", answer.text()));
        }
        if code == "timeout" {
            println!("{:>6}  {tool}: {}", self.ledger.calls(), answer.json()["message"]);
        }
        // Failures are quick, and would otherwise use up the calls.
        std::thread::sleep(Duration::from_millis(200));
        if answer.json()["retryable"] == true { Outcome::Refused } else { Outcome::Unsure(code) }
    }

    /// Repeats `attempt` until it gives something.
    fn insist<T>(&self, what: &str, attempt: impl Fn() -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            if let Some(result) = attempt() {
                return result;
            }
            let has_hope = started.elapsed() < RECOVERY_TIMEOUT && !self.ledger.is_hopeless();
            assert!(has_hope, "{} never got {what}", self.mark);
        }
    }

    /// The JSON of a call that can be repeated.
    fn read(&self, tool: &str, args: Value) -> Value {
        self.insist(tool, || self.call(tool, args.clone()).done()).json()
    }
}
