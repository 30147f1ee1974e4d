//! A host for `cargo test`: no browser, no WASM target.
//!
//! It refuses a write from a `read` operation, as the sandbox does. It does not read `adapter.toml`;
//! `tabwright adapter test` checks the powers declared there.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use crate::{
    Operation, Result, Value, bail,
    http::{Request, Response},
    operation::find,
};

#[derive(Default)]
struct State {
    replies: HashMap<String, Vec<Response>>,
    page: HashMap<String, Vec<String>>,
    /// By selector and name.
    attributes: HashMap<(String, String), Vec<String>>,
    credentials: Vec<String>,
    store: HashMap<String, String>,
    now: u64,
    requests: Vec<Request>,
    log: Vec<String>,
    read_only: bool,
}

thread_local! {
    static CURRENT: RefCell<Option<Rc<RefCell<State>>>> = const { RefCell::new(None) };
}

/// Answers an adapter's calls on this thread with what the test set up.
pub struct FakeHost {
    operations: Vec<Operation>,
    state: Rc<RefCell<State>>,
}

impl FakeHost {
    /// Takes the `operations()` that `operations!` defines. From here on, a test may also call its functions directly.
    pub fn new(operations: Vec<Operation>) -> Self {
        let state = Rc::default();
        CURRENT.set(Some(Rc::clone(&state)));
        Self { operations, state }
    }

    /// Answers a request such as `"GET /api/items?page=2"`. Without a query, it matches any query.
    ///
    /// Several replies to one request are given in order, and the last one repeats.
    pub fn reply(&self, request: &str, response: Response) -> &Self {
        self.state.borrow_mut().replies.entry(request.to_owned()).or_default().push(response);
        self
    }

    /// Puts an element that matches `selector` on the page.
    pub fn element(&self, selector: &str, text: &str) -> &Self {
        self.state.borrow_mut().page.entry(selector.to_owned()).or_default().push(text.to_owned());
        self
    }

    /// Puts an element that matches `selector` and has this attribute on the page.
    pub fn attribute(&self, selector: &str, name: &str, value: &str) -> &Self {
        self.state
            .borrow_mut()
            .attributes
            .entry((selector.into(), name.into()))
            .or_default()
            .push(value.into());
        self
    }

    /// Makes a credential known. Its placeholder is `<NAME>`.
    pub fn credential(&self, name: &str) -> &Self {
        self.state.borrow_mut().credentials.push(name.to_owned());
        self
    }

    /// Sets the clock, which starts at 0 and stands still.
    pub fn set_now(&self, unix_ms: u64) -> &Self {
        self.state.borrow_mut().now = unix_ms;
        self
    }

    /// Calls an operation as `call_site_api` would.
    pub fn call(&self, name: &str, params: Value) -> Result<Value> {
        let operation = find(&self.operations, name)?;
        let schema = operation.schema();
        let unknown = |key: &&String| {
            schema["additionalProperties"] == false && schema["properties"].get(key).is_none()
        };
        if let Some(key) = params.as_object().and_then(|params| params.keys().find(unknown)) {
            bail!(InvalidArguments, "`{name}` has no parameter `{key}`");
        }
        CURRENT.set(Some(Rc::clone(&self.state)));
        self.state.borrow_mut().read_only = !operation.writes;
        let result = (operation.run)(&params.to_string());
        self.state.borrow_mut().read_only = false;
        Ok(serde_json::from_str(&result?)?)
    }

    /// The requests sent so far.
    pub fn requests(&self) -> Vec<Request> {
        self.state.borrow().requests.clone()
    }

    /// The lines logged so far.
    pub fn log(&self) -> Vec<String> {
        self.state.borrow().log.clone()
    }
}

/// The native twin of the WIT interface `host`.
pub(crate) mod host {
    use super::{CURRENT, Request, Response, State};
    use crate::{Context, Result, bail};

    fn with<T>(action: impl FnOnce(&mut State) -> T) -> T {
        let state = CURRENT
            .with_borrow(Clone::clone)
            .expect("outside the sandbox, make a `FakeHost` first");
        action(&mut state.borrow_mut())
    }

    pub fn send(request: Request) -> Result<Response> {
        with(|state| {
            let exact = format!("{} {}", request.method, request.url);
            // The sandbox ends the call, so this must not be an error that the adapter can swallow.
            let reads = matches!(request.method.as_str(), "GET" | "HEAD");
            assert!(
                reads || !state.read_only,
                "a `read` operation sent {exact}; list it as `write`"
            );
            state.requests.push(request.clone());

            let any_query = exact.split('?').next().unwrap_or(&exact);
            let key = if state.replies.contains_key(&exact) { &exact } else { any_query };
            let replies = state
                .replies
                .get_mut(key)
                .context(format_args!("the fake host has no reply for `{exact}`"))?;
            let mut response =
                if replies.len() > 1 { replies.remove(0) } else { replies[0].clone() };
            if response.url.is_empty() {
                response.url = request.url;
            }
            Ok(response)
        })
    }

    pub fn credential(name: &str) -> Result<String> {
        if !with(|state| state.credentials.iter().any(|known| known == name)) {
            bail!(CredentialMissing, "the fake host has no credential `{name}`");
        }
        Ok(format!("<{name}>"))
    }

    pub fn page_text(selector: &str) -> Result<Vec<String>> {
        Ok(with(|state| state.page.get(selector).cloned().unwrap_or_default()))
    }

    pub fn page_attr(selector: &str, name: &str) -> Result<Vec<String>> {
        Ok(with(|state| {
            state.attributes.get(&(selector.into(), name.into())).cloned().unwrap_or_default()
        }))
    }

    pub fn kv_get(key: &str) -> Result<Option<String>> {
        Ok(with(|state| state.store.get(key).cloned()))
    }

    pub fn kv_set(key: &str, value: Option<&str>) -> Result<()> {
        with(|state| match value {
            Some(value) => state.store.insert(key.to_owned(), value.to_owned()),
            None => state.store.remove(key),
        });
        Ok(())
    }

    pub fn log(message: &str) {
        // The test harness shows this when the test fails.
        eprintln!("{message}");
        with(|state| state.log.push(message.to_owned()));
    }

    pub fn now() -> u64 {
        with(|state| state.now)
    }
}
