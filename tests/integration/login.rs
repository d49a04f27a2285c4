//! `login` and `logout`, and the checks that use the token.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::real_servers::{on_a_port, with_node_modules};
use crate::support::{BINARY, LOCK, Outcome, POLICY, PYTHON, Project, Running, in_repository, remote, with};

const FETCH: &str = "import sys, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(sys.argv[1], *map(str.encode, sys.argv[2:]))";

/// A project, and a home outside it.
struct Laptop {
    project: Project,
    home: Project,
}

impl Laptop {
    fn with(project: Project) -> Self {
        Self { project, home: Project::new() }
    }

    /// `docs` is the lab's server, behind a login with these changes.
    fn with_lab(changes: serde_json::Value) -> (Self, Running) {
        let laptop = Self::with(Project::new());
        let server = laptop.project.lab_http(json!({"login": changes}));
        laptop.project.servers(json!({"docs": remote(&server.url())}));
        (laptop, server)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.project.command(BINARY);
        command.args(arguments).env("HOME", self.home.path("")).env_remove("XDG_STATE_HOME");
        command
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    fn status(&self) -> String {
        self.run(&["--json"]).status("docs").to_owned()
    }

    fn fetch(&self, arguments: &[&str]) -> bool {
        self.project.command(&PYTHON).args(["-c", FETCH]).args(arguments).output().unwrap().status.success()
    }

    /// `browser` gets the address that `login` prints.
    fn log_in_by(&self, more: &[&str], browser: impl Fn(&str)) -> Outcome {
        let mut login = self.command(&[&["login", "docs", "--no-browser", "--verbose"], more].concat());
        let mut running = Running::start(login.stdout(Stdio::piped()).stderr(Stdio::piped()));
        let (mut stdout, mut stderr) = (String::new(), String::new());
        for line in BufReader::new(running.child.stdout.take().unwrap()).lines().map(Result::unwrap) {
            if line.starts_with("http") {
                browser(&line);
            }
            stdout += &line;
        }
        running.child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        Outcome { code: running.child.wait().unwrap().code().unwrap(), stdout, stderr, report: json!(null) }
    }

    fn log_in(&self) -> Outcome {
        self.log_in_by(&[], |address| assert!(self.fetch(&[address])))
    }

    fn files(&self) -> Vec<PathBuf> {
        let entries = self.home.path(".local/state/mcp-muster/logins").read_dir().into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }
}

fn parameter(address: &str, name: &str) -> String {
    let url = url::Url::parse(address).unwrap();
    url.query_pairs().find(|(key, _)| key == name).unwrap().1.into_owned()
}

#[test]
fn a_login_is_private_bound_to_its_url_and_in_no_output() {
    let (laptop, server) = Laptop::with_lab(json!({}));
    assert_eq!(laptop.run(&["--json"]).says("mcp-muster login").status("docs"), "auth-required");
    let login = laptop.log_in().exits(0).says("lists 1 tool");
    let check = laptop.run(&["--json", "--verbose"]);
    assert_eq!(check.status("docs"), "connected");
    laptop.run(&["lock"]).exits(0);
    for output in [login.stdout, login.stderr, check.stdout, check.stderr, laptop.project.read(LOCK)] {
        assert!(!output.contains("lab-access-token") && !output.contains("lab-code"), "{output}");
    }
    let file = &laptop.files()[0];
    let modes =
        [file, file.parent().unwrap()].map(|path| path.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o600, 0o700]);

    // The same server would take the token at this URL too.
    laptop.project.servers(json!({"docs": remote(&format!("{}/", server.url()))}));
    assert_eq!(laptop.status(), "auth-required");
    laptop.run(&["logout", &server.url()]).exits(0).says("Logged out");
    laptop.run(&["logout", &server.url()]).exits(0).says("no login");
    assert!(laptop.files().is_empty());
}

#[test]
fn only_login_opens_a_browser() {
    let (laptop, _server) = Laptop::with_lab(json!({}));
    laptop.project.program("browser", &format!("touch opened; exec '{}' -c '{FETCH}' \"$1\"", *PYTHON));
    let run = |arguments: &[&str]| Outcome::of(laptop.command(arguments).env("BROWSER", "browser")).exits(0);
    run(&["check"]);
    run(&["lock"]);
    assert!(!laptop.project.path("opened").exists());
    run(&["login", "docs"]).says("Logged in");
}

#[test]
fn the_browser_s_answer_counts_only_with_its_state_and_its_issuer() {
    let (laptop, _server) = Laptop::with_lab(json!({}));
    let back = |address: &str, query: &str| {
        laptop.fetch(&[&format!(
            "{}?{query}&state={}",
            parameter(address, "redirect_uri"),
            parameter(address, "state")
        )])
    };
    laptop
        .log_in_by(&[], |address| assert!(back(address, "code=a&iss=https://other.example")))
        .exits(2)
        .says("issuer");
    laptop
        .log_in_by(&[], |address| assert!(back(address, "error=access_denied")))
        .exits(2)
        .says("access_denied");
    assert!(laptop.files().is_empty());
    let stray_then_right = |address: &str| {
        assert!(!laptop.fetch(&[&format!("{}?code=a&state=guessed", parameter(address, "redirect_uri"))]));
        assert!(laptop.fetch(&[address]));
    };
    laptop.log_in_by(&[], stray_then_right).exits(0);
}

#[test]
fn unsafe_metadata_stops_a_login_before_the_browser() {
    for (changes, cause) in [
        (json!({"resource": {"resource": "https://other.example/mcp"}}), "other.example"),
        (json!({"issuer": {"issuer": "https://other.example"}}), "names the issuer"),
        (json!({"issuer": {"code_challenge_methods_supported": ["plain"]}}), "S256"),
        (json!({"issuer": {"authorization_endpoint": "javascript:alert(1)"}}), "no HTTPS URL"),
        (json!({"issuer": {"token_endpoint": "http://192.0.2.1/token"}}), "not HTTPS"),
        (json!({"issuer": {"registration_endpoint": "ABSENT"}}), "--client-id"),
        (json!({"challenge": null, "resource": null, "issuer": null}), "API key"),
    ] {
        let (laptop, _server) = Laptop::with_lab(changes);
        laptop.log_in_by(&[], |address| panic!("{address}")).exits(2).says(cause);
    }
}

#[test]
fn a_client_can_be_given_by_flag_by_the_entry_or_as_a_document() {
    let issuer = json!({"registration_endpoint": "ABSENT", "client_id_metadata_document_supported": true});
    let (laptop, server) = Laptop::with_lab(json!({"issuer": issuer}));
    let logs_in_as = |more: &[&str], id: &str, scope: &str| {
        let browser = |address: &str| {
            assert_eq!([parameter(address, "client_id"), parameter(address, "scope")], [id, scope]);
            assert!(laptop.fetch(&[address]));
        };
        laptop.log_in_by(more, browser).exits(0);
    };
    logs_in_as(&["--client-id", "desk", "--scope", "read write"], "desk", "read write");
    let document = "https://docs.example/client.json";
    logs_in_as(&["--client-metadata-url", document, "--scope", "read"], document, "read");
    let entry = with(remote(&server.url()), "oauth", json!({"clientId": "team", "scopes": "loans"}));
    laptop.project.servers(json!({"docs": entry}));
    logs_in_as(&[], "team", "loans");
}

#[test]
fn what_cannot_be_logged_in_to_says_why() {
    let (laptop, server) = Laptop::with_lab(json!({}));
    let open = laptop.project.lab_http(json!({}));
    let keyed = with(remote(&server.url()), "headers", json!({"Authorization": "Bearer x"}));
    let servers = json!({"docs": remote(&server.url()), "open": remote(&open.url()), "local": {"command": "x"}, "keyed": keyed});
    laptop.project.servers(servers).commit();
    let login = |name| laptop.run(&["login", name, "--no-browser"]);
    login("open").exits(0).says("without a login");
    login("local").exits(2).says("it is a command");
    login("keyed").exits(2).says("Authorization header");
    login("dogs").exits(2).says("\"docs\"");
    login("*o*").exits(2).says(".mcp.json#open");
    let mut inside = laptop.command(&["login", "docs", "--no-browser"]);
    laptop.home.link("state", laptop.project.path("").to_str().unwrap());
    Outcome::of(inside.env("XDG_STATE_HOME", laptop.home.path("state"))).exits(2).says("inside the project");
    laptop.project.json(POLICY, json!({"allowedDomains": ["docs.example"]}));
    login("docs").exits(2).says("policy");
}

#[test]
fn a_damaged_login_is_named_and_can_be_replaced() {
    let (laptop, _server) = Laptop::with_lab(json!({}));
    laptop.log_in().exits(0);
    std::fs::write(&laptop.files()[0], "{").unwrap();
    assert_eq!(laptop.run(&["--json"]).says("damaged").status("docs"), "auth-required");
    laptop.log_in().exits(0);
    assert_eq!(laptop.status(), "connected");
}

#[test]
fn a_login_that_fails_leaves_the_earlier_one() {
    let (laptop, _server) = Laptop::with_lab(json!({}));
    laptop.log_in().exits(0);
    // The lab's server gives a token for this code, and then refuses it.
    let browser = |address: &str| {
        let back = format!(
            "{}?code=useless&state={}",
            parameter(address, "redirect_uri"),
            parameter(address, "state")
        );
        assert!(laptop.fetch(&[&back]));
    };
    laptop.log_in_by(&[], browser).exits(2).says("refuses it");
    assert_eq!(laptop.status(), "connected");
}

#[test]
fn an_entry_may_say_where_its_authorization_server_is() {
    let (laptop, server) = Laptop::with_lab(json!({"resource": {"authorization_servers": ["ORIGIN/gone"]}}));
    laptop.log_in().exits(2).says("publishes no metadata");
    let oauth =
        json!({"authServerMetadataUrl": format!("{}/.well-known/oauth-authorization-server", server.origin)});
    laptop.project.servers(json!({"docs": with(remote(&server.url()), "oauth", oauth)}));
    laptop.log_in().exits(0);
}

#[test]
#[ignore = "needs the official SDK"]
fn a_login_at_the_official_authorization_server_outlasts_its_tokens() {
    // The first expires by the clock that the check reads, and the second only for the server.
    for lifetime in ["3", "3600"] {
        let laptop = Laptop::with(with_node_modules());
        let project = &laptop.project;
        project
            .write("server.mjs", std::fs::read(in_repository("tests/servers/sdk_login_server.mjs")).unwrap());
        let server = on_a_port(project.command("node").arg("server.mjs").env("LIFETIME", lifetime), true);
        project.servers(json!({"docs": remote(&server.url())}));
        assert_eq!(laptop.run(&["--json"]).exits(0).rules("warning"), ["connection.unchecked"]);

        laptop.log_in().exits(0);
        laptop.run(&["lock"]).exits(0).says("1 tool");
        assert!(laptop.fetch(&[&format!("{}/expire", server.origin), ""]));
        // Each refresh token is good once, so runs side by side must take turns.
        let checks = std::thread::scope(|scope| {
            [(); 3]
                .map(|()| scope.spawn(|| laptop.run(&["--json", "--verbose"])))
                .map(|run| run.join().unwrap())
        });
        let log = project.read("tokens.log");
        assert!(log.contains("refresh"));
        for check in checks {
            assert_eq!(check.status("docs"), "connected", "{}", check.stderr);
            let mut tokens = log.split_whitespace().filter(|word| word.len() > 30);
            assert!(tokens.all(|token| !check.stdout.contains(token) && !check.stderr.contains(token)));
        }

        laptop.run(&["logout", "docs"]).exits(0).says("revoked");
        assert!(project.read("tokens.log").ends_with("revoked\n"));
        assert_eq!(laptop.status(), "locked");
    }
}
