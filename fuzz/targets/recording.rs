//! A recording's folder, read and planned as for a render. The first line is the header, and the rest the log.
#![no_main]

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use tabwright_recorder::format::Recording;
use tabwright_recorder::options::Options;
use tabwright_recorder::plan::{Camera, Cursor, Timeline, cues};

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = std::env::temp_dir().join(format!("tabwright-fuzz-{}", std::process::id()));
    fs::create_dir_all(&folder).unwrap();
    folder
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (header, log) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').unwrap_or(0));
    fs::write(FOLDER.join("recording.json"), header).unwrap();
    fs::write(FOLDER.join("events.jsonl"), log).unwrap();
    let Ok(Recording { summary, entries, .. }) = Recording::read(&FOLDER) else { return };
    assert!(entries.is_sorted_by_key(|entry| entry.ts_ms));
    let options = Options { keep_idle: bytes.len() % 4 == 0, ..Options::default() };
    let Some(timeline) = Timeline::new(&entries, summary.duration_ms, &options) else { return };
    assert!((0.0..32.0 * 24.0 * 3600.0).contains(&timeline.seconds), "{}", timeline.seconds);
    assert!(timeline.shots.is_sorted_by_key(|shot| shot.at));
    assert!(cues(&timeline).iter().all(|cue| cue.start <= cue.end));
    let (camera, cursor) = (Camera::new(&timeline, true), Cursor::new(&timeline));
    for time in timeline.actions.iter().map(|action| action.at).chain([0.0, timeline.seconds]) {
        let crop: [f64; 4] = camera.at(time).into();
        assert!(crop.iter().all(|edge| edge.is_finite()) && crop[2] > 0.0, "{crop:?}");
        let pointer = cursor.as_ref().and_then(|cursor| cursor.at(time, &camera));
        assert!(pointer.is_none_or(|pointer| pointer.at.iter().all(|at| at.is_finite())));
    }
});
