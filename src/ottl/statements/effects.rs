//! What a statement does to attributes, as far as its text shows, for `check`.

use crate::declarations::{Access, Declarations, Key, KeyUse};
use crate::ottl::expr::Expr;
use crate::ottl::parser::Statement;
use crate::ottl::path::{MapOf, Path, PathField};
use crate::ottl::source::StatementSource;
use crate::ottl::{Conditions, Level};
use crate::wording::{plain, quoted};
use crate::{Signal, Warning};

pub fn describe(
    statement: &Statement,
    source: &StatementSource<'_>,
    group: &Conditions,
    signal: Signal,
    declarations: &mut Declarations,
) {
    let (name, position) = (statement.editor.name, source.node.position);
    let (target, second) = (statement.arguments.expr(0), statement.arguments.expr(1));
    let always = statement.guard.is_none() && group.is_empty();

    // The first attribute that is mentioned is the target, which these two do not need to find.
    let written = matches!(name, "set" | "append").then(|| named(target)).flatten();
    let skipped = usize::from(written.is_some_and(|(map, _)| map.holder().is_some()));
    // `where x == nil` beside `set(x, ..)` fills in a default, and expects that x may be missing.
    let is_target = |read: &KeyUse| {
        written.is_some_and(|(map, key)| read.holder == map.holder() && read.key.name() == Some(key))
    };
    declarations.key_uses.extend(source.reads(signal).skip(skipped).filter(|read| !is_target(read)));
    let reads_target = name == "append" || source.reads(signal).skip(skipped).any(|read| is_target(&read));
    let writing = if reads_target { Access::Changes } else { Access::Sets };

    let effect = match (written, target.whole_map()) {
        (Some((map, key)), _) => Some((map, (writing, Key::Named(key.to_owned())))),
        (None, Some(map)) => on_whole_map(name, second).map(|effect| (map, effect)),
        (None, None) => None,
    };
    if let Some((map, (access, key))) = effect
        && let holder @ Some(_) = map.holder()
        && (always || access != Access::Removes)
    {
        declarations.key_uses.push(KeyUse { position, access, key, signal: Some(signal), holder });
    }

    match (name, target, second) {
        ("set", Expr::Attribute(MapOf::Resource, key), Expr::Str(service))
            if always && key == "service.name" =>
        {
            declarations.forced_services.push((position, service.clone(), Some(signal)));
        }
        ("set", _, Expr::Attribute(_, key)) if written.is_none_or(|(map, _)| map != MapOf::Cache) => {
            let mentions = source.mentions.attributes.iter().filter(|(.., own)| own == key).count();
            let as_target = usize::from(written.is_some_and(|(_, own)| own == key));
            // Every SDK sets the service's name.
            if key != "service.name" && mentions <= 1 + as_target && !group.keys_read().any(|own| own == key)
            {
                declarations.advice.push((position, unguarded_copy(key)));
            }
        }
        _ => {}
    }
}

/// A statement about spans runs on events, if another in its list names those.
pub fn check_level(source: &StatementSource<'_>, group: Level, declarations: &mut Declarations) {
    if group == Level::SpanEvent && source.mentions.levels.iter().all(|(_, own)| *own != group) {
        let message = "this runs once for each event, and never on a span that has none";
        let advice = Warning::new("mixed_contexts", format!("line {}", source.node.position.line), message)
            .evidence("another statement of its list names spanevent, and a list has one context")
            .help("put the two in groups of their own");
        declarations.advice.push((source.node.position, advice));
    }
}

fn named(target: &Expr) -> Option<(MapOf, &str)> {
    match target {
        Expr::Attribute(map, key) => Some((*map, key)),
        Expr::Path(Path { field: PathField::Map(map), keys }) => match keys.first()? {
            Expr::Str(key) => Some((*map, key)),
            _ => None,
        },
        _ => None,
    }
}

fn on_whole_map(editor: &str, second: &Expr) -> Option<(Access, Key)> {
    let key = |expr: &Expr| match expr {
        Expr::Str(key) => Some(Key::Named(key.clone())),
        Expr::Pattern(pattern) => Some(Key::Matching(pattern.clone())),
        _ => None,
    };
    Some(match (editor, second) {
        ("delete_key" | "delete_matching_keys", _) => (Access::Removes, key(second)?),
        ("keep_matching_keys", _) => (Access::Removes, Key::AllBut(vec![key(second)?])),
        ("keep_keys", Expr::List(keys)) => {
            (Access::Removes, Key::AllBut(keys.iter().map(key).collect::<Option<_>>()?))
        }
        ("replace_all_patterns", Expr::Str(mode)) if mode == "key" => (Access::Sets, Key::ANY),
        ("set" | "merge_maps" | "flatten", _) => (Access::Sets, Key::ANY),
        _ => return None,
    })
}

fn unguarded_copy(key: &str) -> Warning {
    Warning::new(
        "unguarded_copy",
        key,
        format!("this copies {} without testing that it is there", quoted(key)),
    )
    .evidence("where it is missing, spansieve leaves the target alone, and the Collector empties it")
    .help(format_args!("add: where ...attributes[\"{}\"] != nil", plain(key)))
}
