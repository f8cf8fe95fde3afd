//! Output files that appear whole or not at all, and never in place of an input.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use same_file::Handle;
use tempfile::NamedTempFile;

use crate::input::is_stdin;
use crate::status::BadUsage;
use crate::terminal;

/// The usual status of a program that was interrupted.
const INTERRUPTED: i32 = 130;

pub struct Destination {
    pub name: String,
    pub is_terminal: bool,
    pub is_stdout: bool,
    writer: BufWriter<Box<dyn Write>>,
    draft: Option<Draft>,
}

/// A temporary file beside its target, which it replaces in one step. Dropped, it is deleted.
struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Destination {
    /// `-` is standard output. Neither that nor a file may be one of `inputs`.
    pub fn create(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        // A redirected stream has other names, such as /dev/stdout, and must not be replaced.
        let is_stream = |stream: io::Result<Handle>| {
            stream.is_ok_and(|stream| regular_file(path, Handle::stdout) == Some(stream))
        };
        let is_stdout = path == Path::new("-") || is_stream(Handle::stdout());
        let name = if is_stdout { "standard output".to_owned() } else { terminal::plain(path.display()) };
        if let Some(handle) = regular_file(path, Handle::stdout)
            && inputs.iter().any(|input| regular_file(input, Handle::stdin).as_ref() == Some(&handle))
        {
            return Err(BadUsage(format!("{name} is also an input, which writing would destroy")).into());
        }

        let cannot = |error| BadUsage(format!("cannot write to {name}: {error}"));
        let (is_terminal, writer, draft): (_, Box<dyn Write>, _) = if is_stdout {
            (io::stdout().is_terminal(), Box::new(io::stdout()), None)
        } else if is_stream(Handle::stderr()) {
            (false, Box::new(io::stderr()), None)
        } else if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            // A device or a named pipe must be written to, not replaced.
            let device = File::options().write(true).open(path).map_err(cannot)?;
            (device.is_terminal(), Box::new(device), None)
        } else {
            let draft = Draft::beside(path).map_err(cannot)?;
            (false, Box::new(draft.file.as_file().try_clone()?), Some(draft))
        };
        Ok(Self { name, is_terminal, is_stdout, writer: BufWriter::with_capacity(1 << 16, writer), draft })
    }

    /// Whether both would replace the same file, or mix on standard output.
    pub fn collides_with(&self, other: &Self) -> bool {
        (self.is_stdout && other.is_stdout)
            || self.draft.as_ref().zip(other.draft.as_ref()).is_some_and(|(a, b)| a.target == b.target)
    }

    /// A pipe gets the parts at once, since its reader may be waiting.
    pub fn write(&mut self, parts: &[&[u8]]) -> Result<()> {
        let written = parts.iter().try_for_each(|part| self.writer.write_all(part));
        let written = written.and_then(|()| if self.draft.is_none() { self.writer.flush() } else { Ok(()) });
        written.with_context(|| format!("cannot write to {}", self.name))
    }

    /// Until this is called, a file that was there before stays as it was.
    pub fn commit(mut self) -> Result<()> {
        let Some(draft) = self.draft else { return Ok(()) };
        let committed = self.writer.flush().and_then(|()| draft.commit());
        committed.with_context(|| format!("cannot write to {}", self.name))
    }
}

impl Draft {
    fn beside(path: &Path) -> io::Result<Self> {
        // Through links, so that a link stays a link and the file that it names is replaced.
        let target = path.canonicalize().or_else(|_| {
            let absolute = std::path::absolute(path)?;
            let (folder, name) =
                absolute.parent().zip(absolute.file_name()).ok_or(io::ErrorKind::NotFound)?;
            folder.canonicalize().map(|folder| folder.join(name))
        })?;
        let create = |path: &Path| File::options().write(true).create_new(true).open(path);
        let mut drafts = drafts();
        let folder = target.parent().unwrap_or(&target);
        let file = tempfile::Builder::new().prefix(".spansieve-").make_in(folder, create)?;
        drafts.push(file.path().to_owned());
        if let Ok(existing) = target.metadata() {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self { file, target })
    }

    fn commit(self) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        Ok(self.file.into_temp_path().persist(self.target)?)
    }
}

/// Ctrl-C runs no destructors, so it would leave the drafts behind.
pub fn delete_drafts_on_interrupt() {
    // This fails where the signals are ignored already, as under nohup. They then stay ignored.
    let _ = ctrlc::try_set_handler(|| {
        for draft in drafts().iter() {
            let _ = fs::remove_file(draft);
        }
        std::process::exit(INTERRUPTED);
    });
}

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The identity of a file, whatever its name. Opening anything else, such as a named pipe, could block.
fn regular_file(path: &Path, dash: fn() -> io::Result<Handle>) -> Option<Handle> {
    if is_stdin(path) {
        return dash().ok().filter(|handle| handle.as_file().metadata().is_ok_and(|file| file.is_file()));
    }
    path.is_file().then(|| Handle::from_path(path).ok())?
}
