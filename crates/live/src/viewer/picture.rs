//! Sends a viewer pictures of the tab that it shows, each once it has drawn the last.
//!
//! A screencast slows every frame of a page. So while calls follow each other closely, it runs only for a picture now
//! and then, and it stops for a viewer that does not draw.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::extract::ws::Message;
use futures::FutureExt;
use serde_json::json;
use tabwright_core::session::{Control, CoverSearches, PAINT_LAG};
use tabwright_core::tab::{ScreenFrame, Screencast};
use tabwright_core::{Session, Tab};
use tabwright_pixels::{Rect, cover, jpeg_size};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::Viewer;

/// The agent counts as busy for this long after a call has begun or ended.
const BUSY_TIME: Duration = Duration::from_millis(120);
const INTERVAL_WHILE_BUSY: Duration = Duration::from_millis(600);
const STALL_TIME: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_millis(250);

impl Viewer {
    pub(super) async fn pass_pictures_on(&self) {
        let mut shown = self.shown.subscribe();
        loop {
            let id = shown.borrow_and_update().clone();
            let stream = async {
                let sessions = self.server.service.sessions.all();
                let found =
                    sessions.iter().find_map(|session| Some((session, session.tab(id.as_ref()?)?)));
                if let Some((session, tab)) = found {
                    self.stream(session, &tab).await;
                }
            };
            tokio::select! {
                _ = shown.changed() => {}
                never = stream.then(|()| std::future::pending()) => never,
            }
        }
    }

    async fn stream(&self, session: &Arc<Session>, tab: &Arc<Tab>) {
        let (mut stirrings, mut searches) =
            (self.server.timeline.stirrings(), CoverSearches::default());
        let mut due = Instant::now();
        while !tab.is_closed() {
            while let Some(until) = self
                .busy_until(session)
                .map(|until| until.min(due))
                .filter(|at| *at > Instant::now())
            {
                sleep_until(until).await;
            }
            // It cannot start while a dialog is open, or the session has no browser.
            let Ok(Ok(mut cast)) = timeout(STALL_TIME, tab.screencast()).await else {
                sleep(RETRY).await;
                continue;
            };
            let mut has_sent = false;
            while !has_sent || self.busy_until(session).is_none() {
                let frame = tokio::select! {
                    frame = latest(&mut cast) => frame,
                    _ = stirrings.changed(), if has_sent => continue,
                    () = sleep(STALL_TIME), if !has_sent => None,
                };
                let Some(frame) = frame else { break };
                let kept = self.busy_until(session).is_none().then_some(cast);
                match (self.show(session, tab, &frame, &mut searches).await, kept) {
                    (Shown::Drawn, Some(kept)) => (cast, has_sent) = (kept, true),
                    (Shown::Stalled, kept) => {
                        drop(kept);
                        self.has_drawn.notified().await;
                        break;
                    }
                    _ => break,
                }
            }
            due = Instant::now() + INTERVAL_WHILE_BUSY;
        }
    }

    fn busy_until(&self, session: &Session) -> Option<Instant> {
        let until = (*self.server.timeline.stirrings().borrow())? + BUSY_TIME;
        (session.control() == Control::Agent && until > Instant::now()).then_some(until)
    }

    async fn show(
        &self,
        session: &Session,
        tab: &Arc<Tab>,
        frame: &Arc<ScreenFrame>,
        searches: &mut CoverSearches,
    ) -> Shown {
        let began = Instant::now();
        let jpeg = match self.server.service.is_redacting(Some(session)) {
            true => covered(tab, frame, searches).await,
            false => Some(frame.jpeg.clone()),
        };
        let Some(jpeg) = jpeg else {
            // The next frame is late enough for this search to count as one before it.
            sleep(PAINT_LAG + PAINT_LAG / 4).await;
            return Shown::Withheld;
        };
        // A search occupies the page, so it gets at most half of the page's time.
        let rested = Instant::now() + began.elapsed();
        self.send(&json!({ "type": "picture", "tab": tab.id, "width": frame.width, "height": frame.height })).await;
        drop(self.out.send(Message::binary(jpeg)).await);
        if timeout(STALL_TIME, self.has_drawn.notified()).await.is_err() {
            return Shown::Stalled;
        }
        sleep_until(rested).await;
        Shown::Drawn
    }
}

enum Shown {
    Drawn,
    /// It is not known where the frame shows a secret.
    Withheld,
    Stalled,
}

async fn latest(cast: &mut Screencast) -> Option<Arc<ScreenFrame>> {
    let first = cast.next().await?;
    let waiting = std::iter::from_fn(|| cast.next().now_or_never().flatten());
    Some(waiting.fold(
        first,
        |latest, frame| if frame.timestamp < latest.timestamp { latest } else { frame },
    ))
}

/// The frame with all hidden text painted over.
async fn covered(
    tab: &Arc<Tab>,
    frame: &Arc<ScreenFrame>,
    searches: &mut CoverSearches,
) -> Option<Vec<u8>> {
    let received = SystemTime::now();
    let stamped =
        SystemTime::UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(frame.timestamp).ok()?)?;
    // A remote browser has a clock of its own.
    let is_plausible = received.duration_since(stamped).is_ok_and(|age| age < STALL_TIME);
    searches.search(tab).await;
    let areas = searches.agreed_at(received)?;
    if is_plausible && searches.agreed_at(stamped)? != areas {
        return None;
    }
    if areas.is_empty() {
        return Some(frame.jpeg.clone());
    }
    let scale = jpeg_size(&frame.jpeg).ok()?.0 as f64 / frame.width;
    let areas: Vec<Rect> = areas
        .iter()
        .map(|css| Rect::new(css.x, css.y, css.width, css.height).scale(scale))
        .collect();
    let frame = frame.clone();
    tokio::task::spawn_blocking(move || cover(&frame.jpeg, &areas).ok()).await.ok()?
}
