//! Tells a frame's engine what no script can find out: which element holds which frame, where the
//! closed shadow roots are, and which elements listen for a pointer.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use futures::FutureExt;
use futures::future::join_all;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{Frame, gone};
use crate::base::{LogFailure, Result};
use crate::cdp;
use crate::cdp::dom::{self, NodeHandle};

/// Deeper replies overflow JSON parsers, so the tree is read in slices.
const SLICE_DEPTH: u32 = 24;
const MAX_NEW_LISTENERS: usize = 5000;
/// In a document of more nodes, listeners are too many to hand to the engine one by one.
const LARGE: usize = 4000;
/// What a listener for each type of event makes of its element.
const LISTENER_KINDS: [(&str, &str); 12] = [
    ("click", "click"),
    ("dblclick", "click"),
    ("mousedown", "click"),
    ("mouseup", "click"),
    ("pointerdown", "click"),
    ("pointerup", "click"),
    ("contextmenu", "click"),
    ("drop", "other"),
    ("mouseenter", "other"),
    ("mouseover", "other"),
    ("pointerenter", "other"),
    ("wheel", "other"),
];
/// From this version on, serialised markup can include closed roots.
const SERIALISES_CLOSED_ROOTS: u32 = 142;
const GROUP: &str = "tabwright-scan";

#[derive(Default)]
pub(crate) struct Known {
    frames: HashSet<String>,
    nodes: HashSet<i64>,
    document: Option<String>,
    pub was_stuck: bool,
    pub was_scanned: bool,
    pub observing: Option<crate::page::person::Observing>,
}

/// The most hidden kind of shadow root that a document may have.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Roots {
    None,
    Open,
    Closed,
}

impl Frame {
    /// Cheap unless a frame has appeared.
    pub(crate) async fn learn_child_frames(self: &Arc<Self>) -> Result<()> {
        let is_new = |child: &Arc<Frame>| {
            child.parent.as_ref() == Some(&self.id) && !self.known.lock().frames.contains(&child.id)
        };
        let learn = |child: Arc<Frame>| async move {
            let owner = self.cdp.send(dom::GetFrameOwner { frame_id: child.id.clone() }).await?;
            let element = self
                .objects(&[owner.backend_node_id])
                .await?
                .into_iter()
                .flatten()
                .collect::<Vec<_>>();
            if !element.is_empty() {
                self.ask_with_objects::<IgnoredAny>("adoptFrame", json!([child.id]), &element)
                    .await?;
                self.known.lock().frames.insert(child.id.clone());
            }
            Ok(())
        };
        let learning: Vec<_> =
            self.page()?.frames().into_iter().filter(is_new).map(learn).collect();
        // A frame that has gone in the meantime is simply not there.
        self.guarded(join_all(learning).map(|_: Vec<Result<()>>| Ok(()))).await
    }

    /// Finds all that a snapshot needs.
    pub(crate) async fn scan(self: &Arc<Self>) -> Result<()> {
        Box::pin(self.scan_for(true)).await?;
        self.known.lock().was_scanned = true;
        Ok(())
    }

    /// Finds what is needed to reach every element.
    pub(crate) async fn scan_roots(self: &Arc<Self>) -> Result<()> {
        Box::pin(self.scan_for(false)).await
    }

    async fn scan_for(self: &Arc<Self>, listeners: bool) -> Result<()> {
        let roots_then_listeners = async {
            let (nodes, roots) = match self.count_nodes().await? {
                Some(counted) => counted,
                None => (0, self.learn_closed_roots(&self.document().await?).await?),
            };
            let in_bulk = nodes > LARGE && roots != Roots::Closed;
            if !listeners || (in_bulk && self.hear_listeners().await?) {
                return Ok(());
            }
            self.learn_listeners(&self.document().await?, roots != Roots::None).await
        };
        self.guarded(async { tokio::try_join!(self.learn_child_frames(), roots_then_listeners) })
            .await?;
        self.cdp.post(cdp::runtime::ReleaseObjectGroup { object_group: self.group() });
        Ok(())
    }

    /// The document as the page's own world has it. Listing listeners from an isolated world crashes Chromium 156.
    async fn document(self: &Arc<Self>) -> Result<String> {
        if let Some(known) = self.known.lock().document.clone() {
            return Ok(known);
        }
        let ours =
            self.call_engine("() => document", Vec::new()).await?.object_id.ok_or_else(gone)?;
        let find = async {
            let describe =
                dom::DescribeNode { node: NodeHandle::ObjectId(ours), depth: 0, pierce: false };
            let backend_node_id = self.cdp.send(describe).await?.node.backend_node_id;
            self.cdp.send(dom::ResolveNode { backend_node_id, ..Default::default() }).await
        };
        let document = self.guarded(find).await?.object.object_id.ok_or_else(gone)?;
        Ok(self.known.lock().document.insert(document).clone())
    }

    fn group(&self) -> String {
        format!("{GROUP}-{}", self.id)
    }

    /// Handles in our world. `None` for a node that is gone, or belongs to another frame.
    async fn objects(self: &Arc<Self>, nodes: &[i64]) -> Result<Vec<Option<String>>> {
        let world = &self.engine().await?.world;
        let resolve = |&node: &i64| world.resolve_node(node, Some(self.group()));
        let resolved = join_all(nodes.iter().map(resolve).collect::<Vec<_>>()).await;
        Ok(resolved.into_iter().map(|reply| reply.ok()?.object.object_id).collect())
    }

    /// An empty search matches every node, in closed roots too. If the engine counts as many, it lacks no root.
    async fn count_nodes(self: &Arc<Self>) -> Result<Option<(usize, Roots)>> {
        // The search spans the documents of a process.
        let is_beside = |other: &&Arc<Frame>| other.cdp.session_id() == self.cdp.session_id();
        if self.page()?.frames().iter().filter(is_beside).count() > 1 {
            return Ok(None);
        }
        self.cdp.post(dom::Enable {});
        let search = self.cdp.send(dom::PerformSearch { query: "" });
        self.cdp.post(dom::Disable {});
        let Some(dom::Search { result_count }) = search.await.or_log("count a document's nodes")
        else {
            return Ok(None);
        };
        let roots: Option<Roots> = self.ask("accountFor", json!([result_count])).await?;
        Ok(roots.map(|roots| (result_count, roots)))
    }

    /// Has the page's own world point out the listeners that matter. False if that cannot be relied on.
    async fn hear_listeners(self: &Arc<Self>) -> Result<bool> {
        const POINT_OUT: &str = include_str!("../../../bundles/point-out-listeners.js");
        // A page could notice it.
        if self.parent.is_some() || self.page()?.settings.is_stealthy {
            return Ok(false);
        }
        let token = json!(format!("{:x}", fastrand::u64(..)));
        let kinds = json!(BTreeMap::from(LISTENER_KINDS));
        let expression = format!("{POINT_OUT}(getEventListeners, {kinds}, {token})");
        self.ask::<usize>("hearListeners", json!([token])).await?;
        let point_out = cdp::runtime::Evaluate {
            expression,
            include_command_line_api: true,
            silent: true,
            ..Default::default()
        };
        let fired = self.cdp.send(point_out).await?.result.value;
        Ok(fired == Some(self.ask("hearListeners", json!([null])).await?))
    }

    async fn learn_closed_roots(self: &Arc<Self>, document: &str) -> Result<Roots> {
        // Reading the markup is many times cheaper than describing every node, and most pages have no closed root.
        if self.page()?.settings.chrome_version >= SERIALISES_CLOSED_ROOTS {
            let markup = self
                .cdp
                .send(dom::GetOuterHtml { object_id: document.into(), include_shadow_dom: true })
                .await?;
            let count =
                |text: &[u8]| memchr::memmem::find_iter(markup.get().as_bytes(), text).count();
            let closed = count(br#"<template shadowrootmode=\"closed\""#);
            if closed == 0 || closed == self.ask::<usize>("closedRootCount", json!([])).await? {
                return Ok(match (closed, count(b"<template shadowrootmode=")) {
                    (0, 0) => Roots::None,
                    (0, _) => Roots::Open,
                    _ => Roots::Closed,
                });
            }
        }
        let describe =
            |node| self.cdp.send(dom::DescribeNode { node, depth: SLICE_DEPTH, pierce: true });
        let (mut slices, mut roots) =
            (vec![describe(NodeHandle::ObjectId(document.into()))], Vec::new());
        while !slices.is_empty() {
            let mut nodes: Vec<dom::Node> = join_all(std::mem::take(&mut slices))
                .await
                .into_iter()
                .flatten()
                .map(|reply| reply.node)
                .collect();
            while let Some(node) = nodes.pop() {
                if node.shadow_root_type.as_deref() == Some("closed") {
                    roots.push(node.backend_node_id);
                }
                match node.children {
                    Some(children) => nodes.extend(children),
                    None if node.child_node_count > 0 => {
                        slices.push(describe(NodeHandle::BackendNodeId(node.backend_node_id)))
                    }
                    None => {}
                }
                nodes.extend(
                    node.shadow_roots
                        .into_iter()
                        .filter(|root| root.shadow_root_type.as_deref() != Some("user-agent")),
                );
            }
        }
        let objects: Vec<String> = self.objects(&roots).await?.into_iter().flatten().collect();
        self.ask_with_objects::<IgnoredAny>("adoptRoots", json!([]), &objects).await?;
        Ok(Roots::Closed)
    }

    async fn learn_listeners(self: &Arc<Self>, document: &str, pierce: bool) -> Result<()> {
        let all = self
            .cdp
            .send(dom::GetEventListeners { object_id: document.into(), depth: -1, pierce })
            .await?;
        let mut kinds = BTreeMap::new();
        for dom::EventListener { kind, backend_node_id } in all.listeners {
            let Some(node) = backend_node_id.filter(|node| !self.known.lock().nodes.contains(node))
            else {
                continue;
            };
            if let Some((_, kind)) = LISTENER_KINDS.iter().find(|(event, _)| *event == kind) {
                let known = kinds.entry(node).or_insert(*kind);
                *known = if *kind == "click" { kind } else { known };
            }
        }
        let (nodes, kinds): (Vec<i64>, Vec<&str>) =
            kinds.into_iter().take(MAX_NEW_LISTENERS).unzip();
        if !nodes.is_empty() {
            let found = self
                .objects(&nodes)
                .await?
                .into_iter()
                .zip(kinds)
                .filter_map(|(object, kind)| Some((object?, kind)));
            let (objects, kinds): (Vec<String>, Vec<&str>) = found.unzip();
            self.ask_with_objects::<IgnoredAny>("adoptListeners", json!([kinds]), &objects).await?;
            self.known.lock().nodes.extend(nodes);
        }
        Ok(())
    }
}
