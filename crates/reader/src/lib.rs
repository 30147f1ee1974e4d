//! Turns what a browser has read into other forms. Nothing here knows of browsers, or touches a file or the network.
//!
//! The HTML that these functions take is the plain kind that the page engine writes: only what is visible, with
//! absolute addresses, and with what is meant only for screen readers in `small`.

mod article;
mod markdown;
pub mod pdf;
pub mod table;
mod text;

pub use article::{Article, article};
pub use markdown::{markdown, unescape_markdown};
pub use text::text;

/// For text between tags.
pub fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// The marks round text that a page strikes out, raises, lowers or hides, by the tag that stands for each.
const MARKS: [(&str, &str, &str); 4] =
    [("del", "~~", "~~"), ("sup", "^(", ")"), ("sub", "_(", ")"), ("small", "[unseen: ", "]")];
