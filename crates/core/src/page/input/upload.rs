//! Giving files to a page.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::de::IgnoredAny;
use serde_json::json;

use super::fields::FieldKind;
use super::or_retry;
use super::remote_upload::LoadedFiles;
use crate::base::{Code, Error, Result};
use crate::cdp;
use crate::cdp::dom::NodeHandle;
use crate::page::{
    Actor, Deed, Element, Failure, Frame, Obstacle, Page, Performed, Press, Refusal, Unsuitable,
};

const CHOOSER_TIMEOUT: Duration = Duration::from_secs(3);
/// What is no button is more likely a zone that takes only drops.
const ZONE_CHOOSER_TIMEOUT: Duration = Duration::from_millis(700);
const FOLDER_TIMEOUT: Duration = Duration::from_secs(20);

/// How far the first attempt got.
enum Reached {
    Input(FileInput),
    Clicked,
    Dropped,
}

struct FileInput {
    frame: Arc<Frame>,
    node: NodeHandle,
    takes_several: bool,
}

impl Page {
    /// While it is on, a file chooser is reported to us and not shown to the person. With no person it is always on.
    pub(crate) fn intercept_file_choosers(&self, enabled: bool) {
        if self.settings.is_unattended {
            return;
        }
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
    /// Gives files or a folder to an input, or to the chooser that clicking the element opens, or drops them on it.
    pub async fn upload(self, selector: &str, paths: &[PathBuf]) -> Result<Performed, Failure> {
        let has_folder = paths.iter().any(|path| path.is_dir());
        // The protocol can carry only a path that is Unicode.
        let sends_bytes =
            self.page.settings.is_remote || paths.iter().any(|path| path.to_str().is_none());
        if sends_bytes && has_folder {
            let error = Error::new(
                Code::Unsupported,
                "a folder cannot be uploaded to a remote browser, or from a path that is not Unicode",
            );
            return Err(error.hint("Upload its files, or use a local profile.").into());
        }
        let loaded = if sends_bytes { Some(LoadedFiles::read(paths).await?) } else { None };
        let loaded = loaded.as_ref();
        let is_button =
            |element: &Element| matches!(element.role(), "button" | "link" | "menuitem");
        let attempt = |element: Element, number| async move {
            let (control, field) = element.field().await?;
            if field.kind != FieldKind::File {
                let is_zone = !is_button(&element)
                    && element.role() != "clickable"
                    && element.ask("listensForDrop", json!([])).await?;
                if is_zone
                    && or_retry!(Box::pin(self.try_drop(&element, paths, loaded, number)).await?)
                {
                    return Ok(Ok(Reached::Dropped));
                }
                return Ok(self
                    .try_click(&element, Press::default(), number)
                    .await?
                    .map(|_| Reached::Clicked));
            } else if field.disabled {
                return Ok(Err(Obstacle::Disabled));
            }
            Box::pin(self.show_field_to_audience(&control)).await?;
            if let Some(corners) = Box::pin(self.filmed_corners(&control)).await {
                self.report_typing(&control, SystemTime::now(), corners, 0).await;
            }
            // From here on the timers that the page sets are followed, and so waited for.
            control.ask::<IgnoredAny>("beginUpload", json!([])).await?;
            let node = NodeHandle::ObjectId(control.frame.object_of(control.id()).await?);
            Ok(Ok(Reached::Input(FileInput {
                frame: control.frame,
                node,
                takes_several: field.multiple,
            })))
        };
        let (element, reached) = self.act(selector, attempt).await?;
        let dropped =
            Deed::DroppedFiles { target: element.target(), files: paths.len() }.unchecked();
        let timeout = if is_button(&element) { CHOOSER_TIMEOUT } else { ZONE_CHOOSER_TIMEOUT };
        let input = match reached {
            Reached::Dropped => return Ok(dropped),
            Reached::Input(input) => Some(input),
            Reached::Clicked => self.input_of_chooser(&element, timeout).await?,
        };
        let Some(input) = input else {
            // A page that only keeps Chrome from opening a stray file accepts a drop anywhere, also on a button.
            let may_be_zone = !is_button(&element)
                || Self::delivered(element.ask("listensForDrop", json!([])).await)? == Some(true);
            let dropping = Box::pin(self.try_drop(&element, paths, loaded, 0));
            return match may_be_zone && Self::delivered(dropping.await)? == Some(Ok(true)) {
                true => Ok(dropped),
                false => Err(Refusal::NoFileChooser { target: element.target() }.into()),
            };
        };
        Box::pin(self.give_files(&element, input, paths, loaded)).await?;
        Ok(Deed::Uploaded { target: element.target(), files: paths.len() }.unchecked())
    }

    async fn give_files(
        self,
        element: &Element,
        input: FileInput,
        paths: &[PathBuf],
        loaded: Option<&LoadedFiles>,
    ) -> Result<(), Failure> {
        let FileInput { frame, node, takes_several } = input;
        let describe = cdp::dom::DescribeNode { node: node.clone(), ..Default::default() };
        let attributes = frame.guarded(frame.cdp.send(describe)).await?.node.attributes;
        let takes_folder = attributes.iter().step_by(2).any(|name| name == "webkitdirectory");
        if paths.iter().any(|path| path.is_dir() != takes_folder)
            || (takes_folder && paths.len() > 1)
        {
            let why =
                if takes_folder { Unsuitable::TakesFolder } else { Unsuitable::TakesNoFolder };
            return Err(Refusal::Obstructed {
                target: element.target(),
                obstacle: Obstacle::Unsuitable(why),
            }
            .into());
        } else if paths.len() > 1 && !takes_several {
            return Err(Refusal::TakesOneFile { target: element.target() }.into());
        }
        // Chrome lists a folder after it has answered.
        let listed = match takes_folder {
            true => {
                let wait = cdp::runtime::CallFunctionOn {
                    object_id: frame.object_for(node.clone()).await?,
                    function_declaration: "function () { return new Promise((done) => this.addEventListener('change', () => done())) }".into(),
                    await_promise: true,
                    ..Default::default()
                };
                Some(frame.cdp.send_within(wait, FOLDER_TIMEOUT))
            }
            false => None,
        };
        let give = match loaded {
            Some(loaded) => frame.guarded(Box::pin(loaded.send(&frame, node))).await?.into(),
            None => {
                let files = paths.iter().map(|path| path.to_string_lossy().into()).collect();
                cdp::dom::SetFileInputFiles { node, files }.into()
            }
        };
        Self::delivered(self.page.guarded(frame.cdp.send_any(give)).await)?;
        if let Some(listed) = listed {
            Self::delivered(frame.guarded(listed).await)?;
        }
        Ok(())
    }

    async fn input_of_chooser(
        self,
        clicked: &Element,
        timeout: Duration,
    ) -> Result<Option<FileInput>> {
        self.page.wait(timeout, || self.page.state.lock().chooser.is_some()).await?;
        let chooser = self.page.state.lock().chooser.take();
        let input = chooser.and_then(|chooser| {
            Some(FileInput {
                node: NodeHandle::BackendNodeId(chooser.input?),
                frame: self.page.frame(&chooser.frame_id).unwrap_or_else(|| clicked.frame.clone()),
                takes_several: chooser.takes_several,
            })
        });
        Ok(input)
    }
}
