//! How much of a model's attention the tools take.

use super::{Check, ERGONOMICS, Example, Level, Rule, RuleContext, ServerView};
use crate::model::{Capture, Severity};
use crate::targets::{Limit, tools};
use crate::text::fmt::{self, quote};

pub(super) const RULES: &[&Rule] = &[&TOOL_COUNT, &TOKENS, &CLIENT_CAP];

const FEWER: &str = "Merge similar tools, or switch some off with the client's tool filter.";

static TOOL_COUNT: Rule = Rule {
    id: "budget.tool-count",
    level: Level::Info,
    summary: "A server offers over 60 tools. Over 100 is a warning; with `--pedantic`, over 20 counts.",
    why: "Models choose worse from more tools, and each one costs tokens in every request.",
    help: FEWER,
    evidence: "A heuristic, set by the caps of Roo Code (60) and Windsurf (100).",
    example: Example::Tools(61, 20),
    checks: &[Check::Listing(|server, _, cx| {
        let count = server.sent().count();
        if count > 60 || (count > 20 && cx.profile.pedantic) {
            let draft = cx.report("", format!("The server offers {}", fmt::count(count, "tool")));
            draft.severity(if count > 100 { Severity::Warning } else { Severity::Info }).is_pedantic =
                count <= 60;
        }
    })],
    ..ERGONOMICS
};

static TOKENS: Rule = Rule {
    id: "budget.tokens",
    level: Level::Info,
    summary: "A server's tools take over 10,000 tokens.",
    why: "Unless the client loads tools on demand, that is paid in every request.",
    help: "Shorten the heaviest tools, or switch some off with the client's tool filter.",
    evidence: "An estimate from the size of the JSON; `--exact-tokens` counts with o200k.",
    example: Example::Description(50_000, 500),
    checks: &[Check::Listing(tokens)],
    ..ERGONOMICS
};

fn tokens(server: &ServerView<'_>, _: &Capture, cx: &mut RuleContext<'_>) {
    let total = server.offered_tokens();
    if total > 10_000 {
        let mut tools: Vec<_> =
            server.sent().map(|(index, name)| (std::cmp::Reverse(server.tokens[index]), name)).collect();
        tools.sort_unstable();
        let heaviest = fmt::list(
            tools.iter().take(3).map(|(tokens, name)| format!("{} ({})", quote(name), fmt::number(tokens.0))),
            3,
        );
        cx.report(
            "",
            format!("The tools take an estimated {} tokens. Heaviest: {heaviest}", fmt::number(total)),
        );
    }
}

static CLIENT_CAP: Rule = Rule {
    id: "budget.client-cap",
    level: Level::Targeted,
    summary: "The servers that are loaded together offer more tools than a target takes.",
    why: "The cap is on the sum, so adding one small server can stop them all.",
    help: FEWER,
    evidence: "anomalyco/opencode#4909; the clients' documentation.",
    constructs: &[tools::TOOL_COUNT],
    example: Example::Tools(101, 100),
    flags: "--target windsurf",
    checks: &[Check::Group(|servers, cx| {
        let total = servers.iter().map(|server| server.sent().count()).sum();
        let subject = if servers.len() == 1 { "The server offers" } else { "The servers together offer" };
        if let Some(draft) = cx.over_limit(Limit::new(tools::TOOL_COUNT, "ToolCount"), total, "", |total| {
            format!("{subject} {total} tools")
        }) {
            draft.server = (servers.len() == 1).then_some(0);
        }
    })],
    ..ERGONOMICS
};
