//! Keeps what an engineer needs of an error, and none of its message: the types of the exception and of its
//! causes, an HTTP status, and the frames of a stack of Python, JavaScript, Java, Go or .NET.
//!
//! A message can hold any text, so a line stays only if the whole of it has a runtime's form.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::vocabulary::is_one_of;
use crate::otlp::{Event, Text};

const PYTHON_FRAME: &str = r#"(?x-u) ^ File\x20"[^"]+",\x20line\x20\d+ (?:,\x20in\x20[\w.<>]+)? $"#;

const OTHER_FRAME: &str = r#"(?x-u) ^(?:
    # JavaScript, with a function and without, and as Firefox and Safari have it.
      at\x20 (?:(?:async|new)\x20)? [\w$.<>\[\]\#/]+ (?:\x20\[as\x20[\w$]+\])? \x20
        \( (?: (?:[A-Z]:\\[^:]+ | /[^:]+ | \S+) :\d+:\d+ | <anonymous> | native | index\x20\d+ ) \) (?:\x20\{)?
    | at\x20 (?:async\x20)? \S*[/\\.>]\S* :\d+:\d+ (?:\x20\{)?
    | [\w$.<>/*]* @ \S*/\S+ :\d+:\d+
    # Java.
    | at\x20 [\w$/@\-]+ \. [\w$.<>/@\-]+ \( (?: [\w$\-]+\.\w+(?::\d+)? | Native\x20Method | Unknown\x20Source(?::\d+)? ) \)
        (?:\x20~?\[\S+\])?
    # .NET.
    | at\x20 [\w`+<>]+ \. [\w`+<>.|\[\],$]+ \( (?: [A-Z][\w`.\[\]<>&*?,]*\x20\w+ (?:,\x20[A-Z][\w`.\[\]<>&*?,]*\x20\w+)* )? \)
        (?:\+\w+\(\))? (?:\x20in\x20 (?:[A-Z]:)? [^:]+ :line\x20\d+)?
    # What runtimes write between frames.
    | Traceback\x20\(most\x20recent\x20call\x20last\): | Exception\x20Group\x20Traceback\x20\(most\x20recent\x20call\x20last\):
    | During\x20handling\x20of\x20the\x20above\x20exception,\x20another\x20exception\x20occurred:
    | The\x20above\x20exception\x20was\x20the\x20direct\x20cause\x20of\x20the\x20following\x20exception:
    | \[Previous\x20line\x20repeated\x20\d+\x20more\x20times?\]
    | \.\.\.\x20\d+\x20(?:more|common\x20frames\x20omitted)
    | ---\x20End\x20of\x20(?:inner\x20exception\x20stack\x20trace|stack\x20trace\x20from\x20previous\x20location)
        (?:\x20where\x20exception\x20was\x20thrown)? \x20---
    | goroutine\x20\d+\x20\[[a-zA-Z\x20]{1,24}(?:,\x20\d+\x20minutes)?\]:
    )$"#;

/// Go gives a frame two lines: the function, and under it the place.
const GO_PLACE: &str =
    r"(?x-u) ^ \S+\.(?:go|s) :\d+ (?:\x20\+0x[0-9a-f]+)? (?:\x20(?:fp|sp|pc)=0x[0-9a-f]+)* $";
const GO_FUNCTION: &str = r"(?x-u)
    ^( panic | (?:created\x20by\x20)? [\w./\-%]+ \. (?:\(\*?[\w.\[\]]+\)\.)? [\w.\[\]\-]+ )
    (?: \( [0-9a-fx{},.?_\x20]* \) | \x20in\x20goroutine\x20\d+ )? $";

/// The start of a line that may name a type: what introduces it, and the name.
const HEADING: &str = r#"(?x-u)
    ^( Caused\x20by:\x20 | Suppressed:\x20 | --->\x20(?:\(Inner\x20Exception\x20\#\d+\)\x20)? | \[cause\]:\x20 )?
    (?: Exception\x20in\x20thread\x20"[^"]*"\x20 | Unhandled\x20exception\.\x20 | Uncaught\x20 | <class\x20'
      | An\x20error\x20occurred\x20\( )?
    ( [A-Za-z_][\w$]* (?:\.(?:<locals>|[\w$]+))* ) (?: $ | [:()'] | \x20[\[(] | \x20---> )"#;

/// .NET Framework names a cause in the middle of a line.
const INNER_EXCEPTION: &str = r"(?-u) ---> ((?:\w+\.)+\w*Exception)\b";

const STATUS: &str = r#"(?xi-u)
    (?: \b(?:error\x20code|status(?:[\x20_]?code)?|http(?:/[\d.]+)?|(?:http)?error|indicate\x20success) [\x20:='"(]{1,3}
      | ://\S+":\x20
      | ^ (?:[\w.]+:\x20)? ) ([45]\d\d) (?: $ | [\s,:;)'"] | \.\x20 | \.$ )"#;

/// A status further into a message may be part of what it quotes.
const MAX_STATUS_OFFSET: usize = 120;
const MAX_LINE_BYTES: usize = 600;

const TYPE_ENDINGS: [&str; 12] = [
    "Error",
    "Exception",
    "ExceptionGroup",
    "Warning",
    "Exit",
    "Interrupt",
    "Timeout",
    "Failure",
    "Fault",
    "Throwable",
    "Exceeded",
    "Exhausted",
];

struct Grammar {
    python_frame: Regex,
    other_frame: Regex,
    go_place: Regex,
    go_function: Regex,
    heading: Regex,
    inner_exception: Regex,
    status: Regex,
}

static GRAMMAR: LazyLock<Option<Grammar>> = LazyLock::new(|| {
    Some(Grammar {
        python_frame: Regex::new(PYTHON_FRAME).ok()?,
        other_frame: Regex::new(OTHER_FRAME).ok()?,
        go_place: Regex::new(GO_PLACE).ok()?,
        go_function: Regex::new(GO_FUNCTION).ok()?,
        heading: Regex::new(HEADING).ok()?,
        inner_exception: Regex::new(INNER_EXCEPTION).ok()?,
        status: Regex::new(STATUS).ok()?,
    })
});

/// Whether a span's event reports an error, by its name or by its level.
pub fn is_error_event(event: &Event<'_>) -> bool {
    let says_so = |word: Text<'_>| is_one_of(word, &["error", "exception", "fatal", "critical"]);
    let levels = ["event", "level", "log.level", "severity"].into_iter();
    says_so(event.name) || levels.filter_map(|key| event.attributes.get(key)?.as_text()).any(says_so)
}

/// What stays of an error's message or stack trace. It may be nothing.
pub fn without_message(text: &[u8]) -> Vec<u8> {
    let Some(grammar) = GRAMMAR.as_ref() else { return Vec::new() };
    let mut kept: Vec<Vec<u8>> = Vec::new();
    // The indentation of the Python frame above. Its source is indented more, and its exception less.
    let mut python_indent = None;
    let mut lines = text.lines().map(split_margin).enumerate().peekable();
    while let Some((number, (margin, line))) = lines.next() {
        let is_source = python_indent.is_some_and(|indent| margin.len() > indent);
        if is_source || line.is_empty() {
            continue;
        }
        let ends_python_stack = python_indent.take().is_some_and(|indent| margin.len() < indent);
        let is_short = line.len() <= MAX_LINE_BYTES;
        let above_place = lines.peek().is_some_and(|(_, (_, next))| grammar.go_place.is_match(next));
        let own = if is_short && grammar.python_frame.is_match(line) {
            python_indent = Some(margin.len());
            line.to_vec()
        } else if is_short && (grammar.other_frame.is_match(line) || grammar.go_place.is_match(line)) {
            line.to_vec()
        } else if let Some(function) = above_place.then(|| grammar.go_function.captures(line)).flatten() {
            function.get(1).map(|name| name.as_bytes().to_vec()).unwrap_or_default()
        } else {
            grammar.heading(line, number == 0, ends_python_stack)
        };
        if !own.is_empty() {
            kept.push([margin, &own].concat());
        }
    }
    kept.join(&b'\n')
}

/// Python draws bars in the margin of a group of exceptions.
fn split_margin(line: &[u8]) -> (&[u8], &[u8]) {
    let width = line.iter().take(80).take_while(|byte| b" \t|+".contains(byte)).count();
    let (margin, rest) = line.split_at(width);
    (margin, rest.trim_ascii_end())
}

impl Grammar {
    /// The types and the status in a line that is no frame.
    fn heading(&self, line: &[u8], is_first: bool, ends_python_stack: bool) -> Vec<u8> {
        let mut kept = Vec::new();
        if let Some(heading) = self.heading.captures(line) {
            let [lead, name] = [1, 2].map(|group| heading.get(group).map_or(&b""[..], |own| own.as_bytes()));
            let is_placed = is_first || !lead.is_empty();
            let is_qualified = name.find_iter(".").count() > 1;
            let class = name.rsplit(|&byte| byte == b'.').next().unwrap_or(name);
            let is_class = class.iter().find(|byte| **byte != b'_').is_some_and(u8::is_ascii_uppercase);
            let is_type = TYPE_ENDINGS.iter().any(|ending| name.ends_with_str(ending))
                || is_class && (ends_python_stack || is_placed && is_qualified)
                || is_first && name == b"panic";
            if is_type && name.len() <= MAX_LINE_BYTES {
                kept = [lead, name].concat();
            }
        }
        if kept.is_empty() && !is_first {
            return kept;
        }
        let front = line.get(..MAX_STATUS_OFFSET).unwrap_or(line);
        if let Some(status) = self.status.captures(front).and_then(|found| found.get(1)) {
            let lead: &[u8] = if kept.is_empty() { b"status " } else { b": status " };
            kept.extend([lead, status.as_bytes()].concat());
        }
        self.inner_exception.find_iter(line).for_each(|inner| kept.extend(inner.as_bytes()));
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lines that start with `-` go, and `«…»` goes from the others.
    fn assert_reduced(marked: &str) {
        let text = marked.lines().map(|line| line.strip_prefix('-').unwrap_or(line)).collect::<Vec<_>>();
        let kept = marked.lines().filter(|line| !line.starts_with('-')).collect::<Vec<_>>().join("\n");
        let kept = regex::Regex::new("«.*?»").unwrap().replace_all(&kept, "");
        let text = text.join("\n").replace(['«', '»'], "");
        assert_eq!(without_message(text.as_bytes()).as_bstr(), kept.as_bytes().as_bstr());
        assert_eq!(without_message(kept.as_bytes()).as_bstr(), kept.as_bytes().as_bstr());
    }

    #[test]
    fn python() {
        assert_reduced(
            r#"Traceback (most recent call last):
  File "C:\My App\ask.py", line 14, in <module>
-    ValueError("my secret")
-    ^^^^^^^^^^
agents.Refused«: my secret»
-Diagnosis: secret
-at the clinic (Room 12)
The above exception was the direct cause of the following exception:
  + Exception Group Traceback (most recent call last):
  |   File "/app/run.py", line 3, in main
-  |     ask("secret")
  | ExceptionGroup«: secret (1 sub-exception)»
    | openai.RateLimitError«: secret»"#,
        );
    }

    #[test]
    fn javascript() {
        assert_reduced(
            "AI_APICallError« [Error]: my secret»
-    at 10:30:45
    at async Object.doGenerate [as run] (file:///app/node_modules/ai/index.mjs:12:7)
    at new Client (/My App/client.js:3:1)
    at Array.map (<anonymous>)
    at async Promise.all (index 0)
    at node:internal/main/run_main_module:28:49 {
-  text: 'secret',
  [cause]: TypeError«: secret»
ask@https://example.com/app.js:1:20",
        );
    }

    #[test]
    fn java() {
        assert_reduced(
            "«Exception in thread \"main\" »com.acme.llm.Refused«: my secret»
\tat com.acme.Chat.lambda$ask$0(Chat.java:42) ~[app.jar:1.0]
\tat java.base/jdk.internal.reflect.Accessor.invoke0(Native Method)
-\tat home.today(my secret)
\tSuppressed: java.io.IOException«: secret»
Caused by: java.lang.IllegalStateException«: secret»
-Caused by: secret
\t... 12 more",
        );
    }

    #[test]
    fn go() {
        assert_reduced(
            "panic«: my secret»
-secret.txt
goroutine 1 [running]:
github.com/acme/llm.(*Client).Ask«(0xc000010000, {0x6b2f40?, 0x12})»
\t/app/llm/client.go:42 +0x1d
created by net/http.(*Server).Serve« in goroutine 1»
\t/usr/local/go/src/net/http/server.go:3285 +0x4b4",
        );
    }

    #[test]
    fn dotnet() {
        assert_reduced(
            r"System.AggregateException«: my secret» ---> System.IO.IOException«: secret»
 ---> System.Net.Http.HttpRequestException« (0x80004005): secret»
   at Acme.Chat.<AskAsync>d__4.MoveNext() in C:\My App\Chat.cs:line 42
   at Acme.Client`1.Send[T](String prompt, IList`1 tools)
-   at Dr.Roe(who saw me today)
   --- End of inner exception stack trace ---",
        );
    }

    #[test]
    fn a_message_leaves_its_type_and_status() {
        for (message, kept) in [
            ("RateLimitError: Error code: 429 - {'error': 'secret'}", "RateLimitError: status 429"),
            ("400 Invalid prompt: secret", "status 400"),
            (r#"POST "https://example.com/v1": 429 Too Many Requests secret"#, "status 429"),
            ("Response status code does not indicate success: 503 (secret).", "status 503"),
            ("googleapi: Error 429: secret", "status 429"),
            ("An error occurred (ThrottlingException) when calling: secret", "ThrottlingException"),
            ("BadRequestError('secret')", "BadRequestError"),
            ("Bob: my room is 404", ""),
            ("SECRET", ""),
        ] {
            assert_eq!(without_message(message.as_bytes()).as_bstr(), kept);
            assert_eq!(without_message(kept.as_bytes()).as_bstr(), kept);
        }
    }
}
