//! Memory from the C library, with nothing to tell about threads or pins.

use crate::common::{ZEROED, fatal, sys};

pub use crate::plain_buffers::{riddle_buffer_alloc, riddle_buffer_realloc};
pub use riddle_free as free;

unsafe extern "C" {
    safe fn calloc(count: usize, size: usize) -> *mut u8;
}

fn checked(block: *mut u8, size: usize, flags: usize) -> *mut u8 {
    if block.is_null() && size != 0 { fatal::refuse(size, flags) } else { block }
}

pub fn allocate(size: usize, flags: usize) -> *mut u8 {
    checked(if flags & ZEROED == 0 { sys::malloc(size) } else { calloc(1, size) }, size, flags)
}

/// # Safety
/// As for `realloc`.
pub unsafe fn reallocate(ptr: *mut u8, size: usize, flags: usize) -> *mut u8 {
    // SAFETY: the caller's promise.
    checked(unsafe { sys::realloc(ptr, size) }, size, flags)
}

#[unsafe(no_mangle)]
pub extern "C" fn riddle_alloc(size: usize) -> *mut u8 {
    allocate(size, 0)
}

/// # Safety
/// As for `realloc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn riddle_realloc(ptr: *mut u8, size: usize) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe { reallocate(ptr, size, 0) }
}

/// # Safety
/// As for `free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn riddle_free(ptr: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { sys::free(ptr) }
}

#[unsafe(no_mangle)]
pub extern "C" fn riddle_pin(_: *const u8) {}

#[unsafe(no_mangle)]
pub extern "C" fn riddle_unpin(_: *const u8) {}

pub unsafe fn start(_stack_bottom: *mut u8) {}

pub fn before_spawn() {}

pub unsafe fn thread_start(_stack_bottom: *mut u8) {}

pub unsafe fn thread_end() {}

pub fn blocking(wait: impl FnOnce()) {
    wait();
}
