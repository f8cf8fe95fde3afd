//! The functions that change telemetry.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::call::{Arguments, Edit, Function, Param, Takes, any, optional, param};
use super::converters::{TextMapping, char_start};
use super::datum::Datum;
use super::eval_context::EvalContext;
use super::expr::Expr;
use super::fault::{Fault, Outcome};
use super::span_name;
use super::store::Store;
use crate::config::matchable;
use crate::otlp::{Attributes, Text, Value, text};

pub const fn row(name: &'static str, params: &'static [Param], run: Edit) -> Function<Edit> {
    Function { name, params, run }
}

const TARGET: Param = param("target", Takes::Target);
const MAP: Param = param("target", Takes::MapTarget);
const PATTERN: Param = param("pattern", Takes::Pattern);
const REGEX: Param = param("regex_pattern", Takes::Pattern);
const GLOB: Param = param("pattern", Takes::Glob);
const LIMIT: Param = param("limit", Takes::Count);
const MODE: Param = param("mode", Takes::OneOf(&["key", "value"]));
const WITH: Param = any("replacement");
const FUNCTION: Param = optional("function", Takes::Mapping);
const FORMAT: Param = optional("replacement_format", Takes::Any);

pub const EDITORS: &[Function<Edit>] = &[
    row("set", &[TARGET, any("value")], set),
    row("append", &[TARGET, optional("value", Takes::Any), optional("values", Takes::Any)], append),
    row("delete_index", &[TARGET, any("start_index"), optional("end_index", Takes::Any)], delete_index),
    row("delete_key", &[MAP, any("key")], |a, s| {
        let key = a.expr(1).eval(s)?.text()?;
        a.expr(0).edit_map(s, |map, _| Ok(map.remove(key).is_some()))
    }),
    row("delete_matching_keys", &[MAP, PATTERN], |a, s| {
        let pattern = a.pattern(1)?;
        retain(a, s, |key| !pattern.is_match(key))
    }),
    row("keep_keys", &[MAP, any("keys")], |a, s| {
        let keys = key_set(a, 1, s)?;
        retain(a, s, |key| keys.contains(key))
    }),
    row("keep_matching_keys", &[MAP, PATTERN], |a, s| {
        let pattern = a.pattern(1)?;
        retain(a, s, |key| pattern.is_match(key))
    }),
    row("limit", &[MAP, LIMIT, any("priority_keys")], limit),
    row(
        "truncate_all",
        &[MAP, LIMIT, optional("utf8_safe", Takes::Any), optional("truncation_marker", Takes::Any)],
        truncate_all,
    ),
    row(
        "merge_maps",
        &[MAP, any("source"), param("strategy", Takes::OneOf(&["insert", "update", "upsert"]))],
        merge_maps,
    ),
    row("flatten", &[MAP, optional("prefix", Takes::Any), optional("depth", Takes::Count)], flatten),
    row("replace_pattern", &[TARGET, REGEX, WITH, FUNCTION, FORMAT], |a, s| replace_in_target(a, s, true)),
    row("replace_match", &[TARGET, GLOB, WITH, FUNCTION, FORMAT], |a, s| replace_in_target(a, s, false)),
    row("replace_all_patterns", &[MAP, MODE, REGEX, WITH, FUNCTION, FORMAT], |a, s| {
        let replacer = Replacer::new(a, 2, true, s)?;
        if a.text(1, s)? == "key" {
            return a.expr(0).edit_map(s, |map, store| replace_in_keys(map, &replacer, store));
        }
        a.expr(0).edit_map(s, |map, store| edit_strings(map, store, |old| replacer.apply(old, store)))
    }),
    row("replace_all_matches", &[MAP, GLOB, WITH, FUNCTION, FORMAT], |a, s| {
        let replacer = Replacer::new(a, 1, false, s)?;
        a.expr(0).edit_map(s, |map, store| edit_strings(map, store, |old| replacer.apply(old, store)))
    }),
    span_name::EDITOR,
];

/// A missing value leaves the target alone, so that a copy never wipes it. Only `nil` itself empties it.
fn set<'a>(arguments: &'a Arguments, cx: &mut EvalContext<'_, 'a>) -> Outcome<bool> {
    let source = arguments.expr(1);
    let datum = source.eval(cx)?;
    if datum.is_nil() && !source.is_nil() {
        return Ok(false);
    }
    arguments.expr(0).assign(cx, datum)?;
    Ok(true)
}

fn append<'a>(arguments: &'a Arguments, cx: &mut EvalContext<'_, 'a>) -> Outcome<bool> {
    let mut elements = match arguments.given(0, cx)? {
        Some(Datum::Value(Value::Array(array))) => array.iter().map(Datum::Value).collect(),
        single => Vec::from_iter(single),
    };
    elements.extend(arguments.given(1, cx)?);
    elements.extend(arguments.list(2, cx)?);
    let array = cx.store.array(elements.into_iter().map(Datum::value))?;
    arguments.expr(0).assign(cx, array.into())?;
    Ok(true)
}

/// Removes the elements from the start index up to the end index, or just the one.
fn delete_index<'a>(arguments: &'a Arguments, cx: &mut EvalContext<'_, 'a>) -> Outcome<bool> {
    let (mut elements, start) = (arguments.list(0, cx)?, arguments.count(1, cx)?);
    let end = if arguments.expr(2).is_nil() { start.saturating_add(1) } else { arguments.count(2, cx)? };
    // Only an empty array has an empty range at its end.
    if start > end || end > elements.len() || (start == elements.len() && start > 0) {
        return Err(Fault::new("the range is outside the array"));
    }
    elements.drain(start..end);
    let array = cx.store.array(elements.into_iter().map(Datum::value))?;
    arguments.expr(0).assign(cx, array.into())?;
    Ok(start < end)
}

pub fn key_set<'a>(
    arguments: &'a Arguments,
    index: usize,
    cx: &EvalContext<'_, 'a>,
) -> Outcome<BTreeSet<Text<'a>>> {
    arguments.list(index, cx)?.into_iter().map(Datum::text).collect()
}

fn retain<'a>(
    arguments: &'a Arguments,
    cx: &mut EvalContext<'_, 'a>,
    keep: impl Fn(Text<'a>) -> bool,
) -> Outcome<bool> {
    arguments.expr(0).edit_map(cx, |map, _| {
        let before = map.len();
        map.retain(|key, _| keep(key));
        Ok(map.len() < before)
    })
}

fn limit<'a>(arguments: &'a Arguments, cx: &mut EvalContext<'_, 'a>) -> Outcome<bool> {
    let (limit, priority) = (arguments.count(1, cx)?, key_set(arguments, 2, cx)?);
    arguments.expr(0).edit_map(cx, |map, _| {
        let before = map.len();
        let mut room = limit.saturating_sub(map.iter().filter(|(key, _)| priority.contains(key)).count());
        map.retain(|key, _| priority.contains(key) || room.checked_sub(1).map(|left| room = left).is_some());
        Ok(map.len() < before)
    })
}

/// Replaces each string value for which `edit` gives another. Strings inside arrays and maps are left.
fn edit_strings<'a>(
    map: &mut Attributes<'a>,
    store: Store<'a>,
    edit: impl Fn(Text<'a>) -> Outcome<Option<Text<'a>>>,
) -> Outcome<bool> {
    let charged =
        |old: Text<'a>| edit(old)?.map(|new| store.replace(old.len(), new.len()).map(|()| new)).transpose();
    let (mut changed, mut fault) = (false, None);
    map.edit(|key, value| {
        let new = charged(value.as_text()?).map_err(|error| fault = Some(error)).ok()??;
        changed = true;
        Some((key, Value::Str(new)))
    });
    fault.map_or(Ok(changed), Err)
}

fn truncate_all<'a>(arguments: &'a Arguments, cx: &mut EvalContext<'_, 'a>) -> Outcome<bool> {
    let limit = arguments.count(1, cx)?;
    let marker: &[u8] = arguments.given(3, cx)?.map_or(Ok(text("")), Datum::text)?;
    let room =
        limit.checked_sub(marker.len()).ok_or_else(|| Fault::new("the marker is longer than the limit"))?;
    arguments.expr(0).edit_map(cx, |map, store| {
        edit_strings(map, store, |long| {
            if long.len() <= limit {
                return Ok(None);
            }
            let kept = long.get(..char_start(long, room)).unwrap_or_default();
            Ok(Some(if marker.is_empty() { text(kept) } else { store.join([Ok(kept), Ok(marker)])? }))
        })
    })
}

fn merge_maps<'a>(arguments: &'a Arguments, cx: &mut EvalContext<'_, 'a>) -> Outcome<bool> {
    let (source, strategy) = (arguments.get(1, cx)?, arguments.text(2, cx)?);
    cx.store.spend(source.value()?.size())?;
    let source = source.map()?;
    arguments.expr(0).edit_map(cx, |map, _| {
        let mut left: BTreeMap<_, _> = source.iter().collect();
        let mut changed = false;
        map.edit(|key, _| {
            let new = left.remove(key).filter(|_| strategy != "insert")?;
            changed = true;
            Some((key, new))
        });
        for (key, _) in source.iter().filter(|_| strategy != "update") {
            if let Some(value) = left.remove(key) {
                map.push(key, value);
                changed = true;
            }
        }
        Ok(changed)
    })
}

/// Of pairs with one key, keeps the first one's place and the last one's value.
fn without_repeats<'a>(pairs: &[(Text<'a>, Value<'a>)]) -> Attributes<'a> {
    let mut last: BTreeMap<_, _> = pairs.iter().copied().collect();
    pairs.iter().filter_map(|(key, _)| last.remove_entry(key)).collect()
}

fn flatten<'a>(arguments: &'a Arguments, cx: &mut EvalContext<'_, 'a>) -> Outcome<bool> {
    fn spread<'a>(
        key: Text<'a>,
        value: Value<'a>,
        depth: usize,
        store: Store<'a>,
        out: &mut Vec<(Text<'a>, Value<'a>)>,
    ) -> Outcome<()> {
        let mut child = |name: &[u8], value| {
            store.spend(size_of::<(Text, Value)>() + key.len())?;
            spread(store.join([key, text("."), text(name)].map(Ok))?, value, depth - 1, store, out)
        };
        match value {
            Value::Map(map) if depth > 0 => map.iter().try_for_each(|(name, value)| child(name, value)),
            Value::Array(array) if depth > 0 => array
                .iter()
                .enumerate()
                .try_for_each(|(index, value)| child(index.to_string().as_bytes(), value)),
            _ => {
                out.push((key, value));
                Ok(())
            }
        }
    }

    let prefix = arguments.given(1, cx)?.map_or(Ok(text("")), Datum::text)?;
    let depth = if arguments.expr(2).is_nil() { usize::MAX } else { arguments.count(2, cx)? };
    arguments.expr(0).edit_map(cx, |map, store| {
        let mut flat = Vec::new();
        for (key, value) in map.iter() {
            let key = if prefix.is_empty() { key } else { store.join([prefix, text("."), key].map(Ok))? };
            store.spend(prefix.len())?;
            spread(key, value, depth, store, &mut flat)?;
        }
        let changed = !map.iter().map(|(key, _)| key).eq(flat.iter().map(|(key, _)| *key));
        if changed {
            *map = without_repeats(&flat);
        }
        Ok(changed)
    })
}

/// The last four arguments of the `replace_` functions.
struct Replacer<'a> {
    pattern: &'a Regex,
    replacement: Text<'a>,
    /// Whether `$1` in the replacement stands for a group. A glob has none.
    expands: bool,
    /// The function to apply to the replacement, and what stands before and after `%s` in the format.
    mapping: Option<(TextMapping, &'a [u8], &'a [u8])>,
}

impl<'a> Replacer<'a> {
    fn new(arguments: &'a Arguments, first: usize, expands: bool, cx: &EvalContext<'_, 'a>) -> Outcome<Self> {
        let format = arguments.given(first + 3, cx)?.map_or(Ok(text("%s")), Datum::text)?;
        let (before, after) =
            format.split_once_str("%s").ok_or_else(|| Fault::new("the format has no %s"))?;
        let mapping = match arguments.expr(first + 2) {
            Expr::Mapping(mapping) => Some((*mapping, before, after)),
            _ => None,
        };
        Ok(Self {
            pattern: arguments.pattern(first)?,
            replacement: arguments.text(first + 1, cx)?,
            expands,
            mapping,
        })
    }

    /// None if nothing matches.
    fn apply(&self, old: Text<'a>, store: Store<'a>) -> Outcome<Option<Text<'a>>> {
        let old = &*matchable(old);
        if !self.pattern.is_match(old) {
            return Ok(None);
        }
        let references = self.replacement.iter().filter(|&&byte| byte == b'$').count();
        let (mut new, mut copied) = (Vec::new(), 0);
        for captures in self.pattern.captures_iter(old) {
            let found = captures.get_match();
            let most = found.len().saturating_mul(references).saturating_add(self.replacement.len());
            store.allow(new.len().saturating_add(most))?;
            new.extend_from_slice(old.get(copied..found.start()).unwrap_or_default());
            copied = found.end();
            let start = new.len();
            if self.expands {
                captures.expand(self.replacement, &mut new);
            } else {
                new.extend_from_slice(self.replacement);
            }
            if let Some((mapping, before, after)) = self.mapping {
                let mapped = [before, &mapping(&new.split_off(start)), after].concat();
                new.extend(mapped);
            }
        }
        new.extend_from_slice(old.get(copied..).unwrap_or_default());
        store.text(new).map(Some)
    }
}

fn replace_in_target<'a>(
    arguments: &'a Arguments,
    cx: &mut EvalContext<'_, 'a>,
    expands: bool,
) -> Outcome<bool> {
    let Datum::Value(Value::Str(old)) = arguments.get(0, cx)? else { return Ok(false) };
    let Some(new) = Replacer::new(arguments, 1, expands, cx)?.apply(old, cx.store)? else {
        return Ok(false);
    };
    arguments.expr(0).assign(cx, new.into())?;
    Ok(true)
}

fn replace_in_keys<'a>(map: &mut Attributes<'a>, replacer: &Replacer<'a>, store: Store<'a>) -> Outcome<bool> {
    if !map.iter().any(|(key, _)| replacer.pattern.is_match(key)) {
        return Ok(false);
    }
    let renamed = map.iter().map(|(key, value)| {
        let new = replacer.apply(key, store)?.unwrap_or(key);
        store.replace(key.len(), new.len()).map(|()| (new, value))
    });
    *map = without_repeats(&renamed.collect::<Outcome<Vec<_>>>()?);
    Ok(true)
}
