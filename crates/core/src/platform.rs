//! Everything that differs between Linux and macOS, or needs the C library.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, OpenOptions};
use std::io;
use std::os::fd::RawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A process's environment. Calls bring their caller's.
pub type Env = BTreeMap<String, String>;

pub const IS_MAC: bool = cfg!(target_os = "macos");

pub fn is_root() -> bool {
    // SAFETY: geteuid has no preconditions.
    unsafe { libc::geteuid() == 0 }
}

pub fn has_display(env: &Env) -> bool {
    let set = |name| env.get(name).is_some_and(|value| !value.is_empty());
    if IS_MAC { !set("SSH_CONNECTION") } else { set("DISPLAY") || set("WAYLAND_DISPLAY") }
}

pub fn make_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Sockets go only where no other user can reach or swap them.
pub fn require_private(dir: &Path) -> io::Result<()> {
    let found = fs::symlink_metadata(dir)?;
    // SAFETY: geteuid has no preconditions.
    if !found.is_dir() || found.uid() != unsafe { libc::geteuid() } {
        return Err(io::Error::other("it is a link, or belongs to another user"));
    }
    if found.mode() & 0o077 != 0 {
        fs::set_permissions(dir, fs::Permissions::from_mode(0o700))?;
    }
    Ok(())
}

/// Opens for writing, and creates the file owner-only.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    options
}

/// Binds or connects to a Unix socket whose path may be longer than a socket address can hold.
pub fn with_short_path<T>(
    socket: &Path,
    open: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let (Some(folder), Some(name)) = (socket.parent(), socket.file_name()) else {
        return open(socket);
    };
    if socket.as_os_str().len() < 100 {
        return open(socket);
    }
    let detour = tempfile::Builder::new()
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in("/tmp")?;
    let link = detour.path().join("run");
    std::os::unix::fs::symlink(folder, &link)?;
    open(&link.join(name))
}

/// This program, even if its file has been replaced since it started.
pub fn own_program() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    Ok(path
        .to_str()
        .and_then(|text| text.strip_suffix(" (deleted)"))
        .map_or(path.clone(), PathBuf::from))
}

/// Puts the child out of reach of our terminal and of signals to our process group.
pub fn detach(command: &mut Command) {
    // SAFETY: setsid is async-signal-safe.
    unsafe {
        command.pre_exec(|| checked(libc::setsid()).map(drop));
    }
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

/// Kills a process group that we started.
pub fn kill_group(leader: u32) {
    if let Ok(group @ 2..) = libc::pid_t::try_from(leader) {
        // SAFETY: killpg has no memory preconditions.
        unsafe { libc::killpg(group, libc::SIGKILL) };
    }
}

/// A program by its path, or by its name on the environment's `PATH`.
pub fn find_program(name: &str, env: &Env) -> Option<PathBuf> {
    let runnable =
        |path: &PathBuf| fs::metadata(path).is_ok_and(|m| m.is_file() && m.mode() & 0o111 != 0);
    if name.contains('/') {
        return Some(PathBuf::from(name)).filter(runnable);
    }
    // Desktop apps start MCP servers with a bare PATH.
    let folders = env.get("PATH").map_or("", String::as_str).split(':');
    folders
        .chain(["/usr/local/bin", "/usr/bin", "/opt/homebrew/bin", "/snap/bin"])
        .filter(|folder| folder.starts_with('/'))
        .map(|folder| Path::new(folder).join(name))
        .find(runnable)
}

/// A browser that we can drive.
struct Brand {
    programs: &'static [&'static str],
    mac_app: &'static str,
    linux_data: &'static str,
    mac_data: &'static str,
}

const BRANDS: [Brand; 4] = [
    Brand {
        programs: &["google-chrome", "google-chrome-stable", "/opt/google/chrome/chrome"],
        mac_app: "Google Chrome",
        linux_data: "google-chrome",
        mac_data: "Google/Chrome",
    },
    Brand {
        programs: &["chromium", "chromium-browser"],
        mac_app: "Chromium",
        linux_data: "chromium",
        mac_data: "Chromium",
    },
    Brand {
        programs: &["microsoft-edge", "microsoft-edge-stable"],
        mac_app: "Microsoft Edge",
        linux_data: "microsoft-edge",
        mac_data: "Microsoft Edge",
    },
    Brand {
        programs: &["brave-browser", "brave"],
        mac_app: "Brave Browser",
        linux_data: "BraveSoftware/Brave-Browser",
        mac_data: "BraveSoftware/Brave-Browser",
    },
];

pub fn find_browser(env: &Env) -> Option<PathBuf> {
    let user = env.get("HOME").map_or("", String::as_str);
    BRANDS.iter().find_map(|brand| {
        let app =
            |root: &str| format!("{root}/Applications/{0}.app/Contents/MacOS/{0}", brand.mac_app);
        let apps = if IS_MAC { vec![app(""), app(user)] } else { Vec::new() };
        let mut names = apps.iter().map(String::as_str).chain(brand.programs.iter().copied());
        names.find_map(|name| find_program(name, env))
    })
}

/// Where each browser keeps a person's everyday profile.
pub fn everyday_data_dirs(env: &Env) -> Vec<PathBuf> {
    let Some(user) = env.get("HOME").map(Path::new) else { return Vec::new() };
    let config = env.get("XDG_CONFIG_HOME").map_or_else(|| user.join(".config"), PathBuf::from);
    let dir = |brand: &Brand| match IS_MAC {
        true => user.join("Library/Application Support").join(brand.mac_data),
        false => config.join(brand.linux_data),
    };
    BRANDS.iter().map(dir).collect()
}

/// Shows a notification on the desktop that `env` belongs to. The error is why not.
#[cfg(not(target_os = "macos"))]
pub async fn notify(env: &Env, title: &str, message: &str, is_urgent: bool) -> Result<(), String> {
    const SERVICE: &str = "org.freedesktop.Notifications";
    let by_runtime_dir = env.get("XDG_RUNTIME_DIR").map(|dir| format!("unix:path={dir}/bus"));
    let address = env
        .get("DBUS_SESSION_BUS_ADDRESS")
        .cloned()
        .or(by_runtime_dir)
        .ok_or("this is not a desktop session")?;
    let show = async {
        let bus = zbus::connection::Builder::address(address.as_str())?.build().await?;
        // Servers read the message as markup.
        let message = message.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let hints = std::collections::HashMap::from([(
            "urgency",
            zbus::zvariant::Value::U8(1 + u8::from(is_urgent)),
        )]);
        let notification =
            ("tabwright", 0u32, "", title, message, Vec::<&str>::new(), hints, -1i32);
        bus.call_method(
            Some(SERVICE),
            "/org/freedesktop/Notifications",
            Some(SERVICE),
            "Notify",
            &notification,
        )
        .await
    };
    show.await
        .map(drop)
        .map_err(|cause| format!("no notification service answers on the session bus ({cause})"))
}

/// Shows a notification on the desktop that `env` belongs to. The error is why not.
#[cfg(target_os = "macos")]
pub async fn notify(env: &Env, title: &str, message: &str, _is_urgent: bool) -> Result<(), String> {
    if !has_display(env) {
        return Err("this is not a desktop session".into());
    }
    // The text goes in as arguments, so it is never read as script.
    let script =
        "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
    let ran = tokio::process::Command::new("/usr/bin/osascript")
        .args(["-e", script, "--", title, message])
        .output()
        .await;
    let output = ran.map_err(|cause| cause.to_string())?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).trim().into())
    }
}
