//! The official servers, SDKs and conformance suite.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{
    BINARY, LOCK, Outcome, PYTHON, Project, Running, in_repository, installed, remote, wait_for,
};

/// Starts a server on a free port, which it is told as its last argument or in `PORT`.
pub(crate) fn on_a_port(command: &mut Command, as_argument: bool) -> Running {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    command
        .env("PORT", port.to_string())
        .args(as_argument.then(|| port.to_string()))
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut running = Running::start(command);
    wait_for("the server to listen", || std::net::TcpStream::connect(("127.0.0.1", port)).ok());
    running.origin = format!("http://127.0.0.1:{port}");
    running
}

pub(crate) fn with_node_modules() -> Project {
    let project = Project::new();
    std::os::unix::fs::symlink(installed("npm/node_modules"), project.path("node_modules")).unwrap();
    project
}

/// The warnings and errors about how a server speaks.
fn conduct_of(outcome: &Outcome) -> Vec<&str> {
    let mut rules = [outcome.rules("warning"), outcome.errors()].concat();
    rules.retain(|rule| {
        ["protocol.", "connection.", "auth.", "app."].iter().any(|family| rule.starts_with(family))
    });
    rules
}

#[test]
#[ignore = "needs the official servers"]
fn the_official_servers_are_listed_in_full_with_no_error() {
    let project = with_node_modules();
    let everything = |transport| {
        on_a_port(
            project.command(&installed("npm/node_modules/.bin/mcp-server-everything")).arg(transport),
            false,
        )
    };
    let (http, sse) = (everything("streamableHttp"), everything("sse"));
    let npx = |name: &str, more: &[&str]| json!({"command": "npx", "args": ([&["-y", &format!("@modelcontextprotocol/server-{name}@2026.8.31")], more].concat())});
    let python = |name: &str| json!({"command": installed(&format!("servers/bin/mcp-server-{name}"))});
    project.write("package.json", "{}").commit().servers(json!({
        "everything": npx("everything", &[]),
        "http": remote(&http.url()),
        "sse": {"type": "sse", "url": format!("{}/sse", sse.origin)},
        "fallback": remote(&format!("{}/sse", sse.origin)),
        "filesystem": npx("filesystem", &["."]),
        "memory": npx("memory", &[]),
        "git": python("git"),
        "time": python("time"),
    }));
    let outcome = project.check(&["--timeout", "120000"]).exits(0);
    for (name, tools) in [
        ("everything", 17),
        ("http", 17),
        ("sse", 17),
        ("fallback", 17),
        ("filesystem", 14),
        ("memory", 9),
        ("git", 12),
        ("time", 2),
    ] {
        assert_eq!(
            (outcome.tools(name).len(), &outcome.server(name)["complete"]),
            (tools, &json!(true)),
            "{name}"
        );
    }
    assert!(
        ["resources", "resourceTemplates", "prompts"]
            .iter()
            .all(|list| outcome.server("http")[list].as_u64() > Some(0))
    );
    assert_eq!(outcome.server("fallback")["transport"], "sse");
    assert_eq!(conduct_of(&outcome), [""; 0]);
}

#[test]
#[ignore = "needs the official SDKs"]
fn servers_on_each_official_sdk_are_listed() {
    let project = with_node_modules();
    project.write("server.mjs", std::fs::read(in_repository("tests/servers/sdk_server.mjs")).unwrap());
    let script = in_repository("tests/servers/sdk_server.py");
    let node = |flavour: &str| ["node".to_owned(), "server.mjs".to_owned(), flavour.to_owned()].to_vec();
    let python = |version: &str| [installed(&format!("mcp-{version}/bin/python")), script.clone()].to_vec();
    for (words, on_stdio, on_http) in [
        (node("1"), "2025-11-25", None),
        (node("2"), "2026-07-28", Some("2026-07-28")),
        (node("2-modern-only"), "2026-07-28", Some("2026-07-28")),
        (python("1.2.0"), "2024-11-05", None),
        (python("1.9.0"), "2025-03-26", Some("2025-03-26")),
        (python("2"), "2026-07-28", Some("2026-07-28")),
    ] {
        let listener = on_http.map(|_| on_a_port(project.command(&words[0]).args(&words[1..]), true));
        let http = listener.iter().map(|listener| ("http", remote(&listener.url())));
        let outcome = project
            .servers(
                http.chain([("stdio", json!({"command": words[0], "args": words[1..]}))]).collect::<Value>(),
            )
            .check(&[])
            .exits(0);
        assert_eq!(conduct_of(&outcome), [""; 0], "{words:?}");
        for (name, version) in
            on_http.map(|version| ("http", version)).into_iter().chain([("stdio", on_stdio)])
        {
            assert_eq!(
                (outcome.tools(name), &outcome.server(name)["protocolVersion"]),
                (vec!["count_words"], &json!(version)),
                "{words:?} {name}"
            );
        }
    }
}

#[test]
#[ignore = "needs the official servers"]
fn a_version_1_lock_of_the_everything_server_stays_green() {
    let program = installed("npm/node_modules/.bin/mcp-server-everything");
    let project = Project::with_servers(json!({"everything": {"command": program}}));
    let mut lock: Value = project.lock().read(LOCK).parse().unwrap();
    let needs_capability = [
        "get-roots-list",
        "trigger-elicitation-request",
        "trigger-sampling-request",
        "trigger-url-elicitation",
    ];
    let tools = lock["servers"][0]["tools"].as_array_mut().unwrap();
    tools.retain(|tool| !needs_capability.iter().any(|name| tool["name"] == *name));
    assert_eq!(tools.len(), 13);
    project.json(LOCK, json!({"version": 1, "servers": lock["servers"]}));
    let outcome = project.check(&["--fail-on", "warning", "--only-checks", "drift.*"]).exits(0);
    assert_eq!(outcome.rules("warning"), ["drift.added"; 4]);
    project.check(&[]).exits(0);
}

fn conforms(scenarios: &[&str]) {
    let project = with_node_modules();
    let client = format!("{} {} {BINARY}", *PYTHON, in_repository("tests/servers/conformance_client.py"));
    for scenario in scenarios {
        let mut suite = project.command(&installed("npm/node_modules/.bin/conformance"));
        Outcome::of(suite.args(["client", "--command", &client, "--scenario", scenario]))
            .exits(0)
            .says("PASSED");
    }
}

#[test]
#[ignore = "needs the conformance suite"]
fn the_conformance_scenarios_for_a_listing_client_pass() {
    conforms(&["initialize", "request-metadata", "http-standard-headers", "json-schema-ref-no-deref"]);
}

#[test]
#[ignore = "needs the conformance suite"]
fn each_server_scenario_has_a_row_in_the_table_of_requirements() {
    let listed =
        Outcome::of(Command::new(installed("npm/node_modules/.bin/conformance")).args(["list", "--server"]))
            .stdout;
    let table = std::fs::read_to_string(in_repository("docs/requirements.md")).unwrap();
    let named: Vec<&str> = table.split('`').skip(1).step_by(2).collect();
    let scenarios: Vec<&str> =
        listed.lines().filter_map(|line| line.trim().strip_prefix("- ")?.split(' ').next()).collect();
    assert!(scenarios.len() > 50);
    for scenario in scenarios {
        let covers = |name: &&str| {
            name.strip_suffix('*').map_or(*name == scenario, |start| scenario.starts_with(start))
        };
        assert!(named.iter().any(covers), "{scenario}");
    }
}

#[test]
#[ignore = "needs the conformance suite"]
fn each_conformance_scenario_for_authorization_passes_or_is_documented() {
    let listed = Outcome::of(Command::new(installed("npm/node_modules/.bin/conformance")).arg("list")).stdout;
    let manual = std::fs::read_to_string(in_repository("docs/login.md")).unwrap();
    let scenarios = listed.split_whitespace().filter(|word| word.starts_with("auth/"));
    let (excused, required): (Vec<&str>, Vec<&str>) =
        scenarios.partition(|name| manual.contains(&format!("`{name}`")));
    assert_eq!((required.len(), excused.len()), (27, 6));
    conforms(&required);
}
