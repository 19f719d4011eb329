//! One collection, from stopping the threads to the statistics.

use core::ops::Range;

use super::arena::Set;
use super::class::Contents;
use super::heap::Heap;
use super::list::List;
use super::mark::Work;
use super::marks::State;
use super::mutator::Mutator;
use super::page::{Kind, Page};
use super::policy::Survivors;
use super::{helpers, parallel, world};
use crate::common::{fatal, sys};

/// Below this many live bytes, marking is over before a helper could wake.
const WORTH_HELPERS: u64 = 2 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Frees only what was allocated since the last collection.
    Minor,
    Major,
}

/// `struct rgc_stats`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Stats {
    pub collections: u64,
    pub live_bytes: u64,
    pub heap_bytes: u64,
    pub total_pause_ns: u64,
    pub longest_pause_ns: u64,
}

impl Stats {
    pub const fn new() -> Self {
        Self {
            collections: 0,
            live_bytes: 0,
            heap_bytes: 0,
            total_pause_ns: 0,
            longest_pause_ns: 0,
        }
    }
}

impl Heap {
    /// The calling thread is attached.
    #[inline(never)]
    pub fn collect(&mut self, extent: Extent) {
        if self.stats.live_bytes >= WORTH_HELPERS {
            helpers::start();
        }
        self.find_statics();
        let start = sys::monotonic_nanoseconds();
        let before = self.in_use;
        let mutators = core::mem::replace(&mut self.mutators, List::new());
        let mut root_bytes = self.statics.iter().map(|(start, end)| end - start).sum();
        world::stopped(&mutators, || {
            self.mark(extent, &mutators);
            self.sweep(extent, &mutators);
            root_bytes += mutators.iter().map(|it| it.status.stack().len()).sum::<usize>();
        });
        self.mutators = mutators;
        let survivors = Survivors {
            bytes: self.in_use,
            freed_bytes: before.saturating_sub(self.in_use),
            mutable_bytes: self.arena.all(Set::Mutable).map(Page::occupied_bytes).sum(),
            root_bytes,
        };
        self.policy.collected(extent, &survivors);
        self.trim();
        self.record(extent, sys::monotonic_nanoseconds() - start);
    }

    /// Done before threads stop, since one may hold the loader's lock.
    fn find_statics(&mut self) {
        self.statics.truncate(0);
        sys::for_each_segment(|bias, segment| {
            if segment.flags & sys::PF_W != 0 {
                self.statics.push((bias + segment.address, bias + segment.address + segment.size));
            }
        });
    }

    fn mark(&mut self, extent: Extent, mutators: &[&Mutator]) {
        self.marker.begin(self.arena.addresses());
        // What is left in a freed slot keeps nothing alive, even if a stale word points at it.
        for mutator in mutators {
            mutator.caches.for_each(|page, position| page.marks().set(position, State::Vacant));
        }
        match extent {
            Extent::Major => self.forget_marks(),
            Extent::Minor => self.revisit_old_objects(),
        }
        self.remembered.truncate(0);
        for &(start, end) in self.statics.iter() {
            // SAFETY: the loader mapped this segment.
            for word in unsafe { words(start..end) } {
                if let Some((page, position)) = self.marker.find(word) {
                    self.marker.mark(page, position);
                }
            }
        }
        mutators.iter().for_each(|mutator| self.mark_thread(mutator));
        parallel::finish(&mut self.marker, self.arena.addresses());
    }

    fn forget_marks(&self) {
        for page in self.arena.all(Set::Used).filter(|page| page.capacity() > 0) {
            page.set_markable(true);
            page.marks().replace(State::Marked, State::Unmarked);
        }
    }

    /// Stacks the old objects that may have been written since the last collection.
    fn revisit_old_objects(&mut self) {
        for page in self.arena.all(Set::Mutable) {
            if page.kind.get() != Kind::Large || page.marks().get(0) == State::Marked {
                self.marker.stack.push(Work::old_objects(page));
            }
        }
        self.remembered.iter().for_each(|&work| self.marker.stack.push(work));
    }

    fn mark_thread(&mut self, mutator: &Mutator) {
        let mut root = |word: usize, in_runs_too: bool| {
            if let Some((page, position)) = self.marker.find(word)
                && (in_runs_too || page.kind.get() != Kind::Run)
            {
                self.marker.mark(page, position);
                if page.contents.get() == Contents::Frozen {
                    self.remembered.push(Work::object(page, position));
                }
            }
        };
        // SAFETY: the thread is stopped, with this part of its stack in use.
        for word in unsafe { words(mutator.status.stack()) } {
            root(word, true);
            // A loop over a buffer may hold only the address just past its end.
            root(word.wrapping_sub(1), false);
        }
        // So may an allocation that was interrupted, for its object.
        mutator.status.interrupted_registers().iter().for_each(|it| root(it.wrapping_sub(1), true));
    }

    fn record(&mut self, extent: Extent, pause: u64) {
        let stats = &mut self.stats;
        stats.collections += 1;
        stats.live_bytes = self.in_use as u64;
        stats.heap_bytes = self.arena.resident_bytes() as u64;
        stats.total_pause_ns += pause;
        stats.longest_pause_ns = stats.longest_pause_ns.max(pause);
        if self.policy.debug_stats {
            let Stats { collections, live_bytes, heap_bytes, .. } = *stats;
            let extent = if extent == Extent::Major { "major" } else { "minor" };
            let (millis, micros) = (pause / 1_000_000, pause / 1000 % 1000);
            fatal::report(format_args!(
                "rgc: collection {collections} ({extent}): pause {millis}.{micros:03} ms, \
                 live {live_bytes} bytes, heap {heap_bytes} bytes"
            ));
        }
    }
}

/// # Safety
/// The memory can be read for as long as the iterator is used.
unsafe fn words(memory: Range<usize>) -> impl Iterator<Item = usize> {
    const WORD: usize = size_of::<usize>();
    // SAFETY: each word is aligned and inside the memory. A thread that never attached may write it.
    let read = |index: usize| unsafe { ((index * WORD) as *const usize).read_volatile() };
    (memory.start.div_ceil(WORD)..memory.end / WORD).map(read)
}
