//! Splits the text of a statement or condition into tokens.

use crate::config::ErrorKind;
use crate::wording::quoted;

/// What is wrong, and how many bytes into the text.
pub struct SyntaxError {
    pub offset: usize,
    pub message: String,
    pub kind: ErrorKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    String,
    Symbol,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'t> {
    pub kind: TokenKind,
    /// As written: a string has its quotes.
    pub text: &'t str,
    pub offset: usize,
}

impl Token<'_> {
    pub fn error(self, message: impl Into<String>) -> SyntaxError {
        SyntaxError { offset: self.offset, message: message.into(), kind: ErrorKind::Other }
    }

    /// For what the Collector runs and we do not.
    pub fn unsupported(self, message: impl Into<String>) -> SyntaxError {
        SyntaxError { kind: ErrorKind::Unsupported, ..self.error(message) }
    }

    pub fn is_not(self, expected: &str) -> SyntaxError {
        let found = if self.kind == TokenKind::End { "the end".to_owned() } else { quoted(self.text) };
        self.error(format!("expected {expected}, found {found}"))
    }

    /// The value of a string token, which has Go's escapes.
    pub fn string(self) -> Result<String, SyntaxError> {
        let mut chars = self.text.get(1..self.text.len() - 1).unwrap_or_default().chars();
        let mut string = String::new();
        while let Some(c) = chars.next() {
            let meant = if c == '\\' { escaped(&mut chars) } else { Some(c) };
            string.push(meant.ok_or_else(|| {
                self.error(r#"this string has an unknown escape; a backslash is written twice, as in "\\d""#)
            })?);
        }
        Ok(string)
    }
}

fn escaped(chars: &mut std::str::Chars<'_>) -> Option<char> {
    let digits = match chars.next()? {
        c @ ('\\' | '"') => return Some(c),
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        'a' => return Some('\x07'),
        'b' => return Some('\x08'),
        'v' => return Some('\x0b'),
        'f' => return Some('\x0c'),
        'x' => 2,
        'u' => 4,
        'U' => 8,
        _ => return None,
    };
    char::from_u32((0..digits).try_fold(0, |code: u32, _| Some(code << 4 | chars.next()?.to_digit(16)?))?)
}

const SYMBOLS: [&str; 20] =
    ["==", "!=", "<=", ">=", "<", ">", "=", "+", "-", "*", "/", "(", ")", "[", "]", "{", "}", ",", ":", "."];

pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, SyntaxError> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let offset = text.len() - rest.len();
        let error = |message: String| SyntaxError { offset, message, kind: ErrorKind::Other };
        let (kind, length) = match rest.as_bytes() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                (TokenKind::Number, number_length(rest.as_bytes()))
            }
            [b'a'..=b'z' | b'A'..=b'Z', ..] => (
                TokenKind::Word,
                rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count(),
            ),
            [b'"', inside @ ..] => {
                let length =
                    string_length(inside).ok_or_else(|| error("this string never ends".to_owned()))?;
                (TokenKind::String, length + 2)
            }
            _ => {
                let symbol = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol));
                (TokenKind::Symbol, symbol.ok_or_else(|| error(stray(first)))?.len())
            }
        };
        let (text, after) = rest.split_at_checked(length).unwrap_or((rest, ""));
        tokens.push(Token { kind, text, offset });
        rest = after.trim_start();
    }
    Ok(tokens)
}

fn stray(c: char) -> String {
    let hint = match c {
        '\'' | '“' | '”' | '‘' | '’' => "; strings stand in straight double quotes",
        '&' | '|' | '!' => "; the operators are and, or and not",
        _ => "",
    };
    format!("unexpected {}{hint}", quoted(c.to_string()))
}

fn number_length(bytes: &[u8]) -> usize {
    let mut previous = 0;
    let belongs = |&&byte: &&u8| {
        let in_exponent = matches!(std::mem::replace(&mut previous, byte), b'e' | b'E');
        byte.is_ascii_alphanumeric() || byte == b'.' || (in_exponent && matches!(byte, b'+' | b'-'))
    };
    bytes.iter().take_while(belongs).count()
}

fn string_length(inside: &[u8]) -> Option<usize> {
    let mut is_escaped = false;
    inside.iter().position(|&byte| {
        let ends = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    })
}
