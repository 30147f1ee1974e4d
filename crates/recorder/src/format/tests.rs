use std::fs;

use tabwright_core::platform::permission_bits;

use super::*;
use crate::Error;

fn library() -> (tempfile::TempDir, Library) {
    let home = tempfile::tempdir().unwrap();
    let library = Library(home.path().join("recordings"));
    (home, library)
}

fn sample(library: &Library) -> (String, Writer) {
    let header = Header::new("default");
    let mut writer = library.create(&header, 1 << 20).unwrap();
    writer.frame(0, b"one", [800, 600]).unwrap();
    writer.event(100, Event::Marker { label: "Zoë\n\"x\"".into(), note: None }).unwrap();
    writer.frame(300, b"three", [800, 600]).unwrap();
    writer.frame(200, b"two", [800, 600]).unwrap();
    writer.frame(400, b"three", [800, 600]).unwrap();
    writer.event(900, Event::Alive).unwrap();
    (header.recording_id, writer)
}

fn frames(recording: &Recording) -> Vec<u32> {
    recording
        .entries
        .iter()
        .filter_map(|e| if let Event::Frame(frame) = e.event { Some(frame.n) } else { None })
        .collect()
}

#[test]
fn frames_come_back_in_time_order_without_repeats_and_private() {
    let (_home, library) = library();
    let (id, mut writer) = sample(&library);
    writer.stop(1000, "stop_recording").unwrap();
    let folder = library.folder(&id).unwrap();
    let recording = Recording::read(&folder).unwrap();
    assert_eq!(frames(&recording), [0, 2, 1]);
    assert_eq!((recording.summary.status, recording.summary.duration_ms), (Status::Stopped, 1000));
    for path in [frame_path(&folder, 0), folder.join(LOG), folder.join(HEADER), folder] {
        assert_eq!(permission_bits(&fs::metadata(&path).unwrap()) & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_log_cut_at_any_byte_reads_up_to_there() {
    let (_home, library) = library();
    let (id, writer) = sample(&library);
    let folder = library.folder(&id).unwrap();
    assert_eq!(Summary::read(&folder).unwrap().status, Status::Recording);
    assert!(matches!(library.delete(&id), Err(Error::Running(_))));
    drop(writer);
    let log = fs::read(folder.join(LOG)).unwrap();
    for cut in 0..log.len() {
        fs::write(folder.join(LOG), &log[..cut]).unwrap();
        let recording = Recording::read(&folder).unwrap();
        let whole_lines = log[..=cut].iter().filter(|&&byte| byte == b'\n').count();
        assert_eq!(recording.entries.len(), whole_lines.min(4), "cut at {cut}");
        assert!(recording.warnings.is_empty() && recording.summary.stop_reason.is_none());
    }
}

#[test]
fn a_log_saved_by_an_editor_reads_the_same_and_damage_is_reported() {
    let (_home, library) = library();
    let folder = library.folder(&sample(&library).0).unwrap();
    let clean = Recording::read(&folder).unwrap();
    for name in [LOG, HEADER] {
        let text = fs::read_to_string(folder.join(name)).unwrap();
        fs::write(folder.join(name), format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")))
            .unwrap();
    }
    let saved = Recording::read(&folder).unwrap();
    assert_eq!((&saved.entries, saved.warnings.len()), (&clean.entries, 0));

    let log = fs::read_to_string(folder.join(LOG)).unwrap();
    fs::write(
        folder.join(LOG),
        log.replace("\"marker\"", "\"marker") + "{\"ts_ms\":1,\"type\":\"novel\"}\n",
    )
    .unwrap();
    assert_eq!(
        Recording::read(&folder).unwrap().warnings,
        ["1 damaged lines of events.jsonl were left out"]
    );

    fs::write(folder.join(HEADER), r#"{"version": 2}"#).unwrap();
    assert!(library.list().unwrap().1[0].to_string().contains("needs a newer tabwright"));
}

#[test]
fn frames_whose_masking_was_cut_short_are_left_out() {
    let (_home, library) = library();
    let (_, mut writer) = sample(&library);
    writer.event(950, Event::Masking { first: 1, last: 2 }).unwrap();
    assert_eq!(frames(&Recording::read(writer.folder()).unwrap()), [0]);
    writer.event(960, Event::Masked).unwrap();
    assert_eq!(frames(&Recording::read(writer.folder()).unwrap()), [0, 2, 1]);
}

#[test]
fn the_size_limit_refuses_a_frame_and_keeps_the_rest() {
    let (_home, library) = library();
    let (_, mut writer) = sample(&library);
    assert!(matches!(writer.frame(950, &vec![0; 1 << 20], [800, 600]), Err(Error::Full(1))));
    assert_eq!(frames(&Recording::read(writer.folder()).unwrap()).len(), 3);
}

#[test]
fn retention_removes_only_old_finished_recordings() {
    let (_home, library) = library();
    let start = |hours| {
        let started_at = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(hours);
        library
            .create(&Header { started_at, name: Some(format!("{hours}")), ..Header::new("p") }, 100)
            .unwrap()
    };
    let _running = start(100);
    start(49).stop(0, "stop_recording").unwrap();
    start(47).stop(0, "stop_recording").unwrap();
    let names =
        || library.list().unwrap().0.into_iter().filter_map(|s| s.header.name).collect::<Vec<_>>();
    library.expire(0).unwrap();
    assert_eq!(names(), ["47", "49", "100"]);
    library.expire(2).unwrap();
    assert_eq!(names(), ["47", "100"]);
    assert!(matches!(library.delete(".."), Err(Error::NotFound(_))));
}
