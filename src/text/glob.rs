//! Wildcards for names. Paths use `globset`; a name may hold brackets and braces that must stay literal.

/// Whether `text` matches `pattern`, where `*` is any run of characters and `?` is any one.
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    let (mut pattern_left, mut text_left) = (pattern.chars(), text.chars());
    let mut retry = None;
    loop {
        match pattern_left.next() {
            Some('*') => retry = Some((pattern_left.clone(), text_left.clone())),
            wanted => match (wanted, text_left.next()) {
                (None, None) => return true,
                (Some(wanted), Some(found)) if wanted == found || wanted == '?' => {}
                _ => {
                    let Some((after_star, skipped)) = &mut retry else { return false };
                    if skipped.next().is_none() {
                        return false;
                    }
                    (pattern_left, text_left) = (after_star.clone(), skipped.clone());
                }
            },
        }
    }
}

/// Whether a selector, `NAME` or `CONFIG#NAME`, picks this server.
pub(crate) fn selects(selector: &str, config: &str, name: &str) -> bool {
    matches(selector, name)
        || selector.split_once('#').is_some_and(|(config_pattern, name_pattern)| {
            matches(config_pattern.trim_start_matches("./"), config) && matches(name_pattern, name)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_match_runs_and_single_characters() {
        for (pattern, text) in [("*", ""), ("a*c", "abbc"), ("*_x", "a_b_x"), ("a?c", "aéc"), ("[a]", "[a]")]
        {
            assert!(matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("a", ""), ("a*c", "abcd"), ("?", ""), ("", "a")] {
            assert!(!matches(pattern, text), "{pattern} {text}");
        }
    }

    #[test]
    fn a_selector_may_name_the_config() {
        assert!(selects("web/*#do*", "web/.mcp.json", "docs"));
        assert!(!selects("api/*#docs", "web/.mcp.json", "docs"));
    }
}
