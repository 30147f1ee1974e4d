//! Core's own tools, a file to a family.

mod act;
mod batch;
mod checkpoints;
mod clipboard;
mod content;
mod cookies;
mod downloads;
mod kv;
mod logins;
mod navigate;
mod notify;
mod pdf;
mod screenshot;
mod see;
mod sessions;
mod table;
mod tabs;
mod upload;
mod viewport;
mod wait;
mod workspaces;

use std::sync::Arc;

use crate::pipeline::{Extension, Tool};
pub use batch::run_batch;
pub use viewport::preset_names;

/// Core's tools come in by the same door as any extension's.
pub(crate) struct Browsing;

impl Extension for Browsing {
    fn tools(self: Arc<Self>) -> Vec<Tool> {
        let groups = [
            Tool::group(
                "session",
                sessions::tools()
                    .into_iter()
                    .chain(tabs::tools())
                    .chain(workspaces::tools())
                    .chain(navigate::tools()),
            ),
            Tool::group(
                "see",
                see::tools().into_iter().chain([screenshot::tool(), wait::tool(), table::tool()]),
            ),
            Tool::group(
                "act",
                act::tools().into_iter().chain([upload::tool(), clipboard::tool(), batch::tool()]),
            ),
            Tool::group(
                "state",
                logins::tools().into_iter().chain(checkpoints::tools()).chain([cookies::tool()]),
            ),
            Tool::group("kv", kv::tools()),
            Tool::group(
                "inspect",
                [downloads::tool(), viewport::tool(), pdf::tool(), notify::tool()],
            ),
        ];
        groups.into_iter().flatten().collect()
    }
}
