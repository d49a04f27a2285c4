//! What a server that wants a login publishes about it, and what in that stops a client.

/// One thing that is wrong with a server's OAuth metadata.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct LoginFault {
    pub obstacle: Obstacle,
    /// Tells it from the other faults of its rule. Baselines hold its hash, so it never changes.
    pub key: &'static str,
    /// A clause in lower case.
    pub problem: String,
}

impl LoginFault {
    pub(crate) fn new(obstacle: Obstacle, problem: impl Into<String>) -> Self {
        let key = match obstacle {
            Obstacle::Forbidden => "status",
            Obstacle::NoResource => "resource",
            Obstacle::NoIssuers => "authorization_servers",
            Obstacle::NullMember => "null",
            Obstacle::NoCodeFlow | Obstacle::OnlyForMachines => "flow",
            Obstacle::Loopback => "loopback",
            Obstacle::PrivateAddress => "private",
            _ => "",
        };
        Self { obstacle, key, problem: problem.into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// The challenge came with 403.
    Forbidden,
    /// Neither the resource nor its origin publishes anything.
    NoMetadata,
    /// Only the origin's authorization server does, as in version 2025-03-26.
    NoResourceMetadata,
    /// The challenge points at a document that is not there.
    DeadLink,
    /// After another fault, the server's origin has no authorization server to fall back on.
    NoFallback,
    NoResource,
    OtherResource,
    /// `resource` is the server's URL with a slash more.
    ResourceSlash,
    NoIssuers,
    NoIssuerMetadata,
    OtherIssuer,
    /// The metadata's `issuer` has a slash at its end, which `authorization_servers` lacks.
    IssuerSlash,
    /// The other way round.
    ListedSlash,
    /// A member that RFC 8414 requires is missing.
    MissingMember,
    NullMember,
    NoCodeFlow,
    /// Its grants are all for clients that act on their own.
    OnlyForMachines,
    NoPkce,
    PlainPkce,
    NoRegistration,
    /// A remote server names an address on the user's own machine.
    Loopback,
    /// A public server names an address in a private network.
    PrivateAddress,
    PlainHttp,
    /// The policy does not let the document be fetched.
    NotAllowed,
    /// Its host did not answer.
    Unreachable,
}

/// A `WWW-Authenticate` challenge of the Bearer scheme. A 401 without one has no parameters.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Challenge {
    pub resource_metadata: Option<String>,
    pub scope: Option<String>,
    /// It came with 403.
    pub is_forbidden: bool,
    /// The token was good, but for its scope.
    pub wants_more_scope: bool,
}
