//! A mutex that spins briefly and then sleeps.

use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::common::futex;

const FREE: u32 = 0;
const HELD: u32 = 1;
const AWAITED: u32 = 2;

pub struct Lock<T> {
    state: AtomicU32,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only through the one guard, and the runtime's data is tied to no
// thread.
unsafe impl<T> Sync for Lock<T> {}

pub struct Guard<'a, T>(&'a Lock<T>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { state: AtomicU32::new(FREE), value: UnsafeCell::new(value) }
    }

    #[inline]
    pub fn lock(&self) -> Guard<'_, T> {
        if !try_acquire(&self.state) {
            acquire(&self.state);
        }
        Guard(self)
    }
}

fn try_acquire(state: &AtomicU32) -> bool {
    state.compare_exchange(FREE, HELD, Acquire, Relaxed).is_ok()
}

#[cold]
fn acquire(state: &AtomicU32) {
    if futex::riddle_spin_while(state, HELD) == FREE && try_acquire(state) {
        return;
    }
    while state.swap(AWAITED, Acquire) != FREE {
        futex::riddle_futex_wait(state, AWAITED, futex::FOREVER);
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if self.0.state.swap(FREE, Release) == AWAITED {
            futex::wake(&self.0.state, 1);
        }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this guard holds the lock.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard holds the lock.
        unsafe { &mut *self.0.value.get() }
    }
}
