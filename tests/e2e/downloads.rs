//! However a click starts a download, its own reply says how the download ended.

use std::time::Duration;

use tabwright_tests::*;

/// Clicks the link or button named Get, and returns the reply.
fn click_get(html: &str) -> (Mcp, String) {
    let attachment = Response::new("text/csv", "a,b")
        .header("content-disposition", "attachment; filename=\"a.csv\"");
    // Chrome announces a download only once its server has answered.
    let late = Duration::from_millis(300);
    let site = Site::new()
        .with("/attachment", attachment.after(late))
        .with("/plain", Response::text("a,b").after(late))
        .with("/a.bin", Response::new("application/octet-stream", "a,b").after(late))
        .with("/missing", Response::text("").status(404).after(late))
        .with_page("/link", "<a href=/attachment>Get</a>")
        .with_page("/marked", "<a href=/plain download=a.csv>Get</a>")
        .with_page("/", html);
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    let target = agent.find("\"Get\"");
    let reply = agent.click(&target);
    (agent, reply)
}

#[track_caller]
fn assert_downloads(html: &str, name: &str) {
    let (agent, reply) = click_get(html);
    let path = agent.rig.home().join("downloads").join(name);
    assert_has!(reply, format!("Downloaded {name} to {}", path.display()));
    assert_eq!(std::fs::read_to_string(path).unwrap(), "a,b");
}

#[test]
fn a_link_to_an_attachment() {
    assert_downloads("<a href=/attachment>Get</a>", "a.csv");
}

#[test]
fn a_link_to_a_type_that_chrome_cannot_show() {
    assert_downloads("<a href=/a.bin>Get</a>", "a.bin");
}

#[test]
fn a_link_marked_download() {
    assert_downloads("<a href=/plain download=a.csv>Get</a>", "a.csv");
}

#[test]
fn a_link_marked_download_to_a_missing_file() {
    let (_, reply) = click_get("<a href=/missing download=a.csv>Get</a>");
    assert_has!(reply, "The download of a.csv failed");
}

#[test]
fn a_data_url() {
    assert_downloads("<a href='data:text/csv,a,b' download=a.csv>Get</a>", "a.csv");
}

#[test]
fn a_blob_from_a_link_that_is_not_in_the_page() {
    assert_downloads(
        r#"<button onclick="Object.assign(document.createElement('a'), {download: 'a.csv', href: window.URL.createObjectURL(new Blob(['a,b']))}).click()">Get</button>"#,
        "a.csv",
    );
}

#[test]
fn a_link_to_a_new_tab() {
    assert_downloads("<a href=/attachment target=_blank>Get</a>", "a.csv");
}

#[test]
fn a_window_that_a_script_opens() {
    assert_downloads("<button onclick=\"window.open('/attachment')\">Get</button>", "a.csv");
}

#[test]
fn a_posted_form() {
    assert_downloads("<form method=post action=/attachment><button>Get</button></form>", "a.csv");
}

#[test]
fn a_link_in_a_frame() {
    assert_downloads("<iframe src=/link></iframe>", "a.csv");
}

#[test]
fn a_link_in_a_cross_site_frame() {
    assert_downloads("<iframe src=$OTHER/link></iframe>", "a.csv");
}

#[test]
fn a_link_marked_download_in_a_cross_site_frame() {
    assert_downloads("<iframe src=$OTHER/marked></iframe>", "a.csv");
}

#[test]
fn a_hidden_frame_that_a_script_adds() {
    assert_downloads(
        r#"<button onclick="document.body.append(Object.assign(document.createElement('iframe'), {hidden: true, src: '/attachment'}))">Get</button>"#,
        "a.csv",
    );
}
