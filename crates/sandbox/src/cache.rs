//! Compiled adapters on disk. An entry is native code, after a checksum that ties it to its source.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use sha2::{Digest, Sha256};
use wasmtime::{Engine, component::Component};

pub(crate) struct Cache(pub PathBuf);

impl Cache {
    fn path(&self, hash: &str) -> PathBuf {
        self.0.join(format!("{hash}.compiled"))
    }

    /// `None` if the entry is missing or damaged, or was made by another wasmtime or for another CPU.
    #[allow(unsafe_code)]
    pub fn read(&self, engine: &Engine, hash: &str) -> Option<Component> {
        let entry = fs::read(self.path(hash)).ok()?;
        let (sum, code) = entry.split_first_chunk()?;
        if *sum != checksum(hash, code) {
            return None;
        }
        // SAFETY: these are the unchanged bytes that `write` put in an owner-only folder; an adapter's
        // own files never get here. wasmtime checks the version and settings that they were made with.
        unsafe { Component::deserialize(engine, code) }.ok()
    }

    pub fn write(&self, hash: &str, component: &Component) -> io::Result<()> {
        let code = component.serialize().map_err(io::Error::other)?;
        crate::platform::make_private_dir(&self.0)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(&checksum(hash, &code))?;
        file.write_all(&code)?;
        file.persist(self.path(hash))?;
        Ok(())
    }

    pub fn retain(&self, keep: &dyn Fn(&str) -> bool) {
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            if entry
                .file_name()
                .to_string_lossy()
                .strip_suffix(".compiled")
                .is_some_and(|hash| !keep(hash))
            {
                // One that stays only wastes space.
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

fn checksum(hash: &str, code: &[u8]) -> [u8; 32] {
    Sha256::new().chain_update(hash).chain_update(code).finalize().into()
}
