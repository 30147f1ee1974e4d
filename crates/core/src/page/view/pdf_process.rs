//! Parses a PDF in a process of its own. A small file can unpack to gigabytes or take hours, and must not end the daemon.

use std::io::{Read, Write};
use std::process::Stdio;

use tabwright_reader::pdf::{self, PageText, Unreadable};
use tokio::io::AsyncWriteExt;

use crate::base::{Error, Result, platform};
use crate::page::frames::MAX_TEXT_CHARS;

/// The first argument at which a binary must call [`read_pdf_from_stdin`].
pub const READ_PDF_VERB: &str = "pdf-parser";
const MAX_MEMORY_BYTES: u64 = 512 << 20;

/// The child's side. It writes the pages, or why there are none, to stdout as JSON.
pub fn read_pdf_from_stdin() -> std::io::Result<()> {
    platform::limit_own_memory(MAX_MEMORY_BYTES);
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    std::io::stdout().write_all(&serde_json::to_vec(&pdf::pages(bytes, MAX_TEXT_CHARS))?)
}

/// The process ends if the call does.
pub(super) async fn pages(bytes: Vec<u8>) -> Result<Result<Vec<PageText>, Unreadable>> {
    let mut child = tokio::process::Command::new(platform::own_program().map_err(Error::internal)?)
        .arg(READ_PDF_VERB)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .map_err(Error::internal)?;
    if let Some(mut stdin) = child.stdin.take() {
        // A child that has died is found out by its output.
        let _ = stdin.write_all(&bytes).await;
    }
    let output = child.wait_with_output().await.map_err(Error::internal)?;
    Ok(serde_json::from_slice(&output.stdout).unwrap_or(Err(Unreadable::Damaged)))
}
