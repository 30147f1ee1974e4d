//! The site. Each page shows a mark that names its client, its tab and the visit, and reports its clicks.

use std::sync::Arc;

use parking_lot::Mutex;
use tabwright_tests::{Response, Site};

const PAGE: &str = r#"<title>$MARK</title><h1>$MARK</h1>
<label>Note <input></label><button>Send</button><p role=status></p><a id=file href="/file?$MARK">File</a>$FRAME
<script>
  document.querySelector("button").onclick = (event) => {
    saw(`$MARK ${document.querySelector("input").value}`, event);
    fetch("/api/orders?$MARK").then((reply) => reply.json()).then((order) => {
      document.querySelector("p").textContent = `${order.mark} at ${Date.now()}`;
      console.log(order.mark);
    });
  };
</script>"#;

pub struct Pages {
    site: Site,
    clicks: Arc<Mutex<Vec<String>>>,
}

impl Pages {
    pub fn new() -> Self {
        let site = Site::new().with_page("/frame", "<a href=#top>In a frame</a>");
        let mark = |path: &str| path.split_once('?').unwrap_or_default().1.to_owned();
        let frame = format!("<iframe src={}></iframe>", site.other_url("/frame"));
        for (path, frame) in [("/plain", String::new()), ("/framed", frame)] {
            site.route(path, move |request| {
                Response::page(
                    &PAGE.replace("$MARK", &mark(&request.path)).replace("$FRAME", &frame),
                )
            });
        }
        site.route("/api/orders", move |request| {
            Response::new("application/json", format!(r#"{{"mark":"{}"}}"#, mark(&request.path)))
        });
        site.route("/file", move |request| {
            Response::text(&mark(&request.path))
                .header("content-disposition", "attachment; filename=order.txt")
        });
        site.route("/login", move |request| {
            Response::text("").header("set-cookie", &mark(&request.path).replace('&', ";"))
        });
        let clicks = Arc::new(Mutex::new(Vec::new()));
        let heard = clicks.clone();
        site.route("/saw", move |request| {
            heard.lock().push(request.body.clone());
            Response::text("")
        });
        Self { site, clicks }
    }

    /// Some pages are on another site, and some have a frame from it, so that they change and share renderers.
    pub fn url(&self, mark: &str, rng: &mut fastrand::Rng) -> String {
        match rng.u8(..6) {
            0 => self.site.url(&format!("/framed?{mark}")),
            1 => self.site.other_url(&format!("/plain?{mark}")),
            _ => self.site.url(&format!("/plain?{mark}")),
        }
    }

    /// What the field held at each click on the pages whose marks start with `prefix`.
    pub fn clicks(&self, prefix: &str) -> Vec<String> {
        let clicks = self.clicks.lock();
        let notes = clicks.iter().filter_map(|click| click.strip_prefix(prefix)?.split_once(' '));
        notes.map(|(_, note)| note.to_owned()).collect()
    }
}
