//! MCP Apps: tools that bring a user interface, and the resources that hold it.

use serde_json::Value;

use super::{Check, Example, ItemView, PROTOCOL, Rule, RuleContext, ServerView, ToolView};
use crate::model::tool::APP_MEDIA_TYPE;
use crate::model::{Capture, ItemKind, Outcome};
use crate::text::fmt::{quote, show};

pub(super) const RULES: &[&Rule] = &[&INVALID, &MISSING_RESOURCE];

const SCHEME: &str = "ui://";

static INVALID: Rule = Rule {
    id: "app.invalid",
    added_in: 2,
    summary: "A tool's or a resource's MCP Apps metadata is malformed.",
    why: "A host then shows no interface, blocks its requests, or shows a model a tool that was meant for the app alone.",
    help: "Correct \"_meta.ui\".",
    evidence: "The MCP Apps extension, modelcontextprotocol/ext-apps.",
    example: Example::Tool(
        r#"{"_meta": {"ui": {"visibility": "app"}}}"#,
        r#"{"_meta": {"ui": {"visibility": ["app"]}}}"#,
    ),
    checks: &[Check::Tool(invalid_tool), Check::Item(invalid_resource)],
    ..PROTOCOL
};

/// The resource that a tool names as its interface, and the pointer to it. The flat key is the older spelling.
fn link_of(tool: &Value) -> Option<(&'static str, &Value)> {
    ["/_meta/ui/resourceUri", "/_meta/ui~1resourceUri"]
        .into_iter()
        .find_map(|at| Some((at, tool.pointer(at)?)))
}

fn invalid_tool(tool: &ToolView<'_>, cx: &mut RuleContext<'_>) {
    let Some(meta) = tool.value.get("_meta") else { return };
    if let Some((at, link)) = link_of(tool.value)
        && !link.as_str().is_some_and(|uri| uri.starts_with(SCHEME))
    {
        cx.report(at, format!("The tool's interface is at {}, which is no ui:// URI", show(link)))
            .help("Serve the page as a resource whose URI starts with ui://, and name that.");
    }
    let is_audience = |name: &Value| name == "model" || name == "app";
    if let Some(visibility) = meta["ui"].get("visibility")
        && !visibility.as_array().is_some_and(|names| !names.is_empty() && names.iter().all(is_audience))
    {
        cx.report(
            "/_meta/ui/visibility",
            format!("\"visibility\" is {}, which is no list of \"model\" and \"app\"", show(visibility)),
        )
        .help("Write [\"model\"], [\"app\"] or both in one list.");
    }
    for key in ["csp", "permissions"].into_iter().filter(|key| meta["ui"].get(key).is_some()) {
        cx.report(format!("/_meta/ui/{key}"), format!("Hosts ignore \"{key}\" on a tool"))
            .help("Move it to the \"_meta.ui\" of the resource.");
    }
}

fn invalid_resource(item: &ItemView<'_>, cx: &mut RuleContext<'_>) {
    if item.kind != ItemKind::Resource || !item.name.starts_with(SCHEME) {
        return;
    }
    for (key, origins) in item.value["_meta"]["ui"]["csp"].as_object().into_iter().flatten() {
        let at = crate::text::pointer::join("/_meta/ui/csp", key);
        if !["connectDomains", "resourceDomains", "frameDomains", "baseUriDomains"].contains(&key.as_str()) {
            cx.report(at, format!("Hosts ignore {} in \"csp\"", quote(key)))
                .help("The keys are connectDomains, resourceDomains, frameDomains and baseUriDomains.");
        } else if !origins.as_array().is_some_and(|origins| origins.iter().all(Value::is_string)) {
            cx.report(at, format!("\"{key}\" is no list of strings"))
                .help("List origins, as in [\"https://api.example\"].");
        }
    }
}

static MISSING_RESOURCE: Rule = Rule {
    id: "app.missing-resource",
    added_in: 2,
    summary: "The resource that a tool names as its interface is not listed, or is not an app's page.",
    why: "A host shows the tool's plain result, or an empty frame. A server may leave such a resource out of its list, and a check never reads one, \
          so that is only a warning for the server's author.",
    help: "List the resource under that URI, with the type text/html;profile=mcp-app.",
    evidence: "The MCP Apps extension, modelcontextprotocol/ext-apps.",
    example: Example::List(
        r#"{"tools": [{"name": "show_map", "_meta": {"ui": {"resourceUri": "ui://map"}}}], "resources": [{"name": "map", "uri": "ui://map", "mimeType": "text/html"}]}"#,
        r#"{"tools": [{"name": "show_map", "_meta": {"ui": {"resourceUri": "ui://map"}}}], "resources": [{"name": "map", "uri": "ui://map", "mimeType": "text/html;profile=mcp-app"}]}"#,
    ),
    checks: &[Check::Listing(missing_resource)],
    ..PROTOCOL
};

fn missing_resource(_: &ServerView<'_>, capture: &Capture, cx: &mut RuleContext<'_>) {
    let mut resources = None;
    // A saved list of tools says nothing about resources, and a template may stand for any of them.
    let is_saved_without =
        capture.source == crate::model::CaptureSource::Saved && capture.resources.outcome == Outcome::Absent;
    let has_template = capture
        .templates
        .items
        .iter()
        .any(|item| item["uriTemplate"].as_str().is_some_and(|uri| uri.starts_with(SCHEME)));
    for (index, tool) in capture.tools.items.iter().enumerate() {
        let Some((at, Value::String(uri))) = link_of(tool) else { continue };
        let by_uri: &mut std::collections::HashMap<&str, &Value> = resources.get_or_insert_with(|| {
            capture.resources.items.iter().filter_map(|item| Some((item["uri"].as_str()?, item))).collect()
        });
        match by_uri.get(uri.as_str()).map(|resource| resource["mimeType"].as_str()) {
            _ if !uri.starts_with(SCHEME) => {}
            Some(Some(kind)) if !kind.replace(' ', "").eq_ignore_ascii_case(APP_MEDIA_TYPE) => {
                let message = format!("The tool's interface {} has the type {}", quote(uri), quote(kind));
                cx.report(at, message).item(ItemKind::Tool, index).key("type");
            }
            None if capture.resources.is_whole() && !is_saved_without && !has_template => {
                let severity = cx.profile.for_authors();
                let message =
                    format!("The tool's interface {} is not among the server's resources", quote(uri));
                cx.report(at, message).item(ItemKind::Tool, index).severity(severity);
            }
            _ => {}
        }
    }
}
