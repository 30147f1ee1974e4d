//! The bearer token. There is no way to serve without one.

use std::io::{ErrorKind, Write};
use std::path::Path;

use subtle::ConstantTimeEq;
use tabwright_core::{Code, Error, Home, Result, text};

pub const TOKEN_VARIABLE: &str = "TABWRIGHT_HTTP_TOKEN";
const MIN_CHARS: usize = 16;

pub struct Token(String);

impl Token {
    /// From the variable, or else from a file in the home that is made on first use. Says which.
    pub fn load(home: &Home) -> Result<(Self, String)> {
        let (given, source) =
            match std::env::var_os(TOKEN_VARIABLE).filter(|given| !given.is_empty()) {
                Some(given) => (given.into_encoded_bytes(), TOKEN_VARIABLE.to_owned()),
                None => {
                    let path = home.path().join("http-token");
                    if !path.exists() {
                        create(home, &path).map_err(Error::io("write", &path))?;
                    }
                    (
                        std::fs::read(&path).map_err(Error::io("read", &path))?,
                        path.display().to_string(),
                    )
                }
            };
        let token = text::decode_file(&given).unwrap_or_default().trim().to_owned();
        if token.len() < MIN_CHARS || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            let problem =
                format!("{source} must hold {MIN_CHARS} or more ASCII characters, and no spaces");
            return Err(Error::new(Code::ConfigError, problem)
                .hint("Make a token with `openssl rand -hex 32`, or remove this one and tabwright makes its own."));
        }
        Ok((Self(token), source))
    }

    pub fn is_in(&self, authorization: &[u8]) -> bool {
        authorization.split_at_checked("bearer ".len()).is_some_and(|(scheme, given)| {
            scheme.eq_ignore_ascii_case(b"bearer ")
                && given.trim_ascii().ct_eq(self.0.as_bytes()).into()
        })
    }
}

/// Whole or not at all, as two servers may start together. A temporary file is owner-only.
fn create(home: &Home, path: &Path) -> std::io::Result<()> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(std::io::Error::other)?;
    let mut draft = tempfile::NamedTempFile::new_in(home.path())?;
    writeln!(draft, "{}", hex::encode(secret))?;
    match draft.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}
