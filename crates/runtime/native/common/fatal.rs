//! Messages on standard error, and the ways in which the runtime ends the process.

use core::fmt::{self, Write};
use core::sync::atomic::{AtomicPtr, Ordering};

use super::sys;

/// The status of a panic.
const STATUS: i32 = 101;

static FLUSH: AtomicPtr<()> = AtomicPtr::new(core::ptr::null_mut());

#[unsafe(no_mangle)]
pub extern "C" fn riddle_on_fatal(flush: extern "C" fn()) {
    FLUSH.store(flush as *mut (), Ordering::Release);
}

/// Flushes the program's standard output, once.
pub fn flush_output() {
    let flush = FLUSH.swap(core::ptr::null_mut(), Ordering::Acquire);
    if !flush.is_null() {
        // SAFETY: only `riddle_on_fatal` stores here, and it stores this type.
        unsafe { core::mem::transmute::<*mut (), extern "C" fn()>(flush)() };
    }
}

/// Text on the stack. What does not fit is dropped, and a NUL always follows.
pub struct Text<const N: usize> {
    bytes: [u8; N],
    len: usize,
}

impl<const N: usize> Text<N> {
    pub fn new() -> Self {
        Self { bytes: [0; N], len: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        for (to, &byte) in self.bytes[..N - 1].iter_mut().skip(self.len).zip(bytes) {
            *to = byte;
            self.len += 1;
        }
    }

    pub fn add(&mut self, text: fmt::Arguments<'_>) {
        self.write_fmt(text).unwrap_or_default();
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.get(..self.len).unwrap_or_default()
    }

    /// One write, so that lines from several threads do not mix.
    pub fn print(&self) {
        // SAFETY: the first `len` bytes are initialised.
        unsafe { sys::write(2, self.bytes.as_ptr(), self.len) };
    }
}

impl<const N: usize> Write for Text<N> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes());
        Ok(())
    }
}

/// Prints a line on standard error.
pub fn report(message: fmt::Arguments<'_>) {
    let mut line = Text::<1024>::new();
    line.add(format_args!("{message}\n"));
    line.print();
}

#[cold]
pub fn exit(message: fmt::Arguments<'_>) -> ! {
    flush_output();
    report(message);
    sys::_exit(STATUS)
}

#[cold]
pub fn out_of_memory(size: usize) -> ! {
    exit(format_args!("fatal runtime error: out of memory: cannot allocate {size} bytes"))
}

/// What an allocation with these buffer flags gives when there is no memory, if it returns at all.
#[cold]
pub fn refuse(size: usize, flags: usize) -> *mut u8 {
    if flags & super::MAY_FAIL == 0 { out_of_memory(size) } else { core::ptr::null_mut() }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    report(format_args!("fatal runtime error: the runtime's own data is damaged"));
    sys::abort()
}
