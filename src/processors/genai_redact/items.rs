//! Walks the spans, log records and metrics of one batch.
//!
//! A first walk finds the signs of a model, since the item that has one may come after those that it marks.

use super::pass::RedactPass;
use super::removals::ValueOrigin;
use super::series::SeriesNumbers;
use super::settings::Treatment;
use crate::genai::content::{self, BodyKind, Class, KeyClass, LogParts, Quotation, ScopeKind, Setting, Sign};
use crate::genai::{self, keys};
use crate::otlp::{
    Data, Event, Groups, LogRecord, Metric, Resource, ResourceGroup, Revision, Role, Scope, Span, Text,
    Value, with_points,
};

const BODY: &str = "the body";
const EVENT_NAMES: &str = "event names";

/// What is known of one item before it is redacted.
#[derive(Clone, Copy)]
struct ItemSigns {
    scope: ScopeKind,
    own: Sign,
}

impl ItemSigns {
    fn setting(self) -> Setting {
        Setting::of_item(self.scope, self.own)
    }
}

impl<'a> RedactPass<'a, '_> {
    pub fn spans(&mut self, groups: &mut Groups<'a, Span<'a>>) {
        let signs = self.find_signs(groups, false, |pass, span| Sign::of_span(span, &mut pass.class_of()));
        for (span, signs) in groups.items().zip(&signs) {
            // The table has marked the traces of the calls that it has classified.
            if signs.setting() > Setting::Plain && !matches!(span.notes.role, Role::Call | Role::Tool) {
                self.shared.traces.mark_about_model(span.trace_id, self.now);
            }
        }
        let keep_when = &self.settings.keep_when;
        self.walk(groups, signs, |pass, resource, scope, span, signs| {
            pass.choose_rules(keep_when.matches_span(resource, scope, span));
            pass.span(span, scope, signs.setting().of_span(span.name));
        });
    }

    pub fn logs(&mut self, groups: &mut Groups<'a, LogRecord<'a>>) {
        let signs = self.find_signs(groups, true, |pass, record| Sign::of_log(record, &mut pass.class_of()));
        let keep_when = &self.settings.keep_when;
        self.walk(groups, signs, |pass, resource, scope, record, signs| {
            pass.choose_rules(keep_when.matches_log(resource, scope, record));
            pass.log(record, &LogParts::of(record, signs.scope, signs.own));
        });
    }

    pub fn metrics(&mut self, groups: &mut Groups<'a, Metric<'a>>, series: &mut SeriesNumbers) {
        let signs = self.find_signs(groups, false, |pass, metric| {
            let mut of_labels = |labels| Sign::of_keys(labels, &mut pass.class_of());
            let by_labels = with_points!(&metric.data, data => data.points.iter().map(|point| of_labels(&point.attributes)).max(), None);
            Sign::of_metric_name(metric.name).max(by_labels.unwrap_or_default())
        });
        self.walk(groups, signs, |pass, resource, scope, metric, signs| {
            pass.prefers_hashes = true;
            series.keep_apart(resource, scope, metric, pass.arena, |labels| {
                let before = pass.removals.changes();
                pass.attributes(labels, signs.setting());
                pass.removals.changes() > before
            });
            pass.prefers_hashes = false;
            pass.exemplars(metric, signs.setting());
        });
    }

    /// The signs of each item, in the batch's order. The scopes that they mark are remembered.
    fn find_signs<T>(
        &mut self,
        groups: &Groups<'a, T>,
        are_loggers: bool,
        sign_of: impl Fn(&mut Self, &T) -> Sign,
    ) -> Vec<ItemSigns> {
        let scopes = || {
            groups.resources.iter().flat_map(|group| {
                let service = group.resource.attributes.get(keys::SERVICE_NAME).and_then(Value::as_text);
                group.scopes.iter().map(move |group| (service.unwrap_or_default(), group))
            })
        };
        let mut signs = Vec::new();
        for (service, group) in scopes() {
            let scope = ScopeKind::of(group.scope.name);
            let mut is_marked = scope > ScopeKind::Plain;
            for item in &group.items {
                // Under a named scope one sign says all, but what a log's body is depends on its own.
                let is_settled = is_marked && !are_loggers && !group.scope.name.is_empty();
                let own = if is_settled { Sign::Scope } else { sign_of(self, item) };
                is_marked |= own == Sign::Scope;
                signs.push(ItemSigns { scope, own });
            }
            if is_marked {
                self.shared.model_scopes.add(service, group.scope.name);
            }
        }
        let mut rest = signs.iter_mut();
        for (service, group) in scopes() {
            let (scopes, name) = (&mut self.shared.model_scopes, group.scope.name);
            let scope = match () {
                () if are_loggers && scopes.has_library_of(service, name) => ScopeKind::Library,
                () if scopes.has(service, name) => ScopeKind::NearModel,
                () => ScopeKind::Plain,
            };
            rest.by_ref().take(group.items.len()).for_each(|signs| signs.scope = signs.scope.max(scope));
        }
        signs
    }

    fn walk<T>(
        &mut self,
        groups: &mut Groups<'a, T>,
        signs: Vec<ItemSigns>,
        mut redact: impl FnMut(&mut Self, &Resource<'a>, &Scope<'a>, &mut T, ItemSigns),
    ) {
        let mut signs = signs.into_iter();
        for ResourceGroup { resource, scopes, .. } in &mut groups.resources {
            for group in scopes.iter_mut() {
                for (item, signs) in group.items.iter_mut().zip(signs.by_ref()) {
                    let before = (self.removals.contents, self.removals.spared);
                    redact(self, resource, &group.scope, item, signs);
                    self.removals.count_item(before);
                }
            }
            // These come last, so that `keep_when` sees them as they were sent.
            (self.rules, self.trace_id) = (self.settings.rules, None);
            let before = self.removals.contents;
            scopes.iter_mut().for_each(|group| self.attributes(&mut group.scope.attributes, Setting::Plain));
            self.attributes(&mut resource.attributes, Setting::Plain);
            self.removals.count_item((before, self.removals.spared));
        }
    }

    fn choose_rules(&mut self, keeps_content: bool) {
        self.rules = if keeps_content { self.settings.rules.keeping_content() } else { self.settings.rules };
    }

    fn span(&mut self, span: &mut Span<'a>, scope: &Scope<'a>, setting: Setting) {
        let is_about_model = setting > Setting::Plain;
        self.trace_id = Some(span.trace_id);
        if is_about_model {
            // Loops are found by this fingerprint, once the arguments are gone.
            genai::fingerprint_tool_call(span, &mut self.shared.keys);
        }
        let is_named_after_content =
            is_about_model && content::is_named_after_content(span, scope.name, &mut self.class_of());
        self.attributes(&mut span.attributes, setting);
        self.span_name(span, setting, is_named_after_content);
        if !span.status.message.is_empty() {
            let errors = self.treatment(Class::ErrorText, setting);
            span.status.message = self.text("status messages", Class::ErrorText, span.status.message, errors);
        }
        for event in &mut span.events {
            let setting = setting.of_event(event.name);
            if setting < Setting::GenAi && content::is_error_event(event) {
                self.error_event(event, setting);
            }
            self.attributes(&mut event.attributes, setting);
            event.name = self.event_name(event.name, setting);
        }
        for link in &mut span.links {
            self.attributes(&mut link.attributes, setting.min(Setting::GenAi));
        }
    }

    /// Loggers and older tracers put an error's message under `message`, or in the event's name.
    fn error_event(&mut self, event: &mut Event<'a>, setting: Setting) {
        let errors = self.treatment(Class::ErrorText, setting);
        event.attributes.revise(|own| {
            match own.key() == "message" && !self.settings.own_keys.keeps(own.key()) {
                true => self.treat(ValueOrigin::KnownKey(own.key()), Class::ErrorText, own.value(), errors),
                false => Revision::Keep,
            }
        });
        if !content::is_token(event.name) {
            let name = self.text(EVENT_NAMES, Class::ErrorText, event.name, errors);
            event.name = if name.is_empty() { content::REMOVED.into() } else { name };
        }
    }

    fn event_name(&mut self, name: Text<'a>, setting: Setting) -> Text<'a> {
        if let Some((label, text)) = content::content_in_event_name(name) {
            let text = self.text(EVENT_NAMES, Class::Content, text.into(), self.rules.content);
            return self.arena.text([label.as_bytes(), text].concat());
        }
        // Logging libraries make events of their messages. A name, unlike a message, is one word.
        if self.rules.strict && name.contains(&b' ') {
            return self.text(EVENT_NAMES, Class::Other, name, Treatment::Remove);
        }
        if setting > Setting::Plain && content::is_free_name(name) {
            let name =
                self.text(EVENT_NAMES, Class::FreeText, name, self.treatment(Class::FreeText, setting));
            return if name.is_empty() { content::REMOVED.into() } else { name };
        }
        self.text(EVENT_NAMES, Class::Other, name, self.rules.of_name(setting))
    }

    fn log(&mut self, record: &mut LogRecord<'a>, parts: &LogParts) {
        self.attributes(&mut record.attributes, parts.attributes);
        let is_whole =
            self.rules.strict || matches!(parts.body, BodyKind::Whole(Class::Content | Class::ErrorText));
        let revision = match (record.body.get(), parts.body) {
            (Value::Empty, _) => Revision::Keep,
            (Value::Map(map), _) => self.fields(map, parts.fields),
            (Value::Array(array), _) if array.nests() && !is_whole => {
                self.elements(Text::default(), KeyClass::default(), array, parts.fields)
            }
            (Value::Str(line), BodyKind::LibraryLine { is_error }) if !is_whole => {
                self.library_line(line, is_error)
            }
            (body, BodyKind::LibraryLine { .. }) => {
                self.body(body, KeyClass::default().class(body, parts.fields), parts)
            }
            (body, BodyKind::Whole(class)) => self.body(body, class, parts),
        };
        match revision {
            Revision::Keep => {}
            Revision::Remove => record.body.set(Value::Empty),
            Revision::Replace(body) => record.body.set(body),
        }
        record.event_name = self.event_name(record.event_name, parts.attributes);
    }

    fn body(&mut self, body: Value<'a>, class: Class, parts: &LogParts) -> Revision<'a> {
        if class == Class::Other {
            self.removals.audit_spared(KeyClass::default(), body, parts.fields);
        }
        self.treat(ValueOrigin::Part(BODY), class, body, self.treatment(class, parts.fields))
    }

    /// The leading words stay, and what they go on to quote is treated as content or as an error's text.
    fn library_line(&mut self, line: Text<'a>, is_error: bool) -> Revision<'a> {
        let mut rest = line;
        if let Some((start, quotation)) = content::find_quotation(line, is_error) {
            let (lead, passage) = line.split_at(start);
            let class = if quotation == Quotation::Content { Class::FreeText } else { Class::ErrorText };
            let new = self.passage(passage, self.treatment(class, Setting::GenAi));
            if new != passage {
                self.removals.rewritten += 1;
                self.saved_bytes += passage.len() as i64 - new.len() as i64;
                self.removals.add(ValueOrigin::Part(BODY), class);
                rest = self.arena.text([lead, &new].concat());
            }
        }
        let rest = self.text(BODY, Class::Other, rest, self.treatment(Class::Other, Setting::GenAi));
        if rest == line { Revision::Keep } else { Revision::Replace(Value::Str(rest)) }
    }

    fn exemplars(&mut self, metric: &mut Metric<'a>, setting: Setting) {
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
            self.attributes(&mut exemplar.filtered_attributes, setting);
        }
    }
}
