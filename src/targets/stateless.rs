//! What can go wrong with version 2026-07-28, and with the probe for it. A client that never gets that era is unharmed.

use Loss::{Detail, Server};
use Target::Mcp;

use super::construct::{constructs, loses, may_lose};
use super::sources::SPEC;
use crate::model::{Loss, Target};

pub(crate) const PROBE_FIX: &str = "Answer a method that it does not know with the error -32601 and carry on, before initialize too. In an SDK, an update does that.";
const TYPESCRIPT: &str = "@modelcontextprotocol/client 2.6.0, when it is set to negotiate";

// The older versions let a server insist on `initialize` first, so the Python SDK's loss to that is none of `mcp`.
constructs! {
    EXITS_ON_PROBE "A server that exits without answering `server/discover`" seen "server/exits-on-discover" ". . . S- .-- ---" []
    QUITS_AFTER_PROBE "A server that refuses `server/discover`, and then exits" seen "server/probe-refuses-then-exits" "S . . S- .-- ---" []
    HANGS_AFTER_PROBE "A server that answers nothing after `server/discover`" seen "server/probe-hangs" "S . . S- .-- ---" []
    DROPS_PROBE "A dropped connection for `server/discover`, over HTTP" seen "server/http-probe-drops" ". . . .- .-- ---" []
    ONLY_STATELESS "A server that speaks only 2026-07-28, on stdio" seen "server/only-2026" ". . S .- S-- ---" []
    ONLY_STATELESS_OVER_HTTP "A server that speaks only 2026-07-28, over HTTP" seen "server/http-only-2026" ". S S .- S-- ---" []
    NO_RESULT_TYPE "A list of tools without `resultType`" seen "server/2026-no-result-type" ". . . .- .-- --S" [loses(Mcp, Server, TYPESCRIPT)]
    OTHER_RESULT_TYPE "A list whose `resultType` is not `complete`" seen "server/2026-input-required" "S . . .- .-- --." [loses(Mcp, Server, SPEC)]
    NO_CACHE_HINT "A list of tools without `ttlMs` or `cacheScope`" seen "server/2026-no-ttl" ". . . .- .-- --S" [loses(Mcp, Server, TYPESCRIPT)]
    NEGATIVE_LIFETIME "A negative `ttlMs`" seen "server/2026-negative-ttl" "S . . .- .-- --." [loses(Mcp, Server, SPEC)]
    LIFETIME_TYPE "A `ttlMs` that is no number" seen "server/2026-ttl-as-text" "S S . .- .-- --." [loses(Mcp, Server, SPEC)]
    UNKNOWN_SCOPE "A `cacheScope` other than `public` or `private`" seen "server/2026-unknown-cache-scope" "S S . .- .-- --S" [loses(Mcp, Server, SPEC)]
    INCOMPLETE_DISCOVERY "A result of `server/discover` without `resultType` or a cache hint" seen "server/2026-discover-no-ttl" ". S . .- .-- --." [
        may_lose(Mcp, Server, SPEC),
    ]
    UNUSABLE_DISCOVERY "The same, from a server that speaks only 2026-07-28" seen "server/only-2026-discover-no-ttl" ". S - S- --- --." []
    INCOMPLETE_OTHER_LIST "A list of prompts or resources without `resultType` or a cache hint" [loses(Mcp, Detail, SPEC)]
    MIXED_SCOPES "Pages that differ in their `cacheScope`" [may_lose(Mcp, Detail, SPEC)]
    SERVER_REQUEST "A request from the server" seen "server/2026-roots-request" ". . . .- .-- --." [loses(Mcp, Server, SPEC)]
}
