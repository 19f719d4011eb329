//! Each thread's own state, and how a thread joins and leaves the heap.

use core::arch::{asm, global_asm};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::heap::HEAP;
use super::runs::{Run, Runs};
use super::shape::Shape;
use super::slots::Caches;
use super::world::{self, Status};
use crate::common::{fatal, sys};

// Stable Rust has no thread-local storage without `std`. `rgc_runs` starts at a table of empty
// runs, so that compiled code on a thread that is not attached yet takes the slow path.
global_asm!(
    ".pushsection .tdata, \"awT\", @progbits",
    ".balign 8",
    ".globl rgc_runs",
    ".type rgc_runs, @object",
    ".size rgc_runs, 8",
    "rgc_runs: .quad rgc_no_runs",
    "rgc_mutator: .quad 0",
    ".popsection",
    ".local rgc_no_runs",
    ".comm rgc_no_runs, {size}, 16",
    size = const Shape::COUNT * size_of::<Run>(),
);

/// All zeros is the state of a new thread. Other threads read it only while its owner is stopped.
#[repr(C)]
pub struct Mutator {
    /// First, because `rgc_runs` points at it.
    pub runs: Runs,
    pub status: Status,
    pub caches: Caches,
}

impl Mutator {
    #[inline(always)]
    pub fn attached() -> Option<&'static Self> {
        let mutator: *const Self;
        // SAFETY: this reads the calling thread's variable, which is null or its mutator.
        unsafe {
            asm!(
                "mov {0}, qword ptr [rip + rgc_mutator@GOTTPOFF]",
                "mov {0}, qword ptr fs:[{0}]",
                out(reg) mutator,
                options(pure, readonly, nostack, preserves_flags),
            );
            mutator.as_ref()
        }
    }

    fn set_attached(mutator: Option<&'static Self>) {
        // SAFETY: this writes the calling thread's two variables.
        unsafe {
            asm!(
                "mov {offset}, qword ptr [rip + rgc_mutator@GOTTPOFF]",
                "mov qword ptr fs:[{offset}], {mutator}",
                "lea {empty}, [rip + rgc_no_runs]",
                "test {mutator}, {mutator}",
                "cmovz {mutator}, {empty}",
                "mov {offset}, qword ptr [rip + rgc_runs@GOTTPOFF]",
                "mov qword ptr fs:[{offset}], {mutator}",
                mutator = inout(reg) mutator.map_or(core::ptr::null(), core::ptr::from_ref) => _,
                offset = out(reg) _,
                empty = out(reg) _,
                options(nostack),
            );
        }
    }

    /// Attaches a thread that C started, on its first need.
    #[inline]
    pub fn current() -> &'static Self {
        Self::attached().unwrap_or_else(Self::adopt)
    }

    pub fn attach(stack_bottom: usize) -> &'static Self {
        if let Some(mutator) = Self::attached() {
            return mutator;
        }
        let mut heap = HEAP.lock();
        heap.policy.configure();
        let mutator = heap.retired.pop().unwrap_or_else(|| {
            let size = size_of::<Self>();
            let memory = sys::map(0, size).unwrap_or_else(|| fatal::out_of_memory(size));
            // SAFETY: the memory is zeroed, and never unmapped.
            unsafe { &*(memory as *const Self) }
        });
        mutator.status.begin(stack_bottom);
        heap.mutators.push(mutator);
        if heap.mutators.len() == 2 {
            world::install_handler();
        }
        Self::set_attached(Some(mutator));
        mutator
    }

    pub fn detach() {
        let Some(mutator) = Self::attached() else { return };
        let heap = &mut *HEAP.lock();
        mutator.runs.abandon();
        mutator.caches.empty_into(heap);
        let last = heap.mutators.pop();
        if let Some(place) = heap.mutators.iter_mut().find(|it| core::ptr::eq(**it, mutator)) {
            *place = last.unwrap_or(mutator);
        }
        heap.retired.push(mutator);
        Self::set_attached(None);
    }

    #[cold]
    fn adopt() -> &'static Self {
        /// One more than the key whose destructor detaches a thread, or zero.
        static KEY: AtomicU32 = AtomicU32::new(0);
        extern "C" fn on_exit(_: usize) {
            Mutator::detach();
        }
        let (mut attributes, mut low, mut size) = (sys::ThreadAttributes::default(), 0, 0);
        // SAFETY: the attributes are read only once filled in, and the key only once created.
        unsafe {
            if sys::pthread_getattr_np(sys::pthread_self(), &mut attributes) != 0 {
                fatal::exit(format_args!("fatal runtime error: cannot find this thread's stack"));
            }
            sys::pthread_attr_getstack(&attributes, &mut low, &mut size);
            sys::pthread_attr_destroy(&mut attributes);
            let (_heap, mut key) = (HEAP.lock(), 0);
            if KEY.load(Relaxed) == 0 && sys::pthread_key_create(&mut key, on_exit) == 0 {
                KEY.store(key + 1, Relaxed);
            }
            sys::pthread_setspecific(KEY.load(Relaxed).wrapping_sub(1), 1);
        }
        Self::attach(low + size)
    }

    /// Runs a short step that takes no lock, and that a collection must not see half done.
    #[inline]
    pub fn uninterrupted<T>(&self, step: impl FnOnce() -> T) -> T {
        self.status.defer_stops(step)
    }
}
