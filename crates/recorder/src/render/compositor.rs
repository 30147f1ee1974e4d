use std::ops::Range;

use tabwright_pixels::{Picture, Rect, Resampler, Sprite};

use super::cards::{Logo, draw_card};
use super::overlays::{CaptionStyle, draw_keys, draw_pointer};
use super::pages::{PageState, Pages};
use super::scene::Scene;
use super::text::Typesetter;
use crate::Result;
use crate::edits::Film;
use crate::options::Options;
use crate::plan::{self, Camera, Caption, Cursor, Pointer, Span, current, ease};

const ALL_ROWS: Range<usize> = 0..usize::MAX;
const KEYS_SECONDS: f64 = 1.4;
const KEYS_FADE: f64 = 0.12;
const CARD_FADE: f64 = 0.35;

/// What the camera sees.
#[derive(Debug, Clone, PartialEq)]
struct View {
    page: PageState,
    address: Option<usize>,
    crop: Rect,
}

/// Everything that decides a frame's pixels. Two frames with equal states are the same picture.
/// Each pair is of a thing and its opacity.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct State {
    /// `None` while a card hides it.
    view: Option<View>,
    pointer: Option<Pointer>,
    caption: Option<(Caption, f64)>,
    keys: Option<(usize, f64)>,
    card: Option<(usize, f64)>,
}

/// Draws the frame for any moment, and does again only the stages whose inputs have changed.
pub struct Compositor<'a> {
    film: &'a Film,
    options: &'a Options,
    camera: Camera,
    cursor: Option<Cursor>,
    captions: Vec<Caption>,
    style: CaptionStyle,
    logo: Option<Logo>,
    pub text: Typesetter,
    pages: Pages<'a>,
    resampler: Resampler,
    warnings: Vec<String>,

    drawn: Option<View>,
    scene: Option<Scene>,
    view: Picture,
    caption: Option<(usize, Sprite)>,
    keys: Option<(usize, Sprite)>,
    card: Option<(usize, Picture)>,
}

/// What `kept` holds for `index`, made anew if it held something else.
fn kept_for<T>(kept: &mut Option<(usize, T)>, index: usize, make: impl FnOnce() -> T) -> &T {
    kept.take_if(|(made_for, _)| *made_for != index);
    &kept.get_or_insert_with(|| (index, make())).1
}

impl<'a> Compositor<'a> {
    pub fn new(film: &'a Film, pages: Pages<'a>, logo: Option<Logo>, options: &'a Options) -> Self {
        let (timeline, mut text, mut warnings) =
            (&film.board.timeline, Typesetter::new(), Vec::new());
        let camera = Camera::with_fixed(timeline, options.zoom, &film.zooms);
        let style = CaptionStyle::new(&options.overlay, timeline.size, &mut text, &mut warnings);
        let shown = film.shown_cues().filter(|_| options.captions);
        let captions = shown
            .flat_map(|(i, cue)| {
                plan::place(i, cue, style.positions(cue, &mut text), timeline, &camera)
            })
            .collect();
        Self {
            film,
            options,
            camera,
            cursor: Cursor::new(timeline).filter(|_| options.cursor),
            captions,
            style,
            logo,
            text,
            pages,
            resampler: Resampler::default(),
            warnings,
            drawn: None,
            scene: None,
            view: Picture::new(timeline.size[0], timeline.size[1]),
            caption: None,
            keys: None,
            card: None,
        }
    }

    pub fn state(&mut self, time: f64) -> Result<State> {
        let board = &self.film.board;
        // A card fades after its start and after its end, where the page is as the edits leave it.
        let cards =
            self.film.cards.iter().map(|(span, _)| {
                Span { end: span.end + CARD_FADE, ..*span }.opacity(time, CARD_FADE)
            });
        let card = cards.map(ease).enumerate().rfind(|card| card.1 > 0.0);
        if card.is_some_and(|card| card.1 == 1.0) {
            return Ok(State { card, ..State::default() });
        }
        let caption =
            current(&self.captions, time, |caption| caption.start).map(|i| self.captions[i]);
        let keys = current(&board.keys, time, |keys| keys.0).filter(|_| self.options.cursor);
        let keys = keys.map(|i| {
            (
                i,
                Span { start: board.keys[i].0, end: board.keys[i].0 + KEYS_SECONDS }
                    .opacity(time, KEYS_FADE),
            )
        });
        let address = current(&board.timeline.addresses, time, |address| address.0);
        let pointer = self.cursor.as_ref().and_then(|cursor| cursor.at(time, &self.camera));
        Ok(State {
            view: Some(View { page: self.pages.state(time)?, address, crop: self.camera.at(time) }),
            pointer: pointer.filter(|pointer| pointer.opacity > 0.0 || pointer.ripple.is_some()),
            caption: caption
                .filter(|caption| time < caption.end)
                .map(|caption| (caption, caption.opacity(time))),
            keys: keys.filter(|keys| keys.1 > 0.0),
            card,
        })
    }

    /// Draws the state that [`Self::state`] gave last.
    pub fn draw(&mut self, state: &State, frame: &mut Picture) -> Result<()> {
        let (film, size) = (self.film, self.film.board.timeline.size);
        if let Some(view) = &state.view {
            self.draw_view(view)?;
            frame.set(&self.view);
            self.logo.iter().for_each(|logo| logo.draw(frame));
        }
        if let Some((caption, opacity)) = state.caption {
            let sprite = kept_for(&mut self.caption, caption.cue, || {
                self.style.draw(&film.cues[caption.cue], &mut self.text)
            });
            sprite.blend(frame, caption.rect.x as i64, caption.rect.y as i64, opacity as f32);
        }
        if let Some((index, opacity)) = state.keys {
            let sprite = kept_for(&mut self.keys, index, || {
                draw_keys(&film.board.keys[index].1, size, &mut self.text)
            });
            let [width, height] = size.map(|edge| edge as f64);
            let [low, high] = [0.77, 0.23].map(|part| {
                Rect::around(
                    [width / 2.0, height * part],
                    sprite.width() as f64,
                    sprite.height() as f64,
                )
            });
            // The keys go to the field that was last used, which must stay in sight.
            let (pressed, actions) = (film.board.keys[index].0, &film.board.timeline.actions);
            let field = current(actions, pressed, |action| action.at)
                .map(|i| self.camera.project(pressed, actions[i].target));
            let place = if field
                .is_some_and(|field| field.grow(low.h / 2.0).intersection(&low).is_some())
            {
                high
            } else {
                low
            };
            sprite.blend(frame, place.x as i64, place.y as i64, opacity as f32);
        }
        if let Some(pointer) = &state.pointer {
            draw_pointer(pointer, frame);
        }
        if let Some((index, opacity)) = state.card {
            let card = kept_for(&mut self.card, index, || {
                draw_card(
                    &film.cards[index].1,
                    self.logo.as_ref(),
                    size,
                    self.options,
                    &mut self.text,
                )
            });
            if state.view.is_some() { frame.fade_to(card, opacity) } else { frame.set(card) }
        }
        Ok(())
    }

    /// Whether `state` looks different from the one that was drawn last. It is the one that [`Self::state`] gave last.
    pub fn differs(&mut self, state: &State, drawn: &State) -> Result<bool> {
        let overlays = |state: &State| State { view: None, ..*state };
        let has_view_changed = state.view.as_ref().map(|view| self.draw_view(view)).transpose()?;
        Ok(has_view_changed == Some(true)
            || state.view.is_some() != drawn.view.is_some()
            || overlays(state) != overlays(drawn))
    }

    /// Returns whether that changed any pixel. A change of the page may be out of the camera's sight.
    fn draw_view(&mut self, view: &View) -> Result<bool> {
        let drawn = self.drawn.replace(view.clone());
        let new_address = drawn.as_ref().is_none_or(|drawn| drawn.address != view.address);
        let new_page = new_address || drawn.as_ref().is_none_or(|drawn| drawn.page != view.page);
        let changed = if new_page { self.draw_scene(view, new_address)? } else { None };
        let has_moved = drawn.is_none_or(|drawn| drawn.crop != view.crop);
        Ok(self.scene.as_ref().zip(if has_moved { Some(ALL_ROWS) } else { changed }).is_some_and(
            |(scene, rows)| {
                self.resampler.resample_changes(
                    &scene.picture,
                    rows,
                    scene.crop(view.crop),
                    &mut self.view,
                )
            },
        ))
    }

    /// Returns the rows of the scene that have changed.
    fn draw_scene(&mut self, view: &View, new_address: bool) -> Result<Option<Range<usize>>> {
        let timeline = &self.film.board.timeline;
        let page = self.pages.picture(&view.page, &mut self.text)?;
        let (viewport, pixels) =
            (timeline.shots[view.page.shot()].frame.viewport, [page.width(), page.height()]);
        self.scene.take_if(|scene| scene.key != (viewport, pixels));
        let new_scene = self.scene.is_none();
        let scene = self
            .scene
            .get_or_insert_with(|| Scene::new(timeline.size, viewport, pixels, self.options));
        if new_scene || new_address {
            scene.show_address(
                view.address.map_or("", |i| &timeline.addresses[i].1),
                &mut self.text,
            );
        }
        let changed = scene.show_page(page, &mut self.resampler);
        Ok(if new_scene || new_address { Some(ALL_ROWS) } else { changed })
    }

    /// What could not be drawn as asked.
    pub fn warnings(mut self) -> Vec<String> {
        if !self.text.missing.is_empty() {
            let missing: String = self.text.missing.iter().take(20).collect();
            self.warnings.push(format!(
                "no installed font has {missing:?}; install one that does and render again"
            ));
        }
        self.warnings.extend(self.pages.warning());
        self.warnings
    }
}
