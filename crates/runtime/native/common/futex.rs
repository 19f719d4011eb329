//! Sleeping on a word. These leave `errno` alone, so a signal handler may use them.

use core::arch::asm;
use core::sync::atomic::{AtomicU32, Ordering};

use super::sys::Timespec;

const SYS_FUTEX: usize = 202;
const WAIT_PRIVATE: usize = 128;
const WAKE_PRIVATE: usize = 129;

const SPINS: usize = 128;

pub const FOREVER: u64 = u64::MAX;

fn futex(word: *const AtomicU32, operation: usize, value: u32, timeout: Option<&Timespec>) {
    // SAFETY: the kernel only reads the word and the timeout, and refuses a bad address.
    unsafe {
        asm!(
            "syscall",
            inlateout("rax") SYS_FUTEX => _,
            in("rdi") word,
            in("rsi") operation,
            in("rdx") u64::from(value),
            in("r10") timeout.map_or(core::ptr::null(), core::ptr::from_ref),
            out("rcx") _,
            out("r11") _,
            options(nostack),
        );
    }
}

/// Sleeps while the word holds `expected`. It may return early.
pub fn wait(word: &AtomicU32, expected: u32, nanoseconds: u64) {
    let timeout =
        Timespec { seconds: nanoseconds / 1_000_000_000, nanoseconds: nanoseconds % 1_000_000_000 };
    futex(word, WAIT_PRIVATE, expected, (nanoseconds != FOREVER).then_some(&timeout));
}

/// The word may have been freed meanwhile; only its address is used.
#[unsafe(export_name = "riddle_futex_wake")]
pub extern "C" fn wake(word: *const AtomicU32, count: i32) {
    futex(word, WAKE_PRIVATE, count as u32, None);
}

#[unsafe(no_mangle)]
pub extern "C" fn riddle_futex_wait(word: &AtomicU32, expected: u32, nanoseconds: u64) {
    crate::memory::blocking(|| wait(word, expected, nanoseconds));
}

#[unsafe(no_mangle)]
pub extern "C" fn riddle_spin_while(word: &AtomicU32, value: u32) -> u32 {
    for _ in 0..SPINS {
        match word.load(Ordering::Acquire) {
            now if now == value => core::hint::spin_loop(),
            now => return now,
        }
    }
    value
}
