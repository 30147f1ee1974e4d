//! Keeps track of a part of the page from frame to frame, by its pixels alone.

use crate::Rect;
use crate::edges::{Cells, Edges, Likeness, is_detailed};

/// The share of its edges that may differ in a row, or in a part, that is still the same one.
const SAME: f64 = 0.17;
/// How many rows of text must match to know a part again.
const ENOUGH_ROWS: usize = 6;
/// How far around a part is looked at, in columns and rows.
const AROUND: (isize, isize) = (40, 36);
const MOST_ROWS: usize = 48;

/// A part of the page, as it was last seen.
#[derive(Clone)]
pub struct Follower {
    /// In CSS pixels. It may have been scrolled out of view.
    place: Rect,
    is_seen: bool,
    /// Its detailed rows, each with its distance from the top. They begin `indent` columns from the left.
    rows: Vec<(isize, Vec<i8>)>,
    indent: isize,
}

impl Follower {
    /// The part at `place` in `frame`.
    pub fn new(frame: &Edges, place: Rect) -> Self {
        let mut follower = Self { place, is_seen: true, rows: Vec::new(), indent: 0 };
        follower.remember(frame);
        follower
    }

    /// Where it is in the latest frame, if any of it shows.
    pub fn place(&self) -> Option<Rect> {
        self.is_seen.then_some(self.place)
    }

    /// Goes on from the frame `last` to `next`, which may also be the one before it.
    pub fn follow(&mut self, last: &Edges, next: &Edges) {
        let own = next.cells(self.place);
        if (last.width, last.height) != (next.width, next.height) {
            self.is_seen = self.search(last, next);
            return;
        }
        let around = own.grow(AROUND.0, AROUND.1);
        let (inside, all) = (last.compare(next, own), last.compare(next, around));
        let outside =
            Likeness { edges: all.edges - inside.edges, unlike: all.unlike - inside.unlike };
        if self.is_seen && all.edges > 0 && all.unlike == 0 {
            return;
        }

        let has_stayed =
            self.is_seen && inside.is_within(SAME / 3.0) && self.is_at(next, own.x, own.y);
        let scrolled = if has_stayed { None } else { scroll_distance(last, next, around) };
        let place_before = self.place;
        if let Some(up) = scrolled {
            self.place.y -= up as f64 * next.row_height;
        }
        let moved = next.cells(self.place);
        // Its surroundings vouch for a part whose own content has changed, as a field's does, or that has none.
        let is_vouched_for = match scrolled {
            Some(_) => {
                self.rows.is_empty()
                    || self.is_seen && next.clip(moved).h > 0
                    || self.is_entering(last, next, own)
            }
            None => {
                self.is_seen
                    && (outside.is_within(0.4) || all.edges == inside.edges && self.rows.is_empty())
            }
        };
        if self.is_at(next, moved.x, moved.y) || self.search(last, next) {
            self.is_seen = true;
        } else if self.is_seen
            && scrolled.is_some()
            && next.clip(moved).h == moved.h
            && inside.is_within(0.5)
        {
            // What moved was something else, such as a dialog that has grown over a part of it.
            self.place = place_before;
        } else {
            self.is_seen = is_vouched_for || self.shows_in_part(next, moved);
            if self.is_seen
                && scrolled.is_none()
                && outside.is_within(SAME)
                && next.clip(moved).h == moved.h
            {
                self.remember(next);
            }
        }
    }

    /// Whether it has just been scrolled into view, from `was`.
    fn is_entering(&self, last: &Edges, next: &Edges, was: Cells) -> bool {
        let now = next.cells(self.place);
        last.clip(was).h == 0 && (1..now.h).contains(&next.clip(now).h)
    }

    /// Keeps the old rows if the part is empty now, so that its content is known when it comes back.
    fn remember(&mut self, frame: &Edges) {
        let own = frame.cells(self.place);
        let Cells { x, y, w, h } = frame.clip(own);
        let detailed: Vec<_> = (y..y + h).filter(|&y| is_detailed(frame.row(x, y, w))).collect();
        if !detailed.is_empty() {
            let chosen = detailed.iter().step_by(detailed.len().div_ceil(MOST_ROWS));
            self.rows = chosen.map(|&y| (y - own.y, frame.row(x, y, w).to_vec())).collect();
            self.indent = x - own.x;
        }
    }

    /// How many of its rows `frame` has, if its corner is at `x`, `y`.
    fn rows_at(&self, frame: &Edges, x: isize, y: isize) -> usize {
        let is_there = |(down, row): &&(isize, Vec<i8>)| {
            Likeness::of(row, frame.row(x + self.indent, y + down, row.len() as isize))
                .is_within(SAME)
        };
        self.rows.iter().filter(is_there).count()
    }

    /// How many must match for it to be at row `y`, where the frame's edge may cut some off.
    fn enough_rows(&self, frame: &Edges, y: isize) -> usize {
        let shown =
            self.rows.iter().filter(|(down, _)| (1..frame.height).contains(&(y + down))).count();
        (shown * 3 / 4).clamp(self.rows.len().clamp(1, 3), ENOUGH_ROWS)
    }

    fn is_at(&self, frame: &Edges, x: isize, y: isize) -> bool {
        self.rows_at(frame, x, y) >= self.enough_rows(frame, y)
    }

    /// Whether a word or so of it shows at `cells`, beside whatever covers the rest.
    fn shows_in_part(&self, frame: &Edges, cells: Cells) -> bool {
        const WORD: usize = 14;
        let length = self.rows.first().map_or(0, |(_, row)| row.len());
        (0..length.saturating_sub(WORD)).step_by(WORD / 2).any(|from| {
            let pieces =
                self.rows.iter().filter(|(_, row)| is_detailed(&row[from..from + WORD])).map(
                    |(down, row)| {
                        let shown = frame.row(
                            cells.x + self.indent + from as isize,
                            cells.y + down,
                            WORD as isize,
                        );
                        Likeness::of(&row[from..from + WORD], shown)
                    },
                );
            let likeness = pieces.fold(Likeness::default(), Likeness::and);
            likeness.edges >= 30 && likeness.is_within(SAME / 2.0)
        })
    }

    /// Moves to where `next` shows it: above or below if it is there, and else anywhere that has changed.
    fn search(&mut self, last: &Edges, next: &Edges) -> bool {
        let own = next.cells(self.place);
        let changed = next.changed_rows(last);
        // While it is seen, its like elsewhere on the page is not it.
        let is_new = |&(x, y): &(isize, isize)| !self.is_seen || !self.is_at(last, x, y);
        let rank = |&(x, y): &(isize, isize)| (self.rows_at(next, x, y), -(y - own.y).abs());
        let in_column = (changed.start + 1 - own.h..changed.end)
            .map(|y| (own.x, y))
            .filter(|&(x, y)| self.is_at(next, x, y));
        let elsewhere = || {
            let most = (self.rows.len() * 3 / 4).max(ENOUGH_ROWS);
            let whole = self
                .candidates(last, next)
                .into_iter()
                .filter(|&(x, y)| self.rows_at(next, x, y) >= most);
            whole.filter(is_new).max_by_key(rank)
        };
        let Some((x, y)) = in_column.filter(is_new).max_by_key(rank).or_else(elsewhere) else {
            return false;
        };
        self.place = self.place.shift(
            2.0 * (x - own.x) as f64 * next.row_height,
            (y - own.y) as f64 * next.row_height,
        );
        true
    }

    /// The corners at which a changed row of `next` has the busiest piece of this part.
    fn candidates(&self, last: &Edges, next: &Edges) -> Vec<(isize, isize)> {
        const PIECE: usize = 32;
        let pieces = self.rows.iter().flat_map(|(down, row)| {
            (0..)
                .step_by(PIECE)
                .zip(row.chunks(PIECE))
                .map(move |(from, piece)| (*down, from, piece))
        });
        let detailed = pieces.filter(|(_, _, piece)| is_detailed(piece));
        let Some((down, from, piece)) =
            detailed.max_by_key(|(_, _, piece)| Likeness::of(piece, piece).edges)
        else {
            return Vec::new();
        };
        // Most places are ruled out by its two strongest edges alone.
        let mut strongest: Vec<usize> = (0..piece.len()).collect();
        strongest.sort_by_key(|&i| -piece[i].abs());
        let may_fit =
            |shown: &[i8]| strongest[..2].iter().all(|&i| shown[i].signum() == piece[i].signum());
        let mut found = Vec::new();
        for y in next.changed_rows(last) {
            let (row, earlier) = (next.row(0, y, next.width), last.row(0, y, next.width));
            if earlier.is_empty() || Likeness::of(row, earlier).unlike >= 4 {
                let fits = (0..).zip(row.windows(piece.len())).filter(|(_, shown)| {
                    may_fit(shown) && Likeness::of(piece, shown).is_within(SAME)
                });
                found.extend(fits.map(|(x, _)| (x - from - self.indent, y - down)));
            }
        }
        found
    }
}

/// How far the content in the columns of `around` has moved up, if it has.
fn scroll_distance(last: &Edges, next: &Edges, around: Cells) -> Option<isize> {
    let Cells { x, w, .. } = last.clip(around);
    let is_gone = |&y: &isize| {
        let (was, is) = (last.row(x, y, w), next.row(x, y, w));
        was != is && !Likeness::of(was, is).is_within(SAME) && is_detailed(was)
    };
    let gone: Vec<_> = (0..last.height).filter(is_gone).collect();
    if gone.len() < ENOUGH_ROWS {
        return None;
    }
    let mut votes = vec![0; 2 * last.height as usize];
    for &y in gone.iter().step_by(gone.len().div_ceil(MOST_ROWS).max(1)) {
        for to in (0..next.height)
            .filter(|&to| Likeness::of(last.row(x, y, w), next.row(x, to, w)).is_within(SAME))
        {
            votes[(y - to + last.height) as usize] += 1;
        }
    }
    let ranked = (-last.height..).zip(votes).max_by_key(|&(up, votes)| (votes, -up.abs()));
    ranked.filter(|&(_, votes)| votes >= ENOUGH_ROWS).map(|(up, _)| up)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up_page::{made_up_page, write_line};
    use crate::{Area, Picture};

    /// Part of the fifth line.
    const PART: Rect = Rect::new(100.0, 94.0, 120.0, 16.0);

    fn edges(page: &Picture) -> Edges {
        Edges::from_luma(&page.planes[0], [page.width(), page.height()], 1.0)
    }

    fn places(pages: &[Picture]) -> Vec<Option<Rect>> {
        let frames: Vec<_> = pages.iter().map(edges).collect();
        let mut follower = Follower::new(&frames[0], PART);
        frames
            .windows(2)
            .map(|pair| (follower.follow(&pair[0], &pair[1]), follower.place()).1)
            .collect()
    }

    #[test]
    fn a_part_is_found_wherever_any_of_it_shows_after_any_scroll() {
        let mut rng = fastrand::Rng::with_seed(6);
        for round in 0..30 {
            let jump = |_| if rng.u8(..4) == 0 { rng.usize(..2000) } else { rng.usize(..130) };
            let offsets: Vec<_> = [0].into_iter().chain((0..8).map(jump)).collect();
            let pages: Vec<_> = offsets.iter().map(|&offset| made_up_page(offset)).collect();
            for (place, &offset) in places(&pages).into_iter().zip(&offsets[1..]) {
                let real = PART.shift(0.0, -(offset as f64));
                // A third of a line's height cannot be read.
                if real.bottom() > 8.0 {
                    assert_eq!(place, Some(real), "round {round}: {offsets:?}");
                } else {
                    assert!(
                        place.is_none_or(|place| place.bottom() <= 8.0),
                        "round {round}: {offsets:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn it_stays_under_a_dimming_a_menu_and_new_text_and_goes_with_its_page() {
        let changed = |change: &dyn Fn(&mut Picture)| {
            let mut page = made_up_page(0);
            change(&mut page);
            places(&[made_up_page(0), page])[0]
        };
        let clear = |page: &mut Picture, rect: Rect| page.fill(rect.pixels(400, 300), [255; 4]);
        assert_eq!(changed(&|page| page.dim_around(&[], 0.0, 0.6)), Some(PART));
        assert_eq!(changed(&|page| clear(page, Rect::new(150.0, 0.0, 250.0, 300.0))), Some(PART));
        let retype = |page: &mut Picture| {
            clear(page, PART);
            write_line(page, 1, [100, 96], 120, [0, 0, 0, 255]);
        };
        assert_eq!(changed(&retype), Some(PART));
        assert_eq!(changed(&|page| *page = made_up_page(24_000)), None);
        let push_aside = |page: &mut Picture| {
            page.copy(&made_up_page(0), Area { left: 0, top: 0, right: 400, bottom: 300 }, 60, 0)
        };
        assert_eq!(changed(&push_aside), Some(PART.shift(60.0, 0.0)));
    }
}
