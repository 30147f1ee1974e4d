//! Captions spoken by espeak-ng and by given sound files.

use std::fs;
use std::path::Path;

use serde_json::json;
use tabwright_pixels::Rgba;

use crate::edits::three_clicks;
use crate::scripted::PLAIN;
use crate::{MAGENTA, SIZE, decode_at, find, is_built_without, judge, probe, run};

const ESPEAK: &str = "[recording]\nspeech_command = ['espeak-ng', '--stdin', '-w', '{output}']";

/// When each stretch of sound begins and ends. A pause inside one is shorter than a third of a second.
fn sounds(video: &Path) -> Vec<(f64, f64)> {
    let samples = run("ffmpeg", video, "-af aresample=8000:first_pts=0 -ac 1 -f s16le -");
    let is_loud =
        |(_, sample): &(usize, &[u8; 2])| i16::from_le_bytes(**sample).unsigned_abs() > 200;
    let loud: Vec<f64> = samples
        .as_chunks()
        .0
        .iter()
        .enumerate()
        .filter(is_loud)
        .map(|(i, _)| i as f64 / 8000.0)
        .collect();
    loud.chunk_by(|a, b| b - a < 0.33).map(|run| (run[0], run[run.len() - 1])).collect()
}

#[test]
fn speech_starts_with_its_caption_and_the_video_makes_room_for_it() {
    let take = three_clicks();
    fs::write(take.file("config.toml"), ESPEAK).unwrap();
    let tone = "-v error -f lavfi -i sine=duration=4 -af adelay=700".split(' ');
    assert!(judge("ffmpeg").args(tone).arg(take.file("a tone.mp3")).status().unwrap().success());
    let long = "--help is not an option here and $(neither) is this but it takes far longer to say than the step takes to do";
    let captions = json!([{ "at": "First", "say": long }, { "at": "step 2", "text": "A caption of another width" }, { "at": "Second", "audio": "a tone.mp3" }]);
    take.edit(json!({ "narrate": true, "captions": captions, "title": { "text": "Title", "seconds": 1 } }));
    for name in ["out.mp4", "out.webm"] {
        if name == "out.webm" && is_built_without("libopus") {
            assert!(take.run(name, &PLAIN).unwrap_err().to_string().contains("ffmpeg failed"));
            continue;
        }
        let video = take.run(name, &PLAIN).unwrap();
        let (frames, cues, sounds) =
            (decode_at(&video, 30, SIZE), take.subtitles(), sounds(&video));
        assert_eq!((cues.len(), sounds.len()), (3, 3), "{sounds:?}");
        for ((start, end, _), (from, to)) in cues.iter().zip(&sounds) {
            assert!((from - start).abs() < 0.1 && to < end, "{sounds:?} for {cues:?}");
            let plate = |time: f64| {
                frames
                    .get((time * 30.0) as usize)
                    .and_then(|frame: &Vec<Rgba>| find(frame, MAGENTA))
                    .map(|plate| plate.w as u32 / 8)
            };
            assert!(
                plate(from - 0.1) != plate(to - 0.1) && plate(from + 0.4) == plate(to - 0.1),
                "the caption is in the picture then"
            );
        }
        assert!(
            sounds[0].1 - sounds[0].0 > 4.0 && (sounds[2].1 - sounds[2].0 - 4.0).abs() < 0.1,
            "none is cut short"
        );
    }
    assert_eq!(
        probe(&take.run("out.gif", &["--draft"]).unwrap())["streams"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn a_speech_command_or_a_sound_that_fails_is_named() {
    let take = three_clicks();
    take.edit(json!({ "narrate": true }));
    for (command, words) in [
        ("'no-such-voice'", "\"no-such-voice\" failed"),
        ("'sh', '-c', 'echo No voice >&2; exit 3'", "No voice"),
        ("'true'", "it wrote no sound"),
    ] {
        fs::write(
            take.file("config.toml"),
            format!("[recording]\nspeech_command = [{command}, '{{output}}']"),
        )
        .unwrap();
        let error = take.run("out.mp4", &[]).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
    fs::write(take.file("list.wav"), "ffconcat version 1.0\nfile other.wav\n").unwrap();
    let error = take
        .edit(json!({ "captions": [{ "at": "First", "audio": "list.wav" }] }))
        .run("out.mp4", &[])
        .unwrap_err();
    assert!(error.contains("list.wav is not a WAV") && error.contains("whitelist"), "{error}");
}
