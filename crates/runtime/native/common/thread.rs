//! Starts threads that the fault handler and the collector know about.

use core::ffi::{CStr, c_char, c_void};
use core::mem::MaybeUninit;

use super::overflow::{self, HandlerStack, ThreadName};
use super::{fatal, sys};
use crate::memory;

/// Room for the C library's thread-local storage, and for the runtime's own frames.
const RESERVED: usize = size_of::<HandlerStack>() + (64 << 10);

struct Start {
    name: ThreadName,
    body: unsafe extern "C" fn(*mut u8),
    argument: *mut u8,
}

/// # Safety
/// `name` is null or a C string, and `body(argument)` may be called on another thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn riddle_thread_spawn(
    thread: &mut usize,
    stack_size: usize,
    name: *const c_char,
    body: unsafe extern "C" fn(*mut u8),
    argument: *mut u8,
) -> i32 {
    let mut start = Start { name: ThreadName::new(), body, argument };
    // SAFETY: the caller passes a C string.
    let name = if name.is_null() { c"<unnamed>" } else { unsafe { CStr::from_ptr(name) } };
    start.name.push(name.to_bytes());
    let record = sys::malloc(size_of::<Start>()).cast::<Start>();
    if record.is_null() {
        fatal::out_of_memory(size_of::<Start>());
    }
    // SAFETY: the record is new, and large enough.
    unsafe { record.write(start) };
    memory::before_spawn();
    memory::riddle_pin(argument);
    match sys::spawn(stack_size.saturating_add(RESERVED), run, record.cast()) {
        Ok(id) => {
            *thread = id;
            0
        }
        Err(error) => {
            memory::riddle_unpin(argument);
            // SAFETY: no thread took the record.
            unsafe { sys::free(record.cast()) };
            error
        }
    }
}

/// # Safety
/// `thread` has been neither joined nor detached.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn riddle_thread_join(thread: usize) -> i32 {
    let mut error = 0;
    // SAFETY: the caller's promise.
    memory::blocking(|| error = unsafe { sys::pthread_join(thread, core::ptr::null_mut()) });
    error
}

extern "C" fn run(record: *mut c_void) -> *mut c_void {
    let mut handler_stack = MaybeUninit::<HandlerStack>::uninit();
    // SAFETY: the record is this thread's to free. The handler's stack outlives `unwatch`, and
    // lies above the frames of `enter`.
    unsafe {
        let Start { name, body, argument } = record.cast::<Start>().read();
        sys::free(record.cast());
        overflow::watch(handler_stack.as_mut_ptr(), name);
        enter(handler_stack.as_mut_ptr().cast(), body, argument);
    }
    overflow::unwatch();
    core::ptr::null_mut()
}

/// A frame of its own, so that `argument` is below `stack_bottom` once it is unpinned.
///
/// # Safety
/// `stack_bottom` is in the caller's frame, and `body(argument)` may be called on this thread.
#[inline(never)]
unsafe fn enter(stack_bottom: *mut u8, body: unsafe extern "C" fn(*mut u8), argument: *mut u8) {
    // SAFETY: these calls bracket all Riddle code on this thread.
    unsafe {
        memory::thread_start(stack_bottom);
        memory::riddle_unpin(argument);
        body(argument);
        memory::thread_end();
    }
}
