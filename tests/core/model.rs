//! The model against `opentelemetry-proto`, on random requests.

use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};
use serde_json::Value;
use spansieve::{Options, Signal};

use crate::arbitrary::{Data, for_each_signal};
use crate::build::protobuf;
use crate::run::{PASS_THROUGH, Run, run};

#[test]
fn a_request_comes_out_as_the_oracle_encodes_it() {
    fn check<D: Data>() {
        for (seed, data) in D::cases() {
            let request = [protobuf(D::SIGNAL, data.encode_to_vec())];
            assert!(run(PASS_THROUGH, &request).batches == request, "seed {seed}");
        }
    }
    for_each_signal!(check);
}

/// The message in a field, if it holds one. Where signals share a name here, they share the layout.
fn inner(signal: Signal, message: &str, number: u32) -> Option<&'static str> {
    Some(match (message, number) {
        ("request", 1) => "resource group",
        ("resource group", 1) => "resource",
        ("resource group", 2) => "scope group",
        ("scope group", 1) => "scope",
        ("scope group", 2) => signal.name(),
        ("traces", 11) => "event",
        ("traces", 13) => "link",
        ("resource", 3) | ("traces", 15) | ("exponential point", 8 | 9) | ("summary point", 6) => "leaf",
        ("metrics", 5 | 7) => "numbers",
        ("metrics", 9) => "histogram",
        ("metrics", 10) => "exponential",
        ("metrics", 11) => "summary",
        ("numbers", 1) => "number point",
        ("histogram", 1) => "histogram point",
        ("exponential", 1) => "exponential point",
        ("summary", 1) => "summary point",
        ("number point", 5) | ("histogram point", 8) | ("exponential point", 11) => "exemplar",
        ("resource" | "map" | "exponential point", 1)
        | ("scope" | "event", 3)
        | ("link", 4)
        | ("logs", 6) => "pair",
        ("number point" | "summary point" | "exemplar", 7) | ("traces" | "histogram point", 9) => "pair",
        ("metrics", 12) => "pair",
        ("pair", 2) | ("array", 1) | ("logs", 5) => "value",
        ("value", 5) => "array",
        ("value", 6) => "map",
        _ => return None,
    })
}

/// Applies `edit` to the fields of every message, at every level.
fn rewrite(signal: Signal, message: &str, mut bytes: &[u8], edit: fn(&mut Vec<(u32, Vec<u8>)>)) -> Vec<u8> {
    let mut fields = Vec::new();
    while !bytes.is_empty() {
        let (number, wire_type) = decode_key(&mut bytes).unwrap();
        let mut field = Vec::new();
        encode_key(number, wire_type, &mut field);
        match wire_type {
            WireType::Varint => encode_varint(decode_varint(&mut bytes).unwrap(), &mut field),
            WireType::SixtyFourBit => field.extend(bytes.split_off(..8).unwrap()),
            WireType::ThirtyTwoBit => field.extend(bytes.split_off(..4).unwrap()),
            _ => {
                let length = decode_varint(&mut bytes).unwrap() as usize;
                let content = bytes.split_off(..length).unwrap();
                let content = inner(signal, message, number)
                    .map_or_else(|| content.to_vec(), |inner| rewrite(signal, inner, content, edit));
                encode_varint(content.len() as u64, &mut field);
                field.extend(content);
            }
        }
        fields.push((number, field));
    }
    edit(&mut fields);
    fields.into_iter().flat_map(|(_, field)| field).collect()
}

#[test]
fn unknown_fields_survive_at_every_level() {
    /// Fields 100 to 103, one of each wire type.
    const UNKNOWN: &[u8] = b"\xa0\x06\x07\xa9\x0612345678\xb2\x06\x03new\xbd\x061234";
    fn check<D: Data>() {
        for (seed, data) in D::cases() {
            let add = |fields: &mut Vec<_>| fields.push((100, UNKNOWN.to_vec()));
            let request = [protobuf(D::SIGNAL, rewrite(D::SIGNAL, "request", &data.encode_to_vec(), add))];
            assert!(run(PASS_THROUGH, &request).batches == request, "seed {seed}");
        }
    }
    for_each_signal!(check);
}

/// The Collector writes each message's fields from last to first.
#[test]
fn the_order_of_fields_does_not_matter() {
    fn check<D: Data>() {
        for (seed, data) in D::cases() {
            let reverse = |fields: &mut Vec<(u32, _)>| fields.sort_by_key(|field| std::cmp::Reverse(field.0));
            let request = protobuf(D::SIGNAL, rewrite(D::SIGNAL, "request", &data.encode_to_vec(), reverse));
            assert!(run(PASS_THROUGH, &[request]).decoded::<D>(D::SIGNAL) == [data], "seed {seed}");
        }
    }
    for_each_signal!(check);
}

/// Each span, metric or log record, beside its resource group and scope group without their lists.
fn items_in_context(data: &impl Data) -> Vec<[Value; 3]> {
    fn take_list(group: &mut Value) -> Vec<Value> {
        let list = group.as_object_mut().unwrap().values_mut().find_map(Value::as_array_mut);
        std::mem::take(list.unwrap())
    }
    let mut items = Vec::new();
    for mut resource in take_list(&mut serde_json::to_value(data).unwrap()) {
        for mut scope in take_list(&mut resource) {
            let list = take_list(&mut scope);
            items.extend(list.into_iter().map(|item| [resource.clone(), scope.clone(), item]));
        }
    }
    items
}

#[test]
fn splitting_loses_nothing_and_keeps_to_the_limit() {
    fn check<D: Data>() {
        let mut splits = 0;
        for (seed, data) in D::cases() {
            let limit = fastrand::usize(1..2 * data.encoded_len());
            let mut options = Options::new(1);
            options.set_max_batch_bytes(limit);
            let run = Run::new(PASS_THROUGH, options).replay(&[protobuf(D::SIGNAL, data.encode_to_vec())]);
            let parts = run.decoded::<D>(D::SIGNAL);
            assert!(
                parts.iter().all(|part| part.encoded_len() <= limit || items_in_context(part).len() == 1)
            );
            assert!(parts.iter().flat_map(items_in_context).eq(items_in_context(&data)), "seed {seed}");
            splits += usize::from(parts.len() > 1);
        }
        assert!(splits > 20);
    }
    for_each_signal!(check);
}
