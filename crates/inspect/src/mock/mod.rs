//! Answering, failing, delaying or changing a session's requests.

mod recorded;
mod rule;
mod sets;
mod stored;

use std::sync::Arc;

use serde_json::{Value, json};
use tabwright_core::pipeline::drop_nulls;
use tabwright_core::text::UrlGlob;
use tabwright_core::{Behavior, Call, Code, Error, Reply, Result, Tool};

use self::rule::{Action, Mock, Rule, is_valid_header};
pub use self::sets::MockSets;

const MAX_MOCKS: usize = 100;
const MAX_REPLAYS: usize = 4;

pub fn tool(sets: &Arc<MockSets>) -> Tool {
    Tool::of(
        sets,
        "mock_network",
        "Answer, abort, delay or change the session's requests that match a URL glob.",
        run,
    )
    .in_session()
    .positional(&["action", "url"])
    .alias("url_glob", "url")
    .declares(Behavior::UsesFiles)
    .runs_script(|args| {
        args.get("action")
            .is_some_and(|action| ["fulfil", "change", "replay"].iter().any(|name| action == name))
    })
}

fn checked(call: &Call, mut mock: Mock) -> Result<Rule> {
    if mock.action == Action::Replay {
        mock.url.get_or_insert("**".into());
    }
    let missing = |what: &str| Error::invalid(format!("{what} is missing"));
    let glob = UrlGlob::new(mock.url.as_deref().ok_or_else(|| missing("`url`"))?)?;
    if !mock.given_headers().iter().all(is_valid_header) {
        return Err(Error::invalid("a header has a character that HTTP does not allow"));
    }
    let changes_nothing = mock.status.is_none()
        && mock.body.is_none()
        && mock.replace.is_none()
        && mock.given_headers().is_empty();
    let recorded = match mock.action {
        Action::Replay => {
            recorded::read(call, mock.path.as_deref().ok_or_else(|| missing("`path`"))?, &glob)?
        }
        _ if mock.path.is_some() => {
            return Err(Error::invalid("`path` is only for the action replay"));
        }
        Action::Delay if mock.delay_ms.is_none() => return Err(missing("`delay_ms`")),
        Action::Change if changes_nothing => {
            return Err(missing("`status`, `headers`, `body` or `replace`"));
        }
        Action::Change if mock.replace.as_ref().is_some_and(|pairs| pairs.contains_key("")) => {
            return Err(missing("the old text in `replace`"));
        }
        Action::Change => Vec::new(),
        _ if mock.replace.is_some() => {
            return Err(Error::invalid("`replace` is only for the action change"));
        }
        _ => Vec::new(),
    };
    Ok(Rule { mock, recorded: recorded.into(), replies_key: rule::new_replies_key() })
}

fn describe(Rule { mock, recorded, .. }: &Rule) -> Value {
    let replies = Some(recorded.len()).filter(|count| *count > 0);
    let method = mock.method.as_deref().unwrap_or("any");
    let mut rule = json!({ "action": mock.action, "url": mock.url, "method": method, "delay_ms": mock.delay_ms, "once": mock.once, "replies": replies });
    drop_nulls(&mut rule);
    rule
}

async fn run(sets: Arc<MockSets>, call: Call, mock: Mock) -> Result<Reply> {
    let session = call.session()?;
    let rules = match mock.action {
        Action::List => Ok(sets.list(session)),
        Action::Clear => sets.change(session, |rules| {
            rules.retain(|other| mock.url.is_some() && other.mock.url != mock.url);
            Ok(())
        }),
        _ => {
            let new = checked(&call, mock)?;
            sets.change(session, |rules| add(rules, new))
        }
    }?;
    let tabs = session.tabs();
    let applying = tabs
        .iter()
        .filter_map(|tab| Some((tab, tab.attached()?)))
        .map(|(tab, page)| async move { page.guarded(tab.apply_interceptors()).await });
    // A tab that is stuck takes the rules once it runs again.
    let _ = tokio::time::timeout(
        std::time::Duration::from_secs(2),
        futures::future::join_all(applying.collect::<Vec<_>>()),
    )
    .await;
    Ok(Reply::data(json!({ "mocks": rules })))
}

/// A rule takes the place of one for the same requests. One that fires once only stands before it.
fn add(rules: &mut Vec<Rule>, new: Rule) -> Result<()> {
    let is_replaced = |Rule { mock, .. }: &Rule| {
        (&mock.url, &mock.method) == (&new.mock.url, &new.mock.method)
            && new.mock.once != Some(true)
    };
    let kept = || rules.iter().filter(|rule| !is_replaced(rule)).chain([&new]);
    if kept().count() > MAX_MOCKS
        || kept().filter(|rule| rule.mock.action == Action::Replay).count() > MAX_REPLAYS
    {
        let why = format!(
            "a session has at most {MAX_MOCKS} mocks, of which {MAX_REPLAYS} may replay a file"
        );
        return Err(Error::new(Code::LimitExceeded, why)
            .hint("Remove some with action=clear and their `url`."));
    }
    rules.retain(|rule| !is_replaced(rule));
    rules.push(new);
    Ok(())
}
