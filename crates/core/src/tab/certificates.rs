//! Sites that the user allows to have a bad certificate. Chrome can only trust all, or ask about each request.
//! Asking is deprecated, but its only successor trusts every site.

use url::Url;

use super::Tab;
use crate::base::config::domains::Domain;
use crate::cdp::{Cdp, security};
use crate::page::NavigationFailure;

impl Tab {
    /// Takes over the config's list, which may have changed since the tab was made.
    pub(crate) fn allow_invalid_certificates(&self, sites: &[Domain]) {
        *self.settings.invalid_certificates.lock() = sites.into();
        if let Some(page) = self.attached() {
            page.targets().iter().for_each(|cdp| self.watch_certificates(cdp));
        }
    }

    pub(super) fn watch_certificates(&self, cdp: &Cdp) {
        if !self.settings.invalid_certificates.lock().is_empty() {
            cdp.post(security::Enable {});
            cdp.post(security::AskAboutCertificates { is_on: true });
        }
    }

    pub(super) fn judge_certificate(&self, cdp: &Cdp, event: security::Event) {
        let security::Event::CertificateError { event_id, error_type, url } = event;
        let sites = self.settings.invalid_certificates.lock().clone();
        let is_allowed =
            Url::parse(&url).is_ok_and(|url| sites.iter().any(|site| site.allows(&url)));
        if let Some(page) = self.attached().filter(|page| !is_allowed && page.is_navigating()) {
            page.note_refused_certificate(NavigationFailure {
                url,
                net_error: Some(format!("net::{error_type}")),
            });
        }
        let action = if is_allowed { "continue" } else { "cancel" };
        cdp.post(security::HandleCertificateError { event_id, action });
    }
}
