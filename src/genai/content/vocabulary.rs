//! The words by which keys and text are judged.

use std::sync::LazyLock;

use crate::hash::{HashMap, Seed};

const MAX_WORD_BYTES: usize = 24;

/// One of the lists below.
#[derive(Clone, Copy)]
pub enum WordList {
    Content,
    Wrapper,
    Figure,
    Name,
    Error,
    Credential,
    KeyKind,
    TokenKind,
    HarmlessKind,
    RequestPart,
    Personal,
    Grammar,
    Connector,
    Vendor,
}

const LISTS: [(WordList, &str); 14] = [
    // A key that ends in one of these holds content.
    (
        WordList::Content,
        "prompt prompts completion completions message messages content contents parts text texts input inputs
         output outputs result results response responses reply query queries question questions answer answers
         document documents embedding embeddings vector vectors argument arguments args kwargs parameters params
         variables instruction instructions reasoning thinking thought thoughts refusal transcript transcription
         utterance payload body events chunk chunks snippet history description goal backstory explanation
         command stdout stderr diff preamble",
    ),
    // These say only how the word before them is written.
    (WordList::Wrapper, "json str string raw value values preview list full truncated data"),
    // Beside a content word, these make the key a count or a switch.
    (
        WordList::Figure,
        "token tokens usage cost count counts num n max min total time duration length size is has include
         enable enabled use stream return log capture hide",
    ),
    // A key that ends in one of these names something, perhaps in several words.
    (
        WordList::Name,
        "name names alias label path agent team tenant org organization company customer account project
         department workflow model plan product category region route operation msg",
    ),
    (WordList::Error, "error errors err exception stack stacktrace traceback backtrace"),
    (
        WordList::Credential,
        "apikey apitoken accesskey accesstoken authtoken secretkey privatekey clientsecret authorization
         password pgpassword passwd passphrase secret cookie cookies credential credentials jwt",
    ),
    // Before `key`, and before `token`, these make it a credential.
    (
        WordList::KeyKind,
        "api secret access private subscription master license signing encryption account auth admin openai
         anthropic",
    ),
    (
        WordList::TokenKind,
        "api secret access private auth oauth bearer refresh id session security csrf xsrf sas bot hf hub
         huggingface github gitlab slack vault",
    ),
    // Before either, these make it none, even in a query, a header or a flag.
    (
        WordList::HarmlessKind,
        "idempotency page next continuation cache partition sort routing primary public websocket eos bos pad
         stop per first max",
    ),
    // The fields of a request that say as much as the messages beside them.
    (WordList::RequestPart, "system instruction instructions preamble prompt content contents parts text tools"),
    // People use these when they talk to someone, and labels do not.
    (
        WordList::Personal,
        "i i'm i've i'd i'll me my mine you you're your we we're our he she his her him they their please
         hello hi hey thanks thank what what's where where's when why how who which
         ich mein meine mir mich bitte wo wie warum je j'ai mon moi vous où pourquoi merci bonjour
         yo mi mis tengo dónde donde cómo qué hola gracias meu minha onde você olá mio mia sono ciao ik mijn
         saya я мой моя мое моё мне меня где как почему привет",
    ),
    // Sentences need these, and labels of a few words rarely do.
    (
        WordList::Grammar,
        "a an the this that these it it's is are was were be been am has have had do does did don't can can't
         could will would should must about ist sind ein eine est une está es una é uma è",
    ),
    // These stay in lower case in a title.
    (WordList::Connector, "a an the of and for with to in on at by de del la le du da von van der und y"),
    // These parts of a scope's name do not say which library it is.
    (
        WordList::Vendor,
        "com org io net dev github golang go python js node opentelemetry otel instrumentation instrumentor
         contrib openinference traceloop openlit arizeai logfire sdk experimental extensions google gcp cloud
         microsoft azure aws amazon apache springframework boot system app main src root server api lib",
    ),
];

static WORDS: LazyLock<HashMap<&[u8], u16>> = LazyLock::new(|| {
    let mut words: HashMap<_, u16> = Seed::default().hash_map();
    for (list, own) in LISTS {
        own.split_whitespace()
            .for_each(|word| *words.entry(word.as_bytes()).or_default() |= 1 << list as u16);
    }
    words
});

#[derive(Clone, Copy, Default)]
pub struct Word<'t> {
    pub text: &'t [u8],
    lists: u16,
}

impl<'t> Word<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        let mut buffer = [0; MAX_WORD_BYTES];
        let lists = buffer.get_mut(..text.len()).and_then(|lower| {
            lower.copy_from_slice(text);
            lower.make_ascii_lowercase();
            WORDS.get(&*lower).copied()
        });
        Self { text, lists: lists.unwrap_or(0) }
    }

    pub fn is_on(self, list: WordList) -> bool {
        self.lists & 1 << list as u16 != 0
    }

    pub fn is(self, words: &[&str]) -> bool {
        is_one_of(self.text, words)
    }
}

/// In any case.
pub fn is_one_of(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

/// The words of a name such as `llm.maxOutput_tokens` or `X-API-Key`.
pub fn words_of(name: &[u8]) -> impl Iterator<Item = Word<'_>> {
    let runs = name.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
    let is_hump = |before: &u8, after: &u8| !before.is_ascii_uppercase() && after.is_ascii_uppercase();
    runs.flat_map(move |run| run.chunk_by(move |before, after| !is_hump(before, after))).map(Word::new)
}
