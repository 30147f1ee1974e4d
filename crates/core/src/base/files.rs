//! Which files a call may read and write.

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use super::file_roots::{FileRoots, is_inside};
use super::{Caller, Code, Config, Error, Home, Result};

/// The files of one caller, under one config.
pub struct FileAccess<'a> {
    pub(crate) caller: &'a Caller,
    pub(crate) config: &'a Config,
    pub(crate) home: &'a Home,
}

impl FileAccess<'_> {
    /// An existing file that the caller may hand to a page.
    pub fn readable(&self, path: &str) -> Result<PathBuf> {
        let path = self.permitted(path)?;
        if path.exists() {
            return Ok(path);
        }
        let roots = FileRoots::of(self.caller, self.config);
        let base = roots.base().filter(|_| !self.caller.is_user).unwrap_or(&self.caller.cwd);
        Err(Error::new(Code::FileNotFound, format!("{} does not exist", path.display()))
            .hint(format!("A relative path starts at {}.", base.display())))
    }

    /// Checks where a tool that destroys nothing is to save. Only a file with one of its own `endings` may be replaced.
    pub fn check_output(&self, path: &str, endings: &[&str]) -> Result<()> {
        let real = self.permitted(path)?;
        let is_own =
            |ending: &&str| real.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
        if self.caller.is_user || !real.exists() || endings.iter().any(is_own) {
            return Ok(());
        }
        let why = format!(
            "{} exists, and is not a file of the kind that this tool may overwrite",
            real.display()
        );
        Err(Error::new(Code::FileAccessDenied, why)
            .hint(format!("Use a name that ends in .{}.", endings[0])))
    }

    /// Writes an owner-only file for the caller, with any folders that it needs.
    pub fn write(&self, path: &str, data: &[u8]) -> Result<PathBuf> {
        let path = self.permitted(path)?;
        fs::create_dir_all(path.parent().unwrap_or(&path)).map_err(Error::io("write", &path))?;
        replace(&path, data)?;
        Ok(path)
    }

    /// The real location of `path`, if the caller may use it. It need not exist yet.
    pub fn permitted(&self, path: &str) -> Result<PathBuf> {
        let denied = |why: String| Error::new(Code::FileAccessDenied, why);
        let locate = |full: PathBuf| {
            resolve(&full).ok_or_else(|| {
                denied(format!("{path} goes through a broken link")).hint("Give the real path.")
            })
        };
        let mut real = locate(self.caller.path(Path::new(path)))?;
        if self.caller.is_user {
            return Ok(real);
        }
        let roots = FileRoots::of(self.caller, self.config);
        if Path::new(path).is_relative() && !path.starts_with("~/") && !roots.contain(&real) {
            real = locate(roots.base().unwrap_or(&self.caller.cwd).join(path))?;
        }
        if is_inside(&real, self.home.path()) {
            return Err(denied(format!("{path} is in tabwright's own folder"))
                .hint("Use a file outside it."));
        }
        if roots.contain(&real) {
            return roots.make_output_folder_for(&real).map(|()| real);
        }
        let usable = roots.base().map(|base| format!("Use a path in {}. ", base.display()));
        Err(denied(format!("{} is outside the folders that tabwright may use", real.display()))
            .hint(
                usable.unwrap_or_default()
                    + "The user can add a folder to [files] roots in config.toml.",
            ))
    }
}

/// Writes an owner-only file. If that fails, as on a full disk, the file that was there is as it was.
pub fn replace(path: &Path, data: &[u8]) -> Result<()> {
    let write = || {
        // A device or a named pipe cannot be replaced.
        if path.exists() && !path.is_file() {
            return fs::OpenOptions::new().write(true).open(path)?.write_all(data);
        }
        let mut draft = draft_of(path)?;
        draft.as_file_mut().write_all(data)?;
        draft.persist(path).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(Error::io("write", path))
}

/// A file beside `path`, which takes its place once it is whole.
pub(crate) fn draft_of(path: &Path) -> std::io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().prefix(".tabwright-").tempfile_in(path.parent().unwrap_or(path))
}

/// Follows every link in the part of `path` that exists. `None` for a dangling link, which a write would follow.
pub(super) fn resolve(path: &Path) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            Component::CurDir => {}
            _ => real.push(part),
        }
        if real.is_symlink() {
            real = real.canonicalize().ok()?;
        }
    }
    Some(real)
}
