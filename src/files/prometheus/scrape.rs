//! Gathers the samples of one scrape into metrics and their series.

use std::collections::BTreeMap;

use super::line::{Line, MetricType, Problem, Sample, SampleLabels, number, timestamp};
use crate::Timestamp;
use crate::files::record::Offset;

/// Its maps are ordered, since there is no seed here to key a hash with.
#[derive(Default)]
pub struct Scrape {
    declared: BTreeMap<Vec<u8>, MetricDeclaration>,
    /// In the order of their first samples.
    pub metrics: Vec<ScrapedMetric>,
    metric_named: BTreeMap<Vec<u8>, usize>,
    pub process_start: Timestamp,
    /// The earliest and the latest time in a `_created` series.
    pub first_created: Option<Timestamp>,
    pub last_created: Timestamp,
    /// The length of its text.
    pub bytes: usize,
    ended: bool,
}

#[derive(Clone, Default)]
pub struct MetricDeclaration {
    pub kind: MetricType,
    pub help: Vec<u8>,
    has_samples: bool,
}

pub struct ScrapedMetric {
    pub name: Vec<u8>,
    pub declaration: MetricDeclaration,
    pub series: BTreeMap<SampleLabels, ScrapedSeries>,
}

pub struct ScrapedSeries {
    /// How many of its metric's series came before it.
    pub rank: usize,
    pub offset: Offset,
    pub time: Option<Timestamp>,
    /// A counter's or gauge's value, or a histogram's or summary's sum.
    pub value: Option<f64>,
    pub count: Option<f64>,
    /// Cumulative counts by upper bound, or values by quantile. The keys are the bits of doubles.
    pub steps: BTreeMap<u64, f64>,
}

/// What a sample says about its series.
#[derive(Clone, Copy)]
enum SamplePart {
    Value,
    Count,
    /// With the label that says which.
    Step(&'static str),
}

impl Scrape {
    /// Says whether the line was taken. One that repeats an earlier line belongs to the next scrape.
    pub fn add(&mut self, line: &Line<'_>, offset: Offset) -> Result<bool, Problem> {
        match line {
            Line::Nothing => {}
            _ if self.ended => return Ok(false),
            Line::End => self.ended = true,
            Line::Help(name, _) | Line::Type(name, _) if self.declaration(name).has_samples => {
                return Ok(false);
            }
            Line::Help(name, help) => self.declaration(name).help.clone_from(help),
            Line::Type(name, kind) => self.declaration(name).kind = *kind,
            Line::Sample(sample) => return self.add_sample(sample, offset),
        }
        Ok(true)
    }

    /// The scrape that a line which was not taken begins. OpenMetrics gives a series' points in a row,
    /// under one `# TYPE`.
    pub fn sequel(&self, line: &Line<'_>) -> Self {
        let mut next = Self::default();
        if let (Line::Sample(sample), false) = (line, self.ended) {
            let (name, ..) = self.classify(&sample.name);
            next.declared.extend(self.declared.get(name).map(|own| (name.to_vec(), own.clone())));
        }
        next
    }

    /// The sum of all that only ever grows while a process runs, which tells its earlier scrapes from its later.
    pub fn progress(&self) -> f64 {
        let counts = self.metrics.iter().flat_map(|metric| {
            metric.series.values().filter_map(|series| match metric.declaration.kind {
                MetricType::Counter => series.value,
                MetricType::Histogram => series.steps.get(&f64::INFINITY.to_bits()).copied().or(series.count),
                _ => series.count,
            })
        });
        counts.filter(|count| count.is_finite()).sum()
    }

    fn declaration(&mut self, name: &[u8]) -> &mut MetricDeclaration {
        self.declared.entry(name.to_vec()).or_default()
    }

    fn add_sample(&mut self, sample: &Sample<'_>, offset: Offset) -> Result<bool, Problem> {
        let (declared_as, name, part) = self.classify(&sample.name);
        let mut labels = sample.labels.clone();
        let mut step = 0.0;
        if let SamplePart::Step(label) = part {
            let found = labels.extract_if(.., |(own, _)| own == label.as_bytes()).next();
            let value = found.and_then(|(_, value)| number(&value)).filter(|value| !value.is_nan());
            step = value.ok_or("expected a number in the label le, or quantile")?;
        }

        let index = *self.metric_named.entry(name.to_vec()).or_insert(self.metrics.len());
        if index == self.metrics.len() {
            let declaration = self.declaration(declared_as);
            declaration.has_samples = true;
            let declaration = declaration.clone();
            self.metrics.push(ScrapedMetric { name: name.to_vec(), declaration, series: BTreeMap::new() });
        }
        let Some(metric) = self.metrics.get_mut(index) else { return Ok(true) };
        let (rank, time) = (metric.series.len(), sample.time);
        let fresh = ScrapedSeries { rank, offset, time, value: None, count: None, steps: BTreeMap::new() };
        let series = metric.series.entry(labels).or_insert(fresh);
        match part {
            SamplePart::Value if series.value.is_none() => series.value = Some(sample.value),
            SamplePart::Count if series.count.is_none() => series.count = Some(sample.value),
            SamplePart::Step(_) if !series.steps.contains_key(&step.to_bits()) => {
                series.steps.insert(step.to_bits(), sample.value);
            }
            _ => return Ok(false),
        }

        // Other things get created too, such as threads, so the value must be a time since 2001.
        if name.ends_with(b"_created") && (1e9..4e9).contains(&sample.value) {
            let created = timestamp(sample.value);
            self.first_created = Some(self.first_created.map_or(created, |first| first.min(created)));
            self.last_created = self.last_created.max(created);
        } else if name == b"process_start_time_seconds" && sample.labels.is_empty() {
            self.process_start = timestamp(sample.value);
        }
        Ok(true)
    }

    /// For a sample's name: the name in its `# TYPE` line, its metric's name, and its part in that.
    fn classify<'n>(&self, name: &'n [u8]) -> (&'n [u8], &'n [u8], SamplePart) {
        let kind =
            |name: &[u8]| self.declared.get(name).map_or(MetricType::Unknown, |declaration| declaration.kind);
        let (stem, suffix) = name.split_at(memchr::memrchr(b'_', name).unwrap_or(0));
        match (kind(name), kind(stem), suffix) {
            (MetricType::Summary, ..) => (name, name, SamplePart::Step("quantile")),
            (MetricType::Unknown, MetricType::Histogram, b"_bucket") => (stem, stem, SamplePart::Step("le")),
            (MetricType::Unknown, MetricType::Histogram | MetricType::Summary, b"_sum") => {
                (stem, stem, SamplePart::Value)
            }
            (MetricType::Unknown, MetricType::Histogram | MetricType::Summary, b"_count") => {
                (stem, stem, SamplePart::Count)
            }
            // OpenMetrics declares a counter without its suffix.
            (MetricType::Unknown, MetricType::Counter, b"_total") => (stem, name, SamplePart::Value),
            _ => (name, name, SamplePart::Value),
        }
    }
}
