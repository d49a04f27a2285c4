//! The names of `_meta` keys and of extensions.

use crate::lint::rules::{Check, Example, Level, PROTOCOL, Rule};
use crate::text::fmt::quote;
use crate::text::pointer;

pub(super) static META_KEY: Rule = Rule {
    id: "protocol.meta-key",
    added_in: 2,
    level: Level::Info,
    summary: "A `_meta` key or an extension's id is not of the form that the protocol gives them.",
    why: "No client is known to mind, but the form keeps one vendor's keys apart from another's.",
    help: "Write an optional prefix such as \"com.example/\", then a name that starts and ends with a letter or a digit. An extension needs the prefix.",
    evidence: "MCP specification, basic/index and basic/versioning.",
    example: Example::Tool(r#"{"_meta": {"shelf mark": 1}}"#, r#"{"_meta": {"com.example/shelf-mark": 1}}"#),
    checks: &[
        Check::Item(|item, cx| {
            let keys = item.value["_meta"].as_object().into_iter().flat_map(|meta| meta.keys());
            for key in keys.filter(|key| !is_valid(key)) {
                cx.report(
                    pointer::join("/_meta", key),
                    format!("The \"_meta\" key {} is malformed", quote(key)),
                )
                .on_key();
            }
        }),
        Check::Live(|_, capture, cx| {
            for id in capture.extensions.iter().filter(|id| !is_valid(id) || !id.contains('/')) {
                cx.report("", format!("The extension's id {} is malformed", quote(id))).key(id);
            }
        }),
    ],
    ..PROTOCOL
};

fn is_valid(key: &str) -> bool {
    let is_word = |word: &str, inner: &str| {
        let is_plain = |character: char| character.is_ascii_alphanumeric();
        word.starts_with(is_plain)
            && word.ends_with(is_plain)
            && word.chars().all(|c| is_plain(c) || inner.contains(c))
    };
    let is_label =
        |label: &str| is_word(label, "-") && label.starts_with(|first: char| first.is_ascii_alphabetic());
    let (has_valid_prefix, name) = match key.split_once('/') {
        Some((prefix, name)) => (prefix.split('.').all(is_label), name),
        None => (true, key),
    };
    has_valid_prefix && (name.is_empty() || is_word(name, "-_."))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_key_is_an_optional_prefix_and_a_name() {
        for key in [
            "ui",
            "ui/resourceUri",
            "openai/outputTemplate",
            "io.modelcontextprotocol/ui",
            "a-b.c/x_y.z",
            "a/",
        ] {
            assert!(super::is_valid(key), "{key}");
        }
        for key in ["_private", "a b", "1a/b", "a./b", "/b", "a/b/c", "a/b-", "é"] {
            assert!(!super::is_valid(key), "{key}");
        }
    }
}
