//! The person's desktop: whether there is one, and notifications on it.

use super::{Env, IS_MAC};
use crate::base::Result;

pub fn has_display(env: &Env) -> bool {
    let set = |name| env.get(name).is_some_and(|value| !value.is_empty());
    if IS_MAC { !set("SSH_CONNECTION") } else { set("DISPLAY") || set("WAYLAND_DISPLAY") }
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
