//! Gitea's issues. `/api/v1` ignores the login cookie, so this uses the routes of Gitea's own pages.

mod comments;
mod repo;
#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabwright_sdk::{Context, Result, bail};

use crate::{comments::Comment, repo::Repo};

tabwright_sdk::operations! {
    /// A page of a repository's issues, newest first.
    read list_issues;
    /// An issue with its text and comments.
    read get_issue;
    /// Opens an issue.
    write create_issue;
    /// Comments on an issue.
    write add_comment;
}

#[derive(Deserialize, JsonSchema)]
struct ListIssues {
    #[serde(flatten)]
    repo: Repo,
    /// Default: open.
    state: Option<State>,
    /// Words to search for.
    query: Option<String>,
    #[schemars(range(min = 1))]
    page: Option<u32>,
    /// Default: 20.
    #[schemars(range(min = 1, max = 50))]
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    Open,
    Closed,
    All,
}

#[derive(Serialize)]
struct IssuePage {
    issues: Vec<Issue>,
    total: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_page: Option<u32>,
}

/// As Gitea sends it, less what an agent seldom needs.
#[derive(Deserialize, Serialize)]
struct Issue {
    number: u64,
    title: String,
    state: String,
    #[serde(rename(deserialize = "user"))]
    author: Name,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    labels: Vec<Name>,
    #[serde(rename(deserialize = "comments"))]
    comment_count: usize,
    updated_at: String,
    #[serde(skip_serializing)]
    body: String,
    #[serde(skip_serializing)]
    html_url: String,
    #[serde(skip_serializing)]
    pull_request: Option<serde::de::IgnoredAny>,
}

/// A user or a label, shown as just its name.
#[derive(Deserialize)]
struct Name {
    #[serde(alias = "login")]
    name: String,
}

impl Serialize for Name {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.name.serialize(serializer)
    }
}

fn list_issues(params: ListIssues) -> Result<IssuePage> {
    let (page, limit) = (params.page.unwrap_or(1), params.limit.unwrap_or(20));
    let state = match params.state {
        Some(State::Open) | None => "open",
        Some(State::Closed) => "closed",
        Some(State::All) => "all",
    };
    let request = params.repo.get("search")?.query("type", "issues").query("state", state);
    let request = request
        .query("q", params.query.unwrap_or_default())
        .query("page", page)
        .query("limit", limit);
    let response = params.repo.send(request)?;
    let issues: Vec<Issue> = response.json()?;
    let total: u64 =
        response.header("x-total-count").context("Gitea sent no X-Total-Count")?.parse()?;

    let before = u64::from(page.saturating_sub(1)) * u64::from(limit);
    let more = before + (issues.len() as u64) < total;
    if more && issues.len() < limit as usize {
        bail!(
            InvalidArguments,
            "this server sends at most {} issues a page; lower `limit`",
            issues.len()
        );
    }
    Ok(IssuePage { issues, total, next_page: more.then(|| page + 1) })
}

#[derive(Deserialize, JsonSchema)]
struct GetIssue {
    #[serde(flatten)]
    repo: Repo,
    number: u64,
}

#[derive(Serialize)]
struct FullIssue {
    #[serde(flatten)]
    issue: Issue,
    url: String,
    body: String,
    comments: Vec<Comment>,
}

fn get_issue(GetIssue { repo, number }: GetIssue) -> Result<FullIssue> {
    #[derive(Deserialize)]
    struct Info {
        #[serde(rename = "convertedIssue")]
        issue: Issue,
    }
    let Info { issue } = repo.send(repo.get(&format!("{number}/info"))?)?.json()?;
    if issue.pull_request.is_some() {
        bail!(InvalidArguments, "#{number} is a pull request, not an issue");
    }
    let comments = match issue.comment_count {
        0 => Vec::new(),
        _ => comments::parse(repo.send(repo.get(&number.to_string())?)?.text()?),
    };
    if comments.len() < issue.comment_count {
        bail!(
            UnexpectedReply,
            "#{number} has {} comments, and its page shows {}",
            issue.comment_count,
            comments.len()
        );
    }
    Ok(FullIssue { url: issue.html_url.clone(), body: issue.body.clone(), issue, comments })
}

#[derive(Deserialize, JsonSchema)]
struct CreateIssue {
    #[serde(flatten)]
    repo: Repo,
    #[schemars(length(min = 1, max = 255))]
    title: String,
    /// Markdown.
    body: Option<String>,
}

#[derive(Serialize)]
struct Created {
    number: u64,
    url: String,
}

fn create_issue(CreateIssue { repo, title, body }: CreateIssue) -> Result<Created> {
    let url = repo.submit("new", &[("title", &title), ("content", &body.unwrap_or_default())])?;
    match url.rsplit_once("/issues/").and_then(|(_, number)| number.parse().ok()) {
        Some(number) => Ok(Created { number, url }),
        None => bail!(
            UnexpectedReply,
            "Gitea went to {url}, not to an issue; list the issues before trying again"
        ),
    }
}

#[derive(Deserialize, JsonSchema)]
struct AddComment {
    #[serde(flatten)]
    repo: Repo,
    number: u64,
    /// Markdown.
    #[schemars(length(min = 1))]
    body: String,
}

#[derive(Serialize)]
struct Commented {
    url: String,
}

fn add_comment(AddComment { repo, number, body }: AddComment) -> Result<Commented> {
    let url = repo.submit(&format!("{number}/comments"), &[("content", &body)])?;
    // Gitea answers 200 even when it adds nothing.
    if !url.contains("#issuecomment-") {
        bail!(SiteError, "Gitea added no comment to #{number}");
    }
    Ok(Commented { url })
}
