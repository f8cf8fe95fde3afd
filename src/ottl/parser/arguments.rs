//! Matches a call's arguments to the function's parameters, and compiles its patterns.

use super::{Parsed, Parser, unsupported};
use crate::config::regex;
use crate::otlp::Value;
use crate::ottl::call::{Arguments, Param, Takes};
use crate::ottl::expr::Expr;
use crate::ottl::lexer::Token;
use crate::ottl::path::{Field, Path};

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
                position = named.ok_or_else(|| unsupported("argument", start, names))?;
            }
            let Some((param, slot @ None)) = given.get_mut(position) else {
                return Err(start.mistake(format!("one argument too many for {}", usage())));
            };
            position += 1;
            *slot = Some(fitted(parser.expression()?, param).map_err(|message| start.mistake(message))?);
            Ok(())
        })?;
        let arguments = given.into_iter().map(|(param, expr)| {
            let missing =
                || function.mistake(format!("the argument {} of {} is missing", param.name, usage()));
            expr.or(param.optional.then_some(Expr::NIL)).ok_or_else(missing)
        });
        arguments.collect::<Parsed<_>>().map(Arguments)
    }
}

fn fitted(expr: Expr, param: &Param) -> Result<Expr, String> {
    let must_be = |what: &str| Err(format!("{} must be {what}", param.name));
    match (param.takes, &expr) {
        (Takes::Mapping, Expr::Mapping(_)) => Ok(expr),
        (Takes::Mapping, _) => must_be("the name of a converter, such as SHA256"),
        (_, Expr::Mapping(_)) => must_be("a value; call the converter, with brackets"),
        (Takes::Any, _) => Ok(expr),
        (Takes::Target | Takes::MapTarget, Expr::Attribute(..)) => Ok(expr),
        (Takes::Target | Takes::MapTarget, Expr::Path(Path { field, .. })) => match field {
            Field::Scalar { set: None, .. } => must_be("a path that can be changed"),
            _ => Ok(expr),
        },
        (Takes::Target, _) => must_be("a path, such as span.attributes[\"key\"]"),
        (Takes::MapTarget, _) => must_be("the path of a map, such as span.attributes"),
        (Takes::Pattern, Expr::Str(pattern)) => regex(pattern).map(Expr::Pattern),
        (Takes::Glob, Expr::Str(glob)) => regex(&glob_as_regex(glob)).map(Expr::Pattern),
        (Takes::Pattern | Takes::Glob, _) => must_be("written out, in quotes"),
        (Takes::Count, Expr::Scalar(Value::Int(0..))) => Ok(expr),
        (Takes::Count, _) => must_be("a whole number, 0 or more"),
        (Takes::OneOf(words), Expr::Str(word)) if words.contains(&word.as_str()) => Ok(expr),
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
