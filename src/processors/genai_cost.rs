//! `genai_cost`: writes what each model call cost, on the one span that counts it.

mod bill;
mod overrides;
mod prices;
mod rates;
mod table;
mod tally;

use self::bill::Bill;
use self::prices::Prices;
use self::tally::Tally;
use super::{Access, Context, Diagnosis, Factory, Failure, Key, Processor, Setup};
use crate::Signal;
use crate::config::{ConfigError, Node};
use crate::genai::{CallAttributes, keys, number};
use crate::otlp::{Batch, Call, Span, Text, Value};
use crate::report::Counters;

pub const FACTORY: Factory =
    Factory { names: &["genai_cost"], signals: &[Signal::Traces], samples: false, build };

/// Where a library's own figure goes when it must make way.
const LIBRARY_COST: &str = "spansieve.library_cost";

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    let (key, prices) = node.table(|table| {
        Ok((table.or("attribute", keys::COST.to_owned())?, Prices::read(table, setup.options)?))
    })?;
    if key.is_empty() {
        return Err(node.error("the attribute needs a name"));
    }
    setup.uses(node, Access::Sets, Key::Named(key.clone()));
    let tally = Tally::new(setup.id, prices.has_overrides());
    Ok(Box::new(Cost { key, pricer: Pricer { prices, tally } }))
}

struct Cost {
    key: String,
    pricer: Pricer,
}

struct Pricer {
    prices: Prices,
    tally: Tally,
}

impl Processor for Cost {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        let Batch::Traces(traces) = batch else { return Ok(()) };
        cx.shared.calls.judge(traces);
        let (key, pricer) = (self.key.as_str(), &mut self.pricer);
        traces.for_each_scope(|resource, _, spans| {
            let service = resource.attributes.get(keys::SERVICE_NAME).and_then(Value::as_text);
            for span in spans.iter_mut().filter(|span| span.notes.call != Call::None) {
                let cost = pricer.price(span, service.unwrap_or_default(), cx.wall_time);
                write(span, key, cost);
            }
        });
        Ok(())
    }

    fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        self.pricer.tally.diagnose(self.pricer.prices.table.version(), diagnosis.warnings);
    }

    fn count(&self, counters: &mut Counters<'_>) {
        let Pricer { prices, tally } = &self.pricer;
        tally.count(counters);
        counters.add(
            "price_table_loaded",
            &[("version", prices.table.version())],
            prices.table.is_loaded().into(),
        );
    }
}

impl Pricer {
    fn price(&mut self, span: &Span<'_>, service: Text<'_>, now: crate::Timestamp) -> Option<f64> {
        if span.notes.call == Call::Repeat {
            return None;
        }
        let facts = CallAttributes::of(span);
        let usage = facts.usage.share(span.notes.call)?;
        let is_new = !span.notes.resent;
        // Some libraries write 0 for what they were not told.
        if facts.usage.total() == 0 {
            if is_new && facts.is_model_call() && !crate::genai::failed(span) {
                self.tally.without_usage(&facts);
            }
            return None;
        }
        let cost = self.prices.cost(&facts, || Bill::of(span, &facts, usage, service, now));
        if is_new {
            self.tally.add(&facts, cost, span.notes.call == Call::Counted);
        }
        cost.ok()
    }
}

/// A library's figure stays only where we have none, it is not on a repeat, and it is not the 0 that some
/// write for a model that they do not know.
fn write<'a>(span: &mut Span<'a>, key: &'a str, cost: Option<f64>) {
    let stated = span.attributes.get(key);
    let figure = stated.and_then(number);
    let cost = cost.or(figure.filter(|&figure| figure > 0.0 && span.notes.call != Call::Repeat));
    if let Some(stated) = stated
        && figure.is_none_or(|figure| figure != 0.0 && Some(figure) != cost)
    {
        span.attributes.insert(LIBRARY_COST, figure.map_or(stated, Value::Double));
    }
    match (cost, stated) {
        (Some(cost), Some(_)) => span.attributes.set(key, Value::Double(cost)),
        (Some(cost), None) => span.attributes.push(key, Value::Double(cost)),
        (None, Some(_)) => drop(span.attributes.remove(key)),
        (None, None) => {}
    }
    span.notes.cost = cost;
}
