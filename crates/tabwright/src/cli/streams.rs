//! Paths such as `/dev/stdout` and `/dev/fd/63`, which mean other files to the daemon than to this process.
//! The daemon is given a temporary file in the place of each.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use serde_json::Value;
use tabwright_core::{Error, Result, platform};

/// The arguments by which tools name the caller's files.
const PATH_ARGUMENTS: [&str; 2] = ["path", "files"];

struct StandIn {
    folder: tempfile::TempDir,
    given: String,
    stream: File,
    is_output: bool,
}

impl StandIn {
    fn path(&self) -> PathBuf {
        self.folder.path().join(self.given.rsplit('/').next().unwrap_or("stream"))
    }
}

/// The stand-ins of one call.
#[derive(Default)]
pub struct Streams(Vec<StandIn>);

impl Streams {
    pub fn replace_in(args: &mut Value) -> Result<Self> {
        let mut streams = Self::default();
        streams.visit(args, false)?;
        Ok(streams)
    }

    /// Goes into a batch's calls too.
    fn visit(&mut self, value: &mut Value, is_path: bool) -> Result<()> {
        match value {
            Value::String(path) if is_path => self.replace(path),
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.visit(item, is_path)),
            Value::Object(fields) => {
                fields.iter_mut().try_for_each(|(name, field)| match name.as_str() {
                    "calls" | "args" => self.visit(field, false),
                    name if PATH_ARGUMENTS.contains(&name) => self.visit(field, true),
                    _ => Ok(()),
                })
            }
            _ => Ok(()),
        }
    }

    fn replace(&mut self, path: &mut String) -> Result<()> {
        let Some((stream, is_output)) = platform::own_descriptor(path) else { return Ok(()) };
        let folder = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
        let stand_in = StandIn { folder, given: path.clone(), stream, is_output };
        if !is_output {
            let copied = File::create(stand_in.path())
                .and_then(|mut copy| io::copy(&mut &stand_in.stream, &mut copy));
            copied.map_err(Error::io("read", path.as_ref()))?;
        }
        *path = stand_in.path().to_string_lossy().into();
        self.0.push(stand_in);
        Ok(())
    }

    /// Copies what the tool wrote to its streams. True if standard output was among them.
    pub fn deliver(&self) -> Result<bool> {
        let mut used_stdout = false;
        for stand_in in
            self.0.iter().filter(|stand_in| stand_in.is_output && stand_in.path().exists())
        {
            let copied = File::open(stand_in.path())
                .and_then(|mut written| io::copy(&mut written, &mut &stand_in.stream));
            copied.map_err(Error::io("write", stand_in.given.as_ref()))?;
            used_stdout |= stand_in.given == "/dev/stdout" || stand_in.given.ends_with("/fd/1");
        }
        Ok(used_stdout)
    }
}
