//! Follows a fault along a path: through a client, which may drop or repair it, to the API that the client calls.

use super::{Construct, Row, lab, tools};
use crate::model::{Effect, Loss, Target};

/// One occurrence of a construct.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fault {
    pub construct: &'static Construct,
    /// How much of it there is, to hold against each row's limit.
    pub measure: usize,
    /// Set where it exists only on one client's path, as with a name that the client makes up.
    pub client: Option<Target>,
}

/// The rows of one finding's faults, as one revision of the catalogue has them.
pub(crate) struct Rows<'a> {
    pub faults: &'a [Fault],
    /// Where the faults lie in a tool.
    pub pointer: &'a str,
    /// False for a tool that its config's client filters out.
    pub is_offered: bool,
    /// The tool is for an MCP App alone.
    pub is_app_only: bool,
    pub revision: u32,
}

/// The first revision in which a client stands for its API too.
pub(crate) const PATHS_SINCE: u32 = 2;

/// Whether the client was seen to send a model a tool that is for an MCP App alone.
fn ignores_visibility(client: Target) -> bool {
    tools::APP_ONLY.rows().iter().any(|row| row.target == Some(client) && row.effect == Effect::PassesOn)
}

impl Rows<'_> {
    fn of(&self, fault: &Fault) -> impl Iterator<Item = &'static Row> + use<> {
        let (measure, revision) = (fault.measure, self.revision);
        fault.construct.rows().iter().filter(move |row| measure > row.limit && row.since <= revision)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &'static Row> {
        self.faults.iter().flat_map(|fault| self.of(fault))
    }

    /// The faults that exist for a client, or with `None` in the raw declaration.
    fn for_client(&self, client: Option<Target>) -> impl Iterator<Item = &Fault> {
        self.faults.iter().filter(move |fault| fault.client.is_none() || fault.client == client)
    }

    /// What an API, a regex engine or `mcp` refuses of the raw declaration.
    pub(crate) fn refusals(&self, target: Target) -> Vec<&'static Row> {
        if self.is_app_only && target != Target::Mcp {
            return Vec::new();
        }
        self.refusals_behind(None, target)
    }

    fn refusals_behind(&self, client: Option<Target>, target: Target) -> Vec<&'static Row> {
        let mut rows = Vec::new();
        for fault in self.for_client(client) {
            rows.extend(self.of(fault).filter(|row| row.is_about(target) && row.loss().is_some()));
        }
        rows
    }

    /// What the client itself is known to do when it calls this API.
    fn in_client(&self, client: Target, api: Option<Target>) -> Vec<&'static Row> {
        let subject = lab::subject_for(client, api).filter(|_| self.revision >= lab::SINCE);
        if let Some(dropped) = subject.and_then(|subject| subject.drops(self.pointer)) {
            return vec![dropped];
        }
        let (mut observed, mut reported) = (None, Vec::new());
        for fault in self.for_client(Some(client)) {
            let own: Vec<&Row> = self.of(fault).filter(|row| row.target == Some(client)).collect();
            let mut seen = own.iter().copied().filter(|row| row.is_observed());
            // A case that no provider changes was run with only one.
            let is_for_any_provider = fault.construct.is_for_any_provider();
            // A later fault says more exactly what the earlier one is.
            observed = seen
                .find(|row| is_for_any_provider || subject.is_some_and(|subject| subject.api == row.api))
                .or(observed);
            reported.extend(own.into_iter().filter(|row| !row.is_observed()));
        }
        observed.map_or(reported, |row| vec![row])
    }

    /// Whether anything is known of what this client does with the faults.
    pub(crate) fn knows(&self, client: Target) -> bool {
        !self.in_client(client, None).is_empty()
    }

    /// The client's own rows and then, unless the fault ends there, those of each API that it calls.
    pub(crate) fn along_path(&self, target: Target, is_owner: bool) -> Vec<&'static Row> {
        let client = target.client().unwrap_or(target);
        if self.revision < PATHS_SINCE && client == target {
            return self.in_client(client, None);
        }
        let is_sent = (self.is_offered || !is_owner) && (!self.is_app_only || ignores_visibility(client));
        let mut rows = Vec::new();
        for api in target.apis() {
            let own = self.in_client(client, Some(*api));
            let ends_here = own.iter().any(|row| row.effect != Effect::PassesOn);
            // A tool that is filtered out can still spoil the list that it came in.
            rows.extend(
                own.into_iter()
                    .filter(|row| is_sent || (row.is_observed() && row.loss() >= Some(Loss::Server))),
            );
            if is_sent && !ends_here {
                rows.extend(self.refusals_behind(Some(client), *api));
            }
        }
        rows
    }

    /// What the client that owns a config makes of a fault in it.
    pub(crate) fn in_config(&self, owner: Option<Target>) -> Vec<&'static Row> {
        let own = owner.map(|client| self.in_client(client, None)).unwrap_or_default();
        if own.is_empty() { self.all().filter(|row| row.target.is_none()).collect() } else { own }
    }
}
