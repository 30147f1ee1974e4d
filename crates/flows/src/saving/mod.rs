//! Makes a flow of a journal.

mod lists;
mod step;

use std::collections::BTreeSet;

use serde_json::json;
use tabwright_core::{Code, Error, Result, text};

use crate::expectation::{path_of, path_pattern};
use crate::flow::{Flow, MAX_STEPS, Step, params_of};
use crate::journal::{Entry, Journal};
use crate::template::{ANY, Spellings, Values};
pub use step::take_out_credentials;

/// A step, before it is known whether it is kept.
pub struct Draft {
    pub step: Step,
    /// Its number before any step is skipped.
    pub number: usize,
    pub entry: Entry,
    /// Why a flow cannot hold it.
    pub obstacle: Option<&'static str>,
}

impl Draft {
    /// The parameters in its arguments, and those that pick its elements.
    fn deciding_params(&self) -> BTreeSet<String> {
        let keys = self.step.elements().flat_map(|(_, element)| element.keys());
        params_of(&self.step.args).into_iter().chain(keys).collect()
    }
}

pub struct Request<'a> {
    pub name: &'a str,
    pub params: Values,
    pub skip: &'a [usize],
    pub optional: &'a [usize],
    /// Whether a text has a token that only this session understands.
    pub holds_token: &'a (dyn Fn(&str) -> bool + Sync),
}

fn opening(tool: &'static str, tab: &str, url: &str) -> Entry {
    let (mut entry, args) = (Entry::default(), [("url".into(), url.into())].into_iter().collect());
    (entry.tool, entry.tab, entry.args) = (tool, tab.into(), args);
    entry
}

/// The journal's steps, with those that bring each tab to where it was. `tabs` are the ids by number, and gain new ones.
pub fn drafts(journal: &Journal, request: &Request<'_>, tabs: &mut Vec<String>) -> Vec<Draft> {
    let known = Spellings::of(&request.params);
    let mut entries = journal.entries.clone();
    if let Some(first) = entries.first().filter(|_| tabs.is_empty()) {
        let here = (first.tab.clone(), first.url_before.clone());
        let (tab, url) = journal.start.clone().filter(|(tab, _)| *tab == first.tab).unwrap_or(here);
        match first.tool {
            // A run has a tab of its own already.
            "new_tab" if first.args.contains_key("url") => entries[0].tool = "navigate",
            "new_tab" => drop(entries.remove(0)),
            "navigate" | "call_site_api" => {}
            _ if url.starts_with("about:") => {}
            _ => entries.insert(0, opening("navigate", &tab, &url)),
        }
        tabs.push(tab);
    }
    let mut drafts: Vec<Draft> = Vec::new();
    let mut awaits_download = false;
    for (index, entry) in entries.iter().enumerate() {
        let is_its_own = entry.tool == "new_tab";
        if !is_its_own && entry.tool != "call_site_api" && !tabs.contains(&entry.tab) {
            let was_there = journal.first_tabs.contains(&entry.tab) || index == 0;
            // A popup may show only after the reply to what opened it.
            let opener =
                drafts.iter().position(|draft| draft.entry.sequel.tabs.contains(&entry.tab));
            let may_open = |draft: &Draft| step::may_set_something_off(&draft.entry);
            let until = opener.map_or(drafts.len(), |at| at + 1);
            match drafts[..until].iter().rposition(may_open).filter(|_| !was_there) {
                Some(at) if !drafts[at..].iter().any(|draft| draft.step.opens_tab()) => {
                    drafts[at].step.expect.new_tab =
                        Some(match entry.url_before.starts_with("about:") {
                            true => ANY.into(),
                            false => path_pattern(&entry.url_before, &known),
                        });
                }
                _ => drafts.push(step::draft(
                    opening("new_tab", &entry.tab, &entry.url_before),
                    request,
                    &known,
                )),
            }
            tabs.push(entry.tab.clone());
        }
        let mut draft = step::draft(entry.clone(), request, &known);
        if is_its_own {
            tabs.push(entry.tab.clone());
        } else {
            draft.step.tab =
                tabs.iter().position(|id| *id == entry.tab).filter(|at| *at > 0).map(|at| at + 1);
        }
        // A file that was still coming is told of by a later step.
        if entry.sequel.downloaded.is_some() && std::mem::take(&mut awaits_download) {
            draft.step.expect.download = None;
        }
        awaits_download |= entry.sequel.is_downloading;
        drafts.push(draft);
    }
    drafts.iter_mut().zip(1..).for_each(|(draft, number)| draft.number = number);
    drafts
}

/// Marks the steps on a page that asked for a password, if that led elsewhere and no parameter says who signs in.
fn mark_sign_in(drafts: &mut [Draft]) {
    let types_password = |draft: &Draft| {
        let element = draft.entry.elements.values().next();
        let kind = element.and_then(|it| it.element.attributes.get("type"));
        draft.step.args.contains_key("secret") && kind.is_some_and(|kind| kind == "password")
    };
    let is_on_same_page = |one: &Draft, other: &Draft| {
        one.entry.tab == other.entry.tab
            && path_of(&one.entry.url_before) == path_of(&other.entry.url_before)
    };
    for page in drafts.chunk_by_mut(is_on_same_page) {
        let Some(end) = page.iter().position(|draft| draft.step.expect.url.is_some()) else {
            continue;
        };
        let page = &mut page[..=end];
        if page.iter().any(types_password)
            && page.iter().all(|it| params_of(&it.step.args).is_empty())
        {
            page.iter_mut().for_each(|draft| draft.step.sign_in = true);
        }
    }
}

fn with_listing(error: Error, drafts: &[Draft]) -> Error {
    let line =
        |draft: &Draft| format!("\n{}. {}", draft.number, text::clip(&draft.step.summary(), 120));
    let listing: String = drafts.iter().map(line).collect();
    Error { message: format!("{error}. The steps are:{listing}"), ..error }
}

/// Refuses a step that no flow can hold.
pub fn check_obstacles(drafts: &[Draft]) -> Result<()> {
    let Some((draft, why)) = drafts.iter().find_map(|it| Some((it, it.obstacle?))) else {
        return Ok(());
    };
    let error =
        Error::new(Code::Unsupported, format!("step {} cannot be saved, as {why}", draft.number))
            .hint("Leave it out with `skip`, or call start_flow and do the job again without it.");
    Err(with_listing(error, drafts))
}

fn check_params(params: &Values, drafts: &[Draft]) -> Result<()> {
    let used: BTreeSet<String> = drafts.iter().flat_map(Draft::deciding_params).collect();
    for (name, given) in params {
        let shares = |(other, theirs): &(&String, &crate::template::Given)| {
            *other != name && theirs.items().iter().any(|item| given.items().contains(item))
        };
        if let Some((other, _)) = params.iter().find(shares) {
            return Err(Error::invalid(format!(
                "{name} and {other} have the same value, so the steps that use them cannot be told apart"
            ))
            .hint("Do the job again with values that differ, or make them one parameter."));
        }
        if !used.contains(name) {
            let why = format!("the value of {name}, {}, is in no step", json!(given));
            let hint = "Give it as it was typed, chosen, opened or shown. A password is never a parameter: it becomes a secret.";
            return Err(with_listing(Error::invalid(why).hint(hint), drafts));
        }
    }
    Ok(())
}

/// The flow, and each of its steps' numbers before any was skipped.
pub fn flow_of(journal: &Journal, request: Request<'_>) -> Result<(Flow, Vec<usize>)> {
    if journal.has_overflowed {
        let why = format!(
            "this session has taken more than {MAX_STEPS} steps, or typed over 1 MiB, since its flow began"
        );
        return Err(
            Error::new(Code::LimitExceeded, why).hint("Call start_flow, and do the job again.")
        );
    }
    let mut drafts = drafts(journal, &request, &mut Vec::new());
    let is_known = |number: &&usize| (1..=drafts.len()).contains(number);
    if let Some(number) = request.skip.iter().chain(request.optional).find(|it| !is_known(it)) {
        return Err(with_listing(Error::invalid(format!("there is no step {number}")), &drafts));
    }
    drafts.retain(|draft| !request.skip.contains(&draft.number));
    if drafts.is_empty() {
        return Err(Error::new(Code::NotFound, "this session has no steps to save")
            .hint("Do the job first. Steps are kept only while the daemon runs."));
    }
    check_obstacles(&drafts)?;
    check_params(&request.params, &drafts)?;
    mark_sign_in(&mut drafts);
    for draft in &mut drafts {
        draft.step.optional = request.optional.contains(&draft.number);
    }
    lists::fold(&mut drafts, &request.params).map_err(|error| with_listing(error, &drafts))?;
    let (numbers, mut steps): (Vec<_>, Vec<_>) =
        drafts.into_iter().map(|it| (it.number, it.step)).unzip();
    let mut params = request.params;
    steps.iter_mut().for_each(|step| step::take_out_credentials(step, &mut params));
    Ok((Flow::new(String::new(), params, steps), numbers))
}
