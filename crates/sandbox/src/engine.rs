//! Compiling components, and calling them in a fresh store.

use std::{
    collections::HashMap,
    io,
    path::PathBuf,
    sync::{Arc, OnceLock},
    thread::{self, Thread},
    time::Duration,
};

use parking_lot::Mutex;
use serde_json::Value;
use wasmtime::{
    Config, Engine, Store, UpdateDeadline,
    component::{Component, HasSelf, Linker},
};

use crate::{
    Error, Failure, Host, Limits, Powers, artifact, bindings,
    cache::Cache,
    call::{Call, MESSAGE_BYTES},
    error::clip,
};

/// The longest that a guest holds an async thread.
const TICK: Duration = Duration::from_millis(2);

/// Compiles and caches adapters. Making one costs nothing: the engine starts with the first [`load`](Self::load).
#[derive(Clone)]
pub struct Sandbox(Arc<Shared>);

struct Shared {
    cache: Cache,
    runtime: OnceLock<Result<Arc<Runtime>, String>>,
    loaded: Mutex<HashMap<String, Arc<Slot>>>,
}

#[derive(Default)]
struct Slot {
    adapter: OnceLock<Adapter>,
    /// Held by the blocking thread, so that a caller who gives up does not cause a second compilation.
    compiling: Mutex<()>,
}

impl Sandbox {
    /// Native code is run from `cache_dir`, so nobody but the user may be able to write there.
    pub fn new(cache_dir: PathBuf) -> Self {
        Self(Arc::new(Shared {
            cache: Cache(cache_dir),
            runtime: OnceLock::new(),
            loaded: Mutex::default(),
        }))
    }

    /// The adapter whose content has this [`hash`](artifact::hash): from memory, from the cache, or newly compiled.
    ///
    /// `read` is called, on a blocking thread, only if it is not in memory.
    pub async fn load(
        &self,
        hash: &str,
        read: impl FnOnce() -> io::Result<Vec<u8>> + Send + 'static,
    ) -> Result<Adapter, Error> {
        let slot = Arc::clone(self.0.loaded.lock().entry(hash.to_owned()).or_default());
        if let Some(adapter) = slot.adapter.get() {
            return Ok(adapter.clone());
        }
        let (shared, hash) = (Arc::clone(&self.0), hash.to_owned());
        let work = tokio::task::spawn_blocking(move || {
            let _compiling = slot.compiling.lock();
            if let Some(adapter) = slot.adapter.get() {
                return Ok(adapter.clone());
            }
            let bytes = read()
                .map_err(|error| Error::Engine(format!("cannot read the adapter: {error}")))?;
            let adapter = shared.prepare(&hash, &bytes)?;
            Ok(slot.adapter.get_or_init(|| adapter).clone())
        });
        work.await
            .map_err(|error| Error::Engine(format!("the adapter did not compile: {error}")))?
    }

    /// Drops, from memory and from the cache, each adapter whose hash `keep` refuses.
    pub fn retain(&self, keep: impl Fn(&str) -> bool) {
        self.0.loaded.lock().retain(|hash, _| keep(hash));
        self.0.cache.retain(&keep);
    }
}

impl Shared {
    fn prepare(&self, hash: &str, bytes: &[u8]) -> Result<Adapter, Error> {
        if artifact::hash(bytes) != hash {
            return Err(Error::Changed);
        }
        artifact::inspect(bytes)?;
        let start = || {
            Runtime::start().map_err(|error| format!("the WASM engine did not start: {error:#}"))
        };
        let runtime = self.runtime.get_or_init(start).clone().map_err(Error::Engine)?;
        let engine = runtime.linker.engine();
        let explain = |error: wasmtime::Error| clip(&format!("{error:#}"), MESSAGE_BYTES);

        let cached = self.cache.read(engine, hash);
        let stale = cached.is_none();
        let component = match cached {
            Some(component) => component,
            None => Component::new(engine, bytes)
                .map_err(|error| Error::NotComponent(explain(error)))?,
        };
        let pre = runtime.linker.instantiate_pre(&component).and_then(bindings::AdapterPre::new);
        let pre = pre.map_err(|error| Error::NotAdapter(explain(error)))?;
        if stale && let Err(error) = self.cache.write(hash, &component) {
            tracing::warn!(
                "cannot cache a compiled adapter in {}: {error}",
                self.cache.0.display()
            );
        }
        Ok(Adapter { pre, runtime })
    }
}

struct Runtime {
    linker: Linker<Call>,
    /// Each running call holds a clone. The clock sleeps while there is none.
    running: Arc<()>,
    clock: Thread,
}

impl Runtime {
    fn start() -> wasmtime::Result<Arc<Self>> {
        let engine =
            Engine::new(Config::new().epoch_interruption(true).wasm_backtrace_max_frames(None))?;
        let mut linker = Linker::new(&engine);
        bindings::Adapter::add_to_linker::<_, HasSelf<_>>(&mut linker, |call| call)?;

        let running = Arc::new(());
        let holders = Arc::downgrade(&running);
        let clock = thread::Builder::new().name("wasm-clock".into()).spawn(move || {
            loop {
                match holders.strong_count() {
                    0 => return,
                    1 => thread::park(),
                    _ => {
                        thread::sleep(TICK);
                        engine.increment_epoch();
                    }
                }
            }
        })?;
        Ok(Arc::new(Self { linker, running, clock: clock.thread().clone() }))
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        drop(std::mem::take(&mut self.running));
        self.clock.unpark();
    }
}

/// An operation, as the adapter describes it.
#[derive(Clone, Debug)]
pub struct Operation {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub params: Value,
    pub writes: bool,
}

/// How a call ended, and what it logged on the way.
#[derive(Debug)]
pub struct Outcome {
    pub result: Result<Value, Error>,
    pub log: Vec<String>,
}

/// A compiled adapter. Calls share nothing, and dropping a call's future stops the guest.
#[derive(Clone)]
pub struct Adapter {
    pre: bindings::AdapterPre<Call>,
    runtime: Arc<Runtime>,
}

impl Adapter {
    /// Asks the adapter for its operations. It has no power meanwhile, so this is safe before consent.
    pub async fn describe(&self, limits: Limits) -> Result<Vec<Operation>, Error> {
        let mut store = self.store(Call::new(None, Powers::default(), limits));
        let described = self.run(limits, async {
            let instance = self.pre.instantiate_async(&mut store).await?;
            instance.tabwright_adapter_operations().call_describe(&mut store).await
        });
        let described = described.await?;
        let bytes: usize =
            described.iter().map(|op| op.name.len() + op.description.len() + op.params.len()).sum();
        if bytes > limits.output {
            return Err(Error::Output(limits.output));
        }
        let operations = described.into_iter().map(|op| {
            let params = serde_json::from_str(&op.params).map_err(|error| {
                Error::NotAdapter(format!(
                    "the schema of `{}` is not JSON: {error}",
                    clip(&op.name, 100)
                ))
            })?;
            Ok(Operation { name: op.name, description: op.description, params, writes: op.writes })
        });
        operations.collect()
    }

    pub async fn call(
        &self,
        name: &str,
        params: &Value,
        host: Arc<dyn Host>,
        powers: Powers,
        limits: Limits,
    ) -> Outcome {
        let mut store = self.store(Call::new(Some(host), powers, limits));
        let params = params.to_string();
        let returned = self.run(limits, async {
            let instance = self.pre.instantiate_async(&mut store).await?;
            instance.tabwright_adapter_operations().call_call(&mut store, name, &params).await
        });
        let result = returned.await.and_then(|returned| match returned {
            Ok(json) if json.len() > limits.output => Err(Error::Output(limits.output)),
            Ok(json) => serde_json::from_str(&json).map_err(Error::BadResult),
            Err(Failure { code, message, hint }) => Err(Error::Failed(Failure {
                code: clip(&code, 40),
                message: clip(&message, MESSAGE_BYTES),
                hint: hint.map(|hint| clip(&hint, MESSAGE_BYTES)),
            })),
        });
        Outcome { result, log: store.into_data().into_log() }
    }

    fn store(&self, call: Call) -> Store<Call> {
        let mut store = Store::new(self.pre.engine(), call);
        store.limiter(|call| &mut call.meter);
        store.set_epoch_deadline(1);
        // Unlike wasmtime's own yield, tokio's lets the thread serve timers and sockets before it returns.
        store.epoch_deadline_callback(|_| {
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        store
    }

    async fn run<T>(
        &self,
        limits: Limits,
        guest: impl Future<Output = wasmtime::Result<T>>,
    ) -> Result<T, Error> {
        let _running = Arc::clone(&self.runtime.running);
        self.runtime.clock.unpark();
        tokio::time::timeout(limits.time, guest)
            .await
            .map_err(|_| Error::Time(limits.time))?
            .map_err(Error::from_trap)
    }
}
