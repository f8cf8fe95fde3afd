//! The user's own renames. They come before the dialects', so types and words are then normalized as usual.

use crate::config::{ConfigError, Literal, Node, Table};
use crate::genai::number;
use crate::otlp::{Arena, Attributes, Value};
use crate::processors::{Access, Key, Setup};

pub struct Mappings(Vec<Mapping>);

struct Mapping {
    from: String,
    to: String,
    /// A string that is not among them passes as it is.
    values: Vec<(String, Literal)>,
    scale: Option<f64>,
    keep_original: bool,
    uses: u64,
}

impl Mappings {
    pub fn read(
        table: &mut Table<'_>,
        keep_originals: bool,
        setup: &mut Setup<'_>,
    ) -> Result<Self, ConfigError> {
        let nodes: Vec<&Node> = table.or_default("mappings")?;
        let mappings = nodes.into_iter().map(|node| {
            let mapping = node.table(|table| Mapping::read(table, keep_originals))?;
            setup.uses(node, Access::Reads, Key::Named(mapping.from.clone()));
            setup.uses(node, Access::Sets, Key::Named(mapping.to.clone()));
            if !mapping.keep_original && mapping.from != mapping.to {
                setup.uses(node, Access::Removes, Key::Named(mapping.from.clone()));
            }
            Ok(mapping)
        });
        mappings.collect::<Result<_, _>>().map(Self)
    }

    pub fn apply<'a>(&mut self, attributes: &mut Attributes<'a>, arena: &'a Arena) {
        self.0.iter_mut().for_each(|mapping| mapping.apply(attributes, arena));
    }

    pub fn conversions(&self) -> impl Iterator<Item = ((&str, &str), u64)> {
        let used = self.0.iter().filter(|mapping| mapping.uses > 0);
        used.map(|mapping| ((mapping.from.as_str(), mapping.to.as_str()), mapping.uses))
    }
}

impl Mapping {
    fn read(table: &mut Table<'_>, keep_originals: bool) -> Result<Self, ConfigError> {
        let values = table.node("values").map_or(Ok(&[][..]), Node::entries)?.iter();
        let mapping = Self {
            from: table.required("from")?,
            to: table.required("to")?,
            values: values
                .map(|(own, new)| Ok((own.read()?, new.read()?)))
                .collect::<Result<_, ConfigError>>()?,
            scale: table.optional("scale")?,
            keep_original: table.or("keep_original", keep_originals)?,
            uses: 0,
        };
        if mapping.scale.is_some() && mapping.from == mapping.to {
            return Err(table
                .node
                .error("with `scale`, `to` must differ from `from`, or a second pass would scale again"));
        }
        Ok(mapping)
    }

    fn apply<'a>(&mut self, attributes: &mut Attributes<'a>, arena: &'a Arena) {
        let Some(original) = attributes.get(&self.from) else { return };
        let Some(value) = self.convert(original, arena) else { return };
        let current = attributes.get(&self.to);
        let is_in_place = self.from == self.to;
        if current != Some(value) {
            if current.is_some() && !is_in_place {
                return;
            }
            attributes.set(arena.text(&self.to), value);
            self.uses += 1;
        }
        if !self.keep_original && !is_in_place {
            attributes.remove(&self.from);
        }
    }

    fn convert<'a>(&self, value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
        let listed = self.values.iter().find(|(own, _)| value.as_text().is_some_and(|text| text == own));
        match (listed.map(|(_, new)| new), self.scale) {
            (Some(Literal::Str(text)), _) => Some(arena.string(text)),
            (Some(Literal::Bool(bool)), _) => Some(Value::Bool(*bool)),
            (Some(Literal::Int(int)), _) => Some(Value::Int(*int)),
            (Some(Literal::Double(double)), _) => Some(Value::Double(*double)),
            (Some(Literal::Null), _) => None,
            (None, Some(scale)) => number(value).map(|number| Value::Double(number * scale)),
            (None, None) => Some(value),
        }
    }
}
