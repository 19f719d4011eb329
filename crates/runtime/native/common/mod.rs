//! What every variant of the runtime shares. Each supplies `crate::memory`, with:
//!
//! - `start`, `before_spawn`, `thread_start` and `thread_end`, which bracket the life of a thread
//!   and are unsafe in the way of `rgc_thread_start` and `rgc_thread_end`;
//! - `blocking`, which runs a wait that touches no managed memory;
//! - `riddle_pin`, `riddle_unpin` and `riddle_buffer_alloc`, `_realloc` and `_free`, as in `riddle.h`.

mod backtrace;
pub mod fatal;
pub mod futex;
mod overflow;
pub mod sys;
mod thread;

use crate::memory;

/// The buffer flag `RIDDLE_ZEROED`.
pub const ZEROED: usize = 2;
/// A buffer flag of the runtime's own: without memory, give null and leave any old buffer as it is.
pub const MAY_FAIL: usize = 4;

/// A function of its own, because compiled code takes the others never to give null.
///
/// # Safety
/// Unless `old_size` is zero, as for `riddle_buffer_realloc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn riddle_buffer_try_realloc(
    ptr: *mut u8,
    old_size: usize,
    new_size: usize,
    align: usize,
    flags: usize,
) -> *mut u8 {
    if old_size == 0 {
        return memory::riddle_buffer_alloc(new_size, align, flags | MAY_FAIL);
    }
    // SAFETY: the caller's promise.
    unsafe { memory::riddle_buffer_realloc(ptr, old_size, new_size, align, flags | MAY_FAIL) }
}

/// # Safety
/// Called once, on the main thread, with an address above all of its Riddle frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn riddle_start(stack_bottom: *mut u8) {
    // SAFETY: the caller's promise is the one that `start` needs.
    unsafe { memory::start(stack_bottom) };
    overflow::install();
}
