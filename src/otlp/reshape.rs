//! Changes to a whole metric, which both OTTL and `metrics_transform` make.

use super::{Data, Exemplar, Item, Message, Metric, Number};

impl Metric<'_> {
    /// About how much memory a copy takes, in the model and on the wire.
    pub fn footprint(&self) -> usize {
        let mut encoded = Vec::new();
        self.encode(&mut encoded);
        // Not `size_of`, which differs between targets while output must not.
        const POINT_BYTES: usize = 256;
        (self.count() + 1).saturating_mul(POINT_BYTES).saturating_add(encoded.len().saturating_mul(2))
    }
}

impl Data<'_> {
    /// Multiplies every measurement. An int stays an int, cut toward zero. An exponential histogram's
    /// buckets cannot be scaled exactly, so it is left as it is.
    pub fn scale(&mut self, factor: f64) {
        let scale_number = |value: &mut Option<Number>| match value {
            Some(Number::Int(int)) => *int = (*int as f64 * factor) as i64,
            Some(Number::Double(double)) => *double *= factor,
            None => {}
        };
        let scale_exemplars =
            |exemplars: &mut [Exemplar]| exemplars.iter_mut().for_each(|own| scale_number(&mut own.value));
        match self {
            Self::Gauge(data) | Self::Sum(data) => data.points.iter_mut().for_each(|point| {
                scale_number(&mut point.value);
                scale_exemplars(&mut point.exemplars);
            }),
            Self::Histogram(data) => data.points.iter_mut().for_each(|point| {
                let summary = [&mut point.sum, &mut point.min, &mut point.max].into_iter().flatten();
                summary.chain(&mut point.explicit_bounds).for_each(|value| *value *= factor);
                scale_exemplars(&mut point.exemplars);
            }),
            Self::Summary(data) => data.points.iter_mut().for_each(|point| {
                point.sum *= factor;
                point.quantile_values.iter_mut().for_each(|quantile| quantile.value *= factor);
            }),
            Self::ExponentialHistogram(_) | Self::None => {}
        }
    }
}
