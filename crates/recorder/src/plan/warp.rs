//! How cuts, changes of speed and holds move every moment of a video.

use super::{Span, current};

pub(crate) struct Warp {
    /// Sorted, and the first is from 0.
    pieces: Vec<Piece>,
    last_kept: f64,
}

struct Piece {
    from: f64,
    /// Where `from` goes, which is after any hold there.
    to: f64,
    /// How long each of its seconds becomes.
    stretch: f64,
}

impl Warp {
    /// For a video of `seconds`. A speed is how many times faster, and a hold is a moment and its length.
    /// Where speeds overlap, the last counts.
    pub fn new(seconds: f64, cuts: &[Span], speeds: &[(Span, f64)], holds: &[(f64, f64)]) -> Self {
        let spans = cuts.iter().chain(speeds.iter().map(|speed| &speed.0));
        let edges =
            spans.flat_map(|span| [span.start, span.end]).chain(holds.iter().map(|hold| hold.0));
        let mut edges: Vec<f64> =
            edges.chain([0.0, seconds]).map(|edge| edge.clamp(0.0, seconds)).collect();
        edges.sort_by(f64::total_cmp);
        edges.dedup();

        let (mut pieces, mut last_kept) = (Vec::<Piece>::new(), 0.0);
        for from in edges {
            let last = pieces.last();
            let reached = last.map_or(0.0, |last| last.to + (from - last.from) * last.stretch);
            if last.is_some_and(|last| last.stretch > 0.0) {
                last_kept = from;
            }
            let held: f64 = holds
                .iter()
                .filter(|hold| hold.0.clamp(0.0, seconds) == from)
                .map(|hold| hold.1)
                .sum();
            let speed =
                speeds.iter().rfind(|speed| speed.0.contains(from)).map_or(1.0, |speed| speed.1);
            let stretch = if cuts.iter().any(|cut| cut.contains(from)) { 0.0 } else { 1.0 / speed };
            pieces.push(Piece { from, to: reached + held, stretch });
        }
        // With nothing cut from the end, a frame at the very end stays.
        Self { pieces, last_kept: if last_kept == seconds { f64::INFINITY } else { last_kept } }
    }

    fn piece(&self, time: f64) -> &Piece {
        &self.pieces[current(&self.pieces, time, |piece| piece.from).unwrap_or(0)]
    }

    /// A moment that is cut goes to where the cut is.
    pub fn map(&self, time: f64) -> f64 {
        let piece = self.piece(time);
        if time.is_finite() { piece.to + (time - piece.from) * piece.stretch } else { time }
    }

    pub fn span(&self, span: Span) -> Span {
        Span { start: self.map(span.start), end: self.map(span.end) }
    }

    pub fn keeps(&self, time: f64) -> bool {
        self.piece(time).stretch > 0.0 && time < self.last_kept
    }

    /// Everything from this moment on is cut.
    pub fn last_kept(&self) -> f64 {
        self.last_kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_edits_keep_the_order_and_add_up_to_the_new_length() {
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..300 {
            let mut span = || {
                let start = f64::from(rng.u8(..20));
                Span { start, end: start + f64::from(rng.u8(1..8)) }
            };
            let (cuts, speed, hold) = ([span(), span()], (span(), 4.0), (span().start, 2.5));
            let warp = Warp::new(20.0, &cuts, &[speed], &[hold]);
            let seconds = (0..20)
                .map(f64::from)
                .filter(|&second| !cuts.iter().any(|cut| cut.contains(second)));
            let length: f64 =
                seconds.map(|second| if speed.0.contains(second) { 0.25 } else { 1.0 }).sum();
            assert_eq!(warp.map(20.0), length + 2.5);
            assert!((0..=200).map(|tenth| warp.map(f64::from(tenth) / 10.0)).is_sorted());
        }
    }
}
