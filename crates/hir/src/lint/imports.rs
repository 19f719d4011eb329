//! Finds the private imports that nothing uses.

use riddle_base::{Db, DefId, DefKind, Package};
use riddle_diagnostics::Diagnostic;
use rustc_hash::FxHashSet;

use super::unused::FileMentions;
use crate::index::outlines;
use crate::lower::all_supertraits;
use crate::outline::{Import, ImportId, ImportKind, Namespace, Scope};
use crate::resolve::Resolver;
use crate::{Res, Visibility, members, scope_entries};

pub(super) fn unused_imports(
    db: &dyn Db,
    package: Package,
    files: &[&FileMentions],
) -> Vec<Diagnostic> {
    let used: FxHashSet<_> = files.iter().flat_map(|file| &file.imports).collect();
    let scopes: Vec<_> =
        outlines(db, package).flat_map(|outline| outline.scopes.values()).collect();
    let target = |scope: &Scope, import: &Import| {
        Resolver::new(db).simple(scope.def, &import.path, Namespace::Type)
    };
    let globs =
        scopes.iter().flat_map(|scope| scope.globs.iter().map(move |&index| (scope, index)));
    let globbed: FxHashSet<_> =
        globs.filter_map(|(scope, index)| target(scope, &scope.imports[index as usize])).collect();
    let has_used_method = |def: DefId| {
        def.kind() == DefKind::Trait
            && all_supertraits(db, def)
                .into_iter()
                .chain([def])
                .flat_map(|each| members(db, each))
                .any(|member| files.iter().any(|file| file.member_names.contains(&member.name())))
    };
    let mut warnings = Vec::new();
    for scope in &scopes {
        for (index, import) in (0..).zip(&scope.imports) {
            let is_private = import.visibility == Visibility::Within(scope.def.module());
            if !is_private || used.contains(&ImportId { scope: scope.def, index }) {
                continue;
            }
            let is_used = match (import.kind, target(scope, import)) {
                (ImportKind::Glob, Some(Res::Def(module))) => {
                    globbed.contains(&Res::Def(scope.def))
                        || scope_entries(db, module).iter().any(|each| has_used_method(each.def))
                }
                (_, Some(Res::Def(def))) => has_used_method(def),
                // With nothing in either namespace, it is the import of a built-in macro.
                _ => Resolver::new(db).simple(scope.def, &import.path, Namespace::Value).is_none(),
            };
            warnings.extend((!is_used).then(|| unused_import(scope, import)));
        }
    }
    warnings
}

fn unused_import(scope: &Scope, import: &Import) -> Diagnostic {
    let message = match import.kind {
        ImportKind::Named { name, .. } if name.symbol != "_" => {
            format!("`{}` is imported but never used", name.symbol)
        }
        _ => "nothing that this imports is used".to_owned(),
    };
    let warning =
        Diagnostic::warning("unused_imports", message).primary(import.span.within(import.item), "");
    let is_alone = scope.imports.iter().filter(|each| each.item == import.item).count() == 1;
    // `use`, the path and `;`, unless there are braces or attributes.
    if is_alone && import.span.lo == 1 {
        return warning.fix(
            "remove the import",
            riddle_base::Span::new(0, import.span.hi + 1).within(import.item),
            "",
        );
    }
    warning
}
