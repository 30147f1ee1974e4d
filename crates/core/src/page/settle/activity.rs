//! What a page is busy with, worked out from its events. It reads no clock and no log.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use super::event::{ActivityEvent, RequestKind, SentRequest};
use crate::cdp;
use crate::page::navigation::state::Navigation;

/// A reply that the page never reads, and an inner frame that never starts to load, announce no end.
const SILENCE_TIMEOUT: Duration = Duration::from_millis(250);
/// A page gets a reply only at its end, which comes just after its last byte, or never if it is left unread.
const END_TIMEOUT: Duration = Duration::from_millis(40);
/// Many messages on a WebSocket get no answer.
const SOCKET_TIMEOUT: Duration = Duration::from_millis(500);
/// A popup that Chrome blocks never opens.
const POPUP_TIMEOUT: Duration = Duration::from_secs(1);
/// Unread replies stay open for as long as their document, so the oldest are forgotten past this.
const MAX_OPEN_REQUESTS: usize = 4096;

struct OpenRequest {
    sent: SentRequest,
    number: u64,
    status: Option<u16>,
    /// How many bytes of the body are still to come, if the headers told.
    missing_bytes: Option<u64>,
    last_heard: Instant,
    has_committed: bool,
}

impl OpenRequest {
    fn has_arrived(&self) -> bool {
        self.missing_bytes == Some(0)
    }

    /// Chrome calls off a navigation whose reply is a file, and announces the download only afterwards.
    fn turns_into_download(&self, net_error: Option<&str>) -> bool {
        self.sent.kind == RequestKind::Document
            && !self.has_committed
            && net_error == Some(cdp::network::ABORTED)
            && self.status.is_some_and(|status| matches!(status, 200..=203 | 206..=299))
    }
}

/// Counts that only go up, so that a copy marks a moment.
#[derive(Clone, Copy, Default)]
struct Counts {
    requests: u64,
    downloads_requested: u64,
    navigations_turned_into_downloads: u64,
    downloads_begun: u64,
}

/// How things stood when an action began. Only what has started since is waited for.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub at: Instant,
    counts: Counts,
    moves: u64,
    pub commits: u64,
    /// Messages were coming in already, so later ones need not be answers to the action.
    had_socket_traffic: bool,
}

impl Mark {
    pub fn age_ms(&self) -> f64 {
        self.at.elapsed().as_secs_f64() * 1000.0
    }
}

#[derive(Default)]
pub(crate) struct Activity {
    pub navigation: Navigation,
    /// Goes up whenever a request has had a reply, all of its body, or its end, and for each timer to wait for.
    pub network_steps: u64,
    /// When the network was last heard of.
    pub last_heard: Option<Instant>,
    counts: Counts,
    requests: HashMap<String, OpenRequest>,
    /// By frame: navigations that have been asked for, and have yet to make their request.
    starting_navigations: HashMap<String, Instant>,
    popup_requested: Option<Instant>,
    /// With the times at which they began.
    loading_popups: HashMap<String, Instant>,
    running_downloads: HashMap<String, Instant>,
    socket_sent: Option<Instant>,
    socket_heard: Option<Instant>,
    /// When it was reported, and when it is due.
    timer: Option<(Instant, Instant)>,
}

impl Activity {
    pub fn new(main_frame: &str) -> Self {
        Self { navigation: Navigation::new(main_frame), ..Self::default() }
    }

    pub fn mark(&self, now: Instant) -> Mark {
        Mark {
            at: now,
            counts: self.counts,
            moves: self.navigation.moves,
            commits: self.navigation.commits,
            had_socket_traffic: self.socket_heard.is_some_and(|at| now < at + SILENCE_TIMEOUT),
        }
    }

    pub fn apply(&mut self, event: ActivityEvent, now: Instant) {
        use ActivityEvent::*;
        self.navigation.apply(&event);
        if matches!(event, RequestSent(_) | ReplyBegan { .. } | DataCame { .. }) {
            self.last_heard = Some(now);
        }
        match event {
            RequestSent(sent) => self.open(sent, now),
            ReplyBegan { id, status, length } => {
                self.network_steps += 1;
                if let Some(request) = self.requests.get_mut(&id) {
                    (request.status, request.missing_bytes, request.last_heard) =
                        (Some(status), length, now);
                }
            }
            DataCame { id, bytes } => {
                if let Some(request) = self.requests.get_mut(&id) {
                    request.missing_bytes =
                        request.missing_bytes.and_then(|missing| missing.checked_sub(bytes));
                    request.last_heard = now;
                    self.network_steps += u64::from(request.has_arrived());
                }
            }
            RequestEnded { id, net_error } => {
                self.network_steps += 1;
                if self
                    .requests
                    .remove(&id)
                    .is_some_and(|request| request.turns_into_download(net_error.as_deref()))
                {
                    self.counts.navigations_turned_into_downloads += 1;
                }
            }
            NavigationRequested { frame_id } => {
                self.starting_navigations.insert(frame_id, now);
            }
            MovedWithinDocument { frame_id } | StoppedLoading { frame_id } => {
                self.starting_navigations.remove(&frame_id);
            }
            Committed(commit) => {
                self.starting_navigations.retain(|id, _| !commit.replaced_frames.contains(id));
                self.requests.retain(|_, request| {
                    request.has_committed |= request.sent.loader_id == commit.loader_id;
                    !commit.ends(&request.sent.frame_id, &request.sent.loader_id)
                });
            }
            FramesRemoved(gone) => {
                self.starting_navigations.retain(|id, _| !gone.contains(id));
                self.requests.retain(|_, request| !gone.contains(&request.sent.frame_id));
            }
            Crashed => {
                self.starting_navigations.clear();
                self.requests.clear();
            }
            Reached(_) => {}
            SocketMessageSent => self.socket_sent = Some(now),
            SocketMessageCame => self.socket_heard = Some(now),
            TimerDue(wait) => {
                self.network_steps += 1;
                self.timer = Some((now, now + wait));
            }
            PopupRequested => self.popup_requested = Some(now),
            PopupOpened { id } => {
                self.popup_requested = None;
                self.loading_popups.insert(id, now);
            }
            PopupSettled { id } => {
                self.loading_popups.remove(&id);
            }
            DownloadsRequested(count) => self.counts.downloads_requested += count,
            DownloadBegan { id } => {
                self.counts.downloads_begun += 1;
                self.running_downloads.insert(id, now);
            }
            DownloadEnded { id } => {
                self.running_downloads.remove(&id);
            }
        }
    }

    fn open(&mut self, sent: SentRequest, now: Instant) {
        if sent.kind == RequestKind::Document {
            self.starting_navigations.remove(&sent.frame_id);
        }
        self.counts.requests += 1;
        let number = self.counts.requests;
        if self.requests.len() >= MAX_OPEN_REQUESTS {
            self.requests
                .retain(|_, request| number - request.number < MAX_OPEN_REQUESTS as u64 / 2);
        }
        let request = OpenRequest {
            sent,
            number,
            status: None,
            missing_bytes: None,
            last_heard: now,
            has_committed: false,
        };
        self.requests.insert(request.sent.id.clone(), request);
    }

    /// The open requests since the mark that are likely to change the page.
    fn awaited(&self, since: &Mark) -> impl Iterator<Item = &OpenRequest> {
        self.requests.values().filter(|request| {
            request.number > since.counts.requests && request.sent.kind != RequestKind::Other
        })
    }

    pub fn unanswered_requests(&self, since: &Mark) -> usize {
        self.awaited(since).filter(|request| request.status.is_none()).count()
    }

    pub fn has_unanswered_request(&self) -> bool {
        self.requests.values().any(|request| request.status.is_none())
    }

    pub fn last_unanswered_request(&self) -> Option<String> {
        let unanswered = self.requests.values().filter(|request| request.status.is_none());
        unanswered.max_by_key(|request| request.number).map(|request| request.sent.url.clone())
    }

    /// A message that was sent since the mark gets time for an answer, and the answer for its further parts.
    fn socket_busy_until(&self, since: &Mark) -> Option<Instant> {
        let sent = self.socket_sent.filter(|sent| *sent >= since.at)?;
        match self.socket_heard.filter(|heard| *heard >= sent) {
            None => Some(sent + SOCKET_TIMEOUT),
            Some(_) if since.had_socket_traffic => Some(sent + SILENCE_TIMEOUT),
            Some(heard) => Some(heard + SILENCE_TIMEOUT),
        }
    }

    /// How many requests have not wholly arrived, and the address of the last.
    pub fn incomplete_requests(&self) -> Option<(usize, String)> {
        let incomplete = self.requests.values().filter(|request| !request.has_arrived());
        let last = incomplete.clone().max_by_key(|request| request.number)?;
        Some((incomplete.count(), last.sent.url.clone()))
    }

    pub fn expects_popup(&self, now: Instant) -> bool {
        self.popup_requested.is_some_and(|at| now < at + POPUP_TIMEOUT)
    }

    pub fn is_downloading(&self, since: &Mark) -> bool {
        self.running_downloads.values().any(|began| *began >= since.at)
    }

    pub fn has_turned_into_download(&self) -> bool {
        self.counts.navigations_turned_into_downloads > 0
    }

    /// Whether Chrome has yet to announce a download. It may do so before the page has said that it asked for one.
    pub fn expects_download(&self, since: &Mark) -> bool {
        let (now, then) = (self.counts, since.counts);
        // A link with `download` turns into a navigation if it is redirected to another origin, or intercepted.
        let requested = if self.navigation.moves > since.moves {
            0
        } else {
            now.downloads_requested - then.downloads_requested
        };
        let turned = now.navigations_turned_into_downloads - then.navigations_turned_into_downloads;
        requested.max(turned) > now.downloads_begun - then.downloads_begun
    }

    /// When all that has started since the mark stops counting, if no further event comes. Never later than `cap`.
    pub fn busy_until(&self, since: &Mark, cap: Instant) -> Option<Instant> {
        let has_open_end = self.is_downloading(since)
            || self.expects_download(since)
            || self.loading_popups.values().any(|opened| *opened >= since.at);
        let requests = self.awaited(since).map(|request| match request.status {
            None => cap,
            Some(_) if request.has_arrived() => request.last_heard + END_TIMEOUT,
            Some(_) => request.last_heard + SILENCE_TIMEOUT,
        });
        let navigations = self.starting_navigations.iter().map(|(frame_id, &at)| {
            if *frame_id == self.navigation.main_frame && at >= since.at {
                cap
            } else {
                at + SILENCE_TIMEOUT
            }
        });
        let popup = self.popup_requested.map(|at| at + POPUP_TIMEOUT);
        Some(
            requests
                .chain(navigations)
                .chain(popup)
                .chain(self.socket_busy_until(since))
                .chain(self.timer.filter(|(reported, _)| *reported >= since.at).map(|(_, due)| due))
                .chain(has_open_end.then_some(cap))
                .max()?
                .min(cap),
        )
    }
}
