//! Numbers for sessions, tabs and refs that no process of one home ever gives out twice.

use std::io::{Read, Seek, Write};
use std::ops::Range;

use parking_lot::Mutex;

use super::{Error, Home, Result, platform};

pub(crate) struct Counter {
    home: Home,
    name: &'static str,
    /// How many numbers to reserve on disk at a time.
    block: u64,
    reserved: Mutex<Range<u64>>,
}

impl Counter {
    pub fn new(home: &Home, name: &'static str, block: u64) -> Self {
        Self { home: home.clone(), name, block, reserved: Mutex::new(0..0) }
    }

    /// The first of `count` consecutive numbers.
    pub fn take(&self, count: u64) -> Result<u64> {
        let mut reserved = self.reserved.lock();
        if reserved.end - reserved.start < count {
            let more = self.reserve(count.max(self.block))?;
            *reserved = if more.start == reserved.end { reserved.start..more.end } else { more };
        }
        reserved.start += count;
        Ok(reserved.start - count)
    }

    fn reserve(&self, count: u64) -> Result<Range<u64>> {
        let path = self.home.folder("counters")?.join(self.name);
        let advance = || {
            let mut file = platform::private_file().read(true).open(&path)?;
            file.lock()?;
            let mut text = String::new();
            file.read_to_string(&mut text)?;
            let next: u64 = text.trim().parse().unwrap_or(1);
            // A larger number is never shorter, so the file needs no truncating.
            file.rewind()?;
            file.write_all((next + count).to_string().as_bytes())?;
            Ok(next..next + count)
        };
        advance().map_err(Error::io("update", &path))
    }
}

/// Numbers that are reserved ahead, so that taking one needs neither the disk nor a lock.
pub(crate) struct SpareNumbers {
    counter: Counter,
    spare: crossbeam_queue::SegQueue<u64>,
}

impl SpareNumbers {
    const KEPT: usize = 8;

    pub fn new(home: &Home, name: &'static str) -> Self {
        Self { counter: Counter::new(home, name, 1), spare: Default::default() }
    }

    /// Goes to the disk if numbers have been taken since the last time.
    pub fn refill(&self) -> Result<()> {
        let missing = Self::KEPT.saturating_sub(self.spare.len()) as u64;
        if missing > 0 {
            let first = self.counter.take(missing)?;
            (first..first + missing).for_each(|number| self.spare.push(number));
        }
        Ok(())
    }

    /// Waits for the disk only in a burst that outruns [`Self::refill`].
    pub fn take(&self) -> Result<u64> {
        self.spare.pop().map_or_else(|| self.counter.take(1), Ok)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_processes_never_share_a_number() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        let counters = [Counter::new(&home, "refs", 10), Counter::new(&home, "refs", 10)];
        let mut rng = fastrand::Rng::with_seed(1);
        let mut given = std::collections::HashSet::new();
        for _ in 0..300 {
            let count = rng.u64(1..25);
            let first = counters[rng.usize(..2)].take(count).unwrap();
            assert!((first..first + count).all(|number| given.insert(number)));
        }
    }
}
