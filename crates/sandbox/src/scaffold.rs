//! `tabwright adapter new`: a project that builds as it is, with the SDK copied into it.

use std::{fs, io, path::Path};

/// Files of `plugin-sdk/`, as (path in the project, content).
macro_rules! files {
    ($($to:literal <- $from:literal,)+) => { &[$(($to, include_str!(concat!("../sdk/", $from)))),+] };
}

type Files = &'static [(&'static str, &'static str)];

const JS: Files = files![
    ".gitignore" <- "templates/js/gitignore",
    "adapter.js" <- "templates/js/adapter.js",
    "adapter.toml" <- "templates/js/adapter.toml",
    "cases.json" <- "templates/cases.json",
];

const JS_SDK: Files = files!["tabwright.d.ts" <- "js/tabwright.d.ts",];

const WASM: Files = files![
    ".gitignore" <- "templates/wasm/gitignore",
    "Cargo.toml" <- "templates/wasm/Cargo.toml.tmpl",
    "adapter.toml" <- "templates/wasm/adapter.toml",
    "cases.json" <- "templates/cases.json",
    "src/lib.rs" <- "templates/wasm/src/lib.rs",
];

const WASM_SDK: Files = files![
    "sdk/Cargo.toml" <- "Cargo.toml.tmpl",
    "sdk/src/error.rs" <- "src/error.rs",
    "sdk/src/fake.rs" <- "src/fake.rs",
    "sdk/src/http.rs" <- "src/http.rs",
    "sdk/src/lib.rs" <- "src/lib.rs",
    "sdk/src/multipart.rs" <- "src/multipart.rs",
    "sdk/src/operation.rs" <- "src/operation.rs",
    "sdk/src/wasm.rs" <- "src/wasm.rs",
    "sdk/wit/v0.1.1/adapter.wit" <- "wit/v0.1.1/adapter.wit",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Template {
    Js,
    Wasm,
}

/// Writes a new project into `dir`, which must be absent or empty. Its last component is the adapter's name.
///
/// `origin` must have been parsed, as it goes into the manifest as it is.
pub fn create(dir: &Path, template: Template, origin: &str) -> io::Result<()> {
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    // It also names a Cargo package.
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if !plain || name.len() > 64 || !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Err(io::Error::other(format!(
            "{name:?} cannot name an adapter: use up to 64 letters, digits, `-` and `_`, starting with a letter"
        )));
    }
    fs::create_dir_all(dir)?;
    if fs::read_dir(dir)?.next().is_some() {
        return Err(io::Error::other("the folder is not empty"));
    }
    let (project, sdk) = match template {
        Template::Js => (JS, JS_SDK),
        Template::Wasm => (WASM, WASM_SDK),
    };
    for (path, text) in project {
        write(&dir.join(path), &text.replace("{{name}}", &name).replace("{{origin}}", origin))?;
    }
    sdk.iter().try_for_each(|(path, text)| write(&dir.join(path), text))
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_name_or_a_used_folder_is_refused_and_nothing_is_lost() {
        let parent = tempfile::tempdir().unwrap();
        for name in ["9lives", "a b", "a\"b", "naïve", &"a".repeat(65)] {
            let error =
                create(&parent.path().join(name), Template::Wasm, "https://a.example").unwrap_err();
            assert!(error.to_string().contains("cannot name an adapter"), "{error}");
        }
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);

        let mine = parent.path().join("shop/adapter.js");
        write(&mine, "mine").unwrap();
        let error =
            create(&parent.path().join("shop"), Template::Js, "https://a.example").unwrap_err();
        assert!(error.to_string().contains("not empty"), "{error}");
        assert_eq!(fs::read_to_string(mine).unwrap(), "mine");
    }
}
