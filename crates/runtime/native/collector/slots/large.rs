//! Objects that take whole pages.

use core::ops::Range;

use super::super::class::Contents;
use super::super::heap::{HEAP, Heap};
use super::super::page::{Kind, PAGE, Page};
use super::super::{Mutator, sweep};
use super::Request;
use crate::common::ZEROED;

#[inline(never)]
pub fn allocate(
    size: usize,
    align: usize,
    mut contents: Contents,
    descriptor: *const u32,
    flags: usize,
) -> *mut u8 {
    Mutator::current();
    let size = size.saturating_add(align.saturating_sub(PAGE)).max(1);
    if align > PAGE && contents != Contents::Plain {
        // The object will not start where its pages do, which a descriptor assumes.
        contents = Contents::Pointers;
    }
    let mut heap = HEAP.lock();
    heap.collect_if_due(size);
    let Some(taken) = heap.insist(|heap| heap.take_pages(size.div_ceil(PAGE))) else {
        return heap.refuse(size, flags);
    };
    let page = taken.first;
    page.format_large(size, contents, descriptor);
    heap.arena.add_young(page);
    link_tails(&mut heap, page, 1..page.span());
    heap.in_use += PAGE;
    // Once the lock is released, only this address keeps the object alive.
    let start = core::hint::black_box(page.start());
    drop(heap);
    if flags & ZEROED != 0 {
        // SAFETY: the object is this caller's now.
        unsafe { (start as *mut u8).write_bytes(0, taken.dirty_bytes.min(size)) };
    }
    start.next_multiple_of(align.max(1)) as *mut u8
}

fn link_tails(heap: &mut Heap, first: &Page, distances: Range<usize>) {
    heap.in_use += distances.len() * PAGE;
    for distance in distances {
        let tail = &heap.arena.pages()[first.index() + distance];
        tail.kind.set(Kind::Tail);
        tail.size.set(distance);
    }
}

/// Frees the pages at these distances from an object's first.
fn release(heap: &mut Heap, first: &Page, distances: Range<usize>) {
    if heap.policy.stress {
        let start = first.start();
        // SAFETY: the owner gave up these pages.
        unsafe { sweep::poison(start + distances.start * PAGE..start + distances.end * PAGE) };
    }
    heap.in_use -= distances.len() * PAGE;
    heap.release_pages(first.index() + distances.start..first.index() + distances.end);
}

#[inline(never)]
pub fn free(first: &Page) {
    // The header's address is no root, so the object's own must last until the lock is held.
    let start = core::hint::black_box(first.start());
    let mut heap = HEAP.lock();
    super::keep_alive(start);
    release(&mut heap, first, 0..first.span());
}

/// # Safety
/// As for [`super::reallocate`].
#[inline(never)]
pub unsafe fn reallocate(ptr: *mut u8, old_size: usize, request: &Request) -> *mut u8 {
    let &Request { size, align, contents, descriptor, flags } = request;
    // SAFETY: the caller gives up the old block, and each access is within both sizes.
    unsafe {
        let page = Page::of(ptr as usize);
        let suits = page.kind.get() == Kind::Large && page.contents.get() == contents;
        let Some(dirty_bytes) = (suits && align <= PAGE).then(|| resize(page, size)).flatten()
        else {
            let moved = allocate(size, align, contents, descriptor, flags);
            return super::move_to(moved, ptr, old_size.min(size));
        };
        if request.zeroed() && size > old_size {
            ptr.add(old_size).write_bytes(0, dirty_bytes.min(size) - old_size);
        }
        ptr
    }
}

/// Resizes in place if the pages that follow are free. Gives how many bytes may not be zero.
fn resize(page: &Page, size: usize) -> Option<usize> {
    Mutator::current();
    let heap = &mut *HEAP.lock();
    let (old, new) = (page.span(), size.div_ceil(PAGE));
    let mut dirty_bytes = old * PAGE;
    if new > old {
        heap.collect_if_due(size - old * PAGE);
        let taken = heap.fits(new - old).then(|| heap.arena.take_at(page.index() + old, new - old));
        dirty_bytes += taken??.dirty_bytes;
        link_tails(heap, page, old..new);
    } else if new < old {
        release(heap, page, new..old);
    }
    page.size.set(size);
    Some(dirty_bytes)
}
