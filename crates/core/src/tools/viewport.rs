//! Making a tab pass for another device, place or language.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::{Code, Error, Result};
use crate::pipeline::{Call, Reply, Tool};
use crate::tab::{Emulation, Geolocation, NetworkSpeed, Screen, Throttling};

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.0 Mobile/15E148 Safari/604.1";
const IPAD: &str = "Mozilla/5.0 (iPad; CPU OS 17_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.0 Mobile/15E148 Safari/604.1";
const ANDROID: &str = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version}.0.0.0 Mobile Safari/537.36";

/// Name, width, height, pixel ratio, and a mobile device's user agent.
const PRESETS: [(&str, u32, u32, f64, Option<&str>); 10] = [
    ("iphone-14", 390, 844, 3.0, Some(IPHONE)),
    ("iphone-15-pro", 393, 852, 3.0, Some(IPHONE)),
    ("iphone-se", 375, 667, 2.0, Some(IPHONE)),
    ("pixel-7", 412, 915, 2.625, Some(ANDROID)),
    ("galaxy-s23", 360, 780, 3.0, Some(ANDROID)),
    ("ipad-mini", 768, 1024, 2.0, Some(IPAD)),
    ("ipad-pro-11", 834, 1194, 2.0, Some(IPAD)),
    ("desktop-1280", 1280, 800, 2.0, None),
    ("desktop-1440", 1440, 900, 2.0, None),
    ("desktop-1920", 1920, 1080, 1.0, None),
];

pub fn preset_names() -> [&'static str; PRESETS.len()] {
    PRESETS.map(|preset| preset.0)
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "viewport",
        "Emulate a device, language, place or slow network in the tab. Settings add up until clear.",
        viewport,
    )
    .on_tab()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Scheme {
    Light,
    Dark,
}

// Only those that reveal nothing of the person's. A place is granted by emulating one.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Permission {
    Notifications,
    ClipboardRead,
}

async fn grant(call: &Call, granted: &[Permission]) -> Result<()> {
    let browser = call.session()?.browser()?;
    let denied = |why: &str, hint: &str| Err(Error::new(Code::PermissionDenied, why).hint(hint));
    if !browser.is_owned {
        return denied(
            "in the user's own browser, permissions are theirs to give",
            "Ask them to answer Chrome's prompt.",
        );
    } else if granted.contains(&Permission::ClipboardRead)
        && !super::clipboard::may_use_chromes(call)?
    {
        return denied(
            "this browser's clipboard is the user's own",
            "They can allow it with [clipboard] use_system in config.toml.",
        );
    }
    let origin = url::Url::parse(&call.tab()?.url())
        .ok()
        .map(|url| url.origin())
        .filter(url::Origin::is_tuple);
    let origin = origin
        .ok_or_else(|| Error::invalid("the tab is on no site").hint("Navigate to it first."))?;
    for (permission, name) in [
        (Permission::Notifications, "notifications"),
        (Permission::ClipboardRead, "clipboard-read"),
    ] {
        browser
            .set_permission(name, granted.contains(&permission), origin.ascii_serialization())
            .await?;
    }
    Ok(())
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Viewport {
    /// Such as iphone-14, pixel-7, ipad-mini or desktop-1440.
    preset: Option<String>,
    #[schemars(range(min = 1, max = 10000))]
    width: Option<u32>,
    #[schemars(range(min = 1, max = 10000))]
    height: Option<u32>,
    #[schemars(range(min = 0.25, max = 5))]
    dpr: Option<f64>,
    mobile: Option<bool>,
    touch: Option<bool>,
    user_agent: Option<String>,
    color_scheme: Option<Scheme>,
    locale: Option<String>,
    timezone: Option<String>,
    geolocation: Option<Geolocation>,
    offline: Option<bool>,
    /// 3g, slow-4g, fast-4g or none.
    network: Option<String>,
    #[schemars(range(min = 1, max = 20))]
    cpu_slowdown: Option<f64>,
    /// Granted to the tab's site. The others are taken back.
    permissions: Option<Vec<Permission>>,
    clear: bool,
}

async fn viewport(call: Call, args: Viewport) -> Result<Reply> {
    let tab = call.tab()?;
    let mut new = if args.clear { Emulation::default() } else { tab.emulation() };
    if let Some(name) = &args.preset {
        let unknown = || {
            Error::invalid(format!("there is no preset `{name}`"))
                .hint(format!("The presets are {}.", preset_names().join(", ")))
        };
        let (_, width, height, dpr, agent) = *PRESETS
            .iter()
            .find(|preset| preset.0.eq_ignore_ascii_case(&name.replace([' ', '_'], "-")))
            .ok_or_else(unknown)?;
        let version = call.session()?.browser()?.major_version.to_string();
        (new.screen, new.touch) =
            (Some(Screen { width, height, dpr, mobile: agent.is_some() }), agent.map(|_| true));
        new.user_agent = agent.map(|agent| agent.replace("{version}", &version));
    }
    if args.width.or(args.height).is_some() || args.dpr.is_some() || args.mobile.is_some() {
        // A side of 0 stays as the window has it.
        let old = new.screen.unwrap_or(Screen { width: 0, height: 0, dpr: 1.0, mobile: false });
        let (width, height) = (args.width.unwrap_or(old.width), args.height.unwrap_or(old.height));
        new.screen = Some(Screen {
            width,
            height,
            dpr: args.dpr.unwrap_or(old.dpr),
            mobile: args.mobile.unwrap_or(old.mobile),
        });
    }
    new.touch = args.touch.or(args.mobile).or(new.touch);
    new.user_agent = args.user_agent.or(new.user_agent);
    new.color_scheme = args
        .color_scheme
        .map(|scheme| if matches!(scheme, Scheme::Dark) { "dark" } else { "light" }.into())
        .or(new.color_scheme);
    new.locale = args.locale.or(new.locale);
    new.timezone = args.timezone.or(new.timezone);
    new.geolocation = args.geolocation.or(new.geolocation);
    new.offline = args.offline.unwrap_or(new.offline);
    let mut throttling = if args.clear { Throttling::default() } else { tab.throttling() };
    match args.network.map(|name| name.trim().to_lowercase().replace([' ', '_'], "-")).as_deref() {
        None => {}
        Some("offline") => new.offline = true,
        Some("none") => (throttling.network, new.offline) = (None, args.offline.unwrap_or(false)),
        Some(name) => throttling.network = Some(network_speed(name)?),
    }
    throttling.cpu_slowdown =
        args.cpu_slowdown.or(throttling.cpu_slowdown).filter(|rate| *rate > 1.0);
    if let Some(granted) = &args.permissions {
        grant(&call, granted).await?;
    }
    tab.emulate(new.clone()).await?;
    tab.throttle(throttling).await?;
    Ok(Reply::data(Settings { emulation: new, throttling }))
}

#[derive(Serialize)]
struct Settings {
    #[serde(flatten)]
    emulation: Emulation,
    #[serde(flatten)]
    throttling: Throttling,
}

fn network_speed(name: &str) -> Result<NetworkSpeed> {
    serde_json::from_value(name.into()).map_err(|_| {
        Error::invalid(format!("there is no network `{name}`"))
            .hint("Use 3g, slow-4g, fast-4g or none.")
    })
}
