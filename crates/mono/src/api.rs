//! Signatures whose implementations are on their way.
#![allow(unused_variables, dead_code)]

use indexmap::IndexSet;
use riddle_base::graph::Buckets;
use riddle_base::{Db, DefId, Span, Symbol};
use riddle_diagnostics::Diagnostic;
use riddle_mir::Body;
use riddle_types::{Args, FnSig, ParamEnv, Ty};
use rustc_hash::FxBuildHasher;

use crate::Instance;

/// What a use of `def` with normalised `args` runs: a function, a trait's method, a constructor, a
/// constant or a static. Concrete code passes `ParamEnv::CONCRETE`.
pub fn resolve(db: &dyn Db, env: ParamEnv, def: DefId, args: Args) -> Instance { unimplemented!() }
/// `def` with its own parameters as arguments, under its own bounds.
pub fn identity(db: &dyn Db, def: DefId) -> Instance { unimplemented!() }
/// What drops a `ty`, given `&mut ty`; `None` if nothing needs doing.
pub fn drop_glue(db: &dyn Db, env: ParamEnv, ty: Ty) -> Option<Instance> { unimplemented!() }
/// What a pointer made from this function item or capture-free lambda points at.
pub fn reify(db: &dyn Db, env: ParamEnv, callable: Ty) -> Instance { unimplemented!() }
/// The normalised parameters and result of any instance. A lambda's first is its environment.
pub fn signature(db: &dyn Db, instance: Instance) -> FnSig { unimplemented!() }
/// Whether it takes the caller's location as a hidden argument. No shim or virtual call does.
pub fn tracks_caller(db: &dyn Db, instance: Instance) -> bool { unimplemented!() }
/// The linker's name: v0 mangling, or the C name of an import. An export's C name is not this.
pub fn symbol(db: &dyn Db, instance: Instance) -> Symbol { unimplemented!() }
/// A readable name, such as `<Vector<i32> as Clone>::clone`.
pub fn describe(db: &dyn Db, instance: Instance) -> String { unimplemented!() }

/// An instance's MIR with its types substituted, and all that it names resolved.
#[derive(Clone, Copy)]
pub struct InstanceBody<'db> {
    pub mir: &'db Body,
    pub links: &'db Links,
}

/// `None` for a kind without a body, and for a body with errors.
pub fn body(db: &dyn Db, instance: Instance) -> Option<InstanceBody<'_>> { unimplemented!() }

/// Look-ups by the types and arguments that the substituted MIR holds.
#[derive(Debug, Default, PartialEq)]
pub struct Links {
    /// Each value that becomes a `dyn`, once.
    pub vtables: Vec<(Vtable, Span)>,
    /// Each `dyn` type that becomes another, once.
    pub upcasts: Vec<(Ty, Ty)>,
}

impl Links {
    /// For a `Callee::Item` or a `ConstKind::Item`; for a `ConstKind::Static`, with no arguments.
    pub fn item(&self, def: DefId, args: Args) -> Instance { unimplemented!() }
    /// For a `Drop` of a place of this type, or a call of the `drop_in_place` intrinsic.
    pub fn drop_glue(&self, ty: Ty) -> Option<Instance> { unimplemented!() }
    /// For a `FreeBox` of a place of this type: lang `box_free`.
    pub fn box_free(&self, box_ty: Ty) -> Instance { unimplemented!() }
    /// For a `ReifyFunction` or `ReifyClosure` cast of an operand of this type.
    pub fn reified(&self, callable: Ty) -> Instance { unimplemented!() }
    /// All of the above, and the promoted constants, each with its first use.
    pub fn instances(&self) -> impl Iterator<Item = (Instance, Span)> { std::iter::empty() }
}

/// Every instance that some roots reach, vtable entries included, in an order that does not depend
/// on the number of threads. The roots come first.
pub struct InstanceGraph {
    pub instances: IndexSet<Instance, FxBuildHasher>,
    /// For each instance, the positions of those that it names.
    pub edges: Buckets<u32>,
    /// E0033. If there is one, the walk stopped early, and the last instances have no edges.
    pub diagnostics: Vec<Diagnostic>,
}

/// Works on every thread, so call it outside queries.
pub fn instance_graph(db: &dyn Db, roots: &[Instance]) -> InstanceGraph { unimplemented!() }

/// The table that makes the sized type `concrete` a value of the `dyn` type `object`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vtable {
    pub concrete: Ty,
    pub object: Ty,
}

/// One word of a vtable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VtableEntry {
    /// Drop glue or a method; null if there is nothing to drop, or the method's bounds fail.
    Function(Option<Instance>),
    Size,
    Align,
    /// The table for an upcast.
    Super(Vtable),
}

pub const DROP_SLOT: usize = 0;
pub const SIZE_SLOT: usize = 1;
pub const ALIGN_SLOT: usize = 2;

pub fn vtable_entries(db: &dyn Db, env: ParamEnv, vtable: Vtable) -> &[VtableEntry] { unimplemented!() }
pub fn vtable_symbol(db: &dyn Db, vtable: Vtable) -> Symbol { unimplemented!() }
/// The word that a `Virtual` instance calls, in any vtable of its `args[0]`.
pub fn vtable_slot(db: &dyn Db, call: Instance) -> usize { unimplemented!() }
/// The word of a vtable of `from` that holds the one of `to`; `None` if the same table serves.
pub fn upcast_slot(db: &dyn Db, from: Ty, to: Ty) -> Option<usize> { unimplemented!() }
/// For an `Unsize` cast between two pointer types (`&`, raw, `Box`, `Rc`, ..), the innermost types
/// that differ: an array and a slice, a value and a `dyn`, or two `dyn`s.
pub fn unsized_tails(from: Ty, to: Ty) -> (Ty, Ty) { unimplemented!() }
/// The `str`, slice or `dyn` type that an unsized type ends in; `None` if it is sized.
pub fn unsized_tail(db: &dyn Db, ty: Ty) -> Option<Ty> { unimplemented!() }

/// Where the bytes of a concrete type go. A wide pointer is its address, then its metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// A multiple of `align`. For an unsized type, where its tail would start if aligned to 1.
    pub size: u64,
    /// For a type that ends in `dyn`, the least that it can be.
    pub align: u32,
    pub is_unsized: bool,
    pub is_uninhabited: bool,
    /// It exceeds [`MAX_SIZE`] or contains itself, and the numbers here mean nothing.
    pub is_too_large: bool,
    /// Some word of it may point into the heap.
    pub has_pointers: bool,
    /// One for a struct, tuple or lambda, one each for an enum, and none for any other type.
    pub variants: Vec<VariantLayout>,
    pub tag: Tag,
    /// Values that it never holds, for an enum around it to use.
    pub niche: Option<Niche>,
}

/// No value is larger, so every offset fits an `i32`.
pub const MAX_SIZE: u64 = (1 << 31) - 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariantLayout {
    /// In declaration order, which for a struct is also the order in memory.
    pub fields: Vec<FieldLayout>,
    /// It has no room in the layout, and is never built or matched.
    pub is_uninhabited: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldLayout {
    pub ty: Ty,
    pub offset: u64,
}

/// How the variant of a value is known. Stored values are unsigned integers of `size` bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tag {
    /// It is always this one; 0 for a type that is no enum.
    Single(u32),
    /// Each variant stores its entry of `values`, its truncated discriminant, at offset 0.
    Direct { size: u32, values: Vec<u128> },
    /// Each variant `v` in `first..=last`, other than `dataful`, stores `start + v - first`, which
    /// never wraps, in a place where `dataful` has a field that never holds it.
    Niche { offset: u64, size: u32, dataful: u32, first: u32, last: u32, start: u128 },
}

/// The `size` bytes at `offset` never hold `start..start + count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Niche {
    pub offset: u64,
    pub size: u32,
    pub start: u128,
    pub count: u128,
}

pub fn layout(db: &dyn Db, ty: Ty) -> &Layout { unimplemented!() }
