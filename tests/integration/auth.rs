//! Credentials, redirects, proxies, private CAs, bridges and registries.

use serde_json::json;

use crate::support::{POLICY, Project, remote, with};

const WEB: &str = "tests/servers/web_server.py";

#[test]
fn each_kind_of_credential_gets_past_a_401() {
    let project = Project::new();
    let server = project.http("http-401");
    let (url, token_url) = (server.url(), format!("{}/token", server.origin));
    project.servers(json!({"docs": remote(&url)}));
    for auth in [
        json!({"bearer": "test-${TAIL}"}),
        json!({"tokenUrl": token_url, "clientId": "test-client", "clientSecret": "${SECRET}"}),
        json!({"issuer": server.origin, "clientId": "test-client", "clientSecret": "${SECRET}"}),
        json!({"tokenUrl": token_url, "refreshToken": "test-refresh"}),
    ] {
        project.json(POLICY, json!({"auth": {"docs": with(auth, "url", json!(url))}}));
        let outcome =
            project.check_with(&[("SECRET", "test-secret"), ("TAIL", "token")], &["--verbose"]).exits(0);
        assert_eq!(outcome.status("docs"), "connected");
        assert!(
            ["test-secret", "test-token", "test-refresh"]
                .iter()
                .all(|secret| !outcome.stderr.contains(secret))
        );
    }
    project.json(POLICY, json!({"auth": {"docs": {"url": url, "tokenUrl": token_url, "clientId": "a", "clientSecret": "wrong"}}}));
    assert_eq!(project.check(&[]).says("invalid_client").status("docs"), "auth-required");
    project.json(POLICY, json!({"auth": {"docs": {"url": url, "clientId": "a", "clientSecret": "b"}}}));
    project.check(&[]).exits(2).says("never sent to one that the server picks");
}

#[test]
fn a_header_or_mcp_medic_s_token_url_does_too() {
    let project = Project::new();
    let (server, web) = (project.http("http-401"), project.listen(WEB, &["PORT"]));
    assert_eq!(
        project
            .check(&[&server.url(), "--header", "Authorization: Bearer test-token", "--name", "docs"])
            .status("docs"),
        "connected"
    );
    let entry = json!({"name": "docs", "transport": "http", "url": server.url(), "tokenRefreshUrl": format!("{}/token", web.origin), "tokenRefreshBody": {"key": "open-sesame"}});
    assert_eq!(
        project.json("medic.json", json!({"servers": [entry]})).check(&["medic.json"]).status("docs"),
        "connected"
    );
}

#[test]
fn headers_do_not_follow_a_redirect_to_another_origin() {
    let project = Project::new();
    let server = project.http("http-redirect");
    project
        .check(&[&server.url(), "--header", "Authorization: Bearer test-token"])
        .finding("protocol.redirect");
    assert!(
        project.read("http.log").contains("authorization=no")
            && !project.read("http.log").contains("authorization=yes")
    );
}

#[test]
fn a_proxy_is_used_but_not_for_loopback_and_a_dropped_request_is_repeated() {
    let project = Project::new();
    let (proxy, local) = (project.listen(WEB, &["PORT"]), project.http("ok"));
    project.servers(json!({"far": remote("http://docs.invalid/flaky"), "near": remote(&local.url())}));
    let outcome =
        project.check_with(&[("HTTP_PROXY", &proxy.origin), ("NO_PROXY", ""), ("no_proxy", "")], &[]);
    assert_eq!((outcome.tools("far"), outcome.tools("near").len()), (vec!["ping"], 2));
    assert!(!project.read("web.log").contains("127.0.0.1"));
}

#[test]
#[ignore = "needs openssl"]
fn a_private_ca_is_trusted_by_the_usual_variables() {
    let project = Project::new();
    let request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2";
    let leaf =
        "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let script = format!(
        "{request} -subj /CN=ca -keyout ca.key -out ca.pem && {request} -subj /CN=leaf -keyout key.pem -out leaf.pem {leaf}"
    );
    assert!(project.command("sh").args(["-c", &script]).output().unwrap().status.success());
    let server = project.listen(WEB, &["PORT", "leaf.pem", "key.pem"]);
    project.servers(json!({"docs": remote(&server.url().replace("http:", "https:"))}));
    project.check(&[]).exits(1).says("SSL_CERT_FILE");
    for variable in ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"] {
        assert_eq!(project.check_with(&[(variable, "ca.pem")], &[]).tools("docs"), ["ping"]);
    }
}

#[cfg(unix)]
#[test]
fn a_bridge_is_never_started_and_a_helper_only_when_connecting() {
    let project = Project::new();
    let server = project.http("http-401");
    let bridge = json!({"command": "npx", "args": ["-y", "mcp-remote@0.1.0", server.url(), "--header", "Authorization: Bearer ${KEY}"], "env": {"KEY": "test-token"}});
    let helped = with(remote(&server.url()), "headersHelper", json!("helper"));
    project
        .program("npx", "touch started")
        .program("helper", r#"touch helped; echo '{"Authorization": "Bearer test-token"}'"#);
    project.servers(json!({"bridged": bridge, "helped": helped})).check(&["--no-connect"]);
    assert!(!project.path("helped").exists());
    let outcome = project.check(&[]);
    assert_eq!([outcome.status("bridged"), outcome.status("helped")], ["connected"; 2]);
    assert!(!project.path("started").exists());
}

#[cfg(unix)]
#[test]
fn registry_ids_become_launches() {
    let project = Project::new();
    let (web, server) = (project.listen(WEB, &["PORT"]), project.http("ok"));
    let serve = format!(
        "echo \"$0 $* $REGION\" >>launched; exec {} {} ok",
        *crate::support::PYTHON,
        crate::support::in_repository("tests/servers/fault_server.py")
    );
    let package = json!({"registryType": "pypi", "identifier": "docs", "version": "1.0", "transport": {"type": "stdio"},
        "packageArguments": [{"type": "named", "name": "--shelf", "default": "a"}], "environmentVariables": [{"name": "REGION", "isRequired": true}]});
    project
        .program("npx", &serve)
        .program("uvx", &serve)
        .json("server.json", json!({"name": "io.example/local", "packages": [package]}));
    project.json("routes.json", json!({
        "/v0.1/servers/io.example%2Fdocs/versions/latest": {"server": {"name": "io.example/docs", "remotes": [{"type": "streamable-http", "url": server.url()}]}},
        "/servers/@acme%2Fdocs": {"connections": [{"type": "http", "deploymentUrl": server.url()}]},
    }));
    let look_up =
        |id| project.check(&["--registry", id, "--registry-url", &web.origin, "--env", "REGION=east"]);
    for id in ["npm:a@1.0.0", "@b/c", "pypi:d==2", "io.example/docs", "smithery:@acme/docs", "server.json"] {
        assert_eq!(look_up(id).exits(0).report["servers"][0]["status"], "connected", "{id}");
    }
    let launched = project.read("launched");
    assert!(
        ["npx -y a@1.0.0", "npx -y @b/c", "uvx d==2", "uvx docs@1.0 --shelf a east"]
            .iter()
            .all(|line| launched.contains(line)),
        "{launched}"
    );
    look_up("io.example/gone").exits(2).says("no such server");
    assert_eq!(project.check(&["server.json"]).says("REGION").status("io.example/local"), "skipped");
}
