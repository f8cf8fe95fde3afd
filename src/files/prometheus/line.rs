//! One line of Prometheus's text format, or of OpenMetrics.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::Timestamp;
use crate::text::without_byte_order_mark;

pub enum Line<'a> {
    /// A blank line or a comment.
    Nothing,
    Help(MetricName<'a>, Vec<u8>),
    Type(MetricName<'a>, MetricType),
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

/// Also a label's name.
pub type MetricName<'a> = Cow<'a, [u8]>;

/// Sorted by name.
pub type SampleLabels = Vec<(Vec<u8>, Vec<u8>)>;

pub struct Sample<'a> {
    pub name: MetricName<'a>,
    pub labels: SampleLabels,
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
        let text = without_byte_order_mark(text).trim_ascii_start();
        let Some(comment) = text.strip_prefix(b"#") else {
            return if text.is_empty() { Ok(Self::Nothing) } else { sample(text).map(Self::Sample) };
        };
        let (keyword, rest) = split_word(comment);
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
    const NO_NAME: Problem = "expected a metric's name";
    let (word, mut rest) = split_word(text);
    if word.first().map_or(!rest.starts_with(b"{"), u8::is_ascii_digit) {
        return Err(NO_NAME);
    }
    let (mut name, mut labels) = (Cow::Borrowed(word), SampleLabels::new());
    if let Some(inside) = rest.strip_prefix(b"{") {
        (labels, rest) = read_labels(inside, &mut name)?;
    }
    if name.is_empty() {
        return Err(NO_NAME);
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

/// A metric's name that needs quotation marks stands among its labels, without a value.
fn read_labels<'a>(
    mut rest: &'a [u8],
    metric: &mut MetricName<'a>,
) -> Result<(SampleLabels, &'a [u8]), Problem> {
    const FORM: Problem = r#"expected labels as {name="value",...}"#;
    let mut labels = SampleLabels::new();
    loop {
        let (name, after) = split_name(rest);
        if name.is_empty() {
            labels.sort();
            return Ok((labels, after.strip_prefix(b"}").ok_or(FORM)?));
        }
        if metric.is_empty() && !after.starts_with(b"=") {
            (*metric, rest) = (name, after.strip_prefix(b",").unwrap_or(after));
            continue;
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

/// A name, which since Prometheus 3 may be any text in quotation marks, and what follows the blanks after it.
fn split_name(text: &[u8]) -> (MetricName<'_>, &[u8]) {
    let (word, rest) = split_word(text);
    match rest.strip_prefix(b"\"").filter(|_| word.is_empty()).map(|quoted| unescape(quoted, Some(b'"'))) {
        Some((name, Some(rest))) => (name.into(), rest.trim_start_with(char::is_whitespace)),
        _ => (word.into(), rest),
    }
}

fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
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
