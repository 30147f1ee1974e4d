//! Where a page shows text that redactors hide, so that pictures of it can be covered.
//!
//! Chrome's DOM snapshot sees closed shadow roots and generated content. The search runs here, and
//! so no secret is ever sent to a page's process.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{join_all, try_join_all};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Frame, Page, Point, Rect, frame};
use crate::cdp::Cdp;
use crate::{Code, Error, Result, Session};

const PATIENCE: Duration = Duration::from_secs(15);
const TEXT_NODE: u8 = 3;
/// Attributes that are drawn as text.
const SHOWN_ATTRIBUTES: [&str; 4] = ["placeholder", "alt", "label", "value"];

#[derive(Deserialize)]
struct Snapshot {
    documents: Vec<Document>,
    strings: Vec<String>,
}

/// Each number that stands for text is an index into the snapshot's strings, or -1.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    frame_id: i64,
    nodes: Nodes,
    layout: Layout,
}

/// A column for each property, with the nodes in the order in which they are drawn.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Nodes {
    parent_index: Vec<i64>,
    node_type: Vec<u8>,
    node_name: Vec<i64>,
    node_value: Vec<i64>,
    backend_node_id: Vec<i64>,
    attributes: Vec<Vec<i64>>,
    input_value: Sparse,
    text_value: Sparse,
}

#[derive(Default, Deserialize)]
struct Sparse {
    index: Vec<usize>,
    value: Vec<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layout {
    node_index: Vec<usize>,
    styles: Vec<Vec<i64>>,
    text: Vec<i64>,
}

/// A document's text as it reads, and the node that each piece comes from.
#[derive(Default)]
struct Reading {
    text: String,
    pieces: Vec<Piece>,
}

struct Piece {
    range: Range<usize>,
    node: usize,
    /// False for a field's value and the like, for which the whole element is covered.
    is_text_node: bool,
}

impl Reading {
    fn push(&mut self, text: &str, node: usize, is_text_node: bool) {
        self.pieces.push(Piece {
            range: self.text.len()..self.text.len() + text.len(),
            node,
            is_text_node,
        });
        self.text.push_str(text);
    }

    fn end_line(&mut self) {
        if !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }
}

impl Snapshot {
    fn string(&self, index: Option<&i64>) -> &str {
        index
            .and_then(|&index| self.strings.get(usize::try_from(index).ok()?))
            .map_or("", String::as_str)
    }

    fn read(&self, Document { nodes, layout, .. }: &Document) -> Reading {
        let mut boxes: HashMap<usize, Vec<usize>> = HashMap::new();
        layout
            .node_index
            .iter()
            .enumerate()
            .for_each(|(at, &node)| boxes.entry(node).or_default().push(at));
        let values: HashMap<_, _> = [&nodes.input_value, &nodes.text_value]
            .into_iter()
            .flat_map(|all| all.index.iter().zip(&all.value))
            .collect();
        let name = |node: usize| self.string(nodes.node_name.get(node));

        // For each node, the nearest block and the nearest drawn element, itself included.
        let mut around: Vec<(usize, usize)> = Vec::new();
        let (mut reading, mut last_block) = (Reading::default(), 0);
        for (node, &parent) in nodes.parent_index.iter().enumerate() {
            let (mut block, mut drawn) = usize::try_from(parent)
                .ok()
                .and_then(|parent| around.get(parent).copied())
                .unwrap_or_default();
            let (own, is_text) = (boxes.get(&node), nodes.node_type.get(node) == Some(&TEXT_NODE));
            if let Some(own) = own.filter(|_| !is_text) {
                let display =
                    self.string(own.first().and_then(|&at| layout.styles.get(at)?.first()));
                (block, drawn) =
                    (if display == "inline" && name(node) != "BR" { block } else { node }, node);
            }
            around.push((block, drawn));
            if own.is_none() && !(is_text && matches!(name(drawn), "SELECT" | "OPTION")) {
                continue;
            }
            if std::mem::replace(&mut last_block, block) != block {
                reading.end_line();
            }
            if is_text {
                let holder = if own.is_some() { node } else { drawn };
                reading.push(self.string(nodes.node_value.get(node)), holder, own.is_some());
                if own.is_none() {
                    reading.end_line();
                }
                continue;
            }
            // A script cannot measure generated content, so the element that it belongs to is covered.
            let holder = if name(node).starts_with("::") {
                usize::try_from(parent).unwrap_or(node)
            } else {
                node
            };
            for &at in own.into_iter().flatten() {
                reading.push(self.string(layout.text.get(at)), holder, false);
            }
            let attributes = nodes.attributes.get(node).into_iter().flat_map(|all| all.chunks(2));
            let shown = attributes
                .filter(|pair| SHOWN_ATTRIBUTES.contains(&self.string(pair.first())))
                .map(|pair| pair.last());
            for text in std::iter::once(values.get(&node).copied())
                .chain(shown)
                .map(|index| self.string(index))
                .filter(|text| !text.is_empty())
            {
                reading.end_line();
                reading.push(text, node, false);
                reading.end_line();
            }
        }
        reading
    }

    /// All that a print style or a link could put in a PDF. Tokens in scripts and hidden fields never get there.
    fn printable(&self) -> String {
        let mut texts = Vec::new();
        for Document { nodes, .. } in &self.documents {
            let is_machinery = |node: usize| {
                matches!(self.string(nodes.node_name.get(node)), "SCRIPT" | "META" | "LINK")
            };
            for (node, &parent) in nodes.parent_index.iter().enumerate() {
                let attributes: Vec<&str> = nodes
                    .attributes
                    .get(node)
                    .into_iter()
                    .flatten()
                    .map(|index| self.string(Some(index)))
                    .collect();
                let is_hidden_field = attributes.chunks(2).any(|pair| pair == ["type", "hidden"]);
                if !(is_hidden_field
                    || is_machinery(node)
                    || usize::try_from(parent).is_ok_and(is_machinery))
                {
                    texts.extend(
                        attributes.into_iter().chain([self.string(nodes.node_value.get(node))]),
                    );
                }
            }
        }
        texts.join("\n")
    }

    /// The nodes to cover, by Chrome's id, each with a range in UTF-16 units if it is a text node.
    fn places(&self, document: &Document, session: &Session) -> Vec<(i64, Value)> {
        let Reading { text, pieces } = self.read(document);
        let mut places = Vec::new();
        for (hidden, _) in session.service().hidden(Some(session), &text) {
            let from = pieces.partition_point(|piece| piece.range.end <= hidden.start);
            for piece in pieces[from..]
                .iter()
                .take_while(|piece| piece.range.start < hidden.end)
                .filter(|piece| !piece.range.is_empty())
            {
                let units = |at: usize| {
                    text[piece.range.start..at.clamp(piece.range.start, piece.range.end)]
                        .encode_utf16()
                        .count()
                };
                let range = if piece.is_text_node {
                    json!([units(hidden.start), units(hidden.end)])
                } else {
                    Value::Null
                };
                places
                    .extend(document.nodes.backend_node_id.get(piece.node).map(|&id| (id, range)));
            }
        }
        places
    }
}

impl Page {
    /// What a picture of this page must not show, in CSS pixels from the viewport's corner, whether in view or not.
    /// It asks the page nothing when there is nothing to hide, and fails if it cannot be sure.
    pub async fn to_cover(&self) -> Result<Vec<Rect>> {
        let session = self.tab()?.session()?;
        let mut rects = Vec::new();
        for snapshot in self.dom_snapshots(&session).await? {
            for document in &snapshot.documents {
                let places = snapshot.places(document, &session);
                if !places.is_empty() {
                    let frame = self
                        .frame(snapshot.string(Some(&document.frame_id)))
                        .ok_or_else(frame::gone)?;
                    rects.extend(frame.measure(places).await?);
                }
            }
        }
        Ok(rects)
    }

    /// Whether there is anything to hide in the page, even in a link, its title or what only printing shows.
    pub async fn holds_hidden_text(&self) -> Result<bool> {
        let session = self.tab()?.session()?;
        let url = self.tab()?.url();
        let holds = |snapshot: &Snapshot| {
            !session
                .service()
                .hidden(Some(&session), &format!("{url}\n{}", snapshot.printable()))
                .is_empty()
                || snapshot
                    .documents
                    .iter()
                    .any(|document| !snapshot.places(document, &session).is_empty())
        };
        Ok(self.dom_snapshots(&session).await?.iter().any(holds))
    }

    async fn dom_snapshots(&self, session: &Session) -> Result<Vec<Snapshot>> {
        if !session.service().is_redacting(Some(session)) {
            return Ok(Vec::new());
        }
        let take = |cdp: &Cdp| {
            cdp.call_within(
                "DOMSnapshot.captureSnapshot",
                json!({ "computedStyles": ["display"] }),
                PATIENCE,
            )
        };
        let taken = self
            .guarded(async {
                Ok(join_all(self.targets().iter().map(take).collect::<Vec<_>>()).await)
            })
            .await?;
        // A frame that has gone shows nothing.
        let present = taken
            .into_iter()
            .filter(|taken| !matches!(taken, Err(Error { code: Code::TargetClosed, .. })));
        present.collect::<Result<_>>().map_err(|error| Error {
            message: format!("cannot check the page for text to hide: {error}"),
            ..error
        })
    }
}

impl Frame {
    async fn measure(self: &Arc<Self>, places: Vec<(i64, Value)>) -> Result<Vec<Rect>> {
        let (context, group) =
            (self.engine().await?.context_id, format!("tabwright-cover-{}", fastrand::u64(..)));
        let resolve = |(node, _): &(i64, Value)| {
            self.cdp.call::<Value>("DOM.resolveNode", json!({ "backendNodeId": node, "executionContextId": context, "objectGroup": group }))
        };
        let measured = async {
            let nodes =
                self.guarded(try_join_all(places.iter().map(resolve).collect::<Vec<_>>())).await?;
            let nodes: Vec<String> = nodes
                .iter()
                .map(|node| node["object"]["objectId"].as_str().unwrap_or_default().into())
                .collect();
            let ranges: Vec<&Value> = places.iter().map(|(_, range)| range).collect();
            self.ask_with_objects::<Vec<Point>>("drawnCorners", json!([ranges]), &nodes).await
        };
        let corners = measured.await;
        self.cdp.fire("Runtime.releaseObjectGroup", json!({ "objectGroup": group }));
        let corners = self.to_viewport(corners?, false).await?.map_err(|_| frame::gone())?;
        Ok(corners.chunks(2).filter_map(Rect::spanning).collect())
    }
}
