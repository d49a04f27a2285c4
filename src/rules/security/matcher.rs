//! Finds the phrases in a row of words.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::normalise;
use super::phrases::{CLASSES, Kind, PHRASES};
use crate::source::Span;

const SYMBOLS: [&str; 4] = [".", "<path>", "<address>", "<command>"];
pub(super) const END: Word = 0;
pub(super) const PATH: Word = 1;
pub(super) const ADDRESS: Word = 2;
pub(super) const COMMAND: Word = 3;
/// A sentence's end. Unlike `END`, which a comma also gives, no phrase skips over it.
pub(super) const STOP: Word = Word::MAX - 1;
pub(super) const UNKNOWN: Word = Word::MAX;

pub(super) type Word = u16;

pub(super) struct Token {
    pub word: Word,
    pub span: Span,
}

enum Step {
    OneOf(Vec<Word>),
    Skip(usize),
}

pub(super) struct Phrase {
    pub kind: Kind,
    pub is_strong: bool,
    steps: Vec<Step>,
}

pub(super) struct Matcher {
    vocabulary: HashMap<&'static str, Word>,
    phrases: Vec<Phrase>,
    /// For each word, the phrases that can start with it.
    starting_with: Vec<Vec<usize>>,
}

/// The words of a step, with its classes written out.
fn words_in(step: &'static str) -> Vec<&'static str> {
    let class = |word: &str| CLASSES.iter().find(|(name, _)| word.strip_prefix('@') == Some(name));
    step.split('|')
        .flat_map(|word| class(word).map_or_else(|| vec![word], |(_, words)| words_in(words)))
        .collect()
}

pub(super) static MATCHER: LazyLock<Matcher> = LazyLock::new(|| {
    let mut vocabulary: HashMap<&str, Word> = SYMBOLS.into_iter().zip(0..).collect();
    let mut step = |text: &'static str| match text.strip_prefix('~') {
        Some(count) => Step::Skip(count.parse().unwrap_or(0)),
        None => {
            let words = words_in(text).into_iter();
            let number = |word| {
                let next = vocabulary.len() as Word;
                *vocabulary.entry(word).or_insert(next)
            };
            Step::OneOf(words.map(number).collect())
        }
    };
    let mut phrases = Vec::new();
    for (kind, strong, weak) in PHRASES {
        for (index, text) in strong.iter().chain(*weak).enumerate() {
            phrases.push(Phrase {
                kind: *kind,
                is_strong: index < strong.len(),
                steps: text.split(' ').map(&mut step).collect(),
            });
        }
    }
    let mut starting_with = vec![Vec::new(); vocabulary.len()];
    for (index, phrase) in phrases.iter().enumerate() {
        if let Some(Step::OneOf(words)) = phrase.steps.first() {
            words.iter().for_each(|word| starting_with[usize::from(*word)].push(index));
        }
    }
    Matcher { vocabulary, phrases, starting_with }
});

impl Matcher {
    /// The number of a word in lower case.
    pub(super) fn word(&self, word: &str) -> Word {
        let is_leet = || {
            word.len() > 3
                && word.bytes().any(|byte| byte.is_ascii_digit())
                && word.bytes().filter(u8::is_ascii_alphabetic).count() > 1
        };
        self.vocabulary
            .get(word)
            .or_else(|| self.vocabulary.get(is_leet().then(|| normalise::without_leet(word))?.as_str()))
            .copied()
            .unwrap_or(UNKNOWN)
    }

    /// Each match, as its phrase and its tokens.
    pub(super) fn find(&self, tokens: &[Token], mut found: impl FnMut(&Phrase, Span)) {
        for (start, token) in tokens.iter().enumerate() {
            for phrase in self
                .starting_with
                .get(usize::from(token.word))
                .into_iter()
                .flatten()
                .map(|index| &self.phrases[*index])
            {
                if let Some(end) = matches(&phrase.steps[1..], tokens, start + 1) {
                    found(phrase, start..end);
                }
            }
        }
    }
}

/// The index after the last token that the steps take, starting at `at`.
fn matches(steps: &[Step], tokens: &[Token], mut at: usize) -> Option<usize> {
    let word_at = |at: usize| tokens.get(at).map_or(STOP, |token| token.word);
    match steps.split_first() {
        None => Some(at),
        Some((Step::OneOf(words), rest)) => match word_at(at) {
            END | STOP if words.contains(&END) => matches(rest, tokens, at),
            END => matches(steps, tokens, at + 1),
            word => words.contains(&word).then(|| matches(rest, tokens, at + 1))?,
        },
        Some((Step::Skip(most), rest)) => {
            for _ in 0..*most {
                if let Some(end) = matches(rest, tokens, at) {
                    return Some(end);
                }
                // Only a wide gap reaches into the next clause.
                if word_at(at) == STOP || (word_at(at) == END && *most < 6) {
                    return None;
                }
                at += 1;
            }
            matches(rest, tokens, at)
        }
    }
}
