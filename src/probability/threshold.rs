//! OpenTelemetry's consistent sampling: an item is kept when its randomness is at least the
//! threshold. Both are 56-bit numbers.

use std::fmt;

const DIGITS: u32 = 14;
const RANGE: u64 = 1 << 56;

/// `hash_seed` mode puts each trace in one of 2^14 buckets.
const BUCKET_BITS: u32 = 14;
const BUCKETS: u64 = 1 << BUCKET_BITS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Randomness(u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Threshold(u64);

fn hex(digits: &str) -> Option<u64> {
    digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then(|| u64::from_str_radix(digits, 16).ok())?
}

impl Randomness {
    pub const HIGHEST: Self = Self(RANGE - 1);

    pub fn parse(digits: &str) -> Option<Self> {
        hex(digits).filter(|_| digits.len() == DIGITS as usize).map(Self)
    }

    /// From the low 56 bits.
    pub fn from_bits(bits: u64) -> Self {
        Self(bits % RANGE)
    }

    pub fn to_bits(self) -> u64 {
        self.0
    }

    /// Spreads numbers evenly, however alike they are. These are the steps of SplitMix64.
    pub fn scattered(number: u64) -> Self {
        let step = |number: u64, shift: u32, factor: u64| (number ^ number >> shift).wrapping_mul(factor);
        let number = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self(step(step(number, 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb) >> 8)
    }

    pub fn of_trace_id(id: &[u8]) -> Self {
        Self(id.last_chunk().map_or(0, |last| u64::from_be_bytes(*last)) % RANGE)
    }

    /// The top bits come from the bucket, turned over so that low buckets are kept. The rest only
    /// serves later samplers.
    pub fn of_hash(source: &[u8], seed: u32) -> Self {
        let fnv1a = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
        let hash = u64::from(seed.to_le_bytes().iter().chain(source).fold(0x811c_9dc5, fnv1a));
        let (bucket, spare) = (hash % BUCKETS, hash >> (32 - BUCKET_BITS));
        Self((BUCKETS - 1 - bucket) << 42 | (spare ^ spare << 10) << BUCKET_BITS | bucket)
    }
}

impl Threshold {
    pub const ALWAYS: Self = Self(0);
    pub const NEVER: Self = Self(RANGE);
    pub const FULL_PRECISION: u32 = DIGITS;

    /// Trailing zeros are left out.
    pub fn parse(digits: &str) -> Option<Self> {
        let missing = DIGITS.checked_sub(digits.len().try_into().ok()?)?;
        hex(digits).map(|value| Self(value << (4 * missing)))
    }

    /// Rounded to `precision` hex digits, not counting a leading run of `f` or `0`.
    pub fn of_probability(probability: f64, precision: u32) -> Option<Self> {
        if probability == 1.0 {
            return Some(Self::ALWAYS);
        } else if !(1.0 / RANGE as f64..1.0).contains(&probability) {
            return None;
        }
        let leading_digits = |fraction: f64| (1022 - (fraction.to_bits() >> 52) as u32).min(56) / 4;
        let digits = DIGITS.min(precision + leading_digits(probability.min(1.0 - probability)));
        let unit = 1_u64 << (4 * (DIGITS - digits));
        let exact = RANGE - (probability * RANGE as f64).round() as u64;
        Some(Self((exact + unit / 2) / unit * unit))
    }

    pub fn of_hash_buckets(percent: f32) -> Self {
        let kept = (percent * (BUCKETS as f32 / 100.0)) as u64;
        Self(BUCKETS.saturating_sub(kept) << 42)
    }

    pub fn probability(self) -> f64 {
        (RANGE - self.0) as f64 / RANGE as f64
    }

    pub fn from_bits(bits: u64) -> Self {
        Self(bits.min(RANGE))
    }

    pub fn to_bits(self) -> u64 {
        self.0
    }

    /// The threshold whose probability is the product of the two.
    pub fn times(self, other: Self) -> Self {
        Self(self.lift(Randomness(other.0)).0)
    }

    /// Maps all randomness evenly onto the part that this threshold keeps.
    pub fn lift(self, randomness: Randomness) -> Randomness {
        Randomness(self.0 + ((u128::from(randomness.0) * u128::from(RANGE - self.0)) >> 56) as u64)
    }

    /// The reverse of [`lift`](Self::lift), for randomness that this threshold keeps.
    pub fn rescale(self, randomness: Randomness) -> Randomness {
        let above = u128::from(randomness.0.saturating_sub(self.0)) << 56;
        Randomness(above.checked_div((RANGE - self.0).into()).unwrap_or(0) as u64)
    }

    pub fn keeps(self, randomness: Randomness) -> bool {
        randomness.0 >= self.0
    }
}

impl fmt::Display for Randomness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:014x}", self.0)
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let zeros = (self.0.trailing_zeros() / 4).min(DIGITS - 1);
        write!(f, "{:01$x}", self.0 >> (4 * zeros), (DIGITS - zeros) as usize)
    }
}
