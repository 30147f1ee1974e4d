//! Django's sign-in with a second factor: by a person, and with no person from a password manager.

use std::path::PathBuf;
use std::process::Command;

use super::*;

const PASSWORD: &str = "vX7q-Lm2Zr9T";
const SEED: &str = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP";

/// The server, and its origin.
fn django(rig: &Rig) -> (Background, String) {
    let mut command = Command::new("python3");
    command
        .arg(repository().join("tests/e2e/live/django_site.py"))
        .arg(rig.work())
        .args([PASSWORD, SEED]);
    let mut server =
        Background::start(command.env("PYTHONPATH", repository().join(".tools/django-otp")));
    let origin = server.first_line();
    (server, origin)
}

/// All that the agent can read of the sign-in, and all that tabwright has stored.
fn traces(agent: &Mcp) -> String {
    let log =
        agent.call("get_network_log", json!({ "include_request_body": true, "max_chars": 0 }));
    assert_has!(log.text(), "POST", "username=ada");
    let har = agent.json("export_har", json!({}));
    let calls = ["get_console_log", "list_flows", "list_secrets"]
        .map(|tool| agent.call(tool, json!({})).whole());
    let har = std::fs::read_to_string(har["path"].as_str().unwrap()).unwrap();
    format!("{}{har}{calls:?}{}", log.whole(), stored_bytes(agent.rig.home()))
}

#[test]
fn a_person_signs_in_through_the_view_and_the_agent_goes_on() {
    let rig = Rig::new();
    let ((_server, origin), agent) = (django(&rig), rig.mcp());
    agent.go(&format!("{origin}/admin/"));
    let [name, code] = middles(&agent, ["#id_username", "#id_otp_token"]);
    agent.eval("addEventListener('submit', () => { console.log(id_password.value); localStorage.kept = id_password.value })");
    let job = ask(
        &agent,
        json!({ "reason": "Sign in to the admin", "until_text": "Site administration" }),
    );

    let person = Person::watching(&rig);
    person.sees("Sign in to the admin");
    person.click(name);
    person.types(&format!("ada\t{PASSWORD}"));
    person.click(code);
    person.types(
        &Ran::of(
            Command::new("curl").args(["--silent", "--noproxy", "*", &format!("{origin}/phone")]),
            "",
        )
        .ok(),
    );
    person.key("Enter");

    let reply = agent.json("hand_off", job);
    assert_eq!(
        (&reply["status"], &reply["url"]),
        (&json!("done"), &json!(format!("{origin}/admin/")))
    );
    assert_eq!(agent.eval("localStorage.kept"), "[SECRET:typed-by-person]");
    assert_has!(agent.click("text=Users"), "/admin/auth/user/");
    agent.ok("save_flow", json!({ "name": "users" }));
    assert_lacks!(traces(&agent), PASSWORD);
}

/// A store of `pass`, with a key of its own.
struct PasswordStore(PathBuf);

impl PasswordStore {
    fn holding(rig: &Rig, entry: &str, text: &str) -> Self {
        let store = Self(rig.work().join("gpg"));
        tabwright_core::platform::make_private_dir(&store.0).unwrap();
        store.run(
            "gpg",
            &[
                "--batch",
                "--passphrase",
                "",
                "--quick-gen-key",
                "ada@example.test",
                "future-default",
            ],
            "",
        );
        store.run("pass", &["init", "ada@example.test"], "");
        store.run("pass", &["insert", "--multiline", entry], text);
        store
    }

    fn variables(&self) -> [(&'static str, String); 2] {
        [
            ("GNUPGHOME", self.0.display().to_string()),
            ("PASSWORD_STORE_DIR", self.0.join("store").display().to_string()),
        ]
    }

    fn run(&self, program: &str, args: &[&str], input: &str) {
        Ran::of(Command::new(program).args(args).envs(self.variables()), input).ok();
    }
}

impl Drop for PasswordStore {
    fn drop(&mut self) {
        let _ = Command::new("gpgconf").args(["--kill", "all"]).envs(self.variables()).output();
    }
}

#[test]
fn the_agent_signs_in_alone_with_a_password_from_pass_and_a_one_time_code() {
    let rig = Rig::new();
    let (_server, origin) = django(&rig);
    let store = PasswordStore::holding(&rig, "admin", &format!("{PASSWORD}\nuser: ada\n"));
    let source = |name: &str, entry: &str, origin: &str| {
        format!(
            "[vault.sources.{name}]\ncommand = ['pass', 'show', '{entry}']\norigin = '{origin}'\n"
        )
    };
    rig.configure(
        &[
            source("admin", "admin", &origin),
            source("absent", "absent", &origin),
            source("elsewhere", "admin", "https://shop.test"),
        ]
        .concat(),
    );
    assert_has!(seal(&rig, &["code", "--totp", "--origin", &origin], "123456").stderr, "no seed");
    seal(
        &rig,
        &["code", "--totp", "--origin", &origin],
        &format!("otpauth://totp/Django:ada?secret={SEED}\n"),
    )
    .ok();
    let agent = store
        .variables()
        .iter()
        .fold(rig.clone(), |rig, (name, value)| rig.with_env(name, value))
        .mcp();

    agent.go(&format!("{origin}/admin/"));
    assert_eq!(
        agent.json("list_secrets", json!({})),
        json!(["absent", "admin", "code", "elsewhere"])
    );
    let password = |secret: &str| json!({ "selector": "#id_password", "secret": secret });
    agent.refused("fill", password("elsewhere"), "permission_denied");
    assert_has!(
        agent.refused("fill", password("absent"), "credential_missing"),
        "not in the password store"
    );
    agent.fill("#id_username", "ada");
    agent.ok("fill", password("admin"));
    agent.ok("fill", json!({ "selector": "#id_otp_token", "secret": "code" }));
    assert_eq!(
        agent.eval("`${id_password.value} ${id_otp_token.value}`"),
        "[SECRET:admin] [SECRET:code]"
    );
    assert_has!(agent.click("[type=submit]"), "Site administration");
    assert_lacks!(traces(&agent), PASSWORD, SEED);
}

#[test]
fn a_code_goes_into_one_box_for_each_digit() {
    let boxes = "<input maxlength=1 style='width: 30px'>".repeat(3);
    let page = format!(
        "<form><span>{boxes}</span> – <span>{boxes}</span></form><script>
        const boxes = [...document.querySelectorAll('input')];
        boxes.forEach((box, at) => box.oninput = () => at < 5 ? boxes[at + 1].focus() : saw(boxes.map((it) => it.value).join('')))</script>"
    );
    let (rig, site) = (Rig::new(), Site::new().with_page("/", &page));
    seal(&rig, &["code", "--totp", "--origin", &site.url("")], SEED).ok();
    let agent = agent_at(&rig, &site);
    let first = "span:first-child input:first-child";
    agent.fill(first, "123456");
    assert_eq!(site.saw(), ["123456"]);
    for tool in ["fill", "type_text"] {
        agent.ok("reload", json!({}));
        agent.ok(tool, json!({ "selector": first, "secret": "code" }));
        let code = site.saw().concat();
        assert!(code.len() == 6 && code.parse::<u32>().is_ok(), "{code}");
        assert_eq!(agent.snapshot().matches("(hidden)").count(), 6);
    }
    agent.go(&site.other_url("/"));
    agent.refused("fill", json!({ "selector": first, "secret": "code" }), "permission_denied");
}
