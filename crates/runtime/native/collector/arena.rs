//! Keeps account of the heap's pages: it hands them out lowest first, and gives unused ones back.

use core::ops::Range;

use super::bits;
use super::list::List;
use super::mapping::{self, Forecast, HugePages};
use super::page::{GROUP, MAX_HEAP, PAGE, Page};

/// The most groups by which page faults are taken ahead of allocation.
const MAX_LEAD: usize = 16;
/// The most bytes that are kept because a program reaches the same peak again and again.
const MAX_REGRET: usize = 64 << 20;

/// A bit for each page, in each set.
#[derive(Clone, Copy, Default)]
struct Group {
    free: u64,
    /// Pages that have been used since the system last zeroed them.
    dirty: u64,
    /// Pages that were given back, and have not been used since.
    returned: u64,
    young: u64,
    mutable: u64,
}

/// The pages that a step of a collection has to visit.
#[derive(Clone, Copy)]
pub enum Set {
    Used,
    /// Those that may hold objects which no collection has seen.
    Young,
    /// Those whose old objects may come to point at new ones.
    Mutable,
}

pub struct Arena {
    /// Zero until the first page is needed. The first page is never used, so this is no root.
    base: usize,
    groups: List<Group>,
    /// No page below this is free.
    lowest_free: usize,
    used: usize,
    dirty: usize,
    /// Pages that were given back only to be needed again.
    regretted: usize,
    huge_pages: HugePages,
}

/// Pages that were just taken.
pub struct Taken {
    pub first: &'static Page,
    /// How many bytes from the start may not be zero.
    pub dirty_bytes: usize,
}

impl Arena {
    pub const fn new() -> Self {
        Self {
            base: 0,
            groups: List::new(),
            lowest_free: 0,
            used: 0,
            dirty: 0,
            regretted: 0,
            huge_pages: HugePages::new(),
        }
    }

    pub fn addresses(&self) -> Range<usize> {
        self.base..self.base + self.len() * PAGE
    }

    fn len(&self) -> usize {
        self.groups.len() * GROUP
    }

    pub fn used_bytes(&self) -> usize {
        self.used * PAGE
    }

    pub fn resident_bytes(&self) -> usize {
        self.dirty * PAGE
    }

    /// Every page, free ones too.
    pub fn pages(&self) -> &'static [Page] {
        if self.base == 0 {
            return &[];
        }
        // SAFETY: the headers of all pages are mapped, and stay so.
        unsafe { core::slice::from_raw_parts(Page::of(self.base), self.len()) }
    }

    pub fn groups(&self) -> Range<usize> {
        0..self.groups.len()
    }

    /// The pages of one group that are in a set now, highest first.
    pub fn members(&self, set: Set, group: usize) -> impl Iterator<Item = &'static Page> + use<> {
        let (Group { free, young, mutable, .. }, pages) = (self.groups[group], self.pages());
        let members = match set {
            Set::Used => !free,
            Set::Young => young,
            Set::Mutable => mutable,
        };
        bits::ones(members.reverse_bits()).map(move |bit| &pages[group * GROUP + GROUP - 1 - bit])
    }

    pub fn all(&self, set: Set) -> impl Iterator<Item = &'static Page> {
        self.groups().flat_map(move |group| self.members(set, group))
    }

    /// Notes that a page, which has been formatted, is about to get new objects.
    pub fn add_young(&mut self, page: &Page) {
        let (group, bit) = (&mut self.groups[page.index() / GROUP], page.index() % GROUP);
        page.set_markable(true);
        group.young |= 1 << bit;
        group.mutable |= u64::from(page.contents.get().is_mutable()) << bit;
    }

    pub fn clear_young(&mut self) {
        self.groups.iter_mut().for_each(|group| group.young = 0);
    }

    /// `count` pages in a row, unless the system refuses.
    pub fn take(&mut self, count: usize) -> Option<Taken> {
        let free = |index: usize| self.groups[index].free;
        self.lowest_free = bits::next_set(self.lowest_free..self.len(), free);
        let start = bits::first_fit(self.lowest_free / GROUP..self.groups.len(), count, free);
        self.take_at(start.max(1), count)
    }

    /// The `count` pages from `start`, if they are free or the heap can grow to hold them.
    pub fn take_at(&mut self, start: usize, count: usize) -> Option<Taken> {
        let end = start.checked_add(count).filter(|&end| end <= MAX_HEAP / PAGE)?;
        let existing = start..end.min(self.len());
        if bits::next_set(existing.clone(), |index| !self.groups[index].free) < existing.end {
            return None;
        }
        self.extend_to(end.div_ceil(GROUP))?;
        let mut dirty_bytes = 0;
        for index in start..end {
            let (group, bit) = (&mut self.groups[index / GROUP], 1 << (index % GROUP));
            match group.dirty & bit {
                0 => self.dirty += 1,
                _ => dirty_bytes = (index + 1 - start) * PAGE,
            }
            self.regretted += usize::from(group.returned & bit != 0);
            group.dirty |= bit;
            (group.free, group.returned) = (group.free & !bit, group.returned & !bit);
        }
        self.used += count;
        Some(Taken { first: &self.pages()[start], dirty_bytes })
    }

    pub fn release(&mut self, pages: Range<usize>) {
        self.lowest_free = self.lowest_free.min(pages.start);
        self.used -= pages.len();
        for index in pages {
            self.pages()[index].format_free();
            let (group, bit) = (&mut self.groups[index / GROUP], 1 << (index % GROUP));
            group.free |= bit;
            (group.young, group.mutable) = (group.young & !bit, group.mutable & !bit);
        }
    }

    /// The group a little above `page`, if the system has yet to supply it. It counts as resident
    /// from now on.
    pub fn claim_ahead(&mut self, page: &Page) -> Option<Forecast> {
        let index = page.index() / GROUP;
        let ahead = index + (2 + index / 16).min(MAX_LEAD);
        self.extend_to(ahead + 1)?;
        let group = Some(&mut self.groups[ahead]).filter(|group| group.dirty == 0)?;
        group.dirty = !0;
        self.dirty += GROUP;
        Some(Forecast::new(self.base + ahead * GROUP * PAGE, page.table_size()))
    }

    pub fn forget_regret(&mut self) {
        self.regretted = 0;
    }

    fn idle_bytes(&self) -> usize {
        (self.dirty - self.used) * PAGE
    }

    /// If far more than `keep` bytes of free pages are resident, gives the highest ones back.
    pub fn trim(&mut self, keep: usize) {
        let keep = keep + MAX_REGRET.min(self.regretted * PAGE);
        if self.idle_bytes() > keep + keep / 2 {
            // Giving back part of a group splits its huge page, so that is the last resort.
            self.give_back(keep, |group| group.free == !0);
            if self.idle_bytes() > keep + keep / 4 {
                self.give_back(keep, |_| true);
            }
        }
    }

    #[cold]
    fn give_back(&mut self, keep: usize, suits: fn(Group) -> bool) {
        for index in self.groups().rev() {
            let group = self.groups[index];
            if self.idle_bytes() <= keep {
                break;
            } else if group.free & group.dirty == 0 || !suits(group) {
                continue;
            }
            for run in bits::runs(0..GROUP, |_| group.free) {
                let pages = index * GROUP + run.start..index * GROUP + run.end;
                // SAFETY: these pages are free.
                if unsafe { mapping::discard(self.base, &pages) } {
                    let cleaned = group.dirty & u64::MAX >> (GROUP - run.len()) << run.start;
                    self.groups[index].dirty &= !cleaned;
                    self.groups[index].returned |= cleaned;
                    self.dirty -= cleaned.count_ones() as usize;
                }
            }
        }
    }

    fn extend_to(&mut self, groups: usize) -> Option<()> {
        match groups.saturating_sub(self.groups.len()) {
            0 => Some(()),
            needed => self.grow(needed.max(self.groups.len() / 8)).or_else(|| self.grow(needed)),
        }
    }

    #[cold]
    fn grow(&mut self, groups: usize) -> Option<()> {
        let pages = self.len()..self.len() + groups * GROUP;
        if pages.end > MAX_HEAP / PAGE {
            return None;
        }
        if self.base == 0 {
            self.base = mapping::create(&pages)?;
        } else if !mapping::extend(self.base, &pages) {
            return None;
        }
        // SAFETY: these groups are new.
        unsafe { self.huge_pages.consider(self.base, &pages) };
        (0..groups).for_each(|_| self.groups.push(Group { free: !0, ..Group::default() }));
        self.groups[0].free &= !1;
        Some(())
    }
}
