//! Follows each attribute along a pipeline, to find the rules that read it where it cannot be.

use super::census::Census;
use crate::declarations::{Access, Holder, Key, KeyUse};
use crate::genai::keys::SERVICE_NAME;
use crate::pipeline::Stage;
use crate::wording::quoted;
use crate::{Signal, Warning};

/// The namespaces whose attributes stand on a resource.
const RESOURCE_PREFIXES: [&str; 9] =
    ["service.", "deployment.", "host.", "k8s.", "cloud.", "container.", "process.", "os.", "telemetry."];

/// What the stages do to attributes of `signal`, in order, each with its stage's id.
pub fn key_uses<'s>(stages: &[&'s Stage], signal: Signal) -> Vec<(&'s str, &'s KeyUse)> {
    let uses = stages
        .iter()
        .flat_map(|stage| stage.declarations.key_uses.iter().map(|used| (stage.id.as_str(), used)));
    uses.filter(|(_, used)| used.signal.is_none_or(|own| own == signal)).collect()
}

pub fn findings(stages: &[&Stage], signal: Signal, census: &Census) -> Vec<Warning> {
    let uses = key_uses(stages, signal);
    let finding = |index: usize| {
        let (earlier, [(reader, read), later @ ..]) = uses.split_at_checked(index)? else { return None };
        let key = read.key.name().filter(|_| read.access == Access::Reads)?;
        let warning = match earlier.iter().rfind(|(_, used)| changes(used, read, key)) {
            Some((remover, removal)) if removal.access == Access::Removes => {
                key_removed(key, remover, removal)
            }
            None if key != SERVICE_NAME && !census.has_key(signal, key) => {
                let sets_it = |used: &KeyUse| used.access == Access::Sets && used.key.name().is_some();
                let (setter, set) = later
                    .iter()
                    .find(|(id, used)| id != reader && sets_it(used) && changes(used, read, key))?;
                key_set_later(key, reader, setter, set)
            }
            _ => return None,
        };
        Some(warning.at(read.position))
    };
    (0..uses.len()).filter_map(finding).collect()
}

fn key_removed(key: &str, remover: &str, removal: &KeyUse) -> Warning {
    let place = match removal.position.line {
        0 => "by default".to_owned(),
        line => format!("on line {line}"),
    };
    Warning::new("key_removed", key, format!("this reads {}, which is gone by then", quoted(key)))
        .evidence(format_args!("{} removes it, {place}", quoted(remover)))
        .help("read it before it is removed, or read the key that replaces it")
}

fn key_set_later(key: &str, reader: &str, setter: &str, set: &KeyUse) -> Warning {
    let (reader, setter) = (quoted(reader), quoted(setter));
    Warning::new("key_set_later", key, format!("this reads {} before it is set", quoted(key)))
        .evidence(format_args!("{setter} sets it, on line {}, but runs later", set.position.line))
        .help(format_args!("unless the data already has it, list {setter} before {reader}"))
}

/// Whether `used` sets or removes the attribute that `read` looks at.
fn changes(used: &KeyUse, read: &KeyUse, key: &str) -> bool {
    if used.access == Access::Reads || !used.key.covers(key) {
        return false;
    }
    // A policy looks at both the resource and the span, and our own processors do not say where they act.
    let is_resource_key = RESOURCE_PREFIXES.iter().any(|prefix| key.starts_with(prefix));
    let usual = if is_resource_key { Holder::Resource } else { Holder::Item };
    match (used.holder, read.holder) {
        (Some(own), Some(other)) => own == other,
        (Some(own), None) if used.access == Access::Removes && !matches!(used.key, Key::Named(_)) => {
            own == usual
        }
        (Some(own), None) => matches!(own, Holder::Resource | Holder::Item),
        (None, _) => true,
    }
}
