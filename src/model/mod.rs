//! The data that flows through a check: what a config asks for, what a server declared, what was found.

mod capture;
mod change;
mod finding;
mod protocol;
mod report;
mod spec;
mod target;
pub(crate) mod tool;

pub(crate) use capture::{Capture, Inspection, List, Observation, Origin, Outcome, Trouble, name_of};
pub use change::{Change, ChangeKind};
pub use finding::{Break, Category, Finding, Item, ItemKind, Location, Loss, Severity, State};
pub(crate) use finding::{Fix, Identity, Related, Snippet};
pub(crate) use protocol::Version;
pub(crate) use report::{
    Coverage, Deduction, Dimension, DimensionScore, Fit, Generator, Grades, Percentile, Scorecard, Settings,
    Shard, ShardPart,
};
pub use report::{FailOn, Grade, Report, RuleOutcome, RuleStatus, Server, Status, Summary, Tool, Transport};
pub(crate) use spec::{Field, Passthrough, ServerSpec};
pub use target::Target;
