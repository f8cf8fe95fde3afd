use super::bill::Tokens;

const MILLION: f64 = 1e6;

/// US dollars for a million tokens, or for one call.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rates {
    pub input: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub output: f64,
    pub reasoning: f64,
    pub call: f64,
}

impl Rates {
    /// Works the rates for a prompt of `input` tokens out from `cost`, since the price table shows none.
    pub fn probe(input: u64, cost: impl Fn(Tokens) -> Option<f64>) -> Option<Self> {
        const OUTPUT: u64 = 1_000_000;
        let prompt = Tokens { input, ..Tokens::default() };
        let (call, of_prompt) = (cost(Tokens::default())?, cost(prompt)?);
        // No price has more decimals, so rounding gives back the table's own figure.
        let rate = |cost: f64, tokens: u64| (cost * MILLION / tokens as f64 * 1e9).round() / 1e9;
        Some(Self {
            input: rate(of_prompt - call, input),
            cache_read: rate(cost(Tokens { cache_read: input, ..prompt })? - call, input),
            cache_write: rate(cost(Tokens { cache_write: input, ..prompt })? - call, input),
            output: rate(cost(Tokens { output: OUTPUT, ..prompt })? - of_prompt, OUTPUT),
            reasoning: rate(
                cost(Tokens { output: OUTPUT, reasoning: OUTPUT, ..prompt })? - of_prompt,
                OUTPUT,
            ),
            call,
        })
    }

    pub fn cost(self, tokens: Tokens) -> f64 {
        let parts = [
            (tokens.uncached().unwrap_or(0), self.input),
            (tokens.cache_read, self.cache_read),
            (tokens.cache_write, self.cache_write),
            (tokens.output.saturating_sub(tokens.reasoning), self.output),
            (tokens.reasoning, self.reasoning),
        ];
        self.call + parts.iter().map(|&(count, rate)| count as f64 * rate).sum::<f64>() / MILLION
    }
}
