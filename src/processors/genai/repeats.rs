//! Marks the items that repeat another's usage and moves their counts aside, so that a plain sum is right.

use crate::genai::{
    CallAttributes, CallItem, KeyIndex, MAX_TOKENS, RepeatMark, UsageSide, keys, token_count,
};
use crate::otlp::{Arena, Attribute, Batch, Notes, Role, Value};

/// Returns the number of items that it has marked.
pub fn mark<'a>(batch: &mut Batch<'a>, index: &mut KeyIndex, arena: &'a Arena) -> u64 {
    let mut marked = 0;
    let is_unusual = |notes: &Notes| {
        notes.share.is_repeat
            || notes.has_unread_counts
            || (notes.role != Role::Other && notes.share.tokens.is_zero())
    };
    CallItem::each(batch, is_unusual, &mut |mut item| {
        if let Some(mark) = RepeatMark::of(item.notes.share) {
            marked += u64::from(!item.notes.share.was_marked);
            mark_repeat(&mut item, mark, index, arena);
        }
        if item.attributes.entries().iter().any(|own| is_implausible(own, index)) {
            move_counts(&mut item, keys::IMPLAUSIBLE, |_| true, index, arena);
        }
    });
    marked
}

fn is_implausible(attribute: &Attribute<'_>, index: &mut KeyIndex) -> bool {
    index.info(attribute).usage_side.is_some() && token_count(attribute.value()) > Some(MAX_TOKENS)
}

fn mark_repeat<'a>(item: &mut CallItem<'_, 'a>, mark: RepeatMark, index: &mut KeyIndex, arena: &'a Arena) {
    let stated = CallAttributes::of(item, index).usage.counts();
    let new = if mark == RepeatMark::All { Default::default() } else { item.notes.share.tokens };
    let (keeps_input, keeps_output) = (new.input > 0, new.output > 0 && new.output == stated.output);
    let is_repeated = |side| if side == UsageSide::Input { !keeps_input } else { !keeps_output };
    move_counts(item, keys::REPEATED, is_repeated, index, arena);
    if new.output > 0 && !keeps_output {
        item.attributes.set(keys::OUTPUT_TOKENS, Value::Int(new.output.into()));
    }
    if item.attributes.get(keys::REPEAT) != Some(mark.name().into()) {
        item.attributes.set(keys::REPEAT, mark.name().into());
    }
}

/// Where an earlier pass has moved a count, that one is the library's, and stays.
fn move_counts<'a>(
    item: &mut CallItem<'_, 'a>,
    prefix: &str,
    is_moved: impl Fn(UsageSide) -> bool,
    index: &mut KeyIndex,
    arena: &'a Arena,
) {
    let was_moved = |own: &Attribute<'_>| own.key().starts_with(prefix.as_bytes());
    let is_second_pass = item.attributes.entries().iter().any(was_moved);
    let earlier = is_second_pass.then(|| item.attributes.clone());
    let mut stale = Vec::new();
    item.attributes.edit(|own, value| {
        index.info_of(own).usage_side.filter(|side| is_moved(*side))?;
        let key = arena.text([prefix.as_bytes(), own].concat());
        let is_taken = earlier.as_ref().is_some_and(|earlier| earlier.contains(key));
        stale.extend(is_taken.then_some(own));
        (!is_taken).then_some((key, value))
    });
    if !stale.is_empty() {
        item.attributes.retain(|key, _| !stale.contains(&key));
    }
}
