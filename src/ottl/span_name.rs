//! `set_semconv_span_name`: the name that the conventions for HTTP, RPC, databases and messaging give a span.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::call::{Arguments, Edit, Function, Takes, optional, param};
use super::datum::Datum;
use super::eval_context::EvalContext;
use super::fault::Outcome;
use super::stringify;
use crate::otlp::{Attributes, Span, SpanKind, Value};

pub const EDITOR: Function<Edit> = Function {
    name: "set_semconv_span_name",
    params: &[
        param("semconv_version", Takes::Text("a version from \"1.37.0\" to \"1.43.0\"", is_known_version)),
        optional("original_span_name_attribute", Takes::Text("a key, in quotes", |key| !key.is_empty())),
    ],
    run: set_name,
};

type Version = [u32; 3];

const KNOWN_VERSIONS: RangeInclusive<Version> = [1, 37, 0]..=[1, 43, 0];

/// From here on, `rpc.method` includes the service.
const QUALIFIED_RPC_METHOD: Version = [1, 39, 0];

/// What the conventions put in place of a method that they do not know.
const OTHER: &[u8] = b"_OTHER";

const PRODUCER: SpanKind = SpanKind(4);
const CONSUMER: SpanKind = SpanKind(5);

type SpanName<'a> = Cow<'a, [u8]>;

fn version(text: &str) -> Option<Version> {
    let mut parts = text.trim_start_matches('v').split('.');
    let [major, minor, patch] = [(); 3].map(|()| parts.next().map_or(Some(0), |part| part.parse().ok()));
    parts.next().is_none().then_some([major?, minor?, patch?])
}

fn is_known_version(text: &str) -> bool {
    version(text).is_some_and(|version| KNOWN_VERSIONS.contains(&version))
}

fn set_name<'a>(arguments: &'a Arguments, cx: &mut EvalContext<'_, 'a>) -> Outcome<bool> {
    let version = arguments.get(0, cx)?.value()?.as_str().and_then(version).unwrap_or_default();
    let (key, store) = (arguments.given(1, cx)?.map(Datum::text).transpose()?, cx.store);
    let Some(span) = cx.span.get_mut() else { return Ok(false) };
    let Some(name) = name_of(span, version).filter(|name| **name != **span.name) else { return Ok(false) };
    store.spend(name.len() + key.map_or(0, |key| key.len()))?;
    let original = std::mem::replace(&mut span.name, store.text(name)?);
    if let Some(key) = key {
        span.attributes.set(key, Value::Str(original));
    }
    Ok(true)
}

/// The name from the first convention that the span follows.
fn name_of<'a>(span: &Span<'a>, version: Version) -> Option<SpanName<'a>> {
    let own = AttributeLookup(&span.attributes);
    let candidates = match span.kind {
        SpanKind::SERVER => [own.http("http.route"), own.rpc(version), None, own.messaging()],
        SpanKind::CLIENT => [own.http("url.template"), own.rpc(version), own.database(), own.messaging()],
        PRODUCER | CONSUMER => [None, None, None, own.messaging()],
        _ => return None,
    };
    candidates.into_iter().flatten().find(|name| !name.is_empty())
}

/// Both parts with `separator` between them, or the one that is there.
fn joined<'a>(
    first: Option<SpanName<'a>>,
    separator: &str,
    second: Option<SpanName<'a>>,
) -> Option<SpanName<'a>> {
    match (first, second) {
        (Some(first), Some(second)) => Some([&first, separator.as_bytes(), &second].concat().into()),
        (first, second) => first.or(second),
    }
}

fn unless_empty(name: Option<SpanName<'_>>) -> Option<SpanName<'_>> {
    name.filter(|name| !name.is_empty())
}

struct AttributeLookup<'s, 'a>(&'s Attributes<'a>);

impl<'a> AttributeLookup<'_, 'a> {
    /// The value of the first of `keys` that is there: the current name, then an older one.
    fn get(&self, keys: &[&str]) -> Option<SpanName<'a>> {
        keys.iter().find_map(|key| self.0.get(key)).map(stringify)
    }

    fn server(&self) -> Option<SpanName<'a>> {
        joined(Some(self.get(&["server.address"])?), ":", self.get(&["server.port"]))
    }

    fn http(&self, target: &str) -> Option<SpanName<'a>> {
        let method = self.get(&["http.request.method", "http.method"])?;
        joined(Some(if method == OTHER { b"HTTP".into() } else { method }), " ", self.get(&[target]))
    }

    fn rpc(&self, version: Version) -> Option<SpanName<'a>> {
        let system = self.get(&["rpc.system.name", "rpc.system"])?;
        let service = self.get(&["rpc.service", "rpc.grpc.service"]);
        let is_qualified = version >= QUALIFIED_RPC_METHOD;
        match self.get(&["rpc.method", "rpc.grpc.method"]) {
            Some(method) if is_qualified && method == OTHER => Some(system),
            Some(method) if is_qualified && method.contains(&b'/') => Some(method),
            Some(method) => joined(service, "/", Some(method)),
            None if service.is_some() && !is_qualified => joined(service, "/", Some(b"*".into())),
            None => Some(system),
        }
    }

    fn database(&self) -> Option<SpanName<'a>> {
        let system = self.get(&["db.system.name", "db.system"])?;
        let operation = unless_empty(self.get(&["db.operation.name", "db.operation"]));
        let namespace = unless_empty(self.get(&["db.namespace", "db.name"]));
        let object = self.get(&["db.collection.name", "db.stored_procedure.name"]);
        let target = unless_empty(joined(namespace, ".", object).or_else(|| self.server()));
        self.get(&["db.query.summary"]).or_else(|| joined(operation, " ", target)).or(Some(system))
    }

    fn messaging(&self) -> Option<SpanName<'a>> {
        let system = self.get(&["messaging.system"])?;
        let is = |key| self.0.get(key) == Some(Value::Bool(true));
        let destination = if is("messaging.destination.temporary") {
            Some(b"(temporary)".into())
        } else if is("messaging.destination.anonymous") {
            Some(b"(anonymous)".into())
        } else {
            let keys =
                ["messaging.destination.template", "messaging.destination.name", "messaging.destination"];
            unless_empty(self.get(&keys).or_else(|| self.server()))
        };
        joined(self.get(&["messaging.operation.name", "messaging.operation"]), " ", destination)
            .or(Some(system))
    }
}
