//! Columns that line up.

use std::fmt;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::terminal::{FAINT, PLAIN, plain};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

/// It displays as indented lines, each ending in a newline.
pub struct Table {
    aligns: Vec<Align>,
    rows: Vec<(Style, Vec<String>)>,
}

impl Table {
    /// Where every title is empty, there is no line of titles.
    pub fn new(columns: &[(&str, Align)]) -> Self {
        let mut table = Self { aligns: columns.iter().map(|&(_, align)| align).collect(), rows: Vec::new() };
        if columns.iter().any(|(title, _)| !title.is_empty()) {
            table.styled_row(FAINT, columns.iter().map(|(title, _)| title));
        }
        table
    }

    /// Cells may hold a user's text.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl fmt::Display>) {
        self.styled_row(PLAIN, cells);
    }

    pub fn styled_row(&mut self, style: Style, cells: impl IntoIterator<Item = impl fmt::Display>) {
        self.rows.push((style, cells.into_iter().map(plain).collect()));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width_of = |column| self.rows.iter().filter_map(move |(_, cells)| cells.get(column));
        let widths: Vec<usize> = (0..self.aligns.len())
            .map(|column| width_of(column).map(|cell: &String| cell.width()).max().unwrap_or(0))
            .collect();
        for (style, cells) in &self.rows {
            let mut line = String::new();
            for ((cell, align), width) in cells.iter().zip(&self.aligns).zip(&widths) {
                let padding = " ".repeat(width - cell.width());
                line.extend(match align {
                    Align::Left => ["  ", cell, &padding],
                    Align::Right => ["  ", &padding, cell],
                });
            }
            writeln!(f, "{style}{}{style:#}", line.trim_end())?;
        }
        Ok(())
    }
}
