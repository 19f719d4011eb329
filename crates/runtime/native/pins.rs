//! Pinned objects, as a counted hash set.
//!
//! The table is an ordinary buffer that a static points at, so any collector finds what it holds.

use crate::common::ZEROED;
use crate::lock::Lock;
use crate::memory::{POINTERS, riddle_buffer_alloc, riddle_buffer_free};

const MIN_CAPACITY: usize = 64;

#[derive(Clone, Copy, Default)]
struct Pin {
    /// Zero in an empty entry.
    address: usize,
    count: usize,
}

/// Linear probing, at most half full. The capacity is zero or a power of two.
struct Table {
    entries: &'static mut [Pin],
    len: usize,
}

static PINS: Lock<Table> = Lock::new(Table { entries: &mut [], len: 0 });

impl Table {
    fn home(&self, address: usize) -> usize {
        (address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) & (self.entries.len() - 1)
    }

    fn after(&self, index: usize) -> usize {
        (index + 1) & (self.entries.len() - 1)
    }

    /// The entry for `address`, or the empty one where it belongs.
    fn find(&self, address: usize) -> usize {
        let mut index = self.home(address);
        while ![0, address].contains(&self.entries[index].address) {
            index = self.after(index);
        }
        index
    }

    fn resize(&mut self, capacity: usize) {
        let (size, align) = (capacity * size_of::<Pin>(), align_of::<Pin>());
        let buffer = riddle_buffer_alloc(size, align, POINTERS | ZEROED);
        // SAFETY: the buffer is new, and zeros are empty entries.
        let new = unsafe { core::slice::from_raw_parts_mut(buffer.cast(), capacity) };
        let old = core::mem::replace(&mut self.entries, new);
        for pin in old.iter().filter(|pin| pin.address != 0) {
            self.entries[self.find(pin.address)] = *pin;
        }
        if !old.is_empty() {
            // SAFETY: an earlier call allocated this table, and nothing refers to it now.
            unsafe { riddle_buffer_free(old.as_mut_ptr().cast(), size_of_val(old), align) };
        }
    }

    /// Empties an entry, and moves back those that probed past it.
    fn remove(&mut self, mut hole: usize) {
        let mask = self.entries.len() - 1;
        let mut index = self.after(hole);
        while self.entries[index].address != 0 {
            let probed = index.wrapping_sub(self.home(self.entries[index].address)) & mask;
            if probed >= index.wrapping_sub(hole) & mask {
                self.entries[hole] = self.entries[index];
                hole = index;
            }
            index = self.after(index);
        }
        self.entries[hole] = Pin::default();
        self.len -= 1;
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn riddle_pin(ptr: *const u8) {
    if ptr.is_null() {
        return;
    }
    let table = &mut *PINS.lock();
    if table.len >= table.entries.len() / 2 {
        table.resize(MIN_CAPACITY.max(table.entries.len() * 2));
    }
    let index = table.find(ptr as usize);
    let count = table.entries[index].count;
    table.entries[index] = Pin { address: ptr as usize, count: count + 1 };
    table.len += usize::from(count == 0);
}

#[unsafe(no_mangle)]
pub extern "C" fn riddle_unpin(ptr: *const u8) {
    let table = &mut *PINS.lock();
    if table.len == 0 {
        return;
    }
    let index = table.find(ptr as usize);
    match table.entries[index].count {
        0 => {}
        1 => table.remove(index),
        _ => table.entries[index].count -= 1,
    }
    if table.entries.len() > MIN_CAPACITY.max(table.len * 16) {
        table.resize(table.entries.len() / 2);
    }
}
