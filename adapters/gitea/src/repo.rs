//! Requests under `/{owner}/{repo}/issues/`.

use schemars::JsonSchema;
use serde::Deserialize;
use tabwright_sdk::{
    Error, ErrorKind, Result, bail,
    http::{self, Request, Response},
};

#[derive(Deserialize, JsonSchema)]
pub struct Repo {
    /// A user or an organization.
    owner: String,
    repo: String,
}

impl Repo {
    fn path(&self, rest: &str) -> Result<String> {
        Ok(format!("/{}/{}/issues/{rest}", http::segment(&self.owner)?, http::segment(&self.repo)?))
    }

    pub fn get(&self, rest: &str) -> Result<Request> {
        self.path(rest).map(http::get)
    }

    pub fn send(&self, request: Request) -> Result<Response> {
        let response = request.send()?;
        if response.url.split('?').next().is_some_and(|url| url.ends_with("/user/login")) {
            let error = Error::new(ErrorKind::LoginRequired, "the tab is not signed in to Gitea");
            return Err(error.hint(format_args!("Sign in at {}, then call again.", response.url)));
        }
        if response.status == 404 {
            let message =
                format!("Gitea has no {}/{}, or no such issue in it", self.owner, self.repo);
            return Err(Error::new(ErrorKind::SiteError, message)
                .hint("A private repository needs a signed-in tab."));
        }
        response.check()?;
        Ok(response)
    }

    /// Posts a form as Gitea's page does, and returns where that page would go next.
    pub fn submit(&self, rest: &str, fields: &[(&str, &str)]) -> Result<String> {
        // This page needs a login, so a lapsed one shows before anything is sent.
        let form = self.send(self.get("new")?)?;
        let Some(token) = between(form.text()?, "csrfToken: '", "'") else {
            bail!(UnexpectedReply, "{} has no CSRF token; this adapter knows Gitea 1.25", form.url);
        };

        #[derive(Deserialize)]
        struct Done {
            redirect: String,
        }
        let response =
            self.send(http::post(self.path(rest)?).header("x-csrf-token", token).form(fields))?;
        let Done { redirect } = response.json()?;
        let origin: Vec<_> = response.url.split('/').take(3).collect();
        Ok(if redirect.starts_with('/') { origin.join("/") + &redirect } else { redirect })
    }
}

pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}
