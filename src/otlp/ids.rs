//! Trace and span ids. All zeros means "none", and is not written.

use std::fmt;

use super::field::{Field, Limits};
use super::wire::{Malformed, Reader, Tag, Writer};

macro_rules! id {
    ($name:ident, $length:literal) => {
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub [u8; $length]);

        impl $name {
            #[inline]
            pub fn is_none(self) -> bool {
                self == Self::default()
            }

            /// OTLP says that an id which is not valid counts as absent in a log record.
            pub(super) fn read_or_none(
                &mut self,
                tag: Tag,
                reader: &mut Reader<'_>,
                _: &mut Limits,
            ) -> Result<(), Malformed> {
                self.0 = reader.bytes(tag)?.as_array().copied().unwrap_or_default();
                Ok(())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&hex::encode(self.0))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl<'a> Field<'a> for $name {
            #[inline(always)]
            fn read(&mut self, tag: Tag, reader: &mut Reader<'a>, _: &mut Limits) -> Result<(), Malformed> {
                let bytes = reader.bytes(tag)?;
                self.0 = match bytes.as_array() {
                    Some(id) => *id,
                    None if bytes.is_empty() => [0; $length],
                    None => return Err(wrong_length(bytes.len(), $length)),
                };
                Ok(())
            }

            #[inline]
            fn write(&self, number: u32, out: &mut Vec<u8>) {
                if !self.is_none() {
                    out.put_bytes(number, &self.0);
                }
            }
        }
    };
}

id!(TraceId, 16);
id!(SpanId, 8);

#[cold]
fn wrong_length(found: usize, expected: usize) -> Malformed {
    Malformed::new(format_args!("this id has {found} bytes, and must have {expected}"))
}
