//! The grammar of chrome-relay's verbs. What they do is in `dialect::relay`.

use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command};
use tabwright_core::pipeline::{Args, Block};
use tabwright_core::{Error, Output, Result, Tool, platform};

use super::{print, tools};
use crate::dialect::relay::{self, Relay, Target};

const SCREENCAST_SECONDS: f64 = 10.0;

pub struct Verb {
    pub name: &'static str,
    /// Its name on chrome-relay's wire.
    wire: &'static str,
    /// With these, it has its native tool's flags, and takes those named by position.
    positional: Option<&'static [&'static str]>,
    /// Adds and renames flags. A flag's id is the argument that it gives.
    grammar: fn(Command) -> Command,
}

const fn verb(name: &'static str, wire: &'static str, positional: &'static [&'static str]) -> Verb {
    Verb { name, wire, positional: Some(positional), grammar: |command| command }
}

/// A verb whose flags are all its own.
const fn own(name: &'static str, wire: &'static str, grammar: fn(Command) -> Command) -> Verb {
    Verb { name, wire, positional: None, grammar }
}

fn option(id: &'static str, long: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(id).long(long).value_name(value).help(help)
}

fn switch(id: &'static str, long: &'static str, help: &'static str) -> Arg {
    Arg::new(id)
        .long(long)
        .action(ArgAction::Set)
        .num_args(0)
        .default_missing_value("true")
        .help(help)
}

fn action(choices: &'static [&'static str]) -> Arg {
    Arg::new("action")
        .index(1)
        .value_name("ACTION")
        .value_parser(choices.to_vec())
        .ignore_case(true)
}

fn short(command: Command, letters: &[(&str, char)]) -> Command {
    letters
        .iter()
        .fold(command, |command, (name, letter)| command.mut_arg(name, |arg| arg.short(*letter)))
}

fn out(arg: Arg) -> Arg {
    arg.short('o').long("out").alias("path")
}

fn interactive() -> Arg {
    switch("interactiveOnly", "interactive", "Only elements with refs")
        .short('i')
        .alias("interactive-only")
}

pub const VERBS: &[Verb] = &[
    own("tabs", "get_windows_and_tabs", |command| {
        command.about("List the windows and their tabs").arg(action(&["list"]).hide(true))
    }),
    Verb {
        grammar: |command| {
            command.arg(switch("newTab", "new", "Open it in a new background tab")).arg(switch(
                "active",
                "active",
                "Bring the tab to the front",
            ))
        },
        ..verb("navigate", "chrome_navigate", &["url"])
    },
    verb("switch", "chrome_switch_tab", &["target_id"]),
    own("close", "chrome_close_tabs", |command| {
        command
            .about("Close tabs")
            .arg(Arg::new("tabIds").value_name("TAB").num_args(1..).required(true))
    }),
    Verb {
        grammar: |command| {
            short(
                command,
                &[("interactive", 'i'), ("depth", 'd'), ("selector", 's'), ("urls", 'u')],
            )
            .mut_arg("selector", |arg| arg.alias("scope"))
            .arg(switch("json", "json", "Wrap it in JSON, with a map of its refs"))
        },
        ..verb("snapshot", "chrome_snapshot", &[])
    },
    Verb {
        grammar: |command| command.mut_arg("timeout_ms", |arg| arg.visible_alias("timeout")),
        ..verb("wait", "chrome_wait", &["selector"])
    },
    verb("get", "chrome_get", &["what", "selector", "name"]),
    Verb {
        grammar: |command| {
            short(command, &[("selector", 's')])
                .about("Insert text at the caret of a field, an editor or the focused element")
        },
        ..verb("type", "chrome_type", &["text"])
    },
    verb("keys", "chrome_keyboard", &["key"]),
    verb("js", "chrome_evaluate", &["expression"]),
    Verb {
        grammar: |command| {
            command
                .mut_arg("path", |arg| {
                    out(arg).default_value("screenshot.png").help("The file to write")
                })
                .mut_arg("max_edge", |arg| arg.help("Scale it down to this many pixels a side"))
                .mut_arg("show", |arg| arg.hide(true))
        },
        ..verb("screenshot", "chrome_screenshot", &[])
    },
    Verb {
        grammar: |command| {
            let help = "start, then stop. With neither, record until Ctrl-C or --duration";
            command
                .mut_arg("action", |arg| arg.required(false).help(help))
                .mut_arg("path", out)
                .arg(
                    option("duration", "duration", "SECONDS", "Default 10")
                        .conflicts_with("action"),
                )
        },
        ..verb("screencast", "chrome_screencast", &["action"])
    },
    own("network", "chrome_network", |command| {
        command.about("List the tab's requests, read a reply's body, or print a HAR").args([
            action(&["read", "body", "har", "clear"]),
            Arg::new("requestId").index(2).value_name("ID").help("For body: an id from the list"),
            option("filter", "filter", "TEXT", "Only addresses that hold this"),
            option(
                "status",
                "status",
                "CLASS",
                "ok, redirect, client_error, server_error, failed, or a number",
            ),
            option("method", "method", "METHOD", "Such as POST"),
            option("limit", "limit", "N", "Only the latest so many"),
            option("head", "head", "BYTES", "For body: how much of it. Default 8192"),
            switch("full", "full", "For body: all of it"),
            switch("withBodies", "with-bodies", "For har: include bodies, and fail if one is gone"),
            switch(
                "bestEffortBodies",
                "best-effort-bodies",
                "For har: leave out the bodies that are gone",
            ),
            out(Arg::new("path")).value_name("FILE").help("For har: write it here"),
        ])
    }),
    own("console", "chrome_console", |command| {
        command.about("List the tab's console messages and uncaught errors").args([
            option("levels", "level", "LEVELS", "Of log, info, warn, error, debug, exception"),
            option(
                "since",
                "since",
                "ID",
                "Only entries after this id, or within a span such as 30s",
            ),
            option("limit", "limit", "N", "Only the latest so many"),
            switch("clear", "clear", "Empty the log"),
        ])
    }),
    Verb {
        grammar: |command| {
            command
                .arg(
                    action(&["set", "preset", "clear", "list"])
                        .help("With none, the flags add to what is set"),
                )
                .arg(Arg::new("name").index(2).value_name("NAME").help("For preset"))
        },
        ..verb("viewport", "chrome_viewport", &[])
    },
    verb("workspace", "chrome_workspace", &["action", "name"]),
    verb("group", "chrome_group", &["action", "name"]),
    own("batch", "chrome_batch", |command| {
        command.args([
            Arg::new("calls")
                .value_name("JSON")
                .required_unless_present("stdin")
                .help("An array of {name, args}"),
            switch("stdin", "stdin", "Read the calls from stdin").conflicts_with("calls"),
            switch("bail", "no-bail", "Go on after an error").default_missing_value("false"),
        ])
    }),
    own("read", "chrome_read_page", |command| {
        command.about("Deprecated: use snapshot").arg(interactive())
    }),
    own("ax", "chrome_ax", |command| {
        command.about("Deprecated: use snapshot").args([
            interactive(),
            option("rootRole", "root", "ROLE", "Only the element with this role"),
            switch("includeSubframes", "include-subframes", "Ignored: frames are always included"),
        ])
    }),
    own("click-ax", "chrome_click_ax", |command| {
        command.about("Deprecated: use click").args([
            option("node", "node", "REF", "A ref, or its number").required_unless_present("ref"),
            Arg::new("ref").value_name("REF").conflicts_with("node"),
        ])
    }),
];

impl Verb {
    pub fn command(&self, catalog: &[Tool], in_full: bool) -> Command {
        let Ok(tool) = tools::named(catalog, relay::native_name(self.wire)) else {
            return Command::new(self.name).hide(true);
        };
        let command = tools::command(self.name, tool, false);
        match self.positional {
            Some(_) if !in_full => command,
            Some(positional) => (self.grammar)(command.args(tools::flags(tool, positional))),
            None => (self.grammar)(command.args(tools::targeting())),
        }
    }

    pub async fn run(
        &self,
        relay: &Relay<'_>,
        given: &ArgMatches,
        target: Option<Target>,
    ) -> Result<Output> {
        let mut args = tools::arguments(given);
        let as_json = args.shift_remove("json").is_some();
        if as_json {
            args.insert(tabwright_core::pipeline::DETAILS.into(), true.into());
        }
        match self.name {
            "tabs" => drop(args.shift_remove("action")),
            "click-ax" => {
                let by_position = args.shift_remove("ref");
                args.extend(by_position.map(|node| ("node".into(), node)));
            }
            "batch" => {
                args.shift_remove("stdin");
                let source = args.get("calls").and_then(|calls| calls.as_str()).unwrap_or("-");
                let calls = tools::parse_json(source)?;
                args.insert("calls".into(), calls);
            }
            "screencast" if !args.contains_key("action") => {
                return self.record_for_a_while(relay, args, target).await;
            }
            _ => {}
        }
        let output = relay.call(self.wire, args, target).await;
        Ok(match self.name {
            _ if output.error.is_some() => output,
            "get" => bare_value(output),
            _ if as_json => relay::enveloped(output),
            _ => output,
        })
    }

    async fn record_for_a_while(
        &self,
        relay: &Relay<'_>,
        mut args: Args,
        target: Option<Target>,
    ) -> Result<Output> {
        let given = args.shift_remove("duration");
        let seconds = given.map_or(Some(SCREENCAST_SECONDS), |given| given.as_str()?.parse().ok());
        let duration = seconds
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .ok_or_else(|| Error::invalid("--duration must be a number of seconds"))?;
        args.entry("path").or_insert("screencast.mp4".into());
        let mut quit = std::pin::pin!(platform::asked_to_quit());
        // Polled once, so that a signal that comes while it starts is caught too.
        let _ = futures::poll!(&mut quit);
        args.insert("action".into(), "start".into());
        let started = relay.call(self.wire, args, target).await;
        if started.error.is_some() {
            return Ok(started);
        }
        print::remark(format!("Recording for {} s, or until Ctrl-C.", duration.as_secs_f64()));
        let _ = tokio::time::timeout(duration, quit).await;
        let session = started.value()["session_id"].take();
        let stop =
            Args::from_iter([("action".into(), "stop".into()), ("session_id".into(), session)]);
        Ok(relay.call(self.wire, stop, None).await)
    }
}

/// A missing attribute prints nothing.
fn bare_value(output: Output) -> Output {
    let blocks = match output.value().get("value") {
        Some(serde_json::Value::String(text)) => vec![Block::Text(text.clone())],
        Some(serde_json::Value::Null) => Vec::new(),
        Some(other) => vec![Block::Text(other.to_string())],
        None => return output,
    };
    Output { blocks, ..output }
}
