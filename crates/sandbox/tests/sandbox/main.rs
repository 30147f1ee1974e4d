#![allow(clippy::unwrap_used)]

mod calls;
mod loading;
mod support;
