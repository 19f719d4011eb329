//! The encoding of small objects' layouts, which the compiler and the collector share.

const WORD: usize = 8;
const MIN_WORDS: usize = 2;
const MAX_WORDS: usize = 8;
const FROZEN: usize = 2 << MAX_WORDS;

/// The size of a small object, its pointer words and whether it is frozen, as one index into each
/// thread's table of free runs. `rgc.h` gives the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Shape(usize);

impl Shape {
    /// One more than the largest index.
    pub const COUNT: usize = 2 * FROZEN;

    /// The shape of an object with pointers at the byte offsets `pointers`, or in any word if that
    /// is `None`, unless the object is too large to have one. Offsets of no whole word are ignored.
    pub fn of(size: usize, align: usize, pointers: Option<&[u32]>, frozen: bool) -> Option<Self> {
        // Objects lie end to end from the start of a page, so their size gives their alignment.
        let words = size.max(MIN_WORDS * WORD).checked_next_multiple_of(align.max(WORD))? / WORD;
        if words > MAX_WORDS {
            return None;
        }
        let mask = pointers.map_or((1 << words) - 1, |offsets| {
            let offsets = offsets.iter().map(|&offset| offset as usize);
            let whole_words = offsets.filter(|offset| offset % WORD == 0 && offset / WORD < words);
            whole_words.fold(0, |mask, offset| mask | 1 << (offset / WORD))
        });
        let frozen = if frozen || mask == 0 { FROZEN } else { 0 };
        Some(Self(frozen | 1 << words | mask))
    }

    /// The argument of `rgc_alloc_small`.
    pub fn index(self) -> usize {
        self.0 % Self::COUNT
    }

    /// The bytes that one object takes.
    pub fn size(self) -> usize {
        self.words() * WORD
    }

    /// A bit for each word that may be a pointer.
    pub fn pointers(self) -> u8 {
        (self.0 & ((1 << self.words()) - 1)) as u8
    }

    /// Whether only the function that allocates an object writes pointers into it.
    pub fn is_frozen(self) -> bool {
        self.0 & FROZEN != 0
    }

    fn words(self) -> usize {
        ((self.0 % FROZEN) | 1).ilog2() as usize
    }
}
