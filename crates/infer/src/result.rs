//! What inference learns about one body, the bodies of its lambdas included.
//!
//! Invariant: no type here holds an inference variable or a projection that could be normalised.
//! Unless [`Inference::has_errors`] is set, none holds the error type either.

use cranelift_entity::EntityRef;
use riddle_base::DefId;
use riddle_diagnostics::Diagnostic;
use riddle_hir::{BindingId, Body, ExprId, Mutability, PatId};
use riddle_types::{ClosureKind, Obligation, Ty};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// One implicit step between an expression and the place or value that its parent uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Adjustment {
    pub kind: Adjust,
    /// The type after this step.
    pub target: Ty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adjust {
    /// A value of type `!` stands for any other.
    NeverToAny,
    /// The place behind a reference, a `Box` or a raw pointer.
    Deref,
    /// The place `*Deref::deref(&it)` or `*DerefMut::deref_mut(&mut it)`.
    OverloadedDeref(Mutability),
    /// `&it` or `&mut it`. Receivers, arguments and the left of `+=` are borrowed in two phases.
    Borrow { mutability: Mutability, two_phase: bool },
    /// `&raw const it` or `&raw mut it`.
    RawBorrow(Mutability),
    /// `Box::new(it)`, where an owned `dyn` is expected. An `Unsize` follows.
    Box,
    /// A pointer (`&`, `&mut`, raw, `Box`, `Rc`, ..) to an array becomes one to a slice, or a
    /// pointer to a value or to a `dyn` becomes one to a (different) `dyn`.
    Unsize,
    /// A function item or constructor becomes a function pointer.
    Reify,
    /// A lambda that captures nothing becomes a function pointer.
    ClosureToPointer,
    /// The same bits under another type: `*mut T` as `*const T`, or a safe function pointer as an
    /// unsafe one.
    Retype,
}

/// A definition with all of its generic arguments, its parent's first.
///
/// A method or constant of a trait is named by the trait's own item, with `Self` as the first
/// argument. A variant has its enum's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemRef {
    pub def: DefId,
    pub args: &'static [Ty],
}

/// How a value is called once its adjustments, which are only dereferences, have been applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callable {
    /// It is a function item, a constructor or a function pointer.
    Function,
    /// It is a lambda of this body. Its inferred kind says whether the call borrows or moves it.
    Closure(DefId),
    /// Through `Fn`, `FnMut` or `FnOnce`, with this tuple of parameter types. The call borrows or
    /// moves the value to match; no adjustment says so.
    Trait { kind: ClosureKind, params: Ty },
}

/// `x.f(a)` where `f` is a field. The receiver's adjustments lead to the struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldCall {
    pub field: u32,
    pub field_ty: Ty,
    /// From the field to the value that is called.
    pub derefs: Vec<Adjustment>,
    pub callable: Callable,
}

/// What an expression refers to, where that depends on types.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Resolution {
    /// Nothing to say: a local, or an operator, index or `*` that is built in.
    #[default]
    None,
    /// - A path: a function, constant, static, struct or variant.
    /// - A struct literal: its struct or variant.
    /// - A method call: the method, whose first argument is the adjusted receiver.
    /// - An overloaded operator: the trait's method, whose arguments are the adjusted operands.
    ///   Their adjustments hold the borrows that `==`, `<`, `+=`, `[]` and `*` take. For `[]` and
    ///   `*` the expression is the place behind the result, and the method is the `_mut` one where
    ///   that place is changed.
    Item(ItemRef),
    /// A field access: the position of the field in the adjusted base.
    Field(u32),
    /// A call expression.
    Call(Callable),
    /// A method call that calls a field.
    FieldCall(Box<FieldCall>),
}

/// How a binding pattern takes its value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BindingMode {
    #[default]
    Value,
    /// Under a reference that was matched implicitly.
    Ref(Mutability),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ExprInfo {
    pub ty: Ty,
    pub resolution: Resolution,
    /// A range of [`Inference::adjustments`].
    pub adjustments: std::ops::Range<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PatInfo {
    pub ty: Ty,
    pub derefs: SmallVec<[Ty; 1]>,
    pub mode: BindingMode,
    pub item: Option<ItemRef>,
}

/// The types and resolutions of one body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inference {
    pub(crate) exprs: Vec<ExprInfo>,
    pub(crate) adjustments: Vec<Adjustment>,
    pub(crate) pats: Vec<PatInfo>,
    pub(crate) bindings: Vec<Ty>,
    pub(crate) literal_fields: FxHashMap<ExprId, Box<[u32]>>,
    pub(crate) pattern_fields: FxHashMap<PatId, Box<[u32]>>,
    /// The bounds that can be checked only once captures and hidden types are known.
    pub(crate) late: Vec<Obligation>,
    /// The lambdas that are called through something else than a plain variable.
    pub(crate) indirectly_called: Vec<DefId>,
    /// The types of the item's parameters.
    pub params: Vec<Ty>,
    /// The type of the item's value, with hidden types in the place of its own `impl Trait`s.
    pub return_ty: Ty,
    /// The real type behind each `impl Trait` result of the item.
    pub hidden_types: Vec<(DefId, Ty)>,
    /// For each lambda, the kind that the bound it was passed to asks for, if there is one.
    pub expected_kinds: FxHashMap<DefId, ClosureKind>,
    /// The lambdas that are written as the argument of a `#[detached]` parameter.
    pub detached: Vec<ExprId>,
    /// Each lambda of the body, in the order of the HIR. Empty if its types are wrong.
    pub closures: Vec<crate::ClosureInfo>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the body is wrong, here or by a mistake that was reported elsewhere.
    pub has_errors: bool,
}

impl Inference {
    /// A result in which every node of `body` has the type `()`, and every variable is in error.
    pub(crate) fn blank(body: &Body) -> Self {
        let expr = ExprInfo { ty: Ty::unit(), resolution: Resolution::None, adjustments: 0..0 };
        let pat = PatInfo {
            ty: Ty::unit(),
            derefs: SmallVec::new(),
            mode: BindingMode::Value,
            item: None,
        };
        Self {
            exprs: vec![expr; body.exprs.len()],
            adjustments: Vec::new(),
            pats: vec![pat; body.pats.len()],
            bindings: vec![Ty::error(); body.bindings.len()],
            literal_fields: FxHashMap::default(),
            pattern_fields: FxHashMap::default(),
            late: Vec::new(),
            indirectly_called: Vec::new(),
            params: Vec::new(),
            return_ty: Ty::error(),
            hidden_types: Vec::new(),
            expected_kinds: FxHashMap::default(),
            detached: Vec::new(),
            closures: Vec::new(),
            diagnostics: Vec::new(),
            has_errors: false,
        }
    }

    /// The type of `expr` before its adjustments.
    pub fn expr_ty(&self, expr: ExprId) -> Ty {
        self.exprs[expr.index()].ty
    }

    /// The implicit steps applied to `expr`, in order.
    pub fn adjustments(&self, expr: ExprId) -> &[Adjustment] {
        let range = &self.exprs[expr.index()].adjustments;
        &self.adjustments[range.start as usize..range.end as usize]
    }

    /// The type of `expr` after its adjustments.
    pub fn adjusted_ty(&self, expr: ExprId) -> Ty {
        self.adjustments(expr).last().map_or(self.expr_ty(expr), |last| last.target)
    }

    pub fn resolution(&self, expr: ExprId) -> &Resolution {
        &self.exprs[expr.index()].resolution
    }

    /// The definition behind `expr`, if its resolution is a [`Resolution::Item`].
    pub fn item(&self, expr: ExprId) -> Option<ItemRef> {
        match self.resolution(expr) {
            Resolution::Item(item) => Some(*item),
            _ => None,
        }
    }

    /// For a struct literal, the position in the struct of each field, in the order written.
    pub fn literal_fields(&self, expr: ExprId) -> &[u32] {
        self.literal_fields.get(&expr).map_or(&[], |fields| fields)
    }

    /// The type that `pat` matches once [`Self::pat_derefs`] have been followed. For a binding by
    /// reference this is the type of the place, not of the variable.
    pub fn pat_ty(&self, pat: PatId) -> Ty {
        self.pats[pat.index()].ty
    }

    /// The reference types that are followed implicitly before `pat` is tried, outermost first.
    pub fn pat_derefs(&self, pat: PatId) -> &[Ty] {
        &self.pats[pat.index()].derefs
    }

    /// The struct, variant or constant that `pat` names. A lone name that has one binds nothing.
    pub fn pat_item(&self, pat: PatId) -> Option<ItemRef> {
        self.pats[pat.index()].item
    }

    pub fn binding_mode(&self, pat: PatId) -> BindingMode {
        self.pats[pat.index()].mode
    }

    /// For a pattern with braces, the position in the struct of each field, in the order written.
    pub fn pattern_fields(&self, pat: PatId) -> &[u32] {
        self.pattern_fields.get(&pat).map_or(&[], |fields| fields)
    }

    /// The kind and captures of a lambda, unless the types of the body are wrong.
    pub fn closure(&self, closure: DefId) -> Option<&crate::ClosureInfo> {
        self.closures.get(closure.disambiguator() as usize)
    }

    /// The type of a variable.
    pub fn binding_ty(&self, binding: BindingId) -> Ty {
        self.bindings[binding.index()]
    }
}
