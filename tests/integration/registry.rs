//! How a package in a `server.json` is started.

use serde_json::{Value, json};

use crate::support::Project;

/// The arguments that its runner is given.
fn launched(kind: &str, identifier: &str, mut package: Value) -> String {
    let project = Project::new();
    for program in ["npx", "uvx", "dnx", "docker"] {
        project.program(program, &format!("echo \"$*\" > {}", project.path("args").display()));
    }
    (package["registryType"], package["identifier"]) = (kind.into(), identifier.into());
    project.json("server.json", json!({"name": "io.example/docs", "packages": [package]}));
    project.check(&["--registry", "server.json"]);
    project.read("args").trim().to_owned()
}

#[test]
fn a_named_argument_is_a_bare_flag_unless_it_asks_for_a_value() {
    let with = |argument: Value| {
        launched("npm", "docs", json!({"version": "1.0.0", "packageArguments": [argument]}))
    };
    assert_eq!(
        with(json!({"type": "named", "name": "--stdio", "isRequired": true})),
        "-y docs@1.0.0 --stdio"
    );
    assert_eq!(with(json!({"type": "named", "name": "--mode", "default": "a"})), "-y docs@1.0.0 --mode a");
    assert_eq!(with(json!({"type": "named", "name": "--port", "format": "number"})), "-y docs@1.0.0");
}

#[test]
fn an_image_is_started_at_its_version_and_without_placeholders() {
    let flag = json!({"type": "named", "name": "-e", "value": "MODE={mode}", "variables": {"mode": {}}});
    let package = json!({"version": "1.2.3", "runtimeArguments": [flag]});
    assert_eq!(
        launched("oci", "hub.example:5000/docs", package.clone()),
        "run -i --rm hub.example:5000/docs:1.2.3"
    );
    assert_eq!(launched("oci", "acme/docs:2", package), "run -i --rm acme/docs:2");
}

#[test]
fn a_package_comes_from_the_registry_that_it_names() {
    let from = |kind, base| launched(kind, "docs", json!({"version": "1.0", "registryBaseUrl": base}));
    let base = "https://packages.example";
    assert_eq!(from("npm", base), "-y --registry https://packages.example docs@1.0");
    assert_eq!(from("pypi", base), "--index-url https://packages.example docs@1.0");
    assert_eq!(from("nuget", base), "docs@1.0 --yes --source https://packages.example --");
    assert_eq!(from("oci", base), "run -i --rm packages.example/docs:1.0");
    assert_eq!(from("oci", "https://docker.io"), "run -i --rm docs:1.0");
}
