//! What a check reads after a 401. The lab holds each fault's severity to the SDKs.

use serde_json::{Value, json};

use crate::support::{POLICY, Project, remote, with};

fn check(login: Value, entry: impl Fn(Value) -> Value) -> crate::support::Outcome {
    let project = Project::new();
    let server = project.lab_http(json!({"login": login}));
    project.servers(json!({"docs": entry(remote(&server.url()))})).check(&[])
}

#[test]
fn sound_metadata_adds_no_finding_wherever_it_is_found() {
    for login in [json!({}), json!({"challenge": null}), json!({"resource": {"resource": "ORIGIN"}})] {
        assert_eq!(check(login, |entry| entry).exits(0).rules("warning"), ["connection.unchecked"]);
    }
}

#[test]
fn a_dead_link_is_an_error_only_where_clients_find_nothing_else() {
    let challenge = "Bearer resource_metadata=\"ORIGIN/gone\"";
    check(json!({"challenge": challenge}), |entry| entry).exits(0).finding("auth.challenge");
    let lost = check(json!({"challenge": challenge, "resource": null, "issuer": null}), |entry| entry);
    assert_eq!(lost.errors(), ["auth.challenge"]);
}

#[test]
fn an_entry_that_brings_its_own_way_in_is_spared() {
    let closed = || json!({"issuer": {"registration_endpoint": "ABSENT"}});
    assert!(check(closed(), |entry| entry).has("auth.no-registration"));
    assert!(
        !check(closed(), |entry| with(entry, "oauth", json!({"clientId": "team"})))
            .has("auth.no-registration")
    );
    let bridged = |entry: Value| json!({"command": "npx", "args": ["mcp-remote@0.1.0", entry["url"], "--static-oauth-client-info", "@client.json"]});
    assert!(!check(closed(), bridged).has("auth.no-registration"));
    let broken = || json!({"issuer": {"issuer": "https://other.example"}});
    assert_eq!(check(broken(), |entry| entry).errors(), ["auth.issuer-mismatch"]);
    check(broken(), |entry| with(entry, "headers", json!({"Authorization": "Bearer old"}))).exits(0);
}

/// The proxy plays a remote server, whose challenge names `link`.
fn from_afar(project: &Project, link: &str) -> crate::support::Outcome {
    let proxy = project.listen("tests/servers/web_server.py", &["PORT"]);
    project.write("challenge", format!("Bearer resource_metadata=\"{link}\""));
    let entry = with(remote("http://docs.invalid/private"), "headers", json!({"X-Branch": "east"}));
    project.servers(json!({"docs": entry}));
    project.check_with(&[("HTTP_PROXY", &proxy.origin), ("NO_PROXY", ""), ("no_proxy", "")], &[])
}

#[test]
fn a_remote_server_cannot_aim_the_check_at_this_machine() {
    let inside = Project::new();
    let local = inside.json("routes.json", json!({})).listen("tests/servers/web_server.py", &["PORT"]);
    let by_name = local.origin.replace("127.0.0.1", "localhost");
    let issuer =
        |url: &str| json!({"resource": "http://docs.invalid/private", "authorization_servers": [url]});
    for (link, document) in [
        (local.origin.as_str(), json!(null)),
        (&by_name, json!(null)),
        ("http://docs.invalid/metadata", issuer(&local.origin)),
        ("http://docs.invalid/metadata", json!({"redirect": local.origin})),
    ] {
        let project = Project::new();
        project.json("routes.json", json!({"http://docs.invalid/metadata": document}));
        assert_eq!(from_afar(&project, link).errors(), ["auth.unsafe-url"], "{link} {document}");
    }
    assert_eq!(inside.read("web.log"), "");
}

#[test]
fn metadata_passes_the_allowed_domains_and_gets_none_of_the_entry_s_headers() {
    let project = Project::new();
    let metadata =
        json!({"resource": "http://docs.invalid/private", "authorization_servers": ["http://login.invalid"]});
    project.json("routes.json", json!({"http://docs.invalid/metadata": metadata}));
    project.json(POLICY, json!({"allowedDomains": ["docs.invalid"]}));
    from_afar(&project, "http://docs.invalid/metadata").exits(0).finding("auth.unchecked");
    let log = project.read("web.log");
    assert!(
        log.contains("GET http://docs.invalid/metadata None None") && !log.contains("login.invalid"),
        "{log}"
    );
}
