//! A flow over the rows of a CSV file.

use std::collections::BTreeMap;
use std::process::Stdio;

use super::*;

fn write(rig: &Rig, name: &str, text: &str) {
    std::fs::write(rig.work().join(name), text).unwrap();
}

fn read(rig: &Rig, name: &str) -> String {
    std::fs::read_to_string(rig.work().join(name)).unwrap()
}

#[test]
fn each_row_runs_once_and_the_output_has_its_status_and_results() {
    let (site, agent) = (shop(), Rig::new().standalone());
    save_order(&agent, &site);
    let file = "\u{feff}March orders\r\n\r\nTITLE;Binding;Note\r\n007;;x\r\n;;\r\nTaken;Hardback\r\n=1+1;Hardback\r\n007;;y\r\n";
    write(&agent.rig, "in.csv", file);
    let mut run = json!({ "name": "order", "rows": "in.csv", "output": "out.csv", "params": { "binding": "Paperback" } });
    let ran = agent.json("run_flow", run.clone());
    assert_eq!(
        (&ran["status"], &ran["done"], &ran["problems"][0]["line"]),
        (&json!("incomplete"), &json!(3), &json!(6))
    );
    let output = read(&agent.rig, "out.csv");
    assert_has!(
        output,
        "line,binding,title,status,error,step_5\n4,Paperback,007,done,,007\n6,Hardback,Taken,failed,\"step 4"
    );
    assert_has!(output, "\n7,Hardback,'=1+1,done,,'=1+1\n8,Paperback,007,done,,007\n");

    write(&agent.rig, "in.csv", &format!("{file}Late;Hardback"));
    assert_eq!(agent.json("run_flow", run.clone())["from_earlier_runs"], 4);
    run["retry"] = "failed".into();
    agent.ok("run_flow", run.clone());
    let titles: Vec<String> =
        posted(&site, "/add").iter().map(|body| body[6..body.find('&').unwrap()].into()).collect();
    assert_eq!(titles, ["Tides", "007", "Taken", "%3D1%2B1", "007", "Late", "Taken"]);

    write(&agent.rig, "in.csv", "title,binding\nFirst,Hardback\nKnots, Splices,Hardback");
    assert_has!(agent.refused("run_flow", run.clone(), "invalid_arguments"), "line 3");
    write(&agent.rig, "in.csv", "title\nFirst");
    run["output"] = "in.csv".into();
    agent.refused("run_flow", run, "invalid_arguments");
    assert_eq!(posted(&site, "/add").len(), 7);
}

#[test]
fn a_broken_flow_stops_after_a_few_rows() {
    let (site, agent) = (shop(), Rig::new().standalone());
    save_order(&agent, &site);
    hurry(&agent, "order", &[2]);
    change(&site, "/", "<p>Closed today".into());
    write(
        &agent.rig,
        "in.csv",
        "title,binding\na,Hardback\nb,Hardback\nc,Hardback\nd,Hardback\ne,Hardback",
    );
    let ran = agent.json("run_flow", json!({ "name": "order", "rows": "in.csv" }));
    assert_eq!((&ran["failed"], &ran["not_run"]), (&json!(3), &json!(2)));
}

#[test]
fn rows_are_spread_over_the_sessions_of_a_grid() {
    let (site, grid) = (shop(), Grid::with_nodes(2, 300));
    let rig = Rig::new().with_config(&grid.profile("farm"));
    let agent = rig.mcp();
    save_order(&agent, &site);
    let rows: String = (0..8).map(|number| format!("Book {number},Hardback\n")).collect();
    write(&rig, "in.csv", &format!("title,binding\n{rows}"));
    let nodes = std::sync::Arc::new(parking_lot::Mutex::new(Vec::new()));
    let seen = nodes.clone();
    site.route("/", move |request| {
        let mut seen = seen.lock();
        let browser =
            request.headers.get("cookie").cloned().unwrap_or(format!("browser={}", seen.len()));
        seen.push(browser.clone());
        Response::page(ORDER_FORM).header("set-cookie", &browser)
    });
    rig.cli(&["flow", "run", "order", "--rows", "in.csv", "--parallel", "2", "--profile", "farm"])
        .ok();
    assert_eq!(nodes.lock().iter().collect::<std::collections::BTreeSet<_>>().len(), 2);
    assert_eq!(posted(&site, "/add").len(), 9);
    eventually("the Grid's sessions have ended", || grid.sessions().is_empty());
}

#[test]
fn a_thousand_rows_reach_the_server_at_most_once_though_the_daemon_and_chrome_are_killed() {
    let site = Site::new().with_page(
        "/",
        "<input aria-label=Code onkeydown=\"event.key == 'Enter' && fetch('/add', { method: 'POST', body: value })
            .then(() => said.textContent = 'Added the code ' + value)\"><p id=said role=status></p>",
    );
    site.route("/add", |_| Response::text(""));
    let rig = Rig::new();
    rig.cli(&["navigate", &site.url("/")]).ok();
    rig.cli(&["fill", "input", "first", "--submit"]).ok();
    rig.cli(&["save-flow", "add", "--params", r#"{"code": "first"}"#]).ok();
    write(
        &rig,
        "in.csv",
        &(0..1000).fold("code".to_owned(), |all, number| format!("{all}\n{number:04}")),
    );
    let run = [
        "flow",
        "run",
        "add",
        "--rows",
        "in.csv",
        "--output",
        "out.csv",
        "--parallel",
        "2",
        "--json",
    ];
    let start =
        || rig.command().args(run).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let await_rows = |count| {
        (1..=count)
            .step_by(20)
            .for_each(|it| eventually("rows arrive", || site.requests("/add").len() > it))
    };
    let status = || rig.cli(&["daemon", "status", "--json"]).json();

    let mut first = start();
    await_rows(300);
    kill(status()["pid"].as_u64().unwrap() as u32);
    assert!(!first.wait().unwrap().success());
    let second = start();
    await_rows(600);
    kill(
        rig.browsers()
            .iter()
            .find(|process| {
                !process.command.contains("--type=") && process.command.contains("--user-data-dir")
            })
            .unwrap()
            .pid,
    );
    let result: Value = serde_json::from_slice(&second.wait_with_output().unwrap().stdout).unwrap();

    let mut arrivals = BTreeMap::<String, usize>::new();
    posted(&site, "/add")
        .into_iter()
        .skip(1)
        .for_each(|code| *arrivals.entry(code).or_default() += 1);
    let (output, mut unknown) = (read(&rig, "out.csv"), 0);
    for line in output.lines().skip(1) {
        let cells: Vec<&str> = line.split(',').collect();
        match (cells[2], arrivals.remove(cells[1]).unwrap_or(0)) {
            ("done", 1) => {}
            ("unknown", 0 | 1) => unknown += 1,
            (_, count) => panic!("the server saw this {count} times: {line}"),
        }
    }
    assert_eq!((output.lines().count(), arrivals.len()), (1001, 0));
    assert!((1..=4).contains(&unknown) && result["unknown"] == unknown, "{result}");
}
