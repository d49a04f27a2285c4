//! Scores and grades, and how they came about.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Severity;

/// A grade. They sort from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Grade {
    /// No errors or warnings.
    A,
    /// A few warnings.
    B,
    /// Many warnings.
    C,
    /// An error.
    D,
    /// Errors on a quarter of the tools or more.
    F,
}

impl std::fmt::Display for Grade {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, formatter)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dimension {
    Protocol,
    Schema,
    Usability,
    Security,
    Reliability,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Coverage {
    Covered,
    Partial,
    NotCovered,
}

/// How a server's score and grade came about.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Scorecard {
    pub dimensions: BTreeMap<Dimension, DimensionScore>,
    pub deductions: Vec<Deduction>,
    pub grades: Grades,
    pub coverage_percent: u8,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct DimensionScore {
    pub score: u8,
    pub coverage: Coverage,
}

/// The points that one rule at one severity takes from its dimension.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Deduction {
    pub rule: Cow<'static, str>,
    pub severity: Severity,
    pub dimension: Dimension,
    pub count: usize,
    pub points: u8,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub percentile: Option<Percentile>,
}

/// How the share of this server's tools that a rule affects compares with the reference corpus.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Percentile {
    pub affected_tools: usize,
    /// The percentage of corpus servers with a strictly larger share.
    pub worse_percent: f32,
    /// The percentage with the same share.
    pub tied_percent: f32,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Grades {
    pub interop: Grade,
    pub ergonomics: Grade,
    pub safety: Grade,
}
