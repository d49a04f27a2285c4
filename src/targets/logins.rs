//! What can stop a login. The lab takes only the SDKs through one, since the clients need a person for it.

use Loss::Server;
use Target::{ClaudeDesktop, Mcp, OpenCode, VsCode};

use super::construct::{constructs, loses, may_lose};
use super::sources::SPEC;
use crate::model::{Loss, Target};

const CONNECTORS: &str = "Anthropic's requirements for connectors";

constructs! {
    FORBIDDEN "403 in place of 401" seen "server/login-403" "- - - -- --- SSS" []
    DEAD_LINK "A challenge that points at no metadata" seen "server/login-dead-link" "- - - -- --- ..." [may_lose(Mcp, Server, SPEC)]
    NO_METADATA "No OAuth metadata at all" seen "server/login-no-metadata" "- - - -- --- SSS" []
    NO_RESOURCE_METADATA "Only an authorization server's metadata, at the server's origin" seen "server/login-only-issuer-metadata" "- - - -- --- ..." [
        may_lose(Mcp, Server, SPEC),
    ]
    INCOMPLETE_RESOURCE "Metadata without `resource` or `authorization_servers`" seen "server/login-no-issuers" "- - - -- --- ..." [may_lose(Mcp, Server, SPEC)]
    OTHER_RESOURCE "A `resource` that does not cover the server's URL" seen "server/login-resource-other-path" "- - - -- --- SSS" []
    RESOURCE_SLASH "A `resource` with a slash that the URL lacks" seen "server/login-resource-with-slash" "- - - -- --- SS." [
        may_lose(VsCode, Server, "microsoft/vscode#259251"),
    ]
    NO_ISSUER_METADATA "An authorization server without metadata" seen "server/login-no-issuer-metadata" "- - - -- --- SSS" []
    OTHER_ISSUER "An `issuer` other than the one listed" seen "server/login-other-issuer" "- - - -- --- .SS" []
    ISSUER_SLASH "An `issuer` with a slash that the listed one lacks" seen "server/login-issuer-with-slash" "- - - -- --- .SS" [
        loses(OpenCode, Server, "anomalyco/opencode#50036"),
    ]
    LISTED_SLASH "An `issuer` without the slash that the listed one has" seen "server/login-listed-with-slash" "- - - -- --- ..S" []
    MALFORMED_ISSUER "An authorization server's metadata that lacks a required member" seen "server/login-no-response-types" "- - - -- --- SS." []
    NULL_MEMBER "`null` for an optional member of it" seen "server/login-null-member" "- - - -- --- SS." []
    NO_CODE_FLOW "No `code` among the response types" seen "server/login-no-code-flow" "- - - -- --- SS." []
    NO_PKCE "No `code_challenge_methods_supported`" seen "server/login-no-pkce" "- - - -- --- ..." [
        may_lose(Mcp, Server, SPEC),
        loses(ClaudeDesktop, Server, CONNECTORS),
    ]
    PLAIN_PKCE "PKCE without `S256`" seen "server/login-plain-pkce" "- - - -- --- SS." [loses(ClaudeDesktop, Server, CONNECTORS)]
    NO_REGISTRATION "Neither dynamic registration nor client id metadata documents" seen "server/login-no-registration" "- - - -- --- SSS" []
}
