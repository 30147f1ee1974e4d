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
