//! Stops and restarts the other threads.
//!
//! A running thread is stopped by a signal, which leaves its registers on its stack. One that is
//! asleep in [`blocking`] has saved them already, and is only kept from leaving.

use core::arch::asm;
use core::cell::Cell;
use core::ffi::c_int;
use core::ops::Range;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, compiler_fence};

use super::mutator::Mutator;
use crate::common::futex::{self, FOREVER};
use crate::common::sys::{self, SignalContext, SignalInfo};

/// Debuggers pass this signal on without stopping, and programs rarely have a use for it.
const STOP: c_int = sys::SIGURG;

const RUNNING: u32 = 0;
const ASLEEP: u32 = 1;
/// Asleep, and counted as stopped by a collection.
const HELD: u32 = 2;
/// Held, and woken since, so waiting for the collection to end.
const HELD_AWAKE: u32 = 3;

/// How long to poll, in nanoseconds, before sleeping. Most pauses are shorter than a sleep's cost.
const PATIENCE: u64 = 20_000;

/// Signalled threads that have not stopped yet.
static AWAITED: AtomicU32 = AtomicU32::new(0);
/// Counts restarts.
static EPOCH: AtomicU32 = AtomicU32::new(0);

pub struct Status {
    thread: Cell<usize>,
    stack_bottom: Cell<usize>,
    /// Where the live stack ends, while the thread is asleep or stopped.
    stack_top: AtomicUsize,
    /// The registers at the instruction that a signal interrupted.
    interrupted: Cell<Option<&'static [usize; 15]>>,
    state: AtomicU32,
    stop_requested: AtomicBool,
    deferring: AtomicBool,
}

impl Status {
    /// Called by the thread itself, as it attaches.
    pub fn begin(&self, stack_bottom: usize) {
        self.thread.set(sys::pthread_self());
        self.stack_bottom.set(stack_bottom);
        let mut signals = [0; 16];
        signals[0] = 1 << (STOP - 1);
        sys::pthread_sigmask(sys::SIG_UNBLOCK, &signals, None);
    }

    pub fn stack(&self) -> Range<usize> {
        self.stack_top.load(Relaxed)..self.stack_bottom.get()
    }

    pub fn interrupted_registers(&self) -> &[usize] {
        self.interrupted.get().map_or(&[], |registers| registers)
    }

    #[inline]
    pub fn defer_stops<T>(&self, step: impl FnOnce() -> T) -> T {
        self.deferring.store(true, Relaxed);
        compiler_fence(SeqCst);
        // Concealing the result makes it exist, where a collection can find it, before the end.
        let result = core::hint::black_box(step());
        compiler_fence(SeqCst);
        self.deferring.store(false, Relaxed);
        compiler_fence(SeqCst);
        if self.stop_requested.load(Relaxed) {
            self.stop_if_requested(None);
        }
        result
    }

    #[cold]
    fn stop_if_requested(&self, registers: Option<&'static [usize; 15]>) {
        if !self.stop_requested.swap(false, Acquire) {
            return;
        }
        let outer = self.interrupted.replace(registers);
        self.with_stack_exposed(|| {
            let epoch = EPOCH.load(Relaxed);
            if AWAITED.fetch_sub(1, AcqRel) == 1 {
                futex::wake(&AWAITED, 1);
            }
            wait_while(&EPOCH, |now| now == epoch);
        });
        self.interrupted.set(outer);
    }

    /// Runs `wait` with every pointer that the callers hold inside [`Self::stack`].
    #[inline(never)]
    pub fn with_stack_exposed(&self, wait: impl FnOnce()) {
        let (mut saved, top) = ([0usize; 6], Cell::new(0));
        // SAFETY: this writes the callee-saved registers to `saved`, and the stack pointer to `top`.
        unsafe {
            asm!(
                "mov [rax], rbx",
                "mov [rax + 8], rbp",
                "mov [rax + 16], r12",
                "mov [rax + 24], r13",
                "mov [rax + 32], r14",
                "mov [rax + 40], r15",
                "mov [rcx], rsp",
                in("rax") &raw mut saved,
                in("rcx") top.as_ptr(),
                // With `nostack`, `saved` could lie in the red zone, below the stack pointer.
                options(preserves_flags),
            );
        }
        // A signal may stop a thread that is already asleep.
        let outer = self.stack_top.load(Relaxed);
        self.stack_top.store(top.get(), Relaxed);
        wait();
        self.stack_top.store(outer, Relaxed);
        core::hint::black_box(&saved);
    }
}

fn wait_while(word: &AtomicU32, waiting: impl Fn(u32) -> bool) {
    let start = sys::monotonic_nanoseconds();
    loop {
        let now = word.load(Acquire);
        if !waiting(now) {
            return;
        } else if sys::monotonic_nanoseconds() - start < PATIENCE {
            core::hint::spin_loop();
        } else {
            futex::wait(word, now, FOREVER);
        }
    }
}

/// Runs `wait`, which touches no managed memory, without a collection having to interrupt it.
pub fn blocking(wait: impl FnOnce()) {
    let Some(Mutator { status, .. }) = Mutator::attached() else { return wait() };
    status.with_stack_exposed(|| {
        status.state.store(ASLEEP, Release);
        wait();
        while status.state.compare_exchange(ASLEEP, RUNNING, Acquire, Relaxed).is_err() {
            if status.state.compare_exchange(HELD, HELD_AWAKE, Relaxed, Relaxed) != Err(ASLEEP) {
                futex::wait(&status.state, HELD_AWAKE, FOREVER);
            }
        }
    });
}

pub fn install_handler() {
    extern "C" fn on_signal(_: c_int, _: &SignalInfo, context: &SignalContext) {
        if let Some(Mutator { status, .. }) = Mutator::attached()
            && !status.deferring.load(Relaxed)
        {
            // SAFETY: the reference is dropped before this handler returns.
            status.stop_if_requested(Some(unsafe { &*core::ptr::from_ref(&context.registers) }));
        }
    }
    sys::handle_signal(STOP, sys::SA_RESTART, on_signal);
}

/// Runs `pause` while every mutator but the caller's is stopped. The caller holds the heap's lock.
pub fn stopped(mutators: &[&'static Mutator], pause: impl FnOnce()) {
    let own = Mutator::current();
    let others = || mutators.iter().filter(|&&it| !core::ptr::eq(it, own)).map(|it| &it.status);
    let mut signalled = false;
    for status in others() {
        if status.state.compare_exchange(ASLEEP, HELD, Acquire, Relaxed).is_err() {
            signalled = true;
            AWAITED.fetch_add(1, Relaxed);
            status.stop_requested.store(true, Release);
            // SAFETY: a thread detaches, under the heap's lock, before it ends.
            if unsafe { sys::pthread_kill(status.thread.get(), STOP) } != 0 {
                // Only the forking thread lives on in a child process.
                status.stack_top.store(status.stack_bottom.get(), Relaxed);
                AWAITED.fetch_sub(1, Relaxed);
            }
        }
    }
    wait_while(&AWAITED, |count| count != 0);
    own.status.with_stack_exposed(pause);
    for status in others().filter(|status| status.state.load(Relaxed) >= HELD) {
        if status.state.swap(ASLEEP, Release) == HELD_AWAKE {
            futex::wake(&status.state, 1);
        }
    }
    if signalled {
        EPOCH.fetch_add(1, Release);
        futex::wake(&EPOCH, i32::MAX);
    }
}
