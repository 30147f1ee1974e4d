//! What a Grid is asked for.

use serde_json::{Map, Value, json};

use super::super::launch::flags;
use super::Remote;
use crate::base::text;

pub(super) const DOWNLOADS: &str = "se:downloadsEnabled";

/// Ours, with the profile's laid over them. `slots` are the stereotypes of the Grid's slots.
pub(super) fn wanted(remote: &Remote, given: &Map<String, Value>, slots: &[Value]) -> Value {
    let browser = given.get("browserName").cloned().unwrap_or("chrome".into());
    let is_edge = browser.as_str().is_some_and(|name| text::mentions(name, "edge"));
    let mut wanted = json!({
        "browserName": browser,
        "unhandledPromptBehavior": "ignore",
        // Shown in the Grid's console, and how the request is known in its queue.
        "se:name": format!("tabwright {} {:08x}", remote.profile, fastrand::u32(..)),
        (if is_edge { "ms:edgeOptions" } else { "goog:chromeOptions" }): {
            "args": flags(remote.headless, &remote.args),
            "excludeSwitches": ["disable-popup-blocking"],
            "prefs": {
                // A preloaded page is shown without a request that allowed_domains could stop.
                "net.network_prediction_options": 2,
                "profile.default_content_setting_values.automatic_downloads": 1,
            },
        },
    });
    // A request for downloads matches only the nodes that keep them.
    let mut fitting = fitting(slots, &browser).peekable();
    if fitting.peek().is_some() && fitting.all(|slot| slot[DOWNLOADS] == true) {
        wanted[DOWNLOADS] = true.into();
    }
    lay_over(&mut wanted, &Value::from(given.clone()));
    wanted
}

pub(super) fn fitting<'a>(
    slots: &'a [Value],
    browser: &'a Value,
) -> impl Iterator<Item = &'a Value> {
    slots.iter().filter(move |slot| slot["browserName"] == *browser)
}

/// Tables are merged and lists are joined, so that one more flag does not cost all the others.
fn lay_over(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => over
            .iter()
            .for_each(|(key, value)| lay_over(base.entry(key).or_insert(Value::Null), value)),
        (Value::Array(base), Value::Array(over)) => base.extend(over.iter().cloned()),
        (base, over) => *base = over.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_adds_to_what_is_asked_for() {
        let mut base =
            json!({ "name": "chrome", "options": { "args": ["a"], "prefs": { "x": 1 } } });
        lay_over(
            &mut base,
            &json!({ "name": "edge", "options": { "args": ["b"], "binary": "c" } }),
        );
        let options = json!({ "args": ["a", "b"], "prefs": { "x": 1 }, "binary": "c" });
        assert_eq!(base, json!({ "name": "edge", "options": options }));
    }
}
