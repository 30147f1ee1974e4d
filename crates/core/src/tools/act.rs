//! Input. Each tool acts, waits for what it started, and replies with what changed.

use std::time::SystemTime;

use chromiumoxide::cdp::browser_protocol::page::HandleJavaScriptDialogParams;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::browser::Capability;
use crate::page::{Actor, Button, Chord, Observation, Point, Press, Typing, modifier_mask};
use crate::{Call, Code, Error, Input, Reply, Result, Tool, files};

const MAX_TYPED_CHARS: usize = 5000;

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::new("click", "Click an element, or a point.", click)
            .action()
            .positional(&["selector"])
            .core(),
        Tool::new("hover", "Move the pointer over an element, or a point.", hover)
            .action()
            .changes()
            .positional(&["selector"])
            .core(),
        Tool::new("drag", "Drag an element onto another, or by a distance.", drag)
            .action()
            .positional(&["selector", "to"]),
        Tool::new("fill", "Replace the value of any field or editor.", fill)
            .action()
            .positional(&["selector", "value"])
            .core(),
        Tool::new(
            "type_text",
            "Type key by key, adding to a field or the focused element.",
            type_text,
        )
        .action()
        .keeps_own_time()
        .positional(&["text"])
        .unlisted(&["at_once", "echo"])
        .core(),
        Tool::new("select", "Choose options of a list, by label or value.", select).action().core(),
        Tool::new("check", "Set a checkbox, radio button or switch.", check).action(),
        Tool::new("press_key", "Press a key or chord, such as Enter or Control+a.", press_key)
            .action()
            .core(),
        Tool::new(
            "scroll",
            "Scroll by x and y, inside selector if given. A selector alone is brought into view.",
            scroll,
        )
        .action()
        .changes()
        .positional(&["selector"])
        .core(),
        Tool::new(
            "upload",
            "Give files to a file input, or to a button that opens a chooser.",
            upload,
        )
        .action(),
        Tool::new("dialog", "Answer an alert, confirm, prompt or leave-page dialog.", dialog)
            .action()
            .core(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Place {
    selector: Option<String>,
    x: Option<f64>,
    y: Option<f64>,
}

enum Spot {
    Element(String),
    Point(Point),
}

impl Place {
    fn spot(self) -> Result<Spot> {
        match (self.selector, self.x, self.y) {
            (Some(selector), None, None) => Ok(Spot::Element(selector)),
            (None, Some(x), Some(y)) => Ok(Spot::Point(Point { x, y })),
            _ => Err(Error::invalid("give selector, or both x and y")),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Click {
    #[serde(flatten)]
    place: Place,
    #[schemars(range(min = 1, max = 3))]
    count: Option<u8>,
    button: Option<Button>,
    #[serde(default)]
    modifiers: Vec<String>,
}

async fn click(call: Call, args: Click) -> Result<Reply> {
    let modifiers = modifier_mask(args.modifiers.iter().flat_map(|names| names.split(['+', ','])))?;
    let press = Press {
        button: args.button.unwrap_or_default(),
        count: args.count.unwrap_or(1),
        modifiers,
    };
    let (spot, observation) = (args.place.spot()?, Observation::before_input(&call).await?);
    let element = match spot {
        Spot::Element(selector) => observation.actor().click(&selector, press).await?,
        Spot::Point(point) => observation.actor().click_at(point, press).await?,
    };
    let verb = match (press.button, press.count) {
        (Button::Right, _) => "Right-clicked",
        (_, 2) => "Double-clicked",
        _ => "Clicked",
    };
    observation.finish(format!("{verb} {}.", element.label(&call))).await
}

async fn hover(call: Call, place: Place) -> Result<Reply> {
    let (spot, observation) = (place.spot()?, Observation::before_input(&call).await?);
    let element = match spot {
        Spot::Element(selector) => observation.actor().hover(&selector).await?,
        Spot::Point(point) => observation.actor().hover_at(point).await?,
    };
    observation.finish(format!("Hovered over {}.", element.label(&call))).await
}

#[derive(Deserialize, JsonSchema)]
struct Drag {
    selector: String,
    to: Option<String>,
    /// Pixels right of `to`, or of the start.
    dx: Option<f64>,
    dy: Option<f64>,
}

async fn drag(call: Call, args: Drag) -> Result<Reply> {
    let by = Point { x: args.dx.unwrap_or(0.0), y: args.dy.unwrap_or(0.0) };
    if args.to.is_none() && by.x == 0.0 && by.y == 0.0 {
        return Err(Error::invalid("give `to`, or a distance as `dx` or `dy`"));
    }
    let observation = Observation::before_input(&call).await?;
    let (source, target) = observation.actor().drag(&args.selector, args.to.as_deref(), by).await?;
    let place = target.map_or_else(
        || format!("by {}, {}", by.x, by.y),
        |target| format!("to {}", target.label(&call)),
    );
    observation.finish(format!("Dragged {} {place}.", source.label(&call))).await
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

    async fn finish(&self, observation: Observation, done: String) -> Result<Reply> {
        if !self.submit {
            return observation.finish(done).await;
        }
        let page = observation.page();
        if page.is_navigating() || page.interruption().is_some() {
            return observation
                .finish(format!("{done} Did not press Enter, as the page had already reacted."))
                .await;
        }
        press(observation.actor(), &Chord::typing('\n')).await?;
        observation.finish(format!("{done} Pressed Enter.")).await
    }
}

#[derive(Deserialize, JsonSchema)]
struct Fill {
    selector: String,
    value: Option<String>,
    #[serde(flatten)]
    entry: Entry,
}

async fn fill(call: Call, args: Fill) -> Result<Reply> {
    let typing = args.entry.typing(args.value.as_deref(), "value")?;
    let mut observation = Observation::before_input(&call).await?;
    observation.is_insertion = !args.entry.submit;
    let done = observation.actor().fill(&args.selector, typing).await?;
    args.entry.finish(observation, done).await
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

async fn type_text(call: Call, args: TypeText) -> Result<Reply> {
    let typing = args.entry.typing(args.text.as_deref(), "text")?;
    let text = args.text.as_deref().unwrap_or("");
    if !args.at_once && text.chars().count() > MAX_TYPED_CHARS {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("type_text takes up to {MAX_TYPED_CHARS} characters"),
        )
        .hint("Use fill."));
    }
    let observation = Observation::before_input(&call).await?;
    let selector = args.selector.as_deref();
    let element = observation.actor().type_text(selector, typing, args.at_once).await?;
    if args.echo {
        call.add_meta("_typed", call.excerpt(text, 500));
    }
    args.entry.finish(observation, format!("Typed into {}.", element.label(&call))).await
}

#[derive(Deserialize, JsonSchema)]
struct Select {
    selector: String,
    value: Vec<String>,
}

async fn select(call: Call, args: Select) -> Result<Reply> {
    let observation = Observation::before_input(&call).await?;
    let done = observation.actor().select(&args.selector, &args.value).await?;
    observation.finish(done).await
}

#[derive(Deserialize, JsonSchema)]
struct Check {
    selector: String,
    /// Default true.
    checked: Option<bool>,
}

async fn check(call: Call, args: Check) -> Result<Reply> {
    let observation = Observation::before_input(&call).await?;
    let done = observation.actor().check(&args.selector, args.checked.unwrap_or(true)).await?;
    observation.finish(done).await
}

#[derive(Deserialize, JsonSchema)]
struct PressKey {
    key: String,
}

async fn press_key(call: Call, args: PressKey) -> Result<Reply> {
    let chord = Chord::parse(&args.key)?;
    let observation = Observation::before_input(&call).await?;
    let focused = observation.actor().focused().await?;
    press(observation.actor(), &chord).await?;
    let place = focused.map_or(String::new(), |element| format!(" on {}", element.label(&call)));
    observation.finish(format!("Pressed {}{place}.", args.key)).await
}

async fn press(actor: Actor<'_>, chord: &Chord) -> Result<()> {
    actor.emit(SystemTime::now(), &Input::Key);
    actor.press(chord).await.map(drop)
}

async fn scroll(call: Call, Place { selector, x, y }: Place) -> Result<Reply> {
    let observation = Observation::before_input(&call).await?;
    let actor = observation.actor();
    let done = match (selector.as_deref(), x, y) {
        (Some(selector), None, None) => {
            format!("Scrolled {} into view.", actor.reveal(selector, "center").await?.label(&call))
        }
        (None, None, None) => actor.scroll(None, 0.0, 300.0).await?,
        (selector, x, y) => actor.scroll(selector, x.unwrap_or(0.0), y.unwrap_or(0.0)).await?,
    };
    observation.finish(done).await
}

#[derive(Deserialize, JsonSchema)]
struct Upload {
    selector: String,
    files: Vec<String>,
}

async fn upload(call: Call, args: Upload) -> Result<Reply> {
    call.session()?.require(Capability::Uploads)?;
    let paths =
        args.files.iter().map(|path| files::readable(&call, path)).collect::<Result<Vec<_>>>()?;
    // A folder could hold links that lead out of the permitted roots.
    if paths.is_empty() || paths.iter().any(|path| !path.is_file()) {
        return Err(Error::invalid("`files` must name one or more files, and no folders"));
    }
    let observation = Observation::before_input(&call).await?;
    let element = observation.actor().upload(&args.selector, &paths).await?;
    let what = if paths.len() == 1 { "the file".into() } else { format!("{} files", paths.len()) };
    observation.finish(format!("Gave {what} to {}.", element.label(&call))).await
}

#[derive(Deserialize, JsonSchema)]
struct Dialog {
    /// Default true.
    accept: Option<bool>,
    /// The answer to a prompt.
    text: Option<String>,
}

async fn dialog(call: Call, args: Dialog) -> Result<Reply> {
    let observation = Observation::before_change(&call, call.tab()?).await?;
    let (page, accept) = (observation.page(), args.accept.unwrap_or(true));
    let dialog = page.dialog().ok_or_else(|| {
        Error::new(Code::NoDialog, "no dialog is open")
            .hint("A dialog that the page draws itself is answered with click.")
    })?;
    let prompt_text = args.text.or(dialog.default_prompt);
    page.cdp.command(HandleJavaScriptDialogParams { accept, prompt_text }).await?;
    observation
        .finish(format!(
            "{} the {} dialog.",
            if accept { "Accepted" } else { "Dismissed" },
            dialog.kind
        ))
        .await
}
