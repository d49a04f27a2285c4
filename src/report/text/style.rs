//! The few colours that the terminal gets.

use anstyle::{AnsiColor, Style};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();

pub(crate) fn paint(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Colours a diff of words. Its marks stay, for logs without colour.
pub(crate) fn word_diff(diff: &str) -> String {
    let marks = [
        ("[-", format!("{BAD}[-")),
        ("-]", format!("-]{BAD:#}")),
        ("{+", format!("{GOOD}{{+")),
        ("+}", format!("+}}{GOOD:#}")),
    ];
    marks.iter().fold(diff.to_owned(), |text, (mark, coloured)| text.replace(mark, coloured))
        + &anstyle::Reset.to_string()
}
