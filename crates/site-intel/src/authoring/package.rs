//! An adapter on disk: a project's folder, or the `.wasm` file that `adapter build` makes.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tabwright_core::{Code, Error, Home, Result, text};
use tabwright_sandbox::artifact;
use tabwright_sandbox::toolchain::{self, BuildError};

use crate::wasm::Wasm;
use crate::{Adapter, Failure, Kind, Manifest, Origin, Source};

pub(super) struct Package {
    pub manifest: Manifest,
    pub kind: Kind,
    pub code: Vec<u8>,
}

impl Package {
    /// Reads without building, as a build runs the project's code outside the sandbox.
    pub fn read(path: &Path) -> Result<Self> {
        if path.is_dir() { Project::open(path)?.package() } else { Self::from_file(path) }
    }

    fn from_file(path: &Path) -> Result<Self> {
        let code = read(path, artifact::MAX_BYTES)?;
        let manifest =
            artifact::inspect(&code).map_err(|error| in_file(path, error))?.ok_or_else(|| {
                Error::invalid(format!("{} holds no manifest", path.display()))
                    .hint("Use the .wasm file that `tabwright adapter build` makes.")
            })?;
        Ok(Self { manifest: Manifest::from_toml(manifest)?, kind: Kind::Wasm, code })
    }

    /// The adapter as it would be installed. `origins`, if any, replace the manifest's.
    pub async fn adapter(&self, home: &Home, origins: &[Origin]) -> Result<Adapter> {
        let mut manifest = self.manifest.clone();
        if !origins.is_empty() {
            manifest.origins = origins.to_vec();
        }
        check_fields(&manifest, self.kind)?;
        if self.kind == Kind::Wasm {
            manifest.operations = Wasm::default().operations(home, &self.code).await?;
        }
        manifest.methods.iter_mut().for_each(|method| method.make_ascii_uppercase());
        manifest.validate()?;
        Ok(Adapter::new(manifest, self.kind, Source::Installed, &self.code))
    }
}

/// Refuses a field that would do nothing for this kind of adapter, as it would seem to confine it.
fn check_fields(manifest: &Manifest, kind: Kind) -> Result<()> {
    let known = |method: &&String| {
        ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
            .contains(&&*method.to_ascii_uppercase())
    };
    let problem = match (kind, manifest.methods.iter().find(|method| !known(method))) {
        (Kind::Js, _) if manifest.page || manifest.storage || !manifest.methods.is_empty() => {
            "`page`, `storage` and `methods` are for WASM adapters only".to_owned()
        }
        (Kind::Wasm, _) if !manifest.operations.is_empty() => {
            "a WASM adapter lists its operations in its code, not under `operations`".to_owned()
        }
        (_, Some(method)) => {
            format!("`methods` has {method:?}, which is not POST, PUT, PATCH, DELETE or OPTIONS")
        }
        _ => return Ok(()),
    };
    Err(Error::invalid(format!("adapter.toml: {problem}")).hint("Correct adapter.toml."))
}

/// A folder with an `adapter.toml`.
pub(super) struct Project {
    dir: PathBuf,
    text: String,
    pub manifest: Manifest,
    kind: Kind,
}

impl Project {
    pub fn open(dir: &Path) -> Result<Self> {
        let path = dir.join("adapter.toml");
        if !path.is_file() {
            return Err(Error::new(Code::FileNotFound, format!("there is no {}", path.display()))
                .hint("Name an adapter's folder. `tabwright adapter new` makes one."));
        }
        let text = read_text(&path, 1 << 20)?;
        let manifest = Manifest::from_toml(&text)?;
        // The name becomes a file's name.
        crate::manifest::check_name(&manifest.name)?;
        let kind = if dir.join("adapter.js").exists() { Kind::Js } else { Kind::Wasm };
        if kind == Kind::Js && dir.join("Cargo.toml").exists() {
            return Err(Error::invalid(format!(
                "{} has both adapter.js and Cargo.toml",
                dir.display()
            ))
            .hint("An adapter is JavaScript or WASM; remove one of them."));
        }
        check_fields(&manifest, kind)?;
        Ok(Self { dir: dir.to_owned(), text, manifest, kind })
    }

    fn artifact(&self) -> PathBuf {
        self.dir.join(format!("{}.wasm", self.manifest.name))
    }

    /// Writes `NAME.wasm`, and returns its path. A JavaScript adapter is only checked.
    pub fn build(&self) -> Result<Option<PathBuf>> {
        if self.kind == Kind::Js {
            self.manifest.validate()?;
            return Ok(None);
        }
        let component = if self.dir.join("Cargo.toml").exists() {
            toolchain::build(&self.dir, None).map_err(|error| build_error(&error))?
        } else {
            self.built()?
        };
        let path = self.artifact();
        fs::write(&path, self.stamp(&component)?).map_err(Error::io("write", &path))?;
        Ok(Some(path))
    }

    pub fn package(self) -> Result<Package> {
        let code = match self.kind {
            Kind::Js => read_text(&self.dir.join("adapter.js"), 1 << 20)?.into_bytes(),
            Kind::Wasm => self.stamp(&self.built()?)?,
        };
        Ok(Package { manifest: self.manifest, kind: self.kind, code })
    }

    fn built(&self) -> Result<Vec<u8>> {
        let (path, dir) = (self.artifact(), self.dir.display());
        let is_rust = self.dir.join("Cargo.toml").exists();
        let source = changed(&self.dir.join("src"))
            .max(changed(&self.dir.join("Cargo.toml")))
            .filter(|_| is_rust);
        let problem = match changed(&path) {
            None if !is_rust => {
                let message =
                    format!("{dir} has no adapter.js, Cargo.toml or {}.wasm", self.manifest.name);
                return Err(Error::new(Code::FileNotFound, message)
                    .hint("`tabwright adapter new` makes a project."));
            }
            None => "has not been built",
            built if built < source => "is older than its source",
            _ => return read(&path, artifact::MAX_BYTES),
        };
        Err(Error::invalid(format!("{} {problem}", path.display()))
            .hint(format!("Run `tabwright adapter build {dir}`.")))
    }

    fn stamp(&self, component: &[u8]) -> Result<Vec<u8>> {
        let stamped = artifact::inspect(component)
            .and_then(|_| artifact::with_manifest(component, &self.text));
        stamped.map_err(|error| in_file(&self.artifact(), error))
    }
}

/// When a file, or the newest file in a folder, was written.
fn changed(path: &Path) -> Option<SystemTime> {
    let metadata = path.symlink_metadata().ok()?;
    if metadata.is_dir() {
        return fs::read_dir(path).ok()?.flatten().filter_map(|entry| changed(&entry.path())).max();
    }
    metadata.modified().ok()
}

fn build_error(error: &BuildError) -> Error {
    let missing = matches!(error, BuildError::NoRust(..) | BuildError::NoTarget);
    let code = if missing { Code::ExternalDependencyMissing } else { Code::InvalidArguments };
    Error::new(code, error.to_string()).hint(error.hint())
}

fn in_file(path: &Path, error: tabwright_sandbox::Error) -> Error {
    let error = Error::from(Failure::from(error));
    Error { message: format!("{}: {}", path.display(), error.message), ..error }
}

fn read(path: &Path, max_bytes: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = fs::File::open(path).map_err(Error::io("read", path))?;
    file.take(max_bytes as u64 + 1).read_to_end(&mut bytes).map_err(Error::io("read", path))?;
    if bytes.len() > max_bytes {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("{} is over {} MiB", path.display(), max_bytes >> 20),
        )
        .hint("Make it smaller."));
    }
    Ok(bytes)
}

/// Code is approved by its hash, which must not depend on the line ends that a checkout has.
pub(super) fn read_text(path: &Path, max_bytes: usize) -> Result<String> {
    let decoded = text::decode_file(&read(path, max_bytes)?).ok_or_else(|| {
        Error::invalid(format!("{} is not UTF-8", path.display())).hint("Save it as UTF-8.")
    })?;
    Ok(text::normalize_line_ends(&decoded))
}
