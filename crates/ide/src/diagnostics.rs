//! Runs the compiler's checks: on one file for a quick answer, or on a whole program.

use std::sync::atomic::Ordering;

use riddle_base::{Db, DefId, par_map};
use riddle_borrow::Analysis;
use riddle_diagnostics::{Code, Diagnostic};
use riddle_driver::CheckOptions;

use crate::{Document, Program};

const PAST_A_LIMIT: Code = Code(40);

/// All that a build would report.
pub fn check_program(db: &dyn Db, program: &Program) -> Vec<Diagnostic> {
    let found = program.rechecker.check(db, &program.packages, &program.options);
    if found.iter().any(|diagnostic| diagnostic.code == Some(PAST_A_LIMIT)) {
        program.is_admitted.store(false, Ordering::Relaxed);
    }
    found
}

/// What can be found in one file without borrow analysis, which needs the whole program.
pub fn check_file(document: Document<'_>) -> Vec<Diagnostic> {
    let items = [&[document.source.module()], document.source.items()].concat();
    let found = par_map(document.db, &items, |db, &def| riddle_driver::item_diagnostics(db, def));
    riddle_driver::settle(document.db, found.concat())
}

/// The borrows and escapes of at least the file that declares `item`.
pub(crate) fn analyze<'db>(document: Document<'db>, item: DefId) -> Analysis<'db> {
    let library = Program::new(Vec::new(), CheckOptions::default());
    let program = document.program.unwrap_or(&library);
    program.rechecker.analyze(document.db, &program.packages, &program.options, item)
}
