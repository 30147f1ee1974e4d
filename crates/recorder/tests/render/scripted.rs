//! Recordings with steps, of pages as large as the video, rendered as `tabwright render` does it.

use std::fs;
use std::path::PathBuf;

use clap::Parser;
use serde_json::{Value, json};
use tabwright_core::{Config, Home};
use tabwright_pixels::{Rect, Rgba};
use tabwright_recorder::RenderCommand;
use tabwright_recorder::format::Event;

use crate::{SIZE, Take, decode_at, marker, near, page};

pub const BLACK: Rgba = [0, 0, 0, 255];
pub const GREEN: Rgba = [0, 200, 0, 255];
pub const BLUE: Rgba = [0, 0, 255, 255];
pub const YELLOW: Rgba = [255, 255, 0, 255];
pub const ALL: Rect = Rect::new(0.0, 0.0, 480.0, 270.0);
/// With these, a pixel of the page is a pixel of the video.
pub const PLAIN: [&str; 2] = ["--without", "window,zoom,cursor"];
const VIEWPORT: [u32; 2] = [480, 270];
const CONFIG: &str = "[overlay]\nbg_color = '#f0f'\nfont_size = 60\n";

pub type Boxes = Vec<(Rect, Rgba)>;

/// A line of blots, 12 pixels high, that is the same for the same `seed`.
pub fn writing(seed: u64, [left, top]: [f64; 2], length: u32, ink: Rgba) -> Boxes {
    let mut rng = fastrand::Rng::with_seed(seed + 1);
    let places = (0..length)
        .step_by(4)
        .flat_map(|x| (0..12).step_by(2).map(move |y| (f64::from(x), f64::from(y))));
    places
        .filter(|_| rng.bool())
        .map(|(x, y)| (Rect::new(left + x, top + y, 4.0, 2.0), ink))
        .collect()
}

/// How many pixels of `area` have this colour.
pub fn count(frame: &[Rgba], area: Rect, colour: Rgba) -> usize {
    let area = area.pixels(SIZE[0], SIZE[1]);
    let rows = (area.top..area.bottom).flat_map(|y| &frame[y * SIZE[0]..][area.left..area.right]);
    rows.filter(|&&pixel| near(pixel, colour, 70)).count()
}

pub fn click(target: Rect) -> Event {
    Event::Click { at: target.centre(), target: Some(target) }
}

#[derive(Default)]
pub struct Script {
    now: u64,
    frames: Vec<(u64, Boxes)>,
    events: Vec<(u64, Event)>,
    steps: Vec<Value>,
}

impl Script {
    pub fn showing(boxes: Boxes) -> Self {
        Self { frames: vec![(0, boxes)], ..Self::default() }
    }

    pub fn after(mut self, ms: u64, boxes: Boxes) -> Self {
        self.now += ms;
        self.frames.push((self.now, boxes));
        self
    }

    pub fn event(mut self, event: Event) -> Self {
        self.now += 10;
        self.events.push((self.now, event));
        self
    }

    pub fn marker(self, label: &str) -> Self {
        self.event(marker(label))
    }

    /// A line of `steps.jsonl`, with its input and the page that results.
    pub fn step(mut self, mut step: Value, input: impl Into<Option<Event>>, result: Boxes) -> Self {
        self.now += 10;
        step["ts_ms"] = self.now.into();
        self = input.into().into_iter().fold(self, Self::event).after(40, result);
        self.now += 10;
        step["end_ms"] = self.now.into();
        self.steps.push(step);
        self
    }

    pub fn click(self, name: &str, target: Rect, result: Boxes) -> Self {
        self.step(json!({ "kind": "click", "role": "button", "name": name }), click(target), result)
    }

    pub fn fill(self, name: &str, target: Rect, result: Boxes) -> Self {
        self.step(
            json!({ "kind": "type", "role": "textbox", "name": name }),
            Event::Type { target, chars: 30, took_ms: 5 },
            result,
        )
    }

    pub fn scroll(self, dy: f64, result: Boxes) -> Self {
        self.step(json!({ "kind": "scroll" }), Event::Scroll { dy }, result)
    }

    pub fn take(self) -> Take {
        let take = Take::new(self.now + 10, |writer| {
            self.frames.iter().try_for_each(|(ts_ms, boxes)| {
                writer.frame(*ts_ms, &page(VIEWPORT, boxes), VIEWPORT)
            })?;
            self.events.iter().try_for_each(|(ts_ms, event)| writer.event(*ts_ms, event.clone()))
        });
        let steps: String = self.steps.iter().map(|step| format!("{step}\n")).collect();
        fs::write(take.folder().join("steps.jsonl"), steps).expect("steps");
        take
    }
}

#[derive(Parser)]
struct CommandLine {
    #[command(flatten)]
    render: RenderCommand,
}

impl Take {
    pub fn file(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Renders to `name`, with what is in `edits.json` and `config.toml` if those files exist.
    pub fn run(&self, name: &str, flags: &[&str]) -> Result<PathBuf, String> {
        let [folder, output, edits] = [self.folder(), self.file(name), self.file("edits.json")]
            .map(|path| path.display().to_string());
        let mut args = vec!["render", &folder, "-o", &output, "--size", "480x270"];
        args.extend(
            ["--edits", &edits]
                .into_iter()
                .filter(|_| self.file("edits.json").exists())
                .chain(flags.iter().copied()),
        );
        let config =
            CONFIG.to_owned() + &fs::read_to_string(self.file("config.toml")).unwrap_or_default();
        let config = Config::parse(config.as_bytes(), &["recording", "overlay"]).expect("a config");
        let home = Home::at(&self.file("home")).expect("a home");
        let rendering = CommandLine::parse_from(args).render.run(&home, &config);
        tokio::runtime::Runtime::new()
            .expect("a runtime")
            .block_on(rendering)
            .map_err(|error| error.message)
    }

    pub fn edit(&self, edits: Value) -> &Self {
        fs::write(self.file("edits.json"), edits.to_string()).expect("edits");
        self
    }

    /// The video's picture at each thirtieth of a second.
    pub fn frames(&self, flags: &[&str]) -> Vec<Vec<Rgba>> {
        decode_at(&self.run("out.mp4", flags).expect("a video"), 30, SIZE)
    }

    /// The latest video's subtitles, each with its start and end.
    pub fn subtitles(&self) -> Vec<(f64, f64, String)> {
        let seconds = |clock: &str| {
            clock
                .replace(',', ".")
                .split(':')
                .fold(0.0, |sum, part| sum * 60.0 + part.parse::<f64>().expect("a time"))
        };
        let cue = |cue: &str| {
            let lines: Vec<_> = cue.lines().collect();
            let (start, end) = lines[1].split_once(" --> ").expect("two times");
            (seconds(start), seconds(end), lines[2..].join("\n"))
        };
        fs::read_to_string(self.file("out.srt"))
            .expect("subtitles")
            .split_terminator("\n\n")
            .map(cue)
            .collect()
    }
}
