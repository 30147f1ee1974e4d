//! Uploads in a remote browser, where a path of ours means nothing: the files' bytes go into the page.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::UNIX_EPOCH;

use base64::prelude::*;
use serde_json::{Value, json};

use super::frame::{Frame, gone};
use super::script::Evaluated;
use crate::{Code, Error, Result};

const MAX_BYTES: u64 = 64 << 20;
/// Proxies limit the size of a message.
const CHUNK_BYTES: usize = 512 << 10;

static RECEIVER: LazyLock<String> = LazyLock::new(|| {
    format!("function () {{ return {}(this) }}", include_str!("../../bundles/file-receiver.js"))
});

/// Files that have been read, each with its name, type and date.
pub(super) struct Cargo(Vec<(Value, Vec<u8>)>);

impl Cargo {
    pub async fn load(paths: &[PathBuf]) -> Result<Self> {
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

    /// Sends the bytes, unseen by the page, and returns the `Runtime.callFunctionOn` that gives them to `input`.
    /// That has an `objectId` or a `backendNodeId`, as for `DOM.setFileInputFiles`.
    pub async fn send(&self, frame: &Arc<Frame>, mut input: Value) -> Result<Value> {
        if input.get("objectId").is_none() {
            input["executionContextId"] = frame.engine().await?.context_id.into();
            input = frame.cdp.call::<Value>("DOM.resolveNode", input).await?["object"].clone();
        }
        let call = |params| async {
            frame.cdp.call::<Evaluated>("Runtime.callFunctionOn", params).await?.or_internal()
        };
        let receiver =
            call(json!({ "objectId": input["objectId"], "functionDeclaration": *RECEIVER }))
                .await?;
        let receiver = receiver.object_id.ok_or_else(gone)?;
        let method = |name: &str, arguments: Value| {
            let function = format!("function (args) {{ this.{name}(...args) }}");
            json!({ "objectId": receiver, "functionDeclaration": function, "arguments": [{ "value": arguments }] })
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
