//! Lowers the parts of an item's declaration.

use riddle_base::{DefId, DefKind};
use riddle_hir::{self as hir, ItemKind, LangItem};

use super::TyLowering;
use super::bounds::is_relaxed;
use crate::{
    Bound, FieldDef, FnHeader, FnSig, TraitRef, Ty, TyKind, VariantDef, generics_of, impl_header,
};

impl TyLowering<'_> {
    /// The type of a constant or static, the value of an alias, or the self type of an impl.
    pub(crate) fn written_type(&mut self) -> Ty {
        match &hir::item(self.db, self.owner).kind {
            ItemKind::Const(hir::Const { ty, .. }) | ItemKind::Static(hir::Static { ty, .. }) => {
                self.ty(ty)
            }
            ItemKind::Impl(impl_) => self.unsized_ty(&impl_.self_type),
            ItemKind::TypeAlias(hir::TypeAlias { ty: Some(ty), .. }) => {
                let sized = self.declared_assoc_type().is_some_and(|def| !is_relaxed(self.db, def));
                self.ty_sized_if(ty, sized)
            }
            _ => Ty::error(),
        }
    }

    /// The trait's associated type that the owner is, or implements.
    fn declared_assoc_type(&self) -> Option<DefId> {
        let parent = self.owner.parent()?;
        let trait_ = match parent.kind() {
            DefKind::Trait => parent,
            DefKind::Impl => impl_header(self.db, parent).trait_ref?.def,
            _ => return None,
        };
        super::bounds::own_assoc_type(self.db, trait_, self.owner.name())
    }

    pub(crate) fn fn_sig(&mut self, function: &hir::Function) -> FnSig {
        let hir::Function { is_unsafe, is_extern_c, is_variadic, .. } = *function;
        let written = function.params.iter().map(|param| &param.ty).chain([&function.result]);
        let types = Ty::list(written.map(|ty| self.ty(ty)));
        FnSig { types, header: FnHeader { is_unsafe, is_extern_c, is_variadic } }
    }

    pub(crate) fn variants(&mut self, adt: &hir::Adt) -> Vec<VariantDef> {
        let mut field =
            |field: &hir::Field| FieldDef { name: field.name.symbol, ty: self.ty(&field.ty) };
        let variant = |variant: &hir::Variant| VariantDef {
            def: variant.def,
            fields: variant.fields.iter().map(&mut field).collect(),
        };
        adt.variants.iter().map(variant).collect()
    }

    pub(crate) fn const_param_type(&mut self, written: &hir::TypeRef) {
        let ty = self.ty(written);
        if !matches!(ty.kind(), TyKind::Int(_) | TyKind::Bool | TyKind::Char | TyKind::Error) {
            let message = format!("`{ty}` cannot be the type of a const parameter");
            self.error(34, message, written.span, "use an integer type, `bool` or `char`");
        }
    }

    /// The bounds that the owner adds to its parent's.
    pub(crate) fn own_predicates(&mut self, out: &mut Vec<Bound>) {
        let (db, owner) = (self.db, self.owner);
        let written = hir::generics(db, owner);
        if written.params.is_empty() && written.predicates.is_empty() {
            return;
        }
        let generics = generics_of(db, owner);
        if owner.kind() == DefKind::Trait {
            let predicate = TraitRef { def: owner, args: generics.identity }.into();
            out.push(Bound { predicate, site: hir::name_site(db, owner) });
        }
        for (index, declared) in (generics.parent_count..).zip(&written.params) {
            let param = generics.params[index];
            if !param.is_const && !param.maybe_unsized {
                self.push_sized(generics.identity[index], declared.name.span, out);
            }
        }
        for predicate in &written.predicates {
            let subject = self.unsized_ty(&predicate.ty);
            self.bounds(subject, &predicate.bounds, out);
        }
    }

    /// The bounds of an opaque type of the owner, or of the owner as a trait's associated type.
    pub(crate) fn item_bounds(&mut self, def: DefId, out: &mut Vec<Bound>) {
        let (subject, written, span) = if def.kind() == DefKind::Opaque {
            let opaque = hir::opaque(self.db, def);
            (crate::type_of(self.db, def), &opaque.bounds, opaque.span)
        } else {
            let subject = Ty::projection(def, generics_of(self.db, def).identity);
            (subject, &hir::type_alias(self.db, def).bounds, hir::item(self.db, def).name_span)
        };
        self.bounds(subject, written, out);
        if !written.iter().any(|bound| bound.is_maybe) {
            self.push_sized(subject, span, out);
        }
    }

    pub(super) fn push_sized(&self, ty: Ty, span: riddle_base::Span, out: &mut Vec<Bound>) {
        let predicate = TraitRef::new(hir::lang_item(self.db, LangItem::Sized), [ty]).into();
        out.push(Bound { predicate, site: span.within(self.owner) });
    }
}
