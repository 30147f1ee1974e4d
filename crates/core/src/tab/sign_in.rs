//! HTTP sign-ins. Chrome keeps what a server has accepted, and sends it from then on.

use std::collections::HashSet;
use std::sync::Arc;

use zeroize::Zeroizing;

use super::Tab;
use crate::base::Result;
use crate::cdp::Cdp;
use crate::cdp::fetch::{AuthAnswer, AuthEvent, ContinueWithAuth};

pub(crate) struct SignIn {
    pub(super) origin: String,
    username: String,
    password: Zeroizing<String>,
    /// A request that is challenged again has had them refused.
    answered: HashSet<String>,
}

/// The tab answers challenges for as long as this lives.
pub(crate) struct SigningIn(Arc<Tab>);

impl Drop for SigningIn {
    fn drop(&mut self) {
        *self.0.sign_in.lock() = None;
        drop(self.0.send_patterns());
    }
}

impl Tab {
    pub(crate) async fn offer_credentials(
        self: &Arc<Self>,
        origin: String,
        username: String,
        password: Zeroizing<String>,
    ) -> Result<SigningIn> {
        *self.sign_in.lock() =
            Some(SignIn { origin, username, password, answered: HashSet::new() });
        let offer = SigningIn(self.clone());
        self.apply_interceptors().await.map(|()| offer)
    }

    /// Only the origin that the credentials are for gets them, wherever a redirect leads.
    pub(super) fn answer_challenge(&self, cdp: &Cdp, event: AuthEvent) {
        let AuthEvent::AuthRequired { request_id, auth_challenge: challenge } = event;
        let mut sign_in = self.sign_in.lock();
        let own = sign_in
            .as_mut()
            .filter(|own| challenge.source == "Server" && challenge.origin == own.origin);
        let auth_challenge_response = match own {
            None => AuthAnswer::Default,
            Some(own) if own.answered.contains(&request_id) => AuthAnswer::CancelAuth,
            Some(own) => {
                own.answered.insert(request_id.clone());
                AuthAnswer::ProvideCredentials {
                    username: own.username.clone(),
                    password: own.password.to_string(),
                }
            }
        };
        cdp.post(ContinueWithAuth { request_id, auth_challenge_response });
    }
}
