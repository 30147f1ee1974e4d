//! Giving the caller's files to a page.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::{Code, Error, FileAccess, Result};
use crate::browser::Capability;
use crate::pipeline::{Action, Behavior, Call, Setback, Tool};
use crate::tab::ActionOutcome;

const MAX_FOLDER_ENTRIES: usize = 10_000;

pub(super) fn tool() -> Tool {
    Tool::typed(
        "upload",
        "Give files or a folder to a file input, a button that opens a chooser, or a drop zone.",
        upload,
    )
    .declares(Behavior::UsesFiles)
    .action()
}

#[derive(Deserialize, JsonSchema)]
struct Upload {
    selector: String,
    files: Vec<String>,
}

/// Chrome reads all that a folder holds, and follows links that may lead out of the permitted roots.
fn check_folder(files: &FileAccess<'_>, top: &Path) -> Result<()> {
    let (mut folders, mut seen, mut has_file) = (vec![top.to_owned()], HashSet::new(), false);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().map_err(Error::io("read", &folder))? {
            let path = entry.map_err(Error::io("read", &folder))?.path();
            let unnamed = || {
                Error::invalid(format!("the name of {} is not Unicode", path.display()))
                    .hint("Rename it.")
            };
            let real = files.readable(path.to_str().ok_or_else(unnamed)?)?;
            has_file |= real.is_file();
            if seen.insert(real.clone()) && real.is_dir() {
                folders.push(real);
            }
            if seen.len() > MAX_FOLDER_ENTRIES {
                let why = format!(
                    "{} holds more than {MAX_FOLDER_ENTRIES} files and folders",
                    top.display()
                );
                return Err(
                    Error::new(Code::LimitExceeded, why).hint("Upload its parts one at a time.")
                );
            }
        }
    }
    has_file.then_some(()).ok_or_else(|| Error::invalid(format!("{} holds no file", top.display())))
}

fn checked_paths(files: &FileAccess<'_>, given: &[String]) -> Result<Vec<PathBuf>> {
    let paths = given.iter().map(|path| files.readable(path)).collect::<Result<Vec<_>>>()?;
    if paths.is_empty() || paths.iter().any(|path| !path.is_file() && !path.is_dir()) {
        return Err(Error::invalid("`files` must name one or more files or folders"));
    }
    paths.iter().filter(|path| path.is_dir()).try_for_each(|folder| check_folder(files, folder))?;
    Ok(paths)
}

async fn upload(call: Call, args: Upload) -> Result<ActionOutcome, Setback> {
    call.session()?.require(Capability::Uploads)?;
    let paths = checked_paths(&call.files()?, &args.files)?;
    let action = Action::with_input(&call).await?;
    let performed = action.actor().upload(&args.selector, &paths).await?;
    action.finish(performed).await
}
