//! Comments have no JSON route for a cookie, so they are read from the issue's page.

use serde::Serialize;

use crate::repo::between;

#[derive(Serialize)]
pub struct Comment {
    /// Absent for a deleted user, or an imported comment.
    author: Option<String>,
    created_at: Option<String>,
    body: String,
}

/// Gitea escapes `<` in what people write and sanitizes what it renders, so a comment cannot forge these marks.
pub fn parse(page: &str) -> Vec<Comment> {
    page.split(r#"<div class="timeline-item comment" id="issuecomment-"#)
        .skip(1)
        .filter_map(comment)
        .collect()
}

fn comment(html: &str) -> Option<Comment> {
    let id = html.split_once('"')?.0;
    let body =
        between(html, &format!(r#"<div id="issuecomment-{id}-raw""#), "</div>")?.split_once('>')?.1;
    let header = between(html, "comment-header-left", "comment-header-right")?;
    let author = between(header, r#"<a class="author"#, ">")
        .and_then(|link| between(link, r#"href="/"#, "\""));
    Some(Comment {
        author: author.map(str::to_owned),
        created_at: between(header, r#"datetime=""#, "\"").map(unescape),
        body: unescape(body),
    })
}

/// Undoes Go's `html/template`.
fn unescape(text: &str) -> String {
    let entities = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&#34;", "\""),
        ("&#39;", "'"),
        ("&#43;", "+"),
        ("&amp;", "&"),
    ];
    entities.iter().fold(text.to_owned(), |text, (entity, plain)| text.replace(entity, plain))
}
