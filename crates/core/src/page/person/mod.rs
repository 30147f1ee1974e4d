//! A page in a person's hands: passing their input on from afar, and seeing what they do.

mod relaying;

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;
use zeroize::Zeroizing;

use super::{Button, Deed, ElementDescription, Entered, FilledAs, Frame, Locator, Page, Target};
use crate::base::Result;
use crate::cdp::runtime::{AddBinding, BindingEvent};
use crate::page::Offset;
pub use relaying::RelayedInput;

/// The function by which an engine reports. `js/person/report.js` has the same name.
const BINDING: &str = "reportPerson";

/// What an engine is to report. It always reports passwords.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Observing {
    pub is_teaching: bool,
    /// The person sees only a screencast, in which Chrome's own lists do not show.
    pub is_relayed: bool,
}

/// A native list that the person has opened.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OpenList {
    pub frame: String,
    /// Each with its label, and whether it can be chosen.
    pub options: Vec<(String, bool)>,
    pub selected: i64,
}

/// Something that a person has done.
pub(crate) enum Sighting {
    /// What a password field holds. The first part tells the field from others.
    Password(String, Zeroizing<String>),
    /// The person has moved on from what they were typing.
    TypingEnded,
    List(OpenList),
    /// `element` tells the deed's element from others. `files` are the names of those that were chosen.
    Deed {
        deed: Box<Deed>,
        element: String,
        is_in_field: bool,
        files: Vec<String>,
    },
    Answer {
        kind: String,
        accepted: bool,
        text: String,
    },
    /// A navigation that the page did not ask for, though a script may have gone back in the history.
    Navigation {
        url: String,
        is_reload: bool,
        is_in_history: bool,
    },
}

impl Sighting {
    /// `kind` is Chrome's word for it.
    pub fn navigation(kind: &str, url: String) -> Self {
        let is_in_history = kind.starts_with("history") || kind.starts_with("restore");
        Self::Navigation { url, is_reload: kind.starts_with("reload"), is_in_history }
    }
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Report {
    Password { field: u32, value: String },
    TypingEnded,
    List(OpenList),
    Act(Box<Act>),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Act {
    /// A key may be pressed with nothing focused.
    on: Option<Known>,
    is_in_field: bool,
    #[serde(flatten)]
    doing: Doing,
}

#[derive(Deserialize)]
struct Known {
    id: u32,
    description: ElementDescription,
}

#[derive(Deserialize)]
#[serde(tag = "did", rename_all = "camelCase")]
enum Doing {
    Click {
        button: Button,
        count: u8,
    },
    Drag {
        to: Known,
    },
    /// A password's text is left out.
    Fill {
        text: Option<String>,
    },
    Type {
        text: String,
    },
    Select {
        options: Vec<String>,
    },
    Check {
        checked: bool,
    },
    Key {
        key: String,
    },
    Upload {
        files: Vec<String>,
    },
}

impl Known {
    fn target_in(self, frame: &Frame) -> Target {
        let element = self.description;
        Target {
            role: element.role.clone(),
            name: element.name.clone(),
            reference: 0,
            locator: frame.known_holders().map(|frames| Box::new(Locator { frames, element })),
        }
    }
}

impl Act {
    fn within(self, frame: &Frame) -> Option<Sighting> {
        let element = format!("{} {}", frame.id, self.on.as_ref().map_or(0, |on| on.id));
        let (on, mut names) = (self.on.map(|on| on.target_in(frame)), Vec::new());
        let deed = match self.doing {
            Doing::Click { button, count } => Deed::Clicked { target: on?, button, count },
            Doing::Drag { to } => {
                let destination = Some(to.target_in(frame));
                Deed::Dragged { target: on?, destination, offset: Offset::default() }
            }
            Doing::Fill { text } => {
                let entered = text.map_or(Entered::Password, Entered::Text);
                Deed::Filled { target: on?, entered, shown: FilledAs::Given }
            }
            Doing::Type { text } => {
                Deed::Typed { target: on?, entered: Entered::Text(text), holds: None }
            }
            Doing::Select { options } => Deed::Selected { target: on?, options },
            Doing::Check { checked } => Deed::Checked { target: on?, checked, was_already: false },
            Doing::Key { key } => Deed::PressedKey { key, focused: on },
            Doing::Upload { files } => {
                names = files;
                Deed::Uploaded { target: on?, files: names.len() }
            }
        };
        Some(Sighting::Deed {
            deed: Box::new(deed),
            element,
            is_in_field: self.is_in_field,
            files: names,
        })
    }
}

impl Page {
    pub(super) fn sighting_in(&self, event: BindingEvent) -> Option<Sighting> {
        let BindingEvent::Called { name, payload } = event;
        let mut payload = Zeroizing::new(payload.into_bytes());
        crate::cdp::mend_surrogates(&mut payload);
        let (frame, report): (String, Report) =
            serde_json::from_slice(&payload).ok().filter(|_| name == BINDING)?;
        match report {
            Report::Password { field, value } => {
                Some(Sighting::Password(format!("{frame} {field}"), value.into()))
            }
            Report::TypingEnded => Some(Sighting::TypingEnded),
            Report::List(list) => Some(Sighting::List(list)),
            Report::Act(act) => act.within(&*self.frame(&frame)?),
        }
    }

    /// Has each frame that is not yet observing so begin, or with `None` end. Nothing is sent until it is awaited.
    pub(crate) fn observe_person(
        &self,
        wanted: Option<Observing>,
    ) -> impl Future<Output = ()> + use<> {
        let differs = |frame: &Arc<Frame>| {
            std::mem::replace(&mut frame.known.lock().observing, wanted) != wanted
        };
        let change = move |frame: Arc<Frame>| async move {
            if frame.observe_person(wanted).await.is_err() {
                // A dialog may have been open. The next round tries again.
                frame.known.lock().observing = None;
            }
        };
        let changing: Vec<_> = self.frames().into_iter().filter(differs).map(change).collect();
        async { drop(futures::future::join_all(changing).await) }
    }
}

impl Frame {
    async fn observe_person(self: &Arc<Self>, wanted: Option<Observing>) -> Result<()> {
        self.engine().await?;
        self.cdp.post(AddBinding { name: BINDING, execution_context_name: self.world_name() });
        let options = wanted.map(|wanted| json!([self.id, wanted]));
        self.ask::<IgnoredAny>("observePerson", json!([options])).await?;
        if wanted.is_some_and(|wanted| wanted.is_teaching) {
            self.learn_holders().await?;
        }
        Ok(())
    }
}
