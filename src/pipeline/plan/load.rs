//! Turns a user's file into the one tree that a plan is built from.

use super::catalog::Runner;
use super::layout::{Layout, file_keys};
use super::lenient;
use crate::config::{self, Config, ConfigFile, Content, Node};
use crate::{ConfigError, Options, Warning};

const DEFAULT_CONFIG: &str = "processors: {genai: , genai_cost: , genai_redact: }";

/// The settings of the Collector's `spansieve` processor that do not say what it runs.
const HOST_KEYS: [&str; 7] = [
    "pipeline",
    "wasm_file",
    "cache_dir",
    "storage",
    "max_batch_bytes",
    "max_journal_bytes",
    "drain_on_shutdown",
];

/// The config that `options` chooses, of those in `text`.
pub fn chosen(text: &str, options: &Options, warnings: &mut Vec<Warning>) -> Result<Config, ConfigError> {
    let mut file = ConfigFile::parse(text, options)?;
    if let Some(second) = file.configs().nth(1).filter(|_| options.config_index.is_none()) {
        let message = "a second config starts here";
        if !options.is_lenient {
            return Err(ConfigError::at(second, format_args!("{message}; give a file that holds one")));
        }
        let message = format!("line {}: {message}, and only the first is run", second.line);
        warnings.push(Warning::note("not_run", "config", message).at(second));
    }
    load(&mut file, options.config_index.unwrap_or(0), options, warnings)
}

/// Every config in `text`.
pub fn all(text: &str, options: &Options) -> Result<Vec<Config>, ConfigError> {
    let mut file = ConfigFile::parse(text, options)?;
    let count = file.configs().count();
    (0..count).map(|index| load(&mut file, index, options, &mut Vec::new())).collect()
}

/// In a lenient load, each `spansieve` processor then has the tree of its own config under `config`.
fn load(
    file: &mut ConfigFile<'_>,
    index: usize,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<Config, ConfigError> {
    let mut config = file.config(index)?;
    if config.root.is_null() {
        config.root = config::built_in(DEFAULT_CONFIG)?;
    }
    if options.is_lenient {
        let followed = follow_all(&mut config.root, file, warnings);
        followed.map_err(|error| error.located_in(&config.root))?;
    }
    Ok(config)
}

fn follow_all(
    root: &mut Node,
    file: &mut ConfigFile<'_>,
    warnings: &mut Vec<Warning>,
) -> Result<(), ConfigError> {
    let has_section = root.get("processors").is_some();
    let Content::Map(entries) = &mut root.content else { return Ok(()) };
    for (key, value) in entries {
        if has_section && key.text() == Ok("processors") {
            follow_all(value, file, warnings)?;
        } else if matches!(Runner::of(key), Runner::Spansieve) {
            follow(key, value, file, warnings)?;
        }
    }
    Ok(())
}

fn follow(
    id: &Node,
    settings: &mut Node,
    file: &mut ConfigFile<'_>,
    warnings: &mut Vec<Warning>,
) -> Result<(), ConfigError> {
    let given = |node: &&Node| node.text() != Ok("");
    let sources = settings.table(|table| {
        for key in HOST_KEYS {
            table.entry(key);
        }
        Ok((table.node("config").filter(given), table.node("config_file").filter(given)))
    })?;
    let own = match sources {
        (Some(_), Some(path)) => return Err(path.error("set config_file or config, not both")),
        (Some(text), None) if text.text().is_err() => {
            return Err(text.error(
                "this must be text, since a map would lose the processors' order; write `config: |`",
            ));
        }
        (Some(source), None) | (None, Some(source)) if is_placeholder(source) => {
            warnings.extend(lenient::unresolved_findings(source));
            None
        }
        (Some(text), None) => Some(file.inline(text)?),
        (None, Some(path)) => {
            let own = file.named(path.text()?)?;
            warnings.extend(own.is_none().then(|| lenient::file_unread(path)));
            own
        }
        (None, None) => Some(Node::null(id.position)),
    };
    let Some(mut own) = own else { return Ok(()) };
    if own.is_null() {
        own = config::built_in(DEFAULT_CONFIG)?;
        own.for_each_mut(&mut |node| node.position = id.position);
    }
    let mut entries = settings.entries()?.to_vec();
    let place =
        entries.iter().find(|(key, _)| key.text() == Ok("config")).map_or(id, |(key, _)| key).position;
    entries.retain(|(key, _)| key.text() != Ok("config"));
    entries.push((Node::new(Content::Scalar { text: "config".to_owned(), bare: true }, place), own));
    settings.content = Content::Map(entries);
    Ok(())
}

/// One line that depends on a reference without a value, and so names no file and holds no config.
fn is_placeholder(source: &Node) -> bool {
    !source.unresolved.is_empty()
        && source.text().is_ok_and(|text| !text.contains(": ") && !text.contains('\n'))
}

/// The files that the configs in `text` need. One that is supplied can name more.
pub fn named_files(text: &str, options: &Options) -> Result<Vec<String>, ConfigError> {
    let configs = all(text, options).map_err(|error| error.with_file_name(options))?;
    let layouts: Vec<_> = configs.iter().filter_map(|config| Layout::read(config).ok()).collect();
    let mut names = Vec::new();
    for (id, settings) in layouts.iter().flat_map(Layout::with_nested).flat_map(|layout| layout.processors) {
        let is_needed = |key: &Node| match Runner::of(id) {
            Runner::Us(_) => true,
            Runner::Spansieve => {
                options.is_lenient && key.text() == Ok("config_file") && settings.get("config").is_none()
            }
            _ => false,
        };
        let needed = file_keys(settings).filter(|(key, _)| is_needed(key));
        names.extend(needed.filter_map(|(_, path)| path.text().ok().map(str::to_owned)));
    }
    Ok(names)
}

/// The names under `service.pipelines` in the config that `options` chooses.
pub fn pipeline_names(text: &str, options: &Options) -> Result<Vec<String>, ConfigError> {
    let names = chosen(text, options, &mut Vec::new()).and_then(|config| {
        let layout = Layout::read(&config).map_err(|error| error.located_in(&config.root))?;
        Ok(layout.pipeline_names().map(str::to_owned).collect())
    });
    names.map_err(|error| error.with_file_name(options))
}
