//! Finds credentials in text: by their issuers' prefixes, or by the name that they stand under.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;
use regex_automata::meta;
use regex_automata::util::syntax;

use super::form::{is_blank, is_switch, is_token};
use super::hint::NameWords;
use super::literal::string_length;
use super::vocabulary::is_one_of;

/// Providers' errors show a key with stars in its middle.
const PREFIXED: &str = r"(?x-u)
    \b(?: (?:sk|csk|pk-lf|xai|pplx|nvapi|tvly|pypi|glpat|xox[abprs]) - [\w*\-]{16,}
        | (?:[sr]k_live|[sr]k_test|sk|gsk|pcsk|hf|r8|fw|npm|gh[pousr]|github_pat|lsv2|pylf) _ \w{16,}
        | (?:AIza|ya29\.|ABSK) [\w\-]{30,}
        | A[KS]IA [A-Z0-9]{16}
        | eyJ [\w\-]{16,} \. [\w.\-]*
        | [Bb]earer \x20 [\w.~+/\-]{20,} =* )
    | -----BEGIN [A-Z\x20]* PRIVATE\x20KEY----- [^\-]*";

/// The end of a name that may be a credential's, and what leads to its value. Or a place that says the same:
/// a URL's password or token, a webhook's path, and what follows curl's user. A password may be base64 with a
/// slash in it, if it does not start as a port and a path do.
const NAMED: &str = r#"(?xi-u)
    (?:keys?|token|secret|passw(?:or)?d|passphrase|pwd|authorization|auth|cookies?|credentials?|jwt|sig|signature)
    (?: ["']? [\x20\t]{0,8} (?:=>|[:=]) [\x20\t]{0,8} | ["'],\x20? | %3D | > | \x20 )
    | :// (?: [^\s/@:"'\[]* : (?: [^\s/"']+ | \d* [a-z+] [\w+/=]* ) | [\w\-]+ ) @
    | \.com/ (?: services/T | api/webhooks/ ) \w+ /
    | \x20 (?:-u|--user) \x20 ["']? [\w.@\-]+ :"#;

/// In WebAssembly, a search for its many prefixes first is slower than the automaton alone.
static PREFIXED_REGEX: LazyLock<Option<meta::Regex>> = LazyLock::new(|| {
    let config = meta::Config::new().auto_prefilter(false).utf8_empty(false);
    meta::Builder::new().configure(config).syntax(syntax::Config::new().utf8(false)).build(PREFIXED).ok()
});
static NAMED_REGEX: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(NAMED).ok());

/// `hf_` and 16 more.
const MIN_PREFIXED_BYTES: usize = 19;

/// Under a bare `key` or `token`, a shorter value is a word, as in `?key=colour`.
const MIN_BARE_BYTES: usize = 8;

const MAX_NAME_BYTES: usize = 64;
const MAX_COMMAND_BYTES: usize = 512;

/// Whether an issuer's prefix may start a key in this text. In an id or a label, no other credential is found.
#[inline]
pub fn may_have_prefixed_key(text: &[u8]) -> bool {
    text.len() >= MIN_PREFIXED_BYTES && PREFIXED_REGEX.as_ref().is_some_and(|keys| keys.is_match(text))
}

/// Where the credentials are.
pub fn find_credentials(text: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if let Some(prefixed) = (text.len() >= MIN_PREFIXED_BYTES).then(|| PREFIXED_REGEX.as_ref()).flatten() {
        found.extend(
            prefixed
                .find_iter(text)
                .map(|key| key.range())
                .filter(|key| text.get(key.clone()).is_some_and(is_random)),
        );
    }
    if let Some(named) = (!is_token(text)).then(|| NAMED_REGEX.as_ref()).flatten() {
        let mut from = 0;
        while let Some(lead) = named.find_at(text, from) {
            let (value, is_credential) = value_after(text, lead.range()).unwrap_or((lead.range(), false));
            from = value.end.max(lead.end());
            found.extend(is_credential.then_some(value));
        }
    }
    found
}

/// Whether the next argument of a command is a credential.
pub fn is_credential_flag(argument: &[u8]) -> bool {
    argument.starts_with(b"-") && is_token(argument) && NameWords::of(argument).is_credential(true)
}

/// Tells a key from a name that starts as keys do, such as `hf_hub_download_to_cache`.
fn is_random(key: &[u8]) -> bool {
    let has_long_run = key.split(|byte| b"-_ ".contains(byte)).any(|run| run.len() >= 16);
    has_long_run || key.iter().any(u8::is_ascii_digit) && key.iter().any(u8::is_ascii_uppercase)
}

/// The value that a match of [`NAMED`] leads to, if the name is a credential's, and whether it is a secret.
fn value_after(text: &[u8], lead: Range<usize>) -> Option<(Range<usize>, bool)> {
    let matched = text.get(lead.clone())?;
    if !matched.first()?.is_ascii_alphabetic() {
        return Some((value_by_place(text, lead)?, true));
    }
    let name_end = lead.start + matched.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let (before, name) = split_name(text.get(..name_end)?);
    let separator = text.get(name_end..lead.end)?;
    let is_flag = name.starts_with(b"-");
    let is_listed = separator.contains(&b',');
    // A space leads to a value only after a flag, and a comma only after a flag or in a pair of a header.
    let is_pair = is_listed && opens_pair(before);
    let is_tag = before.ends_with(b"<");
    if (separator == b" " || is_listed) && !is_flag && !is_pair || separator == b">" && !is_tag {
        return None;
    }
    let in_query = separator == b"=" && matches!(before, [] | [.., b'?' | b'&' | b';']);
    let is_header = name.get(..2).is_some_and(|start| is_one_of(start, &["x-"]));
    let words = NameWords::of(name);
    let is_certain = words.is_credential(false) || is_spaced_name(before, name);
    if !is_certain && !((in_query || is_flag || is_header) && words.is_credential(true)) {
        return None;
    }
    let (value, is_quoted) = extent(text, lead.end, name)?;
    let secret = text.get(value.clone())?;
    // As in "Invalid password: must be longer".
    let is_prose = !is_quoted
        && separator.starts_with(b":")
        && secret.iter().all(u8::is_ascii_alphabetic)
        && secret.len() < 16
        && text.get(value.end) == Some(&b' ');
    // As in SQL, in a shell, or where a flag has no value.
    let is_placeholder = !is_quoted
        && !in_query
        && matches!(secret, [b'?' | b'$' | b':' | b'%' | b'@' | b'=' | b'-', rest @ ..] if is_token(rest));
    let is_state =
        is_one_of(secret, &["missing", "present", "valid", "invalid", "expired", "accepted", "required"]);
    let is_harmless =
        is_state || is_blank(secret) || is_switch(secret) || secret.iter().all(|byte| *byte == b'*');
    let is_long_enough = is_certain || is_flag || secret.len() >= MIN_BARE_BYTES;
    Some((value, is_long_enough && !is_prose && !is_placeholder && !is_harmless))
}

/// The credential that a match of [`NAMED`] shows without a name.
fn value_by_place(text: &[u8], lead: Range<usize>) -> Option<Range<usize>> {
    let before = text.get(lead.start.saturating_sub(MAX_COMMAND_BYTES)..lead.start)?;
    let is_next = match text.get(lead.clone())? {
        [b':', _, _, user @ .., b'@'] => {
            let password = user.find_byte(b':').map(|colon| colon + 1);
            return Some(lead.start + 3 + password.or(is_random(user).then_some(0))?..lead.end - 1);
        }
        [b'.', ..] => ["hooks.slack", "discord", "discordapp"].iter().any(|host| before.ends_with_str(host)),
        _ => before.contains_str("curl"),
    };
    let (value, _) = extent(text, lead.end, b"")?;
    (is_next && !value.is_empty()).then_some(value)
}

/// Whether the text ends where the name in a tuple starts, or that in a list of lists.
fn opens_pair(before: &[u8]) -> bool {
    match before {
        [.., b'(', _] | [.., b'(', b'b', _] => true,
        [earlier @ .., b'[', _] => matches!(earlier.trim_ascii_end(), [.., b'[' | b',']),
        _ => false,
    }
}

/// Parts the name at the end of the text from what comes before it.
fn split_name(text: &[u8]) -> (&[u8], &[u8]) {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let length = text.iter().rev().take(MAX_NAME_BYTES).take_while(is_in_name).count();
    text.split_at(text.len() - length)
}

/// As in `API key: …`.
fn is_spaced_name(before: &[u8], name: &[u8]) -> bool {
    before.strip_suffix(b" ").is_some_and(|before| {
        is_one_of(name, &["key", "token"])
            && NameWords::of(&[split_name(before).1, b" ", name].concat()).is_credential(false)
    })
}

/// Where the value that starts at `from` lies, and whether it is in quotation marks.
fn extent(text: &[u8], from: usize, name: &[u8]) -> Option<(Range<usize>, bool)> {
    let rest = text.get(from..)?;
    let opening = match rest {
        [b'"' | b'\'', ..] => Some(0),
        [b'[' | b'b', b'"' | b'\'', ..] => Some(1),
        _ => None,
    };
    if let Some(opening) = opening {
        let start = from + opening + 1;
        return Some((start..start + string_length(text.get(start..)?, *rest.get(opening)?), true));
    }
    // Go and Java print a header's values in brackets. Our own marks are in capitals.
    if let [b'[', inside @ ..] = rest
        && !inside.iter().take_while(|byte| **byte != b']').all(|byte| matches!(byte, b'A'..=b'Z' | b'_'))
        && !inside.starts_with(b"[")
    {
        return extent(text, from + 1, name);
    }
    let word = |text: &[u8]| text.find_byteset(b" \t\r\n&,;\"'()[]{}<>#").unwrap_or(text.len());
    let first = word(rest);
    let length = if is_one_of(name, &["cookie", "set-cookie"]) && rest.get(..first)?.contains(&b'=') {
        rest.find_byteset(b"\r\n\"'").unwrap_or(rest.len())
    } else if is_one_of(rest.get(..first)?, &["bearer", "basic", "token", "apikey", "api-key", "key"]) {
        let second = rest.get(first..)?.strip_prefix(b" ").map(word).filter(|length| *length > 0)?;
        first + 1 + second
    } else {
        first
    };
    Some((from..from + length, false))
}

#[cfg(test)]
mod tests {
    use super::super::escapes::replace;
    use super::*;

    fn masked(text: &str) -> String {
        let found = find_credentials(text.as_bytes()).into_iter().map(|range| (range, "#")).collect();
        replace(text.as_bytes(), found).map_or(text.to_owned(), |masked| masked.as_bstr().to_string())
    }

    #[test]
    fn credentials_are_found_by_name() {
        for text in [
            "https://example.com/v1?alt=sse&key=#&page=2",
            "postgres://app:#@db:5432/shop",
            "vllm serve m --api-key # --token=# --port 80",
            "['--hf-token', '#']",
            r##"{"apiKey":"#","model":"m"}"##,
            "{'Authorization': '#', 'x-goog-api-key': ['#']}",
            "[(b'x-api-key', b'#')]",
            "Incorrect API key: #",
            "DB_PASSWORD=# npm start",
            "Server=db;Pwd=#;",
            "map[Accept:[a] X-Api-Key:[#]]",
            r##"[["accept","a"], ["x-api-key","#"]]"##,
            "api_key  =\t'#'",
            "<apiKey>#</apiKey>",
            "/login?apikey%3D#",
            "git clone https://#@example.com/a/b.git",
            "curl -s -u ann:# https://example.com",
            "https://hooks.slack.com/services/T0123/#",
        ] {
            assert_eq!(masked(&text.replace('#', "0123456789abcdef")), text);
        }
        assert_eq!(masked("Authorization: Basic YTpi\nHost: a"), "Authorization: #\nHost: a");
        assert_eq!(masked("postgres://app:p@ss@db/shop"), "postgres://app:#@db/shop");
        assert_eq!(masked("redis://:7aZ/k+9Q==@cache/0"), "redis://:#@cache/0");
        assert_eq!(masked("Cookie: a=1; b=2\nHost: a"), "Cookie: #\nHost: a");
    }

    #[test]
    fn look_alikes_stay() {
        for text in [
            "cache miss for key=user:1234567 token: 12345678",
            "/list?key=colour&page_token=0123456789&next=http://a:80/b",
            "http://registry:4873/@acme/sdk http://[::1]:80/ann@home",
            "Invalid password: must be longer",
            "credentials: missing",
            "ssh://git@example.com/a docker run -u 1000:1000 https://example.com/services/tax/2026",
            "api_key=[API_KEY] <b>password</b>",
            "UPDATE users SET password = $1",
            r#"{"user_api_key_team_id": "t1", "api_key": null, "key": "0123456789", "fields": ["password", "x"]}"#,
            "--max-tokens 100 --eos-token </s> --api-key --port",
            "hf_hub_download_to_cache xai-grok-4-fast-reasoning",
            "the token expired and the key was rotated",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
