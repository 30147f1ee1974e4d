//! Kills and stops processes of the soak's own home, by id, and checks at the end that none is left.

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tabwright_tests::{Process, Rig, Stopped, is_running, kill, processes_under};

use crate::PROFILES;
use crate::ledger::{Finding, Ledger};

/// A fourth end of Chrome within a minute ends its sessions by design, so each profile gets at most three in this time.
const RESTART_WINDOW: Duration = Duration::from_secs(75);
const EXIT_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Victim {
    Renderer,
    Chrome,
    Keeper,
    Daemon,
}

pub struct Faults<'a> {
    rig: &'a Rig,
    ledger: &'a Ledger,
    rng: fastrand::Rng,
    every: u64,
    daemon_spared_until: u64,
    next: u64,
    restarts: Vec<(&'static str, Instant)>,
    killed: BTreeMap<Victim, u32>,
    stopped: BTreeMap<Victim, u32>,
    /// Daemons and keepers, whose command lines do not name the home.
    seen: Vec<u32>,
}

pub fn daemon_pid(rig: &Rig) -> Option<u32> {
    let status = rig.cli(&["daemon", "status", "--json"]).stdout;
    serde_json::from_str::<serde_json::Value>(&status).ok()?["pid"].as_u64()?.try_into().ok()
}

/// Its parent is a keeper: an orphan, or a helper that has yet to `exec`, has another.
fn is_browser(process: &Process) -> bool {
    let parent = || {
        let mut ps = std::process::Command::new("ps");
        ps.args(["-ww", "-o", "command=", "-p", &process.parent.to_string()]).output()
    };
    !process.command.contains("--type=")
        && process.command.contains("--user-data-dir")
        && parent().is_ok_and(|ps| ps.stdout.trim_ascii().ends_with(b" keeper"))
}

impl<'a> Faults<'a> {
    pub fn new(
        rig: &'a Rig,
        ledger: &'a Ledger,
        rng: fastrand::Rng,
        every: u64,
        daemon_spared_until: u64,
    ) -> Self {
        let (restarts, killed, stopped, seen) = Default::default();
        Self {
            rig,
            ledger,
            rng,
            every,
            daemon_spared_until,
            next: every,
            restarts,
            killed,
            stopped,
            seen,
        }
    }

    pub fn strike_if_due(&mut self) {
        let due = self.next;
        if self.ledger.calls() < due {
            return;
        }
        self.next += self.rng.u64(self.every.div_ceil(2)..=self.every * 3 / 2);
        let mut rng = self.rng.fork();
        let profile = PROFILES[rng.usize(..PROFILES.len())];
        if rng.u8(..4) == 0 {
            let victim =
                [Victim::Renderer, Victim::Chrome, Victim::Keeper, Victim::Daemon][rng.usize(..4)];
            return self.stop_for_a_while(victim, profile, &mut rng);
        }
        // One fault in three is followed by another, which lands in the recovery from the first.
        for round in 0..if rng.u8(..3) == 0 { 2 } else { 1 } {
            std::thread::sleep(Duration::from_millis(round * rng.u64(..3000)));
            let victim = match rng.u8(..if due < self.daemon_spared_until { 6 } else { 12 }) {
                0..3 => Victim::Renderer,
                3..5 => Victim::Chrome,
                5 => Victim::Keeper,
                _ => Victim::Daemon,
            };
            self.strike(victim, profile, rng.usize(..));
        }
    }

    fn strike(&mut self, mut victim: Victim, profile: &'static str, choice: usize) {
        self.note_processes();
        self.restarts.retain(|(_, at)| at.elapsed() < RESTART_WINDOW);
        let restarts = self.restarts.iter().filter(|(of, _)| *of == profile).count();
        if matches!(victim, Victim::Chrome | Victim::Keeper) && restarts >= 3 {
            victim = Victim::Renderer;
        }
        if let Some(pid) = self.find(victim, profile, choice) {
            let ends_chrome = matches!(victim, Victim::Chrome | Victim::Keeper);
            self.restarts.extend(ends_chrome.then(|| (profile, Instant::now())));
            self.kill(victim, pid, profile);
        }
    }

    fn find(&self, victim: Victim, profile: &str, choice: usize) -> Option<u32> {
        let chrome = processes_under(&self.rig.home().join("profiles").join(profile));
        let browsers = chrome.iter().filter(|process| is_browser(process));
        let pids: Vec<u32> = match victim {
            Victim::Daemon => return daemon_pid(self.rig),
            Victim::Chrome => browsers.map(|browser| browser.pid).collect(),
            Victim::Keeper => browsers.map(|browser| browser.parent).collect(),
            Victim::Renderer => chrome
                .iter()
                .filter(|it| it.command.contains("--type=renderer"))
                .map(|renderer| renderer.pid)
                .collect(),
        };
        choice.checked_rem(pids.len()).map(|index| pids[index])
    }

    fn stop_for_a_while(&mut self, victim: Victim, profile: &str, rng: &mut fastrand::Rng) {
        let Some(pid) = self.find(victim, profile, rng.usize(..)) else { return };
        println!("{:>6} stopping {victim:?} {pid} of {profile}", self.ledger.calls());
        self.ledger.disturbances.fetch_add(1, Ordering::SeqCst);
        let _stopped = Stopped::new(pid);
        std::thread::sleep(Duration::from_millis(rng.u64(500..5000)));
        *self.stopped.entry(victim).or_default() += 1;
    }

    pub fn kill_daemon(&mut self) {
        if let Some(pid) = daemon_pid(self.rig) {
            self.kill(Victim::Daemon, pid, "the home");
        }
    }

    fn kill(&mut self, victim: Victim, pid: u32, of: &str) {
        println!("{:>6}  killing {victim:?} {pid} of {of}", self.ledger.calls());
        self.ledger.disturbances.fetch_add(1, Ordering::SeqCst);
        kill(pid);
        self.ledger.disturbances.fetch_add(1, Ordering::SeqCst);
        *self.killed.entry(victim).or_default() += 1;
    }

    pub fn note_processes(&mut self) {
        self.seen.retain(|pid| is_running(*pid));
        let keepers = self.rig.browsers().into_iter().filter(is_browser).map(|it| it.parent);
        self.seen.extend(keepers.chain(daemon_pid(self.rig)));
        self.seen.sort_unstable();
        self.seen.dedup();
    }

    /// Daemons and keepers hold locks, which shows even one that was never seen.
    pub fn check_none_is_left(&self) {
        let left = || {
            let named = processes_under(self.rig.home()).into_iter().map(|it| format!("{it:?}"));
            let seen = self.seen.iter().filter(|pid| is_running(**pid)).map(|pid| pid.to_string());
            let run = std::fs::read_dir(self.rig.home().join("run")).into_iter().flatten();
            let locked = run.flatten().map(|entry| entry.path()).filter(|path| {
                path.extension().is_some_and(|extension| extension == "lock")
                    && File::open(path).is_ok_and(|lock| lock.try_lock().is_err())
            });
            let holders = locked.map(|path| format!("the holder of {}", path.display()));
            named.chain(seen).chain(holders).collect::<Vec<_>>()
        };
        let started = Instant::now();
        while !left().is_empty() && started.elapsed() < EXIT_TIMEOUT {
            std::thread::sleep(Duration::from_millis(100));
        }
        left().iter().for_each(|process| self.ledger.report(Finding::ProcessLeft, process));
    }

    pub fn print(&self) {
        println!("Killed: {:?}\nStopped: {:?}", self.killed, self.stopped);
    }
}
