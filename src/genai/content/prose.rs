//! Tells what a person wrote from a label, in any script.

use bstr::ByteSlice;

use super::vocabulary::{Word, WordList};

/// No label has more words, so no more are read.
const MAX_WORDS: u32 = 9;

/// Scripts without spaces are counted in these parts of a word.
const PARTS_OF_WORD: u32 = 10;

/// How long a text may be and still pass for a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leeway {
    /// Nothing is known of it.
    Value,
    /// It is a span's or an event's name, or its key ends in a word such as `name`.
    Name,
    /// A dialect lists its key as metadata, but a library may name a task after its text, or an error after its message.
    Listed,
}

/// What a text is made of.
#[derive(Default)]
pub struct Prose {
    spaced_words: u32,
    unspaced_parts: u32,
    hiragana: u32,
    /// Plain words that a title would have begun with a capital.
    lower_case: u32,
    /// Words that no comma follows.
    unlisted: u32,
    is_personal: bool,
    has_grammar: bool,
    asks: bool,
    /// It has words of a language whose grammar we do not know.
    is_foreign: bool,
}

impl Prose {
    pub fn of(text: &[u8]) -> Self {
        let mut prose = Self::default();
        for token in text.fields_with(char::is_whitespace) {
            if prose.unlisted > MAX_WORDS || prose.unspaced_parts > MAX_WORDS * PARTS_OF_WORD {
                break;
            }
            prose.add(token);
        }
        prose
    }

    pub fn words(&self) -> u32 {
        self.spaced_words + self.unspaced_parts.div_ceil(PARTS_OF_WORD)
    }

    /// Whether it reads as a sentence would, and not as a title.
    pub fn is_lower_case(&self) -> bool {
        self.lower_case > 0 || self.unspaced_parts > 0
    }

    /// Whether it reads as said to someone.
    pub fn is_addressed(&self) -> bool {
        self.asks || self.is_personal && self.is_lower_case()
    }

    pub fn is_free_text(&self, leeway: Leeway) -> bool {
        let (words, is_lower_case) = (self.words(), self.is_lower_case());
        let is_sentence = self.is_addressed() || self.has_grammar && is_lower_case || self.hiragana > 2;
        let is_list = self.unlisted <= 1 && self.unspaced_parts == 0;
        match (leeway, words) {
            (_, 0..=1) => false,
            (Leeway::Value, 2) => self.is_addressed(),
            _ if is_list && !is_sentence => false,
            (_, MAX_WORDS..) => true,
            (Leeway::Value, 3) => is_sentence || self.is_foreign,
            (Leeway::Value, 4..=5) => is_sentence || is_lower_case,
            (Leeway::Value, _) => true,
            (_, 2..=3) => self.asks,
            (Leeway::Listed, _) => self.is_addressed(),
            (Leeway::Name, 4) => is_sentence,
            (Leeway::Name, _) => {
                is_sentence || self.lower_case > 2 || self.unspaced_parts > 6 * PARTS_OF_WORD
            }
        }
    }

    fn add(&mut self, token: &[u8]) {
        self.asks |= token.ends_with(b"?") || token.ends_with(b"!");
        let is_spaced_letter = |letter: char| letter.is_alphabetic() && parts_of_word(letter) == 0;
        if !token.is_ascii() {
            token.chars().for_each(|letter| self.add_letter(letter));
        }
        if !token.chars().any(is_spaced_letter) {
            return;
        }
        self.spaced_words += 1;
        self.unlisted += u32::from(!token.ends_with(b","));
        let core = token.trim_with(|letter| letter.is_ascii_punctuation() || "¿¡“”«»".contains(letter));
        // `US`, `IT` and `ME` are not pronouns.
        if core.len() > 1 && core.iter().all(u8::is_ascii_uppercase) {
            return;
        }
        let word = Word::new(core);
        self.is_personal |= word.is_on(WordList::Personal);
        self.has_grammar |= word.is_on(WordList::Grammar);
        let is_plain =
            core.iter().all(|byte| !byte.is_ascii() || byte.is_ascii_alphabetic() || *byte == b'\'');
        let is_capital = core.chars().next().is_some_and(char::is_uppercase);
        if is_plain && !is_capital && !word.is_on(WordList::Connector) {
            self.lower_case += 1;
            self.is_foreign |= !core.is_ascii();
        }
    }

    fn add_letter(&mut self, letter: char) {
        self.unspaced_parts = self.unspaced_parts.saturating_add(parts_of_word(letter));
        self.hiragana += u32::from(matches!(letter, '\u{3041}'..='\u{3096}'));
        self.is_personal |= "我你妳您请請吗嗎呢私僕".contains(letter);
        self.asks |= "。？！؟¿।".contains(letter);
    }
}

/// About how much of a word one character is, in the scripts that put no spaces between words.
fn parts_of_word(letter: char) -> u32 {
    match letter {
        // Han, and what cannot be read at all.
        '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}' | '\u{fffd}' => 5,
        // Hiragana.
        '\u{3040}'..='\u{309f}' => 4,
        // Katakana, Thai, Lao, Tibetan, Burmese and Khmer.
        '\u{30a0}'..='\u{30ff}' | '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => 2,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_all(leeway: Leeway, expected: bool, texts: &str) {
        for text in texts.split('|').map(str::trim) {
            assert_eq!(Prose::of(text.as_bytes()).is_free_text(leeway), expected, "{text}");
        }
    }

    #[test]
    fn sentences_are_free_text_in_any_script() {
        let texts = "where is it | my diagnosis | refund order 1234 today quickly | Cancel the subscription
            | wo ist meine Bestellung | ¿dónde está? | где заказ номер | 我有糖尿病 | 订单什么时候能送到
            | 注文はどこですか | 주문이 어디에 있나요 | أين طلبي الآن | मेरा ऑर्डर कहाँ है | คำสั่งซื้อของฉันอยู่ที่ไหน";
        assert_all(Leeway::Value, true, texts);
    }

    #[test]
    fn labels_are_not() {
        let texts = "acme | Acme Corp | US east | customer support emea | Bank of New York Mellon | POST /v1/chat
            | Tue, 29 Dec 2026 22:52:05 GMT | search, weather, mail, files | Claude 3.5 Sonnet | 北京分公司
            | カスタマーサポート | Société Générale Paris | 고객 지원 | My Company | text/html; charset=utf-8";
        assert_all(Leeway::Value, false, texts);
    }

    #[test]
    fn a_name_may_be_longer() {
        let names = "MCP send tools/call lookup_order | Download weights - HF | Call the model | my support agent
            | invoke_agent Senior Data Research Analyst | Chat Completion with 'gpt-4o' | 北京示例信息科技有限公司";
        assert_all(Leeway::Name, false, names);
        let sentences =
            "Write a haiku on rain.task | Where is my order | summarize quarterly revenue report now";
        assert_all(Leeway::Name, true, sentences);
    }
}
