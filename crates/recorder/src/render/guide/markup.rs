//! A guide as Markdown and as HTML. The page's words and the user's stay text in both.

use base64::prelude::*;
use html_escape::encode_quoted_attribute as as_html;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Part, picture_name};
use crate::wording::Sentence;

const UNSAFE_IN_LINKS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const STYLE: &str = "
:root { color-scheme: light dark }
body { max-width: 50rem; margin: 3rem auto; padding: 0 1.25rem; font: 1.0625rem/1.55 system-ui, sans-serif }
h1 { font-size: 2.1rem; line-height: 1.2 }
h2 { margin-top: 3rem }
ol { margin: 2rem 0 0.75rem; padding-left: 1.75rem; break-after: avoid }
li::marker { color: #e8500f; font-weight: 700 }
img { display: block; max-width: 100%; margin: 0.75rem 0; border: 1px solid #8885; border-radius: 0.6rem }
";

fn as_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        // Escaping `:` and `@` keeps an address from becoming a link.
        if r"\`*_[]<>#|~&!$:@".contains(c) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}

/// As text that begins a line, where a sign or a number could begin a list.
fn as_markdown_line(text: &str) -> String {
    let mut line = as_markdown(text.trim());
    let after_digits = line.find(|c: char| !c.is_ascii_digit());
    if let Some(at) = after_digits.filter(|&at| line[at..].starts_with(['-', '+', '=', '.', ')'])) {
        line.insert(at, '\\');
    }
    line
}

/// `folder` is the name of the one with the pictures.
pub fn markdown(parts: &[Part], folder: &str) -> String {
    let sentence = |Sentence(words): &Sentence| -> String {
        let part = |(i, (words, is_bold)): (usize, &(String, bool))| match (is_bold, i) {
            (true, _) => format!("**{}**", as_markdown(words)),
            (false, 0) if words.trim() == words => as_markdown_line(words),
            _ => as_markdown(words),
        };
        words.iter().enumerate().map(part).collect()
    };
    let blocks = parts.iter().map(|part| match part {
        Part::Title(title) => format!("# {}\n", as_markdown(title)),
        Part::Heading(heading) => format!("## {}\n", as_markdown(heading)),
        Part::Paragraph(text) => format!("{}\n", as_markdown_line(text)),
        Part::Step(number, words) => format!("{number}. {}\n", sentence(words)),
        Part::Picture(index, description) => {
            format!(
                "![{}]({}/{})\n",
                as_markdown(description),
                utf8_percent_encode(folder, UNSAFE_IN_LINKS),
                picture_name(*index)
            )
        }
    });
    blocks.collect::<Vec<_>>().join("\n")
}

/// One file, with the pictures inside it.
pub fn html(parts: &[Part], jpegs: &[Vec<u8>]) -> String {
    let word = |(words, is_bold): &(String, bool)| {
        if *is_bold { format!("<b>{}</b>", as_html(words)) } else { as_html(words).into_owned() }
    };
    let blocks = parts.iter().map(|part| match part {
        Part::Title(title) => format!(
            "<!doctype html>\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
             <title>{0}</title>\n<style>{STYLE}</style>\n<h1>{0}</h1>\n",
            as_html(title)
        ),
        Part::Heading(heading) => format!("<h2>{}</h2>\n", as_html(heading)),
        Part::Paragraph(text) => format!("<p>{}</p>\n", as_html(text)),
        Part::Step(number, Sentence(words)) => format!("<ol start=\"{number}\"><li>{}</li></ol>\n", words.iter().map(word).collect::<String>()),
        Part::Picture(index, description) => {
            format!("<img alt=\"{}\" src=\"data:image/jpeg;base64,{}\">\n", as_html(description), BASE64_STANDARD.encode(&jpegs[*index]))
        }
    });
    blocks.collect()
}
