//! Checks and compiles only what an edit bears on.

use riddle_borrow::Analysis;
use riddle_diagnostics::Diagnostic;

use super::{Compiled, Maker, Product};
use crate::build::Outside;
use crate::cache::base::Base;
use crate::cache::edit::Changes;
use crate::cache::tables::Decoder;
use crate::recheck::Recheck;
use crate::timing::pass;

/// A patch grows with every edit. Past this share of a large program's items or functions, a whole
/// build is made instead, which later patches then start from.
const MAX_SHARE: usize = 4;
const ALWAYS_PATCHED: usize = 1000;

fn is_small_part(part: usize, whole: usize) -> bool {
    part <= ALWAYS_PATCHED.max(whole / MAX_SHARE)
}

impl Maker<'_> {
    /// `None` if only a whole build will do.
    pub(super) fn patch(&self) -> Option<Compiled> {
        let (db, request) = (self.db, self.request);
        let base: Base = pass("load the last build", || request.cache.load(self.key("base")))?;
        let decoder = Decoder::new(&base.tables);
        let changes = pass("parse", || Changes::since(db, request.packages, &base, &decoder))?;
        let compare = || changes.in_bodies(db).or_else(|| changes.anywhere(db, request.packages));
        let edit = pass("find what changed", compare)?;
        is_small_part(edit.items.len(), base.items.all.len()).then_some(())?;

        let (std, std_objects) = match request.product {
            Some(product) => Some(self.precompiled(product.options)?),
            None => None,
        }
        .unzip();
        let mut recheck = Recheck::new(&base, edit);
        std.iter().for_each(|std| recheck.earlier.add(std, None));
        let (diagnostics, analysis) = recheck.run(db, request.packages, request.check)?;
        let mut compiled = Compiled::checked(diagnostics);
        if let Some(product) = request.product
            && !compiled.diagnostics.iter().any(Diagnostic::is_error)
        {
            self.compile_patch(product, &recheck, &analysis, &mut compiled)?;
            compiled.objects.extend(std_objects.into_iter().flatten());
        }
        Some(compiled)
    }

    fn compile_patch(
        &self,
        product: Product<'_>,
        Recheck { base, edit, earlier }: &Recheck<'_>,
        analysis: &Analysis<'_>,
        compiled: &mut Compiled,
    ) -> Option<()> {
        is_small_part(earlier.stale().len(), base.nodes.len()).then_some(())?;
        let exports = Decoder::new(&base.tables).defs(&base.exports);
        let outside = Outside { exports, libraries: base.libraries.clone() };
        // The stored objects keep their names for C, and go on using the libraries that they did.
        if edit.changes_interfaces
            && (outside != Outside::of(self.db, self.request.packages)
                || outside.exports.iter().any(|export| edit.items.contains(export)))
        {
            return None;
        }
        compiled.objects = self.compile(product, &outside, analysis, earlier).ok()?.0;
        compiled.objects.extend(pass("load objects", || self.load_objects(&base.objects))?);
        compiled.libraries = outside.libraries;
        Some(())
    }
}
