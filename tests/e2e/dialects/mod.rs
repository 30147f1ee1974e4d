//! The workflows that other browser tools document, each run in that tool's own words against one small shop.

mod browsermcp;
mod chrome_relay;
mod pagerunner;
mod places;
mod single;
mod trust;

use std::collections::BTreeSet;

use serde_json::Value;
use tabwright_tests::*;

const HOME: &str = r#"<title>Shop</title><style>#menu a { display: none } #menu:hover a { display: inline }</style>
<main><h1>Welcome</h1><form action=/results><input name=q aria-label=Search></form>
<div id=menu><button>Products</button><a href=/item?software>Software</a></div>
<p id=from draggable=true>File</p><p id=to ondragover="return false" ondrop="saw('dropped', event)">Trash</p>
<button ondblclick="saw('twice', event)" onclick="0">Zoom</button>
<button onclick="saw(prompt('Name?', 'nobody'))">Rename</button><button onclick="saw(confirm('Sure?'))">Delete</button>
<a href=/item?popup target=_blank>Help</a></main><div style="height: 3000px; width: 3000px"></div>
<button class=load-more-btn>More</button>"#;

const CONTACT: &str = r#"<title>Contact</title><form method=post action=/sent>
<label>Name <input name=name></label><label>Email <input name=email placeholder=you@example.com></label>
<label>Password <input name=password type=password></label><label>Message <textarea name=message></textarea></label>
<label>Country <select name=country data-testid=status-dropdown><option value="">None<option value=US>United States<option value=active>Active</select></label>
<label>Languages <select name=interests multiple><option value=en>English<option value=de>German<option value=fr>French</select></label>
<label><input type=checkbox name=news> News</label><input type=file aria-label=Attachment onchange="saw(files[0].name)">
<button class=submit data-testid=save-btn title="Send it">Submit</button></form>
<img alt=Logo width=9 height=9 src="data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==">"#;

const SENT: &str = "<title>Sent</title><h1 class=dashboard>Thank you</h1>
<script>console.info('stored'); console.warn('Deprecated feature used');\nconsole.error('Failed to fetch data')</script>";

const RESULTS: &str = r#"<title>Results</title><h1>Results</h1><ul>
<li class=item><a href=/item?knot>Knot</a> <span class=price>4</span><li class=item><a href=/item?splice>Splice</a> <span class=price>7</span></ul>"#;

const ITEM: &str = r#"<title>Item</title><h1 class=main-content></h1><script>
fetch("/api/invoices").then((reply) => reply.json()).then(({ total }) => { document.querySelector("h1").append(`${location.search.slice(1)} costs ${total}`) })</script>"#;

fn shop() -> Site {
    let pages = [
        ("/", HOME),
        ("/contact", CONTACT),
        ("/sent", SENT),
        ("/results", RESULTS),
        ("/item", ITEM),
    ];
    let site = pages.into_iter().fold(Site::new(), |site, (path, html)| site.with_page(path, html));
    site.with("/api/invoices", Response::new("application/json", r#"{"total":42}"#))
        .with("/favicon.ico", Response::text(""))
}

/// The body of the last form that was sent.
fn sent(site: &Site) -> String {
    site.requests("/sent").pop().expect("no form was sent").body
}

fn set(words: &str) -> BTreeSet<String> {
    words.split_whitespace().map(String::from).collect()
}

fn names(tools: &[Value]) -> BTreeSet<String> {
    tools.iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
}

/// Each line of `spec` is a tool and its arguments, with `!` after a required one if `exactly`.
#[track_caller]
fn assert_offers(tools: &[Value], spec: &str, exactly: bool) {
    for line in spec.lines().filter(|line| !line.is_empty()) {
        let (name, wanted) = line.split_once(' ').unwrap_or((line, ""));
        let tool = tools.iter().find(|tool| tool["name"] == name);
        let schema = &tool.unwrap_or_else(|| panic!("{name} is not offered"))["inputSchema"];
        let is_required = |argument: &str| {
            schema["required"].as_array().is_some_and(|all| all.contains(&argument.into()))
        };
        let written = |argument: &String| {
            format!("{argument}{}", if exactly && is_required(argument) { "!" } else { "" })
        };
        let offered: BTreeSet<String> =
            schema["properties"].as_object().unwrap().keys().map(written).collect();
        assert!(
            if exactly { set(wanted) == offered } else { set(wanted).is_subset(&offered) },
            "{line}, but {offered:?}"
        );
    }
}

/// The `relayError` of a command that must fail with this code.
#[track_caller]
fn refused(ran: Ran, code: &str) -> Value {
    let error: Value =
        serde_json::from_str(ran.stderr.lines().last().unwrap_or("")).unwrap_or_default();
    assert_eq!(error["relayError"]["code"], code, "{ran:?}");
    assert!(ran.status == 2 || (ran.status == 1 && code != "target_conflict"), "{ran:?}");
    error["relayError"].clone()
}

/// A command line as a shell would split it: at spaces, except within single quotes.
fn sh(rig: &Rig, line: &str) -> Ran {
    let words = line.split('\'').enumerate().flat_map(|(at, part)| match at % 2 {
        0 => part.split_whitespace().collect(),
        _ => vec![part],
    });
    rig.cli(&words.collect::<Vec<_>>())
}

fn id(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not an id")).into()
}
