//! `config.toml`: read again whenever it changes, and strict about keys.

pub mod domains;
mod endpoint;
mod rules;

use std::any::Any;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::{Code, Error, Result, text};
pub(crate) use endpoint::GridOptions;
pub use endpoint::{Endpoint, Unquoted};
pub use rules::Rules;

/// Core's sections as fields. An extension reads its own with [`Config::section`].
#[derive(Default)]
pub struct Config {
    pub profiles: Vec<Profile>,
    pub security: Rules,
    pub browser: Browser,
    pub sessions: Sessions,
    pub files: Files,
    pub network: Network,
    pub checkpoints: Checkpoints,
    pub retention: Retention,
    pub certificates: Certificates,
    pub clipboard: Clipboard,
    text: String,
    parsed: Mutex<HashMap<&'static str, Arc<dyn Any + Send + Sync>>>,
}

const SECTIONS: [&str; 10] = [
    "profiles",
    "security",
    "browser",
    "sessions",
    "files",
    "network",
    "checkpoints",
    "retention",
    "certificates",
    "clipboard",
];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub name: String,
    pub display_name: Option<String>,
    pub user_data_dir: Option<PathBuf>,
    /// A label, such as `personal` or `agent`.
    pub kind: Option<String>,
    /// Opening this profile attaches to the Chrome on this port.
    pub debug_port: Option<u16>,
    /// These five make up its [`Endpoint`].
    pub cdp_url: Option<Unquoted>,
    pub grid_url: Option<Unquoted>,
    pub headers: Option<Unquoted>,
    pub capabilities: Option<Unquoted>,
    pub grid_wait_seconds: Option<u64>,
    /// Written as keys of the profile itself.
    #[serde(default)]
    pub security: Rules,
}

impl Profile {
    /// Where its browser is, if that is on another machine.
    pub fn endpoint(&self) -> Option<Endpoint> {
        Endpoint::of(self).ok().flatten()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Browser {
    pub path: Option<String>,
    pub headless: Option<bool>,
    pub args: Vec<String>,
    /// Opened besides `http`, `https` and `about:blank`.
    pub extra_schemes: Vec<String>,
    pub allow_link_local: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sessions {
    /// A session that nobody has used for this long is closed. 0 keeps it.
    pub idle_seconds: u64,
}

impl Default for Sessions {
    fn default() -> Self {
        Self { idle_seconds: 4 * 3600 }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    pub roots: Vec<PathBuf>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    pub buffer_capacity: usize,
}

impl Default for Network {
    fn default() -> Self {
        Self { buffer_capacity: 500 }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Checkpoints {
    pub enabled: bool,
    pub interval_seconds: u64,
}

impl Default for Checkpoints {
    fn default() -> Self {
        Self { enabled: true, interval_seconds: 300 }
    }
}

/// 0 means no limit.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    pub max_snapshot_versions: usize,
    pub site_knowledge_ttl_days: u64,
}

impl Default for Retention {
    fn default() -> Self {
        Self { max_snapshot_versions: 10, site_knowledge_ttl_days: 0 }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Certificates {
    /// The sites that are opened whatever is wrong with their certificates.
    pub allow_invalid: Vec<domains::Domain>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Clipboard {
    /// Tools may use the clipboard that a browser with a window shares with the person.
    pub use_system: bool,
}

impl Config {
    /// `more_sections` are the ones that extensions own.
    pub fn parse(bytes: &[u8], more_sections: &[&str]) -> Result<Self> {
        let text = text::decode_file(bytes).ok_or_else(|| {
            Error::new(Code::ConfigError, "config.toml is not UTF-8 text").hint("Save it as UTF-8.")
        })?;
        let mut config = Self { text: text::normalize_line_ends(&text), ..Self::default() };
        let known: Vec<&str> = SECTIONS.iter().chain(more_sections).copied().collect();
        if let Some(key) =
            config.table()?.keys().find(|key| !known.contains(&key.get_ref().as_ref()))
        {
            let problem =
                format!("unknown key `{}`, expected one of {}", key.get_ref(), known.join(", "));
            return Err(config.error(Some(key.span().start), &problem));
        }
        config.profiles = config.read("profiles")?;
        config.security = config.read("security")?;
        config.browser = config.read("browser")?;
        config.sessions = config.read("sessions")?;
        config.files = config.read("files")?;
        config.network = config.read("network")?;
        config.checkpoints = config.read("checkpoints")?;
        config.retention = config.read("retention")?;
        config.certificates = config.read("certificates")?;
        config.clipboard = config.read("clipboard")?;
        for (index, profile) in config.profiles.iter().enumerate() {
            Endpoint::of(profile).map_err(|problem| {
                config.error(None, &format!("in the profile `{}`, {problem}", profile.name))
            })?;
            if config.profiles[..index]
                .iter()
                .any(|other| other.name.eq_ignore_ascii_case(&profile.name))
            {
                return Err(
                    config.error(None, &format!("two profiles are named `{}`", profile.name))
                );
            }
        }
        Ok(config)
    }

    /// An extension's section, or its default if the file has none.
    pub fn section<T>(&self, name: &'static str) -> Result<Arc<T>>
    where
        T: DeserializeOwned + Default + Send + Sync + 'static,
    {
        if let Some(section) =
            self.parsed.lock().get(name).and_then(|any| any.clone().downcast().ok())
        {
            return Ok(section);
        }
        let section = Arc::new(self.read::<T>(name)?);
        self.parsed.lock().insert(name, section.clone());
        Ok(section)
    }

    pub fn profile(&self, name: &str) -> Option<&Profile> {
        self.profiles.iter().find(|profile| profile.name.eq_ignore_ascii_case(name))
    }

    fn read<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        let Some(mut value) = self.table()?.remove(name) else { return Ok(T::default()) };
        if let ("profiles", DeValue::Array(profiles)) = (name, value.get_mut()) {
            profiles.iter_mut().for_each(gather_rules);
        }
        T::deserialize(ValueDeserializer::from(value)).map_err(|cause| self.toml_error(&cause))
    }

    fn table(&self) -> Result<DeTable<'_>> {
        let table = DeTable::parse(&self.text).map_err(|cause| self.syntax_error(&cause))?;
        self.lowercase_keys(table.into_inner())
    }

    fn lowercase_keys<'a>(&self, table: DeTable<'a>) -> Result<DeTable<'a>> {
        let mut lowered = DeTable::new();
        for (key, mut value) in table {
            let (span, name) = (key.span(), key.get_ref().to_lowercase());
            // Those keys are WebDriver's, to which case matters.
            if name != "capabilities" {
                self.lowercase_within(value.get_mut())?;
            }
            if lowered.insert(Spanned::new(span.clone(), name.into()), value).is_some() {
                return Err(
                    self.error(Some(span.start), &format!("`{}` is given twice", key.get_ref()))
                );
            }
        }
        Ok(lowered)
    }

    fn lowercase_within(&self, value: &mut DeValue<'_>) -> Result<()> {
        match value {
            DeValue::Table(table) => *table = self.lowercase_keys(std::mem::take(table))?,
            DeValue::Array(items) => {
                for item in items.iter_mut() {
                    self.lowercase_within(item.get_mut())?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Text copied from a web page brings characters that look right and are not.
    fn syntax_error(&self, cause: &toml::de::Error) -> Error {
        let before = cause.span().and_then(|span| self.text.get(..span.start)).unwrap_or("");
        let line = self.text.lines().nth(before.matches('\n').count()).unwrap_or("");
        let look_alike = [
            ("\u{a0}", "a no-break space"),
            ("“", "curly quotes"),
            ("‘", "curly quotes"),
            ("```", "a Markdown fence"),
            ("\u{1a}", "an end-of-file mark (Ctrl-Z)"),
        ];
        match look_alike.iter().find(|(text, _)| line.contains(text)) {
            Some((_, name)) => self.error(
                Some(before.len()),
                &format!("the line has {name}, which TOML does not allow there"),
            ),
            None => self.toml_error(cause),
        }
    }

    fn toml_error(&self, cause: &toml::de::Error) -> Error {
        self.error(
            cause.span().map(|span| span.start),
            &cause.message().replace("unknown field", "unknown key"),
        )
    }

    fn error(&self, at: Option<usize>, problem: &str) -> Error {
        let before = at.and_then(|at| self.text.as_bytes().get(..at));
        let line = before
            .map(|before| format!(", line {}", before.iter().filter(|&&b| b == b'\n').count() + 1));
        Error::new(Code::ConfigError, format!("config.toml{}: {problem}", line.unwrap_or_default()))
    }
}

/// Moves a profile's rules into a `security` table. serde's `flatten` would accept unknown keys and lose their lines.
fn gather_rules(profile: &mut Spanned<DeValue<'_>>) {
    let span = profile.span();
    let DeValue::Table(keys) = profile.get_mut() else { return };
    if keys.contains_key("security") {
        return;
    }
    let rules: DeTable = Rules::KEYS.iter().filter_map(|key| keys.remove_entry(*key)).collect();
    keys.insert(
        Spanned::new(span.clone(), "security".into()),
        Spanned::new(span, DeValue::Table(rules)),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "[[profiles]]\nname = \"work\"\n\n[checkpoints]\ninterval_seconds = 7\n";

    fn problem(text: &str) -> String {
        Config::parse(text.as_bytes(), &["vault"]).err().unwrap().message
    }

    #[test]
    fn an_unknown_key_is_named_with_its_line() {
        assert!(
            problem("\n[browser]\nhedless = true")
                .starts_with("config.toml, line 3: unknown key `hedless`")
        );
        assert!(
            problem("[vault]\n[valut]").starts_with("config.toml, line 2: unknown key `valut`")
        );
        assert!(problem("[browser]\nheadless = \"yes\"").contains("line 2"));
        assert!(
            problem("[browser]\nheadless =\u{a0}true")
                .contains("line 2: the line has a no-break space")
        );
    }

    #[test]
    fn files_as_people_save_them_read_alike() {
        let utf16: Vec<u8> =
            format!("\u{feff}{SAMPLE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let shouted = SAMPLE.replace("checkpoints", "Checkpoints").replace("name", "NAME");
        let windows = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
        for bytes in [utf16, shouted.into(), windows.into(), SAMPLE.replace('\n', "\r").into()] {
            let config = Config::parse(&bytes, &[]).unwrap();
            assert_eq!(
                (config.profiles[0].name.as_str(), config.checkpoints.interval_seconds),
                ("work", 7)
            );
        }
    }

    #[test]
    fn damaged_files_never_panic() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let mut bytes = SAMPLE.as_bytes().to_vec();
            for _ in 0..rng.usize(1..4) {
                let at = rng.usize(..bytes.len());
                bytes[at] = rng.u8(..);
            }
            if let Err(error) = Config::parse(&bytes, &[]) {
                assert_eq!(error.code, Code::ConfigError);
            }
        }
    }
}
