//! The page as text, across all its frames.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, try_join_all};
use serde::Serialize;
use serde_json::json;

use super::Allowance;
use crate::base::Result;
use crate::page::{Element, Frame, Page};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TextForm {
    Plain,
    /// With marks, fields' values and pictures' descriptions.
    Annotated,
    /// The HTML that `tabwright_reader` takes.
    Markup,
}

impl Page {
    /// The visible text of the page, or of one element.
    pub async fn text(&self, scope: Option<&Element>) -> Result<String> {
        self.read(scope, TextForm::Plain).await
    }

    pub(crate) async fn read(&self, scope: Option<&Element>, form: TextForm) -> Result<String> {
        let read = |frame, scope| async move {
            self.frame_text(frame, scope, form, &Allowance::default()).await
        };
        match scope {
            Some(element) => read(element.frame.clone(), Some(element.id())).await,
            None => self.reading(|main| read(main, None)).await,
        }
    }

    fn frame_text<'a>(
        &'a self,
        frame: Arc<Frame>,
        scope: Option<u32>,
        form: TextForm,
        allowance: &'a Allowance,
    ) -> BoxFuture<'a, Result<String>> {
        async move {
            let read = async {
                frame.scan_roots().await?;
                frame.ask::<Option<String>>("text", json!([scope, form])).await
            };
            let own = match frame.unless_stuck(read).await? {
                Some(None) => frame.pdf_in(form).await?.replace('\0', ""),
                text => text.flatten().unwrap_or_default(),
            };
            allowance.spend([&own])?;
            // Every other piece is the id of a frame.
            let piece = |(index, piece): (usize, &str)| match (index % 2, self.frame(piece)) {
                (0, _) => std::future::ready(Ok(piece.to_owned())).boxed(),
                (_, Some(child)) => self.frame_text(child, None, form, allowance),
                (_, None) => std::future::ready(Ok(String::new())).boxed(),
            };
            let pieces: Vec<_> = own.split('\0').enumerate().map(piece).collect();
            Ok(try_join_all(pieces).await?.concat())
        }
        .boxed()
    }
}
