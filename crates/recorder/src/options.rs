//! What a render can be asked for.

use std::path::Path;
use std::str::FromStr;

use serde::Deserialize;
use tabwright_pixels::Rgba;

use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Default, Deserialize)]
#[serde(try_from = "String")]
pub enum Format {
    #[default]
    Mp4,
    Webm,
    Gif,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::Mp4, Self::Webm, Self::Gif];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Mp4 => "mp4",
            Self::Webm => "webm",
            Self::Gif => "gif",
        }
    }

    pub fn of(path: &Path) -> Result<Self> {
        let format = path.extension().and_then(|extension| extension.to_str()?.parse().ok());
        format.ok_or_else(|| {
            Error::Invalid(format!("{} must end in .mp4, .webm or .gif", path.display()))
        })
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let known = Self::ALL.into_iter().find(|f| text.eq_ignore_ascii_case(f.extension()));
        known.ok_or_else(|| Error::Invalid(format!("format {text:?} is not mp4, webm or gif")))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Default, Deserialize)]
#[serde(try_from = "String")]
pub enum Position {
    Top,
    #[default]
    Bottom,
}

impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "top" => Ok(Self::Top),
            "bottom" => Ok(Self::Bottom),
            _ => Err(Error::Invalid(format!("position {text:?} is not top or bottom"))),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Colour(pub Rgba);

impl FromStr for Colour {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let colour = csscolorparser::parse(text).map(|colour| Self(colour.to_rgba8()));
        colour.map_err(|_| {
            Error::Invalid(format!("{text:?} is not a CSS colour, such as white or #000000AA"))
        })
    }
}

/// One colour, or the two ends of a gradient as `FROM..TO`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Background(pub [Rgba; 2]);

impl FromStr for Background {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (from, to) = text.split_once("..").unwrap_or((text, text));
        Ok(Self([from.parse::<Colour>()?.0, to.parse::<Colour>()?.0]))
    }
}

/// Width and height, both even.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Size(pub [usize; 2]);

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let edge = |text: &str| {
            text.trim()
                .parse::<usize>()
                .ok()
                .filter(|edge| (128..=4096).contains(edge) && edge % 2 == 0)
        };
        let size =
            text.split_once(['x', 'X', '×']).and_then(|(w, h)| Some(Self([edge(w)?, edge(h)?])));
        size.ok_or_else(|| {
            Error::Invalid(format!(
                "size {text:?} is not two even numbers from 128 to 4096, as in 1280x720"
            ))
        })
    }
}

macro_rules! from_string {
    ($($name:ty),*) => {$(
        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(text: String) -> Result<Self> {
                text.parse()
            }
        }
    )*};
}
from_string!(Format, Position, Colour);

/// How captions look: the `[overlay]` section of the config. Lengths are pixels of a 1080p video.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Overlay {
    pub position: Position,
    pub font: Option<String>,
    pub font_size: u32,
    pub text_color: Colour,
    pub bg_color: Colour,
    /// The band along the video's edge in which a caption is centred.
    pub bar_height: u32,
}

impl Default for Overlay {
    fn default() -> Self {
        Self {
            position: Position::Bottom,
            font: None,
            font_size: 36,
            text_color: Colour([255; 4]),
            bg_color: Colour([17, 20, 30, 250]),
            bar_height: 140,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Options {
    pub format: Format,
    pub size: Option<Size>,
    /// A GIF gets half of this: it counts time in hundredths of a second, and every frame is dear.
    pub fps: u32,
    /// Encode unchanged frames too, for editors that cannot read a variable frame rate.
    pub constant_rate: bool,
    /// Show everything at its true time: no time is cut, and none is added for typing, scrolling or reading.
    pub keep_idle: bool,
    pub zoom: bool,
    pub cursor: bool,
    pub captions: bool,
    pub window: bool,
    pub typing: bool,
    pub smooth_scroll: bool,
    pub background: Option<Background>,
    pub overlay: Overlay,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            format: Format::Mp4,
            size: None,
            fps: 30,
            constant_rate: false,
            keep_idle: false,
            zoom: true,
            cursor: true,
            captions: true,
            window: true,
            typing: true,
            smooth_scroll: true,
            background: None,
            overlay: Overlay::default(),
        }
    }
}

impl Options {
    pub fn validate(&self) -> Result<()> {
        let Overlay { font_size, bar_height, .. } = self.overlay;
        let problem = if ![30, 60].contains(&self.fps) {
            format!("fps is {}; it must be 30 or 60", self.fps)
        } else if !(8..=200).contains(&font_size) {
            format!("font_size is {font_size}; it must be from 8 to 200")
        } else if bar_height > 540 {
            format!("bar_height is {bar_height}; it must be at most 540")
        } else {
            return Ok(());
        };
        Err(Error::Invalid(problem))
    }

    pub fn frame_rate(&self) -> u32 {
        if self.format == Format::Gif { self.fps / 2 } else { self.fps }
    }

    /// The video's size. Without a window, the default has the shape of the first `viewport`.
    pub fn video_size(&self, viewport: [u32; 2]) -> [usize; 2] {
        let full = if self.format == Format::Gif { [960, 540] } else { [1920, 1080] };
        match self.size {
            Some(Size(size)) => size,
            None if self.window => full,
            None => {
                let viewport = viewport.map(|edge| f64::from(edge.max(1)));
                let scale = (full[0] as f64 / viewport[0]).min(full[1] as f64 / viewport[1]);
                viewport.map(|edge| ((edge * scale / 2.0).round() as usize * 2).max(128))
            }
        }
    }

    pub fn background_colours(&self) -> [Rgba; 2] {
        match self.background {
            Some(Background(colours)) => colours,
            None if !self.window => [[0, 0, 0, 255]; 2],
            // A gradient would take most of a GIF's 256 colours, and still show bands.
            None if self.format == Format::Gif => [[58, 64, 150, 255]; 2],
            None => [[16, 110, 150, 255], [112, 58, 220, 255]],
        }
    }
}
