//! What goes wrong while a rule runs, and what `error_mode` makes of it.

use std::cell::{Cell, RefCell};
use std::fmt;

use crate::Warning;
use crate::config::{ConfigError, FromNode, Node, Position};
use crate::wording::{counted, quoted};

pub type Outcome<T> = Result<T, Fault>;

/// One pointer wide, to keep results small. It holds only our own words, so it cannot quote a prompt.
pub struct Fault(Box<Reason>);

enum Reason {
    Plain(&'static str),
    Type {
        expected: &'static str,
        found: &'static str,
    },
    /// A limit for the whole batch.
    Limit(&'static str),
}

impl Fault {
    #[cold]
    pub fn new(reason: &'static str) -> Self {
        Self(Box::new(Reason::Plain(reason)))
    }

    #[cold]
    pub fn too_much_growth() -> Self {
        Self(Box::new(Reason::Limit("256 MiB of new values")))
    }

    #[cold]
    pub fn too_much_memory() -> Self {
        Self(Box::new(Reason::Limit("1 GiB of rewritten values")))
    }

    #[cold]
    pub fn expected(expected: &'static str, found: &'static str) -> Self {
        Self(Box::new(Reason::Type { expected, found }))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self.0 {
            Reason::Plain(reason) => f.write_str(reason),
            Reason::Type { expected, found } => write!(f, "expected {expected}, found {found}"),
            Reason::Limit(limit) => write!(f, "the rules have passed the limit of {limit} for one batch"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ErrorMode {
    Propagate,
    #[default]
    Ignore,
    Silent,
}

impl FromNode<'_> for ErrorMode {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        let modes = [("propagate", Self::Propagate), ("ignore", Self::Ignore), ("silent", Self::Silent)];
        node.choice("error_mode", &modes)
    }
}

/// An error under `error_mode: propagate`: which rule failed, and why.
#[derive(Debug)]
pub struct Halt(pub String);

/// The errors of one list of rules.
pub struct Faults {
    mode: ErrorMode,
    count: Cell<u64>,
    /// With the place of its rule. The first, so that the warning keeps its subject.
    first: RefCell<Option<(Position, Fault)>>,
}

impl Faults {
    pub fn new(mode: ErrorMode) -> Self {
        Self { mode, count: Cell::new(0), first: RefCell::new(None) }
    }

    #[cold]
    pub fn meet(&self, position: Position, fault: Fault) -> Result<(), Halt> {
        self.count.set(self.count.get() + 1);
        // Past the limit every later rule fails too, and skipping one that scrubs would leak.
        let mode = if matches!(*fault.0, Reason::Limit(_)) { ErrorMode::Propagate } else { self.mode };
        match mode {
            ErrorMode::Propagate => return Err(Halt(format!("line {}: {fault}", position.line))),
            ErrorMode::Ignore => drop(self.first.borrow_mut().get_or_insert((position, fault))),
            ErrorMode::Silent => {}
        }
        Ok(())
    }

    pub fn count(&self) -> u64 {
        self.count.get()
    }

    pub fn diagnose(&self, owner: &str, consequence: &str, warnings: &mut Vec<Warning>) {
        if let Some((position, fault)) = &*self.first.borrow() {
            let line = position.line;
            let message = format!("{} met {}: {consequence}", quoted(owner), counted(self.count(), "error"));
            let warning = Warning::new("ottl_error", format!("{owner}:{line}"), message)
                .evidence(format_args!("the first was on line {line}: {fault}"))
                .help(
                    "test the value first (!= nil, IsString), or set error_mode: silent if this is expected",
                );
            warnings.push(warning.at(*position));
        }
    }
}
