//! The `Runtime` domain, and the two others that report console messages.

use crate::base::Error;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::{Code, Result, text};
use crate::cdp::Done;

commands! {
    "Runtime.enable" => Enable {} -> Done;
    /// Deprecated, but its successor is `Runtime.enable`, which a page can notice.
    "Console.enable" => EnableConsole {} -> Done;
    "Log.enable" => EnableLog {} -> Done;
    "Runtime.runIfWaitingForDebugger" => RunIfWaitingForDebugger {} -> Done;
    "Runtime.terminateExecution" => TerminateExecution {} -> Done;
    /// Gives the worlds of that name a function, whose calls come as events.
    "Runtime.addBinding" => AddBinding { name: &'static str, execution_context_name: String } -> Done;
    "Runtime.releaseObjectGroup" => ReleaseObjectGroup { object_group: String } -> Done;
    "Runtime.evaluate" => Evaluate {
        expression: String,
        context_id: Option<i64>,
        object_group: Option<String>,
        await_promise: bool,
        user_gesture: bool,
        repl_mode: bool,
        silent: bool,
        #[serde(rename = "includeCommandLineAPI")]
        include_command_line_api: bool,
        /// In milliseconds.
        timeout: Option<u64>,
    } -> Evaluated;
    "Runtime.callFunctionOn" => CallFunctionOn {
        function_declaration: String,
        object_id: Option<String>,
        execution_context_id: Option<i64>,
        arguments: Vec<CallArgument>,
        object_group: Option<String>,
        await_promise: bool,
        return_by_value: bool,
        user_gesture: bool,
    } -> Evaluated;
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum CallArgument {
    Value(Value),
    ObjectId(String),
}

received! {
    /// From `Log` and from `Console`.
    LogMessage { source: String, level: String, text: String, url: String, line: Option<u64>, timestamp: Option<f64> }
}

events! { ConsoleEvent:
    "Runtime.consoleAPICalled" => ApiCalled {
        #[serde(rename = "type")]
        kind: String,
        args: Vec<RemoteObject>,
        timestamp: Option<f64>,
        stack_trace: Stack,
    }
    "Runtime.exceptionThrown" => ExceptionThrown { timestamp: Option<f64>, exception_details: Box<Exception> }
    "Log.entryAdded" => EntryAdded { entry: LogMessage }
    "Console.messageAdded" => MessageAdded { message: LogMessage }
}

events! { BindingEvent:
    "Runtime.bindingCalled" => Called { name: String, payload: String }
}

/// The reply to `Runtime.evaluate` and its kin.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    pub result: RemoteObject,
    pub exception_details: Option<Exception>,
}

impl Evaluated {
    /// For a script of ours, which should not throw.
    pub fn or_internal(self) -> Result<RemoteObject> {
        self.exception_details
            .map_or(Ok(self.result), |details| Err(Error::internal(details.thrown())))
    }

    /// For a script of the caller's.
    pub fn or_script_error(self) -> Result<RemoteObject> {
        self.exception_details.map_or(Ok(self.result), |details| Err(details.to_script_error()))
    }

    /// A script that did not compile has done nothing, so it is safe to try in another form.
    pub(crate) fn did_not_compile(&self) -> bool {
        self.exception_details.as_ref().is_some_and(|details| {
            details.is_syntax_error() && !details.thrown().contains("\n    at ")
        })
    }
}

/// A value that lives in the page, as Chrome describes it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RemoteObject {
    #[serde(rename = "type")]
    pub kind: String,
    pub subtype: Option<String>,
    pub class_name: Option<String>,
    pub value: Option<Value>,
    pub description: Option<String>,
    pub object_id: Option<String>,
    preview: Option<Preview>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Preview {
    overflow: bool,
    properties: Vec<Property>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Property {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    value: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Exception {
    pub text: String,
    pub exception: Option<RemoteObject>,
    pub(crate) url: String,
    pub line_number: u64,
    pub stack_trace: Option<Stack>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Stack {
    pub call_frames: Vec<CallFrame>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CallFrame {
    pub(crate) url: String,
    pub line_number: u64,
    pub(crate) column_number: u64,
    pub(crate) function_name: String,
}

impl RemoteObject {
    pub fn text(&self) -> String {
        match (&self.value, &self.preview, self.subtype.as_deref()) {
            (Some(Value::String(text)), ..) => text.clone(),
            (Some(value), ..) => value.to_string(),
            (_, Some(preview), None | Some("array")) => {
                let is_array = self.subtype.is_some();
                let item = |Property { name, kind, value }: &Property| {
                    // Chrome cuts the middle out of a long string, and half a secret would not be recognised.
                    let value = match kind.as_str() {
                        "string" if value.contains('…') && value.chars().count() >= 99 => {
                            "(long string)".into()
                        }
                        "string" => text::quote(value),
                        _ => value.clone(),
                    };
                    if is_array { value } else { format!("{name}: {value}") }
                };
                let items: Vec<String> = preview
                    .properties
                    .iter()
                    .map(item)
                    .chain(preview.overflow.then(|| "…".into()))
                    .collect();
                if is_array {
                    format!("[{}]", items.join(", "))
                } else {
                    format!("{{{}}}", items.join(", "))
                }
            }
            (.., Some("null")) => "null".into(),
            _ => self.description.clone().unwrap_or_else(|| self.kind.clone()),
        }
    }
}

impl Exception {
    pub fn is_syntax_error(&self) -> bool {
        self.exception
            .as_ref()
            .is_some_and(|thrown| thrown.class_name.as_deref() == Some("SyntaxError"))
    }

    pub(crate) fn to_script_error(&self) -> Error {
        Error::new(Code::ScriptError, self.thrown()).hint("Correct the script and call again.")
    }
    /// What was thrown, with its stack if it has one.
    pub fn thrown(&self) -> String {
        self.exception.as_ref().map_or_else(|| self.text.clone(), RemoteObject::text)
    }
}
