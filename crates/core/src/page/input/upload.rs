//! Giving files to a page.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::fields::FieldKind;
use super::remote_upload::LoadedFiles;
use crate::base::Result;
use crate::cdp;
use crate::cdp::dom::NodeHandle;
use crate::page::{
    Actor, Deed, Element, Failure, Frame, Obstacle, Page, Performed, Press, Refusal,
};

const CHOOSER_TIMEOUT: Duration = Duration::from_secs(3);

struct FileInput {
    frame: Arc<Frame>,
    node: NodeHandle,
    takes_several: bool,
}

impl Page {
    /// While it is on, a file chooser is reported to us and not shown to the person.
    pub(crate) fn intercept_file_choosers(&self, enabled: bool) {
        for target in self.targets() {
            target.post(cdp::page::SetInterceptFileChooserDialog { enabled });
        }
    }

    /// Whether the page has asked for a file since the last time.
    pub(crate) fn take_file_request(&self) -> bool {
        self.state.lock().chooser.take().is_some()
    }
}

impl Actor<'_> {
    /// Gives files to an input, or to the chooser that clicking the element opens.
    pub async fn upload(self, selector: &str, paths: &[PathBuf]) -> Result<Performed, Failure> {
        // The protocol can carry only a path that is Unicode.
        let loaded = match self.page.settings.is_remote
            || paths.iter().any(|path| path.to_str().is_none())
        {
            true => Some(LoadedFiles::read(paths).await?),
            false => None,
        };
        let attempt = |element: Element, number| async move {
            let (control, field) = element.field().await?;
            if field.kind != FieldKind::File {
                return Ok(self.try_click(&element, Press::default(), number).await?.map(|_| None));
            } else if field.disabled {
                return Ok(Err(Obstacle::Disabled));
            }
            let node = NodeHandle::ObjectId(control.frame.object_of(control.id()).await?);
            Ok(Ok(Some(FileInput { frame: control.frame, node, takes_several: field.multiple })))
        };
        let (element, input) = self.act(selector, attempt).await?;
        let FileInput { frame, node, takes_several } = match input {
            Some(input) => input,
            None => self.input_of_chooser(&element).await?,
        };
        if paths.len() > 1 && !takes_several {
            return Err(Refusal::TakesOneFile { target: element.target() }.into());
        }
        let give = match loaded {
            Some(loaded) => frame.guarded(Box::pin(loaded.send(&frame, node))).await?.into(),
            None => {
                let files = paths.iter().map(|path| path.to_string_lossy().into()).collect();
                cdp::dom::SetFileInputFiles { node, files }.into()
            }
        };
        Self::delivered(self.page.guarded(frame.cdp.send_any(give)).await)?;
        Ok(Deed::Uploaded { target: element.target(), files: paths.len() }.unchecked())
    }

    async fn input_of_chooser(self, clicked: &Element) -> Result<FileInput, Failure> {
        self.page.wait(CHOOSER_TIMEOUT, || self.page.state.lock().chooser.is_some()).await?;
        let chooser = self.page.state.lock().chooser.take();
        let input = chooser.and_then(|chooser| {
            Some(FileInput {
                node: NodeHandle::BackendNodeId(chooser.input?),
                frame: self.page.frame(&chooser.frame_id).unwrap_or_else(|| clicked.frame.clone()),
                takes_several: chooser.takes_several,
            })
        });
        Ok(input.ok_or_else(|| Refusal::NoFileChooser { target: clicked.target() })?)
    }
}
