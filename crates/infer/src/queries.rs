//! The queries of this crate, and the answers that it gives to the type system's hooks.

use riddle_base::{Db, DefId, query};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{self as hir, Body, ExprKind};
use riddle_types::{self as types, Args, ClosureKind, Ty};
use rustc_hash::FxHashSet;

use crate::{Adjust, Inference, blame, captures, certain_panics, check, exhaustive, validate};

/// The types in the body of `owner`: a function, a constant, a static or an anonymous constant.
#[query(on_cycle = depends_on_itself)]
pub fn infer(db: &dyn Db, owner: DefId) -> Inference {
    let body = hir::body(db, owner);
    let inference = infer_with(db, owner, body, FxHashSet::default());
    // A call such as `steps[0]()` needs `IndexMut` or `DerefMut` if the lambda turned out `FnMut`.
    let is_mutating =
        |&lambda: &DefId| inference.closure(lambda).is_some_and(|it| it.kind == ClosureKind::FnMut);
    let mutating: FxHashSet<_> =
        inference.indirectly_called.iter().copied().filter(is_mutating).collect();
    if mutating.is_empty() { inference } else { infer_with(db, owner, body, mutating) }
}

fn infer_with(db: &dyn Db, owner: DefId, body: &Body, mutating: FxHashSet<DefId>) -> Inference {
    let mut inference = check::check_body(db, owner, body, mutating);
    let diagnostics = validate::validate(db, owner, body, &inference);
    inference.has_errors |= diagnostics.iter().any(Diagnostic::is_error);
    inference.diagnostics.extend(diagnostics);
    if inference.has_errors && validate::is_repeat_length(db, owner) {
        let errors = inference.diagnostics.iter_mut().filter(|it| it.is_error());
        errors.for_each(|error| error.code = Some(validate::UNUSABLE_LENGTH));
    }
    if !inference.has_errors {
        captures::analyze(db, owner, body, &mut inference);
        exhaustive::check(db, owner, body, &mut inference);
        reject_capturing_pointers(body, &mut inference);
        inference.has_errors |= inference.diagnostics.iter().any(Diagnostic::is_error);
    }
    inference
}

/// A body can need its own value, through an array length or a pattern that calls it.
fn depends_on_itself(db: &dyn Db, owner: DefId) -> Inference {
    let diagnostic =
        Diagnostic::error(60, "the types here depend on a constant that depends on them")
            .primary(hir::name_site(db, owner), "checking this needs its own result");
    Inference {
        has_errors: true,
        diagnostics: vec![diagnostic],
        ..Inference::blank(hir::body(db, owner))
    }
}

fn reject_capturing_pointers(body: &Body, inference: &mut Inference) {
    if !inference.adjustments.iter().any(|step| step.kind == Adjust::ClosureToPointer) {
        return;
    }
    for (id, expr) in body.exprs.iter() {
        if inference
            .adjustments(id)
            .first()
            .is_some_and(|step| step.kind == Adjust::ClosureToPointer)
            && let Some((lambda, ..)) = inference.expr_ty(id).as_closure()
            && inference.closure(lambda).is_some_and(|info| !info.field_types.is_empty())
        {
            let label =
                if matches!(expr.kind, ExprKind::Closure(_)) { "this lambda" } else { "this" };
            let diagnostic =
                Diagnostic::error(1, "a lambda that captures is not a function pointer")
                    .primary(
                        expr.span.within(body.owner),
                        format!("{label} uses variables from around it"),
                    )
                    .help("use `impl Fn(..)` or `dyn Fn(..)` instead of `fun(..)`");
            inference.diagnostics.push(diagnostic);
        }
    }
}

/// The errors in bounds that need the captures of lambdas or other items' `impl Trait` types, such
/// as `Send`. They are apart from [`infer`] so that bodies may ask this of each other.
#[query]
pub fn late_errors(db: &dyn Db, owner: DefId) -> Vec<Diagnostic> {
    let inference = infer(db, owner);
    if inference.has_errors {
        return Vec::new();
    }
    let env = types::param_env(db, owner);
    let failed =
        inference.late.iter().filter_map(|&late| Some(*types::check(db, env, late).err()?));
    let mut errors: Vec<_> = failed.collect();
    let mut places = FxHashSet::default();
    errors.retain(|error| places.insert(error.root.cause.span));
    blame::blame_arguments(hir::body(db, owner), &mut errors, |arg| inference.adjusted_ty(arg));
    errors.iter().map(|error| error.report(db, owner)).collect()
}

/// Every type error and warning in the body of `owner`.
pub fn diagnostics(db: &dyn Db, owner: DefId) -> Vec<Diagnostic> {
    let inference = infer(db, owner);
    if inference.has_errors && is_derived_for_faulty_type(db, owner) {
        return Vec::new();
    }
    let late = if inference.late.is_empty() { &[][..] } else { late_errors(db, owner) };
    [&inference.diagnostics, late, &certain_panics::check(db, owner, inference)].concat()
}

fn is_derived_for_faulty_type(db: &dyn Db, method: DefId) -> bool {
    let block = method.parent().filter(|_| hir::attrs(db, method).has(hir::AttrFlags::DERIVED));
    let adt = block.and_then(|block| hir::impl_data(db, block).self_type.adt());
    adt.is_some_and(|adt| types::check_item(db, adt).iter().any(Diagnostic::is_error))
}

/// The real type of an `impl Trait` result.
#[query(copy)]
pub fn hidden_type(db: &dyn Db, opaque: DefId) -> Ty {
    let function = opaque.parent().filter(|&function| hir::has_body(db, function));
    let hidden =
        function.and_then(|it| infer(db, it).hidden_types.iter().find(|(def, _)| *def == opaque));
    hidden.map_or(Ty::error(), |&(_, ty)| ty)
}

/// In a body with errors every lambda is an `Fn` that captures nothing, which meets any bound.
pub fn closure_kind(db: &dyn Db, lambda: DefId) -> ClosureKind {
    let info = lambda.parent().and_then(|owner| infer(db, owner).closure(lambda));
    info.map_or(ClosureKind::Fn, |info| info.kind)
}

/// The type of each field of a lambda's environment.
pub fn closure_captures(db: &dyn Db, lambda: DefId) -> Args {
    let info = lambda.parent().and_then(|owner| infer(db, owner).closure(lambda));
    info.map_or(&[], |info| info.field_types)
}
