//! Playwright's storage-state files.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::half_pairs;
use super::storage::{Item, Shared, origin_of};
use crate::base::cookie::{Cookie, Partition};
use crate::base::{Error, Result, text};

pub fn write(cookies: &[Cookie], storage: &BTreeMap<String, Shared>) -> Result<String> {
    let cookie = |cookie: &Cookie| {
        let mut entry = json!({
            "name": cookie.name, "value": cookie.value, "domain": cookie.domain, "path": cookie.path, "expires": cookie.expires,
            "httpOnly": cookie.http_only, "secure": cookie.secure, "sameSite": cookie.same_site.as_deref().unwrap_or("Lax"),
        });
        if let Some(key) = &cookie.partition_key {
            (entry["partitionKey"], entry["_crHasCrossSiteAncestor"]) =
                (key.top_level_site.as_str().into(), key.has_cross_site_ancestor.into());
        }
        entry
    };
    // Half of a surrogate pair and deep nesting are both beyond `Value`, so these parts stay JSON text.
    let item = |Item { name, value, is_json }: &Item| match is_json {
        true => format!(r#"{{"name":{name},"value":{value}}}"#),
        false => json!({ "name": name, "value": value }).to_string(),
    };
    let origin = |(origin, shared): (&String, &Shared)| {
        let local: Vec<String> = shared.local.iter().map(item).collect();
        let entry = format!(
            r#"{{"origin":{},"localStorage":[{}],"indexedDB":{}}}"#,
            json!(origin),
            local.join(","),
            shared.databases
        );
        RawValue::from_string(entry).map_err(Error::internal)
    };
    #[derive(Serialize)]
    struct File {
        cookies: Value,
        origins: Vec<Box<RawValue>>,
    }
    let file = File {
        cookies: cookies.iter().map(cookie).collect(),
        origins: storage.iter().map(origin).collect::<Result<_>>()?,
    };
    Ok(serde_json::to_string_pretty(&file).map_err(Error::internal)? + "\n")
}

/// A part of the file, which knows where it is.
struct Part<'a> {
    value: &'a Value,
    place: String,
}

impl<'a> Part<'a> {
    fn wrong(&self, wanted: &str) -> Error {
        Error::invalid(format!("in the storage-state file, {} must be {wanted}", self.place))
            .hint("Correct it, or write the file again with Playwright's context.storageState().")
    }

    /// Keys are read whatever their case or separators.
    fn get(&self, name: &str) -> Part<'a> {
        let plain = |key: &str| key.replace(['_', '-', ' '], "").to_lowercase();
        let found =
            self.value.as_object().into_iter().flatten().find(|(key, _)| plain(key) == plain(name));
        Part {
            value: found.map_or(&Value::Null, |(_, value)| value),
            place: format!("{}.{name}", self.place).trim_start_matches('.').into(),
        }
    }

    fn each<T>(&self, read: impl Fn(&Part<'a>) -> Result<T>) -> Result<Vec<T>> {
        let part =
            |(index, value)| read(&Part { value, place: format!("{}[{index}]", self.place) });
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => items.iter().enumerate().map(part).collect(),
            _ => Err(self.wrong("an array")),
        }
    }

    fn text(&self) -> Result<String> {
        match self.value {
            Value::String(text) => Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => Ok(self.value.to_string()),
            _ => Err(self.wrong("a string")),
        }
    }

    /// For a word or a number that may be left out.
    fn word(&self) -> Result<Option<String>> {
        let word =
            if self.value.is_null() { String::new() } else { self.text()?.trim().to_lowercase() };
        Ok(Some(word).filter(|word| !word.is_empty()))
    }

    fn flag(&self, default: bool) -> Result<bool> {
        self.word()?
            .map_or(Ok(default), |word| word.parse().map_err(|_| self.wrong("true or false")))
    }
}

fn read_cookie(part: &Part<'_>) -> Result<Cookie> {
    let (same_site, expires, domain) =
        (part.get("sameSite"), part.get("expires"), part.get("domain"));
    let seconds = expires
        .word()?
        .map_or(Some(-1.0), |word| word.parse::<f64>().ok())
        .filter(|seconds| *seconds < 1e12);
    let partition = |top_level_site| {
        Ok::<_, Error>(Partition {
            top_level_site,
            has_cross_site_ancestor: part.get("_crHasCrossSiteAncestor").flag(true)?,
        })
    };
    Ok(Cookie {
        // A cookie cannot have spaces at either end.
        name: part.get("name").text()?.trim().into(),
        value: part.get("value").text()?.trim().into(),
        domain: domain.word()?.ok_or_else(|| domain.wrong("a host name"))?,
        path: part.get("path").word()?.map_or(Ok("/".into()), |_| part.get("path").text())?,
        expires: seconds.ok_or_else(|| expires.wrong("seconds since 1970, or -1"))?,
        http_only: part.get("httpOnly").flag(false)?,
        secure: part.get("secure").flag(false)?,
        same_site: match same_site.word()?.as_deref() {
            None | Some("unspecified") => None,
            Some("strict") => Some("Strict".into()),
            Some("lax") => Some("Lax".into()),
            Some("none" | "no_restriction") => Some("None".into()),
            Some(_) => return Err(same_site.wrong("Strict, Lax or None")),
        },
        partition_key: part.get("partitionKey").word()?.map(partition).transpose()?,
        ..Cookie::default()
    })
}

fn read_origin(part: &Part<'_>) -> Result<(String, Shared)> {
    let (origin, databases) = (part.get("origin"), part.get("indexedDB"));
    let local = part.get("localStorage").each(|item| {
        let (name, value) = (item.get("name").text()?, item.get("value").text()?);
        let literal = |text: &str| half_pairs::restore(&json!(text).to_string());
        Ok(match [&name, &value].iter().any(|text| text.contains(half_pairs::MARK)) {
            true => Item { name: literal(&name), value: literal(&value), is_json: true },
            false => Item { name, value, is_json: false },
        })
    })?;
    let is_database = |value: &Value| {
        value["name"].is_string() && value["version"].is_u64() && value["stores"].is_array()
    };
    let databases = databases.each(|each| {
        is_database(each.value)
            .then(|| each.value.clone())
            .ok_or_else(|| each.wrong("{name, version, stores}"))
    })?;
    let shared = Shared {
        local,
        databases: half_pairs::restore(&Value::from(databases).to_string()),
        skipped: Vec::new(),
    };
    Ok((origin_of(&origin.text()?).ok_or_else(|| origin.wrong("an http or https origin"))?, shared))
}

type State = (Vec<Cookie>, BTreeMap<String, Shared>);

/// The whole file is checked before any of it is used. Also names the parts of it that we cannot restore.
pub fn read(bytes: &[u8]) -> Result<(State, Vec<&'static str>)> {
    let text = text::decode_file(bytes).ok_or_else(|| {
        Error::invalid("the storage-state file is not UTF-8 text").hint("Save it as UTF-8.")
    })?;
    let not_json = |cause| {
        Error::invalid(format!("the storage-state file is not JSON: {cause}"))
            .hint("JSON allows no comments and no trailing commas.")
    };
    let value: Value = serde_json::from_str(&half_pairs::protect(&text)).map_err(not_json)?;
    let file = Part { value: &value, place: String::new() };
    let (cookies, origins) = (file.get("cookies"), file.get("origins"));
    if cookies.value.is_null() && origins.value.is_null() {
        return Err(Part { place: "the top".into(), ..file }
            .wrong("an object with `cookies` and `origins`"));
    }
    let holds = |part: &Part, name| {
        let value = part.get(name).value;
        !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty())
    };
    let has_files = origins.each(|origin| Ok(holds(origin, "opfs")))?.contains(&true);
    let omissions = [
        holds(&file, "credentials").then_some("`credentials` (passkeys)"),
        has_files.then_some("`opfs` (the sites' private files)"),
    ];
    let state = (cookies.each(read_cookie)?, origins.each(read_origin)?.into_iter().collect());
    Ok((state, omissions.into_iter().flatten().collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = r#"{"cookies": [{"name": "sid", "value": "Ab", "domain": ".a.test", "path": "/X", "expires": -1, "httpOnly": true,
        "secure": true, "sameSite": "None", "partitionKey": "https://b.test"}],
        "origins": [{"origin": "https://a.test:8443", "localStorage": [{"name": "k", "value": "v"}]}]}"#;

    #[test]
    fn a_file_reads_back_as_it_was_written_however_it_is_saved() {
        let ((cookies, storage), _) = read(SAMPLE.as_bytes()).unwrap();
        assert!(
            cookies[0].http_only && cookies[0].partition_key.is_some() && cookies[0].path == "/X"
        );
        let written = write(&cookies, &storage).unwrap();
        let by_hand = format!(
            "\u{feff}{}",
            SAMPLE
                .replace("httpOnly\": true", "http_only\": \"TRUE\"")
                .replace("None", "none")
                .replace('\n', "\r\n")
        );
        for text in [written.clone(), by_hand] {
            let ((cookies, storage), _) = read(text.as_bytes()).unwrap();
            assert_eq!(write(&cookies, &storage).unwrap(), written);
        }
    }

    #[test]
    fn a_fault_is_named_by_its_place() {
        let problem = read(SAMPLE.replace("None", "Loose").as_bytes()).err().unwrap();
        assert_eq!(
            problem.message,
            "in the storage-state file, cookies[0].sameSite must be Strict, Lax or None"
        );
        let mut rng = fastrand::Rng::with_seed(9);
        for _ in 0..2000 {
            let mut bytes = SAMPLE.as_bytes().to_vec();
            bytes[rng.usize(..SAMPLE.len())] = rng.u8(..);
            assert!(
                read(&bytes).err().is_none_or(|error| error.message.contains("storage-state file"))
            );
        }
    }
}
