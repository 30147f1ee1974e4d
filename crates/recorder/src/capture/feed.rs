//! One tab's frames, each with the areas to cover in it.
//! A frame for which these are not known is dropped, and a new one is asked for.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::FutureExt;
use tabwright_core::session::{Control, CoverSearches};
use tabwright_core::tab::{ScreenFrame, Screencast};
use tabwright_core::{Service, Session, Tab};

use tabwright_pixels::{Rect, jpeg_size};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::{PAINT_LAG, Shared, rect};

const FRAME_TIMEOUT: Duration = Duration::from_secs(4);
const RETRY: Duration = Duration::from_secs(1);

pub struct Shot {
    pub at: SystemTime,
    pub frame: Arc<ScreenFrame>,
    /// Frame pixels to a CSS pixel.
    pub scale: f64,
    /// In the frame's pixels.
    pub cover: Vec<Rect>,
}

pub struct Feed {
    pub tab: Arc<Tab>,
    shared: Arc<Shared>,
    cast: Option<Screencast>,
    /// Seconds by which our clock is ahead of the browser's, which may be on another machine.
    skew: Option<f64>,
    asked: SystemTime,
    waiting: Vec<Shot>,
    searches: CoverSearches,
    /// The least time between two frames.
    interval: Duration,
    idle_until: Instant,
    /// When to ask for a frame, because the latest was dropped.
    refresh_at: Option<Instant>,
}

impl Feed {
    pub fn new(tab: &Arc<Tab>, shared: &Arc<Shared>, interval: Duration) -> Self {
        Self {
            tab: tab.clone(),
            shared: shared.clone(),
            cast: None,
            skew: None,
            asked: SystemTime::now(),
            waiting: Vec::new(),
            searches: CoverSearches::default(),
            interval,
            idle_until: Instant::now(),
            refresh_at: Some(Instant::now()),
        }
    }

    fn is_redacting(&self) -> bool {
        Session::of(&self.tab)
            .map_or(true, |session| Service::of(&session).is_redacting(Some(&session)))
    }

    /// Earlier searches did not know of a secret just sealed.
    pub fn forget_searches(&mut self) {
        self.searches = CoverSearches::default();
    }

    pub fn refresh_soon(&mut self) {
        self.refresh_at = Some(Instant::now() + PAINT_LAG);
    }

    /// Waits until [`Self::take`] has work to do. It can be cancelled without loss.
    pub async fn ready(&mut self) {
        loop {
            let due = if self.waiting.is_empty() { self.refresh_at } else { Some(self.idle_until) };
            let cast = self.cast.as_mut();
            tokio::select! {
                Some(frame) = async { cast?.next().await } => self.receive(frame),
                () = sleep_until(due.unwrap_or_else(|| Instant::now() + RETRY)) => if due.is_some() { return },
            }
        }
    }

    fn receive(&mut self, frame: Arc<ScreenFrame>) {
        let seconds = |time: SystemTime| {
            time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64()
        };
        let now = SystemTime::now();
        let skew = *self.skew.get_or_insert_with(|| {
            let plausible = seconds(self.asked) - 1.0..=seconds(now);
            if plausible.contains(&frame.timestamp) { 0.0 } else { seconds(now) - frame.timestamp }
        });
        let age =
            Duration::try_from_secs_f64(seconds(now) - frame.timestamp - skew).unwrap_or_default();
        let Ok((width, height)) = jpeg_size(&frame.jpeg) else { return };
        let scale = width as f64 / frame.width;
        // While the viewport changes, a frame may have the old size and the new metadata.
        if (frame.height * scale - height as f64).abs() <= 2.0 * scale.max(1.0) {
            self.waiting.push(Shot {
                at: now.checked_sub(age).unwrap_or(now),
                frame,
                scale,
                cover: Vec::new(),
            });
        } else {
            self.refresh_at.get_or_insert(Instant::now() + RETRY / 4);
        }
    }

    fn drain(&mut self) {
        while let Some(frame) =
            self.cast.as_mut().and_then(|cast| cast.next().now_or_never()).flatten()
        {
            self.receive(frame);
        }
    }

    /// Has the browser send the page as it is now. False if it cannot, as when a dialog is open.
    async fn refresh(&mut self) -> bool {
        self.asked = SystemTime::now();
        let cast = timeout(FRAME_TIMEOUT, self.tab.screencast()).await.ok().and_then(Result::ok);
        self.drain();
        self.refresh_at = cast.is_none().then(|| Instant::now() + RETRY);
        self.cast = cast.or(self.cast.take());
        self.refresh_at.is_none()
    }

    /// Waits until the changes made to the page so far are painted.
    async fn painted(&self) -> tabwright_core::Result<()> {
        let page = self.tab.page().await?;
        let world = page.isolated_world("tabwright", None).await?;
        let two_frames =
            "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))";
        page.guarded(world.call(two_frames, Vec::new(), FRAME_TIMEOUT)).await.map(drop)
    }

    async fn search(&mut self) {
        let started = Instant::now();
        self.searches.search(&self.tab).await;
        // A search occupies the page, so it gets at most a third of the page's time.
        self.idle_until = Instant::now() + (2 * started.elapsed()).max(Duration::from_millis(60));
    }

    /// The frames that are fit to store, oldest first.
    pub async fn take(&mut self) -> Vec<Shot> {
        if self.refresh_at.is_some_and(|at| at <= Instant::now()) {
            self.refresh().await;
        }
        self.drain();
        let mut shots = std::mem::take(&mut self.waiting);
        shots.sort_by_key(|shot| shot.at);
        shots.retain(|shot| !self.shared.is_paused(shot.at));
        // A person may have a password shown, before it is known to be one.
        if Session::of(&self.tab).is_ok_and(|session| session.control() == Control::Person) {
            shots.clear();
            self.refresh_at = Some(Instant::now() + RETRY / 4);
        }
        let Some(latest) = shots.last().map(|shot| shot.at) else { return shots };

        self.idle_until = Instant::now() + self.interval;
        if self.is_redacting() {
            self.search().await;
            shots.retain_mut(|shot| {
                let cover = self
                    .searches
                    .agreed_at(shot.at)
                    .map(|rects| rects.iter().map(|css| rect(css).scale(shot.scale)).collect());
                cover.map(|cover| shot.cover = cover).is_some()
            });
            if shots.last().is_none_or(|shot| shot.at < latest) {
                let failed = self.searches.has_last_failed();
                self.refresh_at = Some(Instant::now() + if failed { RETRY } else { PAINT_LAG });
            }
        }
        // Covering takes too long to do for every frame of an animation.
        if !self.interval.is_zero() || shots.iter().any(|shot| !shot.cover.is_empty()) {
            shots.drain(..shots.len().saturating_sub(1));
        }
        shots
    }

    /// Like [`Self::take`], but ends with a picture of the page as it is now. The flag is false if none came.
    pub async fn catch_up(&mut self) -> (Vec<Shot>, bool) {
        let (since, deadline) = (SystemTime::now(), Instant::now() + FRAME_TIMEOUT);
        let mut shots = Vec::new();
        if self.is_redacting() && self.searches.is_empty() {
            self.search().await;
            sleep(PAINT_LAG).await;
        }
        let _ = timeout(RETRY, self.painted()).await;
        // A frame from just after a pause would be dropped.
        while self.shared.has_just_resumed() {
            sleep(PAINT_LAG / 4).await;
        }
        let mut hopeful = self.refresh().await;
        let caught_up = |shots: &[Shot]| shots.iter().any(|shot| shot.at >= since);
        loop {
            shots.extend(self.take().await);
            if caught_up(&shots) || !hopeful {
                let done = caught_up(&shots);
                return (shots, done);
            }
            hopeful = tokio::time::timeout_at(deadline, self.ready()).await.is_ok()
                && Instant::now() < deadline;
        }
    }
}
