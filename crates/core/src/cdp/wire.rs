//! CDP messages as JSON text.

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

/// Only the outside of a message. The payload is decoded by whoever wants it, so that a payload
/// which is too deep or too new fails one caller and not the connection.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Envelope<'a> {
    pub id: Option<u64>,
    pub method: Option<&'a str>,
    pub session_id: Option<&'a str>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
    pub error: Option<ErrorReply>,
}

#[derive(Deserialize)]
pub(super) struct ErrorReply {
    pub message: String,
    pub data: Option<serde_json::Value>,
    /// Never from Chrome. A backend that stands in for it gives one with what it cannot do.
    pub hint: Option<String>,
    /// Never from Chrome. See [`stand_in_for_oversize`].
    #[serde(default)]
    pub oversize: bool,
}

/// The most that one message from Chrome may hold.
pub(crate) const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// What is passed on for a message over the limit, given its start. A reply becomes an error, and an event nothing.
pub(crate) fn stand_in_for_oversize(start: &[u8]) -> Vec<u8> {
    let digits = start
        .strip_prefix(br#"{"id":"#)
        .unwrap_or_default()
        .iter()
        .take_while(|byte| byte.is_ascii_digit());
    let id: Option<u64> = digits.map(|&digit| char::from(digit)).collect::<String>().parse().ok();
    let error =
        json!({ "message": "Chrome's answer is over the limit of 64 MiB", "oversize": true });
    json!({ "id": id, "error": error }).to_string().into_bytes()
}

/// Replaces `\ud83d` and the like where the other half is missing. Chrome sends them, and serde refuses them.
pub fn mend_surrogates(json: &mut [u8]) {
    let unit_at = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match (unit_at(json, at), unit_at(json, at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
            (Some(0xd800..=0xdfff), _) => {
                json[at + 2..at + 6].copy_from_slice(b"fffd");
                6
            }
            _ => 2,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_run_of_escapes_decodes_as_utf16_would() {
        let mut rng = fastrand::Rng::with_seed(4);
        let pieces: [(&str, &[u16]); 6] = [
            (r"\ud83d", &[0xd83d]),
            (r"\uDE00", &[0xde00]),
            (r"\\", &[0x5c]),
            ("ud83d", &[0x75, 0x64, 0x38, 0x33, 0x64]),
            (r"\u00e9", &[0xe9]),
            (r"\n", &[0x0a]),
        ];
        for _ in 0..3000 {
            let chosen: Vec<_> =
                (0..rng.usize(..8)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let mut json =
                format!("\"{}\"", chosen.iter().map(|piece| piece.0).collect::<String>())
                    .into_bytes();
            let units: Vec<u16> = chosen.iter().flat_map(|piece| piece.1).copied().collect();
            mend_surrogates(&mut json);
            assert_eq!(
                serde_json::from_slice::<String>(&json).unwrap(),
                String::from_utf16_lossy(&units)
            );
        }
    }
}
