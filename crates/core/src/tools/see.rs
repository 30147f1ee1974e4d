//! Reading a page.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::{Code, Error, Result, text};
use crate::page::view::outline::Filter;
use crate::page::{Element, Failure, Page, Selector};
use crate::pipeline::{Answer, Behavior, Call, Reply, Setback, Tool};
use crate::tab::PageView;

const MAX_FOUND: usize = 200;

pub(super) fn tools() -> Vec<Tool> {
    let reads = |tool: Tool| tool.on_tab().read_only().paged();
    vec![
        reads(Tool::typed(
            "snapshot",
            "See the page as an outline, with refs to act on.",
            snapshot,
        ))
        .core(),
        reads(Tool::typed(
            "find",
            "Find elements as a person would name them. Returns snapshot lines.",
            find,
        ))
        .core(),
        reads(Tool::typed("get", "Read one thing from the page or an element.", get))
            .waits(5)
            .positional(&["what", "selector", "name"])
            .core(),
        super::content::tool(),
        Tool::new("evaluate", "Run JavaScript in the page; await and return work.", evaluate)
            .on_tab()
            .waits(15)
            .paged()
            .destructive()
            .declares(Behavior::RunsScript)
            .declares(Behavior::GovernsScripts)
            .declares(Behavior::NeedsResponsivePage)
            .unlisted(&["store_as_secret"])
            .core(),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Snapshot {
    /// Only elements with refs.
    interactive: bool,
    #[schemars(range(min = 1))]
    depth: Option<usize>,
    /// Only this element.
    selector: Option<String>,
    /// Show links' addresses.
    urls: bool,
    /// Only changes since the last snapshot.
    diff: bool,
    /// Only lines with this text, their rows and ancestors.
    query: Option<String>,
}

/// The one element that an optional selector names.
pub(super) async fn scope(
    call: &Call,
    page: &Arc<Page>,
    selector: Option<&str>,
) -> Result<Option<Element>, Failure> {
    match selector {
        Some(selector) => call.actor(page).present(selector).await.map(Some),
        None => Ok(None),
    }
}

async fn snapshot(call: Call, args: Snapshot) -> Result<Answer, Setback> {
    let page = call.page().await?;
    let scope = scope(&call, &page, args.selector.as_deref()).await?;
    let filter = Filter {
        interactive: args.interactive,
        depth: args.depth,
        query: args.query.as_deref(),
        all_options: scope.is_some(),
    };
    let outline = page.outline(&call, scope.as_ref(), &filter, args.urls, args.diff).await?;
    Ok(Answer::View(PageView::of(call.tab()?, outline)))
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum By {
    Role,
    Text,
    Label,
    Placeholder,
    Alt,
    Title,
    Testid,
}

#[derive(Deserialize, JsonSchema)]
struct Find {
    by: By,
    value: String,
    /// Narrows a role by its accessible name.
    name: Option<String>,
    #[serde(default)]
    exact: bool,
}

async fn find(call: Call, args: Find) -> Result<Answer, Setback> {
    let is_role = matches!(args.by, By::Role);
    if args.value.trim().is_empty() || (args.name.is_some() && !is_role) {
        return Err(
            Error::invalid("`value` must not be empty, and `name` goes only with by=role").into()
        );
    }
    let wanted = if is_role { args.name.as_deref().unwrap_or("") } else { &args.value };
    let sought = json!({ "by": args.by, "value": call.sought(&args.value), "name": args.name.as_deref().map(|name| call.sought(name)), "exact": args.exact });
    let found = call
        .page()
        .await?
        .find(&call, "search", json!([sought, MAX_FOUND]), true, &|text| {
            text::mentions(text, wanted)
        })
        .await?;
    Ok(Answer::Matches {
        rows: found.listed.into_iter().map(|(_, row)| row).collect(),
        total: found.total,
    })
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum What {
    Text,
    Html,
    Value,
    Attr,
    Title,
    Url,
    Count,
    Box,
}

#[derive(Deserialize, JsonSchema)]
struct Get {
    what: What,
    selector: Option<String>,
    /// The attribute, for attr.
    name: Option<String>,
}

async fn get(call: Call, args: Get) -> Result<Reply, Setback> {
    let page = call.page().await?;
    let selector =
        || args.selector.as_deref().ok_or_else(|| Error::invalid("`selector` is missing"));
    let element = async { call.actor(&page).element(selector()?).await };
    let is_password = || {
        Error::new(Code::PermissionDenied, "a password field's value is never shown")
            .hint("A snapshot shows whether it is filled.")
    };
    let value: Value = match args.what {
        What::Title => page.title().await?.into(),
        What::Url => call.tab()?.url().into(),
        What::Count => page.count(&call, &Selector::parse(selector()?)?).await?.into(),
        What::Text if args.selector.is_none() => page.text(None).await?.trim_end().into(),
        What::Text => page.text(Some(&element.await?)).await?.trim_end().into(),
        What::Html => {
            call.actor(&page)
                .element(selector().unwrap_or("html"))
                .await?
                .ask("html", json!([]))
                .await?
        }
        What::Box => json!(element.await?.bounds().await?),
        What::Value => match element.await?.field().await? {
            (_, field) if field.password => return Err(is_password().into()),
            (_, field) if field.checked.is_some() => field.checked.into(),
            (control, field) => match field.text {
                Some(text) => text.into(),
                None => control.ask::<Option<Value>>("shownValue", json!([])).await?.ok_or_else(
                    || {
                        Error::invalid(format!("{} is not a field", call.label(&control)))
                            .hint("Only fields have a value. Use what=text.")
                    },
                )?,
            },
        },
        What::Attr => {
            let name = args.name.as_deref().ok_or_else(|| {
                Error::invalid("`name` is missing: what=attr needs the attribute's name")
            })?;
            let mut found: Value = element.await?.ask("attribute", json!([name])).await?;
            if found["password"] == true {
                return Err(is_password().into());
            }
            found["value"].take()
        }
    };
    Ok(Reply::page_data(json!({ "value": value })))
}

#[derive(Deserialize, JsonSchema)]
struct Evaluate {
    expression: String,
    /// Seal the result under this name instead of returning it.
    store_as_secret: Option<String>,
}

async fn evaluate(call: Call, args: Evaluate) -> Result<Reply> {
    let page = call.page().await?;

    let vault = args
        .store_as_secret
        .as_ref()
        .map(|name| call.service().secrets().map(|secrets| (secrets, name)))
        .transpose()?;
    let value = call.run_script(&page, &args.expression).await?;
    if let Some((secrets, name)) = vault {
        return secrets.seal(&call, name, value).await;
    }
    let kind = match &value {
        Value::Array(_) => "array",
        Value::Object(_) => "object",
        _ => "primitive",
    };
    // The advice is for models, and would be noise in a script's output.
    if value.is_array() && !call.caller().is_user {
        call.warn("An array does not say what its items are. Prefer an object with named fields.");
    }
    Ok(Reply::page_data(value).meta("_result_type", kind))
}
