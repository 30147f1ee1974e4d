use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{Context, Error, ErrorKind, Result};

/// Lists an adapter's operations. Use it once, in the crate's root.
///
/// Each entry is a doc comment, which agents read to choose an operation, then `read` or `write`, then
/// a function in scope. A `read` operation can send only GET and HEAD. The function `list_issues` is
/// called as `list-issues`.
///
/// The macro also defines `operations()`, which a test gives to the fake host.
#[macro_export]
macro_rules! operations {
    ($($(#[doc = $doc:literal])+ $access:ident $function:ident;)+) => {
        /// The adapter's operations.
        pub fn operations() -> ::std::vec::Vec<$crate::Operation> {
            ::std::vec![$($crate::Operation::$access(stringify!($function), concat!($($doc),+), $function)),+]
        }

        #[cfg(target_arch = "wasm32")]
        const _: () = {
            struct Adapter;
            impl $crate::wasm::Adapter for Adapter {
                fn operations() -> ::std::vec::Vec<$crate::Operation> {
                    operations()
                }
            }
            $crate::wasm::export!(Adapter with_types_in $crate::wasm);
        };
    };
}

/// A function that can be an operation: `fn() -> Result<T>` or `fn(Params) -> Result<T>`.
///
/// `T` is `Serialize`, and `Params` is a struct that derives `Deserialize` and `JsonSchema`.
#[diagnostic::on_unimplemented(
    message = "this function cannot be an operation",
    note = "write `fn() -> Result<T>` or `fn(Params) -> Result<T>`",
    note = "`Params` must derive `Deserialize` and `JsonSchema`, and `T` must derive `Serialize`"
)]
pub trait Handler<Params>: 'static {
    #[doc(hidden)]
    fn schema() -> Value;
    #[doc(hidden)]
    fn run(&self, params: &str) -> Result<String>;
}

impl<F: Fn() -> Result<T> + 'static, T: Serialize> Handler<()> for F {
    fn schema() -> Value {
        json!({"type": "object", "properties": {}, "additionalProperties": false})
    }

    fn run(&self, _: &str) -> Result<String> {
        encode(&self()?)
    }
}

impl<F: Fn(P) -> Result<T> + 'static, P: DeserializeOwned + JsonSchema, T: Serialize> Handler<(P,)>
    for F
{
    fn schema() -> Value {
        let mut settings = SchemaSettings::default();
        settings.inline_subschemas = true;
        settings.meta_schema = None;
        let mut schema = settings.into_generator().into_root_schema_for::<P>();
        schema.remove("title");
        schema.remove("description");
        // serde ignores a misspelt parameter, so the host has to refuse it.
        if schema.get("properties").is_some()
            && ["oneOf", "anyOf"].iter().all(|key| schema.get(*key).is_none())
        {
            schema.ensure_object().entry("additionalProperties").or_insert(false.into());
        }
        schema.to_value()
    }

    fn run(&self, params: &str) -> Result<String> {
        let params = serde_json::from_str(params)
            .map_err(|error| Error::new(ErrorKind::InvalidArguments, error))?;
        encode(&self(params)?)
    }
}

fn encode(result: &impl Serialize) -> Result<String> {
    serde_json::to_string(result).context("the result cannot be written as JSON")
}

type Run = dyn Fn(&str) -> Result<String>;

/// One entry of [`operations!`].
pub struct Operation {
    pub(crate) name: String,
    pub(crate) writes: bool,
    description: &'static str,
    schema: fn() -> Value,
    pub(crate) run: Box<Run>,
}

impl Operation {
    /// An operation that changes nothing on the site.
    pub fn read<P, H: Handler<P>>(name: &str, description: &'static str, handler: H) -> Self {
        Self {
            name: name.trim_start_matches("r#").replace('_', "-"),
            writes: false,
            description,
            schema: H::schema,
            run: Box::new(move |params| handler.run(params)),
        }
    }

    /// An operation that may send the methods that `adapter.toml` lists.
    pub fn write<P>(name: &str, description: &'static str, handler: impl Handler<P>) -> Self {
        Self { writes: true, ..Self::read(name, description, handler) }
    }

    /// The name that `call_site_api` takes.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What an agent is told about it.
    pub fn description(&self) -> &str {
        self.description.trim()
    }

    /// The JSON Schema of its parameters.
    pub fn schema(&self) -> Value {
        (self.schema)()
    }
}

pub(crate) fn find<'a>(operations: &'a [Operation], name: &str) -> Result<&'a Operation> {
    operations
        .iter()
        .find(|operation| operation.name == name)
        .context(format_args!("there is no operation `{name}`"))
}
