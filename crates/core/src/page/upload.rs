//! Giving files to a page.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::attempt::{Actor, Obstacle};
use super::carry::Cargo;
use super::{Element, Press};
use crate::{Code, Error, Result};

impl Actor<'_> {
    /// Gives files to an input, or to the chooser that clicking the element opens.
    pub async fn upload(self, selector: &str, files: &[PathBuf]) -> Result<Element> {
        let cargo = match self.call.session()?.browser()?.place.is_remote() {
            true => Some(Cargo::load(files).await?),
            false => None,
        };
        let attempt = |element: Element, number| async move {
            let (control, field) = element.field().await?;
            if field.kind != "file" {
                return Ok(self
                    .try_click(&element, Press::default(), number)
                    .await?
                    .map(|()| None));
            }
            let input = (
                control.frame.clone(),
                json!({ "objectId": control.frame.object_of(control.id).await? }),
                field.multiple,
            );
            Ok(if field.disabled { Err(Obstacle::blocked("disabled")) } else { Ok(Some(input)) })
        };
        let (element, input) = self.retry(selector, attempt).await?;
        let (frame, mut params, multiple) = match input {
            Some(input) => input,
            None => {
                self.page
                    .wait(Duration::from_secs(3), || self.page.state.lock().chooser.is_some())
                    .await?;
                let chooser = self
                    .page
                    .state
                    .lock()
                    .chooser
                    .take()
                    .filter(|chooser| chooser.backend_node_id.is_some())
                    .ok_or_else(|| {
                        Error::new(
                            Code::NoFileChooser,
                            format!(
                                "{} was clicked, but opened no file chooser",
                                element.label(self.call)
                            ),
                        )
                        .hint("Name the file input, even a hidden one, as with input[type=file].")
                    })?;
                let frame =
                    self.page.frame(&chooser.frame_id).unwrap_or_else(|| element.frame.clone());
                (
                    frame,
                    json!({ "backendNodeId": chooser.backend_node_id }),
                    chooser.mode == "selectMultiple",
                )
            }
        };
        if files.len() > 1 && !multiple {
            return Err(Error::new(
                Code::MultipleNotSupported,
                format!("{} takes one file", element.label(self.call)),
            )
            .hint("Upload them one at a time."));
        }
        let (method, params) = match cargo {
            Some(cargo) => (
                "Runtime.callFunctionOn",
                frame.guarded(Box::pin(cargo.send(&frame, params))).await?,
            ),
            None => {
                params["files"] = files.iter().map(|file| file.to_string_lossy()).collect();
                ("DOM.setFileInputFiles", params)
            }
        };
        Self::delivered(self.page.guarded(frame.cdp.run(method, params)).await).map(|_| element)
    }
}
