//! Finds a call's rates, among the user's prices and then in the table, and remembers them.

use std::hash::{BuildHasher, Hash};

use super::bill::{Bill, Tariff};
use super::overrides::Override;
use super::rates::Rates;
use super::seller::Listing;
use super::table::PriceTable;
use super::unpriced::Unpriced;
use crate::config::{ConfigError, Table};
use crate::genai::{CallAttributes, Side};
use crate::hash::HashMap;
use crate::otlp::Text;
use crate::{Options, Timestamp};

/// When this many answers are remembered, all are forgotten: most are of past quarters of an hour.
const MAX_REMEMBERED: usize = 4096;

/// No model or host has a longer name, so none is searched for.
const MAX_NAME_LENGTH: usize = 512;

/// Higher rates for long prompts start above this, with few exceptions.
const USUAL_INPUT: u64 = 100_000;

#[derive(Clone, Copy)]
pub struct Priced {
    pub usd: f64,
    /// The rates are the user's own.
    pub is_own: bool,
}

pub struct Prices {
    overrides: Vec<Override>,
    /// Whether any of them names a service.
    depend_on_service: bool,
    pub table: PriceTable,
    own: PriceCache<Option<Rates>>,
    /// These are slow to find, and the same for every service.
    listed: PriceCache<Result<ListPrice, Unpriced>>,
}

struct ListPrice {
    listing: Listing,
    /// The rates for every prompt up to [`USUAL_INPUT`], if they are the same, or for a whole batch job.
    usual_rates: Option<Rates>,
}

/// Answers, by a seeded hash of their question.
struct PriceCache<T>(HashMap<u64, T>);

impl<T> PriceCache<T> {
    fn get(&mut self, question: impl Hash, answer: impl FnOnce() -> T) -> &T {
        if self.0.len() >= MAX_REMEMBERED {
            self.0.clear();
        }
        let hash = BuildHasher::hash_one(self.0.hasher(), question);
        self.0.entry(hash).or_insert_with(answer)
    }
}

impl Prices {
    pub fn read(table: &mut Table<'_>, options: &Options) -> Result<Self, ConfigError> {
        let overrides: Vec<Override> = table.or_default("prices")?;
        Ok(Self {
            depend_on_service: overrides.iter().any(Override::names_a_service),
            overrides,
            table: PriceTable::new(table.node("prices_file"), options)?,
            own: PriceCache(options.seed.hash_map()),
            listed: PriceCache(options.seed.hash_map()),
        })
    }

    pub fn has_overrides(&self) -> bool {
        !self.overrides.is_empty()
    }

    pub fn cost<'a>(
        &mut self,
        call: &CallAttributes<'_>,
        bill: impl FnOnce() -> Bill<'a>,
    ) -> Result<Priced, Unpriced> {
        // The table lists open models too, but at what others charge for serving them.
        let is_listable = match (call.model(), call.side) {
            (None, _) => Err(Unpriced::NoModel),
            (Some(_), Side::Engine) => Err(Unpriced::SelfHosted),
            _ => Ok(()),
        };
        if !self.has_overrides() {
            is_listable?;
        }
        let Bill { tariff, service, tokens, details, now } = bill();
        tokens.uncached().ok_or(Unpriced::InconsistentUsage)?;
        if let Some(rates) = self.own_rates(&tariff, service) {
            return Ok(Priced { usd: rates.cost(tokens), is_own: true });
        }
        is_listable?;
        let price = self.listed.get(tariff, || look_up(&tariff, &mut self.table, now));
        let ListPrice { listing, usual_rates } = price.as_ref().map_err(|why| *why)?;
        let is_usual = tariff.is_batch_job || (tokens.input <= USUAL_INPUT && details.is_empty());
        let usd = match usual_rates {
            Some(rates) if is_usual => rates.cost(tokens),
            _ => self.table.cost(listing, &tariff, tokens, &details).ok_or(Unpriced::InconsistentUsage)?,
        };
        Ok(Priced { usd, is_own: self.table.is_own() })
    }

    fn own_rates(&mut self, tariff: &Tariff<'_>, service: Text<'_>) -> Option<Rates> {
        self.overrides.first()?;
        let question = (tariff.provider, tariff.models, self.depend_on_service.then_some(service));
        let first_fit = || Some(self.overrides.iter().find(|own| own.applies_to(tariff, service))?.rates);
        *self.own.get(question, first_fit)
    }
}

fn look_up(tariff: &Tariff<'_>, table: &mut PriceTable, now: Timestamp) -> Result<ListPrice, Unpriced> {
    if tariff.models.iter().chain([&tariff.provider, &tariff.server]).any(|name| name.len() > MAX_NAME_LENGTH)
    {
        return Err(Unpriced::UnknownModel);
    }
    let listing = table.find(tariff, now)?;
    let rates_at = |input| Rates::probe(input, |tokens| table.cost(&listing, tariff, tokens, &[]));
    let (short, long) = (rates_at(1), rates_at(USUAL_INPUT));
    // Some models are listed with no price, or with one for seconds of sound.
    if long == Some(Rates::default()) {
        return Err(Unpriced::UnknownModel);
    }
    // A job's counts are sums over many prompts, so they do not make any one of them long.
    Ok(ListPrice { listing, usual_rates: short.filter(|_| tariff.is_batch_job || short == long) })
}
