//! Method lookup: Rust's search through every dereference, then traits that are not imported.

use std::rc::Rc;

use riddle_base::{DefId, DefKind, Symbol};
use riddle_hir::{self as hir, AttrFlags, Mutability};
use riddle_types::{self as types, Answer, Args, Cause, Fold, TraitRef, Ty, TyKind};
use smallvec::{SmallVec, smallvec};

use crate::check::Checker;

/// An item that a name might mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::check) struct Candidate {
    pub item: DefId,
    /// The bound or `dyn` type that brings it, which fixes the trait's arguments.
    pub bound: Option<TraitRef>,
    /// What the receiver, or a path's base type, must be: in terms of the item's parameters.
    pub subject: Ty,
}

type Candidates = SmallVec<[Candidate; 4]>;

/// The items of one name in all visible traits.
#[derive(Default)]
pub(in crate::check) struct TraitItems {
    imported: Candidates,
    others: Candidates,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::check) enum Mode {
    /// `receiver.name(..)`
    Method,
    /// `Type::name`
    Path,
}

/// How the type at one step becomes the receiver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::check) enum Receive {
    AsIs,
    Borrowed(Mutability),
    /// `*mut T` as `*const T`.
    ConstPointer,
}

pub(in crate::check) struct Pick {
    pub candidate: Candidate,
    /// Which of the types that were offered.
    pub step: usize,
    pub receive: Receive,
}

/// Why nothing was picked.
#[derive(Default)]
pub(in crate::check) struct Misses {
    pub ambiguous: Vec<DefId>,
    pub private: Option<DefId>,
    /// A method that `dyn` cannot dispatch, and why.
    pub undispatchable: Option<(DefId, &'static str)>,
    /// An item that fits the type but for a bound, and the type.
    pub unbounded: Option<(Candidate, Ty)>,
}

/// Whether `ty` could be an instance of `pattern`. A quick test that errs towards yes.
fn resembles(pattern: Ty, ty: Ty) -> bool {
    use TyKind::{Error, Infer, Param, Projection, Unevaluated};
    matches!(pattern.kind(), Param(_) | Projection(..) | Unevaluated(..))
        || matches!(ty.kind(), Infer(_) | Error)
        || (pattern.same_constructor(ty)
            && pattern.children().iter().zip(ty.children()).all(|(&part, &ty)| resembles(part, ty)))
}

impl Checker<'_> {
    /// Looks `name` up on `steps`: a type and then each that it dereferences to.
    pub(in crate::check) fn probe(
        &mut self,
        steps: &[Ty],
        name: Symbol,
        mode: Mode,
    ) -> Result<Pick, Box<Misses>> {
        let mut misses = Misses::default();
        let inherent = self.inherent_candidates(steps, name, mode, &mut misses);
        let traits = self.trait_items(name, mode);
        let tiers: [&[&[Candidate]]; 2] = [&[&inherent, &traits.imported], &[&traits.others]];
        for groups in tiers {
            if let Some(pick) = self.search(steps, groups, mode, &mut misses) {
                return Ok(pick);
            }
            if !misses.ambiguous.is_empty() {
                break;
            }
        }
        Err(Box::new(misses))
    }

    fn search(
        &mut self,
        steps: &[Ty],
        groups: &[&[Candidate]],
        mode: Mode,
        misses: &mut Misses,
    ) -> Option<Pick> {
        use Receive::{AsIs, Borrowed, ConstPointer};
        if groups.iter().all(|group| group.is_empty()) {
            return None;
        }
        let ways = [AsIs, Borrowed(Mutability::Not), Borrowed(Mutability::Mut), ConstPointer];
        for (step, &ty) in steps.iter().enumerate() {
            for &receive in &ways[..if mode == Mode::Path { 1 } else { ways.len() }] {
                let receiver = match (receive, ty.kind()) {
                    (AsIs, _) => ty,
                    (Borrowed(mutability), _) => Ty::reference(ty, mutability),
                    (ConstPointer, TyKind::Ptr(target, Mutability::Mut)) => {
                        Ty::pointer(target, Mutability::Not)
                    }
                    (ConstPointer, _) => continue,
                };
                for group in groups {
                    if let Some(candidate) = self.choose(group, receiver, mode, misses) {
                        return Some(Pick { candidate, step, receive });
                    }
                    if !misses.ambiguous.is_empty() {
                        return None;
                    }
                }
            }
        }
        None
    }

    /// The one candidate that takes `receiver`. If there are several, they go to `misses`.
    fn choose(
        &mut self,
        group: &[Candidate],
        receiver: Ty,
        mode: Mode,
        misses: &mut Misses,
    ) -> Option<Candidate> {
        let mut fitting = Candidates::new();
        for &candidate in group {
            if self.fits(candidate, receiver, mode, misses) {
                fitting.push(candidate);
            }
        }
        let (&first, rest) = fitting.split_first()?;
        if rest.is_empty() {
            return Some(first);
        }
        if rest.iter().all(|other| other.item == first.item) {
            // Several bounds on one trait: the arguments of the call will choose among them.
            return Some(Candidate { bound: None, ..first });
        }
        misses.ambiguous = fitting.iter().map(|candidate| candidate.item).collect();
        None
    }

    fn fits(
        &mut self,
        candidate: Candidate,
        receiver: Ty,
        mode: Mode,
        misses: &mut Misses,
    ) -> bool {
        if !resembles(candidate.subject, receiver) {
            return false;
        }
        let Some(parent) = candidate.item.parent() else { return false };
        if !candidate.subject.has_params() && types::generics_of(self.db, parent).params.is_empty()
        {
            return self.table.can_unify(candidate.subject, receiver);
        }
        let snapshot = self.table.snapshot();
        let args = self.parent_args(candidate);
        let subject = self.table.normalize(candidate.subject.subst(args), Cause::default());
        let mut fits = self.table.unify(subject, receiver).is_ok();
        if fits && candidate.bound.is_none() {
            if parent.kind() == DefKind::Trait {
                self.table.register(TraitRef { def: parent, args }, Cause::default());
            } else {
                self.table.register_bounds(parent, args, Cause::default());
            }
            fits = self.table.evaluate_since(&snapshot) != Answer::No;
            // An inherent item is the likelier to be meant.
            if !fits && (misses.unbounded.is_none() || parent.kind() == DefKind::Impl) {
                misses.unbounded = Some((candidate, receiver));
            }
        }
        if fits
            && mode == Mode::Method
            && parent.kind() == DefKind::Trait
            && matches!(self.table.shallow(args[0]).kind(), TyKind::Dyn(_))
            && self.is_object_method(self.table.shallow(args[0]), parent)
            && let Some(why) = types::why_not_dispatchable(self.db, candidate.item)
        {
            misses.undispatchable.get_or_insert((candidate.item, why));
            fits = false;
        }
        self.table.rollback(snapshot);
        fits
    }

    /// Whether `object` has `trait_def` through its vtable, rather than through an impl.
    fn is_object_method(&self, object: Ty, trait_def: DefId) -> bool {
        let TyKind::Dyn(dynamic) = object.kind() else { return false };
        let supertraits = dynamic.trait_ref(object).map(|it| types::supertraits(self.db, it));
        supertraits.is_some_and(|all| all.iter().any(|it| it.def == trait_def))
    }

    /// The arguments of the candidate's trait or impl.
    pub(in crate::check) fn parent_args(&mut self, candidate: Candidate) -> Args {
        match (candidate.bound, candidate.item.parent()) {
            (Some(bound), _) => bound.args,
            (None, Some(parent)) => self.table.fresh_args(parent),
            (None, None) => &[],
        }
    }

    fn candidate(&self, item: DefId, bound: Option<TraitRef>, mode: Mode) -> Option<Candidate> {
        let parent = item.parent()?;
        let subject = match (mode, item.kind()) {
            (Mode::Method, DefKind::Function) if hir::function(self.db, item).has_self => {
                types::fn_sig(self.db, item).params()[0]
            }
            (Mode::Path, DefKind::Function | DefKind::Const) if parent.kind() == DefKind::Trait => {
                types::generics_of(self.db, parent).identity[0]
            }
            (Mode::Path, DefKind::Function | DefKind::Const) => {
                types::impl_header(self.db, parent).self_ty
            }
            _ => return None,
        };
        Some(Candidate { item, bound, subject })
    }

    /// The items of inherent impls, and those that bounds and `dyn` types bring.
    fn inherent_candidates(
        &mut self,
        steps: &[Ty],
        name: Symbol,
        mode: Mode,
        misses: &mut Misses,
    ) -> Candidates {
        use TyKind::{Dyn, Infer, Opaque, Param, Projection, Ref};
        let mut found: Candidates = smallvec![];
        for &ty in steps {
            // Outside generic number code, an open number is settled before its methods are seen.
            if matches!(ty.kind(), Ref(..))
                || (matches!(ty.kind(), Infer(_)) && self.number_params.is_empty())
            {
                continue;
            }
            for item in types::inherent_items(self.db, ty, name) {
                let Some(candidate) = self.candidate(item, None, mode) else { continue };
                if !hir::visibility(self.db, item).is_visible_from(self.owner) {
                    misses.private = Some(item);
                } else if !found.contains(&candidate) {
                    found.push(candidate);
                }
            }
            if matches!(ty.kind(), Param(_) | Projection(..) | Opaque(..) | Dyn(_)) {
                let bounds = types::bounds_on(self.db, self.table.env(), self.table.resolve(ty));
                for bound in bounds.into_iter().filter_map(|bound| bound.as_trait()) {
                    let item = hir::member(self.db, bound.def, name);
                    let candidate = item.and_then(|item| self.candidate(item, Some(bound), mode));
                    found.extend(candidate.filter(|candidate| !found.contains(candidate)));
                }
            }
        }
        found
    }

    fn trait_items(&mut self, name: Symbol, mode: Mode) -> Rc<TraitItems> {
        if let Some(known) = self.trait_items.get(&(name, mode)) {
            return known.clone();
        }
        let db = self.db;
        let mut items = TraitItems::default();
        for &package in hir::visible_packages(db, db.package_of(self.owner)) {
            for &item in hir::trait_items_named(db, package, name) {
                let Some(trait_def) = item.parent() else { continue };
                let group = if hir::is_trait_in_scope(db, self.owner, trait_def) {
                    &mut items.imported
                } else if hir::visibility(db, trait_def).is_visible_from(self.owner)
                    && !hir::attrs(db, trait_def).has(AttrFlags::DOC_HIDDEN)
                {
                    &mut items.others
                } else {
                    continue;
                };
                group.extend(self.candidate(item, None, mode));
            }
        }
        self.trait_items.entry((name, mode)).or_insert(Rc::new(items)).clone()
    }
}
