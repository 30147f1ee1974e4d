//! A page's content, as text or Markdown.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tabwright_reader::Article;

use super::see::scope;
use crate::base::{Error, Result, text};
use crate::page::TextForm;
use crate::pipeline::{Behavior, Call, Reply, Setback, Tool};

/// The converters recurse, and the engine lets markup be a thousand elements deep.
const CONVERSION_STACK_BYTES: usize = 64 << 20;
const MAX_HEADLINE_CHARS: usize = 300;

pub(super) fn tool() -> Tool {
    Tool::typed("get_content", "Read the page's visible text, or a PDF's.", get_content)
        .on_tab()
        .read_only()
        .paged()
        .declares_when(Behavior::UsesFiles, |args| args.contains_key("path"))
        .core()
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Format {
    #[default]
    Text,
    Markdown,
}

#[derive(Deserialize, JsonSchema)]
struct GetContent {
    /// Only this element.
    selector: Option<String>,
    format: Option<Format>,
    /// Only the article.
    #[serde(default)]
    main: bool,
    /// Save all of it to this file instead.
    path: Option<String>,
}

async fn get_content(call: Call, args: GetContent) -> Result<Reply, Setback> {
    let page = call.page().await?;
    let format = args.format.unwrap_or_default();
    let is_plain = format == Format::Text && !args.main;
    let is_pdf = (!is_plain || args.path.is_some())
        && page.reading(|main| async move { main.shows_pdf().await }).await?;
    if let Some(path) = &args.path {
        if path.to_lowercase().ends_with(".pdf") {
            let no_pdf = Error::invalid("the tab shows no PDF").hint("To print the page as a PDF, use save_pdf. To save its text, use a .txt or .md path.");
            return Ok(if is_pdf {
                super::pdf::save_shown(&call, path).await?
            } else {
                Err(no_pdf)?
            });
        }
        call.files()?.check_output(path, &["md", "txt"])?;
    }
    let scope = scope(&call, &page, args.selector.as_deref()).await?;
    let content = if is_plain || is_pdf {
        page.read(scope.as_ref(), TextForm::Annotated).await?
    } else {
        let html = page.read(scope.as_ref(), TextForm::Markup).await?;
        let article_of =
            if args.main { Some((page.title().await?, call.tab()?.url())) } else { None };
        let Converted { content, is_article, headline } = convert(html, format, article_of).await?;
        if args.main && !is_article {
            call.add_meta("_note", "No article was found, so this is the whole page.");
        }
        if let Some(headline) = headline {
            call.add_meta("_headline", call.excerpt(&headline, MAX_HEADLINE_CHARS));
            call.add_meta("_untrusted", true);
        }
        if format == Format::Markdown { redact_despite_escapes(&call, &content) } else { content }
    };
    let Some(path) = &args.path else { return Ok(Reply::page_text("", "", content)) };
    let content = text::defang(&call.redact(&content)).into_owned();
    let path = call.files()?.write(path, content.as_bytes())?;
    Ok(Reply::page_data(json!({ "path": path.to_string_lossy(), "bytes": content.len() })))
}

struct Converted {
    content: String,
    is_article: bool,
    /// Text has no way to set an article's headline apart, so it goes beside the content.
    headline: Option<String>,
}

/// `article_of` is the page's title and address.
async fn convert(
    html: String,
    format: Format,
    article_of: Option<(String, String)>,
) -> Result<Converted> {
    let (sender, converted) = tokio::sync::oneshot::channel();
    let work = move || {
        let article =
            article_of.and_then(|(title, url)| tabwright_reader::article(&html, &title, &url));
        let is_article = article.is_some();
        let converted = match format {
            Format::Text => {
                let (html, headline) = article.map_or((html, None), |it| (it.body, it.headline));
                Ok(Converted { content: tabwright_reader::text(&html), is_article, headline })
            }
            Format::Markdown => {
                tabwright_reader::markdown(&article.map_or(html, Article::into_html))
                    .map(|content| Converted { content, is_article, headline: None })
            }
        };
        let _ = sender.send(converted);
    };
    std::thread::Builder::new()
        .stack_size(CONVERSION_STACK_BYTES)
        .spawn(work)
        .map_err(Error::internal)?;
    let failed = |_| {
        Error::internal("the page could not be converted").hint("Read it without format and main.")
    };
    converted.await.map_err(failed)?.map_err(Error::internal)
}

/// An escape inside a secret would keep it from being found.
fn redact_despite_escapes(call: &Call, markdown: &str) -> String {
    if !call.service().is_redacting(call.known_session().as_deref()) {
        return markdown.into();
    }
    let redact = |line: &str| {
        let plain = tabwright_reader::unescape_markdown(line);
        let redacted = if plain == line { plain.clone() } else { call.redact(&plain) };
        if redacted == plain { line.to_owned() } else { redacted.into_owned() }
    };
    markdown.split_inclusive('\n').map(redact).collect()
}
