//! Reads the stacks in an error's text, and writes them again with their sources.

use std::sync::LazyLock;

use regex::Regex;
use tabwright_core::mask;
use tabwright_core::tab::CodePlace;
use url::Url;

use super::Sources;

const MAX_SHOWN_FRAMES: usize = 5;

/// An address of the page's own origin is shown as its path.
pub fn short_address(url: &str, page_url: &str) -> String {
    let origin =
        Url::parse(page_url).map(|page| page.origin().ascii_serialization()).unwrap_or_default();
    mask::url(url.strip_prefix(&origin).filter(|path| path.starts_with('/')).unwrap_or(url))
}

fn is_frame(line: &str) -> bool {
    line.starts_with("    at ")
}

fn place_in(line: &str) -> Option<CodePlace> {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^    at (?:async )?(?:(?<function>[^(]+) \()?(?<url>[a-z-]+://\S+):(?<line>[1-9]\d*):(?<column>\d+)\)?$").expect("a fixed pattern")
    });
    let found = FRAME.captures(line)?;
    Some(CodePlace {
        function: found.name("function").map_or("", |name| name.as_str()).into(),
        url: found["url"].into(),
        line: found["line"].parse().ok()?,
        column: found["column"].parse().ok()?,
    })
}

pub fn places_in(text: &str) -> Vec<CodePlace> {
    text.lines().filter_map(place_in).collect()
}

/// Each stack keeps its first frames of the app's own, and the first has its line of code. One with no source stays as it is.
pub fn with_sources(text: &str, sources: &Sources) -> String {
    let lines: Vec<_> = text.lines().collect();
    let rewritten = lines.chunk_by(|one, next| is_frame(one) && is_frame(next)).map(|run| {
        let stack: Vec<_> = run.iter().copied().map(place_in).collect();
        let is_known = stack
            .iter()
            .flatten()
            .any(|place| sources.of(place).is_some() || sources.is_library(place));
        if is_known { written(&stack, sources) } else { run.join("\n") }
    });
    rewritten.collect::<Vec<_>>().join("\n")
}

/// A frame of the browser's own code is `None`.
fn written(stack: &[Option<CodePlace>], sources: &Sources) -> String {
    let has_own = stack.iter().flatten().any(|place| !sources.is_library(place));
    let telling = stack
        .iter()
        .enumerate()
        .filter_map(|(at, place)| Some((at, place.as_ref()?)))
        .filter(|(_, place)| !has_own || !sources.is_library(place));
    let mut lines = Vec::new();
    for (at, place) in telling.take(if has_own { MAX_SHOWN_FRAMES } else { 1 }) {
        let Some(source) = sources.of(place) else {
            lines.push(format!(
                "    at {} {}:{}:{}",
                place.function,
                mask::url(&place.url),
                place.line,
                place.column
            ));
            continue;
        };
        // A minified function's own name is not in the map, but the name by which its caller knows it is.
        let function = stack
            .get(at + 1)
            .and_then(|caller| sources.of(caller.as_ref()?))
            .filter(|caller| !caller.is_library)
            .and_then(|caller| caller.name.as_ref());
        let code =
            source.code.as_ref().filter(|_| lines.is_empty()).map(|code| format!("\n      {code}"));
        let at = format!("{}:{}:{}", source.file, source.line, source.column);
        let at = function.map_or(at.clone(), |function| format!("{function} ({at})"));
        lines.push(format!("    at {at}{}", code.unwrap_or_default()));
    }
    lines.join("\n")
}
