//! `[vault] allowed_commands`: the commands that a model may pipe a secret to.

use serde::Deserialize;

const WILDCARD: &str = "*";

/// One entry: a command line, or `{ command = "…", secrets = ["…"] }`.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Written")]
pub struct AllowedCommand {
    words: Vec<String>,
    secrets: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a command line, or { command = \"…\", secrets = [\"…\"] }"
)]
enum Written {
    Line(String),
    Limited { command: String, secrets: Vec<String> },
}

impl TryFrom<Written> for AllowedCommand {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let (line, secrets) = match written {
            Written::Line(line) => (line, None),
            Written::Limited { command, secrets } => (command, Some(secrets)),
        };
        let words = shlex::split(&line).ok_or_else(|| format!("{line:?} has an unclosed quote"))?;
        if words.first().is_none_or(|program| program.contains('*')) {
            return Err(format!("{line:?} must start with a program's name"));
        }
        Ok(Self { words, secrets })
    }
}

impl AllowedCommand {
    pub fn allows(&self, secret: &str, command: &[String]) -> bool {
        let matches = |(pattern, word): (&String, &String)| match pattern.as_str() {
            WILDCARD => {
                !word.is_empty() && !word.starts_with('-') && !word.contains(char::is_control)
            }
            literal => literal == word,
        };
        self.secrets.as_ref().is_none_or(|names| names.iter().any(|name| name == secret))
            && self.words.len() == command.len()
            && self.words.iter().zip(command).all(matches)
    }
}

/// `command` as a shell would need it written.
pub fn display(command: &[String]) -> String {
    let quote = |word: &String| {
        let is_plain = !word.is_empty()
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=@,+".contains(c));
        if is_plain { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    command.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// The TOML entry that allows this command for this secret.
pub fn entry_for(secret: &str, command: &[String]) -> String {
    // A JSON string is a TOML string too, and unlike TOML's own choice it stays on one line.
    let string = |text: &str| serde_json::Value::from(text);
    format!("{{ command = {}, secrets = [{}] }}", string(&display(command)), string(secret))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(toml: &str) -> Result<AllowedCommand, toml::de::Error> {
        AllowedCommand::deserialize(toml::de::ValueDeserializer::parse(toml)?)
    }

    fn words(words: &[&str]) -> Vec<String> {
        words.iter().map(|&word| word.to_owned()).collect()
    }

    #[test]
    fn every_word_must_match() {
        let allowed = entry(r#""gh secret set * --repo acme/web""#).unwrap();
        assert!(allowed.allows("s", &words(&["gh", "secret", "set", "NPM", "--repo", "acme/web"])));
        for command in [
            &["gh", "secret", "set", "--org=other", "--repo", "acme/web"][..],
            &["gh", "secret", "set", "", "--repo", "acme/web"],
            &["gh", "secret", "set", "A\nB", "--repo", "acme/web"],
            &["gh", "secret", "set", "NPM", "--repo", "acme/web2"],
            &["gh", "secret", "set", "NPM", "--repo", "acme/web", "--repo", "other/web"],
            &["gh", "secret", "set", "NPM"],
            &["./gh", "secret", "set", "NPM", "--repo", "acme/web"],
            &["gh secret set NPM --repo acme/web"],
            &[],
        ] {
            assert!(!allowed.allows("s", &words(command)), "{command:?}");
        }
    }

    #[test]
    fn malformed_entries_are_refused() {
        for toml in [r#""""#, r#""* x""#, r#""a 'b""#, "1", r#"{ command = "a", secret = ["s"] }"#]
        {
            assert!(entry(toml).is_err(), "{toml}");
        }
    }

    #[test]
    fn the_suggested_entry_allows_that_command_for_that_secret_only() {
        let alphabet: Vec<char> = "a-'\"\\ $#\n\té=".chars().collect();
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let mut word = || {
                (0..random.usize(..6)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
            };
            let command = ["tool".to_owned(), word(), word()];
            let allowed = entry(&entry_for("npm", &command)).unwrap();
            assert!(
                allowed.allows("npm", &command) && !allowed.allows("other", &command),
                "{command:?}"
            );
        }
    }
}
