//! What is known about each page. Objects have no headers: everything is kept to the side.
//!
//! The heap starts at a multiple of [`REGION`]. Its page headers and bitmaps lie at fixed distances
//! from that, so an object's address alone leads to them.

use core::cell::Cell;
use core::ops::Range;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::bits;
use super::class::{Class, Contents};
use super::shape::Shape;

pub const PAGE: usize = 32 << 10;
pub const MAX_HEAP: usize = 1 << 40;
pub const REGION: usize = 2 * MAX_HEAP;
pub const HEADERS: usize = MAX_HEAP;
pub const BITMAPS: usize = MAX_HEAP + MAX_HEAP / 2;
const BITMAP_WORDS: usize = PAGE / 16 / 64;

/// Pages with room are listed by bin: first the shapes, then the classes.
pub const BINS: usize = Shape::COUNT + Class::COUNT;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// Zeroed memory is a free page's header.
    Free = 0,
    /// Objects of one shape. Those that are not marked are free once a collection ends.
    Run,
    /// Slots of one class, each allocated or cached while its bit in `used` is set.
    Slots,
    /// The first page of one object.
    Large,
    /// A later page of one object.
    Tail,
}

#[repr(C, align(64))]
pub struct Page {
    pub kind: Cell<Kind>,
    pub contents: Cell<Contents>,
    /// In a run page, a bit for each word of an object that may be a pointer.
    pub pointers: Cell<u8>,
    /// Whether it may hold objects that no collection has seen.
    pub young: Cell<bool>,
    /// `2^32 / size`, rounded up, which turns a division into a product.
    reciprocal: Cell<u32>,
    /// Of one object. In a tail page, the distance in pages to the first page.
    pub size: Cell<usize>,
    pub bin: Cell<u16>,
    /// How many objects fit.
    pub capacity: Cell<u16>,
    /// Marked objects in a run page, as of the last collection; used slots in a slot page.
    pub occupied: Cell<u16>,
    pub previous: Cell<Option<&'static Page>>,
    pub next: Cell<Option<&'static Page>>,
    /// Of a large object.
    pub descriptor: Cell<*const u32>,
}

#[repr(C)]
pub struct Bitmaps {
    pub marks: Bitmap,
    pub used: Bitmap,
}

pub struct Bitmap([AtomicU64; BITMAP_WORDS]);

impl Page {
    /// # Safety
    /// `address` is inside the heap.
    #[inline(always)]
    pub unsafe fn of(address: usize) -> &'static Page {
        let (base, index) = (address / REGION * REGION, address % REGION / PAGE);
        // SAFETY: the arena maps a header along with each page.
        unsafe { &*((base + HEADERS) as *const Page).add(index) }
    }

    #[inline(always)]
    fn base(&self) -> usize {
        self as *const Page as usize / REGION * REGION
    }

    #[inline(always)]
    pub fn index(&self) -> usize {
        self as *const Page as usize % HEADERS / size_of::<Page>()
    }

    #[inline(always)]
    pub fn start(&self) -> usize {
        self.base() + self.index() * PAGE
    }

    #[inline(always)]
    pub fn bitmaps(&self) -> &'static Bitmaps {
        // SAFETY: the arena maps bitmaps along with each page.
        unsafe { &*((self.base() + BITMAPS) as *const Bitmaps).add(self.index()) }
    }

    /// Makes this an empty page of objects of `size` bytes.
    pub fn format(&self, kind: Kind, bin: usize, size: usize, contents: Contents) {
        self.kind.set(kind);
        self.contents.set(contents);
        self.young.set(true);
        self.reciprocal.set(((1 << 32) / size + 1) as u32);
        self.size.set(size);
        self.bin.set(bin as u16);
        self.capacity.set((PAGE / size) as u16);
        self.occupied.set(0);
        self.bitmaps().marks.clear_all();
        self.bitmaps().used.clear_all();
    }

    /// Which object holds `address`. In the spare bytes at the page's end, that is `capacity`.
    #[inline(always)]
    pub fn position(&self, address: usize) -> usize {
        ((address % PAGE) * self.reciprocal.get() as usize) >> 32
    }

    #[inline(always)]
    pub fn address(&self, position: usize) -> usize {
        self.start() + position * self.size.get()
    }

    pub fn positions(&self) -> Range<usize> {
        0..self.capacity.get().into()
    }

    pub fn vacant(&self) -> usize {
        (self.capacity.get() - self.occupied.get()).into()
    }

    /// The first page of the object that this page is part of.
    #[inline]
    pub fn first(&'static self) -> &'static Page {
        if self.kind.get() != Kind::Tail {
            return self;
        }
        // SAFETY: a tail page records how far back its object starts.
        unsafe { &*(self as *const Page).sub(self.size.get()) }
    }

    /// How many pages a large object takes.
    pub fn span(&self) -> usize {
        self.size.get().div_ceil(PAGE)
    }

    /// The usable size and the descriptor of a slot or a large object.
    ///
    /// # Safety
    /// `address` is the start of one that is in use on this page.
    #[inline]
    pub unsafe fn object(&self, address: usize) -> (usize, *const u32) {
        let (size, trailer) = (self.size.get(), self.contents.get().trailer());
        match self.kind.get() {
            Kind::Large => (size, self.descriptor.get()),
            _ if trailer == 0 => (size, core::ptr::null()),
            // SAFETY: a used slot's trailer holds null or a descriptor.
            _ => (size - trailer, unsafe { *((address + size - trailer) as *const *const u32) }),
        }
    }
}

impl Bitmap {
    #[inline(always)]
    pub fn word(&self, index: usize) -> u64 {
        self.0[index % BITMAP_WORDS].load(Relaxed)
    }

    #[inline(always)]
    pub fn set_word(&self, index: usize, word: u64) {
        self.0[index % BITMAP_WORDS].store(word, Relaxed);
    }

    #[inline(always)]
    pub fn get(&self, bit: usize) -> bool {
        self.word(bit / 64) & 1 << (bit % 64) != 0
    }

    /// Sets a bit, and tells whether it was clear. `SHARED` allows for other threads doing the same.
    #[inline(always)]
    pub fn claim<const SHARED: bool>(&self, bit: usize) -> bool {
        let (word, mask) = (&self.0[bit / 64 % BITMAP_WORDS], 1 << (bit % 64));
        let old = word.load(Relaxed);
        if old & mask != 0 {
            return false;
        }
        if SHARED {
            return word.fetch_or(mask, Relaxed) & mask == 0;
        }
        word.store(old | mask, Relaxed);
        true
    }

    #[inline(always)]
    pub fn clear(&self, bit: usize) {
        self.set_word(bit / 64, self.word(bit / 64) & !(1 << (bit % 64)));
    }

    pub fn clear_all(&self) {
        self.0.iter().for_each(|word| word.store(0, Relaxed));
    }

    pub fn copy_from(&self, other: &Bitmap) {
        (0..BITMAP_WORDS).for_each(|index| self.set_word(index, other.word(index)));
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.load(Relaxed).count_ones() as usize).sum()
    }

    pub fn ones(&self) -> impl Iterator<Item = usize> {
        (0..BITMAP_WORDS).flat_map(|at| bits::ones(self.word(at)).map(move |bit| at * 64 + bit))
    }

    /// The stretches of clear bits in `within`.
    pub fn gaps(&self, within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        bits::runs(within, |index| !self.word(index))
    }
}
