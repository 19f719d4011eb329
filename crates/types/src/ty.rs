//! Interned types. Const arguments are types too, so generic arguments are one list.

use std::borrow::Borrow;
use std::sync::OnceLock;

use riddle_base::intern::{Interner, strong_hash};
use riddle_base::{DefId, Symbol, Table};
use riddle_hir::Mutability;
use smallvec::SmallVec;

use crate::{FloatTy, IntTy, TraitRef};

/// An interned list of types. As generic arguments, the parent's come first.
pub type Args = &'static [Ty];

/// A type or a const argument. Equality is a pointer comparison.
#[derive(Clone, Copy)]
pub struct Ty(&'static TyData);

struct TyData {
    hash: u64,
    kind: TyKind,
    children: Args,
    flags: TyFlags,
    depth: u16,
    node_count: u32,
}

riddle_base::interned_handle!(Ty);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TyKind {
    Bool,
    Char,
    Str,
    Never,
    Int(IntTy),
    Float(FloatTy),
    Tuple(Args),
    /// The element type and the length.
    Array(Ty, Ty),
    Slice(Ty),
    Ref(Ty, Mutability),
    Ptr(Ty, Mutability),
    /// A struct or an enum.
    Adt(DefId, Args),
    /// A function, or the constructor of a tuple struct or tuple variant.
    FnDef(DefId, Args),
    FnPtr(FnSig),
    /// The arguments of the enclosing item, then the lambda's signature as a function pointer.
    Closure(DefId, Args),
    /// The unsized `dyn Trait`. An owned one is `Box<dyn Trait>`.
    Dyn(DynTy),
    /// A type or const parameter.
    Param(ParamTy),
    /// `<args[0] as Trait<args[1..]>>::Name`, named by the trait's own associated type.
    Projection(DefId, Args),
    /// An `impl Trait` result, with the arguments of its function.
    Opaque(DefId, Args),
    /// The bits of a const argument or array length.
    Const(u128),
    /// A constant or anonymous constant that normalisation turns into a `Const`.
    Unevaluated(DefId, Args),
    Infer(InferTy),
    /// Stands for a type whose fault has been reported. It unifies with everything.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParamTy {
    pub index: u32,
    pub name: Symbol,
}

/// A variable of one [`InferTable`](crate::InferTable).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InferTy {
    pub index: u32,
    pub kind: VarKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VarKind {
    General,
    Int,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FnSig {
    /// The parameter types, `self` included, then the result type.
    pub types: Args,
    pub header: FnHeader,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FnHeader {
    pub is_unsafe: bool,
    pub is_extern_c: bool,
    pub is_variadic: bool,
}

impl FnSig {
    /// A safe Riddle signature.
    pub fn new(params: impl IntoIterator<Item = Ty>, result: Ty) -> Self {
        Self { types: Ty::list(params.into_iter().chain([result])), header: FnHeader::default() }
    }

    pub fn params(self) -> Args {
        &self.types[..self.types.len() - 1]
    }

    pub fn result(self) -> Ty {
        self.types[self.types.len() - 1]
    }
}

/// `dyn Principal<args, Name = value> + Auto`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DynTy {
    pub principal: Option<DefId>,
    /// The principal's arguments after `Self`, then the value of each of `assoc_types`.
    pub types: Args,
    /// Associated types of the principal and its supertraits, ordered by stable hash.
    pub assoc_types: &'static [DefId],
    /// Ordered by stable hash.
    pub auto_traits: &'static [DefId],
}

impl DynTy {
    /// `args` leave out `Self`. The order of `bindings` and `auto_traits` does not matter.
    pub fn new(
        principal: Option<DefId>,
        args: &[Ty],
        mut bindings: Vec<(DefId, Ty)>,
        mut auto_traits: Vec<DefId>,
    ) -> Self {
        bindings.sort_by_key(|(assoc, _)| assoc.stable_hash());
        bindings.dedup_by_key(|(assoc, _)| *assoc);
        auto_traits.sort_by_key(|def| def.stable_hash());
        auto_traits.dedup();
        let (assoc_types, values): (Vec<DefId>, Vec<Ty>) = bindings.into_iter().unzip();
        Self {
            principal,
            types: Ty::list(args.iter().chain(&values)),
            assoc_types: DEF_LISTS.intern_slice(&assoc_types),
            auto_traits: DEF_LISTS.intern_slice(&auto_traits),
        }
    }

    /// The principal's arguments, without `Self`.
    pub fn args(self) -> Args {
        &self.types[..self.types.len() - self.assoc_types.len()]
    }

    /// `self_ty: Principal<args>`.
    pub fn trait_ref(self, self_ty: Ty) -> Option<TraitRef> {
        Some(TraitRef::new(
            self.principal?,
            [self_ty].into_iter().chain(self.args().iter().copied()),
        ))
    }

    /// Each associated type with its value.
    pub fn bindings(self) -> impl Iterator<Item = (DefId, Ty)> {
        self.assoc_types.iter().copied().zip(self.types[self.args().len()..].iter().copied())
    }
}

/// The most that a lambda's body asks of its captures. Each kind can be called as the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ClosureKind {
    Fn,
    FnMut,
    FnOnce,
}

bitflags::bitflags! {
    /// What occurs anywhere inside a type.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct TyFlags: u8 {
        const PARAM = 1;
        const INFER = 1 << 1;
        /// A projection or an unevaluated constant.
        const PROJECTION = 1 << 2;
        const OPAQUE = 1 << 3;
        const ERROR = 1 << 4;
        const CLOSURE = 1 << 5;
    }
}

static TYPES: Table<TyData> = Table::new();
static LISTS: Interner<[Ty]> = Interner::new();
static DEF_LISTS: Interner<[DefId]> = Interner::new();

/// Defines constructors that intern their type once.
macro_rules! common_types {
    ($($name:ident = $kind:expr;)*) => {$(
        #[inline]
        pub fn $name() -> Ty {
            static TY: OnceLock<Ty> = OnceLock::new();
            *TY.get_or_init(|| Ty::new($kind))
        }
    )*};
}

impl TyKind {
    fn own_flags(self) -> TyFlags {
        match self {
            TyKind::Param(_) => TyFlags::PARAM,
            TyKind::Infer(_) => TyFlags::INFER,
            TyKind::Projection(..) | TyKind::Unevaluated(..) => TyFlags::PROJECTION,
            TyKind::Opaque(..) => TyFlags::OPAQUE,
            TyKind::Closure(..) => TyFlags::CLOSURE,
            TyKind::Error => TyFlags::ERROR,
            _ => TyFlags::empty(),
        }
    }

    fn children(self) -> Args {
        match self {
            TyKind::Tuple(args)
            | TyKind::Adt(_, args)
            | TyKind::FnDef(_, args)
            | TyKind::Closure(_, args)
            | TyKind::Projection(_, args)
            | TyKind::Opaque(_, args)
            | TyKind::Unevaluated(_, args)
            | TyKind::FnPtr(FnSig { types: args, .. })
            | TyKind::Dyn(DynTy { types: args, .. }) => args,
            TyKind::Array(element, length) => Ty::args(&[element, length]),
            TyKind::Slice(inner) | TyKind::Ref(inner, _) | TyKind::Ptr(inner, _) => {
                Ty::args(&[inner])
            }
            _ => &[],
        }
    }
}

impl Ty {
    pub fn new(kind: TyKind) -> Ty {
        let hash = strong_hash(&kind);
        Ty(TYPES.get_or_insert(
            hash,
            |known| known.kind == kind,
            || {
                let children = kind.children();
                let (mut flags, mut depth, mut node_count) = (kind.own_flags(), 1, 1u32);
                for child in children {
                    flags |= child.0.flags;
                    depth = depth.max(child.0.depth.saturating_add(1));
                    node_count = node_count.saturating_add(child.0.node_count);
                }
                TyData { hash, kind, children, flags, depth, node_count }
            },
        ))
    }

    /// Interns a slice of types.
    pub fn args(types: &[Ty]) -> Args {
        LISTS.intern_slice(types)
    }

    /// Interns a sequence of types.
    pub fn list(types: impl IntoIterator<Item: Borrow<Ty>>) -> Args {
        Ty::args(&types.into_iter().map(|ty| *ty.borrow()).collect::<SmallVec<[Ty; 8]>>())
    }

    common_types! {
        unit = TyKind::Tuple(&[]);
        never = TyKind::Never;
        error = TyKind::Error;
        bool = TyKind::Bool;
        char = TyKind::Char;
        str = TyKind::Str;
        u8 = TyKind::Int(IntTy::U8);
        u32 = TyKind::Int(IntTy::U32);
        u64 = TyKind::Int(IntTy::U64);
        usize = TyKind::Int(IntTy::Usize);
        i32 = TyKind::Int(IntTy::I32);
        i64 = TyKind::Int(IntTy::I64);
        isize = TyKind::Int(IntTy::Isize);
        f32 = TyKind::Float(FloatTy::F32);
        f64 = TyKind::Float(FloatTy::F64);
        str_ref = TyKind::Ref(Ty::str(), Mutability::Not);
    }

    pub fn int(int: IntTy) -> Ty {
        Ty::new(TyKind::Int(int))
    }

    pub fn float(float: FloatTy) -> Ty {
        Ty::new(TyKind::Float(float))
    }

    pub fn tuple(elements: impl IntoIterator<Item = Ty>) -> Ty {
        Ty::new(TyKind::Tuple(Ty::list(elements)))
    }

    pub fn array(element: Ty, length: u64) -> Ty {
        Ty::new(TyKind::Array(element, Ty::constant(length.into())))
    }

    pub fn slice(element: Ty) -> Ty {
        Ty::new(TyKind::Slice(element))
    }

    pub fn reference(target: Ty, mutability: Mutability) -> Ty {
        Ty::new(TyKind::Ref(target, mutability))
    }

    pub fn pointer(target: Ty, mutability: Mutability) -> Ty {
        Ty::new(TyKind::Ptr(target, mutability))
    }

    pub fn adt(def: DefId, args: impl IntoIterator<Item = Ty>) -> Ty {
        Ty::new(TyKind::Adt(def, Ty::list(args)))
    }

    pub fn fn_ptr(sig: FnSig) -> Ty {
        Ty::new(TyKind::FnPtr(sig))
    }

    pub fn closure(def: DefId, parent_args: &[Ty], sig: FnSig) -> Ty {
        Ty::new(TyKind::Closure(
            def,
            Ty::list(parent_args.iter().copied().chain([Ty::fn_ptr(sig)])),
        ))
    }

    pub fn param(index: u32, name: Symbol) -> Ty {
        Ty::new(TyKind::Param(ParamTy { index, name }))
    }

    pub fn projection(assoc_type: DefId, trait_args: Args) -> Ty {
        Ty::new(TyKind::Projection(assoc_type, trait_args))
    }

    pub fn constant(bits: u128) -> Ty {
        Ty::new(TyKind::Const(bits))
    }

    #[inline]
    pub fn kind(self) -> TyKind {
        self.0.kind
    }

    #[inline]
    pub fn flags(self) -> TyFlags {
        self.0.flags
    }

    /// The types directly inside this one.
    #[inline]
    pub fn children(self) -> Args {
        self.0.children
    }

    /// The same constructor around other children, as many as there were.
    pub fn with_children(self, children: &[Ty]) -> Ty {
        let list = || Ty::args(children);
        Ty::new(match self.kind() {
            TyKind::Tuple(_) => TyKind::Tuple(list()),
            TyKind::Adt(def, _) => TyKind::Adt(def, list()),
            TyKind::FnDef(def, _) => TyKind::FnDef(def, list()),
            TyKind::Closure(def, _) => TyKind::Closure(def, list()),
            TyKind::Projection(def, _) => TyKind::Projection(def, list()),
            TyKind::Opaque(def, _) => TyKind::Opaque(def, list()),
            TyKind::Unevaluated(def, _) => TyKind::Unevaluated(def, list()),
            TyKind::FnPtr(sig) => TyKind::FnPtr(FnSig { types: list(), ..sig }),
            TyKind::Dyn(object) => TyKind::Dyn(DynTy { types: list(), ..object }),
            TyKind::Array(..) => TyKind::Array(children[0], children[1]),
            TyKind::Slice(_) => TyKind::Slice(children[0]),
            TyKind::Ref(_, mutability) => TyKind::Ref(children[0], mutability),
            TyKind::Ptr(_, mutability) => TyKind::Ptr(children[0], mutability),
            _ => return self,
        })
    }

    /// Whether the two types would be equal if their children were.
    pub fn same_constructor(self, other: Ty) -> bool {
        use TyKind::*;
        self.children().len() == other.children().len()
            && match (&self.0.kind, &other.0.kind) {
                (Tuple(_), Tuple(_)) | (Array(..), Array(..)) | (Slice(_), Slice(_)) => true,
                (Ref(_, a), Ref(_, b)) | (Ptr(_, a), Ptr(_, b)) => a == b,
                (Adt(a, _), Adt(b, _))
                | (FnDef(a, _), FnDef(b, _))
                | (Closure(a, _), Closure(b, _))
                | (Projection(a, _), Projection(b, _))
                | (Opaque(a, _), Opaque(b, _))
                | (Unevaluated(a, _), Unevaluated(b, _)) => a == b,
                (FnPtr(a), FnPtr(b)) => a.header == b.header,
                (Dyn(a), Dyn(b)) => DynTy { types: b.types, ..*a } == *b,
                _ => self == other,
            }
    }

    /// How deeply this type nests.
    pub fn depth(self) -> u32 {
        self.0.depth.into()
    }

    /// How many constructors this type has when written out, up to `u32::MAX`.
    pub fn node_count(self) -> u32 {
        self.0.node_count
    }

    /// A hash of the content, the same in every process.
    pub fn stable_hash(self) -> u64 {
        self.0.hash
    }

    pub fn is_unit(self) -> bool {
        matches!(self.kind(), TyKind::Tuple([]))
    }

    pub fn is_never(self) -> bool {
        matches!(self.kind(), TyKind::Never)
    }

    pub fn is_error(self) -> bool {
        matches!(self.kind(), TyKind::Error)
    }

    /// An integer type or an integer variable.
    pub fn is_integral(self) -> bool {
        matches!(self.kind(), TyKind::Int(_) | TyKind::Infer(InferTy { kind: VarKind::Int, .. }))
    }

    /// A float type or a float variable.
    pub fn is_float(self) -> bool {
        matches!(
            self.kind(),
            TyKind::Float(_) | TyKind::Infer(InferTy { kind: VarKind::Float, .. })
        )
    }

    /// A variable that could still become any type.
    pub fn is_general_var(self) -> bool {
        matches!(self.kind(), TyKind::Infer(InferTy { kind: VarKind::General, .. }))
    }

    /// The target of a reference or a raw pointer.
    pub fn pointee(self) -> Option<Ty> {
        match self.kind() {
            TyKind::Ref(target, _) | TyKind::Ptr(target, _) => Some(target),
            _ => None,
        }
    }

    /// The element type of an array or a slice.
    pub fn element(self) -> Option<Ty> {
        match self.kind() {
            TyKind::Array(element, _) | TyKind::Slice(element) => Some(element),
            _ => None,
        }
    }

    pub fn as_adt(self) -> Option<(DefId, Args)> {
        if let TyKind::Adt(def, args) = self.kind() { Some((def, args)) } else { None }
    }

    /// The value of an evaluated const argument or array length.
    pub fn as_const(self) -> Option<u128> {
        if let TyKind::Const(bits) = self.kind() { Some(bits) } else { None }
    }

    /// A lambda's definition, the arguments of its enclosing item, and its signature.
    pub fn as_closure(self) -> Option<(DefId, Args, FnSig)> {
        let TyKind::Closure(def, [parent_args @ .., sig]) = self.kind() else { return None };
        let TyKind::FnPtr(sig) = sig.kind() else { return None };
        Some((def, parent_args, sig))
    }

    /// Whether `test` holds for this type or any type inside it.
    pub fn any(self, test: &mut impl FnMut(Ty) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.any(test))
    }
}
