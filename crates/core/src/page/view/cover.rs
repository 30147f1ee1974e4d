//! Where a page shows text that redactors hide, so that pictures of it can be covered.
//!
//! Chrome's DOM snapshot sees closed shadow roots and generated content. The search runs here, and
//! so no secret is ever sent to a page's process.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{join_all, try_join_all};
use serde_json::{Value, json};

use crate::base::{Code, Error, Result};
use crate::cdp::dom::DocumentSnapshot;
use crate::cdp::{self, Cdp};
use crate::page::frames::gone;
use crate::page::{Frame, FramePosition, HiddenText, Page, Rect};

const SNAPSHOT_TIMEOUT: Duration = Duration::from_secs(15);
const TEXT_NODE: u8 = 3;
/// Attributes that are drawn as text.
const SHOWN_ATTRIBUTES: [&str; 4] = ["placeholder", "alt", "label", "value"];

/// All the documents of one process.
struct Snapshot(cdp::dom::DomSnapshot);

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
            .and_then(|&index| self.0.strings.get(usize::try_from(index).ok()?))
            .map_or("", String::as_str)
    }

    fn read(&self, DocumentSnapshot { nodes, layout, .. }: &DocumentSnapshot) -> Reading {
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
        for DocumentSnapshot { nodes, .. } in &self.0.documents {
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
    fn covered_nodes(
        &self,
        document: &DocumentSnapshot,
        hidden: &dyn HiddenText,
    ) -> Vec<(i64, Value)> {
        let Reading { text, pieces } = self.read(document);
        let mut covered_nodes = Vec::new();
        for hidden in hidden.hidden_in(&text) {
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
                covered_nodes
                    .extend(document.nodes.backend_node_id.get(piece.node).map(|&id| (id, range)));
            }
        }
        covered_nodes
    }
}

impl Page {
    /// What a picture of this page must not show, in CSS pixels from the viewport's corner, whether in view or not.
    /// It asks the page nothing when there is nothing to hide, and fails if it cannot be sure.
    pub(crate) async fn areas_to_cover(&self, hidden: &dyn HiddenText) -> Result<Vec<Rect>> {
        if !hidden.is_hiding() {
            return Ok(Vec::new());
        }
        let (mut rects, (pdfs, viewers)) = (Vec::new(), self.pdf_frames().await?);
        for frame in pdfs {
            // Where in its viewer a PDF draws a word is not known, so all of it is covered.
            if !frame.pdf_text().await.is_ok_and(|text| hidden.hidden_in(&text).is_empty()) {
                rects.extend(
                    frame.in_viewport(frame.ask("viewportCorners", json!([])).await?).await?,
                );
            }
        }
        for snapshot in self.dom_snapshots(&viewers).await? {
            for document in &snapshot.0.documents {
                let covered_nodes = snapshot.covered_nodes(document, hidden);
                if !covered_nodes.is_empty() {
                    let frame =
                        self.frame(snapshot.string(Some(&document.frame_id))).ok_or_else(gone)?;
                    rects.extend(frame.measure(covered_nodes).await?);
                }
            }
        }
        Ok(rects)
    }

    /// Whether there is anything to hide in the page, even in a link, its title, its `url` or what only printing shows.
    pub(crate) async fn has_hidden_text(&self, hidden: &dyn HiddenText, url: &str) -> Result<bool> {
        let holds = |snapshot: &Snapshot| {
            !hidden.hidden_in(&format!("{url}\n{}", snapshot.printable())).is_empty()
                || snapshot
                    .0
                    .documents
                    .iter()
                    .any(|document| !snapshot.covered_nodes(document, hidden).is_empty())
        };
        if !hidden.is_hiding() {
            return Ok(false);
        }
        let (pdfs, viewers) = self.pdf_frames().await?;
        for frame in pdfs {
            if !hidden.hidden_in(&frame.pdf_text().await?).is_empty() {
                return Ok(true);
            }
        }
        Ok(self.dom_snapshots(&viewers).await?.iter().any(holds))
    }

    /// The processes of the `viewers` of PDFs are left out, as one of them never answers.
    async fn dom_snapshots(&self, viewers: &[Arc<Frame>]) -> Result<Vec<Snapshot>> {
        let mut targets = self.targets();
        let is_viewer =
            |cdp: &Cdp| viewers.iter().any(|viewer| viewer.cdp.session_id() == cdp.session_id());
        targets.retain(|cdp| cdp.session_id() == self.cdp.session_id() || !is_viewer(cdp));
        let take = |cdp: &Cdp| {
            let capture = cdp::dom::CaptureSnapshot { computed_styles: vec!["display"] };
            cdp.send_within(capture, SNAPSHOT_TIMEOUT)
        };
        let taken = self
            .guarded(async { Ok(join_all(targets.iter().map(take).collect::<Vec<_>>()).await) })
            .await?;
        // A frame that has gone shows nothing.
        let present = taken
            .into_iter()
            .filter(|taken| !matches!(taken, Err(Error { code: Code::TargetClosed, .. })));
        present.map(|taken| taken.map(Snapshot)).collect::<Result<_>>().map_err(|error| Error {
            message: format!("cannot check the page for text to hide: {error}"),
            ..error
        })
    }
}

impl Frame {
    async fn measure(self: &Arc<Self>, covered_nodes: Vec<(i64, Value)>) -> Result<Vec<Rect>> {
        let (world, group) =
            (&self.engine().await?.world, format!("tabwright-cover-{}", fastrand::u64(..)));
        let resolve = |(node, _): &(i64, Value)| world.resolve_node(*node, Some(group.clone()));
        let measured = async {
            let nodes = self
                .guarded(try_join_all(covered_nodes.iter().map(resolve).collect::<Vec<_>>()))
                .await?;
            let nodes: Vec<String> =
                nodes.into_iter().map(|node| node.object.object_id.unwrap_or_default()).collect();
            let ranges: Vec<&Value> = covered_nodes.iter().map(|(_, range)| range).collect();
            self.ask_with_objects::<Vec<FramePosition>>("drawnCorners", json!([ranges]), &nodes)
                .await
        };
        let corners = measured.await;
        self.cdp.post(cdp::runtime::ReleaseObjectGroup { object_group: group });
        self.in_viewport(corners?).await
    }

    async fn in_viewport(self: &Arc<Self>, corners: Vec<FramePosition>) -> Result<Vec<Rect>> {
        let corners = self.to_viewport(corners, false).await?.map_err(|_| gone())?;
        Ok(corners.chunks(2).filter_map(Rect::spanning).collect())
    }
}
