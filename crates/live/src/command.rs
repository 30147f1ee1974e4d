//! `tabwright watch`. It makes the key itself and tells the daemon only a digest, so no reply or log can hold the key.

use serde_json::{Value, json};
use tabwright_core::{Caller, Output, Result, platform};

use crate::admission::{KEY_LIFETIME, digest, random_token};

pub const TOOL: &str = "watch";

#[derive(clap::Args)]
pub struct WatchCommand {
    /// Only print the link
    #[arg(long)]
    no_open: bool,
    /// Print the link as JSON, and open nothing
    #[arg(long)]
    json: bool,
    /// Listen on this port of 127.0.0.1, as for an SSH tunnel
    #[arg(long)]
    port: Option<u16>,
}

impl WatchCommand {
    /// `call` runs a tool in the daemon. Returns what to print.
    pub async fn run<F: Future<Output = Output>>(
        self,
        session: Option<&String>,
        call: impl FnOnce(&'static str, Value) -> F,
    ) -> Result<String> {
        let key = random_token()?;
        let asked =
            json!({ "key_digest": digest(&key), "port": self.port, "first_session": session });
        let output = call(TOOL, asked).await;
        let port = output.value()["port"].take();
        output.error.map_or(Ok(()), Err)?;
        let first = session.map(|id| format!("&session={id}")).unwrap_or_default();
        let url = format!("http://127.0.0.1:{port}/?key={key}{first}");
        if self.json {
            return Ok(json!({ "url": url }).to_string());
        }
        let has_display = platform::has_display(&Caller::here(String::new(), true).env);
        if !self.no_open && has_display && open::that_detached(&url).is_ok() {
            return Ok(format!(
                "Opening the live view. If no page appears, open this link:\n{url}"
            ));
        }
        Ok(format!(
            "Open this link. It works once, within {} minutes:\n{url}\n\
             From another machine, first run: ssh -N -L {port}:127.0.0.1:{port} THIS_HOST",
            KEY_LIFETIME.as_secs() / 60
        ))
    }
}
