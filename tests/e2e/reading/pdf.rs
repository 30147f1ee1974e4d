//! A PDF in a tab is read and saved, however it got there.

use super::*;

/// Has Chrome print a page.
fn printed(html: &str) -> Vec<u8> {
    let (_site, agent) = open(html);
    std::fs::read(agent.json("save_pdf", json!({}))["path"].as_str().unwrap()).unwrap()
}

fn served(pdf: &[u8]) -> Response {
    Response::new("application/pdf", pdf).header("cache-control", "no-store")
}

#[test]
fn a_pdf_is_read_by_page_and_saved_with_no_second_request() {
    let picture = "<canvas style='break-before: page; display: block' id=c></canvas><script>c.getContext('2d').putImageData(new ImageData(new Uint8ClampedArray(400).fill(99), 10), 0, 0)</script>";
    let pdf = printed(&format!(
        "<p>Invoice 4471, first copy<p style='break-before: page'>Amount due</p>{picture}"
    ));
    let site = Site::new()
        .with("/file", served(&pdf))
        .with_page("/framed", "<p>Above</p><iframe src=/file></iframe>")
        .with_page(
            "/",
            "<form method=post action=/file><button id=post>Post</button></form>
        <button id=blob onclick=\"location = window.URL.createObjectURL(file)\">Blob</button>",
        );
    let agent = Rig::new().standalone();
    for (requests, button) in [(1, "#post"), (2, "#blob")] {
        agent.go(&site.url("/"));
        if button == "#blob" {
            agent.eval("window.file = await (await fetch('/file')).blob(), 1");
        }
        agent.click(button);
        assert_has!(
            content(&agent),
            "[Page 1 of 3]\nInvoice 4471, first copy\n[Page 2 of 3]\nAmount due\n[Page 3 of 3]\n(a scan"
        );
        assert_has!(agent.snapshot(), "- text: Amount due");
        let saved = agent.json("save_pdf", json!({ "path": "copy.pdf" }));
        assert!(std::fs::read(saved["path"].as_str().unwrap()).unwrap() == pdf);
        assert_eq!(site.requests("/file").len(), requests);
    }
    agent.go(&site.url("/framed"));
    assert_in_order(&markdown(&agent), &["Above", "Amount due"]);
}

#[test]
fn a_locked_or_damaged_pdf_says_so() {
    let key = "ab".repeat(32);
    let locked = format!(
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[]/Count 0>>endobj\n\
        3 0 obj<</Filter/Standard/V 1/R 2/P -1/O<{key}>/U<{key}>>>endobj\ntrailer<</Root 1 0 R/Encrypt 3 0 R/ID[<ab><ab>]>>\n%%EOF"
    );
    let site = Site::new()
        .with("/locked", served(locked.as_bytes()))
        .with("/damaged", served(b"%PDF-1.4 and no more"));
    let agent = Rig::new().standalone();
    for kind in ["locked", "damaged"] {
        agent.go(&site.url(&format!("/{kind}")));
        assert_has!(content(&agent), format!("this PDF is {kind}"));
    }
}

#[test]
fn a_pdf_is_pictured_while_there_are_secrets_and_gives_none_away() {
    let site = Site::new()
        .with("/plain", served(&printed("Nothing to hide")))
        .with("/telling", served(&printed(&format!("The key is {SECRET}"))))
        .with_page("/", "After");
    let agent = agent_with_secret();
    let covers = |path: &str| {
        agent.go(&site.url(path));
        let picture = agent.call("screenshot", json!({}));
        assert_eq!(picture.images.len(), 1, "{}", picture.whole());
        picture.meta["_covered"].clone()
    };
    assert_eq!(
        [covers("/plain"), covers("/"), covers("/telling")],
        [Value::Null, Value::Null, json!(1)]
    );
    assert_has!(content(&agent), "The key is");
    assert_lacks!(content(&agent), "s3cr3t");
    agent.refused("save_pdf", json!({}), "permission_denied");
}
