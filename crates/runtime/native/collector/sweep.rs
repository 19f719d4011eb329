//! Sorts pages into free, partly free and full, once marking is over.
//!
//! This reads marks and never objects. Allocation finds the free stretches of a page later. After
//! a minor collection only young pages can have changed, so the others cost nothing.

use core::ops::Range;

use super::arena::Set;
use super::cycle::Extent;
use super::heap::Heap;
use super::marks::State;
use super::mutator::Mutator;
use super::page::{Kind, Page};

/// Repeated, this is neither a valid address nor a small number.
const POISON: u8 = 0xdb;

/// # Safety
/// The memory is in the heap, and free.
pub unsafe fn poison(memory: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { (memory.start as *mut u8).write_bytes(POISON, memory.len()) };
}

impl Heap {
    pub fn sweep(&mut self, extent: Extent, mutators: &[&Mutator]) {
        // Cached slots stay in use, but must not count as old when they are handed out.
        for mutator in mutators {
            mutator.runs.abandon();
            mutator.caches.for_each(|page, position| page.marks().set(position, State::Marked));
        }
        let set = if extent == Extent::Major { Set::Used } else { Set::Young };
        // From the top, so that each bin lists its lowest page first.
        for group in self.arena.groups().rev() {
            for page in self.arena.members(set, group) {
                page.set_markable(false);
                match page.kind.get() {
                    Kind::Free | Kind::Tail => {}
                    Kind::Large => self.sweep_large(page),
                    Kind::Run | Kind::Slots => self.sweep_small(page),
                }
            }
        }
        self.arena.clear_young();
        for mutator in mutators {
            mutator.caches.for_each(|page, position| {
                page.marks().set(position, State::Unmarked);
                self.arena.add_young(page);
            });
        }
    }

    fn sweep_large(&mut self, page: &Page) {
        if page.marks().get(0) == State::Marked {
            return;
        }
        if self.policy.stress {
            // SAFETY: nothing reaches the object.
            unsafe { poison(page.start()..page.address(1)) };
        }
        self.in_use -= page.occupied_bytes();
        self.arena.release(page.index()..page.index() + page.span());
    }

    fn sweep_small(&mut self, page: &'static Page) {
        let marks = page.marks();
        if self.policy.stress {
            // SAFETY: nothing reaches these objects.
            let kill = |at| unsafe { poison(page.address(at)..page.address(at + 1)) };
            marks.for_each(State::Unmarked, kill);
        }
        self.bins.remove(page);
        self.set_occupied(page, marks.count(State::Marked));
        if page.occupied() == 0 {
            return self.arena.release(page.index()..page.index() + 1);
        }
        let least_room = if page.kind.get() == Kind::Slots {
            marks.replace(State::Unmarked, State::Vacant);
            1
        } else {
            // The few gaps of a nearly full run page would cost more to find than they are worth.
            page.capacity() / 8
        };
        if page.vacant() >= least_room {
            self.bins.insert(page);
        }
    }
}
