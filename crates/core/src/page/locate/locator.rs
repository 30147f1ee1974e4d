//! A description of an element that outlasts its document.
//!
//! A ref is the same description, kept by the document's engine and compared by role, name and context.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::Result;
use crate::page::Frame;
use crate::page::frames::gone;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Locator {
    /// The elements that hold its frame, outermost first. There are none in the main frame.
    pub frames: Vec<ElementDescription>,
    pub element: ElementDescription,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ElementDescription {
    pub role: String,
    pub name: String,
    pub tag: String,
    pub context: ElementContext,
    /// Those that are likely to be the same on the next visit. A value is never among them.
    pub attributes: BTreeMap<String, String>,
    pub position: Position,
    /// The element that holds a frame has none.
    pub surroundings: Box<Surroundings>,
}

/// More evidence of which element it is, for finding it again on a page that has changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Surroundings {
    /// The texts of its row or card, each whole.
    pub row: Vec<String>,
    /// Those of `row` that the next rows have too.
    pub common: Vec<String>,
    /// False if `row` is only the text near it.
    pub is_item: bool,
    /// Its row holds another element of the same role and name.
    pub is_crowded: bool,
    /// Its own text, if it has no name and is no field.
    pub words: String,
    /// What its classes say, if it has no text either.
    pub icon: String,
    /// The heading of its column in a table, or the label that stands beside it.
    pub caption: String,
    /// The name of the dialog, group or heading that it is under.
    pub section: String,
    /// The role of the dialog, menu or landmark that it is in. Empty in the page's main part.
    pub place: String,
    /// The names of the controls on either side of it.
    pub before: String,
    pub after: String,
    /// The page shows another element of the same role and name.
    pub is_shared: bool,
    pub is_hidden: bool,
}

/// What tells an element from others of the same role and name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ElementContext {
    /// The first words of its row, card or heading, or a link's address.
    pub text: String,
    /// The words just before it.
    pub lead: String,
    /// False where only the layout suggests that `text` is of an item.
    pub firm: bool,
}

/// Which one it is of the document's elements that have the same role, name and context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Position {
    /// From 0.
    pub index: usize,
    pub count: usize,
}

impl Frame {
    /// The frame path of its elements' locators. The frames further out are asked once.
    pub(crate) fn learn_holders(
        self: &Arc<Self>,
    ) -> BoxFuture<'_, Result<&Vec<ElementDescription>>> {
        let learn = || async {
            let Some(parent) = &self.parent else { return Ok(Vec::new()) };
            let parent = self.page()?.frame(parent).ok_or_else(gone)?;
            let mut holders = parent.learn_holders().await?.clone();
            parent.learn_child_frames().await?;
            holders.push(parent.ask("frameLocator", json!([self.id])).await?);
            Ok(holders)
        };
        self.holders.get_or_try_init(learn).boxed()
    }

    pub(crate) fn known_holders(&self) -> Option<Vec<ElementDescription>> {
        if self.parent.is_none() { Some(Vec::new()) } else { self.holders.get().cloned() }
    }
}
