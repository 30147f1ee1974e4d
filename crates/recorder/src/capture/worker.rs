//! The thread that writes one recording.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use tabwright_core::{Code, Error, Service, Session, Tab};
use tokio::sync::mpsc;

use super::feed::{Feed, Shot};
use super::{Command, PAINT_LAG, Shared, Stopped, address, sealing};
use crate::Result;
use crate::format::{Event, Step, Writer};

const HEARTBEAT: Duration = Duration::from_secs(1);

/// The frames that show the document now open in a tab.
struct Page {
    tab: Weak<Tab>,
    address: String,
    frames: Vec<(u32, SystemTime)>,
}

pub struct Worker {
    session: Arc<Session>,
    shared: Arc<Shared>,
    writer: Writer,
    /// `None` once the recording has stopped.
    feed: Option<Feed>,
    interval: Duration,
    pages: HashMap<String, Page>,
    start: SystemTime,
    markers: usize,
}

impl Worker {
    pub(super) fn new(
        session: &Arc<Session>,
        tab: &Arc<Tab>,
        writer: Writer,
        shared: Arc<Shared>,
        fps: u32,
    ) -> Self {
        let interval = Duration::from_secs(1).checked_div(fps).unwrap_or_default();
        let feed = Some(Feed::new(tab, &shared, interval));
        Self {
            session: session.clone(),
            shared,
            writer,
            feed,
            interval,
            pages: HashMap::new(),
            start: SystemTime::now(),
            markers: 0,
        }
    }

    pub(super) async fn run(mut self, mut commands: mpsc::UnboundedReceiver<Command>) {
        let mut outcome = self.begin().await;
        let mut heartbeat = tokio::time::interval(HEARTBEAT);
        heartbeat.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        while self.feed.is_some() || !self.pages.is_empty() {
            if let Err(error) = outcome {
                self.fail(&error.to_string());
            }
            let feed = self.feed.as_mut();
            outcome = tokio::select! {
                biased;
                command = commands.recv() => match command {
                    Some(command) => self.obey(command).await,
                    None => return,
                },
                _ = heartbeat.tick() => self.beat(),
                Some(()) = async { feed?.ready().await; Some(()) } => self.store_ready().await,
            };
        }
    }

    /// The clock starts with the first frame, so that the video is as long as the caller's part of the recording.
    async fn begin(&mut self) -> Result<()> {
        let Some(feed) = &mut self.feed else { return Ok(()) };
        let (tab, (mut shots, is_painting)) = (feed.tab.clone(), feed.catch_up().await);
        // A screencast's very first frame can be one from before the page was drawn.
        if is_painting {
            shots.extend(feed.catch_up().await.0);
        }
        shots.drain(..shots.len().saturating_sub(1));
        self.start = SystemTime::now();
        self.log_address(self.start, &tab.url(), false)?;
        self.store(shots, self.start)
    }

    fn ts_ms(&self, at: SystemTime) -> u64 {
        at.duration_since(self.start).unwrap_or_default().as_millis() as u64
    }

    fn log(&mut self, at: SystemTime, event: Event) -> Result<()> {
        self.writer.event(self.ts_ms(at), event)
    }

    fn redact(&self, text: &str) -> String {
        Service::of(&self.session).redact(Some(&self.session), text).into_owned()
    }

    fn log_address(&mut self, at: SystemTime, url: &str, same_document: bool) -> Result<()> {
        let url = self.redact(&address(url)).chars().take(500).collect();
        self.log(at, Event::Navigate { url, same_document })
    }

    fn shows(&self, tab: &Arc<Tab>) -> bool {
        self.feed.as_ref().is_some_and(|feed| Arc::ptr_eq(&feed.tab, tab))
    }

    async fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Input { tab, at, event } if self.shows(&tab) => self.log(at, event)?,
            Command::Input { .. } => {}
            Command::Navigated { tab, at, url, same_document } => {
                if let Some(page) = self.pages.get_mut(&tab.id) {
                    // A reload may well show the same secret.
                    if std::mem::replace(&mut page.address, address(&url)) != page.address
                        && !same_document
                    {
                        page.frames.retain(|&(_, painted)| painted + PAINT_LAG >= at);
                    }
                }
                if self.shows(&tab) {
                    self.log_address(at, &url, same_document)?;
                }
            }
            Command::Follow(tab) if self.feed.is_some() && !self.shows(&tab) => {
                self.store_ready().await?;
                self.follow(&tab)?;
            }
            Command::Follow(_) => {}
            Command::Closed(tab) => {
                if let Some(next) = self.session.current_tab().filter(|_| self.shows(&tab)) {
                    self.follow(&next)?;
                }
            }
            Command::Refresh => self.feed.iter_mut().for_each(Feed::refresh_soon),
            // It has been deleted, so there is nothing left to cover.
            Command::Sealed(_) if self.feed.is_none() && !self.writer.folder().exists() => {
                self.pages.clear()
            }
            Command::Sealed(tab) => self.seal(tab).await?,
            Command::Wait(answer) => drop(answer.send(Ok(()))),
            Command::Picture(answer) if !answer.is_closed() => {
                self.catch_up(None).await?;
                let _ = answer.send(Ok(()));
            }
            Command::Picture(_) => {}
            Command::Step(began, step) if self.feed.is_some() => {
                let (ts_ms, end_ms) = (self.ts_ms(began), self.ts_ms(SystemTime::now()));
                self.writer.step(&Step { ts_ms, end_ms, ..step })?;
            }
            Command::Step(..) => {}
            Command::Marker { label, note, answer } => {
                let marked = self.mark(&label, note.as_deref()).await;
                if let Err(error) = &marked {
                    self.fail(&error.to_string());
                }
                let _ = answer.send(match self.shared.stopped.get() {
                    None => Ok((marked.unwrap_or_default(), self.markers)),
                    Some(Stopped { failure, .. }) => {
                        let why = failure.as_deref().unwrap_or("it was stopped");
                        Err(Error::new(
                            Code::LimitExceeded,
                            format!("the recording has ended: {why}"),
                        )
                        .hint("Call stop_recording. What was captured until then can be rendered."))
                    }
                });
            }
            Command::Stop { at, reason, answer } => {
                match self.catch_up(Some(at)).await {
                    Ok(()) => self.end(at, reason, None),
                    Err(error) => self.fail(&error.to_string()),
                }
                let _ = answer.send(
                    self.shared
                        .stopped
                        .get()
                        .cloned()
                        .ok_or_else(|| Error::internal("still recording")),
                );
            }
        }
        Ok(())
    }

    fn follow(&mut self, tab: &Arc<Tab>) -> Result<()> {
        self.feed = Some(Feed::new(tab, &self.shared, self.interval));
        self.log_address(SystemTime::now(), &tab.url(), false)
    }

    fn beat(&mut self) -> Result<()> {
        self.pages.retain(|_, page| {
            !page.frames.is_empty() && page.tab.upgrade().is_some_and(|tab| !tab.is_closed())
        });
        if self.feed.is_none() {
            return Ok(());
        }
        self.log(SystemTime::now(), Event::Alive)
    }

    /// Frames trail the page, so a marker waits for the picture that it speaks of.
    async fn mark(&mut self, label: &str, note: Option<&str>) -> Result<u64> {
        self.catch_up(None).await?;
        let now = SystemTime::now();
        if self.feed.is_some() {
            self.log(
                now,
                Event::Marker {
                    label: self.redact(label),
                    note: note.map(|note| self.redact(note)),
                },
            )?;
            self.markers += 1;
        }
        Ok(self.ts_ms(now))
    }

    async fn catch_up(&mut self, end: Option<SystemTime>) -> Result<()> {
        let Some(feed) = &mut self.feed else { return Ok(()) };
        let (shots, _) = feed.catch_up().await;
        self.store(shots, end.unwrap_or_else(SystemTime::now))
    }

    async fn store_ready(&mut self) -> Result<()> {
        let Some(feed) = &mut self.feed else { return Ok(()) };
        let shots = feed.take().await;
        self.store(shots, SystemTime::now())
    }

    /// No frame is stamped later than `latest`.
    fn store(&mut self, shots: Vec<Shot>, latest: SystemTime) -> Result<()> {
        let Some(tab) = self.feed.as_ref().map(|feed| feed.tab.clone()) else { return Ok(()) };
        for Shot { at, frame, scale, cover } in shots {
            let covered = (!cover.is_empty())
                .then(|| tabwright_pixels::cover_with_dots(&frame.jpeg, &cover, scale));
            let Ok(covered) = covered.transpose() else { continue };
            let (n, viewport) =
                (self.writer.frames(), [frame.width, frame.height].map(|edge| edge.round() as u32));
            self.writer.frame(
                self.ts_ms(at.min(latest)),
                covered.as_ref().unwrap_or(&frame.jpeg),
                viewport,
            )?;
            self.shared.scale.get_or_init(|| scale);
            // A frame that repeats the last is not stored again, and then that one shows this page too.
            let n = n.min(self.writer.frames() - 1);
            let new_page = || Page {
                tab: Arc::downgrade(&tab),
                address: address(&tab.url()),
                frames: Vec::new(),
            };
            self.pages.entry(tab.id.clone()).or_insert_with(new_page).frames.push((n, at));
        }
        Ok(())
    }

    /// Covers a new secret in what is already stored. `source` is the tab that it was taken from.
    async fn seal(&mut self, source: Option<Arc<Tab>>) -> Result<()> {
        self.feed.iter_mut().for_each(Feed::forget_searches);
        let shown: Vec<_> = self
            .pages
            .values()
            .filter_map(|page| Some((page.tab.upgrade()?, page.frames.clone())))
            .collect();
        for (tab, frames) in shown {
            let is_source = source.as_ref().is_some_and(|source| Arc::ptr_eq(source, &tab));
            let mut frames: Vec<u32> = frames.into_iter().map(|(n, _)| n).collect();
            frames.dedup();
            let (Some(&first), Some(&last)) = (frames.first(), frames.last()) else { continue };
            // If the log cannot take this, the frames must still be covered.
            let _ = self.log(SystemTime::now(), Event::Masking { first, last });
            let (mut shots, is_fresh) =
                Feed::new(&tab, &self.shared, Duration::ZERO).catch_up().await;
            let known = shots.pop().filter(|_| is_fresh);
            if is_source || known.as_ref().is_some_and(|shot| !shot.cover.is_empty()) {
                sealing::cover_frames(self.writer.folder(), &frames, known)?;
            }
            self.log(SystemTime::now(), Event::Masked)?;
        }
        self.feed.iter_mut().for_each(Feed::refresh_soon);
        let (service, session) = (Service::of(&self.session), Some(&*self.session));
        self.writer.rewrite_text(&|text| service.redact(session, text).into_owned())
    }

    fn fail(&mut self, why: &str) {
        match &self.feed {
            Some(feed) => feed.tab.note(format!("The recording has stopped: {why}")),
            None => tracing::warn!(why, "cannot update a stopped recording"),
        }
        self.end(SystemTime::now(), why, Some(why.into()));
    }

    fn end(&mut self, at: SystemTime, reason: &str, failure: Option<String>) {
        if self.feed.take().is_some() {
            let duration_ms = self.ts_ms(at);
            let unwritten = self.writer.stop(duration_ms, reason).err();
            let failure = failure.or(unwritten.map(|error| error.to_string()));
            let _ =
                self.shared.stopped.set(Stopped { duration_ms, markers: self.markers, failure });
        }
    }
}
