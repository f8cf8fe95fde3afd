/// A W3C `tracestate` that is valid by the specification.
#[derive(Clone, Copy)]
pub struct TraceState<'a>(&'a str);

const MAX_MEMBERS: usize = 32;
const MAX_PART_LENGTH: usize = 256;

impl<'a> TraceState<'a> {
    pub fn parse(header: &'a [u8]) -> Option<Self> {
        let state = Self(str::from_utf8(header).ok()?);
        let is_valid = |(index, member): (usize, &str)| {
            index < MAX_MEMBERS
                && member.split_once('=').is_some_and(|(key, value)| is_key(key) && is_value(value))
        };
        state.members().enumerate().all(is_valid).then_some(state)
    }

    /// Each `key=value`.
    pub fn members(self) -> impl Iterator<Item = &'a str> {
        self.0.split(',').map(|member| member.trim_matches([' ', '\t'])).filter(|member| !member.is_empty())
    }

    pub fn get(self, key: &str) -> Option<&'a str> {
        self.members().find_map(|member| member.strip_prefix(key)?.strip_prefix('='))
    }
}

fn is_key(key: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    key.len() <= MAX_PART_LENGTH
        && key.starts_with(is_plain)
        && key.chars().all(|c| is_plain(c) || "_-*/@".contains(c))
}

fn is_value(value: &str) -> bool {
    (1..=MAX_PART_LENGTH).contains(&value.len())
        && value.bytes().all(|c| matches!(c, b' '..=b'~') && c != b'=')
}
