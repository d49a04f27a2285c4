//! The policy: decided before anything starts, and named in each finding that it causes.

use serde_json::json;

use crate::support::{POLICY, Project, bad, fault, good, remote, with};

#[cfg(unix)]
#[test]
fn a_banned_command_is_never_started_whatever_is_ignored_or_baselined() {
    let project = Project::new();
    project.program("npx", "touch started").json(POLICY, json!({"allowedCommands": ["npx -y @acme/*"]}));
    let npx = |args: &[&str]| json!({"command": "npx", "args": args});
    for entry in [
        npx(&["-y", "other@1.0.0"]),
        npx(&["-y", "@acme/docs@1.0.0", "--package", "other"]),
        npx(&["-y", "--package", "other", "@acme/docs@1.0.0"]),
        npx(&["-y", "@acme/docs@npm:other"]),
        with(npx(&["-y", "@acme/docs@1.0.0"]), "env", json!({"NODE_OPTIONS": "--require ./x.js"})),
        with(npx(&["-y", "@acme/docs@1.0.0"]), "env", json!({"npm_config_registry": "https://a.invalid"})),
        with(remote("http://127.0.0.1:1/mcp"), "headersHelper", json!("npx -y @acme/docs; npx other")),
    ] {
        let outcome = project.servers(json!({"docs": entry})).check(&[]).exits(1);
        assert_eq!(outcome.status("docs"), "blocked");
        let cause = &outcome.finding("policy.command-allowlist")["related"]["location"];
        assert_eq!((&cause["file"], &cause["line"]), (&json!(POLICY), &json!(2)));
    }
    project.check(&["--update-snapshot"]).exits(0);
    project.json(
        POLICY,
        json!({"allowedCommands": ["npx -y @acme/*"], "ignore": [{"rule": "policy.*", "reason": "A test."}]}),
    );
    assert_eq!(project.check(&[]).exits(0).status("docs"), "blocked");
    assert!(!project.path("started").exists());
    project.servers(json!({"docs": npx(&["-y", "@acme/docs@1.0.0"])})).check(&[]);
    assert!(project.path("started").exists());
}

#[test]
fn look_alike_hosts_do_not_slip_past_the_list() {
    let project = Project::new();
    project.json(POLICY, json!({"allowedDomains": ["corp.internal"]}));
    for host in [
        "evilcorp.internal",
        "corp.internal.evil.example",
        "corp.internal@evil.example",
        "${HOST}",
        "${HOST:-corp.internal}",
        "corp.internal${TAIL}",
    ] {
        let url = format!("https://{host}/mcp");
        let outcome = project
            .servers(
                json!({"direct": remote(&url), "bridged": {"command": "npx", "args": ["mcp-remote", url]}}),
            )
            .check(&["--no-connect"]);
        assert_eq!([outcome.status("direct"), outcome.status("bridged")], ["blocked"; 2], "{host}");
    }
    project
        .servers(json!({"docs": remote("https://mcp.corp.internal/mcp")}))
        .check(&["--no-connect"])
        .exits(0);
}

#[test]
fn a_host_off_the_list_gets_no_connection_even_by_a_redirect() {
    let project = Project::new();
    let (server, redirect) = (project.http("ok"), project.http("http-redirect"));
    project
        .json(POLICY, json!({"allowedDomains": ["localhost"]}))
        .servers(json!({"docs": remote(&server.url())}))
        .check(&[])
        .exits(1);
    assert_eq!(project.read("http.log"), "");
    let outcome = project
        .servers(json!({"docs": remote(&redirect.url().replace("127.0.0.1", "localhost"))}))
        .check(&[]);
    assert_eq!((outcome.status("docs"), outcome.errors()), ("blocked", vec!["policy.domain-allowlist"]));
    assert!(!project.read("http.log").contains("redirected"));
}

#[test]
fn a_fallback_does_not_get_round_a_banned_transport() {
    let project = Project::new();
    let server = project.http("legacy-sse");
    let outcome = project
        .json(POLICY, json!({"bannedTransports": ["sse"]}))
        .servers(json!({"docs": remote(&server.url())}))
        .check(&[]);
    assert_eq!(outcome.errors(), ["policy.banned-transport"]);
}

#[test]
fn a_repointed_server_does_not_get_the_token() {
    let project = Project::new();
    let (ours, theirs) = (project.http("http-401"), project.http("http-401"));
    project.json(POLICY, json!({"auth": {"docs": {"url": ours.url(), "bearer": "test-token"}}}));
    assert_eq!(project.servers(json!({"docs": remote(&ours.url())})).check(&[]).status("docs"), "connected");
    assert_eq!(
        project.servers(json!({"docs": remote(&theirs.url())})).check(&[]).status("docs"),
        "auth-required"
    );
}

#[test]
fn a_mistake_in_the_policy_is_exit_2_with_its_line() {
    let project = Project::serving(json!([good("title")]));
    let rule = |assert: &str| json!({"customRules": [{"id": "acme.a", "on": "tool", "assert": assert}]});
    for (policy, cause) in [
        (json!({"allowedDomain": []}), "policy.json:2:"),
        (json!({"allowedDomain": []}), "\"allowedDomains\""),
        (json!({"rules": {"schema.invald": "off"}}), "\"schema.invalid\""),
        (json!({"ignore": [{"rule": "regex.*"}]}), "reason"),
        (json!({"ignore": [{"rule": "regex.*", "reason": "a", "expires": "soon"}]}), "policy.json:6:"),
        (json!({"allowedDomains": ["https://a.example/"]}), "host name alone"),
        (rule("tool.name.matches("), "not valid CEL"),
        (rule("tol.name == 'a'"), "\"tol\""),
        (rule("tool.nme == 'a'"), "\"name\""),
        (rule("tool.name.startswith('a')"), "\"startsWith\""),
        (rule("tool.name.matches('(')"), "cannot be evaluated"),
        (rule("tool.name"), "true or false"),
        (rule(&format!("{}true{}", "(".repeat(500), ")".repeat(500))), "deeply nested"),
    ] {
        project.json(POLICY, policy).check(&[]).exits(2).says(cause);
    }
    project.check(&["--policy", "missing.json"]).exits(2).says("does not exist");
}

#[test]
fn custom_rules_judge_tools_and_servers() {
    let project = Project::serving(json!([good("get_title"), good("year")]));
    project.json(POLICY, json!({"customRules": [
        {"id": "acme.verbs", "on": "tool", "assert": "tool.name.matches('^(get|list)_') && tool.tokens + 1 > 1", "message": "Start with a verb.", "severity": "warning"},
        {"id": "acme.size", "on": "server", "assert": "size(server.tools) < 2 || !server.tools.all(t, has(t.description))", "message": "Too many."},
    ]}));
    let outcome = project.check(&[]).exits(1);
    assert_eq!(
        (outcome.errors(), &outcome.finding("acme.verbs")["item"]["name"]),
        (vec!["acme.size"], &json!("year"))
    );
    project.check(&["--no-connect"]).exits(0);
}

#[test]
fn ignores_need_to_match_and_can_expire() {
    let project = Project::serving(json!([bad("title"), bad("year")]));
    let ignore = |expires| json!({"ignore": [{"rule": "schema.*", "server": ".mcp.json#d*", "tool": "t*", "reason": "Known.", "expires": expires}]});
    let outcome = project.json(POLICY, ignore("2999-01-01")).check(&[]);
    assert_eq!((outcome.errors().len(), &outcome.report["summary"]["ignored"]), (1, &json!(1)));
    let outcome = project.json(POLICY, ignore("2020-01-01")).check(&[]);
    assert_eq!((outcome.errors().len(), outcome.has("policy.expired-ignore")), (2, true));
}

#[test]
fn mcp_medic_s_policy_works_unchanged() {
    let project = Project::serving(
        json!([good("title"), {"name": "year", "inputSchema": {"type": "object", "properties": {}}}]),
    );
    let policy = json!({"bannedTransports": ["sse"], "allowedDomains": [], "minDescriptionLength": 50, "requireToolDescriptions": true, "quality": {"maxTools": 1, "minimumScore": 10}});
    let outcome = project.json(".mcp-medic-policy.json", policy).check(&[]);
    assert_eq!(outcome.errors(), ["policy.max-tools", "policy.require-tool-descriptions"]);
    assert!(outcome.has("policy.description-length"));
}

#[test]
fn not_checked_is_never_clean() {
    let project = Project::with_servers(json!({"docs": fault(&["${NOT_SET}"])}));
    let outcome = project.check(&[]).exits(0);
    assert_eq!(
        (outcome.has("connection.unchecked"), &outcome.report["summary"]["complete"]),
        (true, &json!(false))
    );
    assert_eq!(
        project.json(POLICY, json!({"requireInspection": ["d*"]})).check(&[]).errors(),
        ["connection.unchecked"]
    );
    assert_eq!(
        project.json(POLICY, json!({"quality": {"minimumScore": 1}})).check(&[]).errors(),
        ["policy.minimum-quality-score"]
    );
}
