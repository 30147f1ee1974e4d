//! What the keeper of a launched Chrome adds to the protocol.

use serde_json::{Value, json};

use crate::cdp::Done;

commands! {
    /// The keeper closes Chrome, and never answers.
    "Keeper.close" => Close {} -> Done;
}

events! { Event:
    /// The last event on the socket. `clean` says that Chrome ended of its own accord.
    "Keeper.exited" => Exited { clean: bool }
}

/// The message that [`Event::Exited`] is decoded from.
pub fn exited(clean: bool) -> Value {
    json!({ "method": "Keeper.exited", "params": { "clean": clean } })
}
