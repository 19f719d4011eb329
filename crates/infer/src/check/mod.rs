//! The walk over a body that gives each expression and pattern its type.
//!
//! Types flow both ways: an [`Expect`] goes down and a type comes up. What cannot be decided on
//! the spot waits in the table as an obligation, and `finish` settles the rest.

mod autoderef;
mod branches;
mod call;
mod cast;
mod closure;
mod coerce;
mod control;
mod expr;
mod finish;
mod method;
mod operator;
mod path;
mod pattern;
mod place;
mod record;
mod report;
mod unsize;
mod waiting;

use std::rc::Rc;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use riddle_base::{Db, DefId, DefKind, Site, Span, Symbol};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{self as hir, Body, ExprId, LangItem, PatId, TypeRef};
use riddle_types::{
    self as types, Answer, Args, Cause, Fold, InferTable, TraitRef, Ty, TyFlags, TyKind,
    TyLowering, VarKind,
};
use rustc_hash::{FxHashMap, FxHashSet};

use self::branches::Branches;
use self::control::{Breakable, Diverges};
use self::method::{Mode, TraitItems};
use self::operator::Operation;
use self::report::Reason;
use self::waiting::{Hints, Node};
use crate::result::{Adjust, Adjustment, Inference, ItemRef, Resolution};

/// What the context would like an expression's type to be. Meeting it is the caller's check.
#[derive(Clone, Copy)]
enum Expect {
    Nothing,
    /// The value will be coerced to this type.
    Type(Ty),
    /// The value will be cast to this type.
    Cast(Ty),
    /// A pointer to the value will be coerced to a pointer to this unsized type.
    Unsized(Ty),
}

impl Expect {
    /// The type to take hints from, however the value gets there.
    fn hint(self) -> Option<Ty> {
        match self {
            Expect::Nothing => None,
            Expect::Type(ty) | Expect::Cast(ty) | Expect::Unsized(ty) => Some(ty),
        }
    }

    fn exact(self) -> Option<Ty> {
        if let Expect::Type(ty) = self { Some(ty) } else { None }
    }
}

struct Checker<'a> {
    db: &'a dyn Db,
    owner: DefId,
    body: &'a Body,
    table: InferTable<'a>,
    out: Inference,
    /// The results of the innermost lambda, or else of the item.
    returns: Branches,
    /// The enclosing loops and labelled blocks, innermost last.
    breakables: Vec<Breakable>,
    diverges: Diverges,
    /// The type parameters that `Integer` or `Float` bounds, which behave as numbers.
    number_params: Vec<(Ty, VarKind)>,
    /// What each obligation's `Cause::tag` stands for.
    reasons: Vec<Reason>,
    /// The function that the `?` being checked calls on failure.
    propagate: Option<DefId>,
    /// Variables with the type that each takes if nothing else decides it.
    defaults: Vec<(Ty, Ty)>,
    /// The variables that a value of type `!` was coerced to.
    diverging: Vec<Ty>,
    /// The indices of slices whose types were open, which default to `usize`.
    open_indices: Vec<(Node, Ty)>,
    /// Which variables have a type yet.
    is_bound: FixedBitSet,
    /// Set while a coercion is only being tried, and will be rolled back.
    is_probing: bool,
    trait_items: FxHashMap<(Symbol, Mode), Rc<TraitItems>>,
    deferred_casts: Vec<ExprId>,
    /// Operators that were resolved to a trait while an operand's type was still open.
    open_operators: Vec<Operation>,
    hints: &'a Hints,
    /// The nodes that needed a type too early, with its variable.
    stuck: Vec<(Node, Ty)>,
    /// Whether the first of them cannot be blamed on an earlier mistake.
    was_sound_when_stuck: bool,
}

/// Infers the body of `owner`, leaving captures and exhaustiveness to the caller.
///
/// `mutating` holds the lambdas that are known to be `FnMut`.
pub(crate) fn check_body(
    db: &dyn Db,
    owner: DefId,
    body: &Body,
    mutating: FxHashSet<DefId>,
) -> Inference {
    let mut hints = Hints::default();
    hints.mutating = mutating;
    loop {
        let mut checker = Checker::new(db, owner, body, &hints);
        checker.check_item();
        match checker.settle() {
            Some(more) => hints = more,
            None => return checker.finish(),
        }
    }
}

impl<'a> Checker<'a> {
    fn new(db: &'a dyn Db, owner: DefId, body: &'a Body, hints: &'a Hints) -> Self {
        let table = InferTable::for_body(db, owner);
        let number_params = (table.env().predicates().iter())
            .filter_map(|predicate| {
                let bound = predicate.as_trait()?;
                match hir::as_lang_item(db, bound.def)? {
                    LangItem::Integer => Some((bound.self_ty(), VarKind::Int)),
                    LangItem::Float => Some((bound.self_ty(), VarKind::Float)),
                    _ => None,
                }
            })
            .collect();
        Self {
            db,
            owner,
            body,
            table,
            out: Inference::blank(body),
            returns: Branches::towards(Ty::error()),
            breakables: Vec::new(),
            diverges: Diverges::Maybe,
            number_params,
            reasons: vec![Reason::Bound],
            propagate: None,
            defaults: Vec::new(),
            diverging: Vec::new(),
            open_indices: Vec::new(),
            is_bound: FixedBitSet::with_capacity(body.bindings.len()),
            is_probing: false,
            trait_items: FxHashMap::default(),
            deferred_casts: Vec::new(),
            open_operators: Vec::new(),
            hints,
            stuck: Vec::new(),
            was_sound_when_stuck: false,
        }
    }

    fn check_item(&mut self) {
        let (db, body) = (self.db, self.body);
        let span = body[body.value].span;
        let (params, result) = if self.owner.kind() == DefKind::Function {
            let sig = types::fn_sig(db, self.owner);
            (sig.params(), self.open_opaques(sig.result()))
        } else {
            (Args::default(), self.value_type())
        };
        for (&pat, &ty) in body.params.iter().zip(params) {
            let ty = self.normalize(ty, body[pat].span);
            self.out.params.push(ty);
            self.check_pat(pat, ty);
        }
        self.out.return_ty = self.normalize(result, span);
        self.check_result(body.value, self.out.return_ty);
    }

    /// The type of a constant or a static. That of a method's const argument is left open.
    fn value_type(&mut self) -> Ty {
        if self.owner.kind() != DefKind::AnonConst {
            return types::type_of(self.db, self.owner);
        }
        types::declared_const_ty(self.db, self.owner).unwrap_or_else(|| {
            let open = self.table.new_var();
            self.defaults.push((open, Ty::int(types::IntTy::I128)));
            open
        })
    }

    /// Puts a variable, bounded as declared, in the place of each of the item's `impl Trait`s.
    fn open_opaques(&mut self, result: Ty) -> Ty {
        let opaques = &hir::function(self.db, self.owner).opaques;
        self.out.hidden_types = opaques.iter().map(|it| (it.def, self.table.new_var())).collect();
        for opaque in opaques {
            for bound in types::item_bounds(self.db, opaque.def) {
                let cause = Cause { bound: Some(bound.site), ..self.cause(opaque.span) };
                let predicate = self.reveal_own_opaques(bound.predicate);
                self.table.register(predicate, cause);
            }
        }
        self.reveal_own_opaques(result)
    }

    /// Inside its own function an `impl Trait` is its real type, in recursive calls too.
    fn reveal_own_opaques<T: Fold>(&self, value: T) -> T {
        if self.out.hidden_types.is_empty() {
            return value;
        }
        value.fold(TyFlags::OPAQUE, &mut |ty| match ty.kind() {
            TyKind::Opaque(def, args) if self.table.resolve(args) == self.identity() => {
                let own = self.out.hidden_types.iter().find(|(own, _)| *own == def);
                own.map_or(ty, |&(_, hidden)| hidden)
            }
            _ => ty,
        })
    }

    fn identity(&self) -> Args {
        types::generics_of(self.db, self.owner).identity
    }

    fn site(&self, span: Span) -> Site {
        span.within(self.owner)
    }

    fn span(&self, expr: ExprId) -> Span {
        self.body[expr].span
    }

    fn cause(&self, span: Span) -> Cause {
        Cause { span, ..Cause::default() }
    }

    /// A cause whose failure gets a message of its own.
    fn cause_for(&mut self, span: Span, reason: Reason) -> Cause {
        self.reasons.push(reason);
        Cause { span, bound: None, tag: self.reasons.len() as u32 - 1 }
    }

    /// Records an error, and gives the type of what is wrong.
    fn error(&mut self, diagnostic: Diagnostic) -> Ty {
        self.out.diagnostics.push(diagnostic);
        self.reported()
    }

    /// The type of something whose fault has been reported already.
    fn reported(&mut self) -> Ty {
        self.out.has_errors = true;
        Ty::error()
    }

    fn lang(&self, item: LangItem) -> DefId {
        hir::lang_item(self.db, item)
    }

    fn lang_member(&self, item: LangItem, name: Symbol) -> DefId {
        hir::member(self.db, self.lang(item), name).expect("`std` declares the lang item's members")
    }

    /// The generic arguments of `ty`, if it is this struct or enum of `std`.
    fn lang_args(&self, ty: Ty, item: LangItem) -> Option<Args> {
        let (def, args) = self.table.shallow(ty).as_adt()?;
        (Some(def) == hir::find_lang_item(self.db, item)).then_some(args)
    }

    fn lang_bound(&self, item: LangItem, args: &[Ty]) -> TraitRef {
        TraitRef { def: self.lang(item), args: Ty::args(args) }
    }

    fn may_implement(&mut self, item: LangItem, args: &[Ty]) -> bool {
        self.table.evaluate(self.lang_bound(item, args)) != Answer::No
    }

    /// Whether `ty`, which is resolved at the top, is an integer or a float, or neither.
    fn number_kind(&self, ty: Ty) -> Option<VarKind> {
        match ty.kind() {
            TyKind::Int(_) => Some(VarKind::Int),
            TyKind::Float(_) => Some(VarKind::Float),
            TyKind::Infer(var) if var.kind != VarKind::General => Some(var.kind),
            TyKind::Param(_) | TyKind::Projection(..) => {
                self.number_params.iter().find(|(param, _)| *param == ty).map(|&(_, kind)| kind)
            }
            _ => None,
        }
    }

    fn is_integer(&self, ty: Ty) -> bool {
        self.number_kind(ty) == Some(VarKind::Int)
    }

    /// `ty` resolved at the top, with what the waiting obligations can tell about it.
    fn known(&mut self, ty: Ty) -> Ty {
        let ty = self.table.shallow(ty);
        if !matches!(ty.kind(), TyKind::Infer(_)) || self.is_probing {
            return ty;
        }
        self.table.solve_pending();
        self.table.shallow(ty)
    }

    fn normalize<T: Fold>(&mut self, value: T, span: Span) -> T {
        if value.has(TyFlags::PROJECTION) {
            self.table.normalize(value, self.cause(span))
        } else {
            value
        }
    }

    /// Lowers something written in the body, with a variable for each part that is left out.
    fn lower<T: Fold>(&mut self, span: Span, lower: impl FnOnce(&mut TyLowering<'_>) -> T) -> T {
        let mut hole = |_| self.table.new_var();
        let mut lowering = TyLowering::in_body(self.db, self.owner, &mut hole);
        let value = lower(&mut lowering);
        self.out.has_errors |= value.has_error() || !lowering.diagnostics.is_empty();
        self.out.diagnostics.append(&mut lowering.diagnostics);
        drop(lowering);
        self.normalize(value, span)
    }

    fn lower_ty(&mut self, written: &TypeRef) -> Ty {
        let ty = self.lower(written.span, |lowering| lowering.ty(written));
        // Aliases can spell a type that is too large to walk.
        if ty.node_count() <= expr::MAX_TYPE_PARTS {
            self.require_well_formed(ty, written.span);
        }
        ty
    }

    /// The type arguments of every struct and enum in `ty` must meet their bounds.
    fn require_well_formed(&mut self, ty: Ty, span: Span) {
        if let TyKind::Adt(def, args @ [_, ..]) = ty.kind() {
            self.table.register_bounds(def, args, self.cause(span));
        }
        ty.children().iter().for_each(|&part| self.require_well_formed(part, span));
    }

    fn expr_ty(&self, expr: ExprId) -> Ty {
        self.out.expr_ty(expr)
    }

    fn resolve_to(&mut self, expr: ExprId, resolution: Resolution) {
        self.out.exprs[expr.index()].resolution = resolution;
    }

    fn resolve_to_item(&mut self, expr: ExprId, def: DefId, args: Args) {
        self.resolve_to(expr, Resolution::Item(ItemRef { def, args }));
    }

    fn pat_info(&mut self, pat: PatId) -> &mut crate::result::PatInfo {
        &mut self.out.pats[pat.index()]
    }

    /// Adds `steps` after those that `expr` has already.
    fn adjust(&mut self, expr: ExprId, steps: &[Adjustment]) {
        if steps.is_empty() {
            return;
        }
        let all = &mut self.out.adjustments;
        let range = &mut self.out.exprs[expr.index()].adjustments;
        let earlier = range.start as usize..range.end as usize;
        range.start = all.len() as u32;
        all.extend_from_within(earlier);
        all.extend_from_slice(steps);
        range.end = all.len() as u32;
        let borrows_mutably = |step: &Adjustment| match step.kind {
            Adjust::Borrow { mutability, .. } | Adjust::RawBorrow(mutability) => {
                mutability.is_mut()
            }
            _ => false,
        };
        if steps.iter().any(borrows_mutably) {
            self.use_mutably(expr);
        }
    }

    fn clear_adjustments(&mut self, expr: ExprId) {
        self.out.exprs[expr.index()].adjustments = 0..0;
    }
}
