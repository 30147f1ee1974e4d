//! `tabwright adapter record`: a real call, kept as a case and its recording.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};
use tabwright_core::base::replace_file;
use tabwright_core::{Code, Error, Result, mask};

use super::live::given_params;
use super::package::{Project, read_text};
use super::test::{MAX_FILE, exact_origin};
use crate::Origin;

#[derive(clap::Args)]
pub struct Args {
    dir: PathBuf,
    /// It really runs, so one that writes changes the site
    operation: String,
    #[arg(long, value_name = "JSON")]
    params: Option<String>,
    /// The site to call [default: the manifest's first origin]
    #[arg(long)]
    origin: Option<Origin>,
    /// The name of the case and of its file [default: the operation's]
    #[arg(long)]
    name: Option<String>,
}

pub(super) async fn record(
    args: Args,
    call: impl AsyncFn(&str, Value) -> Result<Value>,
) -> Result<String> {
    let project = Project::open(&args.dir)?;
    let origin = exact_origin(args.origin.as_ref(), &project.manifest)?;
    let name = args.name.as_ref().unwrap_or(&args.operation);
    crate::manifest::check_name(name)?;
    let params = given_params(args.params.as_deref())?;
    let dir = std::path::absolute(&args.dir).map_err(Error::io("find", &args.dir))?;
    let (cases_path, har_name) = (dir.join("cases.json"), format!("{name}.har"));
    // Read first, so that a write is not made for a case that could not be kept.
    let text = if cases_path.exists() { read_text(&cases_path, MAX_FILE)? } else { "[]".into() };
    let mut cases: Vec<Value> = serde_json::from_str(&text)
        .map_err(|error| Error::invalid(format!("{}: {error}", cases_path.display())))?;

    let since = jiff::Timestamp::now().to_string();
    let called = call(
        "call_site_api",
        json!({"origin": origin, "name": args.operation, "params": params, "max_chars": 0}),
    )
    .await;
    let result = called.map_err(|error| match error.code {
        Code::AdapterNotFound => error.hint(format!(
            "Install it first: tabwright adapter install {} --origin {origin}",
            args.dir.display()
        )),
        _ => error,
    })?;
    let folder = tempfile::tempdir_in(&dir).map_err(Error::io("create a folder in", &dir))?;
    let whole = folder.path().join(&har_name);
    call("export_har", json!({"path": whole, "all_tabs": true, "filters": {"since": since}}))
        .await?;
    let mut har: Value =
        serde_json::from_str(&read_text(&whole, MAX_FILE)?).map_err(Error::internal)?;
    let count = keep_for_replay(&mut har, &project.manifest.credentials);
    replace_file(&dir.join(&har_name), format!("{har:#}\n").as_bytes())?;

    let case = json!({"name": name, "operation": args.operation, "params": params, "har": har_name, "expect": result});
    match cases.iter_mut().find(|earlier| earlier["name"] == *name) {
        Some(earlier) => *earlier = case,
        None => cases.push(case),
    }
    replace_file(&cases_path, format!("{:#}\n", json!(cases)).as_bytes())?;
    Ok(format!(
        "Recorded the case {name} in cases.json. Requests in {har_name}: {count}.\n\
         Credentials are removed, but both files hold the site's data: read them before you share them."
    ))
}

/// Drops what no adapter is answered from, and the credentials that an export leaves. Returns how many requests are left.
fn keep_for_replay(har: &mut Value, declared: &[String]) -> usize {
    let Some(entries) = har["log"]["entries"].as_array_mut() else { return 0 };
    entries.retain(|entry| ["fetch", "xhr"].iter().any(|kind| entry["_resourceType"] == *kind));
    for entry in entries.iter_mut() {
        entry["request"]["headers"] = json!([]);
        if let Some(headers) = entry["response"]["headers"].as_array_mut() {
            headers.retain(|header| header["name"] != "set-cookie");
        }
        let content = &mut entry["response"]["content"];
        if let Some(text) = content["text"].as_str().filter(|_| content["encoding"].is_null()) {
            content["text"] = without_page_tokens(text, declared).into();
        }
    }
    entries.len()
}

/// Masks the hidden fields, meta tags and attributes of HTML that are declared, or are named like credentials.
fn without_page_tokens(html: &str, declared: &[String]) -> String {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r#"<[a-zA-Z](?:"[^"]*"|'[^']*'|[^'">])*>"#,
            r#"(?<name>[\w-]+)(?<sign>\s*=\s*)(?<value>"[^"]*"|'[^']*'|[^\s>]+)"#,
        ]
        .map(|source| Regex::new(source).expect("a fixed pattern"))
    });
    let [tag, attribute] = &*PATTERNS;
    let is_token = |name: &str| {
        mask::header(name, "") == mask::MASK
            || declared
                .iter()
                .any(|credential| credential.split_once(':').is_some_and(|(_, own)| own == name))
    };
    let mask_tag = |tag: &Captures| {
        let names_a_token = attribute.captures_iter(&tag[0]).any(|pair| {
            &pair["name"] == "name" && is_token(pair["value"].trim_matches(['"', '\'']))
        });
        let mask_pair = |pair: &Captures| {
            let is_masked = is_token(&pair["name"])
                || (names_a_token && ["value", "content"].contains(&&pair["name"]));
            // The quotes stay as they are, as the HTML may stand inside JSON.
            let bare = pair["value"].trim_matches(['"', '\'', '\\']);
            if is_masked && !bare.is_empty() {
                format!(
                    "{}{}{}",
                    &pair["name"],
                    &pair["sign"],
                    pair["value"].replace(bare, mask::MASK)
                )
            } else {
                pair[0].to_owned()
            }
        };
        attribute.replace_all(&tag[0], mask_pair).into_owned()
    };
    tag.replace_all(html, mask_tag).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pages_tokens_are_masked_and_its_data_stays() {
        let html = r#"<meta content="A1" name="csrf-token"><body data-xsrf='B2'><input name=nonce value=C3><input name="title" value="a > b">"#;
        let masked =
            html.replace("A1", "REDACTED").replace("B2", "REDACTED").replace("C3", "REDACTED");
        assert_eq!(without_page_tokens(html, &["input:nonce".into()]), masked);
    }
}
