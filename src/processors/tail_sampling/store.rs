//! Waiting spans, as protobuf in large pages.
//!
//! Spans leave in about the order that they came, so a page is only ever appended to, and is freed
//! when its last span has left. That takes no allocation for a span, and pins no input buffer.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crate::hash::{HashMap, Seed};
use crate::otlp::wire::Reader;
use crate::otlp::{Arena, Batch, Groups, Limits, Message, Notes, ResourceGroup, ScopeGroup, Span, TraceId};

const PAGE_BYTES: usize = 256 << 10;

/// A page with less room than this is full. A larger span makes its page grow.
const PAGE_MARGIN: usize = 4 << 10;

/// About how much one released batch holds: small enough to stay in the processor's cache.
const RELEASE_BYTES: usize = 1 << 20;

/// Before each span: the page and offset of the next span of its trace, and its indexes in the
/// page's `sources` and `notes`.
const HEADER_BYTES: usize = 12;

/// Spans are stored without their trace id, which takes this much.
const TRACE_ID_FIELD_BYTES: usize = 18;

/// A resource group and a scope group, encoded without their contents.
type Source = (Arc<[u8]>, Arc<[u8]>);

pub struct Store {
    pages: VecDeque<Page>,
    first_page: u32,
    /// Every resource and scope in use, once.
    shells: HashMap<Arc<[u8]>, ()>,
    /// Of the spans that are arriving.
    source: Source,
    scratch: Vec<u8>,
    /// Of spans whose trace is undecided.
    waiting_bytes: usize,
    shell_bytes: usize,
    page_bytes: usize,
}

#[derive(Default)]
struct Page {
    bytes: Vec<u8>,
    sources: Vec<Source>,
    notes: Vec<Notes>,
    spans: u32,
}

#[derive(Clone, Copy, Default)]
struct Place {
    page: u32,
    offset: u32,
}

/// One trace's spans in the store, in order of arrival.
#[derive(Default)]
pub struct Chain {
    first: Place,
    last: Place,
    spans: u32,
    bytes: u32,
}

impl Chain {
    pub fn is_empty(&self) -> bool {
        self.spans == 0
    }
}

struct Record<'s> {
    span: &'s [u8],
    source: &'s Source,
    notes: Notes,
    next: Place,
}

impl Store {
    pub fn new(seed: Seed) -> Self {
        Self {
            pages: VecDeque::new(),
            first_page: 0,
            shells: seed.hash_map(),
            source: Source::default(),
            scratch: Vec::new(),
            waiting_bytes: 0,
            shell_bytes: 0,
            page_bytes: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        self.waiting_bytes + self.shell_bytes
    }

    pub fn spans(&self) -> u64 {
        self.pages.iter().map(|page| u64::from(page.spans)).sum()
    }

    /// Pages also hold spans that have left, so they have a limit of their own.
    pub fn is_over(&self, limit: usize) -> bool {
        self.bytes() > limit || self.page_bytes / 2 > limit.saturating_add(crate::otlp::MAX_BATCH_BYTES)
    }

    /// The size of a span or a shell as protobuf.
    pub fn measure<'a>(&mut self, message: &impl Message<'a>) -> usize {
        self.scratch.clear();
        message.put(1, &mut self.scratch);
        self.scratch.len()
    }

    /// The next spans are of this resource. Returns its size.
    pub fn enter_resource<'a>(&mut self, shell: &ResourceGroup<'a, Span<'a>>) -> usize {
        let shell = self.share(shell);
        let left = std::mem::replace(&mut self.source.0, shell);
        self.unshare(left);
        self.source.0.len()
    }

    pub fn enter_scope<'a>(&mut self, shell: &ScopeGroup<'a, Span<'a>>) {
        let shell = self.share(shell);
        let left = std::mem::replace(&mut self.source.1, shell);
        self.unshare(left);
    }

    fn share<'a>(&mut self, shell: &impl Message<'a>) -> Arc<[u8]> {
        self.scratch.clear();
        shell.encode(&mut self.scratch);
        if let Some((shared, ())) = self.shells.get_key_value(self.scratch.as_slice()) {
            return shared.clone();
        }
        let shared: Arc<[u8]> = self.scratch.as_slice().into();
        self.shell_bytes += shared.len();
        self.shells.insert(shared.clone(), ());
        shared
    }

    fn unshare(&mut self, shell: Arc<[u8]>) {
        // This one, and the table's.
        if Arc::strong_count(&shell) == 2
            && self.shells.get_key_value(&shell).is_some_and(|(own, ())| Arc::ptr_eq(own, &shell))
        {
            self.shell_bytes -= shell.len();
            self.shells.remove(&shell);
        }
    }

    /// Returns the span's size as protobuf.
    pub fn append(&mut self, chain: &mut Chain, span: &mut Span<'_>) -> usize {
        if self.pages.back().is_none_or(|page| page.bytes.len() + PAGE_MARGIN > PAGE_BYTES) {
            self.open_page();
        }
        let number = self.first_page.wrapping_add(self.pages.len() as u32 - 1);
        let Some(page) = self.pages.back_mut() else { return 0 };
        let place = Place { page: number, offset: page.bytes.len() as u32 };

        let is_current =
            |own: &Source| Arc::ptr_eq(&own.0, &self.source.0) && Arc::ptr_eq(&own.1, &self.source.1);
        let source = recent_or_new(&mut page.sources, is_current, || self.source.clone());
        let notes = recent_or_new(&mut page.notes, |notes| *notes == span.notes, || span.notes);
        let [[s0, s1], [n0, n1]] = [source, notes].map(u16::to_le_bytes);
        page.bytes.extend_from_slice(&[0, 0, 0, 0, 0, 0, 0, 0, s0, s1, n0, n1]);
        let id = std::mem::take(&mut span.trace_id);
        span.put(1, &mut page.bytes);
        span.trace_id = id;
        page.spans += 1;
        let stored = page.bytes.len() - place.offset as usize;

        if chain.is_empty() {
            chain.first = place;
        } else if let Some(link) = self.link_at(chain.last) {
            *link = (u64::from(place.page) << 32 | u64::from(place.offset)).to_be_bytes();
        }
        chain.last = place;
        chain.spans += 1;
        let bytes = chain.bytes.saturating_add(stored as u32);
        self.waiting_bytes += (bytes - std::mem::replace(&mut chain.bytes, bytes)) as usize;
        self.page_bytes += stored;
        stored - HEADER_BYTES + TRACE_ID_FIELD_BYTES
    }

    fn open_page(&mut self) {
        if let Some(full) = self.pages.back_mut() {
            full.bytes.shrink_to_fit();
        }
        self.pages.push_back(Page { bytes: Vec::with_capacity(PAGE_BYTES), ..Page::default() });
    }

    fn page_mut(&mut self, place: Place) -> Option<&mut Page> {
        self.pages.get_mut(place.page.wrapping_sub(self.first_page) as usize)
    }

    fn link_at(&mut self, place: Place) -> Option<&mut [u8; 8]> {
        self.page_mut(place)?.bytes.get_mut(place.offset as usize..)?.first_chunk_mut()
    }

    fn record(&self, place: Place) -> Option<Record<'_>> {
        let page = self.pages.get(place.page.wrapping_sub(self.first_page) as usize)?;
        let (link, rest) = page.bytes.get(place.offset as usize..)?.split_first_chunk()?;
        let (&[s0, s1, n0, n1, _tag], rest) = rest.split_first_chunk()?;
        let link = u64::from_be_bytes(*link);
        Some(Record {
            span: Reader::new(rest).bare_bytes().ok()?,
            source: page.sources.get(usize::from(u16::from_le_bytes([s0, s1])))?,
            notes: *page.notes.get(usize::from(u16::from_le_bytes([n0, n1])))?,
            next: Place { page: (link >> 32) as u32, offset: link as u32 },
        })
    }

    /// The chain's trace is decided, so it no longer counts against the limit.
    pub fn stop_waiting(&mut self, chain: &Chain) {
        self.waiting_bytes -= chain.bytes as usize;
    }

    /// Returns the number of spans.
    pub fn discard(&mut self, mut chain: Chain) -> u64 {
        let spans = chain.spans.into();
        while !chain.is_empty() {
            self.free_first(&mut chain);
        }
        spans
    }

    /// Moves spans into `release` until it is full, and returns their number.
    pub fn take<'a>(
        &mut self,
        id: TraceId,
        chain: &mut Chain,
        release: &mut Release<'a>,
        arena: &'a Arena,
        tag: impl Fn(&mut Span<'a>),
    ) -> i64 {
        let mut taken = 0;
        while !chain.is_empty() && !release.is_full() {
            if let Some(span) = self.record(chain.first).and_then(|record| release.add(&record, arena)) {
                span.trace_id = id;
                tag(span);
            }
            self.free_first(chain);
            taken += 1;
        }
        taken
    }

    fn free_first(&mut self, chain: &mut Chain) {
        let place = chain.first;
        chain.spans -= 1;
        if !chain.is_empty() {
            chain.first = self.record(place).map(|record| record.next).unwrap_or_default();
        }
        let Some(page) = self.page_mut(place) else { return };
        page.spans -= 1;
        if page.spans == 0 {
            let page = std::mem::take(page);
            self.page_bytes -= page.bytes.len();
            page.sources.into_iter().flat_map(<[_; 2]>::from).for_each(|shell| self.unshare(shell));
            while self.pages.pop_front_if(|page| page.spans == 0).is_some() {
                self.first_page = self.first_page.wrapping_add(1);
            }
        }
    }
}

/// The index of one of the last few entries that `fits`, or of a new one. A page has too few spans
/// for it to overflow.
fn recent_or_new<T>(list: &mut Vec<T>, fits: impl Fn(&T) -> bool, new: impl FnOnce() -> T) -> u16 {
    let from_end = list.iter().rev().take(4).position(fits).unwrap_or_else(|| {
        list.push(new());
        0
    });
    (list.len() - 1 - from_end) as u16
}

/// A batch of kept spans in the making, each under its own resource and scope again.
#[derive(Default)]
pub struct Release<'a> {
    groups: Groups<'a, Span<'a>>,
    /// By the address of the shared shell. None is made during a release, so no address is used twice.
    resources: BTreeMap<usize, usize>,
    scopes: BTreeMap<(usize, usize), usize>,
    bytes: usize,
}

impl<'a> Release<'a> {
    pub fn is_full(&self) -> bool {
        self.bytes >= RELEASE_BYTES
    }

    pub fn into_batch(self) -> Option<Batch<'a>> {
        (!self.groups.resources.is_empty()).then_some(Batch::Traces(self.groups))
    }

    fn add(&mut self, record: &Record<'_>, arena: &'a Arena) -> Option<&mut Span<'a>> {
        let (resource, scope) = record.source;
        let bytes = &mut self.bytes;
        let resources = &mut self.groups.resources;
        let index = *self
            .resources
            .entry(resource.as_ptr().addr())
            .or_insert_with(|| revive(resources, resource, arena, bytes));
        let scopes = &mut resources.get_mut(index)?.scopes;
        let index = *self
            .scopes
            .entry((index, scope.as_ptr().addr()))
            .or_insert_with(|| revive(scopes, scope, arena, bytes));
        let spans = &mut scopes.get_mut(index)?.items;
        revive(spans, record.span, arena, bytes);
        let span = spans.last_mut()?;
        span.notes = record.notes;
        Some(span)
    }
}

/// Decodes a stored message onto the end of `list`, and returns its index.
fn revive<'a, M: Message<'a>>(
    list: &mut Vec<M>,
    stored: &[u8],
    arena: &'a Arena,
    bytes: &mut usize,
) -> usize {
    *bytes += stored.len() + HEADER_BYTES;
    // We encoded it ourselves, and no limit applies, so this cannot fail.
    list.push(M::decode(arena.bytes(stored), &mut Limits::trusted()).unwrap_or_default());
    list.len() - 1
}
