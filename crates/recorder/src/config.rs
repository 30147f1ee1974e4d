//! The `[recording]` section of the config.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use tabwright_core::{Code, Config, Error, Home, Result};

use crate::format::Library;
use crate::options::{Format, Options, Overlay};

const MAX_SIZE_MB: u64 = 2048;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    storage_dir: Option<PathBuf>,
    pub retention_days: u32,
    max_size_mb: u64,
    format: Format,
    pub auto_record: bool,
    /// The most frames that are stored in a second. With 0, every repaint is.
    pub fps: u32,
    output_fps: Option<u32>,
    /// A program and its arguments, which speaks the text on its input into the file `{output}`.
    pub speech_command: Vec<String>,
}

impl Settings {
    pub fn of(config: &Config) -> Result<Arc<Self>> {
        let settings: Arc<Self> = config.section("recording")?;
        if settings.max_size_mb > MAX_SIZE_MB {
            let problem =
                format!("config.toml, [recording]: max_size_mb may be at most {MAX_SIZE_MB}");
            return Err(Error::new(Code::ConfigError, problem));
        }
        let speech = &settings.speech_command;
        if !speech.is_empty() && !speech.iter().any(|word| word.contains("{output}")) {
            let problem = "config.toml, [recording]: speech_command must have {output} where the sound file's name goes";
            return Err(Error::new(Code::ConfigError, problem));
        }
        Ok(settings)
    }

    pub fn library(&self, home: &Home) -> Library {
        let folder = self.storage_dir.as_deref().unwrap_or(Path::new("recordings"));
        Library(match (folder.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(user)) => user.join(rest),
            _ => home.path().join(folder),
        })
    }

    /// In bytes, for one recording.
    pub fn max_size(&self) -> u64 {
        (if self.max_size_mb == 0 { MAX_SIZE_MB } else { self.max_size_mb }) << 20
    }
}

/// What a render does unless it is told otherwise.
pub fn default_options(config: &Config) -> Result<Options> {
    let (settings, usual) = (Settings::of(config)?, Options::default());
    let overlay = Overlay::clone(&*config.section("overlay")?);
    Ok(Options {
        format: settings.format,
        fps: settings.output_fps.unwrap_or(usual.fps),
        overlay,
        ..usual
    })
}
