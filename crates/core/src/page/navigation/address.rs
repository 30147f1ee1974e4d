//! Addresses as models write them.

use url::Url;

use crate::base::{Code, Config, Error, Result, mask};

/// No top-level domain ends like these, so with a page open such a name is a file beside it.
const FILE_ENDINGS: [&str; 24] = [
    "action", "ashx", "asp", "aspx", "cfm", "cgi", "css", "csv", "htm", "html", "jpg", "js", "jsf",
    "json", "jsp", "pdf", "php", "phtml", "png", "shtml", "svg", "txt", "xhtml", "xml",
];

/// An address as a model writes it: whole, without its scheme, or relative to `base`.
pub fn checked_url(config: &Config, given: &str, base: &str) -> Result<Url> {
    let given = given.trim();
    let host = given.split(['/', '?', '#']).next().unwrap_or("");
    let host = host.rsplit('@').next().filter(|_| !given.starts_with("mailto:")).unwrap_or(host);
    let (name, port) =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).unwrap_or((host, ""));
    let base = Url::parse(base).ok().filter(|base| !base.cannot_be_a_base());
    let ending =
        name.split(';').next().and_then(|name| name.rsplit_once('.')).map_or("", |(_, end)| end);
    let is_file_name = base.is_some() && FILE_ENDINGS.contains(&ending.to_lowercase().as_str());
    let is_local = name == "localhost"
        || name.ends_with(".localhost")
        || name.starts_with('[')
        || name.parse::<std::net::Ipv4Addr>().is_ok();
    let is_host = is_local
        || (!name.contains(':')
            && (!port.is_empty()
                || (name.contains('.') && !name.starts_with('.') && !is_file_name)));
    let parsed = match is_host {
        true => Url::parse(&format!("{}://{given}", if is_local { "http" } else { "https" })),
        false => Url::options().base_url(base.as_ref()).parse(given),
    };
    let url = parsed.ok().filter(|_| !given.is_empty());
    let url = url.ok_or_else(|| {
        Error::invalid(format!("`{}` is not an address", mask::password_in_address(given)))
            .hint("Give a whole one, such as https://example.com.")
    })?;
    let scheme = url.scheme();
    if matches!(scheme, "http" | "https")
        || url.as_str() == "about:blank"
        || config.browser.extra_schemes.iter().any(|more| more.eq_ignore_ascii_case(scheme))
    {
        return Ok(url);
    }
    Err(Error::new(Code::PermissionDenied, format!("`{scheme}:` addresses are not opened")).hint(
        "Use http or https. The user can allow more with [browser] extra_schemes in config.toml.",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_a_person_means_them() {
        let read = |given| {
            checked_url(&Config::default(), given, "https://a.test/x/y")
                .map(String::from)
                .map_err(|error| error.code)
        };
        for (given, meant) in [
            ("/login", "https://a.test/login"),
            ("next.html", "https://a.test/x/next.html"),
            ("../up", "https://a.test/up"),
            ("login.jsp?next=a.b", "https://a.test/x/login.jsp?next=a.b"),
            ("Default.ASP", "https://a.test/x/Default.ASP"),
            ("ann:pw@localhost:3000", "http://ann:pw@localhost:3000/"),
            ("example.com/a", "https://example.com/a"),
            ("localhost:3000", "http://localhost:3000/"),
            ("[::1]:80/a", "http://[::1]/a"),
            ("about:blank", "about:blank"),
        ] {
            assert_eq!(read(given).as_deref(), Ok(meant));
        }
        for given in [
            "file:///etc/hosts",
            " JavaScript:alert(1.5)",
            "view-source:https://a.test",
            "chrome://settings",
            "data:,a.b",
        ] {
            assert_eq!(read(given), Err(Code::PermissionDenied), "{given}");
        }
    }
}
