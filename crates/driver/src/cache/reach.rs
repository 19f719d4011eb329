//! Which code can tell that the interface of an item has changed.
//!
//! Invariant: take the changed items, and then again and again those whose interfaces depend on
//! them. Code that depends on none of these meets none of their types, and finds the same impls and
//! methods as before.
//!
//! Most code depends on an item by naming it. An impl is never named, so it counts as a part of its
//! type or its trait.

use riddle_base::{Db, DefId, DefKind, Package};
use riddle_hir::{self as hir, ItemPart, LangItem, Meaning};
use riddle_infer::Resolution;
use riddle_types::{self as types, Ty, TyKind};

/// Who can see an item, besides those that name or call it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Nobody,
    /// All that depend on this type or trait of the same package.
    UsersOf(DefId),
    /// Any code, as with `impl Add<Own> for f64`, which bears on inference wherever numbers are added.
    Everywhere,
}

/// Gives `visit` the items that `def` depends on, or `None` if it may depend on any. Some are of `std`.
pub(crate) fn dependencies(
    db: &dyn Db,
    def: DefId,
    mut visit: impl FnMut(Option<DefId>, ItemPart),
) -> Meaning {
    // A name in a module is a dependency of its own.
    let mut visit_item = |other: DefId, part| {
        if other.kind() != DefKind::Module {
            visit(Some(other), part);
        }
    };
    let meaning = hir::meaning(db, def, &mut visit_item);
    def.parent()
        .into_iter()
        .for_each(|outer| visit_item(hir::span_owner(outer), ItemPart::Interface));
    if hir::has_body(db, def) {
        let is_sealed = hir::has_sealed_body(db, def);
        let part = if is_sealed { ItemPart::SealedBody } else { ItemPart::Interface };
        members_used(db, def, |member| visit(member, part));
    }
    for constant in hir::anon_consts(db, def) {
        members_used(db, constant, |member| visit(member, ItemPart::Interface));
    }
    // Any new impl may meet the bounds of a blanket one, and so make it overlap with a third.
    if def.kind() == DefKind::Impl && own_type(db, def).is_none() {
        visit(None, ItemPart::SealedBody);
    }
    meaning
}

/// The members of inherent impls that inference chose. `None` is for a call of a field, which any new
/// method of that name would take over.
fn members_used(db: &dyn Db, owner: DefId, mut visit: impl FnMut(Option<DefId>)) {
    let inference = riddle_infer::infer(db, owner);
    for expr in hir::body(db, owner).exprs.keys() {
        match inference.resolution(expr) {
            Resolution::Item(item) if is_in(item.def, DefKind::Impl) => visit(Some(item.def)),
            Resolution::FieldCall(_) => visit(None),
            _ => {}
        }
    }
}

fn is_in(def: DefId, kind: DefKind) -> bool {
    def.parent().is_some_and(|parent| parent.kind() == kind)
}

/// `def` is an item of one of `packages`, which make up the program.
pub(crate) fn of(db: &dyn Db, packages: &[Package], def: DefId) -> Reach {
    match (def.kind(), def.parent()) {
        (DefKind::Impl, _) if hir::impl_data(db, def).trait_ref.is_some() => of_impl(db, def),
        // Inherent members are followed one by one, which needs a type that is known to hold them.
        (DefKind::Impl, _) if own_type(db, def).is_none() => of_impl(db, def),
        (_, Some(parent)) if parent.kind() == DefKind::Trait => Reach::UsersOf(parent),
        (_, Some(parent))
            if parent.kind() == DefKind::Impl && !is_sole_meaning(db, packages, def, parent) =>
        {
            of_impl(db, parent)
        }
        _ => Reach::Nobody,
    }
}

fn of_impl(db: &dyn Db, block: DefId) -> Reach {
    let header = types::impl_header(db, block);
    let trait_ = match (header.trait_ref, header.self_ty.kind()) {
        (Some(trait_ref), _) => Some(trait_ref.def),
        (None, TyKind::Dyn(object)) => object.principal,
        (None, _) => None,
    };
    let own_trait = trait_.filter(|def| def.package_root() == block.package_root());
    own_type(db, block).or(own_trait).map_or(Reach::Everywhere, Reach::UsersOf)
}

/// The struct or enum of its own package that an impl is for.
fn own_type(db: &dyn Db, block: DefId) -> Option<DefId> {
    let (def, _) = types::impl_header(db, block).self_ty.as_adt()?;
    (def.package_root() == block.package_root()).then_some(def)
}

/// Whether `member` is an inherent function whose name can mean nothing else on its type. Then code
/// that was accepted and does not call it is no different for it.
fn is_sole_meaning(db: &dyn Db, packages: &[Package], member: DefId, block: DefId) -> bool {
    let header = types::impl_header(db, block);
    let (ty, name) = (header.self_ty, member.name());
    if member.kind() != DefKind::Function || header.trait_ref.is_some() {
        return false;
    }
    // The traits of packages that depend on this one count too.
    let mut packages = packages.iter().copied().chain([crate::std_package(db)]);
    let deref = hir::lang_item(db, LangItem::Deref);
    own_type(db, block).is_some()
        && has_plain_receiver(db, member, ty)
        && packages.all(|package| hir::trait_items_named(db, package, name).is_empty())
        && types::trait_impls(db, block, deref, ty).is_empty()
        && types::inherent_items(db, ty, name) == [member]
}

/// With `self: Rc<Self>`, a method would compete with those of `Rc`.
fn has_plain_receiver(db: &dyn Db, method: DefId, self_ty: Ty) -> bool {
    let is_plain = |&receiver: &Ty| {
        receiver == self_ty
            || matches!(receiver.kind(), TyKind::Ref(target, _) if target == self_ty)
    };
    !hir::function(db, method).has_self
        || types::fn_sig(db, method).params().first().is_some_and(is_plain)
}
