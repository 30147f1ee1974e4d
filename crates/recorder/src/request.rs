//! A render as a tool call or the command line asks for it.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::options::{Format, Options};
use crate::render::default_path;
use crate::{Error, Result};

#[derive(Default, Deserialize, JsonSchema)]
pub struct Request {
    /// mp4, webm or gif
    pub format: Option<String>,
    /// Default 1920x1080
    pub size: Option<String>,
    /// 30 or 60
    pub fps: Option<u32>,
    /// Play in real time
    pub keep_idle: Option<bool>,
    pub zoom: Option<bool>,
    pub cursor: Option<bool>,
    pub captions: Option<bool>,
    pub window: Option<bool>,
    pub typing: Option<bool>,
    pub smooth_scroll: Option<bool>,
    /// A CSS colour, or FROM..TO
    pub background: Option<String>,
    pub constant_rate: Option<bool>,
    /// Of captions: top or bottom
    pub position: Option<String>,
    pub font: Option<String>,
    pub font_size: Option<u32>,
    pub text_color: Option<String>,
    pub bg_color: Option<String>,
    pub bar_height: Option<u32>,
}

fn parse<T: FromStr<Err = Error>>(text: &Option<String>) -> Result<Option<T>> {
    text.as_deref().map(str::parse).transpose()
}

impl Request {
    /// Lays what is asked for over `options`, and returns where the video goes. A `path` decides the format.
    pub fn apply(
        &self,
        options: &mut Options,
        folder: &Path,
        path: Option<&Path>,
    ) -> Result<PathBuf> {
        let (asked, by_name) = (parse::<Format>(&self.format)?, path.map(Format::of).transpose()?);
        if let Some((asked, by_name)) = asked.zip(by_name).filter(|(a, b)| a != b) {
            let (asked, by_name) = (asked.extension(), by_name.extension());
            return Err(Error::Invalid(format!(
                "the format is {asked}, but the file's name ends in .{by_name}"
            )));
        }
        options.format = by_name.or(asked).unwrap_or(options.format);
        options.size = parse(&self.size)?.or(options.size);
        options.fps = self.fps.unwrap_or(options.fps);
        options.background = parse(&self.background)?.or(options.background);
        for (asked, option) in [
            (self.keep_idle, &mut options.keep_idle),
            (self.zoom, &mut options.zoom),
            (self.cursor, &mut options.cursor),
            (self.captions, &mut options.captions),
            (self.window, &mut options.window),
            (self.typing, &mut options.typing),
            (self.smooth_scroll, &mut options.smooth_scroll),
            (self.constant_rate, &mut options.constant_rate),
        ] {
            *option = asked.unwrap_or(*option);
        }
        let overlay = &mut options.overlay;
        overlay.position = parse(&self.position)?.unwrap_or(overlay.position);
        overlay.font = self.font.clone().or(overlay.font.take());
        overlay.font_size = self.font_size.unwrap_or(overlay.font_size);
        overlay.text_color = parse(&self.text_color)?.unwrap_or(overlay.text_color);
        overlay.bg_color = parse(&self.bg_color)?.unwrap_or(overlay.bg_color);
        overlay.bar_height = self.bar_height.unwrap_or(overlay.bar_height);
        Ok(path.map_or_else(|| default_path(folder, options.format), Path::to_owned))
    }
}
