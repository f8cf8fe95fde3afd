//! One line of Prometheus's text format, or of OpenMetrics.

use bstr::ByteSlice;

use crate::Timestamp;

pub enum Line<'a> {
    /// A blank line or a comment.
    Nothing,
    Help(&'a [u8], Vec<u8>),
    Type(&'a [u8], MetricType),
    Sample(Sample<'a>),
    /// OpenMetrics ends a scrape with `# EOF`.
    End,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum MetricType {
    Counter,
    Gauge,
    Histogram,
    Summary,
    #[default]
    Unknown,
}

/// Sorted by name.
pub type Labels = Vec<(Vec<u8>, Vec<u8>)>;

pub struct Sample<'a> {
    pub name: &'a [u8],
    pub labels: Labels,
    pub value: f64,
    pub time: Option<Timestamp>,
}

/// What is wrong with a line, without quoting it.
pub type Problem = &'static str;

impl MetricType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Counter => "counter",
            Self::Gauge => "gauge",
            Self::Histogram => "histogram",
            Self::Summary => "summary",
            Self::Unknown => "unknown",
        }
    }

    fn named(name: &[u8]) -> Self {
        let kinds = [Self::Counter, Self::Gauge, Self::Histogram, Self::Summary];
        kinds.into_iter().find(|kind| kind.name().as_bytes() == name).unwrap_or_default()
    }
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a [u8]) -> Result<Self, Problem> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii_start();
        let Some(comment) = text.strip_prefix(b"#") else {
            return if text.is_empty() { Ok(Self::Nothing) } else { sample(text).map(Self::Sample) };
        };
        let (keyword, rest) = split_name(comment);
        let (name, rest) = split_name(rest);
        Ok(match keyword {
            b"HELP" => Self::Help(name, unescape(rest.trim_end_with(|c| c == '\r' || c == '\n'), None).0),
            b"TYPE" => Self::Type(name, MetricType::named(rest.trim_ascii())),
            b"EOF" => Self::End,
            _ => Self::Nothing,
        })
    }
}

fn sample(text: &[u8]) -> Result<Sample<'_>, Problem> {
    let (name, mut rest) = split_name(text);
    if name.first().is_none_or(u8::is_ascii_digit) {
        return Err("expected a metric's name");
    }
    let mut labels = Labels::new();
    if let Some(inside) = rest.strip_prefix(b"{") {
        (labels, rest) = read_labels(inside)?;
    }
    // What follows a `#` is an exemplar.
    let words = rest.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let mut numbers = words.take_while(|word| !word.starts_with(b"#")).map(number);
    let value = numbers.next().flatten().ok_or("expected a number as the value")?;
    let time =
        numbers.next().map(|time| time.map(timestamp).ok_or("expected a number as the time")).transpose()?;
    match numbers.next() {
        None => Ok(Sample { name, labels, value, time }),
        Some(_) => Err("expected nothing after the value and the time"),
    }
}

fn read_labels(mut rest: &[u8]) -> Result<(Labels, &[u8]), Problem> {
    const FORM: Problem = r#"expected labels as {name="value",...}"#;
    let mut labels = Labels::new();
    loop {
        let (name, after) = split_name(rest);
        if name.is_empty() {
            labels.sort();
            return Ok((labels, after.strip_prefix(b"}").ok_or(FORM)?));
        }
        let quoted = after.strip_prefix(b"=").and_then(|after| after.trim_ascii_start().strip_prefix(b"\""));
        let (value, after) = unescape(quoted.ok_or(FORM)?, Some(b'"'));
        let after = after.ok_or(FORM)?.trim_ascii_start();
        rest = after.strip_prefix(b",").unwrap_or(after);
        // To Prometheus an empty label is no label.
        if !value.is_empty() {
            labels.push((name.to_vec(), value));
        }
    }
}

/// A name, and what follows the blanks after it.
fn split_name(text: &[u8]) -> (&[u8], &[u8]) {
    // A page copied from a browser has no-break spaces.
    let text = text.trim_start_with(char::is_whitespace);
    let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_:.".contains(byte)).count();
    let (name, rest) = text.split_at(length);
    (name, rest.trim_start_with(char::is_whitespace))
}

/// The text up to `closing`, and what follows that if it is there.
fn unescape(text: &[u8], closing: Option<u8>) -> (Vec<u8>, Option<&[u8]>) {
    let (mut bytes, mut plain) = (text.iter(), Vec::new());
    while let Some(&byte) = bytes.next() {
        match byte {
            b'\\' => match bytes.next() {
                Some(b'n') => plain.push(b'\n'),
                Some(&escaped @ (b'\\' | b'"')) => plain.push(escaped),
                other => plain.extend([b'\\'].iter().chain(other)),
            },
            _ if Some(byte) == closing => return (plain, Some(bytes.as_slice())),
            _ => plain.push(byte),
        }
    }
    (plain, None)
}

pub fn number(text: &[u8]) -> Option<f64> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// Prometheus counts milliseconds and OpenMetrics seconds. 10^11 of the one is 1973, and of the other 5138.
pub fn timestamp(number: f64) -> Timestamp {
    let microseconds = if number < 1e11 { number * 1e6 } else { number * 1e3 };
    Timestamp((microseconds.round() as u64).saturating_mul(1000))
}
