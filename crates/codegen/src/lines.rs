//! Resolves a function's item-relative positions to lines, for every backend's debug information.

use cranelift_entity::SecondaryMap;
use riddle_base::{Site, Symbol};
use riddle_lir::{Function, Pos};

/// A place in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The path that a debugger should open.
    pub file: Symbol,
    /// From 1.
    pub line: u32,
    /// The path of the function that holds the place, such as `app::Parser::next`.
    pub function: Symbol,
}

/// Gives `None` for code that has no file to show, as in `std`. A debugger steps over such code,
/// and where it is inlined it counts as part of the line that calls it.
pub type Locate<'a> = &'a (dyn Fn(Site) -> Option<Location> + Sync);

/// A position that has a location.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Line {
    pub location: Location,
    /// The call through which it was inlined.
    pub inlined_at: Option<Pos>,
}

/// The line of each position of one function.
#[derive(Default)]
pub(crate) struct Lines(SecondaryMap<Pos, Option<Line>>);

impl Lines {
    pub fn new(function: &Function, locate: Option<Locate<'_>>) -> Self {
        let Some(locate) = locate else { return Self::default() };
        let positions = &function.positions;
        let own: Vec<_> =
            positions.values().map(|position| position.site.and_then(locate)).collect();
        let nearest = |from: Option<Pos>| {
            std::iter::successors(from, |&pos| positions[pos].inlined_at)
                .find_map(|pos| Some((pos, own[pos.as_u32() as usize]?)))
        };
        let mut lines = SecondaryMap::with_capacity(positions.len());
        for pos in positions.keys() {
            lines[pos] = nearest(Some(pos)).map(|(located, location)| Line {
                location,
                inlined_at: nearest(positions[located].inlined_at).map(|(call, _)| call),
            });
        }
        Self(lines)
    }

    pub fn get(&self, pos: Pos) -> Option<Line> {
        self.0[pos]
    }

    /// Where the function is declared. Without that it gets no debug information.
    pub fn declaration(&self) -> Option<Location> {
        self.get(Pos::from_u32(0)).map(|line| line.location)
    }
}
