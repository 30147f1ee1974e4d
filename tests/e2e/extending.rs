//! What core gives an extension: step events, outcomes, hooks and worlds. The service runs in the test's own process.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tabwright_core::base::CallId;
use tabwright_core::page::{Confirmation, Deed, Locator, Obstacle, Refusal};
use tabwright_core::pipeline::{CallHook, NoArgs, NoPeer, Reason, StepEvent, StepKind};
use tabwright_core::{
    Call, Caller, Code, Error, Extension, Home, Hosting, Output, Redactor, Reply, Result, Service,
    Session, Tool,
};
use tabwright_tests::{PersonsChrome, RUNTIME, Response, Rig, Site, assert_has, assert_lacks};
use tokio::sync::broadcast;

const SECRET: &str = "hunter2";
const PAGE: &str = r#"<ul>
  <li>Ada hunter2 <button data-testid=remove onclick="this.closest('li').remove(); fetch('/missing')">Remove</button>
  <li>Grace <button disabled id=kept>Remove</button></ul>
  <iframe title=Billing src=$OTHER/frame></iframe><script>own = 1</script>"#;

/// Hides one word, refuses `hover`, and notes which calls it began and ended.
#[derive(Default)]
struct Probe {
    hooks: Mutex<Vec<(CallId, &'static str, Option<Code>)>>,
}

#[async_trait]
impl Extension for Probe {
    fn tools(self: Arc<Self>) -> Vec<Tool> {
        vec![Tool::new("probe", "", probe).on_tab(), Tool::new("delegate", "", delegate)]
    }

    async fn before_call(&self, call: &Call) -> Result<()> {
        if call.tool().name == "hover" {
            Err(Error::new(Code::PermissionDenied, "not today"))
        } else {
            Ok(())
        }
    }

    fn begin_call(self: Arc<Self>, call: &Call) -> Option<Box<dyn CallHook>> {
        self.hooks.lock().push((call.id(), "began", None));
        Some(Box::new(move |call: &Call, failure| {
            self.hooks.lock().push((call.id(), "ended", failure))
        }))
    }

    fn redactor(self: Arc<Self>) -> Option<Arc<dyn Redactor>> {
        Some(self)
    }
}

impl Redactor for Probe {
    fn active(&self, _: Option<&Session>) -> bool {
        true
    }

    fn find(&self, _: Option<&Session>, text: &str) -> Vec<(Range<usize>, String)> {
        text.match_indices(SECRET)
            .map(|(at, _)| (at..at + SECRET.len(), "[hidden]".into()))
            .collect()
    }
}

async fn probe(call: Call, _: NoArgs) -> Result<Reply> {
    let world = call.page().await?.isolated_world("probe", None).await?;
    let seen = world.call(
        "(tag) => [typeof own, document.querySelectorAll(tag).length]",
        vec!["li".into()],
        Duration::from_secs(30),
    );
    call.warn("First.");
    call.add_meta("_warning", "Second.");
    Ok(Reply::data(seen.await?.or_internal()?.value).meta("_warning", "Third."))
}

async fn delegate(call: Call, _: NoArgs) -> Result<Reply> {
    Ok(Reply::finished(call.nested("get", json!({ "what": "url" })).await))
}

struct Scene {
    service: Arc<Service>,
    probe: Arc<Probe>,
    steps: broadcast::Receiver<Arc<StepEvent>>,
    _parts: (PersonsChrome, Site, Rig),
}

impl Scene {
    fn new() -> Self {
        let (rig, probe) = (Rig::new(), Arc::new(Probe::default()));
        let site =
            Site::new().with_page("/", PAGE).with("/frame", Response::page("<button>Pay</button>"));
        let (chrome, url) = (PersonsChrome::start(&rig, "about:blank", None), site.url("/"));
        let service =
            Service::new(Home::at(rig.home()).unwrap(), Hosting::Throwaway, vec![probe.clone()]);
        let (steps, port) = (service.step_events(), chrome.port);
        let mut scene = Self { service, probe, steps, _parts: (chrome, site, rig) };
        assert!(scene.call("attach_session", json!({ "debug_port": port })).error.is_none());
        assert!(scene.call("navigate", json!({ "url": url })).error.is_none());
        scene.take_steps();
        scene.probe.hooks.lock().clear();
        scene
    }

    fn call(&self, tool: &str, args: Value) -> Output {
        let caller = Arc::new(Caller::here("test".into(), false));
        RUNTIME.block_on(self.service.call(
            tool,
            args,
            caller,
            Arc::new(NoPeer),
            Default::default(),
        ))
    }

    fn take_steps(&mut self) -> Vec<Arc<StepEvent>> {
        std::iter::from_fn(|| self.steps.try_recv().ok()).collect()
    }

    fn click_locator(&mut self, selector: &str) -> Locator {
        self.call("click", json!({ "selector": selector }));
        let steps = self.take_steps();
        let StepKind::Ended { outcome: Some(outcome), .. } = &steps.last().unwrap().kind else {
            panic!("{steps:#?}")
        };
        *outcome.deed.target().unwrap().locator.clone().unwrap()
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        RUNTIME.block_on(self.service.stop());
    }
}

#[test]
fn an_actions_steps_share_a_call_id_and_are_redacted() {
    let mut scene = Scene::new();
    scene.call("click", json!({ "selector": "[data-testid]" }));
    let steps = scene.take_steps();
    let [began, input, ended] = &steps[..] else { panic!("{steps:#?}") };
    assert!(matches!(began.kind, StepKind::Began { tool: "click", parent: None, .. }));
    assert!(matches!(input.kind, StepKind::Input(tabwright_core::Input::Click { .. })));
    assert!(
        steps
            .iter()
            .all(|step| step.call == began.call && step.tab == began.tab && step.session.is_some())
    );
    let StepKind::Ended { outcome: Some(outcome), error: None, .. } = &ended.kind else {
        panic!("{ended:#?}")
    };
    assert!(matches!(&outcome.deed, Deed::Clicked { target, .. } if target.name == "Remove"));
    assert_eq!(outcome.confirmation, Confirmation::Confirmed);
    assert_eq!(outcome.failed_requests[0].status, Some(404));
    assert_has!(format!("{steps:?}"), "Ada [hidden]");
    assert_lacks!(format!("{steps:?}"), SECRET);
}

#[test]
fn a_locator_describes_the_element_as_it_was_and_survives_json() {
    let mut scene = Scene::new();
    let removed = scene.click_locator("[data-testid]");
    assert_eq!(
        (&*removed.element.role, &*removed.element.name, removed.frames.len()),
        ("button", "Remove", 0)
    );
    assert_eq!(removed.element.attributes["data-testid"], "remove");
    assert_has!(removed.element.context.text, "Ada");
    let framed = scene.click_locator("text=Pay");
    assert_eq!((&*framed.frames[0].name, &*framed.element.name), ("Billing", "Pay"));
    assert_eq!(serde_json::from_value::<Locator>(json!(framed)).unwrap(), framed);
}

#[test]
fn a_refusal_has_a_typed_reason() {
    let mut scene = Scene::new();
    scene.call("click", json!({ "selector": "#kept", "timeout_ms": 2000 }));
    let steps = scene.take_steps();
    let StepKind::Ended { reason: Some(reason), .. } = &steps.last().unwrap().kind else {
        panic!("{steps:#?}")
    };
    assert!(
        matches!(**reason, Reason::Page(Refusal::Obstructed { obstacle: Obstacle::Disabled, .. })),
        "{reason:?}"
    );
}

#[test]
fn a_hook_ends_once_for_each_call_that_began_it_and_never_for_a_refused_one() {
    let scene = Scene::new();
    assert_eq!(
        scene.call("hover", json!({ "selector": "ul" })).error.unwrap().code,
        Code::PermissionDenied
    );
    assert_eq!(
        scene.call("click", json!({ "selectr": "ul" })).error.unwrap().code,
        Code::InvalidArguments
    );
    assert_eq!(*scene.probe.hooks.lock(), []);
    scene.call("click", json!({ "selector": "e999999" }));
    let hooks = scene.probe.hooks.lock().clone();
    assert_eq!(hooks, [(hooks[0].0, "began", None), (hooks[0].0, "ended", Some(Code::StaleRef))]);
}

#[test]
fn a_nested_call_names_its_parent() {
    let mut scene = Scene::new();
    assert_has!(scene.call("delegate", json!({})).value(), "127.0.0.1");
    let steps = scene.take_steps();
    assert!(
        matches!(steps[1].kind, StepKind::Began { tool: "get", parent, .. } if parent == Some(steps[0].call))
    );
    assert_ne!(steps[0].call, steps[1].call);
}

#[test]
fn a_world_shares_only_the_document_and_warnings_add_up() {
    let output = Scene::new().call("probe", json!({}));
    assert_eq!(output.value(), json!(["undefined", 2]));
    assert_eq!(output.meta["_warning"], "First. Second. Third.");
}
