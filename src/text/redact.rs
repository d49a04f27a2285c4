//! Removes secrets from text before anything else sees it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::Engine as _;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::secret::{self, REDACTED};

/// The values that must reach no output.
#[derive(Clone, Default)]
pub(crate) struct Redactor {
    values: BTreeSet<String>,
    /// Those of `values` that came from a variable whose name does not mark it as a credential.
    settings: BTreeSet<String>,
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Redactor {
    /// Remembers a credential, with the spellings that a server may echo it in.
    pub(crate) fn add_secret(&mut self, value: &str) {
        let value = value.trim();
        if value.len() < 6 || secret::is_public(value) || self.values.contains(value) {
            return;
        }
        let json = Value::from(value).to_string();
        self.values.extend([
            json[1..json.len() - 1].to_owned(),
            utf8_percent_encode(value, NON_ALPHANUMERIC).to_string(),
            url::form_urlencoded::byte_serialize(value.as_bytes()).collect(),
            base64::engine::general_purpose::STANDARD_NO_PAD.encode(value),
            value.to_owned(),
        ]);
        self.searcher.take();
        if value.contains('\n') {
            value.lines().filter(|line| line.len() >= 16).for_each(|line| self.add_secret(line));
        } else if let Some((scheme, token)) = value.split_once(' ')
            && matches!(scheme.to_lowercase().as_str(), "bearer" | "basic" | "token")
        {
            self.add_secret(token);
        }
    }

    /// Remembers a variable's value, unless it is an everyday word such as `production`.
    pub(crate) fn add_variable(&mut self, name: &str, value: &str) {
        let is_word = value.len() < 16
            && value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-' || byte == b'_');
        if secret::is_secret_name(name) || (value.len() >= 8 && !is_word) {
            self.add_secret(value);
        }
        if !secret::is_secret_name(name) {
            self.settings.insert(value.trim().to_owned());
        }
        self.add_found_in(value);
    }

    pub(crate) fn holds_credential(&self, text: &str) -> bool {
        self.known(text).into_iter().any(|span| span.len() >= 12 && !self.settings.contains(&text[span]))
    }

    /// Remembers every credential that is written out in the text.
    pub(crate) fn add_found_in(&mut self, text: &str) {
        for credential in secret::by_shape(text).into_iter().chain(secret::by_name(text)) {
            self.add_secret(&text[credential.span]);
        }
    }

    fn known(&self, text: &str) -> Vec<Range<usize>> {
        if self.values.is_empty() {
            return Vec::new();
        }
        // The default would be a DFA, whose construction is quadratic in a repetitive secret.
        let build = || {
            AhoCorasick::builder()
                .kind(Some(AhoCorasickKind::ContiguousNFA))
                .match_kind(MatchKind::LeftmostLongest)
                .build(&self.values)
                .ok()
        };
        match self.searcher.get_or_init(build) {
            Some(searcher) => searcher.find_iter(text).map(|found| found.range()).collect(),
            // Too many values to search for: hide everything rather than leak one.
            None => std::iter::once(0..text.len()).collect(),
        }
    }

    /// Where the secrets are, in order and without overlaps.
    pub(crate) fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let shaped = secret::by_shape(text).into_iter().map(|credential| credential.span);
        merged(self.known(text).into_iter().chain(shaped).collect())
    }

    pub(crate) fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        replace(text, &self.spans(text))
    }

    pub(crate) fn in_place(&self, text: &mut String) {
        if let Cow::Owned(clean) = self.text(text) {
            *text = clean;
        }
    }

    /// For logs and stderr, where `password=…` gives a secret away that nobody told us about.
    pub(crate) fn log(&self, text: &str) -> String {
        let mut spans = self.spans(text);
        spans.extend(secret::by_name(text).into_iter().map(|credential| credential.span));
        replace(text, &merged(spans)).into_owned()
    }

    /// Removes only the remembered values, leaving the rules to find credentials of known shapes.
    pub(crate) fn known_values<'a>(&self, text: &'a str) -> Cow<'a, str> {
        replace(text, &self.known(text))
    }

    pub(crate) fn value(&self, value: &mut Value) {
        rewrite_strings(value, &|text| self.text(text));
    }
}

/// The text without credentials of a known shape.
pub(crate) fn credentials(text: &str) -> Cow<'_, str> {
    Redactor::default().text(text)
}

/// Applies `rewrite` to every key and string.
pub(crate) fn rewrite_strings(value: &mut Value, rewrite: &dyn Fn(&str) -> Cow<'_, str>) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(changed) = rewrite(text) {
                *text = changed;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite_strings(item, rewrite)),
        Value::Object(map) => {
            if map.keys().any(|key| matches!(rewrite(key), Cow::Owned(_))) {
                *map = std::mem::take(map)
                    .into_iter()
                    .map(|(key, value)| (rewrite(&key).into_owned(), value))
                    .collect();
            }
            map.values_mut().for_each(|member| rewrite_strings(member, rewrite));
        }
        _ => {}
    }
}

pub(crate) fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    spans
}

pub(crate) fn replace<'a>(text: &'a str, spans: &[Range<usize>]) -> Cow<'a, str> {
    if spans.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut clean = String::with_capacity(text.len());
    let mut copied = 0;
    for span in spans {
        clean.extend([&text[copied..span.start], REDACTED]);
        copied = span.end;
    }
    Cow::Owned(clean + &text[copied..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_removed_in_each_spelling() {
        let mut redactor = Redactor::default();
        redactor.add_variable("TOKEN", "p@ss\"w0rd/9");
        assert_eq!(
            redactor.text("p@ss\"w0rd/9 p@ss\\\"w0rd/9 p%40ss%22w0rd%2F9"),
            "REDACTED REDACTED REDACTED"
        );
    }

    #[test]
    fn plainly_public_values_stay() {
        let mut redactor = Redactor::default();
        for value in ["true", "8080", "/srv/data/files", "production"] {
            redactor.add_variable("SETTING", value);
        }
        let text = "true 8080 /srv/data/files production";
        assert_eq!(redactor.text(text), text);
    }
}
