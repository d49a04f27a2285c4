//! What the transport sees beneath the messages. It outlives a connection that could not be opened.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::model::{Challenge, Observation};

#[derive(Clone, Default)]
pub(crate) struct Noticed(Arc<Mutex<Notes>>);

#[derive(Default)]
pub(crate) struct Notes {
    pub observations: Vec<Observation>,
    /// How the server asked for a login, when the config gave it no credential.
    pub first_challenge: Option<Challenge>,
    /// How it turned the check away in the end.
    pub last_challenge: Option<Challenge>,
    /// Each must be awaited, even if the listing has timed out, or a rotated token would be lost.
    pub refreshes: Vec<tokio::task::JoinHandle<()>>,
}

impl Noticed {
    pub(crate) fn notes(&self) -> MutexGuard<'_, Notes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn observe(&self, observation: Observation) {
        let observations = &mut self.notes().observations;
        if observations.len() < crate::limits::OBSERVATIONS && !observations.contains(&observation) {
            observations.push(observation);
        }
    }
}
