//! Items and attributes.

use super::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub kind: ItemKind,
    /// Outer attributes, then the inner ones of a module, trait, impl or extern block.
    pub attrs: List<Attr>,
    pub vis: Visibility,
    /// Empty for `impl`, `use` and `extern`, where its span is that keyword. May be `_` for `const`.
    pub name: Name,
    pub generics: Generics,
    /// From the first attribute to the last token. For a derived impl and its methods, the name
    /// of the derive.
    pub span: Span,
    /// The `Block` expressions of this item (not of items nested in it) that declare items, in
    /// source order, so each follows the blocks that contain it.
    pub item_blocks: List<ExprId>,
    /// Made by a `#[derive]`; such an impl follows the item that it is for.
    pub derived: bool,
    /// A syntax error was reported in this item's header or list of members, so some may be lost.
    pub has_errors: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Function(Function),
    Struct(Fields),
    Enum(List<Variant>),
    Trait {
        is_unsafe: bool,
        supertraits: List<Bound>,
        items: List<ItemId>,
    },
    /// `impl Fn(A) -> R for T` has a trait path with parenthesised arguments.
    Impl {
        is_unsafe: bool,
        negative: bool,
        of: Option<PathId>,
        ty: TypeId,
        items: List<ItemId>,
    },
    /// A free alias or an associated type.
    TypeAlias {
        bounds: List<Bound>,
        ty: Option<TypeId>,
    },
    Const {
        ty: TypeId,
        value: Option<Body>,
    },
    Static {
        safety: Safety,
        mutable: bool,
        ty: TypeId,
        value: Option<Body>,
    },
    /// `None` for `mod name;`.
    Module(Option<List<ItemId>>),
    Use(Id<UseTree>),
    /// `extern "C" { .. }`, which holds functions and statics.
    Extern {
        is_unsafe: bool,
        items: List<ItemId>,
    },
    /// `thread_local! { .. }`, which holds statics. Where macros are expanded, they are `LocalKey`s.
    ThreadLocal(List<ItemId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Private,
    Public,
    /// `pub(crate)`, `pub(super)`, `pub(self)` or `pub(in path)`.
    Restricted(PathId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safety {
    Default,
    Safe,
    Unsafe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    pub safety: Safety,
    pub is_const: bool,
    /// Written `extern "C" fun`.
    pub is_extern: bool,
    pub receiver: Option<Receiver>,
    /// Without the receiver. Each has a type.
    pub params: List<Param>,
    pub variadic: bool,
    pub result: Option<TypeId>,
    pub body: Option<Body>,
}

/// `self`, `mut self`, `&self`, `&mut self` or `self: Type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receiver {
    pub by_reference: bool,
    /// Of the reference if there is one, otherwise of the binding.
    pub mutable: bool,
    pub ty: Option<TypeId>,
    /// The `self` token.
    pub name: Name,
    pub span: Span,
}

/// A parameter of a function or a lambda.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    pub attrs: List<Attr>,
    pub pat: PatId,
    pub ty: Option<TypeId>,
    pub span: Span,
}

/// The block of a function or the value of a constant. Get it with
/// [`SourceFile::body`](crate::SourceFile::body).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// In the file's own [`Ast`]. Always so if it declares items, and in [`parse_source`].
    ///
    /// [`parse_source`]: crate::parse_source
    Parsed { expr: ExprId, has_errors: bool },
    /// Tokens that have not been parsed.
    Deferred(Span),
    /// The method of a derived impl for `item`.
    Derived { derive: Derive, item: ItemId, span: Span },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derive {
    Clone,
    Copy,
    Debug,
    Default,
    Eq,
    Hash,
    Ord,
    PartialEq,
    PartialOrd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Named,
    Tuple,
    Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fields {
    pub shape: Shape,
    pub fields: List<Field>,
    /// With the delimiters; empty for `Shape::Unit`.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub attrs: List<Attr>,
    pub vis: Visibility,
    /// In a tuple struct its index, with the span of the type.
    pub name: Name,
    pub ty: TypeId,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    pub attrs: List<Attr>,
    pub name: Name,
    pub fields: Fields,
    pub discriminant: Option<ExprId>,
    pub span: Span,
}

/// `prefix`, `prefix as name`, `prefix::*` or `prefix::{..}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UseTree {
    /// Has no segments in `use {a, b};` and in a nested `*`.
    pub prefix: PathId,
    pub kind: UseKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UseKind {
    /// The new name may be `_`.
    Simple {
        rename: Option<Name>,
    },
    Glob,
    Group(List<UseTree>),
}

/// `#[meta]` or `#![meta]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attr {
    pub meta: Meta,
    pub inner: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meta {
    /// A path is joined, as in `clippy::all`. Empty for a bare literal.
    pub name: Name,
    pub kind: MetaKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetaKind {
    /// `name`
    Word,
    /// `name = "value"`, or a bare literal in a list.
    Value(Id<Lit>),
    /// `name(a, b = "c")`
    List(List<Meta>),
    /// `name -> target` or `*name -> target`, in the list of `flow`.
    Flow { deref: bool, target: Name },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Generics {
    pub params: List<GenericParam>,
    pub predicates: List<WherePredicate>,
    /// `<..>`; empty, after the name, if there is none.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GenericParam {
    pub name: Name,
    pub kind: GenericParamKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GenericParamKind {
    Type { bounds: List<Bound>, default: Option<TypeId> },
    Const { ty: TypeId, default: Option<ExprId> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WherePredicate {
    pub ty: TypeId,
    pub bounds: List<Bound>,
    pub span: Span,
}
