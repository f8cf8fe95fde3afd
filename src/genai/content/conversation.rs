//! Finds conversations in text, by their roles and contents.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::escapes::{Unescaped, unquoted};
use super::form::{is_blank, is_token};
use super::hint::NameWords;
use super::literal::{Part, Parts, Syntax};
use super::vocabulary::is_one_of;
use crate::otlp::MAX_DEPTH;

const ROLES: [&str; 10] =
    ["system", "user", "assistant", "developer", "tool", "function", "model", "human", "ai", "chatbot"];

/// The roles that only a conversation has. An application's users are `user` too.
const SURE_ROLES: [&str; 5] = ["assistant", "human", "ai", "gpt", "chatbot"];

/// Text without one of these holds no conversation, and is read no further.
const SIGN: &str = r#"(?xi-u)
    (?:role|source|speaker|sender|author|from) [\\"']* \x20? (?:=>|[:=]) \s? [\\"'<]* (?:\w+\.)? (?:system|user|assistant|developer|tool|function|model|human|ai|chatbot)\b
    | role (?: [\\"']* \x20? [:=] \s? \{ | & | %2[27] )
    | type [\\"']* \x20? [:=] \x20? [\\"']* (?:human|ai)\b
    | (?:parts|delta) [\\"']* \s? [:=]? [\s\[]* \{ [\s\\"']* (?:text|content|type [\\"':\s]+ text)
    | message(?:chunk)? \x20? [({]
    | (?:human|assistant) [\\"']* [:,]
    | <\| | <start_of_turn> | \[INST\] | \#\x20instruction:"#;

/// A turn of a transcript, of a list of pairs, or of a chat template.
const TURN: &str = r#"(?xi-u)
    (?:\b|\\n) (?<speaker>system|user|human|assistant|ai) (?: :\x20 | \\?["'],\x20?\\?["'] )
    | (?: <\|im_start\|> | <\|start_header_id\|> | <\|start\|> | <start_of_turn> | <\| ) (?:system|user)
    | <message \x20 role= \\?["'] (?:system|user|assistant)
    | \[INST\] \x20 [\w<] | \#{3} \x20 instruction:"#;

static SIGN_REGEX: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(SIGN).ok());
static TURN_REGEX: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(TURN).ok());

/// `role=ai,text=x`.
const MIN_BYTES: usize = 14;

/// How often a conversation may have been quoted.
const MAX_QUOTING: u8 = 4;

pub fn is_role(text: &[u8]) -> bool {
    // As in Python's `MessageRole.USER`.
    is_one_of(text.rsplit(|&byte| byte == b'.').next().unwrap_or(text), &ROLES)
}

/// Where the conversations are: lists of messages, single messages, and the system prompts beside them.
pub fn find_conversations(text: &[u8]) -> Vec<Range<usize>> {
    find(text, 0)
}

fn find(text: &[u8], quoting: u8) -> Vec<Range<usize>> {
    let has_sign = || SIGN_REGEX.as_ref().is_some_and(|sign| sign.is_match(text));
    if text.len() < MIN_BYTES || is_token(text) || !has_sign() {
        return Vec::new();
    }
    let mut reader = MessageReader { text, quoting, open: vec![Bracket::default()], found: Vec::new() };
    let mut before = None;
    for part in Parts::new(text) {
        reader.read(&part, before.as_ref());
        before = Some(part);
    }
    while !reader.open.is_empty() {
        reader.close(text.len());
    }
    let mut found = reader.found;
    let is_new = |start: &usize| !found.iter().any(|range| range.contains(start));
    let transcript = start_of_transcript(text).filter(is_new);
    found.extend(transcript.map(|start| start..text.len()));
    if found.is_empty()
        && quoting < MAX_QUOTING
        && let Some(plain) = Unescaped::from_web(text)
    {
        found.extend(find(&plain.text, quoting + 1).iter().map(|range| plain.in_source(range)));
    }
    found
}

/// A transcript has no end that can be told from its text. One speaker is not enough: logs say `user: ann`.
fn start_of_transcript(text: &[u8]) -> Option<usize> {
    let (mut start, mut speakers) = (None, Vec::new());
    for turn in TURN_REGEX.as_ref()?.captures_iter(text) {
        let Some(speaker) = turn.name("speaker") else { return Some(turn.get_match().start()) };
        let first = *start.get_or_insert(speaker.start());
        let speaker = speaker.as_bytes().to_ascii_lowercase();
        if !speakers.contains(&speaker) {
            speakers.push(speaker);
        }
        let spoke = |name: &str| speakers.iter().any(|own| own == name.as_bytes());
        if speakers.len() > 1 && (spoke("human") || spoke("assistant")) {
            return Some(first);
        }
    }
    None
}

/// What has been seen since a bracket opened. The text as a whole counts as one too.
#[derive(Default)]
struct Bracket {
    start: usize,
    is_list: bool,
    /// It is the value of a field such as `system`.
    is_request_part: bool,
    /// It stands in `parts` or `delta`, where text needs no role.
    is_piece: bool,
    /// It is the value of `role`, which some libraries wrap in an object.
    is_role: bool,
    /// It stands in `items`, which is a message's content only if there is text in it.
    is_items: bool,
    has_role: bool,
    has_sure_role: bool,
    has_content: bool,
    has_text: bool,
    /// The content has no quotation marks, so a bracket in it may pass for its end.
    is_open_ended: bool,
    holds_message: bool,
    /// The values that go if this turns out to be a request.
    request_parts: Vec<Range<usize>>,
    /// The value of `message`. That is usually a log line's own, but it is the newest turn if the messages
    /// beside it have their text under that name too.
    message_field: Option<Range<usize>>,
    turns_have_message_field: bool,
}

struct MessageReader<'t> {
    text: &'t [u8],
    quoting: u8,
    open: Vec<Bracket>,
    found: Vec<Range<usize>>,
}

impl MessageReader<'_> {
    fn read(&mut self, part: &Part<'_>, before: Option<&Part<'_>>) {
        if part.syntax == Syntax::Close {
            if self.open.len() > 1 {
                self.close(part.range.end);
            }
            return;
        }
        let Some(bracket) = self.open.last_mut() else { return };
        let (is_request_part, is_among_pieces, is_among_items) = (
            bracket.read_field(part),
            bracket.is_piece && bracket.is_list,
            bracket.is_items && bracket.is_list,
        );
        match part.syntax {
            Syntax::Open if self.open.len() <= MAX_DEPTH => {
                let has_role =
                    before.is_some_and(|name| name.syntax == Syntax::Bare && is_message_type(name.text));
                let (start, is_list) = (part.range.start, part.text == b"[");
                let name = before.filter(|_| part.field.is_empty()).map_or(part.field, |name| name.text);
                let is_piece = is_one_of(name, &["parts", "delta"]) || is_among_pieces;
                let bracket =
                    Bracket { start, is_list, is_request_part, is_piece, has_role, ..Bracket::default() };
                let is_role = !is_list && is_one_of(part.field, &["role"]);
                let is_items = is_one_of(part.field, &["items"]) || is_among_items;
                self.open.push(Bracket { has_sure_role: has_role, is_role, is_items, ..bracket });
            }
            Syntax::Quoted
                if self.quoting < MAX_QUOTING && !find(&unquoted(part.text), self.quoting + 1).is_empty() =>
            {
                self.found.push(part.range.clone());
            }
            _ => {}
        }
    }

    fn close(&mut self, end: usize) {
        let Some(bracket) = self.open.pop() else { return };
        let in_list = self.open.last().is_some_and(|outer| outer.is_list);
        let is_message = bracket.has_role
            && (bracket.has_content || bracket.has_text && (bracket.has_sure_role || in_list))
            || bracket.is_piece && (bracket.has_content || bracket.has_text);
        let is_conversation = is_message || bracket.is_list && bracket.holds_message;
        if is_message && bracket.is_open_ended {
            let start = bracket.request_parts.first().map_or(bracket.start, |content| content.start);
            self.found.push(start..self.text.len());
        }
        match self.open.last_mut() {
            Some(outer) if bracket.is_role => {
                outer.has_role |= bracket.has_role;
                outer.has_sure_role |= bracket.has_sure_role;
            }
            Some(outer) if is_conversation => {
                outer.holds_message = true;
                outer.turns_have_message_field |=
                    bracket.turns_have_message_field || bracket.message_field.is_some();
                self.found.push(bracket.start..end);
                return;
            }
            Some(outer) if bracket.is_request_part => outer.request_parts.push(bracket.start..end),
            Some(outer) if bracket.is_items => {
                outer.has_content |= bracket.has_content || bracket.has_text;
            }
            _ => {}
        }
        if is_message || bracket.holds_message {
            self.found.extend(bracket.request_parts);
            self.found.extend(bracket.message_field.filter(|_| bracket.turns_have_message_field));
        }
    }
}

impl Bracket {
    /// Says whether the field is one that goes with a conversation.
    fn read_field(&mut self, part: &Part<'_>) -> bool {
        let field = part.field.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
        if field.is_empty() || is_blank(part.text) {
            return false;
        }
        let is_speaker = is_one_of(field, &["source", "speaker", "sender", "author"])
            && is_one_of(part.text, &["user", "assistant"]);
        let is_typed = is_one_of(field, &["type", "from"]) && is_one_of(part.text, &["human", "ai", "gpt"]);
        let names_role = is_one_of(field, &["role"]) || self.is_role && is_one_of(field, &["label", "value"]);
        if is_typed || names_role && is_role(part.text) || is_speaker {
            self.has_role = true;
            self.has_sure_role |= is_one_of(part.text, &SURE_ROLES);
        }
        if field == b"message" && part.syntax == Syntax::Quoted {
            self.message_field = Some(part.range.clone());
        }
        let is_content =
            is_one_of(field, &["content", "contents", "parts", "blocks", "tool_calls", "toolCalls"]);
        let is_text = is_one_of(field, &["text", "message"]) || self.has_sure_role && field == b"value";
        self.has_content |= is_content;
        self.has_text |= is_text;
        self.is_open_ended |= (is_content || is_text) && part.syntax == Syntax::Bare;
        let is_request_part = is_text && self.has_sure_role || NameWords::of(field).is_request_part();
        if is_request_part && part.syntax != Syntax::Open {
            self.request_parts.push(part.range.clone());
        }
        is_request_part
    }
}

/// Such as LangChain's `HumanMessage`.
fn is_message_type(words: &[u8]) -> bool {
    let name = words.rsplit(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default();
    name.split_once_str("Message").is_some_and(|(role, rest)| is_one_of(role, &ROLES) && rest.len() <= 5)
}

#[cfg(test)]
mod tests {
    use super::super::escapes::replace;
    use super::*;

    fn without(text: &str) -> String {
        let found = find_conversations(text.as_bytes()).into_iter().map(|range| (range, "#")).collect();
        replace(text.as_bytes(), found).map_or(text.to_owned(), |rest| rest.as_bstr().to_string())
    }

    #[test]
    fn a_conversation_goes_and_the_words_around_it_stay() {
        for (text, rest) in [
            ("can't send [{'role': 'user', 'content': 'a ] b'}] to m", "can't send # to m"),
            (
                r#"{"msg":"sent","messages":[{"content":"x","role":"user"}],"n":1}"#,
                r##"{"msg":"sent","messages":#,"n":1}"##,
            ),
            (
                "{'system': 'x', 'messages': [{'role': 'user', 'content': 'x'}]}",
                "{'system': '#', 'messages': #}",
            ),
            (r#"{"body":"[{\"role\":\"user\",\"content\":\"x\"}]","n":1}"#, r##"{"body":"#","n":1}"##),
            ("got { role: 'model', parts: [ { text: 'x' } ] } in 2 s", "got # in 2 s"),
            ("state [HumanMessage(content='x'), AIMessage(content='y')] saved", "state # saved"),
            ("Msg(role=<MessageRole.USER: 'user'>, content='x') ok", "Msg# ok"),
            ("sending [{Role:user Content:a } b ] c}]", "sending #"),
            (r#"role=user content="x y" took=2"#, r##"role=user content="#" took=2"##),
            ("cut [{'role': 'user', 'content': 'x y", "cut #"),
            ("got [{'source': 'user', 'content': 'x'}]", "got #"),
            ("[ChatMessage(role=<MessageRole.USER: 'user'>, blocks=[TextBlock(text='x')])]", "#"),
            (r#"{"contents":[{"parts":[{"text":"x"}]}],"n":1}"#, r##"{"contents":[{"parts":#}],"n":1}"##),
            ("role: \"user\"\nparts {\n  text: \"x\"\n}", "role: \"user\"\nparts #"),
            (r#"data: {"choices":[{"delta":{"content":"x"}}]}"#, r##"data: {"choices":[{"delta":#}]}"##),
            (r#"got [{"from":"human","value":"x"},{"from":"gpt","value":"y"}]"#, "got #"),
            ("prompt was Human: x\nAI: y", "prompt was #"),
            ("prompt <|im_start|>user\nx<|im_end|>", "prompt #"),
            ("prompt ### Instruction:\nx\n### Response:", "prompt #"),
            (r#"rendered <message role="user">x</message>"#, "rendered #"),
            (r#"history [{"Role":{"Label":"user"},"Items":[{"Text":"x"}]}] saved"#, "history # saved"),
            ("got [{&quot;content&quot;:&quot;x&quot;,&quot;role&quot;:&quot;user&quot;}] ok", "got # ok"),
            ("got [{&#39;role&#39;: &#39;user&#39;, &#39;content&#39;: &#39;x&#39;}] ok", "got # ok"),
            (
                "GET /ask?m=%5B%7B%22role%22%3A%22user%22%2C%22content%22%3A%22x%22%7D%5D 200",
                "GET /ask?m=# 200",
            ),
            (
                "{'message': 'x', 'chat_history': [{'role': 'USER', 'message': 'y'}]}",
                "{'message': '#', 'chat_history': #}",
            ),
            ("{'message': 'sent', 'to': [{'role': 'user', 'content': 'y'}]}", "{'message': 'sent', 'to': #}"),
        ] {
            assert_eq!(without(text), rest);
        }
    }

    #[test]
    fn an_application_s_roles_are_no_conversation() {
        for text in [
            "granted role=user to ann, content_type=json",
            r#"{"role": "user", "message": "logged in"}"#,
            r#"{"role": "admin", "content": "page 7"}"#,
            r#"{"role": "user", "items": [{"sku": "A1", "count": 2}]}"#,
            "GET /users?sort=role&text=%22ann%22",
            "user: ann system: linux",
            "failed in sendMessage(content) for assistant: 7",
        ] {
            assert_eq!(without(text), text);
        }
    }
}
