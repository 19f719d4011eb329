//! Allocates small promoted objects, by bumping through the stretches that a collection left free.

use core::cell::Cell;
use core::hint::black_box;
use core::ops::Range;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicUsize, compiler_fence};

use super::bits;
use super::heap::HEAP;
use super::marks::{CHUNK, State};
use super::mutator::Mutator;
use super::page::{PAGE, Page};
use super::shape::Shape;

/// `struct rgc_run`.
#[repr(C)]
pub struct Run {
    cursor: AtomicUsize,
    limit: AtomicUsize,
}

/// The part of a thread's page that lies after its current run.
struct Supply {
    page: Cell<Option<&'static Page>>,
    /// The first chunk that has not been looked at.
    chunk: Cell<usize>,
    /// A bit for each object of the chunk before it that is still free.
    free: Cell<u64>,
}

#[repr(C)]
pub struct Runs {
    runs: [Run; Shape::COUNT],
    supplies: [Supply; Shape::COUNT],
    /// A bit for each shape that has a page.
    active: [Cell<u64>; Shape::COUNT / 64],
    /// Under stress each run is one object, so that every allocation reaches the collector.
    single: Cell<bool>,
}

#[unsafe(no_mangle)]
pub extern "C" fn rgc_alloc_small(shape: Shape, size: usize) -> *mut u8 {
    if let Some(mutator) = Mutator::attached() {
        let run = &mutator.runs.runs[shape.index()];
        let cursor = run.cursor.load(Relaxed);
        compiler_fence(SeqCst);
        if cursor < run.limit.load(Relaxed) {
            run.cursor.store(cursor + size, Relaxed);
            return cursor as *mut u8;
        }
    }
    refill(shape)
}

#[inline(never)]
fn refill(shape: Shape) -> *mut u8 {
    let mutator = Mutator::current();
    if mutator.runs.single.get() {
        HEAP.lock().collect_if_due(0);
    }
    loop {
        let open = mutator.uninterrupted(|| mutator.runs.open_next(shape));
        if let Some(object) = open.or_else(|| mutator.runs.take_page(shape)) {
            return object;
        }
    }
}

impl Supply {
    /// The addresses of the next stretch of free objects, which is at most `most` long.
    #[inline(always)]
    fn next_gap(&self, most: u32) -> Option<Range<usize>> {
        let (page, mut free) = (self.page.get()?, self.free.get());
        let marks = page.marks();
        while free == 0 {
            let chunk = Some(self.chunk.get()).filter(|&chunk| chunk < marks.chunks())?;
            free = marks.find(State::Unmarked, chunk);
            self.chunk.set(chunk + 1);
        }
        let first = free.trailing_zeros();
        let len = (free >> first).trailing_ones().min(most);
        self.free.set(free & u64::MAX.unbounded_shl(first + len));
        let start = (self.chunk.get() - 1) * CHUNK + first as usize;
        Some(page.address(start)..page.address(start + len as usize))
    }
}

impl Runs {
    /// Opens the next run of this thread's page, and allocates its first object.
    #[inline(always)]
    fn open_next(&self, shape: Shape) -> Option<*mut u8> {
        let most = if self.single.get() { 1 } else { u32::MAX };
        Some(self.open(shape, self.supplies[shape.index()].next_gap(most)?))
    }

    #[inline(always)]
    fn open(&self, shape: Shape, objects: Range<usize>) -> *mut u8 {
        let run = &self.runs[shape.index()];
        run.cursor.store(objects.start + shape.size(), Relaxed);
        run.limit.store(objects.end, Relaxed);
        objects.start as *mut u8
    }

    /// Takes a page with room. An empty one is a single run, whose first object this allocates.
    #[inline(never)]
    fn take_page(&self, shape: Shape) -> Option<*mut u8> {
        super::enable_collections();
        let (heap, index) = (&mut *HEAP.lock(), shape.index());
        if !self.single.replace(heap.policy.stress) {
            heap.collect_if_due(PAGE);
        }
        let Some(page) = heap.page_with_room(index, |page| page.format_run(shape)) else {
            return Some(heap.refuse(PAGE, 0));
        };
        let whole = page.occupied() == 0 && !self.single.get();
        heap.bins.remove(page);
        heap.set_occupied(page, page.capacity());
        self.active[index / 64].update(|word| word | 1 << (index % 64));
        let supply = &self.supplies[index];
        supply.page.set(Some(page).filter(|_| !whole));
        supply.chunk.set(0);
        supply.free.set(0);
        // Once the lock is released, only this address keeps the object alive.
        whole.then(|| black_box(self.open(shape, page.start()..page.address(page.capacity()))))
    }

    /// Gives up every page. The cursors stay, since the owner may be about to advance one.
    pub fn abandon(&self) {
        for (word, active) in self.active.iter().enumerate() {
            for index in bits::ones(active.take()).map(|bit| word * 64 + bit) {
                self.runs[index].limit.store(0, Relaxed);
                self.supplies[index].page.set(None);
            }
        }
    }
}
