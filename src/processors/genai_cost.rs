//! `genai_cost`: writes what each model call cost, on the first of its spans that can be priced.

mod bill;
mod missing_usage;
mod overrides;
mod prices;
mod rates;
mod remainders;
mod seller;
mod table;
mod totals;
mod unpriced;

use self::bill::Bill;
use self::missing_usage::MissingUsage;
use self::prices::{Priced, Prices};
use self::remainders::Remainders;
use self::totals::CostTotals;
use super::{Access, Context, Diagnosis, Factory, Failure, Key, Processor, Setup, Shared};
use crate::config::{ConfigError, Node};
use crate::genai::{CallAttributes, CallItem, Usage, keys, number};
use crate::otlp::{Attributes, Batch, Notes, Role, Value};
use crate::report::Counters;
use crate::trace_table::{CallId, Calls, Library};
use crate::{Signal, Timestamp};

pub const FACTORY: Factory =
    Factory { names: &["genai_cost"], signals: &[Signal::Traces, Signal::Logs], samples: false, build };

/// Where a library's own figure goes when it must make way.
const LIBRARY_COST: &str = "spansieve.library_cost";

/// `own` on a cost that is at the user's prices, so that a later pass does not replace it by a list price.
const PRICES: &str = "spansieve.prices";

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    let (key, prices) = node.table(|table| {
        Ok((table.or("attribute", keys::COST.to_owned())?, Prices::read(table, setup.options)?))
    })?;
    if key.is_empty() {
        return Err(node.error("the attribute needs a name"));
    }
    setup.uses(node, Access::Sets, Key::Named(key.clone()));
    let (totals, missing_usage) =
        (CostTotals::new(setup.id, prices.has_overrides()), MissingUsage::new(setup.id));
    let pricer = Pricer { prices, totals, missing_usage };
    Ok(Box::new(CostProcessor { id: setup.id.to_owned(), key, pricer, remainders: Remainders::new() }))
}

struct CostProcessor {
    id: String,
    key: String,
    pricer: Pricer,
    remainders: Remainders,
}

struct Pricer {
    prices: Prices,
    totals: CostTotals,
    missing_usage: MissingUsage,
}

impl Processor for CostProcessor {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        cx.classify(batch);
        let (key, pricer) = (self.key.as_str(), &mut self.pricer);
        // Repeats come last, so that the cost stands beside the counts wherever it can.
        for is_repeat in [false, true] {
            let wanted = |notes: &Notes| notes.role == Role::Call && is_repeat != notes.share.is_counted;
            CallItem::each(batch, wanted, &mut |mut item| {
                if is_repeat {
                    self.remainders.add(&item, &cx.shared.traces, cx.now);
                }
                pricer.price(&mut item, key, cx.shared, cx.now, cx.wall_time)
            });
        }
        CallItem::each(batch, |notes| notes.has_unread_counts, &mut |item| {
            pricer.missing_usage.add_unread(&item, &CallAttributes::of(&item, &mut cx.shared.keys), cx.now);
        });
        Ok(())
    }

    fn release<'a>(&'a mut self, cx: &mut Context<'a, '_>) -> Option<Batch<'a>> {
        let is_last_chance = cx.draining || cx.stopping;
        self.pricer.totals.settle(&cx.shared.traces.calls, cx.now, is_last_chance);
        self.pricer.missing_usage.settle(&cx.shared.traces, cx.now, is_last_chance);
        self.remainders.settle(&cx.shared.traces, cx.now, is_last_chance);
        None
    }

    fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        let Pricer { prices, totals, missing_usage } = &self.pricer;
        totals.diagnose(prices.table.version(), diagnosis.warnings);
        diagnosis.warnings.extend(prices.table.staleness());
        missing_usage.diagnose(totals.calls(), diagnosis.warnings);
        self.remainders.diagnose(&self.id, diagnosis.warnings);
    }

    fn count(&self, counters: &mut Counters<'_>) {
        let Pricer { prices, totals, missing_usage } = &self.pricer;
        totals.count(counters);
        counters.add("calls_without_usage_total", &[], missing_usage.calls());
        prices.table.count(counters);
    }
}

/// Whether an item that can be priced gets its cost.
#[derive(PartialEq, Eq)]
enum PricingTurn {
    Now,
    /// Another library's item, or a sum, has the cost.
    Taken,
    /// The cost is not ours to give: the call was counted by an earlier pipeline, or cost nothing.
    Never,
}

impl Pricer {
    fn price<'a>(
        &mut self,
        item: &mut CallItem<'_, 'a>,
        key: &'a str,
        shared: &mut Shared,
        now: Timestamp,
        wall_time: Timestamp,
    ) {
        let (call, share, id) =
            (CallAttributes::of(item, &mut shared.keys), item.notes.share, CallId::of(item.notes));
        let is_new = !item.notes.resent;
        if is_new
            && share.is_call
            && !call.failed
            && (!call.has_usage() || share.is_counted && call.lacks_a_count())
        {
            self.missing_usage.add_call(item, &call, now);
        }
        let stated = item.attributes.get(key);
        let figure = stated.and_then(number).filter(|figure| *figure > 0.0);
        let quote = (!share.tokens.is_zero())
            .then(|| self.prices.cost(&call, || Bill::of(item, &call, call.usage.share(share), wall_time)));
        let cost = match (quote.and_then(Result::ok), figure) {
            (Some(Priced { is_own: false, .. }), Some(usd)) if item.attributes.contains(PRICES) => {
                Some(Priced { usd, is_own: true })
            }
            (None, Some(usd)) if !share.is_repeat || share.is_counted || share.was_marked => {
                Some(Priced { usd, is_own: false })
            }
            (priced, _) => priced,
        };

        let (calls, mut written) = (&mut shared.traces.calls, None);
        match (cost, quote) {
            (Some(cost), _) => {
                let library = Library::of(item, call.side);
                let turn = turn(item.notes, library, figure.is_some(), calls);
                // A second genai_cost writes another attribute, and changes nothing in the table.
                let id = id.filter(|_| is_new && item.notes.cost.is_none());
                if turn == PricingTurn::Now {
                    let is_first = id
                        .and_then(|id| calls.add_cost(id, library, cost.usd, details(&call)))
                        .unwrap_or(share.is_call);
                    if is_new {
                        self.totals.add(cost.usd, is_first);
                    }
                    written = Some(cost);
                } else if let (PricingTurn::Taken, Some(id)) = (&turn, id) {
                    self.totals.compare(id, cost.usd, details(&call), calls);
                }
                item.notes.is_cost_repeated = share.repeats_log && turn == PricingTurn::Taken;
                item.notes.cost =
                    (turn == PricingTurn::Now || item.notes.is_cost_repeated).then_some(cost.usd);
            }
            (None, Some(Err(why))) if is_new && share.is_counted && !share.is_repeat => {
                self.totals.add_unpriced(id, &call, why, now);
            }
            _ => {}
        }
        write(item.attributes, key, stated, written);
    }
}

/// A bit for each thing that makes a cost more exact, if the item states it.
fn details(call: &CallAttributes<'_>) -> u8 {
    let Usage { cache_read, cache_write, reasoning, .. } = call.usage;
    let stated =
        [cache_read > Some(0), cache_write > Some(0), reasoning > Some(0), call.response_model.is_some()];
    stated.into_iter().fold(0, |bits, is_stated| bits << 1 | u8::from(is_stated))
}

fn turn(notes: &Notes, library: Library, has_cost: bool, calls: &Calls) -> PricingTurn {
    let Some((id, call)) = CallId::of(notes).and_then(|id| Some((id, calls.get(id)?))) else {
        return if notes.share.is_counted || !notes.share.is_repeat {
            PricingTurn::Now
        } else {
            PricingTurn::Never
        };
    };
    let is_left_by_earlier_pass = notes.share.was_marked && !notes.share.is_counted && !has_cost;
    if call.is_sum_of_counted() || (is_left_by_earlier_pass && !call.is_counted_elsewhere(library)) {
        PricingTurn::Never
    } else if calls.is_priced(id) && call.priced_by != Some(library) {
        if call.is_free() { PricingTurn::Never } else { PricingTurn::Taken }
    } else {
        PricingTurn::Now
    }
}

/// A library's figure that is not the cost moves aside, unless it is the 0 that some write for a model that
/// they do not know.
fn write<'a>(attributes: &mut Attributes<'a>, key: &'a str, stated: Option<Value<'a>>, cost: Option<Priced>) {
    let (figure, usd) = (stated.and_then(number), cost.map(|cost| cost.usd));
    if let Some(stated) = stated
        && figure.is_none_or(|figure| figure != 0.0 && Some(figure) != usd)
    {
        attributes.insert(LIBRARY_COST, figure.map_or(stated, Value::Double));
    }
    match (usd, stated) {
        (Some(usd), Some(_)) => attributes.set(key, Value::Double(usd)),
        (Some(usd), None) => attributes.push(key, Value::Double(usd)),
        (None, Some(_)) => drop(attributes.remove(key)),
        (None, None) => {}
    }
    if cost.is_some_and(|cost| cost.is_own) {
        attributes.insert(PRICES, "own".into());
    }
}
