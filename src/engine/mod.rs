//! Runs the rules, and turns their drafts into a report: severity, location, ignores, baseline and score.

pub(crate) mod assemble;
pub(crate) mod baseline;
pub(crate) mod corpus;
mod custom;
pub(crate) mod ignores;
mod judge;
mod locate;
pub(crate) mod merge;
mod run;
pub(crate) mod score;
mod selection;
mod severity;
mod sources;

pub(crate) use custom::document;
pub(crate) use judge::{Home, Judge, Judged, Subject};
pub(crate) use locate::Locator;
pub(crate) use selection::{Request, Selection};
pub(crate) use sources::Sources;
