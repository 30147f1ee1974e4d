//! `get_content`, as text and as Markdown.

use super::*;

const PICTURE: &str = "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>";

#[test]
fn values_descriptions_indentation_and_columns_are_kept() {
    let page =
        "<p>Street <input value='1 Old Road' id=street> <input type=checkbox checked> Gift <input type=password value=plum-tree>
        <input type=hidden value=token><p>Build <img src=dot.svg alt=Failing><pre>if a:\n    go()\n\tend</pre>
        <table><tr><th>Region<th>Fruit<th>Sold<tr><td rowspan=2>North<td><div>Fig</div><div>ripe</div><td>1<tr><td>Pear<td>2<tr><td colspan=2>All<td>3</table>
        <div id=deep></div><script>street.value = '12 Quay'; for (let i = 0, at = deep; i < 1100; i++) at = at.appendChild(document.createElement('div'))</script>";
    let cdata = "<html xmlns='http://www.w3.org/1999/xhtml'><body><p><b>a</b><![CDATA[ < b]]></p></body></html>";
    let site = Site::new()
        .with_page("/", page)
        .with("/dot.svg", Response::new("image/svg+xml", PICTURE))
        .with("/cdata", Response::new("application/xhtml+xml", cdata));
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    let (text, markdown, view) = (content(&agent), markdown(&agent), agent.snapshot());
    assert_has!(text, "Street 12 Quay [x] Gift (hidden)\nBuild Failing\nif a:\n    go()\n\tend\n");
    assert_has!(text, "Region\tFruit\tSold\nNorth\tFig ripe\t1\nNorth\tPear\t2\nAll\t\t3");
    assert_has!(
        markdown,
        "```\nif a:\n    go()\n\tend\n```",
        "| North | Pear | 2 |",
        format!("![Failing]({})", site.url("/dot.svg"))
    );
    assert_has!(
        view,
        "- row [header]: Region | Fruit | Sold\n",
        "- row: North | Pear | 2\n  - row: All |  | 3"
    );
    for reading in [text, markdown, view] {
        assert_has!(reading, "nested too deep");
        assert_lacks!(reading, "plum-tree", "token", "Old Road");
    }
    agent.go(&site.url("/cdata"));
    assert_eq!(content(&agent), "a < b");
}

#[test]
fn markdown_spans_frames_and_shadow_roots_and_has_absolute_links() {
    let site = Site::new()
        .with_page("/docs/", "<h1>Guide</h1><ul><li><a href=next>Next</a><li><a href='javascript:go()'>Run</a></ul><p>*not* <b>bold</b>
            <div><template shadowrootmode=closed><h2>Inside</h2></template></div><iframe src=$OTHER/frame></iframe>")
        .with_page("/frame", "<a href=/far>Far</a>");
    let agent = Rig::new().standalone();
    agent.go(&site.url("/docs/"));
    let (next, far) = (site.url("/docs/next"), site.other_url("/far"));
    let wanted = format!(
        "# Guide\n\n- [Next]({next})\n- Run\n\n\\*not\\* **bold**\n\n## Inside\n\n[Far]({far})"
    );
    assert_eq!(markdown(&agent), wanted);
}

#[test]
fn the_article_is_saved_without_its_surroundings_and_without_secrets() {
    let paragraph = |n| {
        format!(
            "<p>Paragraph {n} tells at some length how the harbour was dredged, and what the town paid for it that year.</p>"
        )
    };
    let links = "<li><a href=/a>Another story that you may like to read</a>".repeat(6);
    let page = format!(
        "<title>Dredging</title><nav><ul>{links}</ul></nav><article><h1>Dredging</h1>{}<h2>Costs</h2><img src=dot.svg alt=Chart>
        <p>The fee fell from <s>$90</s> to $60, and the key was {SECRET} for all of the season.</p>{}</article><footer>Copyright of the Harbour Gazette</footer>",
        (1..5).map(paragraph).collect::<String>(),
        paragraph(5),
    );
    let site =
        Site::new().with_page("/", &page).with("/dot.svg", Response::new("image/svg+xml", PICTURE));
    let agent = agent_with_secret();
    agent.go(&site.url("/"));
    let saved = agent
        .json("get_content", json!({ "format": "markdown", "main": true, "path": "story.md" }));
    let file = std::fs::read_to_string(saved["path"].as_str().unwrap()).unwrap();
    assert_in_order(
        &file,
        &["# Dredging", "Paragraph 1", "## Costs", "![Chart]", "~~$90~~ to $60", "Paragraph 5"],
    );
    let text = page_text(&agent, "get_content", json!({ "main": true }));
    assert_has!(text, "that year.\nCosts\n");
    for reading in [file, text] {
        assert_lacks!(reading, "Another story", "Copyright", "s3cr3t", "9f8e7d6c");
    }
    agent.refused("get_content", json!({ "path": "../outside.md" }), "file_access_denied");
}
