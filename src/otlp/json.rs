//! OTLP/JSON, to and from protobuf.
//!
//! Both directions walk the one table in [`schema`]. Reading is lenient, since files come from many
//! tools; what is written is the standard form.

mod cursor;
mod read;
mod scalar;
mod schema;
mod write;

pub use cursor::Cursor;
pub use read::{signal_of, to_protobuf};
pub use write::from_protobuf;
