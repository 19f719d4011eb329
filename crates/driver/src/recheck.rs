//! Checks one program again and again in one process, as an editor does.
//!
//! Even confirming that every query is up to date takes time in proportion to the program. So after
//! edits to function bodies, only the edited files are looked at, against a [`Base`] in memory.

use std::sync::{Arc, Mutex, PoisonError};

use riddle_base::{Db, DefId, Package};
use riddle_borrow::{Analysis, Part};
use riddle_diagnostics::Diagnostic;

use crate::build::Outside;
use crate::cache::base::{Base, Code, Work};
use crate::cache::earlier::Earlier;
use crate::cache::edit::Edit;
use crate::cache::inputs::Inputs;
use crate::cache::tables::Decoder;
use crate::check::{self, CheckOptions, Findings};

/// Every file edited since the last whole check is looked at each time, so past this many it pays
/// to make another.
const MAX_EDITED_FILES: usize = 6;

/// What a whole check that found no borrow error leaves.
struct Baseline {
    base: Base,
    findings: Findings,
}

/// Remembers earlier checks of one list of packages with one set of options.
#[derive(Default)]
pub struct Rechecker {
    /// The latest, then the latest with no error: half-typed code soon returns to that.
    baselines: Mutex<[Option<Arc<Baseline>>; 2]>,
}

impl Rechecker {
    /// The diagnostics that [`check`](crate::check) gives.
    pub fn check(
        &self,
        db: &dyn Db,
        packages: &[Package],
        options: &CheckOptions,
    ) -> Vec<Diagnostic> {
        let patched = self.baselines().find_map(|baseline| baseline.recheck(db, packages, options));
        patched.unwrap_or_else(|| self.check_whole(db, packages, options))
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
        let patched = || {
            self.baselines().find_map(|baseline| baseline.analyze_file(db, packages, options, item))
        };
        alone().or_else(patched).unwrap_or_else(|| riddle_borrow::analyze(db, packages, options))
    }

    fn baselines(&self) -> impl Iterator<Item = Arc<Baseline>> {
        let [latest, sound] = self.baselines.lock().unwrap_or_else(PoisonError::into_inner).clone();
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
        let has_errors = checked.has_errors();
        if let Some(analysis) =
            checked.analysis.as_ref().filter(|_| checked.findings.in_borrows.is_empty())
        {
            let work = Work {
                packages,
                inputs: Inputs::read_by(db, |_| true),
                findings: &Findings::default(),
                analysis,
                code: Code::default(),
                objects: Vec::new(),
                outside: &Outside::default(),
            };
            let baseline = Some(Arc::new(Baseline {
                base: Base::record(db, work),
                findings: checked.findings,
            }));
            let mut baselines = self.baselines.lock().unwrap_or_else(PoisonError::into_inner);
            baselines[..if has_errors { 1 } else { 2 }].fill(baseline);
        }
        checked.diagnostics
    }
}

impl Baseline {
    fn edit(&self, db: &dyn Db, packages: &[Package]) -> Option<Edit> {
        let edit = Edit::since(db, packages, &self.base, &Decoder::new(&self.base.tables))?;
        (edit.modules.len() <= MAX_EDITED_FILES).then_some(edit)
    }

    fn analyze<'db>(
        &self,
        db: &'db dyn Db,
        edit: &Edit,
        options: riddle_borrow::Options,
    ) -> Option<Analysis<'db>> {
        let mut earlier = Earlier::default();
        earlier.add(&self.base, &edit.modules);
        earlier.analyze(db, &edit.items, options)
    }

    /// `None` if only a whole check will do. Stored summaries have lost their causes, so that is the
    /// case whenever there is a borrow error to explain.
    fn recheck(
        &self,
        db: &dyn Db,
        packages: &[Package],
        options: &CheckOptions,
    ) -> Option<Vec<Diagnostic>> {
        let edit = self.edit(db, packages)?;
        let mut in_items = check::check_items(db, &edit.items);
        in_items
            .extend(self.findings.in_items.iter().filter(|found| !edit.holds(db, found)).cloned());
        if !self
            .analyze(db, &edit, options.borrow_options())?
            .diagnostics(db, options.explain_escapes)
            .is_empty()
        {
            return None;
        }
        let in_packages = match edit.changes_mentions {
            true => check::check_packages(db, packages),
            false => self.findings.in_packages.clone(),
        };
        Some(check::conclude(
            db,
            &Findings { in_items, in_packages, in_borrows: Vec::new() },
            options,
        ))
    }

    /// Analyses the edited files, and that of `item` as if it were one.
    fn analyze_file<'db>(
        &self,
        db: &'db dyn Db,
        packages: &[Package],
        options: riddle_borrow::Options,
        item: DefId,
    ) -> Option<Analysis<'db>> {
        let (mut edit, source) = (self.edit(db, packages)?, riddle_hir::declaring_source(db, item));
        let decoder = Decoder::new(&self.base.tables);
        let position =
            self.base
                .modules
                .iter()
                .position(|module| decoder.def(module.def) == source.module())? as u32;
        if !edit.modules.contains(&position) {
            edit.modules.push(position);
            edit.items.extend(source.items());
        }
        self.analyze(db, &edit, options)
    }
}
