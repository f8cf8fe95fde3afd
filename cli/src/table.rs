//! Columns that line up.

use std::fmt;

use anstyle::Style;
pub use comfy_table::CellAlignment as Align;
use comfy_table::presets;

use crate::terminal::{FAINT, PLAIN, plain};

/// It displays as indented lines, each ending in a newline.
pub struct Table {
    aligns: Vec<Align>,
    has_titles: bool,
    rows: Vec<(Style, Vec<String>)>,
}

impl Table {
    /// Where every title is empty, there is no line of titles.
    pub fn new(columns: &[(&str, Align)]) -> Self {
        let has_titles = columns.iter().any(|(title, _)| !title.is_empty());
        let mut table =
            Self { has_titles, aligns: columns.iter().map(|&(_, align)| align).collect(), rows: Vec::new() };
        if has_titles {
            table.styled_row(FAINT, columns.iter().map(|(title, _)| title));
        }
        table
    }

    pub fn has_rows(&self) -> bool {
        self.rows.len() > usize::from(self.has_titles)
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
        let mut grid = comfy_table::Table::new();
        grid.load_style(presets::NOTHING).add_rows(self.rows.iter().map(|(_, cells)| cells));
        for (column, &align) in grid.column_iter_mut().zip(&self.aligns) {
            column.set_padding((2, 0)).set_cell_alignment(align);
        }
        // Cells have no line breaks, so each row is one line.
        let mut lines = grid.lines().zip(&self.rows);
        lines.try_for_each(|(line, (style, _))| writeln!(f, "{style}{}{style:#}", line.trim_end()))
    }
}
