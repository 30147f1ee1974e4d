//! From the flags to a listening socket, and the hosts and origins that it answers to.

use std::net::{Ipv4Addr, SocketAddr};

use axum::http::Uri;
use axum::http::uri::Authority;
use rmcp::transport::StreamableHttpServerConfig;
use tabwright_core::{Code, Error, Home, Result};
use tokio::net::TcpListener;

use super::{Listener, Token};

#[derive(clap::Args)]
#[group(id = "over_http")]
pub struct Options {
    /// Serve streamable HTTP instead of stdio, at PORT on loopback or at IP:PORT
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "7483", value_parser = address)]
    http: Option<SocketAddr>,
    /// Another name that clients reach the server by, as NAME or NAME:PORT
    #[arg(long, value_name = "HOST", value_delimiter = ',', requires = "http", value_parser = host)]
    allow_host: Vec<String>,
    /// An Origin that clients may send, such as https://app.example.com
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',', requires = "http", value_parser = origin)]
    allow_origin: Vec<String>,
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(text);
    let on_loopback = port.parse::<u16>().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback
        .or(text.parse())
        .map_err(|_| "give a port, or an address such as 127.0.0.1:7483".into())
}

fn host(text: &str) -> Result<String, String> {
    let plain = text.parse::<Authority>().ok().filter(|_| !text.contains(['*', '@']));
    plain
        .map(|host| host.to_string())
        .ok_or("give one name, with no scheme, path or wildcard".into())
}

/// With its port, since rmcp takes an origin that has none to mean every port.
fn origin(text: &str) -> Result<String, String> {
    let uri =
        text.parse::<Uri>().ok().filter(|uri| uri.path() == "/" && !text.contains(['*', '@']));
    let whole = uri.and_then(|uri| {
        let (scheme, host) = (uri.scheme_str()?, uri.host()?);
        let usual = [("http", 80), ("https", 443)].into_iter().find(|(name, _)| *name == scheme);
        let port = uri.port_u16().or(usual.map(|(_, port)| port));
        Some(format!("{scheme}://{host}:{}", port.map_or("*".into(), |port| port.to_string())))
    });
    whole.ok_or("give a scheme and a host, with no path or wildcard".into())
}

impl Options {
    /// `None` without `--http`.
    pub async fn listen(self, home: &Home) -> Result<Option<Listener>> {
        let Some(address) = self.http else { return Ok(None) };
        let (token, source) = Token::load(home)?;
        let failed = |cause| {
            Error::new(Code::IoError, format!("cannot listen on {address}: {cause}"))
                .hint("Give --http another address. Port 0 picks a free one.")
        };
        let socket = TcpListener::bind(address).await.map_err(failed)?;
        let address = socket.local_addr().map_err(failed)?;
        let mut own = ["localhost", "127.0.0.1", "[::1]"].map(String::from).to_vec();
        if !address.ip().is_unspecified() {
            own.extend(address.to_string().rsplit_once(':').map(|(host, _)| host.into()));
        }
        let own_origins: Vec<_> =
            own.iter().map(|host| format!("http://{host}:{}", address.port())).collect();
        let mut greeting =
            format!("Serving MCP at http://{address}/mcp\nIts bearer token is in {source}");
        if !address.ip().is_loopback() {
            greeting += "\nOther machines can reach it, and it has no TLS. Clients must use a name that --allow-host lists.";
        }
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts([own, self.allow_host].concat())
            .with_allowed_origins([own_origins, self.allow_origin].concat())
            .enforce_origin_validation();
        Ok(Some(Listener { socket, token, config, greeting }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_explicit_address_leaves_loopback() {
        for text in ["80", ":80", "localhost:80", "127.0.0.1:80"] {
            assert_eq!(address(text).unwrap().to_string(), "127.0.0.1:80");
        }
        assert!(address("0.0.0.0:80").unwrap().ip().is_unspecified());
        assert!(
            ["", "65536", "example.com:80", "http://127.0.0.1:80"]
                .iter()
                .all(|text| address(text).is_err())
        );
    }

    #[test]
    fn hosts_and_origins_are_exact() {
        assert_eq!(origin("https://app.example/").unwrap(), "https://app.example:443");
        assert_eq!(origin("tauri://localhost").unwrap(), "tauri://localhost:*");
        assert!(
            ["*", "app.example", "https://*.example", "https://a.example/b"]
                .iter()
                .all(|text| origin(text).is_err())
        );
        assert!(
            ["*", "", "https://a.example", "a.example/b"].iter().all(|text| host(text).is_err())
        );
    }
}
