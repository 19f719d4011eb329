//! Allocates small promoted objects, by bumping through the stretches that a collection left free.

use core::cell::Cell;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicUsize, compiler_fence};

use super::bits;
use super::class::Contents;
use super::heap::{HEAP, Heap};
use super::mutator::Mutator;
use super::page::{Kind, PAGE, Page};
use super::shape::Shape;

/// `struct rgc_run`.
#[repr(C)]
pub struct Run {
    cursor: AtomicUsize,
    limit: AtomicUsize,
}

#[repr(C)]
pub struct Runs {
    runs: [Run; Shape::COUNT],
    /// For each shape, where in this thread's page to look for the next run, or zero.
    resume: [Cell<usize>; Shape::COUNT],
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
        if let Some(object) = mutator.uninterrupted(|| mutator.runs.open_next(shape)) {
            return object;
        }
        super::enable_collections();
        mutator.runs.take_page(&mut HEAP.lock(), shape);
    }
}

impl Runs {
    /// Opens the next run of this thread's page, and allocates its first object.
    fn open_next(&self, shape: Shape) -> Option<*mut u8> {
        let resume = &self.resume[shape.index()];
        let from = Some(resume.take()).filter(|&from| from != 0)?;
        // SAFETY: `resume` points into a page that this thread took since the last collection.
        let page = unsafe { Page::of(from) };
        let capacity = page.positions().end;
        let mut gap = page.bitmaps().marks.gaps(page.position(from)..capacity).next()?;
        if self.single.get() {
            gap.end = gap.start + 1;
        }
        let (start, end) = (page.address(gap.start), page.address(gap.end));
        resume.set(if gap.end < capacity { end } else { 0 });
        if shape.pointers() != 0 {
            // A word that the new owner leaves unwritten must not keep garbage alive.
            // SAFETY: these objects are free, and only this thread allocates from the page.
            unsafe { (start as *mut u8).write_bytes(0, end - start) };
        }
        let run = &self.runs[shape.index()];
        run.cursor.store(start + shape.size(), Relaxed);
        run.limit.store(end, Relaxed);
        Some(start as *mut u8)
    }

    fn take_page(&self, heap: &mut Heap, shape: Shape) {
        let index = shape.index();
        if !self.single.replace(heap.policy.stress) {
            heap.collect_if_due(PAGE);
        }
        let page = heap.insist(PAGE, |heap| {
            let partial = heap.bins.first(index).inspect(|page| heap.bins.remove(page));
            partial.or_else(|| heap.take_pages(1).map(|taken| format(taken.first, shape)))
        });
        page.young.set(true);
        heap.in_use += page.vacant() * shape.size();
        self.resume[index].set(page.start());
        self.active[index / 64].update(|word| word | 1 << (index % 64));
    }

    /// Gives up every page. The cursors stay, since the owner may be about to advance one.
    pub fn abandon(&self) {
        for (word, active) in self.active.iter().enumerate() {
            for index in bits::ones(active.take()).map(|bit| word * 64 + bit) {
                self.runs[index].limit.store(0, Relaxed);
                self.resume[index].set(0);
            }
        }
    }
}

fn format(page: &'static Page, shape: Shape) -> &'static Page {
    let contents = match shape.pointers() {
        0 => Contents::Plain,
        _ if shape.is_frozen() => Contents::Frozen,
        _ => Contents::Described,
    };
    page.format(Kind::Run, shape.index(), shape.size(), contents);
    page.pointers.set(shape.pointers());
    page
}
