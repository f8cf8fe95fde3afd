//! What a name that no dialect lists suggests about its value. It may be a key, or a field in JSON.

use smallvec::SmallVec;

use super::vocabulary::{Word, WordList, is_one_of, words_of};

/// Only a name's end decides, so a long one costs no more than a short one.
const MAX_NAME_BYTES: usize = 160;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Hint {
    #[default]
    Nothing,
    Content,
    /// Such as `tokens.input`: content, unless it is a number or a switch that was written as text.
    ContentOrFigure,
    /// Such as `metadata`: content, unless it has fields, which are then judged one by one.
    Fields,
    /// The name itself is free text.
    Sentence,
    Error,
    Credential,
    Id,
    Name,
    Role,
    /// Long and full of spaces, but written by a program.
    UserAgent,
}

impl Hint {
    pub fn of(name: &[u8]) -> Self {
        Self::of_words(&NameWords::of(name))
    }

    pub fn of_words(words: &NameWords<'_>) -> Self {
        let &NameWords { name, ref all, before, last } = words;
        let is_header = name.rsplit(|&byte| byte == b'.').next().is_some_and(|own| own.starts_with(b"x-"));
        let in_request = is_header || all.iter().any(|word| word.is(&["header", "headers", "query", "grpc"]));
        let is_data = || {
            has_parent(name, &["input", "inputs", "output", "outputs"])
                || all.iter().any(|word| word.is(&["tool"])) && is_field_of_tool_call(name)
        };
        let content = || match all.iter().any(|word| word.is_on(WordList::Figure)) {
            true => Self::ContentOrFigure,
            false => Self::Content,
        };
        match () {
            () if words.is_credential(in_request) => Self::Credential,
            () if has_parent(name, &["args", "argument", "arguments", "kwargs", "variables"]) => {
                Self::Content
            }
            // What coding agents call their file tools' argument.
            () if name == b"file_path" => Self::Content,
            () if is_error(before, last) => Self::Error,
            () if has_fields(before, last) && has_parent(name, &["document", "documents"]) => Self::Content,
            () if has_fields(before, last) => Self::Fields,
            () if last.is_on(WordList::Content) || is_content_pair(before, last) => content(),
            () if last.is(&["useragent"]) || before.is(&["user"]) && last.is(&["agent"]) => Self::UserAgent,
            () if last.is(&["id", "ids", "uuid", "hash", "arn"]) => Self::Id,
            () if last.is(&["role"]) => Self::Role,
            () if last.is_on(WordList::Name) || before.is(&["msg"]) => Self::Name,
            () if is_data() && !is_shape(last.text) => content(),
            () => Self::Nothing,
        }
    }
}

/// A name, split once for all that is asked about it.
pub struct NameWords<'t> {
    name: &'t [u8],
    all: SmallVec<[Word<'t>; 8]>,
    /// The last two words that matter: `prompt_json.0` ends in `prompt`.
    before: Word<'t>,
    last: Word<'t>,
}

impl<'t> NameWords<'t> {
    pub fn of(name: &'t [u8]) -> Self {
        let name = name.get(name.len().saturating_sub(MAX_NAME_BYTES)..).unwrap_or(name);
        let all: SmallVec<_> = words_of(name).collect();
        let is_padding =
            |word: &Word<'_>| word.is_on(WordList::Wrapper) || word.text.iter().all(u8::is_ascii_digit);
        let mut words = all.iter().rev().copied().skip_while(is_padding);
        let (last, before) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        Self { name, all, before, last }
    }

    /// A bare `key` or `token` is a credential only `in_request`: in a query, a header or a flag.
    pub fn is_credential(&self, in_request: bool) -> bool {
        let Self { before, last, .. } = *self;
        let is_bare = || last.is(&["key", "token", "auth", "sig", "signature", "pwd"]);
        last.is_on(WordList::Credential)
            || before.is_on(WordList::KeyKind) && last.is(&["key", "keys"])
            || before.is_on(WordList::TokenKind) && last.is(&["token"])
            || before.is(&["db", "database", "redis", "smtp", "proxy", "user"]) && last.is(&["pass", "pwd"])
            || in_request && is_bare() && !before.is_on(WordList::HarmlessKind)
    }

    /// Whether this field says as much as the messages that stand beside it, as `system` does.
    pub fn is_request_part(&self) -> bool {
        self.last.is_on(WordList::RequestPart) || is_content_pair(self.before, self.last)
    }

    /// The signs of a model that need no dialect: token counts under their usual names, a tool's call, and a prompt.
    pub fn is_model_data(&self) -> bool {
        let Self { before, last, .. } = *self;
        let has = |wanted: &[&str]| self.all.iter().any(|word| word.is(wanted));
        let is_count = has(&["tokens"]) || has(&["token"]) && has(&["count", "usage"]);
        is_count && (has(&["input", "output", "prompt", "completion", "total"]) || last.is(&["in", "out"]))
            || has(&["prompt"]) && before.is(&["eval"]) && last.is(&["count"])
            || has(&["llm", "genai"]) && (last.is(&["model", "provider"]) || last.is_on(WordList::Content))
            || has(&["tool"]) && (last.is_on(WordList::Content) || before.is(&["call"]) && last.is(&["id"]))
            || before.is(&["system", "user"]) && last.is(&["prompt", "instruction", "instructions"])
    }

    /// Other programs have tools too, so this is a weaker sign.
    pub fn is_tool_name(&self) -> bool {
        self.before.is(&["tool"]) && self.last.is(&["name"])
    }

    pub fn call_part(&self) -> Option<CallPart> {
        match (self.before, self.last) {
            (_, last) if last.is(&["prompt", "prompts", "completion"]) => Some(CallPart::Prompt),
            (_, last) if last.is(&["usage"]) => Some(CallPart::Usage),
            (before, last) if last.is(&["model"]) || before.is(&["model"]) && last.is(&["name", "id"]) => {
                Some(CallPart::Model)
            }
            _ => None,
        }
    }
}

/// Whether a field says what kind of thing its neighbours are, and not what they hold.
pub fn is_shape(field: &[u8]) -> bool {
    let words =
        ["type", "role", "format", "encoding", "effort", "verbosity", "mode", "kind", "status", "reason"];
    is_one_of(field, &words)
}

/// A plain word for a part of a model call. Other programs use each of them too, so none is a sign alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallPart {
    Model,
    Prompt,
    Usage,
}

/// Whether the key is a flattened field of one of these, as `tool.arguments.city` is.
fn has_parent(name: &[u8], parents: &[&str]) -> bool {
    name.rsplit(|&byte| byte == b'.').skip(1).any(|part| is_one_of(part, parents))
}

/// As `tool_input.city` and `tool.params.city` are.
fn is_field_of_tool_call(name: &[u8]) -> bool {
    let parents: Vec<_> = name.rsplitn(2, |&byte| byte == b'.').skip(1).flat_map(words_of).collect();
    let mut pairs = parents.iter().zip(parents.iter().skip(1));
    pairs.any(|(first, second)| first.is(&["tool"]) && second.is_on(WordList::Content))
}

fn is_error(before: Word<'_>, last: Word<'_>) -> bool {
    let is_of_error = before.is_on(WordList::Error) || before.is(&["status", "failure"]);
    last.is_on(WordList::Error)
        || is_of_error && last.is(&["message", "msg", "text", "description", "detail", "details", "trace"])
}

fn has_fields(before: Word<'_>, last: Word<'_>) -> bool {
    let is_of_model =
        before.is(&["model", "llm", "invocation", "request", "generation", "sampling", "hidden"]);
    last.is(&["metadata"]) || is_of_model && last.is(&["parameters", "params", "kwargs"])
}

fn is_content_pair(before: Word<'_>, last: Word<'_>) -> bool {
    before.is(&["tool"]) && last.is(&["calls"]) || before.is(&["prompt"]) && last.is(&["template"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_a_name_decides() {
        for (hint, names) in [
            (
                Hint::Content,
                "rag.query userPrompt system_prompt_preview chunk.value tool.args.name input.city \
                 tool_input.city tool.params.city",
            ),
            (Hint::ContentOrFigure, "tokens.input has_output max_results"),
            (Hint::Fields, "metadata embedding.invocation_parameters"),
            (Hint::Error, "error last_error status_message litellm.stack_trace errorMessage"),
            (
                Hint::Credential,
                "llm.azure.api_key OPENAI_API_KEY apiKey http.request.header.x-token db.password \
                 db.pass x-token rpc.grpc.request.metadata.token",
            ),
            (Hint::Id, "user_api_key_team_id prompt_id user_api_key_hash"),
            (Hint::Name, "prompt.name user_api_key_alias"),
            (Hint::UserAgent, "metadata.user_agent"),
            (
                Hint::Nothing,
                "key token crew_key prompt_length input.mime_type http.request.header.idempotency-key",
            ),
        ] {
            names.split(' ').for_each(|name| assert_eq!(Hint::of(name.as_bytes()), hint, "{name}"));
        }
    }

    #[test]
    fn token_counts_are_known_under_their_usual_names() {
        for name in
            ["input_tokens", "usage.promptTokens", "acme.tokens.output", "inputTokenCount", "tokens_in"]
        {
            assert!(NameWords::of(name.as_bytes()).is_model_data(), "{name}");
        }
        for name in ["bucket.tokens", "token", "input", "feature.llm_enabled", "tokens_remaining"] {
            assert!(!NameWords::of(name.as_bytes()).is_model_data(), "{name}");
        }
    }
}
