//! A picture of a page, or of an element, holds all of it.

use super::*;

const COLOURS: [(&str, [u8; 3]); 4] =
    [("red", [255, 0, 0]), ("lime", [0, 255, 0]), ("blue", [0, 0, 255]), ("yellow", [255, 255, 0])];

fn bands() -> String {
    COLOURS
        .map(|(name, _)| format!("<div style='height: 600px; background: {name}'></div>"))
        .concat()
}

#[track_caller]
fn assert_shows_bands(agent: &Mcp, args: Value) {
    let reply = agent.call("screenshot", args);
    let picture = image::load_from_memory(&reply.images[0]).unwrap().to_rgb8();
    let colour_at = |y| {
        COLOURS.iter().find(|(_, rgb)| picture.get_pixel(20, y).0 == *rgb).map(|(name, _)| *name)
    };
    let mut shown: Vec<_> = (0..picture.height()).filter_map(colour_at).collect();
    shown.dedup();
    assert_eq!(shown, COLOURS.map(|(name, _)| name), "{}", reply.whole());
}

#[test]
fn what_scrolls_inside_a_page_is_opened_out_and_put_back() {
    let (site, agent) = open(&format!(
        "<body style='margin: 0; height: 100vh; overflow: hidden'><div style='position: fixed; inset: 0; display: flex; flex-direction: column'>
        <header>Reports</header><main id=pane style='flex: 1; overflow: auto'><div id=tall>{}</div></main></div>
        <script>new MutationObserver(() => saw('mutated')).observe(document, {{ subtree: true, attributes: true }})</script>",
        bands()
    ));
    let before = agent.eval("pane.scrollTop = 300, [pane.scrollTop, pane.clientHeight]");
    assert_shows_bands(&agent, json!({ "full": true }));
    assert_eq!(agent.eval("[pane.scrollTop, pane.clientHeight]"), before);
    assert_shows_bands(&agent, json!({ "selector": "#tall" }));
    assert_shows_bands(&agent, json!({ "selector": "#pane" }));
    assert!(site.saw().is_empty());
}

#[test]
fn pictures_that_load_on_sight_are_loaded() {
    let mut site = Site::new().with_page(
        "/",
        "<style>img { display: block; width: 400px; height: 200px; margin-bottom: 2500px }</style>
        <img loading=lazy src=red><img data-src=lime><img loading=lazy src=blue><img data-src=yellow><script>
        const observer = new IntersectionObserver(all => all.forEach(({ target, isIntersecting }) => isIntersecting && (target.src = target.dataset.src)));
        document.querySelectorAll('[data-src]').forEach(image => observer.observe(image))</script>",
    );
    for (name, _) in COLOURS {
        let svg = format!("<svg xmlns='http://www.w3.org/2000/svg' style='background: {name}'/>");
        site = site.with(&format!("/{name}"), Response::new("image/svg+xml", svg));
    }
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    assert_shows_bands(&agent, json!({ "full": true }));
}

#[test]
fn a_busy_page_is_not_tiled() {
    let (_site, agent) = open(&format!("<body style='margin: 0'>{}", bands()));
    agent.eval("const work = () => { for (const end = Date.now() + 500; Date.now() < end;); setTimeout(work, 30) }; void setTimeout(work)");
    assert_shows_bands(&agent, json!({ "full": true }));
}
