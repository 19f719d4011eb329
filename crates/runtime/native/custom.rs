//! Memory from a program's own `rgc_*` functions.

use core::arch::asm;
use core::sync::atomic::{AtomicBool, Ordering};

use crate::common::{ZEROED, fatal};
use crate::lock::Lock;

pub use crate::pins::{riddle_pin, riddle_unpin};
pub use crate::plain_buffers::{riddle_buffer_alloc, riddle_buffer_free, riddle_buffer_realloc};

/// The buffer flag `RIDDLE_POINTERS`.
pub const POINTERS: usize = 1;
static NO_POINTERS: u32 = 0;

/// `struct rgc_stats`.
type Stats = [u64; 5];

unsafe extern "C" {
    fn rgc_init(stack_bottom: *mut u8);
    fn rgc_alloc(size: usize, descriptor: *const u32) -> *mut u8;
    fn rgc_realloc(ptr: *mut u8, size: usize) -> *mut u8;
    fn rgc_free(ptr: *mut u8);
    safe fn rgc_collect();
}

/// The function of this name and type, if the runtime defines it.
macro_rules! optional {
    ($name:literal as $type:ty) => {
        // SAFETY: the linker fills the table entry with zero, or with the address of the function
        // that `rgc.h` declares.
        unsafe {
            let address: usize;
            asm!(
                concat!(".weak ", $name),
                concat!("mov {}, qword ptr [rip + ", $name, "@GOTPCREL]"),
                out(reg) address,
                options(pure, nomem, nostack),
            );
            core::mem::transmute::<usize, Option<$type>>(address)
        }
    };
}

/// Set once there are threads that the runtime does not know about.
static TAKE_TURNS: AtomicBool = AtomicBool::new(false);

fn in_turn<T>(call: impl FnOnce() -> T) -> T {
    static TURN: Lock<()> = Lock::new(());
    let _turn = TAKE_TURNS.load(Ordering::Relaxed).then(|| TURN.lock());
    call()
}

fn checked(block: *mut u8, size: usize, flags: usize) -> *mut u8 {
    if block.is_null() { fatal::refuse(size, flags) } else { block }
}

pub fn allocate(size: usize, flags: usize) -> *mut u8 {
    let descriptor = if flags & POINTERS == 0 { &raw const NO_POINTERS } else { core::ptr::null() };
    // SAFETY: both descriptors are valid for any size, and the block has `size` bytes.
    unsafe {
        let block = checked(in_turn(|| rgc_alloc(size, descriptor)), size, flags);
        if flags & ZEROED != 0 && !block.is_null() {
            block.write_bytes(0, size);
        }
        block
    }
}

/// # Safety
/// `ptr` came from [`allocate`], and is not used again unless the result is null.
pub unsafe fn reallocate(ptr: *mut u8, size: usize, flags: usize) -> *mut u8 {
    // SAFETY: the caller gives up a block from `allocate`.
    checked(in_turn(|| unsafe { rgc_realloc(ptr, size) }), size, flags)
}

/// # Safety
/// `ptr` came from [`allocate`], and is not used again.
pub unsafe fn free(ptr: *mut u8) {
    // SAFETY: the caller gives up a block from `allocate`.
    in_turn(|| unsafe { rgc_free(ptr) });
}

/// # Safety
/// `descriptor` is null, or a descriptor that lasts as long as the program.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgc_alloc_object(
    size: usize,
    align: usize,
    descriptor: *const u32,
    _frozen: usize,
) -> *mut u8 {
    if align > 16 {
        // Aligning the object moves it within its block, away from the descriptor's offsets.
        return riddle_buffer_alloc(size, align, POINTERS);
    }
    // SAFETY: the caller's promise.
    checked(in_turn(|| unsafe { rgc_alloc(size, descriptor) }), size, 0)
}

#[unsafe(no_mangle)]
pub extern "C" fn rgc_request_collection() {
    in_turn(|| rgc_collect());
}

#[unsafe(no_mangle)]
pub extern "C" fn rgc_read_stats(stats: &mut Stats) {
    *stats = Stats::default();
    if let Some(read) = optional!("rgc_stats" as extern "C" fn(&mut Stats)) {
        in_turn(|| read(stats));
    }
}

/// # Safety
/// As for `riddle_start`.
pub unsafe fn start(stack_bottom: *mut u8) {
    // SAFETY: nothing has been allocated yet.
    unsafe { rgc_init(stack_bottom) }
}

fn thread_start_hook() -> Option<extern "C" fn(*mut u8)> {
    optional!("rgc_thread_start" as extern "C" fn(*mut u8))
}

pub fn before_spawn() {
    TAKE_TURNS.store(thread_start_hook().is_none(), Ordering::Relaxed);
}

pub unsafe fn thread_start(stack_bottom: *mut u8) {
    if let Some(hook) = thread_start_hook() {
        hook(stack_bottom);
    }
}

pub unsafe fn thread_end() {
    if let Some(hook) = optional!("rgc_thread_end" as extern "C" fn()) {
        hook();
    }
}

pub fn blocking(wait: impl FnOnce()) {
    wait();
}
