//! Takes pages from the system, hands them out lowest first, and gives unused ones back.
//!
//! The heap grows in place from an address far from anything else, so it reserves nothing ahead
//! and works under a limit on address space.

use core::ops::Range;

use super::bits;
use super::list::List;
use super::page::{BITMAPS, Bitmaps, HEADERS, Kind, MAX_HEAP, PAGE, Page, REGION};
use crate::common::sys;

/// The heap grows by groups of pages. One group is one huge page, and its headers one small one.
const GROUP: usize = 64;
/// These regions lie between where Linux puts fixed executables and position-independent ones.
const REGIONS: Range<usize> = 8..40;

#[derive(Clone, Copy)]
struct Group {
    free: u64,
    /// Pages that have been used since the system last zeroed them.
    dirty: u64,
}

pub struct Arena {
    /// Zero until the first page is needed. The first page is never used, so this is no root.
    base: usize,
    groups: List<Group>,
    /// No page below this is free.
    lowest_free: usize,
    used: usize,
    dirty: usize,
}

/// Pages that were just taken.
pub struct Taken {
    pub first: &'static Page,
    /// How many bytes from the start may not be zero.
    pub dirty_bytes: usize,
}

impl Arena {
    pub const fn new() -> Self {
        Self { base: 0, groups: List::new(), lowest_free: 0, used: 0, dirty: 0 }
    }

    pub fn addresses(&self) -> Range<usize> {
        self.base..self.base + self.len() * PAGE
    }

    fn len(&self) -> usize {
        self.groups.len() * GROUP
    }

    pub fn used_bytes(&self) -> usize {
        self.used * PAGE
    }

    pub fn resident_bytes(&self) -> usize {
        self.dirty * PAGE
    }

    /// Every page, free ones too.
    pub fn pages(&self) -> &'static [Page] {
        if self.base == 0 {
            return &[];
        }
        // SAFETY: the headers of all pages are mapped, and stay so.
        unsafe { core::slice::from_raw_parts(Page::of(self.base), self.len()) }
    }

    /// `count` pages in a row, unless the system refuses.
    pub fn take(&mut self, count: usize) -> Option<Taken> {
        let free = |index: usize| self.groups[index].free;
        self.lowest_free = bits::next_set(self.lowest_free..self.len(), free);
        let mut start = self.lowest_free;
        loop {
            let end = self.len().min(start.saturating_add(count));
            let blocked = bits::next_set(start..end, |index| !free(index));
            if blocked == end {
                break;
            }
            start = bits::next_set(blocked..self.len(), free);
        }
        self.take_at(start.max(1), count)
    }

    /// The `count` pages from `start`, if they are free or the heap can grow to hold them.
    pub fn take_at(&mut self, start: usize, count: usize) -> Option<Taken> {
        let end = start.checked_add(count).filter(|&end| end <= MAX_HEAP / PAGE)?;
        let existing = start..end.min(self.len());
        if bits::next_set(existing.clone(), |index| !self.groups[index].free) < existing.end {
            return None;
        }
        if end > self.len() {
            let needed = (end - self.len()).div_ceil(GROUP);
            self.grow(needed.max(self.groups.len() / 8)).or_else(|| self.grow(needed))?;
        }
        let mut dirty_bytes = 0;
        for index in start..end {
            let (group, bit) = (&mut self.groups[index / GROUP], 1 << (index % GROUP));
            match group.dirty & bit {
                0 => self.dirty += 1,
                _ => dirty_bytes = (index + 1 - start) * PAGE,
            }
            *group = Group { free: group.free & !bit, dirty: group.dirty | bit };
        }
        self.used += count;
        Some(Taken { first: &self.pages()[start], dirty_bytes })
    }

    pub fn release(&mut self, pages: Range<usize>) {
        self.lowest_free = self.lowest_free.min(pages.start);
        self.used -= pages.len();
        for index in pages {
            self.pages()[index].kind.set(Kind::Free);
            self.groups[index / GROUP].free |= 1 << (index % GROUP);
        }
    }

    /// If far more than `keep` bytes of free pages are resident, gives the highest ones back.
    pub fn trim(&mut self, keep: usize) {
        if (self.dirty - self.used) * PAGE <= keep + keep / 2 {
            return;
        }
        for (index, group) in self.groups.iter_mut().enumerate().rev() {
            if (self.dirty - self.used) * PAGE <= keep {
                break;
            }
            let idle = group.free & group.dirty;
            for run in bits::runs(0..GROUP, |_| idle) {
                let start = self.base + (index * GROUP + run.start) * PAGE;
                // SAFETY: these pages are free.
                if unsafe { sys::madvise(start, run.len() * PAGE, sys::MADV_DONTNEED) } == 0 {
                    group.dirty &= !(u64::MAX >> (GROUP - run.len()) << run.start);
                    self.dirty -= run.len();
                }
            }
        }
    }

    fn grow(&mut self, groups: usize) -> Option<()> {
        let pages = self.len()..self.len() + groups * GROUP;
        if pages.end > MAX_HEAP / PAGE {
            return None;
        }
        if self.base == 0 {
            // Where the stack is differs from run to run, and so then does the heap.
            let random = (&raw const pages) as usize >> 16;
            let regions = REGIONS.cycle().skip(random % REGIONS.len()).take(REGIONS.len());
            self.base = regions.map(|at| at * REGION).find(|&base| map_pages(base, &pages))?;
        } else if !map_pages(self.base, &pages) {
            return None;
        }
        // A small program stays small, and starts sooner, without huge pages.
        let huge = pages.start.max(GROUP)..pages.end;
        if !huge.is_empty() {
            // SAFETY: this advice changes no contents.
            unsafe {
                sys::madvise(self.base + huge.start * PAGE, huge.len() * PAGE, sys::MADV_HUGEPAGE)
            };
        }
        (0..groups).for_each(|_| self.groups.push(Group { free: !0, dirty: 0 }));
        self.groups[0].free &= !1;
        Some(())
    }
}

/// Maps pages with their headers and bitmaps, or else nothing.
fn map_pages(base: usize, pages: &Range<usize>) -> bool {
    let parts = [(0, PAGE), (HEADERS, size_of::<Page>()), (BITMAPS, size_of::<Bitmaps>())]
        .map(|(offset, unit)| (base + offset + pages.start * unit, pages.len() * unit));
    for (done, &(address, len)) in parts.iter().enumerate() {
        let mapped = sys::map(address, len);
        if mapped != Some(address) {
            for (address, len) in parts.into_iter().take(done).chain(mapped.map(|at| (at, len))) {
                // SAFETY: this call made the mapping, and nothing uses it.
                unsafe { sys::munmap(address, len) };
            }
            return false;
        }
    }
    true
}
