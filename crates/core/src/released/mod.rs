//! The public paths of version 0.1.0, for programs that were written against it.
//!
//! Nothing else in this crate uses them. `browser` and `page` are also today's floors, with their old items added.
#![allow(deprecated)]

pub mod browser;
mod methods;
pub mod page;

#[deprecated(note = "compare an outcome's deed with `Deed::Stayed`")]
pub const NOT_MOVED: &str = "The tab has not moved.";

/// These are now the methods of [`Call::files`](crate::Call::files).
pub mod files {
    use std::path::PathBuf;

    use crate::{Call, Result};

    #[deprecated(note = "use `Call::files`")]
    pub fn readable(call: &Call, path: &str) -> Result<PathBuf> {
        call.file_access().readable(path)
    }

    #[deprecated(note = "use `Call::files`")]
    pub fn check_output(call: &Call, path: &str, endings: &[&str]) -> Result<()> {
        call.file_access().check_output(path, endings)
    }

    #[deprecated(note = "use `Call::files`")]
    pub fn write(call: &Call, path: &str, data: &[u8]) -> Result<PathBuf> {
        call.file_access().write(path, data)
    }

    #[deprecated(note = "use `Call::files`")]
    pub fn permitted(call: &Call, path: &str) -> Result<PathBuf> {
        call.file_access().permitted(path)
    }
}

/// These are now in `base`, `browser`, `session` and `pipeline`.
pub mod security {
    use std::sync::Arc;

    use url::Url;

    pub use crate::base::config::{Rules, domains};
    pub use crate::base::{audit, unescape};
    pub use crate::browser::Guards;
    use crate::page::Rect;
    pub use crate::pipeline::Asked;
    use crate::pipeline::{Denial, policy};
    pub use crate::session::{Anonymization, Mode};
    use crate::{Config, Result, Session, Tab};

    #[deprecated(note = "use `pipeline::check_address`")]
    pub fn check_url(session: &Session, config: &Config, url: &Url) -> Result<()> {
        policy::check_address(session, config, url).map_err(Denial::into_error)
    }

    #[deprecated(note = "use `Session::areas_to_cover`")]
    pub async fn cover(tab: &Arc<Tab>) -> Result<Vec<Rect>> {
        Session::of(tab)?.areas_to_cover(tab).await
    }
}

/// These are now in `pipeline`, but for `Caller`, `Preferred` and `Observe`.
pub mod tool {
    pub use crate::base::{Caller, Preferred};
    pub use crate::pipeline::{
        Args, Block, Body, Call, Effect, MAX_REQUEST_BYTES, NoArgs, NoPeer, Output, Peer, Reply,
        Scope, Tool, check_size,
    };
    pub use crate::tab::Observe;
}
