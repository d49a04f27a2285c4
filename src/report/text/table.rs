//! Columns that line up, whatever scripts the names are in.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::style::{DIM, paint};

pub(crate) struct Table {
    /// For each column, whether it is set to the right.
    numeric: Vec<bool>,
    rows: Vec<Row>,
}

enum Row {
    Cells(Vec<(String, Style)>),
    Line(String),
}

impl Table {
    /// A heading that starts with `>` makes its column one of numbers.
    pub(crate) fn new<'a>(headings: impl IntoIterator<Item = &'a str>) -> Self {
        let (numeric, cells) = headings
            .into_iter()
            .map(|heading| (heading.starts_with('>'), (heading.trim_start_matches('>').to_owned(), DIM)))
            .unzip();
        Self { numeric, rows: vec![Row::Cells(cells)] }
    }

    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = (String, Style)>) {
        self.rows.push(Row::Cells(cells.into_iter().collect()));
    }

    /// A line across all columns.
    pub(crate) fn line(&mut self, text: String) {
        self.rows.push(Row::Line(text));
    }

    /// Leaves out any column that has only its heading.
    pub(crate) fn render(&self) -> String {
        let width_in = |row: &Row, column: usize| {
            if let Row::Cells(cells) = row {
                cells.get(column).map_or(0, |(text, _)| text.width())
            } else {
                0
            }
        };
        let is_used = |column: &usize| self.rows[1..].iter().any(|row| width_in(row, *column) > 0);
        let widths: Vec<(usize, usize)> = (0..self.numeric.len())
            .filter(is_used)
            .map(|column| (column, self.rows.iter().map(|row| width_in(row, column)).max().unwrap_or(0)))
            .collect();
        let render = |row: &Row| match row {
            Row::Line(text) => format!("{text}\n"),
            Row::Cells(cells) => {
                let padded = widths.iter().map(|(column, width)| {
                    let text = cells
                        .get(*column)
                        .filter(|(text, _)| !text.is_empty())
                        .map(|(text, style)| paint(*style, text))
                        .unwrap_or_default();
                    let gap = " ".repeat(width - width_in(row, *column));
                    if self.numeric[*column] { gap + &text } else { text + &gap }
                });
                format!("  {}\n", padded.collect::<Vec<_>>().join("  ").trim_end())
            }
        };
        self.rows.iter().skip(usize::from(widths.is_empty())).map(render).collect()
    }
}
