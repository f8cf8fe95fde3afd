//! Opens the input files, shows progress through them, and reports what cannot be read.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use spansieve::files::{InputFile, Records};
use spansieve::{Request, Warning};

use crate::status::BadUsage;
use crate::terminal;

/// A file of the wrong kind can have a bad record on each of a million lines.
const MAX_ERRORS_SHOWN: u64 = 50;

const BAR: &str = "{bar:32.cyan} {decimal_bytes} of {decimal_total_bytes}, {eta} left";
const SPINNER: &str = "{spinner:.cyan} {decimal_bytes} read";

pub struct Inputs {
    files: Vec<InputFile<'static>>,
    progress: Progress,
}

/// What there is to say once the inputs have been read.
pub struct Reading {
    /// The files and records that could not be read. Each has been reported.
    pub unreadable: u64,
    pub notes: Vec<Warning>,
}

/// A file that is opened when it is first read, since there may be more files than can be open at once.
struct LazyFile {
    path: PathBuf,
    file: Option<File>,
}

impl Read for LazyFile {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        match &mut self.file {
            Some(file) => file.read(into),
            None => self.file.insert(File::open(&self.path)?).read(into),
        }
    }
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

        // Files that overlap in time are open at once. Past the limit, each says why it is not.
        let _ = rlimit::increase_nofile_limit(u64::MAX);

        let mut progress = Progress::new(total_size(paths))?;
        let mut files = Vec::new();
        for path in paths {
            match open(path, &progress.bar) {
                Ok(file) => files.push(file),
                Err(error) => progress.complain(format_args!("{}: {error}", path.display())),
            }
        }
        Ok(Self { files, progress })
    }

    /// For when data is written to the terminal, which the bar would garble.
    pub fn hide_progress(&self) {
        self.progress.bar.set_draw_target(ProgressDrawTarget::hidden());
    }

    /// As [`read_with_notes`](Self::read_with_notes), but it shows the notes, and returns how many files
    /// and records could not be read.
    pub fn read<Refusal: Display>(
        self,
        take: impl FnMut(&Request) -> Result<Result<(), Refusal>>,
    ) -> Result<u64> {
        let Reading { unreadable, notes } = self.read_with_notes(take)?;
        notes.iter().for_each(|note| terminal::say(terminal::warning_text(note)));
        Ok(unreadable)
    }

    /// Hands each request to `take`, in order of time. An inner error from `take` refuses that one
    /// request; an outer one stops.
    pub fn read_with_notes<Refusal: Display>(
        self,
        mut take: impl FnMut(&Request) -> Result<Result<(), Refusal>>,
    ) -> Result<Reading> {
        let Self { files, mut progress } = self;
        let mut records = Records::from_iter(files);
        for record in &mut records {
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
        Ok(Reading { unreadable: progress.unreadable, notes: records.notes() })
    }
}

fn open(path: &Path, bar: &ProgressBar) -> io::Result<InputFile<'static>> {
    if is_stdin(path) {
        return Ok(InputFile::new("standard input", bar.wrap_read(io::stdin())));
    }
    let (name, file) = (path.display().to_string(), File::open(path)?);
    let kind = file.metadata()?.file_type();
    if kind.is_dir() {
        return Err(io::Error::other(format!(
            "this is a folder; name its files, as in {}",
            path.join("*").display()
        )));
    }
    if !kind.is_file() {
        // A pipe can be read only once.
        return Ok(InputFile::new(&name, bar.wrap_read(file)));
    }
    let lazy = || LazyFile { path: path.to_owned(), file: None };
    Ok(InputFile::new(&name, bar.wrap_read(lazy())).with_preview(lazy()))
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
