//! Values as text, spelt as the Collector spells them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;

use crate::otlp::Value;

/// A string is itself, the empty value is empty, bytes are base64, and the rest is JSON.
pub fn stringify(value: Value<'_>) -> Cow<'_, [u8]> {
    match value {
        Value::Str(text) => Cow::Borrowed(text),
        Value::Empty => Cow::Borrowed(&[]),
        Value::Bytes(bytes) => Cow::Owned(BASE64_STANDARD.encode(bytes).into()),
        _ => {
            let mut json = String::new();
            write_json(value, &mut json);
            Cow::Owned(json.into())
        }
    }
}

/// Go sorts a map's keys, and writes a whole double without a fraction.
fn write_json(value: Value<'_>, out: &mut String) {
    match value {
        Value::Empty => out.push_str("null"),
        Value::Bool(bool) => out.push_str(&bool.to_string()),
        Value::Int(int) => out.push_str(&int.to_string()),
        Value::Double(double) => out.push_str(&match double.abs() {
            f64::INFINITY => double.to_string().replace("inf", "Infinity"),
            1e21.. => format!("{double:e}").replace('e', "e+"),
            0.0 | 1e-6.. => double.to_string(),
            _ => format!("{double:e}"),
        }),
        Value::Str(_) | Value::Bytes(_) => {
            out.push_str(&serde_json::Value::from(stringify(value).to_str_lossy()).to_string());
        }
        Value::Array(array) => write_list(['[', ']'], array.iter(), out, write_json),
        Value::Map(map) => {
            write_list(['{', '}'], map.iter().collect::<BTreeMap<_, _>>(), out, |(key, value), out| {
                write_json(Value::Str(key), out);
                out.push(':');
                write_json(value, out);
            });
        }
    }
}

fn write_list<T>(
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut String,
    write: impl Fn(T, &mut String),
) {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        out.extend((index > 0).then_some(','));
        write(item, out);
    }
    out.push(close);
}
