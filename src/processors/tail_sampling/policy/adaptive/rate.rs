//! Recent rates of spans, and the fair share of a budget that follows from them.

use crate::Timestamp;

/// The seconds over which a rate is taken. Older spans count ever less.
pub const WINDOW: f64 = 6.0;

/// A count in which a span's weight falls by a factor of e in every so many seconds.
#[derive(Clone, Copy, Default)]
pub struct FadingCount {
    spans: f64,
    at: Timestamp,
}

impl FadingCount {
    pub fn get(self, now: Timestamp, window: f64) -> f64 {
        if now <= self.at {
            self.spans
        } else {
            self.spans * (-now.since(self.at).as_secs_f64() / window).exp()
        }
    }

    pub fn add(&mut self, spans: f64, now: Timestamp, window: f64) {
        *self = Self { spans: self.get(now, window) + spans, at: self.at.max(now) };
    }

    pub fn last_added(self) -> Timestamp {
        self.at
    }
}

/// How many seconds of a steady stream a [`FadingCount`] holds, when the stream is `age` seconds old.
pub fn seconds_held(age: f64, window: f64) -> f64 {
    window * (1.0 - (-age / window).exp())
}

/// Recent traces, by the rate that their group had when they came. From it follows what any share would
/// have cost, however many groups there are.
#[derive(Default)]
pub struct Demand {
    /// Sorted by rate.
    bands: Vec<Band>,
}

/// Traces whose groups' rates are within a factor of 1.5.
struct Band {
    number: u64,
    spans: f64,
    /// The sum of spans divided by rate: what they cost for each span a second of share.
    cost: f64,
}

impl Demand {
    pub fn add(&mut self, spans: f64, rate: f64) {
        // The exponent and the first bit of the fraction.
        let number = rate.to_bits() >> (f64::MANTISSA_DIGITS - 2);
        let cost = spans / rate;
        match self.bands.binary_search_by_key(&number, |band| band.number) {
            Ok(index) => self.bands.get_mut(index).into_iter().for_each(|band| {
                band.spans += spans;
                band.cost += cost;
            }),
            Err(index) => self.bands.insert(index, Band { number, spans, cost }),
        }
    }

    pub fn fade(&mut self, seconds: f64) {
        let factor = (-seconds / WINDOW).exp();
        self.bands.retain_mut(|band| {
            (band.spans, band.cost) = (band.spans * factor, band.cost * factor);
            band.spans > 1e-3
        });
    }

    /// The spans a second that each group may have, for the recent traces to cost `spans` in all. Groups below
    /// it are kept whole, and the others share the rest equally. It is infinite if all fit.
    pub fn fair_share(&self, mut spans: f64) -> f64 {
        let mut cost: f64 = self.bands.iter().map(|band| band.cost).sum();
        for band in &self.bands {
            let share = spans / cost.max(band.cost);
            if share * band.cost < band.spans {
                return share;
            }
            spans -= band.spans;
            cost -= band.cost;
        }
        f64::INFINITY
    }
}
