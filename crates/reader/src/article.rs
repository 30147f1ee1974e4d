//! A page's article, without what surrounds it.
//!
//! `rs-trafilatura` finds the article's words, but its markup drops pictures and marks. So its words only choose
//! among the page's own paragraphs.

use std::collections::HashSet;

use dom_query::{Document, NodeRef};

use crate::text::{is_block, tag_of};

/// A paragraph of this many letters gets a tracer. A shorter one may be recognised as boilerplate by its exact words.
const TRACED_LETTERS: usize = 30;
const DECLARED_ARTICLE_CHARS: usize = 300;
/// A tracer is one private-use character, which stands for its paragraph's number.
const FIRST_TRACER: u32 = 0xf_0000;

/// What is kept or dropped whole: a run of inline content, a table or a code sample.
struct Paragraph<'a> {
    nodes: Vec<NodeRef<'a>>,
    /// The tag of the block that it is, or is in.
    tag: String,
    letters: String,
}

pub struct Article {
    pub headline: Option<String>,
    /// The page's HTML with only the article left, and not its headline.
    pub body: String,
}

impl Article {
    pub fn into_html(self) -> String {
        let heading = self.headline.map(|words| format!("<h1>{}</h1>", crate::escape_html(&words)));
        heading.unwrap_or_default() + &self.body
    }
}

/// `None` if the page has none.
pub fn article(html: &str, title: &str, url: &str) -> Option<Article> {
    let found = traced_article(html, title, url)?;
    let traced: HashSet<u32> =
        found.chars().filter_map(|char| u32::from(char).checked_sub(FIRST_TRACER)).collect();
    let lines: HashSet<String> =
        found.lines().map(letters_of).filter(|line| !line.is_empty()).collect();

    let document = Document::from(html);
    let body = document.body()?;
    let paragraphs = paragraphs_of(&body);
    let is_traced =
        |index: &usize| traced.contains(&(*index as u32)) && paragraphs[*index].tag != "h1";
    let (first, last) =
        ((0..paragraphs.len()).find(is_traced)?, (0..paragraphs.len()).rfind(is_traced)?);
    let headline = paragraphs[..first].iter().rfind(|paragraph| paragraph.tag == "h1");
    let headline = headline.map(|paragraph| {
        text_of(&paragraph.nodes).split_whitespace().collect::<Vec<_>>().join(" ")
    });
    let is_found =
        |paragraph: &&Paragraph<'_>| lines.contains(&paragraph.letters) || paragraph.tag == "pre";
    let first = first
        - paragraphs[..first].iter().rev().take_while(|it| is_found(it) && it.tag != "h1").count();
    let last = last + paragraphs[last + 1..].iter().take_while(is_found).count();
    let is_mentioned = |paragraph: &Paragraph<'_>| found.contains(text_of(&paragraph.nodes).trim());
    for (index, paragraph) in paragraphs.iter().enumerate() {
        let is_short_part = || {
            matches!(paragraph.tag.as_str(), "li" | "dt" | "dd" | "h2" | "h3" | "h4")
                && is_mentioned(paragraph)
        };
        let belongs = || {
            traced.contains(&(index as u32))
                || is_found(&paragraph)
                || paragraph.tag == "table"
                || is_own_picture(paragraph)
                || is_short_part()
        };
        if !((first..=last).contains(&index) && belongs()) {
            paragraph.nodes.iter().for_each(NodeRef::remove_from_parent);
        }
    }
    drop_empty_blocks(&body);
    Some(Article { headline, body: body.inner_html().to_string() })
}

/// The article's text, in which each long paragraph carries its tracer.
fn traced_article(html: &str, title: &str, url: &str) -> Option<String> {
    let document = Document::from(format!("<html><head><title></title></head><body>{html}"));
    document.select("title").set_text(title);
    for (number, paragraph) in (FIRST_TRACER..).zip(paragraphs_of(&document.body()?)) {
        let all = paragraph
            .nodes
            .iter()
            .flat_map(|node| std::iter::once(*node).chain(node.descendants_it()));
        let longest = all.filter(NodeRef::is_text).max_by_key(|node| node.text().trim().len());
        if let (Some(node), Some(tracer)) = (longest, char::from_u32(number))
            && paragraph.letters.chars().count() >= TRACED_LETTERS
        {
            let mut text = node.text().to_string();
            text.insert(text.floor_char_boundary(text.trim_end().len() * 3 / 4), tracer);
            node.set_text(text);
        }
    }
    narrow(&document);
    let options = rs_trafilatura::Options { url: Some(url.into()), ..Default::default() };
    Some(rs_trafilatura::extract_with_options(&document.html(), &options).ok()?.content_text)
}

/// Takes away what would mislead the search.
fn narrow(document: &Document) {
    let size = |node: &NodeRef<'_>| node.normalized_char_count();
    let body = document.select("body");
    // A page may say which element is its article.
    if let [declared] = document.select("[itemprop~=articleBody]").nodes()
        && size(declared) >= DECLARED_ARTICLE_CHARS
        // Some pages mark only its first part.
        && declared.element_children().len() >= declared.parent().map_or(0, |up| up.element_children().iter().filter(|it| it.has_name("p")).count())
    {
        body.set_html(format!("<article>{}</article>", declared.inner_html()));
    }
    // A wrapper of the whole page has classes such as `has-consent-banner`, for which it would be dropped.
    let (mut wrapper, whole) = (document.body(), body.nodes().first().map_or(0, size));
    while let Some(node) = wrapper.filter(|node| node.has_name("body") || node.has_name("div")) {
        node.remove_attr("class");
        wrapper = node.element_children().into_iter().find(|child| size(child) * 10 > whole * 9);
    }
}

fn letters_of(text: &str) -> String {
    text.chars().filter(|char| char.is_alphanumeric()).collect()
}

fn text_of(nodes: &[NodeRef<'_>]) -> String {
    nodes.iter().map(|node| node.text().to_string()).collect()
}

fn paragraphs_of<'a>(body: &NodeRef<'a>) -> Vec<Paragraph<'a>> {
    let mut paragraphs = Vec::new();
    gather(body, &mut paragraphs);
    paragraphs
}

/// A picture by itself. One in a link is more often a teaser for another page.
fn is_own_picture(Paragraph { nodes, letters, .. }: &Paragraph<'_>) -> bool {
    letters.is_empty()
        && nodes.iter().any(|node| {
            tag_of(node) == "img" || (tag_of(node) != "a" && holds(node, |tag| tag == "img"))
        })
}

fn holds(node: &NodeRef<'_>, is_wanted: fn(&str) -> bool) -> bool {
    node.descendants_it().any(|inner| is_wanted(&tag_of(&inner)))
}

fn gather<'a>(block: &NodeRef<'a>, paragraphs: &mut Vec<Paragraph<'a>>) {
    let add = |nodes: Vec<NodeRef<'a>>, tag: String, paragraphs: &mut Vec<Paragraph<'a>>| {
        let text = text_of(&nodes);
        if !text.trim().is_empty() || nodes.iter().any(NodeRef::is_element) {
            paragraphs.push(Paragraph { letters: letters_of(&text), nodes, tag });
        }
    };
    let mut run = Vec::new();
    for child in block.children() {
        let tag = tag_of(&child);
        if !is_block(&tag) && !holds(&child, is_block) {
            run.push(child);
            continue;
        }
        add(std::mem::take(&mut run), tag_of(block), paragraphs);
        match tag.as_str() {
            "pre" | "table" | "hr" => add(vec![child], tag, paragraphs),
            _ => gather(&child, paragraphs),
        }
    }
    add(run, tag_of(block), paragraphs);
}

/// True if anything is left in it.
fn drop_empty_blocks(node: &NodeRef<'_>) -> bool {
    if matches!(tag_of(node).as_str(), "img" | "table" | "pre") {
        return true;
    }
    let mut has_content = node.is_text() && !node.text().trim().is_empty();
    for child in node.children() {
        if drop_empty_blocks(&child) {
            has_content = true;
        } else if is_block(&tag_of(&child)) || tag_of(&child) == "a" {
            child.remove_from_parent();
        }
    }
    has_content
}
