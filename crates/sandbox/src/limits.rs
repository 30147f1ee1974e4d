use std::time::Duration;

use wasmtime::ResourceLimiter;

use crate::Error;

/// What one call may use. Sizes are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Wall time, waiting for requests included.
    pub time: Duration,
    /// Over all of the guest's memories.
    pub memory: usize,
    /// Over all of the guest's tables.
    pub table_elements: usize,
    /// Of any kind, requests included.
    pub host_calls: usize,
    pub requests: usize,
    /// One request, one reply, or one reading of the page.
    pub transfer: usize,
    pub output: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(30),
            memory: 64 << 20,
            table_elements: 100_000,
            host_calls: 10_000,
            requests: 200,
            transfer: 8 << 20,
            output: 4 << 20,
        }
    }
}

/// Counts what a store holds. wasmtime's own limiter bounds each memory, not their sum.
pub(crate) struct Meter {
    limits: Limits,
    memory: usize,
    table_elements: usize,
}

impl Meter {
    pub fn new(limits: Limits) -> Self {
        Self { limits, memory: 0, table_elements: 0 }
    }
}

fn grow(
    used: &mut usize,
    by: usize,
    limit: usize,
    error: fn(usize) -> Error,
) -> wasmtime::Result<bool> {
    *used = used.saturating_add(by);
    if *used > limit { Err(error(limit).into()) } else { Ok(true) }
}

impl ResourceLimiter for Meter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        grow(&mut self.memory, desired.saturating_sub(current), self.limits.memory, Error::Memory)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        grow(
            &mut self.table_elements,
            desired.saturating_sub(current),
            self.limits.table_elements,
            Error::Table,
        )
    }

    fn instances(&self) -> usize {
        32
    }

    fn tables(&self) -> usize {
        32
    }

    // Each reserves 4 GiB of address space, however small it is.
    fn memories(&self) -> usize {
        4
    }
}
