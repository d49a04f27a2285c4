//! One page that needs nothing else: a directory of the servers, and a view of each.

mod context;

use std::io::{self, Write};

use base64::Engine as _;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::model::Report;
use crate::text::escape;

const SCRIPT: &str = include_str!("report.js");

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(page(include_str!("report.html"), &context::of(report))?.as_bytes())
}

/// Fills a template that extends `page.html`. Whatever the context holds stays text.
pub(crate) fn page(template: &str, context: &Value) -> io::Result<String> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_formatter(|out, _, value| {
        let text = value.to_string();
        Ok(out.write_str(&if value.is_safe() { text } else { escape::html(&text) })?)
    });
    let trusted = |text: &str| minijinja::Value::from_safe_string(text.to_owned());
    environment.add_global("style", trusted(include_str!("page.css")));
    environment.add_global("script", trusted(SCRIPT));
    environment
        .add_global("script_hash", base64::engine::general_purpose::STANDARD.encode(Sha256::digest(SCRIPT)));
    environment
        .add_template("page.html", include_str!("page.html"))
        .and_then(|()| environment.render_named_str("main.html", template, Serde(context)))
        .map_err(io::Error::other)
}
