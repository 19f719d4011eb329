//! Places: a local, and the steps from it to some part of memory.

use riddle_base::intern::Interner;
use riddle_types::Ty;
use smallvec::SmallVec;

use crate::{Body, Local};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub local: Local,
    pub projections: &'static [Projection],
}

/// One step, and the type of the place that it reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Projection {
    pub kind: ProjectionKind,
    pub ty: Ty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProjectionKind {
    /// Through a reference, a raw pointer or a `Box`.
    Deref,
    /// A field of a struct or tuple, or a closure's capture. Indices follow declaration order.
    Field(u32),
    /// A field of an enum that is known to be `variant`.
    VariantField { variant: u32, field: u32 },
    /// An element of an array or slice, by a local of any integer type that is known to be in
    /// bounds.
    Index(Local),
    /// The element this far from the start, known to be in bounds.
    Element(u32),
    /// The element of a slice at its length minus `offset`, where the length is known to be at
    /// least `min_length`.
    ElementFromEnd { offset: u32, min_length: u32 },
    /// All but `front` elements at the start and `back` at the end: an array of an array, and a
    /// slice of a slice.
    Subslice { front: u32, back: u32 },
}

static PROJECTIONS: Interner<[Projection]> = Interner::new();

impl From<Local> for Place {
    fn from(local: Local) -> Self {
        Place { local, projections: &[] }
    }
}

impl Place {
    pub fn new(local: Local, projections: &[Projection]) -> Place {
        Place { local, projections: PROJECTIONS.intern_slice(projections) }
    }

    /// One step further, to a place of type `ty`.
    pub fn project(self, kind: ProjectionKind, ty: Ty) -> Place {
        let mut projections = SmallVec::<[Projection; 8]>::from_slice(self.projections);
        projections.push(Projection { kind, ty });
        Place::new(self.local, &projections)
    }

    pub fn deref(self, ty: Ty) -> Place {
        self.project(ProjectionKind::Deref, ty)
    }

    pub fn field(self, index: u32, ty: Ty) -> Place {
        self.project(ProjectionKind::Field(index), ty)
    }

    pub fn as_local(self) -> Option<Local> {
        self.projections.is_empty().then_some(self.local)
    }

    pub fn ty(self, body: &Body) -> Ty {
        self.projections.last().map_or_else(|| body.locals[self.local].ty, |step| step.ty)
    }

    /// The place after the first `length` steps.
    pub fn prefix(self, length: usize) -> Place {
        Place { local: self.local, projections: &self.projections[..length] }
    }

    /// Each step, with the place that it starts from.
    pub fn steps(self) -> impl DoubleEndedIterator<Item = (Place, Projection)> {
        self.projections.iter().enumerate().map(move |(index, &step)| (self.prefix(index), step))
    }

    /// Whether `other` is this place, or is reached through it.
    pub fn is_prefix_of(self, other: Place) -> bool {
        self.local == other.local && other.projections.starts_with(self.projections)
    }

    pub fn map_types(self, map: &mut impl FnMut(Ty) -> Ty) -> Place {
        let mapped: SmallVec<[Projection; 8]> =
            self.projections.iter().map(|&step| Projection { ty: map(step.ty), ..step }).collect();
        if *mapped == *self.projections { self } else { Place::new(self.local, &mapped) }
    }
}
