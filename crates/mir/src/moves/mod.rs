//! Checks that no place is used while it may be moved or unassigned, and decides each drop.
//!
//! `paths` gives one bit to each part of a local that is moved by itself. `flow` finds, at each use
//! and drop, which of them may be initialised and which may not. `report` words the errors, and
//! `elaborate` removes drops, splits them by field, or puts them behind flags.
//!
//! A local that is assigned where it is declared and never moved takes no part.

mod elaborate;
mod flow;
mod paths;
mod report;

use cranelift_entity::SecondaryMap;
use riddle_base::{Db, Span};
use riddle_diagnostics::Diagnostic;
use riddle_infer::Handoff;
use riddle_types::ParamEnv;

use crate::build::LocalFacts;
use crate::{BodyBuilder, Local, Place};
use flow::Flow;
use paths::Paths;

pub(crate) struct Context<'a> {
    pub db: &'a dyn Db,
    pub env: ParamEnv,
    pub facts: &'a SecondaryMap<Local, LocalFacts>,
    pub handoffs: &'a [HandedOff],
}

/// A variable that the lambda at `span` takes by the `#[detached]` table.
pub(crate) struct HandedOff {
    pub place: Place,
    pub span: Span,
    pub reason: Handoff,
}

/// The blocks of the body must be tidy, and are so again afterwards.
pub(crate) fn check_and_elaborate(
    context: &Context<'_>,
    out: &mut BodyBuilder,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let paths = Paths::gather(context, &out.body);
    if paths.bit_count() == 0 {
        return;
    }
    let flow = Flow::solve(context, &out.body, &paths);
    let errors = report::errors(context, &out.body, &flow);
    if errors.is_empty() {
        elaborate::drops(context, out, &paths, &flow);
    }
    diagnostics.extend(errors);
}
