//! The four tools.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tabwright_core::pipeline::NoArgs;
use tabwright_core::{Call, Code, Error, Reply, Result, Secrets, Tool, platform, text};

use crate::commands::{self, AllowedCommand};
use crate::sources::Source;
use crate::{Vault, child, sealed};

/// `[vault]`
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    allowed_commands: Vec<AllowedCommand>,
    pub sources: BTreeMap<String, Source>,
}

/// A person must be able to read all that they approve.
const MAX_APPROVED_CHARS: usize = 1000;

pub fn all(vault: &Arc<Vault>) -> Vec<Tool> {
    let extract = "Seal the string that a script returns, without showing it. From then on it is hidden in every reply.";
    let run = "Run a command that the user allows, with a secret on its stdin. No shell is used.";
    let tools = [
        Tool::of(vault, "extract_secret", extract, Vault::extract)
            .on_tab()
            .waits(30)
            .runs_script(|_| true)
            .destructive(),
        Tool::of(vault, "use_secret", run, Vault::pipe).waits(60).keeps_own_time().destructive(),
        Tool::of(vault, "list_secrets", "List the names of the sealed secrets.", Vault::names)
            .read_only(),
        Tool::of(vault, "delete_secret", "Delete a sealed secret.", Vault::delete).destructive(),
    ];
    Tool::group("secrets", tools)
}

#[derive(Deserialize, JsonSchema)]
struct Extract {
    expression: String,
    name: String,
}

#[derive(Deserialize, JsonSchema)]
struct Pipe {
    name: String,
    /// The program, then any arguments, a word each
    command: Vec<String>,
    /// More arguments
    #[serde(default)]
    args: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Name {
    name: String,
}

impl Vault {
    async fn extract(
        self: Arc<Self>,
        call: Call,
        Extract { expression, name }: Extract,
    ) -> Result<Reply> {
        sealed::check_name(&name)?;
        let value = call.run_script(&*call.page().await?, &expression).await?;
        self.seal(&call, &name, value).await
    }

    async fn pipe(
        self: Arc<Self>,
        call: Call,
        Pipe { name, mut command, args }: Pipe,
    ) -> Result<Reply> {
        command.extend(args);
        let Some(program) = command.first().filter(|program| !program.is_empty()) else {
            return Err(Error::invalid("`command` is empty"));
        };
        if !call.config().section::<Settings>("vault")?.sources.contains_key(&name) {
            // Nobody is asked about a secret that is not there.
            self.sealed(call.service()).await?.get(&name)?;
        }
        authorize(&call, &name, &command).await?;
        let value = self.reveal(&call, &name, None).await?;

        let caller = call.caller();
        let done = child::run(&command, value.as_bytes(), &caller.cwd, &caller.env, call.timeout())
            .await
            .map_err(|cause| {
                Error::new(
                    Code::ExternalDependencyMissing,
                    format!("cannot run {}: {cause}", text::quote(program)),
                )
                .hint("Give a program on the PATH and each of its arguments as a word of its own.")
            })?;
        let [stdout, stderr] =
            [&done.stdout, &done.stderr].map(|output| call.excerpt(output, child::SHOWN_CHARS));
        let Some(status) = done.status else {
            let millis = call.timeout().as_millis();
            return Err(Error::new(
                Code::Timeout,
                format!("{program} was killed after {millis} ms. It had written: {stdout}{stderr}"),
            )
            .hint("It may have had an effect. If it needs longer, pass a larger timeout_ms."));
        };
        let exit_code = platform::shell_exit_code(status);
        Ok(Reply::data(
            json!({ "ok": status.success(), "exit_code": exit_code, "stdout": stdout, "stderr": stderr }),
        ))
    }

    async fn names(self: Arc<Self>, call: Call, _: NoArgs) -> Result<Reply> {
        let secrets = self.sealed(call.service()).await?.list()?;
        let settings = call.config().section::<Settings>("vault")?;
        let names = secrets.iter().map(|(name, _)| name).chain(settings.sources.keys());
        Ok(Reply::data(names.collect::<BTreeSet<_>>()))
    }

    async fn delete(self: Arc<Self>, call: Call, Name { name }: Name) -> Result<Reply> {
        if call.config().section::<Settings>("vault")?.sources.contains_key(&name) {
            return Err(Error::invalid(format!(
                "{name} comes from a password manager, and is not stored"
            ))
            .hint(format!("The user can remove [vault.sources.{name}] from config.toml.")));
        }
        self.sealed(call.service()).await?.delete(&name)?;
        Ok(Reply::data(json!({ "deleted": name })))
    }
}

/// A command could print the secret in a spelling of its own, or send it anywhere, so only the user chooses one.
async fn authorize(call: &Call, name: &str, command: &[String]) -> Result<()> {
    let settings = call.config().section::<Settings>("vault")?;
    if call.caller().is_user
        || settings.allowed_commands.iter().any(|entry| entry.allows(name, command))
    {
        return Ok(());
    }
    let line = commands::display(command);
    let is_legible = line.chars().count() <= MAX_APPROVED_CHARS
        && !line.contains(char::is_control)
        && text::drop_invisible(&line) == line;
    let question = format!(
        "Run this command in {}, and give it the secret {name}?\n\n{line}",
        call.caller().cwd.display()
    );
    match if is_legible { call.peer().confirm(&question).await } else { None } {
        Some(true) => Ok(()),
        Some(false) => {
            Err(Error::new(Code::PermissionDenied, "the user declined to run the command")
                .hint("Do not try it again unasked."))
        }
        None => Err(Error::new(
            Code::PermissionDenied,
            format!("`{line}` is not among the allowed_commands for the secret {name}"),
        )
        .hint(format!(
            "The user can allow it in {}, under [vault]: allowed_commands = [{}]",
            call.service().home().config_file().display(),
            commands::entry_for(name, command)
        ))),
    }
}
