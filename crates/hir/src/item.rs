//! What each item declares. Bodies are kept apart, so that editing one changes nothing here.

use riddle_base::{DefId, Span, Symbol};

use crate::{Attrs, Bound, GenericArg, Name, TypeRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Visibility {
    Public,
    /// Visible in this module and in those inside it.
    Within(DefId),
}

impl Visibility {
    /// Whether code inside `from`, which may be any definition, can see it.
    pub fn is_visible_from(self, from: DefId) -> bool {
        match self {
            Self::Public => true,
            Self::Within(module) => from.is_within(module),
        }
    }
}

/// An item's own parameters and bounds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Generics {
    /// The trait or impl of an associated item, whose parameters come first.
    pub parent: Option<DefId>,
    pub parent_count: u32,
    /// A trait's start with `Self`; a function's end with its `impl Trait` parameters.
    pub params: Vec<GenericParam>,
    /// Bounds from the parameter list and from `where`. A trait's `where Self: X` is a supertrait.
    pub predicates: Vec<Predicate>,
}

impl Generics {
    /// The number of generic arguments, the parent's included.
    pub fn count(&self) -> usize {
        self.parent_count as usize + self.params.len()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GenericParam {
    pub name: Name,
    pub kind: GenericParamKind,
    pub default: Option<GenericArg>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GenericParamKind {
    Type,
    /// A trait's `Self`, which has no implicit `Sized` bound.
    TraitSelf,
    /// An `impl Trait` parameter, which takes no explicit argument. Its name reads `impl Trait`.
    Synthetic,
    Const(TypeRef),
}

/// `ty: bounds`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Predicate {
    pub ty: TypeRef,
    pub bounds: Vec<Bound>,
}

/// A free function, a method or a C import.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// With `has_self`, the first is the receiver, its type spelt out (`&Self`).
    pub params: Vec<Param>,
    /// `()`, at the closing parenthesis, if none is written.
    pub result: TypeRef,
    pub has_self: bool,
    pub has_body: bool,
    pub is_const: bool,
    /// Calling it needs `unsafe`; true of imports that are not marked `safe`.
    pub is_unsafe: bool,
    /// An import, or a definition marked `extern "C"`.
    pub is_extern_c: bool,
    /// Declared in an `extern` block.
    pub is_import: bool,
    pub is_variadic: bool,
    /// The `impl Trait`s in the result.
    pub opaques: Vec<Opaque>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    /// The name, if the pattern is a plain one.
    pub name: Option<Symbol>,
    pub ty: TypeRef,
    pub is_detached: bool,
    pub span: Span,
}

/// An `impl Trait` result. It has the generics of its function, which is `def.parent()`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opaque {
    pub def: DefId,
    pub bounds: Vec<Bound>,
    pub span: Span,
}

/// A struct, which has one variant whose `def` is the struct's own, or an enum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Adt {
    pub is_enum: bool,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    pub def: DefId,
    pub name: Name,
    pub shape: Shape,
    pub fields: Vec<Field>,
    /// A `DefKind::AnonConst` under the enum, of its `repr` type or else `isize`.
    pub discriminant: Option<DefId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Record,
    Tuple,
    Unit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// `0`, `1`, .. in a tuple struct or variant.
    pub name: Name,
    pub visibility: Visibility,
    pub ty: TypeRef,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trait {
    /// Free of cycles: a bound that closes one is reported and left out.
    pub supertraits: Vec<Bound>,
    /// Each has its name and kind in its `DefId`.
    pub items: Vec<DefId>,
    pub is_unsafe: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Impl {
    /// `None` if inherent. If the trait is unknown, `self_type` is an error too.
    /// `impl Fn(A) -> R for T` has the constraint `Output = R`, and one method, `call`.
    pub trait_ref: Option<Bound>,
    pub self_type: TypeRef,
    pub items: Vec<DefId>,
    pub is_unsafe: bool,
    pub is_negative: bool,
}

/// A free or associated constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Const {
    pub ty: TypeRef,
    pub has_body: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Static {
    pub ty: TypeRef,
    pub is_mut: bool,
    /// Declared in an `extern` block, so it has no body.
    pub is_import: bool,
    /// Using it needs `unsafe`.
    pub is_unsafe: bool,
}

/// A free alias or an associated type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeAlias {
    /// In a trait, the default.
    pub ty: Option<TypeRef>,
    pub bounds: Vec<Bound>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// The name; for an impl, its header.
    pub name_span: Span,
    /// An item of a trait has the trait's; an item of a trait impl is public.
    pub visibility: Visibility,
    pub attrs: Attrs,
    pub generics: Generics,
    pub kind: ItemKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Function(Function),
    Adt(Adt),
    Trait(Trait),
    Impl(Impl),
    Const(Const),
    Static(Static),
    TypeAlias(TypeAlias),
    /// A module or an import, which declare nothing beyond names.
    Other,
}
