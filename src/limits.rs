//! The sizes past which outside data is refused.

pub(crate) const MIB: usize = 1 << 20;

pub(crate) const CONFIG_BYTES: usize = 16 * MIB;
pub(crate) const SAVED_LIST_BYTES: usize = 512 * MIB;
pub(crate) const MESSAGE_BYTES: usize = 32 * MIB;
pub(crate) const SERVER_BYTES: usize = 64 * MIB;
pub(crate) const PAGES: usize = 1_000;
pub(crate) const ITEMS: usize = 20_000;
pub(crate) const NESTING: usize = 128;
pub(crate) const PATTERN_BYTES: usize = 32 * 1024;
/// A parsed value costs about a hundred bytes however short its text, so bytes alone bound nothing.
pub(crate) const VALUES: usize = 2_000_000;
/// A lock holds a whole fleet.
pub(crate) const LOCK_VALUES: usize = 4_000_000;
/// A table costs the TOML parser over a kilobyte.
pub(crate) const TOML_TABLES: usize = 200_000;
pub(crate) const FINDINGS_PER_SERVER: usize = 50_000;
pub(crate) const FINDINGS_PER_RULE_AND_ITEM: usize = 1_000;
