//! A charge that waits, as a record of the journal. Later releases read these, so the numbers here are fixed.

use super::charge::Charge;
use super::instruments::{Measure, Modality};
use super::labels::{LabelCache, LabelSet, OWN_KEYS};
use super::series::Measurement;
use crate::genai::keys;
use crate::otlp::wire::{Malformed, Reader, Writer};
use crate::otlp::{SpanId, TraceId, Value, text};
use crate::trace_table::TraceTable;

const VERSION: u8 = 1;

const TRACE_ID: u32 = 1;
const ABOVE: u32 = 2;
const WEIGHT: u32 = 3;
const TOKENS: u32 = 4;
const IS_CALL: u32 = 5;
const LACKS_COST: u32 = 6;
/// A measure's and a modality's place in the lists below, a byte each, and then the value.
const MEASUREMENT: u32 = 7;
/// Each is followed by its value.
const DIMENSION_KEY: u32 = 8;
const DIMENSION_VALUE: u32 = 9;
const ERROR_TYPE: u32 = 10;
/// Followed by the others, in the order of [`OWN_KEYS`].
const FIRST_OWN_LABEL: u32 = 11;

const MEASURES: [Measure; 11] = [
    Measure::Cost,
    Measure::InputTokens,
    Measure::OutputTokens,
    Measure::EmbeddingsInputTokens,
    Measure::CacheReads,
    Measure::CacheWrites,
    Measure::InputCount,
    Measure::OutputCount,
    Measure::CacheReadCount,
    Measure::CacheWriteCount,
    Measure::ReasoningCount,
];
const MODALITIES: [Modality; 4] = [Modality::Unknown, Modality::Text, Modality::Audio, Modality::Image];

pub fn save(charge: &Charge, dimensions: &[String], out: &mut Vec<u8>) {
    out.push(VERSION);
    out.put_bytes(TRACE_ID, &charge.trace_id.0);
    out.put_bytes(ABOVE, &charge.above.0);
    out.put_fixed64(WEIGHT, charge.weight.to_bits());
    out.put_varint(TOKENS, charge.tokens);
    out.put_varint(IS_CALL, charge.is_call.into());
    out.put_varint(LACKS_COST, charge.lacks_cost.into());
    for own in &charge.measurements {
        let places = [
            MEASURES.iter().position(|m| *m == own.measure),
            MODALITIES.iter().position(|m| *m == own.modality),
        ];
        out.put_message::<1>(MEASUREMENT, |out| {
            out.extend(places.map(|place| place.map_or(u8::MAX, |place| place as u8)));
            out.extend(own.value.to_le_bytes());
        });
    }
    for (key, value) in dimensions.iter().zip(&charge.labels.dimensions) {
        if let Some(value) = value {
            out.put_bytes(DIMENSION_KEY, key.as_bytes());
            out.put_bytes(DIMENSION_VALUE, value.as_bytes());
        }
    }
    let error = charge.labels.extra.as_ref().map(|(_, error)| error);
    let own = (FIRST_OWN_LABEL..).zip(charge.labels.own.values.iter().map(Option::as_ref));
    for (number, value) in own.chain([(ERROR_TYPE, error)]) {
        value.into_iter().for_each(|value| out.put_bytes(number, value.as_bytes()));
    }
}

/// `dimensions` are those of the config that runs now.
pub fn load(
    bytes: &[u8],
    dimensions: &[String],
    labels: &mut LabelCache,
    table: &mut TraceTable,
) -> Result<Charge, Malformed> {
    let [VERSION, fields @ ..] = bytes else { return Err(Malformed::new("this is of another version")) };
    let (mut reader, mut own, mut dimension) = (Reader::new(fields), [None; OWN_KEYS.len()], None);
    let mut charge = Charge::new(LabelSet {
        own: Default::default(),
        dimensions: dimensions.iter().map(|_| None).collect(),
        extra: None,
    });
    while let Some(tag) = reader.tag()? {
        match tag.number() {
            TRACE_ID => charge.trace_id = TraceId(reader.bytes(tag)?.try_into().unwrap_or_default()),
            ABOVE => charge.above = SpanId(reader.bytes(tag)?.try_into().unwrap_or_default()),
            WEIGHT => charge.weight = f64::from_bits(reader.fixed64(tag)?),
            TOKENS => charge.tokens = reader.varint(tag)?,
            IS_CALL => charge.is_call = reader.varint(tag)? != 0,
            LACKS_COST => charge.lacks_cost = reader.varint(tag)? != 0,
            MEASUREMENT => charge.measurements.extend(measurement(reader.bytes(tag)?)),
            DIMENSION_KEY => {
                let key = reader.bytes(tag)?;
                dimension = dimensions.iter().position(|own| own.as_bytes() == key);
            }
            DIMENSION_VALUE => {
                let label = table.label(Value::Str(text(reader.bytes(tag)?)));
                if let Some(value) = dimension.and_then(|place| charge.labels.dimensions.get_mut(place)) {
                    *value = label;
                }
            }
            ERROR_TYPE => {
                charge.labels.extra =
                    table.label(Value::Str(text(reader.bytes(tag)?))).map(|error| (keys::ERROR_TYPE, error));
            }
            number => match own.get_mut(number.wrapping_sub(FIRST_OWN_LABEL) as usize) {
                Some(value) => *value = Some(text(reader.bytes(tag)?)),
                None => drop(reader.skip(tag)?),
            },
        }
    }
    charge.labels.own = labels.get(own, table);
    Ok(charge)
}

fn measurement(bytes: &[u8]) -> Option<Measurement> {
    let [measure, modality, value @ ..] = bytes else { return None };
    let value = f64::from_le_bytes(value.try_into().ok()?);
    let measurement = Measurement::of(*MEASURES.get(usize::from(*measure))?, Some(value))?;
    Some(Measurement { modality: *MODALITIES.get(usize::from(*modality))?, ..measurement })
}
