//! The state that all threads share, behind one lock.

use core::ops::Range;

use super::arena::{Arena, Taken};
use super::cycle::{Extent, Stats};
use super::helpers;
use super::list::List;
use super::mark::{Marker, Work};
use super::mutator::Mutator;
use super::page::{BINS, PAGE, Page};
use super::policy::Policy;
use crate::common::{MAY_FAIL, fatal};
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
    marker: Marker::new(),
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
    pub marker: Marker,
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

    /// Calls `attempt`, and once more after a full collection.
    pub fn insist<T>(&mut self, attempt: impl Fn(&mut Self) -> Option<T>) -> Option<T> {
        attempt(self).or_else(|| {
            super::collections_enabled().then(|| self.collect(Extent::Major))?;
            attempt(self)
        })
    }

    /// What an allocation with these buffer flags gives when `bytes` could not be had, if it returns.
    #[cold]
    pub fn refuse(&self, bytes: usize, flags: usize) -> *mut u8 {
        match self.policy.max_heap {
            Some(max) if flags & MAY_FAIL == 0 && !self.fits(bytes.div_ceil(PAGE)) => {
                fatal::exit(format_args!(
                    "fatal runtime error: out of memory: the heap needs more than RGC_MAX_HEAP \
                     ({max} bytes)"
                ))
            }
            _ => fatal::refuse(bytes, flags),
        }
    }

    pub fn fits(&self, pages: usize) -> bool {
        let needed = self.arena.used_bytes().saturating_add(pages.saturating_mul(PAGE));
        self.policy.max_heap.is_none_or(|max| needed <= max)
    }

    pub fn take_pages(&mut self, count: usize) -> Option<Taken> {
        self.fits(count).then(|| self.arena.take(count))?
    }

    /// If the heap is growing, has a helper take the page faults that lie beyond `page`.
    fn prepare_beyond(&mut self, page: &Page) {
        if self.policy.expects_growth(self.arena.used_bytes()) {
            helpers::start();
            if helpers::count() > 0
                && let Some(forecast) = self.arena.claim_ahead(page)
            {
                helpers::prefault(forecast);
            }
        }
    }

    /// The first page of a bin, or else a new one, which `format` prepares.
    pub fn page_with_room(&mut self, bin: usize, format: impl Fn(&Page)) -> Option<&'static Page> {
        let page = self.insist(|heap| {
            heap.bins.0[bin].or_else(|| {
                let page = heap.take_pages(1)?.first;
                format(page);
                heap.bins.insert(page);
                heap.prepare_beyond(page);
                Some(page)
            })
        })?;
        self.arena.add_young(page);
        Some(page)
    }

    /// Changes how many objects of a run or slot page are taken.
    pub fn set_occupied(&mut self, page: &Page, count: usize) {
        let old = page.replace_occupied(count);
        self.in_use = self.in_use + count * page.size.get() - old * page.size.get();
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
    pub fn insert(&mut self, page: &'static Page) {
        let next = self.0[usize::from(page.bin.get())].replace(page);
        page.listed.set(true);
        page.previous.set(None);
        page.next.set(next);
        if let Some(next) = next {
            next.previous.set(Some(page));
        }
    }

    /// Does nothing if the page is not listed.
    pub fn remove(&mut self, page: &'static Page) {
        if !page.listed.take() {
            return;
        }
        let (previous, next) = (page.previous.get(), page.next.get());
        match previous {
            Some(previous) => previous.next.set(next),
            None => self.0[usize::from(page.bin.get())] = next,
        }
        if let Some(next) = next {
            next.previous.set(previous);
        }
    }
}
