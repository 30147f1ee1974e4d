//! Pictures of a page.

use std::time::Duration;

use base64::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::page::{Actor, Page, Rect};
use crate::security::picture;
use crate::tool::Output;
use crate::{Call, Error, Reply, Result, Tool, files};

/// Models scale anything larger down, and one oversize picture can end a conversation.
const INLINE_EDGE: u32 = 1568;
const INLINE_BASE64_BYTES: usize = 900_000;
/// Chrome cannot draw more than this on a side.
const MAX_EDGE: u32 = 16_000;
/// After a scroll, Chrome sometimes waits for ever for a frame. Asking for a plain picture makes it draw one.
const NUDGE_AFTER: Duration = Duration::from_millis(400);

pub(super) fn tool() -> Tool {
    Tool::new("screenshot", "Take a picture of the viewport, the page or an element.", screenshot)
        .on_tab()
        .read_only()
        .unlisted(&["bbox", "padding", "show"])
        .core()
}

#[derive(Deserialize, JsonSchema)]
struct Screenshot {
    #[serde(default)]
    full: bool,
    selector: Option<String>,
    /// Default 1568.
    #[schemars(range(min = 16))]
    max_edge: Option<u32>,
    /// Save to this file instead.
    path: Option<String>,
    /// A part of the page, as x,y,width,height in CSS pixels.
    bbox: Option<String>,
    /// Pixels to add round the selector's element.
    #[schemars(range(min = 0))]
    padding: Option<f64>,
    /// Reply with the picture as well as saving it.
    #[serde(default)]
    show: bool,
}

fn parse_bbox(given: &str) -> Result<Rect> {
    let number = |part: &str| part.trim().parse().ok().filter(|n: &f64| (0.0..1e7).contains(n));
    match given.split(',').map(number).collect::<Option<Vec<_>>>().as_deref() {
        Some(&[x, y, width, height]) if width >= 1.0 && height >= 1.0 => {
            Ok(Rect { x, y, width, height })
        }
        _ => Err(Error::invalid("`bbox` must be x,y,width,height, as in 0,0,400,300")),
    }
}

/// With `padding` on each side, as far as the page goes.
fn padded(area: Rect, padding: f64, page: Rect) -> Rect {
    let span = |from: f64, size: f64, least: f64, room: f64| {
        let start = (from - padding).max(least.min(from));
        (start, (from + size + padding).min((least + room).max(from + size)) - start)
    };
    let (x, width) = span(area.x, area.width, page.x, page.width);
    let (y, height) = span(area.y, area.height, page.y, page.height);
    Rect { x, y, width, height }
}

/// In CSS pixels of the page.
#[derive(Deserialize)]
struct Layout {
    viewport: Rect,
    page: Rect,
    dpr: f64,
}

impl Layout {
    async fn of(page: &std::sync::Arc<Page>) -> Result<Self> {
        page.reading(|main| async move { main.ask("layout", json!([])).await }).await
    }
}

async fn screenshot(call: Call, args: Screenshot) -> Result<Reply> {
    args.path
        .iter()
        .try_for_each(|path| files::check_output(&call, path, &["png", "jpg", "jpeg"]))?;
    let bbox = args.bbox.as_deref().map(parse_bbox).transpose()?;
    if [args.full, args.selector.is_some(), bbox.is_some()].iter().filter(|&&is| is).count() > 1 {
        return Err(Error::invalid("give only one of full, selector and bbox"));
    }
    if args.padding.is_some() && args.selector.is_none() {
        return Err(Error::invalid("`padding` goes with `selector`"));
    }
    let page = call.page().await?;
    let bounds = match &args.selector {
        Some(selector) => Some(
            Actor { call: &call, page: &page }.reveal(selector, "nearest").await?.bounds().await?,
        ),
        None => None,
    };
    let layout = Layout::of(&page).await?;
    let viewport = layout.viewport;
    let area = match bounds {
        Some(bounds) => {
            let element = Rect { x: bounds.x + viewport.x, y: bounds.y + viewport.y, ..bounds };
            padded(element, args.padding.unwrap_or(0.0), layout.page)
        }
        None if args.full => layout.page,
        None => bbox.unwrap_or(viewport),
    };
    let max_edge = args
        .max_edge
        .unwrap_or(if args.path.is_some() { MAX_EDGE } else { INLINE_EDGE })
        .min(MAX_EDGE);
    let fit = |edge: u32| (f64::from(edge) / (area.width.max(area.height) * layout.dpr)).min(1.0);
    let mut scale = fit(max_edge);
    let wants_jpeg = args
        .path
        .as_ref()
        .is_some_and(|path| [".jpg", ".jpeg"].iter().any(|end| path.to_lowercase().ends_with(end)));
    let mut format = if wants_jpeg { "jpeg" } else { "png" };
    let (mut data, covers) = capture(&page, format, area, viewport, scale).await?;
    if covers > 0 {
        call.add_meta("_covered", covers);
    }
    let mut saved = None;
    if let Some(path) = &args.path {
        let path =
            files::write(&call, path, &BASE64_STANDARD.decode(&data).map_err(Error::internal)?)?;
        let reply = Reply::data(json!({ "path": path }));
        if !args.show {
            return Ok(reply);
        }
        saved = Some(reply);
        if fit(INLINE_EDGE) < scale {
            scale = fit(INLINE_EDGE);
            (data, _) = capture(&page, format, area, viewport, scale).await?;
        }
    }
    if data.len() > INLINE_BASE64_BYTES {
        format = "jpeg";
        (data, _) = capture(&page, format, area, viewport, scale).await?;
    }
    let reply = saved.unwrap_or_else(|| Reply::finished(Output::default()));
    let reply = reply.image(&format!("image/{format}"), data).meta("_untrusted", true);
    // Clicks by x and y are in CSS pixels.
    let per_css_pixel = (scale * layout.dpr * 1000.0).round() / 1000.0;
    Ok(if per_css_pixel == 1.0 {
        reply
    } else {
        reply.meta("_pixels_per_css_pixel", per_css_pixel)
    })
}

/// A PNG, as base64.
pub(super) async fn whole_page(page: &std::sync::Arc<Page>) -> Result<String> {
    let layout = Layout::of(page).await?;
    let scale =
        (f64::from(MAX_EDGE) / (layout.page.width.max(layout.page.height) * layout.dpr)).min(1.0);
    Ok(capture(page, "png", layout.page, layout.viewport, scale).await?.0)
}

/// The picture as base64, and how many places in it are covered.
async fn capture(
    page: &Page,
    format: &'static str,
    area: Rect,
    viewport: Rect,
    scale: f64,
) -> Result<(String, usize)> {
    #[derive(Deserialize)]
    struct Captured {
        data: String,
    }
    let inside = |from: f64, size: f64, view_from: f64, view_size: f64| {
        from >= view_from && from + size <= view_from + view_size
    };
    let in_view = inside(area.x, area.width, viewport.x, viewport.width)
        && inside(area.y, area.height, viewport.y, viewport.height);
    let mut params = json!({ "captureBeyondViewport": !in_view });
    // Without a clip, Chrome need not lay the page out again.
    if area != viewport || scale < 1.0 {
        params["clip"] = json!({ "x": area.x, "y": area.y, "width": area.width.max(1.0), "height": area.height.max(1.0), "scale": scale });
    }
    let take = |format: &str| {
        let mut params = params.clone();
        params["format"] = format.into();
        async {
            let taking = page.guarded(page.cdp.call::<Captured>("Page.captureScreenshot", params));
            let mut taking = std::pin::pin!(taking);
            loop {
                match tokio::time::timeout(NUDGE_AFTER, &mut taking).await {
                    Ok(taken) => return Ok(taken?.data),
                    Err(_) => page
                        .cdp
                        .fire("Page.captureScreenshot", json!({ "format": "jpeg", "quality": 1 })),
                }
            }
        }
    };
    let from_viewport = Rect { x: area.x - viewport.x, y: area.y - viewport.y, ..area };
    picture::covered(page, from_viewport, in_view, format, take).await
}
