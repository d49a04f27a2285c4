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
    if text.is_ascii() {
        let mut squashed = text.to_ascii_lowercase();
        squashed.retain(|character| character.is_ascii_alphanumeric());
        return squashed;
    }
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

/// FNV-1a of a word with its ASCII letters in lower case. It is the same in every run, as findings must be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Hash(u64);

impl Default for Hash {
    fn default() -> Self {
        Self(0xCBF2_9CE4_8422_2325)
    }
}

impl Hash {
    pub(crate) fn of(word: impl AsRef<[u8]>) -> Self {
        word.as_ref().iter().fold(Self::default(), |hash, byte| hash.with(byte.to_ascii_lowercase()))
    }

    pub(crate) fn with(self, byte: u8) -> Self {
        Self((self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn identifiers_split_at_case_changes_and_separators() {
        assert_eq!(super::of_identifier("getHTTPStatus_v2"), ["get", "http", "status", "v2"]);
        assert_eq!(super::of_identifier("X-API-KEY"), ["x", "api", "key"]);
    }
}
