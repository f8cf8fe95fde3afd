//! Reads a config and all that it refers to, and points at its lines as a compiler does.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anyhow::Result;
use spansieve::{ConfigError, Finding, Options, Pipeline, Severity, files};

use crate::host::{ConfigProblem, Host, HostOptions, Native};
use crate::status::{BadConfig, BadUsage};
use crate::terminal;

/// Far more than a config or a price table holds. It keeps a wrong path from filling the memory.
const MAX_FILE_BYTES: u64 = 64 << 20;

pub struct Config {
    pub name: String,
    /// Empty for the default pipeline.
    pub text: String,
    pub settings: HostOptions,
    /// The config itself and the files that it names.
    pub paths: Vec<PathBuf>,
}

impl Config {
    pub fn load(path: Option<&Path>, pipelines: &[String]) -> Result<Self> {
        Self::load_on(&mut Native, path, pipelines)
    }

    pub fn load_on(host: &mut impl Host, path: Option<&Path>, pipelines: &[String]) -> Result<Self> {
        let mut config = Self::read(path, pipelines)?;
        let Some(path) = path else { return Ok(config) };
        let named = host.named_files(&config.text, &config.settings)?;
        for name in named.map_err(|problem| config.error(problem))? {
            config.add_file(path.with_file_name("").join(&name), name)?;
        }
        Ok(config)
    }

    /// Also reads the config of each `spansieve` processor, and the files that it names in turn. A file with an
    /// absolute path may only exist where the Collector runs, so the check reports it if it is not here.
    pub fn load_for_check(path: &Path) -> Result<Self> {
        let mut config = Self::read(Some(path), &[])?;
        let own = config.named_files(false)?;
        let (beside_config, mut folders) = (path.with_file_name(""), Vec::new());
        for name in config.named_files(true)? {
            let mut places = vec![beside_config.join(&name)];
            if !own.contains(&name) {
                // The Collector starts from its working directory, or from where a container mounts the file.
                places.insert(0, PathBuf::from(&name));
                places.extend(Path::new(&name).file_name().map(|file| beside_config.join(file)));
            }
            folders.extend(config.add_first_of(places, name)?.map(|found| found.with_file_name("")));
        }
        for name in config.named_files(true)? {
            config.add_first_of(folders.iter().map(|folder| folder.join(&name)).collect(), name)?;
        }
        Ok(config)
    }

    fn read(path: Option<&Path>, pipelines: &[String]) -> Result<Self> {
        let env = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let (seed, env, pipelines) = (getrandom::u64()?, env.collect(), pipelines.to_vec());
        let settings = HostOptions { seed, env, pipelines, ..HostOptions::default() };
        let Some(path) = path else {
            let name = "the default config".to_owned();
            return Ok(Self { name, text: String::new(), settings, paths: Vec::new() });
        };
        let name = terminal::plain(path.display());
        let bytes =
            read(path).map_err(|error| BadUsage(format!("cannot read the config {name}: {error}")))?;
        Ok(Self { name, text: files::config_text(&bytes), settings, paths: vec![path.into()] })
    }

    /// Those that have not been read yet.
    fn named_files(&self, is_lenient: bool) -> Result<Vec<String>> {
        let names = Pipeline::named_files(&self.text, self.options().set_lenient(is_lenient));
        let names = names.map_err(|error| self.error_in_any_file(error))?;
        Ok(names.into_iter().filter(|name| self.settings.files.iter().all(|(own, _)| own != name)).collect())
    }

    fn add_first_of(&mut self, places: Vec<PathBuf>, name: String) -> Result<Option<PathBuf>> {
        let required = places.first().filter(|_| Path::new(&name).is_relative());
        let Some(place) = places.iter().find(|place| place.exists()).or(required) else { return Ok(None) };
        self.add_file(place.clone(), name)?;
        Ok(Some(place.clone()))
    }

    fn add_file(&mut self, path: PathBuf, name: String) -> Result<()> {
        let contents = read(&path).map_err(|error| {
            let path = terminal::plain(path.display());
            BadUsage(format!("cannot read {path}, which {} names: {error}", self.name))
        })?;
        self.settings.files.push((name, files::config_text(&contents).into_bytes()));
        self.paths.push(path);
        Ok(())
    }

    /// None if the user named no config.
    pub fn given_text(&self) -> Option<&str> {
        (!self.paths.is_empty()).then_some(&self.text)
    }

    pub fn options(&self) -> Options {
        self.settings.options()
    }

    /// The error to end with.
    pub fn error(&self, problem: impl Into<ConfigProblem>) -> anyhow::Error {
        let ConfigProblem { message, path, line, column } = problem.into();
        BadConfig(self.source("").draw(Level::ERROR, None, &message, (line, column), &path)).into()
    }

    /// As [`error`](Self::error), for one that may be in a file that the config names.
    pub fn error_in_any_file(&self, error: ConfigError) -> anyhow::Error {
        let ConfigError { file, message, path, line, column, .. } = error;
        BadConfig(self.source(&file).draw(Level::ERROR, None, &message, (line, column), &path)).into()
    }

    /// The finding, with the line that it is about.
    pub fn draw_finding(&self, Finding { file, line, column, warning, .. }: &Finding) -> String {
        let level = if warning.severity == Severity::Warning { Level::WARNING } else { Level::NOTE };
        self.source(file).draw(level, Some(&warning.code), &warning.message, (*line, *column), "")
    }

    /// The file that the config names so, or else the config itself.
    fn source(&self, file: &str) -> SourceFile<'_> {
        let mut named = self.settings.files.iter().zip(self.paths.iter().skip(1));
        match named.find(|((name, _), _)| name == file) {
            Some(((_, text), path)) => SourceFile {
                name: terminal::plain(path.display()),
                text: str::from_utf8(text).unwrap_or_default(),
            },
            None => SourceFile { name: self.name.clone(), text: &self.text },
        }
    }
}

struct SourceFile<'c> {
    name: String,
    text: &'c str,
}

impl SourceFile<'_> {
    fn draw(&self, level: Level, code: Option<&str>, message: &str, at: (u32, u32), label: &str) -> String {
        let mut lines = message.lines();
        let title = level.primary_title(lines.next().unwrap_or_default());
        let mut group = Group::with_title(match code {
            Some(code) => title.id(code),
            None => title,
        });
        if let Some(word) = word_at(self.text, at) {
            let mark = AnnotationKind::Primary.span(word).label((!label.is_empty()).then_some(label));
            group = group.element(Snippet::source(self.text).path(&self.name).annotation(mark));
        }
        let group = group.elements(lines.map(|line| match line.strip_prefix("help: ") {
            Some(advice) => Level::HELP.message(advice),
            None => Level::NOTE.message(line),
        }));
        Renderer::styled().render(&[group])
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("it is over the limit of 64 MiB"));
    }
    Ok(bytes)
}

/// The bytes of the word that starts at a line and column, both counted from 1.
fn word_at(text: &str, (line, column): (u32, u32)) -> Option<Range<usize>> {
    let lines_before = text.split_inclusive('\n').take(line.checked_sub(1)? as usize);
    let line_start: usize = lines_before.map(str::len).sum();
    let line = text[line_start..].lines().next().or((!text.is_empty()).then_some(""))?;
    let start = line.char_indices().nth(column.saturating_sub(1) as usize).map_or(line.len(), |(at, _)| at);
    let word = line[start..].split([' ', '\t', ',', '(', ')', '[', ']', '}']).next()?.trim_end_matches(':');
    Some(line_start + start..line_start + start + word.len())
}
