//! `tabwright secret`. It writes to the store itself, so the value never passes through a tool call.

use std::io::{IsTerminal, Read};
use std::path::Path;

use serde_json::{Value, json};
use tabwright_core::base::audit::{AuditLog, Entry};
use tabwright_core::{Error, Home, Result};
use tabwright_store::Store;
use zeroize::Zeroizing;

use crate::sealed::{self, MAX_SECRET_BYTES, Sealed, Secret};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Seal a value from standard input, or from a hidden prompt
    Set {
        name: String,
        /// A site that it may be typed into; give it once for each
        #[arg(long, value_name = "URL")]
        origin: Vec<String>,
    },
    /// List the secrets and the sites that they are bound to
    List,
}

#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// With `set`: the value is a base32 seed or an otpauth:// address, and its current code is what gets typed
    #[arg(long, global = true)]
    totp: bool,
}

pub fn run(home: &Home, command: Command) -> Result<Value> {
    run_with(home, Args { command, totp: false })
}

/// Returns what to print.
pub fn run_with(home: &Home, Args { command, totp }: Args) -> Result<Value> {
    let open = || Result::<_>::Ok(Sealed::new(&Store::open(home.path())?));
    let Command::Set { name, origin } = command else {
        return Ok(open()?
            .list()?
            .iter()
            .map(|(name, secret)| match secret.totp {
                Some(_) => json!({ "name": name, "origins": secret.origins, "totp": true }),
                None => json!({ "name": name, "origins": secret.origins }),
            })
            .collect());
    };
    sealed::check_name(&name)?;
    let origins = origin.iter().map(|url| sealed::given_origin(url)).collect::<Result<_>>()?;
    let mut secret = Secret { value: read_value(&name)?, origins, totp: None };
    if totp {
        let (seed, settings) = crate::totp::read_seed(&secret.value)?;
        (secret.value, secret.totp) = (seed, Some(settings));
    }
    let replaced = open()?.put(&name, &secret)?;
    let entry = Entry {
        args: [("name".to_owned(), name.clone().into())].into_iter().collect(),
        ..Entry::now("secret set", "ok")
    };
    AuditLog::new(home.path())
        .append(&entry)
        .map_err(Error::io("write the audit log in", home.path()))?;
    Ok(json!({ "name": name, "stored": true, "origins": secret.origins, "replaced": replaced }))
}

fn read_value(name: &str) -> Result<Zeroizing<String>> {
    let unreadable = Error::io("read", Path::new("standard input"));
    if std::io::stdin().is_terminal() {
        return rpassword::prompt_password(format!("Value of {name}: "))
            .map(Zeroizing::new)
            .map_err(unreadable);
    }
    // Room to see that a value is too long, with no growing that would leave a copy behind.
    let limit = MAX_SECRET_BYTES * 2;
    let mut bytes = Zeroizing::new(Vec::with_capacity(limit + 1));
    std::io::stdin().take(limit as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    let text = std::str::from_utf8(&bytes).map_err(|_| {
        Error::invalid("the value is not UTF-8 text").hint("Encode it first, as base64 for one.")
    })?;
    Ok(Zeroizing::new(without_framing(text).to_owned()))
}

/// `echo` and editors add a line end that is no part of a one-line value. A PEM block needs its own.
fn without_framing(text: &str) -> &str {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let line = text.trim_end_matches(['\r', '\n']);
    if line.contains('\n') { text } else { line }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_single_line_loses_its_line_end() {
        let read = ["\u{feff}a b \r\n", "ab\n\n", "a\nb\n"].map(super::without_framing);
        assert_eq!(read, ["a b ", "ab", "a\nb\n"]);
    }
}
