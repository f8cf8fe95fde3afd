//! Splits a long group into passes over the batch. Each regular expression has tables of its own, and if every
//! item ran through thousands in turn, none would still be in the CPU's cache for the next item.

use crate::ottl::expr::Expr;
use crate::ottl::parser::Statement;
use crate::ottl::path::{MapOf, Path, PathField};
use crate::ottl::source::StatementSource;
use crate::ottl::{Level, metric_editors};

pub const STATEMENTS_PER_PASS: usize = 32;

/// Whether a statement leaves nothing that another item could see, and needs nothing that lasts for one item
/// only. The result of such statements does not depend on how they are split.
pub fn can_be_split(statement: &Statement, source: &StatementSource<'_>, level: Level) -> bool {
    let is_on_own_level = match statement.arguments.expr(0) {
        Expr::Attribute(map, _) | Expr::Path(Path { field: PathField::Map(map), .. }) => {
            level_of(*map) == Some(level)
        }
        _ => source.mentions.levels.iter().all(|(_, own)| *own == level),
    };
    is_on_own_level && !source.mentions.has_cache && !metric_editors::is_one(statement.editor.name)
}

fn level_of(map: MapOf) -> Option<Level> {
    Some(match map {
        MapOf::Resource => Level::Resource,
        MapOf::Scope => Level::Scope,
        MapOf::Span => Level::Span,
        MapOf::Event => Level::SpanEvent,
        MapOf::Metadata => Level::Metric,
        MapOf::Point => Level::DataPoint,
        MapOf::Log => Level::Log,
        MapOf::Cache => return None,
    })
}
