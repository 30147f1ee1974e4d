use async_trait::async_trait;
use url::Url;

use crate::Failure;

/// The world as one call of one adapter sees it.
#[async_trait]
pub trait Host: Send + Sync {
    /// What a relative URL is resolved against.
    fn origin(&self) -> &Url;

    /// Whether the adapter was granted this URL's origin.
    fn may_reach(&self, url: &Url) -> bool;

    /// Sends a request that has passed every check.
    ///
    /// A redirect that [`may_reach`](Self::may_reach) refuses must not be followed, and is fatal. Its
    /// method needs no check, as a redirect can only keep the method or turn it into GET.
    async fn fetch(&self, request: Request) -> Result<Response, HostError>;

    /// The placeholder of a credential, never its value.
    async fn credential(&self, name: &str) -> Result<String, HostError>;

    async fn page_text(&self, selector: &str) -> Result<Vec<String>, HostError>;

    /// An attribute of each element that matches and has it.
    async fn page_attr(&self, _selector: &str, _name: &str) -> Result<Vec<String>, HostError> {
        Err(HostError::Fatal("this host cannot read attributes".into()))
    }

    async fn kv_get(&self, key: &str) -> Result<Option<String>, HostError>;

    /// `None` deletes. Sizes have been checked; the number of keys is the host's to bound.
    async fn kv_set(&self, key: &str, value: Option<&str>) -> Result<(), HostError>;
}

#[derive(Debug)]
pub enum HostError {
    /// The adapter gets this, and may carry on.
    Failed(Failure),
    /// Ends the call, and comes back as [`Error::Host`](crate::Error::Host).
    Fatal(Box<dyn std::error::Error + Send + Sync>),
}

#[derive(Clone, Debug)]
pub struct Request {
    /// In upper case.
    pub method: String,
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    /// After redirects.
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}
