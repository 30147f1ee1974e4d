//! A real Gitea on loopback, with one user. `./x setup` installs it.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tabwright_core::platform::is_root;

use crate::{Mcp, RUNTIME, Ran, eventually, repository};

/// Gitea refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Gitea {
    /// With no slash at the end.
    pub origin: String,
    /// An API token of [`Self::USER`], with every scope.
    pub token: String,
    server: Child,
    folder: tempfile::TempDir,
}

fn command(folder: &Path, words: &str) -> Command {
    let mut command = Command::new(folder.join("gitea"));
    command.arg("-w").arg(folder).arg("-c").arg(folder.join("app.ini")).args(words.split(' '));
    command.current_dir(folder).env("HOME", folder);
    if is_root() {
        command.uid(NOBODY).gid(NOBODY).env("USER", "nobody");
    }
    command
}

fn add_user(folder: &Path, name: &str) {
    let account =
        format!("--username {name} --password {} --email {name}@example.com", Gitea::PASSWORD);
    Ran::of(
        &mut command(folder, &format!("admin user create {account} --must-change-password=false")),
        "",
    )
    .ok();
}

impl Gitea {
    pub const USER: &str = "alice";
    /// Of every user.
    pub const PASSWORD: &str = "correct-horse-9";

    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path();
        // A copy, since another user may not be let into the checkout.
        let installed = repository().join(".tools/gitea/bin/gitea");
        std::fs::copy(&installed, path.join("gitea")).expect("Gitea is missing: run `./x setup`");
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let origin = format!("http://127.0.0.1:{port}");
        let settings = format!(
            "[server]\nHTTP_ADDR=127.0.0.1\nHTTP_PORT={port}\nROOT_URL={origin}/\nOFFLINE_MODE=true\nDISABLE_SSH=true\n\
             [database]\nDB_TYPE=sqlite3\nSQLITE_JOURNAL_MODE=MEMORY\n[security]\nINSTALL_LOCK=true\n\
             [cron.update_checker]\nENABLED=false\n[indexer]\nISSUE_INDEXER_TYPE=db\n[log]\nLEVEL=Error\n"
        );
        std::fs::write(path.join("app.ini"), settings).unwrap();
        if is_root() {
            for owned in [path, &path.join("app.ini")] {
                std::os::unix::fs::chown(owned, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }
        Ran::of(&mut command(path, "migrate"), "").ok();
        add_user(path, Self::USER);
        let words = format!(
            "admin user generate-access-token --username {} --token-name t --scopes all --raw",
            Self::USER
        );
        let token = Ran::of(&mut command(path, &words), "").ok().trim().to_owned();
        let server =
            command(path, "web").stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();

        let mut gitea = Self { origin, token, server, folder };
        eventually("Gitea answers", || {
            assert!(gitea.server.try_wait().unwrap().is_none(), "Gitea has ended");
            RUNTIME
                .block_on(async { crate::http().get(gitea.url("/api/healthz")).send().await })
                .is_ok()
        });
        gitea
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    pub fn add_user(&self, name: &str) {
        add_user(self.folder.path(), name);
    }

    /// A private repository of [`Self::USER`].
    pub fn add_repository(&self, name: &str) {
        self.api("POST", "/user/repos", json!({ "name": name, "private": true }));
    }

    /// Calls `/api/v1` as [`Self::USER`], and must succeed. A null `body` is not sent.
    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: Value) -> Value {
        let request =
            crate::http().request(method.parse().unwrap(), self.url(&format!("/api/v1{path}")));
        let request =
            if body.is_null() { request } else { request.json(&body) }.bearer_auth(&self.token);
        let reply =
            RUNTIME.block_on(async { request.send().await?.error_for_status()?.text().await });
        serde_json::from_str(&reply.unwrap()).unwrap_or_default()
    }

    /// Signs in through the form, in the agent's current tab.
    #[track_caller]
    pub fn sign_in(&self, agent: &Mcp, user: &str) {
        agent.go(&self.url("/user/login"));
        agent.fill("#user_name", user);
        agent.ok(
            "fill",
            json!({ "selector": "#password", "value": Self::PASSWORD, "submit": true }),
        );
        agent.ok("wait_for", json!({ "selector": ".dashboard", "timeout_ms": 45_000 }));
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
