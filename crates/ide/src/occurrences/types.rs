//! The names in types that only types can resolve: associated types.

use riddle_hir::{
    self as hir, Bound, ConstraintKind, GenericArg, GenericArgs, ItemKind, Path, PathKind,
    TypeKind, TypeRef,
};
use riddle_types::{TraitRef, TyKind, TyLowering, generics_of, supertraits};

use super::{Collector, Target};

impl Collector<'_> {
    pub(super) fn item_types(&mut self, item: &hir::Item) {
        for predicate in &item.generics.predicates {
            self.ty(&predicate.ty);
            self.bounds(&predicate.bounds);
        }
        match &item.kind {
            ItemKind::Function(function) => {
                function.params.iter().for_each(|param| self.ty(&param.ty));
                function.opaques.iter().for_each(|opaque| self.bounds(&opaque.bounds));
                self.ty(&function.result);
            }
            ItemKind::Adt(adt) => adt
                .variants
                .iter()
                .flat_map(|each| &each.fields)
                .for_each(|field| self.ty(&field.ty)),
            ItemKind::Trait(data) => self.bounds(&data.supertraits),
            ItemKind::Impl(data) => {
                self.bounds(data.trait_ref.as_slice());
                self.ty(&data.self_type);
            }
            ItemKind::Const(hir::Const { ty, .. }) | ItemKind::Static(hir::Static { ty, .. }) => {
                self.ty(ty)
            }
            ItemKind::TypeAlias(alias) => {
                self.bounds(&alias.bounds);
                alias.ty.iter().for_each(|ty| self.ty(ty));
            }
            ItemKind::Other => {}
        }
    }

    pub(super) fn ty(&mut self, written: &TypeRef) {
        match &written.kind {
            TypeKind::Path(path) => {
                self.associated_type(written, path);
                self.path_types(path);
            }
            TypeKind::Ref(_, inner)
            | TypeKind::Ptr(_, inner)
            | TypeKind::Slice(inner)
            | TypeKind::Array(inner, _) => self.ty(inner),
            TypeKind::Tuple(elements) => elements.iter().for_each(|ty| self.ty(ty)),
            TypeKind::FnPtr(pointer) => {
                pointer.params.iter().chain([&pointer.result]).for_each(|ty| self.ty(ty))
            }
            TypeKind::Dyn(bounds) => self.bounds(bounds),
            TypeKind::Opaque(_) | TypeKind::Never | TypeKind::Infer | TypeKind::Error => {}
        }
    }

    fn associated_type(&mut self, written: &TypeRef, path: &Path) {
        let (db, PathKind::Relative { base, name }) = (self.document.db, &path.kind) else {
            return;
        };
        let mut lowering = TyLowering::new(db, self.item);
        let def = match lowering.unsized_ty(written).kind() {
            TyKind::Projection(def, _) if def.name() == name.symbol => Some(def),
            _ => {
                let own =
                    self.item.parent().and_then(|parent| hir::member(db, parent, name.symbol));
                riddle_types::inherent_items(db, lowering.unsized_ty(base), name.symbol)
                    .pop()
                    .or(own)
            }
        };
        if let Some(def) = def {
            self.add(name.span, Target::Def(def), false);
        }
    }

    pub(super) fn path_types(&mut self, path: &Path) {
        match &path.kind {
            PathKind::Resolved { self_type, parent_args, .. } => {
                self_type.iter().for_each(|ty| self.ty(ty));
                self.args(parent_args.as_deref());
            }
            PathKind::Relative { base, .. } => self.ty(base),
            _ => {}
        }
        self.args(path.args.as_deref());
    }

    fn bounds(&mut self, bounds: &[Bound]) {
        let db = self.document.db;
        for bound in bounds {
            self.args(bound.args.as_deref());
            for constraint in bound.args.iter().flat_map(|args| &args.constraints) {
                let own = TraitRef {
                    def: bound.trait_def,
                    args: generics_of(db, bound.trait_def).identity,
                };
                let declared = supertraits(db, own)
                    .into_iter()
                    .find_map(|each| hir::member(db, each.def, constraint.name.symbol));
                if let Some(def) = declared {
                    self.add(constraint.name.span, Target::Def(def), false);
                }
            }
        }
    }

    pub(super) fn args(&mut self, args: Option<&GenericArgs>) {
        let Some(args) = args else { return };
        for arg in &args.args {
            if let GenericArg::Type(ty) = arg {
                self.ty(ty);
            }
        }
        for constraint in &args.constraints {
            match &constraint.kind {
                ConstraintKind::Equals(ty) => self.ty(ty),
                ConstraintKind::Bounds(bounds) => self.bounds(bounds),
            }
        }
    }
}
