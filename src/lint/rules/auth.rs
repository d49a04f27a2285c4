//! What stops a client's login, as far as a server's public OAuth metadata shows.

use super::{Check, Draft, Example, Level, PROTOCOL, Rule, RuleContext, ServerView, Weight};
use crate::input::config::oauth::OAuthSettings;
use crate::model::{Obstacle, Severity, Status};
use crate::targets::{Construct, logins};

pub(super) const RULES: &[&Rule] = &[
    &CHALLENGE,
    &NO_METADATA,
    &INVALID_METADATA,
    &RESOURCE_MISMATCH,
    &ISSUER_MISMATCH,
    &NO_PKCE,
    &NO_REGISTRATION,
    &UNSAFE_URL,
    &UNCHECKED,
];

const AUTH: Rule = Rule {
    added_in: 2,
    is_volatile: true,
    level: Level::Targeted,
    evidence: "MCP specification, basic/authorization; RFC 9728 and RFC 8414.",
    ..PROTOCOL
};

/// Drafts each fault of one kind, unless the entry's client would not go by the metadata.
fn drafts<'d>(server: &ServerView<'_>, wanted: Obstacle, cx: &'d mut RuleContext<'_>) -> &'d mut [Draft] {
    let start = cx.drafts.len();
    for fault in server.inspection.login_faults.iter().filter(|fault| fault.obstacle == wanted) {
        if server.entry.is_some_and(|entry| OAuthSettings::of(&entry.spec).skips_discovery) {
            break;
        }
        let message = match wanted {
            Obstacle::NotAllowed | Obstacle::Unreachable => {
                format!("The server's login was not checked: {}", fault.problem)
            }
            _ => format!("The server wants a login, but {}", fault.problem),
        };
        cx.report("", message).key(fault.key);
    }
    &mut cx.drafts[start..]
}

/// For a fault that is weighed by who is known to be stopped by it.
fn weigh(server: &ServerView<'_>, wanted: Obstacle, construct: &'static Construct, cx: &mut RuleContext<'_>) {
    // Hosts are built on the TypeScript SDK, so what stops only Python's says little about them.
    let weight = if construct == logins::LISTED_SLASH { Weight::AsOthers } else { Weight::ByClient };
    for draft in drafts(server, wanted, cx) {
        draft.refused(construct).mcp_weight = weight;
    }
}

/// For one that stops only some ways of logging in.
fn warn(server: &ServerView<'_>, wanted: Obstacle, help: &'static str, cx: &mut RuleContext<'_>) {
    for draft in drafts(server, wanted, cx) {
        draft.severity(Severity::Warning).help(help);
    }
}

static CHALLENGE: Rule = Rule {
    id: "auth.challenge",
    summary: "The server asks for a login with 403, or its challenge points at metadata that is not there.",
    why: "A client starts a login only on a 401, and finds the authorization server through that link.",
    help: "Answer 401 with the header WWW-Authenticate: Bearer resource_metadata=\"URL\", and serve the metadata at that URL without a login.",
    constructs: &[logins::FORBIDDEN, logins::DEAD_LINK, logins::NO_METADATA],
    example: Example::Http(r#"{"login": {"status": 403}}"#, r#"{"login": {"status": 401}}"#),
    checks: &[Check::Login(|server, cx| {
        weigh(server, Obstacle::Forbidden, logins::FORBIDDEN, cx);
        weigh(
            server,
            Obstacle::DeadLink,
            if has_dead_end(server) { logins::NO_METADATA } else { logins::DEAD_LINK },
            cx,
        );
    })],
    ..AUTH
};

/// Clients get past some faults by trying the server's own origin. Here that found nothing either.
fn has_dead_end(server: &ServerView<'_>) -> bool {
    server.inspection.login_faults.iter().any(|fault| fault.obstacle == Obstacle::NoFallback)
}

static NO_METADATA: Rule = Rule {
    id: "auth.no-metadata",
    summary: "The server answers 401, and it or its authorization server publishes no OAuth metadata.",
    why: "No client can then find where to log in. With no metadata at all it is only a warning, since the server may want an API key.",
    help: "Serve /.well-known/oauth-protected-resource on the server, and /.well-known/oauth-authorization-server on the issuer that it names, both without a login.",
    constructs: &[logins::NO_RESOURCE_METADATA, logins::NO_ISSUER_METADATA],
    example: Example::Http(r#"{"login": {"issuer": null}}"#, r#"{"login": {}}"#),
    checks: &[Check::Login(|server, cx| {
        weigh(server, Obstacle::NoResourceMetadata, logins::NO_RESOURCE_METADATA, cx);
        weigh(server, Obstacle::NoIssuerMetadata, logins::NO_ISSUER_METADATA, cx);
        // A lock shows that somebody gets in, so there is a way.
        let severity =
            if server.inspection.status == Status::Locked { Severity::Info } else { Severity::Warning };
        for draft in drafts(server, Obstacle::NoMetadata, cx) {
            draft.severity(severity).help(
                "If it wants an API key, give the entry that header. For OAuth, the server must serve /.well-known/oauth-protected-resource.",
            );
        }
    })],
    ..AUTH
};

static INVALID_METADATA: Rule = Rule {
    id: "auth.invalid-metadata",
    summary: "The OAuth metadata lacks a required member, or offers no authorization code flow.",
    why: "Clients validate it, and stop before the login.",
    help: "Correct that member of the metadata. Leave an optional one out instead of sending null.",
    constructs: &[
        logins::INCOMPLETE_RESOURCE,
        logins::NO_METADATA,
        logins::MALFORMED_ISSUER,
        logins::NULL_MEMBER,
        logins::NO_CODE_FLOW,
    ],
    example: Example::Http(
        r#"{"login": {"issuer": {"response_types_supported": ["token"]}}}"#,
        r#"{"login": {"issuer": {"response_types_supported": ["code"]}}}"#,
    ),
    checks: &[Check::Login(|server, cx| {
        let incomplete = if has_dead_end(server) { logins::NO_METADATA } else { logins::INCOMPLETE_RESOURCE };
        weigh(server, Obstacle::NoResource, logins::INCOMPLETE_RESOURCE, cx);
        weigh(server, Obstacle::NoIssuers, incomplete, cx);
        weigh(server, Obstacle::MissingMember, logins::MALFORMED_ISSUER, cx);
        weigh(server, Obstacle::NullMember, logins::NULL_MEMBER, cx);
        weigh(server, Obstacle::NoCodeFlow, logins::NO_CODE_FLOW, cx);
        for draft in drafts(server, Obstacle::OnlyForMachines, cx) {
            draft
                .severity(Severity::Info)
                .help("No person can log in there. Give the policy's \"auth\" a client id and secret.");
        }
    })],
    ..AUTH
};

static RESOURCE_MISMATCH: Rule = Rule {
    id: "auth.resource-mismatch",
    summary: "The `resource` in the server's metadata is not the URL that the client uses.",
    why: "A client refuses to get a token for another resource. A slash at the end is enough.",
    help: "Make the two equal: use that URL in the config, or have the server publish its public URL, which behind a proxy is not its own.",
    constructs: &[logins::OTHER_RESOURCE, logins::RESOURCE_SLASH],
    example: Example::Http(
        r#"{"login": {"resource": {"resource": "ORIGIN/mcp/"}}}"#,
        r#"{"login": {"resource": {"resource": "ORIGIN/mcp"}}}"#,
    ),
    checks: &[Check::Login(|server, cx| {
        weigh(server, Obstacle::OtherResource, logins::OTHER_RESOURCE, cx);
        weigh(server, Obstacle::ResourceSlash, logins::RESOURCE_SLASH, cx);
    })],
    ..AUTH
};

static ISSUER_MISMATCH: Rule = Rule {
    id: "auth.issuer-mismatch",
    summary: "The authorization server's `issuer` is not the one that the server lists.",
    why: "Current SDKs compare the two exactly, and stop before the login.",
    help: "Put exactly the same text in \"authorization_servers\" and in \"issuer\". A URL type often adds a slash to one of them.",
    evidence: "RFC 8414, section 3.3; expo/expo#49054.",
    constructs: &[logins::OTHER_ISSUER, logins::ISSUER_SLASH, logins::LISTED_SLASH],
    example: Example::Http(
        r#"{"login": {"issuer": {"issuer": "ORIGIN/"}}}"#,
        r#"{"login": {"issuer": {"issuer": "ORIGIN"}}}"#,
    ),
    checks: &[Check::Login(|server, cx| {
        weigh(server, Obstacle::OtherIssuer, logins::OTHER_ISSUER, cx);
        weigh(server, Obstacle::IssuerSlash, logins::ISSUER_SLASH, cx);
        weigh(server, Obstacle::ListedSlash, logins::LISTED_SLASH, cx);
    })],
    ..AUTH
};

static NO_PKCE: Rule = Rule {
    id: "auth.no-pkce",
    summary: "The authorization server does not advertise PKCE with `S256`.",
    why: "A client must then refuse to log in. The SDKs do if another method is named, and carry on if none is.",
    help: "Support PKCE, and publish \"code_challenge_methods_supported\": [\"S256\"].",
    constructs: &[logins::NO_PKCE, logins::PLAIN_PKCE],
    example: Example::Http(
        r#"{"login": {"issuer": {"code_challenge_methods_supported": ["plain"]}}}"#,
        r#"{"login": {"issuer": {"code_challenge_methods_supported": ["S256"]}}}"#,
    ),
    checks: &[Check::Login(|server, cx| {
        weigh(server, Obstacle::NoPkce, logins::NO_PKCE, cx);
        weigh(server, Obstacle::PlainPkce, logins::PLAIN_PKCE, cx);
    })],
    ..AUTH
};

static NO_REGISTRATION: Rule = Rule {
    id: "auth.no-registration",
    level: Level::Warning,
    summary: "A client has no way to register with the authorization server, and the entry names no client id.",
    why: "Only a client that was registered by hand can log in. Some hosts have one built in for some vendors, so this is a warning.",
    help: "Register a client, and put its id in the entry's \"oauth\". Or have the authorization server offer \"registration_endpoint\" or \"client_id_metadata_document_supported\".",
    example: Example::Http(
        r#"{"login": {"issuer": {"registration_endpoint": "ABSENT"}}}"#,
        r#"{"login": {"issuer": {"registration_endpoint": "ORIGIN/register"}}}"#,
    ),
    checks: &[Check::Login(|server, cx| {
        if server.entry.is_none_or(|entry| OAuthSettings::of(&entry.spec).client_id.is_none()) {
            drafts(server, Obstacle::NoRegistration, cx);
        }
    })],
    ..AUTH
};

static UNSAFE_URL: Rule = Rule {
    id: "auth.unsafe-url",
    level: Level::Error,
    summary: "The login leads to the client's own machine, into a private network, or over plain HTTP.",
    why: "A remote server that names localhost can log nobody in, and may be aiming the client at a local service. mcp-muster never follows it there. \
          A private address may work on a VPN, and plain HTTP may redirect, so those are warnings.",
    help: "Have the server publish its public HTTPS addresses. Behind a proxy, set its base URL.",
    evidence: "MCP specification, basic/authorization and the security best practices; CWE-918.",
    example: Example::Http(
        r#"{"login": {"issuer": {"token_endpoint": "http://192.0.2.1/token"}}}"#,
        r#"{"login": {"issuer": {"token_endpoint": "https://192.0.2.1/token"}}}"#,
    ),
    checks: &[Check::Login(|server, cx| {
        drafts(server, Obstacle::Loopback, cx);
        warn(server, Obstacle::PrivateAddress, UNSAFE_URL.help, cx);
        warn(server, Obstacle::PlainHttp, UNSAFE_URL.help, cx);
    })],
    ..AUTH
};

static UNCHECKED: Rule = Rule {
    id: "auth.unchecked",
    level: Level::Warning,
    can_baseline: false,
    summary: "The server's OAuth metadata could not be read: its host is down, or the policy does not allow it.",
    why: "Not checked is never clean. The server picks these addresses, so they must pass `allowedDomains`.",
    help: "Check that the authorization server is up, and that this machine can reach it.",
    example: Example::GovernedHttp(
        r#"{"allowedDomains": ["127.0.0.1"]}"#,
        r#"{"login": {"resource": {"authorization_servers": ["https://login.example"]}}}"#,
        r#"{"login": {"resource": {"authorization_servers": ["ORIGIN"]}}}"#,
    ),
    checks: &[Check::Login(|server, cx| {
        drafts(server, Obstacle::Unreachable, cx);
        warn(
            server,
            Obstacle::NotAllowed,
            "If that is the right authorization server, add its host to \"allowedDomains\".",
            cx,
        );
    })],
    ..AUTH
};
