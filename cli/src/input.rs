//! Opens the input files, shows progress through them, and reports what cannot be read.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use spansieve::{Request, files};

use crate::status::BadUsage;
use crate::terminal;

/// A file of the wrong kind can have a bad record on each of a million lines.
const MAX_ERRORS_SHOWN: u64 = 50;

const BAR: &str = "{bar:32.cyan} {decimal_bytes} of {decimal_total_bytes}, {eta} left";
const SPINNER: &str = "{spinner:.cyan} {decimal_bytes} read";

pub struct Inputs {
    readers: Vec<(String, Box<dyn Read>)>,
    progress: Progress,
}

/// The bar, and the errors that are written above it.
struct Progress {
    bar: ProgressBar,
    unreadable: u64,
}

/// `-` is standard input, and so is no path at all.
pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

impl Inputs {
    /// A file that cannot be opened is reported and counted, so that the others are still read.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        if paths.is_empty() && io::stdin().is_terminal() {
            return Err(BadUsage("no input: name a file, or pipe one in".to_owned()).into());
        }
        if paths.iter().filter(|path| is_stdin(path)).count() > 1 {
            return Err(BadUsage("standard input (-) can be read only once".to_owned()).into());
        }
        let stdin = [PathBuf::from("-")];
        let paths = if paths.is_empty() { &stdin } else { paths };

        // Files are merged by time, so all are open at once. Past the limit, each says why it is not.
        let _ = rlimit::increase_nofile_limit(u64::MAX);

        let mut progress = Progress::new(total_size(paths))?;
        let mut readers = Vec::<(_, Box<dyn Read>)>::new();
        for path in paths {
            if is_stdin(path) {
                readers.push(("standard input".to_owned(), Box::new(io::stdin())));
                continue;
            }
            match File::open(path) {
                Ok(file) => readers.push((path.display().to_string(), Box::new(file))),
                Err(error) => progress.complain(format_args!("{}: {error}", path.display())),
            }
        }
        Ok(Self { readers, progress })
    }

    /// For when data is written to the terminal, which the bar would garble.
    pub fn hide_progress(&mut self) {
        self.progress.bar = ProgressBar::hidden();
    }

    /// Hands each request to `take`, in order of time, and returns how many files and records could
    /// not be read. An inner error from `take` refuses that one request; an outer one stops.
    pub fn read<Refusal: Display>(
        self,
        mut take: impl FnMut(&Request) -> Result<Result<(), Refusal>>,
    ) -> Result<u64> {
        let Self { readers, mut progress } = self;
        let counted: Vec<_> =
            readers.into_iter().map(|(name, reader)| (name, progress.bar.wrap_read(reader))).collect();
        for record in files::read(counted) {
            match record {
                Ok(record) => take(&record.request)?
                    .unwrap_or_else(|refusal| progress.complain(format_args!("{}: {refusal}", record.place))),
                Err(error) => progress.complain(error),
            }
        }
        progress.bar.finish_and_clear();
        if progress.unreadable > MAX_ERRORS_SHOWN {
            let unshown = terminal::count((progress.unreadable - MAX_ERRORS_SHOWN) as f64);
            terminal::print_error(format_args!("and {unshown} more, which are not shown"));
        }
        Ok(progress.unreadable)
    }
}

impl Progress {
    /// It draws only on a terminal.
    fn new(size: Option<u64>) -> Result<Self> {
        let (bar, template) = match size {
            Some(size) => (ProgressBar::new(size), BAR),
            None => (ProgressBar::no_length(), SPINNER),
        };
        let bar =
            bar.with_style(ProgressStyle::with_template(template)?).with_finish(ProgressFinish::AndClear);
        Ok(Self { bar, unreadable: 0 })
    }

    fn complain(&mut self, error: impl Display) {
        self.unreadable += 1;
        if self.unreadable <= MAX_ERRORS_SHOWN {
            self.bar.suspend(|| terminal::print_error(error));
        }
    }
}

/// Unknown if any input is a pipe.
fn total_size(paths: &[PathBuf]) -> Option<u64> {
    paths.iter().map(|path| path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())).sum()
}
