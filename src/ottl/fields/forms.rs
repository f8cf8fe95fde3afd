//! The forms in which a field of the model is shown to OTTL, and taken back.

use crate::otlp::{Number, Text, Timestamp, Value};
use crate::ottl::datum::Datum;
use crate::ottl::fault::{Fault, Outcome};
use crate::ottl::store::Store;

/// Declares a form of the type `$type`, with a `read` and a `write` for the table of fields to call.
macro_rules! form {
    ($name:ident $(<const $n:ident>)?: $type:ty, |$field:ident, $store:pat_param| $read:expr, |$datum:ident| $write:expr) => {
        pub struct $name;

        #[allow(clippy::needless_lifetimes, reason = "some of the types borrow")]
        impl $name {
            pub fn read<'a $(, const $n: usize)?>($field: $type, $store: Store<'a>) -> Outcome<Datum<'a>> {
                Ok(Datum::from($read))
            }

            pub fn write<'a $(, const $n: usize)?>($datum: Datum<'a>) -> Outcome<$type> {
                $write
            }
        }
    };
}

form!(Str: Text<'a>, |text, _| text, |datum| datum.text());
form!(Bool: bool, |bool, _| bool, |datum| datum.bool());
form!(Time: Timestamp, |time, _| Datum::Time(time.0 as i64), |datum| Ok(Timestamp(datum.time()? as u64)));

// A point's value reads as 0 in the type that it does not have, as in the Collector.
form!(
    IntValue: Option<Number>,
    |value, _| if let Some(Number::Int(int)) = value { int } else { 0 },
    |datum| Ok(Some(Number::Int(datum.int()?)))
);
form!(
    DoubleValue: Option<Number>,
    |value, _| if let Some(Number::Double(double)) = value { double } else { 0.0 },
    |datum| Ok(Some(Number::Double(datum.number()?)))
);

form!(Id<const N>: [u8; N], |id, store| Value::Bytes(store.text(id)?), |datum| match datum.value()? {
    Value::Bytes(bytes) => bytes.try_into().map_err(|_| Fault::new("the id has the wrong length")),
    _ => Err(datum.is_not("an id")),
});
form!(HexId<const N>: [u8; N], |id, store| store.text(hex::encode(id))?, |datum| {
    let mut id = [0; N];
    hex::decode_to_slice(datum.text()?, &mut id).map_err(|_| Fault::new("this is not an id in hex"))?;
    Ok(id)
});

const KINDS: [&str; 6] = ["Unspecified", "Internal", "Server", "Client", "Producer", "Consumer"];

form!(KindName: i32, |kind, _| KINDS.get(kind as usize).unwrap_or(&"").as_bytes(), |datum| {
    let name = datum.text()?;
    let kind = KINDS.iter().position(|kind| name == kind);
    kind.map(|kind| kind as i32).ok_or_else(|| Fault::new("this is not a span kind, such as Server"))
});

/// An integer of any width.
pub struct Int;

impl Int {
    pub fn read(int: impl Into<i128>, _: Store<'_>) -> Outcome<Datum<'_>> {
        Ok((int.into() as i64).into())
    }

    pub fn write<T: TryFrom<i64>>(datum: Datum<'_>) -> Outcome<T> {
        datum.int()?.try_into().map_err(|_| Fault::new("the number does not fit the field"))
    }
}
