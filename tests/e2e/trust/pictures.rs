//! What must be hidden is drawn in red, and what must be left in blue.

use serde_json::{Value, json};
use tabwright_tests::{Mcp, Rig, Site};

use super::set_secret;

const SECRET: &str = "Zq8xK2mWv9Lp4sTn";
const PAGE: &str = r#"<style>body { font: bold 18px sans-serif; color: blue; text-align: center }
b, input, textarea, select, #made::before, ::placeholder { color: red; font: inherit }
#made::before { content: "Zq8xK2mWv9Lp4sTn" } iframe { height: 70px; border: 9px solid #eee }</style>
<p>🙂 Plain <b>Zq8xK2mWv9Lp4sTn</b> and split <b>Zq8xK<i>2mWv9</i>Lp4sTn</b> for <b>ann@example.com</b> here</p>
<p><span id="made"></span> <span id="host"></span> <b style="text-transform: uppercase">Zq8xK2mWv9Lp4sTn</b></p>
<input value="Zq8xK2mWv9Lp4sTn"><input placeholder="ann@example.com"><textarea>4111 1111 1111 1111</textarea>
<select><option>ann@example.com</option></select>
<p style="width: 70px; word-break: break-all; transform: rotate(8deg) translate(90px)"><b>Zq8xK2mWv9Lp4sTn</b></p>
<iframe src="/frame"></iframe><iframe src="$OTHER/frame"></iframe>
<p style="position: fixed; right: 0; bottom: 0"><b>Zq8xK2mWv9Lp4sTn</b></p>
<p id="far" style="margin-top: 110vh">Far <b>Zq8xK2mWv9Lp4sTn</b></p>
<script>host.attachShadow({ mode: "closed" }).innerHTML = '<b style="color: red">Zq8xK2mWv9Lp4sTn</b>'</script>"#;

/// The red pixels and the blue ones.
fn colours(picture: &[u8]) -> (usize, usize) {
    let pixels = image::load_from_memory(picture).unwrap().into_rgb8().into_raw();
    let count = |strong: usize, weak: usize| {
        pixels
            .chunks(3)
            .filter(|pixel| pixel[strong] > 200 && pixel[weak] < 70 && pixel[1] < 70)
            .count()
    };
    (count(0, 2), count(2, 0))
}

fn shoot(agent: &Mcp, args: Value) -> (usize, usize) {
    let answer = agent.call("screenshot", args);
    colours(answer.images.first().unwrap_or_else(|| panic!("{}", answer.whole())))
}

#[test]
fn screenshots_cover_secrets_and_personal_data_and_nothing_else() {
    let site = Site::new()
        .with_page("/", PAGE)
        .with_page("/frame", r#"<h3 style="color: red">Zq8xK2mWv9Lp4sTn</h3>"#);
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    let (red, blue) = shoot(&agent, json!({}));
    assert!(red > 2000 && blue > 500, "{red} {blue}");

    set_secret(&agent.rig, "token", SECRET, &[]);
    agent.ok("open_session", json!({ "anonymize": true }));
    agent.go(&site.url("/"));
    let (red, left) = shoot(&agent, json!({}));
    assert!(red == 0 && left * 10 > blue * 9, "{red} {left} of {blue}");

    agent.eval("scrollTo(0, 12)");
    for args in [json!({ "full": true }), json!({ "max_edge": 900 }), json!({ "selector": "#far" })]
    {
        let (red, blue) = shoot(&agent, args.clone());
        assert!(red == 0 && blue > 0, "{args}: {red} {blue}");
    }
    agent.eval("scrollTo(0, 0)");
    agent.ok("screenshot", json!({ "path": "shot.jpg", "selector": "p:first-of-type" }));
    assert_eq!(colours(&std::fs::read(agent.rig.work().join("shot.jpg")).unwrap()).0, 0);

    agent.ok("save_pdf", json!({}));
    let pages = std::process::Command::new("pdftoppm")
        .args(["-png", "-singlefile"])
        .arg(agent.rig.work().join("page.pdf"))
        .output()
        .unwrap();
    let (red, blue) = colours(&pages.stdout);
    assert!(red == 0 && blue > 0, "PDF: {red} {blue}");

    agent.ok("viewport", json!({ "width": 390, "height": 700, "dpr": 2, "mobile": true }));
    assert_eq!(shoot(&agent, json!({})).0, 0);
}
