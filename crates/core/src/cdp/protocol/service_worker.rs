//! The `ServiceWorker` domain.

use crate::cdp::Done;

commands! {
    /// Chrome then reports every registration of the profile, and each new one.
    "ServiceWorker.enable" => Enable {} -> Done;
}

received! {
    Registration { #[serde(rename = "scopeURL")] scope: String, is_deleted: bool }
}

events! { Event:
    "ServiceWorker.workerRegistrationUpdated" => RegistrationsUpdated { registrations: Vec<Registration> }
}
