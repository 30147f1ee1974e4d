//! Input. Each tool acts, waits for what it started, and replies with what changed.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::{Code, Error, Result};
use crate::page::{Button, Deed, Offset, Performed, Point, Press, Typing, modifier_mask};
use crate::pipeline::{Action, Behavior, Call, Setback, Tool};
use crate::tab::ActionOutcome;

const MAX_TYPED_CHARS: usize = 5000;
const DEFAULT_SCROLL: Offset = Offset { dx: 0.0, dy: 300.0 };

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::typed("click", "Click an element, or a point.", click)
            .declares(Behavior::ActsOnSelector)
            .action()
            .positional(&["selector"])
            .core(),
        Tool::typed("hover", "Move the pointer over an element, or a point.", hover)
            .action()
            .changes()
            .positional(&["selector"])
            .core(),
        Tool::typed("drag", "Drag an element onto another, or by a distance.", drag)
            .action()
            .positional(&["selector", "to"]),
        Tool::typed("fill", "Replace the value of any field or editor.", fill)
            .declares(Behavior::TypesText)
            .declares(Behavior::ActsOnSelector)
            .action()
            .positional(&["selector", "value"])
            .core(),
        Tool::typed(
            "type_text",
            "Type key by key, adding to a field or the focused element.",
            type_text,
        )
        .declares(Behavior::TypesText)
        .action()
        .keeps_own_time()
        .positional(&["text"])
        .unlisted(&["at_once", "echo"])
        .core(),
        Tool::typed(
            "select",
            "Choose options of a list by label or value, or select words in an editor.",
            select,
        )
        .positional(&["selector", "value"])
        .declares(Behavior::ActsOnSelector)
        .action()
        .core(),
        Tool::typed("check", "Set a checkbox, radio button or switch.", check).action(),
        Tool::typed("press_key", "Press a key or chord, such as Enter or Control+a.", press_key)
            .action()
            .core(),
        Tool::typed(
            "scroll",
            "Scroll by x and y, inside selector if given. A selector alone is brought into view.",
            scroll,
        )
        .action()
        .changes()
        .positional(&["selector"])
        .core(),
        Tool::typed("dialog", "Answer an alert, confirm, prompt or leave-page dialog.", dialog)
            .action()
            .core(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct PointerArgs {
    selector: Option<String>,
    x: Option<f64>,
    y: Option<f64>,
}

enum PointerTarget {
    Element(String),
    Point(Point),
}

impl PointerArgs {
    fn target(self) -> Result<PointerTarget> {
        match (self.selector, self.x, self.y) {
            (Some(selector), None, None) => Ok(PointerTarget::Element(selector)),
            (None, Some(x), Some(y)) => Ok(PointerTarget::Point(Point { x, y })),
            _ => Err(Error::invalid("give selector, or both x and y")),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Click {
    #[serde(flatten)]
    pointer: PointerArgs,
    #[schemars(range(min = 1, max = 3))]
    count: Option<u8>,
    button: Option<Button>,
    #[serde(default)]
    modifiers: Vec<String>,
    #[schemars(range(min = 0, max = 10_000))]
    hold_ms: Option<u64>,
}

async fn click(call: Call, args: Click) -> Result<ActionOutcome, Setback> {
    let names = args.modifiers.iter().flat_map(|names| names.split(['+', ',']));
    let modifiers = modifier_mask(names, call.page().await?.is_on_mac())?;
    let press = Press {
        button: args.button.unwrap_or_default(),
        count: args.count.unwrap_or(1),
        modifiers,
        hold: Duration::from_millis(args.hold_ms.unwrap_or(0)),
    };
    if !press.hold.is_zero() && (press.count > 1 || press.button != Button::Left) {
        return Err(
            Error::invalid("`hold_ms` works only with the left button and a `count` of 1").into()
        );
    }
    let (target, action) = (args.pointer.target()?, Action::with_input(&call).await?);
    let performed = match target {
        PointerTarget::Element(selector) => action.actor().click(&selector, press).await?,
        PointerTarget::Point(point) => action.actor().click_at(point, press).await?,
    };
    action.finish(performed).await
}

async fn hover(call: Call, pointer: PointerArgs) -> Result<ActionOutcome, Setback> {
    let (target, action) = (pointer.target()?, Action::with_input(&call).await?);
    let performed = match target {
        PointerTarget::Element(selector) => action.actor().hover(&selector).await?,
        PointerTarget::Point(point) => action.actor().hover_at(point).await?,
    };
    action.finish(performed).await
}

#[derive(Deserialize, JsonSchema)]
struct Drag {
    selector: String,
    to: Option<String>,
    /// Pixels right of `to`, or of the start.
    dx: Option<f64>,
    dy: Option<f64>,
}

async fn drag(call: Call, args: Drag) -> Result<ActionOutcome, Setback> {
    let by = Offset { dx: args.dx.unwrap_or(0.0), dy: args.dy.unwrap_or(0.0) };
    if args.to.is_none() && by == Offset::default() {
        return Err(Error::invalid("give `to`, or a distance as `dx` or `dy`").into());
    }
    let action = Action::with_input(&call).await?;
    let performed = action.actor().drag(&args.selector, args.to.as_deref(), by).await?;
    action.finish(performed).await
}

#[derive(Deserialize, JsonSchema)]
struct Entry {
    /// A sealed secret's name, instead of the text.
    secret: Option<String>,
    /// Then press Enter.
    #[serde(default)]
    submit: bool,
}

impl Entry {
    fn typing<'a>(&'a self, text: Option<&'a str>, name: &str) -> Result<Typing<'a>> {
        match (text, &self.secret) {
            (Some(text), None) => Ok(Typing::Text(text)),
            (None, Some(secret)) => Ok(Typing::Secret(secret)),
            _ => Err(Error::invalid(format!("give either `{name}` or `secret`"))),
        }
    }

    async fn finish(&self, action: Action, performed: Performed) -> Result<ActionOutcome, Setback> {
        if self.submit { action.submit(performed).await } else { action.finish(performed).await }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Fill {
    selector: String,
    value: Option<String>,
    #[serde(flatten)]
    entry: Entry,
}

async fn fill(call: Call, args: Fill) -> Result<ActionOutcome, Setback> {
    let typing = args.entry.typing(args.value.as_deref(), "value")?;
    let action = Action::with_input(&call).await?;
    let performed = action.actor().fill(&args.selector, typing).await?;
    args.entry.finish(action, performed).await
}

#[derive(Deserialize, JsonSchema)]
struct TypeText {
    text: Option<String>,
    selector: Option<String>,
    /// Insert it in one piece, with no key events.
    #[serde(default)]
    at_once: bool,
    /// Repeat the text in the metadata, redacted as any reply is.
    #[serde(default)]
    echo: bool,
    #[serde(flatten)]
    entry: Entry,
}

async fn type_text(call: Call, args: TypeText) -> Result<ActionOutcome, Setback> {
    let typing = args.entry.typing(args.text.as_deref(), "text")?;
    let text = args.text.as_deref().unwrap_or("");
    if !args.at_once && text.chars().count() > MAX_TYPED_CHARS {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("type_text takes up to {MAX_TYPED_CHARS} characters"),
        )
        .hint("Use fill.")
        .into());
    }
    let action = Action::with_input(&call).await?;
    let selector = args.selector.as_deref();
    let performed = action.actor().type_text(selector, typing, args.at_once).await?;
    if args.echo {
        call.add_meta("_typed", call.excerpt(text, 500));
    }
    args.entry.finish(action, performed).await
}

#[derive(Deserialize, JsonSchema)]
struct Select {
    selector: String,
    value: Option<Vec<String>>,
    words: Option<String>,
    /// Which occurrence of words.
    #[schemars(range(min = 1))]
    nth: Option<usize>,
}

async fn select(call: Call, args: Select) -> Result<ActionOutcome, Setback> {
    if args.value.is_some() == args.words.is_some() {
        return Err(Error::invalid("give either `value` or `words`").into());
    }
    let action = Action::with_input(&call).await?;
    let performed = match &args.words {
        Some(words) => action.actor().select_words(&args.selector, words, args.nth).await?,
        None => action.actor().select(&args.selector, &args.value.unwrap_or_default()).await?,
    };
    action.finish(performed).await
}

#[derive(Deserialize, JsonSchema)]
struct Check {
    selector: String,
    /// Default true.
    checked: Option<bool>,
}

async fn check(call: Call, args: Check) -> Result<ActionOutcome, Setback> {
    let action = Action::with_input(&call).await?;
    let performed = action.actor().check(&args.selector, args.checked.unwrap_or(true)).await?;
    action.finish(performed).await
}

#[derive(Deserialize, JsonSchema)]
struct PressKey {
    key: String,
}

async fn press_key(call: Call, args: PressKey) -> Result<ActionOutcome, Setback> {
    let action = Action::with_input(&call).await?;
    let performed = super::clipboard::press_key(&call, action.actor(), &args.key).await?;
    action.finish(performed).await
}

#[derive(Deserialize, JsonSchema)]
struct Scroll {
    #[serde(flatten)]
    pointer: PointerArgs,
    /// Scroll on until this selector, such as text=Total, matches.
    until: Option<String>,
}

async fn scroll(call: Call, Scroll { pointer, until }: Scroll) -> Result<ActionOutcome, Setback> {
    let PointerArgs { selector, x, y } = pointer;
    let by = x.or(y).map(|_| Offset { dx: x.unwrap_or(0.0), dy: y.unwrap_or(0.0) });
    let action = Action::with_input(&call).await?;
    let (actor, distance) = (action.actor(), by.unwrap_or(DEFAULT_SCROLL));
    let performed = match (selector.as_deref(), until) {
        (selector, Some(until)) => actor.scroll_until(selector, distance, &until).await?,
        (Some(selector), None) if by.is_none() => {
            Deed::ScrolledIntoView { target: actor.reveal(selector, "center").await?.target() }
                .confirmed()
        }
        (selector, None) => actor.scroll(selector, distance).await?,
    };
    action.finish(performed).await
}

#[derive(Deserialize, JsonSchema)]
struct Dialog {
    /// Default true.
    accept: Option<bool>,
    /// The answer to a prompt.
    text: Option<String>,
}

async fn dialog(call: Call, args: Dialog) -> Result<ActionOutcome, Setback> {
    let action = Action::on(&call, call.tab()?).await?;
    let performed = action.actor().answer_dialog(args.accept.unwrap_or(true), args.text).await?;
    action.finish(performed).await
}
