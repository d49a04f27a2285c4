//! Every mode of the fault server, on each transport that it has, beside a healthy server.

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{
    BINARY, Outcome, PYTHON, Project, Running, fault, in_repository, remote, wait_for, with,
};

fn is_running(id: &str) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", id]).output().unwrap().stdout;
    !state.trim_ascii().is_empty() && !state.trim_ascii().starts_with(b"Z")
}

fn assert_gone(project: &Project) {
    let logged = project.read("stdio.log");
    let ids = logged
        .lines()
        .filter_map(|line| line.strip_prefix("# grandchild ").or(line.strip_prefix("# pid ")))
        .map(str::to_owned);
    for id in ids.chain(project.read("pids").lines().map(str::to_owned)) {
        wait_for("the process to end", || (!is_running(&id)).then_some(()));
    }
}

/// A stdio server that records its process id.
fn watched(mode: &str) -> serde_json::Value {
    let entry = fault(&[mode, "--log", "stdio.log"]);
    let words = [json!("-c"), json!("echo $$ >>pids; exec \"$0\" \"$@\""), entry["command"].clone()];
    json!({"command": "sh", "args": words.iter().chain(entry["args"].as_array().unwrap()).collect::<Vec<_>>()})
}

fn try_mode(mode: &str, over_http: bool, status: &str, rule: Option<&str>) {
    let project = Project::new();
    let listener = over_http.then(|| project.http(mode));
    project.servers(json!({"subject": listener.as_ref().map_or_else(|| watched(mode), |http| remote(&http.url())), "healthy": fault(&["ok"])}));
    let waits =
        matches!(mode, "hang" | "hang-after-init" | "slow-drip") || (mode == "silent-unknown" && over_http);
    let timeout = Duration::from_secs(if waits { 4 } else { 25 });
    let measures = cfg!(target_os = "linux") && std::path::Path::new("/usr/bin/time").exists();
    let mut command = project.command(if measures { "/usr/bin/time" } else { BINARY });
    command.args(["-f", "%M", "-o", "peak", BINARY].iter().filter(|_| measures)).args([
        "--json",
        "--timeout",
        &timeout.as_millis().to_string(),
    ]);
    let started = Instant::now();
    let outcome = Outcome::of(&mut command);
    assert!(started.elapsed() < timeout + Duration::from_secs(3));
    let kilobytes = project.read("peak").lines().last().map_or(0, |peak| peak.parse().unwrap());
    assert!(kilobytes < 256 * 1024, "{kilobytes} kB");

    assert_eq!(outcome.status("subject"), status, "{}", outcome.server("subject"));
    match rule {
        Some(rule) => assert_eq!(outcome.finding(rule)["server"], "subject"),
        None => {
            let is_loud = |finding: &&serde_json::Value| {
                finding["severity"] != "info" && finding["rule"] != "name.collision"
            };
            assert_eq!(outcome.findings().iter().find(is_loud), None);
            assert_eq!(outcome.tools("subject").len(), if mode == "no-tools" { 0 } else { 2 });
        }
    }
    assert_eq!(outcome.code, i32::from(!outcome.errors().is_empty()));
    let healthy = outcome.server("healthy");
    assert_eq!([&healthy["resources"], &healthy["resourceTemplates"], &healthy["prompts"]], [1, 1, 1]);
    assert_eq!(outcome.tools("healthy"), ["count_words", "echo"]);
    let sent = project.read("stdio.log") + &project.read("http.log");
    assert!(
        ["tools/call", "resources/read", "prompts/get"].iter().all(|method| !sent.contains(method)),
        "{sent}"
    );
    assert_gone(&project);
}

macro_rules! modes {
    ($($name:ident $mode:literal: $($transport:ident)+ => $status:literal $($rule:literal)?;)*) => {$(
        #[test]
        fn $name() {
            for transport in [$(stringify!($transport)),+] {
                try_mode($mode, transport == "http", $status, [$($rule,)?].first().copied());
            }
        }
    )*};
}

modes! {
    ok "ok": stdio http => "connected";
    june_2025 "2025-06-18": stdio http => "connected";
    march_2025 "2025-03-26": stdio http => "connected" "protocol.old-version";
    november_2024 "2024-11-05": stdio http => "connected" "protocol.old-version";
    modern_only "modern-only": stdio http => "connected";
    dual_era "dual-era": stdio http => "connected";
    legacy_sse "legacy-sse": http => "connected" "protocol.deprecated-transport";
    silent_unknown "silent-unknown": stdio http => "connected";
    exit_unknown "exit-unknown": stdio => "connected" "protocol.discover";
    an_exit_over_http_is_an_outage "exit-unknown": http => "failed" "connection.failed";
    silent_then_exit "silent-then-exit": stdio => "connected" "protocol.discover";
    paged "paged": stdio http => "connected" "schema.invalid";
    cursor_loop "cursor-loop": stdio http => "connected" "connection.incomplete";
    endless_pages "endless-pages": stdio http => "connected" "connection.incomplete";
    hang "hang": stdio http => "failed" "connection.failed";
    hang_after_init "hang-after-init": stdio http => "failed" "connection.failed";
    crash "crash": stdio http => "failed" "connection.failed";
    banner "banner": stdio => "connected" "protocol.stdout-noise";
    stderr_flood "stderr-flood": stdio => "connected";
    endless_line "endless-line": stdio http => "failed" "connection.failed";
    huge_reply "huge-reply": stdio http => "failed" "connection.failed";
    deep_schema "deep-schema": stdio http => "failed" "connection.failed";
    ref_cycle "ref-cycle": stdio http => "connected" "schema.ref-cycle";
    invalid_utf8 "invalid-utf8": stdio http => "connected" "protocol.invalid-message";
    wrong_id "wrong-id": stdio http => "failed" "protocol.invalid-message";
    asks_client "asks-client": stdio http => "connected";
    stubborn "stubborn": stdio => "connected";
    no_tools "no-tools": stdio http => "connected";
    slow_drip "slow-drip": stdio http => "failed" "connection.failed";
    http_401 "http-401": http => "auth-required" "connection.unchecked";
    http_429 "http-429": http => "connected";
    http_500 "http-500": http => "failed" "connection.failed";
    http_html "http-html": http => "failed" "connection.failed";
    http_redirect "http-redirect": http => "connected" "protocol.redirect";
    sse_quirks "sse-quirks": http => "connected" "protocol.http";
    sse_resume "sse-resume": http => "connected";
}

#[test]
fn a_signal_leaves_no_process_behind() {
    for (signal, code) in [("-INT", 130), ("-TERM", 143)] {
        let project = Project::with_servers(
            json!({"stubborn": fault(&["stubborn", "--delay", "100", "--log", "stdio.log"]), "hang": watched("hang")}),
        );
        let mut check = Running::start(project.command(BINARY).stdout(Stdio::null()));
        wait_for("both servers", || {
            (project.read("stdio.log").matches("initialize").count() == 2).then_some(())
        });
        project.command("kill").args([signal, &check.child.id().to_string()]).status().unwrap();
        assert_eq!(check.child.wait().unwrap().code(), Some(code));
        assert_gone(&project);
    }
}

#[test]
fn a_signal_that_cannot_be_handled_leaves_no_process_behind() {
    for signal in ["-QUIT", "-KILL"] {
        let project = Project::with_servers(
            json!({"stubborn": fault(&["stubborn", "--delay", "100", "--log", "stdio.log"])}),
        );
        let mut check = Running::start(
            project.command("sh").args(["-c", "ulimit -c 0; exec \"$0\"", BINARY]).stdout(Stdio::null()),
        );
        wait_for("the handshake", || project.read("stdio.log").contains("initialize").then_some(()));
        project.command("kill").args([signal, &check.child.id().to_string()]).status().unwrap();
        assert!(!check.child.wait().unwrap().success());
        assert_gone(&project);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_descendant_in_a_session_of_its_own_is_ended_too() {
    let project = Project::with_servers(json!({"docs": {"command": "wrapper"}}));
    let server = format!("'{}' '{}' ok --delay 0.3", *PYTHON, in_repository("tests/servers/fault_server.py"));
    project.program("wrapper", &format!("setsid sleep 300 & echo $! >pids; {server}")).check(&[]).exits(0);
    assert!(!project.read("pids").is_empty());
    assert_gone(&project);
}

#[test]
fn a_hang_up_that_is_ignored_stays_ignored() {
    let project =
        Project::with_servers(json!({"docs": fault(&["ok", "--delay", "0.3", "--log", "stdio.log"])}));
    let mut check = Running::start(project.command("nohup").arg(BINARY).stdout(Stdio::null()));
    wait_for("the handshake", || project.read("stdio.log").contains("initialize").then_some(()));
    project.command("kill").args(["-HUP", &check.child.id().to_string()]).status().unwrap();
    assert!(check.child.wait().unwrap().success());
}

#[test]
fn a_failure_explains_itself() {
    let project = Project::new();
    let (page, broken) = (project.http("http-html"), project.http("http-500"));
    project.servers(json!({"a": {"command": "no-such-program"}, "b": fault(&["crash"]), "c": remote(&page.url()), "d": remote(&broken.url())}));
    let outcome =
        project.run(&[]).exits(1).says("\"no-such-program\" was not found").says("exited with status 3");
    outcome.says("EXAMPLE_API_KEY is not set").says("this is a web page").says("HTTP 500");
}

#[test]
fn the_version_can_be_chosen() {
    let project = Project::with_servers(
        json!({"both": fault(&["dual-era"]), "new": fault(&["modern-only"]), "old": fault(&["2025-06-18"])}),
    );
    let modern = project.check(&["--protocol-version", "2026-07-28"]);
    assert_eq!(modern.server("both")["protocolVersion"], "2026-07-28");
    assert_eq!(modern.finding("protocol.unsupported-version")["server"], "old");
    let legacy = project.check(&["--protocol-version", "2025-11-25"]);
    assert_eq!(legacy.finding("protocol.unsupported-version")["server"], "new");
    assert_eq!(legacy.finding("protocol.old-version")["server"], "old");
    project.check(&["--protocol-version", "1999"]).exits(2).says("2024-11-05");
}

#[test]
fn a_child_inherits_only_the_short_list() {
    let project =
        Project::with_servers(json!({"docs": with(json!({"command": "spy"}), "env", json!({"OWN": "yes"}))}));
    project
        .program("spy", "env >seen")
        .json(crate::support::POLICY, json!({"passEnv": ["WANTED", "ACTIONS_*"]}));
    project.check_with(
        &[("UNRELATED", "1"), ("WANTED", "1"), ("ACTIONS_RUNTIME_TOKEN", "1"), ("UV_PUBLISH_TOKEN", "1")],
        &[],
    );
    let has = |name: &str| project.read("seen").lines().any(|line| line.starts_with(&format!("{name}=")));
    assert_eq!(
        ["PATH", "OWN", "WANTED", "UNRELATED", "ACTIONS_RUNTIME_TOKEN", "UV_PUBLISH_TOKEN"].map(has),
        [true, true, true, false, false, false]
    );
}

#[test]
fn a_failure_names_glued_noise_and_a_missing_dependency() {
    let project = Project::new();
    let server = in_repository("examples/demo/server.py");
    let glued = format!("print('loading...', end=''); exec(open({server:?}).read())");
    project.check(&["--", &PYTHON, "-c", &glued]).exits(1).says("loading...").says("no line break");
    project
        .check(&["--", &PYTHON, "-c", "import no_such_sdk"])
        .exits(1)
        .says("Install the server's dependencies");
}
