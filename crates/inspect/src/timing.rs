//! A request's time, in phases that add up to the whole.

use serde::Serialize;
use tabwright_core::tab::network::Exchange;

/// In whole milliseconds, and in HAR's terms. `connect` includes the TLS handshake.
#[derive(Serialize)]
pub struct Phases {
    pub blocked: u64,
    pub dns: u64,
    pub connect: u64,
    pub send: u64,
    pub wait: u64,
    pub receive: u64,
}

impl Phases {
    /// Of a request that is under way, they are those so far.
    pub fn of(exchange: &Exchange) -> Self {
        let total = exchange.duration.or(exchange.waited).unwrap_or(0.0).max(0.0);
        let headers_came = exchange.waited.unwrap_or(total);
        let [dns, connect, send, wait] = exchange.phase_starts().unwrap_or_default();
        // The ends are rounded and not the lengths, so that nothing is lost between them.
        let mut reached = 0;
        let [blocked, dns, connect, send, wait, receive] =
            [dns, connect, send, wait, headers_came, total].map(|end| {
                let end = ((end.min(total) * 1000.0).round() as u64).max(reached);
                end - std::mem::replace(&mut reached, end)
            });
        Self { blocked, dns, connect, send, wait, receive }
    }

    pub fn until_headers(&self) -> u64 {
        self.blocked + self.dns + self.connect + self.send + self.wait
    }

    pub fn total(&self) -> u64 {
        self.until_headers() + self.receive
    }
}
