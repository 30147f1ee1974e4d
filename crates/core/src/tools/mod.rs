//! Core's own tools, a file to a family.

mod act;
mod batch;
mod checkpoints;
mod cookies;
mod har;
mod kv;
mod logins;
mod logs;
pub(crate) mod mock;
mod navigate;
mod notify;
mod pdf;
mod places;
mod screenshot;
mod see;
mod sessions;
mod tabs;
mod viewport;
mod wait;

use std::sync::Arc;

pub use batch::run_batch;
pub use navigate::NOT_MOVED;
pub use viewport::preset_names;

use crate::{Extension, Tool};

/// Core's tools come in by the same door as any extension's.
pub(crate) fn built_in() -> Vec<Arc<dyn Extension>> {
    vec![Arc::new(crate::security::Security::default()), Arc::new(Browsing)]
}

struct Browsing;

impl Extension for Browsing {
    fn tools(self: Arc<Self>) -> Vec<Tool> {
        let groups = [
            Tool::group(
                "session",
                sessions::tools()
                    .into_iter()
                    .chain(tabs::tools())
                    .chain(places::tools())
                    .chain(navigate::tools()),
            ),
            Tool::group("see", see::tools().into_iter().chain([screenshot::tool(), wait::tool()])),
            Tool::group("act", act::tools().into_iter().chain([batch::tool()])),
            Tool::group(
                "state",
                logins::tools().into_iter().chain(checkpoints::tools()).chain([cookies::tool()]),
            ),
            Tool::group("kv", kv::tools()),
            Tool::group(
                "inspect",
                logs::tools().into_iter().chain([
                    har::tool(),
                    mock::tool(),
                    viewport::tool(),
                    pdf::tool(),
                    notify::tool(),
                ]),
            ),
        ];
        groups.into_iter().flatten().collect()
    }
}

/// A field with nothing to say costs the model tokens.
fn drop_nulls(object: &mut serde_json::Value) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
}
