//! Core's own tools, a file to a family.

mod act;
mod batch;
mod navigate;
mod screenshot;
mod see;
mod sessions;
mod tabs;
mod wait;

use std::sync::Arc;

use crate::{Extension, Tool};

/// Core's tools come in by the same door as any extension's.
pub(crate) fn built_in() -> Vec<Arc<dyn Extension>> {
    vec![Arc::new(Browsing)]
}

struct Browsing;

impl Extension for Browsing {
    fn tools(self: Arc<Self>) -> Vec<Tool> {
        let groups = [
            Tool::group(
                "session",
                sessions::tools().into_iter().chain(tabs::tools()).chain(navigate::tools()),
            ),
            Tool::group("see", see::tools().into_iter().chain([screenshot::tool(), wait::tool()])),
            Tool::group("act", act::tools().into_iter().chain([batch::tool()])),
        ];
        groups.into_iter().flatten().collect()
    }
}
