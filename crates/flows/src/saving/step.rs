//! One entry of a journal as a step.

use serde_json::{Value, json};
use tabwright_core::mask::{self, MASK};
use tabwright_core::page::{Locator, Selector};

use super::{Draft, Request};
use crate::element::{Purpose, SavedElement, is_field, names};
use crate::expectation::{Expectation, path_of, path_pattern};
use crate::flow::{SELECTORS, Step, map_texts, texts_in};
use crate::journal::Entry;
use crate::template::{self, ANY, Case, Given, Part, Spellings, Values, has_param};

/// Arguments that hold what a caller typed, chose or named. The others are switches.
const FROM_CALLER: [&str; 8] =
    ["value", "text", "words", "files", "params", "path", "username", "label"];

/// A parameter may be the start of an address, or a part of its path or query.
fn address_template(address: &str, known: &Spellings) -> String {
    let after_scheme = address.find("://").map_or(0, |at| at + 3);
    let site_ends = address[after_scheme..].find('/').map_or(address.len(), |at| after_scheme + at);
    let whole_site = |(_, rest): &(&str, &str)| address.len() - rest.len() >= site_ends;
    let (start, rest) = match known.at_start(address, Case::Exact).filter(whole_site) {
        Some((name, rest)) => (Part::Param(name.into()), rest),
        None => (Part::Text(address[..site_ends].into()), &address[site_ends..]),
    };
    let parts = known.in_addresses().parts(rest, Case::Exact);
    template::print(&[vec![start], parts].concat())
}

/// A token in an address becomes a parameter with no example, so that the file does not hold it.
pub fn take_out_credentials(step: &mut Step, params: &mut Values) {
    let Some(address) = step.text("url") else { return };
    let mut kept = String::new();
    for pair in address.split_inclusive(['?', '&', '#']) {
        let (name, value) =
            pair.trim_end_matches(['?', '&', '#']).split_once('=').unwrap_or_default();
        if !mask::url(&format!("?{name}={value}")).ends_with(MASK) {
            kept += pair;
            continue;
        }
        let own_name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let param = template::params_in(value).next().unwrap_or(own_name);
        kept += &format!("{name}=${{{param}}}{}", &pair[name.len() + 1 + value.len()..]);
        params.insert(param, Given::One(String::new()));
    }
    step.args.insert("url".into(), kept.into());
}

fn argument_template(name: &str, value: &Value, known: &Spellings) -> Value {
    map_texts(value, &|text| match name {
        "url" | "origin" => address_template(text, known),
        _ if FROM_CALLER.contains(&name) => known.template(text, Case::Exact),
        _ if SELECTORS.contains(&name) => match Selector::parse(text) {
            Ok(Selector::Text { .. }) => {
                format!("text={}", known.template(&text.trim()["text=".len()..], Case::Exact))
            }
            Ok(Selector::Css(_)) if text.contains(['"', '\'']) => {
                // Only a quoted string is data.
                let piece = |(index, piece): (usize, &str)| match index % 2 {
                    1 => known.template(piece, Case::Exact),
                    _ => template::literal(piece),
                };
                text.split_inclusive(['"', '\'']).enumerate().map(piece).collect()
            }
            _ => template::literal(text),
        },
        _ => template::literal(text),
    })
}

/// Whether it can submit, open or download something. Typing and waiting only meet what happens anyway.
pub fn may_set_something_off(entry: &Entry) -> bool {
    entry.args.get("submit") == Some(&Value::Bool(true))
        || matches!(entry.tool, "click" | "press_key" | "dialog" | "drag")
}

fn expectation_of(entry: &Entry, known: &Spellings) -> Expectation {
    let (sequel, is_cause) = (&entry.sequel, may_set_something_off(entry));
    let is_wait = entry.tool == "wait_for";
    let is_elsewhere = |url: &&String| path_of(url) != path_of(&entry.url_before);
    let route = sequel.new_route.as_ref().filter(is_elsewhere).filter(|_| is_cause);
    // A link that a parameter picks leads to a page of its own.
    let is_picked_link = |url: &&String| {
        entry.elements.get("selector").is_some_and(|locator| {
            let saved = SavedElement::of(locator, known, Purpose::Act);
            let link = locator.element.attributes.get("href");
            saved.keys().next().is_some()
                && link
                    .is_some_and(|link| url.split(['?', '#']).next().unwrap_or("").ends_with(link))
        })
    };
    let starts_with_param = entry.args.get("url").and_then(Value::as_str).is_some_and(|url| {
        matches!(&template::parse(&address_template(url, known))[..], [Part::Param(_)])
    });
    let arrival = sequel.new_document.as_ref().or(route).filter(|_| !is_wait && !starts_with_param);
    let patterns: Vec<String> = sequel.messages.iter().map(|it| known.pattern(it)).collect();
    let is_worded = |it: &&String| names::words(&template::fill(it, &Values::new())).len() > 1;
    let alert = patterns.iter().find(|it| has_param(it)).or(patterns.iter().find(is_worded));
    let alert = alert.filter(|_| is_cause).cloned();
    let shown = sequel
        .new_lines
        .iter()
        .filter(|_| is_cause && alert.is_none())
        .find_map(|line| template::params_in(&known.template(line, Case::Exact)).next());
    let ending =
        |name: &String| name.rsplit_once('.').map(|(_, it)| template::literal(&format!(".{it}")));
    let has_download = !is_wait && (sequel.is_downloading || sequel.downloaded.is_some());
    Expectation {
        url: arrival.filter(|url| !is_picked_link(url)).map(|url| path_pattern(url, known)),
        alert,
        text: shown.map(|name| format!("${{{name}}}")),
        dialog: sequel.dialog.as_ref().filter(|_| !is_wait).map(|message| known.pattern(message)),
        new_tab: None,
        download: has_download.then(|| {
            format!("{ANY}{}", sequel.downloaded.as_ref().and_then(ending).unwrap_or_default())
        }),
        closes_tab: sequel.has_closed_tab,
        errors: sequel.has_complaint,
    }
}

/// A field only has to be the same field. Anything else takes Enter as a click, and is known as fully as for one.
fn focus_of(entry: &Entry, locator: &Locator, known: &Spellings) -> Option<SavedElement> {
    let saved = SavedElement::of(locator, known, Purpose::Act);
    if is_field(&saved.role) && saved.row.is_empty() || entry.tool == "type_text" {
        let name = known.pattern(&locator.element.name);
        return Some(SavedElement { role: saved.role, name, ..SavedElement::default() });
    }
    let key = entry.args.get("key").and_then(Value::as_str).unwrap_or("").to_lowercase();
    ["enter", "space", " ", "delete", "backspace"].contains(&key.as_str()).then_some(saved)
}

pub fn draft(entry: Entry, request: &Request<'_>, known: &Spellings) -> Draft {
    let mut step = Step { tool: entry.tool.into(), ..Step::default() };
    let mut args = entry.args.clone();
    let mut obstacle = None;
    for (argument, locator) in &entry.elements {
        if *argument == "focus" {
            step.focus = focus_of(&entry, locator, known);
            continue;
        }
        let element = SavedElement::of(locator, known, step.purpose_of(argument));
        if args.shift_remove(*argument).is_none() {
            args.retain(|name, _| name != "x" && name != "y");
            if element.name.is_empty() && element.icon.is_empty() || element.tag == "canvas" {
                obstacle =
                    Some("it aims at a point, and not at an element that can be found again");
            }
        }
        *step.element_for(argument) = Some(element);
    }
    step.args =
        args.iter().map(|(name, it)| (name.clone(), argument_template(name, it, known))).collect();
    if entry.is_password {
        let field = step.target.as_ref().or(step.focus.as_ref()).map_or("", |it| &it.name);
        let words = names::words(field).join("-");
        let field = if words.is_ascii() && crate::flow::is_plain_name(&words) {
            &words
        } else {
            "password"
        };
        let name = format!("{}-{field}", request.name);
        step.args.insert("secret".into(), name[..name.len().min(64)].into());
    }
    step.expect = expectation_of(&entry, known);
    step.caption = entry.caption.as_deref().map(|caption| known.template(caption, Case::Exact));

    let identity = json!([
        step.args,
        step.elements().map(|(_, it)| json!([it.name, it.row])).collect::<Value>()
    ]);
    let is_hidden = |text: &&str| {
        (request.holds_token)(text) || entry.stand_ins.iter().any(|it| text.contains(it))
    };
    let has_ref = SELECTORS
        .iter()
        .filter_map(|name| step.args.get(*name))
        .flat_map(texts_in)
        .any(|text| matches!(Selector::parse(text), Ok(Selector::Ref(_))));
    let is_blind =
        matches!(entry.tool, "click" | "hover") && step.target.is_none() && args.contains_key("x");
    let others = [
        (is_blind, "it aims at a point, and not at an element"),
        (entry.is_password && entry.tool == "press_key", "it types a password key by key"),
        (has_ref, "its ref could not be described"),
        (
            step.text("url").is_some_and(|url| url.contains(&format!("{MASK}@"))),
            "its address holds a password",
        ),
        (
            texts_in(&identity).iter().any(is_hidden),
            "it holds a secret or personal data, which must be a `secret` or in `params`",
        ),
    ];
    let obstacle = obstacle.or(others.into_iter().find(|(holds, _)| *holds).map(|(_, why)| why));
    Draft { step, number: 0, entry, obstacle }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::template::tests::values;

    #[test]
    fn an_address_holds_parameters_and_no_token() {
        let mut params = values(&[("q", "Knots & Co"), ("site", "http://a.test:80"), ("n", "1")]);
        let known = Spellings::of(&params);
        assert_eq!(
            address_template("http://127.0.0.1/1?q=Knots+%26+Co", &known),
            "http://127.0.0.1/${n}?q=${q}"
        );
        let address = address_template("http://a.test:80/lab?token=abc&page=2", &known);
        let mut step: Step =
            serde_json::from_value(json!({ "do": "navigate", "url": address })).unwrap();
        take_out_credentials(&mut step, &mut params);
        assert_eq!(step.text("url"), Some("${site}/lab?token=${token}&page=2"));
        assert_eq!(params["token"], Given::One(String::new()));
    }
}
