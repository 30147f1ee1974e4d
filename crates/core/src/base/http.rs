//! Requests to other servers. TLS is by ring, which compiles in a fraction of the time of rustls's default.

/// rustls must be told its provider before the first connection. One that is already chosen stays.
pub(crate) fn prepare_tls() {
    #[expect(
        deprecated,
        reason = "it lacks post-quantum key exchange, but aws-lc takes minutes to build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Use this in place of `reqwest::Client::builder`, whose client panics if TLS is not prepared.
pub fn client_builder() -> reqwest::ClientBuilder {
    prepare_tls();
    reqwest::ClientBuilder::new()
}
