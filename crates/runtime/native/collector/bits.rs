//! Searches in bitmaps, which are given as a function from a word's index to the word.

use core::ops::Range;

/// The first set bit in `within`, or its end.
#[inline]
pub fn next_set(within: Range<usize>, word: impl Fn(usize) -> u64) -> usize {
    let mut at = within.start;
    while at < within.end {
        let rest = word(at / 64) >> (at % 64);
        if rest != 0 {
            return within.end.min(at + rest.trailing_zeros() as usize);
        }
        at = (at / 64 + 1) * 64;
    }
    within.end
}

/// Where `len` set bits in a row first start in these words, taking all later bits to be set. It
/// costs the same for each word, however many short stretches it has.
#[inline]
pub fn first_fit(words: Range<usize>, len: usize, word: impl Fn(usize) -> u64) -> usize {
    // The set bits that end the words so far.
    let mut carried = 0;
    for index in words.clone() {
        let bits = word(index);
        if carried + bits.trailing_ones() as usize >= len {
            return index * 64 - carried;
        }
        // The bits that start a stretch of `covered`, which doubles at each step.
        let (mut starts, mut covered) = (bits, 1);
        while covered < len && starts != 0 {
            let step = covered.min(len - covered);
            (starts, covered) = (starts & starts.unbounded_shr(step as u32), covered + step);
        }
        if starts != 0 {
            return index * 64 + starts.trailing_zeros() as usize;
        }
        carried = bits.leading_ones() as usize + if bits == !0 { carried } else { 0 };
    }
    words.end * 64 - carried
}

/// Every stretch of set bits in `within`.
pub fn runs(
    mut within: Range<usize>,
    word: impl Fn(usize) -> u64,
) -> impl Iterator<Item = Range<usize>> {
    core::iter::from_fn(move || {
        let start = next_set(within.clone(), &word);
        within.start = next_set(start..within.end, |index| !word(index));
        (start < within.end).then_some(start..within.start)
    })
}

/// The positions of a word's set bits.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = core::num::NonZero::new(word)?.trailing_zeros();
        word &= word - 1;
        Some(lowest as usize)
    })
}
