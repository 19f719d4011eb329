//! Types, bounds and paths.

use super::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Path(PathId),
    Reference {
        mutable: bool,
        to: TypeId,
    },
    Pointer {
        mutable: bool,
        to: TypeId,
    },
    Tuple(List<TypeId>),
    Paren(TypeId),
    Slice(TypeId),
    Array(TypeId, ExprId),
    /// `fun(A) -> R`. Parameter names are dropped.
    Function {
        is_unsafe: bool,
        is_extern: bool,
        variadic: bool,
        params: List<TypeId>,
        result: Option<TypeId>,
    },
    Dyn(List<Bound>),
    Impl(List<Bound>),
    Never,
    /// `_`
    Infer,
    /// Already reported.
    Error,
}

/// `Trait` or `?Trait`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    pub path: PathId,
    pub relaxed: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path {
    pub root: PathRoot,
    /// `crate`, `self`, `super` and `Self` are segments like any other.
    pub segments: List<Segment>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathRoot {
    Plain,
    /// A leading `::`.
    Global,
    /// The root module of `std`, whatever is in scope. Only expansions make these.
    Std,
    /// `<ty>::` or `<ty as Trait>::`.
    Qualified {
        ty: TypeId,
        as_trait: Option<PathId>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub name: Name,
    pub args: Option<Id<GenericArgs>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GenericArgs {
    pub kind: GenericArgsKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GenericArgsKind {
    Angled(List<GenericArg>),
    /// `Fn(A, B) -> R`
    Parenthesized {
        params: List<TypeId>,
        result: Option<TypeId>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GenericArg {
    /// A bare name or `_` may turn out to be a constant.
    Type(TypeId),
    /// A literal, a negated literal or a block.
    Const(ExprId),
    /// `Item = T`
    Binding(Name, TypeId),
    /// `Item: Bound`
    Constraint(Name, List<Bound>),
}
