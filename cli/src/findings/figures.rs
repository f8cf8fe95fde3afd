//! How the fields of the findings are written. A figure that is not known is a dash, never 0.

use serde_json::Value;

use crate::terminal;

fn figure(value: &Value, write: impl Fn(f64) -> String) -> String {
    value.as_f64().map_or_else(|| "-".to_owned(), write)
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn count(value: &Value) -> String {
    figure(value, terminal::count)
}

pub fn amount(value: &Value) -> String {
    figure(value, |amount| match amount.abs() {
        1000.0.. => format!("{amount:.0}"),
        0.1.. | 0.0 => format!("{amount:.2}"),
        0.001.. => format!("{amount:.3}"),
        _ => format!("{amount:.0e}"),
    })
}

pub fn seconds(value: &Value) -> String {
    figure(value, |seconds| match seconds {
        0.1.. | 0.0 => format!("{seconds:.2} s"),
        0.001.. => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{:.2} ms", seconds * 1e3),
    })
}

pub fn share(value: &Value) -> String {
    figure(value, |share| terminal::percent(share, 1.0))
}

pub fn dollars(value: &Value) -> String {
    figure(value, |cost| match cost {
        1.0.. | 0.0 => format!("${cost:.2}"),
        0.000_001.. => format!("${cost:.6}"),
        _ => "<$0.000001".to_owned(),
    })
}

/// Seconds since the epoch.
pub fn time(value: &Value) -> String {
    let time = |seconds| std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds as u64);
    figure(value, |seconds| humantime::format_rfc3339_seconds(time(seconds)).to_string())
}

/// `stop 12, length 2`.
pub fn tallies(value: &Value) -> String {
    let tallies = list(value).iter().map(|row| format!("{} {}", text(&row["name"]), count(&row["count"])));
    tallies.collect::<Vec<_>>().join(", ")
}
