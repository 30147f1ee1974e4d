//! The `Storage` domain.

use serde::Deserialize;
use serde_json::Value;

use crate::base::cookie::Cookie;
use crate::cdp::Done;

commands! {
    "Storage.getCookies" => GetCookies {} -> Jar;
    "Storage.setCookies" => SetCookies { cookies: Vec<Value> } -> Done;
    "Storage.clearDataForOrigin" => ClearDataForOrigin { origin: String, storage_types: &'static str } -> Done;
}

/// A reply with no list of cookies is an error, and not an empty jar.
#[derive(Deserialize)]
pub struct Jar {
    pub cookies: Vec<Cookie>,
}
