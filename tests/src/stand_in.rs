//! The stand-ins for remote sites in `tests/sites`, which Chrome reaches under the sites' own host names.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::{RUNTIME, Rig, repository};

pub struct StandIn {
    about: Value,
    server: Child,
    _certificate: tempfile::TempDir,
}

impl StandIn {
    pub fn start(site: &str) -> Self {
        let certificate = tempfile::tempdir().unwrap();
        let mut node = Command::new("node");
        node.arg(repository().join("tests/sites/server.js")).arg(site).arg(certificate.path());
        let mut server = node
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("the stand-ins need Node.js");
        let line = BufReader::new(server.stdout.take().unwrap()).lines().next();
        let about = serde_json::from_str(
            &line.expect("the stand-in did not start: run `./x setup`").unwrap(),
        )
        .unwrap();
        Self { about, server, _certificate: certificate }
    }

    /// A home whose Chrome finds the site's hosts at the stand-in, and finds no other host at all.
    pub fn rig(&self) -> Rig {
        let hosts =
            self.about["hosts"].as_array().unwrap().iter().map(|host| host.as_str().unwrap());
        let rules: String =
            hosts.map(|host| format!("MAP {host} 127.0.0.1:{}, ", self.about["port"])).collect();
        let args = json!([
            format!("--host-resolver-rules={rules}MAP * ~NOTFOUND"),
            format!(
                "--ignore-certificate-errors-spki-list={}",
                self.about["spki"].as_str().unwrap()
            ),
            "--no-proxy-server",
            "--enable-features=WebMCP",
        ]);
        let rig = Rig::new().with_config(&format!("[browser]\nargs = {args}\n"));
        rig.with_env("ANTHROPIC_BASE_URL", &self.control_url("")).with_env("ANTHROPIC_API_KEY", "")
    }

    fn control_url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.about["controlPort"])
    }

    pub fn control(&self, path: &str, body: Value) -> Value {
        RUNTIME
            .block_on(async {
                crate::http().post(self.control_url(path)).json(&body).send().await?.json().await
            })
            .unwrap()
    }

    /// Sets fields of its `world`, and returns that with the site's `state`. No contract may have been breached.
    #[track_caller]
    pub fn set(&self, changes: Value) -> Value {
        let world = self.control("/world", changes);
        assert_eq!(world["breaches"], json!([]));
        world
    }

    #[track_caller]
    pub fn world(&self) -> Value {
        self.set(json!({}))
    }

    /// The requests, other than preflights, whose addresses start with `prefix`.
    pub fn seen(&self, prefix: &str) -> Vec<Value> {
        let wanted = |request: &&Value| {
            request["method"] != "OPTIONS" && request["url"].as_str().unwrap().starts_with(prefix)
        };
        self.world()["seen"].as_array().unwrap().iter().filter(wanted).cloned().collect()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
