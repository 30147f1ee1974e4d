//! For `tabwright doctor`: each link from the browser to this binary.

use std::path::Path;

use tabwright_core::{Code, Error, Home, Result, platform};

use crate::files;
use crate::install::{Layout, read_json};
use crate::sockets::Line;
use crate::supplier::only_instance;

/// Each link's name, and what was found of it.
pub async fn checks(home: &Home) -> Vec<(&'static str, Result<String>)> {
    let layout = Layout::of(home);
    if !layout.is_installed() {
        let note = "not installed; `tabwright install` lets agents use your everyday browser";
        return vec![("relay", Ok(note.into()))];
    }
    let mut found: Vec<_> =
        layout.manifests().iter().map(|path| ("manifest", manifest(&layout, path))).collect();
    if found.is_empty() {
        found.push((
            "manifest",
            Err(broken(
                "the extension's native messaging host is registered with no browser".into(),
            )),
        ));
    }
    found.extend([
        ("host", host(&layout)),
        ("files", files(&layout)),
        ("relay", relay(home).await),
    ]);
    found
}

fn broken(why: String) -> Error {
    Error::new(Code::ExtensionNotConnected, why).hint("Run `tabwright install`.")
}

fn manifest(layout: &Layout, path: &Path) -> Result<String> {
    if read_json(path) == Some(layout.host_manifest()) {
        return Ok(format!("{} admits only our extension", path.display()));
    }
    let folder = path.ancestors().nth(2).unwrap_or(path).display();
    Err(broken(format!(
        "{} is missing, changed or belongs to another TABWRIGHT_HOME",
        path.display()
    ))
    .hint(format!("Run `tabwright install --user-data-dir '{folder}'`.")))
}

fn host(layout: &Layout) -> Result<String> {
    let own = platform::own_program().and_then(|path| path.canonicalize());
    match layout.host().canonicalize() {
        Ok(program) if own.is_ok_and(|own| own == program) => Ok(program.display().to_string()),
        Ok(other) => {
            Err(broken(format!("the extension starts another binary, {}", other.display())))
        }
        Err(_) => Err(broken(format!("{} is missing, or a broken link", layout.host().display()))),
    }
}

fn files(layout: &Layout) -> Result<String> {
    let folder = layout.extension();
    let is_current = |(name, text): (&str, String)| {
        std::fs::read_to_string(folder.join(name)).is_ok_and(|found| found == text)
    };
    if files::stamped().all(is_current) {
        return Ok(format!("{} holds version {}", folder.display(), *files::BUILD));
    }
    Err(broken(format!("{} is not of this version", folder.display()))
        .hint("Run `tabwright self-reload`."))
}

async fn relay(home: &Home) -> Result<String> {
    let found = Line::open(home, &only_instance(home)?)?.greet().await?;
    Ok(format!("the extension answers from {}; tabs in use: {}", found.product, found.attached))
}
