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

/// The first stretch of set bits in `within`.
#[inline]
pub fn next_run(within: Range<usize>, word: impl Fn(usize) -> u64) -> Option<Range<usize>> {
    let start = next_set(within.clone(), &word);
    (start < within.end).then(|| start..next_set(start..within.end, |index| !word(index)))
}

/// Every stretch of set bits in `within`.
pub fn runs(
    mut within: Range<usize>,
    word: impl Fn(usize) -> u64,
) -> impl Iterator<Item = Range<usize>> {
    core::iter::from_fn(move || {
        next_run(within.clone(), &word).inspect(|run| within.start = run.end)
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
