//! Process-wide interning, shared by every thread and never freed.

use std::hash::{BuildHasher, Hash, Hasher};

use bumpalo::Bump;
use rustc_hash::FxBuildHasher;

use crate::Table;

/// Hands out one `&'static` copy of each distinct slice. Declare it `static`.
pub struct Interner<T: ?Sized + 'static>(Table<&'static T>);

thread_local! {
    static ARENA: &'static Bump = Box::leak(Box::default());
}

/// This thread's arena, whose contents last as long as the process.
pub fn arena() -> &'static Bump {
    ARENA.with(|arena| *arena)
}

/// A quick hash of `value`, the same in every run.
pub fn content_hash<T: Hash + ?Sized>(value: &T) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Like [`content_hash`], but mixed well enough to stand for `value` in symbols and on disk.
pub fn strong_hash<T: Hash + ?Sized>(value: &T) -> u64 {
    let mut hasher = Mixer(0);
    value.hash(&mut hasher);
    hasher.finish()
}

struct Mixer(u64);

impl Hasher for Mixer {
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.write_u64(u64::from_le_bytes(word));
        }
    }

    /// Folds the two halves of a wide product, so that every bit bears on every other.
    #[inline]
    fn write_u64(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        self.0 = (product as u64 ^ (product >> 64) as u64).wrapping_add(self.0.rotate_left(23));
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

impl<T: ?Sized> Default for Interner<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: ?Sized> Interner<T> {
    pub const fn new() -> Self {
        Self(Table::new())
    }
}

impl<T: Copy + Eq + Hash> Interner<[T]> {
    /// The one copy of `items`.
    pub fn intern_slice(&self, items: &[T]) -> &'static [T] {
        if items.is_empty() {
            return &[];
        }
        let copy = || &*arena().alloc_slice_copy(items);
        self.0.get_or_insert(content_hash(items), |known| *known == items, copy)
    }
}

/// Gives a `struct Handle(&'static Data)`, whose data has a `hash` field, equality by address and
/// hashing by content.
#[macro_export]
macro_rules! interned_handle {
    ($handle:ty) => {
        impl PartialEq for $handle {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0)
            }
        }

        impl Eq for $handle {}

        impl std::hash::Hash for $handle {
            #[inline]
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::hash::Hash::hash(&self.0.hash, state);
            }
        }
    };
}
