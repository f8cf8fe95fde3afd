//! Parsed expressions, and their evaluation.

use regex::bytes::Regex;

use super::call::{Arguments, Convert};
use super::datum::{Comparator, Datum, Operator};
use super::eval_context::EvalContext;
use super::fault::Outcome;
use super::path::{MapOf, Path};
use crate::otlp::Value;

/// A chain of operators or keys is one node with a list, so the tree is only as deep as its brackets.
pub enum Expr {
    /// Nil, a bool or a number.
    Scalar(Value<'static>),
    Str(String),
    Bytes(Vec<u8>),
    /// Only ever an argument.
    Pattern(Regex),
    /// A converter that is named as an argument, and not called.
    Mapping(fn(&[u8]) -> Vec<u8>),
    /// `attributes["key"]`: most paths are.
    Attribute(MapOf, String),
    Path(Path),
    List(Vec<Expr>),
    Map(Vec<(String, Expr)>),
    /// A converter, its arguments, and the keys in brackets after it.
    Call(Convert, Arguments, Vec<Expr>),
    Arithmetic(Box<Expr>, Vec<(Operator, Expr)>),
    Compare(Comparator, Box<[Expr; 2]>),
    Not(Box<Expr>),
    All(Vec<Expr>),
    Any(Vec<Expr>),
}

impl Expr {
    pub const NIL: Self = Self::Scalar(Value::Empty);

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Scalar(Value::Empty))
    }

    pub fn can_be_bool(&self) -> bool {
        use Expr::*;
        matches!(self, Scalar(Value::Bool(_)) | Call(..) | Compare(..) | Not(_) | All(_) | Any(_))
    }

    /// Leaves are evaluated in the caller, since a call costs more than they do.
    #[inline(always)]
    pub fn eval<'a>(&'a self, cx: &EvalContext<'_, 'a>) -> Outcome<Datum<'a>> {
        match self {
            Self::Scalar(value) => Ok((*value).into()),
            Self::Str(string) => Ok(string.as_bytes().into()),
            Self::Attribute(map, key) => Ok(attribute(*map, key, cx).into()),
            _ => self.eval_branch(cx),
        }
    }

    fn eval_branch<'a>(&'a self, cx: &EvalContext<'_, 'a>) -> Outcome<Datum<'a>> {
        let value = |expr: &'a Self| expr.eval(cx)?.value();
        Ok(match self {
            Self::Scalar(_) | Self::Str(_) | Self::Attribute(..) => self.eval(cx)?,
            Self::Bytes(bytes) => Value::Bytes(bytes).into(),
            Self::Pattern(_) | Self::Mapping(_) => Datum::NIL,
            Self::Path(path) => path.get(cx)?,
            Self::List(items) => cx.store.array(items.iter().map(value))?.into(),
            Self::Map(pairs) => cx.store.map(pairs.iter().map(|(key, expr)| Ok((key, value(expr)?))))?.into(),
            Self::Call(convert, arguments, keys) => {
                keys.iter().try_fold(convert(arguments, cx)?, |datum, key| datum.at(key.eval(cx)?))?
            }
            Self::Arithmetic(first, rest) => rest
                .iter()
                .try_fold(first.eval(cx)?, |left, (operator, right)| operator.apply(left, right.eval(cx)?))?,
            Self::Compare(..) | Self::Not(_) | Self::All(_) | Self::Any(_) => self.holds(cx)?.into(),
        })
    }

    pub fn holds<'a>(&'a self, cx: &EvalContext<'_, 'a>) -> Outcome<bool> {
        match self {
            Self::Compare(comparison, sides) => {
                let [left, right] = &**sides;
                Ok(comparison.holds(left.eval(cx)?, right.eval(cx)?))
            }
            Self::Not(inner) => Ok(!inner.holds(cx)?),
            Self::All(terms) | Self::Any(terms) => {
                let decisive = matches!(self, Self::Any(_));
                for term in terms {
                    if term.holds(cx)? == decisive {
                        return Ok(decisive);
                    }
                }
                Ok(!decisive)
            }
            _ => self.eval_branch(cx)?.bool(),
        }
    }
}

#[inline(always)]
fn attribute<'a>(map: MapOf, key: &str, cx: &EvalContext<'_, 'a>) -> Value<'a> {
    map.get(cx).and_then(|attributes| attributes.get(key)).unwrap_or_default()
}
