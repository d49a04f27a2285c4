//! `--policy-ref` and `--since`.

use serde_json::json;

use crate::support::{LOCK, POLICY, Project, bad, fault, good, with};

#[test]
fn a_change_cannot_loosen_the_policy_or_extend_the_baseline_that_judges_it() {
    let project = Project::with_servers(json!({}));
    project.json(POLICY, json!({"bannedTransports": ["stdio"]})).commit();
    project.json(POLICY, json!({})).servers(json!({"docs": fault(&["paged", "--log", "log"])}));
    let outcome = project.check(&["--policy-ref", "HEAD"]);
    assert_eq!(
        (outcome.errors(), outcome.has("policy.changed"), project.read("log")),
        (vec!["policy.banned-transport"], true, String::new())
    );

    project.commit().check(&["--update-snapshot"]).exits(0);
    assert_eq!(project.check(&["--policy-ref", "HEAD"]).errors(), ["schema.invalid"]);
    project.check(&["--policy-ref", "origin/none"]).exits(2).says("fetch-depth");
}

#[test]
fn first_adoption_uses_the_working_tree_with_a_warning() {
    let project = Project::serving(json!([bad("title")]));
    project.commit().run(&["init", "--adopt"]).exits(0);
    project.check(&["--policy-ref", "HEAD"]).exits(0).says("no policy or baseline yet");
}

#[test]
fn a_forged_or_deleted_lock_fails() {
    let entry = |file| with(fault(&["ok", "--tools", file]), "env", json!({"KEY": "${DOCS_KEY}"}));
    let project = Project::with_servers(json!({"docs": entry("served.json")}));
    let lock = || project.run_with(&[("DOCS_KEY", "a-secret-1")], &["lock"]).exits(0);
    project.json(POLICY, json!({})).json("served.json", json!([good("title")]));
    lock();
    let honest = project.commit().read(LOCK);
    project.check(&["--policy-ref", "HEAD"]).exits(0);

    project.write(LOCK, honest.replace("title of", "year of")).check(&[]).exits(0);
    project.check(&["--policy-ref", "HEAD"]).exits(1).says("its lock entry differs");
    project.servers(json!({"docs": entry("./served.json")}));
    lock();
    project.check(&["--policy-ref", "HEAD"]).exits(1).says("its config entry differs");
    std::fs::remove_file(project.path(LOCK)).unwrap();
    project.check(&["--policy-ref", "HEAD"]).exits(1).says("was deleted");
}

#[test]
fn since_counts_old_findings_as_baselined_and_says_what_changed() {
    let project = Project::serving(json!([bad("title")]));
    project.commit().check(&["--since", "HEAD"]).exits(1);
    project.run(&["lock"]).exits(0);
    project.commit().check(&["--since", "HEAD"]).exits(0);

    project
        .json("served.json", json!([bad("title"), with(bad("delete_book"), "annotations", json!({}))]))
        .run(&["lock"]);
    assert_eq!(project.check(&["--since", "HEAD"]).errors(), ["schema.array-without-items"]);
    for format in ["text", "markdown"] {
        project
            .run(&["--since", "HEAD", "--format", format])
            .says("What changed since HEAD")
            .says("new power to write")
            .says("more tokens");
    }
    project.servers(json!({})).run(&["--since", "HEAD"]).says("The server was removed");
}

#[cfg(unix)]
#[test]
fn a_stranger_s_release_or_outage_is_a_warning_but_their_poison_is_not() {
    let project = Project::with_servers(json!({"docs": {"command": "npx", "args": ["-y", "docs"]}}));
    let serve = format!(
        "exec {} {} ok --tools served.json",
        *crate::support::PYTHON,
        crate::support::in_repository("tests/servers/fault_server.py")
    );
    project.program("npx", &serve).json("served.json", json!([good("title")])).run(&["lock"]).exits(0);
    project.commit().json("served.json", json!([good("year")])).check(&[]).exits(1);
    assert!(project.check(&["--since", "HEAD"]).exits(0).rules("warning").contains(&"drift.added"));
    project.write("served.json", "down").check(&["--since", "HEAD"]).exits(0);
    project
        .json("served.json", json!([crate::support::tool("title", "Looks it up.\u{1b}[8m Hidden words.")]));
    assert_eq!(project.check(&["--since", "HEAD"]).errors(), ["security.hidden-text"]);
}

#[test]
fn a_policy_that_could_not_be_read_after_the_merge_fails_before_it() {
    let project = Project::serving(json!([good("title")]));
    project.json(POLICY, json!({})).commit().json(POLICY, json!({"allowedDomain": []}));
    assert_eq!(
        project.check(&["--policy-ref", "HEAD"]).exits(1).says("would stop every check").errors(),
        ["policy.changed"]
    );
    project.write(POLICY, b"{}\n// caf\xe9\n").check(&["--policy-ref", "HEAD"]).exits(1).says("not UTF-8");
    project.json(POLICY, json!({"allowedDomain": []}));
    project.commit().json(POLICY, json!({})).check(&["--policy-ref", "HEAD"]).exits(2).says("at \"HEAD\"");
}
