//! Sorts pages into free, partly free and full, once marking is over.
//!
//! This reads bitmaps and never objects. Allocation finds the free stretches of a page later.

use core::ops::Range;

use super::class::Contents;
use super::cycle::Extent;
use super::heap::Heap;
use super::mutator::Mutator;
use super::page::{Kind, PAGE, Page};
use super::policy::Survivors;

/// Repeated, this is neither a valid address nor a small number.
const POISON: u8 = 0xdb;

/// # Safety
/// The memory is in the heap, and free.
pub unsafe fn poison(memory: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { (memory.start as *mut u8).write_bytes(POISON, memory.len()) };
}

impl Heap {
    pub fn sweep(&mut self, extent: Extent, mutators: &[&Mutator]) -> Survivors {
        // Cached slots stay in use, but must not count as old when they are handed out.
        for mutator in mutators {
            mutator.runs.abandon();
            mutator.caches.for_each(|page, at| _ = page.bitmaps().marks.claim::<false>(at));
        }
        self.bins.clear();
        let mut survivors = Survivors::default();
        // From the top, so that each bin lists its lowest page first.
        for page in self.arena.pages().iter().rev() {
            let bytes = match page.kind.get() {
                Kind::Free | Kind::Tail => continue,
                Kind::Large => self.sweep_large(page),
                Kind::Run | Kind::Slots => self.sweep_small(page, extent),
            };
            survivors.bytes += bytes;
            if matches!(page.contents.get(), Contents::Pointers | Contents::Described) {
                survivors.mutable_bytes += bytes;
            }
        }
        for mutator in mutators {
            mutator.caches.for_each(|page, position| {
                page.bitmaps().marks.clear(position);
                page.young.set(true);
            });
        }
        survivors
    }

    /// Gives the bytes that survive.
    fn sweep_large(&mut self, page: &Page) -> usize {
        if page.bitmaps().marks.get(0) {
            return page.span() * PAGE;
        }
        if self.policy.stress {
            // SAFETY: nothing reaches the object.
            unsafe { poison(page.start()..page.address(1)) };
        }
        self.arena.release(page.index()..page.index() + page.span());
        0
    }

    /// Gives the bytes that survive.
    fn sweep_small(&mut self, page: &'static Page, extent: Extent) -> usize {
        let (bitmaps, slots) = (page.bitmaps(), page.kind.get() == Kind::Slots);
        if page.young.take() || extent == Extent::Major {
            page.occupied.set(bitmaps.marks.count() as u16);
            if slots {
                bitmaps.used.copy_from(&bitmaps.marks);
            }
            for gap in bitmaps.marks.gaps(page.positions()).take_while(|_| self.policy.stress) {
                // SAFETY: nothing reaches these objects.
                unsafe { poison(page.address(gap.start)..page.address(gap.end)) };
            }
        }
        // The few gaps of a nearly full run page would cost more to find than they are worth.
        let least_room = if slots { 1 } else { page.positions().len() / 8 };
        if page.occupied.get() == 0 {
            self.arena.release(page.index()..page.index() + 1);
        } else if page.vacant() >= least_room {
            self.bins.insert(page);
        }
        usize::from(page.occupied.get()) * page.size.get()
    }
}
