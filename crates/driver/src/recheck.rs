//! Checks only what an edit bears on, against the [`Base`] that a whole check left.
//!
//! Invariant: the diagnostics are those of a whole check. Where they might not be, there are none,
//! and the caller makes a whole check.

use riddle_base::{Db, DefId, Package};
use riddle_borrow::{Analysis, DynamicCall, Part, Summary};
use riddle_diagnostics::{Code, Diagnostic};
use rustc_hash::FxHashSet;

use crate::cache::base::Base;
use crate::cache::earlier::Earlier;
use crate::cache::edit::{Edit, State};
use crate::cache::tables::Decoder;
use crate::check::{self, CheckOptions, Findings};
use crate::timing::pass;

const PROMOTION: Code = Code(200);

/// An edit, and what it is checked against.
pub(crate) struct Recheck<'a> {
    pub base: &'a Base,
    pub edit: Edit,
    pub earlier: Earlier<'a>,
}

impl<'a> Recheck<'a> {
    pub fn new(base: &'a Base, edit: Edit) -> Self {
        let mut earlier = Earlier::default();
        earlier.add(base, Some(&edit));
        Self { base, edit, earlier }
    }

    /// `None` if only a whole check will do.
    pub fn run<'db>(
        &mut self,
        db: &'db dyn Db,
        packages: &[Package],
        options: &CheckOptions,
    ) -> Option<(Vec<Diagnostic>, Analysis<'db>)> {
        let (base, edit) = (self.base, &self.edit);
        let decoder = Decoder::new(&base.tables);
        let kept =
            base.item_findings.iter().filter(|it| edit.states[it.0 as usize] < State::Edited);
        let kept = kept.map(|(item, found)| {
            (decoder.def(base.items.all[*item as usize].def), found.decode(db, &decoder))
        });
        let in_items: Vec<_> = kept.chain(check::check_items(db, &edit.items)).collect();
        if crate::process::has_panicked() {
            return None;
        }
        let analyze = || self.earlier.analyze(db, &edit.items, options.borrow_options());
        let analysis = pass("borrows and escapes", analyze)?;
        let in_borrows = self.explain(db, &analysis, options)?;
        // Beside an error no lint is shown, so those of a base that had one may be missing.
        let shows_lints =
            in_borrows.is_empty() && !in_items.iter().any(|(_, found)| check::hides_lints(found));
        let had_errors = base.item_findings.iter().any(|(_, found)| found.is_error());
        let is_outdated = shows_lints && (edit.changes_mentions || had_errors);
        let in_packages = match edit.changes_interfaces || is_outdated {
            true => check::check_packages(db, packages, options),
            false => base.package_findings.iter().map(|it| it.decode(db, &decoder)).collect(),
        };
        let findings = Findings { in_items, in_packages, in_borrows };
        Some((check::conclude(db, &findings, options), analysis))
    }

    /// The errors of a partial analysis, in the words of a whole one.
    ///
    /// Stored summaries have lost their causes, and inside a cycle may keep a flow that an edit has
    /// removed. So the items at fault are analysed again with nothing stored. That gives their true
    /// errors, provided that no dynamic call on the way passes anything on.
    fn explain(
        &self,
        db: &dyn Db,
        partial: &Analysis<'_>,
        options: &CheckOptions,
    ) -> Option<Vec<Diagnostic>> {
        let suspected = partial.diagnostics(db, options.explain_escapes);
        if suspected.is_empty() {
            return Some(suspected);
        }
        let is_promotion = |found: &Diagnostic| found.code == Some(PROMOTION);
        if suspected.iter().any(is_promotion) || !partial.has_only_local_faults(db) {
            return None;
        }
        let owner = |found| Some(riddle_hir::span_owner(check::primary_site(found)?.owner));
        let mut items: Vec<DefId> = suspected.iter().map(owner).collect::<Option<_>>()?;
        items.dedup();
        let analyze =
            || riddle_borrow::analyze_part(db, &Part::whole(&items), options.borrow_options());
        let alone = pass("explain borrow errors", analyze)?;

        let made: FxHashSet<DynamicCall> = alone.dynamic_calls().map(|(call, _)| call).collect();
        let mut known = partial.dynamic_calls().chain(self.earlier.dynamic_calls());
        let is_exact =
            known.all(|(call, flows)| flows == Summary::default() || !made.contains(&call));
        let found = alone.diagnostics(db, options.explain_escapes);
        let same =
            |(a, b): (&Diagnostic, &Diagnostic)| check::primary_site(a) == check::primary_site(b);
        (is_exact && found.len() == suspected.len() && found.iter().zip(&suspected).all(same))
            .then_some(found)
    }
}
