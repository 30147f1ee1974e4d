//! A browser from a snap, as Ubuntu's Chromium is. It cannot reach hidden folders, where our home usually is.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::base::platform::{self, Env};
use crate::base::{Error, Home, Result};

const SNAP_PROGRAMS: &str = "/snap/bin/";

/// The snap that `program` is, links to, or starts. Ubuntu's `chromium-browser` is a script that starts one.
fn snap_of(program: &Path) -> Option<String> {
    let mut start = Vec::new();
    File::open(program).ok()?.take(8192).read_to_end(&mut start).ok()?;
    let script = if start.starts_with(b"#!") { String::from_utf8_lossy(&start) } else { "".into() };
    let link = fs::read_link(program).unwrap_or_default();
    [program.to_string_lossy(), link.to_string_lossy(), script].iter().find_map(|text| {
        let is_in_name = |c: &char| c.is_ascii_alphanumeric() || *c == '-';
        let name: String =
            text.split_once(SNAP_PROGRAMS)?.1.chars().take_while(is_in_name).collect();
        Some(name).filter(|name| !name.is_empty())
    })
}

/// A folder of the snap's own that stands in for `home`. `None` unless `program` is a snap that cannot reach `home`.
pub(super) fn folder_for(program: &Path, env: &Env, home: &Home) -> Option<PathBuf> {
    let (snap, user) = (snap_of(program)?, Path::new(env.get("HOME")?).canonicalize().ok()?);
    let inside = home.path().strip_prefix(&user).ok();
    if inside.is_some_and(|inside| !inside.to_string_lossy().starts_with('.')) {
        return None;
    }
    let which_home = hex::encode(&Sha256::digest(home.path().as_os_str().as_encoded_bytes())[..4]);
    Some(user.join("snap").join(snap).join("common").join(format!("tabwright-{which_home}")))
}

/// Moves a profile into the snap's `folder`, and leaves a link by which it is still listed and found.
pub(super) fn move_profile(profile: &Path, folder: &Path) -> Result<PathBuf> {
    let moved = folder.join("profiles").join(profile.file_name().unwrap_or_default());
    if !profile.is_symlink() {
        platform::make_private_dir(&moved).map_err(Error::io("create", &moved))?;
        if profile.exists() {
            fs::rename(profile, &moved).map_err(Error::io("move a profile to", &moved))?;
        }
        platform::symlink(&moved, profile).map_err(Error::io("create", profile))?;
    }
    fs::read_link(profile).map_err(Error::io("follow", profile))
}
