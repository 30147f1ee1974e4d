//! What the tools read is what a person sees: text, names, Markdown, tables, PDFs and pictures.

mod appearance;
mod content;
mod pdf;
mod pictures;
mod tables;
mod views;

use serde_json::{Value, json};
use tabwright_tests::*;

/// The page's own text in a reply that is not cut.
fn page_text(agent: &Mcp, tool: &str, mut args: Value) -> String {
    args["max_chars"] = 0.into();
    let reply = agent.ok(tool, args);
    let text = reply.split_once("CONTENT>>>\n").map_or("", |(_, rest)| rest);
    text.rsplit_once("\n<<<END").map_or("", |(text, _)| text).to_owned()
}

fn content(agent: &Mcp) -> String {
    page_text(agent, "get_content", json!({}))
}

fn markdown(agent: &Mcp) -> String {
    page_text(agent, "get_content", json!({ "format": "markdown" }))
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("{part:?} is not in its place in:\n{text}"))
            .1;
    }
}

const SECRET: &str = "s3cr3t_Va1ue*9f8e7d6c";

fn agent_with_secret() -> Mcp {
    let rig = Rig::new();
    let agent = rig.standalone();
    agent.go("about:blank");
    agent.ok(
        "evaluate",
        json!({ "expression": json!(SECRET).to_string(), "store_as_secret": "token" }),
    );
    agent
}
