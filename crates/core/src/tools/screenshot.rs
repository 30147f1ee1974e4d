//! Pictures of a page.

use base64::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::base::{Error, Result};
use crate::page::{DocumentRect, Element, Shot};
use crate::pipeline::{Behavior, Call, Output, Reply, Setback, Tool};

/// Models scale anything larger down, and one oversize picture can end a conversation.
const INLINE_EDGE: u32 = 1568;
const INLINE_BASE64_BYTES: usize = 900_000;
/// Chrome cannot draw more than this on a side.
const MAX_EDGE: u32 = 16_000;

pub(super) fn tool() -> Tool {
    Tool::typed("screenshot", "Take a picture of the viewport, the page or an element.", screenshot)
        .on_tab()
        .declares(Behavior::ResizesPage)
        .declares(Behavior::UsesFiles)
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

fn parse_bbox(given: &str) -> Result<DocumentRect> {
    let number = |part: &str| part.trim().parse().ok().filter(|n: &f64| (0.0..1e7).contains(n));
    match given.split(',').map(number).collect::<Option<Vec<_>>>().as_deref() {
        Some(&[x, y, width, height]) if width >= 1.0 && height >= 1.0 => {
            Ok(DocumentRect { x, y, width, height })
        }
        _ => Err(Error::invalid("`bbox` must be x,y,width,height, as in 0,0,400,300")),
    }
}

/// With `padding` on each side, as far as the page goes.
fn padded(area: DocumentRect, padding: f64, page: DocumentRect) -> DocumentRect {
    let span = |from: f64, size: f64, least: f64, room: f64| {
        let start = (from - padding).max(least.min(from));
        (start, (from + size + padding).min((least + room).max(from + size)) - start)
    };
    let (x, width) = span(area.x, area.width, page.x, page.width);
    let (y, height) = span(area.y, area.height, page.y, page.height);
    DocumentRect { x, y, width, height }
}

async fn screenshot(call: Call, args: Screenshot) -> Result<Reply, Setback> {
    args.path
        .iter()
        .try_for_each(|path| call.files()?.check_output(path, &["png", "jpg", "jpeg"]))?;
    let bbox = args.bbox.as_deref().map(parse_bbox).transpose()?;
    if [args.full, args.selector.is_some(), bbox.is_some()].iter().filter(|&&is| is).count() > 1 {
        return Err(Error::invalid("give only one of full, selector and bbox").into());
    }
    if args.padding.is_some() && args.selector.is_none() {
        return Err(Error::invalid("`padding` goes with `selector`").into());
    }
    let page = call.page().await?;
    let subject = match &args.selector {
        Some(selector) => Some(call.actor(&page).reveal(selector, "nearest").await?),
        None => None,
    };
    if !args.full && subject.is_none() {
        return Ok(picture(&call, &args, bbox, None).await?);
    }
    let spread = page.spread_out(subject.as_ref(), call.progress()).await?;
    let reply = picture(&call, &args, None, subject.as_ref()).await;
    if spread.scrolling_regions > 0 {
        let regions = spread.scrolling_regions;
        call.add_meta("_note", format!("Regions that scroll and are shown only in part: {regions}. Give one as selector for all of it."));
    }
    if spread.late_pictures > 0 {
        call.warn(format!("Images that had not loaded: {}.", spread.late_pictures));
    }
    spread.put_back().await;
    Ok(reply?)
}

async fn picture(
    call: &Call,
    args: &Screenshot,
    bbox: Option<DocumentRect>,
    subject: Option<&Element>,
) -> Result<Reply> {
    let page = call.page().await?;
    let bounds = match subject {
        Some(element) => Some(element.bounds().await?),
        None => None,
    };
    let layout = page.layout().await?;
    let viewport = layout.viewport;
    let area = match bounds {
        Some(bounds) => {
            let element = DocumentRect::from_viewport(bounds, viewport);
            padded(element, args.padding.unwrap_or(0.0), layout.document)
        }
        None if args.full => layout.document,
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
    let capture = async |format, scale| {
        call.tab()?.capture(Shot { area, viewport, scale, format }, &**call.session()?).await
    };
    let (mut data, covers) = capture(format, scale).await?;
    if covers > 0 {
        call.add_meta("_covered", covers);
    }
    let mut saved = None;
    if let Some(path) = &args.path {
        let path =
            call.files()?.write(path, &BASE64_STANDARD.decode(&data).map_err(Error::internal)?)?;
        let reply = Reply::data(json!({ "path": path.to_string_lossy() }));
        if !args.show {
            return Ok(reply);
        }
        saved = Some(reply);
        if fit(INLINE_EDGE) < scale {
            scale = fit(INLINE_EDGE);
            (data, _) = capture(format, scale).await?;
        }
    }
    if data.len() > INLINE_BASE64_BYTES {
        format = "jpeg";
        (data, _) = capture(format, scale).await?;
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
pub(super) async fn whole_page(call: &Call) -> Result<String> {
    let layout = call.page().await?.layout().await?;
    let scale = (f64::from(MAX_EDGE)
        / (layout.document.width.max(layout.document.height) * layout.dpr))
        .min(1.0);
    let shot = Shot { area: layout.document, viewport: layout.viewport, scale, format: "png" };
    Ok(call.tab()?.capture(shot, &**call.session()?).await?.0)
}
