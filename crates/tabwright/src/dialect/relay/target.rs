//! Which tab a call means: one by its id, or that of a workspace or a group.

use serde_json::Value;
use tabwright_core::pipeline::Args;
use tabwright_core::{Code, Error, Result};

use super::{same_session, take_word};
use crate::dialect::{Native, items};

#[derive(Clone, PartialEq)]
pub enum Target {
    Tab(String),
    Workspace(String),
    Group(String),
}

type Make = fn(&str) -> Target;

fn conflict(what: String) -> Error {
    Error::new(Code::TargetConflict, what).hint("Give only one.")
}

/// Scripts written for numeric ids take them from `jq` without `-r`, which leaves quotes on ours.
pub(super) fn tab_id(given: &str) -> String {
    let id = given.trim().trim_matches('"');
    if id.parse::<u64>().is_ok() { format!("t{id}") } else { id.into() }
}

impl Target {
    /// Each kind's flag, its argument on the wire, and how to make it.
    pub const KINDS: [(&str, &str, Make); 3] = [
        ("tab", "tabId", |id| Self::Tab(tab_id(id))),
        ("workspace", "workspaceName", |name| Self::Workspace(name.into())),
        ("group", "groupName", |name| Self::Group(name.into())),
    ];

    fn parts(&self) -> (&'static str, &str) {
        match self {
            Self::Tab(id) => ("tab", id),
            Self::Workspace(name) => ("workspace", name),
            Self::Group(name) => ("group", name),
        }
    }

    /// As it is written on a command line.
    pub fn flag(&self) -> String {
        let (kind, name) = self.parts();
        format!("--{kind} {name}")
    }

    pub fn only(given: impl IntoIterator<Item = Self>) -> Result<Option<Self>> {
        let mut given = given.into_iter();
        let Some(first) = given.next() else { return Ok(None) };
        match given.find(|other| *other != first) {
            Some(other) => {
                Err(conflict(format!("{} and {} are both given", first.flag(), other.flag())))
            }
            // An unset shell variable must not fall back to the current tab.
            None if first.parts().1.is_empty() => {
                Err(Error::invalid(format!("--{} is empty", first.parts().0)))
            }
            None => Ok(Some(first)),
        }
    }

    pub(super) fn take_from(args: &mut Args) -> Vec<Self> {
        let take =
            |(_, wire, make): &(&str, &str, Make)| take_word(args, wire).map(|name| make(&name));
        Self::KINDS.iter().filter_map(take).collect()
    }

    pub(super) fn is_named_in(args: &Args) -> bool {
        let names =
            Self::KINDS.iter().map(|kind| kind.1).chain(["target_id", "workspace", "group"]);
        names.into_iter().any(|name| args.contains_key(name))
    }

    pub(super) fn place_new_tab(self, args: &mut Args) -> Result<()> {
        match self.parts() {
            ("tab", _) => Err(conflict("--new opens a tab, and --tab names one".into())),
            (kind, name) => self.set(args, kind, name),
        }
    }

    /// Sets `target_id`.
    pub(super) async fn aim(self, native: &dyn Native, args: &mut Args) -> Result<()> {
        let (kind, name) = self.parts();
        if kind == "tab" {
            return self.set(args, "target_id", name);
        }
        let mut listing = same_session(args);
        listing.insert("action".into(), "list".into());
        let entries = items(&native.ok(kind, listing.into()).await?);
        let is_it =
            |entry: &&Value| entry["name"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(name));
        let missing = |why: String| {
            Error::new(Code::TargetNotFound, why).hint(format!(
                "`tabwright {kind} list` shows them, and `tabwright {kind} create` makes one."
            ))
        };
        let entry = entries
            .iter()
            .find(is_it)
            .ok_or_else(|| missing(format!("there is no {kind} `{name}`")))?;
        let tab = entry["target_id"].as_str();
        self.set(
            args,
            "target_id",
            tab.ok_or_else(|| missing(format!("the {kind} `{name}` has no tabs left")))?,
        )
    }

    fn set(&self, args: &mut Args, name: &str, value: &str) -> Result<()> {
        match args.insert(name.into(), value.into()) {
            Some(other) if other != value => {
                Err(conflict(format!("{} and `{name}` disagree", self.flag())))
            }
            _ => Ok(()),
        }
    }
}
