//! Reads and writes the place that a path names.

use super::datum::Datum;
use super::eval_context::EvalContext;
use super::expr::Expr;
use super::fault::{Fault, Outcome};
use super::store::Store;
use crate::declarations::Holder;
use crate::otlp::{Attributes, MAX_DEPTH, Text, Value, with_points};

#[derive(Clone, Copy)]
pub enum PathField {
    Map(MapOf),
    Scalar { get: Getter, set: Option<Setter> },
}

/// None where this kind of item has no such field, which reads as nil and ignores what is written.
pub type Getter = for<'a> fn(&EvalContext<'_, 'a>) -> Option<Outcome<Datum<'a>>>;
pub type Setter = for<'a> fn(&mut EvalContext<'_, 'a>, Datum<'a>) -> Option<Outcome<()>>;

const SMALL_VALUE_BYTES: usize = 64;

/// The attribute lists, which are edited in place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MapOf {
    Resource,
    Scope,
    Span,
    Event,
    Metadata,
    Point,
    Log,
    Cache,
}

impl MapOf {
    pub fn holder(self) -> Option<Holder> {
        match self {
            Self::Resource => Some(Holder::Resource),
            Self::Scope => Some(Holder::Scope),
            Self::Span | Self::Point | Self::Log => Some(Holder::Item),
            Self::Event => Some(Holder::Event),
            Self::Metadata | Self::Cache => None,
        }
    }

    #[inline(always)]
    pub fn get<'s, 'a>(self, cx: &'s EvalContext<'_, 'a>) -> Option<&'s Attributes<'a>> {
        Some(match self {
            Self::Resource => &cx.resource.get()?.attributes,
            Self::Scope => &cx.scope.get()?.attributes,
            Self::Span => &cx.span.get()?.attributes,
            Self::Event => &cx.event()?.attributes,
            Self::Metadata => &cx.metric.get()?.metadata,
            Self::Point => {
                with_points!(&cx.metric.get()?.data, data => &data.points.get(cx.index)?.attributes, None?)
            }
            Self::Log => &cx.log.get()?.attributes,
            Self::Cache => &cx.cache,
        })
    }

    #[inline(always)]
    fn get_mut<'s, 'a>(self, cx: &'s mut EvalContext<'_, 'a>) -> Option<&'s mut Attributes<'a>> {
        Some(match self {
            Self::Resource => &mut cx.resource.get_mut()?.attributes,
            Self::Scope => &mut cx.scope.get_mut()?.attributes,
            Self::Span => &mut cx.span.get_mut()?.attributes,
            Self::Event => &mut cx.event_mut()?.attributes,
            Self::Metadata => &mut cx.metric.get_mut()?.metadata,
            Self::Point => {
                let data = &mut cx.metric.get_mut()?.data;
                with_points!(data, data => &mut data.points.get_mut(cx.index)?.attributes, None?)
            }
            Self::Log => &mut cx.log.get_mut()?.attributes,
            Self::Cache => &mut cx.cache,
        })
    }

    #[inline(always)]
    fn set<'a>(self, cx: &mut EvalContext<'_, 'a>, key: &'a [u8], value: Value<'a>) -> Outcome<()> {
        let store = cx.store;
        let Some(attributes) = self.get_mut(cx) else { return Ok(()) };
        let (count, size) = (attributes.len(), value.size());
        // A small value cannot add much to the one that it replaces, so that is not looked up.
        let old_size =
            if size <= SMALL_VALUE_BYTES { size } else { attributes.get(key).map_or(0, Value::size) };
        attributes.set(key, value);
        if attributes.len() > count { store.spend(key.len() + size) } else { store.replace(old_size, size) }
    }
}

/// A field, and the keys in brackets after it.
pub struct Path {
    pub field: PathField,
    pub keys: Vec<Expr>,
}

impl Path {
    pub fn get<'a>(&'a self, cx: &EvalContext<'_, 'a>) -> Outcome<Datum<'a>> {
        let (mut datum, keys) = match (self.field, self.keys.as_slice()) {
            (PathField::Scalar { get, .. }, keys) => (get(cx).unwrap_or(Ok(Datum::NIL))?, keys),
            (PathField::Map(map), [key, keys @ ..]) => {
                let key = key.eval(cx)?.text()?;
                (map.get(cx).and_then(|attributes| attributes.get(key)).into(), keys)
            }
            (PathField::Map(map), []) => {
                return Ok(cx.store.map(map.get(cx).into_iter().flat_map(Attributes::iter).map(Ok))?.into());
            }
        };
        for key in keys {
            if !datum.is_nil() {
                datum = datum.at(key.eval(cx)?)?;
            }
        }
        Ok(datum)
    }

    fn set<'a>(&'a self, cx: &mut EvalContext<'_, 'a>, datum: Datum<'a>) -> Outcome<()> {
        match (self.field, self.keys.as_slice()) {
            (PathField::Scalar { get, set }, keys) => {
                let mut datum = datum;
                if !keys.is_empty() {
                    let whole = get(cx).unwrap_or(Ok(Datum::NIL))?.value()?;
                    datum = replaced(whole, keys, datum.value()?, cx)?.into();
                }
                if let Datum::Value(value) = datum
                    && value.size() > SMALL_VALUE_BYTES
                {
                    let old = get(cx).and_then(|old| old.ok()?.value().ok());
                    cx.store.replace(old.map_or(0, Value::size), value.size())?;
                }
                set.and_then(|set| set(cx, datum)).unwrap_or(Ok(()))
            }
            (PathField::Map(map), [key, keys @ ..]) => {
                let key = key.eval(cx)?.text()?;
                let whole = map.get(cx).and_then(|attributes| attributes.get(key)).unwrap_or_default();
                let value = replaced(whole, keys, datum.value()?, cx)?;
                map.set(cx, key, value)
            }
            (PathField::Map(map), []) => {
                let old = map.get(cx).into_iter().flat_map(Attributes::iter);
                cx.store
                    .replace(old.map(|(key, value)| key.len() + value.size()).sum(), datum.value()?.size())?;
                let new = if datum.is_nil() { Attributes::default() } else { datum.map()?.iter().collect() };
                if let Some(attributes) = map.get_mut(cx) {
                    *attributes = new;
                }
                Ok(())
            }
        }
    }
}

/// A copy of `whole` with `new` at `keys`. Maps and arrays are made on the way where there is nothing.
fn replaced<'a>(
    whole: Value<'a>,
    keys: &'a [Expr],
    new: Value<'a>,
    cx: &EvalContext<'_, 'a>,
) -> Outcome<Value<'a>> {
    let Some((key, deeper)) = keys.split_first() else { return Ok(new) };
    if deeper.len() >= MAX_DEPTH {
        return Err(Fault::new("the value would nest deeper than the limit of 32 levels"));
    }
    let below = |value| replaced(value, deeper, new, cx);
    match (whole, key.eval(cx)?.value()?) {
        (Value::Empty, Value::Str(key)) => cx.store.map([below(Value::Empty).map(|value| (key, value))]),
        (Value::Map(map), Value::Str(key)) => {
            let mut pairs: Attributes = map.iter().collect();
            pairs.set(key, below(map.get(key).unwrap_or_default())?);
            cx.store.map(pairs.iter().map(Ok))
        }
        (Value::Empty, Value::Int(index @ 0..)) => {
            // Checked first, so that a huge index is refused at once.
            cx.store
                .allow(usize::try_from(index).unwrap_or(usize::MAX).saturating_mul(Value::Empty.size()))?;
            cx.store.array((0..index).map(|_| Ok(Value::Empty)).chain([below(Value::Empty)]))
        }
        (Value::Array(array), Value::Int(index)) => {
            Datum::from(whole).at(index.into())?;
            cx.store
                .array(array.iter().zip(0..).map(|(old, at)| if at == index { below(old) } else { Ok(old) }))
        }
        _ => Err(Datum::from(whole).is_not("a map with a string key, or an array with an int")),
    }
}

/// An expression as the target of an editor. The parser lets only paths be targets.
impl Expr {
    #[inline(always)]
    pub fn assign<'a>(&'a self, cx: &mut EvalContext<'_, 'a>, datum: Datum<'a>) -> Outcome<()> {
        match self {
            Self::Attribute(map, key) => map.set(cx, key.as_bytes(), datum.value()?),
            Self::Path(path) => path.set(cx, datum),
            _ => Ok(()),
        }
    }

    /// Edits the map at this path, and passes on whether `edit` changed it.
    #[inline(always)]
    pub fn edit_map<'a>(
        &'a self,
        cx: &mut EvalContext<'_, 'a>,
        edit: impl FnOnce(&mut Attributes<'a>, Store<'a>) -> Outcome<bool>,
    ) -> Outcome<bool> {
        let store = cx.store;
        if let Some(map) = self.whole_map() {
            return map.get_mut(cx).map_or(Ok(false), |attributes| edit(attributes, store));
        }
        let mut nested: Attributes = self.eval(cx)?.map()?.iter().collect();
        let changed = edit(&mut nested, store)?;
        if changed {
            self.assign(cx, store.map(nested.iter().map(Ok::<(Text, _), _>))?.into())?;
        }
        Ok(changed)
    }

    #[inline(always)]
    pub fn whole_map(&self) -> Option<MapOf> {
        match self {
            Self::Path(Path { field: PathField::Map(map), keys }) if keys.is_empty() => Some(*map),
            _ => None,
        }
    }
}
