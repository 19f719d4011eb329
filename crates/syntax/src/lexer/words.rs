//! Scans words and indentation eight bytes at a time, and tells keywords from names.

use crate::TokenKind;

const CHUNK: usize = size_of::<u64>();
/// Multiplied by a byte, gives that byte eight times.
const EACH: u64 = u64::MAX / 0xff;
const HIGH_BITS: u64 = EACH * 0x80;

/// The bytes from `pos` on, the first in the lowest place, with zeros past the end.
#[inline]
const fn chunk_at(bytes: &[u8], pos: usize) -> u64 {
    let rest = bytes.split_at(pos).1;
    if let Some(chunk) = rest.first_chunk() {
        return u64::from_le_bytes(*chunk);
    }
    let mut padded = [0; CHUNK];
    padded.split_at_mut(rest.len()).0.copy_from_slice(rest);
    u64::from_le_bytes(padded)
}

/// How many of a chunk's bytes come before the first that is not zero.
#[inline]
fn leading_zero_bytes(chunk: u64) -> usize {
    (chunk.trailing_zeros() / u8::BITS) as usize
}

/// The position after the spaces at `pos`.
#[inline]
pub(super) fn skip_spaces(bytes: &[u8], mut pos: usize) -> usize {
    loop {
        let count = leading_zero_bytes(chunk_at(bytes, pos) ^ (EACH * u64::from(b' ')));
        pos += count;
        if count < CHUNK {
            return pos;
        }
    }
}

/// How many ASCII letters, digits and underscores a chunk starts with.
#[inline]
fn word_bytes(chunk: u64) -> usize {
    // With the high bits clear no sum carries into the next byte, and each sets the high bit of
    // exactly the bytes that have reached its bound.
    let within = |bytes: u64, low: u8, high: u8| {
        (bytes + EACH * u64::from(0x80 - low)) & !(bytes + EACH * u64::from(0x7f - high))
    };
    let ascii = chunk & !HIGH_BITS;
    let letters = within(ascii | (EACH * 0x20), b'a', b'z');
    let word = letters | within(ascii, b'0', b'9') | within(ascii, b'_', b'_');
    leading_zero_bytes((!word | chunk) & HIGH_BITS)
}

/// The kind and the end of the run of ASCII word characters at `start`.
#[inline]
pub(super) fn ascii_word(bytes: &[u8], start: usize) -> (TokenKind, usize) {
    let first = chunk_at(bytes, start);
    let mut count = word_bytes(first);
    if count < CHUNK {
        return (KEYWORDS.find(first & ((1 << (8 * count)) - 1)), start + count);
    }
    let mut end = start + count;
    while count == CHUNK {
        count = word_bytes(chunk_at(bytes, end));
        end += count;
    }
    (if end - start == CHUNK { KEYWORDS.find(first) } else { TokenKind::Ident }, end)
}

/// A perfect hash table of the keywords, each of which fits in one chunk.
struct Keywords {
    multiplier: u64,
    slots: [(u64, TokenKind); 256],
}

static KEYWORDS: Keywords = {
    let mut multiplier: u64 = 1;
    loop {
        multiplier = multiplier.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        if let Some(table) = Keywords::with(multiplier) {
            break table;
        }
    }
};

impl Keywords {
    /// `None` if two keywords would share a slot.
    const fn with(multiplier: u64) -> Option<Self> {
        let mut table = Self { multiplier, slots: [(0, TokenKind::Ident); 256] };
        let mut index = 0;
        while index < TokenKind::KEYWORDS.len() {
            assert!(TokenKind::KEYWORDS[index].len() <= CHUNK);
            let word = chunk_at(TokenKind::KEYWORDS[index].as_bytes(), 0);
            let slot = table.slot(word);
            if table.slots[slot].0 != 0 {
                return None;
            }
            table.slots[slot] = (word, TokenKind::KEYWORD_KINDS[index]);
            index += 1;
        }
        Some(table)
    }

    #[inline]
    const fn slot(&self, word: u64) -> usize {
        (word.wrapping_mul(self.multiplier) >> 56) as usize
    }

    #[inline]
    fn find(&self, word: u64) -> TokenKind {
        let (keyword, kind) = self.slots[self.slot(word)];
        if keyword == word { kind } else { TokenKind::Ident }
    }
}
