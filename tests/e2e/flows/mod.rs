//! Flows: a job is done once through the tools, saved, and repeated on the same page or a changed one.

mod files;
mod healing;
mod rows;
mod running;
mod saving;

use std::path::PathBuf;

use serde_json::{Value, json};
use tabwright_tests::*;

/// Its form posts to `/add`, which answers with a message.
const ORDER_FORM: &str = "<form method=post action=/add><label>Title <input name=title required></label>
    <label>Binding <select name=binding><option>Paperback<option>Hardback</select></label><button>Add order</button></form>";

fn shop() -> Site {
    let site = Site::new().with_page("/", ORDER_FORM);
    site.route("/add", |request| {
        let mut fields = url::form_urlencoded::parse(request.body.as_bytes());
        let title = fields.next().unwrap().1.replace('&', "&amp;").replace('<', "&lt;");
        Response::page(&match title.as_str() {
            "Taken" => "<p role=alert>That title already exists</p>".into(),
            _ => format!(
                "<p role=status>Order 41 for {title} was added</p><h2 id=title>{title}</h2>"
            ),
        })
    });
    site
}

fn posted(site: &Site, path: &str) -> Vec<String> {
    site.requests(path).into_iter().map(|request| request.body).collect()
}

/// Saves `order`: navigate, fill, select, click, get.
fn save_order(agent: &Mcp, site: &Site) -> Value {
    agent.go(&site.url("/"));
    agent.fill(&agent.find("textbox \"Title\""), "Tides");
    agent.ok("select", json!({ "selector": "select", "value": "Hardback" }));
    agent.ok(
        "batch",
        json!({ "calls": [{ "name": "click", "args": { "selector": "text=Add order" } }] }),
    );
    agent.ok("get", json!({ "what": "text", "selector": "#title" }));
    agent.json(
        "save_flow",
        json!({ "name": "order", "params": { "title": "Tides", "binding": "Hardback" } }),
    )
}

fn order(title: &str) -> Value {
    json!({ "name": "order", "params": { "title": title, "binding": "Paperback" } })
}

fn file_of(agent: &Mcp, name: &str) -> PathBuf {
    agent.rig.home().join(format!("flows/{name}.json"))
}

fn read_flow(agent: &Mcp, name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(file_of(agent, name)).unwrap()).unwrap()
}

/// Edits a flow so that its steps, by number, do not wait for what is not there.
fn hurry(agent: &Mcp, name: &str, steps: &[usize]) {
    let mut flow = read_flow(agent, name);
    steps.iter().for_each(|number| flow["steps"][number - 1]["within_ms"] = 0.into());
    std::fs::write(file_of(agent, name), flow.to_string()).unwrap();
}

fn change(site: &Site, path: &str, html: String) {
    site.route(path, move |_| Response::page(&html));
}
