//! Sealing and keyed hashing, each under its own key derived from the master key.

use aes_gcm::aead::{Aead, Generate, Payload};
use aes_gcm::{Aes256Gcm, Nonce};
use hmac::{Hmac, Mac};
use sha2::Sha256;
use zeroize::Zeroizing;

use crate::{Error, MasterKey, Result};

const NONCE_BYTES: usize = 12;

pub(crate) struct Cipher {
    aes: Aes256Gcm,
    mac: Hmac<Sha256>,
}

impl Cipher {
    pub fn new(master: &MasterKey) -> Self {
        let derive = |purpose: &str| -> Zeroizing<[u8; 32]> {
            Zeroizing::new(
                keyed(master.bytes()).chain_update(purpose).finalize().into_bytes().into(),
            )
        };
        Self {
            aes: aes_gcm::KeyInit::new((&*derive("tabwright seal")).into()),
            mac: keyed(&derive("tabwright blind")),
        }
    }

    /// The result is a fresh nonce, the ciphertext and its tag.
    pub fn seal(&self, row: &[&[u8]], plain: &[u8]) -> Result<Vec<u8>> {
        let nonce = Nonce::generate();
        let body = self
            .aes
            .encrypt(&nonce, Payload { msg: plain, aad: &join(row) })
            .map_err(|_| Error::TooLarge)?;
        Ok([nonce.as_slice(), &body].concat())
    }

    pub fn unseal(&self, row: &[&[u8]], sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
        sealed
            .split_first_chunk::<NONCE_BYTES>()
            .and_then(|(nonce, msg)| {
                self.aes.decrypt(nonce.into(), Payload { msg, aad: &join(row) }).ok()
            })
            .map(Zeroizing::new)
            .ok_or_else(|| {
                Error::Damaged("a sealed value was altered or belongs to another row".into())
            })
    }

    pub fn blind(&self, parts: &[&[u8]]) -> [u8; 32] {
        self.mac.clone().chain_update(join(parts)).finalize().into_bytes().into()
    }
}

fn keyed(key: &[u8; 32]) -> Hmac<Sha256> {
    Mac::new_from_slice(key).expect("HMAC takes a key of any length")
}

/// Lengths keep `["ab", "c"]` apart from `["a", "bc"]`.
fn join(parts: &[&[u8]]) -> Vec<u8> {
    let mut joined = Vec::new();
    for part in parts {
        joined.extend_from_slice(&(part.len() as u64).to_le_bytes());
        joined.extend_from_slice(part);
    }
    joined
}
