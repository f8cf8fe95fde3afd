//! Reads and writes the place that a path names.

use super::datum::Datum;
use super::expr::Expr;
use super::fault::{Fault, Outcome};
use super::scene::Scene;
use super::store::Store;
use crate::config::Holder;
use crate::otlp::{Attributes, MAX_DEPTH, Text, Value, with_points};

#[derive(Clone, Copy)]
pub enum Field {
    Map(MapOf),
    Scalar { get: Getter, set: Option<Setter> },
}

/// None where this kind of item has no such field, which reads as nil and ignores what is written.
pub type Getter = for<'a> fn(&Scene<'_, 'a>) -> Option<Outcome<Datum<'a>>>;
pub type Setter = for<'a> fn(&mut Scene<'_, 'a>, Datum<'a>) -> Option<Outcome<()>>;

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
    pub fn get<'s, 'a>(self, scene: &'s Scene<'_, 'a>) -> Option<&'s Attributes<'a>> {
        Some(match self {
            Self::Resource => &scene.resource.get()?.attributes,
            Self::Scope => &scene.scope.get()?.attributes,
            Self::Span => &scene.span.get()?.attributes,
            Self::Event => &scene.event()?.attributes,
            Self::Metadata => &scene.metric.get()?.metadata,
            Self::Point => {
                with_points!(&scene.metric.get()?.data, data => &data.points.get(scene.index)?.attributes, None?)
            }
            Self::Log => &scene.log.get()?.attributes,
            Self::Cache => &scene.cache,
        })
    }

    #[inline(always)]
    fn get_mut<'s, 'a>(self, scene: &'s mut Scene<'_, 'a>) -> Option<&'s mut Attributes<'a>> {
        Some(match self {
            Self::Resource => &mut scene.resource.get_mut()?.attributes,
            Self::Scope => &mut scene.scope.get_mut()?.attributes,
            Self::Span => &mut scene.span.get_mut()?.attributes,
            Self::Event => &mut scene.event_mut()?.attributes,
            Self::Metadata => &mut scene.metric.get_mut()?.metadata,
            Self::Point => {
                let data = &mut scene.metric.get_mut()?.data;
                with_points!(data, data => &mut data.points.get_mut(scene.index)?.attributes, None?)
            }
            Self::Log => &mut scene.log.get_mut()?.attributes,
            Self::Cache => &mut scene.cache,
        })
    }

    #[inline(always)]
    fn set<'a>(self, scene: &mut Scene<'_, 'a>, key: &'a [u8], value: Value<'a>) -> Outcome<()> {
        scene.store.spend(key.len() + value.size())?;
        if let Some(attributes) = self.get_mut(scene) {
            attributes.set(key, value);
        }
        Ok(())
    }
}

/// A field, and the keys in brackets after it.
pub struct Path {
    pub field: Field,
    pub keys: Vec<Expr>,
}

impl Path {
    pub fn get<'a>(&'a self, scene: &Scene<'_, 'a>) -> Outcome<Datum<'a>> {
        let (mut datum, keys) = match (self.field, self.keys.as_slice()) {
            (Field::Scalar { get, .. }, keys) => (get(scene).unwrap_or(Ok(Datum::NIL))?, keys),
            (Field::Map(map), [key, keys @ ..]) => {
                let key = key.eval(scene)?.text()?;
                (map.get(scene).and_then(|attributes| attributes.get(key)).into(), keys)
            }
            (Field::Map(map), []) => {
                return Ok(scene
                    .store
                    .map(map.get(scene).into_iter().flat_map(Attributes::iter).map(Ok))?
                    .into());
            }
        };
        for key in keys {
            if !datum.is_nil() {
                datum = datum.at(key.eval(scene)?)?;
            }
        }
        Ok(datum)
    }

    fn set<'a>(&'a self, scene: &mut Scene<'_, 'a>, datum: Datum<'a>) -> Outcome<()> {
        match (self.field, self.keys.as_slice()) {
            (Field::Scalar { get, set }, keys) => {
                let mut datum = datum;
                if !keys.is_empty() {
                    let whole = get(scene).unwrap_or(Ok(Datum::NIL))?.value()?;
                    datum = replaced(whole, keys, datum.value()?, scene)?.into();
                }
                if let Datum::Value(value) = datum {
                    scene.store.spend(value.size())?;
                }
                set.and_then(|set| set(scene, datum)).unwrap_or(Ok(()))
            }
            (Field::Map(map), [key, keys @ ..]) => {
                let key = key.eval(scene)?.text()?;
                let whole = map.get(scene).and_then(|attributes| attributes.get(key)).unwrap_or_default();
                let value = replaced(whole, keys, datum.value()?, scene)?;
                map.set(scene, key, value)
            }
            (Field::Map(map), []) => {
                scene.store.spend(datum.value()?.size())?;
                let new = if datum.is_nil() { Attributes::default() } else { datum.map()?.iter().collect() };
                if let Some(attributes) = map.get_mut(scene) {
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
    scene: &Scene<'_, 'a>,
) -> Outcome<Value<'a>> {
    let Some((key, deeper)) = keys.split_first() else { return Ok(new) };
    if deeper.len() >= MAX_DEPTH {
        return Err(Fault::new("the value would nest deeper than the limit of 32 levels"));
    }
    let below = |value| replaced(value, deeper, new, scene);
    match (whole, key.eval(scene)?.value()?) {
        (Value::Empty, Value::Str(key)) => scene.store.map([below(Value::Empty).map(|value| (key, value))]),
        (Value::Map(map), Value::Str(key)) => {
            let mut pairs: Attributes = map.iter().collect();
            pairs.set(key, below(map.get(key).unwrap_or_default())?);
            scene.store.map(pairs.iter().map(Ok))
        }
        (Value::Empty, Value::Int(index @ 0..)) => {
            // Paid for first, so that a huge index is refused at once.
            scene
                .store
                .spend(usize::try_from(index).unwrap_or(usize::MAX).saturating_mul(Value::Empty.size()))?;
            scene.store.array((0..index).map(|_| Ok(Value::Empty)).chain([below(Value::Empty)]))
        }
        (Value::Array(array), Value::Int(index)) => {
            Datum::from(whole).at(index.into())?;
            scene
                .store
                .array(array.iter().zip(0..).map(|(old, at)| if at == index { below(old) } else { Ok(old) }))
        }
        _ => Err(Datum::from(whole).is_not("a map with a string key, or an array with an int")),
    }
}

/// An expression as the target of an editor. The parser lets only paths be targets.
impl Expr {
    #[inline(always)]
    pub fn assign<'a>(&'a self, scene: &mut Scene<'_, 'a>, datum: Datum<'a>) -> Outcome<()> {
        match self {
            Self::Attribute(map, key) => map.set(scene, key.as_bytes(), datum.value()?),
            Self::Path(path) => path.set(scene, datum),
            _ => Ok(()),
        }
    }

    /// Edits the map at this path, and passes on whether `edit` changed it.
    #[inline(always)]
    pub fn edit_map<'a>(
        &'a self,
        scene: &mut Scene<'_, 'a>,
        edit: impl FnOnce(&mut Attributes<'a>, Store<'a>) -> Outcome<bool>,
    ) -> Outcome<bool> {
        let store = scene.store;
        if let Some(map) = self.whole_map() {
            return map.get_mut(scene).map_or(Ok(false), |attributes| edit(attributes, store));
        }
        let mut nested: Attributes = self.eval(scene)?.map()?.iter().collect();
        let changed = edit(&mut nested, store)?;
        if changed {
            self.assign(scene, store.map(nested.iter().map(Ok::<(Text, _), _>))?.into())?;
        }
        Ok(changed)
    }

    #[inline(always)]
    pub fn whole_map(&self) -> Option<MapOf> {
        match self {
            Self::Path(Path { field: Field::Map(map), keys }) if keys.is_empty() => Some(*map),
            _ => None,
        }
    }
}
