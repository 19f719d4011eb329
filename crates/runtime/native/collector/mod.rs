//! The built-in allocator and collector: one non-moving heap for promoted values and owned buffers.
//!
//! The heap is made of pages. Small promoted objects are bumped out of *run* pages, one shape to a
//! page. Buffers and larger objects take *slots*, which each thread caches by class, or whole pages.
//!
//! A collection stops every thread, marks, and leaves the free space to be found by allocation.
//! Marks stay set, so a *minor* collection traces only what is new. It needs no write barrier: it
//! rescans every old object that is not frozen, and those frozen ones that a stack pointed at last
//! time, which are the only ones that could still be written.
//!
//! Invariants:
//! - Page headers, marks and lists change only under the heap's lock, which the collector holds.
//! - Outside that lock and [`Mutator::uninterrupted`], a thread may be stopped at any instruction.
//! - Outside a collection, every object in use that is not marked lies in a young page.
//! - Any word may be given to the marker: it follows only those that point into an allocated object.
//! - Nothing is collected until something has been promoted or a collection is asked for.

mod arena;
mod bits;
mod class;
mod cycle;
mod heap;
mod helpers;
mod list;
mod mapping;
mod mark;
mod marks;
mod mutator;
mod page;
mod parallel;
mod policy;
mod runs;
#[allow(dead_code, reason = "the compiler builds shapes, and the collector only reads them")]
#[path = "../../src/shape.rs"]
mod shape;
mod slots;
mod sweep;
mod world;

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::common::ZEROED;
use class::Contents;
use cycle::{Extent, Stats};
use heap::HEAP;
use mutator::Mutator;
use page::Page;
use slots::Request;

pub use crate::pins::{riddle_pin, riddle_unpin};
pub use rgc_init as start;
pub use world::blocking;

/// The buffer flag `RIDDLE_POINTERS`.
pub const POINTERS: usize = 1;

/// The buffer flags that call for zeros. Once there are collections these include [`POINTERS`],
/// since what a buffer's last owner left in it could keep garbage alive.
static CLEARING_FLAGS: AtomicUsize = AtomicUsize::new(ZEROED);

fn enable_collections() {
    if !collections_enabled() {
        CLEARING_FLAGS.store(ZEROED | POINTERS, Relaxed);
    }
}

fn collections_enabled() -> bool {
    CLEARING_FLAGS.load(Relaxed) & POINTERS != 0
}

/// A thread that C started may hold pointers without having allocated yet.
pub fn before_spawn() {
    Mutator::current();
}

/// # Safety
/// `stack_bottom` is in the calling thread's stack, above every frame that may hold a pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgc_init(stack_bottom: *mut u8) {
    Mutator::attach(stack_bottom as usize);
}

/// # Safety
/// As for [`rgc_init`].
#[unsafe(export_name = "rgc_thread_start")]
pub unsafe extern "C" fn thread_start(stack_bottom: *mut u8) {
    Mutator::attach(stack_bottom as usize);
}

/// # Safety
/// Nothing that only this thread's stack points at is used again.
#[unsafe(export_name = "rgc_thread_end")]
pub unsafe extern "C" fn thread_end() {
    Mutator::detach();
}

#[inline(always)]
fn buffer_request(size: usize, align: usize, flags: usize) -> Request {
    let contents = if flags & POINTERS == 0 { Contents::Plain } else { Contents::Pointers };
    let zeroed = if flags & CLEARING_FLAGS.load(Relaxed) != 0 { ZEROED } else { 0 };
    Request { size, align, contents, descriptor: core::ptr::null(), flags: flags | zeroed }
}

#[unsafe(no_mangle)]
pub extern "C" fn riddle_buffer_alloc(size: usize, align: usize, flags: usize) -> *mut u8 {
    slots::allocate(buffer_request(size, align, flags))
}

/// # Safety
/// `ptr` is a live buffer of `old_size` bytes, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn riddle_buffer_realloc(
    ptr: *mut u8,
    old_size: usize,
    new_size: usize,
    align: usize,
    flags: usize,
) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe { slots::reallocate(ptr, old_size, buffer_request(new_size, align, flags)) }
}

/// The page says how large a buffer is, so one that changed type since its allocation is fine.
///
/// # Safety
/// `ptr` is a live buffer, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn riddle_buffer_free(ptr: *mut u8, _size: usize, _align: usize) {
    // SAFETY: the caller's promise.
    unsafe { slots::free(ptr) }
}

#[inline(always)]
fn object_request(
    size: usize,
    align: usize,
    contents: Contents,
    descriptor: *const u32,
) -> Request {
    let flags = if contents == Contents::Plain { 0 } else { ZEROED };
    Request { size: size.max(1), align, contents, descriptor, flags }
}

/// # Safety
/// `descriptor` is null, or a descriptor that lasts as long as the object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgc_alloc_object(
    size: usize,
    align: usize,
    descriptor: *const u32,
    frozen: usize,
) -> *mut u8 {
    enable_collections();
    // SAFETY: a descriptor starts with its count.
    let contents = match unsafe { descriptor.as_ref() } {
        Some(0) => Contents::Plain,
        _ if frozen != 0 => Contents::Frozen,
        Some(_) => Contents::Described,
        None => Contents::Pointers,
    };
    slots::allocate(object_request(size, align, contents, descriptor))
}

/// # Safety
/// As for [`rgc_alloc_object`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgc_alloc(size: usize, descriptor: *const u32) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe { rgc_alloc_object(size, class::MIN_ALIGN, descriptor, 0) }
}

/// # Safety
/// `ptr` is null or a live result of `rgc_alloc`, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgc_realloc(ptr: *mut u8, size: usize) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe {
        if ptr.is_null() {
            return rgc_alloc(size, core::ptr::null());
        }
        let page = Page::of(ptr as usize);
        let (old_size, descriptor) = page.object(ptr as usize);
        let request = object_request(size, class::MIN_ALIGN, page.contents.get(), descriptor);
        slots::reallocate(ptr, old_size, request)
    }
}

/// # Safety
/// `ptr` is null or a live result of `rgc_alloc`, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgc_free(ptr: *mut u8) {
    if !ptr.is_null() {
        // SAFETY: the caller's promise.
        unsafe { slots::free(ptr) }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn rgc_collect() {
    Mutator::current();
    let mut heap = HEAP.lock();
    heap.policy.forget_peak();
    heap.arena.forget_regret();
    heap.collect(Extent::Major);
}

#[unsafe(no_mangle)]
pub extern "C" fn rgc_request_collection() {
    rgc_collect();
}

#[unsafe(no_mangle)]
pub extern "C" fn rgc_stats(stats: &mut Stats) {
    let heap = HEAP.lock();
    *stats = Stats { heap_bytes: heap.arena.resident_bytes() as u64, ..heap.stats };
}

#[unsafe(no_mangle)]
pub extern "C" fn rgc_read_stats(stats: &mut Stats) {
    rgc_stats(stats);
}
