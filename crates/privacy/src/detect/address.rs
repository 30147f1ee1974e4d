//! Email and IP addresses.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use super::{is_part_of_number, lead_in, matches, pattern};

/// `logo@2x.png` is a file. None of these is a top-level domain.
const FILE_TYPES: [&str; 14] = [
    "png", "jpg", "jpeg", "gif", "webp", "avif", "svg", "js", "mjs", "css", "json", "tgz",
    "service", "socket",
];

pub fn emails(text: &str) -> Vec<Range<usize>> {
    // Alphabets only: Chinese and Japanese put no space between an address and the words around it.
    let email = pattern!(
        &r"(?x)
        [L_] [L_.%+'-]* (?: @ | \ ?[\[(](?i:at)[\])]\ ? )
        [L][L-]* (?: (?: \. | \ ?[\[(](?i:dot)[\])]\ ? ) [L][L-]* )+"
            .replace('L', r"0-9A-Za-zÀ-ÖØ-öø-ɏΆ-ӿ")
    );
    let accept = |_: &str, found: &str, after: &str| {
        let Some((user, domain)) = found.split_once('@') else { return true };
        let ending = domain.rsplit('.').next().unwrap_or_default().to_lowercase();
        let is_version = pattern!(r"^v?[0-9]+\.[0-9x]").is_match(domain);
        let is_git_remote = user == "git" && after.starts_with([':', '/']);
        let has_top_level = domain
            .split('.')
            .skip(1)
            .any(|label| label.chars().take_while(|c| c.is_alphabetic()).count() > 1);
        has_top_level && !is_version && !is_git_remote && !FILE_TYPES.contains(&ending.as_str())
    };
    matches(email, text, accept)
}

/// Loopback, unspecified and mask addresses identify nobody, and are left.
pub fn ips(text: &str) -> Vec<Range<usize>> {
    let mut found = matches(
        pattern!(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}"),
        text,
        |before, found, after| {
            let version_label = pattern!(
                r"(?:(?i:(?-u:\b)(?:r?v|ver|version|build|release|firmware|section|clause))[^0-9A-Za-z]{0,4}|(?:^|\s)[A-Z][A-Za-z]+/|==)$"
            );
            let is_version = version_label.is_match(lead_in(before))
                || pattern!("^-(?:alpha|beta|rc)").is_match(after);
            found.parse().is_ok_and(|ip: Ipv4Addr| !matches!(ip.octets()[0], 0 | 127 | 255))
                && !is_part_of_number(before, after, &['.'])
                && !is_version
        },
    );
    let ipv6 = pattern!(
        r"(?i-u)(?:\b[0-9a-f]{1,4}|::ffff)(?:::?[0-9a-f]{1,4}){1,7}(?:(?:\.[0-9]{1,3}){3}|::)?"
    );
    found.extend(matches(ipv6, text, |_, found, after| {
        found.parse::<Ipv6Addr>().is_ok()
            // A fingerprint has only pairs, and a path in code has no digits.
            && found.split(':').any(|group| group.len() > 2 && group.contains(|c: char| c.is_ascii_digit()))
            && !after.starts_with(|c: char| c.is_ascii_alphanumeric())
    }));
    found
}
