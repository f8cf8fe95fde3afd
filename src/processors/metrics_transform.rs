//! `metrics_transform`: renames, copies, combines and relabels metrics.

mod operations;

use std::cell::Cell;
use std::collections::BTreeSet;

use regex::bytes::Regex;

use self::operations::{Operation, label_text};
use super::{Context, Diagnosis, Factory, Failure, Processor, Setup};
use crate::config::{ConfigError, Node, Position, Table};
use crate::declarations::Fired;
use crate::otlp::{Aggregation, Arena, Attributes, Batch, Data, Item, Metric, Text, text, with_points};
use crate::selection::{Names, uses_patterns};
use crate::wording::quoted;
use crate::{Signal, Warning};

pub const FACTORY: Factory = Factory {
    names: &["metrics_transform", "metricstransform"],
    signals: &[Signal::Metrics],
    samples: false,
    build,
};

struct MetricsTransform {
    id: String,
    transforms: Vec<Transform>,
}

struct Transform {
    include: Include,
    /// What a point's labels must match. A missing label reads as empty.
    labels: Vec<(String, Names)>,
    action: TransformAction,
    new_name: Option<String>,
    operations: Vec<Operation>,
    position: Position,
    fired: Fired,
    /// Why it could not be carried out on some metric.
    obstacle: Cell<Option<&'static str>>,
}

enum Include {
    Name(String),
    Pattern(Regex),
}

#[derive(Clone, Copy)]
enum TransformAction {
    Update,
    Insert,
    Combine { how: Aggregation, case: Case },
}

/// What `submatch_case` does to a group.
type Case = fn(&[u8]) -> Vec<u8>;

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    let list = node.table(|table| table.node("transforms").map_or(Ok(&[][..]), Node::items))?;
    let transforms = list.iter().map(|node| node.table(|table| Transform::read(table, setup)));
    Ok(Box::new(MetricsTransform {
        transforms: transforms.collect::<Result<_, _>>()?,
        id: setup.id.to_owned(),
    }))
}

fn aggregation(table: &mut Table<'_>) -> Result<Aggregation, ConfigError> {
    table
        .node("aggregation_type")
        .map_or(Ok(Aggregation::Sum), |node| node.choice("aggregation_type", &Aggregation::NAMES))
}

impl Transform {
    fn read(table: &mut Table<'_>, setup: &mut Setup<'_>) -> Result<Self, ConfigError> {
        let (are_patterns, include) = (uses_patterns(table)?, table.required::<&Node>("include")?);
        let include =
            if are_patterns { Include::Pattern(include.read()?) } else { Include::Name(include.read()?) };
        let labels = table.node("experimental_match_labels").map_or(Ok(&[][..]), Node::entries)?.iter();
        let labels = labels
            .map(|(key, value)| Ok((key.read()?, Names::read(std::slice::from_ref(value), are_patterns)?)));

        let cases: [(_, Case); 2] =
            [("lower", <[u8]>::to_ascii_lowercase), ("upper", <[u8]>::to_ascii_uppercase)];
        let case =
            table.node("submatch_case").map(|node| node.choice("submatch_case", &cases)).transpose()?;
        let combine =
            TransformAction::Combine { how: aggregation(table)?, case: case.unwrap_or(<[u8]>::to_vec) };
        let actions =
            [("update", TransformAction::Update), ("insert", TransformAction::Insert), ("combine", combine)];
        let action = table.required::<&Node>("action")?.supported_choice("action", &actions, &["group"])?;
        let new_name = match action {
            TransformAction::Update => table.unless_empty("new_name")?,
            _ => Some(table.required("new_name")?),
        };
        let operations = table.node("operations").map_or(Ok(&[][..]), Node::items)?.iter();
        Ok(Self {
            include,
            labels: labels.collect::<Result<_, _>>()?,
            action,
            new_name,
            operations: operations.map(|node| node.table(Operation::read)).collect::<Result<_, _>>()?,
            position: table.node.position,
            fired: setup.declarations.rule(table.node, "transform", Some(Signal::Metrics)),
            obstacle: Cell::new(None),
        })
    }

    fn apply<'a>(&'a self, metrics: &mut Vec<Metric<'a>>, arena: &'a Arena) -> Result<(), Failure> {
        if !metrics
            .iter()
            .filter(|metric| self.matches(metric))
            .all(|metric| arena.spend(self.growth(metric)))
        {
            return Err(Failure::too_much_growth());
        }
        match self.action {
            TransformAction::Update => {
                metrics.retain_mut(|metric| !self.matches(metric) || self.update(metric, arena));
            }
            TransformAction::Insert => {
                let mut copies = Vec::new();
                for metric in metrics.iter().filter(|metric| self.matches(metric)) {
                    let mut copy = metric.clone();
                    copy.data = copy.data.split_off(|labels| self.matches_labels(labels));
                    copies.extend(self.update(&mut copy, arena).then_some(copy));
                }
                metrics.extend(copies);
            }
            TransformAction::Combine { how, case } => {
                if let Some(mut combined) = self.combine(metrics, case, arena) {
                    combined.data.aggregate(how);
                    metrics.extend(self.operate(&mut combined, true).then_some(combined));
                }
            }
        }
        Ok(())
    }

    /// The most that it can add to the batch for this metric.
    fn growth(&self, metric: &Metric<'_>) -> usize {
        let new_name = self.new_name.as_deref().unwrap_or_default();
        let name =
            metric.name.len().saturating_mul(new_name.matches('$').count()).saturating_add(new_name.len());
        let (copy, groups) = match self.action {
            TransformAction::Update => (0, Vec::new()),
            TransformAction::Insert => (metric.footprint(), Vec::new()),
            TransformAction::Combine { .. } => (0, self.groups(metric.name)),
        };
        let labels = groups.iter().map(|(key, value)| key.len() + value.len());
        let per_point =
            labels.chain(self.operations.iter().map(Operation::growth)).fold(0, usize::saturating_add);
        per_point.saturating_mul(metric.count()).saturating_add(name).saturating_add(copy)
    }

    fn matches_labels(&self, attributes: &Attributes<'_>) -> bool {
        self.labels.iter().all(|(key, names)| names.contain(label_text(attributes, key).unwrap_or_default()))
    }

    fn matching_points(&self, metric: &Metric<'_>) -> usize {
        with_points!(&metric.data, data => data.points.iter().filter(|point| self.matches_labels(&point.attributes)).count(), 0)
    }

    fn matches(&self, metric: &Metric<'_>) -> bool {
        let is_named = match &self.include {
            Include::Name(name) => metric.name == name,
            Include::Pattern(pattern) => pattern.is_match(metric.name),
        };
        is_named && (metric.count() == 0 || self.matching_points(metric) > 0)
    }

    /// Says whether the metric is still worth sending. If only some of its points match, it keeps its name.
    fn update<'a>(&'a self, metric: &mut Metric<'a>, arena: &'a Arena) -> bool {
        if self.matching_points(metric) == metric.count() {
            metric.name = self.renamed(metric.name, arena);
            return self.operate(metric, true);
        }
        let others = metric.data.split_off(|labels| !self.matches_labels(labels));
        self.operate(metric, false);
        metric.data.append(others);
        true
    }

    fn renamed<'a>(&'a self, name: Text<'a>, arena: &'a Arena) -> Text<'a> {
        let Some(new_name) = &self.new_name else { return name };
        let mut expanded = Vec::new();
        if let Include::Pattern(pattern) = &self.include
            && let Some(captures) = pattern.captures(name)
        {
            captures.expand(new_name.as_bytes(), &mut expanded);
        }
        if expanded.is_empty() { text(new_name) } else { arena.text(expanded) }
    }

    /// Says whether the operations have left any of the points that it had.
    fn operate<'a>(&'a self, metric: &mut Metric<'a>, is_whole: bool) -> bool {
        self.fired.mark_if(true);
        let was_empty = metric.count() == 0;
        for operation in self.operations.iter().filter(|operation| is_whole || operation.is_per_point()) {
            if let Err(obstacle) = operation.apply(metric) {
                self.obstacle.set(Some(obstacle));
            }
        }
        was_empty || metric.count() > 0
    }

    /// Takes the matching points out into one metric, labelled with the groups of the pattern.
    fn combine<'a>(
        &'a self,
        metrics: &mut Vec<Metric<'a>>,
        case: Case,
        arena: &'a Arena,
    ) -> Option<Metric<'a>> {
        let mut shapes = metrics.iter().filter(|metric| self.matches(metric)).map(shape);
        let first = shapes.next()?;
        if first.is_none() || shapes.any(|shape| shape != first) {
            self.obstacle
                .set(Some("metrics to combine must agree in type, unit and labels, and not be summaries"));
            return None;
        }
        let mut combined: Option<Metric> = None;
        metrics.retain_mut(|metric| {
            if !self.matches(metric) {
                return true;
            }
            let (name, data) = (text(self.new_name.as_deref().unwrap_or_default()), Data::None);
            let mut part = Metric {
                name,
                description: metric.description,
                unit: metric.unit,
                data,
                ..Metric::default()
            };
            part.data = metric.data.split_off(|labels| self.matches_labels(labels));
            for (key, value) in self.groups(metric.name) {
                let (key, value) = (arena.text(key), arena.string(case(value)));
                part.for_each_point_attributes(|attributes| attributes.set(key, value));
            }
            match &mut combined {
                Some(combined) => combined.data.append(part.data),
                None => combined = Some(part),
            }
            metric.count() > 0
        });
        combined
    }

    /// What each group of the pattern has matched, under its name or as `$1`.
    fn groups<'n>(&self, name: &'n [u8]) -> Vec<(String, &'n [u8])> {
        let Include::Pattern(pattern) = &self.include else { return Vec::new() };
        let Some(captures) = pattern.captures(name) else { return Vec::new() };
        let groups = pattern.capture_names().zip(captures.iter()).enumerate().skip(1);
        let labels = groups.filter_map(|(number, (key, group))| {
            let key = key.map_or_else(|| format!("${number}"), str::to_owned);
            Some((key, group.filter(|group| !group.is_empty())?.as_bytes()))
        });
        labels.collect()
    }
}

/// What metrics must agree on to be combined. None for one that cannot be.
fn shape<'a>(metric: &Metric<'a>) -> Option<impl PartialEq + use<'a>> {
    if matches!(metric.data, Data::Summary(_)) {
        return None;
    }
    with_points!(&metric.data, data => {
        let labels: BTreeSet<_> = data.points.iter().flat_map(|point| point.attributes.iter()).map(|(key, _)| key).collect();
        Some((std::mem::discriminant(&metric.data), data.temporality, data.is_monotonic, metric.unit, labels))
    }, None)
}

impl Processor for MetricsTransform {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        let Batch::Metrics(groups) = batch else { return Ok(()) };
        for scope in groups.resources.iter_mut().flat_map(|group| &mut group.scopes) {
            let points = |metrics: &[Metric]| metrics.iter().map(|metric| metric.count() as u64).sum::<u64>();
            for transform in &self.transforms {
                let before = points(&scope.items);
                transform.apply(&mut scope.items, cx.arena)?;
                cx.added += points(&scope.items).saturating_sub(before);
            }
        }
        groups.remove_empty_groups();
        Ok(())
    }

    fn diagnose(&self, diagnosis: &mut Diagnosis<'_>) {
        for Transform { position, obstacle, .. } in &self.transforms {
            if let Some(obstacle) = obstacle.get() {
                let message =
                    format!("{} skipped part of the transform on line {}", quoted(&self.id), position.line);
                let warning =
                    Warning::new("transform_skipped", format!("{}:{}", self.id, position.line), message);
                diagnosis.warnings.push(warning.evidence(obstacle).help("narrow its include").at(*position));
            }
        }
    }
}
