//! What was priced, what was not, and why.

use super::unpriced::Unpriced;
use crate::genai::{CallAttributes, Side};
use crate::report::Counters;
use crate::trace_table::{CallId, Calls, Provisional, USUAL_DELAY};
use crate::wording::{counted, plain, quoted, rounded};
use crate::{Timestamp, Warning};

/// How many models warnings name.
const MAX_MODELS: usize = 32;
const MAX_NAME_BYTES: usize = 200;

/// Libraries differ by a token here and there.
const TOLERANCE: f64 = 0.01;

pub struct CostTotals {
    id: String,
    has_overrides: bool,
    dollars: f64,
    priced: u64,
    /// Calls that another span may still price, with their places in `unpriced`.
    maybe_unpriced: Provisional<Option<usize>>,
    unpriced: Vec<UnpricedModel>,
    /// Calls of further models, for which there is no room.
    other_unpriced: u64,
    differing: u64,
    /// What later spans would have cost more than those that were priced.
    difference: f64,
}

struct UnpricedModel {
    model: Vec<u8>,
    provider: String,
    is_self_hosted: bool,
    why: Unpriced,
    calls: u64,
}

impl CostTotals {
    pub fn new(id: &str, has_overrides: bool) -> Self {
        Self {
            id: id.to_owned(),
            has_overrides,
            dollars: 0.0,
            priced: 0,
            maybe_unpriced: Provisional::new(USUAL_DELAY),
            unpriced: Vec::new(),
            other_unpriced: 0,
            differing: 0,
            difference: 0.0,
        }
    }

    /// A further choice of a call has a cost of its own, but `is_call` is false for it.
    pub fn add(&mut self, cost: f64, is_call: bool) {
        self.dollars += cost;
        self.priced += u64::from(is_call);
    }

    /// Compares what a later span would have cost with what its call did. The parts of a sum are compared
    /// once all have come.
    pub fn compare(&mut self, id: CallId, cost: f64, details: u8, calls: &mut Calls) {
        let Some(call) = calls.get_mut(id).filter(|call| !call.is_split) else { return };
        // A part has a cost of its own if its sum could not be priced.
        let (first, later) = match call.sum().filter(|_| call.priced_by.is_none()) {
            // An item that says less than the first cannot show it to be wrong.
            None if details != call.priced_details && details & !call.priced_details == 0 => return,
            None => (call.cost, cost),
            Some(_) if call.compared_cost > 0.0 => return,
            Some(sum) => {
                call.compared_cost = cost;
                let Some(sum) = calls.get_mut(sum) else { return };
                sum.compared_cost += cost;
                sum.compared_parts += 1;
                if !sum.is_all_compared() {
                    return;
                }
                (sum.cost, sum.compared_cost)
            }
        };
        if (later - first).abs() > TOLERANCE * first.max(later) {
            self.differing += 1;
            self.difference += later - first;
        }
    }

    pub fn add_unpriced(
        &mut self,
        id: Option<CallId>,
        call: &CallAttributes<'_>,
        why: Unpriced,
        now: Timestamp,
    ) {
        let model: &[u8] = call.model().unwrap_or_default();
        let (model, is_self_hosted) =
            (model.get(..MAX_NAME_BYTES).unwrap_or(model), call.side == Side::Engine);
        let place = self.unpriced.iter().position(|known| known.model == model).or_else(|| {
            (self.unpriced.len() < MAX_MODELS).then(|| {
                let provider = plain(call.provider.unwrap_or_default());
                self.unpriced.push(UnpricedModel {
                    model: model.to_vec(),
                    provider,
                    is_self_hosted,
                    why,
                    calls: 0,
                });
                self.unpriced.len() - 1
            })
        });
        if let Some(known) = place.and_then(|place| self.unpriced.get_mut(place)) {
            known.is_self_hosted &= is_self_hosted;
        }
        self.maybe_unpriced.push(id, place, now);
    }

    /// Counts the calls that no other span has priced in time.
    pub fn settle(&mut self, calls: &Calls, now: Timestamp, draining: bool) {
        while let Some((id, place)) = self.maybe_unpriced.pop_due(now, draining) {
            if !id.is_some_and(|id| calls.is_priced(id)) {
                *place
                    .and_then(|place| self.unpriced.get_mut(place))
                    .map_or(&mut self.other_unpriced, |own| &mut own.calls) += 1;
            }
        }
    }

    fn all_unpriced(&self) -> u64 {
        self.unpriced.iter().map(|model| model.calls).sum::<u64>() + self.other_unpriced
    }

    /// Those that had tokens.
    pub fn calls(&self) -> u64 {
        self.priced + self.all_unpriced()
    }

    pub fn count(&self, counters: &mut Counters<'_>) {
        counters.add_real("cost_usd_total", &[], self.dollars);
        counters.add("calls_priced_total", &[], self.priced);
        counters.add("calls_unpriced_total", &[], self.all_unpriced());
    }

    pub fn diagnose(&self, table: &str, warnings: &mut Vec<Warning>) {
        let unpriced = self.unpriced.iter().filter(|model| model.calls > 0);
        warnings.extend(unpriced.map(|model| self.explain(model, table).past_events(model.calls)));
        if self.other_unpriced > 0 {
            let message = format!("no cost for {} of yet other models", counted(self.other_unpriced, "call"));
            let warning =
                Warning::new("unpriced_model", "other models", message).help("give their rates under prices");
            warnings.push(warning.past_events(self.other_unpriced));
        }
        if self.differing > 0 {
            let direction = if self.difference < 0.0 { "less" } else { "more" };
            let (calls, dollars) = (counted(self.differing, "call"), rounded(self.difference.abs()));
            let message =
                format!("by their later spans, {calls} cost ${dollars} {direction} than was written");
            warnings.push(
                Warning::new("cost_differs", &self.id, message)
                    .evidence("a call is priced on its first span, which may lack the cached tokens or the model that answered")
                    .help("record each call with one library: the one that reports the most")
                    .past_events(self.differing),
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
            Unpriced::UnknownHost => about("its price depends on who served it, and that host is not known")
                .cause("unknown_host")
                .evidence("neither server.address nor gen_ai.provider.name names a host with a list price")
                .help(give_rates),
            Unpriced::InconsistentUsage => about("its cached or other tokens exceed its total")
                .cause("inconsistent_usage")
                .help("put genai before genai_cost: it adds cached tokens to an input count that leaves them out"),
        }
    }
}
