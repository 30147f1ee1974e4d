//! Listing what a session has downloaded.

use crate::base::{Result, mask};
use crate::browser::Capability;
use crate::pipeline::{Call, NoArgs, Reply, Tool};

pub(super) fn tool() -> Tool {
    Tool::new("list_downloads", "List the session's downloads and where they went.", list)
        .in_session()
        .read_only()
        .paged()
}

async fn list(call: Call, _: NoArgs) -> Result<Reply> {
    call.session()?.require(Capability::Downloads)?;
    let mut list = call.session()?.downloads.lock().clone();
    list.iter_mut()
        .for_each(|download| download.url = call.excerpt(&mask::url(&download.url), 300));
    Ok(Reply::page_data(list))
}
