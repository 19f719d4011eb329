//! The parts of glibc on x86-64 Linux that the runtime uses.

// Each variant uses a different subset.
#![allow(dead_code)]

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr;

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("the Riddle runtime supports only x86-64 Linux");

pub const SIGSEGV: c_int = 11;
pub const SIGURG: c_int = 23;
pub const SIG_UNBLOCK: c_int = 1;
pub const SIG_SETMASK: c_int = 2;
pub const SA_ONSTACK: c_int = 0x0800_0000;
pub const SA_RESTART: c_int = 0x1000_0000;
pub const SA_RESETHAND: c_int = c_int::MIN;
pub const SS_DISABLE: c_int = 2;
pub const MADV_DONTNEED: c_int = 4;
pub const MADV_HUGEPAGE: c_int = 14;
pub const MADV_POPULATE_WRITE: c_int = 23;
pub const MREMAP_MAYMOVE: c_int = 1;
pub const MAP_FAILED: usize = usize::MAX;
pub const PT_LOAD: u32 = 1;
pub const PF_W: u32 = 2;
const SA_SIGINFO: c_int = 4;
const READ_AND_WRITE: c_int = 3;
const PRIVATE_AND_ANONYMOUS: c_int = 0x22;
const CLOCK_MONOTONIC: c_int = 1;
const CLOCK_THREAD_CPUTIME_ID: c_int = 3;

pub type SignalSet = [u64; 16];
pub type SignalHandler = extern "C" fn(c_int, &SignalInfo, &SignalContext);
pub type ThreadBody = extern "C" fn(*mut c_void) -> *mut c_void;

#[repr(C)]
struct SignalAction {
    handler: SignalHandler,
    mask: SignalSet,
    flags: c_int,
    restorer: usize,
}

/// The start of `siginfo_t`.
#[repr(C)]
pub struct SignalInfo {
    header: [c_int; 4],
    pub fault_address: usize,
}

#[repr(C)]
pub struct SignalStack {
    pub base: *mut u8,
    pub flags: c_int,
    pub size: usize,
}

/// The start of `ucontext_t`.
#[repr(C)]
pub struct SignalContext {
    header: [usize; 2],
    pub stack: SignalStack,
    /// The general-purpose registers but for the stack pointer.
    pub registers: [usize; 15],
    pub stack_pointer: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct ThreadAttributes([u64; 7]);

#[repr(C)]
#[derive(Default)]
pub struct Timespec {
    pub seconds: u64,
    pub nanoseconds: u64,
}

/// The start of `dl_phdr_info`.
#[repr(C)]
struct LoadedObject {
    bias: usize,
    name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

/// `Elf64_Phdr`.
#[repr(C)]
pub struct Segment {
    pub kind: u32,
    pub flags: u32,
    file_offset: u64,
    pub address: usize,
    physical_address: usize,
    file_size: usize,
    pub size: usize,
    align: usize,
}

unsafe extern "C" {
    pub safe fn _exit(status: c_int) -> !;
    pub safe fn abort() -> !;
    pub safe fn getpid() -> c_int;
    pub safe fn sched_yield() -> c_int;
    pub safe fn pthread_self() -> usize;
    pub safe fn malloc(size: usize) -> *mut u8;
    pub safe fn sched_getaffinity(process: c_int, size: usize, set: &mut [u64; 16]) -> c_int;
    pub safe fn pthread_sigmask(how: c_int, set: &SignalSet, old: Option<&mut SignalSet>) -> c_int;
    pub fn realloc(ptr: *mut u8, size: usize) -> *mut u8;
    pub fn free(ptr: *mut u8);
    pub fn write(fd: c_int, bytes: *const u8, len: usize) -> isize;
    pub fn munmap(address: usize, len: usize) -> c_int;
    pub fn mremap(address: usize, old_len: usize, new_len: usize, flags: c_int, ...) -> usize;
    pub fn madvise(address: usize, len: usize, advice: c_int) -> c_int;
    pub fn sigaltstack(stack: &SignalStack, old: *mut SignalStack) -> c_int;
    pub fn pthread_join(thread: usize, result: *mut *mut c_void) -> c_int;
    pub fn pthread_kill(thread: usize, signal: c_int) -> c_int;
    pub fn pthread_attr_init(attributes: &mut ThreadAttributes) -> c_int;
    pub fn pthread_attr_destroy(attributes: &mut ThreadAttributes) -> c_int;
    pub fn pthread_attr_setstacksize(attributes: &mut ThreadAttributes, size: usize) -> c_int;
    pub fn pthread_getattr_np(thread: usize, attributes: &mut ThreadAttributes) -> c_int;
    pub fn pthread_attr_getstack(of: &ThreadAttributes, low: &mut usize, size: &mut usize)
    -> c_int;
    pub fn pthread_key_create(key: &mut u32, destructor: extern "C" fn(usize)) -> c_int;
    pub fn pthread_setspecific(key: u32, value: usize) -> c_int;
    fn pthread_create(
        thread: &mut usize,
        attributes: &ThreadAttributes,
        body: ThreadBody,
        argument: *mut c_void,
    ) -> c_int;
    fn mmap(at: usize, len: usize, access: c_int, flags: c_int, fd: c_int, offset: i64) -> usize;
    fn sigaction(signal: c_int, action: &SignalAction, old: *mut SignalAction) -> c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    safe fn clock_gettime(clock: c_int, time: &mut Timespec) -> c_int;
    fn dl_iterate_phdr(
        visit: extern "C" fn(&LoadedObject, usize, *mut c_void) -> c_int,
        state: *mut c_void,
    ) -> c_int;
}

/// New zeroed memory, at `hint` if that is free and not zero.
pub fn map(hint: usize, len: usize) -> Option<usize> {
    // SAFETY: without `MAP_FIXED`, no existing mapping is replaced.
    let address = unsafe { mmap(hint, len, READ_AND_WRITE, PRIVATE_AND_ANONYMOUS, -1, 0) };
    (address != MAP_FAILED).then_some(address)
}

/// Every other signal waits while the handler runs.
pub fn handle_signal(signal: c_int, flags: c_int, handler: SignalHandler) {
    let action = SignalAction { handler, mask: [!0; 16], flags: flags | SA_SIGINFO, restorer: 0 };
    // SAFETY: the handler has the type that `SA_SIGINFO` calls for.
    unsafe { sigaction(signal, &action, ptr::null_mut()) };
}

/// Gives the `pthread_t`, or an error number.
pub fn spawn(stack_size: usize, body: ThreadBody, argument: *mut c_void) -> Result<usize, c_int> {
    let (mut attributes, mut thread) = (ThreadAttributes::default(), 0);
    // SAFETY: the attributes are initialised before use, and destroyed once.
    let error = unsafe {
        pthread_attr_init(&mut attributes);
        let error = match pthread_attr_setstacksize(&mut attributes, stack_size) {
            0 => pthread_create(&mut thread, &attributes, body, argument),
            error => error,
        };
        pthread_attr_destroy(&mut attributes);
        error
    };
    if error == 0 { Ok(thread) } else { Err(error) }
}

/// The value of an environment variable, unless it is unset, empty or `0`.
pub fn setting(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: `getenv` gives null or a C string, which glibc never frees.
    let value = unsafe { getenv(name.as_ptr()).as_ref().map(|first| CStr::from_ptr(first)) };
    value.map(CStr::to_bytes).filter(|value| !matches!(value, [] | [b'0']))
}

pub fn monotonic_nanoseconds() -> u64 {
    nanoseconds(CLOCK_MONOTONIC)
}

/// The processor time that the calling thread has used.
pub fn thread_nanoseconds() -> u64 {
    nanoseconds(CLOCK_THREAD_CPUTIME_ID)
}

fn nanoseconds(clock: c_int) -> u64 {
    let mut time = Timespec::default();
    clock_gettime(clock, &mut time);
    time.seconds * 1_000_000_000 + time.nanoseconds
}

/// Visits each loaded segment with its load bias, the executable's first. Takes the loader's lock.
pub fn for_each_segment<F: FnMut(usize, &Segment)>(mut visit: F) {
    extern "C" fn each<F: FnMut(usize, &Segment)>(
        object: &LoadedObject,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: `visit` is the closure passed below, and the loader describes its own table.
        let (visit, segments) = unsafe {
            let count = object.segment_count.into();
            (&mut *visit.cast::<F>(), core::slice::from_raw_parts(object.segments, count))
        };
        segments.iter().filter(|it| it.kind == PT_LOAD).for_each(|it| visit(object.bias, it));
        0
    }
    // SAFETY: the closure outlives the call.
    unsafe { dl_iterate_phdr(each::<F>, (&raw mut visit).cast()) };
}
