//! Gets the heap's memory from the system, and gives it back.
//!
//! The heap grows in place from an address far from anything else, so it reserves nothing ahead
//! and works under a limit on address space.

use core::ffi::c_int;
use core::ops::Range;

use super::page::{self, GROUP, HEADERS, PAGE, Page, REGION, TABLE_ROOM, TABLES};
use crate::common::sys;

/// These regions lie between where Linux puts fixed executables and position-independent ones.
const REGIONS: Range<usize> = 8..40;

/// Maps the heap's first pages, and gives its base.
pub fn create(pages: &Range<usize>) -> Option<usize> {
    // Where the stack is differs from run to run, and so then does the heap.
    let random = core::ptr::from_ref(pages) as usize >> 16;
    let regions = REGIONS.cycle().skip(random % REGIONS.len()).take(REGIONS.len());
    regions.map(|at| at * REGION).find(|&base| extend(base, pages))
}

/// Maps pages with their headers and tables, or else nothing.
pub fn extend(base: usize, pages: &Range<usize>) -> bool {
    let wanted = parts(base, pages);
    for (done, &(address, len)) in wanted.iter().enumerate() {
        let mapped = sys::map(address, len);
        if mapped != Some(address) {
            for (address, len) in wanted.into_iter().take(done).chain(mapped.map(|at| (at, len))) {
                // SAFETY: this call made the mapping, and nothing uses it.
                unsafe { sys::munmap(address, len) };
            }
            return false;
        }
    }
    true
}

/// Asks for huge pages where the system has them ready.
///
/// They usually cost a fifth of what small ones do, and make every access faster. But a system that
/// must compact memory to find one, or a virtual machine that has returned its free ones to the
/// host, takes several times as long. So the first one of each extension of the heap is timed.
pub struct HugePages {
    /// No page below this is tried. A small program stays small, and starts sooner, without them.
    from: usize,
}

impl HugePages {
    /// Nanoseconds for one huge page, past which small ones are clearly cheaper.
    const SLOW: u64 = 1_500_000;
    /// After a slow one, the next try waits until the heap is this many times as large.
    const BACKOFF: usize = 8;

    pub const fn new() -> Self {
        Self { from: 2 * GROUP }
    }

    /// # Safety
    /// The pages are whole groups that have just been mapped.
    pub unsafe fn consider(&mut self, base: usize, pages: &Range<usize>) {
        let first = pages.start.max(self.from);
        if first >= pages.end {
            return;
        }
        let address = base + first * PAGE;
        // SAFETY: the advice changes no contents, and the byte is zero and belongs to no object.
        unsafe {
            advise((address, GROUP * PAGE), sys::MADV_HUGEPAGE);
            let start = sys::thread_nanoseconds();
            (address as *mut u8).write_volatile(0);
            if sys::thread_nanoseconds() - start < Self::SLOW {
                advise((address, (pages.end - first) * PAGE), sys::MADV_HUGEPAGE);
            } else {
                self.from = pages.end * Self::BACKOFF;
            }
        }
    }
}

/// Gives back some pages of one group, and tells whether they now read as zeros.
///
/// # Safety
/// The pages are free.
pub unsafe fn discard(base: usize, pages: &Range<usize>) -> bool {
    let [objects, _, tables] = parts(base, pages);
    // SAFETY: the caller's promise. The tables belong to these pages only if they are a whole group.
    unsafe {
        if pages.len() == GROUP {
            advise(tables, sys::MADV_DONTNEED);
        }
        advise(objects, sys::MADV_DONTNEED)
    }
}

/// A group of pages that is about to be used, and the size of table that its pages are likely to
/// need. It is one word, which is never zero, so that threads can pass it with no lock.
#[derive(Clone, Copy)]
pub struct Forecast(pub usize);

impl Forecast {
    pub fn new(start: usize, table_size: usize) -> Self {
        Self(start + table_size)
    }

    /// Has the system supply the memory, which may be in use by now.
    pub fn populate(self) {
        let start = self.0 / PAGE * PAGE;
        let tables = page::tables(start, self.0 % PAGE);
        for part in [(start, GROUP * PAGE), (tables.start, tables.len())] {
            // SAFETY: this advice changes no contents. Linux before 5.14 refuses it.
            unsafe { advise(part, sys::MADV_POPULATE_WRITE) };
        }
    }
}

/// The address and length of some pages, of their headers and of their tables.
fn parts(base: usize, pages: &Range<usize>) -> [(usize, usize); 3] {
    [(0, PAGE), (HEADERS, size_of::<Page>()), (TABLES, TABLE_ROOM)]
        .map(|(offset, unit)| (base + offset + pages.start * unit, pages.len() * unit))
}

/// # Safety
/// If the advice discards the memory's contents, nothing needs them.
unsafe fn advise((address, len): (usize, usize), advice: c_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe { sys::madvise(address, len, advice) == 0 }
}
