//! The commands and events that only this crate uses.

use serde::{Deserialize, Serialize};
use tabwright_core::cdp::runtime::RemoteObject;
use tabwright_core::cdp::{Command, Done};

/// Each is `"Domain.method" => Name { parameters } -> Reply;`.
macro_rules! commands {
    ($($method:literal => $name:ident { $($field:ident: $kind:ty),* } -> $reply:ty;)*) => {$(
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name { $(pub $field: $kind),* }

        impl Command for $name {
            const METHOD: &'static str = $method;
            type Reply = $reply;
        }
    )*};
}

commands! {
    "Audits.enable" => EnableAudits {} -> Done;
    "Runtime.getProperties" => GetProperties { object_id: String, own_properties: bool, generate_preview: bool } -> Properties;
    "DOM.describeNode" => DescribeNode { object_id: String } -> DescribedNode;
    "Tracing.start" => StartTracing { trace_config: TraceConfig, transfer_mode: &'static str } -> Done;
    "Tracing.end" => EndTracing {} -> Done;
    "IO.read" => ReadStream { handle: String, size: usize } -> Chunk;
    "IO.close" => CloseStream { handle: String } -> Done;
}

#[derive(Deserialize)]
pub struct Properties {
    pub result: Vec<Property>,
}

#[derive(Deserialize)]
pub struct Property {
    pub name: String,
    /// A getter has none, and is not run.
    pub value: Option<RemoteObject>,
    pub enumerable: bool,
}

#[derive(Deserialize)]
pub struct DescribedNode {
    pub node: Node,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub frame_id: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TraceConfig {
    pub included_categories: Vec<&'static str>,
    pub excluded_categories: [&'static str; 1],
    pub trace_buffer_size_in_kb: usize,
}

#[derive(Deserialize)]
pub struct Chunk {
    pub data: String,
    pub eof: bool,
}

/// `Tracing.tracingComplete`
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TraceEnd {
    pub stream: String,
    pub data_loss_occurred: bool,
}

/// A WebSocket's frame or error, or a server-sent event.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MessageEvent {
    pub request_id: String,
    pub response: SocketFrame,
    pub error_message: String,
    pub event_name: String,
    pub data: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SocketFrame {
    pub opcode: u8,
    pub payload_data: String,
}
