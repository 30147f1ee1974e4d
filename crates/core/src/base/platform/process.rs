//! This process and its children: identity, groups, signals and pipes.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, ExitStatus};

use tokio::signal::unix::{SignalKind, signal};

pub fn is_root() -> bool {
    // SAFETY: geteuid has no preconditions.
    unsafe { libc::geteuid() == 0 }
}

/// This program, even if its file has been replaced since it started.
pub fn own_program() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    Ok(path
        .to_str()
        .and_then(|text| text.strip_suffix(" (deleted)"))
        .map_or(path.clone(), PathBuf::from))
}

/// An allocation past the limit ends the process. macOS does not enforce it.
pub fn limit_own_memory(bytes: u64) {
    let limit = rustix::process::Rlimit { current: Some(bytes), maximum: Some(bytes) };
    // It fails only if the limit is lower already.
    let _ = rustix::process::setrlimit(rustix::process::Resource::Data, limit);
}

/// Puts the child out of reach of our terminal and of signals to our process group.
pub fn detach(command: &mut Command) {
    // SAFETY: setsid is async-signal-safe.
    unsafe {
        command.pre_exec(|| checked(libc::setsid()).map(drop));
    }
}

/// Makes the child the leader of a new process group, so that [`kill_group`] ends all that it starts.
pub fn start_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Starts Chrome, and returns it with our two ends of its debugging pipe.
pub fn spawn_with_debugging_pipe(
    mut command: Command,
) -> io::Result<(Child, PipeWriter, PipeReader)> {
    let ((chrome_reads, to_chrome), (from_chrome, chrome_writes)) = (io::pipe()?, io::pipe()?);
    pass_debugging_pipe(&mut command, chrome_reads.as_raw_fd(), chrome_writes.as_raw_fd());
    Ok((command.spawn()?, to_chrome, from_chrome))
}

/// Gives the child the two ends on which Chrome expects its debugging pipe.
pub fn pass_debugging_pipe(command: &mut Command, reads: RawFd, writes: RawFd) {
    // SAFETY: fcntl and dup2 are async-signal-safe, and the caller keeps both ends open until the spawn.
    unsafe {
        command.pre_exec(move || {
            // Either end may itself be 3 or 4, so move both out of the way first.
            let reads = checked(libc::fcntl(reads, libc::F_DUPFD_CLOEXEC, 10))?;
            let writes = checked(libc::fcntl(writes, libc::F_DUPFD_CLOEXEC, 10))?;
            checked(libc::dup2(reads, 3))?;
            checked(libc::dup2(writes, 4)).map(drop)
        });
    }
}

fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Call it before any thread starts. glibc gives threads heaps of their own, and each keeps the most that it ever
/// held, so a process whose work moves between threads grows for hours.
pub fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: mallopt has no memory preconditions.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Hands freed memory back to the system. glibc keeps all that lies below a block which is still in use.
pub fn return_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: malloc_trim has no memory preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Kills a process group that we started.
pub fn kill_group(leader: u32) {
    if let Ok(group @ 2..) = libc::pid_t::try_from(leader) {
        // SAFETY: killpg has no memory preconditions.
        unsafe { libc::killpg(group, libc::SIGKILL) };
    }
}

/// The code that a shell would report, which is 128 and the signal's number if a signal ended the process.
pub fn shell_exit_code(status: ExitStatus) -> Option<i32> {
    status.code().or(status.signal().map(|signal| 128 + signal))
}

/// Asks for a larger buffer on a child's input. Only Linux has the setting, and it may refuse, which costs only speed.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn enlarge_pipe(pipe: &ChildStdin, bytes: usize) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, bytes);
}

/// Resolves at SIGTERM, SIGINT or SIGHUP.
pub async fn asked_to_quit() {
    let mut signals: Vec<_> =
        [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()]
            .into_iter()
            .flat_map(signal)
            .collect();
    if signals.is_empty() {
        return std::future::pending().await;
    }
    futures::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
}
