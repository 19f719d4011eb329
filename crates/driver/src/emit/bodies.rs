//! Shows bodies with what inference and borrow analysis found in them.

use riddle_base::{Db, DefId, Package};
use riddle_borrow::Analysis;
use riddle_hir::{ExprKind, PatId, PatKind, Printed};
use riddle_mir::{Access, Annotations, Body, Local, LocalKind};
use rustc_hash::FxHashSet;

/// Each variable has its type, and so has each expression whose type its operands do not show.
pub(super) fn typed_hir(db: &dyn Db, package: Package) -> String {
    riddle_hir::print_annotated(db, package, &|body, node, text| {
        let types = riddle_infer::infer(db, body.owner);
        let binds = |pat: PatId, it| matches!(body[pat].kind, PatKind::Binding { binding, .. } if binding == it);
        let expr = match node {
            // A parameter is followed by its written type.
            Printed::Binding(binding) if body.params.iter().any(|&param| binds(param, binding)) => {
                return text;
            }
            Printed::Binding(binding) => return format!("{text}: {}", types.binding_ty(binding)),
            Printed::Expr(expr) => expr,
        };
        let text = match body[expr].kind {
            ExprKind::Literal(_)
            | ExprKind::Call { .. }
            | ExprKind::MethodCall { .. }
            | ExprKind::Field(..)
            | ExprKind::Index(..) => {
                format!("({text}: {})", types.expr_ty(expr))
            }
            _ => text,
        };
        let adjusted = types.adjusted_ty(expr);
        if adjusted == types.expr_ty(expr) || types.expr_ty(expr).is_never() {
            text
        } else {
            format!("({text} => {adjusted})")
        }
    })
}

/// The MIR of every item, each followed by that of its lambdas.
pub(super) fn all(db: &dyn Db, package: Package) -> Vec<&Body> {
    let items = riddle_hir::package_items(db, package).iter().copied();
    let mut pending: Vec<DefId> =
        items.filter(|&def| riddle_hir::has_body(db, def)).rev().collect();
    let mut bodies = Vec::new();
    while let Some(def) = pending.pop() {
        let Some(body) = riddle_mir::mir(db, def) else { continue };
        pending.extend(body.closures.iter().rev().map(|captures| captures.closure));
        bodies.push(body);
    }
    bodies
}

pub(super) fn mir(db: &dyn Db, package: Package, analysis: &Analysis<'_>) -> String {
    let show = |body| riddle_mir::print(db, body, &Storage::of(db, body, analysis));
    all(db, package).into_iter().map(show).collect::<Vec<_>>().join("\n")
}

struct Storage {
    summary: Vec<String>,
    promoted: FxHashSet<Local>,
    /// Borrowed or mutable. The optimiser may yet find a register for it.
    addressed: FxHashSet<Local>,
}

impl Storage {
    fn of(db: &dyn Db, body: &Body, analysis: &Analysis<'_>) -> Self {
        let instance = riddle_mono::identity(db, body.def);
        let is_variable = |kind| matches!(kind, LocalKind::Variable | LocalKind::Parameter);
        let mutable = body
            .locals
            .iter()
            .filter(|(_, it)| it.mutable && it.name.is_some() && is_variable(it.kind));
        let mut addressed: FxHashSet<Local> = mutable.map(|(local, _)| local).collect();
        for statement in body.blocks.values().flat_map(|block| &block.statements) {
            statement.visit_places(|place, access| {
                let is_own = place
                    .projections
                    .iter()
                    .all(|step| step.kind != riddle_mir::ProjectionKind::Deref);
                if is_own && matches!(access, Access::Borrow(_) | Access::RawPointer { .. }) {
                    addressed.insert(place.local);
                }
            });
        }
        let promoted =
            analysis.promotions(instance).iter().map(|promotion| promotion.local).collect();
        Self { summary: analysis.describe_summary(db, instance), promoted, addressed }
    }
}

impl Annotations for Storage {
    fn header(&self) -> Vec<String> {
        let none = self.summary.is_empty().then_some("no borrow is kept or returned");
        self.summary
            .iter()
            .map(String::as_str)
            .chain(none)
            .map(|clause| format!("summary: {clause}"))
            .collect()
    }

    fn local(&self, local: Local) -> Option<String> {
        match self.promoted.contains(&local) {
            true => Some("HeapAlloc".to_owned()),
            false => self.addressed.contains(&local).then(|| "Alloca".to_owned()),
        }
    }
}
