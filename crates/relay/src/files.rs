//! The extension's files, as this build has them.

use std::sync::LazyLock;

use sha2::{Digest, Sha256};

macro_rules! embedded {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../extension/", $name)))),+]
    };
}

const SOURCES: &[(&str, &str)] = embedded![
    "attachments.js",
    "client.js",
    "commands.js",
    "link.js",
    "manifest.json",
    "popup.css",
    "popup.html",
    "popup.js",
    "tabs.js",
    "targets.js",
    "wire.js",
    "worker.js",
];

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The version, and a digest that tells two builds of one version apart.
pub static BUILD: LazyLock<String> = LazyLock::new(|| {
    let digest = SOURCES.iter().fold(Sha256::new(), |digest, (_, text)| digest.chain_update(text));
    format!("{VERSION}+{}", hex::encode(&digest.finalize()[..4]))
});

/// Each file's name and text, stamped with this build.
pub fn stamped() -> impl Iterator<Item = (&'static str, String)> {
    // Chrome takes only numbers as a version.
    let version = format!(r#""version": "{}""#, VERSION.split(['-', '+']).next().unwrap_or("0"));
    let stamp = move |&(name, text): &(&'static str, &str)| match name {
        "manifest.json" => (name, text.replace(r#""version": "0""#, &version)),
        _ => (name, text.to_owned()),
    };
    SOURCES.iter().map(stamp).chain([("build.js", format!("export const BUILD = {:?};\n", *BUILD))])
}
