//! The sizes past which outside data is refused.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How long most clients wait for a server, and so the default of `--timeout`.
pub(crate) const USUAL_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(30);
/// What that default becomes for a client that waits longer.
pub(crate) const PATIENT_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(60);
/// The least that the lists get after a slow start.
pub(crate) const LISTING_TIME: std::time::Duration = std::time::Duration::from_secs(10);
/// The most that an entry's own limit can make a check wait.
pub(crate) const LONGEST_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(600);

pub(crate) const MIB: usize = 1 << 20;

pub(crate) const CONFIG_BYTES: usize = 16 * MIB;
/// A saved list, or a baseline or lock that is written. Git hosts refuse a file of this size.
pub(crate) const FILE_BYTES: usize = 128 * MIB;
/// The first release wrote baselines and locks up to this size, so they are still read.
pub(crate) const GATE_FILE_BYTES: usize = 512 * MIB;
/// Also those of a saved list that are loaded together.
pub(crate) const SERVERS_PER_CONFIG: usize = 10_000;
pub(crate) const SERVERS_PER_SAVED_LIST: usize = 50_000;
pub(crate) const MESSAGE_BYTES: usize = 32 * MIB;
pub(crate) const SERVER_BYTES: usize = 64 * MIB;
/// A server can repeat a fault, with variations, for as long as it is listened to.
pub(crate) const OBSERVATIONS: usize = 100;
pub(crate) const PAGES: usize = 1_000;
pub(crate) const ITEMS: usize = 20_000;
pub(crate) const NESTING: usize = 128;
pub(crate) const PATTERN_BYTES: usize = 32 * 1024;
/// A parsed value costs about a hundred bytes however short its text, so bytes alone bound nothing.
pub(crate) const VALUES: usize = 2_000_000;
/// The servers of one saved list that are loaded together, or one line of JSON Lines.
pub(crate) const SAVED_VALUES: usize = 2_200_000;
/// A lock holds a whole fleet.
pub(crate) const LOCK_VALUES: usize = 4_000_000;
/// A table costs the TOML parser over a kilobyte.
pub(crate) const TOML_TABLES: usize = 200_000;
pub(crate) const FINDINGS_PER_RUN: usize = 150_000;
pub(crate) const FINDINGS_PER_SERVER: usize = 50_000;
pub(crate) const FINDINGS_PER_RULE_AND_ITEM: usize = 1_000;

/// The memory that a run's inputs and live declarations may take together. Limits on each one do not bound their sum.
pub(crate) const RUN_BYTES: usize = 384 * MIB;
/// What a parsed value takes, besides its text.
pub(crate) const BYTES_PER_VALUE: usize = 128;
/// What a server takes in the report and on the way there, besides its declarations.
pub(crate) const BYTES_PER_SERVER: usize = 4096;

/// How much of [`RUN_BYTES`] is in use, by an estimate.
#[derive(Default)]
pub(crate) struct MemoryBudget(AtomicUsize);

impl MemoryBudget {
    /// Takes the bytes if they fit.
    pub(crate) fn take(&self, bytes: usize) -> bool {
        self.0
            .fetch_update(Relaxed, Relaxed, |used| Some(used + bytes).filter(|sum| *sum <= RUN_BYTES))
            .is_ok()
    }

    pub(crate) fn give_back(&self, bytes: usize) {
        self.0.fetch_sub(bytes, Relaxed);
    }
}
