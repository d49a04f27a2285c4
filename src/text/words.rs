//! Splitting identifiers and sentences into words.

/// The words of `getUserID`, `get-user_id` or `Get user id`, in lower case.
pub(crate) fn of_identifier(identifier: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut previous = ' ';
    let mut characters = identifier.chars().peekable();
    while let Some(character) = characters.next() {
        let ends_acronym =
            previous.is_uppercase() && characters.peek().is_some_and(|next| next.is_lowercase());
        let starts_word = character.is_uppercase() && (previous.is_lowercase() || ends_acronym);
        if (starts_word || !character.is_alphanumeric()) && !word.is_empty() {
            words.push(std::mem::take(&mut word));
        }
        if character.is_alphanumeric() {
            word.extend(character.to_lowercase());
        }
        previous = character;
    }
    words.extend((!word.is_empty()).then_some(word));
    words
}

/// The letters and digits alone, in lower case: `find-Books` and `find_books` are then equal.
pub(crate) fn squashed(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether the character belongs to a script in which one character carries about a syllable or a word.
pub(crate) fn is_dense(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}' | '\u{F900}'..='\u{FAFF}')
}

/// A length that is fair across scripts: a CJK character says about as much as three Latin ones.
pub(crate) fn weighted_len(text: &str) -> usize {
    text.chars().map(|character| if is_dense(character) { 3 } else { 1 }).sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn identifiers_split_at_case_changes_and_separators() {
        assert_eq!(super::of_identifier("getHTTPStatus_v2"), ["get", "http", "status", "v2"]);
        assert_eq!(super::of_identifier("X-API-KEY"), ["x", "api", "key"]);
    }
}
