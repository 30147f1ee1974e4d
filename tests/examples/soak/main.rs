//! `just soak`: many clients make mixed calls while the processes of one temporary home are killed.

mod client;
mod faults;
mod ledger;
mod memory;
mod pages;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use tabwright_tests::{RUNTIME, Rig};

use client::Client;
use faults::Faults;
use ledger::{Finding, Ledger};
use memory::Memory;
use pages::Pages;

const CLIENTS: u64 = 8;
/// Opening the first tabs must not fail.
const CALLS_BEFORE_TIMEOUTS: u64 = 100;
/// Two Chromes, so that half of the clients go on while the others recover.
const PROFILES: [&str; 2] = ["left", "right"];
/// The request log fills within the first calls, so that filling it is not taken for a leak.
const CONFIG: &str = "[network]\nbuffer_capacity = 10\n[checkpoints]\ninterval_seconds = 30\n";

#[derive(Parser)]
struct Options {
    #[arg(long, default_value_t = 10_000)]
    calls: u64,
    /// Fixes each client's choices and the faults, though not how they interleave
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The mean number of calls between two faults
    #[arg(long, default_value_t = 150, value_parser = clap::value_parser!(u64).range(1..))]
    fault_every: u64,
    /// The first daemon is not killed for this percentage of the calls, so that its memory can be compared
    #[arg(long, default_value_t = 75, value_parser = clap::value_parser!(u64).range(..=100))]
    spare_daemon: u64,
    /// Fail if the calls take longer
    #[arg(long, default_value_t = 60)]
    minutes: u64,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let (rig, pages, ledger) = (Rig::new().with_config(CONFIG), Pages::new(), Ledger::default());
    let mut rng = fastrand::Rng::with_seed(options.seed);
    println!("Seed {}: opening {CLIENTS} sessions in {}", options.seed, rig.home().display());
    let mut clients: Vec<_> = (0..CLIENTS)
        .map(|number| Client::open(number, &rig, &pages, &ledger, rng.fork()))
        .collect();
    let spared_until = options.calls * options.spare_daemon / 100;
    let mut faults = Faults::new(&rig, &ledger, rng.fork(), options.fault_every, spared_until);
    let mut memory = Memory::new(faults::daemon_pid(&rig).expect("a daemon"), spared_until);

    let (started, interrupted) = (Instant::now(), RUNTIME.spawn(tokio::signal::ctrl_c()));
    let is_cut_short = || {
        interrupted.is_finished() || started.elapsed() > Duration::from_secs(60 * options.minutes)
    };
    let goes_on = || ledger.calls() < options.calls && !is_cut_short() && !ledger.is_hopeless();
    std::thread::scope(|scope| {
        for client in &mut clients {
            scope.spawn(|| client.work(&goes_on));
        }
        scope.spawn(|| {
            while goes_on() {
                memory.sample(ledger.calls());
                std::thread::sleep(Duration::from_millis(20));
            }
        });
        while goes_on() {
            faults.strike_if_due();
            std::thread::sleep(Duration::from_millis(20));
        }
    });
    if ledger.calls() < options.calls {
        ledger.report(Finding::Other, format!("it stopped after {} calls", ledger.calls()));
    }
    println!("\n{} calls in {} s", ledger.calls(), started.elapsed().as_secs());

    // Whatever was acknowledged must come from the disk now.
    faults.kill_daemon();
    clients.iter_mut().filter(|_| !ledger.is_hopeless()).for_each(Client::check_everything);
    faults.note_processes();
    drop(clients);
    rig.cli(&["daemon", "stop"]).ok();
    faults.check_none_is_left();
    let log = std::fs::read_to_string(rig.home().join("run/daemon.log")).unwrap_or_default();
    for line in log.lines().filter(|line| line.contains("panicked")) {
        ledger.report(Finding::Other, line);
    }
    faults.print();
    memory.judge(&ledger);
    if ledger.print() {
        return ExitCode::SUCCESS;
    }
    let kept = tabwright_tests::binary().with_file_name("soak-daemon.log");
    if std::fs::write(&kept, log).is_ok() {
        println!("The daemon's log is in {}", kept.display());
    }
    ExitCode::FAILURE
}
