//! Sets an attachment up, and keeps the page's state in step with Chrome's events.

use super::super::{FileChooser, State};
use std::sync::Arc;

use crate::base::LogFailure;
use crate::cdp::page::{self, FrameInfo};
use crate::cdp::{self, Cdp, CdpEvent, runtime, target};
use crate::page::navigation::state::Commit;
use crate::page::person::Sighting;
use crate::page::settle::event::{ActivityEvent, RequestKind};
use crate::page::{Dialog, Frame, Page, PageEvent, Readiness};

/// Chrome keeps this much of a tab's replies for us, through navigations too.
const MAX_BODY_BYTES: usize = 32 << 20;
const MAX_POST_BYTES: usize = 64 * 1024;

const PLANT_HOOKS: &str = include_str!("../../../bundles/page-hooks.js");

#[derive(Clone, Copy, PartialEq)]
enum TargetKind {
    Page,
    Frame,
    Worker,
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
            let children = self.frames.values().filter(|frame| frame.parent.as_ref() == Some(&id));
            gone.extend(children.map(|frame| frame.id.clone()));
            next += 1;
        }
        gone
    }

    /// Chrome says nothing of the sessions that end with the one that announced them.
    fn drop_target(&mut self, session_id: &str) {
        self.frame_targets.retain(|(target, _)| target.session_id() != session_id);
        let gone = self.frames.extract_if(|_, frame| frame.cdp.session_id() == session_id);
        gone.for_each(|(_, frame)| frame.retire());
        while let Some((inner, _)) =
            self.frame_targets.iter().find(|(_, announcer)| announcer == session_id).cloned()
        {
            self.drop_target(inner.session_id());
            inner.forget();
        }
    }

    /// Returns the frame that had this id before.
    fn add_frame(
        &mut self,
        page: &Arc<Page>,
        cdp: &Cdp,
        id: &str,
        parent: Option<String>,
    ) -> Option<Arc<Frame>> {
        self.frames.insert(id.into(), Frame::new(Arc::downgrade(page), cdp, id, parent))
    }
}

impl Page {
    pub(crate) fn start(self: &Arc<Self>) {
        self.set_up(&self.cdp, TargetKind::Page);
    }

    /// Nothing is awaited: a target that is held answers only once it runs, and a stuck one never.
    fn set_up(self: &Arc<Self>, cdp: &Cdp, kind: TargetKind) {
        let (page, target) = (Arc::downgrade(self), cdp.clone());
        cdp.listen(move |event| page.upgrade().map_or((), |page| page.on_event(&target, event)));
        self.enable(cdp, kind);
    }

    fn enable(self: &Arc<Self>, cdp: &Cdp, kind: TargetKind) {
        let Some(owner) = self.owner() else { return };
        cdp.post(cdp::network::Enable {
            max_post_data_size: Some(MAX_POST_BYTES),
            max_total_buffer_size: Some(MAX_BODY_BYTES),
            enable_durable_messages: Some(kind == TargetKind::Page),
        });
        // A page can tell that `Runtime` is enabled.
        match self.settings.is_stealthy {
            true => cdp.post(runtime::EnableConsole {}),
            false => cdp.post(runtime::Enable {}),
        }
        cdp.post(target::SetAutoAttach::holding(None));
        if kind != TargetKind::Worker {
            cdp.post(page::Enable {});
            if self.settings.is_unattended {
                cdp.post(page::SetInterceptFileChooserDialog { enabled: true });
            }
            cdp.post(runtime::EnableLog {});
            cdp.post(page::EnableInspector {});
            if !self.hooks_token.is_empty() {
                cdp.post(page::AddScriptToEvaluateOnNewDocument {
                    source: format!(
                        "{PLANT_HOOKS}('{}', {})",
                        self.hooks_token, self.settings.is_unattended
                    ),
                    run_immediately: Some(true),
                    world_name: None,
                });
            }
            owner.prepare_target(cdp, kind == TargetKind::Page);
            self.learn_frames(cdp);
        }
        cdp.post(runtime::RunIfWaitingForDebugger {});
    }

    /// Adds the frames that were there before we listened.
    fn learn_frames(self: &Arc<Self>, cdp: &Cdp) {
        let (page, cdp, reply) = (self.clone(), cdp.clone(), cdp.send(page::GetFrameTree {}));
        tokio::spawn(async move {
            let Some(page::WholeTree { frame_tree }) = reply.await.or_log("list a page's frames")
            else {
                return;
            };
            if page.is_own(&cdp) {
                page.answered(&frame_tree.frame);
            }
            let (mut trees, mut state) = (vec![frame_tree], page.state.lock());
            while let Some(page::FrameTree { frame, child_frames }) = trees.pop() {
                let has_moved = state.activity.navigation.moves > 0;
                if frame.id == state.main() && !has_moved && frame.url.contains("://") {
                    page.tell_owner(PageEvent::AddressLearned(&frame.address()));
                }
                if !state.ended && !state.frames.contains_key(&frame.id) {
                    state.add_frame(&page, &cdp, &frame.id, frame.parent_id);
                }
                trees.extend(child_frames);
            }
        });
    }

    /// A page that is set up only after its reload has begun does not announce the new document.
    fn answered(self: &Arc<Self>, frame: &FrameInfo) {
        let mut state = self.state.lock();
        let readiness = state.activity.navigation.readiness;
        let was_missed = !std::mem::replace(&mut state.has_answered, true)
            && !state.crashed
            && frame.url.len() > 1
            && state.frames.get(state.main()).is_some_and(|main| main.is_retired());
        drop(state);
        if was_missed {
            self.on_commit(&self.cdp, frame.clone(), false);
            self.record(ActivityEvent::Reached(readiness.max(Readiness::Parsed)));
        }
    }

    /// Replaces a frame whose document went away with no event to say so.
    pub(super) fn renew(self: &Arc<Self>, frame: &Arc<Frame>) {
        let mut state = self.state.lock();
        if state.frames.get(&frame.id).is_some_and(|known| Arc::ptr_eq(known, frame)) {
            frame.retire();
            state.add_frame(self, &frame.cdp, &frame.id, frame.parent.clone());
        }
    }

    fn is_own(&self, cdp: &Cdp) -> bool {
        cdp.session_id() == self.cdp.session_id()
    }

    fn on_event(self: &Arc<Self>, cdp: &Cdp, event: &CdpEvent<'_>) {
        if let Some(event) = event.decode() {
            let sign = ActivityEvent::of_network(&event);
            if let Some(ActivityEvent::RequestSent(sent)) = &sign
                && sent.kind == RequestKind::Document
            {
                self.on_document_request(&sent.url);
            }
            // The owner's log comes first, so that an action which this wakes finds the request there.
            self.tell_owner(PageEvent::Network(cdp, Box::new(event)));
            sign.into_iter().for_each(|sign| self.record(sign));
        } else if let Some(event) = event.decode() {
            self.on_page_event(cdp, event);
            self.changes.notify();
        } else if let Some(event) = event.decode() {
            self.on_target_event(cdp, event);
            self.changes.notify();
        } else if let Some(event) = event.decode() {
            self.tell_owner(PageEvent::Console(cdp, event));
        } else if let Some(event) = event.decode() {
            self.tell_owner(PageEvent::Screencast(cdp, event));
        } else if let Some(paused) = event.decode() {
            self.tell_owner(PageEvent::RequestPaused(
                cdp,
                paused,
                event.parse().unwrap_or_default(),
            ));
        } else if let Some(cdp::input::Event::DragIntercepted { data }) = event.decode() {
            self.state.lock().drag = Some(data);
        } else if let Some(event) = event.decode() {
            self.record(match event {
                cdp::network::SocketEvent::FrameSent {} => ActivityEvent::SocketMessageSent,
                cdp::network::SocketEvent::FrameReceived {} => ActivityEvent::SocketMessageCame,
            });
        } else if let Some(event) = event.decode() {
            self.tell_owner(PageEvent::AuthRequired(cdp, event));
        } else if let Some(event) = event.decode() {
            self.tell_owner(PageEvent::BadCertificate(cdp, event));
        } else if let Some(sighting) = event.decode().and_then(|event| self.sighting_in(event)) {
            self.tell_owner(PageEvent::ByHand(sighting));
        }
    }

    fn on_target_event(self: &Arc<Self>, parent: &Cdp, event: target::Event) {
        match event {
            target::Event::Detached { session_id, .. } => {
                self.state.lock().drop_target(&session_id)
            }
            target::Event::Attached { session_id, target_info: info, .. }
                if info.kind == "iframe" =>
            {
                let (cdp, mut state) = (parent.session(&session_id), self.state.lock());
                let announcer = parent.session_id().to_owned();
                let parent = info
                    .parent_frame_id
                    .or_else(|| state.frames.get(&info.target_id)?.parent.clone());
                state.retire_frames(&info.target_id);
                // An older Chrome names the parent only in the frame's tree.
                if parent.is_some() {
                    state.add_frame(self, &cdp, &info.target_id, parent);
                }
                state.frame_targets.push((cdp.clone(), announcer));
                drop(state);
                self.set_up(&cdp, TargetKind::Frame);
            }
            target::Event::Attached { session_id, .. } => {
                self.set_up(&parent.session(&session_id), TargetKind::Worker)
            }
            _ => {}
        }
    }

    fn on_page_event(self: &Arc<Self>, cdp: &Cdp, event: page::Event) {
        use page::Event::*;
        match event {
            FrameAttached { frame_id, parent_frame_id } => {
                let mut state = self.state.lock();
                let is_here = |known: &Arc<Frame>| known.cdp.session_id() == cdp.session_id();
                if !state.frames.get(&frame_id).is_some_and(is_here) {
                    state
                        .add_frame(self, cdp, &frame_id, parent_frame_id)
                        .inspect(|old| old.retire());
                }
            }
            // A swapped frame goes on in another process.
            FrameDetached { reason, .. } if reason == "swap" => {}
            FrameDetached { frame_id, .. } => {
                let mut state = self.state.lock();
                let gone = state.retire_frames(&frame_id);
                state.shown.retain(|id| !gone.contains(id));
                drop(state);
                self.tell_owner(PageEvent::DocumentsGone(&|frame, _| {
                    gone.iter().any(|id| id == frame)
                }));
                self.record(ActivityEvent::FramesRemoved(gone));
            }
            FrameRequestedNavigation { frame_id, disposition } => {
                let mut state = self.state.lock();
                state.asked_to_navigate |= frame_id == state.main() && disposition == "currentTab";
                drop(state);
                self.record(match disposition.as_str() {
                    "currentTab" => ActivityEvent::NavigationRequested { frame_id },
                    "download" => ActivityEvent::DownloadsRequested(1),
                    _ => ActivityEvent::PopupRequested,
                })
            }
            FrameStartedNavigating { frame_id, navigation_type, url } => {
                let mut state = self.state.lock();
                let is_from_outside =
                    frame_id == state.main() && !std::mem::take(&mut state.asked_to_navigate);
                drop(state);
                if is_from_outside {
                    self.tell_owner(PageEvent::ByHand(Sighting::navigation(&navigation_type, url)));
                }
                if navigation_type == "historyDifferentDocument" {
                    self.tell_owner(PageEvent::TraversingHistory);
                }
                self.record(ActivityEvent::NavigationRequested { frame_id });
            }
            FrameNavigated { frame, kind } => {
                self.on_commit(cdp, frame, kind == "BackForwardCacheRestore")
            }
            NavigatedWithinDocument { frame_id, url } => {
                if frame_id == self.state.lock().main() {
                    self.tell_owner(PageEvent::Navigated { url: &url, same_document: true });
                }
                self.record(ActivityEvent::MovedWithinDocument { frame_id });
            }
            FrameStoppedLoading { frame_id } => {
                self.record(ActivityEvent::StoppedLoading { frame_id })
            }
            WindowOpen {} => self.record(ActivityEvent::PopupRequested),
            DialogOpening { kind, message, default_prompt } => {
                self.state.lock().dialog = Some(Dialog { default_prompt, kind, message })
            }
            DialogClosed { result: accepted, user_input: text } => {
                let closed = self.state.lock().dialog.take();
                if let Some(Dialog { kind, .. }) = closed {
                    self.tell_owner(PageEvent::ByHand(Sighting::Answer { kind, accepted, text }));
                }
            }
            FileChooserOpened { frame_id, mode, backend_node_id: input } => {
                let takes_several = mode == "selectMultiple";
                self.state.lock().chooser = Some(FileChooser { frame_id, takes_several, input });
            }
            // The others are of interest only for the page itself, and not for a cross-site frame.
            _ if !self.is_own(cdp) => {}
            DomContentEventFired {} => self.record(ActivityEvent::Reached(Readiness::Parsed)),
            LoadEventFired {} => self.record(ActivityEvent::Reached(Readiness::Loaded)),
            Crashed {} => self.on_crash(),
            ReloadedAfterCrash {} => self.on_revival(),
        }
    }

    fn on_crash(&self) {
        let mut state = self.state.lock();
        (state.crashed, state.crashes, state.dialog) = (true, state.crashes + 1, None);
        state.frames.values().for_each(|frame| frame.retire());
        drop(state);
        self.tell_owner(PageEvent::DocumentsGone(&|_, _| true));
        self.record(ActivityEvent::Crashed);
    }

    fn on_revival(self: &Arc<Self>) {
        self.tell_owner(PageEvent::Revived);
        let mut state = self.state.lock();
        state.crashed = false;
        // It had crashed before we attached, so Chrome dropped its set-up.
        if !state.has_answered {
            state.activity.navigation.readiness = Readiness::Committed;
            drop(state);
            self.enable(&self.cdp, TargetKind::Page);
        }
    }

    fn on_commit(self: &Arc<Self>, cdp: &Cdp, frame: FrameInfo, is_restored: bool) {
        let (is_main, url) = (frame.parent_id.is_none() && self.is_own(cdp), frame.address());
        let FrameInfo { id, parent_id, loader_id, unreachable_url, .. } = frame;
        // The address comes first, so that whoever sees the commit also sees where it led.
        if is_main {
            self.tell_owner(PageEvent::AddressLearned(&url));
        }
        let mut state = self.state.lock();
        let replaced = if is_main { state.main().to_owned() } else { id.clone() };
        let gone = state.retire_frames(&replaced);
        state.add_frame(self, cdp, &id, parent_id);
        if is_main {
            state.crashed = false;
            state.shown.clear();
        }
        let commit = Commit {
            frame_id: id,
            loader_id,
            is_main,
            is_restored,
            unreachable_url,
            replaced_frames: gone,
        };
        state.activity.apply(ActivityEvent::Committed(commit.clone()), tokio::time::Instant::now());
        drop(state);
        self.tell_owner(PageEvent::DocumentsGone(&|frame, loader| commit.ends(frame, loader)));
        if is_restored {
            // A page from the cache does not announce its frames again.
            self.targets().iter().for_each(|target| self.learn_frames(target));
        }
        if is_main {
            self.tell_owner(PageEvent::Navigated { url: &url, same_document: false });
        }
    }
}
