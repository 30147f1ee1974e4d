//! The audit log: one JSON line for each call and each refusal, owner-only and rotated.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Code, Home, platform, text};

const FILE: &str = "audit.log";
const ROTATE_AT_BYTES: u64 = 8 << 20;
const OLD_FILES: usize = 4;
const MAX_TEXT_CHARS: usize = 200;
/// Arguments that say what was acted on. Any other string may be typed text or a value, and is left out.
const NAMING_ARGUMENTS: [&str; 10] = [
    "profile",
    "from_profile",
    "name",
    "secret",
    "store_as_secret",
    "namespace",
    "action",
    "checkpoint_id",
    "recording_id",
    "target_id",
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub time: Timestamp,
    /// The tool, or `navigation` for a request that a page made.
    pub tool: String,
    /// `ok`, or an error's code.
    pub outcome: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub args: Map<String, Value>,
}

impl Entry {
    pub fn now(tool: &str, outcome: &str) -> Self {
        Self {
            time: Timestamp::now(),
            tool: tool.into(),
            outcome: outcome.into(),
            session: None,
            profile: None,
            args: Map::new(),
        }
    }
}

/// The session that an entry is about, if any, and how its text is redacted.
pub(crate) struct Auditor<'a> {
    pub home: &'a Home,
    pub session: Option<&'a str>,
    pub profile: Option<&'a str>,
    pub redact: &'a (dyn Fn(&str) -> String + Sync),
}

/// Logs a call or a refusal. A failure to do so is reported, and stops nothing.
pub(crate) fn record(
    Auditor { home, session, profile, redact }: Auditor<'_>,
    tool: &str,
    error: Option<Code>,
    args: &Map<String, Value>,
) -> io::Result<()> {
    let code = error.and_then(|code| serde_json::to_value(code).ok());
    let entry = Entry {
        session: session.map(String::from),
        profile: profile.map(String::from),
        args: summarize(args, redact),
        ..Entry::now(
            &text::clip(&redact(tool), MAX_TEXT_CHARS),
            code.as_ref().and_then(Value::as_str).unwrap_or("ok"),
        )
    };
    AuditLog::new(home.path())
        .append(&entry)
        .inspect_err(|error| tracing::warn!(%error, "cannot write the audit log"))
}

/// What the log keeps of a call's arguments: names, switches, and URLs up to their path. The rest become `null`.
pub(crate) fn summarize(
    args: &Map<String, Value>,
    redact: impl Fn(&str) -> String,
) -> Map<String, Value> {
    let text = |text: &str| redact(text).chars().take(MAX_TEXT_CHARS).collect::<String>();
    let summary = |key: &str, value: &Value| match (key, value) {
        ("value" | "text", _) => None,
        (_, Value::Bool(_)) => Some(value.clone()),
        // Redacting comes first, as a secret that a `?` or `#` cuts in two would not be recognised.
        ("url" | "origin", Value::String(url)) => Some(text(&without_values(&redact(url))).into()),
        ("selector", Value::String(selector)) if !selector.contains(['=', '"', '\'']) => {
            Some(text(selector).into())
        }
        ("command", Value::String(command)) => {
            command.split_whitespace().next().map(|program| text(program).into())
        }
        ("command", Value::Array(words)) => {
            words.first()?.as_str().map(|program| text(program).into())
        }
        (_, Value::String(name)) if NAMING_ARGUMENTS.contains(&key) => Some(text(name).into()),
        _ => None,
    };
    let kept = args.iter().filter(|(key, _)| *key != "session_id").take(32);
    kept.map(|(key, value)| (text(key), summary(key, value).unwrap_or_default())).collect()
}

/// `url` without its user, query and fragment. A URL with no host, such as a script's, keeps only its scheme.
fn without_values(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    match url::Url::parse(url) {
        Ok(mut url) if url.has_host() => {
            let _ = (url.set_username(""), url.set_password(None));
            url.into()
        }
        Ok(url) if url.scheme() != "about" => format!("{}:", url.scheme()),
        _ => url.to_owned(),
    }
}

/// The log of one home folder. Several processes may append to it.
#[derive(Debug, Clone)]
pub struct AuditLog {
    home: PathBuf,
    rotate_at: u64,
}

impl AuditLog {
    pub fn new(home: &Path) -> Self {
        Self { home: home.to_owned(), rotate_at: ROTATE_AT_BYTES }
    }

    pub fn append(&self, entry: &Entry) -> io::Result<()> {
        let mut line = serde_json::to_vec(entry)?;
        line.push(b'\n');
        let lock = open_private(&self.home.join("audit.lock"))?;
        lock.lock()?;
        if self.path(0).metadata().is_ok_and(|file| file.len() >= self.rotate_at) {
            for age in (0..OLD_FILES).rev().filter(|&age| self.path(age).exists()) {
                std::fs::rename(self.path(age), self.path(age + 1))?;
            }
        }
        let mut file = open_private(&self.path(0))?;
        // A full disk can leave half a line, which must not swallow this one.
        let mut last = [b'\n'];
        if file.metadata()?.len() > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        if last != [b'\n'] {
            line.insert(0, b'\n');
        }
        file.write_all(&line)
    }

    /// The last `limit` entries that `wanted` accepts, oldest first, and the number of lines that were unreadable.
    pub fn read(
        &self,
        limit: usize,
        wanted: impl Fn(&Entry) -> bool,
    ) -> io::Result<(Vec<Entry>, usize)> {
        let (mut entries, mut unreadable) = (VecDeque::new(), 0);
        for path in (0..=OLD_FILES).rev().map(|age| self.path(age)) {
            let file = match File::open(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                file => file?,
            };
            for line in BufReader::new(file).split(b'\n') {
                match serde_json::from_slice(&line?) {
                    Ok(entry) if wanted(&entry) => entries.push_back(entry),
                    Ok(_) => {}
                    Err(_) => unreadable += 1,
                }
                if entries.len() > limit {
                    entries.pop_front();
                }
            }
        }
        Ok((entries.into(), unreadable))
    }

    fn path(&self, age: usize) -> PathBuf {
        self.home.join(if age == 0 { FILE.to_owned() } else { format!("{FILE}.{age}") })
    }
}

fn open_private(path: &Path) -> io::Result<File> {
    platform::private_file().read(true).append(true).open(path)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn entry(n: usize) -> Entry {
        let (tool, outcome) = (format!("{n:03}"), "ok".into());
        Entry {
            time: Timestamp::UNIX_EPOCH,
            tool,
            outcome,
            session: None,
            profile: None,
            args: Map::new(),
        }
    }

    #[test]
    fn a_summary_holds_no_typed_text_or_value() {
        let args = json!({
            "url": "https://ann:pw@example.com/a/hush?token=1#x", "origin": "javascript:alert(1)", "selector": "#q",
            "text": "typed", "value": true, "key": "a", "expression": "1", "x": 4, "submit": true, "name": "hush",
            "command": ["gh", "--token=1"], "calls": [{"args": {"text": "typed"}}],
        });
        let expected = json!({
            "url": "https://example.com/a/_", "origin": "javascript:", "selector": "#q",
            "text": null, "value": null, "key": null, "expression": null, "x": null, "submit": true, "name": "_",
            "command": "gh", "calls": null,
        });
        assert_eq!(
            Value::from(summarize(args.as_object().unwrap(), |text| text.replace("hush", "_"))),
            expected
        );
    }

    #[test]
    fn rotation_keeps_the_newest_entries_in_order() {
        let home = tempfile::tempdir().unwrap();
        let log = AuditLog { rotate_at: 500, ..AuditLog::new(home.path()) };
        (0..200).for_each(|n| log.append(&entry(n)).unwrap());
        let (kept, unreadable) = log.read(usize::MAX, |_| true).unwrap();
        assert!((30..60).contains(&kept.len()) && unreadable == 0);
        assert_eq!(kept, (200 - kept.len()..200).map(entry).collect::<Vec<_>>());
        assert_eq!(
            log.read(2, |entry| entry.tool.ends_with('0')).unwrap().0,
            [entry(180), entry(190)]
        );
        for file in home.path().read_dir().unwrap() {
            assert_eq!(platform::permission_bits(&file.unwrap().metadata().unwrap()), 0o600);
        }
    }

    #[test]
    fn writers_lose_nothing_to_each_other_or_to_half_a_line() {
        let home = tempfile::tempdir().unwrap();
        let log = AuditLog { rotate_at: 4_000, ..AuditLog::new(home.path()) };
        std::fs::write(log.path(0), "{\"time\":").unwrap();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..50).for_each(|n| log.append(&entry(n)).unwrap()));
            }
        });
        let (kept, unreadable) = log.read(usize::MAX, |_| true).unwrap();
        assert_eq!((kept.len(), unreadable), (200, 1));
    }
}
