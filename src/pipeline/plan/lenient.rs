//! Loads as much of a processor as can be loaded here, for `check` and the lab.

use std::collections::BTreeMap;

use super::layout::file_keys;
use crate::config::{Content, ErrorKind, Node, Position, Unresolved};
use crate::wording::{plain, quoted};
use crate::{ConfigError, Options, Warning};

/// What is tried in turn for a reference without a value, if its setting does not take the placeholder.
const STAND_INS: [&str; 6] =
    ["1", "1s", "true", "a-stand-in-that-is-long-enough-for-a-secret-key", A_LIST, ""];

/// Stands for a list with this one item.
const A_LIST: &str = "item";

/// Each attempt builds the whole processor again.
const MAX_ATTEMPTS: usize = 100;

/// Builds a processor in spite of unset variables and absent files. One that uses what only the Collector
/// has gives None, after the rest of it has been checked. Any other mistake is still an error.
pub fn build<T>(
    id: &Node,
    settings: &Node,
    options: &Options,
    warnings: &mut Vec<Warning>,
    build: impl Fn(&Node) -> Result<T, ConfigError>,
) -> Result<Option<T>, ConfigError> {
    let mut edits = Edits::default();
    for node in settings.descendants() {
        if let Some(Unresolved::BadName(_)) = node.unresolved.first() {
            node.require_resolved()?;
        }
        warnings.extend(unresolved_findings(node));
    }
    for (key, path) in file_keys(settings) {
        if options.file(path.text()?).is_none() {
            warnings.push(file_unread(path));
            edits.removed.push(key.position);
        }
    }
    let mut is_whole = true;
    for _ in 0..MAX_ATTEMPTS {
        let error = match build(&edits.applied_to(settings)) {
            Ok(processor) => return Ok(is_whole.then_some(processor)),
            Err(error) => error,
        };
        let Some(culprit) = node_at(settings, error.position()) else { return Err(error) };
        if error.kind == ErrorKind::Unsupported && !edits.removed.contains(&culprit.position) {
            is_whole = false;
            edits.removed.push(culprit.position);
            warnings.push(not_run(id, &error));
        } else if !edits.try_next_stand_in(culprit) {
            if !edits.may_cause(&error, culprit, settings) {
                return Err(error);
            }
            let evidence = "that may come from a value that is not known here";
            warnings.extend(is_whole.then(|| not_run(id, &error).evidence(evidence)));
            return Ok(None);
        }
    }
    let error =
        id.error(format_args!("it is past the limit of {MAX_ATTEMPTS} values that cannot be loaded here"));
    warnings.push(not_run(id, &error));
    Ok(None)
}

/// How the settings that are being tried differ from those written.
#[derive(Default)]
struct Edits {
    /// Of keys and of a list's items.
    removed: Vec<Position>,
    /// Indexes of [`STAND_INS`].
    stand_ins: BTreeMap<Position, usize>,
}

impl Edits {
    fn applied_to(&self, settings: &Node) -> Node {
        let is_kept = |node: &Node| node.text().is_err() || !self.removed.contains(&node.position);
        let mut edited = settings.clone();
        edited.for_each_mut(&mut |node| match &mut node.content {
            Content::List(items) => items.retain(is_kept),
            Content::Map(entries) => entries.retain(|(key, _)| is_kept(key)),
            Content::Scalar { text, .. } => {
                if let Some(stand_in) =
                    self.stand_ins.get(&node.position).and_then(|&index| STAND_INS.get(index))
                {
                    for reference in &node.unresolved {
                        *text = text.replace(&reference.placeholder(), stand_in);
                    }
                    if *stand_in == A_LIST && !node.unresolved.is_empty() {
                        let mut item = node.clone();
                        item.unresolved.clear();
                        node.content = Content::List(vec![item]);
                    }
                }
            }
        });
        edited
    }

    fn try_next_stand_in(&mut self, node: &Node) -> bool {
        let next = self.stand_ins.get(&node.position).map_or(0, |index| index + 1);
        let is_possible = !node.unresolved.is_empty() && next < STAND_INS.len();
        self.stand_ins.extend(is_possible.then_some((node.position, next)));
        is_possible
    }

    /// Whether the error is in, above or beside a value that is not the user's, as `min` is beside `max`.
    fn may_cause(&self, error: &ConfigError, culprit: &Node, settings: &Node) -> bool {
        let is_edited = |node: &Node| !node.unresolved.is_empty() || self.removed.contains(&node.position);
        if error.kind == ErrorKind::UnknownName {
            return is_edited(culprit);
        }
        let mut maps = settings.descendants().filter_map(|node| node.entries().ok());
        let siblings = maps.find(|entries| entries.iter().any(|(_, value)| std::ptr::eq(value, culprit)));
        let mut here = settings.descendants().filter(|node| node.position == culprit.position);
        here.any(|node| node.descendants().any(is_edited))
            || siblings.unwrap_or_default().iter().any(|(_, value)| !value.unresolved.is_empty())
    }
}

/// The last node that starts on the line of `position` and not after it.
fn node_at(settings: &Node, position: Position) -> Option<&Node> {
    let line = Position { column: 0, ..position }..=position;
    settings.descendants().filter(|node| line.contains(&node.position)).max_by_key(|node| node.position)
}

/// The note for a processor that is left out, and the reason.
pub fn not_run(id: &Node, why: &ConfigError) -> Warning {
    let id = id.text().unwrap_or_default();
    Warning::note(
        "not_run",
        id,
        format!("{} is not run here, so its work is missing from any result", quoted(id)),
    )
    .evidence(format_args!("line {}: {}", why.line, why.message))
    .at(why.position())
}

pub fn file_unread(path: &Node) -> Warning {
    let name = path.text().unwrap_or_default();
    Warning::new("file_unread", name, format!("{} is not here, so it is not checked or used", quoted(name)))
        .help("check the config where that file is, or check the file on its own")
        .at(path.position)
}

pub fn unresolved_findings(node: &Node) -> impl Iterator<Item = Warning> {
    node.unresolved.iter().map(|reference| {
        let (line, name) = (node.position.line, plain(reference.name()));
        let finding = match reference {
            Unresolved::Unset(_) => {
                Warning::new("env_unset", &name, format!("line {line}: the variable {name} is not set"))
                    .evidence("a stand-in is used here; process and the live hosts refuse the config")
                    .help(format_args!("set it, or give a default: ${{env:{name}:-value}}"))
            }
            _ => Warning::note(
                "value_unknown",
                &name,
                format!("line {line}: the value of {name} is not known here"),
            )
            .evidence("a stand-in is used"),
        };
        finding.at(node.position)
    })
}
