//! `render FOLDER EDITS [speed|memory]` measures rendering the recording in FOLDER at 1080p30. Memory is without the edits.

use std::error::Error;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use clap::Parser;
use tabwright_core::{Config, Home};
use tabwright_recorder::RenderCommand;
use tabwright_recorder::format::{Event, Header, Recording, Writer, frame_path};
use tabwright_recorder::options::Options;
use tabwright_recorder::render::{Ffmpeg, X264, render};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const RUNS: usize = 5;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let scratch = tempfile::tempdir()?;
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [folder, "peak"] => {
            let seconds = render_to(folder.as_ref(), &scratch.path().join("video.mp4"))?;
            let [own, ffmpeg] = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].map(peak_mib);
            println!("{seconds:.0} s of video: peak memory {own} MiB, and {ffmpeg} MiB in ffmpeg");
            Ok(())
        }
        [folder, edits, "speed"] => speed(folder.as_ref(), edits, scratch.path()),
        [folder, _, "memory"] => memory(folder.as_ref(), scratch.path()),
        [folder, edits] => speed(folder.as_ref(), edits, scratch.path())
            .and_then(|()| memory(folder.as_ref(), scratch.path())),
        _ => Err("usage: render FOLDER EDITS [speed|memory]".into()),
    }
}

#[allow(unsafe_code)]
fn usage(who: libc::c_int) -> libc::rusage {
    // SAFETY: rusage is plain integers, and getrusage only writes to it.
    unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(who, &mut usage);
        usage
    }
}

fn peak_mib(who: libc::c_int) -> libc::c_long {
    usage(who).ru_maxrss >> if cfg!(target_os = "macos") { 20 } else { 10 }
}

/// CPU seconds (user and system, children included) and wall seconds.
fn timed(work: impl FnOnce() -> Result<()>) -> Result<[f64; 2]> {
    let cpu = || -> f64 {
        let times = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN]
            .map(usage)
            .map(|used| [used.ru_utime, used.ru_stime]);
        times.as_flattened().iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
    };
    let (before, start) = (cpu(), Instant::now());
    work()?;
    Ok([cpu() - before, start.elapsed().as_secs_f64()])
}

fn render_to(folder: &Path, video: &Path) -> Result<f64> {
    let ffmpeg = Ffmpeg::find(std::env::var_os("PATH").as_deref())?;
    let rendered =
        render(folder, video, &Options::default(), &ffmpeg, &mut |_, _| ControlFlow::Continue(()))?;
    Ok(rendered.duration_ms as f64 / 1000.0)
}

#[derive(Parser)]
struct CommandLine {
    #[command(flatten)]
    render: RenderCommand,
}

fn render_with_edits(folder: &Path, edits: &str, video: &Path) -> Result<()> {
    let args = [
        Path::new("render"),
        folder,
        Path::new("-o"),
        video,
        Path::new("--edits"),
        Path::new(edits),
    ];
    let (home, config) = (Home::at(&video.with_file_name("home"))?, Config::default());
    tokio::runtime::Runtime::new()?
        .block_on(CommandLine::parse_from(args).render.run(&home, &config))?;
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    if command.status()?.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}

fn speed(folder: &Path, edits: &str, scratch: &Path) -> Result<()> {
    let ffmpeg = |args: &str| {
        run(Command::new("ffmpeg")
            .current_dir(scratch)
            .args(["-v", "error", "-y"])
            .args(args.split(' ')))
    };
    let video = scratch.join("video.mp4");
    render_with_edits(folder, edits, &video)?;
    ffmpeg("-i video.mp4 -vf fps=30 -f rawvideo all.yuv")?;
    let seconds =
        std::fs::metadata(scratch.join("all.yuv"))?.len() as f64 / (1920.0 * 1080.0 * 1.5 * 30.0);
    let captured = Recording::read(folder)?
        .entries
        .iter()
        .filter(|entry| matches!(entry.event, Event::Frame(_)))
        .count();
    ffmpeg("-i video.mp4 -fps_mode passthrough -f rawvideo changed.yuv")?;
    let x264 = |raw: &str| {
        timed(|| ffmpeg(&format!("-f rawvideo -s 1920x1080 -r 30 -i {raw} {X264} alone.mp4")))
    };

    // Interleaved, so that a change in the machine's load falls on all three.
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        runs.push([
            timed(|| render_with_edits(folder, edits, &video))?,
            x264("all.yuv")?,
            x264("changed.yuv")?,
        ]);
    }
    let median = |which: usize, clock: usize| {
        let mut values: Vec<f64> = runs.iter().map(|run| run[which][clock] / seconds).collect();
        values.sort_by(f64::total_cmp);
        values[RUNS / 2]
    };
    println!(
        "{seconds:.1} s of video from {captured} captured frames; medians of {RUNS}, per second of video"
    );
    for (which, name) in
        ["render", "x264 alone, 30 frames a second", "x264 alone, only the changed frames"]
            .iter()
            .enumerate()
    {
        let (cpu, wall) = (median(which, 0), median(which, 1));
        println!(
            "{name:36} CPU {cpu:.3} s  wall {wall:.3} s  cores {:.2}  render/this {:.2}",
            cpu / wall,
            median(0, 0) / cpu
        );
    }
    Ok(())
}

/// Renders the recording repeated for 1 and for 10 minutes, each in a new process.
fn memory(folder: &Path, scratch: &Path) -> Result<()> {
    let clip = Recording::read(folder)?;
    let seconds = render_to(folder, &scratch.join("video.mp4"))?;
    for minutes in [1.0, 10.0] {
        let long = scratch.join(format!("{minutes}"));
        let mut writer = Writer::create(&long, &Header::new("bench"), u64::MAX)?;
        // The holds that open and close a video are not repeated.
        let repeats = (minutes * 60.0 / (seconds - 2.0).max(1.0)).ceil() as u64;
        for start in (0..repeats).map(|repeat| repeat * clip.summary.duration_ms) {
            for entry in &clip.entries {
                match &entry.event {
                    Event::Frame(frame) => writer.frame(
                        start + entry.ts_ms,
                        &std::fs::read(frame_path(folder, frame.n))?,
                        frame.viewport,
                    )?,
                    event => writer.event(start + entry.ts_ms, event.clone())?,
                }
            }
        }
        writer.stop(repeats * clip.summary.duration_ms, "stop_recording")?;
        run(Command::new(std::env::current_exe()?).arg(&long).arg("peak"))?;
    }
    Ok(())
}
