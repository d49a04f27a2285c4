//! Checks MCP client configs and the servers that they list.
//!
//! [`check`] takes [`Options`] and returns a [`Report`], which can be read or [written](Report::write) in any
//! [`Format`]. `docs/architecture.md` describes the modules behind it.

#![warn(missing_docs)]

mod action;
mod check;
mod cli;
mod compare;
mod config;
mod console;
mod diff;
mod engine;
mod error;
mod fix;
mod limits;
mod lock;
mod lsp;
mod model;
mod observe;
mod policy;
mod probe;
mod report;
mod rules;
mod saved;
mod schema;
mod serve;
mod source;
mod text;
mod transport;
mod trial;
mod tune;
mod variant;
mod watch;

pub use check::{Options, check};
#[doc(hidden)]
pub use cli::main;
pub use error::Error;
pub use model::{
    Break, Category, Change, ChangeKind, FailOn, Finding, Grade, Item, ItemKind, Location, Loss, Report,
    RuleOutcome, RuleStatus, Server, Severity, State, Status, Summary, Target, Tool, Transport,
};
pub use report::Format;
