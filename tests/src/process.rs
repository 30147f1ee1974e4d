//! Finding and ending the processes that a test has started.

use std::process::Command;

#[derive(Clone, Debug)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    pub command: String,
}

fn living() -> Vec<Process> {
    let listing =
        Command::new("ps").args(["-axww", "-o", "pid=,ppid=,stat=,command="]).output().unwrap();
    let parse = |line: &str| {
        let mut words = line.split_whitespace();
        let (pid, parent) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        let is_zombie = words.next()?.starts_with('Z');
        (!is_zombie).then(|| Process { pid, parent, command: words.collect::<Vec<_>>().join(" ") })
    };
    String::from_utf8_lossy(&listing.stdout).lines().filter_map(parse).collect()
}

/// The processes whose command lines name `folder`, and their descendants.
pub fn processes_under(folder: &std::path::Path) -> Vec<Process> {
    let (mut found, mut others): (Vec<_>, Vec<_>) = living()
        .into_iter()
        .partition(|process| process.command.contains(folder.to_str().unwrap()));
    while let Some(at) =
        others.iter().position(|other| found.iter().any(|known| known.pid == other.parent))
    {
        found.push(others.swap_remove(at));
    }
    found
}

pub fn is_running(pid: u32) -> bool {
    living().iter().any(|process| process.pid == pid)
}

/// Sends SIGKILL. Only ever for a process that the test itself caused to start.
pub fn kill(pid: u32) {
    send_signal(pid, libc::SIGKILL);
}

/// Sends SIGTERM to a child that has not been waited for.
pub(crate) fn terminate(pid: u32) {
    send_signal(pid, libc::SIGTERM);
}

fn send_signal(pid: u32, signal: libc::c_int) {
    assert!(pid > 1);
    // SAFETY: kill has no memory preconditions.
    unsafe { libc::kill(pid as libc::pid_t, signal) };
}

/// A process that is stopped, as by Ctrl-Z or a debugger, until this is dropped.
pub struct Stopped(u32);

impl Stopped {
    pub fn new(pid: u32) -> Self {
        send_signal(pid, libc::SIGSTOP);
        Self(pid)
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        send_signal(self.0, libc::SIGCONT);
    }
}
