//! What each stage contributes to checking.

use std::any::Any;

use riddle_base::{Db, DefId, Package};
use riddle_diagnostics::Diagnostic;

/// The tables through which a stage calls a later one.
pub(crate) fn hooks() -> Vec<Box<dyn Any + Send + Sync>> {
    vec![Box::new(riddle_types::TypeHooks {
        hidden_type: riddle_infer::hidden_type,
        const_argument_ty: |db, def| riddle_infer::infer(db, def).return_ty,
        closure_kind: riddle_infer::closure_kind,
        closure_captures: riddle_infer::closure_captures,
        eval_const: riddle_lower::eval_const,
    })]
}

/// Checks on one item, of any kind, apart from its body.
pub(crate) fn check_item(db: &dyn Db, def: DefId, found: &mut Vec<Diagnostic>) {
    found.extend(riddle_hir::item_diagnostics(db, def));
    found.extend(riddle_lower::signature_diagnostics(db, def));
    found.extend_from_slice(riddle_types::check_item(db, def));
}

/// Checks on the body of a function, constant, static or anonymous constant.
pub(crate) fn check_body(db: &dyn Db, def: DefId, found: &mut Vec<Diagnostic>) {
    found.extend(riddle_infer::diagnostics(db, def));
    found.extend_from_slice(riddle_mir::diagnostics(db, def));
    found.extend(riddle_lower::const_diagnostics(db, def));
}

/// Checks that look at a whole package. Nobody is shown the lints of one that `is_quiet`.
pub(crate) fn check_package(
    db: &dyn Db,
    package: Package,
    is_quiet: bool,
    found: &mut Vec<Diagnostic>,
) {
    if !is_quiet {
        found.extend(riddle_hir::package_lints(db, package).iter().cloned());
    }
    found.extend(riddle_types::check_package(db, package));
}

type BodyStage = fn(&dyn Db, DefId);

/// The stages of a body that `--time-passes` shows apart.
pub(crate) const TIMED: &[(&str, BodyStage)] = &[
    ("expand and resolve", |db, def| _ = riddle_hir::body(db, def)),
    ("infer types", |db, def| _ = riddle_infer::diagnostics(db, def)),
    ("build MIR", |db, def| _ = riddle_mir::diagnostics(db, def)),
];
