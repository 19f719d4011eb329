//! What is known about each page. Objects have no headers: everything is kept to the side.
//!
//! The heap starts at a multiple of [`REGION`]. Its page headers and marks lie at fixed distances
//! from that, so an object's address alone leads to them.

use core::cell::Cell;
use core::ops::Range;
use core::sync::atomic::AtomicU8;

use super::class::{Class, Contents, MIN_ALIGN};
use super::marks::{CHUNK, Marks, State};
use super::shape::Shape;

pub const PAGE: usize = 32 << 10;
/// The heap grows by groups of pages. One group is one huge page, and its headers one small one.
pub const GROUP: usize = 64;
pub const MAX_HEAP: usize = 1 << 40;
pub const REGION: usize = 2 * MAX_HEAP;
pub const HEADERS: usize = MAX_HEAP;
pub const TABLES: usize = MAX_HEAP + MAX_HEAP / 2;
/// The room for marks, per page. A group has a set of tables for each power of two up to the most
/// objects that a page can hold. Pages of large objects thus have their marks close together, and
/// the sets that no page uses are never touched.
pub const TABLE_ROOM: usize = 2 * PAGE / MIN_ALIGN;

/// Pages with room are listed by bin: first the shapes, then the classes.
pub const BINS: usize = Shape::COUNT + Class::COUNT;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// Zeroed memory is a free page's header.
    Free = 0,
    /// Objects of one shape. Those that are not marked are free once a collection ends.
    Run,
    /// Slots of one class, each allocated or cached unless it is vacant.
    Slots,
    /// The first page of one object.
    Large,
    /// A later page of one object.
    Tail,
}

/// How the marker reads an object. The high byte has a bit for each word that may be a pointer, if
/// the object is small enough, so that scanning it needs nothing but the object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scan(pub u16);

impl Scan {
    pub const NOTHING: Self = Self(0);
    /// As its page and its descriptor say. For a large object, from the given address on.
    pub const BLOCK: Self = Self(1);
    /// Not one object, but each marked one of the page.
    pub const MARKED_OBJECTS: Self = Self(2);

    pub fn of_words(words: u8) -> Self {
        Self(u16::from(words) << 8)
    }

    #[inline(always)]
    pub fn words(self) -> u8 {
        (self.0 >> 8) as u8
    }
}

#[repr(C, align(64))]
pub struct Page {
    pub kind: Cell<Kind>,
    pub contents: Cell<Contents>,
    pub scan: Cell<Scan>,
    /// `2^32 / size`, rounded up, which turns a division into a product. Zero for a large object.
    reciprocal: Cell<u32>,
    /// Of one object. In a tail page, the distance in pages to the first page.
    pub size: Cell<usize>,
    /// The address of its marks.
    table: Cell<usize>,
    /// Only positions below this can hold an unmarked object: all, or none in an old or free page.
    markable: Cell<u16>,
    pub bin: Cell<u16>,
    /// How many objects fit. Zero in a free page, so that no address there is an object's.
    capacity: Cell<u16>,
    /// How many objects are not there for a thread to take.
    occupied: Cell<u16>,
    /// Whether it is in its bin's list.
    pub listed: Cell<bool>,
    pub previous: Cell<Option<&'static Page>>,
    pub next: Cell<Option<&'static Page>>,
    /// Of a large object.
    pub descriptor: Cell<*const u32>,
}

/// The tables of `size` bytes that belong to the group around `address`.
pub fn tables(address: usize, size: usize) -> Range<usize> {
    let (base, group) = (address / REGION * REGION, address % REGION / PAGE / GROUP);
    let start = base + TABLES + (group * TABLE_ROOM + size) * GROUP;
    start..start + size * GROUP
}

impl Page {
    /// # Safety
    /// `address` is inside the heap.
    #[inline(always)]
    pub unsafe fn of(address: usize) -> &'static Page {
        let (base, index) = (address / REGION * REGION, address % REGION / PAGE);
        // SAFETY: the arena maps a header along with each page.
        unsafe { &*((base + HEADERS) as *const Page).add(index) }
    }

    /// The header and the start of the first page of the object at `address`. Faster than [`Self::of`]
    /// in a loop.
    ///
    /// # Safety
    /// `address` is inside the heap, which starts at `base`.
    #[inline(always)]
    pub unsafe fn locate(base: usize, address: usize) -> (&'static Page, usize) {
        let (headers, mut index) = ((base + HEADERS) as *const Page, (address - base) / PAGE);
        // SAFETY: the arena maps a header along with each page, and a tail page records how far
        // back its object starts.
        unsafe {
            if (*headers.add(index)).kind.get() == Kind::Tail {
                core::hint::cold_path();
                index -= (*headers.add(index)).size.get();
            }
            (&*headers.add(index), base + index * PAGE)
        }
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
    pub fn marks(&self) -> Marks {
        assert!(self.capacity() > 0);
        // SAFETY: `make_table` chose the table along with the capacity.
        unsafe { Marks::new(self.table.get(), self.capacity()) }
    }

    /// The [`State`] at a position, for markers that run at the same time. It is `settled` where
    /// there can be no unmarked object, which is found out with no branch.
    #[inline(always)]
    pub fn shared_state<'a>(&self, position: usize, settled: &'a AtomicU8) -> &'a AtomicU8 {
        let own = (self.table.get() + position) as *const AtomicU8;
        let markable = position < self.markable.get().into();
        // SAFETY: a markable position is inside the table, and a state is one byte.
        unsafe { &*core::hint::select_unpredictable(markable, own, settled) }
    }

    /// Says whether the page may hold objects that are in use and not marked.
    pub fn set_markable(&self, markable: bool) {
        self.markable.set(if markable { self.capacity.get() } else { 0 });
    }

    /// The bytes that its table takes.
    pub fn table_size(&self) -> usize {
        self.capacity().next_power_of_two().max(CHUNK)
    }

    pub fn format_run(&self, shape: Shape) {
        let contents = match shape.pointers() {
            0 => Contents::Plain,
            _ if shape.is_frozen() => Contents::Frozen,
            _ => Contents::Described,
        };
        self.format(Kind::Run, shape.size(), contents);
        self.divide(shape.index(), State::Unmarked);
        self.scan.set(Scan::of_words(shape.pointers()));
    }

    pub fn format_slots(&self, class: Class) {
        self.format(Kind::Slots, class.size(), class.contents());
        self.divide(Shape::COUNT + class.0, State::Vacant);
        let words = class.size() / size_of::<usize>();
        if class.contents() == Contents::Pointers && words <= 8 {
            self.scan.set(Scan::of_words(u8::MAX >> (8 - words)));
        }
    }

    pub fn format_large(&self, size: usize, contents: Contents, descriptor: *const u32) {
        self.format(Kind::Large, size, contents);
        self.reciprocal.set(0);
        self.make_table(1, State::Unmarked);
        self.descriptor.set(if contents.trailer() == 0 { core::ptr::null() } else { descriptor });
    }

    pub fn format_free(&self) {
        self.kind.set(Kind::Free);
        self.capacity.set(0);
        self.markable.set(0);
    }

    fn format(&self, kind: Kind, size: usize, contents: Contents) {
        self.kind.set(kind);
        self.size.set(size);
        self.contents.set(contents);
        self.scan.set(if contents == Contents::Plain { Scan::NOTHING } else { Scan::BLOCK });
    }

    fn divide(&self, bin: usize, state: State) {
        self.reciprocal.set(u32::MAX / self.size.get() as u32 + 1);
        self.bin.set(bin as u16);
        self.occupied.set(0);
        self.make_table((PAGE as u32 / self.size.get() as u32) as u16, state);
    }

    fn make_table(&self, capacity: u16, state: State) {
        self.capacity.set(capacity);
        let set = tables(self.start(), self.table_size());
        self.table.set(set.start + self.index() % GROUP * self.table_size());
        self.marks().fill(state);
    }

    /// Which object holds `address`. In the spare bytes at the page's end, that is `capacity`.
    #[inline(always)]
    pub fn position(&self, address: usize) -> usize {
        ((address % PAGE) * self.reciprocal.get() as usize) >> 32
    }

    /// Whether a position in a run or slot page starts at `address`.
    #[inline(always)]
    pub fn is_boundary(&self, address: usize) -> bool {
        // The low half of the product grows by the reciprocal with each byte into the object.
        ((address % PAGE) as u32).wrapping_mul(self.reciprocal.get()) < self.reciprocal.get()
    }

    #[inline(always)]
    pub fn address(&self, position: usize) -> usize {
        self.start() + position * self.size.get()
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.capacity.get().into()
    }

    pub fn occupied(&self) -> usize {
        self.occupied.get().into()
    }

    /// Gives the old count.
    pub fn replace_occupied(&self, count: usize) -> usize {
        self.occupied.replace(count as u16).into()
    }

    pub fn vacant(&self) -> usize {
        self.capacity() - self.occupied()
    }

    /// What it adds to the heap's bytes in use.
    pub fn occupied_bytes(&self) -> usize {
        match self.kind.get() {
            Kind::Free | Kind::Tail => 0,
            Kind::Large => self.span() * PAGE,
            Kind::Run | Kind::Slots => self.occupied() * self.size.get(),
        }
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
