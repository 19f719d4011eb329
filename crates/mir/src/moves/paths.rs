//! The parts of locals whose state is tracked: a tree for each local, numbered so that a part and
//! all inside it are one range of bits.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use riddle_types::Ty;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Context;
use crate::{Access, Body, Local, LocalKind, Place, Projection, ProjectionKind};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PathId(u32);
entity_impl!(PathId);

/// How a part is reached from the one that holds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Key {
    /// The contents of a box.
    Contents,
    Field(u32),
    Element(u32),
    /// The fields of one variant, which exist only while the enum is that variant.
    Variant(u32),
    /// The fields of all the variants that have no key of their own.
    OtherVariants,
}

pub(super) struct Path {
    /// For a variant, the enum.
    pub place: Place,
    pub children: Vec<(Key, PathId)>,
    /// The first stands for whatever has no child of its own.
    pub bits: Range<u32>,
}

#[derive(Default)]
pub(super) struct Paths {
    paths: PrimaryMap<PathId, Path>,
    roots: SecondaryMap<Local, Option<PathId>>,
    edges: FxHashMap<(PathId, Key), PathId>,
    /// For each immutable variable with no initialiser, a bit that says it has been assigned.
    assigned_bits: FxHashMap<Local, u32>,
    bit_count: u32,
}

/// What a place is, among the tracked parts.
pub(super) enum Lookup {
    Untracked,
    Exact(PathId),
    /// Somewhere in this part, and in none of its children.
    Inside(PathId),
    /// In an element of this array that is chosen at run time.
    AnyElement(PathId),
    Elements(PathId, Range<u32>),
}

fn keys(step: Projection) -> SmallVec<[Key; 2]> {
    match step.kind {
        ProjectionKind::Deref => smallvec![Key::Contents],
        ProjectionKind::Field(field) => smallvec![Key::Field(field)],
        ProjectionKind::VariantField { variant, field } => {
            smallvec![Key::Variant(variant), Key::Field(field)]
        }
        ProjectionKind::Element(index) => smallvec![Key::Element(index)],
        _ => SmallVec::new(),
    }
}

pub(super) fn array_length(ty: Ty) -> Option<u32> {
    Some(ty.children().get(1)?.as_const()? as u32)
}

impl std::ops::Index<PathId> for Paths {
    type Output = Path;

    fn index(&self, id: PathId) -> &Path {
        &self.paths[id]
    }
}

impl Paths {
    pub fn gather(context: &Context<'_>, body: &Body) -> Paths {
        let mut paths = Paths::default();
        let mut moved = Vec::new();
        let mut is_dropped = SecondaryMap::<Local, bool>::new();
        for statement in body.blocks.values().flat_map(|block| &block.statements) {
            statement.visit_places(|place, access| match access {
                // An operand is used once, and its drop is withdrawn when it is.
                Access::Move if !context.facts[place.local].is_operand => moved.push(place),
                Access::Drop(_) => is_dropped[place.local] = true,
                _ => {}
            });
        }
        for place in moved {
            let is_temporary = body.locals[place.local].kind == LocalKind::Temporary;
            if !is_temporary || is_dropped[place.local] || !place.projections.is_empty() {
                paths.insert(place);
            }
        }
        for (local, _) in context.facts.iter().filter(|it| it.1.may_be_unassigned) {
            paths.insert(local.into());
        }
        paths.number(context, body);
        paths
    }

    fn insert(&mut self, place: Place) {
        let root = Path { place: place.prefix(0), children: Vec::new(), bits: 0..0 };
        let mut id = *self.roots[place.local].get_or_insert_with(|| self.paths.push(root));
        for (index, &step) in place.projections.iter().enumerate() {
            let base = place.prefix(index);
            if let ProjectionKind::Subslice { front, .. } = step.kind {
                let element = step.ty.children()[0];
                for index in front..front + array_length(step.ty).unwrap_or(0) {
                    self.insert_child(
                        id,
                        Key::Element(index),
                        base.project(ProjectionKind::Element(index), element),
                    );
                }
                return;
            }
            for key in keys(step) {
                id = match key {
                    Key::Variant(_) => {
                        self.insert_child(id, Key::OtherVariants, base);
                        self.insert_child(id, key, base)
                    }
                    _ => self.insert_child(id, key, place.prefix(index + 1)),
                };
            }
        }
    }

    fn insert_child(&mut self, parent: PathId, key: Key, place: Place) -> PathId {
        *self.edges.entry((parent, key)).or_insert_with(|| {
            let child = self.paths.push(Path { place, children: Vec::new(), bits: 0..0 });
            self.paths[parent].children.push((key, child));
            child
        })
    }

    fn number(&mut self, context: &Context<'_>, body: &Body) {
        for (local, declaration) in &body.locals {
            let Some(root) = self.roots[local] else { continue };
            self.number_tree(root);
            if context.facts[local].is_deferred && !declaration.mutable {
                self.assigned_bits.insert(local, self.bit_count);
                self.bit_count += 1;
            }
        }
    }

    fn number_tree(&mut self, id: PathId) {
        let start = self.bit_count;
        self.bit_count += 1;
        self.paths[id].children.sort_unstable_by_key(|child| child.0);
        for index in 0..self.paths[id].children.len() {
            self.number_tree(self.paths[id].children[index].1);
        }
        self.paths[id].bits = start..self.bit_count;
    }

    pub fn bit_count(&self) -> u32 {
        self.bit_count
    }

    pub fn root(&self, local: Local) -> Option<PathId> {
        self.roots[local]
    }

    pub fn child(&self, parent: PathId, key: Key) -> Option<PathId> {
        self.edges.get(&(parent, key)).copied()
    }

    pub fn assigned_bit(&self, local: Local) -> Option<u32> {
        self.assigned_bits.get(&local).copied()
    }

    pub fn own_bit(&self, id: PathId) -> Range<u32> {
        self[id].bits.start..self[id].bits.start + 1
    }

    pub fn lookup(&self, place: Place) -> Lookup {
        let Some(mut id) = self.roots[place.local] else { return Lookup::Untracked };
        for &step in place.projections {
            if self[id].children.is_empty() {
                return Lookup::Inside(id);
            }
            match step.kind {
                ProjectionKind::Subslice { front, .. } => {
                    return Lookup::Elements(id, front..front + array_length(step.ty).unwrap_or(0));
                }
                ProjectionKind::Index(_) | ProjectionKind::ElementFromEnd { .. } => {
                    return Lookup::AnyElement(id);
                }
                _ => {}
            }
            for key in keys(step) {
                match self.child(id, key) {
                    Some(child) => id = child,
                    None => return Lookup::Inside(id),
                }
            }
        }
        Lookup::Exact(id)
    }

    /// The bits of those `elements` of an array that are tracked by themselves.
    pub fn element_bits(&self, array: PathId, elements: &Range<u32>) -> Option<Range<u32>> {
        let mut inside = (self[array].children.iter())
            .filter(|child| matches!(child.0, Key::Element(index) if elements.contains(&index)))
            .map(|child| &self[child.1].bits);
        let first = inside.next()?;
        Some(first.start..inside.next_back().unwrap_or(first).end)
    }
}
