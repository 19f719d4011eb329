//! What every variant of the runtime shares. Each supplies `crate::memory`, with:
//!
//! - `start`, `before_spawn`, `thread_start` and `thread_end`, which bracket the life of a thread;
//! - `blocking`, which runs a wait that touches no managed memory;
//! - `riddle_pin`, `riddle_unpin` and the `riddle_buffer_*` functions of `riddle.h`.

mod backtrace;
pub mod fatal;
pub mod futex;
mod overflow;
pub mod sys;
mod thread;

/// The buffer flag `RIDDLE_ZEROED`.
pub const ZEROED: usize = 2;

/// # Safety
/// Called once, on the main thread, with an address above all of its Riddle frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn riddle_start(stack_bottom: *mut u8) {
    // SAFETY: the caller's promise is the one that `start` needs.
    unsafe { crate::memory::start(stack_bottom) };
    overflow::install();
}
