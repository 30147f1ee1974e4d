//! An element as a flow remembers it, and which element of today's page that is.

mod evidence;
pub mod names;

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tabwright_core::page::{ElementDescription, Locator, Position, Sought};
use tabwright_core::text;

use crate::flow::{is_default, params_of};
use crate::template::{self, Case, Spellings, has_param};
pub use evidence::{Choice, Wanted};

const TEST_IDS: [&str; 4] = ["data-testid", "data-test-id", "data-test", "data-cy"];
const MAX_NEAR: usize = 4;

/// Roles that an upgrade may exchange for each other.
const FAMILIES: [&[&str]; 5] = [
    &["button", "link", "menuitem", "tab", "option", "treeitem", "clickable", "generic"],
    &["textbox", "searchbox", "spinbutton", "combobox"],
    &["combobox", "listbox"],
    &["checkbox", "switch", "menuitemcheckbox"],
    &["radio", "menuitemradio"],
];

/// Its texts are templates, and each may be left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SavedElement {
    #[serde(skip_serializing_if = "is_default")]
    pub role: String,
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    /// Its tooltip, which an upgrade may make its name.
    #[serde(skip_serializing_if = "is_default")]
    pub title: String,
    /// Texts that its row must hold, each whole.
    #[serde(skip_serializing_if = "is_default")]
    pub row: Vec<String>,
    /// The dialog, group or heading that it is under.
    #[serde(skip_serializing_if = "is_default")]
    pub section: String,
    /// The words before it or its column's heading, where its name does not say which it is.
    #[serde(skip_serializing_if = "is_default")]
    pub label: String,
    /// What its frames are called, outermost first.
    #[serde(skip_serializing_if = "is_default")]
    pub frames: Vec<String>,
    /// The name under which a form sends it.
    #[serde(skip_serializing_if = "is_default")]
    pub field: String,
    #[serde(skip_serializing_if = "is_default")]
    pub link: String,
    #[serde(skip_serializing_if = "is_default")]
    pub query: String,
    #[serde(skip_serializing_if = "is_default")]
    pub test_id: String,
    #[serde(skip_serializing_if = "is_default")]
    pub id: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tag: String,
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub kind: String,
    #[serde(skip_serializing_if = "is_default")]
    pub placeholder: String,
    #[serde(skip_serializing_if = "is_default")]
    pub icon: String,
    #[serde(skip_serializing_if = "is_default")]
    pub place: String,
    #[serde(skip_serializing_if = "is_default")]
    pub near: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub before: String,
    #[serde(skip_serializing_if = "is_default")]
    pub after: String,
    /// The page had other elements of this role and name.
    #[serde(skip_serializing_if = "is_default")]
    pub shared: bool,
    /// Which one it was, from 1, of how many that nothing else told apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nth: Option<[usize; 2]>,
    #[serde(skip_serializing_if = "is_default")]
    pub hidden: bool,
}

/// What a step does with its element.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Act,
    /// Its text is what changes from run to run, so that does not identify it.
    Read,
}

fn attribute<'a>(element: &'a ElementDescription, name: &str) -> &'a str {
    element.attributes.get(name).map_or("", String::as_str)
}

fn test_id_of(element: &ElementDescription) -> &str {
    TEST_IDS.iter().map(|name| attribute(element, name)).find(|id| !id.is_empty()).unwrap_or("")
}

/// The names in a link's query. They tell a link that opens a popup from one to the same path that does not.
fn query_of(element: &ElementDescription) -> String {
    let is_address = !attribute(element, "href").is_empty();
    let query =
        element.context.text.split_once('?').filter(|_| is_address).map_or("", |(_, query)| query);
    let pairs = query.split('#').next().unwrap_or("").split('&');
    let names: BTreeSet<&str> = pairs.filter_map(|pair| pair.split('=').next()).collect();
    names.into_iter().collect::<Vec<_>>().join("&")
}

/// Without its site, which differs between a test server and the real one.
fn link_of(element: &ElementDescription) -> &str {
    let address = attribute(element, "href");
    match address.split_once("://") {
        _ if address.starts_with("javascript:") => "",
        Some((_, rest)) => rest.find('/').map_or("/", |at| &rest[at..]),
        None => address,
    }
}

fn label_of(element: &ElementDescription) -> &str {
    match element.surroundings.caption.as_str() {
        "" => &element.context.lead,
        caption => caption,
    }
}

fn name_of(element: &ElementDescription) -> &str {
    if element.name.is_empty() { &element.surroundings.words } else { &element.name }
}

fn frame_name(holder: &ElementDescription) -> &str {
    let names = [&holder.name, attribute(holder, "name"), attribute(holder, "id")];
    names.into_iter().find(|name| !name.is_empty()).unwrap_or("")
}

pub fn is_field(role: &str) -> bool {
    role == "slider" || FAMILIES[1..].iter().any(|family| family.contains(&role))
}

/// The texts of a row that say which row it is, and whether a parameter is among them.
fn identifying(element: &ElementDescription, known: &Spellings) -> (Vec<String>, bool) {
    let around = &element.surroundings;
    let lasting = around.row.iter().filter(|text| !names::is_relative_time(text));
    let all: Vec<_> = lasting.map(|text| (text, known.template(text, Case::Any))).collect();
    // A value that the next rows show too, such as a status, does not single this one out.
    let is_keyed = all.iter().any(|(text, it)| has_param(it) && !around.common.contains(text));
    let kept = all.into_iter().map(|(_, it)| it).filter(|it| !is_keyed || has_param(it));
    (kept.collect(), is_keyed)
}

impl SavedElement {
    pub fn of(locator: &Locator, known: &Spellings, purpose: Purpose) -> Self {
        let (element, around) = (&locator.element, &locator.element.surroundings);
        let name = match purpose {
            Purpose::Act => known.template(name_of(element), Case::Any),
            Purpose::Read => known.pattern(&element.name),
        };
        let (mut row, is_keyed) = identifying(element, known);
        let (link, is_only_one) = (link_of(element), element.position.count <= 1);
        let acts_on_item = names::acts_on_item(&name);
        let link_says_which = !link.is_empty()
            && is_only_one
            && link == element.context.text
            && !link.contains(char::is_numeric)
            && (around.is_shared || !acts_on_item);
        // An item of a menu holds its submenu, which does not say which item it is.
        let is_in_menu = matches!(around.place.as_str(), "navigation" | "menu" | "banner")
            && !around.is_shared
            && !acts_on_item
            && !name.is_empty();
        let needs_row = match is_keyed {
            true => around.is_shared || !has_param(&name),
            false if has_param(&name) || is_in_menu => false,
            false => !link_says_which && (around.is_item || acts_on_item),
        };
        let is_keyed = has_param(&name) || (needs_row && is_keyed);
        let mut near = if needs_row { Vec::new() } else { std::mem::take(&mut row) };
        near.truncate(if is_keyed { 0 } else { MAX_NEAR });
        // With another value it is another element, whose numbers and neighbours are its own.
        let own = |text: &str| if is_keyed { known.pattern(text) } else { template::literal(text) };
        let neighbour = |name: &str| if is_keyed { String::new() } else { known.pattern(name) };
        let has_numbered_namesakes = around.is_shared && row.is_empty();
        let is_known_by_icon = !around.icon.is_empty() && !is_field(&element.role);
        let needs_label = (name.is_empty() && !is_known_by_icon) || around.is_crowded;
        let is_lead_of_item = !row.is_empty() && around.caption.is_empty() && !around.is_crowded;
        let Position { index, count, .. } = element.position;
        Self {
            role: element.role.clone(),
            section: match around.is_shared {
                true => known.template(&around.section, Case::Any),
                false => known.pattern(&around.section),
            },
            label: match needs_label && !is_lead_of_item {
                true => known.pattern(label_of(element)),
                false => String::new(),
            },
            frames: locator.frames.iter().map(|holder| known.pattern(frame_name(holder))).collect(),
            field: own(attribute(element, "name")),
            link: if has_numbered_namesakes { own(link) } else { known.pattern(link) },
            query: template::literal(&query_of(element)),
            title: match attribute(element, "title") {
                title if title == element.name || purpose == Purpose::Read => String::new(),
                title => known.template(title, Case::Any),
            },
            test_id: own(test_id_of(element)),
            id: own(attribute(element, "id")),
            tag: element.tag.clone(),
            kind: template::literal(attribute(element, "type")),
            placeholder: known.pattern(attribute(element, "placeholder")),
            icon: template::literal(&around.icon),
            place: around.place.clone(),
            before: neighbour(&around.before),
            after: neighbour(&around.after),
            shared: around.is_shared,
            nth: (!is_only_one && !is_keyed).then_some([index + 1, count]),
            hidden: around.is_hidden,
            name,
            row,
            near,
        }
    }

    /// The parameters that say which element it is.
    pub fn keys(&self) -> impl Iterator<Item = String> + use<> {
        params_of(&json!([self.name, self.row])).into_iter()
    }

    fn roles(&self) -> Vec<&str> {
        let is_its = |family: &&&[&str]| self.role.is_empty() || family.contains(&&*self.role);
        let related = FAMILIES.iter().filter(is_its).flat_map(|family| family.iter().copied());
        related.chain([self.role.as_str()]).collect()
    }

    /// What to ask a page for. `name` is its name with this run's values.
    pub fn sought(&self, name: String) -> Sought {
        let has_ref = FAMILIES.iter().any(|it| it.contains(&&*self.role)) && self.role != "generic";
        let mut sought = Sought::default();
        sought.roles = self.roles().into_iter().map(String::from).collect();
        let tag = template::encode_in_css(&self.tag);
        if self.kind == "file" {
            sought.selector = "input[type=file]".into();
        } else if !tag.is_empty() && (self.hidden || (!has_ref && self.name.is_empty())) {
            sought.selector = tag;
        } else if !has_ref || self.role == "clickable" {
            sought.words = name;
        }
        sought
    }
}

impl fmt::Display for SavedElement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |text: &str| text::quote(&text::clip(text, 80));
        f.write_str(if self.role.is_empty() { "element" } else { &self.role })?;
        let called = [&self.name, &self.label, &self.field, &self.id, &self.icon];
        if let Some(name) = called.into_iter().find(|name| !name.is_empty()) {
            write!(f, " {}", quoted(name))?;
        }
        match (&self.row[..], self.section.as_str()) {
            ([], "") => Ok(()),
            ([], section) => write!(f, " under {}", quoted(section)),
            (row, _) => write!(f, " in the row {}", quoted(&row.join(" | "))),
        }
    }
}
