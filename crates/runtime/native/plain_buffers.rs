//! Owned buffers over an allocator that, like `malloc`, aligns to 16 and knows its blocks' sizes.

use crate::common::{ZEROED, fatal};
use crate::memory::{allocate, free, reallocate};

const NATURAL_ALIGN: usize = 16;

#[unsafe(no_mangle)]
pub extern "C" fn riddle_buffer_alloc(size: usize, align: usize, flags: usize) -> *mut u8 {
    if align <= NATURAL_ALIGN {
        return allocate(size, flags);
    }
    let Some(padded) = size.checked_add(align) else { return fatal::refuse(size, flags) };
    let block = allocate(padded, flags);
    if block.is_null() {
        return block;
    }
    // SAFETY: the step is from 16 to `align` bytes, which leaves room for the buffer after it and
    // for the block's address before it.
    unsafe {
        let buffer = block.add(align - block as usize % align);
        buffer.cast::<*mut u8>().sub(1).write(block);
        buffer
    }
}

/// # Safety
/// `ptr` is a live buffer of `old_size` bytes with this alignment, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn riddle_buffer_realloc(
    ptr: *mut u8,
    old_size: usize,
    new_size: usize,
    align: usize,
    flags: usize,
) -> *mut u8 {
    // SAFETY: the caller gives up the buffer, and each access is within both sizes.
    unsafe {
        if align <= NATURAL_ALIGN && flags & ZEROED == 0 {
            return reallocate(ptr, new_size, flags);
        }
        let moved = riddle_buffer_alloc(new_size, align, flags);
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(ptr, old_size.min(new_size));
            riddle_buffer_free(ptr, old_size, align);
        }
        moved
    }
}

/// # Safety
/// `ptr` is a live buffer with this alignment, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn riddle_buffer_free(ptr: *mut u8, _size: usize, align: usize) {
    // SAFETY: an over-aligned buffer has its block's address just before it.
    unsafe { free(if align <= NATURAL_ALIGN { ptr } else { ptr.cast::<*mut u8>().sub(1).read() }) }
}
