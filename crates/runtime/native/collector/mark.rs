//! Traces from the roots, setting the mark of everything that they reach.

use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use core::ops::Range;

use super::bits;
use super::class::Contents;
use super::list::List;
use super::page::{BITMAPS, Bitmaps, HEADERS, Kind, PAGE, Page};

const WORD: usize = size_of::<usize>();
/// How many objects wait for their memory to arrive while others are scanned.
const PREFETCHED: usize = 16;

/// Something to scan: an address, with a tag in the top two bytes. For an object in a run page the
/// top byte is its pointer words, so that scanning it needs nothing but the object.
#[derive(Clone, Copy)]
pub struct Work(usize);

impl Work {
    const POINTERS_SHIFT: u32 = 56;
    const OLD_OBJECTS: usize = 1 << 48;

    /// The object at `address`. For a large one, its part from the page at that address on.
    #[inline(always)]
    fn object(page: &Page, address: usize) -> Self {
        let pointers = if page.kind.get() == Kind::Run { page.pointers.get() } else { 0 };
        Self(address | usize::from(pointers) << Self::POINTERS_SHIFT)
    }

    /// Every marked object of a page.
    pub fn old_objects(page: &Page) -> Self {
        Self(page.start() | Self::OLD_OBJECTS)
    }

    #[inline(always)]
    fn address(self) -> usize {
        self.0 % Self::OLD_OBJECTS
    }

    #[inline(always)]
    fn pointers(self) -> u64 {
        (self.0 >> Self::POINTERS_SHIFT) as u64
    }
}

/// One thread's marking. `SHARED` says that others mark at the same time.
pub struct Marker<const SHARED: bool> {
    base: usize,
    len: usize,
    pub stack: List<Work>,
}

impl<const SHARED: bool> Marker<SHARED> {
    pub fn new(heap: Range<usize>, stack: List<Work>) -> Self {
        Self { base: heap.start, len: heap.len(), stack }
    }

    /// The allocated object that `word` points into, as its page and position.
    #[inline]
    pub fn find(&self, word: usize) -> Option<(&'static Page, usize)> {
        if word.wrapping_sub(self.base) >= self.len {
            return None;
        }
        // SAFETY: the address is inside the heap.
        let page = unsafe { Page::of(word) };
        let position = page.position(word);
        match page.kind.get() {
            Kind::Free => None,
            Kind::Run => page.positions().contains(&position).then_some((page, position)),
            Kind::Slots => page.bitmaps().used.get(position).then_some((page, position)),
            Kind::Large | Kind::Tail => Some((page.first(), 0)),
        }
    }

    /// Marks an object. Gives the work of scanning it, whether or not that is still to be done.
    #[inline]
    pub fn mark(&mut self, page: &Page, position: usize) -> Work {
        let work = Work::object(page, page.address(position));
        if page.bitmaps().marks.claim::<SHARED>(position) && page.contents.get() != Contents::Plain
        {
            self.stack.push(work);
        }
        work
    }

    /// `find` and `mark`, with objects in run pages taking the shortest way.
    #[inline(always)]
    fn visit(&mut self, word: usize) {
        let offset = word.wrapping_sub(self.base);
        if offset >= self.len {
            return;
        }
        // SAFETY: the page is inside the heap, so it has a header and bitmaps.
        let (page, bitmaps) = unsafe {
            let header = ((self.base + HEADERS) as *const Page).add(offset / PAGE);
            (&*header, &*((self.base + BITMAPS) as *const Bitmaps).add(offset / PAGE))
        };
        if page.kind.get() != Kind::Run {
            if let Some((page, position)) = self.find(word) {
                self.mark(page, position);
            }
            return;
        }
        let position = page.position(word);
        if position < page.positions().end
            && bitmaps.marks.claim::<SHARED>(position)
            && page.pointers.get() != 0
        {
            self.stack.push(Work::object(page, word / PAGE * PAGE + position * page.size.get()));
        }
    }

    /// # Safety
    /// The word at `address` can be read.
    #[inline(always)]
    unsafe fn visit_word_at(&mut self, address: usize) {
        // SAFETY: the caller's promise. Every thread that could write it is stopped.
        self.visit(unsafe { (address as *const usize).read_unaligned() });
    }

    /// Scans until nothing is left, or until `pause`, which is asked now and then, says to.
    #[inline(never)]
    pub fn drain(&mut self, mut pause: impl FnMut(usize) -> bool) {
        // A local copy can live in registers.
        let stack = core::mem::replace(&mut self.stack, List::new());
        let mut marker = Self { stack, ..*self };
        let mut queue = [Work(0); PREFETCHED];
        let (mut oldest, mut newest) = (0usize, 0usize);
        loop {
            while newest - oldest < PREFETCHED
                && let Some(work) = marker.stack.pop()
            {
                // SAFETY: a prefetch has no effect that a program can see.
                unsafe { _mm_prefetch::<_MM_HINT_T0>(work.address() as *const i8) };
                queue[newest % PREFETCHED] = work;
                newest += 1;
            }
            if oldest == newest || (oldest % 64 == 63 && pause(marker.stack.len())) {
                break;
            }
            let work = queue[oldest % PREFETCHED];
            oldest += 1;
            if work.pointers() != 0 {
                marker.scan_small(work);
            } else {
                self.stack = marker.stack;
                self.scan_other(work);
                marker.stack = core::mem::replace(&mut self.stack, List::new());
                // That may have been a whole page, so it counts as reason to ask.
                if pause(marker.stack.len()) {
                    break;
                }
            }
        }
        (oldest..newest).for_each(|waiting| marker.stack.push(queue[waiting % PREFETCHED]));
        self.stack = marker.stack;
    }

    #[inline(always)]
    fn scan_small(&mut self, work: Work) {
        for word in bits::ones(work.pointers()) {
            // SAFETY: a shape's pointer words are inside its objects.
            unsafe { self.visit_word_at(work.address() + word * WORD) };
        }
    }

    #[inline(never)]
    fn scan_other(&mut self, work: Work) {
        // SAFETY: work is made only from addresses in the heap.
        let page = unsafe { Page::of(work.address()) };
        match page.kind.get() {
            Kind::Free => {}
            Kind::Large | Kind::Tail => self.scan_large(page.first(), work.address()),
            Kind::Slots if work.0 & Work::OLD_OBJECTS == 0 => self.scan_slot(page, work.address()),
            Kind::Slots => {
                page.bitmaps().marks.ones().for_each(|at| self.scan_slot(page, page.address(at)));
            }
            Kind::Run => {
                let objects = page.bitmaps().marks.ones().map(|at| page.address(at));
                objects.for_each(|address| self.scan_small(Work::object(page, address)));
            }
        }
    }

    #[inline]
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
            self.stack.push(Work(end));
        }
        self.scan_block(from..end, descriptor);
    }

    fn scan_block(&mut self, block: Range<usize>, descriptor: *const u32) {
        // SAFETY: the block is allocated, a descriptor holds as many offsets as it says, and those
        // that lie outside the block are skipped.
        unsafe {
            if descriptor.is_null() {
                (0..block.len() / WORD).for_each(|at| self.visit_word_at(block.start + at * WORD));
                return;
            }
            for &offset in core::slice::from_raw_parts(descriptor.add(1), *descriptor as usize) {
                if offset as usize + WORD <= block.len() {
                    self.visit_word_at(block.start + offset as usize);
                }
            }
        }
    }
}
