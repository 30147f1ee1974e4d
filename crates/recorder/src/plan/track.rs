/// Minimum-jerk easing: speed and acceleration are zero at both ends.
pub fn ease(progress: f64) -> f64 {
    let t = progress.clamp(0.0, 1.0);
    t * t * t * (10.0 + t * (6.0 * t - 15.0))
}

/// A value that eases from one target to the next.
///
/// Moves that overlap add up, so a change of mind causes no jolt. A move ends exactly, unlike a spring, so the
/// frames after it are identical and need not be drawn or encoded.
#[derive(Debug, Clone)]
pub struct Track<const N: usize> {
    first: [f64; N],
    moves: Vec<Move<N>>,
}

#[derive(Debug, Clone)]
struct Move<const N: usize> {
    start: f64,
    end: f64,
    to: [f64; N],
}

impl<const N: usize> Track<N> {
    pub fn new(first: [f64; N]) -> Self {
        Self { first, moves: Vec::new() }
    }

    pub fn target(&self) -> [f64; N] {
        self.moves.last().map_or(self.first, |last| last.to)
    }

    /// Adds a move, which starts and ends no sooner than the one before it.
    pub fn push(&mut self, start: f64, seconds: f64, to: [f64; N]) {
        if to != self.target() {
            let (earliest_start, earliest_end) =
                self.moves.last().map_or((0.0, 0.0), |last| (last.start, last.end));
            let start = start.max(earliest_start);
            self.moves.push(Move { start, end: (start + seconds).max(earliest_end), to });
        }
    }

    pub fn at(&self, time: f64) -> [f64; N] {
        let done = self.moves.partition_point(|step| step.end <= time);
        let mut from = done.checked_sub(1).map_or(self.first, |last| self.moves[last].to);
        let mut value = from;
        for step in self.moves[done..].iter().take_while(|step| step.start < time) {
            let progress = ease((time - step.start) / (step.end - step.start));
            value = std::array::from_fn(|i| value[i] + (step.to[i] - from[i]) * progress);
            from = step.to;
        }
        value
    }
}
