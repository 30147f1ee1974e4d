//! Writes a flow as a Playwright test. It finds elements by role, name and row, and does not heal.

use serde_json::{Value, json};
use tabwright_core::{Code, Error, Result};

use crate::element::SavedElement;
use crate::flow::{Flow, READING_TOOLS, Step};
use crate::template::{self, Part};

const HELPERS: &str = r#"const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
// null stands for any text.
const pattern = (...parts) => parts.map((part) => (part === null ? ".*" : escaped(part).replaceAll(" ", "\\s*"))).join("");
const whole = (...parts) => new RegExp(`^\\s*${pattern(...parts)}\\s*$`, "i");
const within = (...parts) => new RegExp(pattern(...parts), "i");
const atPath = (...parts) => new RegExp(`^[^/]*//[^/]*${pattern(...parts)}/?([?#].*)?$`, "i");
const secret = (name) => process.env[name] ?? expect(process.env[name], `Set ${name}`).toBeDefined();

async function choose(list, options) {
  if (await list.evaluate((element) => element.localName === "select")) return list.selectOption(options);
  for (const option of options) {
    await list.click();
    await list.page().keyboard.type(option);
    await list.page().getByRole("option", { name: option, exact: true }).last().click();
  }
}

async function upload(control, files) {
  if (await control.evaluate((element) => element.type === "file")) return control.setInputFiles(files);
  const [chooser] = await Promise.all([control.page().waitForEvent("filechooser"), control.click()]);
  await chooser.setFiles(files);
}
"#;

/// Roles that are ours, or that Playwright gives no name from their text.
const FOUND_BY_TEXT: [&str; 5] = ["generic", "clickable", "paragraph", "listitem", ""];

/// Each part as JavaScript. A value is only ever data.
fn parts(template: &str, param: impl Fn(String, bool) -> String) -> Vec<String> {
    let part = |(index, part)| match part {
        Part::Text(text) => json!(text).to_string(),
        Part::Param(name) => param(format!("params[{}]", json!(name)), index == 0),
        Part::Any => "null".into(),
    };
    template::parse(template).into_iter().enumerate().map(part).collect()
}

fn joined(parts: Vec<String>) -> String {
    if parts.is_empty() { "\"\"".into() } else { parts.join(" + ") }
}

fn text(template: &str) -> String {
    joined(parts(template, |param, _| param))
}

fn address(template: &str) -> String {
    joined(parts(
        template,
        |param, is_first| if is_first { param } else { format!("encodeURIComponent({param})") },
    ))
}

fn regex(helper: &str, template: &str) -> String {
    format!("{helper}({})", parts(template, |param, _| format!("String({param})")).join(", "))
}

fn list(value: &Value) -> String {
    let items: Vec<String> = crate::flow::texts_in(value).into_iter().map(text).collect();
    format!("[{}].flat()", items.join(", "))
}

fn by_attribute(name: &str, template: &str) -> Option<String> {
    let [Part::Text(value)] = &template::parse(template)[..] else { return None };
    Some(format!(".locator({})", json!(format!("[{name}={}]", json!(value)))))
}

fn locator(page: &str, element: &SavedElement) -> String {
    let mut code = page.to_owned();
    for frame in &element.frames {
        let name = json!(template::fill(frame, &Default::default()));
        let any = format!("iframe:is([title={name}], [name={name}], [id={name}])");
        code +=
            &format!(".frameLocator({})", json!(if frame.is_empty() { "iframe" } else { &any }));
    }
    if element.place == "dialog" {
        code += ".getByRole(\"dialog\")";
    }
    let own = || {
        let attribute = by_attribute("id", &element.id).or(by_attribute("name", &element.field));
        let name = regex("whole", &element.name);
        match (element.name.is_empty(), attribute) {
            (is_nameless, Some(attribute))
                if is_nameless || element.hidden || element.kind == "file" =>
            {
                attribute
            }
            (false, _) if element.kind == "password" => format!(".getByLabel({name})"),
            (false, _) if FOUND_BY_TEXT.contains(&element.role.as_str()) => {
                format!(".getByText({name})")
            }
            (false, _) => format!(".getByRole({}, {{ name: {name} }})", json!(element.role)),
            (true, _) if !element.icon.is_empty() && element.label.is_empty() => {
                format!(".locator({})", json!(element.icon.split(' ').next()))
            }
            (true, _) if FOUND_BY_TEXT.contains(&element.role.as_str()) => {
                format!(".locator({})", json!(element.tag))
            }
            (true, _) => format!(".getByRole({})", json!(element.role)),
        }
    };
    let label = Some(&element.label)
        .filter(|it| !it.is_empty() && element.row.is_empty() && element.id.is_empty());
    let filter = |it: &String| format!(".filter({{ hasText: {} }})", regex("within", it));
    let filters: String = element.row.iter().chain(label).map(filter).collect();
    if !filters.is_empty() {
        // The innermost element that holds the texts and the control is their row.
        code += &format!(".locator(\"*\"){filters}.filter({{ has: {page}{} }}).last()", own());
    }
    code += &own();
    let marks = [("id", &element.id), ("href", &element.link), ("name", &element.field)];
    let mark = marks.into_iter().find_map(|(name, value)| by_attribute(name, value));
    match (element.nth, mark) {
        (Some([number, _]), _) => code + &format!(".nth({})", number.saturating_sub(1)),
        (None, Some(mark)) if element.shared && element.row.is_empty() => {
            format!("{code}.and({page}{mark}).first()")
        }
        _ => code,
    }
}

fn selected(page: &str, selector: &str) -> String {
    match selector.strip_prefix("text=") {
        Some(words) => format!("{page}.getByText({})", text(words.trim_matches('"'))),
        None => {
            let in_css = |param, _| {
                format!(
                    "[...{param}].map((it) => `\\\\${{it.codePointAt(0).toString(16)}} `).join(\"\")"
                )
            };
            format!("{page}.locator({})", joined(parts(selector, in_css)))
        }
    }
}

/// The statement that does a step. None if Playwright has nothing like it.
fn action(step: &Step, page: &str) -> Option<String> {
    let element = |argument: &str, saved: &Option<SavedElement>| {
        saved
            .as_ref()
            .map(|it| locator(page, it))
            .or_else(|| Some(selected(page, step.text(argument)?)))
    };
    let target = element("selector", &step.target);
    let is_on = |argument: &str| step.args.get(argument) == Some(&json!(true));
    let typed = |argument| match step.text("secret") {
        Some(name) => Some(format!("secret({})", json!(name.to_uppercase().replace('-', "_")))),
        None => step.text(argument).map(text),
    };
    let enter = if is_on("submit") {
        format!("\nawait {page}.keyboard.press(\"Enter\");")
    } else {
        String::new()
    };
    let number = |argument: &str, usual: f64| {
        step.args.get(argument).and_then(Value::as_f64).unwrap_or(usual)
    };
    let expression = match step.tool.as_str() {
        "navigate" if !step.args.contains_key("secret") => {
            format!("{page}.goto({})", address(step.text("url")?))
        }
        "go_back" => format!("{page}.goBack()"),
        "go_forward" => format!("{page}.goForward()"),
        "reload" => format!("{page}.reload()"),
        "hand_off" => format!("{page}.pause()"),
        "close_tab" => format!("{page}.close()"),
        "click" => {
            let names = [
                ("button", "button"),
                ("count", "clickCount"),
                ("modifiers", "modifiers"),
                ("hold_ms", "delay"),
            ];
            let options = names.iter().filter_map(|(ours, theirs)| {
                Some((theirs.to_string(), step.args.get(*ours)?.clone()))
            });
            let options = Value::Object(options.collect());
            format!(
                "{}.click({})",
                target?,
                if options == json!({}) { String::new() } else { options.to_string() }
            )
        }
        "hover" => format!("{}.hover()", target?),
        "drag" => format!("{}.dragTo({})", target?, element("to", &step.to_target)?),
        "fill" => return Some(format!("await {}.fill({});{enter}", target?, typed("value")?)),
        "type_text" => {
            let typing = target
                .map_or(format!("{page}.keyboard.type"), |it| format!("{it}.pressSequentially"));
            return Some(format!("await {typing}({});{enter}", typed("text")?));
        }
        "select" => format!("choose({}, {})", target?, list(step.args.get("value")?)),
        "check" => {
            format!("{}.setChecked({})", target?, step.args.get("checked") != Some(&json!(false)))
        }
        "press_key" => format!(
            "{page}.keyboard.press({})",
            text(&step.text("key")?.replace("Mod+", "ControlOrMeta+"))
        ),
        "upload" => format!("upload({}, {})", target?, list(step.args.get("files")?)),
        "scroll" => match (step.text("until"), target) {
            (Some(until), _) => format!("{}.scrollIntoViewIfNeeded()", selected(page, until)),
            (None, Some(target)) if step.args.is_empty() => {
                format!("{target}.scrollIntoViewIfNeeded()")
            }
            (None, None) => {
                format!("{page}.mouse.wheel({}, {})", number("x", 0.0), number("y", 300.0))
            }
            _ => return None,
        },
        "viewport" if step.args.len() == 2 => {
            format!(
                "{page}.setViewportSize({})",
                json!({ "width": step.args.get("width")?, "height": step.args.get("height")? })
            )
        }
        "wait_for" => {
            let shown = target.or_else(|| {
                Some(format!(
                    "{page}.getByText({}).filter({{ visible: true }})",
                    text(step.text("text")?)
                ))
            });
            match (shown, step.text("url"), step.text("load")) {
                (Some(it), ..) => format!(
                    "{it}.first().waitFor({})",
                    json!({ "state": if is_on("gone") { "hidden" } else { "visible" } })
                ),
                (_, Some(url), _) => format!(
                    "{page}.waitForURL({})",
                    regex("within", &url.replace('*', template::ANY))
                ),
                (.., Some(load)) => format!("{page}.waitForLoadState({})", json!(load)),
                _ => format!("{page}.waitForFunction({})", text(step.text("fn")?)),
            }
        }
        "get" => match step.text("what")? {
            "title" => format!("{page}.title()"),
            "url" => format!("{page}.url()"),
            "text" => {
                format!("{}.innerText()", target.unwrap_or(format!("{page}.locator(\"body\")")))
            }
            "value" => format!("{}.inputValue()", target?),
            "count" => format!("{}.count()", target?),
            "attr" => format!("{}.getAttribute({})", target?, text(step.text("name")?)),
            _ => return None,
        },
        _ => return None,
    };
    Some(match READING_TOOLS.contains(&step.tool.as_str()) {
        true => format!("console.log(await {expression});"),
        false => format!("await {expression};"),
    })
}

fn page_of(step: &Step) -> String {
    step.tab.filter(|tab| *tab > 1).map_or("page".into(), |tab| format!("tabs[{tab}]"))
}

/// The statements of a step, with what must be listened for before it and checked after it.
fn statements(step: &Step, next: Option<&Step>, new_tab: usize) -> Option<Vec<String>> {
    let page = page_of(step);
    let expect = &step.expect;
    let mut lines = Vec::new();
    if let Some(answer) = next.filter(|next| next.tool == "dialog") {
        let answer = match answer.args.get("accept") == Some(&json!(false)) {
            true => "dismiss()".into(),
            false => format!("accept({})", answer.text("text").map(text).unwrap_or_default()),
        };
        lines.push(format!("{page}.once(\"dialog\", (dialog) => dialog.{answer});"));
    }
    let event =
        expect.new_tab.as_ref().map(|_| "popup").or(expect.download.as_ref().map(|_| "download"));
    lines.extend(event.map(|event| format!("const {event} = {page}.waitForEvent(\"{event}\");")));
    match step.tool.as_str() {
        "dialog" => {}
        "new_tab" => {
            lines.push(format!("tabs[{new_tab}] = await page.context().newPage();"));
            lines.extend(
                step.text("url")
                    .map(|url| format!("await tabs[{new_tab}].goto({});", address(url))),
            );
        }
        _ => lines.extend(action(step, &page)?.lines().map(String::from)),
    }
    lines.extend(event.map(|event| match event {
        "popup" => format!("tabs[{new_tab}] = await popup;"),
        _ => "console.log(await (await download).path());".into(),
    }));
    if expect.closes_tab {
        lines.push(format!("await expect.poll(() => {page}.isClosed()).toBe(true);"));
        return Some(lines);
    }
    let path = expect.url.as_ref().map(|path| regex("atPath", path.trim_end_matches('/')));
    lines.extend(
        path.map(|path| {
            format!("await expect.poll(() => decodeURI({page}.url())).toMatch({path});")
        }),
    );
    for words in expect.alert.iter().chain(&expect.text) {
        lines.push(format!(
            "await expect({page}.locator(\"body\")).toContainText({});",
            regex("within", words)
        ));
    }
    Some(lines)
}

/// `PARAMS` in the environment, as JSON, replaces the saved values. Each secret is a variable of its name in capitals.
pub fn playwright_test(name: &str, flow: &Flow) -> Result<String> {
    let mut code = format!(
        "import {{ expect, test }} from \"@playwright/test\";\n\n\
         const given = {{ ...{}, ...JSON.parse(process.env.PARAMS ?? \"{{}}\") }};\n\n{HELPERS}\n\
         test({}, async ({{ page }}) => {{\n  const [params, tabs] = [given, {{}}];\n",
        json!(flow.params),
        json!(name)
    );
    let mut tabs = 1;
    for (index, step) in flow.steps.iter().enumerate() {
        tabs += usize::from(step.opens_tab());
        let (previous, next) =
            (index.checked_sub(1).map(|at| &flow.steps[at]), flow.steps.get(index + 1));
        let unsupported = || {
            Error::new(
                Code::Unsupported,
                format!("Playwright has nothing like step {} ({})", index + 1, step.summary()),
            )
            .hint("Export a copy of the flow without it.")
        };
        let mut lines = statements(step, next, tabs).ok_or_else(unsupported)?;
        let indent = |lines: Vec<String>| lines.into_iter().map(|line| format!("  {line}"));
        if let Some(target) = step.target.as_ref().filter(|_| step.optional) {
            let is_there = format!(
                "if (!(await {}.waitFor({{ timeout: 1000 }}).then(() => true, () => false))) return;",
                locator(&page_of(step), target)
            );
            lines.insert(0, is_there);
        }
        let title = json!(format!("{}. {}", index + 1, step.tool));
        lines = [format!("await test.step({title}, async () => {{")]
            .into_iter()
            .chain(indent(lines))
            .chain(["});".into()])
            .collect();
        if let Some(list) = step.repeat.as_ref().map(|name| json!(name)) {
            lines = indent(lines).collect();
            if previous.is_none_or(|it| it.repeat != step.repeat) {
                lines.splice(
                    0..0,
                    [
                        format!("for (const item of given[{list}]) {{"),
                        format!("  const params = {{ ...given, [{list}]: item }};"),
                    ],
                );
            }
            lines.extend(next.is_none_or(|it| it.repeat != step.repeat).then(|| "}".into()));
        }
        code.extend(indent(lines).map(|line| line + "\n"));
    }
    Ok(code + "});\n")
}
