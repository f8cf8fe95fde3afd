//! The `spansieve` command. It is a library only so that `replay` can run `process` on another
//! [`Host`]; this is not a supported API.

#![forbid(unsafe_code)]
#![doc(hidden)]

mod commands;
mod config;
mod data;
mod findings;
mod host;
mod input;
mod output;
mod status;
mod summary;
mod table;
mod terminal;

pub use commands::{main, process};
pub use host::{ConfigProblem, Host, HostOptions, Native, Running};
pub use status::{BadUsage, Status, exit};
