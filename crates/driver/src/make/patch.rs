//! Checks and compiles only the files whose function bodies have changed.

use riddle_diagnostics::Diagnostic;

use super::{Compiled, Maker};
use crate::build::Outside;
use crate::cache::base::Base;
use crate::cache::earlier::Earlier;
use crate::cache::edit::Edit;
use crate::cache::tables::Decoder;
use crate::cache::warnings::Warning;
use crate::check::{self, Findings};
use crate::timing::pass;

/// A patch grows with every file that is edited. Past this share of a large program's functions, a
/// whole build is made instead, which later patches then start from.
const MAX_STALE_SHARE: usize = 4;
const ALWAYS_PATCHED: usize = 1000;

impl Maker<'_> {
    /// `None` if only a whole build will do.
    pub(super) fn patch(&self) -> Option<Compiled> {
        let (db, request) = (self.db, self.request);
        let base: Base = pass("load the last build", || request.cache.load(self.key("base")))?;
        let decoder = Decoder::new(&base.tables);
        let edit = pass("parse", || Edit::since(db, request.packages, &base, &decoder))?;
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

    /// The stored warnings that still hold, and all that the edited files give.
    fn recheck(&self, base: &Base, decoder: &Decoder<'_>, edit: &Edit) -> Option<Findings> {
        let db = self.db;
        let decode = |warnings: &[Warning]| {
            warnings.iter().map(|it| it.decode(db, decoder)).collect::<Vec<_>>()
        };
        let mut in_items = decode(&base.item_warnings);
        in_items.retain(|warning| !edit.holds(db, warning));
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
