//! How a struct of the model is read from protobuf and written back.
//!
//! [`message!`] declares a struct with its field numbers, and a field's Rust type decides its wire
//! type: `u64` is `fixed64`, `u32` a varint, and so on. After `as` comes a function to read it with instead.

use super::wire::{LEN, Malformed, Reader, Tag, Writer};
use super::{MAX_DEPTH, Text};

/// Empty messages are two bytes on the wire and hundreds in the model, so size alone is no bound.
const MAX_MODEL_BYTES: usize = 1 << 30;

/// A small request must not take all of that. Items that have ids and times stay below this ratio.
const MODEL_BYTES_A_BYTE: usize = 12;
const MIN_MODEL_BYTES: usize = 64 << 20;

/// What decoding one request may still use.
pub struct Limits {
    model_bytes: usize,
    /// How deep values may nest; none if they were checked before.
    pub(super) depth: Option<usize>,
}

impl Limits {
    pub fn for_input(bytes: usize) -> Self {
        let model_bytes = bytes.saturating_mul(MODEL_BYTES_A_BYTE).saturating_add(MIN_MODEL_BYTES);
        Self { model_bytes: model_bytes.min(MAX_MODEL_BYTES), depth: Some(MAX_DEPTH) }
    }

    /// For bytes that we wrote ourselves.
    pub fn trusted() -> Self {
        Self { model_bytes: usize::MAX, depth: None }
    }

    /// Makes room for one more item, and for `first` items in an empty list.
    #[inline]
    pub(super) fn make_room<T>(&mut self, list: &mut Vec<T>, first: usize) -> Result<(), Malformed> {
        if list.len() == list.capacity() {
            let more = list.len().max(first);
            self.model_bytes =
                self.model_bytes.checked_sub(more * size_of::<T>()).ok_or_else(too_many_items)?;
            if list.is_empty() {
                *list = Vec::with_capacity(more);
            } else {
                list.reserve_exact(more);
            }
        }
        Ok(())
    }
}

#[cold]
fn too_many_items() -> Malformed {
    Malformed::past_limit(
        "the batch has so many items that reading it would pass the limit on memory: 64 MiB and 12 times its size, \
         and 1 GiB at most",
    )
}

pub trait Field<'a> {
    fn read(&mut self, tag: Tag, reader: &mut Reader<'a>, limits: &mut Limits) -> Result<(), Malformed>;

    /// Writes nothing for a default value, as proto3 has it.
    fn write(&self, number: u32, out: &mut Vec<u8>);
}

pub trait Message<'a>: Default {
    fn merge(&mut self, bytes: &'a [u8], limits: &mut Limits) -> Result<(), Malformed>;

    fn encode(&self, out: &mut Vec<u8>);

    /// Writes this message as a field of another.
    fn put(&self, number: u32, out: &mut Vec<u8>);

    fn decode(bytes: &'a [u8], limits: &mut Limits) -> Result<Self, Malformed> {
        let mut message = Self::default();
        message.merge(bytes, limits)?;
        Ok(message)
    }
}

/// What a message had on the wire besides the fields that we know.
#[derive(Clone, Debug, Default)]
pub struct Rest {
    pub(super) unknown: Vec<u8>,
    /// Tells a message that was sent empty from one that was not sent.
    pub(super) present: bool,
}

/// Declares a struct that is a protobuf message. `LENGTH_BYTES` is how wide its length usually is.
macro_rules! message {
    (@read) => { Field::read };
    (@read $read:path) => { $read };
    (
        $(#[$meta:meta])*
        pub struct $name:ident<$a:lifetime $(, $item:ident)?> {
            $($(#[$field_meta:meta])* $number:literal $(| $other:literal)* => $field:ident: $type:ty $(as $read:path)?,)*
        }
        $(unsent { $($(#[$unsent_meta:meta])* $unsent:ident: $unsent_type:ty,)* })?
        LENGTH_BYTES = $width:literal
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default)]
        pub struct $name<$a $(, $item)?> {
            $($(#[$field_meta])* pub $field: $type,)*
            $($($(#[$unsent_meta])* pub $unsent: $unsent_type,)*)?
            pub rest: $crate::otlp::field::Rest,
        }

        const _: () = {
            use $crate::otlp::field::{Field, Limits, Message};
            use $crate::otlp::wire::{Malformed, Reader, Tag, Writer};

            impl<$a $(, $item: Message<$a>)?> Message<$a> for $name<$a $(, $item)?> {
                fn merge(&mut self, bytes: &$a [u8], limits: &mut Limits) -> Result<(), Malformed> {
                    let mut reader = Reader::new(bytes);
                    while let Some(tag) = reader.tag()? {
                        match tag.number() {
                            $($number $(| $other)* => $crate::otlp::field::message!(@read $($read)?)(&mut self.$field, tag, &mut reader, limits)
                                .map_err(|error| error.within(stringify!($field)))?,)*
                            _ => self.rest.unknown.extend_from_slice(reader.skip(tag)?),
                        }
                    }
                    Ok(())
                }

                fn encode(&self, out: &mut Vec<u8>) {
                    $(Field::write(&self.$field, $number, out);)*
                    if !self.rest.unknown.is_empty() {
                        out.extend_from_slice(&self.rest.unknown);
                    }
                }

                #[inline]
                fn put(&self, number: u32, out: &mut Vec<u8>) {
                    out.put_message::<$width>(number, |out| self.encode(out));
                }
            }

            impl<$a $(, $item: Message<$a>)?> Field<$a> for $name<$a $(, $item)?> {
                #[inline(always)]
                fn read(&mut self, tag: Tag, reader: &mut Reader<$a>, limits: &mut Limits) -> Result<(), Malformed> {
                    self.rest.present = true;
                    self.merge(reader.bytes(tag)?, limits)
                }

                fn write(&self, number: u32, out: &mut Vec<u8>) {
                    let start = out.len();
                    self.put(number, out);
                    // A tag and a length of zero.
                    if !self.rest.present && out.len() == start + 2 {
                        out.truncate(start);
                    }
                }
            }
        };
    };
}
pub(super) use message;

impl<'a, T: Message<'a>> Field<'a> for Vec<T> {
    #[inline(always)]
    fn read(&mut self, tag: Tag, reader: &mut Reader<'a>, limits: &mut Limits) -> Result<(), Malformed> {
        let bytes = reader.bytes(tag)?;
        limits.make_room(self, 2)?;
        self.push_mut(T::default()).merge(bytes, limits)
    }

    #[inline]
    fn write(&self, number: u32, out: &mut Vec<u8>) {
        for message in self {
            message.put(number, out);
        }
    }
}

/// Implements [`Field`] for a type that is one value on the wire.
macro_rules! scalar {
    ($type:ty, $read:ident => $from_wire:expr, $put:ident => $to_wire:expr) => {
        impl<'a> $crate::otlp::field::Field<'a> for $type {
            #[inline(always)]
            fn read(
                &mut self,
                tag: $crate::otlp::wire::Tag,
                reader: &mut $crate::otlp::wire::Reader<'a>,
                _: &mut $crate::otlp::Limits,
            ) -> Result<(), $crate::otlp::Malformed> {
                *self = reader.$read(tag).map($from_wire)?;
                Ok(())
            }

            #[inline]
            fn write(&self, number: u32, out: &mut Vec<u8>) {
                let wire = ($to_wire)(*self);
                if $crate::otlp::field::is_set(&wire) {
                    $crate::otlp::wire::Writer::$put(out, number, wire);
                }
            }
        }
    };
}
pub(super) use scalar;

#[inline]
pub(super) fn is_set<T: Default + PartialEq>(value: &T) -> bool {
    *value != T::default()
}

/// The W3C trace flags in the low byte, and OTLP's own above them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(pub u32);

scalar!(Flags, fixed32 => Flags, put_fixed32 => |flags: Flags| flags.0);
scalar!(u64, fixed64 => |n| n, put_fixed64 => |n| n);
scalar!(f64, fixed64 => f64::from_bits, put_fixed64 => f64::to_bits);
scalar!(u32, varint => |n| n as u32, put_varint => u64::from);
scalar!(i32, varint => |n| n as i32, put_varint => |n| i64::from(n) as u64);
scalar!(bool, varint => |n| n != 0, put_varint => u64::from);
scalar!(Text<'a>, bytes => bstr::BStr::new, put_bytes => |text: Text<'a>| -> &'a [u8] { text });

impl<'a> Field<'a> for Option<f64> {
    fn read(&mut self, tag: Tag, reader: &mut Reader<'a>, limits: &mut Limits) -> Result<(), Malformed> {
        self.insert(0.0).read(tag, reader, limits)
    }

    fn write(&self, number: u32, out: &mut Vec<u8>) {
        if let Some(value) = self {
            out.put_fixed64(number, value.to_bits());
        }
    }
}

/// Implements [`Field`] for a list of numbers, which is written packed and may be read either way.
macro_rules! packed {
    ($type:ty, $read:expr, $put:expr) => {
        impl<'a> Field<'a> for Vec<$type> {
            fn read(
                &mut self,
                tag: Tag,
                reader: &mut Reader<'a>,
                limits: &mut Limits,
            ) -> Result<(), Malformed> {
                if tag.wire_type() != LEN {
                    limits.make_room(self, 16)?;
                    return self.push_mut(<$type>::default()).read(tag, reader, limits);
                }
                let mut list = Reader::new(reader.bytes(tag)?);
                while !list.is_empty() {
                    limits.make_room(self, 16)?;
                    self.push($read(&mut list)?);
                }
                Ok(())
            }

            fn write(&self, number: u32, out: &mut Vec<u8>) {
                if !self.is_empty() {
                    out.put_message::<1>(number, |out| self.iter().for_each(|&item| $put(out, item)));
                }
            }
        }
    };
}

/// A `uint64`, where a plain `u64` is a `fixed64`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Varint(pub u64);

scalar!(Varint, varint => Varint, put_varint => |n: Varint| n.0);

packed!(u64, |list: &mut Reader| list.bare_fixed().map(u64::from_le_bytes), |out: &mut Vec<u8>, n: u64| out
    .extend(n.to_le_bytes()));
packed!(f64, |list: &mut Reader| list.bare_fixed().map(f64::from_le_bytes), |out: &mut Vec<u8>, n: f64| out
    .extend(n.to_le_bytes()));
packed!(Varint, |list: &mut Reader| list.bare_varint().map(Varint), |out: &mut Vec<u8>, n: Varint| out
    .put_bare_varint(n.0));
