//! Decides what each lambda captures, how, and so which `Fn` traits it has.
//!
//! `uses` lists what a lambda's body does to the variables around it. Each use is cut down to a
//! path that can be captured, and paths that overlap merge into the shorter one. An inner lambda
//! is settled first, and its captures count as uses by the outer one.
//!
//! Whether a variable may be changed or moved is not judged here: MIR building reports that.

mod uses;

use indexmap::IndexMap;
use riddle_base::{Db, DefId, Span};
use riddle_hir::{self as hir, BindingId, Body, ExprId, ExprKind, LangItem, Mutability};
use riddle_types::{
    self as types, Answer, Args, ClosureKind, InferTable, ParamEnv, TraitRef, Ty, TyKind,
};
use rustc_hash::FxBuildHasher;

use crate::Inference;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClosureInfo {
    pub kind: ClosureKind,
    /// In the order of the fields of the environment. No capture is a prefix of another.
    pub captures: Vec<Capture>,
    /// The type of each field of the environment.
    pub field_types: Args,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capture {
    pub binding: BindingId,
    /// From the variable to what is captured, with the type after each step.
    pub path: Vec<(PathStep, Ty)>,
    pub mode: CaptureMode,
    /// The first use that needs this mode.
    pub span: Span,
    /// Set if the `#[detached]` table moves the variable, even though it may be `Copy`.
    pub handoff: Option<Handoff>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathStep {
    Deref,
    Field(u32),
}

/// Ordered from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum CaptureMode {
    Shared,
    Mutable,
    Value,
}

/// Why a variable goes to a detached lambda instead of being shared with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handoff {
    Written,
    Consumed,
    NotSync,
    NotCollectable,
}

pub(crate) fn analyze(db: &dyn Db, owner: DefId, body: &Body, inference: &mut Inference) {
    if body.closures.is_empty() {
        return;
    }
    let env = types::param_env(db, owner);
    let table = InferTable::for_body(db, owner);
    let closures = vec![None; body.closures.len()];
    let mut analysis = Analysis { db, env, body, inference, table, closures };
    body.closures.iter().for_each(|&closure| analysis.settle(closure));
    let closures = analysis.closures;
    inference.closures = closures.into_iter().flatten().collect();
}

struct Analysis<'a> {
    db: &'a dyn Db,
    env: ParamEnv,
    body: &'a Body,
    inference: &'a Inference,
    /// Knows the lambdas that are settled, which the hooks cannot answer for yet.
    table: InferTable<'a>,
    closures: Vec<Option<ClosureInfo>>,
}

impl Analysis<'_> {
    fn settle(&mut self, expr: ExprId) {
        let ExprKind::Closure(closure) = &self.body[expr].kind else { return };
        let index = closure.def.disambiguator() as usize;
        if self.closures[index].is_some() {
            return;
        }
        let uses = uses::collect(self, closure);
        let needed = match uses.iter().map(|it| it.mode).max() {
            None | Some(CaptureMode::Shared) => ClosureKind::Fn,
            Some(CaptureMode::Mutable) => ClosureKind::FnMut,
            Some(CaptureMode::Value) => ClosureKind::FnOnce,
        };
        let kind = self.inference.expected_kinds.get(&closure.def).copied().unwrap_or(needed);

        let is_detached = !closure.is_move && self.inference.detached.contains(&expr);
        let mut captures = merge(uses.into_iter().map(|mut it| {
            match is_detached {
                true => it.path.clear(),
                false => self.shorten(&mut it, closure.is_move),
            }
            it
        }));
        if is_detached {
            captures.iter_mut().for_each(|capture| self.detach(capture));
        }
        let field_types = Ty::list(captures.iter().map(|capture| self.field_type(capture)));
        self.table.know_closure(closure.def, kind, field_types);
        self.closures[index] = Some(ClosureInfo { kind, captures, field_types });
    }

    fn closure(&mut self, def: DefId) -> Option<&ClosureInfo> {
        self.settle(self.body.closure_expr(def));
        self.closures[def.disambiguator() as usize].as_ref()
    }

    /// The type that the first `length` steps of the path reach.
    fn type_at(&self, capture: &Capture, length: usize) -> Ty {
        let last = capture.path[..length].last();
        last.map_or_else(|| self.inference.binding_ty(capture.binding), |step| step.1)
    }

    fn field_type(&self, capture: &Capture) -> Ty {
        let ty = self.type_at(capture, capture.path.len());
        match capture.mode {
            CaptureMode::Shared => Ty::reference(ty, Mutability::Not),
            CaptureMode::Mutable => Ty::reference(ty, Mutability::Mut),
            CaptureMode::Value => ty,
        }
    }

    fn implements(&mut self, ty: Ty, trait_: LangItem) -> bool {
        if trait_ == LangItem::Copy && !ty.flags().contains(types::TyFlags::CLOSURE) {
            return types::is_copy(self.db, self.env, ty);
        }
        let goal = TraitRef::new(hir::lang_item(self.db, trait_), [ty]);
        self.table.evaluate(goal) != Answer::No
    }

    /// Cuts a path to what the lambda can take in the mode that it needs.
    fn shorten(&mut self, capture: &mut Capture, is_move: bool) {
        let is_deref = |step: &(PathStep, Ty)| step.0 == PathStep::Deref;
        if !is_move && capture.mode != CaptureMode::Value {
            // All that lies behind a shared reference is lent together, so one capture serves.
            if let Some(last) = capture.path.iter().rposition(is_deref)
                && matches!(self.type_at(capture, last).kind(), TyKind::Ref(_, Mutability::Not))
            {
                capture.path.truncate(last + 1);
            }
            return;
        }
        capture.mode = CaptureMode::Value;
        capture.path.truncate(capture.path.iter().position(is_deref).unwrap_or(usize::MAX));
        let has_destructor =
            |ty: Ty| ty.as_adt().and_then(|it| types::drop_impl(self.db, it.0)).is_some();
        let length = capture.path.len();
        if let Some(whole) = (0..length).find(|&at| has_destructor(self.type_at(capture, at)))
            && !self.implements(self.type_at(capture, length), LangItem::Copy)
        {
            capture.path.truncate(whole);
        }
    }

    /// Applies the `#[detached]` table. What is not `Send` is moved, and the bound then rejects it.
    fn detach(&mut self, capture: &mut Capture) {
        let ty = self.inference.binding_ty(capture.binding);
        capture.handoff = match capture.mode {
            CaptureMode::Value => Some(Handoff::Consumed),
            CaptureMode::Mutable => Some(Handoff::Written),
            _ if self.implements(ty, LangItem::Copy) && self.implements(ty, LangItem::Send) => None,
            _ if !self.implements(ty, LangItem::Sync) => Some(Handoff::NotSync),
            _ if !self.implements(ty, LangItem::Collectable) => Some(Handoff::NotCollectable),
            _ => return,
        };
        capture.mode = CaptureMode::Value;
    }
}

/// One capture for each set of overlapping paths: variables in order of first use, and the parts of
/// each in order of declaration.
fn merge(uses: impl Iterator<Item = Capture>) -> Vec<Capture> {
    let mut by_variable: IndexMap<BindingId, Vec<Capture>, FxBuildHasher> = IndexMap::default();
    uses.for_each(|it| by_variable.entry(it.binding).or_default().push(it));
    let position = |step: &(PathStep, Ty)| match step.0 {
        PathStep::Deref => 0,
        PathStep::Field(index) => index,
    };
    let mut merged: Vec<Capture> = Vec::new();
    for mut uses in by_variable.into_values() {
        uses.sort_by(|a, b| a.path.iter().map(position).cmp(b.path.iter().map(position)));
        for next in uses {
            match merged.last_mut() {
                Some(last) if last.binding == next.binding && next.path.starts_with(&last.path) => {
                    if next.mode > last.mode {
                        (last.mode, last.span) = (next.mode, next.span);
                    }
                }
                _ => merged.push(next),
            }
        }
    }
    merged
}
