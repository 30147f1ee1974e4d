//! Where flows are kept: a JSON file each, in the home's `flows` folder or anywhere else.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use tabwright_core::base::replace_file;
use tabwright_core::{Code, Error, Home, Result, Tool, text};

use crate::flow::{self, Flow};

#[derive(Clone, Debug, PartialEq)]
pub struct FlowFile {
    pub name: String,
    pub path: PathBuf,
}

/// Whether a caller means a file, and not a flow of the home.
pub fn is_file_name(given: &str) -> bool {
    given.contains(['/', '.'])
}

/// A text file of at most `max_bytes`.
pub fn read_text(path: &Path, max_bytes: usize) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(max_bytes as u64 + 1).read_to_end(&mut bytes))
        .map_err(Error::io("read", path))?;
    if bytes.len() > max_bytes {
        let line = bytes.iter().filter(|byte| **byte == b'\n').count() + 1;
        let (path, most) = (path.display(), max_bytes >> 20);
        let why = format!("{path} passes the limit of {most} MiB at line {line}");
        return Err(Error::new(Code::LimitExceeded, why).hint("Split it. Nothing was done."));
    }
    text::decode_file(&bytes).ok_or_else(|| {
        Error::invalid(format!("{} is not UTF-8 text", path.display())).hint("Save it as UTF-8.")
    })
}

impl FlowFile {
    /// One of the home's. It need not exist yet.
    pub fn named(home: &Home, name: &str) -> Result<Self> {
        if !flow::is_plain_name(name) {
            return Err(Error::invalid(format!("{} is not a flow's name", text::quote(name)))
                .hint("Use up to 48 letters, digits, _ and -."));
        }
        // Some file systems ignore case.
        let name = name.to_lowercase();
        Ok(Self { path: home.folder("flows")?.join(format!("{name}.json")), name })
    }

    pub fn at(path: PathBuf) -> Self {
        Self { name: path.file_stem().unwrap_or_default().to_string_lossy().into(), path }
    }

    /// The home's, by name.
    pub fn all(home: &Home) -> Result<Vec<Self>> {
        let folder = home.folder("flows")?;
        let entries = fs::read_dir(&folder).map_err(Error::io("list", &folder))?;
        let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
        paths.sort();
        Ok(paths.into_iter().map(Self::at).collect())
    }

    fn must_exist(&self) -> Result<()> {
        self.path.exists().then_some(()).ok_or_else(|| {
            Error::new(Code::NotFound, format!("there is no flow {}", self.name))
                .hint("list_flows shows the saved flows. A file is given by its path.")
        })
    }

    pub fn read<'a>(&self, tools: impl Iterator<Item = &'a Tool> + Clone) -> Result<Flow> {
        self.must_exist()?;
        Flow::parse(&read_text(&self.path, flow::MAX_BYTES)?, tools)
    }

    pub fn write(&self, flow: &Flow) -> Result<()> {
        let json = flow.to_json();
        if json.len() > flow::MAX_BYTES {
            return Err(Error::new(Code::LimitExceeded, "the flow would be over 1 MiB")
                .hint("Make its long texts parameters, or split it."));
        }
        if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder).map_err(Error::io("write", &self.path))?;
        }
        replace_file(&self.path, json.as_bytes())
    }

    pub fn delete(&self) -> Result<()> {
        self.must_exist()?;
        fs::remove_file(&self.path).map_err(Error::io("delete", &self.path))
    }
}
