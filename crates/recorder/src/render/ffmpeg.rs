//! The ffmpeg child processes: the encoder, a GIF's palette, and the check of the finished file.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::OnceLock;
use std::thread::JoinHandle;

use ffmpeg_sidecar::child::FfmpegChild;
use ffmpeg_sidecar::command::FfmpegCommand;
use tabwright_pixels::Picture;

use crate::error::At;
use crate::options::Format;
use crate::{Error, Result};

/// Fixed quality: rate control would starve the few frames that change. B-frames break a variable rate's duration.
/// Decimation would leave ghosts of text on flat colour after a zoom. The searches turned off do nothing for pages.
pub const X264: &str = "-c:v libx264 -preset superfast -qp 21 -bf 0 -x264-params no-dct-decimate=1:weightp=0:scenecut=0:partitions=none";
const VP9: &str =
    "-c:v libvpx-vp9 -deadline realtime -cpu-used 7 -row-mt 1 -tune-content screen -crf 26 -b:v 0";
const BT709: &str = "-color_range mpeg -colorspace bt709 -color_primaries bt709 -color_trc bt709";
const TO_RGB: &str =
    "scale=in_color_matrix=bt709:in_range=tv:flags=accurate_rnd+full_chroma_int,format=bgra";
/// The version that brought an option, the option, and what earlier versions take in its place.
const OLDER_SPELLINGS: [(Version, &str, &str); 7] = [
    ((5, 1), "-fps_mode", "-vsync"),
    ((4, 3), ":force_divisible_by=2", ",scale=trunc(iw/2)*2:trunc(ih/2)*2"),
    ((3, 4), "-enc_time_base:v 1/", "-r "),
    ((3, 2), "=stats_mode=single", ""),
    ((3, 2), "new=1:", ""),
    ((3, 0), "-protocol_whitelist file ", ""),
    ((3, 0), "-c:a aac", "-strict experimental -c:a aac"),
];
const ENCODERS: [(&str, &str); 4] = [
    ("libx264", "MP4"),
    ("libvpx-vp9", "WebM"),
    ("aac", "narration in MP4"),
    ("libopus", "narration in WebM"),
];

/// Of narration, which has one channel of 16 bits.
pub const SAMPLE_RATE: u32 = 48_000;
/// A playlist could make ffmpeg read other files, or the network.
const SOUND_FILES: &str =
    "-protocol_whitelist file -format_whitelist wav,mp3,ogg,flac,aiff,mov,aac,matroska";

/// The ffmpeg program.
#[derive(Debug, Clone)]
pub struct Ffmpeg {
    program: PathBuf,
    version: OnceLock<Option<Version>>,
}

/// The first two numbers.
type Version = (u32, u32);

/// What frames become when nothing is drawn on them.
pub enum Plain<'a> {
    Video {
        path: &'a Path,
        format: Format,
        fps: u32,
    },
    /// `quality` is from 0 to 100.
    Frames {
        folder: &'a Path,
        png: bool,
        quality: Option<u32>,
    },
}

/// Keeps a colon or a leading dash in a name from meaning anything to ffmpeg.
fn file(path: &Path) -> OsString {
    [OsStr::new("file:"), path.as_os_str()].into_iter().collect()
}

impl Ffmpeg {
    /// Looks in the folders of a `PATH` variable.
    pub fn find(path: Option<&OsStr>) -> Result<Self> {
        let folders =
            std::env::split_paths(path.unwrap_or_default()).filter(|folder| folder.is_absolute());
        folders
            .map(|folder| folder.join("ffmpeg"))
            .find(|program| program.is_file())
            .map(|program| Self { program, version: OnceLock::new() })
            .ok_or(Error::NoFfmpeg)
    }

    fn printed_by(&self, flag: &str) -> String {
        let ran = Command::new(&self.program).args(["-hide_banner", flag]).output();
        ran.map(|ran| String::from_utf8_lossy(&ran.stdout).into()).unwrap_or_default()
    }

    /// `None` for a build from git, which is taken to be new.
    fn version(&self) -> Option<Version> {
        *self.version.get_or_init(|| {
            let banner = self.printed_by("-version");
            let named = banner.strip_prefix("ffmpeg version ")?.trim_start_matches('n');
            let (major, rest) = named.split_once('.')?;
            Some((
                major.parse().ok()?,
                rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?,
            ))
        })
    }

    /// The options as this version spells them. Those that it lacks are left out, as the video is right without them.
    fn for_this_version(&self, options: &str) -> String {
        let older = OLDER_SPELLINGS
            .iter()
            .filter(|(since, ..)| self.version().is_some_and(|own| own < *since));
        older.fold(options.into(), |options, (_, new, old)| options.replace(new, old))
    }

    /// A line for `doctor`, which is an error if not every format can be rendered.
    pub fn check(&self) -> Result<String> {
        let version =
            self.version().map_or("unknown".into(), |(major, minor)| format!("{major}.{minor}"));
        let (found, encoders) = (
            format!("{}, version {version}", self.program.display()),
            self.printed_by("-encoders"),
        );
        let lacks = |encoder: &str| !encoders.split_whitespace().any(|word| word == encoder);
        let missing = ENCODERS.iter().filter(|(encoder, _)| lacks(encoder));
        let missing: Vec<_> =
            missing.map(|(encoder, purpose)| format!("{encoder} (for {purpose})")).collect();
        match missing.is_empty() {
            true => Ok(format!("{found}, with every encoder that rendering uses")),
            false => Err(Error::Ffmpeg(format!("{found}, lacks {}", missing.join(", ")))),
        }
    }

    fn command(&self, args: &str) -> FfmpegCommand {
        // The crate's own constructor sets a log level that versions before 4.0 refuse.
        let mut command = Command::new(&self.program);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = FfmpegCommand::from(command);
        command
            .args(["-hide_banner", "-v", "error", "-y"])
            .args(self.for_this_version(args).split(' '));
        command
    }

    /// Starts to encode frames to `video`. `extra` is the palette for a GIF, and otherwise the chapters.
    /// `sound` is a file of raw samples.
    pub(super) fn encode(
        &self,
        format: Format,
        size: [usize; 2],
        fps: u32,
        extra: &Path,
        sound: Option<&Path>,
        video: &Path,
    ) -> Result<(Process, Frames)> {
        // In version 9, a video gets its colour tags from its input's frames, whatever the output is told.
        let mut command = self
            .command(&format!("-probesize 32 -fpsprobesize 0 -threads 1 {BT709} -f ivf -i pipe:0"));
        let keyframes = "-force_key_frames expr:gte(t,n_forced*8)";
        let (input, mut output) = match format {
            Format::Mp4 => (
                "ffmetadata",
                format!(
                    "{X264} {keyframes} {BT709} -map_metadata 1 -map_chapters 1 -movflags +faststart"
                ),
            ),
            Format::Webm => {
                ("ffmetadata", format!("{VP9} {keyframes} {BT709} -map_metadata 1 -map_chapters 1"))
            }
            Format::Gif => (
                "png_pipe",
                format!(
                    "-filter_complex [0]{TO_RGB}[v];[v][1]paletteuse=dither=none:diff_mode=rectangle"
                ),
            ),
        };
        command.args(["-f", input, "-i"]).arg(file(extra));
        if let Some(sound) = sound {
            command
                .args(format!("-f s16le -ar {SAMPLE_RATE} -ac 1 -i").split(' '))
                .arg(file(sound));
            let codec = if format == Format::Mp4 { "aac" } else { "libopus" };
            output += &format!(" -map 0:v -map 2:a -c:a {codec} -b:a 96k");
        }
        output +=
            &format!(" -fps_mode passthrough -enc_time_base:v 1/{fps} -f {}", format.extension());
        command.args(self.for_this_version(&output).split(' '));
        command.arg(file(video));
        let mut process = Process::spawn(command)?;
        let frames = Frames::new(&mut process, size, fps)?;
        Ok((process, frames))
    }

    /// Writes up to `seconds` of a sound file as raw samples, without the silence at its start.
    pub(super) fn decode_sound(&self, sound: &Path, samples: &Path, seconds: f64) -> Result<()> {
        let mut command = self.command(&format!("{SOUND_FILES} -i"));
        let output = format!(
            "-vn -af silenceremove=start_periods=1:start_threshold=-50dB -t {seconds} -f s16le -ar {SAMPLE_RATE} -ac 1"
        );
        command.arg(file(sound)).args(output.split(' ')).arg(file(samples));
        Process::spawn(command)?.finish()
    }

    /// Converts JPEG files, scaled down to lie `within` a width and a height.
    pub(crate) fn convert<'a>(
        &self,
        frames: impl Iterator<Item = &'a Path>,
        within: [Option<u32>; 2],
        to: &Plain<'_>,
    ) -> Result<()> {
        let [width, height] = within.map(|edge| edge.unwrap_or(16_000));
        let scale = format!(
            "scale='min(iw,{width})':'min(ih,{height})':force_original_aspect_ratio=decrease:force_divisible_by=2"
        );
        let (fps, output) = match *to {
            Plain::Video { format: Format::Gif, fps, .. } => {
                // A palette for each frame, as one for all would hold the video in memory.
                let palette = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none";
                (
                    fps,
                    format!(
                        "-vf mpdecimate=hi=1:lo=1:max={fps},{scale},{palette} -fps_mode vfr -f gif"
                    ),
                )
            }
            Plain::Video { format, fps, .. } => {
                let codec = if format == Format::Mp4 { X264 } else { VP9 };
                let colours = "out_color_matrix=bt709:out_range=tv,format=yuv420p";
                (fps, format!("-vf {scale}:{colours} {codec} {BT709} -f {}", format.extension()))
            }
            Plain::Frames { quality, .. } => {
                (1, format!("-vf {scale} -q:v {}", 31 - quality.unwrap_or(95) * 29 / 100))
            }
        };
        let mut command =
            self.command(&format!("-f image2pipe -framerate {fps} -color_primaries bt709 -color_trc bt709 -c:v mjpeg -i pipe:0 {output}"));
        match *to {
            Plain::Video { path, .. } => drop(command.arg(file(path))),
            // From within, since a `%` in the folder's name would be read as part of the pattern.
            Plain::Frames { folder, png, .. } => {
                command.arg(if png { "frame_%04d.png" } else { "frame_%04d.jpg" });
                command.as_inner_mut().current_dir(folder);
            }
        }
        let mut process = Process::spawn(command)?;
        if let Some(mut stdin) = process.child.take_stdin() {
            for frame in frames {
                // If this fails, ffmpeg has ended, and says why.
                if stdin.write_all(&std::fs::read(frame).at(frame)?).is_err() {
                    break;
                }
            }
        }
        process.finish()
    }

    /// Picks a GIF's colours from a sample, since picking them from the video would hold all of it in memory.
    pub(super) fn palette(&self, sample: &Picture, palette: &Path) -> Result<()> {
        let mut command = self
            .command(&format!("-f ivf -i pipe:0 -vf {TO_RGB},palettegen -c:v png -f image2pipe"));
        command.arg(file(palette));
        let mut process = Process::spawn(command)?;
        // If this fails, ffmpeg has ended, and says why.
        let _ = Frames::new(&mut process, [sample.width(), sample.height()], 1)?.write(0, sample);
        process.finish()
    }

    /// Reads `video` back, decoding its first frame, and returns its number of frames and the time of the last.
    pub(super) fn measure(&self, video: &Path) -> Result<(u64, f64)> {
        let mut command = self.command("-xerror -i");
        command.arg(file(video)).args(["-t", "0.01", "-i"]).arg(file(video));
        command.args("-map 0:v -c copy -f framecrc pipe:1 -map 1:v -f null -".split(' '));
        let mut process = Process::spawn(command)?;
        let mut listing = String::new();
        if let Some(mut stdout) = process.child.take_stdout() {
            stdout.read_to_string(&mut listing).map_err(failed)?;
        }
        process.finish()?;
        let number = |text: &str| text.trim().parse::<f64>().ok();
        let tick = listing.lines().find_map(|line| {
            let (numerator, denominator) = line.strip_prefix("#tb 0:")?.split_once('/')?;
            Some(number(numerator)? / number(denominator)?)
        });
        let packets = listing.lines().filter(|line| !line.starts_with('#'));
        let last = packets.clone().next_back().and_then(|line| number(line.split(',').nth(2)?));
        Ok((packets.count() as u64, last.zip(tick).map_or(0.0, |(pts, tick)| pts * tick)))
    }
}

fn failed(error: io::Error) -> Error {
    if error.kind() == ErrorKind::NotFound {
        Error::NoFfmpeg
    } else {
        Error::Ffmpeg(error.to_string())
    }
}

/// A running ffmpeg, which is ended when this is dropped.
pub(super) struct Process {
    child: FfmpegChild,
    complaints: Option<JoinHandle<Vec<u8>>>,
}

impl Process {
    fn spawn(mut command: FfmpegCommand) -> Result<Self> {
        let mut child = command.spawn().map_err(failed)?;
        let complaints = child.take_stderr().map(|mut stderr| {
            std::thread::spawn(move || {
                let mut start = Vec::new();
                let _ = stderr.by_ref().take(1000).read_to_end(&mut start);
                let _ = io::copy(&mut stderr, &mut io::sink());
                start
            })
        });
        Ok(Self { child, complaints })
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
    }

    pub fn finish(mut self) -> Result<()> {
        let status = self.child.wait().map_err(failed)?;
        let complaints =
            self.complaints.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        if status.success() {
            return Ok(());
        }
        let complaints = String::from_utf8_lossy(&complaints).trim().replace('\n', "; ");
        Err(Error::Ffmpeg(if complaints.is_empty() { status.to_string() } else { complaints }))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        let _ = self.child.wait();
    }
}

/// Raw frames in an IVF stream, the simplest container that gives each its own time.
pub(super) struct Frames(ChildStdin);

impl Frames {
    fn new(process: &mut Process, [width, height]: [usize; 2], fps: u32) -> Result<Self> {
        let mut stdin =
            process.child.take_stdin().ok_or_else(|| Error::Ffmpeg("it has no input".into()))?;
        // A frame is fifty times the default buffer, and each refill is a context switch.
        tabwright_core::platform::enlarge_pipe(&stdin, 1 << 20);
        let [width, height] = [width, height].map(|edge| (edge as u16).to_le_bytes());
        let header = [
            b"DKIF\0\0\x20\0I420".as_slice(),
            &width,
            &height,
            &fps.to_le_bytes(),
            &1u32.to_le_bytes(),
            &[0; 8],
        ];
        // If ffmpeg has already ended, the first frame fails too.
        let _ = stdin.write_all(&header.concat());
        Ok(Self(stdin))
    }

    pub fn write(&mut self, number: u64, frame: &Picture) -> io::Result<()> {
        let length = frame.planes().iter().map(|plane| plane.len() as u32).sum::<u32>();
        self.0.write_all(&[length.to_le_bytes().as_slice(), &number.to_le_bytes()].concat())?;
        frame.planes().iter().try_for_each(|plane| self.0.write_all(plane))
    }
}
