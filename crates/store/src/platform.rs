//! The store's Unix calls: files and folders that only their owner can reach. Core's `platform` passes them on.

use std::fs::{DirBuilder, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

/// Makes a folder, and any missing above it, owner-only.
pub fn make_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens for writing, and creates the file owner-only.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    options
}

/// Who may read, write and run a file, as `chmod` takes it.
pub fn permission_bits(file: &Metadata) -> u32 {
    file.mode() & 0o777
}
