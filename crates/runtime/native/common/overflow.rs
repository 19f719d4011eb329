//! Turns a stack overflow into a message and the status of a panic.

use core::ffi::c_int;
use core::mem::MaybeUninit;

use super::fatal::{self, Text};
use super::sys::{self, SignalContext, SignalInfo, SignalStack};

/// Frames are probed a page at a time, so an overflow faults this close to the stack pointer.
const REACH: usize = 64 << 10;

pub type ThreadName = Text<128>;

/// Where the fault handler runs, since the thread's own stack is full by then.
#[repr(C, align(16))]
pub struct HandlerStack {
    /// The handler finds this through the stack's address, so it needs no thread-local storage.
    name: ThreadName,
    space: [MaybeUninit<u8>; 48 << 10],
}

/// # Safety
/// `stack` stays valid until this thread calls [`unwatch`] or ends.
pub unsafe fn watch(stack: *mut HandlerStack, name: ThreadName) {
    let description = SignalStack { base: stack.cast(), flags: 0, size: size_of::<HandlerStack>() };
    // SAFETY: the caller lends the memory.
    unsafe {
        (&raw mut (*stack).name).write(name);
        sys::sigaltstack(&description, core::ptr::null_mut());
    }
}

pub fn unwatch() {
    let none = SignalStack { base: core::ptr::null_mut(), flags: sys::SS_DISABLE, size: 0 };
    // SAFETY: this only makes the kernel forget the stack.
    unsafe { sys::sigaltstack(&none, core::ptr::null_mut()) };
}

/// Installs the handler, and watches the main thread.
pub fn install() {
    let Some(stack) = sys::map(0, size_of::<HandlerStack>()) else { return };
    let mut name = ThreadName::new();
    name.push(b"main");
    // SAFETY: the mapping is never removed.
    unsafe { watch(stack as *mut HandlerStack, name) };
    sys::handle_signal(sys::SIGSEGV, sys::SA_ONSTACK | sys::SA_RESETHAND, on_fault);
}

/// Any other fault happens again on return, and then ends the process in the usual way.
extern "C" fn on_fault(_: c_int, info: &SignalInfo, context: &SignalContext) {
    fatal::flush_output();
    let watched = context.stack.size == size_of::<HandlerStack>();
    if watched && info.fault_address.abs_diff(context.stack_pointer) < REACH {
        // SAFETY: `watch` gave the kernel this stack, and wrote the name.
        let name = unsafe { &(*context.stack.base.cast::<HandlerStack>()).name };
        let mut line = Text::<256>::new();
        line.push(b"\nthread '");
        line.push(name.as_bytes());
        line.push(b"' has overflowed its stack\n");
        line.print();
        fatal::exit(format_args!("fatal runtime error: stack overflow"));
    }
}
