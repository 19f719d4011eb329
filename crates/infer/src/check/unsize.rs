//! Coercions to slices and to `dyn`, behind a pointer or into a new box.

use riddle_base::{Db, DefId, PackageKind, Span, query};
use riddle_hir::{LangItem, Mutability};
use riddle_types::{self as types, Answer, DynTy, Predicate, TraitRef, Ty, TyKind};
use smallvec::smallvec;

use super::Checker;
use super::autoderef::{Steps, borrow};
use crate::result::{Adjust, Adjustment};

/// Where a struct keeps the type parameter that may be unsized.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Holds {
    Nothing,
    /// In its last field, as `RefCell<T>` does.
    Tail(usize),
    /// Behind its one pointer, as `Box<T>` and `Rc<T>` do.
    Pointee(usize),
}

#[query(copy, on_cycle = holds_nothing)]
fn holds(db: &dyn Db, def: DefId) -> Holds {
    let adt = types::adt_def(db, def);
    let params = &types::generics_of(db, def).params;
    let index = params.iter().position(|param| param.maybe_unsized);
    let Some(index) = index.filter(|_| !adt.is_enum) else { return Holds::Nothing };
    let is_param = |ty: Ty| matches!(ty.kind(), TyKind::Param(it) if it.index as usize == index);
    let fields = &adt.variants[0].fields;
    if fields.last().is_some_and(|last| is_param(tail_of(db, last.ty, |ty| ty))) {
        return Holds::Tail(index);
    }
    let is_pointer = |ty: Ty| match ty.kind() {
        TyKind::Ptr(target, _) | TyKind::Ref(target, _) => is_param(tail_of(db, target, |ty| ty)),
        TyKind::Adt(inner, args) => matches!(holds(db, inner), Holds::Pointee(at)
            if is_param(tail_of(db, args[at], |ty| ty))),
        _ => false,
    };
    let is_std = db.package_of(def).kind(db) == PackageKind::Std;
    if is_std && fields.iter().filter(|field| is_pointer(field.ty)).count() == 1 {
        Holds::Pointee(index)
    } else {
        Holds::Nothing
    }
}

fn holds_nothing(_: &dyn Db, _: DefId) -> Holds {
    Holds::Nothing
}

/// The innermost type argument that decides whether `ty` is sized.
fn tail_of(db: &dyn Db, mut ty: Ty, shallow: impl Fn(Ty) -> Ty) -> Ty {
    while let TyKind::Adt(def, args @ [_, ..]) = ty.kind()
        && let Holds::Tail(index) = holds(db, def)
    {
        ty = shallow(args[index]);
    }
    ty
}

impl Checker<'_> {
    fn tail(&self, ty: Ty) -> Ty {
        tail_of(self.db, self.table.shallow(ty), |ty| self.table.shallow(ty))
    }

    pub(super) fn has_unsized_tail(&self, ty: Ty) -> bool {
        matches!(self.tail(ty).kind(), TyKind::Str | TyKind::Slice(_) | TyKind::Dyn(_))
    }

    /// The steps from one pointer to another with an unsized target. With `must_hold`, only if the
    /// source may meet the target's bounds.
    pub(super) fn unsizing(
        &mut self,
        from: Ty,
        to: Ty,
        span: Span,
        must_hold: bool,
    ) -> Option<Steps> {
        let unsize = Adjustment { kind: Adjust::Unsize, target: to };
        match (from.kind(), to.kind()) {
            (TyKind::Ref(source, have), TyKind::Ref(target, want)) if have >= want => {
                let source = self.unsize_pointee(source, target, span, must_hold)?;
                Some(if have == Mutability::Not {
                    smallvec![unsize]
                } else {
                    let deref = Adjustment { kind: Adjust::Deref, target: source };
                    smallvec![deref, borrow(source, want), unsize]
                })
            }
            (TyKind::Ref(source, have), TyKind::Ptr(target, want)) if have >= want => {
                let source = self.unsize_pointee(source, target, span, must_hold)?;
                let deref = Adjustment { kind: Adjust::Deref, target: source };
                let raw =
                    Adjustment { kind: Adjust::RawBorrow(want), target: Ty::pointer(source, want) };
                Some(smallvec![deref, raw, unsize])
            }
            (TyKind::Ptr(source, have), TyKind::Ptr(target, want)) if have >= want => {
                self.unsize_pointee(source, target, span, must_hold).map(|_| smallvec![unsize])
            }
            (TyKind::Adt(def, have @ [source, ..]), TyKind::Adt(other, want @ [target, ..]))
                if def == other
                    && self.has_unsized_tail(*target)
                    && holds(self.db, def) == Holds::Pointee(0)
                    && self.table.resolve(&have[1..]) == self.table.resolve(&want[1..]) =>
            {
                self.unsize_pointee(*source, *target, span, must_hold).map(|_| smallvec![unsize])
            }
            _ => None,
        }
    }

    /// Boxes a value where an owned `dyn` is expected.
    pub(super) fn implicit_box(&mut self, from: Ty, to: Ty, span: Span) -> Option<Steps> {
        let target = self.table.shallow(types::boxed_ty(self.db, to)?);
        let TyKind::Dyn(object) = target.kind() else { return None };
        // For a box that fits neither way, the error should be about its contents.
        let must_hold = types::boxed_ty(self.db, from).is_some();
        self.attempt(must_hold, |this| this.erase(from, object, span))?;
        let boxed = Adjustment { kind: Adjust::Box, target: types::box_of(self.db, from) };
        Some(smallvec![boxed, Adjustment { kind: Adjust::Unsize, target: to }])
    }

    /// Keeps what `relate` infers and registers only if it succeeds.
    fn attempt(
        &mut self,
        must_hold: bool,
        relate: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        let snapshot = self.table.snapshot();
        let fits = relate(self).is_some()
            && (!must_hold || self.table.evaluate_since(&snapshot) != Answer::No);
        if !fits {
            self.table.rollback(snapshot);
        }
        fits.then_some(())
    }

    /// Relates a pointee to its unsized form, and gives the former resolved at the top.
    fn unsize_pointee(
        &mut self,
        source: Ty,
        target: Ty,
        span: Span,
        must_hold: bool,
    ) -> Option<Ty> {
        let tail = self.tail(target);
        if !matches!(tail.kind(), TyKind::Slice(_) | TyKind::Dyn(_)) {
            return None;
        }
        let mut source = self.known(source);
        if source.is_general_var() && !self.is_probing {
            self.default_collection(source);
            source = self.known(source);
        }
        // `&owned` means the value in the box, even where the box implements the trait too.
        let contents = types::boxed_ty(self.db, source).map(|it| self.table.shallow(it));
        if contents.is_some_and(|contents| contents.same_constructor(tail)) {
            return None;
        }
        self.attempt(must_hold, |this| this.unsize(source, target, span)).map(|()| source)
    }

    fn unsize(&mut self, source: Ty, target: Ty, span: Span) -> Option<()> {
        let (source, target) = (self.table.shallow(source), self.table.shallow(target));
        match (source.kind(), target.kind()) {
            (TyKind::Array(have, _), TyKind::Slice(want)) => self.table.unify(want, have).ok(),
            (TyKind::Dyn(have), TyKind::Dyn(want)) => {
                (!source.same_constructor(target)).then(|| self.upcast(source, have, want))?
            }
            (TyKind::Adt(def, have), TyKind::Adt(other, want)) if def == other => {
                let Holds::Tail(tail) = holds(self.db, def) else { return None };
                for index in (0..have.len()).filter(|&index| index != tail) {
                    self.table.unify(want[index], have[index]).ok()?;
                }
                self.unsize(have[tail], want[tail], span)
            }
            (_, TyKind::Dyn(_)) if source.is_general_var() && !self.must_be_sized(source) => None,
            (_, TyKind::Dyn(object)) => self.erase(source, object, span),
            _ => None,
        }
    }

    fn must_be_sized(&mut self, var: Ty) -> bool {
        let sized = self.lang(LangItem::Sized);
        self.table
            .pending_on(var)
            .iter()
            .any(|goal| goal.as_trait().is_some_and(|it| it.def == sized))
    }

    /// Requires of `ty` all that `dyn` promises.
    fn erase(&mut self, ty: Ty, object: DynTy, span: Span) -> Option<()> {
        let cause = self.cause(span);
        self.table.register(self.lang_bound(LangItem::Sized, &[ty]), cause);
        if let Some(principal) = object.trait_ref(ty) {
            self.table.register(principal, cause);
            for (assoc, value) in object.bindings() {
                let args = self.supertrait(principal, assoc.parent()?)?.args;
                self.table.register(Predicate::Projection { assoc, args, value }, cause);
            }
        }
        for &auto in object.auto_traits {
            self.table.register(TraitRef::new(auto, [ty]), cause);
        }
        Some(())
    }

    fn supertrait(&self, of: TraitRef, def: DefId) -> Option<TraitRef> {
        if of.def == def {
            return Some(of);
        }
        types::supertraits(self.db, of).into_iter().find(|it| it.def == def)
    }

    /// From one `dyn` to that of a supertrait, or to one that promises fewer auto traits.
    fn upcast(&mut self, source: Ty, have: DynTy, want: DynTy) -> Option<()> {
        for &auto in want.auto_traits {
            (self.table.evaluate(TraitRef::new(auto, [source])) != Answer::No).then_some(())?;
        }
        let Some(wanted) = want.trait_ref(source) else { return Some(()) };
        // The callable traits have one vtable entry each, which cannot stand in for another.
        if have.principal != want.principal && self.callable_kind(wanted.def).is_some() {
            return None;
        }
        let candidates = types::supertraits(self.db, have.trait_ref(source)?);
        let as_tuple = |trait_ref: TraitRef| Ty::new(TyKind::Tuple(trait_ref.args));
        (candidates.into_iter().filter(|it| it.def == wanted.def))
            .find(|&it| self.table.unify(as_tuple(wanted), as_tuple(it)).is_ok())?;
        for (assoc, value) in want.bindings() {
            let (_, known) = have.bindings().find(|&(own, _)| own == assoc)?;
            self.table.unify(value, known).ok()?;
        }
        Some(())
    }
}
