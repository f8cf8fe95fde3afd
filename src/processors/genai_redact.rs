//! `genai_redact`: takes content out of spans, logs and metrics, and leaves their metadata.

mod escapes;
mod mask;
mod settings;
mod values;

use self::settings::{Settings, Treatment};
use super::{Context, Factory, Failure, Processor, Setup};
use crate::Signal;
use crate::config::{ConfigError, Node};
use crate::genai::content::{self, Class, ClassOf, KeyClass, LogParts, Setting};
use crate::genai::{self, KeyIndex};
use crate::otlp::{
    Arena, Array, Attribute, Attributes, Batch, Data, Groups, Item, LogRecord, Map, Metric, Revision, Span,
    Text, Value,
};
use crate::report::Counters;

pub const FACTORY: Factory =
    Factory { names: &["genai_redact"], signals: &Signal::ALL, samples: false, build };

fn build(node: &Node, setup: &mut Setup<'_>) -> Result<Box<dyn Processor>, ConfigError> {
    let settings = node.table(Settings::read)?;
    settings.declare(node, setup);
    Ok(Box::new(Redact { settings, tally: Tally::default() }))
}

struct Redact {
    settings: Settings,
    tally: Tally,
}

#[derive(Default)]
struct Tally {
    removed: u64,
    rewritten: u64,
}

impl Tally {
    fn changes(&self) -> u64 {
        self.removed + self.rewritten
    }
}

impl Processor for Redact {
    fn process<'a>(&'a mut self, batch: &mut Batch<'a>, cx: &mut Context<'a, '_>) -> Result<(), Failure> {
        let mut pass = Pass {
            settings: &self.settings,
            tally: &mut self.tally,
            keys: &mut cx.shared.keys,
            arena: cx.arena,
        };
        match batch {
            Batch::Traces(groups) => pass.groups(groups, Pass::span),
            Batch::Metrics(groups) => pass.groups(groups, Pass::metric),
            Batch::Logs(groups) => pass.groups(groups, Pass::log),
        }
        Ok(())
    }

    fn count(&self, counters: &mut Counters<'_>) {
        counters.add("values_removed_total", &[], self.tally.removed);
        counters.add("values_masked_total", &[], self.tally.rewritten);
    }
}

/// One walk over a batch.
struct Pass<'a, 'p> {
    settings: &'a Settings,
    tally: &'a mut Tally,
    keys: &'p mut KeyIndex,
    arena: &'a Arena,
}

impl<'a> Pass<'a, '_> {
    fn groups<T: Item<'a>>(&mut self, groups: &mut Groups<'a, T>, item: fn(&mut Self, &mut T, Setting)) {
        for group in &mut groups.resources {
            self.attributes(&mut group.resource.attributes, Setting::Plain);
            for group in &mut group.scopes {
                self.attributes(&mut group.scope.attributes, Setting::Plain);
                let setting = Setting::of_scope(&group.scope);
                group.items.iter_mut().for_each(|each| item(self, each, setting));
            }
        }
    }

    fn class_of(&mut self) -> impl ClassOf {
        |attribute: &Attribute<'_>| self.keys.info(attribute).content
    }

    fn span(&mut self, span: &mut Span<'a>, scope: Setting) {
        let setting = scope.of_span(span, &mut self.class_of());
        if setting > Setting::Plain {
            // Loops are found by this fingerprint, once the arguments are gone.
            genai::fingerprint_tool_call(span, self.keys);
        }
        self.attributes(&mut span.attributes, setting);
        span.status.message = self.text(span.status.message, self.settings.errors);
        if self.settings.strict || self.settings.content == Treatment::Mask {
            span.name = self.text(span.name, Treatment::Mask);
        }
        for event in &mut span.events {
            let setting = setting.of_event(event.name).with(&event.attributes, &mut self.class_of());
            self.attributes(&mut event.attributes, setting);
            event.name = self.event_name(event.name);
        }
        for link in &mut span.links {
            self.attributes(&mut link.attributes, setting.min(Setting::GenAi));
        }
    }

    fn event_name(&mut self, name: Text<'a>) -> Text<'a> {
        match content::content_in_event_name(name) {
            Some((label, text)) => {
                let text = self.text(text.into(), self.settings.content);
                self.arena.text([label.as_bytes(), text].concat())
            }
            // Logging libraries make events of their messages. A name, unlike a message, is one word.
            None if self.settings.strict && name.contains(&b' ') => self.text(name, Treatment::Remove),
            None if self.settings.content == Treatment::Mask => self.text(name, Treatment::Mask),
            None => name,
        }
    }

    fn log(&mut self, record: &mut LogRecord<'a>, scope: Setting) {
        let parts = LogParts::of(record, scope, &mut self.class_of());
        self.attributes(&mut record.attributes, parts.attributes);
        let revision = match record.body.get() {
            Value::Map(map) => self.fields(map, parts.fields),
            Value::Array(array) if self.settings.looks_inside(parts.body, b"") && array.nests() => {
                self.elements(Text::default(), array, parts.fields)
            }
            body => self.treat(b"", body, self.settings.treatment(parts.body, parts.attributes)),
        };
        match revision {
            Revision::Keep => {}
            Revision::Remove => record.body.set(Value::Empty),
            Revision::Replace(body) => record.body.set(body),
        }
        record.event_name = self.event_name(record.event_name);
    }

    fn metric(&mut self, metric: &mut Metric<'a>, _: Setting) {
        metric.for_each_point_attributes(|labels| labels.revise(|label| self.label(label)));
        let exemplars: Vec<_> = match &mut metric.data {
            Data::Gauge(data) | Data::Sum(data) => {
                data.points.iter_mut().flat_map(|p| &mut p.exemplars).collect()
            }
            Data::Histogram(data) => data.points.iter_mut().flat_map(|p| &mut p.exemplars).collect(),
            Data::ExponentialHistogram(data) => {
                data.points.iter_mut().flat_map(|p| &mut p.exemplars).collect()
            }
            Data::Summary(_) | Data::None => Vec::new(),
        };
        for exemplar in exemplars {
            self.attributes(&mut exemplar.filtered_attributes, Setting::Plain);
        }
    }

    /// Series that differ only in a label would collide without it, so strict mode hashes an unknown one.
    fn label(&mut self, label: &Attribute<'a>) -> Revision<'a> {
        let (key, value, named) = (label.key(), label.value(), self.keys.info(label).content);
        let treatment = match self.settings.own_keys.class(key, named, value, Setting::Plain) {
            Class::Unknown if self.settings.strict => Treatment::Hash,
            class => self.settings.treatment(class, Setting::Plain),
        };
        self.treat(key, value, treatment)
    }

    fn attributes(&mut self, attributes: &mut Attributes<'a>, setting: Setting) {
        attributes.revise(|attribute| {
            let named = self.keys.info(attribute).content;
            self.attribute(attribute.key(), named, attribute.value(), setting)
        });
    }

    #[inline]
    fn attribute(
        &mut self,
        key: Text<'a>,
        named: KeyClass,
        value: Value<'a>,
        setting: Setting,
    ) -> Revision<'a> {
        match (self.settings.own_keys.class(key, named, value, setting), value) {
            (class, Value::Map(map)) if self.settings.looks_inside(class, key) => self.fields(map, setting),
            (class, Value::Array(array)) if self.settings.looks_inside(class, key) && array.nests() => {
                self.elements(key, array, setting)
            }
            (Class::Metadata, _) => Revision::Keep,
            (class, _) => self.treat(key, value, self.settings.treatment(class, setting)),
        }
    }

    /// The fields of a map are judged as attributes are.
    fn fields(&mut self, map: Map<'a>, setting: Setting) -> Revision<'a> {
        let mut fields: Attributes<'a> = map.iter().collect();
        let before = self.tally.changes();
        let setting = setting.with(&fields, &mut self.class_of());
        self.attributes(&mut fields, setting);
        self.outcome(before, fields.is_empty(), |arena| arena.map(fields.iter()))
    }

    /// Each element of an array is judged as if it were the key's only value.
    fn elements(&mut self, key: Text<'a>, array: Array<'a>, setting: Setting) -> Revision<'a> {
        let (before, named) = (self.tally.changes(), self.keys.info_of(key).content);
        let revised = array.iter().filter_map(|element| match self.attribute(key, named, element, setting) {
            Revision::Keep => Some(element),
            Revision::Remove => None,
            Revision::Replace(value) => Some(value),
        });
        let elements: Vec<_> = revised.collect();
        self.outcome(before, elements.is_empty(), |arena| arena.array(elements))
    }

    /// For a map or an array whose parts have been judged.
    fn outcome(
        &self,
        before: u64,
        is_empty: bool,
        build: impl FnOnce(&'a Arena) -> Value<'a>,
    ) -> Revision<'a> {
        if self.tally.changes() == before {
            Revision::Keep
        } else if is_empty {
            Revision::Remove
        } else {
            Revision::Replace(build(self.arena))
        }
    }

    fn text(&mut self, text: Text<'a>, treatment: Treatment) -> Text<'a> {
        if text.is_empty() {
            return text;
        }
        match self.treat(b"", Value::Str(text), treatment) {
            Revision::Keep => text,
            Revision::Remove => Text::default(),
            Revision::Replace(value) => value.as_text().unwrap_or_default(),
        }
    }

    fn treat(&mut self, key: &[u8], value: Value<'a>, treatment: Treatment) -> Revision<'a> {
        let Settings { masker, hasher, max_length, .. } = self.settings;
        let replacement = match treatment {
            _ if key.is_empty() && value == Value::Empty => None,
            Treatment::Keep => None,
            Treatment::Remove => {
                self.tally.removed += 1;
                return Revision::Remove;
            }
            Treatment::Mask => values::masked(value, masker, self.arena),
            Treatment::Hash => Some(values::hashed(value, hasher, self.arena)),
            // A cut through an address or a key would leave a part that no pattern finds.
            Treatment::Truncate => {
                let masked = values::masked(value, masker, self.arena);
                values::truncated(key, masked.unwrap_or(value), *max_length, self.arena).or(masked)
            }
        };
        self.tally.rewritten += u64::from(replacement.is_some());
        replacement.map_or(Revision::Keep, Revision::Replace)
    }
}
