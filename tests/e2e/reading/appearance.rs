//! Styles hide, mark, add and move text.

use super::*;

const STYLED: &str = r#"<style>
    :root { --none: transparent } .was { text-decoration: line-through } .faded { opacity: 0 } .inkless { color: var(--none) }
    .shut { max-height: 0; overflow: hidden } .tiny { font-size: 0 } .tiny b { font-size: 12px }
    .aside { position: absolute; width: 1px; height: 1px; overflow: hidden; clip: rect(0 0 0 0) }
    .card { & .fee::before { content: "$42" } } @media screen { [data-state]::after { content: attr(data-state) } }
    .tip::after { content: "Tooltip"; opacity: 0 } .drawer { position: fixed; top: 0; left: 0; translate: -100% }
    .rainbow { color: transparent; background: linear-gradient(red, blue) text } .backwards { display: flex; flex-direction: row-reverse }
    </style><p><span class=was><b>$87</b> each</span> $68 per m<sup>2</sup> of H<sub>2</sub>O</p>
    <div class=faded><p>Declined</p><button>Retry</button></div><p class=inkless>Sold out</p><p class=rainbow>Free delivery</p>
    <div class=shut><a href=#a>Folded</a><p style="position: fixed; bottom: 0">Pinned</p></div><p class=tiny>Nothing<b>Something</b></p>
    <p>Build<span class=aside>passed</span></p><p class="card tip">Fee <span class=fee></span> is <span data-state=Overdue></span></p>
    <nav class=drawer>Put away</nav><div class=backwards><p>Second</p><p>First</p></div>
    <div style="position: relative; height: 40px"><p style="position: absolute; top: 20px">Lower<p style="position: absolute; top: 0">Upper</div>"#;

/// Where style sheets can be read they say which elements to look at, and elsewhere every element is looked at.
#[test]
fn every_reading_agrees_with_the_screen() {
    let site = Site::new()
        .with_page("/readable", &format!("{STYLED}{}", "<i></i>".repeat(50)))
        .with_page("/foreign", &format!("<link rel=stylesheet href=$OTHER/sheet>{STYLED}"))
        .with_page(
            "/shadow",
            &format!(
                "<div><template shadowrootmode=open>{}</template></div>",
                STYLED.replace(":root", ":host")
            ),
        )
        .with("/sheet", Response::new("text/css", "u { color: red }"));
    let agent = Rig::new().standalone();
    for path in ["/readable", "/foreign", "/shadow"] {
        agent.go(&site.url(path));
        let view = agent.snapshot();
        assert_has!(view, "button \"Retry\" [unseen, ref=");
        for text in
            [view, content(&agent), markdown(&agent).replace("**", "").replace("~~ ~~", " ")]
        {
            assert_has!(
                text,
                "~~$87 each~~ $68 per m^(2) of H_(2)O",
                "Build [unseen: passed]",
                "Fee $42 is Overdue"
            );
            assert_in_order(
                &text,
                &["Free delivery", "Pinned", "Something", "First", "Second", "Upper", "Lower"],
            );
            assert_lacks!(text, "Declined", "Sold out", "Folded", "Nothing", "Tooltip", "Put away");
        }
    }
    for unseen in ["Declined", "Sold out", "Folded", "passed"] {
        agent.refused("wait_for", json!({ "text": unseen, "timeout_ms": 1 }), "timeout");
    }
    agent.ok("wait_for", json!({ "text": "$87 each $68" }));
}

#[test]
fn text_that_fades_or_folds_is_told_of_and_what_fades_in_on_scrolling_is_read() {
    let (_site, agent) = open(
        r#"<button onclick="note.style.opacity = 1; more.style.height = 0">Go</button><p id=note style="opacity: 0; transition: .1s">Saved</p>
        <div id=more style="overflow: hidden">Details</div><p style="margin-top: 200vh; opacity: 0; transform: translateY(9px)">Our story"#,
    );
    assert_has!(agent.snapshot(), "Details", "Our story");
    assert_has!(agent.click("button"), "+ paragraph: Saved", "- text: Details");
}

#[test]
fn states_and_content_show_whatever_aria_says() {
    let (site, agent) = open(
        r#"<a href=#a aria-current=false>Home</a> <a href=#b aria-current=page>Billing</a> <span aria-current=step>Pay</span>
        <select aria-label=Food><optgroup label=Fruit><option>Fig</optgroup><option>Tea</select>
        <label for=mail>Email</label><tick-box id=mail></tick-box><button>Close<span aria-hidden=true>X1</span></button>
        <main aria-hidden=true><p>Two items</p></main><div aria-hidden=true style="position: absolute; left: 100vw">Next slide</div>
        <script>customElements.define("tick-box", class extends HTMLElement {
            static formAssociated = true;
            #inner = Object.assign(this.attachInternals(), { role: "checkbox", ariaChecked: "false" });
            connectedCallback() { this.style = "display: inline-block; width: 20px; height: 20px";
                this.onclick = () => saw(this.#inner.ariaChecked = "true") } })</script>"#,
    );
    let view = agent.snapshot();
    assert_has!(
        view,
        "\"Home\" [ref",
        "\"Billing\" [current=page, ref",
        "[current=step]: Pay",
        "Two items"
    );
    assert_has!(view, "  - group \"Fruit\"\n    - option \"Fig\" [selected]\n  - option \"Tea\"");
    assert_lacks!(view, "X1", "Next slide");
    let reply = agent
        .ok("check", json!({ "selector": ref_in(&view, "checkbox \"Email\" [checked=false") }));
    assert_has!(reply, "+ checkbox \"Email\" [checked, ref");
    assert_eq!(site.saw(), ["true"]);
}

#[test]
fn names_follow_the_specification() {
    let (_site, agent) = open(
        r#"<style>.new::before { content: "New " } .star::after { content: "*" / "starred" }</style>
        <a href=#a class=new>file</a><h2 class=star>Inbox</h2>
        <label><input type=checkbox> Flash <span role=listbox aria-label=count><span role=option>1</span><span role=option aria-selected=true>3</span></span> times</label>
        <label><input type=checkbox> Wait <span role=textbox aria-label=delay>5</span> days</label>
        <label><input type=checkbox> Send to <span aria-labelledby=who></span></label><span id=who hidden>Ann</span>
        <button aria-labelledby="verb noun"></button><span id=verb aria-labelledby=who>Open</span><span id=noun>mail</span>
        <div><template shadowrootmode=open><button aria-labelledby=s></button><slot id=s aria-label=no></slot></template>Slotted<i hidden>x</i></div>"#,
    );
    assert_has!(
        agent.snapshot(),
        "link \"New file\"",
        "heading \"Inbox starred\"",
        "checkbox \"Flash 3 times\""
    );
    assert_has!(
        agent.snapshot(),
        "\"Wait 5 days\"",
        "\"Send to Ann\"",
        "button \"Open mail\"",
        "button \"Slotted\""
    );
}
