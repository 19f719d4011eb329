//! Types, paths and bounds as they were written, with their names resolved.

use riddle_base::{DefId, DefKind, Span, Symbol};

use crate::Literal;

/// A name and where it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Mutability {
    Not,
    Mut,
}

impl Mutability {
    pub fn from_mutable(mutable: bool) -> Self {
        if mutable { Self::Mut } else { Self::Not }
    }

    pub fn is_mut(self) -> bool {
        self == Self::Mut
    }
}

macro_rules! primitives {
    ($($variant:ident $name:literal)*) => {
        /// A type that is built into the language and has a name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Primitive { $($variant),* }

        impl Primitive {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

primitives! {
    Bool "bool" Char "char" Str "str" F32 "f32" F64 "f64"
    I8 "i8" I16 "i16" I32 "i32" I64 "i64" I128 "i128" Isize "isize"
    U8 "u8" U16 "u16" U32 "u32" U64 "u64" U128 "u128" Usize "usize"
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeRef {
    pub kind: TypeKind,
    pub span: Span,
}

impl TypeRef {
    /// What the type stands for, if it is a path that names alone decide.
    pub fn res(&self) -> Option<Res> {
        if let TypeKind::Path(path) = &self.kind { path.res() } else { None }
    }

    /// The struct or enum that it names outright.
    pub fn adt(&self) -> Option<DefId> {
        let Res::Def(def) = self.res()? else { return None };
        matches!(def.kind(), DefKind::Struct | DefKind::Enum).then_some(def)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// Never names a module, a variant or (outside [`PathKind::Relative`]) a trait.
    Path(Path),
    Ref(Mutability, Box<TypeRef>),
    Ptr(Mutability, Box<TypeRef>),
    Slice(Box<TypeRef>),
    Array(Box<TypeRef>, Box<ConstArg>),
    Tuple(Vec<TypeRef>),
    FnPtr(Box<FnPtrType>),
    Dyn(Vec<Bound>),
    /// `impl Trait` in a result; see [`opaque`](crate::opaque). In a parameter it is a path to a
    /// synthetic type parameter instead.
    Opaque(DefId),
    Never,
    /// `_`; only in bodies.
    Infer,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FnPtrType {
    pub params: Vec<TypeRef>,
    pub result: TypeRef,
    pub is_unsafe: bool,
    pub is_extern_c: bool,
    pub is_variadic: bool,
}

/// An array length or a const argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConstArg {
    pub kind: ConstArgKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConstArgKind {
    Literal(Literal),
    Param(ParamRef),
    /// Any other expression: a `DefKind::AnonConst`, which has a [`body`](crate::body) and the
    /// generics of its parent.
    Anon(DefId),
    Infer,
    Error,
}

/// The parameter that an anonymous constant is the argument or the default of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstArgument {
    /// The item that declares the parameter, unless it takes types to find that.
    pub of: Option<DefId>,
    /// Among the parameters for which arguments are written.
    pub position: usize,
}

/// A type or const parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParamRef {
    /// The item that declares it.
    pub owner: DefId,
    /// Its position among all generic arguments, the parent's first. A trait's `Self` is 0.
    pub index: u32,
    pub name: Symbol,
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Res {
    /// In an expression or a tuple pattern, a struct or variant stands for its constructor.
    /// `Trait::item` and `<T as Trait>::item` give the item's declaration in the trait.
    Def(DefId),
    Primitive(Primitive),
    /// A type or const parameter, or `Self` in a trait.
    Param(ParamRef),
    /// `Self` in this impl, struct or enum: the type, or in an expression its constructor.
    SelfType(DefId),
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    pub kind: PathKind,
    /// The arguments on the last segment.
    pub args: Option<Box<GenericArgs>>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathKind {
    Resolved {
        res: Res,
        /// The `T` of `<T as Trait>::item`.
        self_type: Option<Box<TypeRef>>,
        /// The arguments on the enum of `Enum::<A>::Variant` or the trait of `Trait::<A>::item`.
        parent_args: Option<Box<GenericArgs>>,
    },
    /// `Type::name`, which needs types: a method, an associated item, or a variant reached through
    /// `Self` or an alias. `Trait::name`, for a supertrait's item, resolves to that item instead.
    Relative { base: Box<TypeRef>, name: Name },
    /// Only in patterns: one segment, which is the variant of that name if the scrutinee is an enum
    /// that has one, and else `fallback`. With neither, inference reports E0050.
    Bare { name: Symbol, fallback: Option<Res> },
    /// Only in `?`, as a pattern: `Some` or `Ok`, whichever the operand has.
    TrySuccess,
    /// Only in `?`, as a callee: lang `PropagateNone`, `PropagateErr` or `PropagateErrInto`.
    TryFailure,
}

impl Path {
    pub fn resolved(res: Res, span: Span) -> Self {
        let kind = PathKind::Resolved { res, self_type: None, parent_args: None };
        Self { kind, args: None, span }
    }

    /// What the path stands for, if names alone decide it.
    pub fn res(&self) -> Option<Res> {
        match self.kind {
            PathKind::Resolved { res, .. } => Some(res),
            _ => None,
        }
    }
}

/// `<A, 3, Item = B>`. `Fn(A, B) -> R` is stored as `<(A, B), Output = R>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GenericArgs {
    pub args: Vec<GenericArg>,
    pub constraints: Vec<Constraint>,
    pub parenthesized: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GenericArg {
    /// `_` is `TypeKind::Infer`, for a const parameter too.
    Type(TypeRef),
    Const(ConstArg),
}

/// `Item = T` or `Item: Bound`. The name may belong to a supertrait.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub name: Name,
    pub kind: ConstraintKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConstraintKind {
    Equals(TypeRef),
    Bounds(Vec<Bound>),
}

/// A trait and its arguments, without `Self`. One that names no trait is reported and left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bound {
    pub trait_def: DefId,
    pub args: Option<Box<GenericArgs>>,
    /// `?Sized`.
    pub is_maybe: bool,
    pub span: Span,
}
