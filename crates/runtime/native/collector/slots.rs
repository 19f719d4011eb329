//! Allocates and frees buffers and larger objects.
//!
//! Each thread keeps a stack of free slots for each class. A slot belongs to no thread, so freeing
//! one that another thread allocated is no special case. Batches move between the stacks and the
//! pages under the heap's lock.

use core::cell::Cell;
use core::sync::atomic::{Ordering::SeqCst, compiler_fence};

use super::bits;
use super::class::{Class, Contents, MIN_ALIGN};
use super::heap::{HEAP, Heap};
use super::mark::prefetch;
use super::marks::{CHUNK, State};
use super::mutator::Mutator;
use super::page::{Kind, PAGE, Page};
use super::shape::Shape;
use super::sweep::poison;
use crate::common::ZEROED;

mod large;

const MAX_CACHED: usize = 128;
const MAX_CACHED_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub struct Request {
    pub size: usize,
    pub align: usize,
    pub contents: Contents,
    pub descriptor: *const u32,
    /// As for a buffer, of which `ZEROED` and `MAY_FAIL` count.
    pub flags: usize,
}

impl Request {
    #[inline(always)]
    fn zeroed(&self) -> bool {
        self.flags & ZEROED != 0
    }
}

pub struct Caches {
    levels: [Level; Class::COUNT],
    slots: [[Cell<usize>; MAX_CACHED]; Class::COUNT],
}

struct Level {
    len: Cell<u32>,
    /// Zero before the first use, and always under stress, so that frees take the slow path.
    capacity: Cell<u32>,
}

#[inline(always)]
pub fn allocate(request: Request) -> *mut u8 {
    let Request { size, align, contents, descriptor, flags } = request;
    let Some(class) = Class::of(size, align, contents) else {
        return large::allocate(size, align, contents, descriptor, flags);
    };
    let Some(slot) = Mutator::attached().and_then(|mutator| mutator.caches.pop(class)) else {
        return refill(class, descriptor, flags);
    };
    // SAFETY: the slot is this caller's now.
    if request.zeroed() { unsafe { prepare(slot, descriptor) } } else { slot as *mut u8 }
}

/// Zeroes a slot, and gives it its descriptor.
///
/// # Safety
/// The caller owns the slot.
#[inline(never)]
unsafe fn prepare(slot: usize, descriptor: *const u32) -> *mut u8 {
    // SAFETY: the caller's promise. The trailer changes in one store, from one valid value to
    // another, since a collection may read it at any time.
    unsafe {
        let (page, slot) = (Page::of(slot), slot as *mut u8);
        let usable = page.size.get() - page.contents.get().trailer();
        if usable < page.size.get() {
            slot.add(usable).cast::<*const u32>().write_volatile(descriptor);
        }
        slot.write_bytes(0, usable);
        slot
    }
}

/// # Safety
/// `ptr` is a live result of [`allocate`], and is not used again.
#[inline(always)]
pub unsafe fn free(ptr: *mut u8) {
    // SAFETY: the pointer is into the heap.
    let page = unsafe { Page::of(ptr as usize) };
    if page.kind.get() != Kind::Slots {
        return large::free(page.first());
    }
    let class = class_of(page);
    if !Mutator::attached().is_some_and(|mutator| mutator.caches.push(class, ptr as usize)) {
        overflow(class, ptr as usize);
    }
}

/// # Safety
/// `ptr` is a live result of [`allocate`] with `old_size` bytes, and is not used again.
#[inline(always)]
pub unsafe fn reallocate(ptr: *mut u8, old_size: usize, request: Request) -> *mut u8 {
    // SAFETY: the caller gives up the old block, and each access is within both sizes.
    unsafe {
        let page = Page::of(ptr as usize);
        let in_place = match Class::of(request.size, request.align, request.contents) {
            Some(class) => page.kind.get() == Kind::Slots && class == class_of(page),
            None => return large::reallocate(ptr, old_size, &request),
        };
        if !in_place {
            return move_to(allocate(request), ptr, old_size.min(request.size));
        }
        if request.zeroed() && request.size > old_size {
            ptr.add(old_size).write_bytes(0, request.size - old_size);
        }
        ptr
    }
}

/// Copies `len` bytes from `old` to `new`, frees `old`, and gives `new`, unless that is null.
///
/// # Safety
/// The caller owns both blocks, and each has `len` bytes.
unsafe fn move_to(new: *mut u8, old: *mut u8, len: usize) -> *mut u8 {
    if !new.is_null() {
        // SAFETY: the caller's promise.
        unsafe {
            new.copy_from_nonoverlapping(old, len);
            free(old);
        }
    }
    new
}

#[inline(always)]
fn class_of(page: &Page) -> Class {
    Class(usize::from(page.bin.get()) - Shape::COUNT)
}

/// Fills an empty cache, and allocates from it.
#[inline(never)]
fn refill(class: Class, descriptor: *const u32, flags: usize) -> *mut u8 {
    let caches = &Mutator::current().caches;
    let mut heap = HEAP.lock();
    let wanted = (caches.open(&heap, class) / 2).max(1);
    heap.collect_if_due(wanted * class.size());
    let Some(page) = heap.page_with_room(Shape::COUNT + class.0, |page| page.format_slots(class))
    else {
        return heap.refuse(class.size(), flags);
    };
    let count = wanted.min(page.vacant());
    take_slots(page, &caches.slots[class.0][..count]);
    heap.set_occupied(page, page.occupied() + count);
    if page.vacant() == 0 {
        heap.bins.remove(page);
    }
    caches.levels[class.0].len.set(count as u32 - 1);
    // Once the lock is released, only this address keeps the slot alive.
    let slot = core::hint::black_box(caches.slots[class.0][count - 1].get());
    drop(heap);
    // SAFETY: the slot is this caller's now.
    if flags & ZEROED != 0 { unsafe { prepare(slot, descriptor) } } else { slot as *mut u8 }
}

/// Fills `out` with free slots of the page, the lowest last.
fn take_slots(page: &Page, out: &[Cell<usize>]) {
    let (marks, start, size) = (page.marks(), page.start(), page.size.get());
    let mut missing = out.len();
    for chunk in 0..marks.chunks() {
        for bit in bits::ones(marks.find(State::Vacant, chunk)).take(missing) {
            let position = chunk * CHUNK + bit;
            marks.set(position, State::Unmarked);
            missing -= 1;
            out[missing].set(start + position * size);
            prefetch(start + position * size);
        }
        if missing == 0 {
            break;
        }
    }
    if page.contents.get().trailer() != 0 {
        for slot in out {
            // SAFETY: this is the trailer of a slot that nothing else refers to.
            unsafe { ((slot.get() + size) as *mut usize).sub(1).write(0) };
        }
    }
}

/// Frees a slot for which the cache has no room.
#[inline(never)]
fn overflow(class: Class, slot: usize) {
    let caches = &Mutator::current().caches;
    let heap = &mut *HEAP.lock();
    let capacity = caches.open(heap, class);
    caches.shrink(heap, class, capacity / 2);
    if !caches.push(class, slot) {
        // SAFETY: the owner gave up the slot.
        unsafe { poison(slot..slot + class.size()) };
        return_slots(heap, &[Cell::new(slot)]);
    }
}

fn return_slots(heap: &mut Heap, slots: &[Cell<usize>]) {
    for batch in slots.chunk_by(|a, b| a.get() / PAGE == b.get() / PAGE) {
        // SAFETY: a slot is in the heap.
        let page = unsafe { Page::of(batch[0].get()) };
        batch.iter().for_each(|slot| page.marks().set(page.position(slot.get()), State::Vacant));
        if page.vacant() == 0 {
            heap.bins.insert(page);
        }
        heap.set_occupied(page, page.occupied() - batch.len());
        if page.occupied() == 0 {
            heap.bins.remove(page);
            heap.release_pages(page.index()..page.index() + 1);
        }
    }
}

// A collection may come between any two steps of `pop` and `push`. The fences keep the slot either
// in the cache or in a register throughout.
impl Caches {
    #[inline(always)]
    fn pop(&self, class: Class) -> Option<usize> {
        let level = self.levels.get(class.0)?;
        let len = level.len.get().checked_sub(1)?;
        let slot = self.slots[class.0][len as usize % MAX_CACHED].get();
        compiler_fence(SeqCst);
        level.len.set(len);
        Some(slot)
    }

    #[inline(always)]
    fn push(&self, class: Class, slot: usize) -> bool {
        let Some(level) = self.levels.get(class.0) else { return false };
        let len = level.len.get();
        if len >= level.capacity.get() {
            return false;
        }
        self.slots[class.0][len as usize % MAX_CACHED].set(slot);
        compiler_fence(SeqCst);
        level.len.set(len + 1);
        // Until here the slot's address must be where a collection finds it.
        keep_alive(slot);
        true
    }

    /// Sets a cache's capacity if this is its first use, and gives the capacity.
    fn open(&self, heap: &Heap, class: Class) -> usize {
        let capacity = &self.levels[class.0].capacity;
        if capacity.get() == 0 && !heap.policy.stress {
            capacity.set(MAX_CACHED.min(MAX_CACHED_BYTES / class.size().max(MIN_ALIGN)) as u32);
        }
        capacity.get() as usize
    }

    fn cached(&self, class: Class) -> &[Cell<usize>] {
        &self.slots[class.0][..self.levels[class.0].len.get() as usize]
    }

    /// Returns all but the `keep` slots that were freed last.
    fn shrink(&self, heap: &mut Heap, class: Class, keep: usize) {
        let cached = self.cached(class);
        let (old, recent) = cached.split_at(cached.len().saturating_sub(keep));
        return_slots(heap, old);
        cached.iter().zip(recent).for_each(|(to, from)| to.set(from.get()));
        self.levels[class.0].len.set(recent.len() as u32);
    }

    pub fn empty_into(&self, heap: &mut Heap) {
        (0..Class::COUNT).for_each(|class| self.shrink(heap, Class(class), 0));
    }

    /// Visits the page and position of each cached slot.
    pub fn for_each(&self, mut visit: impl FnMut(&'static Page, usize)) {
        for slot in (0..Class::COUNT).flat_map(|class| self.cached(Class(class))) {
            // SAFETY: a slot is in the heap.
            let page = unsafe { Page::of(slot.get()) };
            visit(page, page.position(slot.get()));
        }
    }
}

#[inline(always)]
fn keep_alive(address: usize) {
    // SAFETY: this does nothing.
    unsafe { core::arch::asm!("/* {} */", in(reg) address, options(nostack, preserves_flags)) };
}
