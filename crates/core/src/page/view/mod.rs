//! Reads the page across all its frames: as rows and changes to them here, and in other forms in the modules.

mod cover;
pub(crate) mod diff;
pub mod outline;
mod pdf;
pub(crate) mod pdf_process;
pub(super) mod pdf_sizes;
pub(crate) mod picture;
pub(crate) mod screenshot;
pub(crate) mod table;
pub(crate) mod text;
mod whole_picture;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all, try_join_all};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::frames::{MAX_TEXT_CHARS, too_large};
use super::{Element, Frame, Page, SensitiveText};
use crate::base::{Code, LogFailure, Result};
pub use diff::Change;
use diff::Item;
use outline::Filter;
pub use outline::Row;

/// What a snapshot shows, redacted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outline {
    Rows(Vec<Row>),
    /// The rows that mention a query, and their ancestors.
    Matching(Vec<Row>),
    /// What differs from the last snapshot.
    Changes(Vec<Change>),
}

/// What stands above a snapshot.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Heading {
    pub title: String,
    /// Toasts that came and went since the agent last looked.
    pub passed_messages: Vec<String>,
}

/// Counts the characters that all the frames of a page bring into one view.
#[derive(Default)]
struct Allowance(AtomicUsize);

impl Allowance {
    fn spend<const N: usize>(&self, texts: [&str; N]) -> Result<()> {
        let chars: usize = texts.iter().map(|text| text.chars().count()).sum();
        if self.0.fetch_add(chars, Ordering::Relaxed) + chars > MAX_TEXT_CHARS {
            Err(too_large())
        } else {
            Ok(())
        }
    }
}

/// A row as `js/view/report.js` sends it. The last part is a link's address or a frame's id.
#[derive(Deserialize)]
pub(crate) struct RawRow(usize, pub String, pub String, String, String, pub u32, String);

impl RawRow {
    /// With the id of the frame that it holds, if any.
    pub fn into_row(self, frame: &Frame) -> (Row, Option<String>) {
        let Self(depth, role, name, states, value, id, extra) = self;
        let (url, child) =
            if role == "iframe" { (String::new(), Some(extra)) } else { (extra, None) };
        (
            Row {
                depth,
                role,
                name,
                states,
                value,
                reference: frame.reference(id),
                url,
                in_view: false,
            },
            child,
        )
    }
}

impl Page {
    /// Reads again if the document is replaced in the middle of reading.
    pub async fn reading<T, F: Future<Output = Result<T>>>(
        &self,
        read: impl Fn(Arc<Frame>) -> F,
    ) -> Result<T> {
        for _ in 0..20 {
            match async { read(self.main_frame()?).await }.await {
                Err(error) if error.code == Code::StaleRef => {
                    tokio::time::sleep(Duration::from_millis(25)).await
                }
                outcome => return outcome,
            }
        }
        read(self.main_frame()?).await
    }

    /// The rows of the page, or of one element, not yet redacted.
    pub async fn rows(&self, scope: Option<&Element>, urls: bool) -> Result<Vec<Row>> {
        let read = |frame, scope| async move {
            self.frame_rows(frame, scope, urls, &Allowance::default()).await
        };
        match scope {
            Some(element) => read(element.frame.clone(), Some(element.id())).await,
            None => self.reading(|main| read(main, None)).await,
        }
    }

    fn frame_rows<'a>(
        &'a self,
        frame: Arc<Frame>,
        scope: Option<u32>,
        urls: bool,
        allowance: &'a Allowance,
    ) -> BoxFuture<'a, Result<Vec<Row>>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct View {
            rows: Vec<RawRow>,
            in_view: usize,
            is_pdf: bool,
        }
        async move {
            let read = async {
                frame.scan().await?;
                frame.ask::<View>("view", json!([scope, urls])).await
            };
            let Some(view) = frame.unless_stuck(read).await? else {
                return Ok(vec![Row::remark(0, "this frame does not respond".into())]);
            };
            if scope.is_none() {
                self.state.lock().shown.insert(frame.id.clone());
            }
            if view.is_pdf {
                return Ok(frame.pdf_rows().await);
            }
            let (mut own, mut children) = (Vec::with_capacity(view.rows.len()), Vec::new());
            for (index, raw) in view.rows.into_iter().enumerate() {
                let (row, child) = raw.into_row(&frame);
                allowance.spend([&row.role, &row.name, &row.states, &row.value, &row.url])?;
                children.extend(child.and_then(|id| self.frame(&id)).map(|child| (index, child)));
                own.push(Row { in_view: index == view.in_view && frame.parent.is_none(), ..row });
            }
            let inner = try_join_all(
                children
                    .iter()
                    .map(|(_, child)| self.frame_rows(child.clone(), None, urls, allowance)),
            )
            .await?;
            for ((index, _), rows) in children.iter().zip(inner).rev() {
                let depth = own[*index].depth + 1;
                own.splice(
                    index + 1..index + 1,
                    rows.into_iter().map(|row| Row { depth: row.depth + depth, ..row }),
                );
            }
            Ok(own)
        }
        .boxed()
    }

    /// Whether there is an earlier view for `changes` to compare with.
    pub(crate) fn was_shown(&self) -> bool {
        let state = self.state.lock();
        state.shown.contains(state.main())
    }

    /// What has changed in each frame since it was last shown. Only changed parts are walked.
    pub(crate) async fn changes(&self) -> Result<Vec<Change>> {
        let mut done = HashSet::new();
        let mut all = Vec::new();
        let main = self.main_frame()?;
        self.state.lock().shown.insert(main.id.clone());
        loop {
            // A change may bring a new frame into view.
            let shown = self.state.lock().shown.clone();
            let mut frames: Vec<_> = shown
                .into_iter()
                .filter(|id| done.insert(id.clone()))
                .filter_map(|id| self.frame(&id))
                .collect();
            if frames.is_empty() {
                return Ok(all);
            }
            frames.sort_by_key(|frame| (frame.parent.is_some(), frame.id.clone()));
            let each = frames
                .iter()
                .map(|frame| frame.unless_stuck(self.frame_changes(frame)))
                .collect::<Vec<_>>();
            all.extend(try_join_all(each).await?.into_iter().flatten().flatten());
        }
    }

    async fn frame_changes(&self, frame: &Arc<Frame>) -> Result<Vec<Change>> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum RawItem {
            Kept(u64),
            Row(RawRow),
        }
        #[derive(Deserialize)]
        struct Lists {
            before: Vec<RawItem>,
            after: Vec<RawItem>,
        }
        let mut scanned = !frame.known.lock().was_scanned;
        let lists = loop {
            if scanned {
                frame.scan().await?
            } else {
                frame.learn_child_frames().await?
            }
            match frame.ask::<Option<Lists>>("changes", json!([scanned])).await? {
                Some(lists) => break lists,
                None => scanned = true,
            }
        };
        // Frames that were listed before and are not now have been hidden.
        let items = |list: Vec<RawItem>, shown: bool| -> Vec<Item> {
            let item = |raw| match raw {
                RawItem::Kept(number) => Item::Kept(number),
                RawItem::Row(raw) => {
                    let (row, child) = raw.into_row(frame);
                    if let Some(child) = child {
                        let all = &mut self.state.lock().shown;
                        let _changed = if shown { all.insert(child) } else { all.remove(&child) };
                    }
                    Item::Row(row)
                }
            };
            list.into_iter().map(item).collect()
        };
        Ok(diff::changes(&items(lists.before, false), &items(lists.after, true)))
    }

    pub async fn title(&self) -> Result<String> {
        self.reading(|main| async move { main.ask("title", json!([])).await }).await
    }

    /// Lets refs follow what the agent's own action changed, when no diff is taken.
    pub(crate) async fn acknowledge_changes(&self) {
        let acknowledge = |frame: Arc<Frame>| async move {
            frame
                .unless_stuck(frame.ask::<IgnoredAny>("acknowledge", json!([])))
                .await
                .or_log("update a frame's refs");
        };
        let frames = self.frames().into_iter().filter(|frame| frame.has_engine());
        join_all(frames.map(acknowledge).collect::<Vec<_>>()).await;
    }

    /// The heading, and the outline. With `diff`, only what differs from the last one of this document.
    pub(crate) async fn outline(
        &self,
        sensitive: &dyn SensitiveText,
        scope: Option<&Element>,
        filter: &Filter<'_>,
        urls: bool,
        diff: bool,
    ) -> Result<(Heading, Outline)> {
        // Asked first, as the page stays busy for a moment after its first view.
        let read =
            |main: Arc<Frame>| async move { main.ask::<Heading>("heading", json!([])).await };
        let (commits, mut heading) = (self.commits(), self.reading(read).await?);
        let mut rows = self.rows(scope, urls).await?;
        if self.commits() != commits {
            heading.title = self.title().await?;
        }
        rows.iter_mut().for_each(|row| row.redact(|text| sensitive.redact(text)));
        let (frame, id) =
            scope.map_or((self.main_frame()?, 0), |element| (element.frame.clone(), element.id()));
        let (last_id, last) = std::mem::replace(
            &mut frame.last_snapshots.lock()[usize::from(scope.is_some())],
            (id, Some(rows.clone())),
        );

        let rows = filter.apply(rows);
        if let Some(last) = last.filter(|_| diff && last_id == id) {
            let items = |rows: Vec<Row>| rows.into_iter().map(Item::Row).collect::<Vec<_>>();
            let changes = diff::changes(&items(filter.apply(last)), &items(rows));
            return Ok((heading, Outline::Changes(changes)));
        }
        Ok((
            heading,
            if filter.query.is_some() { Outline::Matching(rows) } else { Outline::Rows(rows) },
        ))
    }
}
