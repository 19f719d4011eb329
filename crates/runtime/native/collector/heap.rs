//! The state that all threads share, behind one lock.

use core::ops::Range;

use super::arena::{Arena, Taken};
use super::cycle::{Extent, Stats};
use super::list::List;
use super::mark::Work;
use super::mutator::Mutator;
use super::page::{BINS, PAGE, Page};
use super::policy::Policy;
use crate::common::fatal;
use crate::lock::Lock;

pub static HEAP: Lock<Heap> = Lock::new(Heap {
    arena: Arena::new(),
    bins: Bins([None; BINS]),
    in_use: 0,
    policy: Policy::new(),
    stats: Stats::new(),
    mutators: List::new(),
    retired: List::new(),
    statics: List::new(),
    remembered: List::new(),
    mark_stack: List::new(),
});

pub struct Heap {
    pub arena: Arena,
    pub bins: Bins,
    /// Bytes that survived the last collection or were handed to a thread since, less those freed.
    pub in_use: usize,
    pub policy: Policy,
    pub stats: Stats,
    pub mutators: List<&'static Mutator>,
    /// Left by threads that ended, for new ones to use.
    pub retired: List<&'static Mutator>,
    /// The start and end of each writable segment.
    pub statics: List<(usize, usize)>,
    /// Frozen objects that a stack pointed at in the last collection.
    pub remembered: List<Work>,
    pub mark_stack: List<Work>,
}

/// For each bin, a list of the pages that have room.
pub struct Bins([Option<&'static Page>; BINS]);

impl Heap {
    /// Collects if handing out `bytes` more would pass the limit.
    pub fn collect_if_due(&mut self, bytes: usize) {
        if super::collections_enabled()
            && let Some(extent) = self.policy.due(self.in_use.saturating_add(bytes))
        {
            self.collect(extent);
        }
    }

    /// Calls `attempt` for `bytes` of memory, once more after a full collection, and then gives up.
    pub fn insist<T>(&mut self, bytes: usize, attempt: impl Fn(&mut Self) -> Option<T>) -> T {
        if let Some(found) = attempt(self) {
            return found;
        }
        if super::collections_enabled() {
            self.collect(Extent::Major);
        }
        attempt(self).unwrap_or_else(|| match self.policy.max_heap {
            Some(max) if !self.fits(bytes.div_ceil(PAGE)) => fatal::exit(format_args!(
                "fatal runtime error: out of memory: the heap needs more than RGC_MAX_HEAP \
                 ({max} bytes)"
            )),
            _ => fatal::out_of_memory(bytes),
        })
    }

    pub fn fits(&self, pages: usize) -> bool {
        let needed = self.arena.used_bytes().saturating_add(pages.saturating_mul(PAGE));
        self.policy.max_heap.is_none_or(|max| needed <= max)
    }

    pub fn take_pages(&mut self, count: usize) -> Option<Taken> {
        self.fits(count).then(|| self.arena.take(count))?
    }

    pub fn release_pages(&mut self, pages: Range<usize>) {
        self.arena.release(pages);
        self.trim();
    }

    pub fn trim(&mut self) {
        self.arena.trim(self.policy.worth_keeping(self.arena.used_bytes()));
    }
}

impl Bins {
    pub fn first(&self, bin: usize) -> Option<&'static Page> {
        self.0[bin]
    }

    pub fn insert(&mut self, page: &'static Page) {
        let next = self.0[usize::from(page.bin.get())].replace(page);
        page.previous.set(None);
        page.next.set(next);
        if let Some(next) = next {
            next.previous.set(Some(page));
        }
    }

    pub fn remove(&mut self, page: &'static Page) {
        let (previous, next) = (page.previous.get(), page.next.get());
        match previous {
            Some(previous) => previous.next.set(next),
            None => self.0[usize::from(page.bin.get())] = next,
        }
        if let Some(next) = next {
            next.previous.set(previous);
        }
    }

    pub fn clear(&mut self) {
        self.0.fill(None);
    }
}
