//! HTML as plain text without its pictures, with a line for each block and a tab between cells.

use dom_query::{Document, NodeRef};

use crate::MARKS;

const INLINE_TAGS: [&str; 14] = [
    "a", "b", "br", "code", "del", "em", "i", "img", "small", "span", "strong", "sub", "sup",
    "time",
];

pub(crate) fn tag_of(node: &NodeRef<'_>) -> String {
    node.node_name().map(|name| name.to_string()).unwrap_or_default()
}

pub(crate) fn is_block(tag: &str) -> bool {
    !tag.is_empty() && !INLINE_TAGS.contains(&tag)
}

pub fn text(html: &str) -> String {
    let mut out = String::new();
    write(&Document::from(html).root(), false, &mut out);
    out.lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .flat_map(|line| [line, "\n"])
        .collect()
}

fn write(node: &NodeRef<'_>, in_cell: bool, out: &mut String) {
    let tag = tag_of(node);
    let line_end = if in_cell { " " } else { "\n" };
    if node.is_text() {
        return write_words(&node.text(), out);
    }
    let is_cell = tag == "td" || tag == "th";
    let (opening, closing) = match MARKS.iter().find(|(marked, ..)| *marked == tag) {
        Some((_, opening, closing)) => (*opening, *closing),
        None if is_cell => ("", "\t"),
        None if tag == "br" || is_block(&tag) => (line_end, line_end),
        None => ("", ""),
    };
    if opening != " " || !out.ends_with(char::is_whitespace) {
        out.push_str(opening);
    }
    match tag.as_str() {
        "pre" => out.push_str(&node.text()),
        _ => node.children().iter().for_each(|child| write(child, in_cell || is_cell, out)),
    }
    if is_cell {
        out.truncate(out.trim_end_matches(' ').len());
    }
    out.push_str(closing);
}

fn write_words(words: &str, out: &mut String) {
    for char in words.chars() {
        if !char.is_whitespace() {
            out.push(char);
        } else if !out.is_empty() && !out.ends_with(char::is_whitespace) {
            out.push(' ');
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn blocks_cells_and_code_keep_their_shape() {
        let html = "<h1> A  <del>b</del></h1><pre>if:\n  go</pre><table><tr><td><div>1</div><td><td>3</table>";
        assert_eq!(super::text(html), "A ~~b~~\nif:\n  go\n1\t\t3\n");
    }
}
