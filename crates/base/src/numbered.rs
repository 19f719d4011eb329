//! A map from small numbers to entries, which only grows and takes no lock.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

const PAGE: usize = 256;

/// Neighbouring numbers share a cache line, which in a hash table they would not.
pub(crate) struct Numbered<T> {
    entries: boxcar::Vec<T>,
    /// For each number, zero or the position of its entry counted from one.
    pages: boxcar::Vec<OnceLock<Box<[AtomicU32; PAGE]>>>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self { entries: boxcar::Vec::new(), pages: boxcar::Vec::new() }
    }
}

impl<T> Numbered<T> {
    #[inline]
    pub fn get_or_insert(&self, number: u32, create: impl FnOnce() -> T) -> &T {
        let number = number as usize;
        let page = self.pages.get(number / PAGE).and_then(OnceLock::get);
        match page.map_or(0, |page| page[number % PAGE].load(Ordering::Acquire)) {
            0 => self.insert(number, create()),
            count => &self.entries[count as usize - 1],
        }
    }

    /// If another thread is first, `entry` stays unused.
    #[inline(never)]
    fn insert(&self, number: usize, entry: T) -> &T {
        let page = loop {
            match self.pages.get(number / PAGE) {
                Some(page) => break page,
                // The page may have been claimed by a thread that has yet to fill it.
                None if number / PAGE < self.pages.count() => std::thread::yield_now(),
                None => _ = self.pages.push(OnceLock::new()),
            }
        };
        let page = page.get_or_init(|| Box::new([const { AtomicU32::new(0) }; PAGE]));
        let own = self.entries.push(entry) as u32 + 1;
        let first =
            page[number % PAGE].compare_exchange(0, own, Ordering::AcqRel, Ordering::Acquire);
        &self.entries[first.err().unwrap_or(own) as usize - 1]
    }
}
