//! Finds a call's rates, among the user's prices and then in the table, and remembers them.

use super::bill::{Bill, Tariff};
use super::overrides::Override;
use super::rates::Rates;
use super::table::{Listing, PriceTable};
use crate::Options;
use crate::config::{ConfigError, Table};
use crate::genai::{CallAttributes, Side};
use crate::hash::HashMap;

/// When this many tariffs are remembered, all are forgotten: most are of past quarters of an hour.
const MAX_TARIFFS: usize = 4096;

/// No model has a longer name, so none is searched for or remembered.
const LONGEST_NAME: usize = 512;

/// Dearer rates for long prompts start above this, with few exceptions.
const USUAL_INPUT: u64 = 100_000;

/// Why a call has no cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unpriced {
    NoModel,
    UnknownModel,
    SelfHosted,
    InconsistentUsage,
}

#[derive(Clone, Copy)]
pub struct Priced {
    pub usd: f64,
    /// The rates are the user's own.
    pub is_own: bool,
}

pub struct Prices {
    overrides: Vec<Override>,
    pub table: PriceTable,
    /// By a seeded hash of the tariff.
    remembered: HashMap<u64, Price>,
}

enum Price {
    Own(Rates),
    /// With the rates that hold for every prompt up to [`USUAL_INPUT`], if any do.
    Listed(Listing, Option<Rates>),
    None(Unpriced),
}

impl Prices {
    pub fn read(table: &mut Table<'_>, options: &Options) -> Result<Self, ConfigError> {
        Ok(Self {
            overrides: table.or_default("prices")?,
            table: PriceTable::new(table.node("prices_file"), options)?,
            remembered: options.seed.hash_map(),
        })
    }

    pub fn has_overrides(&self) -> bool {
        !self.overrides.is_empty()
    }

    pub fn cost<'a>(
        &mut self,
        facts: &CallAttributes<'_>,
        bill: impl FnOnce() -> Bill<'a>,
    ) -> Result<Priced, Unpriced> {
        if facts.side == Side::Engine && !self.has_overrides() {
            return Err(if facts.model().is_some() { Unpriced::SelfHosted } else { Unpriced::NoModel });
        }
        let Bill { tariff, tokens, details } = bill();
        tokens.uncached().ok_or(Unpriced::InconsistentUsage)?;
        if self.remembered.len() >= MAX_TARIFFS {
            self.remembered.clear();
        }
        let entry = self.remembered.entry(self.remembered.hasher().hash_one(tariff));
        let is_own = self.table.is_own();
        match entry.or_insert_with(|| look_up(&tariff, &self.overrides, &mut self.table)) {
            Price::Own(rates) => Ok(Priced { usd: rates.cost(tokens), is_own: true }),
            Price::Listed(_, Some(rates)) if tokens.input <= USUAL_INPUT && details.is_empty() => {
                Ok(Priced { usd: rates.cost(tokens), is_own })
            }
            Price::Listed(listing, _) => self
                .table
                .cost(listing, &tariff, tokens, &details)
                .map(|usd| Priced { usd, is_own })
                .ok_or(Unpriced::InconsistentUsage),
            Price::None(why) => Err(*why),
        }
    }
}

fn look_up(tariff: &Tariff<'_>, overrides: &[Override], table: &mut PriceTable) -> Price {
    if let Some(own) = overrides.iter().find(|own| own.applies_to(tariff)) {
        return Price::Own(own.rates);
    }
    if tariff.models.iter().all(|model| model.is_empty()) {
        return Price::None(Unpriced::NoModel);
    }
    // The table lists open models too, at what others charge for serving them.
    if tariff.is_self_hosted {
        return Price::None(Unpriced::SelfHosted);
    }
    let is_plausible = tariff.models.iter().chain([&tariff.provider]).all(|name| name.len() <= LONGEST_NAME);
    let Some(listing) = is_plausible.then(|| table.find(tariff)).flatten() else {
        return Price::None(Unpriced::UnknownModel);
    };
    let rates_at = |input| Rates::probe(input, |tokens| table.cost(&listing, tariff, tokens, &[]));
    match (rates_at(1), rates_at(USUAL_INPUT)) {
        // Some models are listed with no price, or with one for seconds of sound.
        (_, Some(long)) if long == Rates::default() => Price::None(Unpriced::UnknownModel),
        (short, long) => Price::Listed(listing, long.filter(|_| short == long)),
    }
}
