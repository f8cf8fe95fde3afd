//! A histogram of any real numbers in bounded memory, with a relative error under 1%.

/// The leading bits of a float's fraction pick its bucket, so 1, 2.5 and 10 are exact boundaries.
const FRACTION_BITS: u32 = 7;
const SHIFT: u32 = f64::MANTISSA_DIGITS - 1 - FRACTION_BITS;

/// Smaller sizes count as zero, and larger ones as the largest.
const SMALLEST: f64 = 1.0 / (1_u64 << 20) as f64;
const LARGEST: f64 = (1_u64 << 50) as f64;

const BUCKETS_A_BLOCK: i32 = 32;

#[derive(Default)]
pub struct Sketch {
    /// Sorted by number. Only those that have had a value are there.
    blocks: Vec<Block>,
    total: f64,
}

/// Neighbouring buckets with their sum, so that a rank need not add up every bucket.
struct Block {
    number: i32,
    total: f64,
    weights: [f64; BUCKETS_A_BLOCK as usize],
}

/// The number of the value's block, and its place in that.
fn bucket(value: f64) -> (i32, usize) {
    let step = |size: f64| (size.to_bits() >> SHIFT) as i32;
    let size = if value.abs() >= SMALLEST { step(value.abs().min(LARGEST)) - step(SMALLEST) + 1 } else { 0 };
    let bucket = if value < 0.0 { -size } else { size };
    (bucket.div_euclid(BUCKETS_A_BLOCK), bucket.rem_euclid(BUCKETS_A_BLOCK) as usize)
}

impl Sketch {
    pub fn total(&self) -> f64 {
        self.total
    }

    pub fn add(&mut self, value: f64) {
        self.change(value, 1.0);
    }

    /// The value must have been added, and not halved since.
    pub fn remove(&mut self, value: f64) {
        self.change(value, -1.0);
    }

    fn change(&mut self, value: f64, by: f64) {
        let (number, place) = bucket(value);
        let index = self.position(number).unwrap_or_else(|index| {
            self.blocks.insert(index, Block { number, total: 0.0, weights: Default::default() });
            index
        });
        if let Some(block) = self.blocks.get_mut(index)
            && let Some(weight) = block.weights.get_mut(place)
        {
            *weight += by;
            block.total += by;
            self.total += by;
        }
    }

    /// Makes all that was seen so far count half.
    pub fn halve(&mut self) {
        for block in &mut self.blocks {
            block.weights.iter_mut().for_each(|weight| *weight /= 2.0);
            block.total /= 2.0;
        }
        self.total /= 2.0;
    }

    fn position(&self, number: i32) -> Result<usize, usize> {
        self.blocks.binary_search_by_key(&number, |block| block.number)
    }

    fn weights(&self, number: i32) -> &[f64] {
        self.position(number)
            .ok()
            .and_then(|index| self.blocks.get(index))
            .map_or(&[], |block| &block.weights)
    }

    /// The weight of the values above this one's bucket, and of those in it.
    pub fn rank(&self, value: f64) -> (f64, f64) {
        let (number, place) = bucket(value);
        let higher = self.blocks.iter().rev().take_while(|block| block.number > number);
        let mut own = self.weights(number).iter().skip(place);
        let within = own.next().copied().unwrap_or(0.0);
        (higher.map(|block| block.total).sum::<f64>() + own.sum::<f64>(), within)
    }

    pub fn at_least(&self, value: f64) -> f64 {
        let (above, within) = self.rank(value);
        above + within
    }

    /// How many of the `count` largest values are also in `part`, which has seen some of the same.
    pub fn largest_in(&self, count: f64, part: &Self) -> f64 {
        let (mut wanted, mut found) = (count, 0.0);
        for block in self.blocks.iter().rev() {
            let in_part = part.weights(block.number);
            for (place, &weight) in
                block.weights.iter().enumerate().rev().filter(|(_, weight)| **weight > 0.0)
            {
                let taken = weight.min(wanted);
                found += taken * in_part.get(place).unwrap_or(&0.0) / weight;
                wanted -= taken;
            }
        }
        found
    }
}
