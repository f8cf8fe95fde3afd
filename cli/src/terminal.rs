//! Words, numbers and colours for people. Colour is dropped where the stream is not a terminal.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use spansieve::{Severity, Warning};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
const NOTE: Style = AnsiColor::Cyan.on_default().bold();

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn say(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn print_error(message: impl Display) {
    say(format_args!("{ERROR}error{ERROR:#}: {}", plain(message)));
}

/// Its lines, each ending in a newline.
pub fn warning_text(warning: &Warning) -> String {
    let (style, word) = match warning.severity {
        Severity::Warning => (WARNING, "warning"),
        Severity::Note => (NOTE, "note"),
        Severity::Cleared => (GOOD, "cleared"),
    };
    let mut lines = warning.message.lines().map(plain);
    let emphasis = if warning.severity == Severity::Warning { STRONG } else { PLAIN };
    let headline = lines.next().unwrap_or_default();
    let mut text = format!("{style}{word}[{}]{style:#}: {emphasis}{headline}{emphasis:#}\n", warning.code);
    for line in lines {
        text += &match line.strip_prefix("help: ") {
            Some(advice) => format!("  {NOTE}help{NOTE:#}: {advice}\n"),
            None => format!("  {line}\n"),
        };
    }
    text
}

/// A user's text with its control characters escaped, so that it cannot drive the terminal.
pub fn plain(text: impl Display) -> String {
    let mut shown = String::new();
    for c in text.to_string().chars() {
        if c.is_control() { shown.extend(c.escape_debug()) } else { shown.push(c) }
    }
    shown
}

/// A whole number, with commas between the thousands.
pub fn count(number: f64) -> String {
    indicatif::HumanCount(number.round() as u64).to_string()
}

/// `1 batch`, `1,300 batches`.
pub fn counted(number: f64, one: &str, many: &str) -> String {
    format!("{} {}", count(number), if number == 1.0 { one } else { many })
}

/// A share that reads as 0% or 100% only when it is exactly that.
pub fn percent(part: f64, whole: f64) -> String {
    if part <= 0.0 || whole <= 0.0 {
        return "0%".to_owned();
    }
    match 100.0 * part / whole {
        100.0.. => "100%".to_owned(),
        99.9.. => "99.9%".to_owned(),
        ..0.1 => "<0.1%".to_owned(),
        share => format!("{share:.1}%"),
    }
}
