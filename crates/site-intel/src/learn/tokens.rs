//! Finds the tokens in a request's headers.

use crate::credentials::PLACEHOLDER_PREFIX;

/// Anything shorter is likely a word, such as `undefined`, which must not be scrubbed from every reply.
const LENGTHS: std::ops::RangeInclusive<usize> = 12..=8192;

#[derive(Debug, PartialEq)]
pub struct Sighting<'a> {
    /// What adapters call it: `credentials.NAME`.
    pub name: &'static str,
    pub detected_in: String,
    /// Without its scheme, such as `Bearer`.
    pub value: &'a str,
}

pub fn tokens_in(headers: &[(String, String)]) -> Vec<Sighting<'_>> {
    headers.iter().filter_map(|(header, value)| sighting(header, value.trim())).collect()
}

fn sighting<'a>(header: &str, value: &'a str) -> Option<Sighting<'a>> {
    let (name, header, value) = match header.to_ascii_lowercase().as_str() {
        "authorization" => {
            let (scheme, value) = value.split_once(' ').unwrap_or(("", value));
            let name = match scheme.to_ascii_lowercase().as_str() {
                _ if ["ghp_", "gho_", "github_pat_"]
                    .iter()
                    .any(|start| value.starts_with(start)) =>
                {
                    "github_pat"
                }
                "bearer" => "bearer",
                "basic" => "basic",
                "token" | "" => "token",
                // Other schemes sign one request, and are of no use for the next.
                _ => return None,
            };
            (name, "Authorization", value.trim())
        }
        "x-api-key" | "api-key" | "apikey" => ("api_key", header, value),
        "x-auth-token" | "x-access-token" | "private-token" => ("auth_token", header, value),
        name if name.contains("csrf")
            || name.contains("xsrf")
            || name.ends_with("requestverificationtoken") =>
        {
            ("csrf_token", header, value)
        }
        _ => return None,
    };
    let real = LENGTHS.contains(&value.len())
        && !value.contains(' ')
        && !value.contains(PLACEHOLDER_PREFIX);
    real.then(|| Sighting { name, detected_in: format!("{header} header"), value })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_named_by_where_they_stand() {
        let placeholder = format!("Bearer {PLACEHOLDER_PREFIX}bearer-0123");
        let name = |header, value| sighting(header, value).map(|found| (found.name, found.value));
        assert_eq!(
            name("authorization", "Bearer abcdefgh12345678"),
            Some(("bearer", "abcdefgh12345678"))
        );
        assert_eq!(
            name("Authorization", "token ghp_abcdefgh1234"),
            Some(("github_pat", "ghp_abcdefgh1234"))
        );
        assert_eq!(
            name("X-CSRF-Token", "abcdefgh12345678"),
            Some(("csrf_token", "abcdefgh12345678"))
        );
        assert_eq!(
            name("X-XSRFToken", "2|0a1b|2c3d|1767"),
            Some(("csrf_token", "2|0a1b|2c3d|1767"))
        );
        assert_eq!(name("Authorization", "Bearer undefined"), None);
        assert_eq!(name("Authorization", &placeholder), None);
        assert_eq!(name("X-Request-Id", "abcdefgh12345678"), None);
    }
}
