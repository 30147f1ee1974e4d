//! An adapter's `.wasm` file: a component with its manifest in a custom section.

use sha2::{Digest, Sha256};
use wasm_encoder::{CustomSection, RawSection};
use wasmparser::{Chunk, Parser, Payload};

use crate::{Error, error::clip};

/// The newest version of the WIT package that this host implements, and all of them.
pub const API_VERSION: &str = "0.1.1";
pub(crate) const API_VERSIONS: [&str; 2] = ["0.1.0", API_VERSION];
pub const MAX_BYTES: usize = 32 << 20;

const MANIFEST_SECTION: &str = "tabwright:manifest";
/// An export's name carries the version that the guest was linked against, whatever its language.
const EXPORT: &str = "tabwright:adapter/operations@";
const IMPORT: &str = "tabwright:adapter/host@";

/// The SHA-256 that pins an adapter's content.
pub fn hash(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Checks, without compiling, that `bytes` are an adapter of a supported version. Returns its manifest.
pub fn inspect(bytes: &[u8]) -> Result<Option<&str>, Error> {
    let (mut manifest, mut version, mut foreign) = (None, None, None);
    for section in sections(bytes)? {
        match section {
            Payload::CustomSection(section) if section.name() == MANIFEST_SECTION => {
                let text = str::from_utf8(section.data())
                    .map_err(|_| not_adapter("its manifest is not UTF-8"))?;
                if manifest.replace(text).is_some() {
                    return Err(not_adapter("it has two manifests"));
                }
            }
            Payload::ComponentExportSection(exports) => {
                for export in exports {
                    version = version.or(export.map_err(malformed)?.name.name.strip_prefix(EXPORT));
                }
            }
            Payload::ComponentImportSection(imports) => {
                for import in imports {
                    foreign = foreign.or(Some(import.map_err(malformed)?.name.name)
                        .filter(|n| !n.starts_with(IMPORT)));
                }
            }
            _ => {}
        }
    }
    match (version, foreign) {
        (None, _) => Err(not_adapter("it does not export tabwright:adapter/operations")),
        (Some(version), _) if !API_VERSIONS.contains(&version) => {
            Err(Error::UnsupportedVersion(clip(version, 40)))
        }
        (_, Some(import)) => Err(not_adapter(&format!(
            "it imports `{}`, and the sandbox offers only tabwright:adapter/host (there is no WASI)",
            clip(import, 100)
        ))),
        _ => Ok(manifest),
    }
}

/// The same component with `manifest` in place of any that it had.
pub fn with_manifest(bytes: &[u8], manifest: &str) -> Result<Vec<u8>, Error> {
    let mut component = wasm_encoder::Component::new();
    for section in sections(bytes)? {
        let stale = matches!(&section, Payload::CustomSection(section) if section.name() == MANIFEST_SECTION);
        if let Some((id, range)) = section.as_section().filter(|_| !stale) {
            component.section(&RawSection { id, data: &bytes[range] });
        }
    }
    component.section(&CustomSection {
        name: MANIFEST_SECTION.into(),
        data: manifest.as_bytes().into(),
    });
    Ok(component.finish())
}

/// The outermost component's sections, without those of the modules inside it.
fn sections(mut bytes: &[u8]) -> Result<Vec<Payload<'_>>, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::TooLarge(MAX_BYTES));
    }
    if Parser::is_core_wasm(bytes) {
        return Err(Error::NotComponent("it is a core module".into()));
    }
    if !Parser::is_component(bytes) {
        return Err(Error::NotComponent("it does not start like one".into()));
    }
    let cut_short = || Error::NotComponent("it is cut short".into());
    let mut parser = Parser::new(0);
    let mut sections = Vec::new();
    loop {
        let Chunk::Parsed { mut consumed, payload } =
            parser.parse(bytes, true).map_err(malformed)?
        else {
            return Err(cut_short());
        };
        match &payload {
            Payload::End(_) => return Ok(sections),
            Payload::ModuleSection { unchecked_range, .. }
            | Payload::ComponentSection { unchecked_range, .. } => {
                consumed += unchecked_range.len();
            }
            _ => {}
        }
        bytes = bytes.get(consumed..).ok_or_else(cut_short)?;
        sections.push(payload);
    }
}

fn malformed(error: wasmparser::BinaryReaderError) -> Error {
    Error::NotComponent(clip(&error.to_string(), 300))
}

fn not_adapter(reason: &str) -> Error {
    Error::NotAdapter(reason.to_owned())
}
