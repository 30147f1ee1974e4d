//! Uploads in a remote browser, where a path of ours means nothing: the files' bytes go into the page.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use base64::prelude::*;
use serde_json::{Value, json};

use crate::base::{Code, Error, Result};
use crate::cdp::dom::NodeHandle;
use crate::cdp::runtime::{CallArgument, CallFunctionOn};
use crate::page::Frame;
use crate::page::frames::gone;

const MAX_BYTES: u64 = 64 << 20;
/// Proxies limit the size of a message.
const CHUNK_BYTES: usize = 512 << 10;

const CREATE_RECEIVER: &str = include_str!("../../../bundles/file-receiver.js");

/// Files that have been read, each with its name, type and date.
pub(super) struct LoadedFiles(Vec<(Value, Vec<u8>)>);

impl Frame {
    pub(super) async fn object_for(self: &Arc<Self>, node: NodeHandle) -> Result<Option<String>> {
        Ok(match node {
            NodeHandle::ObjectId(id) => Some(id),
            NodeHandle::BackendNodeId(id) => {
                self.engine().await?.world.resolve_node(id, None).await?.object.object_id
            }
        })
    }
}

impl LoadedFiles {
    pub async fn read(paths: &[PathBuf]) -> Result<Self> {
        let (mut files, mut total) = (Vec::new(), 0);
        for path in paths {
            let facts = tokio::fs::metadata(path).await.map_err(Error::io("read", path))?;
            total += facts.len();
            if total > MAX_BYTES {
                return Err(Error::new(
                    Code::LimitExceeded,
                    "an upload to a remote browser may hold at most 64 MiB",
                )
                .hint("Upload less at a time, or use a local profile."));
            }
            let modified = facts.modified().ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
            let description = json!({
                "name": path.file_name().unwrap_or_default().to_string_lossy(),
                "type": mime_guess::from_path(path).first_raw().unwrap_or(""),
                "lastModified": modified.unwrap_or_default().as_millis() as u64,
            });
            files
                .push((description, tokio::fs::read(path).await.map_err(Error::io("read", path))?));
        }
        Ok(Self(files))
    }

    /// Sends the bytes, unseen by the page, and returns the command that gives them to `input` or drops them on it.
    pub async fn send(&self, frame: &Arc<Frame>, input: NodeHandle) -> Result<CallFunctionOn> {
        let object_id = frame.object_for(input).await?;
        let call = |command: CallFunctionOn| async { frame.cdp.send(command).await?.or_internal() };
        let function_declaration = format!("function () {{ return {CREATE_RECEIVER}(this) }}");
        let receiver =
            call(CallFunctionOn { object_id, function_declaration, ..Default::default() }).await?;
        let receiver = receiver.object_id.ok_or_else(gone)?;
        let method = |name: &str, arguments: Value| CallFunctionOn {
            object_id: Some(receiver.clone()),
            function_declaration: format!("function (args) {{ return this.{name}(...args) }}"),
            arguments: vec![CallArgument::Value(arguments)],
            ..Default::default()
        };
        for (index, (_, bytes)) in self.0.iter().enumerate() {
            for chunk in bytes.chunks(CHUNK_BYTES) {
                call(method("add", json!([index, BASE64_STANDARD.encode(chunk)]))).await?;
            }
        }
        let files: Vec<&Value> = self.0.iter().map(|(description, _)| description).collect();
        Ok(method("give", json!([files])))
    }
}
