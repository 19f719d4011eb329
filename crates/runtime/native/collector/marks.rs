//! The state of each object in a page.
//!
//! A state is a byte and not a bit, so that threads can mark at the same time with plain stores.
//! Two of them may then both scan an object, which is harmless and rare.

use core::arch::x86_64::{__m128i, _mm_cmpeq_epi8, _mm_movemask_epi8, _mm_set1_epi8};
use core::cell::Cell;

use super::bits;

/// How many states [`Marks::find`] compares at once.
pub const CHUNK: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum State {
    /// New or garbage. In a run page, also free.
    Unmarked = 0,
    Marked,
    /// A slot that is neither allocated nor in a thread's cache.
    Vacant,
}

/// The states of one page's objects.
#[derive(Clone, Copy)]
pub struct Marks(&'static [Cell<State>]);

impl Marks {
    /// # Safety
    /// `first` is aligned to a chunk, and starts enough whole chunks for `len` states.
    #[inline(always)]
    pub unsafe fn new(first: usize, len: usize) -> Self {
        // SAFETY: the caller's promise. Tables hold only states, and are never unmapped.
        Self(unsafe { core::slice::from_raw_parts(first as *const Cell<State>, len) })
    }

    #[inline(always)]
    pub fn get(self, position: usize) -> State {
        self.0[position].get()
    }

    #[inline(always)]
    pub fn set(self, position: usize, state: State) {
        self.0[position].set(state);
    }

    pub fn fill(self, state: State) {
        self.0.iter().for_each(|it| it.set(state));
    }

    #[inline(always)]
    pub fn replace(self, old: State, new: State) {
        self.0.iter().for_each(|it| it.update(|state| if state == old { new } else { state }));
    }

    pub fn chunks(self) -> usize {
        self.0.len().div_ceil(CHUNK)
    }

    /// A bit for each object of a chunk that is in this state.
    #[inline(always)]
    pub fn find(self, state: State, chunk: usize) -> u64 {
        let rest = &self.0[chunk * CHUNK..];
        assert!(!rest.is_empty());
        let quarters = rest.as_ptr().cast::<__m128i>();
        // SAFETY: the four aligned loads stay inside the chunk, and every x86-64 has SSE2. They are
        // volatile because another marker may be setting a state.
        let quarter = |index: usize| unsafe {
            let equal =
                _mm_cmpeq_epi8(quarters.add(index).read_volatile(), _mm_set1_epi8(state as i8));
            u64::from(_mm_movemask_epi8(equal) as u16) << (16 * index)
        };
        let beyond = CHUNK.saturating_sub(rest.len());
        (quarter(0) | quarter(1) | quarter(2) | quarter(3)) & u64::MAX >> beyond
    }

    pub fn count(self, state: State) -> usize {
        (0..self.chunks()).map(|chunk| self.find(state, chunk).count_ones() as usize).sum()
    }

    /// Visits the position of each object in this state.
    #[inline(always)]
    pub fn for_each(self, state: State, mut visit: impl FnMut(usize)) {
        for chunk in 0..self.chunks() {
            bits::ones(self.find(state, chunk)).for_each(|bit| visit(chunk * CHUNK + bit));
        }
    }
}
