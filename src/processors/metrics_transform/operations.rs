//! What a transform does to the points of a metric.

use std::collections::{BTreeMap, BTreeSet};

use super::aggregation;
use crate::config::{ConfigError, Node, Table};
use crate::otlp::{Aggregation, Attributes, Data, Metric, Number, Value};

pub enum Operation {
    AddLabel { label: String, value: String },
    UpdateLabel { label: String, new_label: Option<String>, values: Renames },
    DeleteLabelValue { label: String, value: String },
    ToggleType,
    Scale(f64),
    AggregateLabels { kept: BTreeSet<Vec<u8>>, how: Aggregation },
    AggregateValues { label: String, values: Renames, how: Aggregation },
}

type Renames = BTreeMap<Vec<u8>, String>;
type OperationReader = fn(&mut Table<'_>) -> Result<Operation, ConfigError>;

const READERS: [(&str, OperationReader); 7] = [
    ("add_label", |table| {
        Ok(Operation::AddLabel { label: table.required("new_label")?, value: table.required("new_value")? })
    }),
    ("update_label", |table| {
        let values = table.or_default::<Vec<&Node>>("value_actions")?.into_iter().map(|node| {
            node.table(|table| Ok((table.required::<&str>("value")?.into(), table.required("new_value")?)))
        });
        let values = values.collect::<Result<_, _>>()?;
        Ok(Operation::UpdateLabel {
            label: table.required("label")?,
            new_label: table.unless_empty("new_label")?,
            values,
        })
    }),
    ("delete_label_value", |table| {
        Ok(Operation::DeleteLabelValue {
            label: table.required("label")?,
            value: table.required("label_value")?,
        })
    }),
    ("toggle_scalar_data_type", |_| Ok(Operation::ToggleType)),
    ("experimental_scale_value", |table| table.required("experimental_scale").map(Operation::Scale)),
    ("aggregate_labels", |table| {
        let kept = table.or_default::<Vec<&str>>("label_set")?.into_iter().map(Vec::from).collect();
        Ok(Operation::AggregateLabels { kept, how: aggregation(table)? })
    }),
    ("aggregate_label_values", |table| {
        let (old, new): (Vec<&str>, String) =
            (table.required("aggregated_values")?, table.required("new_value")?);
        let values = old.into_iter().map(|old| (old.into(), new.clone())).collect();
        Ok(Operation::AggregateValues { label: table.required("label")?, values, how: aggregation(table)? })
    }),
];

pub fn label_text<'a>(attributes: &Attributes<'a>, label: &str) -> Option<&'a [u8]> {
    Some(attributes.get(label)?.as_text()?)
}

fn renamed<'a>(attributes: &Attributes<'a>, label: &str, values: &'a Renames) -> Option<Value<'a>> {
    Some(values.get(label_text(attributes, label)?)?.as_str().into())
}

impl Operation {
    pub fn read(table: &mut Table<'_>) -> Result<Self, ConfigError> {
        table.required::<&Node>("action")?.choice("operation", &READERS)?(table)
    }

    /// Whether it also applies when only some of a metric's points are matched.
    pub fn is_per_point(&self) -> bool {
        matches!(self, Self::UpdateLabel { .. } | Self::ToggleType | Self::Scale(_))
    }

    /// The most that it can add to a point.
    pub fn growth(&self) -> usize {
        let longest = |values: &Renames| values.values().map(String::len).max().unwrap_or(0);
        match self {
            Self::AddLabel { label, value } => label.len() + Value::from(value.as_str()).size(),
            Self::UpdateLabel { new_label, values, .. } => {
                new_label.as_ref().map_or(0, String::len) + longest(values)
            }
            Self::AggregateValues { values, .. } => longest(values),
            _ => 0,
        }
    }

    /// The error says why the metric was left as it is.
    pub fn apply<'a>(&'a self, metric: &mut Metric<'a>) -> Result<(), &'static str> {
        match (self, &mut metric.data) {
            (Self::AddLabel { label, value }, _) => metric.for_each_point_attributes(|attributes| {
                attributes.insert(label, value.as_str().into());
            }),
            (Self::UpdateLabel { label, new_label, values }, _) => {
                metric.for_each_point_attributes(|attributes| {
                    let Some(value) = renamed(attributes, label, values).or_else(|| attributes.get(label))
                    else {
                        return;
                    };
                    if new_label.is_some() {
                        attributes.remove(label);
                    }
                    attributes.set(new_label.as_ref().unwrap_or(label), value);
                })
            }
            (Self::DeleteLabelValue { label, value }, data) => {
                data.split_off(|attributes| label_text(attributes, label) == Some(value.as_bytes()));
            }
            (Self::ToggleType, Data::Gauge(data) | Data::Sum(data)) => {
                for value in data.points.iter_mut().filter_map(|point| point.value.as_mut()) {
                    *value = match *value {
                        Number::Int(int) => Number::Double(int as f64),
                        Number::Double(double) => Number::Int(double as i64),
                    };
                }
            }
            (Self::ToggleType, _) => {}
            (Self::Scale(_), Data::ExponentialHistogram(_)) => {
                return Err("an exponential histogram cannot be scaled");
            }
            (Self::Scale(factor), data) => data.scale(*factor),
            (_, Data::Summary(_)) => return Err("a summary cannot be aggregated"),
            (Self::AggregateLabels { kept, how }, _) => {
                metric.for_each_point_attributes(|attributes| {
                    attributes.retain(|key, _| kept.contains::<[u8]>(key))
                });
                metric.data.aggregate(*how);
            }
            (Self::AggregateValues { label, values, how }, _) => {
                metric.for_each_point_attributes(|attributes| {
                    if let Some(value) = renamed(attributes, label, values) {
                        attributes.set(label, value);
                    }
                });
                metric.data.aggregate(*how);
            }
        }
        Ok(())
    }
}
