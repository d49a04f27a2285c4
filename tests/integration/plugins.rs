//! Plugins in a check, and `plugin test`.

use serde_json::{Value, json};

use crate::support::{POLICY, PYTHON, Project, good, in_repository};

const EXAMPLES: [&str; 2] = ["examples/plugins/strict_typing.py", "examples/plugins/no_empty_enums.py"];

fn loose_tools() -> Project {
    let (project, mut tool) = (Project::new(), good("title"));
    tool["inputSchema"]["properties"] =
        json!({"year": {"description": "A year."}, "shelf": {"enum": ["", "a"], "description": "A shelf."}});
    project.json("tools.json", json!([tool]));
    project
}

#[test]
fn findings_of_plugins_go_through_reports_ignores_and_the_baseline() {
    let project = loose_tools();
    let plugins: Value =
        EXAMPLES.iter().map(|path| json!({"command": [*PYTHON, in_repository(path)]})).collect();
    project.json(
        POLICY,
        json!({"plugins": plugins, "ignore": [{"rule": "example.no-empty-enums", "reason": "Known."}]}),
    );
    let outcome = project.check(&["tools.json"]).exits(1);
    let line = project.read("tools.json").lines().position(|line| line.contains("\"year\"")).unwrap() + 1;
    assert_eq!(outcome.finding("example.strict-typing")["location"]["line"], line);
    assert_eq!(outcome.finding("example.no-empty-enums")["state"], "ignored");
    for format in ["sarif", "junit", "html"] {
        project.run(&["tools.json", "--format", format]).says("example.strict-typing");
    }
    project.commit().check(&["tools.json", "--since", "HEAD"]).exits(0);
    project.check(&["tools.json", "--update-snapshot"]).exits(0);
    assert_eq!(
        project.check(&["tools.json"]).exits(0).finding("example.strict-typing")["state"],
        "baselined"
    );
    let skipped = project.check(&["tools.json", "--no-connect"]).says("was skipped");
    assert!(!skipped.has("example.strict-typing") && !skipped.has("policy.stale-baseline"));
    project.run(&["tools.json", "--no-connect"]).says("2 plugins skipped");
}

#[test]
fn a_plugin_that_crashes_hangs_or_talks_nonsense_fails_the_run_and_the_suite() {
    let project = loose_tools();
    let answer = |finding: &str| {
        format!(r#"print('{{"findings": [{{"severity": "info", "message": "M", {finding}}}]}}')"#)
    };
    for (script, cause, timeout) in [
        ("raise SystemExit('no licence')", "no licence", "30000"),
        ("import time; time.sleep(60)", "did not finish", "100"),
        ("print('fine')", "its answer is not", "30000"),
        ("pass", "its answer is not", "30000"),
        (&answer(r#""rule": "schema.invalid""#), "schema", "30000"),
        (&answer(r#""rule": "a.b", "item": {"kind": "tool", "name": "ghost"}"#), "does not have", "30000"),
    ] {
        project.json(POLICY, json!({"plugins": [{"command": [*PYTHON, "-c", script]}]}));
        assert_eq!(
            project.check(&["tools.json", "--timeout", timeout]).exits(1).says(cause).errors(),
            ["policy.plugin-failed"]
        );
        project.run(&["plugin", "test", "--timeout", timeout, &PYTHON, "-c", script]).exits(1).says(cause);
    }
    project.run(&["plugin", "test", "no-such-plugin"]).exits(2).says("was not found");
}

#[test]
fn the_examples_pass_the_suite() {
    for path in EXAMPLES {
        Project::new()
            .run(&["plugin", "test", "--", &PYTHON, &in_repository(path)])
            .exits(0)
            .says("(1 finding)");
    }
}
