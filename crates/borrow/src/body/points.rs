//! Program points, and sets of them.
//!
//! A statement has two points: at the first it reads its operands, and at the second it writes its
//! result. Blocks are laid out so that control only goes back within a loop, which makes most sets
//! a few long runs.

use riddle_base::graph::{Buckets, components};
use riddle_mir::{Block, Body};
use smallvec::SmallVec;

pub type Point = u32;

/// The reachable blocks of a body, by their position in the layout.
pub struct Layout {
    pub blocks: Vec<Block>,
    /// The first point of each block, and then the number of points.
    starts: Vec<Point>,
    /// For each block, the first point of the outermost loop around it, or else its own.
    loop_starts: Vec<Point>,
    /// The first point of each block that control comes back to.
    loop_heads: Vec<Point>,
    successors: Buckets<usize>,
    predecessors: Buckets<usize>,
}

impl Layout {
    pub fn new(body: &Body) -> Self {
        let id = |index: usize| Block::from_u32(index as u32);
        let next = |block| body.blocks[block].terminator.successors().map(|b| b.as_u32() as usize);
        let (mut blocks, mut starts, mut loop_starts) = (Vec::new(), vec![0], Vec::new());
        let mut positions = vec![0; body.blocks.len()];
        for component in components(body.blocks.len(), [0], |block| next(id(block))).iter().rev() {
            let loop_start = starts[blocks.len()];
            let mut component = SmallVec::<[usize; 8]>::from_slice(component);
            component.sort_unstable();
            for block in component {
                let length = body.blocks[id(block)].statements.len() as Point + 1;
                positions[block] = blocks.len();
                starts.push(starts[blocks.len()] + 2 * length);
                loop_starts.push(loop_start);
                blocks.push(id(block));
            }
        }
        let edges: Vec<_> = (blocks.iter().enumerate())
            .flat_map(|(from, &block)| next(block).map(move |to| (from, to)))
            .map(|(from, to)| (from, positions[to]))
            .collect();
        let mut loop_heads: Vec<Point> =
            edges.iter().filter(|(from, to)| to <= from).map(|&(_, to)| starts[to]).collect();
        loop_heads.sort_unstable();
        Self {
            loop_heads,
            successors: Buckets::new(blocks.len(), edges.iter().copied()),
            predecessors: Buckets::new(blocks.len(), edges.iter().map(|&(from, to)| (to, from))),
            blocks,
            starts,
            loop_starts,
        }
    }

    pub fn point_count(&self) -> Point {
        self.starts[self.blocks.len()]
    }

    pub fn block_of(&self, point: Point) -> usize {
        self.starts.partition_point(|&start| start <= point) - 1
    }

    pub fn start(&self, block: usize) -> Point {
        self.starts[block]
    }

    pub fn end(&self, block: usize) -> Point {
        self.starts[block + 1]
    }

    /// The first point of each block that can follow `block`.
    pub fn after(&self, block: usize) -> impl Iterator<Item = Point> {
        self.successors[block].iter().map(|&next| self.start(next))
    }

    /// The last point of each block that can lead to `block`.
    pub fn before(&self, block: usize) -> impl Iterator<Item = Point> {
        self.predecessors[block].iter().map(|&previous| self.end(previous) - 1)
    }

    /// Control gets from `point` to no point between `floor` and this one, except by way of `floor`,
    /// which must come before each of those on every path.
    pub fn earliest_from(&self, point: Point, floor: Option<Point>) -> Point {
        let lowest = self.loop_starts[self.block_of(point)].max(floor.map_or(0, |floor| floor + 1));
        between(&self.loop_heads, lowest, point, |&head| head).first().copied().unwrap_or(point)
    }

    /// The block and the index there of the statement at `point`. The terminator comes last.
    pub fn statement_at(&self, point: Point) -> (Block, usize) {
        let block = self.block_of(point);
        (self.blocks[block], (point - self.start(block)) as usize / 2)
    }
}

/// A set of points, as sorted runs `start..end` that do not touch.
#[derive(Clone, Default)]
pub struct Points(SmallVec<[(Point, Point); 2]>);

impl Points {
    /// The union of `runs`, which may overlap and come in any order.
    pub fn new(runs: impl IntoIterator<Item = (Point, Point)>) -> Self {
        let mut runs: SmallVec<[_; 2]> =
            runs.into_iter().filter(|(start, end)| start < end).collect();
        runs.sort();
        runs.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1;
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(runs)
    }

    pub fn runs(&self) -> impl ExactSizeIterator<Item = (Point, Point)> {
        self.0.iter().copied()
    }

    /// The run that holds `point`.
    pub fn run_at(&self, point: Point) -> Option<(Point, Point)> {
        self.run_from(point).filter(|run| run.0 <= point)
    }

    /// The run that holds `point`, or else the next one.
    pub fn run_from(&self, point: Point) -> Option<(Point, Point)> {
        self.0.get(self.0.partition_point(|&(_, end)| end <= point)).copied()
    }

    pub fn contains(&self, point: Point) -> bool {
        self.run_at(point).is_some()
    }

    pub fn intersection(&self, other: &Points) -> Points {
        Points::new(self.runs().flat_map(|(start, end)| {
            let first = other.0.partition_point(|run| run.1 <= start);
            let overlapping = other.0[first..].iter().take_while(move |run| run.0 < end);
            overlapping.map(move |run| (run.0.max(start), run.1.min(end)))
        }))
    }
}

/// The part of `sorted` whose points lie in `start..end`.
pub fn between<T>(sorted: &[T], start: Point, end: Point, point: impl Fn(&T) -> Point) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| point(item) < start)..];
    &rest[..rest.partition_point(|item| point(item) < end)]
}
