//! What can be wrong with how a server speaks. The lab sees what becomes of its tools, and not of its other lists.

use Loss::{Detail, Server};
use Target::Mcp;

use super::construct::{constructs, loses, may_lose};
use super::sources::{CLIENTS, SPEC};
use crate::model::{Loss, Target};

constructs! {
    NO_ANSWER "A server that exits before it has listed its tools" seen "server/crash" "S S S S- S-- SSS" [loses(Mcp, Server, SPEC)]
    SLOW_START "A server that takes 34 or 55 seconds to start" seen "server/starts-in-55s" "S S . .- S-- ---" []
    OVER_START_LIMIT "A server that starts in 4 seconds, where its entry allows 2" seen "entry/timeout=2000-starts-in-4s" "- S S -- S-- ---" [
        loses(Target::Continue, Server, CLIENTS),
    ]
    BROKEN_MESSAGE "A message that cannot be read as JSON-RPC" [loses(Mcp, Server, SPEC)]
    NO_JSONRPC "A response without `\"jsonrpc\": \"2.0\"`, on stdio" seen "server/no-jsonrpc" "S S Q S- S-- SSS" [loses(Mcp, Server, SPEC)]
    NO_JSONRPC_OVER_HTTP "A response without `\"jsonrpc\": \"2.0\"`, over HTTP" seen "server/http-no-jsonrpc" "S S S .- S-- SSS" [loses(Mcp, Server, SPEC)]
    RESULT_AND_ERROR "`\"error\": null` beside a result" seen "server/null-error" "S S Q .- S-- SS." [loses(Mcp, Server, SPEC)]
    EXTRA_MEMBER "Another member beside a result" seen "server/extra-member" "S . Q .- S-- SS." []
    BATCH_OVER_HTTP "A batch, over HTTP" seen "server/http-batch" ". S . S- .-- ..S" [loses(Mcp, Server, SPEC)]
    BATCH "A batch, on stdio" seen "server/batch" "S S Q S- S-- SSS" [loses(Mcp, Server, SPEC)]
    BYTE_ORDER_MARK "A byte-order mark at the start of stdout" seen "server/byte-order-mark" ". . Q .- S-- SS." [loses(Mcp, Server, SPEC)]
    GLUED_NOISE "Text with no line break, before the first answer" seen "server/glued-banner" ". . Q .- S-- SS." [loses(Mcp, Server, SPEC)]
    NOT_UTF8_OVER_HTTP "A message that is not UTF-8, over HTTP" seen "server/http-not-utf8" ". S . .- .-- ..S" [loses(Mcp, Server, SPEC)]
    NOT_UTF8 "A message that is not UTF-8, on stdio" seen "server/not-utf8" ". S . S- .-- ..." [loses(Mcp, Server, SPEC)]
    STRING_ID "A numeric id returned as a string" seen "server/string-id" ". . . .- .-- ..." [may_lose(Mcp, Server, SPEC)]
    STRAY_RESPONSE "A response with an id that was never sent" seen "server/stray-response" ". . S .- .-- ..." [may_lose(Mcp, Server, SPEC)]
    ANSWERED_NOTIFICATION "An answer to a notification" seen "server/answers-notification" ". . S .- .-- ..." [may_lose(Mcp, Server, SPEC)]
    NULL_ID "A request or a notification whose `id` is null" seen "server/null-id-request" ". . S .- .-- ..." [may_lose(Mcp, Server, SPEC)]
    REFUSED_NOTIFICATION "An HTTP error for a notification" seen "server/http-refuses-notification" "S S S S- S-- SS." [loses(Mcp, Server, SPEC)]
    NOTIFICATION_ERROR "An HTTP error with a JSON-RPC error, for a notification" seen "server/http-notification-400-error" "S . S .- S-- SS." [loses(Mcp, Server, SPEC)]
    ANSWERED_TWICE "Two responses to one request" seen "server/answers-twice" ". . S .- .-- ..." [may_lose(Mcp, Server, SPEC)]
    LATE_NOISE "Text or a blank line on stdout, after the handshake" seen "server/late-noise" ". . S .- .-- ..." []
    STDOUT_NOISE "Text on stdout, before the handshake" seen "server/banner" ". . . .- .-- ..." [may_lose(Mcp, Server, "hustcc/mcp-mermaid#31, with the Go SDK")]
    WRONG_HANDSHAKE "A handshake with no `serverInfo`, or a member of the wrong type" seen "server/capabilities={'tools':[]}" "S S S S- S-- SSS" [
        loses(Mcp, Server, SPEC),
    ]
    WRONG_LOGGING "A `logging` capability that is no object" seen "server/capabilities={'tools':{},'logging':[]}" "S S . S- .-- .SS" [loses(Mcp, Server, SPEC)]
    NULL_IN_HANDSHAKE "`null` for a capability or the instructions" seen "server/instructions=null" "S . S .- S-- SS." [loses(Mcp, Server, SPEC)]
    NO_SHARED_VERSION "An error for every protocol version that clients ask for" [loses(Mcp, Server, SPEC)]
    UNKNOWN_VERSION "A protocol version that does not exist" seen "server/protocolVersion='1.0'" "S . S .- S-- SSS" [loses(Mcp, Server, SPEC)]
    STATELESS_IN_INITIALIZE "2026-07-28 as the answer to `initialize`" seen "server/protocolVersion='2026-07-28'" "S . S .- S-- SSS" [loses(Mcp, Server, SPEC)]
    REFUSES_TO_NEGOTIATE "An error for any protocol version but 2025-06-18" seen "server/one-version" "S . S S- S-- SSS" [loses(Mcp, Server, SPEC)]
    STRICT_CAPABILITIES "An error for a client's capability that it does not know" seen "server/strict-capabilities" "S S . S- .-- ---" [loses(Mcp, Server, SPEC)]
    UNDECLARED_TOOLS "Tools without the `tools` capability" seen "server/capabilities={}" "S . S .- S-- .S." [loses(Mcp, Server, SPEC)]
    UNDECLARED_LIST "Prompts or resources without their capability" [loses(Mcp, Detail, SPEC)]
    UNDECLARED_LOGGING "Log messages without the `logging` capability" seen "server/log" ". . . .- .-- ..." []
    NO_PING "An error or no answer for `ping`" seen "server/ping-unknown" ". . . .- .-- ..." []
    PAGES "Tools on a second page" seen "server/two-pages" ". . T .- .-- ..." []
    EMPTY_CURSOR "An empty string as the cursor" seen "server/empty-cursor" "T . T .- .-- ---" []
    CURSOR_LOOP "Cursors that go round in a loop" seen "server/cursor-loop" ". S . S- S-- S.S" [loses(Mcp, Server, SPEC)]
    TOOLS_FAIL "An error for `tools/list`" seen "server/tools-fail" "S S S S- S-- SSS" [loses(Mcp, Server, SPEC)]
    OTHER_LIST_FAILS "An error for the list of prompts or resources" seen "server/prompts-fail" ". . S .- .-- ---" [loses(Mcp, Detail, SPEC)]
    OTHER_LIST_UNKNOWN "\"Method not found\" for a declared list of prompts or resources" seen "server/prompts-unknown" ". . . .- .-- ---" [loses(Mcp, Detail, SPEC)]
    TEMPLATES_FAIL "An error for the list of resource templates" seen "server/templates-fail" ". . . .- .-- ---" [loses(Mcp, Detail, SPEC)]
    MALFORMED_OTHER_LIST "A malformed prompt or resource" seen "server/prompt-null-field" ". . S .- .-- ---" [loses(Mcp, Detail, SPEC)]
    UNUSABLE_ITEM "A URI without a scheme, or a prompt's argument twice" seen "server/resource-without-scheme" ". . . .- .-- ---" [
        loses(Mcp, Detail, SPEC),
    ]
}
