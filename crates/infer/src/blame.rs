//! Moves the failure of a callee's bound from the callee to the argument that causes it.

use riddle_base::Span;
use riddle_hir::{Body, ExprId, ExprKind};
use riddle_types::{SolveError, Ty};
use rustc_hash::FxHashMap;

/// `type_of` gives the resolved type that an argument is passed as.
pub(crate) fn blame_arguments(
    body: &Body,
    errors: &mut [SolveError],
    type_of: impl Fn(ExprId) -> Ty,
) {
    if errors.is_empty() {
        return;
    }
    // A callee's bounds are registered at its path or its method's name.
    let calls: FxHashMap<Span, &[ExprId]> = (body.exprs.values())
        .filter_map(|expr| match &expr.kind {
            ExprKind::Call { callee, args } => Some((body[*callee].span, &args[..])),
            ExprKind::MethodCall { name, args, .. } => Some((name.span, &args[..])),
            _ => None,
        })
        .collect();
    for error in errors.iter_mut().filter(|error| error.root.cause.bound.is_some()) {
        let Some(&subject) = error.root.predicate.args().first() else { continue };
        let is_subject = |ty: Ty| ty == subject || ty.pointee() == Some(subject);
        let args = calls.get(&error.root.cause.span).copied().unwrap_or_default();
        if let Some(&arg) = args.iter().find(|&&arg| is_subject(type_of(arg))) {
            error.root.cause.span = body[arg].span;
        }
    }
}
