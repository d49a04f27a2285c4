//! The first message of each client that the lab has run. It decides which protocol era the client gets.

use crate::model::{Target, Transport};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Opening {
    /// It speaks only the versions up to 2025-11-25.
    Initialize,
    /// It probes with `server/discover`, and takes 2026-07-28 where that is offered.
    Discover,
}

use Opening::{Discover, Initialize};

/// On stdio, and over Streamable HTTP.
const OPENINGS: [(Target, Opening, Opening); 5] = [
    (Target::ClaudeCode, Discover, Discover),
    (Target::Codex, Discover, Initialize),
    (Target::GeminiCli, Initialize, Initialize),
    (Target::CopilotCli, Discover, Discover),
    (Target::OpenCode, Initialize, Initialize),
];

impl Opening {
    /// `None` for any other client, and for what is no client.
    pub(crate) fn of(target: Target, transport: Transport) -> Option<Self> {
        let (_, on_stdio, over_http) =
            OPENINGS.iter().find(|(client, ..)| Some(*client) == target.client())?;
        Some(match transport {
            Transport::Stdio => *on_stdio,
            Transport::Http => *over_http,
            _ => Initialize,
        })
    }

    /// Where the client is not known. The probe kills far fewer servers over HTTP than on stdio.
    pub(crate) fn usual(transport: Transport) -> Self {
        if transport == Transport::Http { Discover } else { Initialize }
    }

    /// The client's own, or else the usual one.
    pub(crate) fn of_or_usual(client: Option<Target>, transport: Transport) -> Self {
        client.and_then(|client| Self::of(client, transport)).unwrap_or(Self::usual(transport))
    }

    pub(crate) fn other(self) -> Self {
        if self == Discover { Initialize } else { Discover }
    }
}
