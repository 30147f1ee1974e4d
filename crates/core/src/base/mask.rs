//! Masks credentials in traffic by the names that they go under. Sealed secrets are hidden by value, elsewhere.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::text::regex;

pub const MASK: &str = "REDACTED";

/// `apiKey`, `X-Api-Key` and `user[api_key]` all have the words `api` and `key`.
fn words(name: &str) -> Vec<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| regex("[A-Z]?[a-z]+|[A-Z]+"));
    WORD.find_iter(&name.replace("%5B", "[").replace("%5D", "]"))
        .map(|word| word.as_str().to_lowercase())
        .collect()
}

/// In a body, `key`, `code` and the like are mostly data, so they count only in an address or a header.
pub(crate) fn is_credential(name: &str, in_body: bool) -> bool {
    const ENDINGS: [&str; 15] = [
        "password",
        "passwd",
        "passphrase",
        "passcode",
        "secret",
        "token",
        "apikey",
        "accesskey",
        "privatekey",
        "secretkey",
        "authorization",
        "credential",
        "sessionid",
        "sessid",
        "assertion",
    ];
    const WORDS: [&str; 7] = ["pass", "pwd", "otp", "jwt", "csrf", "xsrf", "cvv"];
    const OUTSIDE_BODIES: [&str; 8] =
        ["key", "auth", "sig", "signature", "session", "sid", "ticket", "cookie"];
    let words = words(name);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let whole = words.concat();
    let is_paging =
        has(&["page", "next", "continuation", "cursor", "sync"]) && whole.ends_with("token");
    let by_ending = ENDINGS.iter().any(|ending| whole.trim_end_matches('s').ends_with(ending))
        || whole.contains("password");
    !is_paging
        && (by_ending || has(&WORDS) || (!in_body && (has(&OUTSIDE_BODIES) || whole == "code")))
}

fn mask_pairs<'a>(pattern: &Regex, text: &'a str, in_body: bool) -> Cow<'a, str> {
    pattern.replace_all(text, |pair: &Captures| match is_credential(&pair["name"], in_body) {
        true => format!("{}{MASK}", &pair["head"]),
        false => pair[0].to_owned(),
    })
}

/// Masks the password of a text that is a web address. Prose that only mentions one is left alone.
pub(crate) fn password_in_address(text: &str) -> Cow<'_, str> {
    static PASSWORD: LazyLock<Regex> =
        LazyLock::new(|| regex(r"^(\s*(?i:https?)://[^/?#:\s]*:)[^/?#\s]+(@\S*\s*)$"));
    if text.contains('@') {
        PASSWORD.replace(text, format!("${{1}}{MASK}${{2}}"))
    } else {
        text.into()
    }
}

pub fn url(url: &str) -> String {
    static USER: LazyLock<Regex> = LazyLock::new(|| regex(r"^([a-z]+://)[^/?#]*@"));
    static PAIR: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?<head>[?&#;](?<name>[^=?&#;/]+)=)[^&#]+"));
    mask_pairs(&PAIR, &USER.replace(url, format!("${{1}}{MASK}@")), false).into_owned()
}

/// Keeps what helps to debug: the scheme of an authorization, and the names and attributes of cookies.
pub fn header(name: &str, value: &str) -> String {
    let masked_pair =
        |pair: &str| pair.split_once('=').map_or(MASK.into(), |(name, _)| format!("{name}={MASK}"));
    let set_cookie = |line: &str| {
        line.split_once(';').map_or_else(
            || masked_pair(line),
            |(pair, rest)| format!("{};{rest}", masked_pair(pair)),
        )
    };
    match name {
        "cookie" => value.split(';').map(masked_pair).collect::<Vec<_>>().join(";"),
        "set-cookie" => value.lines().map(set_cookie).collect::<Vec<_>>().join("\n"),
        "authorization" | "proxy-authorization" => {
            value.split_once(' ').map_or(MASK.into(), |(scheme, _)| format!("{scheme} {MASK}"))
        }
        "sec-websocket-protocol" => MASK.into(),
        _ if !name.starts_with("access-control-") && is_credential(name, false) => MASK.into(),
        _ => url(value),
    }
}

/// For JSON, URL-encoded forms and multipart forms.
pub fn body(text: &str) -> String {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r#"(?<head>"(?<name>[^"\\\s]{1,64})"\s*:\s*")(?:[^"\\]|\\.)+"#,
            r"(?<head>(?:^|[&?])(?<name>[^=&?\s]{1,64})=)[^&\s\x22]+",
            r#"(?<head>; name="(?<name>[^"]{1,64})"\r\n\r\n)[^\r]+"#,
        ]
        .map(regex)
    });
    PATTERNS
        .iter()
        .fold(text.to_owned(), |text, pattern| mask_pairs(pattern, &text, true).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_masked_wherever_it_stands() {
        let mut rng = fastrand::Rng::with_seed(10);
        let names = [
            "password",
            "user[password]",
            "access_token",
            "apiKey",
            "X-CSRF-Token",
            "client_secret",
            "PHPSESSID",
        ];
        for _ in 0..1000 {
            let (name, value) = (names[rng.usize(..names.len())], format!("zq{}", rng.u64(..)));
            let around = ["", "a=1&", "q=x%20y&b=&"][rng.usize(..3)];
            let masked = [
                url(&format!(
                    "https://me:{value}@a.test/p?{around}{name}={value}&z=1#{name}={value}"
                )),
                header("referer", &format!("https://a.test/?{name}={value}")),
                header(&name.to_lowercase(), &value),
                header("cookie", &format!("a={value}; b={value}")),
                header("set-cookie", &format!("a={value}; Path=/\nb={value}")),
                body(&format!("{around}{name}={value}")),
                body(&format!(r#"{{"a": "b\"", "in": {{"{name}" : "x\"{value}"}}}}"#)),
                body(&format!(
                    "Content-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n--"
                )),
            ];
            assert!(masked.iter().all(|text| !text.contains(&value)), "{masked:?}");
        }
    }

    #[test]
    fn data_is_left_alone() {
        let address = "https://a.test/a@b?author=ann&keyword=x&pageToken=7&zipcode=1";
        assert_eq!(url(address), address);
        let json =
            r#"{"key": "ENG-1", "code": "E4", "token_type": "bearer", "nextPageToken": "7"}"#;
        assert_eq!(body(json), json);
        assert_eq!(header("authorization", "Bearer abc"), "Bearer REDACTED");
    }

    #[test]
    fn only_an_address_loses_its_password() {
        assert_eq!(
            password_in_address("https://ann:p@ss@a.test/x"),
            "https://ann:REDACTED@a.test/x"
        );
        for text in ["https://a.test:8080/@ann", "https://ann@a.test", "see https://u:p@a.test"] {
            assert_eq!(password_in_address(text), text);
        }
    }
}
