//! The `Security` domain.

use crate::cdp::Done;

commands! {
    "Security.enable" => Enable {} -> Done;
    "Security.setOverrideCertificateErrors" => AskAboutCertificates { #[serde(rename = "override")] is_on: bool } -> Done;
    /// `action` is `continue` or `cancel`.
    "Security.handleCertificateError" => HandleCertificateError { event_id: i64, action: &'static str } -> Done;
}

events! { Event:
    "Security.certificateError" => CertificateError {
        event_id: i64,
        error_type: String,
        #[serde(rename = "requestURL")]
        url: String,
    }
}
