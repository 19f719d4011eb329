//! A growable array that maps its own memory, since a stopped thread may hold `malloc`'s lock.

use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use crate::common::{fatal, sys};

const FIRST_BYTES: usize = 32 << 10;

/// It keeps its memory for as long as the process lives. No collection scans it.
pub struct List<T> {
    items: NonNull<T>,
    len: usize,
    capacity: usize,
}

impl<T: Copy> List<T> {
    pub const fn new() -> Self {
        Self { items: NonNull::dangling(), len: 0, capacity: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        if self.len == self.capacity {
            (self.items, self.capacity) = Self::grown(self.items, self.capacity);
        }
        // SAFETY: there is room at `len`.
        unsafe { self.items.add(self.len).write(item) };
        self.len += 1;
    }

    /// Pushes each item that `judge` makes and accepts, with no branch on its verdict.
    ///
    /// # Safety
    /// There are at most `most` sources.
    #[inline(always)]
    pub unsafe fn extend_where<S>(
        &mut self,
        most: usize,
        sources: impl Iterator<Item = S>,
        mut judge: impl FnMut(S) -> (T, bool),
    ) {
        while self.capacity - self.len < most {
            (self.items, self.capacity) = Self::grown(self.items, self.capacity);
        }
        let (items, mut len) = (self.items, self.len);
        for source in sources {
            let (item, accepted) = judge(source);
            // SAFETY: there is room for an item from every source.
            unsafe { items.add(len).write(item) };
            len += usize::from(accepted);
        }
        self.len = len;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        // SAFETY: this item was pushed.
        Some(unsafe { self.items.add(self.len).read() })
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Takes no `self`, so that a list in a hot loop can stay in registers.
    #[cold]
    fn grown(items: NonNull<T>, capacity: usize) -> (NonNull<T>, usize) {
        let old = capacity * size_of::<T>();
        let new = FIRST_BYTES.max(old * 2);
        let address = match old {
            0 => sys::map(0, new).unwrap_or(sys::MAP_FAILED),
            // SAFETY: the list owns this mapping, and nothing borrows from it.
            _ => unsafe { sys::mremap(items.as_ptr() as usize, old, new, sys::MREMAP_MAYMOVE) },
        };
        match NonNull::new(address as *mut T) {
            Some(items) if address != sys::MAP_FAILED => (items, new / size_of::<T>()),
            _ => fatal::out_of_memory(new),
        }
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the first `len` items were pushed.
        unsafe { core::slice::from_raw_parts(self.items.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the first `len` items were pushed.
        unsafe { core::slice::from_raw_parts_mut(self.items.as_ptr(), self.len) }
    }
}
