//! What `install` puts on disk, in the home and in the browsers' folders.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tabwright_core::{Caller, Code, Error, Home, Result, platform};

use crate::files;

const HOST_NAME: &str = "dev.tabwright.relay";
const FOLDER: &str = "relay";

/// The relay's folder in a home.
pub struct Layout(PathBuf);

impl Layout {
    pub fn of(home: &Home) -> Self {
        Self(home.path().join(FOLDER))
    }

    /// A browser passes the host no variables or arguments of ours, so its own path has to name its home.
    pub fn home_of_host(program: &Path) -> Result<Home> {
        let folder = program.parent().filter(|folder| folder.ends_with(FOLDER));
        let home = folder.and_then(Path::parent).filter(|home| home.is_absolute());
        Home::at(home.ok_or_else(|| {
            Error::invalid("the host must be started by the link that `tabwright install` makes")
        })?)
    }

    pub fn extension(&self) -> PathBuf {
        self.0.join("extension")
    }

    /// A link to the binary.
    pub fn host(&self) -> PathBuf {
        self.0.join("host")
    }

    fn record(&self) -> PathBuf {
        self.0.join("manifests.json")
    }

    pub fn is_installed(&self) -> bool {
        self.0.exists()
    }

    /// The host manifests that have been written for this home.
    pub fn manifests(&self) -> BTreeSet<PathBuf> {
        read_json(&self.record())
            .and_then(|all| serde_json::from_value(all).ok())
            .unwrap_or_default()
    }

    pub fn host_manifest(&self) -> Value {
        json!({
            "name": HOST_NAME,
            "description": "tabwright",
            "path": self.host().to_string_lossy(),
            "type": "stdio",
            "allowed_origins": [crate::extension_origin()],
        })
    }

    /// Writes this build's extension, and points the host at this binary.
    pub fn unpack(&self) -> Result<()> {
        let folder = self.extension();
        platform::make_private_dir(&folder).map_err(Error::io("create", &folder))?;
        files::stamped().try_for_each(|(name, text)| write(&folder.join(name), &text))?;
        let (host, program) = (self.host(), platform::own_program().map_err(Error::internal)?);
        let program = program.canonicalize().map_err(Error::io("find", &program))?;
        let _ = fs::remove_file(&host);
        platform::symlink(&program, &host).map_err(Error::io("create", &host))
    }

    /// Tells the browser with this data folder of the host. Returns a line on what was done.
    pub fn register(&self, data_dir: &Path) -> Result<String> {
        let folders = platform::native_host_folders(data_dir);
        let replaced =
            folders.iter().map(|folder| self.write_manifest(folder)).collect::<Result<Vec<_>>>()?;
        let replaced =
            replaced.into_iter().flatten().next().map(|other| format!(", in place of {other}"));
        Ok(format!("Registered the host in {}{}", data_dir.display(), replaced.unwrap_or_default()))
    }

    /// Returns the other home's host that it replaces, if any.
    fn write_manifest(&self, folder: &Path) -> Result<Option<String>> {
        let path = folder.join(format!("{HOST_NAME}.json"));
        let replaced = self.other_host(&path);
        fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        write(&path, &format!("{:#}\n", self.host_manifest()))?;
        let mut manifests = self.manifests();
        manifests.insert(path);
        write(&self.record(), &serde_json::to_string(&manifests).map_err(Error::internal)?)?;
        Ok(replaced)
    }

    /// The host that a manifest names, if that is another home's.
    fn other_host(&self, manifest: &Path) -> Option<String> {
        let named = read_json(manifest)?["path"].as_str()?.to_owned();
        (Path::new(&named) != self.host()).then_some(named)
    }

    /// Returns what was removed. A manifest that another home has taken over stays.
    pub fn remove(&self) -> Result<Vec<PathBuf>> {
        let is_ours = |path: &PathBuf| path.exists() && self.other_host(path).is_none();
        let mut removed: Vec<_> = self.manifests().into_iter().filter(is_ours).collect();
        for path in &removed {
            fs::remove_file(path).map_err(Error::io("remove", path))?;
        }
        fs::remove_dir_all(&self.0).map_err(Error::io("remove", &self.0))?;
        removed.push(self.0.clone());
        Ok(removed)
    }
}

/// The folders that were named or, if none was, those of the browsers that this user has run.
pub fn data_dirs(named: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for dir in named {
        let dir = dir.canonicalize().map_err(Error::io("open", dir))?;
        // Chrome does not look in a single profile's folder.
        if dir.join("Preferences").exists() && dir.with_file_name("Local State").exists() {
            return Err(Error::invalid(format!("{} is one profile's folder", dir.display()))
                .hint("Name the folder above it."));
        }
        found.push(dir);
    }
    if named.is_empty() {
        found = platform::everyday_data_dirs(&Caller::here(String::new(), true).env);
        found.retain(|dir| dir.is_dir());
    }
    if found.is_empty() {
        let why = "no data folder of Chrome, Chromium, Edge or Brave was found";
        return Err(Error::new(Code::NotFound, why)
            .hint("Start the browser once, or name its folder with --user-data-dir."));
    }
    Ok(found)
}

pub fn read_json(path: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).map_err(Error::io("write", path))
}
