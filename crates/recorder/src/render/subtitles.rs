//! Markers as SRT subtitles and as chapters.

use std::fmt::Write;
use std::path::Path;

use crate::plan::Cue;

fn millis(seconds: f64) -> u64 {
    (seconds * 1000.0).round() as u64
}

pub fn srt(cues: &[Cue]) -> String {
    let clock = |ms: u64| {
        format!(
            "{:02}:{:02}:{:02},{:03}",
            ms / 3_600_000,
            ms / 60_000 % 60,
            ms / 1000 % 60,
            ms % 1000
        )
    };
    let mut srt = String::new();
    for (i, cue) in cues.iter().enumerate() {
        let start = millis(cue.start);
        let _ = writeln!(
            srt,
            "{}\n{} --> {}",
            i + 1,
            clock(start),
            clock(millis(cue.end).max(start + 1))
        );
        // An empty line would end the cue.
        let lines =
            [&cue.label].into_iter().chain(&cue.note).flat_map(|text| text.split(['\r', '\n']));
        lines.filter(|line| !line.trim().is_empty()).for_each(|line| srt.extend([line, "\n"]));
        srt.push('\n');
    }
    srt
}

/// A JPEG comment with the checksum of some subtitles. An SRT file has no place for a mark of its own.
fn comment_on(srt: &[u8]) -> Vec<u8> {
    let words = format!("tabwright subtitles {:08x}", crc32fast::hash(srt));
    [&[0xff, 0xfe, 0, words.len() as u8 + 2], words.as_bytes()].concat()
}

/// The contact sheet `jpeg`, saying which subtitles were written with it.
pub fn vouching_for(srt: &str, jpeg: &[u8]) -> Vec<u8> {
    // The comment must follow the JFIF header, which is the first segment.
    let header = jpeg
        .get(4..6)
        .map_or(0, |length| 4 + usize::from(u16::from_be_bytes([length[0], length[1]])));
    let (start, rest) = jpeg.split_at(header.min(jpeg.len()));
    [start, &comment_on(srt.as_bytes()), rest].concat()
}

/// Whether writing `new` to `path` would lose something: a file that the contact sheet beside it does not vouch for.
pub fn is_users(path: &Path, new: &str, sheet: &Path) -> bool {
    let Ok(old) = std::fs::read(path) else { return path.exists() };
    let (comment, sheet) = (comment_on(&old), std::fs::read(sheet).unwrap_or_default());
    !old.is_empty()
        && old != new.as_bytes()
        && !sheet.windows(comment.len()).take(64).any(|bytes| bytes == comment)
}

/// A file in ffmpeg's metadata format.
pub fn chapters(cues: &[Cue], title: Option<&str>, seconds: f64) -> String {
    let mut starts: Vec<(u64, &str)> =
        cues.iter().map(|cue| (millis(cue.start), cue.label.as_str())).collect();
    // MP4 moves the first chapter to the start, wherever it was.
    match starts.first_mut() {
        Some(first) if first.0 < 500 => first.0 = 0,
        Some(_) => starts.insert(0, (0, "Start")),
        None => {}
    }
    let mut file = String::from(";FFMETADATA1\n");
    if let Some(title) = title {
        file += &title_line(title);
    }
    let ends = starts.iter().skip(1).map(|next| next.0).chain([millis(seconds)]);
    for (&(start, label), end) in starts.iter().zip(ends).filter(|(chapter, end)| chapter.0 < *end)
    {
        let _ = write!(
            file,
            "[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={end}\n{}",
            title_line(label)
        );
    }
    file
}

fn title_line(title: &str) -> String {
    let mut line = String::from("title=");
    for c in title.chars() {
        if matches!(c, '=' | ';' | '#' | '\\') {
            line.push('\\');
        }
        line.push(if c.is_control() { ' ' } else { c });
    }
    // ffmpeg takes a backslash before the line's end, even an escaped one, as joining it to the next line.
    if line.ends_with('\\') {
        line.push(' ');
    }
    line + "\n"
}
