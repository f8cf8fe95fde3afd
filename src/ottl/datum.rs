//! The values of expressions, and the operators on them.

use std::cmp::Ordering;

use super::fault::{Fault, Outcome};
use crate::otlp::{Map, Text, Value, text};

/// What an attribute can hold, or one of the two types that only expressions have. Nil is the empty value.
#[derive(Clone, Copy)]
pub enum Datum<'a> {
    Value(Value<'a>),
    /// Nanoseconds since the Unix epoch.
    Time(i64),
    /// Nanoseconds.
    Duration(i64),
}

macro_rules! datum_from {
    ($($type:ty => $to_value:expr,)*) => {$(
        impl<'a> From<$type> for Datum<'a> {
            #[inline]
            fn from(from: $type) -> Self {
                Self::Value($to_value(from))
            }
        }
    )*};
}

datum_from! {
    Value<'a> => std::convert::identity,
    Text<'a> => Value::Str,
    &'a [u8] => |bytes| Value::Str(text(bytes)),
    bool => Value::Bool,
    i64 => Value::Int,
    f64 => Value::Double,
}

impl<'a, T: Into<Datum<'a>>> From<Option<T>> for Datum<'a> {
    #[inline]
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::NIL, T::into)
    }
}

impl<'a> Datum<'a> {
    pub const NIL: Self = Self::Value(Value::Empty);

    #[inline]
    pub fn is_nil(self) -> bool {
        matches!(self, Self::Value(Value::Empty))
    }

    #[cold]
    pub fn is_not(self, expected: &'static str) -> Fault {
        let found = match self {
            Self::Value(Value::Empty) => "nil",
            Self::Value(value) => value.type_name(),
            Self::Time(_) => "time",
            Self::Duration(_) => "duration",
        };
        Fault::expected(expected, found)
    }

    #[inline]
    pub fn value(self) -> Outcome<Value<'a>> {
        if let Self::Value(value) = self { Ok(value) } else { Err(self.is_not("an attribute's value")) }
    }

    #[inline]
    pub fn text(self) -> Outcome<Text<'a>> {
        if let Self::Value(Value::Str(text)) = self { Ok(text) } else { Err(self.is_not("string")) }
    }

    pub fn bool(self) -> Outcome<bool> {
        if let Self::Value(Value::Bool(bool)) = self { Ok(bool) } else { Err(self.is_not("bool")) }
    }

    pub fn int(self) -> Outcome<i64> {
        if let Self::Value(Value::Int(int)) = self { Ok(int) } else { Err(self.is_not("int")) }
    }

    pub fn number(self) -> Outcome<f64> {
        self.value().ok().and_then(Value::as_number).ok_or_else(|| self.is_not("a number"))
    }

    pub fn map(self) -> Outcome<Map<'a>> {
        if let Self::Value(Value::Map(map)) = self { Ok(map) } else { Err(self.is_not("map")) }
    }

    pub fn time(self) -> Outcome<i64> {
        if let Self::Time(time) = self { Ok(time) } else { Err(self.is_not("time")) }
    }

    pub fn duration(self) -> Outcome<i64> {
        if let Self::Duration(duration) = self { Ok(duration) } else { Err(self.is_not("duration")) }
    }

    /// `self[key]`. A key that a map lacks is nil; a place that an array lacks is an error.
    pub fn at(self, key: Self) -> Outcome<Self> {
        match self {
            Self::Value(Value::Map(map)) => Ok(map.get(key.text()?).into()),
            Self::Value(Value::Array(array)) => {
                let element = usize::try_from(key.int()?).ok().and_then(|index| array.iter().nth(index));
                element.map(Self::Value).ok_or_else(|| Fault::new("the index is outside the array"))
            }
            _ => Err(self.is_not("a map or an array to index")),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparator {
    /// Between unlike types, only `!=` holds.
    #[inline]
    pub fn holds(self, left: Datum<'_>, right: Datum<'_>) -> bool {
        let order =
            if right.is_nil() { left.is_nil().then_some(Ordering::Equal) } else { order(left, right) };
        let Some(order) = order else { return self == Self::NotEqual };
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }
}

fn order(left: Datum<'_>, right: Datum<'_>) -> Option<Ordering> {
    match (left, right) {
        (Datum::Time(a), Datum::Time(b)) | (Datum::Duration(a), Datum::Duration(b)) => Some(a.cmp(&b)),
        (Datum::Value(a), Datum::Value(b)) => match (a, b) {
            (Value::Str(a), Value::Str(b)) => Some(a.cmp(b)),
            (Value::Bytes(a), Value::Bytes(b)) => Some(a.cmp(b)),
            (Value::Bool(a), Value::Bool(b)) => Some(a.cmp(&b)),
            (Value::Int(a), Value::Int(b)) => Some(a.cmp(&b)),
            (Value::Array(_) | Value::Map(_), _) => same(a, b).then_some(Ordering::Equal),
            _ => a.as_number()?.partial_cmp(&b.as_number()?),
        },
        _ => None,
    }
}

/// Equality that disregards the order of a map's keys.
fn same(a: Value<'_>, b: Value<'_>) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.iter().count() == b.iter().count() && a.iter().zip(b.iter()).all(|(a, b)| same(a, b))
        }
        (Value::Map(a), Value::Map(b)) => {
            let [a, b] = [a, b].map(|map| map.iter().collect::<std::collections::BTreeMap<_, _>>());
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| same(*a, *b))
        }
        _ => a == b,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Operator {
    /// Integers wrap, as the Collector's do.
    pub fn apply<'a>(self, left: Datum<'a>, right: Datum<'a>) -> Outcome<Datum<'a>> {
        use Datum::{Duration, Time};
        Ok(match (left, self, right) {
            (Time(a), Self::Add, Duration(b)) | (Duration(a), Self::Add, Time(b)) => Time(a.wrapping_add(b)),
            (Time(a), Self::Subtract, Duration(b)) => Time(a.wrapping_sub(b)),
            (Duration(a), Self::Add, Duration(b)) => Duration(a.wrapping_add(b)),
            (Time(a), Self::Subtract, Time(b)) | (Duration(a), Self::Subtract, Duration(b)) => {
                Duration(a.wrapping_sub(b))
            }
            (_, Self::Divide, _) if right.number()? == 0.0 => return Err(Fault::new("division by zero")),
            (Datum::Value(Value::Int(a)), _, Datum::Value(Value::Int(b))) => Datum::from(match self {
                Self::Add => a.wrapping_add(b),
                Self::Subtract => a.wrapping_sub(b),
                Self::Multiply => a.wrapping_mul(b),
                Self::Divide => a.wrapping_div(b),
            }),
            (_, Self::Add, _) => (left.number()? + right.number()?).into(),
            (_, Self::Subtract, _) => (left.number()? - right.number()?).into(),
            (_, Self::Multiply, _) => (left.number()? * right.number()?).into(),
            (_, Self::Divide, _) => (left.number()? / right.number()?).into(),
        })
    }
}
