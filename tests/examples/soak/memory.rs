//! The first daemon's memory, once it has warmed up and again just before daemons start being killed.

use std::process::Command;

use crate::ledger::{Finding, Ledger};

const LEAST_WARM_UP: u64 = 1000;
/// A level is the median over this many calls, as one reading may catch a screenshot in flight.
const WINDOW: u64 = 200;
const SAMPLE_EVERY: u64 = 20;
const TOLERANCE: f64 = 0.1;

/// In KiB. Most of a daemon's resident memory is its code, which would hide a small leak. Only Linux tells them apart.
#[derive(Clone, Copy)]
struct Sample {
    calls: u64,
    resident: u64,
    heap: Option<u64>,
}

pub struct Memory {
    pid: u32,
    until: u64,
    samples: Vec<Sample>,
}

impl Memory {
    pub fn new(pid: u32, until: u64) -> Self {
        Self { pid, until, samples: Vec::new() }
    }

    pub fn sample(&mut self, calls: u64) {
        let last = self.samples.last().map_or(0, |sample| sample.calls);
        if calls >= self.until || calls < last + SAMPLE_EVERY {
            return;
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid)).ok();
        let field = |name: &str| {
            status.as_ref()?.split_once(name)?.1.split_whitespace().next()?.parse().ok()
        };
        let ask_ps = || {
            let ps = Command::new("ps").args(["-o", "rss=", "-p", &self.pid.to_string()]).output();
            String::from_utf8(ps.ok()?.stdout).ok()?.trim().parse().ok()
        };
        let Some(resident) = field("VmRSS:").or_else(ask_ps) else { return };
        let heap = field("RssAnon:");
        if calls / 500 > last / 500 {
            let heap = heap.map(|heap| format!(", {heap} of them heap")).unwrap_or_default();
            println!("{calls:>6}  the daemon holds {resident} KiB{heap}");
        }
        self.samples.push(Sample { calls, resident, heap });
    }

    fn level(&self, from: u64, part: fn(&Sample) -> Option<u64>) -> Option<f64> {
        let within = |sample: &&Sample| (from..from + WINDOW).contains(&sample.calls);
        let mut sizes: Vec<u64> = self.samples.iter().filter(within).filter_map(part).collect();
        sizes.sort_unstable();
        sizes.get(sizes.len() / 2).map(|size| *size as f64 / 1024.0)
    }

    pub fn judge(&self, ledger: &Ledger) {
        if self.until < 2 * LEAST_WARM_UP {
            return println!(
                "Memory is not judged: no daemon was spared for {} calls",
                2 * LEAST_WARM_UP
            );
        }
        // Rare calls, such as downloads, take many thousands of others to fill their lists.
        let warm_up = LEAST_WARM_UP.max(self.until / 4);
        let compare = |name: &str, part: fn(&Sample) -> Option<u64>| {
            let (early, late) =
                (self.level(warm_up, part)?, self.level(self.until - WINDOW, part)?);
            let growth = late / early - 1.0;
            let line = format!(
                "{name}: {early:.1} MiB after {warm_up} calls, {late:.1} MiB after {} ({:+.1}%)",
                self.until,
                100.0 * growth
            );
            match growth > TOLERANCE {
                true => ledger.report(Finding::Memory, line),
                false => println!("{line}"),
            }
            Some(())
        };
        compare("Heap", |sample| sample.heap);
        if compare("Resident", |sample| Some(sample.resident)).is_none() {
            ledger.report(Finding::Memory, "the first daemon did not last until it was measured");
        }
    }
}
