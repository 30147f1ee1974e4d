//! The tokens of one session, and the values that they stand for.

use std::collections::HashMap;

use tabwright_core::{Code, Error, Result};
use tabwright_store::{Store, Table};

use crate::detect::pattern;

const SHORTEST_BYTES: usize = 3;

pub struct Tokens {
    store: Store,
    session: String,
    values: HashMap<String, String>,
    unsaved: Vec<String>,
}

pub fn table(store: &Store) -> Table<String> {
    store.table("privacy tokens")
}

fn shape() -> &'static regex::Regex {
    pattern!(r"\[([A-Z][A-Z0-9_]*)(?::[0-9a-f]{6,64})?\]")
}

impl Tokens {
    /// With those that an earlier daemon gave out.
    pub fn load(store: &Store, session: &str) -> Result<Self> {
        let values = table(store).list(session)?.into_iter().collect();
        Ok(Self { store: store.clone(), session: session.into(), values, unsaved: Vec::new() })
    }

    /// A keyed hash, so that nobody can work a value out from its token. It grows until no other value has it.
    pub fn token_for(&mut self, label: &str, value: &str) -> String {
        let hash = self.store.blind(&[b"privacy token", self.session.as_bytes(), value.as_bytes()]);
        let mut candidates = (SHORTEST_BYTES..=hash.len())
            .map(|bytes| format!("[{label}:{}]", hex::encode(&hash[..bytes])));
        let token = candidates
            .find(|token| self.values.get(token).is_none_or(|known| known == value))
            .unwrap_or_default();
        if self.values.insert(token.clone(), value.into()).is_none() {
            self.unsaved.push(token.clone());
        }
        token
    }

    pub fn save(&mut self) -> Result<()> {
        if !self.unsaved.is_empty() {
            let entries = self
                .unsaved
                .iter()
                .filter_map(|token| Some((token.as_str(), self.values.get(token)?)));
            table(&self.store).put_all(&self.session, entries)?;
            self.unsaved.clear();
        }
        Ok(())
    }

    /// Where `text` already has tokens of this session.
    pub fn ranges_in(&self, text: &str) -> Vec<std::ops::Range<usize>> {
        shape()
            .find_iter(text)
            .filter(|token| self.values.contains_key(token.as_str()))
            .map(|token| token.range())
            .collect()
    }

    /// A stand-in with no value behind it is an error, as typing it would put the wrong text in a form.
    pub fn expand(&self, text: &str, is_stand_in: impl Fn(&str, bool) -> bool) -> Result<String> {
        let mut unknown = None;
        let expanded = shape().replace_all(text, |token: &regex::Captures| {
            self.values.get(&token[0]).cloned().unwrap_or_else(|| {
                if is_stand_in(&token[1], token[0].contains(':')) {
                    unknown = Some(token[0].to_owned());
                }
                token[0].to_owned()
            })
        });
        let Some(token) = unknown else { return Ok(expanded.into_owned()) };
        Err(Error::new(
            Code::NotFound,
            format!("{token} stands for no value in this session, so nothing was typed"),
        )
        .hint("Use a token from this session's replies. In redact mode there are none."))
    }
}

#[cfg(test)]
mod tests {
    use tabwright_store::MasterKey;

    use super::*;

    #[test]
    fn values_whose_hashes_collide_keep_their_own_tokens() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::open_with_key(home.path(), MasterKey::from([1; 32])).unwrap();
        let mut tokens = Tokens::load(&store, "s1").unwrap();
        let short = tokens.token_for("EMAIL", "a@example.com");
        tokens.values.insert(short.clone(), "b@example.com".into());
        let long = tokens.token_for("EMAIL", "a@example.com");
        assert_eq!((short.len(), long.len()), (14, 16));
        tokens.save().unwrap();

        let expand = |session| {
            Tokens::load(&store, session)
                .unwrap()
                .expand(&format!("{long},{short} [X]"), |_, has_id| has_id)
        };
        assert_eq!(expand("s1").unwrap(), "a@example.com,b@example.com [X]");
        assert_eq!(expand("s2").unwrap_err().code, Code::NotFound);
    }
}
