//! Traces from the roots, setting the mark of everything that they reach.
//!
//! Whether a word is a pointer, and whether its object is new, are branches that no processor can
//! predict. So marking alternates two loops that have neither: one gathers the pointers of a batch
//! of objects, and the other marks what they point at. The cache misses of a batch then overlap.

use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use core::hint::select_unpredictable;
use core::ops::Range;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::bits;
use super::list::List;
use super::marks::State;
use super::page::{Kind, PAGE, Page, Scan};

const WORD: usize = size_of::<usize>();
const CACHE_LINE: usize = 64;
/// A batch ends once it has this many pointers.
const BATCH: usize = 512;

/// Something to scan: an address, with a [`Scan`] in the top two bytes.
#[derive(Clone, Copy)]
pub struct Work(usize);

impl Work {
    const SHIFT: u32 = 48;

    #[inline(always)]
    fn new(address: usize, scan: Scan) -> Self {
        Self(address | usize::from(scan.0) << Self::SHIFT)
    }

    #[inline(always)]
    pub fn object(page: &Page, position: usize) -> Self {
        Self::new(page.address(position), page.scan.get())
    }

    /// Every marked object of a page.
    pub fn old_objects(page: &Page) -> Self {
        Self::new(page.start(), Scan::MARKED_OBJECTS)
    }

    #[inline(always)]
    fn address(self) -> usize {
        self.0 % (1 << Self::SHIFT)
    }

    #[inline(always)]
    fn scan(self) -> Scan {
        Scan((self.0 >> Self::SHIFT) as u16)
    }
}

/// One thread's marking.
pub struct Marker {
    /// Objects that are marked and not yet scanned.
    pub stack: List<Work>,
    /// Words that point into the heap, and have not been followed yet.
    found: List<usize>,
    base: usize,
    len: usize,
}

impl Marker {
    pub const fn new() -> Self {
        Self { stack: List::new(), found: List::new(), base: 0, len: 0 }
    }

    pub fn begin(&mut self, heap: Range<usize>) {
        (self.base, self.len) = (heap.start, heap.len());
    }

    /// The allocated object that `word` points into, as its page and position.
    #[inline]
    pub fn find(&self, word: usize) -> Option<(&'static Page, usize)> {
        if word.wrapping_sub(self.base) >= self.len {
            return None;
        }
        // SAFETY: the address is inside the heap.
        let page = unsafe { Page::of(word) }.first();
        let position = page.position(word);
        (position < page.capacity() && page.marks().get(position) != State::Vacant)
            .then_some((page, position))
    }

    /// Marks a root.
    #[inline]
    pub fn mark(&mut self, page: &Page, position: usize) {
        if claim(page, position, &settled()) && page.scan.get() != Scan::NOTHING {
            self.stack.push(Work::object(page, position));
        }
    }

    /// Scans until nothing is left, or until `pause`, which is given the stack's depth after each
    /// batch, says to.
    #[inline(never)]
    pub fn drain(&mut self, pause: &mut dyn FnMut(usize) -> bool) {
        while !self.stack.is_empty() {
            self.gather();
            self.follow();
            if pause(self.stack.len()) {
                break;
            }
        }
    }

    /// Moves the pointers of the stack's top objects to `found`.
    #[inline(always)]
    fn gather(&mut self) {
        while self.found.len() < BATCH
            && let Some(work) = self.stack.pop()
        {
            match work.scan().words() {
                0 => self.scan_other(work),
                words if self.stack.is_empty() => self.scan_chain(work.address(), words),
                words => self.scan_small(work.address(), words),
            }
        }
    }

    /// Marks the objects that `found` points into, and stacks those that are new.
    #[inline(always)]
    fn follow(&mut self) {
        let (settled, base) = (settled(), self.base);
        let mark = |&word: &usize| {
            // SAFETY: `found` holds only addresses inside the heap.
            let (page, start) = unsafe { Page::locate(base, word) };
            let (position, size, scan) = (page.position(word), page.size.get(), page.scan.get());
            let wanted = claim(page, position, &settled) & (scan != Scan::NOTHING);
            let object = start + position * size;
            prefetch(select_unpredictable(wanted, object, settled.as_ptr() as usize));
            (Work::new(object, scan), wanted)
        };
        // SAFETY: the count is exact.
        unsafe { self.stack.extend_where(self.found.len(), self.found.iter(), mark) };
        self.found.truncate(0);
    }

    /// Gathers the words at these addresses.
    ///
    /// # Safety
    /// There are at most `most`, and each can be read.
    #[inline(always)]
    unsafe fn read(&mut self, most: usize, addresses: impl Iterator<Item = usize>) {
        let (base, len) = (self.base, self.len);
        // SAFETY: the caller's promise. Every thread that could write a word is stopped.
        unsafe {
            let words = addresses.map(|address| (address as *const usize).read_unaligned());
            self.found.extend_where(most, words, |word| (word, word.wrapping_sub(base) < len));
        }
    }

    #[inline(always)]
    fn scan_small(&mut self, object: usize, words: u8) {
        // SAFETY: the words of a `Scan` are inside its object.
        unsafe { self.read(8, bits::ones(words.into()).map(|word| object + word * WORD)) };
    }

    /// Scans an object, and goes straight on to one that it points at in the same page. A list has
    /// one object to a batch, and would otherwise pay for both loops at each.
    #[inline(never)]
    fn scan_chain(&mut self, first: usize, words: u8) {
        // SAFETY: work is made only from addresses in the heap.
        let (page, start) = unsafe { Page::locate(self.base, first) };
        let (mut next, settled) = (Some(first), settled());
        while let Some(object) = next.take() {
            for index in bits::ones(words.into()) {
                // SAFETY: the words of a `Scan` are inside its object.
                let word = unsafe { ((object + index * WORD) as *const usize).read() };
                if word.wrapping_sub(start) < PAGE
                    && next.is_none()
                    && self.found.len() < BATCH
                    && page.is_boundary(word)
                    && claim(page, page.position(word), &settled)
                {
                    next = Some(word);
                } else if word.wrapping_sub(self.base) < self.len {
                    self.found.push(word);
                }
            }
        }
    }

    #[inline(never)]
    fn scan_other(&mut self, work: Work) {
        // SAFETY: work is made only from addresses in the heap.
        let page = unsafe { Page::of(work.address()) }.first();
        match (page.kind.get(), page.scan.get().words()) {
            (Kind::Large, _) => self.scan_large(page, work.address()),
            _ if work.scan() == Scan::BLOCK => {
                self.prefetch_upcoming();
                self.scan_slot(page, work.address());
            }
            (_, 0) => {
                page.marks().for_each(State::Marked, |at| self.scan_slot(page, page.address(at)));
            }
            (_, words) => {
                let (start, size) = (page.start(), page.size.get());
                page.marks()
                    .for_each(State::Marked, |at| self.scan_small(start + at * size, words));
            }
        }
    }

    /// Stacking an object fetches only its first line, and near a wide one there are likely more.
    #[inline(always)]
    fn prefetch_upcoming(&self) {
        if let Some(upcoming) = self.stack.iter().nth_back(3) {
            (0..4).for_each(|line| prefetch(upcoming.address() + line * CACHE_LINE));
        }
    }

    #[inline(always)]
    fn scan_slot(&mut self, page: &Page, address: usize) {
        // SAFETY: the slot is marked, so it is in use.
        let (size, descriptor) = unsafe { page.object(address) };
        self.scan_block(address..address + size, descriptor);
    }

    /// Without a descriptor, takes a page at a time, which bounds the stack and lets others help.
    fn scan_large(&mut self, first: &Page, from: usize) {
        let (mut end, descriptor) = (first.start() + first.size.get(), first.descriptor.get());
        if descriptor.is_null() && end > from + PAGE {
            end = from + PAGE;
            self.stack.push(Work::new(end, Scan::BLOCK));
        }
        self.scan_block(from..end, descriptor);
    }

    #[inline(always)]
    fn scan_block(&mut self, block: Range<usize>, descriptor: *const u32) {
        // SAFETY: the block is allocated, a descriptor holds as many offsets as it says, and those
        // that lie outside the block are skipped.
        unsafe {
            if descriptor.is_null() {
                let words = block.len() / WORD;
                return self.read(words, (0..words).map(|at| block.start + at * WORD));
            }
            let offsets = core::slice::from_raw_parts(descriptor.add(1), *descriptor as usize);
            let addresses = offsets.iter().map(|&offset| block.start + offset as usize);
            self.read(offsets.len(), addresses.filter(|address| address + WORD <= block.end));
        }
    }
}

/// Stands for the state of every object that needs no marking.
fn settled() -> AtomicU8 {
    AtomicU8::new(State::Marked as u8)
}

/// Marks the object at a position, and tells whether there was an unmarked one.
#[inline(always)]
fn claim(page: &Page, position: usize, settled: &AtomicU8) -> bool {
    let state = page.shared_state(position, settled);
    let new = state.load(Relaxed) == State::Unmarked as u8;
    // Storing to a state that is already set would take its cache line from the other markers.
    select_unpredictable(new, state, settled).store(State::Marked as u8, Relaxed);
    new
}

#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch has no effect that a program can see, whatever the address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) };
}
