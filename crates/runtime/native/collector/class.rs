//! The classes of slots: a size, and how the marker reads what is inside.

pub const MIN_ALIGN: usize = 16;
/// Anything larger takes whole pages.
pub const MAX_SLOT: usize = 16 << 10;
/// Sizes go up in steps of 16 to here, and then in four steps to each doubling.
const LINEAR_LIMIT: usize = 128;
const LINEAR_SIZES: usize = LINEAR_LIMIT / MIN_ALIGN;
const SIZES: usize = LINEAR_SIZES + 4 * (MAX_SLOT / LINEAR_LIMIT).ilog2() as usize;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Contents {
    /// No pointers.
    Plain,
    /// Any word may be a pointer.
    Pointers,
    /// A descriptor says which words may be. A slot keeps its address in its last word.
    Described,
    /// Described, and written only by the function that allocated it.
    Frozen,
}

impl Contents {
    const ALL: [Self; 4] = [Self::Plain, Self::Pointers, Self::Described, Self::Frozen];

    /// Whether an old object may come to point at a new one.
    pub fn is_mutable(self) -> bool {
        matches!(self, Self::Pointers | Self::Described)
    }

    /// The bytes at the end of a slot that hold its descriptor.
    #[inline(always)]
    pub fn trailer(self) -> usize {
        if matches!(self, Self::Described | Self::Frozen) { size_of::<usize>() } else { 0 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Class(pub usize);

impl Class {
    pub const COUNT: usize = SIZES * Contents::ALL.len();

    /// The smallest class that holds `size` bytes, which is not zero, with this alignment.
    #[inline(always)]
    pub fn of(size: usize, align: usize, contents: Contents) -> Option<Self> {
        let mut size = size.saturating_add(contents.trailer());
        if align > MIN_ALIGN {
            // Slots lie end to end from the start of a page.
            size = size.max(align).checked_next_power_of_two()?;
        }
        let last = size.wrapping_sub(1);
        let step = if last < LINEAR_LIMIT {
            last / MIN_ALIGN
        } else if last < MAX_SLOT {
            let log = last.ilog2() as usize;
            LINEAR_SIZES + 4 * (log - LINEAR_LIMIT.ilog2() as usize) + (last >> (log - 2)) % 4
        } else {
            return None;
        };
        Some(Self(step * Contents::ALL.len() + contents as usize))
    }

    pub fn size(self) -> usize {
        let step = self.0 / Contents::ALL.len();
        match step.checked_sub(LINEAR_SIZES) {
            None => (step + 1) * MIN_ALIGN,
            Some(step) => (LINEAR_LIMIT << (step / 4)) / 4 * (5 + step % 4),
        }
    }

    pub fn contents(self) -> Contents {
        Contents::ALL[self.0 % Contents::ALL.len()]
    }
}
