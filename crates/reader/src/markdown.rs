//! HTML as Markdown.

use std::borrow::Cow;
use std::sync::LazyLock;

use htmd::element_handler::{Element, Handlers};
use htmd::options::{BulletListMarker, HrStyle, Options};
use regex::{Captures, Regex};

use crate::MARKS;

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\([[:punct:]])").expect("valid"));
/// Escapes that CommonMark does not need, and a line's last space. Code and other escapes are matched to pass them over.
static NEEDLESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?sm)```.*?```|`[^`\n]*`|([^\W_]+(?:\\_[^\W_]+)+|\\\$)|\\.| {2,}|( )$")
        .expect("valid")
});

pub fn markdown(html: &str) -> std::io::Result<String> {
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        hr_style: HrStyle::Dashes,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        ..Options::default()
    };
    let mut converter = htmd::HtmlToMarkdown::builder().options(options);
    for (tag, opening, closing) in MARKS {
        let mark = move |handlers: &dyn Handlers, element: &Element| {
            let inner = handlers.walk_children_content(element.node, element.context);
            let words = inner.trim();
            (!words.is_empty())
                .then(|| inner.replacen(words, &format!("{opening}{words}{closing}"), 1).into())
        };
        converter = converter.add_handler(vec![tag], mark);
    }
    let converted = converter.build().convert(html)?;
    // A price or a name that is to be copied reads better with no escape.
    let tidy = |found: &Captures<'_>| match (found.get(1), found.get(2)) {
        (Some(escaped), _) => escaped.as_str().replace('\\', ""),
        (_, Some(_space)) => String::new(),
        _ => found[0].to_owned(),
    };
    Ok(NEEDLESS.replace_all(&converted, tidy).into_owned())
}

/// The text as it was on the page, for a search that escapes would defeat.
pub fn unescape_markdown(markdown: &str) -> Cow<'_, str> {
    ESCAPE.replace_all(markdown, "$1")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_and_names_read_as_they_are_seen() {
        let html =
            "<p><del>$83 </del>$64 per m<sup>2</sup>, see max_size and <code>a\\_b</code></p>";
        assert_eq!(markdown(html).unwrap(), "~~$83~~ $64 per m^(2), see max_size and `a\\_b`");
    }

    #[test]
    fn a_pages_text_does_not_become_markup() {
        let text = "![x](y) *a* # b";
        let converted = markdown(&format!("<p>{text}</p>")).unwrap();
        assert!(!converted.contains("![x]") && !converted.contains(" *a"), "{converted}");
        assert_eq!(unescape_markdown(&converted), text);
    }
}
