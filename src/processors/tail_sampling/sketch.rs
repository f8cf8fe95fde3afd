//! A histogram of any real numbers in bounded memory, with a relative error under 1%.

use std::collections::VecDeque;

/// The leading bits of a float's fraction pick its bucket, so 1, 2.5 and 10 are exact boundaries.
const FRACTION_BITS: u32 = 7;
const SHIFT: u32 = f64::MANTISSA_DIGITS - 1 - FRACTION_BITS;

/// Smaller sizes count as zero, and larger ones as the largest.
const SMALLEST: f64 = 1.0 / (1_u64 << 20) as f64;
const LARGEST: f64 = (1_u64 << 50) as f64;

#[derive(Default)]
pub struct Sketch {
    weights: VecDeque<f64>,
    /// The bucket of the first weight.
    first: i32,
    total: f64,
}

fn bucket(value: f64) -> i32 {
    let step = |size: f64| (size.to_bits() >> SHIFT) as i32;
    let bucket =
        if value.abs() >= SMALLEST { step(value.abs().min(LARGEST)) - step(SMALLEST) + 1 } else { 0 };
    if value < 0.0 { -bucket } else { bucket }
}

impl Sketch {
    pub fn total(&self) -> f64 {
        self.total
    }

    pub fn add(&mut self, value: f64) {
        let bucket = bucket(value);
        if self.weights.is_empty() {
            self.first = bucket;
        }
        while bucket < self.first {
            self.weights.push_front(0.0);
            self.first -= 1;
        }
        let index = bucket.abs_diff(self.first) as usize;
        if index >= self.weights.len() {
            self.weights.resize(index + 1, 0.0);
        }
        if let Some(weight) = self.weights.get_mut(index) {
            *weight += 1.0;
            self.total += 1.0;
        }
    }

    /// Makes all that was seen so far count half.
    pub fn halve(&mut self) {
        self.weights.iter_mut().for_each(|weight| *weight /= 2.0);
        self.total /= 2.0;
    }

    fn weight(&self, bucket: i32) -> f64 {
        usize::try_from(bucket - self.first)
            .ok()
            .and_then(|index| self.weights.get(index))
            .copied()
            .unwrap_or(0.0)
    }

    /// The weight of the values above this one's bucket, and of those in it.
    pub fn rank(&self, value: f64) -> (f64, f64) {
        let bucket = bucket(value);
        let above = self.weights.iter().skip(usize::try_from(bucket + 1 - self.first).unwrap_or(0));
        (above.sum(), self.weight(bucket))
    }

    pub fn at_least(&self, value: f64) -> f64 {
        let (above, within) = self.rank(value);
        above + within
    }

    /// How many of the `count` largest values are also in `part`, which has seen some of the same.
    pub fn largest_in(&self, count: f64, part: &Self) -> f64 {
        let (mut wanted, mut found) = (count, 0.0);
        for (index, &weight) in self.weights.iter().enumerate().rev().filter(|(_, weight)| **weight > 0.0) {
            let taken = weight.min(wanted);
            found += taken * part.weight(self.first + index as i32) / weight;
            wanted -= taken;
        }
        found
    }
}
