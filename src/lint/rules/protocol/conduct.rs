//! How a server behaves around its lists: the probe, 2026-07-28's members, HTTP, capabilities and ping.

use crate::lint::rules::{Check, Draft, Example, Level, PROTOCOL, Rule, RuleContext, ServerView, Weight};
use crate::model::{Capture, Observation, Origin, ProtocolFault, Transport, Version};
use crate::targets::{Construct, Opening, http, servers, stateless};
use crate::text::fmt;

/// The faults that the running rule lists a construct for.
pub(crate) fn breaches<'c>(
    capture: &'c Capture,
    cx: &RuleContext<'_>,
) -> Vec<(&'c ProtocolFault, &'static Construct, u32)> {
    let mut found = Vec::new();
    for observation in &capture.observations {
        if let Observation::BadMessage { fault, construct, since } = observation
            && cx.is_about(construct)
        {
            found.push((fault, *construct, *since));
        }
    }
    found
}

/// A breach that no target which counts is lost to is still a warning for the server's author.
fn report<'d>(
    fault: &ProtocolFault,
    construct: &'static Construct,
    cx: &'d mut RuleContext<'_>,
) -> &'d mut Draft {
    let otherwise = Some(cx.profile.for_authors());
    let draft = cx.report("", &fault.problem).key(&fault.key).help(fault.fix).refused(construct);
    draft.otherwise = otherwise;
    draft
}

pub(crate) fn report_all(_: &ServerView<'_>, capture: &Capture, cx: &mut RuleContext<'_>) {
    for (fault, construct, _) in breaches(capture, cx) {
        report(fault, construct, cx);
    }
}

const CONDUCT: Rule = Rule {
    added_in: 2,
    is_volatile: true,
    level: Level::Targeted,
    checks: &[Check::Live(report_all)],
    ..PROTOCOL
};

pub(super) static DISCOVER: Rule = Rule {
    id: "protocol.discover",
    summary: "The server does not survive `server/discover` as its first message.",
    why: "Claude Code, Codex and Copilot CLI open with that probe. mcp-muster starts such a server again, and the finding names the clients that do not.",
    help: stateless::PROBE_FIX,
    evidence: "github/copilot-cli#4809. The Python SDK up to 1.9.0 exits in this way.",
    constructs: &[
        stateless::EXITS_ON_PROBE,
        stateless::QUITS_AFTER_PROBE,
        stateless::HANGS_AFTER_PROBE,
        stateless::DROPS_PROBE,
    ],
    example: Example::Live(r#"{"server/discover": {"exit": 1}}"#, "{}"),
    checks: &[Check::Live(discover)],
    ..CONDUCT
};

fn discover(_: &ServerView<'_>, capture: &Capture, cx: &mut RuleContext<'_>) {
    // The probe may have been sent for another entry, which shares the server.
    let transport = capture.transport.unwrap_or(Transport::Stdio);
    let probes = |target| Opening::of(target, transport) == Some(Opening::Discover);
    if cx.profile.has_client() && !cx.profile.targets().any(probes) {
        return;
    }
    for (fault, construct, _) in breaches(capture, cx) {
        let rows = construct.rows().iter().filter(|row| row.loss().is_some());
        let losers: Vec<&str> = rows.filter_map(|row| Some(row.target?.title())).collect();
        let draft = report(fault, construct, cx);
        if !losers.is_empty() {
            draft.message += &format!(" It is not started again by {}.", fmt::list(losers, 5));
        }
    }
}

pub(super) static STATELESS_RESULT: Rule = Rule {
    id: "protocol.stateless-result",
    summary: "Under 2026-07-28, a result lacks `resultType`, `ttlMs` or `cacheScope`, or has a wrong one.",
    why: "The official clients refuse such a list, and so do some hosts. Without `resultType` and without an older version to fall back on, \
          no official client can list the server, which is an error unless it is a third party's.",
    help: "Add the members to each result.",
    evidence: "MCP specification 2026-07-28, basic/index and server/utilities/caching.",
    constructs: &[
        stateless::NO_RESULT_TYPE,
        stateless::NO_CACHE_HINT,
        stateless::NEGATIVE_LIFETIME,
        stateless::LIFETIME_TYPE,
        stateless::UNKNOWN_SCOPE,
        stateless::INCOMPLETE_DISCOVERY,
        stateless::UNUSABLE_DISCOVERY,
        stateless::INCOMPLETE_OTHER_LIST,
        stateless::MIXED_SCOPES,
    ],
    example: Example::Http(
        r#"{"eras": ["new"], "stateless": {"tools/list": {"ttlMs": "60"}}}"#,
        r#"{"eras": ["new"], "stateless": {"tools/list": {"ttlMs": 60}}}"#,
    ),
    checks: &[Check::Live(stateless_result)],
    ..CONDUCT
};

fn stateless_result(_: &ServerView<'_>, capture: &Capture, cx: &mut RuleContext<'_>) {
    let has_no_fallback = capture.observations.contains(&Observation::OnlyVersion(Version::STATELESS));
    let is_ours_to_fix = cx.profile.origin != Origin::ThirdParty;
    for (fault, construct, _) in breaches(capture, cx) {
        let draft = report(fault, construct, cx);
        draft.mcp_weight = Weight::AsOthers;
        if has_no_fallback && construct == stateless::NO_RESULT_TYPE && is_ours_to_fix {
            draft.mcp_weight = Weight::Full;
        } else if has_no_fallback && construct == stateless::INCOMPLETE_DISCOVERY {
            draft.refused(stateless::UNUSABLE_DISCOVERY);
        }
    }
}

pub(super) static HTTP: Rule = Rule {
    id: "protocol.http",
    summary: "The server's HTTP is not what clients expect: for a notification, a GET, a session id, compression or an event stream.",
    why: "Codex drops a server that answers a notification with 200, and Gemini CLI one that answers a GET with 400 or 500.",
    help: "Answer as the specification's Streamable HTTP transport says.",
    evidence: "MCP specification, basic/transports; WordPress/mcp-adapter#125.",
    constructs: &[
        http::NOTIFICATION_200,
        http::NOTIFICATION_TEXT,
        http::NOTIFICATION_ANSWERED,
        http::ODD_RECEIPT,
        http::GET_UNAUTHORIZED,
        http::GET_FAILS,
        http::GET_WITHOUT_STREAM,
        http::ODD_SESSION,
        http::NON_ASCII_SESSION,
        http::UNKNOWN_FIELD,
        http::LONE_RETURN,
        http::TEXT_EVENT,
        http::TEXT_AFTER_ANSWER,
        http::NAMED_EVENT,
        http::FALSE_GZIP,
    ],
    example: Example::Http(
        r#"{"notification": [200, "null", "application/json"]}"#,
        r#"{"notification": [202]}"#,
    ),
    ..CONDUCT
};

pub(super) static REDIRECT: Rule = Rule {
    id: "protocol.redirect",
    summary: "The server's URL redirects, as from `/mcp` to `/mcp/`.",
    why: "Each request then takes two, and credentials are dropped on the way to another origin. Several clients follow no such redirect at all.",
    help: "Put the final address in the config.",
    evidence: "zoho/analytics-mcp-server#22; BerriAI/litellm#23688.",
    constructs: &[http::REDIRECT, http::FOREIGN_REDIRECT],
    example: Example::Http(r#"{"redirect": 307}"#, "{}"),
    ..CONDUCT
};

pub(super) static UNDECLARED_CAPABILITY: Rule = Rule {
    id: "protocol.undeclared-capability",
    summary: "The server has tools, prompts, resources or logs that its handshake does not declare.",
    why: "Most clients ask only for what is declared, so the server connects and offers nothing.",
    help: "Declare the capability.",
    evidence: "MCP specification, server/tools, server/prompts, server/resources and server/utilities/logging.",
    constructs: &[servers::UNDECLARED_TOOLS, servers::UNDECLARED_LIST, servers::UNDECLARED_LOGGING],
    example: Example::Live(
        r#"{"initialize": {"capabilities": {}}}"#,
        r#"{"initialize": {"capabilities": {"tools": {}}}}"#,
    ),
    ..CONDUCT
};

pub(super) static PING: Rule = Rule {
    id: "protocol.ping",
    summary: "The server does not answer `ping`.",
    why: "A host that pings to see whether a server is alive takes it for dead. Only a server on the command line is asked.",
    help: "Answer ping with the result {}.",
    evidence: "MCP specification up to 2025-11-25, basic/utilities/ping.",
    constructs: &[servers::NO_PING],
    example: Example::Http(r#"{"results": {"ping": "UNKNOWN"}}"#, r#"{"results": {"ping": {}}}"#),
    flags: "http://127.0.0.1:8000/mcp",
    ..CONDUCT
};
