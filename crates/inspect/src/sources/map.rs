//! Looks places up in one script's source map.

use std::sync::Arc;

use base64::prelude::*;
use sourcemap::DecodedMap;
use tabwright_core::tab::CodePlace;
use tabwright_core::{Call, Tab};
use tokio::sync::Semaphore;
use url::Url;

use super::fetching;

/// A decoded one takes 28 bytes.
const MAX_MAPPINGS: usize = 4_000_000;
/// Far past what a reply shows, so that redaction still sees what is near the later cut.
const MAX_CODE_BYTES: usize = 2000;

/// One map is in memory at a time, in the whole process.
static TURN: Semaphore = Semaphore::const_new(1);

#[derive(Clone, Debug, PartialEq)]
pub struct SourcePlace {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// What the source calls the thing at this place. At a call, that is the function that is called.
    pub name: Option<String>,
    pub code: Option<String>,
    pub is_library: bool,
}

pub fn is_library_path(path: &str) -> bool {
    path.contains("node_modules/") || path.starts_with("chrome-extension:")
}

/// A place on line 0 has its offset in the script as its column. An error says why the map cannot be used.
pub async fn look_up(
    call: &Call,
    tab: &Arc<Tab>,
    url: &str,
    mut places: Vec<CodePlace>,
) -> Result<Vec<Option<SourcePlace>>, String> {
    let unmapped = vec![None; places.len()];
    let turn = TURN.acquire().await;
    let Ok(url) = Url::parse(url) else { return Ok(unmapped) };
    let Some(script) = fetching::script(call, tab, &url).await else { return Ok(unmapped) };
    let Some(address) = script.map_address.as_deref().or_else(|| linked_address(&script.text))
    else {
        return Ok(unmapped);
    };
    places
        .iter_mut()
        .filter(|place| place.line == 0)
        .for_each(|place| (place.line, place.column) = line_and_column(&script.text, place.column));
    let map = match address.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
        Some((kind, data)) if kind.ends_with("base64") => {
            BASE64_STANDARD.decode(data).map_err(|_| "it is not valid base64")?
        }
        Some((_, data)) => percent_encoding::percent_decode_str(data).collect(),
        None => {
            let address = url.join(address).map_err(|_| "its address is not valid")?;
            fetching::fetch(call, tab, script.frame_id.as_deref(), &address).await?.into()
        }
    };
    drop(script);
    let decoding = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        find_in(map, &url, &places)
    });
    decoding.await.map_err(|_| "it is not a valid source map")?
}

/// The comment counts only after the script's last code, as a string may hold its like.
fn linked_address(script: &str) -> Option<&str> {
    let mut comments = script.lines().rev().map(str::trim).filter(|line| !line.is_empty()).take(3);
    let address = comments
        .find_map(|line| {
            line.rsplit_once("//# sourceMappingURL=").or(line.rsplit_once("//@ sourceMappingURL="))
        })?
        .1;
    (!address.is_empty() && !address.contains([' ', '"', '`'])).then_some(address)
}

/// Chrome counts in UTF-16.
fn line_and_column(script: &str, offset: u64) -> (u64, u64) {
    let before = script.encode_utf16().take(offset as usize);
    before.fold(
        (1, 1),
        |(line, column), unit| {
            if unit == u16::from(b'\n') { (line + 1, 1) } else { (line, column + 1) }
        },
    )
}

fn find_in(
    text: Vec<u8>,
    script: &Url,
    places: &[CodePlace],
) -> Result<Vec<Option<SourcePlace>>, String> {
    if text.iter().filter(|byte| **byte == b',').count() > MAX_MAPPINGS {
        return Err(format!("it has over {MAX_MAPPINGS} mappings"));
    }
    let invalid = |_| "it is not a valid source map";
    let decoded = sourcemap::decode_slice(&text).map_err(invalid)?;
    drop(text);
    let map = match decoded {
        DecodedMap::Regular(map) => map,
        DecodedMap::Index(sections) => sections.flatten().map_err(invalid)?,
        DecodedMap::Hermes(map) => (*map).clone(),
    };
    let find = |place: &CodePlace| {
        let [line, column] = [place.line, place.column]
            .map(|number| u32::try_from(number.saturating_sub(1)).unwrap_or(u32::MAX));
        // The nearest mapping of an earlier line is of other code.
        let token = map.lookup_token(line, column).filter(|token| token.get_dst_line() == line)?;
        let file = token.get_source()?;
        let code = map
            .get_source_contents(token.get_src_id())
            .and_then(|source| source.lines().nth(token.get_src_line() as usize))
            .map(str::trim);
        Some(SourcePlace {
            file: project_path(file, script),
            line: token.get_src_line().saturating_add(1),
            column: token.get_src_col().saturating_add(1),
            name: token
                .get_name()
                .filter(|_| token.get_dst_col() == column)
                .map(|name| tabwright_core::text::clip(name, 100).into()),
            code: code.map(|code| code[..code.floor_char_boundary(MAX_CODE_BYTES)].into()),
            is_library: is_library_path(file)
                || is_library_path(script.path())
                || map.ignore_list().any(|id| *id == token.get_src_id()),
        })
    };
    Ok(places.iter().map(find).collect())
}

/// `../../src/App.jsx` and `webpack://shop/./src/App.jsx` are both `src/App.jsx`.
fn project_path(source: &str, script: &Url) -> String {
    let path = script.join(source).map_or(source.into(), |url| {
        percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy().into_owned()
    });
    tabwright_core::text::clip(path.trim_start_matches('/'), 300).into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn find(map: &str, line: u64, column: u64) -> Result<Option<SourcePlace>, String> {
        let place = CodePlace { line, column, ..CodePlace::default() };
        Ok(find_in(map.into(), &"https://a.test/assets/app.js".parse().unwrap(), &[place])?
            .remove(0))
    }

    fn map() -> String {
        let sources = ["webpack://shop/./src/a.js", "../vendor/b.js"];
        json!({"version": 3, "sources": sources, "sourcesContent": ["\r\n  pay();\r\n"], "names": ["pay"], "ignoreList": [1], "mappings": "AACEA,UCAA;"}).to_string()
    }

    #[test]
    fn a_place_has_its_file_code_and_owner() {
        let own = find(&map(), 1, 4).unwrap().unwrap();
        assert_eq!(
            (&*own.file, own.line, own.code.as_deref(), own.is_library),
            ("src/a.js", 2, Some("pay();"), false)
        );
        let vendored = find(&map(), 1, 11).unwrap().unwrap();
        assert_eq!((&*vendored.file, vendored.is_library), ("vendor/b.js", true));
        assert_eq!(find(&map(), 2, 1), Ok(None));
        assert_eq!(
            linked_address("a('//# sourceMappingURL=x\"');\n//# sourceMappingURL=a.map\r\n"),
            Some("a.map")
        );
        assert_eq!(line_and_column("a\n🚀bc", 5), (2, 4));
    }

    #[test]
    fn a_damaged_map_is_an_error_or_a_miss() {
        let mut rng = fastrand::Rng::with_seed(5);
        let damaged = (0..500).map(|_| {
            let mut text = map().into_bytes();
            let at = rng.usize(..text.len());
            text[at] = *rng.choice(b"AD/gz9,;\"[]{}-").unwrap();
            find(&String::from_utf8(text).unwrap(), rng.u64(..3), rng.u64(..20))
        });
        let (read, refused): (Vec<_>, Vec<_>) = damaged.partition(Result::is_ok);
        assert!(!read.is_empty() && !refused.is_empty());
    }
}
