//! Sets an attachment up, and keeps the page's state in step with Chrome's events.

use std::sync::Arc;
use std::time::Instant;

use serde::Deserialize;
use serde_json::json;

use super::{Frame, Page, Readiness, State};
use crate::browser::TargetEvent;
use crate::cdp::{Cdp, CdpEvent};
use crate::tab::network::{MAX_BODY_BYTES, MAX_POST_BYTES};
use crate::{Event, Tab};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Page,
    Frame,
    Worker,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Params {
    frame: FrameInfo,
    frame_id: String,
    parent_frame_id: Option<String>,
    url: String,
    reason: String,
    disposition: String,
    navigation_type: String,
    #[serde(rename = "type")]
    kind: String,
    data: serde_json::Value,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FrameInfo {
    id: String,
    parent_id: Option<String>,
    loader_id: String,
    url: String,
    url_fragment: String,
    unreachable_url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameTree {
    frame: FrameInfo,
    #[serde(default)]
    child_frames: Vec<FrameTree>,
}

impl State {
    /// Retires the frames under `id`, and its own document.
    fn retire_frames(&mut self, id: &str) -> Vec<String> {
        let mut gone = vec![id.to_owned()];
        let mut next = 0;
        while let Some(id) = gone.get(next).cloned() {
            if let Some(frame) = self.frames.remove(&id) {
                frame.retire();
            }
            gone.extend(
                self.frames
                    .values()
                    .filter(|frame| frame.parent.as_ref() == Some(&id))
                    .map(|frame| frame.id.clone()),
            );
            next += 1;
        }
        gone
    }
}

impl Page {
    pub(crate) fn start(self: &Arc<Self>, tab: &Arc<Tab>) {
        self.set_up(tab, &self.cdp, Kind::Page);
    }

    /// Nothing is awaited: a target that is held answers only once it runs, and a stuck one never.
    fn set_up(self: &Arc<Self>, tab: &Arc<Tab>, cdp: &Cdp, kind: Kind) {
        let (page, target) = (Arc::downgrade(self), cdp.clone());
        cdp.listen(move |event| {
            if let Some((page, tab)) =
                page.upgrade().and_then(|page| page.tab().ok().map(|tab| (page, tab)))
            {
                page.on_event(&tab, &target, event);
            }
        });
        self.enable(tab, cdp, kind);
    }

    fn enable(self: &Arc<Self>, tab: &Arc<Tab>, cdp: &Cdp, kind: Kind) {
        let Ok(session) = tab.session() else { return };
        cdp.fire(
            "Network.enable",
            json!({ "maxPostDataSize": MAX_POST_BYTES, "maxTotalBufferSize": MAX_BODY_BYTES, "enableDurableMessages": kind == Kind::Page }),
        );
        // A page can tell that `Runtime` is enabled.
        cdp.fire(
            if session.options.stealth { "Console.enable" } else { "Runtime.enable" },
            json!({}),
        );
        cdp.fire(
            "Target.setAutoAttach",
            json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true }),
        );
        if kind != Kind::Worker {
            for domain in ["Page.enable", "Log.enable", "Inspector.enable"] {
                cdp.fire(domain, json!({}));
            }
            if let Some(patterns) = tab.fetch_set_up() {
                cdp.fire("Fetch.enable", patterns);
            }
            tab.send_emulation(cdp, kind == Kind::Page);
            session.service().emit(&Event::TargetAttached { tab, cdp });
            self.learn_frames(cdp);
        }
        cdp.fire("Runtime.runIfWaitingForDebugger", json!({}));
    }

    /// Adds the frames that were there before we listened.
    fn learn_frames(self: &Arc<Self>, cdp: &Cdp) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Reply {
            frame_tree: FrameTree,
        }
        let (page, cdp, reply) =
            (self.clone(), cdp.clone(), cdp.call::<Reply>("Page.getFrameTree", json!({})));
        tokio::spawn(async move {
            let mut trees = Vec::from_iter(reply.await.ok().map(|reply| reply.frame_tree));
            if let Some(tree) = trees.first().filter(|_| page.is_own(&cdp)) {
                page.answered(&tree.frame);
            }
            let mut state = page.state.lock();
            while let Some(FrameTree { frame, child_frames }) = trees.pop() {
                if frame.id == state.main && state.moves == 0 && frame.url.contains("://") {
                    let url = frame.unreachable_url.unwrap_or(frame.url + &frame.url_fragment);
                    page.tab.upgrade().inspect(|tab| tab.set_url(&url));
                }
                if !state.ended && !state.frames.contains_key(&frame.id) {
                    state.frames.insert(
                        frame.id.clone(),
                        Frame::new(Arc::downgrade(&page), &cdp, &frame.id, frame.parent_id),
                    );
                }
                trees.extend(child_frames);
            }
        });
    }

    /// A page that is set up only after its reload has begun does not announce the new document.
    fn answered(self: &Arc<Self>, frame: &FrameInfo) {
        let mut state = self.state.lock();
        let readiness = state.readiness;
        let was_missed = !std::mem::replace(&mut state.has_answered, true)
            && !state.crashed
            && frame.url.len() > 1
            && state.frames.get(&state.main).is_some_and(|main| main.is_retired());
        drop(state);
        if let Some(tab) = self.tab.upgrade().filter(|_| was_missed) {
            self.on_commit(&tab, &self.cdp, Params { frame: frame.clone(), ..Params::default() });
            self.state.lock().readiness = readiness.max(Readiness::Parsed);
            tab.wake_waiters();
        }
    }

    /// Replaces a frame whose document went away with no event to say so.
    pub(super) fn renew(self: &Arc<Self>, frame: &Arc<Frame>) {
        let mut state = self.state.lock();
        if state.frames.get(&frame.id).is_some_and(|known| Arc::ptr_eq(known, frame)) {
            frame.retire();
            state.frames.insert(
                frame.id.clone(),
                Frame::new(Arc::downgrade(self), &frame.cdp, &frame.id, frame.parent.clone()),
            );
        }
    }

    fn on_event(self: &Arc<Self>, tab: &Arc<Tab>, cdp: &Cdp, event: &CdpEvent<'_>) {
        match event.method {
            "Page.screencastFrame" => return tab.on_screencast_frame(cdp, event),
            "Runtime.consoleAPICalled"
            | "Runtime.exceptionThrown"
            | "Log.entryAdded"
            | "Console.messageAdded" => {
                return tab.console.lock().on_event(event);
            }
            "Fetch.requestPaused" => {
                return drop(
                    event
                        .parse()
                        .map(|paused| tokio::spawn(tab.clone().decide(cdp.clone(), paused))),
                );
            }
            "Target.attachedToTarget" | "Target.detachedFromTarget" => {
                self.on_target_event(tab, cdp, event)
            }
            "Page.javascriptDialogOpening" => self.state.lock().dialog = event.parse(),
            "Page.javascriptDialogClosed" => self.state.lock().dialog = None,
            "Page.fileChooserOpened" => self.state.lock().chooser = event.parse(),
            "Inspector.targetCrashed" => self.on_crash(tab, cdp),
            "Inspector.targetReloadedAfterCrash" if self.is_own(cdp) => {
                let mut state = self.state.lock();
                (state.crashed, state.awake_since_use) = (false, None);
                // It had crashed before we attached, so Chrome dropped its set-up.
                if !state.has_answered {
                    state.readiness = Readiness::Committed;
                    drop(state);
                    self.enable(tab, cdp, Kind::Page);
                }
            }
            method if method.starts_with("Network.") => tab.on_network_event(cdp, event),
            method if method.starts_with("Page.") || method.starts_with("Input.") => {
                self.on_page_event(tab, cdp, method, event.parse().unwrap_or_default());
            }
            _ => return,
        }
        tab.wake_waiters();
    }

    fn is_own(&self, cdp: &Cdp) -> bool {
        cdp.session_id() == self.cdp.session_id()
    }

    fn on_crash(&self, tab: &Tab, cdp: &Cdp) {
        if self.is_own(cdp) {
            let mut state = self.state.lock();
            (state.crashed, state.crashes, state.dialog) = (true, state.crashes + 1, None);
            state.frames.values().for_each(|frame| frame.retire());
            drop(state);
            tab.network.lock().abandon(|_| true);
        }
    }

    fn on_target_event(self: &Arc<Self>, tab: &Arc<Tab>, parent: &Cdp, event: &CdpEvent<'_>) {
        let Some(TargetEvent { session_id: Some(session), target_info, .. }) = event.parse() else {
            return;
        };
        let cdp = parent.session(&session);
        let Some(info) = target_info else {
            let mut state = self.state.lock();
            state.frame_targets.retain(|target| target.session_id() != session);
            let gone: Vec<_> =
                state.frames.extract_if(|_, frame| frame.cdp.session_id() == session).collect();
            return gone.iter().for_each(|(_, frame)| frame.retire());
        };
        if info.kind == "iframe" {
            let mut state = self.state.lock();
            let parent =
                info.parent_frame_id.or_else(|| state.frames.get(&info.target_id)?.parent.clone());
            state.retire_frames(&info.target_id);
            // An older Chrome names the parent only in the frame's tree.
            if parent.is_some() {
                state.frames.insert(
                    info.target_id.clone(),
                    Frame::new(Arc::downgrade(self), &cdp, &info.target_id, parent),
                );
            }
            state.frame_targets.push(cdp.clone());
        }
        self.set_up(tab, &cdp, if info.kind == "iframe" { Kind::Frame } else { Kind::Worker });
    }

    fn on_page_event(self: &Arc<Self>, tab: &Arc<Tab>, cdp: &Cdp, method: &str, params: Params) {
        if method == "Page.frameNavigated" {
            return self.on_commit(tab, cdp, params);
        }
        if params.navigation_type == "historyDifferentDocument" {
            tab.console.lock().expect_repeats();
        }
        let mut state = self.state.lock();
        let is_main = params.frame_id == state.main;
        let is_known_here = state
            .frames
            .get(&params.frame_id)
            .is_some_and(|known| known.cdp.session_id() == cdp.session_id());
        match method {
            "Page.frameAttached" if !is_known_here => {
                let frame =
                    Frame::new(Arc::downgrade(self), cdp, &params.frame_id, params.parent_frame_id);
                state.frames.insert(params.frame_id, frame).inspect(|old| old.retire());
            }
            // A swapped frame goes on in another process.
            "Page.frameDetached" if params.reason != "swap" => {
                let gone = state.retire_frames(&params.frame_id);
                state.shown.retain(|id| !gone.contains(id));
                drop(state);
                tab.network.lock().abandon(|entry| gone.contains(&entry.frame_id));
            }
            "Page.frameRequestedNavigation" if params.disposition != "currentTab" => {
                state.popup_requested = (params.disposition != "download").then(Instant::now);
            }
            "Page.frameRequestedNavigation" | "Page.frameStartedNavigating" if is_main => {
                state.navigation_requested = Some(Instant::now())
            }
            "Page.windowOpen" => state.popup_requested = Some(Instant::now()),
            "Page.navigatedWithinDocument" if is_main => {
                (state.moves, state.navigation_requested) = (state.moves + 1, None);
                drop(state);
                self.arrived(tab, &params.url, true);
            }
            "Page.domContentEventFired" if self.is_own(cdp) => {
                state.readiness = state.readiness.max(Readiness::Parsed)
            }
            "Page.loadEventFired" if self.is_own(cdp) => state.readiness = Readiness::Loaded,
            "Page.frameStoppedLoading" if is_main => {
                (state.readiness, state.navigation_requested) = (Readiness::Loaded, None)
            }
            "Input.dragIntercepted" => state.drag = Some(params.data),
            _ => {}
        }
    }

    fn on_commit(self: &Arc<Self>, tab: &Arc<Tab>, cdp: &Cdp, Params { frame, kind, .. }: Params) {
        let is_main = frame.parent_id.is_none() && self.is_own(cdp);
        let restored = kind == "BackForwardCacheRestore";
        let requests = tab.network.lock().count();
        let mut state = self.state.lock();
        let replaced = if is_main {
            std::mem::replace(&mut state.main, frame.id.clone())
        } else {
            frame.id.clone()
        };
        let gone = state.retire_frames(&replaced);
        state.frames.insert(
            frame.id.clone(),
            Frame::new(Arc::downgrade(self), cdp, &frame.id, frame.parent_id),
        );
        if is_main {
            (state.commits, state.moves, state.requests_at_commit) =
                (state.commits + 1, state.moves + 1, requests);
            state.readiness = if restored { Readiness::Loaded } else { Readiness::Committed };
            (state.navigation_requested, state.crashed) = (None, false);
            (state.loader, state.unreachable) =
                (frame.loader_id.clone(), frame.unreachable_url.clone());
            state.shown.clear();
        }
        drop(state);
        tab.network.lock().abandon(|entry| {
            (is_main || gone.contains(&entry.frame_id)) && entry.loader_id != frame.loader_id
        });
        if restored {
            // A page from the cache does not announce its frames again.
            self.targets().iter().for_each(|target| self.learn_frames(target));
        }
        if is_main {
            self.arrived(
                tab,
                &frame.unreachable_url.unwrap_or(frame.url + &frame.url_fragment),
                false,
            );
        }
    }

    fn arrived(&self, tab: &Arc<Tab>, url: &str, same_document: bool) {
        tab.set_url(url);
        if let Ok(session) = tab.session() {
            if !same_document {
                session.save();
            }
            session.service().emit(&Event::Navigated { tab, url, same_document });
        }
    }
}
