//! Checks and compiles only the files whose function bodies have changed.

use riddle_base::{DefId, File};
use riddle_diagnostics::{Diagnostic, Location};

use super::{Compiled, Maker};
use crate::build::Outside;
use crate::cache::base::Base;
use crate::cache::earlier::Earlier;
use crate::cache::tables::Decoder;
use crate::cache::warnings::Warning;
use crate::check::{self, Findings};
use crate::timing::pass;

/// A patch grows with every file that is edited. Past this share of a large program's functions, a
/// whole build is made instead, which later patches then start from.
const MAX_STALE_SHARE: usize = 4;
const ALWAYS_PATCHED: usize = 1000;

/// The files that differ from those of a [`Base`].
struct Edit {
    files: Vec<File>,
    /// Positions in [`Base::modules`].
    modules: Vec<u32>,
    items: Vec<DefId>,
    changes_mentions: bool,
}

impl Maker<'_> {
    /// `None` if only a whole build will do.
    pub(super) fn patch(&self) -> Option<Compiled> {
        let (db, request) = (self.db, self.request);
        let base: Base = pass("load the last build", || request.cache.load(self.key("base")))?;
        let decoder = Decoder::new(&base.tables);
        let edit = pass("parse", || self.edit_since(&base, &decoder))?;
        let std = match request.product {
            Some(product) => Some(self.precompiled(product.options)?),
            None => None,
        };
        let mut earlier = Earlier::default();
        earlier.add(&base, &edit.modules);
        std.iter().for_each(|(base, _)| earlier.add(base, &[]));
        if earlier.stale.len() > ALWAYS_PATCHED.max(base.nodes.len() / MAX_STALE_SHARE) {
            return None;
        }

        let diagnostics =
            check::conclude(db, &self.recheck(&base, &decoder, &edit)?, request.check);
        if diagnostics.iter().any(Diagnostic::is_error) {
            return None;
        }
        let options = request.check.borrow_options();
        let analysis = pass("borrows and escapes", || earlier.analyze(db, &edit.items, options))?;
        if !analysis.diagnostics(db, request.check.explain_escapes).is_empty() {
            return None;
        }
        let mut objects = Vec::new();
        if let Some(product) = request.product {
            let outside = Outside { exports: decoder.defs(&base.exports), libraries: Vec::new() };
            objects = self.compile(product, &outside, &analysis, &earlier).ok()?.0;
            objects.extend(pass("load objects", || self.load_objects(&base.objects))?);
        }
        drop(earlier);
        objects.extend(std.into_iter().flat_map(|(_, objects)| objects));
        Some(Compiled { diagnostics, objects, libraries: base.libraries.clone() })
    }

    /// `None` if anything has changed that another file can see.
    fn edit_since(&self, base: &Base, decoder: &Decoder<'_>) -> Option<Edit> {
        let db = self.db;
        let files = base.inputs.changed(db);
        let mut modules = Vec::new();
        for file in &files {
            let before = modules.len();
            modules.extend(
                (0..).zip(&base.modules).filter(|(_, module)| module.path == file.path(db)),
            );
            if modules.len() == before
                || modules[before].1.is_included
                || file.contents(db).is_err()
            {
                return None;
            }
        }
        riddle_hir::preload(db, &[self.request.packages, &[crate::std_package(db)]].concat());
        let mut edit =
            Edit { files, modules: Vec::new(), items: Vec::new(), changes_mentions: false };
        for (position, module) in modules {
            let def = decoder.def(module.def);
            let exists = riddle_hir::file_modules(db, db.package_of(def)).contains(&def);
            let now = exists.then(|| riddle_hir::fingerprint(db, def))?;
            if now.interface != module.interface {
                return None;
            }
            edit.changes_mentions |= now.mentions != module.mentions;
            edit.modules.push(position);
            edit.items.extend(riddle_hir::file_source(db, def).items());
        }
        Some(edit)
    }

    /// The stored warnings that still hold, and all that the edited files give.
    fn recheck(&self, base: &Base, decoder: &Decoder<'_>, edit: &Edit) -> Option<Findings> {
        let db = self.db;
        let decode = |warnings: &[Warning]| {
            warnings.iter().map(|it| it.decode(db, decoder)).collect::<Vec<_>>()
        };
        let is_edited = |location: Location| {
            edit.files.contains(&match location {
                Location::Site(site) | Location::Before(site) | Location::After(site) => {
                    riddle_hir::declaring_source(db, riddle_hir::span_owner(site.owner)).file
                }
                Location::Text(file, _) => file,
            })
        };
        let mut in_items = decode(&base.item_warnings);
        in_items
            .retain(|warning| !warning.primary.as_ref().is_some_and(|label| is_edited(label.at)));
        in_items.extend(check::check_items(db, &edit.items));
        if in_items.iter().any(Diagnostic::is_error) || crate::process::has_panicked() {
            return None;
        }
        let in_packages = match edit.changes_mentions {
            true => check::check_packages(db, self.request.packages),
            false => decode(&base.package_warnings),
        };
        Some(Findings { in_items, in_packages, in_borrows: Vec::new() })
    }
}
