//! The `spansieve` command. It is a library only so that `replay` can run `process` on another
//! [`Host`]; this is not a supported API.

#![forbid(unsafe_code)]
#![doc(hidden)]

mod commands;
mod config;
mod host;
mod input;
mod output;
mod status;
mod summary;
mod table;
mod terminal;

pub use commands::{main, process};
pub use config::Mistake;
pub use host::{Host, Native, Running, Settings};
pub use status::{BadUsage, Status, exit};
