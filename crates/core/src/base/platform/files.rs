//! Who may reach a file, and links.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

/// Sockets go only where no other user can reach or swap them.
pub fn require_private(dir: &Path) -> io::Result<()> {
    let found = fs::symlink_metadata(dir)?;
    // SAFETY: geteuid has no preconditions.
    if !found.is_dir() || found.uid() != unsafe { libc::geteuid() } {
        return Err(io::Error::other("it is a link, or belongs to another user"));
    }
    if found.mode() & 0o077 != 0 {
        fs::set_permissions(dir, Permissions::from_mode(0o700))?;
    }
    Ok(())
}

pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// How much more this user can write to the disk that holds `path`.
pub fn free_bytes(path: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(path)?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// The open file that a path such as `/dev/stdout` or `/dev/fd/63` stands for in this process, and whether it is
/// for writing. In any other process the same path means another file.
pub fn own_descriptor(path: &str) -> Option<(fs::File, bool)> {
    let standard =
        ["/dev/stdin", "/dev/stdout", "/dev/stderr"].iter().position(|name| *name == path);
    let numbered = || {
        ["/dev/fd/", "/proc/self/fd/"]
            .iter()
            .find_map(|folder| path.strip_prefix(folder)?.parse().ok())
    };
    let number: usize = standard.or_else(numbered)?;
    // SAFETY: fcntl fails on a number that is not open, and otherwise gives a new descriptor that only we own.
    let file: fs::File = unsafe {
        let copy = libc::fcntl(number.try_into().ok()?, libc::F_DUPFD_CLOEXEC, 0);
        (copy >= 0).then(|| std::os::fd::FromRawFd::from_raw_fd(copy))?
    };
    // A terminal is open both ways.
    let is_read_only = rustix::fs::fcntl_getfl(&file).ok()? & rustix::fs::OFlags::RWMODE
        == rustix::fs::OFlags::RDONLY;
    Some((file, number != 0 && !is_read_only))
}
