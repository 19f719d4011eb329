//! Turns a typed HIR body, and the lambdas inside it, into MIR.
//!
//! Whatever can be judged from one place alone is reported on the way: writes to what is immutable,
//! moves out of what is borrowed, and unsafe operations. Each finished body then goes to
//! [`crate::moves`] for the checks that depend on the path taken.

mod access;
mod bind;
mod call;
mod cast;
mod closure;
mod constant;
mod control;
mod decision;
mod expr;
mod lints;
mod place;
mod scope;

use std::mem;

use cranelift_entity::SecondaryMap;
use riddle_base::{Db, DefId, DefKind, Span};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{self as hir, BindingId, ExprId, LangItem, PatId};
use riddle_infer::{Adjustment, Handoff, Inference};
use riddle_types::{self as types, ParamEnv, Ty, TyKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Body, BodyBuilder, Local, LocalKind, Place, StatementKind, moves};
use access::Guard;
pub(crate) use access::suggest_mut;
pub use call::call_method;
use control::Target;
use scope::{Extent, Scope};

/// The MIR of an item and of each of its lambdas, unless `diagnostics` holds an error.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Built {
    pub body: Option<Body>,
    pub closures: Vec<Option<Body>>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) fn build(db: &dyn Db, owner: DefId, inference: &Inference) -> Built {
    let built = Builder::new(db, owner, inference, false).item();
    // Operands share the span of their statement, which is too coarse to point at a mistake.
    if built.body.is_some() { built } else { Builder::new(db, owner, inference, true).item() }
}

/// What is known about a local while its body is built and checked.
#[derive(Clone, Copy, Default)]
pub(crate) struct LocalFacts {
    pub binding: Option<BindingId>,
    /// Declared with no initialiser.
    pub is_deferred: bool,
    /// Its scope may end on a path that never assigned it.
    pub may_be_unassigned: bool,
    /// Holds one operand until the one statement that uses it.
    pub is_operand: bool,
    /// Holds the address of this static.
    pub static_item: Option<DefId>,
    /// Something that is reached from it has been borrowed.
    pub is_lent: bool,
    /// Its own storage has been borrowed.
    pub needs_storage: bool,
}

/// An expression with its first `steps` adjustments applied.
#[derive(Clone, Copy)]
struct Node {
    id: ExprId,
    steps: usize,
}

struct Builder<'a> {
    db: &'a dyn Db,
    owner: DefId,
    env: ParamEnv,
    hir: &'a hir::Body,
    inference: &'a Inference,
    /// Whether every operand gets a statement, and so a span, of its own.
    exact_spans: bool,
    out: BodyBuilder,
    frame: Frame,
    /// Where each variable is, in the body that declares it.
    variables: SecondaryMap<BindingId, Option<Place>>,
    changed: FxHashSet<BindingId>,
    /// The temporaries that outlive their statement.
    extended: FxHashMap<ExprId, Extent>,
    in_unsafe: bool,
    promoted: Vec<Body>,
    closures: Vec<Option<Body>>,
    copy_types: FxHashMap<Ty, bool>,
    drop_types: FxHashMap<Ty, bool>,
    diagnostics: Vec<Diagnostic>,
}

/// The state that belongs to the one body being written.
#[derive(Default)]
struct Frame {
    closure: Option<DefId>,
    facts: SecondaryMap<Local, LocalFacts>,
    scopes: Vec<Scope>,
    targets: Vec<Target>,
    guards: Vec<Guard>,
    /// The lambdas that take variables through the `#[detached]` table, and why they move them.
    handoffs: Vec<moves::HandedOff>,
    /// Where results of type `()` and `!` go.
    sinks: [Option<Local>; 2],
}

impl<'a> Builder<'a> {
    fn new(db: &'a dyn Db, owner: DefId, inference: &'a Inference, exact_spans: bool) -> Self {
        let hir = hir::body(db, owner);
        let span = hir[hir.value].span;
        Builder {
            db,
            owner,
            env: types::param_env(db, owner),
            hir,
            inference,
            exact_spans,
            out: BodyBuilder::new(owner, span, &inference.params, inference.return_ty),
            frame: Frame::default(),
            variables: SecondaryMap::new(),
            changed: FxHashSet::default(),
            extended: FxHashMap::default(),
            in_unsafe: false,
            promoted: Vec::new(),
            closures: vec![None; hir.closures.len()],
            copy_types: FxHashMap::default(),
            drop_types: FxHashMap::default(),
            diagnostics: Vec::new(),
        }
    }

    fn item(mut self) -> Built {
        if self.owner.kind() == DefKind::Function {
            self.in_unsafe = hir::function(self.db, self.owner).is_unsafe;
            self.out.body.uses_unsafe = self.in_unsafe;
        } else {
            self.extend_temporaries(self.hir.value, Extent::Static);
        }
        self.function(0, &self.hir.params, self.hir.value);
        let blank = BodyBuilder::new(self.owner, Span::default(), &[], Ty::unit());
        let mut body = self.finish(blank, Frame::default());
        body.promoted = mem::take(&mut self.promoted);

        if self.diagnostics.iter().any(Diagnostic::is_error) {
            return Built { diagnostics: self.diagnostics, ..Built::default() };
        }
        self.lint_variables();
        Built { body: Some(body), closures: self.closures, diagnostics: self.diagnostics }
    }

    /// Writes the current body. The first `hidden` parameters have no pattern.
    fn function(&mut self, hidden: usize, params: &[PatId], value: ExprId) {
        let exit = self.out.new_block();
        self.scoped(self.hir[value].span, |this| {
            (0..hidden).for_each(|index| this.schedule_drop(Local::parameter(index)));
            for (index, &pat) in params.iter().enumerate() {
                this.parameter(Local::parameter(hidden + index), pat);
            }
            this.frame.targets.push(Target::function(exit));
            this.store_scoped(Local::RESULT.into(), value);
        });
        self.out.goto(exit);
        self.out.block = exit;
        self.out.span = self.hir[value].span.last_token();
        self.out.terminate(crate::TerminatorKind::Return);
    }

    /// Writes another body with `write`, and then goes back to the current one.
    fn nested(
        &mut self,
        out: BodyBuilder,
        closure: Option<DefId>,
        write: impl FnOnce(&mut Self),
    ) -> Body {
        let outer = mem::replace(&mut self.out, out);
        let outer_frame = mem::replace(&mut self.frame, Frame { closure, ..Frame::default() });
        write(self);
        self.finish(outer, outer_frame)
    }

    /// Checks and completes the current body, and makes `next` current.
    fn finish(&mut self, next: BodyBuilder, next_frame: Frame) -> Body {
        let mut out = mem::replace(&mut self.out, next);
        let Frame { facts, handoffs, .. } = mem::replace(&mut self.frame, next_frame);
        // Move checking needs to see each new start of a deferred variable.
        let retain_markers = |body: &mut Body, keep: &dyn Fn(LocalFacts) -> bool| {
            for block in body.blocks.values_mut() {
                block.statements.retain(|statement| match statement.kind {
                    StatementKind::StorageLive(local) | StatementKind::StorageDead(local) => {
                        keep(facts[local])
                    }
                    _ => true,
                });
            }
        };
        retain_markers(&mut out.body, &|facts| facts.needs_storage || facts.is_deferred);
        out.body.tidy_blocks();
        let context =
            moves::Context { db: self.db, env: self.env, facts: &facts, handoffs: &handoffs };
        moves::check_and_elaborate(&context, &mut out, &mut self.diagnostics);
        if facts.values().any(|facts| facts.is_deferred) {
            retain_markers(&mut out.body, &|facts| facts.needs_storage);
        }
        out.body
    }

    fn node(&self, id: ExprId) -> Node {
        Node { id, steps: self.inference.adjustments(id).len() }
    }

    fn nodes(&self, ids: impl IntoIterator<Item = ExprId>) -> smallvec::SmallVec<[Node; 4]> {
        ids.into_iter().map(|id| self.node(id)).collect()
    }

    /// The last adjustment of `node`, and what it applies to.
    fn peel(&self, node: Node) -> Option<(Adjustment, Node)> {
        let steps = node.steps.checked_sub(1)?;
        Some((self.inference.adjustments(node.id)[steps], Node { steps, ..node }))
    }

    fn ty(&self, node: Node) -> Ty {
        self.peel(node).map_or_else(|| self.inference.expr_ty(node.id), |last| last.0.target)
    }

    fn span(&self, node: Node) -> Span {
        self.hir[node.id].span
    }

    fn kind(&self, node: Node) -> &'a hir::ExprKind {
        &self.hir[node.id].kind
    }

    fn is_copy(&mut self, ty: Ty) -> bool {
        match ty.kind() {
            TyKind::Ref(_, mutability) => !mutability.is_mut(),
            _ if is_scalar(ty) => true,
            _ => {
                *self.copy_types.entry(ty).or_insert_with(|| types::is_copy(self.db, self.env, ty))
            }
        }
    }

    fn needs_drop(&mut self, ty: Ty) -> bool {
        let ask = || types::needs_drop(self.db, self.env, ty);
        !is_scalar(ty) && *self.drop_types.entry(ty).or_insert_with(ask)
    }

    fn lang_method(&self, trait_: LangItem, name: riddle_base::Symbol) -> DefId {
        let trait_ = hir::lang_item(self.db, trait_);
        hir::member(self.db, trait_, name).expect("`std` declares the methods of each lang trait")
    }

    fn temporary(&mut self, ty: Ty, span: Span) -> Local {
        self.out.span = span;
        self.out.local(LocalKind::Temporary, ty)
    }

    /// Reports an error, unless its place has just had one of the same kind.
    fn report(&mut self, error: Diagnostic) {
        let key = |it: &Diagnostic| (it.code, it.primary.as_ref().map(|label| label.at));
        if !self.diagnostics.iter().rev().take(16).any(|known| key(known) == key(&error)) {
            self.diagnostics.push(error);
        }
    }

    fn note_handoff(&mut self, place: Place, span: Span, reason: Handoff) {
        self.frame.handoffs.push(moves::HandedOff { place, span, reason });
    }
}

fn is_scalar(ty: Ty) -> bool {
    use TyKind::*;
    matches!(
        ty.kind(),
        Bool | Char
            | Int(_)
            | Float(_)
            | Never
            | Ref(..)
            | Ptr(..)
            | FnDef(..)
            | FnPtr(_)
            | Tuple([])
    )
}
