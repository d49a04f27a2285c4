//! The command line, the action and every other front end. None holds rule logic.

pub(crate) mod action;
pub(crate) mod cli;
pub(crate) mod console;
#[cfg(feature = "experiments")]
pub(crate) mod experiments;
pub(crate) mod fix;
#[cfg(any(feature = "login", feature = "observe", feature = "serve"))]
pub(crate) mod listener;
#[cfg(feature = "login")]
mod login;
#[cfg(feature = "lsp")]
pub(crate) mod lsp;
#[cfg(feature = "observe")]
pub(crate) mod observe;
#[cfg(feature = "serve")]
pub(crate) mod serve;
mod signals;
pub(crate) mod variant;
#[cfg(feature = "watch")]
pub(crate) mod watch;
