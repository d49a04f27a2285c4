//! The handshake of each client, the two protocol eras, lists that change, and the time to start.

use serde_json::{Value, json};

use crate::support::{
    BASELINE, LOCK, Outcome, POLICY, PYTHON, Project, fault, good, in_repository, remote, with,
};

const GEMINI: &str = ".gemini/settings.json";

fn first_message(config: &str, arguments: &[&str]) -> String {
    let project = Project::new();
    project.json(config, json!({"mcpServers": {"docs": fault(&["ok", "--log", "stdio.log"])}}));
    project.check(arguments).exits(0);
    project.read("stdio.log").lines().find(|line| !line.starts_with('#')).unwrap().to_owned()
}

#[test]
fn the_first_message_is_that_of_the_clients_that_count() {
    assert_eq!(first_message(".mcp.json", &[]), "server/discover");
    assert_eq!(first_message(GEMINI, &[]), "initialize");
    assert_eq!(first_message(".cursor/mcp.json", &[]), "initialize");
    assert_eq!(first_message(GEMINI, &["--target", "copilot-cli"]), "server/discover");
}

#[test]
fn each_client_of_a_shared_server_answers_for_its_own_era() {
    let project = Project::new();
    let stateless = json!({"tools/list": {"tools": [good("author"), good("delete_all")]}});
    let entry =
        project.lab(json!({"eras": ["old", "new"], "fault": "answers-notification", "stateless": stateless}));
    project.servers(json!({"new": entry})).json(GEMINI, json!({"mcpServers": {"old": entry}}));
    project.json(POLICY, json!({"deniedTools": ["*/delete*"]}));
    let outcome = project.check(&[]);
    let versions = ["new", "old"].map(|name| &outcome.server(name)["protocolVersion"]);
    assert_eq!(versions, ["2026-07-28", "2025-11-25"]);
    assert_eq!(outcome.errors(), ["policy.denied-tool", "protocol.invalid-message"]);
    assert_eq!(outcome.finding("policy.denied-tool")["server"], "new");
    assert_eq!(outcome.finding("protocol.invalid-message")["server"], "old");

    // A named client brings its era in, with the tools that only that era has.
    let both = ["policy.denied-tool", "protocol.invalid-message"];
    assert_eq!(project.check(&[GEMINI, "--target", "claude-code"]).errors(), both);
    assert_eq!(project.check(&[".mcp.json", "--target", "gemini-cli"]).errors(), both);
}

#[test]
fn a_server_of_the_older_era_is_started_once_for_all_clients() {
    let entry = fault(&["ok", "--log", "stdio.log"]);
    let project = Project::with_servers(json!({"docs": entry}));
    project.json(GEMINI, json!({"mcpServers": {"docs": entry}})).check(&[]).exits(0);
    assert_eq!(project.read("stdio.log").matches("server/discover").count(), 1);
    assert_eq!(project.read("stdio.log").matches("tools/list").count(), 1);
}

#[test]
fn a_slow_start_does_not_change_the_era() {
    let project = Project::new();
    let entry = project.lab(json!({"eras": ["old", "new"], "nap": 2}));
    let direct = project.servers(json!({"docs": entry})).check(&["--verbose"]).finds_nothing_new();
    assert_eq!(direct.server("docs")["protocolVersion"], "2026-07-28");
    assert!(!cfg!(target_os = "linux") || !direct.stderr.contains("\"initialize\""));
    // A launcher such as docker reads our messages before its server can.
    let words = [
        &[json!("-c"), json!("cat | \"$0\" \"$@\""), entry["command"].clone()],
        &entry["args"].as_array().unwrap()[..],
    ];
    project.servers(json!({"docs": {"command": "sh", "args": words.concat()}}));
    assert_eq!(project.check(&[]).finds_nothing_new().server("docs")["protocolVersion"], "2026-07-28");
}

#[test]
fn a_server_that_dies_of_the_probe_is_listed_and_its_losers_are_named() {
    let project = Project::new();
    let entry = project.lab(json!({"probe": "ignores-then-exits"}));
    project.json(".github/mcp.json", json!({"mcpServers": {"lost": entry}}));
    project.json(GEMINI, json!({"mcpServers": {"spared": entry}}));
    let outcome = project.check(&[]);
    assert_eq!((outcome.errors(), outcome.tools("lost")), (vec!["protocol.discover"], vec!["author"]));
    let broken = outcome.finding("protocol.discover")["breaks"].as_array().unwrap();
    assert!(broken.iter().any(|broken| broken["target"] == "copilot-cli"));
    let about_the_probe = outcome.findings().iter().filter(|finding| finding["rule"] == "protocol.discover");
    assert_eq!(about_the_probe.count(), 1);
}

#[test]
fn a_server_that_dies_of_a_capability_is_no_error_for_a_client_that_lacks_it() {
    let project = Project::new();
    let entry = project.lab(json!({"fault": "dies-of-capabilities"}));
    project.json(GEMINI, json!({"mcpServers": {"docs": entry}}));
    assert_eq!(project.check(&[GEMINI]).exits(0).says("capabilities").tools("docs"), ["author"]);
    project.servers(json!({"docs": entry})).check(&[".mcp.json"]).exits(1).says("Unrecognized field");
}

fn changing(mode: &str) -> Project {
    let entry =
        json!({"command": *PYTHON, "args": [in_repository("tests/servers/changing_server.py"), mode]});
    Project::with_servers(json!({"docs": entry}))
}

#[test]
fn the_capabilities_of_hosts_are_declared_and_their_requests_declined() {
    let project = changing("asks");
    let outcome = project.check(&[]).exits(0);
    assert_eq!(
        outcome.tools("docs"),
        ["find_books", "use_elicitation", "use_extensions", "use_roots", "use_sampling"]
    );
    let replies: Value = project.read("replies.json").parse().unwrap();
    assert_eq!(replies[0]["result"], json!({"roots": []}));
    assert_eq!(replies[1]["result"], json!({"action": "decline"}));
    assert!(replies[2]["error"].is_object());
}

#[test]
fn a_list_is_read_again_until_it_stays_the_same() {
    assert_eq!(changing("late").check(&[]).exits(0).tools("docs"), ["find_books", "find_late"]);
    assert_eq!(changing("empty").check(&[]).exits(0).tools("docs"), ["find_late"]);
    assert_eq!(changing("restless").check(&[]).errors(), ["connection.incomplete"]);
}

#[test]
fn what_the_first_release_could_not_see_is_held_back_and_nothing_else() {
    let project = changing("asks");
    let mut lock: Value = project.lock().read(LOCK).parse().unwrap();
    lock["servers"][0]["tools"].as_array_mut().unwrap().truncate(1);
    project.json(LOCK, json!({"version": 1, "servers": lock["servers"]}));
    project.json(POLICY, json!({"deniedTools": ["*/use_roots"]}));
    project.check(&[]).exits(0).says("newer than the lock");
    // A newer baseline turns the rules on. Drift still goes by the lock.
    project.json(BASELINE, json!({"version": 2, "catalogue": 2, "findings": []}));
    assert_eq!(project.check(&[]).errors(), ["policy.denied-tool"]);
    lock["servers"][0]["tools"] = json!([]);
    project.json(LOCK, json!({"version": 1, "servers": lock["servers"]}));
    assert_eq!(project.check(&[]).errors(), ["drift.added", "policy.denied-tool"]);
}

#[test]
fn a_fault_in_an_era_that_the_first_release_never_got_is_held_back() {
    let project = Project::new();
    let stateless = json!({"tools/list": {"tools": [with(good("author"), "inputSchema", json!({}))]}});
    project.servers(json!({"docs": project.lab(json!({"eras": ["old", "new"], "stateless": stateless}))}));
    project.check(&[]).exits(1);
    project.json(BASELINE, json!({"version": 1, "findings": []})).check(&[]).exits(0).says("held back");
}

#[test]
fn an_old_lock_still_fails_what_the_first_release_would() {
    let project = Project::new();
    let serve = |script: Value| {
        let entry = project.lab(script);
        project.write("script.json", project.read(entry["args"][2].as_str().unwrap()));
        project.servers(
            json!({"docs": with(entry.clone(), "args", json!(["-B", entry["args"][1], "script.json"]))}),
        );
    };
    serve(json!({}));
    let lock: Value = project.lock().read(LOCK).parse().unwrap();
    project.json(LOCK, json!({"version": 1, "servers": lock["servers"]}));
    serve(json!({"hello": {"capabilities": {}}}));
    assert_eq!(project.check(&[]).errors(), ["drift.removed"]);
    let (older, newer) =
        (json!({"tools": [good("author"), good("title")]}), json!({"tools": [good("author")]}));
    serve(
        json!({"eras": ["old", "new"], "results": {"tools/list": older}, "stateless": {"tools/list": newer}}),
    );
    assert_eq!(project.check(&[]).errors(), ["drift.added"]);
    project.lock().check(&[]).exits(0);
}

#[test]
fn a_cut_request_is_sent_again_with_a_new_id() {
    let project = Project::new();
    let web = project.listen("tests/servers/web_server.py", &["PORT"]);
    project.servers(json!({"docs": remote(&format!("{}/flaky", web.origin))})).check(&[]).exits(0);
    let log = project.read("ids.log");
    let ids: std::collections::HashSet<&str> = log.lines().collect();
    assert!(ids.len() > 2 && ids.len() == log.lines().count(), "{log}");
}

#[test]
fn an_entry_s_limit_is_read_in_its_client_s_unit() {
    let project = Project::new();
    let entry = project.lab(json!({"nap": 2}));
    let in_codex = |limit: &str| {
        let launch = format!("command = {}\nargs = {}\n{limit}", entry["command"], entry["args"]);
        project
            .write(".codex/config.toml", format!("[mcp_servers.docs]\n{launch}"))
            .check(&[".codex/config.toml"])
    };
    let late = in_codex("startup_timeout_sec = 1");
    assert_eq!((late.errors(), late.tools("docs")), (vec!["connection.slow-start"], vec!["author"]));
    in_codex("startup_timeout_sec = 1000").exits(0);
    in_codex("startup_timeout_ms = 1000").exits(1);
    // Claude Code's key of that name is for calls.
    project.servers(json!({"docs": with(entry, "timeout", 1000.into())})).check(&[".mcp.json"]).exits(0);
}

#[test]
fn a_silent_server_is_told_why_it_was_not_heard() {
    let project = Project::new();
    let check = |entry: Value| -> Outcome {
        project.servers(json!({"docs": entry})).check(&["--timeout", "2000"]).exits(1)
    };
    check(project.lab(json!({"fault": "pretty"}))).says("several lines");
    check(project.lab(json!({"fault": "content-length"}))).says("Content-Length");
    let python = |code: &str| json!({"command": *PYTHON, "args": ["-S", "-c", code]});
    check(python(r#"import sys; [print('{"jsonrpc": "2.0", "id": 1, "result": {}}') for _ in sys.stdin]"#))
        .says("flush stdout");
    check(python(
        "import sys, time; print('Uvicorn running on http://127.0.0.1:8000', file=sys.stderr); time.sleep(9)",
    ))
    .says("listens on a port");
    check(python("print('Ok to proceed? (y) ', end='', flush=True); input(); input(); input()"))
        .says("answer a prompt");
    for (stream, cause) in [("misnamed", "not named"), ("unfinished", "blank line"), ("bare", "in no event")]
    {
        let server = project.lab_http(json!({"stream": stream}));
        check(remote(&server.url())).says(cause);
    }
}

#[test]
fn a_foreign_origin_is_a_warning_for_the_author_and_needs_no_check_behind_a_credential() {
    let project = Project::new();
    let server = project.lab_http(json!({}));
    assert_eq!(project.check(&[&server.url()]).rules("warning"), ["security.dns-rebinding"]);
    project.check(&[&server.url(), "--header", "Authorization: Bearer letters"]).finds_nothing_new();
    let in_config = project.servers(json!({"docs": remote(&server.url())})).check(&[]).finds_nothing_new();
    assert!(in_config.has("security.dns-rebinding"));
}
