//! Signatures whose implementations are on their way.
#![allow(unused_variables, dead_code)]

use riddle_base::{Db, DefId, Site, Span, Symbol};
use riddle_diagnostics::Diagnostic;

use crate::*;

// ---- generics and predicates ----

/// The parameters of a definition, its parent's first. A trait's first is `Self`. Variants,
/// lambdas, opaque types and anonymous constants have those of the item around them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Generics {
    pub params: Vec<GenericParam>,
    pub parent_count: usize,
    /// Each parameter as an argument.
    pub identity: Args,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GenericParam {
    pub name: Symbol,
    /// The item that declares it.
    pub owner: DefId,
    pub is_const: bool,
    /// `Self`, or made for an `impl Trait` parameter: it takes no written argument.
    pub is_implicit: bool,
    pub has_default: bool,
    /// `?Sized`, or a trait's `Self`.
    pub maybe_unsized: bool,
}

pub fn generics_of(db: &dyn Db, def: DefId) -> &Generics { unimplemented!() }
/// The default of parameter `index`, in terms of the earlier ones.
pub fn param_default(db: &dyn Db, def: DefId, index: u32) -> Option<Ty> { unimplemented!() }
/// The type of const parameter `index`.
pub fn const_param_ty(db: &dyn Db, def: DefId, index: u32) -> Ty { unimplemented!() }
/// What a user of `def` must prove: its parent's bounds and its own, with the implicit `Sized`
/// ones, and `Self: Trait` for a trait and its items. Not normalised.
pub fn predicates_of(db: &dyn Db, def: DefId) -> &[Bound] { unimplemented!() }
/// What the body of `def` may assume: elaborated and normalised.
pub fn param_env(db: &dyn Db, def: DefId) -> ParamEnv { unimplemented!() }
/// The bounds on `Self` in a trait's header.
pub fn super_predicates(db: &dyn Db, trait_: DefId) -> &[Bound] { unimplemented!() }
/// `trait_ref` and then all of its supertraits, each once.
pub fn supertraits(db: &dyn Db, trait_ref: TraitRef) -> Vec<TraitRef> { unimplemented!() }
/// `predicates` and all that their supertraits imply.
pub fn elaborate(db: &dyn Db, predicates: impl IntoIterator<Item = Predicate>) -> Vec<Predicate> { unimplemented!() }
/// The declared bounds of a trait's associated type or of an opaque type, whose subject is the
/// `Projection` or `Opaque` with identity arguments.
pub fn item_bounds(db: &dyn Db, def: DefId) -> &[Bound] { unimplemented!() }
/// The elaborated bounds that a `Projection`, `Opaque` or `Dyn` type carries with it, and those of
/// `env` whose subject is `ty`. For method lookup and for a lambda's expected signature.
pub fn bounds_on(db: &dyn Db, env: ParamEnv, ty: Ty) -> Vec<Predicate> { unimplemented!() }

// ---- items ----

/// In terms of its own parameters, not normalised: a struct or enum; a variant's enum; an alias's
/// or impl-side associated type's value; an impl's self type; the type of a constant, static or
/// anonymous constant; a function's `FnDef`.
pub fn type_of(db: &dyn Db, def: DefId) -> Ty { unimplemented!() }
/// Of a function, or the constructor of a tuple struct or variant. Not normalised. An `impl Trait`
/// result is `Opaque(def, identity)`.
pub fn fn_sig(db: &dyn Db, def: DefId) -> FnSig { unimplemented!() }
/// Faults in the types written in an item's signature, fields, bounds and header.
pub fn signature_diagnostics(db: &dyn Db, def: DefId) -> Vec<Diagnostic> { unimplemented!() }

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AdtDef {
    pub def: DefId,
    pub is_enum: bool,
    /// A struct has one, whose `def` is the struct.
    pub variants: Vec<VariantDef>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariantDef {
    pub def: DefId,
    pub fields: Vec<FieldDef>,
}

/// Shape, visibility and position are in the HIR, at the same index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldDef {
    /// `0`, `1`, .. in a tuple struct.
    pub name: Symbol,
    /// In terms of the type's parameters, not normalised.
    pub ty: Ty,
}

impl AdtDef {
    /// The position of a variant; 0 for a struct.
    pub fn variant_index(&self, variant: DefId) -> usize { unimplemented!() }
}

pub fn adt_def(db: &dyn Db, def: DefId) -> &AdtDef { unimplemented!() }
/// The fields of a struct or of a variant.
pub fn variant_def(db: &dyn Db, def: DefId) -> &VariantDef { unimplemented!() }
/// The integer type of an enum's discriminants: its `#[repr]`, or `isize`.
pub fn discriminant_ty(db: &dyn Db, enum_: DefId) -> Ty { unimplemented!() }
/// The discriminant of each variant.
pub fn discriminants(db: &dyn Db, enum_: DefId) -> &[i128] { unimplemented!() }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImplHeader {
    pub def: DefId,
    pub self_ty: Ty,
    /// `None` for an inherent impl, and for one whose trait is unknown.
    pub trait_ref: Option<TraitRef>,
    pub is_negative: bool,
    pub param_count: u32,
}

pub fn impl_header(db: &dyn Db, def: DefId) -> ImplHeader { unimplemented!() }
/// The impls of `trait_` that might apply to `self_ty`, whose outermost constructor alone counts.
/// A variable matches all that it could become. `from` is any definition of the asking package.
pub fn trait_impls(db: &dyn Db, from: DefId, trait_: DefId, self_ty: Ty) -> Vec<DefId> { unimplemented!() }
/// The functions, constants and aliases called `name` in inherent impls that might apply to
/// `self_ty`; the impl is each one's parent. Covers `impl<T: Closed> T` for concrete types, number
/// variables and parameters. The caller unifies the header and checks the impl's bounds.
pub fn inherent_items(db: &dyn Db, from: DefId, self_ty: Ty, name: Symbol) -> Vec<DefId> { unimplemented!() }
/// The item of `impl_` that implements `trait_item`, if it does not take the default.
pub fn impl_item(db: &dyn Db, impl_: DefId, trait_item: DefId) -> Option<DefId> { unimplemented!() }
/// The associated type `name` of `trait_ref` or of a supertrait, as a `Projection`.
pub fn assoc_type_named(db: &dyn Db, trait_ref: TraitRef, name: Symbol) -> Option<Ty> { unimplemented!() }
/// Why a trait's method cannot be called on a `dyn` value, as a clause: "it has type parameters".
pub fn why_not_dispatchable(db: &dyn Db, method: DefId) -> Option<&'static str> { unimplemented!() }

// ---- questions about types without variables; all cached ----

/// Evaluates projections and constants, and reveals opaque types if `env` does.
pub fn normalize<T: Fold>(db: &dyn Db, env: ParamEnv, value: T) -> T { unimplemented!() }
/// Whether `predicate` holds. Asks the hooks about lambdas and opaque types.
pub fn holds(db: &dyn Db, env: ParamEnv, predicate: Predicate) -> bool { unimplemented!() }
/// Whether `ty` implements a lang trait that takes no arguments.
pub fn implements(db: &dyn Db, env: ParamEnv, ty: Ty, trait_: riddle_hir::LangItem) -> bool { unimplemented!() }
pub fn is_copy(db: &dyn Db, env: ParamEnv, ty: Ty) -> bool { unimplemented!() }
pub fn is_sized(db: &dyn Db, env: ParamEnv, ty: Ty) -> bool { unimplemented!() }
pub fn is_collectable(db: &dyn Db, env: ParamEnv, ty: Ty) -> bool { unimplemented!() }
/// Whether dropping a `ty` might run code.
pub fn needs_drop(db: &dyn Db, env: ParamEnv, ty: Ty) -> bool { unimplemented!() }
/// The `impl Drop` of a struct or enum.
pub fn drop_impl(db: &dyn Db, adt: DefId) -> Option<DefId> { unimplemented!() }
/// Whether no value of `ty` can exist: `!`, an empty enum, or something that holds one by value.
pub fn is_uninhabited(db: &dyn Db, ty: Ty) -> bool { unimplemented!() }
/// The normalised types of the fields of a struct, tuple or lambda (`variant` 0) or of a variant.
pub fn field_types(db: &dyn Db, env: ParamEnv, ty: Ty, variant: usize) -> Args { unimplemented!() }
/// `T`, if `ty` is `Box<T>`.
pub fn boxed_ty(db: &dyn Db, ty: Ty) -> Option<Ty> { unimplemented!() }
/// `Box<inner>`.
pub fn box_of(db: &dyn Db, inner: Ty) -> Ty { unimplemented!() }
/// The normalised signature of a `FnDef`, `FnPtr` or `Closure`, without a lambda's environment.
pub fn callable_sig(db: &dyn Db, env: ParamEnv, ty: Ty) -> Option<FnSig> { unimplemented!() }
/// Proves `obligation` with the hooks, or says why not. For late obligations and item checks.
pub fn check(db: &dyn Db, env: ParamEnv, obligation: Obligation) -> Result<(), SolveError> { unimplemented!() }

// ---- inference ----

/// Why an obligation arose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cause {
    pub span: Span,
    /// The written bound that asks for it.
    pub bound: Option<Site>,
    /// Free for the caller, to word its own message.
    pub tag: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Obligation {
    pub predicate: Predicate,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    Different,
    /// A variable would have to contain itself.
    Cyclic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    No,
    /// It depends on variables.
    Maybe,
    Yes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SolveError {
    /// The obligation as it was registered, with variables resolved.
    pub root: Obligation,
    /// The goal that failed.
    pub leaf: Predicate,
    /// From `root` down to `leaf`.
    pub path: Vec<Step>,
    pub kind: SolveErrorKind,
}

/// Why one goal needs the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// This impl of `goal` has a bound.
    Impl { goal: TraitRef, def: DefId },
    /// `owner` holds a `ty` in field `index` of a struct or variant.
    Field { owner: Ty, variant: DefId, index: u32, ty: Ty },
    /// A lambda's capture number `index` is a `ty`.
    Capture { closure: DefId, index: u32, ty: Ty },
    /// A tuple, array, pointer or opaque type holds a `ty`.
    Part { owner: Ty, ty: Ty },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SolveErrorKind {
    Unimplemented,
    /// An associated type, or a callable's parameter tuple, is `found` and not `expected`.
    Mismatch { expected: Ty, found: Ty },
    /// The lambda is only of this kind.
    ClosureKind { closure: DefId, actual: ClosureKind },
    Ambiguous,
    Overflow,
}

impl SolveError {
    /// E0035, or E0037, E0043, E0320 or E0005 as fits, at the cause's span in `owner`.
    pub fn report(&self, db: &dyn Db, owner: DefId) -> Diagnostic { unimplemented!() }
}

#[must_use]
pub struct Snapshot(());

/// Inference variables, and the obligations that wait for them.
pub struct InferTable<'db> {
    db: &'db dyn Db,
}

impl<'db> InferTable<'db> {
    /// For the body of `owner`. Goals that need a lambda's kind or captures, or an opaque type's
    /// real type, are taken to hold and kept for [`Self::take_late`].
    pub fn for_body(db: &'db dyn Db, owner: DefId) -> Self { unimplemented!() }
    /// Answers every goal at once, through the hooks. `from` picks the visible impls.
    pub fn new(db: &'db dyn Db, env: ParamEnv, from: DefId) -> Self { unimplemented!() }
    pub fn env(&self) -> ParamEnv { unimplemented!() }
    /// Answers goals about this lambda from these facts, not through the hooks.
    pub fn know_closure(&mut self, closure: DefId, kind: ClosureKind, captures: Args) { unimplemented!() }

    pub fn new_var(&mut self) -> Ty { unimplemented!() }
    pub fn new_int_var(&mut self) -> Ty { unimplemented!() }
    pub fn new_float_var(&mut self) -> Ty { unimplemented!() }
    /// A new variable for each parameter of `def`.
    pub fn fresh_args(&mut self, def: DefId) -> Args { unimplemented!() }
    /// Follows bound variables at the top only. An unbound one comes back as its class's root.
    pub fn shallow(&self, ty: Ty) -> Ty { unimplemented!() }
    /// Replaces every bound variable.
    pub fn resolve<T: Fold>(&self, value: T) -> T { unimplemented!() }
    /// The roots of all classes that are still unbound, oldest first.
    pub fn unbound_vars(&self) -> Vec<Ty> { unimplemented!() }
    /// Makes two normalised types equal, or changes nothing. An integer variable also unifies with
    /// a parameter bounded by `Integer`, and a float variable with one bounded by `Float`.
    pub fn unify(&mut self, a: Ty, b: Ty) -> Result<(), Mismatch> { unimplemented!() }
    pub fn can_unify(&mut self, a: Ty, b: Ty) -> bool { unimplemented!() }

    /// Snapshots nest, and cover variables and registered obligations. To keep the changes, drop
    /// it. Do not call [`Self::solve_pending`] between a snapshot and its rollback.
    pub fn snapshot(&mut self) -> Snapshot { unimplemented!() }
    pub fn rollback(&mut self, snapshot: Snapshot) { unimplemented!() }
    /// Runs `attempt` and undoes all that it did.
    pub fn probe<R>(&mut self, attempt: impl FnOnce(&mut Self) -> R) -> R { unimplemented!() }

    /// Replaces each projection by its value, or by a variable and an obligation.
    pub fn normalize<T: Fold>(&mut self, value: T, cause: Cause) -> T { unimplemented!() }
    /// Queues `predicate`, which need not be normalised.
    pub fn register(&mut self, predicate: impl Into<Predicate>, cause: Cause) { unimplemented!() }
    /// Queues `predicates_of(def)` for `args`, filling in `Cause::bound`.
    pub fn register_bounds(&mut self, def: DefId, args: &[Ty], cause: Cause) { unimplemented!() }
    /// Whether `predicate` can hold. Changes nothing.
    pub fn evaluate(&mut self, predicate: impl Into<Predicate>) -> Answer { unimplemented!() }
    /// Whether all that was registered since `snapshot` can hold. Keeps what it infers.
    pub fn evaluate_since(&mut self, snapshot: &Snapshot) -> Answer { unimplemented!() }
    /// Solves queued obligations until no more can be decided. Cheap when nothing has changed.
    pub fn solve_pending(&mut self) { unimplemented!() }
    /// The obligations that are still undecided; resolve them before looking inside.
    pub fn pending(&self) -> impl Iterator<Item = Obligation> { std::iter::empty() }
    /// The obligations that have failed so far.
    pub fn take_errors(&mut self) -> Vec<SolveError> { unimplemented!() }
    /// Gives up on the undecided obligations, as `Ambiguous` errors.
    pub fn take_ambiguous(&mut self) -> Vec<SolveError> { unimplemented!() }
    /// The resolved obligations to [`check`] once captures are known, outside the body's query.
    pub fn take_late(&mut self) -> Vec<Obligation> { unimplemented!() }
}

// ---- lowering ----

/// Turns written types into [`Ty`]s, in the scope of one item. Results are not normalised.
pub struct TyLowering<'a> {
    pub diagnostics: Vec<Diagnostic>,
    db: &'a dyn Db,
}

impl<'a> TyLowering<'a> {
    /// For a signature, where nothing may be left out.
    pub fn new(db: &'a dyn Db, owner: DefId) -> Self { unimplemented!() }
    /// For a body: `hole` gives a variable for each `_` and each omitted argument.
    pub fn in_body(db: &'a dyn Db, owner: DefId, hole: &'a mut dyn FnMut(Span) -> Ty) -> Self { unimplemented!() }
    /// A type that must be sized, so `dyn T` means `Box<dyn T>`.
    pub fn ty(&mut self, ty: &riddle_hir::TypeRef) -> Ty { unimplemented!() }
    /// A type that may be unsized.
    pub fn unsized_ty(&mut self, ty: &riddle_hir::TypeRef) -> Ty { unimplemented!() }
    /// The `Base` of `Base::item` or `Base { .. }` in an expression or pattern: its arguments may
    /// be left out altogether, and then become holes.
    pub fn path_base(&mut self, ty: &riddle_hir::TypeRef) -> Ty { unimplemented!() }
    /// Like [`Self::path_base`], for a path that names a type.
    pub fn value_path_ty(&mut self, path: &riddle_hir::Path) -> Ty { unimplemented!() }
    /// A const argument or array length.
    pub fn const_arg(&mut self, arg: &riddle_hir::ConstArg) -> Ty { unimplemented!() }
    /// All the arguments of `def` in an expression or pattern: `leading` (the parent's, or a
    /// trait's `Self`), then those written, then holes. A wrong count is reported with `code`.
    pub fn value_args(&mut self, def: DefId, leading: &[Ty], written: Option<&riddle_hir::GenericArgs>, span: Span, code: u16) -> Args { unimplemented!() }
}
