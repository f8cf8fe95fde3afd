use crate::otlp::{Resource, Scope};

/// Where a span comes from.
pub struct SpanOrigin<'a, 'b> {
    pub resource: &'b Resource<'a>,
    pub scope: &'b Scope<'a>,
    /// The resource's size as protobuf.
    pub bytes: usize,
    /// Each span's part of the size of its resource and scope.
    pub bytes_a_span: usize,
}
