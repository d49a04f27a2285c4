//! What can be wrong with a tool's name, its description, its other fields, and the list that holds it.

use Loss::{Detail, Request, Server, Tool};
use Target::{
    AmazonQ, Anthropic, Bedrock, ClaudeCode, ClaudeDesktop, Cline, Cursor, DeepSeek, GeminiCli,
    GeminiJsonSchema, M365Copilot, Mcp, Moonshot, OpenAi, Roo, VsCode, Windsurf, Xai,
};

use super::construct::{constructs, loses, may_lose, repairs};
use super::sources::{ANTHROPIC, BEDROCK, CLAUDE_CODE, CLIENTS, GEMINI, OPENAI, SPEC, VS_CODE};
use crate::model::{Loss, Target};

constructs! {
    APP_ONLY "A tool that only an MCP App may see, which is rightly left out" seen "field/app-only" "T T P PP PPP ---" []
    NAME_OUTSIDE_APIS "A `.` or `:` in a tool's name" seen "name/dot" "R R P RR RRR ..." [
        loses(Anthropic, Request, "github/copilot-cli#2581"),
        loses(OpenAi, Request, OPENAI),
        loses(ClaudeDesktop, Request, "l22-io/orchard-mcp#14"),
        loses(DeepSeek, Request, "OpenCoworkAI/open-cowork#159").since(2),
        may_lose(Moonshot, Request, "Moonshot's documentation").since(2),
        repairs(VsCode, VS_CODE),
    ]
    NAME_OUTSIDE_GEMINI "A space in a tool's name, or any other character outside letters, digits and `_ - . :`" seen "name/space" "R R R RR RRR ..." [
        loses(GeminiJsonSchema, Request, GEMINI),
    ]
    NAME_OUTSIDE_SPEC "A tool name outside letters, digits and `_ - .`" [may_lose(Mcp, Tool, SPEC)]
    NAME_WITHOUT_LETTER "A name that starts with neither a letter nor `_`" seen "name/digit-first" "R R R RR RRR ..." [
        loses(GeminiJsonSchema, Request, GEMINI),
        loses(Moonshot, Request, "MoonshotAI/kimi-cli#2531").since(2),
        repairs(VsCode, VS_CODE),
    ]
    EMPTY_NAME "An empty name" seen "name/empty" "R R T RR RRR ..." [
        loses(Mcp, Tool, SPEC),
        loses(Anthropic, Request, ANTHROPIC),
        loses(OpenAi, Request, OPENAI),
    ]
    NAME_LENGTH "Characters in a tool's name" seen "name/65" "P . R RR P.P ..." over 64 [
        may_lose(Mcp, Tool, SPEC).over(128),
        loses(Anthropic, Request, ANTHROPIC).over(128),
        loses(OpenAi, Request, "OpenAI's documentation of Chat Completions; Responses takes 128").over(64),
        loses(GeminiJsonSchema, Request, GEMINI).over(128),
        loses(Bedrock, Request, BEDROCK).over(64),
        loses(ClaudeDesktop, Request, "l22-io/orchard-mcp#14").over(64),
        loses(AmazonQ, Tool, "Amazon Q CLI's source, April 2026").over(64),
        may_lose(DeepSeek, Request, "mrexodia/ida-pro-mcp#129").over(64).since(2),
        may_lose(Moonshot, Request, "Moonshot's documentation").over(64).since(2),
        repairs(VsCode, CLIENTS),
        repairs(Cline, CLIENTS),
        repairs(Roo, CLIENTS),
    ]
    PREFIXED_NAME_LENGTH "Characters in a name with the client's prefix and the server's name" seen "name/124" "T R R RR PPP ---" over 128 [
        loses(ClaudeCode, Tool, CLAUDE_CODE).over(128),
        may_lose(Cursor, Tool, "ComposioHQ/composio#2788").over(59),
        loses(Cursor, Tool, "ComposioHQ/composio#2788").over(60),
        loses(Anthropic, Request, ANTHROPIC).over(128).since(2),
        loses(OpenAi, Request, "openai/codex#46188").over(128).since(2),
        loses(GeminiJsonSchema, Request, GEMINI).over(128).since(2),
    ]
    PREFIXED_IN_OTHER_HOSTS "Characters in a name, in another host that prefixes it alike" [
        may_lose(Anthropic, Request, ANTHROPIC).over(128),
        may_lose(OpenAi, Request, OPENAI).over(64),
        may_lose(GeminiJsonSchema, Request, GEMINI).over(128),
        may_lose(Bedrock, Request, BEDROCK).over(64),
    ]
    DUPLICATE_NAME "One name for two tools" seen "names/same" "T T T TT TTT ..." [
        loses(Mcp, Tool, SPEC),
        loses(Anthropic, Request, "baguskto/threads-mcp#2"),
        loses(GeminiJsonSchema, Request, GEMINI),
    ]
    REWRITTEN_ALIKE "Two names that are alike once the client has rewritten them" seen "names/space-slash" "T R T TT TTT ---" []
    EMPTY_DESCRIPTION "`\"description\": \"\"`" seen "description/empty" "P P P PP PPP ..." [loses(Bedrock, Request, "danny-avila/LibreChat#13209")]
    DESCRIPTION_LENGTH "Characters in a description" seen "description/long" "D P P PP PPP ..." over 4_096 [
        loses(ClaudeCode, Detail, CLAUDE_CODE).over(4_096),
        loses(AmazonQ, Detail, "Amazon Q CLI's source, April 2026").over(10_000),
    ]
    NOT_READ_ONLY "A tool without `\"readOnlyHint\": true`" [
        loses(M365Copilot, Tool, "Microsoft's documentation of federated connectors; Azure/data-api-builder#3798").since(2),
    ]
    TOOL_COUNT "Tools of all servers together" seen "list/520-tools" "P P P PP PPP ..." over 128 [
        may_lose(OpenAi, Request, "anomalyco/opencode#4909").over(128),
        loses(GeminiJsonSchema, Request, GEMINI).over(512),
        loses(GeminiCli, Request, "google-gemini/gemini-cli#19083").over(512),
        may_lose(VsCode, Detail, "it groups the tools, by its source of March 2026").over(128),
        may_lose(Cursor, Tool, "users' reports, early 2026").over(80),
        loses(Windsurf, Server, "Windsurf's documentation").over(100),
        may_lose(Xai, Request, "anomalyco/opencode#28911").over(200).since(2),
        may_lose(Moonshot, Request, "Moonshot's documentation").over(128).since(2),
    ]

    NULL_FIELD "`null` in an optional field, such as `annotations`" seen "field/annotations=null" ". . S .. SSS SS." [loses(Mcp, Server, SPEC)]
    WRONG_FIELD "No name, or a field of the wrong type" seen "field/annotations='a'" "T S S .. SSS SSS" [loses(Mcp, Server, SPEC)]
    WRONG_EXECUTION "An `execution` of the wrong shape" seen "field/execution='a'" "T . S .. SSS SSS" [loses(Mcp, Server, SPEC)]
    NO_TOOL "An item that is no object" seen "list/item=null" "T S S TT SSS SSS" [loses(Mcp, Server, SPEC)]
    NULL_CURSOR "`\"nextCursor\": null`" seen "list/nextCursor=null" ". . S .. SSS SS." [loses(Mcp, Server, SPEC)]
    NULL_META "`\"_meta\": null` beside the tools" seen "list/_meta=null" "S . Q .. SSS SS." [loses(Mcp, Server, SPEC)]
    WRONG_META "A `_meta` beside the tools that is no object" seen "list/_meta='a'" "S S Q .. SSS SSS" [loses(Mcp, Server, SPEC)]
    WRONG_PAGE "`tools` that is no list, or a cursor that is no string" seen "list/tools={}" "S S S SS SSS SSS" [loses(Mcp, Server, SPEC)]
    INVALID_HEADER "An invalid `x-mcp-header`, under 2026-07-28 over HTTP" seen "server/http-2026-bad-header" "T . . .- .-- ..T" [loses(Mcp, Tool, SPEC)]
    IDLE_HEADER "An invalid `x-mcp-header`, on stdio or under an older version" seen "parameter/bad-header" ". . . .. ... ..." [loses(Mcp, Tool, SPEC)]
}
