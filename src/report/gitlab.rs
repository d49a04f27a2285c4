//! GitLab's Code Quality report.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::model::{Category, Finding, Report, Severity};
use crate::text::escape;

fn issue(finding: &Finding) -> Value {
    let severity = match (finding.severity, finding.category) {
        (Severity::Error, Category::Safety) => "critical",
        (Severity::Error, _) => "major",
        (Severity::Warning, _) => "minor",
        (Severity::Info, _) => "info",
    };
    json!({
        "description": escape::visible(&format!("{} {}", finding.headline(), finding.help)),
        "check_name": finding.rule,
        "fingerprint": finding.fingerprint,
        "severity": severity,
        "location": {"path": finding.location.file, "lines": {"begin": finding.location.line}},
    })
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    escape::write_json(io::BufWriter::new(out), &report.listed().into_iter().map(issue).collect::<Value>())
}
