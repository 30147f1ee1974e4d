//! The tabwright binary: the command line, the MCP server and the daemon, around one service.

mod audit;
mod cli;
mod daemon;
mod demo;
mod dialect;
mod doctor;
mod mcp;
mod reference;
mod setup;

use std::process::ExitCode;
use std::sync::Arc;

use tabwright_core::Extension;

/// Everything beyond core. Removing an extension is removing its line.
fn extensions() -> Vec<Arc<dyn Extension>> {
    vec![
        // First, so that no other looks at a page while a person has it.
        Arc::new(tabwright_live::Live::default()),
        Arc::new(tabwright_inspect::Inspect::default()),
        Arc::new(tabwright_vault::Vault::default()),
        Arc::new(tabwright_privacy::Privacy::default()),
        Arc::new(tabwright_site_intel::SiteIntel::default()),
        Arc::new(tabwright_recorder::Recorder::default()),
        Arc::new(tabwright_flows::Flows::default()),
        Arc::new(tabwright_relay::Relay),
    ]
}

fn main() -> ExitCode {
    // The keeper stays small: no runtime, no logs, no argument parser.
    if std::env::args_os().nth(1).is_some_and(|verb| verb == "keeper") {
        return tabwright_core::browser::keeper::run()
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    if std::env::args_os().nth(1).is_some_and(|verb| verb == tabwright_core::READ_PDF_VERB) {
        return tabwright_core::read_pdf_from_stdin()
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    tabwright_relay::host::main().unwrap_or_else(cli::main)
}

/// Logs go to stderr, as stdout carries results. `TABWRIGHT_LOG` takes a level or a `tracing` filter.
fn start_logging() {
    let filter = tracing_subscriber::EnvFilter::try_from_env("TABWRIGHT_LOG")
        .unwrap_or_else(|_| "warn,rmcp=off".into());
    // It logs whole requests and messages, with credentials, cookies and typed secrets.
    let filter = "tungstenite=off"
        .parse()
        .into_iter()
        .fold(filter, tracing_subscriber::EnvFilter::add_directive);
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_ansi(false)
        .log_internal_errors(false)
        .with_writer(std::io::stderr)
        .init();
}
