//! How a function declares its parameters, and how it gets its arguments.

use regex::bytes::Regex;

use super::datum::Datum;
use super::eval_context::EvalContext;
use super::expr::Expr;
use super::fault::{Fault, Outcome};
use crate::otlp::{Text, Value};

pub type Convert = for<'a> fn(&'a Arguments, &EvalContext<'_, 'a>) -> Outcome<Datum<'a>>;

/// Says whether it changed anything.
pub type Edit = for<'a> fn(&'a Arguments, &mut EvalContext<'_, 'a>) -> Outcome<bool>;

pub struct Function<Run> {
    pub name: &'static str,
    pub params: &'static [Param],
    pub run: Run,
}

#[derive(Clone, Copy)]
pub struct Param {
    pub name: &'static str,
    pub takes: Takes,
    pub optional: bool,
}

/// What is checked, or compiled, when the config is loaded.
#[derive(Clone, Copy)]
pub enum Takes {
    Any,
    /// A path that can be written to.
    Target,
    /// A path that can hold a map.
    MapTarget,
    Pattern,
    /// A pattern in which `*` and `?` are the wildcards.
    Glob,
    Count,
    OneOf(&'static [&'static str]),
    /// A string that is written out, what it must be, and the test for that.
    Text(&'static str, fn(&str) -> bool),
    /// A string that is written out, not empty, and unlike the function's other delimiters; with its default.
    Delimiter(&'static str),
    /// The name of a converter from text to text.
    Mapping,
}

pub const fn param(name: &'static str, takes: Takes) -> Param {
    Param { name, takes, optional: false }
}

pub const fn any(name: &'static str) -> Param {
    param(name, Takes::Any)
}

pub const fn optional(name: &'static str, takes: Takes) -> Param {
    Param { name, takes, optional: true }
}

/// One for each parameter, in order. An optional one that was left out is nil.
pub struct Arguments(pub Vec<Expr>);

impl Arguments {
    #[inline(always)]
    pub fn expr(&self, index: usize) -> &Expr {
        self.0.get(index).unwrap_or(const { &Expr::NIL })
    }

    pub fn get<'a>(&'a self, index: usize, cx: &EvalContext<'_, 'a>) -> Outcome<Datum<'a>> {
        self.expr(index).eval(cx)
    }

    pub fn text<'a>(&'a self, index: usize, cx: &EvalContext<'_, 'a>) -> Outcome<Text<'a>> {
        self.get(index, cx)?.text()
    }

    pub fn given<'a>(&'a self, index: usize, cx: &EvalContext<'_, 'a>) -> Outcome<Option<Datum<'a>>> {
        Ok(Some(self.get(index, cx)?).filter(|datum| !datum.is_nil()))
    }

    /// Saturates, so that it means the same on 32-bit WebAssembly.
    pub fn count<'a>(&'a self, index: usize, cx: &EvalContext<'_, 'a>) -> Outcome<usize> {
        match self.get(index, cx)?.int()? {
            ..0 => Err(Fault::new("a length or a position is negative")),
            count => Ok(count.try_into().unwrap_or(usize::MAX)),
        }
    }

    pub fn pattern(&self, index: usize) -> Outcome<&Regex> {
        if let Expr::Pattern(regex) = self.expr(index) {
            Ok(regex)
        } else {
            Err(Datum::NIL.is_not("a pattern"))
        }
    }

    /// The elements of a list. One that is written out is not built first.
    pub fn list<'a>(&'a self, index: usize, cx: &EvalContext<'_, 'a>) -> Outcome<Vec<Datum<'a>>> {
        match self.expr(index) {
            Expr::List(items) => items.iter().map(|item| item.eval(cx)).collect(),
            left_out if left_out.is_nil() => Ok(Vec::new()),
            expr => match expr.eval(cx)? {
                Datum::Value(Value::Array(array)) => Ok(array.iter().map(Datum::Value).collect()),
                other => Err(other.is_not("array")),
            },
        }
    }
}
