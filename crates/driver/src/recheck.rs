//! Checks only what an edit bears on, against the [`Base`] that a whole check left.
//!
//! Invariant: the diagnostics are those of a whole check. Where they might not be, there are none,
//! and the caller makes a whole check.

use std::sync::Arc;

use parking_lot::Mutex;
use riddle_base::{Db, DefId, Package};
use riddle_borrow::{Analysis, Part};
use riddle_diagnostics::Diagnostic;

use crate::cache::base::{Base, Work};
use crate::cache::earlier::Earlier;
use crate::cache::edit::{Changes, Edit, State};
use crate::cache::inputs::Inputs;
use crate::cache::tables::Decoder;
use crate::check::{self, CheckOptions, Findings};
use crate::timing::pass;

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

    /// Stored summaries have lost their causes, so this gives `None` whenever there is a borrow
    /// error or a promotion to explain.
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
        if !analysis.diagnostics(db, options.explain_escapes).is_empty() {
            return None;
        }
        // Beside an error no lint is shown, so those of a base that had one may be missing.
        let shows_lints = !in_items.iter().any(|(_, found)| check::hides_lints(found));
        let had_errors = base.item_findings.iter().any(|(_, found)| found.is_error());
        let is_outdated = shows_lints && (edit.changes_mentions || had_errors);
        let in_packages = match edit.changes_interfaces || is_outdated {
            true => check::check_packages(db, packages),
            false => base.package_findings.iter().map(|it| it.decode(db, &decoder)).collect(),
        };
        let findings = Findings { in_items, in_packages, in_borrows: Vec::new() };
        Some((check::conclude(db, &findings, options), analysis))
    }
}

/// Every file edited since the last whole check is looked at each time, so past this many it pays
/// to make another.
const MAX_EDITED_FILES: usize = 6;

/// Checks one list of packages, with one set of options, again and again, as an editor does.
///
/// Even confirming that every query is up to date takes time in proportion to the program. So after
/// edits to function bodies, only the edited items are looked at.
#[derive(Default)]
pub struct Rechecker {
    /// Of the latest whole check that found no borrow error, and of the latest that found no error
    /// at all: half-typed code soon returns to that.
    bases: Mutex<[Option<Arc<Base>>; 2]>,
}

impl Rechecker {
    /// The diagnostics that [`check`](crate::check) gives.
    pub fn check(
        &self,
        db: &dyn Db,
        packages: &[Package],
        options: &CheckOptions,
    ) -> Vec<Diagnostic> {
        let rechecked = self.bases().find_map(|base| {
            let edit = edit_in_bodies(db, packages, &base)?;
            Some(Recheck::new(&base, edit).run(db, packages, options)?.0)
        });
        rechecked.unwrap_or_else(|| self.check_whole(db, packages, options))
    }

    /// An analysis that covers at least the file that declares `item`.
    pub fn analyze<'db>(
        &self,
        db: &'db dyn Db,
        packages: &[Package],
        options: &CheckOptions,
        item: DefId,
    ) -> Analysis<'db> {
        let options = options.borrow_options();
        let alone = || {
            let is_foreign = !packages.contains(&db.package_of(item));
            is_foreign.then(|| riddle_borrow::analyze_part(db, &Part::whole(&[item]), options))?
        };
        let in_part =
            || self.bases().find_map(|base| analyze_file(db, packages, options, &base, item));
        alone().or_else(in_part).unwrap_or_else(|| riddle_borrow::analyze(db, packages, options))
    }

    fn bases(&self) -> impl Iterator<Item = Arc<Base>> {
        let [latest, sound] = self.bases.lock().clone();
        let sound =
            sound.filter(|sound| latest.as_ref().is_none_or(|latest| !Arc::ptr_eq(latest, sound)));
        latest.into_iter().chain(sound)
    }

    fn check_whole(
        &self,
        db: &dyn Db,
        packages: &[Package],
        options: &CheckOptions,
    ) -> Vec<Diagnostic> {
        let checked = check::check(db, packages, options);
        if let Some(analysis) =
            checked.analysis.as_ref().filter(|_| checked.findings.in_borrows.is_empty())
        {
            let work = Work::checked(packages, Inputs::read_by(db, |_| true), &checked.findings);
            let base = Some(Arc::new(Base::record(db, analysis, work)));
            self.bases.lock()[..if checked.has_errors() { 1 } else { 2 }].fill(base);
        }
        checked.diagnostics
    }
}

fn edit_in_bodies(db: &dyn Db, packages: &[Package], base: &Base) -> Option<Edit> {
    let decoder = Decoder::new(&base.tables);
    let changes = Changes::since(db, packages, base, &decoder)?;
    (changes.file_count() <= MAX_EDITED_FILES).then(|| changes.in_bodies(db))?
}

/// Analyses the edited items, and those in the file of `item` as if they were edited.
fn analyze_file<'db>(
    db: &'db dyn Db,
    packages: &[Package],
    options: riddle_borrow::Options,
    base: &Base,
    item: DefId,
) -> Option<Analysis<'db>> {
    let mut edit = edit_in_bodies(db, packages, base)?;
    let source = riddle_hir::declaring_source(db, item);
    let files = base.items.files.iter().filter(|file| file.path == source.file.path(db));
    for position in files.flat_map(|file| file.items.clone()) {
        edit.states[position as usize] = State::Edited;
    }
    edit.items.extend(source.items());
    let Recheck { edit, mut earlier, .. } = Recheck::new(base, edit);
    earlier.analyze(db, &edit.items, options)
}
