//! The `WebMCP` domain: tools that a page offers.

use serde_json::Value;

use crate::cdp::Done;

commands! {
    "WebMCP.enable" => Enable {} -> Done;
    "WebMCP.invokeTool" => InvokeTool {
        frame_id: String,
        input: Value,
        tool_id: Option<Value>,
        tool_name: Option<String>,
    } -> Invocation;
    "WebMCP.cancelInvocation" => CancelInvocation { invocation_id: Value } -> Done;
}

received! {
    Invocation { invocation_id: Value }
    OfferedTool {
        name: String,
        description: String,
        frame_id: String,
        tool_id: Option<Value>,
        input_schema: Option<Value>,
        annotations: Annotations,
    }
    Annotations { read_only: bool }
    Thrown { description: Option<String> }
}

events! { Event:
    "WebMCP.toolsAdded" => ToolsAdded { tools: Vec<OfferedTool> }
    "WebMCP.toolResponded" => ToolResponded {
        invocation_id: Value,
        status: String,
        output: Value,
        error_text: Option<String>,
        exception: Thrown,
    }
}
