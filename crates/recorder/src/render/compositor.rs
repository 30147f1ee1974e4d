use std::path::Path;

use tabwright_pixels::{Picture, Rect, Resampler, Sprite};

use super::overlays::{CaptionStyle, draw_pointer};
use super::pages::{PageState, Pages};
use super::scene::Scene;
use super::text::Typesetter;
use crate::Result;
use crate::options::Options;
use crate::plan::{self, Camera, Caption, Cue, Cursor, Pointer, Timeline, current};

/// Everything that decides a frame's pixels. Two frames with equal states are the same picture.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct State {
    page: PageState,
    address: Option<usize>,
    crop: Rect,
    pointer: Option<Pointer>,
    caption: Option<(Caption, f64)>,
}

/// Draws the frame for any moment, and does again only the stages whose inputs have changed.
pub struct Compositor<'a> {
    timeline: &'a Timeline,
    options: &'a Options,
    cues: &'a [Cue],
    camera: Camera,
    cursor: Option<Cursor>,
    captions: Vec<Caption>,
    style: CaptionStyle,
    pub text: Typesetter,
    pages: Pages,
    resampler: Resampler,
    warnings: Vec<String>,

    drawn: Option<State>,
    scene: Option<Scene>,
    view: Picture,
    caption: Option<(usize, Sprite)>,
}

impl<'a> Compositor<'a> {
    pub fn new(
        folder: &Path,
        timeline: &'a Timeline,
        cues: &'a [Cue],
        options: &'a Options,
    ) -> Self {
        let (mut text, mut warnings) = (Typesetter::new(), Vec::new());
        let camera = Camera::new(timeline, options.zoom);
        let style = CaptionStyle::new(&options.overlay, timeline.size, &mut text, &mut warnings);
        let shown = cues.iter().enumerate().filter(|_| options.captions);
        let captions = shown
            .flat_map(|(i, cue)| {
                plan::place(i, cue, style.positions(cue, &mut text), timeline, &camera)
            })
            .collect();
        Self {
            timeline,
            options,
            cues,
            camera,
            cursor: Cursor::new(timeline).filter(|_| options.cursor),
            captions,
            style,
            text,
            pages: Pages::new(folder),
            resampler: Resampler::default(),
            warnings,
            drawn: None,
            scene: None,
            view: Picture::new(timeline.size[0], timeline.size[1]),
            caption: None,
        }
    }

    pub fn state(&mut self, time: f64) -> Result<State> {
        let Timeline { shots, addresses, .. } = self.timeline;
        let caption =
            current(&self.captions, time, |caption| caption.start).map(|i| self.captions[i]);
        Ok(State {
            page: self.pages.state(
                shots,
                current(shots, time, |shot| shot.at).unwrap_or(0),
                time,
            )?,
            address: current(addresses, time, |address| address.0),
            crop: self.camera.at(time),
            pointer: self.cursor.as_ref().and_then(|cursor| cursor.at(time, &self.camera)),
            caption: caption
                .filter(|caption| time < caption.end)
                .map(|caption| (caption, caption.opacity(time))),
        })
    }

    /// Draws the state that [`Self::state`] gave last.
    pub fn draw(&mut self, state: State, frame: &mut Picture) -> Result<()> {
        let drawn = self.drawn.replace(state);
        let new_address = drawn.is_none_or(|drawn| drawn.address != state.address);
        let new_page = new_address || drawn.is_none_or(|drawn| drawn.page != state.page);
        if new_page {
            self.draw_scene(state, new_address)?;
        }
        if let Some(scene) = &self.scene
            && (new_page || drawn.is_none_or(|drawn| drawn.crop != state.crop))
        {
            self.resampler.resample(&scene.picture, scene.crop(state.crop), &mut self.view);
        }
        frame.set(&self.view);
        if let Some((caption, opacity)) = state.caption {
            self.caption.take_if(|(cue, _)| *cue != caption.cue);
            let draw = || (caption.cue, self.style.draw(&self.cues[caption.cue], &mut self.text));
            let (_, sprite) = self.caption.get_or_insert_with(draw);
            sprite.blend(frame, caption.rect.x as i64, caption.rect.y as i64, opacity as f32);
        }
        if let Some(pointer) = &state.pointer {
            draw_pointer(pointer, frame);
        }
        Ok(())
    }

    fn draw_scene(&mut self, state: State, new_address: bool) -> Result<()> {
        let Timeline { shots, addresses, size, .. } = self.timeline;
        let page = self.pages.picture(shots, state.page)?;
        let (viewport, pixels) =
            (shots[state.page.shot].frame.viewport, [page.width(), page.height()]);
        self.scene.take_if(|scene| scene.key != (viewport, pixels));
        let new_scene = self.scene.is_none();
        let scene =
            self.scene.get_or_insert_with(|| Scene::new(*size, viewport, pixels, self.options));
        if new_scene || new_address {
            scene.show_address(state.address.map_or("", |i| &addresses[i].1), &mut self.text);
        }
        scene.show_page(page, &mut self.resampler);
        Ok(())
    }

    /// What could not be drawn as asked.
    pub fn warnings(mut self) -> Vec<String> {
        if !self.text.missing.is_empty() {
            let missing: String = self.text.missing.iter().take(20).collect();
            self.warnings.push(format!(
                "no installed font has {missing:?}; install one that does and render again"
            ));
        }
        if let Some(first) = self.pages.unreadable.first() {
            let count = self.pages.unreadable.len();
            self.warnings.push(format!(
                "{count} frames cannot be read (the first is {first}), so a neighbour shows instead"
            ));
        }
        self.warnings
    }
}
