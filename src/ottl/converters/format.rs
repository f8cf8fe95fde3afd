//! `Format`: the part of Go's `printf` that configs use.

use bstr::ByteSlice;

use crate::otlp::Value;
use crate::ottl::call::Arguments;
use crate::ottl::datum::Datum;
use crate::ottl::eval_context::EvalContext;
use crate::ottl::fault::{Fault, Outcome};
use crate::ottl::stringify;

pub fn format<'a>(arguments: &'a Arguments, cx: &EvalContext<'_, 'a>) -> Outcome<Datum<'a>> {
    let mut values = arguments.list(1, cx)?.into_iter();
    let template = arguments.text(0, cx)?.to_str_lossy();
    let (mut out, mut rest) = (String::new(), &*template);
    while let Some((before, after)) = rest.split_once('%') {
        out.push_str(before);
        let verb_at = after.find(|c: char| !matches!(c, '0'..='9' | '-' | '.')).ok_or_else(unsupported)?;
        let (modifiers, after) = after.split_at(verb_at);
        let (verb, after) = after.split_at_checked(1).ok_or_else(unsupported)?;
        let piece =
            if verb == "%" { verb.to_owned() } else { formatted(modifiers, verb, values.next().into())? };
        cx.store.allow(out.len() + piece.len())?;
        out.push_str(&piece);
        rest = after;
    }
    Ok(cx.store.text(out + rest)?.into())
}

/// `modifiers` is what stands between `%` and the verb, such as `-8` or `06.2`.
fn formatted(modifiers: &str, verb: &str, datum: Datum<'_>) -> Outcome<String> {
    let number = |digits: &str| {
        if digits.is_empty() {
            Ok(0)
        } else {
            digits.parse::<u8>().map(usize::from).map_err(|_| unsupported())
        }
    };
    let (padding, precision) = modifiers.split_once('.').map_or((modifiers, None), |(a, b)| (a, Some(b)));
    let (width, precision) = (number(padding.trim_start_matches('-'))?, precision.map(number).transpose()?);
    let pads_with_zeros = padding.starts_with('0');
    let text = match (verb, datum.value()?) {
        ("d", _) if pads_with_zeros => format!("{:0width$}", datum.int()?),
        ("d", _) => datum.int()?.to_string(),
        ("f", _) => format!(
            "{:01$.2$}",
            datum.number()?,
            if pads_with_zeros { width } else { 0 },
            precision.unwrap_or(6)
        ),
        ("s", _) => datum.text()?.chars().take(precision.unwrap_or(usize::MAX)).collect(),
        ("v", Value::Empty) => "<nil>".to_owned(),
        ("v", value) => stringify(value).to_str_lossy().into_owned(),
        _ => return Err(unsupported()),
    };
    Ok(if padding.starts_with('-') { format!("{text:<width$}") } else { format!("{text:>width$}") })
}

fn unsupported() -> Fault {
    Fault::new("the format has a verb other than %s, %d, %f and %v, or a width above 255")
}
