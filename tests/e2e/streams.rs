//! What comes in on the standard streams, and paths that mean something only to the command itself.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::Value;
use tabwright_tests::*;

#[test]
fn a_line_that_is_not_json_gets_a_parse_error_and_the_server_goes_on() {
    let rig = Rig::new();
    let mut server = rig
        .command()
        .args(["mcp", "--standalone"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut stdin, mut lines) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut exchange = move |line: &[u8]| -> Value {
        stdin.write_all(&[line, b"\r\n"].concat()).unwrap();
        serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap()
    };
    assert_eq!(exchange(b"hello")["error"]["code"], -32700);
    let initialize = br#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}"#;
    assert_eq!(exchange(initialize)["result"]["serverInfo"]["name"], "tabwright");
    for line in [&b"{\"jsonrpc\":\"2.0\",\"id\":"[..], b"\n\xff\xfe"] {
        assert_eq!(exchange(line)["error"]["code"], -32700);
    }
    let half_a_pair =
        exchange(br#"{"jsonrpc":"2.0","id":2,"method":"ping","params":{"a":"\ud83d"}}"#);
    assert_eq!((&half_a_pair["id"], &half_a_pair["error"]["code"]), (&2.into(), &(-32700).into()));
    assert_eq!(exchange(b"[1]")["error"]["code"], -32600);
    assert_eq!(exchange(br#"{"jsonrpc":"2.0","id":3,"method":"ping"}"#)["id"], 3);
    drop(exchange);
    assert!(server.wait().unwrap().success());
}

const PICKER: &str = "<input type=file onchange='files[0].text().then(saw)'>";

#[test]
fn a_commands_own_streams_serve_as_files() {
    let (site, rig) = (Site::new().with_page("/", PICKER), Rig::new());
    rig.cli(&["navigate", &site.url("/")]).ok();
    assert_eq!(rig.cli(&["export-har", "/dev/stdout"]).json()["log"]["version"], "1.2");
    Ran::of(rig.command().args(["upload", "input", "/dev/stdin"]), "piped in").ok();
    eventually("the page has read the file", || site.saw() == ["piped in"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_working_folder_may_have_any_name() {
    use std::os::unix::ffi::OsStrExt;

    let (site, rig) = (Site::new().with_page("/", PICKER), Rig::new());
    let folder = rig.work().join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("a.txt"), "from there").unwrap();
    let run = |args: &[&str]| Ran::of(rig.command().current_dir(&folder).args(args), "").ok();
    run(&["navigate", &site.url("/")]);
    run(&["upload", "input", "a.txt"]);
    eventually("the page has read the file", || site.saw() == ["from there"]);
    for (command, name) in
        [("export-har", "a.har"), ("save-pdf", "a.pdf"), ("export-storage-state", "a.json")]
    {
        run(&[command, name]);
        assert!(folder.join(name).is_file());
    }
}
