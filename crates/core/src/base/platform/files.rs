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

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}
