//! The `Emulation` domain.

use serde::Serialize;

use crate::cdp::Done;

commands! {
    "Emulation.setDeviceMetricsOverride" => SetDeviceMetricsOverride {
        width: u32,
        height: u32,
        device_scale_factor: f64,
        mobile: bool,
    } -> Done;
    "Emulation.clearDeviceMetricsOverride" => ClearDeviceMetricsOverride {} -> Done;
    "Emulation.setGeolocationOverride" => SetGeolocationOverride { latitude: f64, longitude: f64, accuracy: f64 } -> Done;
    "Emulation.clearGeolocationOverride" => ClearGeolocationOverride {} -> Done;
    "Emulation.setTouchEmulationEnabled" => SetTouchEmulationEnabled { enabled: bool, max_touch_points: u8 } -> Done;
    "Emulation.setUserAgentOverride" => SetUserAgentOverride { user_agent: String, accept_language: Option<String> } -> Done;
    "Emulation.setLocaleOverride" => SetLocaleOverride { locale: String } -> Done;
    "Emulation.setTimezoneOverride" => SetTimezoneOverride { timezone_id: String } -> Done;
    "Emulation.setEmulatedMedia" => SetEmulatedMedia { features: Vec<MediaFeature> } -> Done;
    "Emulation.setFocusEmulationEnabled" => SetFocusEmulationEnabled { enabled: bool } -> Done;
    "Emulation.setCPUThrottlingRate" => SetCpuThrottlingRate { rate: f64 } -> Done;
    "Emulation.setScrollbarsHidden" => SetScrollbarsHidden { hidden: bool } -> Done;
}

#[derive(Clone, Serialize)]
pub struct MediaFeature {
    pub name: &'static str,
    pub value: String,
}
