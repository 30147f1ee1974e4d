use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use tabwright_core::platform;

use super::{Entry, Event, FRAMES, Frame, HEADER, Header, LOG, STEPS, Step, frame_path};
use crate::error::At;
use crate::{Error, Result};

/// Appends to one recording. It holds a lock on the header, which tells a running recording from a crashed one.
pub struct Writer {
    folder: PathBuf,
    log: File,
    lock: File,
    frames: u32,
    latest: Option<(u64, Frame)>,
    size: u64,
    max_size: u64,
}

fn private() -> OpenOptions {
    let mut options = platform::private_file();
    options.append(true).create_new(true);
    options
}

fn line(entry: &impl serde::Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(entry).expect("entries have only string keys");
    line.push(b'\n');
    line
}

/// Swaps a file's contents in one step, and returns it open at its end.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> Result<File> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path)).at(path)?;
    draft.write_all(contents).at(path)?;
    draft.persist(path).map_err(|failure| failure.error).at(path)
}

impl Writer {
    pub fn create(folder: &Path, header: &Header, max_size: u64) -> Result<Self> {
        platform::make_private_dir(&folder.join(FRAMES)).at(folder)?;
        let log = private().open(folder.join(LOG)).at(folder)?;
        // The header appears whole and locked, or not at all.
        let mut draft = tempfile::NamedTempFile::new_in(folder).at(folder)?;
        draft.as_file().lock().at(folder)?;
        draft
            .write_all(&serde_json::to_vec_pretty(header).expect("headers have only string keys"))
            .at(folder)?;
        let lock =
            draft.persist(folder.join(HEADER)).map_err(|failure| failure.error).at(folder)?;
        Ok(Self { folder: folder.into(), log, lock, frames: 0, latest: None, size: 0, max_size })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// How many frames are stored, which is also the number of the next.
    pub fn frames(&self) -> u32 {
        self.frames
    }

    pub fn event(&mut self, ts_ms: u64, event: Event) -> Result<()> {
        let line = line(&Entry { ts_ms, event });
        self.size += line.len() as u64;
        self.log.write_all(&line).at(&self.folder)
    }

    pub(crate) fn step(&mut self, step: &Step) -> Result<()> {
        let (path, line) = (self.folder.join(STEPS), line(step));
        self.size += line.len() as u64;
        let file = private().create_new(false).create(true).open(&path);
        file.and_then(|mut file| file.write_all(&line)).at(&path)
    }

    /// Stores a frame, unless it repeats the one before it.
    pub fn frame(&mut self, ts_ms: u64, jpeg: &[u8], viewport: [u32; 2]) -> Result<()> {
        let frame = Frame {
            n: self.frames,
            viewport,
            bytes: jpeg.len() as u32,
            crc: crc32fast::hash(jpeg),
        };
        if self
            .latest
            .is_some_and(|(at, latest)| at <= ts_ms && Frame { n: frame.n, ..latest } == frame)
        {
            return Ok(());
        }
        self.size += jpeg.len() as u64;
        if self.size > self.max_size {
            return Err(Error::Full(self.max_size >> 20));
        }
        let path = frame_path(&self.folder, frame.n);
        if let Err(error) = private().open(&path).and_then(|mut file| file.write_all(jpeg)) {
            // On a full disk this makes room for the line that says why the recording ended.
            let _ = fs::remove_file(&path);
            return Err(error).at(&path);
        }
        self.frames += 1;
        if self.latest.is_none_or(|(at, _)| at <= ts_ms) {
            self.latest = Some((ts_ms, frame));
        }
        self.event(ts_ms, Event::Frame(frame))
    }

    /// Passes the addresses, markers and steps logged so far through `redact`. Only this ever changes a written line.
    pub fn rewrite_text(&mut self, redact: &dyn Fn(&str) -> String) -> Result<()> {
        let path = self.folder.join(LOG);
        let old = fs::read(&path).at(&path)?;
        let mut new = Vec::with_capacity(old.len());
        for text in old.split_inclusive(|&byte| byte == b'\n') {
            let Ok(mut entry) = serde_json::from_slice::<Entry>(text) else { continue };
            match &mut entry.event {
                Event::Navigate { url, .. } => *url = redact(url),
                Event::Marker { label, note } => {
                    (*label, *note) = (redact(label), note.as_deref().map(redact))
                }
                _ => {}
            }
            new.extend(line(&entry));
        }
        if new != old {
            self.log = replace(&path, &new)?;
        }

        let old = Step::stored(&self.folder)?;
        let mut new = old.clone();
        new.iter_mut().flat_map(Step::texts).for_each(|text| *text = redact(text));
        if new != old {
            replace(&self.folder.join(STEPS), &new.iter().flat_map(line).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    pub fn stop(&mut self, ts_ms: u64, reason: &str) -> Result<()> {
        let written = self.event(ts_ms, Event::Stop { reason: reason.into() });
        self.lock.unlock().at(&self.folder)?;
        written.and_then(|()| self.log.sync_data().at(&self.folder))
    }
}
