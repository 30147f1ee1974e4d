//! The `DOM`, `DOMDebugger` and `DOMSnapshot` domains.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::cdp::Done;
use crate::cdp::runtime::RemoteObject;

commands! {
    "DOM.enable" => Enable {} -> Done;
    "DOM.disable" => Disable {} -> Done;
    "DOM.performSearch" => PerformSearch { query: &'static str } -> Search;
    "DOM.getFrameOwner" => GetFrameOwner { frame_id: String } -> Node;
    /// With no context, the object is in the page's own world.
    "DOM.resolveNode" => ResolveNode {
        backend_node_id: i64,
        execution_context_id: Option<i64>,
        object_group: Option<String>,
    } -> ResolvedNode;
    "DOM.describeNode" => DescribeNode { #[serde(flatten)] node: NodeHandle, depth: u32, pierce: bool } -> DescribedNode;
    /// The reply stays JSON, as it is large and only searched.
    "DOM.getOuterHTML" => GetOuterHtml {
        object_id: String,
        #[serde(rename = "includeShadowDOM")]
        include_shadow_dom: bool,
    } -> Box<RawValue>;
    "DOM.setFileInputFiles" => SetFileInputFiles { #[serde(flatten)] node: NodeHandle, files: Vec<String> } -> Done;
    "DOMDebugger.getEventListeners" => GetEventListeners { object_id: String, depth: i32, pierce: bool } -> EventListeners;
    "DOMSnapshot.captureSnapshot" => CaptureSnapshot { computed_styles: Vec<&'static str> } -> DomSnapshot;
}

/// Either way to name a node.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum NodeHandle {
    ObjectId(String),
    BackendNodeId(i64),
}

impl Default for NodeHandle {
    /// No node has this id.
    fn default() -> Self {
        Self::BackendNodeId(0)
    }
}

received! {
    Search { result_count: usize }
    DescribedNode { node: Node }
    Node {
        backend_node_id: i64,
        /// Names and values take turns.
        attributes: Vec<String>,
        child_node_count: usize,
        children: Option<Vec<Node>>,
        shadow_roots: Vec<Node>,
        shadow_root_type: Option<String>,
    }
    EventListeners { listeners: Vec<EventListener> }
    EventListener { #[serde(rename = "type")] kind: String, backend_node_id: Option<i64> }
    /// A column for each property, with the nodes in the order in which they are drawn.
    NodeColumns {
        parent_index: Vec<i64>,
        node_type: Vec<u8>,
        node_name: Vec<i64>,
        node_value: Vec<i64>,
        backend_node_id: Vec<i64>,
        attributes: Vec<Vec<i64>>,
        input_value: SparseColumn,
        text_value: SparseColumn,
    }
    SparseColumn { index: Vec<usize>, value: Vec<i64> }
}

#[derive(Deserialize)]
pub struct ResolvedNode {
    pub object: RemoteObject,
}

/// Secrets are looked for in it, so a snapshot that lacks a part is an error.
#[derive(Deserialize)]
pub struct DomSnapshot {
    pub documents: Vec<DocumentSnapshot>,
    pub strings: Vec<String>,
}

/// Each number that stands for text is an index into the snapshot's strings, or -1.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentSnapshot {
    pub frame_id: i64,
    pub nodes: NodeColumns,
    pub layout: LayoutColumns,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LayoutColumns {
    pub node_index: Vec<usize>,
    pub styles: Vec<Vec<i64>>,
    pub text: Vec<i64>,
}
