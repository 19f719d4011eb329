//! Runs the compiler's checks: on one file for a quick answer, or on a whole program.

use riddle_base::{Db, DefId, par_map};
use riddle_borrow::Analysis;
use riddle_diagnostics::Diagnostic;

use crate::{Document, Program};

/// All that a build would report.
pub fn check_program(db: &dyn Db, program: &Program) -> Vec<Diagnostic> {
    riddle_driver::check(db, &program.packages, &program.options).diagnostics
}

/// What can be found in one file without borrow analysis, which needs the whole program.
pub fn check_file(document: Document<'_>) -> Vec<Diagnostic> {
    let items = [&[document.source.module()], document.source.items()].concat();
    let found = par_map(document.db, &items, |db, &def| riddle_driver::item_diagnostics(db, def));
    riddle_driver::settle(document.db, found.concat())
}

pub(crate) fn analyze_items<'db>(
    db: &'db dyn Db,
    program: &Program,
    items: &[DefId],
) -> Analysis<'db> {
    let options = riddle_borrow::Options { gc: !program.options.no_collector };
    let _ = items;
    riddle_borrow::analyze(db, &program.packages, options)
}

pub(crate) fn analyze_item<'db>(
    db: &'db dyn Db,
    program: &Program,
    item: DefId,
) -> Option<Analysis<'db>> {
    riddle_hir::has_body(db, item).then(|| analyze_items(db, program, &[item]))
}
