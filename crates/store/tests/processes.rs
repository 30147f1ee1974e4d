//! The store across processes: crashes, sharing, and where the key is kept.
//!
//! Each child is this test binary running [`child`]. Its environment is empty but for a temporary
//! home and a session bus address in it, so it cannot reach the machine's own keyring.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tabwright_store::platform::permission_bits;
use tabwright_store::{KEY_FILE, KEY_VARIABLE, MasterKey, Store};

const CHILD_ARGS: [&str; 4] = ["--exact", "child", "--ignored", "--nocapture"];

#[test]
#[ignore = "the other tests run it as their child process"]
fn child() {
    let Ok(role) = std::env::var("CHILD_ROLE") else { return };
    let home = PathBuf::from(std::env::var("HOME").unwrap()).join("store");
    if role == "probe" {
        return println!("=> {:?}", Store::probe(&home).unwrap());
    }
    let store = match Store::open(&home) {
        Ok(store) => store,
        Err(error) => return println!("=> {error}"),
    };
    let table = store.table::<u32>("t");
    let count = || table.update("", "count", |n| Some(n.unwrap_or(0) + 1)).unwrap().unwrap();
    match role.as_str() {
        "count" => println!("=> {} {}", store.key_source().as_str(), count()),
        "count 100" => println!("=> {}", (0..100).fold(0, |_, _| count())),
        _ => loop {
            println!("=> {}", count());
        },
    }
}

fn isolated(program: impl AsRef<std::ffi::OsStr>, home: &Path, role: &str) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap_or_default())
        .env("CHILD_ROLE", role);
    command.env("HOME", home).env("XDG_RUNTIME_DIR", home).stdout(Stdio::piped());
    command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/no-bus", home.display()));
    command
}

fn child_command(home: &Path, role: &str) -> Command {
    let mut command = isolated(std::env::current_exe().expect("the test binary"), home, role);
    command.args(CHILD_ARGS);
    command
}

fn answers(output: impl std::io::Read) -> impl Iterator<Item = String> {
    BufReader::new(output)
        .lines()
        .map_while(Result::ok)
        .filter_map(|line| Some(line.split_once("=> ")?.1.to_owned()))
}

fn answer(command: &mut Command) -> String {
    let output = command.output().expect("the child starts");
    answers(output.stdout.as_slice()).next().unwrap_or_else(|| panic!("no answer in {output:?}"))
}

#[test]
fn an_acknowledged_write_survives_sigkill() {
    let home = tempfile::tempdir().unwrap();
    let key = "ab".repeat(32);
    for writes in [1, 40, 700] {
        let mut writer =
            child_command(home.path(), "count for ever").env(KEY_VARIABLE, &key).spawn().unwrap();
        let mut acknowledged = answers(writer.stdout.take().unwrap());
        let before_kill = acknowledged.nth(writes).unwrap();
        writer.kill().unwrap();
        writer.wait().unwrap();
        let last: u32 = acknowledged.last().unwrap_or(before_kill).parse().unwrap();

        // A refusal must not fold the dead writer's journal into the database either.
        let path = home.path().join("store");
        let files = || {
            ["tabwright.db", "tabwright.db-wal"].map(|name| std::fs::read(path.join(name)).unwrap())
        };
        let before = files();
        assert!(Store::open_with_key(&path, MasterKey::generate()).is_err());
        assert!(before == files());

        let store = Store::open_with_key(&path, MasterKey::from_hex(&key).unwrap()).unwrap();
        assert!(store.table::<u32>("t").get("", "count").unwrap().unwrap() >= last);
    }
}

#[test]
fn processes_that_start_together_share_one_store_and_lose_no_update() {
    let home = tempfile::tempdir().unwrap();
    let children: Vec<_> =
        (0..4).map(|_| child_command(home.path(), "count 100").spawn().unwrap()).collect();
    for child in children {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    assert_eq!(answer(&mut child_command(home.path(), "count")), "file 401");
}

#[test]
fn without_a_keyring_the_key_is_an_owner_only_file() {
    let home = tempfile::tempdir().unwrap();
    let run = |role| child_command(home.path(), role);
    assert_eq!(answer(&mut run("probe")), "None");
    assert!(!home.path().join("store").exists());
    assert_eq!(answer(&mut run("count")), "file 1");
    assert_eq!(answer(&mut run("probe")), "Some(File)");

    let file = home.path().join("store").join(KEY_FILE);
    assert_eq!(permission_bits(&file.metadata().unwrap()), 0o600);
    let key = std::fs::read_to_string(&file).unwrap();
    std::fs::remove_file(&file).unwrap();
    assert!(answer(&mut run("count")).contains("master.key cannot be read"));
    assert!(!file.exists());
    assert_eq!(answer(run("count").env(KEY_VARIABLE, &key)), "environment 2");

    write!(std::fs::File::create(&file).unwrap(), "\u{feff}{}\r\n", key.trim().to_uppercase())
        .unwrap();
    assert_eq!(answer(&mut run("count")), "file 3");
}

#[test]
fn a_store_made_with_the_variable_needs_it() {
    let home = tempfile::tempdir().unwrap();
    let run = |key: &str| answer(child_command(home.path(), "count").env(KEY_VARIABLE, key));
    assert!(run("abc").contains("not 64 hex digits"));
    assert_eq!(run(&"01".repeat(32)), "environment 1");
    assert!(run("").contains("that variable is not set"));
    assert!(run(&"02".repeat(32)).contains("does not open this store"));
    assert_eq!(run(&"01".repeat(32)), "environment 2");
}

#[cfg(target_os = "linux")]
#[test]
fn the_key_lives_in_a_real_keyring() {
    const WITH_KEYRING: &str = r#"
        printf password | gnome-keyring-daemon --foreground --unlock --components=secrets >&2 &
        keyring=$!
        until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.NameHasOwner \
            string:org.freedesktop.secrets | grep -q true; do kill -0 $keyring || exit 1; sleep 0.05; done
        "$@"
        kill $keyring; wait"#;
    let home = tempfile::tempdir().unwrap();
    let with_keyring = || {
        let mut command = isolated("dbus-run-session", home.path(), "count");
        command
            .args(["--", "sh", "-c", WITH_KEYRING, "sh"])
            .arg(std::env::current_exe().unwrap())
            .args(CHILD_ARGS);
        answer(&mut command)
    };
    assert_eq!(with_keyring(), "keyring 1");
    assert!(answer(&mut child_command(home.path(), "count")).contains("no keyring is running"));
    assert_eq!(with_keyring(), "keyring 2");

    std::fs::remove_dir_all(home.path().join(".local/share/keyrings")).unwrap();
    assert!(with_keyring().contains("it has no entry"));
    assert!(!home.path().join("store").join(KEY_FILE).exists());
}
