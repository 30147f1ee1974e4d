//! Printing a page to a file.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::base::{Code, Error, Result};
use crate::page::PrintedSheet;
use crate::pipeline::{Behavior, Call, Reply, Tool};

pub(super) fn tool() -> Tool {
    Tool::new("save_pdf", "Print the page to a PDF file, or save the PDF that it is.", save)
        .on_tab()
        .declares(Behavior::ResizesPage)
        .declares(Behavior::UsesFiles)
        .positional(&["path"])
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Paper {
    #[default]
    Letter,
    A4,
}

#[derive(Deserialize, JsonSchema)]
struct Save {
    /// Default page.pdf.
    path: Option<String>,
    paper: Option<Paper>,
    #[serde(default)]
    landscape: bool,
}

async fn save(call: Call, args: Save) -> Result<Reply> {
    let path = args.path.as_deref().unwrap_or("page.pdf");
    call.files()?.check_output(path, &["pdf"])?;
    let (width_inches, height_inches) = match args.paper.unwrap_or_default() {
        Paper::Letter => (8.5, 11.0),
        Paper::A4 => (8.27, 11.69),
    };
    let sheet = PrintedSheet { width_inches, height_inches, is_landscape: args.landscape };
    let page = call.page().await?;
    if page.reading(|main| async move { main.shows_pdf().await }).await? {
        return save_shown(&call, path).await;
    }
    let bytes = if page.has_hidden_text(&**call.session()?, &call.tab()?.url()).await? {
        call.add_meta(
            "_note",
            "The page holds hidden values, so the PDF is a covered picture of it.",
        );
        print_picture(&call, &super::screenshot::whole_page(&call).await?, sheet).await?
    } else {
        page.print(sheet).await?
    };
    write(&call, path, &bytes)
}

fn write(call: &Call, path: &str, bytes: &[u8]) -> Result<Reply> {
    Ok(Reply::data(
        json!({ "path": call.files()?.write(path, bytes)?.to_string_lossy(), "bytes": bytes.len() }),
    ))
}

/// Saves the PDF that the tab shows, byte for byte.
pub(super) async fn save_shown(call: &Call, path: &str) -> Result<Reply> {
    let page = call.page().await?;
    if page.has_hidden_text(&**call.session()?, "").await? {
        return Err(Error::new(
            Code::PermissionDenied,
            "the PDF holds values that are hidden from you",
        )
        .hint("get_content with a path that ends in .txt saves its text without them."));
    }
    write(call, path, &page.main_frame()?.pdf_bytes().await?)
}

/// Text under a cover would still be in the file, and changing the page's text could change the user's data.
async fn print_picture(call: &Call, png: &str, sheet: PrintedSheet) -> Result<Vec<u8>> {
    let tab = call.session()?.new_tab().await?;
    let printed = async {
        let page = tab.page().await?;
        let show = format!(
            "const picture = new Image(); picture.src = 'data:image/png;base64,{png}'; picture.style.width = '100%';
             document.body.append(picture); await picture.decode()"
        );
        page.evaluate(&show, call.timeout()).await?;
        page.print(sheet).await
    };
    let printed = printed.await;
    tab.close().await.and(printed)
}
