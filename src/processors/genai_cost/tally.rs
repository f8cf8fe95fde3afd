//! What was priced, what was not, and why.

use std::collections::BTreeSet;

use super::prices::Unpriced;
use crate::Warning;
use crate::genai::{CallAttributes, Side};
use crate::report::Counters;
use crate::wording::{counted, plain, quoted};

/// How many models warnings name.
const MAX_MODELS: usize = 32;
const LONGEST_NAME: usize = 200;

#[derive(Default)]
pub struct Tally {
    id: String,
    has_overrides: bool,
    dollars: f64,
    priced: u64,
    unpriced: Vec<UnpricedModel>,
    /// Calls of further models, for which there is no room.
    other_unpriced: u64,
    without_usage: u64,
    models_without_usage: BTreeSet<String>,
}

struct UnpricedModel {
    model: Vec<u8>,
    provider: String,
    is_self_hosted: bool,
    why: Unpriced,
    calls: u64,
}

impl Tally {
    pub fn new(id: &str, has_overrides: bool) -> Self {
        Self { id: id.to_owned(), has_overrides, ..Self::default() }
    }

    /// A further choice of a call has a cost of its own, but `is_call` is false for it.
    pub fn add(&mut self, facts: &CallAttributes<'_>, cost: Result<f64, Unpriced>, is_call: bool) {
        match cost {
            Ok(cost) => {
                self.dollars += cost;
                self.priced += u64::from(is_call);
            }
            Err(why) if is_call => self.unpriced(facts, why),
            Err(_) => {}
        }
    }

    fn unpriced(&mut self, facts: &CallAttributes<'_>, why: Unpriced) {
        let model: &[u8] = facts.model().unwrap_or_default();
        let (model, is_self_hosted) =
            (model.get(..LONGEST_NAME).unwrap_or(model), facts.side == Side::Engine);
        if let Some(known) = self.unpriced.iter_mut().find(|known| known.model == model) {
            known.is_self_hosted &= is_self_hosted;
            known.calls += 1;
        } else if self.unpriced.len() < MAX_MODELS {
            let provider = plain(facts.provider.unwrap_or_default());
            self.unpriced.push(UnpricedModel {
                model: model.to_vec(),
                provider,
                is_self_hosted,
                why,
                calls: 1,
            });
        } else {
            self.other_unpriced += 1;
        }
    }

    pub fn without_usage(&mut self, facts: &CallAttributes<'_>) {
        self.without_usage += 1;
        if self.models_without_usage.len() < MAX_MODELS {
            self.models_without_usage.extend(facts.model().map(plain));
        }
    }

    fn all_unpriced(&self) -> u64 {
        self.unpriced.iter().map(|model| model.calls).sum::<u64>() + self.other_unpriced
    }

    pub fn count(&self, counters: &mut Counters<'_>) {
        counters.add_real("cost_usd_total", &[], self.dollars);
        counters.add("calls_priced_total", &[], self.priced);
        counters.add("calls_unpriced_total", &[], self.all_unpriced());
        counters.add("calls_without_usage_total", &[], self.without_usage);
    }

    pub fn diagnose(&self, table: &str, warnings: &mut Vec<Warning>) {
        warnings.extend(self.unpriced.iter().map(|model| self.explain(model, table)));
        if self.other_unpriced > 0 {
            let message = format!("no cost for {} of yet other models", counted(self.other_unpriced, "call"));
            warnings.push(
                Warning::new("unpriced_model", "other models", message).help("give their rates under prices"),
            );
        }
        if self.without_usage > 0 {
            let all = self.priced + self.all_unpriced() + self.without_usage;
            let message = format!(
                "{} of {} succeeded but reported no tokens, so token totals and costs are too low",
                self.without_usage,
                counted(all, "call")
            );
            let models: Vec<_> = self.models_without_usage.iter().map(String::as_str).collect();
            let models = if models.is_empty() { "not named".to_owned() } else { models.join(", ") };
            warnings.push(
                Warning::new("usage_missing", &self.id, message).evidence(format_args!("models: {models}")).help(
                    "ask for usage on streams (OpenAI: stream_options.include_usage), and read them to the end",
                ),
            );
        }
    }

    fn explain(&self, unpriced: &UnpricedModel, table: &str) -> Warning {
        let (calls, model) = (counted(unpriced.calls, "call"), quoted(&unpriced.model));
        let about = |why: &str| {
            Warning::new(
                "unpriced_model",
                plain(&unpriced.model),
                format!("no cost for {calls} of {model}: {why}"),
            )
        };
        let nameless = format!("no cost for {calls}: their spans name no model");
        let give_rates = format!(
            "give its rates, in USD for a million tokens: prices: [{{model: {model}, input: 0.1, output: 0.4}}]"
        );
        match unpriced.why {
            // Few price their own servers, so this is no fault until they try to.
            Unpriced::NoModel if unpriced.is_self_hosted && !self.has_overrides => {
                Warning::note("unpriced_model", &self.id, nameless + ", as is usual for vLLM")
                    .cause("no_model")
                    .help("to price them, set prices: [{provider: vllm, input: 0.1, output: 0.4}]")
            }
            Unpriced::NoModel if unpriced.is_self_hosted => Warning::new("unpriced_model", &self.id, nameless)
                .cause("no_model")
                .evidence("vLLM and TensorRT-LLM leave the model out of their spans")
                .help("set `model` in genai, which becomes their gen_ai.request.model; or price by provider or service"),
            Unpriced::NoModel => Warning::new("unpriced_model", &self.id, nameless)
                .cause("no_model")
                .help("put genai before genai_cost, and if it does not know the library, map its key to gen_ai.request.model"),
            Unpriced::SelfHosted => about("public prices do not hold for your own server").cause("self_hosted").help(give_rates),
            Unpriced::UnknownModel => about("it has no price")
                .cause("unknown_model")
                .evidence(format_args!("looked for in {table}, under the provider \"{}\"", unpriced.provider))
                .help(format_args!("{give_rates}; or load a newer table with prices_file")),
            Unpriced::InconsistentUsage => about("its cached or other tokens exceed its total")
                .cause("inconsistent_usage")
                .help("put genai before genai_cost: it adds cached tokens to an input count that leaves them out"),
        }
    }
}
