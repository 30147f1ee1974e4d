//! Finding installed programs and browsers.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Env, IS_MAC, permission_bits};

/// A program by its path, or by its name on the environment's `PATH`.
pub fn find_program(name: &str, env: &Env) -> Option<PathBuf> {
    let runnable = |path: &PathBuf| {
        fs::metadata(path).is_ok_and(|m| m.is_file() && permission_bits(&m) & 0o111 != 0)
    };
    if name.contains('/') {
        return Some(PathBuf::from(name)).filter(runnable);
    }
    let folders = env.get("PATH").into_iter().flat_map(std::env::split_paths);
    folders
        .chain(usual_program_folders(env))
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(name))
        .find(runnable)
}

/// Where package managers put programs. Desktop apps start MCP servers with none of these on the `PATH`.
pub(super) fn usual_program_folders(env: &Env) -> impl Iterator<Item = PathBuf> {
    const SHARED: [&str; 7] = [
        "/usr/local/bin",
        "/usr/bin",
        "/bin",
        "/opt/homebrew/bin",
        "/opt/local/bin",
        "/home/linuxbrew/.linuxbrew/bin",
        "/snap/bin",
    ];
    let own = env
        .get("HOME")
        .map(|user| [".local/bin", ".nix-profile/bin"].map(|bin| Path::new(user).join(bin)));
    SHARED.into_iter().map(PathBuf::from).chain(own.into_iter().flatten())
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

/// Where the browser with this data folder looks for native messaging hosts. Brave on macOS looks in Chrome's.
pub fn native_host_folders(data_dir: &Path) -> Vec<PathBuf> {
    let is_brave_on_mac =
        data_dir.parent().is_some_and(|above| above.ends_with("Application Support/BraveSoftware"));
    let chromes = data_dir
        .ancestors()
        .nth(2)
        .filter(|_| is_brave_on_mac)
        .map(|support| support.join("Google/Chrome"));
    [data_dir.into()]
        .into_iter()
        .chain(chromes)
        .map(|dir| dir.join("NativeMessagingHosts"))
        .collect()
}
