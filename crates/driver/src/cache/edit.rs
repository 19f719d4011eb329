//! Finds the files whose function bodies have changed since a [`Base`].

use riddle_base::{Db, DefId, File, Package};
use riddle_diagnostics::{Diagnostic, Location};

use super::base::Base;
use super::tables::Decoder;

/// The files that differ from those of a [`Base`].
pub(crate) struct Edit {
    files: Vec<File>,
    /// Positions in [`Base::modules`].
    pub modules: Vec<u32>,
    pub items: Vec<DefId>,
    pub changes_mentions: bool,
}

impl Edit {
    /// `None` if anything has changed that another file can see.
    pub fn since(
        db: &dyn Db,
        packages: &[Package],
        base: &Base,
        decoder: &Decoder<'_>,
    ) -> Option<Edit> {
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
        riddle_hir::preload(db, &[packages, &[crate::std_package(db)]].concat());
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
            // The lexer's errors, even those inside bodies, are found with the module.
            edit.items.push(def);
            edit.items.extend(riddle_hir::file_source(db, def).items());
        }
        Some(edit)
    }

    /// Whether `diagnostic` is about one of the files.
    pub fn holds(&self, db: &dyn Db, diagnostic: &Diagnostic) -> bool {
        diagnostic.primary.as_ref().is_some_and(|label| {
            self.files.contains(&match label.at {
                Location::Site(site) | Location::Before(site) | Location::After(site) => {
                    riddle_hir::declaring_source(db, riddle_hir::span_owner(site.owner)).file
                }
                Location::Text(file, _) => file,
            })
        })
    }
}
