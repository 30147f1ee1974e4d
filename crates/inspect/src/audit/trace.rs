//! A trace of a reload, for the Performance panel of Chrome's DevTools.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::json;
use tabwright_core::cdp::Cdp;
use tabwright_core::{Call, Code, Error, Result, mask};
use tokio::sync::oneshot;

use crate::protocol::{CloseStream, EndTracing, ReadStream, StartTracing, TraceConfig};
use crate::watch::TabWatch;

const MAX_BYTES: usize = 64 << 20;
/// What the panel draws, but for screenshots, which cannot be redacted.
const CATEGORIES: &str = "devtools.timeline disabled-by-default-devtools.timeline disabled-by-default-devtools.timeline.frame \
    disabled-by-default-v8.cpu_profiler v8.execute blink.console blink.user_timing latencyInfo loading";

/// Ends the trace of a call that failed or was cancelled, as a browser can make only one at a time.
struct Tracing(Option<Cdp>);

impl Drop for Tracing {
    fn drop(&mut self) {
        self.0.iter().for_each(|cdp| cdp.post(EndTracing {}));
    }
}

pub async fn of_reload(call: &Call, watch: &TabWatch, path: &str) -> Result<PathBuf> {
    if call.session()?.options.rules.anonymize {
        return Err(Error::new(
            Code::PermissionDenied,
            "this session anonymizes, and personal data cannot be removed from a trace",
        )
        .hint("Leave out `trace`."));
    }
    let cdp = call.page().await?.cdp.clone();
    let trace_config = TraceConfig {
        included_categories: CATEGORIES.split_whitespace().collect(),
        excluded_categories: ["*"],
        trace_buffer_size_in_kb: 20_000,
    };
    let started = cdp.send(StartTracing { trace_config, transfer_mode: "ReturnAsStream" }).await;
    started.map_err(|error| {
        error.hint("A browser makes one trace at a time. Call again when the other has ended.")
    })?;
    let mut tracing = Tracing(Some(cdp.clone()));
    call.nested("reload", json!({ "target_id": call.tab()?.id, "observe": "none" }))
        .await
        .error
        .map_or(Ok(()), Err)?;
    let (ended, end) = oneshot::channel();
    *watch.trace_end.lock() = Some(ended);
    tracing.0 = None;
    cdp.send(EndTracing {}).await?;
    let end = end.await.map_err(Error::internal)?;
    if end.data_loss_occurred {
        call.warn("The trace filled Chrome's buffer, so it lacks its end.");
    }
    let text = read(&cdp, &end.stream).await;
    cdp.post(CloseStream { handle: end.stream });
    call.files()?.write(path, call.redact(&without_credentials(text?)).as_bytes())
}

async fn read(cdp: &Cdp, stream: &str) -> Result<String> {
    let mut text = String::new();
    while text.len() <= MAX_BYTES {
        let chunk = cdp.send(ReadStream { handle: stream.into(), size: 1 << 20 }).await?;
        text += &chunk.data;
        if chunk.eof {
            return Ok(text);
        }
    }
    Err(Error::new(Code::LimitExceeded, "the trace is over 64 MiB")
        .hint("Record it in Chrome's DevTools instead."))
}

/// A trace holds every request's address, and the headers of its reply.
fn without_credentials(trace: String) -> String {
    static PLACES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"https?://[^"\\\s]+|(?<head>"name":"(?<name>[^"\\]+)","value":")(?<value>(?:[^"\\]|\\.)*)"#).expect("a fixed pattern")
    });
    let masked = |found: &Captures| match found.name("name") {
        None => mask::url(&found[0]),
        // Masking a part of a value could cut an escape in two.
        Some(name)
            if mask::header(&name.as_str().to_lowercase(), &found["value"]) != found["value"] =>
        {
            format!("{}{}", &found["head"], mask::MASK)
        }
        Some(_) => found[0].to_owned(),
    };
    PLACES.replace_all(&trace, masked).into_owned()
}
