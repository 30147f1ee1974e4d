//! What a tool can say about itself. Guards and extensions go by this, and never by a tool's name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Behavior {
    /// The model supplies script for a page to run. That is allowed only if the tool that `GovernsScripts` is.
    RunsScript,
    GovernsScripts,
    /// It counts towards `max_navigations`, and fails if `allowed_domains` stops it.
    Navigates,
    /// It can take a tab away from a page that is not allowed, and so may run on one.
    LeavesPage,
    /// It may close its tab, which then has no address left to check or picture to record.
    ClosesTab,
    /// The rules of the profile that it names apply. An allow-list need not name it, unless it also attaches.
    OpensSession,
    /// It needs `allow_attach`.
    AttachesToBrowser,
    /// It runs even if the config has become stricter than its session, and an allow-list need not name it.
    ClosesSession,
    /// It reads or writes the caller's files, through [`Call::files`](crate::pipeline::Call::files).
    UsesFiles,
    /// It is refused at once if the page has a dialog open, or has crashed.
    NeedsResponsivePage,
    /// It resizes the page for a moment.
    ResizesPage,
    /// It puts text into a field, which may be a secret.
    TypesText,
    /// It acts on the one element that its `selector` names.
    ActsOnSelector,
    /// It takes its tab to the address in its `url`.
    OpensAddress,
}
