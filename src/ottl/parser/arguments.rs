//! Matches a call's arguments to the function's parameters, and compiles its patterns.

use super::{Parsed, Parser, unknown};
use crate::config::regex;
use crate::otlp::Value;
use crate::ottl::call::{Arguments, Param, Takes};
use crate::ottl::collector_only;
use crate::ottl::expr::Expr;
use crate::ottl::lexer::Token;
use crate::ottl::path::{Path, PathField};
use crate::wording::quoted;

impl<'t> Parser<'t> {
    pub(super) fn arguments(&mut self, function: Token<'t>, params: &[Param]) -> Parsed<Arguments> {
        let usage = || {
            let names =
                params.iter().map(|param| format!("{}{}", param.name, if param.optional { "?" } else { "" }));
            format!("{}({})", function.text, names.collect::<Vec<_>>().join(", "))
        };
        let mut given: Vec<_> = params.iter().map(|param| (param, None)).collect();
        let mut position = 0;
        self.expect("(")?;
        self.separated(")", |parser| {
            let start = parser.peek();
            if parser.peek_at(1).text == "=" {
                parser.next += 2;
                let names = params.iter().map(|param| param.name);
                let named = names.clone().position(|name| name == start.text);
                position = named.ok_or_else(|| unknown("argument", start, names))?;
            }
            if collector_only::is_extra_argument(function.text, position) {
                return Err(start.unsupported(format!("only {} is supported", usage())));
            }
            let Some((param, slot @ None)) = given.get_mut(position) else {
                return Err(start.error(format!("one argument too many for {}", usage())));
            };
            position += 1;
            *slot = Some(fitted(parser.expression()?, param, start)?);
            Ok(())
        })?;
        let mut delimiters = given.iter().filter_map(|(param, expr)| match (param.takes, expr) {
            (Takes::Delimiter(_), Some(Expr::Str(own))) => Some(own.as_str()),
            (Takes::Delimiter(default), _) => Some(default),
            _ => None,
        });
        if delimiters.next().is_some_and(|first| delimiters.any(|other| other == first)) {
            return Err(function.error(format!("the delimiters of {} must differ", usage())));
        }
        let arguments = given.into_iter().map(|(param, expr)| {
            let missing = || function.error(format!("the argument {} of {} is missing", param.name, usage()));
            expr.or(param.optional.then_some(Expr::NIL)).ok_or_else(missing)
        });
        arguments.collect::<Parsed<_>>().map(Arguments)
    }
}

fn fitted(expr: Expr, param: &Param, start: Token<'_>) -> Parsed<Expr> {
    let must_be = |what: &str| Err(start.error(format!("{} must be {what}", param.name)));
    let unsupported =
        |what: &str| Err(start.unsupported(format!("{what} is not supported as {}", param.name)));
    let compiled = |pattern: &str| regex(pattern).map(Expr::Pattern).map_err(|problem| start.error(problem));
    match (param.takes, &expr) {
        (Takes::Mapping, Expr::Mapping(_)) => Ok(expr),
        (Takes::Mapping, _) => must_be("the name of a converter, such as SHA256"),
        (_, Expr::Mapping(_)) => must_be("a value; call the converter, with brackets"),
        (Takes::Any, _) => Ok(expr),
        (Takes::Target | Takes::MapTarget, Expr::Attribute(..)) => Ok(expr),
        (Takes::Target | Takes::MapTarget, Expr::Path(Path { field, .. })) => match field {
            PathField::Scalar { set: None, .. } => must_be("a path that can be changed"),
            _ => Ok(expr),
        },
        (Takes::Target, _) => must_be("a path, such as span.attributes[\"key\"]"),
        (Takes::MapTarget, _) => must_be("the path of a map, such as span.attributes"),
        (Takes::Pattern, Expr::Str(pattern)) => compiled(pattern),
        (Takes::Glob, Expr::Str(glob)) => compiled(&glob_as_regex(glob)),
        (Takes::Pattern | Takes::Glob, Expr::Attribute(..) | Expr::Path(_) | Expr::Call(..)) => {
            unsupported("a value that is not written out, in quotes,")
        }
        (Takes::Pattern | Takes::Glob, _) => must_be("written out, in quotes"),
        (Takes::Text(_, test), Expr::Str(text)) if test(text) => Ok(expr),
        (Takes::Text(what, _), _) => must_be(what),
        (Takes::Delimiter(_), Expr::Str(text)) if !text.is_empty() => Ok(expr),
        (Takes::Delimiter(_), _) => must_be("at least one character, in quotes"),
        (Takes::Count, Expr::Scalar(Value::Int(0..))) => Ok(expr),
        (Takes::Count, _) => must_be("a whole number, 0 or more"),
        (Takes::OneOf(words), Expr::Str(word)) if words.contains(&word.as_str()) => Ok(expr),
        (Takes::OneOf(_), Expr::Str(word)) if collector_only::is_choice(param.name, word) => {
            unsupported(&quoted(word))
        }
        (Takes::OneOf(words), _) => must_be(&format!("one of \"{}\"", words.join("\", \""))),
    }
}

/// A glob matches the whole string, and has `*`, `?`, `[a-z]`, `[!a]` and `{this,that}`.
fn glob_as_regex(glob: &str) -> String {
    let mut out = String::from("^(?s:");
    let (mut chars, mut in_braces) = (glob.chars(), 0);
    while let Some(c) = chars.next() {
        match c {
            '*' => out.push_str(".*"),
            '?' => out.push('.'),
            '[' => {
                let class: String = chars.by_ref().take_while(|c| *c != ']').collect();
                out.push_str(
                    &class.strip_prefix('!').map_or(format!("[{class}]"), |rest| format!("[^{rest}]")),
                );
            }
            '{' => {
                in_braces += 1;
                out.push_str("(?:");
            }
            ',' if in_braces > 0 => out.push('|'),
            '}' if in_braces > 0 => {
                in_braces -= 1;
                out.push(')');
            }
            '\\' => out.push_str(&regex::escape(&String::from_iter(chars.next()))),
            _ => out.push_str(&regex::escape(&c.to_string())),
        }
    }
    out + ")$"
}
