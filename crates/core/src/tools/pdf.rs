//! Printing a page to a file.

use base64::prelude::*;
use chromiumoxide::cdp::browser_protocol::page::{PrintToPdfParams, PrintToPdfReturns};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{Call, Error, Reply, Result, Tool, files};

pub(super) fn tool() -> Tool {
    Tool::new("save_pdf", "Print the page to a PDF file.", save).on_tab().positional(&["path"])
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
    files::check_output(&call, path, &["pdf"])?;
    let (width, height) = match args.paper.unwrap_or_default() {
        Paper::Letter => (8.5, 11.0),
        Paper::A4 => (8.27, 11.69),
    };
    let print = PrintToPdfParams::builder()
        .landscape(args.landscape)
        .print_background(true)
        .paper_width(width)
        .paper_height(height)
        .build();
    let page = call.page().await?;
    let printed = if page.holds_hidden_text().await? {
        call.add_meta(
            "_note",
            "The page holds hidden values, so the PDF is a covered picture of it.",
        );
        print_picture(&call, &super::screenshot::whole_page(&page).await?, print).await?
    } else {
        page.guarded(async { page.cdp.command(print).await }).await?
    };
    let bytes = BASE64_STANDARD.decode(&printed.data).map_err(Error::internal)?;
    Ok(Reply::data(json!({ "path": files::write(&call, path, &bytes)?, "bytes": bytes.len() })))
}

/// Text under a cover would still be in the file, and changing the page's text could change the user's data.
async fn print_picture(
    call: &Call,
    png: &str,
    print: PrintToPdfParams,
) -> Result<PrintToPdfReturns> {
    let tab = call.session()?.new_tab().await?;
    let printed = async {
        let page = tab.page().await?;
        let show = format!(
            "const picture = new Image(); picture.src = 'data:image/png;base64,{png}'; picture.style.width = '100%';
             document.body.append(picture); await picture.decode()"
        );
        page.evaluate(&show, call.timeout()).await?;
        page.guarded(async { page.cdp.command(print).await }).await
    };
    let printed = printed.await;
    tab.close().await.and(printed)
}
