//! Speaks captions, and lays the speech on one sound track.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use super::ffmpeg::{Ffmpeg, SAMPLE_RATE};
use super::job::Job;
use crate::edits::{Film, Voice};
use crate::error::At;
use crate::{Error, Result};

const SPEECH_TIMEOUT: Duration = Duration::from_secs(120);
const LONGEST_CLIP: f64 = 600.0;
const BYTES_A_SECOND: f64 = 2.0 * SAMPLE_RATE as f64;

/// The sound of each cue that has one, as files of raw samples.
pub struct Narration {
    scratch: tempfile::TempDir,
    /// By cue, and 0 for a silent one.
    pub seconds: Vec<f64>,
}

impl Narration {
    /// `None` if nothing is spoken. `goes_on` may cancel it.
    pub fn of(film: &Film, job: &Job, goes_on: &mut dyn FnMut() -> bool) -> Result<Option<Self>> {
        if film.voices.iter().all(Option::is_none) {
            return Ok(None);
        }
        let ffmpeg = Ffmpeg::find(job.search_path.as_deref())?;
        let scratch = tempfile::tempdir().at(&std::env::temp_dir())?;
        let mut narration = Self { scratch, seconds: vec![0.0; film.voices.len()] };
        for (index, voice) in film.voices.iter().enumerate() {
            let (sound, source) = match voice {
                Some(Voice::File(file)) => (file.clone(), file.display().to_string()),
                Some(Voice::Text(text)) => (
                    speak(text, job, narration.scratch.path(), goes_on)?,
                    "what speech_command wrote".into(),
                ),
                None => continue,
            };
            let clip = narration.clip(index);
            ffmpeg.decode_sound(&sound, &clip, LONGEST_CLIP + 1.0).map_err(|error| {
                Error::Invalid(format!("{source} is not a WAV, MP3, Ogg, FLAC, AIFF or M4A file that can be read ({error})"))
            })?;
            narration.seconds[index] = fs::metadata(&clip).at(&clip)?.len() as f64 / BYTES_A_SECOND;
            if narration.seconds[index] == 0.0 || narration.seconds[index] > LONGEST_CLIP {
                return Err(Error::Invalid(format!(
                    "{source} is silent, or lasts over {LONGEST_CLIP} s"
                )));
            }
        }
        Ok(Some(narration))
    }

    fn clip(&self, index: usize) -> PathBuf {
        self.scratch.path().join(format!("clip-{index}"))
    }

    /// Writes `seconds` of raw samples, with each clip where its cue starts.
    pub fn track(&self, film: &Film, seconds: f64) -> Result<PathBuf> {
        let path = self.scratch.path().join("track");
        let offset = |time: f64| (time * BYTES_A_SECOND) as u64 & !1;
        let mut track = File::create(&path).at(&path)?;
        for (index, cue) in film.shown_cues().filter(|&(index, _)| self.seconds[index] > 0.0) {
            track.seek(SeekFrom::Start(offset(cue.start))).at(&path)?;
            std::io::copy(&mut File::open(self.clip(index)).at(&path)?, &mut track).at(&path)?;
        }
        track.set_len(offset(seconds)).at(&path)?;
        Ok(path)
    }
}

/// Runs the speech command, with no shell. The text is its input, and never an argument.
fn speak(
    text: &str,
    job: &Job,
    scratch: &Path,
    goes_on: &mut dyn FnMut() -> bool,
) -> Result<PathBuf> {
    let Some((program, args)) = job.speech_command.split_first() else {
        return Err(Error::Invalid(
            r#"to speak captions, set speech_command under [recording] in config.toml, as in ["espeak-ng", "--stdin", "-w", "{output}"]"#.into(),
        ));
    };
    let failed = |why: &dyn std::fmt::Display| {
        Error::Invalid(format!("the speech_command {program:?} failed: {why}"))
    };
    let [input, sound, complaints] =
        ["text", "speech.wav", "complaints"].map(|name| scratch.join(name));
    let _ = fs::remove_file(&sound);
    fs::write(&input, format!("{text}\n")).at(&input)?;
    let mut command = Command::new(program);
    command.args(args.iter().map(|arg| arg.replace("{output}", &sound.to_string_lossy())));
    command.envs(job.search_path.iter().map(|path| ("PATH", path)));
    command.stdin(File::open(&input).at(&input)?).stdout(std::process::Stdio::null());
    command.stderr(File::create(&complaints).at(&complaints)?);
    let (mut child, started) = (command.spawn().map_err(|error| failed(&error))?, Instant::now());
    let status = loop {
        if let Some(status) = child.try_wait().map_err(|error| failed(&error))? {
            break status;
        }
        let is_late = started.elapsed() > SPEECH_TIMEOUT;
        if is_late || !goes_on() {
            let _ = (child.kill(), child.wait());
            return Err(if is_late {
                failed(&"it did not end in two minutes")
            } else {
                Error::Cancelled
            });
        }
        std::thread::sleep(Duration::from_millis(10));
    };
    if !status.success() || !sound.exists() {
        let said = String::from_utf8_lossy(&fs::read(&complaints).unwrap_or_default()).into_owned();
        let last_words =
            said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it wrote no sound");
        return Err(failed(&format!("{} ({status})", tabwright_core::text::clip(last_words, 300))));
    }
    Ok(sound)
}
