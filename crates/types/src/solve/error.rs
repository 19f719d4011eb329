//! Why a goal failed, and how to say so.

use riddle_base::{Db, DefId, DefKind};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{self as hir, AttrFlags, LangItem};

use super::vars::Vars;
use super::{Goal, Obligation, project};
use crate::{ClosureKind, Fold, Predicate, TraitRef, Ty, TyKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SolveError {
    /// The obligation as it was registered, with variables resolved.
    pub root: Obligation,
    /// The goal that failed.
    pub leaf: Predicate,
    /// From `root` down to `leaf`.
    pub path: Vec<Step>,
    pub kind: SolveErrorKind,
}

/// Why one goal needs the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// This impl of `goal` has a bound.
    Impl { goal: TraitRef, def: DefId },
    /// `owner` holds a `ty` in field `index` of a struct or variant.
    Field { owner: Ty, variant: DefId, index: u32, ty: Ty },
    /// A lambda's capture number `index` is a `ty`.
    Capture { closure: DefId, index: u32, ty: Ty },
    /// A tuple, array, pointer or opaque type holds a `ty`.
    Part { owner: Ty, ty: Ty },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SolveErrorKind {
    Unimplemented,
    /// An associated type, or a callable's parameter tuple, is `found` and not `expected`.
    Mismatch {
        expected: Ty,
        found: Ty,
    },
    /// The lambda is only of this kind.
    ClosureKind {
        closure: DefId,
        actual: ClosureKind,
    },
    Ambiguous,
    Overflow,
}

/// A [`SolveError`] on its way up to the obligation that it belongs to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Failure {
    leaf: Predicate,
    /// From `leaf` upwards.
    path: Vec<Step>,
    kind: SolveErrorKind,
    /// A limit was reached, so trying other impls would only reach it again.
    pub is_fatal: bool,
}

impl Failure {
    pub fn new(leaf: Predicate, kind: SolveErrorKind) -> Box<Self> {
        Box::new(Self { leaf, path: Vec::new(), kind, is_fatal: false })
    }

    pub fn unimplemented(goal: TraitRef) -> Box<Self> {
        Self::new(goal.into(), SolveErrorKind::Unimplemented)
    }

    pub fn cycle(goal: Goal) -> Box<Self> {
        let leaf = match goal {
            Goal::Trait(trait_ref) => trait_ref.into(),
            Goal::Normalize(alias) => match alias.kind() {
                TyKind::Projection(assoc, args)
                | TyKind::Opaque(assoc, args)
                | TyKind::Unevaluated(assoc, args) => {
                    Predicate::Projection { assoc, args, value: alias }
                }
                _ => unreachable!("only aliases are normalised"),
            },
        };
        Self::new(leaf, SolveErrorKind::Overflow)
    }

    pub fn overflow(goal: Goal) -> Box<Self> {
        // The types are left out, since they are too large to carry up through every level.
        let mut failure = Self::cycle(match goal {
            Goal::Trait(goal) => Goal::Trait(goal.map_types(&mut |_| Ty::error())),
            Goal::Normalize(alias) => Goal::Normalize(alias.map_children(|_| Ty::error())),
        });
        failure.is_fatal = true;
        failure
    }

    pub fn within(mut self: Box<Self>, step: Step) -> Box<Self> {
        if self.is_fatal {
            self.path.clear();
        }
        self.path.push(step);
        self
    }

    pub fn map_types(&mut self, map: &mut impl FnMut(Ty) -> Ty) {
        self.leaf = self.leaf.map_types(map);
        if let SolveErrorKind::Mismatch { expected, found } = &mut self.kind {
            (*expected, *found) = (map(*expected), map(*found));
        }
        for step in &mut self.path {
            match step {
                Step::Impl { goal, .. } => *goal = goal.map_types(map),
                Step::Capture { ty, .. } => *ty = map(*ty),
                Step::Field { owner, ty, .. } | Step::Part { owner, ty } => {
                    (*owner, *ty) = (map(*owner), map(*ty));
                }
            }
        }
    }

    pub fn at(mut self, root: Obligation, vars: &Vars) -> SolveError {
        self.map_types(&mut |ty| vars.resolve(ty));
        let Failure { leaf, mut path, kind, is_fatal } = self;
        path.reverse();
        let root = Obligation { predicate: vars.resolve(root.predicate), ..root };
        SolveError { root, leaf: if is_fatal { root.predicate } else { leaf }, path, kind }
    }
}

/// The most notes that explain the way from an obligation to the goal that failed.
const MAX_NOTES: usize = 6;

impl SolveError {
    /// E0035, or E0037, E0043, E0320 or E0005 as fits, at the cause's span in `owner`.
    pub fn report(&self, db: &dyn Db, owner: DefId) -> Diagnostic {
        let (code, message, label) = self.headline(db);
        let site = self.root.cause.span.within(owner);
        let mut diagnostic =
            self.explain(db, Diagnostic::error(code, message).primary(site, label));
        if let Some(bound) = self.root.cause.bound {
            let note = format!("required by a bound of `{}`", owner_name(bound.owner));
            diagnostic = diagnostic.note_at(bound, note);
        }
        match self.help(db) {
            Some(help) => diagnostic.help(help),
            None => diagnostic,
        }
    }

    /// Adds a note for each step from the obligation to the goal that failed.
    pub fn explain(&self, db: &dyn Db, mut diagnostic: Diagnostic) -> Diagnostic {
        let is_private = |def: DefId| db.package_of(def).kind(db) == riddle_base::PackageKind::Std;
        let shown = self.shown_steps(db);
        for &step in shown[shown.len().saturating_sub(MAX_NOTES)..].iter().rev() {
            diagnostic = match step {
                Step::Impl { goal, .. } => diagnostic
                    .note(format!("required for `{}` to implement `{goal}`", goal.self_ty())),
                Step::Field { variant, .. } if is_private(variant) => diagnostic,
                Step::Field { owner, variant, index, ty } => {
                    let name = hir::variant(db, variant).1.fields[index as usize].name;
                    let note = format!("the field `{}` of `{owner}` is a `{ty}`", name.symbol);
                    diagnostic.note_at(name.span.within(hir::span_owner(variant)), note)
                }
                Step::Capture { ty, .. } => {
                    diagnostic.note(format!("the lambda captures a `{ty}`"))
                }
                Step::Part { owner, ty } => diagnostic.note(format!("`{owner}` holds a `{ty}`")),
            };
        }
        diagnostic
    }

    /// The path, without its last steps where those lie inside a type of `std` or a number impl.
    fn shown_steps(&self, db: &dyn Db) -> &[Step] {
        let is_std = |def: DefId| db.package_of(def).kind(db) == riddle_base::PackageKind::Std;
        // That an impl is only for numbers, or for sized types, says no more than that it is missing.
        let only_narrows = |leaf: TraitRef| {
            let attrs = hir::attrs(db, leaf.def);
            let is_for_impl = matches!(self.path.last(), Some(Step::Impl { .. }));
            attrs.has(AttrFlags::CLOSED) || attrs.lang == Some(LangItem::Sized) && is_for_impl
        };
        if self.leaf.as_trait().is_some_and(only_narrows) {
            return &self.path[..self.path.len().saturating_sub(1)];
        }
        let is_pointer =
            matches!(self.leaf.args().first().map(|ty| ty.kind()), Some(TyKind::Ptr(..)));
        let inside = self.path.iter().rev().take_while(|step| {
            is_pointer && matches!(step, Step::Field { variant, .. } if is_std(*variant))
        });
        &self.path[..self.path.len() - inside.count()]
    }

    /// The failed goal as the user can see it: the first that [`Self::shown_steps`] leaves out.
    fn visible_leaf(&self, db: &dyn Db) -> Option<TraitRef> {
        let leaf = self.leaf.as_trait()?;
        Some(match self.path.get(self.shown_steps(db).len()) {
            Some(&Step::Impl { goal, .. }) => goal,
            Some(&Step::Field { owner, .. }) => TraitRef::new(leaf.def, [owner]),
            _ => leaf,
        })
    }

    fn headline(&self, db: &dyn Db) -> (u16, String, String) {
        match (self.kind, self.leaf) {
            (SolveErrorKind::Overflow, _) => {
                let message = format!("proving `{}` would never end", self.root.predicate);
                (37, message, "each step needs another like it".into())
            }
            (SolveErrorKind::Ambiguous, leaf) => {
                (5, format!("cannot infer the types in `{leaf}`"), "add a type annotation".into())
            }
            (SolveErrorKind::ClosureKind { actual, .. }, leaf) => {
                let wanted = leaf.as_trait().map_or("Fn", |wanted| wanted.def.name().as_str());
                let label = match actual {
                    ClosureKind::FnOnce => {
                        "it moves a value that it captured, so it can run only once"
                    }
                    _ => "it changes a value that it captured",
                };
                (
                    35,
                    format!("this lambda is `{actual:?}`, but `{wanted}` is required"),
                    label.into(),
                )
            }
            (SolveErrorKind::Mismatch { expected, found }, Predicate::Trait(goal)) => {
                let message =
                    format!("`{}` does not take the parameters `{expected}`", goal.self_ty());
                (35, message, format!("it takes `{found}`"))
            }
            (
                SolveErrorKind::Mismatch { expected, found },
                Predicate::Projection { assoc, args, .. },
            ) => {
                let is_result =
                    assoc.parent().is_some_and(|def| ClosureKind::of_trait(db, def).is_some());
                let message = match is_result {
                    true => format!("`{}` must return `{expected}`", args[0]),
                    false => format!("`{}` must be `{expected}`", project::alias(assoc, args)),
                };
                (35, message, format!("expected `{expected}`, found `{found}`"))
            }
            (SolveErrorKind::Unimplemented, leaf) => match self.visible_leaf(db) {
                Some(goal) => unimplemented_headline(db, goal),
                None => (35, format!("`{leaf}` does not hold"), String::new()),
            },
        }
    }

    fn help(&self, db: &dyn Db) -> Option<String> {
        const DERIVABLE: [&str; 9] =
            ["Debug", "Clone", "Copy", "Default", "Hash", "PartialEq", "Eq", "PartialOrd", "Ord"];
        let goal = self.visible_leaf(db).filter(|_| self.kind == SolveErrorKind::Unimplemented)?;
        let is_std = |def: DefId| db.package_of(def).kind(db) == riddle_base::PackageKind::Std;
        let name = goal.def.name();
        match goal.self_ty().kind() {
            TyKind::Param(_) if hir::as_lang_item(db, goal.def) == Some(LangItem::Sized) => None,
            TyKind::Param(param) => Some(format!("add the bound `{}: {goal}`", param.name)),
            TyKind::Adt(def, _)
                if !is_std(def) && is_std(goal.def) && DERIVABLE.contains(&name.as_str()) =>
            {
                Some(format!("add `#[derive({name})]` to `{}`", def.name()))
            }
            _ if is_std(goal.def) && name == "Display" => {
                Some("`{:?}` prints any value whose type implements `Debug`".into())
            }
            _ => None,
        }
    }
}

fn unimplemented_headline(db: &dyn Db, goal: TraitRef) -> (u16, String, String) {
    let ty = goal.self_ty();
    let missing = format!("`{ty}` does not implement `{goal}`");
    match hir::as_lang_item(db, goal.def) {
        Some(LangItem::Sized) => {
            let label = "it can only be used behind a reference or a `Box`";
            (43, format!("the size of `{ty}` is not known at compile time"), label.into())
        }
        Some(LangItem::Send) => (320, format!("`{ty}` cannot be sent to another thread"), missing),
        Some(LangItem::Sync) => (320, format!("`{ty}` cannot be shared between threads"), missing),
        _ => (35, missing, format!("`{goal}` is required here")),
    }
}

fn owner_name(def: DefId) -> &'static str {
    if def.kind() == DefKind::Impl { "impl" } else { def.name().as_str() }
}
