use std::time::Duration;

use super::slab::Handle;
use crate::Timestamp;

/// No handle is this large, so a look-up with it finds nothing.
const END: u32 = u32::MAX;

/// Times one wait for many items. All wait equally long, so a list in the order in which they started is
/// also the order in which they fall due, and every operation takes constant time.
pub struct Timer {
    /// With none, the timer never runs.
    wait: Option<Duration>,
    /// By handle.
    links: Vec<TimerLink>,
    first: u32,
    last: u32,
    len: usize,
}

#[derive(Clone, Copy)]
struct TimerLink {
    started: Timestamp,
    previous: u32,
    next: u32,
}

const STOPPED: TimerLink = TimerLink { started: Timestamp(0), previous: END, next: END };

impl Timer {
    pub fn new(wait: Option<Duration>) -> Self {
        Self { wait, links: Vec::new(), first: END, last: END, len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The item that has waited longest, and when it started.
    #[inline]
    pub fn oldest(&self) -> Option<(Timestamp, Handle)> {
        self.links.get(self.first as usize).map(|link| (link.started, Handle(self.first)))
    }

    /// The same item, and when it falls due.
    #[inline]
    pub fn next_due(&self) -> Option<(Timestamp, Handle)> {
        let (started, handle) = self.oldest()?;
        Some((started + self.wait?, handle))
    }

    pub fn is_running(&self, handle: Handle) -> bool {
        self.running(handle).is_some()
    }

    /// Starts the item's wait, or starts it again.
    #[inline]
    pub fn start(&mut self, handle: Handle, now: Timestamp) {
        if self.wait.is_none() || self.running(handle).is_some_and(|link| link.started == now) {
            return;
        }
        self.stop(handle);
        if self.links.len() <= handle.index() {
            self.links.resize(handle.index() + 1, STOPPED);
        }
        if let Some(link) = self.links.get_mut(handle.index()) {
            *link = TimerLink { started: now, previous: self.last, next: END };
        }
        *self.links.get_mut(self.last as usize).map_or(&mut self.first, |last| &mut last.next) = handle.0;
        self.last = handle.0;
        self.len += 1;
    }

    #[inline]
    pub fn stop(&mut self, handle: Handle) {
        let Some(TimerLink { previous, next, .. }) = self.running(handle) else { return };
        *self.links.get_mut(previous as usize).map_or(&mut self.first, |link| &mut link.next) = next;
        *self.links.get_mut(next as usize).map_or(&mut self.last, |link| &mut link.previous) = previous;
        if let Some(link) = self.links.get_mut(handle.index()) {
            *link = STOPPED;
        }
        self.len -= 1;
    }

    #[inline]
    fn running(&self, handle: Handle) -> Option<TimerLink> {
        self.links.get(handle.index()).copied().filter(|link| link.previous != END || self.first == handle.0)
    }
}
