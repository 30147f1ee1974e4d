//! A recording as a step-by-step guide: numbered sentences, each with a picture, under the captions as headings.

mod markup;
mod pictures;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::job::Made;
use super::pages::Pages;
use super::text::Typesetter;
use super::{jpeg_of, save};
use crate::edits::{Edits, Film};
use crate::format::{Kind, Step};
use crate::plan::PlannedStep;
use crate::wording::Sentence;
use crate::{Error, Result};

enum Part {
    Title(String),
    Heading(String),
    Paragraph(String),
    /// With its number.
    Step(usize, Sentence),
    /// The index of a JPEG, and its description.
    Picture(usize, String),
}

/// Where the pictures of a guide in Markdown go.
pub fn pictures_folder(guide: &Path) -> PathBuf {
    let mut name = guide.file_stem().unwrap_or_default().to_owned();
    name.push("-pictures");
    guide.with_file_name(name)
}

fn picture_name(index: usize) -> String {
    format!("picture-{:02}.jpg", index + 1)
}

struct Guide<'a> {
    film: &'a Film,
    pages: Pages<'a>,
    text: Typesetter,
    path: &'a Path,
    parts: Vec<Part>,
    jpegs: Vec<Vec<u8>>,
    steps: usize,
}

/// `name` is the recording's. The ending of `path` decides between Markdown and HTML.
pub fn write<'a>(
    film: &'a Film,
    pages: Pages<'a>,
    edits: &Edits,
    name: Option<&str>,
    path: &'a Path,
    goes_on: &mut dyn FnMut() -> bool,
) -> Result<Made> {
    let title = edits.title.as_ref().map(|card| &*card.text).or(name).unwrap_or("Step by step");
    let mut guide = Guide {
        film,
        pages,
        text: Typesetter::new(),
        path,
        parts: vec![Part::Title(title.into())],
        jpegs: Vec::new(),
        steps: 0,
    };
    guide
        .parts
        .extend(edits.title.iter().filter_map(|card| card.note.clone()).map(Part::Paragraph));

    let is_told =
        |(_, planned): &(usize, &PlannedStep)| !planned.is_cut && planned.step.kind != Kind::Scroll;
    let (mut steps, mut cues) = (
        film.board.steps.iter().enumerate().filter(is_told).peekable(),
        film.shown_cues().peekable(),
    );
    let mut ends_on_a_step = false;
    loop {
        if !goes_on() {
            return Err(Error::Cancelled);
        }
        let next_cue = cues.peek().map_or(f64::MAX, |(_, cue)| cue.start);
        if let Some((index, planned)) = steps.next_if(|(_, planned)| planned.at < next_cue) {
            guide.add_step(index, planned)?;
            ends_on_a_step = planned.target.is_some();
        } else if let Some((_, cue)) = cues.next() {
            guide.parts.push(Part::Heading(cue.label.clone()));
            guide.parts.extend(cue.note.clone().map(Part::Paragraph));
            // A caption with no step under it tells of what the page shows.
            let next_cue = cues.peek().map_or(f64::MAX, |(_, cue)| cue.start);
            if steps.peek().is_none_or(|(_, planned)| planned.at >= next_cue) {
                guide.add_page(cue.start.midpoint(cue.end), &cue.label)?;
            }
            ends_on_a_step = false;
        } else {
            break;
        }
    }
    if ends_on_a_step || guide.jpegs.is_empty() {
        guide.parts.push(Part::Heading("The result".into()));
        guide.add_page(film.board.timeline.seconds, "The result")?;
    }
    guide.parts.extend(
        edits
            .end
            .iter()
            .flat_map(|card| [Some(card.text.clone()), card.note.clone()])
            .flatten()
            .map(Part::Paragraph),
    );
    guide.save()
}

impl Guide<'_> {
    fn add_step(&mut self, index: usize, planned: &PlannedStep) -> Result<()> {
        let state = self.pages.still(planned.shot, planned.at);
        let panel = self
            .film
            .board
            .panels
            .iter()
            .find(|panel| panel.step == index && panel.span.contains(planned.at));
        let mut step = planned.step.clone();
        // The words must not tell what a blur hides. A field's label is outside the field.
        if planned.target.is_some_and(|target| self.pages.is_blurred(&state, target)) {
            let is_field = matches!(step.kind, Kind::Type | Kind::Select | Kind::Upload);
            step = Step {
                values: Vec::new(),
                name: if is_field { step.name } else { String::new() },
                ..step
            };
        }
        let sentence = match self.film.rewordings.iter().rfind(|rewording| rewording.0 == index) {
            Some((_, words)) => Sentence(vec![(words.clone(), false)]),
            None => Sentence::of(&step),
        };
        let marked = panel.map(|panel| panel.button).or(planned.target);
        let shown = panel
            .map(|panel| panel.rect)
            .into_iter()
            .chain(planned.target)
            .reduce(|a, b| a.union(&b));
        let (description, shot) = (sentence.plain(), &self.film.board.timeline.shots[planned.shot]);
        self.steps += 1;
        self.parts.push(Part::Step(self.steps, sentence));
        let picture = pictures::crop_and_mark(
            self.pages.picture(&state, &mut self.text)?,
            shot,
            shown,
            marked,
        );
        self.add_picture(&picture, description)
    }

    fn add_page(&mut self, time: f64, description: &str) -> Result<()> {
        let timeline = &self.film.board.timeline;
        let state = self.pages.still(timeline.shot_at(time), time);
        let page = self.pages.picture(&state, &mut self.text)?;
        let picture = pictures::crop_and_mark(page, &timeline.shots[state.shot()], None, None);
        self.add_picture(&picture, description.into())
    }

    fn add_picture(
        &mut self,
        picture: &tabwright_pixels::Picture,
        description: String,
    ) -> Result<()> {
        self.parts.push(Part::Picture(self.jpegs.len(), description));
        self.jpegs.push(jpeg_of(picture, self.path)?);
        Ok(())
    }

    fn save(self) -> Result<Made> {
        let Self { path, parts, jpegs, .. } = &self;
        let mut fields = json!({ "guide_path": path.to_string_lossy(), "steps": self.steps });
        if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("html")) {
            save(path, markup::html(parts, jpegs).as_bytes())?;
        } else {
            let folder = pictures_folder(path);
            jpegs
                .iter()
                .enumerate()
                .try_for_each(|(index, jpeg)| save(&folder.join(picture_name(index)), jpeg))?;
            // Those of an earlier, longer guide may show what has since been cut or blurred.
            (jpegs.len()..)
                .map(|index| fs::remove_file(folder.join(picture_name(index))))
                .find(Result::is_err);
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            save(path, markup::markdown(parts, &name).as_bytes())?;
            fields["pictures_path"] = folder.to_string_lossy().into();
        }
        Ok(Made {
            path: path.into(),
            fields,
            preview: None,
            warnings: self.pages.warning().into_iter().collect(),
        })
    }
}
