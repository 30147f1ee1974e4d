//! MCP clients start their servers with few variables. This finds again those that a browser and ffmpeg need.

use std::fs;
use std::path::Path;

use super::Env;
use super::programs::usual_program_folders;

/// They say where the desktop is, and hold nothing secret.
const DESKTOP_VARIABLES: [&str; 7] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "XDG_SESSION_TYPE",
    "XDG_CURRENT_DESKTOP",
    "DBUS_SESSION_BUS_ADDRESS",
];
/// A client may start us through a shell, npx and npm's launcher.
const MAX_ANCESTORS: usize = 6;

pub fn complete_environment(env: &mut Env) {
    if let Some(home) = dirs::home_dir() {
        env.entry("HOME".into()).or_insert(home.to_string_lossy().into());
    }
    let mut path: Vec<_> = env.get("PATH").into_iter().flat_map(std::env::split_paths).collect();
    let more: Vec<_> = usual_program_folders(env).filter(|usual| !path.contains(usual)).collect();
    path.extend(more);
    if let Ok(path) = std::env::join_paths(path) {
        env.insert("PATH".into(), path.to_string_lossy().into());
    }
    // With any of them set, the others were left out on purpose.
    if !DESKTOP_VARIABLES.iter().any(|name| env.contains_key(*name)) {
        env.extend(desktop_of_client().unwrap_or_default());
    }
}

/// From the nearest of our ancestors that has a display. Only Linux has `/proc`, and only it needs them.
fn desktop_of_client() -> Option<Env> {
    let process = |pid: &u32| Path::new("/proc").join(pid.to_string());
    let parent = |pid: &u32| {
        let status = fs::read_to_string(process(pid).join("status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    };
    let desktop = |pid: u32| {
        let variables = fs::read(process(&pid).join("environ")).ok()?;
        let variables = String::from_utf8_lossy(&variables);
        let pairs = variables.split('\0').filter_map(|variable| variable.split_once('='));
        let wanted = pairs.filter(|(name, _)| DESKTOP_VARIABLES.contains(name));
        Some(wanted.map(|(name, value)| (name.into(), value.into())).collect::<Env>())
    };
    let ancestors = std::iter::successors(parent(&std::process::id()), parent);
    ancestors.take(MAX_ANCESTORS).filter_map(desktop).find(super::has_display)
}
