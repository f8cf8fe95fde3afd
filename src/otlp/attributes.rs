//! The attribute list of a resource, scope, span, event, link, log record or data point.

mod packed;

use std::cell::Cell;
use std::num::NonZeroU32;

use super::field::{Field, Limits};
use super::value::{any_pair, put_pair, usual_pair};
use super::wire::{Malformed, Reader, Tag};
use super::{Text, Value, text};

/// Room for the attributes of most spans, so that few lists grow twice.
const USUAL_COUNT: usize = 20;

/// An index of attributes in the order sent. A look-up scans it, so a loop over all attributes should
/// use [`edit`](Self::edit), [`retain`](Self::retain) and [`push`](Self::push).
#[derive(Clone, Debug, Default)]
pub struct Attributes<'a> {
    entries: Vec<Attribute<'a>>,
    /// The [`key_bit`] of every key that is or was here. Most look-ups are for keys that are not, and end at this.
    key_bits: u64,
    /// The message that they were read from, and their field number in it.
    source: &'a [u8],
    number: u32,
}

#[derive(Clone, Debug)]
pub struct Attribute<'a> {
    key: Text<'a>,
    value: Value<'a>,
    /// Where the whole field lies in `source`. `end` is 0 once the entry is edited.
    start: u32,
    end: u32,
    tag: Cell<Option<KeyTag>>,
}

/// Stands for what a processor has worked out from a key, so that later ones need not. It is never sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyTag(NonZeroU32);

impl KeyTag {
    pub fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// What is to become of a value.
#[derive(Clone, Copy, Debug)]
pub enum Revision<'a> {
    Keep,
    Remove,
    Replace(Value<'a>),
}

impl<'a> Attribute<'a> {
    #[inline]
    fn edited(key: Text<'a>, value: Value<'a>) -> Self {
        Self { key, value, start: 0, end: 0, tag: Cell::new(None) }
    }

    #[inline]
    pub fn key(&self) -> Text<'a> {
        self.key
    }

    #[inline]
    pub fn value(&self) -> Value<'a> {
        self.value
    }

    /// The key's tag, which `look_up` gives the first time.
    #[inline]
    pub fn tag(&self, look_up: impl FnOnce(Text<'a>) -> KeyTag) -> KeyTag {
        self.tag.get().unwrap_or_else(|| {
            let tag = look_up(self.key);
            self.tag.set(Some(tag));
            tag
        })
    }
}

impl<'a> Attributes<'a> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Text<'a>, Value<'a>)> + Clone {
        self.entries.iter().map(|entry| (entry.key, entry.value))
    }

    #[inline]
    pub fn entries(&self) -> &[Attribute<'a>] {
        &self.entries
    }

    #[inline(always)]
    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Value<'a>> {
        self.entries.get(self.position(key.as_ref(), 0)?).map(|entry| entry.value)
    }

    /// The value at this place in [`iter`](Self::iter).
    #[inline]
    pub fn value_at(&self, position: usize) -> Option<Value<'a>> {
        self.entries.get(position).map(|entry| entry.value)
    }

    #[inline(always)]
    pub fn contains(&self, key: impl AsRef<[u8]>) -> bool {
        self.position(key.as_ref(), 0).is_some()
    }

    /// Adds the attribute, or replaces its value.
    #[inline]
    pub fn set<K: AsRef<[u8]> + ?Sized>(&mut self, key: &'a K, value: Value<'a>) {
        match self.position(key.as_ref(), 0) {
            Some(index) => self.replace(index, text(key), value),
            None => self.push(key, value),
        }
    }

    /// A duplicate goes, as in [`remove`](Self::remove).
    fn replace(&mut self, index: usize, key: Text<'a>, value: Value<'a>) {
        if let Some(entry) = self.entries.get_mut(index) {
            *entry = Attribute::edited(key, value);
        }
        if self.position(key, index + 1).is_some() {
            self.entries.extract_if(index + 1.., |entry| entry.key == key).for_each(drop);
        }
    }

    /// Adds the attribute unless the key is there, and says whether it did.
    pub fn insert<K: AsRef<[u8]> + ?Sized>(&mut self, key: &'a K, value: Value<'a>) -> bool {
        let absent = !self.contains(key);
        if absent {
            self.push(key, value);
        }
        absent
    }

    /// Adds an attribute whose key is known to be new.
    #[inline]
    pub fn push<K: AsRef<[u8]> + ?Sized>(&mut self, key: &'a K, value: Value<'a>) {
        self.key_bits |= key_bit(key.as_ref());
        self.entries.push(Attribute::edited(text(key), value));
    }

    /// Removes every attribute with this key, since a duplicate left behind could be a prompt.
    /// Returns the first one's value.
    #[inline]
    pub fn remove(&mut self, key: impl AsRef<[u8]>) -> Option<Value<'a>> {
        let key = key.as_ref();
        let index = self.position(key, 0)?;
        let value = self.entries.remove(index).value;
        if self.position(key, index).is_some() {
            self.retain(|own, _| own != key);
        }
        Some(value)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Text<'a>, Value<'a>) -> bool) {
        self.entries.retain(|entry| keep(entry.key, entry.value));
    }

    /// Replaces, in place, each attribute for which `replacement` gives a key and a value.
    pub fn edit(
        &mut self,
        mut replacement: impl FnMut(Text<'a>, Value<'a>) -> Option<(Text<'a>, Value<'a>)>,
    ) {
        for entry in &mut self.entries {
            if let Some((key, value)) = replacement(entry.key, entry.value) {
                self.key_bits |= key_bit(key);
                *entry = Attribute::edited(key, value);
            }
        }
    }

    /// Keeps, removes or replaces each value, in one pass.
    #[inline]
    pub fn revise(&mut self, mut revision: impl FnMut(&Attribute<'a>) -> Revision<'a>) {
        self.entries.retain_mut(|entry| match revision(entry) {
            Revision::Keep => true,
            Revision::Remove => false,
            Revision::Replace(value) => {
                (entry.value, entry.end) = (value, 0);
                true
            }
        });
    }

    #[inline(always)]
    fn position(&self, key: &[u8], from: usize) -> Option<usize> {
        if self.key_bits & key_bit(key) == 0 { None } else { self.scan(key, from) }
    }

    #[inline(never)]
    fn scan(&self, key: &[u8], from: usize) -> Option<usize> {
        let later = self.entries.get(from..)?;
        later.iter().position(|entry| same_key(entry.key, key)).map(|index| from + index)
    }
}

#[inline(always)]
fn key_bit(key: &[u8]) -> u64 {
    1 << ((key.len() + 7 * key.last().map_or(0, |last| usize::from(*last))) % 64)
}

/// WebAssembly's `memcmp` goes byte by byte from the front, where keys share long prefixes.
#[inline(always)]
pub fn same_key(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && (same_in_words::<16>(a, b).or_else(|| same_in_words::<8>(a, b)))
            .unwrap_or_else(|| a.iter().zip(b).all(|(a, b)| a == b))
}

/// Compares keys of one length from the back. None if they are shorter than a word.
#[inline(always)]
fn same_in_words<const N: usize>(mut a: &[u8], mut b: &[u8]) -> Option<bool> {
    let fronts = (a.first_chunk::<N>()?, b.first_chunk::<N>()?);
    while let (Some((a_rest @ [_, ..], a_word)), Some((b_rest, b_word))) =
        (a.split_last_chunk::<N>(), b.split_last_chunk::<N>())
    {
        if a_word != b_word {
            return Some(false);
        }
        (a, b) = (a_rest, b_rest);
    }
    Some(fronts.0 == fronts.1)
}

impl<'a> FromIterator<(Text<'a>, Value<'a>)> for Attributes<'a> {
    fn from_iter<I: IntoIterator<Item = (Text<'a>, Value<'a>)>>(pairs: I) -> Self {
        let mut attributes = Self::default();
        pairs.into_iter().for_each(|(key, value)| attributes.push(key, value));
        attributes
    }
}

impl<'a> Field<'a> for Attributes<'a> {
    #[inline(always)]
    fn read(&mut self, tag: Tag, reader: &mut Reader<'a>, limits: &mut Limits) -> Result<(), Malformed> {
        let pair = reader.bytes(tag)?;
        if self.entries.is_empty() {
            (self.source, self.number) = (reader.message(), tag.number());
        }
        // Protobuf lets a message be sent in pieces; only the first piece can be copied from.
        let end = if std::ptr::eq(self.source, reader.message()) { reader.position() } else { 0 };
        limits.make_room(&mut self.entries, USUAL_COUNT)?;
        let mut push = |(key, value): (Text<'a>, _)| {
            self.key_bits |= key_bit(key);
            let (start, end) = (tag.start as u32, end as u32);
            self.entries.push(Attribute { key, value, start, end, tag: Cell::new(None) });
        };
        // Not `decode_pair`: with a push of its own, the usual pair stays in registers.
        match usual_pair(pair) {
            Some(pair) => push(pair),
            None => push(any_pair(pair, limits.depth)?),
        }
        Ok(())
    }

    fn write(&self, number: u32, out: &mut Vec<u8>) {
        let copy = |run: std::ops::Range<u32>, out: &mut Vec<u8>| {
            if !run.is_empty() {
                out.extend_from_slice(
                    self.source.get(run.start as usize..run.end as usize).unwrap_or_default(),
                );
            }
        };
        let mut run = 0..0;
        for entry in &self.entries {
            if entry.end == 0 || number != self.number {
                copy(std::mem::take(&mut run), out);
                put_pair(number, entry.key, entry.value, out);
            } else if entry.start == run.end {
                run.end = entry.end;
            } else {
                copy(std::mem::replace(&mut run, entry.start..entry.end), out);
            }
        }
        copy(run, out);
    }
}
