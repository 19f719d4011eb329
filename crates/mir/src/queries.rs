//! The questions that later stages ask.

use riddle_base::memory::{fit, fitted};
use riddle_base::{Db, DefId, DefKind};
use riddle_diagnostics::Diagnostic;

use crate::Body;
use crate::build::{Built, build};

/// A constant whose value its own body needs is reported where it is evaluated.
fn in_cycle(_: &dyn Db, _: DefId) -> Built {
    Built::default()
}

#[riddle_base::query(on_cycle = in_cycle)]
fn built(db: &dyn Db, owner: DefId) -> Built {
    let inference = riddle_infer::infer(db, owner);
    let mut built =
        if inference.has_errors { Built::default() } else { build(db, owner, inference) };
    for body in built.body.iter_mut().chain(built.closures.iter_mut().flatten()) {
        body.locals = fitted(std::mem::take(&mut body.locals));
        body.blocks = fitted(std::mem::take(&mut body.blocks));
        body.blocks.values_mut().for_each(|block| fit(&mut block.statements));
        debug_assert_eq!(crate::verify(db, body), Ok(()));
    }
    built
}

/// The checked and elaborated code of a function, lambda, constant, static or anonymous constant.
/// `None` if it has no body, or if an error has been reported in the item that holds it.
pub fn mir(db: &dyn Db, def: DefId) -> Option<&Body> {
    if def.kind() == DefKind::Closure {
        return built(db, def.parent()?).closures.get(def.disambiguator() as usize)?.as_ref();
    }
    riddle_hir::has_body(db, def).then(|| built(db, def).body.as_ref())?
}

/// The errors and warnings about moves, mutability and `unsafe` in a body and in its lambdas.
pub fn diagnostics(db: &dyn Db, owner: DefId) -> &[Diagnostic] {
    if riddle_hir::has_body(db, owner) { &built(db, owner).diagnostics } else { &[] }
}
