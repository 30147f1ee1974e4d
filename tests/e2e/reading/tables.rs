//! `extract_table` gives every row once, or says why not.

use super::*;

fn extract(agent: &Mcp, mut args: Value) -> Value {
    args["max_chars"] = 0.into();
    agent.json("extract_table", args)
}

/// Draws only the cells in view, and reuses no node. Rows come in runs of three equal ones.
const VIRTUAL_GRID: &str = r#"<div role=grid id=grid style="width: 400px; height: 300px; overflow: auto; position: relative"><div id=rows></div></div>
    <script>const options = new URLSearchParams(location.search), numbered = options.has("numbered"), [count, width] = [200, 9];
    rows.style = `height: ${count * 20}px; width: ${width * 100}px`;
    if (numbered) Object.assign(grid, { ariaRowCount: count, ariaColCount: width });
    const range = (from, size, step, end) => Array.from({ length: end }, (_, i) => i).filter(i => (i + 1) * step > from && i * step < from + size);
    const draw = isLoaded => rows.innerHTML = range(grid.scrollTop, 300, 20, count).reverse().map(y =>
        `<div role=row ${numbered ? `aria-rowindex=${y + 1}` : ""} style="position: absolute; top: ${y * 20}px; height: 20px; width: 900px">` +
        range(grid.scrollLeft, 400, 100, width).map(x => `<div role=gridcell ${numbered ? `aria-colindex=${x + 1}` : ""}
            style="position: absolute; left: ${x * 100}px; width: 100px; height: 20px">${isLoaded ? `${Math.floor(y / 3)}:${x}` : ""}</div>`).join("") + "</div>").join("");
    grid.onscroll = async () => { if (options.has("remote")) { draw(false); await fetch("/rows") } draw(true) };
    draw(true)</script>"#;

#[test]
fn a_virtual_grid_is_read_in_both_directions_with_its_equal_rows() {
    let site = Site::new().with_page("/", VIRTUAL_GRID).with("/rows", Response::text(""));
    let agent = Rig::new().standalone();
    let row = |y: usize| (0..9).map(|x| format!("{}:{x}", y / 3)).collect::<Vec<_>>();
    for query in ["/", "/?numbered&remote"] {
        agent.go(&site.url(query));
        agent.eval("grid.scrollTop = 1000");
        let rows: Vec<_> = (0..200).map(row).collect();
        assert_eq!(
            extract(&agent, json!({})),
            json!({ "columns": [], "rows": rows, "complete": true }),
            "{query}"
        );
        assert_eq!(agent.eval("grid.scrollTop"), 1000);
    }
    let pending = agent.json("extract_table", json!({ "wait_ms": 0, "max_rows": 30 }));
    assert_eq!(pending["status"], "pending");
    let some = agent.json("extract_table", json!({ "job": pending["job"] }));
    assert_eq!(
        (&some["complete"], &some["stopped"]),
        (&json!(false), &json!("max_rows was reached"))
    );
    assert_eq!(some["rows"], json!((0..30).map(row).collect::<Vec<_>>()));
    agent.refused("extract_table", json!({ "job": pending["job"] }), "not_found");
}

#[test]
fn pages_are_followed_to_the_last_and_a_failure_keeps_what_was_read() {
    let page = |rows: &str, next: &str| {
        format!("<table><tr><th>Name{rows}<tfoot><tr><td>Sum</table>{next}")
    };
    let site = Site::new()
        .with_page("/1", &page("<tr><td>a<tr><td>a", "<a href=2>Next</a>"))
        .with_page("/2", &page("<tr><td>a<tr><td>a", "<a href=3>Next</a>"))
        .with_page("/3", &page("<tr><td>b", "<span class=disabled><a href=#>Next</a></span>"))
        .with_page("/first", &page("<tr><td>a<tr><td>b", "<a href=second>Next</a>"))
        .with_page("/second", &page("<tr><td>c", "<a href=all>Next</a>"))
        .with_page("/all", &page("<tr><td>a<tr><td>b<tr><td>c<tr><td>d", ""))
        .with_page("/broken", &page("<tr><td>c", "<a href=missing>Next</a>"))
        .with_page("/dead", &page("<tr><td>d", "<button>Next</button>"))
        .with_page("/more", "<ul><li>1</ul><button onclick=\"list = document.querySelector('ul'); list.innerHTML += '<li>1'; this.disabled = list.children.length > 2\">Next</button>");
    let agent = Rig::new().standalone();
    let from = |path: &str, selector: &str| {
        agent.go(&site.url(path));
        extract(&agent, json!({ "next": "text=Next", "selector": selector }))
    };
    let rows = json!([["a"], ["a"], ["a"], ["a"], ["b"], ["Sum"]]);
    assert_eq!(from("/1", "table"), json!({ "columns": ["Name"], "rows": rows, "complete": true }));
    assert_eq!(
        from("/more", "ul"),
        json!({ "columns": [], "rows": [["1"], ["1"], ["1"]], "complete": true })
    );
    assert_eq!(from("/first", "table")["rows"], json!([["a"], ["b"], ["c"], ["d"], ["Sum"]]));
    for (path, first, why) in [("/broken", "c", "404"), ("/dead", "d", "changes nothing")] {
        let table = from(path, "table");
        assert_eq!((&table["rows"][0], &table["complete"]), (&json!([first]), &json!(false)));
        assert_has!(table["stopped"], why);
    }
}

#[test]
fn a_list_that_grows_as_it_is_scrolled_is_read_to_its_end() {
    let (_site, agent) = open(
        r#"<table><tbody id=rows></table><p id=end>End</p><script>const add = () => rows.innerHTML += "<tr style='height: 90px'><td>same".repeat(20);
        add(); new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && rows.children.length < 60 && setTimeout(add, 200)).observe(end)</script>"#,
    );
    assert_eq!(extract(&agent, json!({}))["rows"], json!(vec![["same"]; 60]));
}

#[test]
fn a_file_holds_every_cell_as_text_and_no_secret() {
    let site = Site::new().with_page(
        "/",
        &format!(
            "<table id=t><thead><tr><th rowspan=2>Item<th colspan=2>Price<tr><th>Was<th>Now<tbody><tr><td rowspan=2>=cmd()<td><s>9</s><td>-5
            <tr><td><input value='a, \"b\"'><td>{SECRET}<tr hidden><td>Filtered</table><table><tr><td>Other</table>"
        ),
    );
    let agent = agent_with_secret();
    agent.go(&site.url("/"));
    assert_has!(
        agent.refused("extract_table", json!({}), "ambiguous_selector"),
        "2 tables",
        "ref=e"
    );
    agent.refused(
        "extract_table",
        json!({ "selector": "#t", "path": "t.xlsx" }),
        "invalid_arguments",
    );
    let saved = |path: &str| {
        let reply = agent.json("extract_table", json!({ "selector": "#t", "path": path }));
        assert_eq!((&reply["row_count"], &reply["complete"]), (&json!(2), &json!(true)));
        std::fs::read_to_string(reply["path"].as_str().unwrap()).unwrap()
    };
    let (csv, json) = (saved("t.csv"), saved("t.json"));
    assert_has!(csv, "Item,Price / Was,Price / Now\n'=cmd(),~~9~~,-5\n'=cmd(),\"a, \"\"b\"\"\",");
    assert_eq!(
        serde_json::from_str::<Value>(&json).unwrap()["rows"][0],
        json!(["=cmd()", "~~9~~", "-5"])
    );
    assert_lacks!(csv + &json, "s3cr3t", "Filtered");
}

#[test]
fn a_long_reply_is_cut_between_rows() {
    let (_site, agent) = open(&format!(
        "<table>{}</table>",
        (0..3000).map(|n| format!("<tr><td>{n}")).collect::<String>()
    ));
    let (mut rows, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let reply = agent.call("extract_table", json!({ "offset": offset }));
        offset = reply.meta["_next_offset"].clone();
        assert!(reply.text().len() <= 10_000 && reply.meta["_untrusted"] == true);
        assert_eq!(reply.json()["complete"], offset.is_null());
        rows.extend(reply.json()["rows"].as_array().unwrap().clone());
    }
    assert_eq!(rows, (0..3000).map(|n| json!([n.to_string()])).collect::<Vec<_>>());
}

#[test]
fn the_rules_on_clicks_hold_for_the_next_page() {
    let site = Site::new()
        .with_page("/", "<table><tr><td>a</table><button onclick=saw('next')>Next</button>");
    let agent = Rig::new().with_config("[security]\nblocked_tools = ['click']").standalone();
    agent.go(&site.url("/"));
    assert_has!(extract(&agent, json!({ "next": "button" }))["stopped"], "click");
    assert!(site.saw().is_empty());
}
