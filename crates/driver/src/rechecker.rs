//! Checks one program again and again in one process, as an editor does.

use std::sync::Arc;

use parking_lot::Mutex;
use riddle_base::{Db, DefId, Package};
use riddle_borrow::{Analysis, Part};
use riddle_diagnostics::Diagnostic;

use crate::cache::base::Base;
use crate::cache::edit::{Changes, Edit, State};
use crate::cache::inputs::Inputs;
use crate::cache::record::Work;
use crate::cache::tables::Decoder;
use crate::check::{self, CheckOptions};
use crate::recheck::Recheck;

/// Every file edited since the last whole check is looked at each time, so past this many it pays
/// to make another.
const MAX_EDITED_FILES: usize = 6;

/// Remembers earlier checks of one list of packages with one set of options.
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
