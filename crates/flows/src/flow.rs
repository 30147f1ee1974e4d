//! The flow file, and what makes one valid.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabwright_core::page::Selector;
use tabwright_core::pipeline::Args;
use tabwright_core::{Code, Error, Result, Tool, text};

use crate::element::{Purpose, SavedElement};
use crate::expectation::Expectation;
use crate::template::{self, Given, Values};

const VERSION: u64 = 1;
pub const MAX_BYTES: usize = 1 << 20;
pub const MAX_STEPS: usize = 500;
const MAX_WITHIN_MS: u64 = 600_000;

/// The tools that a step may name.
pub const STEP_TOOLS: [&str; 23] = [
    "navigate",
    "go_back",
    "go_forward",
    "reload",
    "new_tab",
    "close_tab",
    "click",
    "hover",
    "drag",
    "fill",
    "type_text",
    "select",
    "check",
    "press_key",
    "scroll",
    "dialog",
    "upload",
    "wait_for",
    "viewport",
    "get",
    "extract_table",
    "call_site_api",
    HAND_OFF,
];
pub const HAND_OFF: &str = "hand_off";
/// Their results are a run's outputs.
pub const READING_TOOLS: [&str; 3] = ["get", "extract_table", "call_site_api"];
/// Arguments that belong to one run.
pub const NOT_SAVED: [&str; 9] = [
    "session_id",
    "target_id",
    "workspace",
    "group",
    "observe",
    "max_chars",
    "offset",
    "wait_ms",
    "job",
];
/// Arguments that hold selectors.
pub const SELECTORS: [&str; 5] = ["selector", "to", "next", "until", "any"];

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Flow {
    version: u64,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// Each with the value that it had when the flow was saved.
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub(crate) params: Values,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(rename = "do")]
    pub tool: String,
    /// The tool's other arguments. Their texts are templates.
    #[serde(flatten)]
    pub args: Args,
    /// These three stand for the arguments `selector`, `to` and `next`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<SavedElement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_target: Option<SavedElement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_target: Option<SavedElement>,
    /// What must have the keyboard, for keys that go wherever it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub focus: Option<SavedElement>,
    /// Tabs count from 1, in the order in which they open. None is the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tab: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub expect: Expectation,
    /// It is passed over if its element is not there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    /// It is passed over if the session is signed in already.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sign_in: bool,
    /// Steps in a row that name the same list are done together for each of its items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<String>,
    /// How long its element and its outcome are each waited for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within_ms: Option<u64>,
    /// The name of its output.
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// Shown from here on in a recording.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caption: Option<String>,
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Every text in a JSON value.
pub fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

pub fn map_texts(value: &Value, change: &dyn Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.iter().map(|item| map_texts(item, change)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), map_texts(field, change))).collect()
        }
        other => other.clone(),
    }
}

pub fn params_of(value: &impl Serialize) -> BTreeSet<String> {
    texts_in(&json!(value)).into_iter().flat_map(template::params_in).collect()
}

/// For a flow or a parameter. It may become a file's or a secret's name.
pub fn is_plain_name(name: &str) -> bool {
    (1..=48).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

impl Step {
    /// A reading step reads its own element, and acts on any other, such as a table's `next`.
    pub(crate) fn purpose_of(&self, argument: &str) -> Purpose {
        let is_read = READING_TOOLS.contains(&self.tool.as_str()) && argument == "selector";
        if is_read { Purpose::Read } else { Purpose::Act }
    }

    /// Its elements, each with the argument that it stands for.
    pub fn elements(&self) -> impl Iterator<Item = (&'static str, &SavedElement)> {
        let all =
            [("selector", &self.target), ("to", &self.to_target), ("next", &self.next_target)];
        all.into_iter().filter_map(|(argument, element)| Some((argument, element.as_ref()?)))
    }

    pub fn element_for(&mut self, argument: &str) -> &mut Option<SavedElement> {
        match argument {
            "to" => &mut self.to_target,
            "next" => &mut self.next_target,
            _ => &mut self.target,
        }
    }

    pub fn text(&self, argument: &str) -> Option<&str> {
        self.args.get(argument)?.as_str()
    }

    /// The arguments for a run. A value stays text wherever it goes.
    pub fn arguments(&self, values: &Values) -> Args {
        let fill = |name: &str, text: &str| {
            template::fill_with(text, values, |value, is_first| match name {
                "url" | "origin" if !is_first => template::encode_in_address(value),
                _ if SELECTORS.contains(&name) && !text.starts_with("text=") => {
                    template::encode_in_css(value)
                }
                _ => value.into(),
            })
        };
        let spread = |name: &str, item: &Value| {
            let whole = item.as_str().and_then(|text| text.strip_prefix("${")?.strip_suffix('}'));
            match whole.and_then(|param| values.get(param)).filter(|_| !SELECTORS.contains(&name)) {
                Some(given) => given.items().iter().map(|text| json!(text)).collect(),
                None => vec![map_texts(item, &|text| fill(name, text))],
            }
        };
        let argument = |(name, value): (&String, &Value)| match value {
            Value::Array(items) => {
                (name.clone(), items.iter().flat_map(|item| spread(name, item)).collect())
            }
            _ => (name.clone(), map_texts(value, &|text| fill(name, text))),
        };
        self.args.iter().map(argument).collect()
    }

    /// One line, for people and models.
    pub fn summary(&self) -> String {
        let mut words = vec![self.tool.clone()];
        words.extend(self.elements().map(|(_, element)| element.to_string()));
        let argument = |(name, value): (&String, &Value)| {
            format!("{name}={}", text::clip(&value.to_string(), 100))
        };
        words.extend(self.args.iter().map(argument));
        words.extend(self.tab.map(|tab| format!("in tab {tab}")));
        words.extend(self.repeat.as_ref().map(|list| format!("for each of {list}")));
        words.extend(self.optional.then(|| "(optional)".into()));
        words.extend(self.sign_in.then(|| "(unless signed in)".into()));
        words.extend(self.expect.summary());
        words.join(" ")
    }

    fn check(&self, params: &Values, open_tabs: usize, tool: &Tool) -> Result<(), String> {
        let mut args = self.arguments(params);
        for (argument, _) in self.elements() {
            if args.insert(argument.into(), "body".into()).is_some() {
                return Err(format!("it has both `{argument}` and an element for it"));
            }
        }
        let args = tool.check(args.into()).map_err(|error| error.message)?;
        if let Some(name) = NOT_SAVED.iter().find(|name| args.contains_key(**name)) {
            return Err(format!("`{name}` belongs to one run, and not in a flow; remove it"));
        }
        if let Some(name) = params_of(self).iter().find(|name| !params.contains_key(*name)) {
            return Err(format!("${{{name}}} is not in `params`; write $${{ for a plain ${{"));
        }
        for (name, value) in &self.args {
            // Only under its proper name is an argument encoded for what it holds.
            if !args.contains_key(name) && !value.is_null() {
                return Err(format!("`{name}` must be spelt exactly as in the tool's schema"));
            }
            for text in texts_in(value) {
                let selector = SELECTORS.contains(&name.as_str()).then(|| Selector::parse(text));
                let is_code = name == "fn" || matches!(selector, Some(Ok(Selector::XPath(_))));
                match selector {
                    Some(Err(error)) => return Err(error.message),
                    Some(Ok(Selector::Ref(_))) => {
                        return Err(format!(
                            "`{name}` is a ref, which does not outlast its page; use CSS or text=…"
                        ));
                    }
                    _ if is_code && template::has_param(text) => {
                        return Err(format!("`{name}` is code, so it cannot hold a parameter"));
                    }
                    _ => {}
                }
            }
        }
        let is_list = |name: &String| matches!(params.get(name), Some(Given::List(_)));
        let is_pause = self.tool == "wait_for" && args.keys().all(|name| name.ends_with("ms"));
        let mistakes = [
            (
                is_pause,
                "a flow waits for a condition, and never for a time; give wait_for a selector, text or url",
            ),
            (
                self.repeat.as_ref().is_some_and(|it| !is_list(it)),
                "`repeat` must name a list in `params`",
            ),
            (
                self.tab.is_some_and(|tab| !(1..=open_tabs).contains(&tab)),
                "no step before it opens its `tab`",
            ),
            (args.get("teach") == Some(&json!(true)), "a flow cannot ask a person to teach"),
            (self.within_ms > Some(MAX_WITHIN_MS), "`within_ms` may be at most 600000"),
            (self.optional && self.target.is_none(), "only a step with a `target` can be optional"),
        ];
        mistakes
            .into_iter()
            .find(|(is_made, _)| *is_made)
            .map_or(Ok(()), |(_, why)| Err(why.into()))
    }

    pub fn opens_tab(&self) -> bool {
        self.tool == "new_tab" || self.expect.new_tab.is_some()
    }
}

fn malformed(why: impl Into<String>) -> Error {
    Error::invalid(why).hint("Correct the flow's file, or save the flow again. Nothing was done.")
}

impl Flow {
    pub(crate) fn new(description: String, params: Values, steps: Vec<Step>) -> Self {
        Self { version: VERSION, description, params, steps }
    }

    /// `tools` are those of this build, by which each step's arguments are checked.
    pub fn parse<'a>(source: &str, tools: impl Iterator<Item = &'a Tool> + Clone) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Outline {
            #[serde(rename = "version")]
            _version: u64,
            #[serde(default)]
            description: String,
            #[serde(default)]
            params: Args,
            steps: Vec<Value>,
        }
        let not_a_flow = |cause| malformed(format!("the flow is malformed: {cause}"));
        let version = &serde_json::from_str::<Value>(source).map_err(not_a_flow)?["version"];
        if version.as_f64() > Some(VERSION as f64) {
            let why = format!("the flow has version {version}, and this tabwright reads {VERSION}");
            return Err(Error::new(Code::VersionMismatch, why).hint("Upgrade tabwright."));
        }
        let Outline { description, params, steps, .. } =
            serde_json::from_str(source).map_err(not_a_flow)?;
        let step = |(index, step)| {
            serde_json::from_value(step)
                .map_err(|cause| malformed(format!("step {} is malformed: {cause}", index + 1)))
        };
        let steps = steps.into_iter().enumerate().map(step).collect::<Result<_>>()?;
        let flow = Self::new(description, values_from(params)?, steps);
        flow.check(tools)?;
        Ok(flow)
    }

    pub(crate) fn check<'a>(&self, tools: impl Iterator<Item = &'a Tool> + Clone) -> Result<()> {
        if self.steps.len() > MAX_STEPS {
            let why = format!("step {} is past the limit of {MAX_STEPS} steps", MAX_STEPS + 1);
            return Err(Error::new(Code::LimitExceeded, why).hint("Split the flow."));
        }
        if self.steps.is_empty() {
            return Err(malformed("the flow has no steps"));
        }
        let mut open_tabs = 1;
        for (index, step) in self.steps.iter().enumerate() {
            let is_its = |tool: &&Tool| tool.name == step.tool && STEP_TOOLS.contains(&tool.name);
            let unknown = || format!("`do` must be one of {}", STEP_TOOLS.join(", "));
            let checked = tools.clone().find(is_its).ok_or_else(unknown);
            checked
                .and_then(|tool| step.check(&self.params, open_tabs, tool))
                .map_err(|why| malformed(format!("step {} is malformed: {why}", index + 1)))?;
            open_tabs += usize::from(step.opens_tab());
        }
        Ok(())
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", json!(self))
    }

    /// The names of the secrets that it types.
    pub fn secrets(&self) -> BTreeSet<&str> {
        self.steps.iter().filter_map(|step| step.text("secret")).collect()
    }

    /// Those of the addresses that it opens.
    pub fn origins(&self) -> BTreeSet<String> {
        let origin = |step: &Step| {
            let args = step.arguments(&self.params);
            let address = args.get("url").or(args.get("origin"))?.as_str()?;
            Some(url::Url::parse(address).ok()?.origin().ascii_serialization())
        };
        self.steps.iter().filter(|step| step.tool != "wait_for").filter_map(origin).collect()
    }

    /// A numbered line for each step.
    pub fn listing(&self) -> Vec<String> {
        let line = |(index, step): (usize, &Step)| format!("{}. {}", index + 1, step.summary());
        self.steps.iter().enumerate().map(line).collect()
    }

    /// For people.
    pub fn summary(&self) -> String {
        let mut lines: Vec<String> = self.description.lines().map(String::from).collect();
        let param = |(name, given)| format!("Parameter {name}, such as {}", json!(given));
        lines.extend(self.params.iter().map(param));
        lines.extend(self.secrets().iter().map(|name| format!("Secret {name}")));
        lines.extend(self.listing());
        lines.join("\n")
    }
}

/// Parameters as a caller or a file gives them.
pub fn values_from(given: Args) -> Result<Values> {
    let text_of = |value: Value| match value {
        Value::String(text) => Some(text),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    };
    let entry = |(name, value): (String, Value)| {
        if !is_plain_name(&name) {
            return Err(Error::invalid(format!(
                "{} is not a parameter's name",
                text::quote(&name)
            ))
            .hint("Use up to 48 letters, digits, _ and -."));
        }
        let given = match value {
            Value::Array(items) => {
                items.into_iter().map(text_of).collect::<Option<_>>().map(Given::List)
            }
            one => text_of(one).map(Given::One),
        };
        let wrong =
            || Error::invalid(format!("the parameter {name} must be a text or a list of texts"));
        Ok((name.clone(), given.ok_or_else(wrong)?))
    };
    given.into_iter().map(entry).collect()
}

#[cfg(test)]
mod tests {
    use tabwright_core::Service;

    use super::*;
    use crate::template::tests::values;

    #[test]
    fn a_value_stays_text_in_an_address_and_a_selector() {
        let step = json!({ "do": "wait_for", "url": "${site}/find?q=${q}", "selector": "[title='${q}']", "any": ["text=${q}"] });
        let step: Step = serde_json::from_value(step).unwrap();
        assert_eq!(
            json!(step.arguments(&values(&[("site", "http://a.test"), ("q", "a&b']")]))),
            json!({ "url": "http://a.test/find?q=a%26b%27%5D", "selector": "[title='a\\000026 b\\000027 \\00005d ']", "any": ["text=a&b']"] })
        );
    }

    #[test]
    fn any_damage_to_a_file_gives_a_flow_or_an_error() {
        let tools = Service::catalog(Vec::new());
        let source = json!({ "version": 1, "params": { "a": "x", "b": ["y"] }, "steps": [
            { "do": "navigate", "url": "http://a.test/${a}", "expect": { "url": "/${*}" } },
            { "do": "fill", "value": "${b}", "repeat": "b", "tab": 1, "target": { "role": "textbox", "nth": [1, 2] } },
        ] })
        .to_string();
        let flow = Flow::parse(&source, tools.iter()).unwrap();
        assert_eq!(Flow::parse(&flow.to_json(), tools.iter()).unwrap(), flow);
        let mut rng = fastrand::Rng::with_seed(18);
        let mut refused = 0;
        for _ in 0..2000 {
            let (mut damaged, at) = (source.clone(), rng.usize(..source.len()));
            damaged.replace_range(at..=at, ["", "$", "0", "{", "\"", "é"][rng.usize(..6)]);
            match Flow::parse(&damaged, tools.iter()) {
                Ok(flow) => assert_eq!(flow.listing().len(), 2),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 1000);
    }
}
