//! Whether official clients can talk to the server and accept its lists.

pub(super) mod conduct;
mod keys;
mod lists;

use super::{Check, Example, Level, PROTOCOL, Rule, RuleContext, ServerView};
use crate::model::{Capture, ItemKind, Observation, Outcome, Transport, Version};
use crate::targets::{servers, stateless};
use crate::text::fmt::{self, quote};
use lists::{HEADER_ANNOTATION, ICON, INVALID_LIST};

pub(super) const RULES: &[&Rule] = &[
    &INVALID_MESSAGE,
    &INVALID_LIST,
    &UNSUPPORTED_VERSION,
    &conduct::DISCOVER,
    &conduct::STATELESS_RESULT,
    &conduct::HTTP,
    &conduct::REDIRECT,
    &conduct::UNDECLARED_CAPABILITY,
    &LIST_FAILED,
    &PAGINATION,
    &HEADER_ANNOTATION,
    &STDOUT_NOISE,
    &EMPTY_SERVER,
    &ICON,
    &OLD_VERSION,
    &DEPRECATED_TRANSPORT,
    &SERVER_INFO,
    &conduct::PING,
    &keys::META_KEY,
];

static INVALID_MESSAGE: Rule = Rule {
    id: "protocol.invalid-message",
    level: Level::Error,
    summary: "Broken JSON-RPC, or a broken handshake.",
    why: "Official clients drop such a message and time out, or disconnect. Faults that they carry on from are warnings.",
    help: "Each finding says what to change. --verbose shows the traffic.",
    evidence: "MCP specification, basic/index and basic/lifecycle.",
    constructs: &[
        servers::BROKEN_MESSAGE,
        servers::NO_JSONRPC,
        servers::RESULT_AND_ERROR,
        servers::EXTRA_MEMBER,
        servers::BATCH,
        servers::BATCH_OVER_HTTP,
        servers::BYTE_ORDER_MARK,
        servers::GLUED_NOISE,
        servers::NOT_UTF8_OVER_HTTP,
        servers::NO_JSONRPC_OVER_HTTP,
        servers::NOT_UTF8,
        servers::STRING_ID,
        servers::STRAY_RESPONSE,
        servers::ANSWERED_NOTIFICATION,
        servers::REFUSED_NOTIFICATION,
        servers::WRONG_HANDSHAKE,
        servers::WRONG_LOGGING,
        servers::NULL_IN_HANDSHAKE,
        servers::NOTIFICATION_ERROR,
        servers::ANSWERED_TWICE,
        servers::STATELESS_IN_INITIALIZE,
        servers::NULL_ID,
        servers::STRICT_CAPABILITIES,
        stateless::OTHER_RESULT_TYPE,
        stateless::SERVER_REQUEST,
    ],
    example: Example::Live(
        r#"{"initialize": {"serverInfo": null}}"#,
        r#"{"initialize": {"serverInfo": {"name": "docs", "version": "1"}}}"#,
    ),
    checks: &[Check::Live(invalid_message)],
    ..PROTOCOL
};

fn invalid_message(_: &ServerView<'_>, capture: &Capture, cx: &mut RuleContext<'_>) {
    for (fault, construct, since) in conduct::breaches(capture, cx) {
        let draft = cx.report("", format!("The server breaks the protocol: {}", fault.problem));
        draft.key(&fault.key).help(fault.fix).by_targets().refused(construct).since(since);
    }
}

static UNSUPPORTED_VERSION: Rule = Rule {
    id: "protocol.unsupported-version",
    level: Level::Error,
    summary: "The server shares no protocol version with the client.",
    why: "A client disconnects from a server that names a version which it does not know.",
    help: "Update the server's SDK, or drop --protocol-version.",
    evidence: "MCP specification, basic/lifecycle and basic/versioning.",
    constructs: &[
        servers::NO_SHARED_VERSION,
        servers::UNKNOWN_VERSION,
        servers::REFUSES_TO_NEGOTIATE,
        stateless::ONLY_STATELESS,
        stateless::ONLY_STATELESS_OVER_HTTP,
    ],
    example: Example::Live(
        r#"{"initialize": {"protocolVersion": "1.0"}}"#,
        r#"{"initialize": {"protocolVersion": "2025-11-25"}}"#,
    ),
    checks: &[Check::Live(unsupported_version)],
    ..PROTOCOL
};

fn unsupported_version(_: &ServerView<'_>, capture: &Capture, cx: &mut RuleContext<'_>) {
    for observation in &capture.observations {
        match observation {
            Observation::NoSharedVersion(problem) => {
                cx.report("", format!("No protocol version could be agreed: {problem}"))
                    .refused(servers::NO_SHARED_VERSION);
            }
            Observation::UnknownVersion(version) => {
                let message = format!(
                    "The server names the protocol version {}, which is unknown to mcp-muster",
                    quote(version)
                );
                let draft = cx.report("", message).refused(servers::UNKNOWN_VERSION);
                draft.help("Answer initialize with the version that the client asked for, or with another that exists.");
            }
            Observation::OnlyVersion(version) if version.is_stateless() => {
                let draft = cx.report("", "The server speaks only protocol version 2026-07-28").by_targets();
                let is_stdio = capture.transport == Some(Transport::Stdio);
                draft.refused(if is_stdio {
                    stateless::ONLY_STATELESS
                } else {
                    stateless::ONLY_STATELESS_OVER_HTTP
                });
                draft.since(2).key("only-stateless");
                draft.help("Answer initialize too, for the clients that do not speak that version yet.");
            }
            Observation::OnlyVersion(version) => {
                let message = format!(
                    "The server refuses a newer protocol version, where it must answer with its own, {version}"
                );
                let draft = cx.report("", message).since(2).key("no-negotiation");
                draft.refused(if *version == Version::V2025_06_18 {
                    servers::REFUSES_TO_NEGOTIATE
                } else {
                    servers::NO_SHARED_VERSION
                });
                draft.help("Answer initialize with the newest version that the server speaks, and let the client decide.");
            }
            _ => {}
        }
    }
}

static PAGINATION: Rule = Rule {
    id: "protocol.pagination",
    added_in: 2,
    is_volatile: true,
    level: Level::Targeted,
    summary: "The tools come in several pages, and a client reads only the first.",
    why: "Pagination is legal, but Gemini CLI never asks for a second page, and Claude Code stops at an empty cursor.",
    help: "Return all the tools in the first page.",
    evidence: "MCP specification, server/utilities/pagination.",
    constructs: &[servers::PAGES, servers::EMPTY_CURSOR],
    example: Example::Live(
        r#"{"tools/list": {"tools": [], "nextCursor": "b"}, "tools/list b": {"tools": [{"name": "find_books"}]}}"#,
        r#"{"tools/list": {"tools": []}}"#,
    ),
    flags: "--target gemini-cli",
    checks: &[Check::Live(|_, capture, cx| {
        for observation in &capture.observations {
            if let Observation::LaterPages { tools, is_cursor_empty } = observation {
                let message = format!("The server lists {} after its first page", fmt::count(*tools, "tool"));
                let draft = cx.report("", message).refused(servers::PAGES);
                if *is_cursor_empty {
                    draft.refused(servers::EMPTY_CURSOR);
                }
            }
        }
    })],
    ..PROTOCOL
};

static LIST_FAILED: Rule = Rule {
    id: "protocol.list-failed",
    can_deselect: false,
    is_volatile: true,
    level: Level::Error,
    summary: "The server declares a capability, but its list fails.",
    why: "Clients ask for every list that is declared. Gemini CLI drops the whole server, tools included, when its prompts or resources fail.",
    help: "Answer the request, with an empty list if need be, or stop declaring the capability.",
    evidence: "MCP specification, server/tools, server/resources and server/prompts.",
    constructs: &[
        servers::TOOLS_FAIL,
        servers::OTHER_LIST_FAILS,
        servers::OTHER_LIST_UNKNOWN,
        servers::TEMPLATES_FAIL,
    ],
    example: Example::Live(
        r#"{"tools/list": {"error": {"code": -32603, "message": "boom"}}}"#,
        r#"{"tools/list": {"tools": []}}"#,
    ),
    checks: &[Check::Live(list_failed)],
    ..PROTOCOL
};

fn list_failed(server: &ServerView<'_>, capture: &Capture, cx: &mut RuleContext<'_>) {
    let is_required = cx.misses_required_tools(server);
    for kind in ItemKind::LISTED {
        if let Outcome::Refused { error, is_unknown_method } = &capture.list(kind).outcome {
            let message =
                format!("The server declares {}s, but answers {} with {error}", kind.noun(), kind.method());
            let construct = match kind {
                ItemKind::Tool => servers::TOOLS_FAIL,
                ItemKind::ResourceTemplate => servers::TEMPLATES_FAIL,
                _ if *is_unknown_method => servers::OTHER_LIST_UNKNOWN,
                _ => servers::OTHER_LIST_FAILS,
            };
            cx.report("", message).key(kind.key()).explains_gap(is_required).refused(construct);
        }
    }
}

static STDOUT_NOISE: Rule = Rule {
    id: "protocol.stdout-noise",
    summary: "The server writes text to stdout that is no message.",
    why: "On stdio, stdout carries only messages. Most clients skip the line, but after the handshake it costs Gemini CLI the server.",
    help: "Write banners and logs to stderr.",
    evidence: "MCP specification, basic/transports.",
    constructs: &[servers::STDOUT_NOISE, servers::LATE_NOISE],
    example: Example::Live(r#"{"stdout": "Listening..."}"#, r#"{"stderr": "Listening..."}"#),
    checks: &[Check::Live(stdout_noise)],
    ..PROTOCOL
};

fn stdout_noise(_: &ServerView<'_>, capture: &Capture, cx: &mut RuleContext<'_>) {
    let is_late = capture.observations.contains(&Observation::LateNoise);
    for observation in &capture.observations {
        if let Observation::Noise(line) = observation {
            let draft = cx.report("", "The server writes text to stdout that is no message");
            draft.refused(servers::STDOUT_NOISE).detail = Some(line.clone());
            if is_late {
                draft.refused(servers::LATE_NOISE);
            }
            return;
        }
    }
    if is_late {
        let draft = cx.report("", "The server writes blank lines to stdout").by_targets().since(2);
        draft.refused(servers::LATE_NOISE).help("End each message with one line break.");
    }
}

static EMPTY_SERVER: Rule = Rule {
    id: "protocol.empty-server",
    summary: "The server offers nothing at all.",
    why: "It usually means that a setting is missing, or that its tools were never registered.",
    help: "Check the server's settings, and that it registers its tools and declares the \"tools\" capability before it connects.",
    evidence: "A heuristic. A server with only resources or prompts is fine.",
    example: Example::List(r#"{"tools": []}"#, r#"{"tools": [], "prompts": [{"name": "review"}]}"#),
    checks: &[Check::Listing(|server, capture, cx| {
        if server.inspection.whole().is_some()
            && ItemKind::LISTED.iter().all(|kind| capture.list(*kind).items.is_empty())
        {
            cx.report("", "The server offers no tools, resources or prompts");
        }
    })],
    ..PROTOCOL
};

static OLD_VERSION: Rule = Rule {
    id: "protocol.old-version",
    level: Level::Info,
    summary: "The server speaks a version older than 2025-06-18, or than the one asked for.",
    why: "It still works, but has no titles, output schemas or current authorization.",
    help: "Update the server's SDK.",
    evidence: "The changelogs of the MCP specification.",
    example: Example::Live(
        r#"{"initialize": {"protocolVersion": "2024-11-05"}}"#,
        r#"{"initialize": {"protocolVersion": "2025-06-18"}}"#,
    ),
    checks: &[Check::Live(|server, capture, cx| {
        let expected = server.asked_version.unwrap_or(Version::V2025_06_18);
        if let Some(version) = capture.version.filter(|version| *version < expected) {
            cx.report(
                "",
                format!("The server speaks protocol version {version}, which is older than {expected}"),
            );
        }
    })],
    ..PROTOCOL
};

static DEPRECATED_TRANSPORT: Rule = Rule {
    id: "protocol.deprecated-transport",
    level: Level::Info,
    summary: "The server is reached over HTTP+SSE.",
    why: "That transport has been deprecated since 2025-03-26, and some clients, such as Codex, lack it.",
    help: "Use the server's Streamable HTTP address, if it has one.",
    evidence: "MCP specification, basic/transports.",
    example: Example::Entry(
        r#"{"type": "sse", "url": "https://docs.example/sse"}"#,
        r#"{"type": "http", "url": "https://docs.example/mcp"}"#,
    ),
    checks: &[Check::Server(|server, cx| {
        let transport = server
            .capture()
            .and_then(|capture| capture.transport)
            .or(server.entry.and_then(|entry| entry.spec.transport));
        if transport == Some(Transport::Sse) {
            cx.report("", "The server uses the deprecated HTTP+SSE transport");
        }
    })],
    ..PROTOCOL
};

static SERVER_INFO: Rule = Rule {
    id: "protocol.server-info",
    level: Level::Info,
    summary: "The server gives no name or no version.",
    why: "Clients show both, and a bug report needs them.",
    help: "Set the server's name and version where it is created.",
    evidence: "MCP specification, basic/lifecycle.",
    example: Example::Live(
        r#"{"initialize": {"serverInfo": {"name": "docs", "version": ""}}}"#,
        r#"{"initialize": {"serverInfo": {"name": "docs", "version": "1"}}}"#,
    ),
    checks: &[Check::Live(|_, capture, cx| {
        let Some(version) = capture.version else { return };
        for key in ["name", "version"] {
            // Where the handshake demands the field, its absence is an invalid message instead.
            if capture
                .server_info
                .as_ref()
                .and_then(|info| info[key].as_str())
                .map_or(version.is_stateless(), str::is_empty)
            {
                cx.report("", format!("The server gives no {key}")).key(key);
            }
        }
    })],
    ..PROTOCOL
};
