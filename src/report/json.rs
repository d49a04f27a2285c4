//! The JSON report, with its two long lists written on all cores.

use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;

use crate::model::Report;
use crate::text::escape;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let Report { schema_version, generator, settings, summary, servers, findings, changes, rules, shard } =
        report;
    let frame = escape::json(&Report {
        schema_version: *schema_version,
        generator: generator.clone(),
        settings: settings.clone(),
        summary: summary.clone(),
        servers: Vec::new(),
        findings: Vec::new(),
        changes: changes.clone(),
        rules: rules.clone(),
        shard: shard.clone(),
    });
    let rest = fill(&frame, "servers", servers, out)?;
    let rest = fill(rest, "findings", findings, out)?;
    out.write_all(rest.as_bytes()).and_then(|()| out.flush())
}

/// Writes the frame up to a member's empty list, and then the items. Returns what is left of the frame.
fn fill<'a, T: Serialize + Sync>(
    frame: &'a str,
    key: &str,
    items: &[T],
    out: &mut dyn Write,
) -> io::Result<&'a str> {
    const CHUNK: usize = 256;
    let opening = format!("\n  \"{key}\": [");
    let (before, rest) =
        frame.split_once(&opening).ok_or_else(|| io::Error::other("the report lacks a list"))?;
    write!(out, "{before}{opening}")?;
    let mut separator = "";
    for batch in items.chunks(32 * CHUNK) {
        // A list within a list is indented as one within the report is.
        let texts: Vec<String> = batch.par_chunks(CHUNK).map(|chunk| escape::json(&[chunk])).collect();
        for text in &texts {
            out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
            out.write_all(&text.as_bytes()["[\n  [".len()..text.len() - "\n  ]\n]\n".len()])?;
        }
    }
    out.write_all(if items.is_empty() { b"" } else { b"\n  " })?;
    Ok(rest)
}
