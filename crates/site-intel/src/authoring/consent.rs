//! What an adapter asks for, in words that the user can agree to.

use std::fmt;

use crate::credentials::held_by_page;
use crate::{Adapter, Kind, Origin};

#[derive(Debug, PartialEq)]
enum Power<'a> {
    Unconfined,
    Site(&'a Origin),
    Host(&'a Origin),
    Write(&'a str),
    Method(&'a str),
    Credential(&'a str),
    Page,
    Storage,
}

impl Power<'_> {
    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            // A site is reached only from its own tab, and a host from any, so neither covers the other.
            (Self::Site(granted), Self::Site(asked)) | (Self::Host(granted), Self::Host(asked)) => {
                granted.covers(asked)
            }
            (Self::Credential("*"), Self::Credential(name)) => held_by_page(name).is_none(),
            _ => self == other,
        }
    }
}

impl fmt::Display for Power<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unconfined => write!(
                f,
                "run JavaScript in your tab: it is NOT confined, and as trusted as `evaluate`"
            ),
            Self::Site(origin) => write!(f, "read whatever your login can on {origin}"),
            Self::Host(origin) => write!(
                f,
                "read from {origin} with your login, and send it anything that it has read"
            ),
            Self::Write(operation) => {
                write!(f, "make changes as you, in its operation {operation}")
            }
            Self::Method(method) => {
                write!(f, "send {method} requests from operations that make changes")
            }
            Self::Credential("*") => write!(f, "use every token stored for those sites"),
            Self::Credential(name) => match held_by_page(name) {
                Some((kind, name)) => {
                    write!(f, "send the page's {kind} {name} back to its own site")
                }
                None => write!(f, "use the token {name}"),
            },
            Self::Page => write!(f, "read the text of the page, and its attributes"),
            Self::Storage => write!(f, "keep data of its own between calls"),
        }
    }
}

fn powers(Adapter { manifest, kind, .. }: &Adapter) -> Vec<Power<'_>> {
    let writers = manifest.operations.iter().filter(|operation| operation.writes);
    let mut powers: Vec<_> = (*kind == Kind::Js).then_some(Power::Unconfined).into_iter().collect();
    powers.extend(manifest.origins.iter().map(Power::Site));
    powers.extend(manifest.hosts.iter().map(Power::Host));
    powers.extend(writers.map(|operation| Power::Write(&operation.name)));
    powers.extend(manifest.methods.iter().map(|method| Power::Method(method)));
    powers.extend(manifest.credentials.iter().map(|name| Power::Credential(name)));
    powers.extend(manifest.page.then_some(Power::Page));
    powers.extend(manifest.storage.then_some(Power::Storage));
    powers
}

pub(super) struct Review {
    pub lines: Vec<String>,
    /// Whether it asks for anything that the user has not agreed to.
    pub asks_more: bool,
}

/// Describes `adapter`, marking what it asks for beyond the `installed` version.
pub(super) fn review(adapter: &Adapter, installed: Option<&Adapter>) -> Review {
    let manifest = &adapter.manifest;
    let version =
        manifest.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
    let kind = if adapter.kind == Kind::Js { "JavaScript" } else { "WASM, sandboxed" };
    let names: Vec<_> =
        manifest.operations.iter().map(|operation| operation.name.as_str()).collect();
    let mut lines = vec![
        format!("{}{version} ({kind}): {}", manifest.name, manifest.description),
        format!("SHA-256: {}", adapter.sha256),
        format!("Operations: {}", names.join(", ")),
        "It asks to:".to_owned(),
    ];
    let granted = installed.map(powers).unwrap_or_default();
    let mut asks_more = false;
    for power in powers(adapter) {
        let new = !granted.iter().any(|granted| granted.covers(&power));
        asks_more |= new;
        lines.push(format!("  - {}{power}", if new && installed.is_some() { "NEW: " } else { "" }));
    }
    Review { lines, asks_more }
}

/// A stranger's text must not move the cursor, start a line or reorder the lines that the user agrees to.
pub(super) fn printable(text: &str) -> String {
    let plain = |c: char| "\"'\\".contains(c) || c.escape_debug().len() == 1;
    text.chars()
        .map(|c| if plain(c) { c.to_string() } else { c.escape_debug().to_string() })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Manifest, Source};

    const TEXT: &str = r#"
name = "shop"
description = "A shop"
origins = ["https://*.shop.example"]
hosts = []
methods = ["POST"]
credentials = ["key"]
page = true
storage = false
operations = [{ name = "list", description = "d", writes = false }, { name = "buy", description = "d", writes = true }]
"#;

    fn adapter(text: &str, kind: Kind) -> Adapter {
        Adapter::new(Manifest::from_toml(text).unwrap(), kind, Source::Installed, text.as_bytes())
    }

    fn new_powers(update: &Adapter) -> Vec<String> {
        let review = review(update, Some(&adapter(TEXT, Kind::Wasm)));
        let new: Vec<_> = review.lines.into_iter().filter(|line| line.contains("NEW: ")).collect();
        assert_eq!(review.asks_more, !new.is_empty());
        new
    }

    #[test]
    fn each_wider_power_needs_consent_again() {
        for (from, to, said) in [
            ("*.shop.example", "shop.example", "on https://shop.example"),
            ("hosts = []", "hosts = ['https://a.shop.example']", "from https://a.shop.example"),
            ("\"POST\"", "'POST', 'DELETE'", "DELETE"),
            ("\"key\"", "'*'", "every token"),
            ("\"key\"", "'key', 'cookie:csrftoken'", "page's cookie csrftoken"),
            ("storage = false", "storage = true", "keep data"),
            ("writes = false", "writes = true", "operation list"),
        ] {
            let new = new_powers(&adapter(&TEXT.replace(from, to), Kind::Wasm));
            assert!(matches!(&new[..], [line] if line.contains(said)), "{new:?}");
        }
        assert!(new_powers(&adapter(TEXT, Kind::Js))[0].contains("NOT confined"));
        assert!(review(&adapter(TEXT, Kind::Wasm), None).asks_more);
    }

    #[test]
    fn the_same_powers_or_fewer_do_not() {
        for (from, to) in
            [("A shop", "New"), ("*.shop", "a.shop"), ("page = true", ""), ("\"list\"", "'find'")]
        {
            assert!(new_powers(&adapter(&TEXT.replace(from, to), Kind::Wasm)).is_empty(), "{to}");
        }
    }

    #[test]
    fn a_description_cannot_redraw_the_terminal() {
        assert_eq!(printable("\"Café\"\u{1b}[8m\n\u{202e}"), r#""Café"\u{1b}[8m\n\u{202e}"#);
    }
}
