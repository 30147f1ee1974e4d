//! An element of a live page, and what is kept of it once the call is over.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::Result;
use crate::page::{ElementDescription, Frame, Locator};

#[derive(Clone)]
pub struct Element {
    pub frame: Arc<Frame>,
    described: Described,
    /// The words that it was found by, which a pointer aims at.
    pub(crate) words: Option<String>,
}

/// An element as the engine reports it.
#[derive(Clone, Deserialize)]
pub(crate) struct Described {
    pub id: u32,
    pub role: String,
    pub name: String,
    /// Only for an element that may be acted on next.
    pub description: Option<ElementDescription>,
}

/// An element that an outcome or a refusal speaks of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    pub role: String,
    pub name: String,
    /// The number of its ref.
    pub reference: u64,
    /// As it was before any input. An element that is only mentioned has none.
    pub locator: Option<Box<Locator>>,
}

impl Described {
    pub fn within(self, frame: &Arc<Frame>) -> Element {
        Element { frame: frame.clone(), described: self, words: None }
    }
}

impl Element {
    /// Calls an engine method whose first argument is this element.
    pub(crate) async fn ask<T: DeserializeOwned>(&self, method: &str, args: Value) -> Result<T> {
        let args: Value = std::iter::once(self.id().into())
            .chain(args.as_array().cloned().unwrap_or_default())
            .collect();
        self.frame.ask(method, args).await
    }

    /// Its number in its document's engine.
    pub(crate) fn id(&self) -> u32 {
        self.described.id
    }

    pub(crate) fn role(&self) -> &str {
        &self.described.role
    }

    pub(crate) fn name(&self) -> &str {
        &self.described.name
    }

    /// `e4`
    pub fn reference(&self) -> String {
        format!("e{}", self.frame.reference(self.id()).unwrap_or_default())
    }

    pub fn target(&self) -> Target {
        let Described { id, role, name, description } = self.described.clone();
        let locator = description.and_then(|element| {
            Some(Box::new(Locator { frames: self.frame.known_holders()?, element }))
        });
        Target { role, name, reference: self.frame.reference(id).unwrap_or_default(), locator }
    }
}
