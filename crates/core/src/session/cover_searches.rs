//! What to cover in the frames of a tab's screencast.
//!
//! The page is searched for hidden text at another moment than it is painted. So the places in a frame are known
//! only if the searches before and after it agree.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::Session;
use crate::base::Result;
use crate::page::Rect;
use crate::tab::Tab;

/// How much older than its timestamp a frame's content may be.
pub const PAINT_LAG: Duration = Duration::from_millis(120);
const SEARCH_TIMEOUT: Duration = Duration::from_secs(4);
const KEPT_SEARCHES: usize = 32;

struct Search {
    started: SystemTime,
    ended: SystemTime,
    /// The number of documents so far, and what to cover. `None` if the search failed.
    found: Option<(u64, Vec<Rect>)>,
}

/// The latest searches of one tab.
#[derive(Default)]
pub struct CoverSearches(Vec<Search>);

impl CoverSearches {
    pub async fn search(&mut self, tab: &Arc<Tab>) {
        let started = SystemTime::now();
        let search = async {
            let commits = tab.page().await?.commits();
            Result::<_>::Ok((commits, Session::of(tab)?.areas_to_cover(tab).await?))
        };
        let found = tokio::time::timeout(SEARCH_TIMEOUT, search).await.ok().and_then(Result::ok);
        self.0.drain(..self.0.len().saturating_sub(KEPT_SEARCHES));
        self.0.push(Search { started, ended: SystemTime::now(), found });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_last_failed(&self) -> bool {
        self.0.last().is_some_and(|search| search.found.is_none())
    }

    /// What to cover in a frame stamped `at`, in CSS pixels, if the searches around it agree.
    pub fn agreed_at(&self, at: SystemTime) -> Option<&[Rect]> {
        let before = self.0.iter().rposition(|search| search.ended + PAINT_LAG <= at)?;
        let after = self.0.iter().position(|search| search.started >= at)?;
        let found = self.0[before].found.as_ref()?;
        let around = self.0.get(before..=after)?;
        around.iter().all(|search| search.found.as_ref() == Some(found)).then_some(&found.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_passes_only_between_searches_that_agree() {
        let at = |ms| SystemTime::UNIX_EPOCH + Duration::from_millis(ms);
        let [high, low] = [10.0, 90.0].map(|y| vec![Rect { x: 0.0, y, width: 50.0, height: 10.0 }]);
        let found = [
            Some((0, vec![])),
            Some((0, high.clone())),
            Some((0, high.clone())),
            Some((0, low.clone())),
            Some((1, low)),
            None,
        ];
        let search = |(i, found): (u64, _)| Search {
            started: at(i * 1000),
            ended: at(i * 1000 + 10),
            found,
        };
        let searches = CoverSearches((1..).zip(found).map(search).collect());
        assert_eq!(searches.agreed_at(at(2500)), Some(&high[..]));
        let cases = [
            (500, "unsearched"),
            (1500, "appeared"),
            (2050, "painted earlier"),
            (3500, "moved"),
            (4500, "navigated"),
            (5500, "failed"),
            (6500, "not yet searched"),
        ];
        for (ms, why) in cases {
            assert_eq!(searches.agreed_at(at(ms)), None, "{why}");
        }
    }
}
