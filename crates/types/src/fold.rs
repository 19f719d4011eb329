//! Rewriting the types inside a value, and substituting generic arguments.

use smallvec::SmallVec;

use crate::{Args, FnSig, Predicate, TraitRef, Ty, TyFlags, TyKind};

/// A value that holds types.
pub trait Fold: Copy {
    /// Replaces each outermost type: a `Ty` itself, or the members of a list.
    fn map_types(self, map: &mut impl FnMut(Ty) -> Ty) -> Self;

    /// The flags of all its types together.
    fn type_flags(self) -> TyFlags;

    fn has(self, flags: TyFlags) -> bool {
        self.type_flags().intersects(flags)
    }

    fn has_params(self) -> bool {
        self.has(TyFlags::PARAM)
    }

    fn has_vars(self) -> bool {
        self.has(TyFlags::INFER)
    }

    fn has_error(self) -> bool {
        self.has(TyFlags::ERROR)
    }

    /// Rewrites, children first, every type that holds one of `flags`.
    fn fold(self, flags: TyFlags, rewrite: &mut impl FnMut(Ty) -> Ty) -> Self {
        if !self.has(flags) {
            return self;
        }
        self.map_types(&mut |ty| fold_ty(ty, flags, rewrite))
    }

    /// Replaces each parameter by the argument at its index. The result is not normalised.
    fn subst(self, args: &[Ty]) -> Self {
        self.fold(TyFlags::PARAM, &mut |ty| match ty.kind() {
            TyKind::Param(param) => {
                args.get(param.index as usize).copied().unwrap_or_else(Ty::error)
            }
            _ => ty,
        })
    }
}

fn fold_ty(ty: Ty, flags: TyFlags, rewrite: &mut impl FnMut(Ty) -> Ty) -> Ty {
    if !ty.flags().intersects(flags) {
        return ty;
    }
    let rebuilt = ty.map_children(|child| fold_ty(child, flags, rewrite));
    rewrite(rebuilt)
}

impl Ty {
    /// The same constructor around `map` of each child.
    #[inline]
    pub fn map_children(self, mut map: impl FnMut(Ty) -> Ty) -> Ty {
        let old = self.children();
        if old.is_empty() {
            return self;
        }
        let new: SmallVec<[Ty; 8]> = old.iter().map(|&child| map(child)).collect();
        if *new == *old { self } else { self.with_children(&new) }
    }

    /// Whether some arguments make this type equal to `ty`. Fills in those that it decides.
    pub fn match_against(self, ty: Ty, args: &mut [Option<Ty>]) -> bool {
        if let TyKind::Param(param) = self.kind() {
            return args
                .get_mut(param.index as usize)
                .is_some_and(|arg| *arg.get_or_insert(ty) == ty);
        }
        if !self.has_params() {
            return self == ty;
        }
        let mut pairs = self.children().iter().zip(ty.children());
        self.same_constructor(ty) && pairs.all(|(pattern, &ty)| pattern.match_against(ty, args))
    }
}

impl Fold for Ty {
    fn map_types(self, map: &mut impl FnMut(Ty) -> Ty) -> Self {
        map(self)
    }

    #[inline]
    fn type_flags(self) -> TyFlags {
        self.flags()
    }
}

impl Fold for Args {
    fn map_types(self, map: &mut impl FnMut(Ty) -> Ty) -> Self {
        let new: SmallVec<[Ty; 8]> = self.iter().map(|&ty| map(ty)).collect();
        if *new == *self { self } else { Ty::args(&new) }
    }

    #[inline]
    fn type_flags(self) -> TyFlags {
        self.iter().fold(TyFlags::empty(), |flags, ty| flags | ty.flags())
    }
}

impl Fold for FnSig {
    fn map_types(self, map: &mut impl FnMut(Ty) -> Ty) -> Self {
        FnSig { types: self.types.map_types(map), ..self }
    }

    fn type_flags(self) -> TyFlags {
        self.types.type_flags()
    }
}

impl Fold for TraitRef {
    fn map_types(self, map: &mut impl FnMut(Ty) -> Ty) -> Self {
        TraitRef { args: self.args.map_types(map), ..self }
    }

    fn type_flags(self) -> TyFlags {
        self.args.type_flags()
    }
}

impl Fold for Predicate {
    fn map_types(self, map: &mut impl FnMut(Ty) -> Ty) -> Self {
        match self {
            Predicate::Trait(trait_ref) => Predicate::Trait(trait_ref.map_types(map)),
            Predicate::Projection { assoc, args, value } => {
                Predicate::Projection { assoc, args: args.map_types(map), value: map(value) }
            }
        }
    }

    fn type_flags(self) -> TyFlags {
        match self {
            Predicate::Trait(trait_ref) => trait_ref.type_flags(),
            Predicate::Projection { args, value, .. } => args.type_flags() | value.flags(),
        }
    }
}
