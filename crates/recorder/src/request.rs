//! A render as a tool call or the command line asks for it.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::options::{Format, Options, Size};
use crate::render::Product;
use crate::{Error, Result};

const DRAFT_SIZE: Size = Size([854, 480]);

#[derive(Default, Deserialize, JsonSchema)]
pub struct Request {
    /// mp4, webm, gif, or guide (.md or .html)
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
    /// Small and fast
    pub draft: Option<bool>,
    /// Only one picture: at seconds, or "step 3"
    pub still: Option<String>,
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
    /// What is to be made. The ending of `path` decides between a video and a guide.
    pub fn product(&self, path: Option<&Path>) -> Result<Product> {
        let ends_in = |endings: &[&str]| {
            path.map(|path| {
                endings.iter().any(|ending| {
                    path.extension().is_some_and(|its| its.eq_ignore_ascii_case(ending))
                })
            })
        };
        let invalid = |why: &str| Err(Error::Invalid(why.into()));
        let (is_draft, names_guide) = (self.draft == Some(true), ends_in(&["md", "html"]));
        let is_guide = self
            .format
            .as_ref()
            .map_or(names_guide == Some(true), |format| format.eq_ignore_ascii_case("guide"));
        match &self.still {
            Some(_) if is_guide => invalid("give `still` or the format guide, not both"),
            Some(_) if ends_in(&["jpg", "jpeg"]) == Some(false) => {
                invalid("the name of a still must end in .jpg")
            }
            Some(at) => Ok(Product::Still(at.clone())),
            None if is_guide && names_guide == Some(false) => {
                invalid("the name of a guide must end in .md or .html")
            }
            None if is_guide => Ok(Product::Guide),
            None => Ok(if is_draft { Product::Draft } else { Product::Video }),
        }
    }

    /// Lays what is asked for over `options`, and returns where the `product` goes. A video's `path` decides its format.
    pub fn apply(
        &self,
        options: &mut Options,
        product: &Product,
        folder: &Path,
        path: Option<&Path>,
    ) -> Result<PathBuf> {
        if matches!(product, Product::Video | Product::Draft) {
            options.format = self.video_format(path)?.unwrap_or(options.format);
        }
        if self.draft == Some(true) {
            options.size = options.size.or(Some(DRAFT_SIZE));
        }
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
        Ok(path.map_or_else(|| product.default_path(folder, options.format), Path::to_owned))
    }

    fn video_format(&self, path: Option<&Path>) -> Result<Option<Format>> {
        let or_guide = |error: Error| {
            Error::Invalid(format!(
                "{error}; a guide has the format guide, and ends in .md or .html"
            ))
        };
        let asked = parse::<Format>(&self.format).map_err(or_guide)?;
        let by_name = path.map(Format::of).transpose().map_err(or_guide)?;
        if let Some((asked, by_name)) = asked.zip(by_name).filter(|(a, b)| a != b) {
            let (asked, by_name) = (asked.extension(), by_name.extension());
            return Err(Error::Invalid(format!(
                "the format is {asked}, but the file's name ends in .{by_name}"
            )));
        }
        Ok(by_name.or(asked))
    }
}
