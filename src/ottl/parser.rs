//! A recursive-descent parser, which resolves names as it goes.

mod arguments;

use super::Level;
use super::call::{Arguments, Edit, Function};
use super::collector_only;
use super::converters::{CONVERTERS, MAPPINGS};
use super::datum::{Comparator, Operator};
use super::editors::EDITORS;
use super::expr::Expr;
use super::fields::{LENGTHS, constants, fields};
use super::lexer::{SyntaxError, Token, TokenKind, tokens};
use super::metric_editors::{self, METRIC_EDITORS};
use super::path::{MapOf, Path, PathField};
use super::span_name;
use crate::otlp::{MAX_DEPTH, Value};
use crate::wording::{nearest, quoted};

type Parsed<T> = Result<T, SyntaxError>;

const COMPARISONS: [(&str, Comparator); 6] = [
    ("==", Comparator::Equal),
    ("!=", Comparator::NotEqual),
    ("<", Comparator::Less),
    ("<=", Comparator::AtMost),
    (">", Comparator::Greater),
    (">=", Comparator::AtLeast),
];

/// `editor(arguments) where guard`.
pub struct Statement {
    pub editor: &'static Function<Edit>,
    pub arguments: Arguments,
    pub guard: Option<Expr>,
}

/// What a rule's text refers to, each with its offset.
#[derive(Default)]
pub struct Mentions {
    pub levels: Vec<(usize, Level)>,
    pub attributes: Vec<(usize, MapOf, String)>,
    pub has_cache: bool,
}

pub struct Parser<'t> {
    tokens: Vec<Token<'t>>,
    next: usize,
    end: usize,
    depth: usize,
    /// What a path without a prefix belongs to.
    context: Option<Level>,
    pub mentions: Mentions,
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str, context: Option<Level>) -> Parsed<Self> {
        Ok(Self {
            tokens: tokens(text)?,
            next: 0,
            end: text.len(),
            depth: 0,
            context,
            mentions: Mentions::default(),
        })
    }

    pub fn statement(&mut self) -> Parsed<Statement> {
        let name = self.take();
        if name.kind != TokenKind::Word || self.peek().text != "(" {
            return Err(name.is_not("a statement, such as set(...)"));
        }
        let editor = function(name, EDITORS.iter().chain(METRIC_EDITORS))?;
        if metric_editors::is_one(editor.name) {
            self.mentions.levels.push((name.offset, Level::Metric));
        } else if editor.name == span_name::EDITOR.name {
            self.mentions.levels.push((name.offset, Level::Span));
        }
        let arguments = self.arguments(name, editor.params)?;
        let guard = if self.eat("where") { Some(self.condition()?) } else { None };
        self.finish("where")?;
        Ok(Statement { editor, arguments, guard })
    }

    pub fn condition(&mut self) -> Parsed<Expr> {
        let start = self.peek();
        let condition = self.expression()?;
        self.finish("an operator")?;
        boolean(start, condition)
    }

    fn finish(&self, or_else: &str) -> Parsed<()> {
        match self.peek() {
            Token { kind: TokenKind::End, .. } => Ok(()),
            extra => Err(extra.is_not(&format!("{or_else} or the end"))),
        }
    }

    fn peek_at(&self, ahead: usize) -> Token<'t> {
        self.tokens.get(self.next + ahead).copied().unwrap_or(Token {
            kind: TokenKind::End,
            text: "",
            offset: self.end,
        })
    }

    fn peek(&self) -> Token<'t> {
        self.peek_at(0)
    }

    fn take(&mut self) -> Token<'t> {
        let token = self.peek();
        self.next += 1;
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        self.eat_one_of(&[(text, ())]).is_some()
    }

    fn eat_one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        let (_, choice) = choices.iter().find(|(text, _)| *text == self.peek().text)?;
        self.next += 1;
        Some(*choice)
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.peek().is_not(&quoted(text))) }
    }

    /// Items between commas, up to and including `close`.
    fn separated<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && self.peek().text != close {
                return Err(self.peek().is_not(&format!("\",\" or {}", quoted(close))));
            }
        }
        Ok(items)
    }

    /// Every recursion passes through here.
    fn expression(&mut self) -> Parsed<Expr> {
        if self.depth > MAX_DEPTH {
            return Err(self.peek().error(format!("this nests deeper than the limit of {MAX_DEPTH} levels")));
        }
        self.depth += 1;
        let expr = self.logic("or", Expr::Any, |parser| parser.logic("and", Expr::All, Self::negation));
        self.depth -= 1;
        expr
    }

    fn logic(
        &mut self,
        word: &str,
        join: fn(Vec<Expr>) -> Expr,
        term: fn(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let (start, first) = (self.peek(), term(self)?);
        if self.peek().text != word {
            return Ok(first);
        }
        let mut terms = vec![boolean(start, first)?];
        while self.eat(word) {
            terms.push(boolean(self.peek(), term(self)?)?);
        }
        Ok(join(terms))
    }

    fn negation(&mut self) -> Parsed<Expr> {
        if self.eat("not") {
            return Ok(Expr::Not(Box::new(boolean(self.peek(), self.comparison()?)?)));
        }
        self.comparison()
    }

    fn comparison(&mut self) -> Parsed<Expr> {
        let left = self.sum()?;
        Ok(match self.eat_one_of(&COMPARISONS) {
            Some(comparison) => Expr::Compare(comparison, Box::new([left, self.sum()?])),
            None => left,
        })
    }

    fn sum(&mut self) -> Parsed<Expr> {
        self.arithmetic([("+", Operator::Add), ("-", Operator::Subtract)], |parser| {
            parser.arithmetic([("*", Operator::Multiply), ("/", Operator::Divide)], Self::signed)
        })
    }

    fn arithmetic(
        &mut self,
        operators: [(&str, Operator); 2],
        operand: fn(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let (first, mut rest) = (operand(self)?, Vec::new());
        while let Some(operator) = self.eat_one_of(&operators) {
            rest.push((operator, operand(self)?));
        }
        Ok(if rest.is_empty() { first } else { Expr::Arithmetic(Box::new(first), rest) })
    }

    fn signed(&mut self) -> Parsed<Expr> {
        let is_negative = self.eat_one_of(&[("-", true), ("+", false)]) == Some(true);
        Ok(match self.primary()? {
            operand if !is_negative => operand,
            Expr::Scalar(Value::Int(int)) => Expr::Scalar(Value::Int(int.wrapping_neg())),
            Expr::Scalar(Value::Double(double)) => Expr::Scalar(Value::Double(-double)),
            operand => {
                Expr::Arithmetic(Box::new(operand), vec![(Operator::Multiply, Expr::Scalar(Value::Int(-1)))])
            }
        })
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let token = self.take();
        match (token.kind, token.text) {
            (TokenKind::String, _) => token.string().map(Expr::Str),
            (TokenKind::Number, text) => {
                number(text).ok_or_else(|| token.is_not("a number that fits in 64 bits"))
            }
            (_, "nil") => Ok(Expr::NIL),
            (_, "true" | "false") => Ok(Expr::Scalar(Value::Bool(token.text == "true"))),
            (_, "(") => self.expression().and_then(|inner| self.expect(")").map(|()| inner)),
            (_, "[") => self.separated("]", Self::expression).map(Expr::List),
            (_, "{") => self.separated("}", Self::pair).map(Expr::Map),
            (TokenKind::Word, _) if self.peek().text == "(" => self.call(token),
            (TokenKind::Word, word) if word.starts_with(char::is_uppercase) => symbol(token),
            (TokenKind::Word, _) => self.path(token),
            _ => Err(token.is_not("a value")),
        }
    }

    fn pair(&mut self) -> Parsed<(String, Expr)> {
        let key = self.take();
        if key.kind != TokenKind::String {
            return Err(key.is_not("a key in quotes"));
        }
        self.expect(":")?;
        Ok((key.string()?, self.expression()?))
    }

    fn keys(&mut self) -> Parsed<Vec<Expr>> {
        let mut keys = Vec::new();
        while self.eat("[") {
            keys.push(self.expression()?);
            self.expect("]")?;
        }
        Ok(keys)
    }

    fn call(&mut self, name: Token<'t>) -> Parsed<Expr> {
        let converter = function(name, CONVERTERS.iter())?;
        match converter.name {
            "IsRootSpan" => self.mentions.levels.push((name.offset, Level::Span)),
            "Len" => {
                if let Some(length) = self.length_of_list() {
                    return Ok(length);
                }
            }
            _ => {}
        }
        Ok(Expr::Call(converter.run, self.arguments(name, converter.params)?, self.keys()?))
    }

    /// Takes `(span.events)` and its like, if that is what follows.
    fn length_of_list(&mut self) -> Option<Expr> {
        let has_prefix = self.peek_at(2).text == ".";
        let (level, at) =
            if has_prefix { (Level::named(self.peek_at(1).text)?, 3) } else { (self.context?, 1) };
        let name = self.peek_at(at);
        let &(.., field) = LENGTHS.iter().find(|(own, list, _)| (*own, *list) == (level, name.text))?;
        (self.peek_at(at + 1).text == ")").then(|| {
            self.next += at + 2;
            self.mentions.levels.push((name.offset, level));
            Expr::Path(Path { field, keys: Vec::new() })
        })
    }

    fn path(&mut self, first: Token<'t>) -> Parsed<Expr> {
        let mut written = first.text.to_owned();
        while self.eat(".") {
            written.extend([".", self.take().text]);
        }
        if collector_only::is_path(&written) {
            return Err(
                first.unsupported(format!("the Collector's path {} is not supported", quoted(&written)))
            );
        }
        let prefixed = written.split_once('.').and_then(|(prefix, name)| Some((Level::named(prefix)?, name)));
        let (level, name) =
            prefixed.or(self.context.map(|level| (level, written.as_str()))).ok_or_else(|| {
                let help =
                    "begin it with one, such as span. or resource., or put it in a group that has `context:`";
                first.error(format!("the path {} has no context; {help}", quoted(&written)))
            })?;
        let Some(&(_, field)) = fields(level).iter().find(|(own, _)| *own == name) else {
            let near = nearest(name, fields(level).iter().map(|(own, _)| *own)).unwrap_or_default();
            let near = quoted(format!("{}.{near}", level.name()));
            return Err(
                first.error(format!("the path {} is not supported; the nearest is {near}", quoted(&written)))
            );
        };
        self.mentions.levels.push((first.offset, level));
        self.mentions.has_cache |= matches!(field, PathField::Map(MapOf::Cache));
        let keys = self.keys()?;
        match (field, keys.as_slice()) {
            (PathField::Map(map), [Expr::Str(key), deeper @ ..]) => {
                self.mentions.attributes.push((first.offset, map, key.clone()));
                if deeper.is_empty() {
                    return Ok(Expr::Attribute(map, key.clone()));
                }
            }
            (PathField::Scalar { .. }, [_, ..]) if name != "body" => {
                let refuse = if name == "trace_state" { Token::unsupported } else { Token::error };
                return Err(refuse(first, format!("the path {} takes no key", quoted(&written))));
            }
            _ => {}
        }
        Ok(Expr::Path(Path { field, keys }))
    }
}

fn boolean(start: Token<'_>, expr: Expr) -> Parsed<Expr> {
    if expr.can_be_bool() {
        return Ok(expr);
    }
    Err(start.error("this is a value, where a condition is needed; compare it, as in == true or != nil"))
}

fn number(text: &str) -> Option<Expr> {
    Some(match text.strip_prefix("0x") {
        Some(digits) => Expr::Bytes(hex::decode(digits).ok()?),
        None if text.contains(['.', 'e', 'E']) => Expr::Scalar(Value::Double(text.parse().ok()?)),
        None => Expr::Scalar(Value::Int(text.parse().ok()?)),
    })
}

/// A named constant, or a converter that is passed to an editor.
fn symbol(token: Token<'_>) -> Parsed<Expr> {
    let constant =
        constants().find(|(name, _)| name == token.text).map(|(_, int)| Expr::Scalar(Value::Int(int)));
    let mapping =
        MAPPINGS.into_iter().find(|(name, _)| *name == token.text).map(|(_, run)| Expr::Mapping(run));
    constant.or(mapping).ok_or_else(|| {
        let names: Vec<_> = constants().map(|(name, _)| name).collect();
        unknown("name", token, names.iter().map(String::as_str).chain(MAPPINGS.map(|(name, _)| name)))
    })
}

fn function<Run>(
    name: Token<'_>,
    mut table: impl Iterator<Item = &'static Function<Run>> + Clone,
) -> Parsed<&'static Function<Run>> {
    let names = table.clone().map(|function| function.name);
    table.find(|function| function.name == name.text).ok_or_else(|| unknown("function", name, names))
}

fn unknown<'n>(what: &str, token: Token<'_>, known: impl IntoIterator<Item = &'n str>) -> SyntaxError {
    if collector_only::is_function(token.text) {
        return token
            .unsupported(format!("the Collector's function {} is not supported", quoted(token.text)));
    }
    let near = quoted(nearest(token.text, known).unwrap_or_default());
    token.error(format!("the {what} {} is not supported; the nearest is {near}", quoted(token.text)))
}
