//! Reports what is wrong with the imports of one `use` item.

use riddle_base::{Db, DefId};
use riddle_diagnostics::Diagnostic;
use riddle_syntax::MACROS;

use super::{Found, Resolver, Steps, Unresolved, chain};
use crate::lower::Findings;
use crate::outline::{Import, ImportId, ImportKind, Namespace, Scope, enclosing_scope, scope};
use crate::{Res, describe, name_site, std_root};

pub(crate) fn check_use(db: &dyn Db, item: DefId, findings: &mut Findings) {
    let scope = scope(db, enclosing_scope(item));
    // A scope's imports are in the order of its `use` items.
    let start =
        scope.imports.partition_point(|each| each.item.disambiguator() < item.disambiguator());
    let own = scope.imports[start..].iter().take_while(|import| import.item == item);
    for (index, import) in (start as u32..).zip(own) {
        ImportCheck { db, scope, import, id: ImportId { scope: scope.def, index } }.run(findings);
    }
}

struct ImportCheck<'a> {
    db: &'a dyn Db,
    scope: &'a Scope,
    import: &'a Import,
    id: ImportId,
}

impl ImportCheck<'_> {
    fn run(&self, findings: &mut Findings) {
        let (import, segments) = (self.import, &self.import.path.segments);
        let mut resolver = Resolver::recursive(self.db);
        resolver.imports.insert(self.id, None);
        let mut walks = resolver.import_walks(self.scope.def, import);
        let is_first_glob = self.scope.globs.first() == Some(&self.id.index);
        if resolver.is_too_deep
            || is_first_glob && super::globs::globs_nest_too_deep(self.db, self.scope)
        {
            return findings.report([self.too_deep()]);
        }
        let is_visible = |found: &Found| found.visibility.is_visible_from(self.scope.def);
        walks.sort_by_key(|steps| std::cmp::Reverse((steps.len(), steps.iter().all(is_visible))));
        let [steps, other] = &walks;
        findings.follow(self.db, import.item, segments, steps);
        if other.len() == segments.len() && other.iter().all(is_visible) {
            findings.note(segments[segments.len() - 1].span, other[other.len() - 1]);
        }
        let error = match steps.last() {
            Some(last) if last.res == Res::Error => {
                (steps.len() > 1 && resolver.revisited.contains(&self.id)).then(|| self.circular())
            }
            Some(&last) if steps.len() == segments.len() => self.check_target(last),
            _ => self.unresolved(steps),
        };
        findings.report(error);
    }

    fn too_deep(&self) -> Diagnostic {
        let message =
            format!("this import leads through more than {} others", super::MAX_REEXPORTS);
        Diagnostic::error(50, message)
            .primary(self.import.span.within(self.import.item), "")
            .help("import from the module that declares the item")
    }

    fn circular(&self) -> Diagnostic {
        Diagnostic::error(50, "this import leads only to itself")
            .primary(self.import.span.within(self.import.item), "no item has this name")
    }

    fn unresolved(&self, steps: &Steps) -> Option<Diagnostic> {
        let path = &self.import.path;
        let (name, previous) = (path.segments[steps.len()], steps.last().map(|found| found.res));
        // The built-in macros need no import, but Rust lets a program write one.
        let is_in_std = matches!(previous, Some(Res::Def(def)) if def.package_root() == std_root());
        if is_in_std && name.symbol != "vec" && MACROS.contains(&name.symbol.as_str()) {
            return None;
        }
        let is_glob = self.import.kind == ImportKind::Glob;
        let is_last = !is_glob && steps.len() + 1 == path.segments.len();
        let unresolved = Unresolved {
            db: self.db,
            chain: chain(self.db, self.scope.def),
            owner: self.import.item,
            name,
            previous,
            namespaces: if is_last {
                &[Namespace::Type, Namespace::Value]
            } else {
                &[Namespace::Type]
            },
            nearby: Vec::new(),
        };
        // A failed glob must not excuse itself.
        let is_excused = previous.is_some() && !is_glob && unresolved.is_excused();
        let is_lost = steps.last().and_then(|last| last.container());
        let is_lost = is_lost.is_some_and(|module| scope(self.db, module).is_lost);
        let noun = if is_last { "item" } else { "module" };
        (!is_excused && !is_lost)
            .then(|| unresolved.diagnostic(if is_glob { 52 } else { 50 }, noun))
    }

    fn check_target(&self, target: Found) -> Option<Diagnostic> {
        let item = self.import.item;
        let ImportKind::Named { name, .. } = self.import.kind else {
            let last = self.import.path.segments.last().filter(|_| target.container().is_none())?;
            let error =
                Diagnostic::error(52, format!("`{}` is not a module or an enum", last.symbol));
            return Some(error.primary(last.span.within(item), "`::*` cannot follow this"));
        };
        let entry = self.scope.names.get(&name.symbol)?;
        if entry.imports.len() == 1 && entry.declared == [None; 2] {
            return None;
        }
        let mut resolver = Resolver::recursive(self.db);
        let own = resolver.import(self.scope, self.id.index);
        [Namespace::Type, Namespace::Value].into_iter().find_map(|namespace| {
            let first = resolver.explicit(self.scope, name.symbol, namespace)?;
            let (Res::Def(def), own) = (first.res, own[namespace as usize]?) else { return None };
            let earlier = match first.import {
                _ if first.res == own.res => return None,
                Some(id) => {
                    let import = &self.scope.imports[id.index as usize];
                    import.span.within(import.item)
                }
                // Lowering a `use` lowers no other `use`, so this cannot form a cycle.
                None => name_site(self.db, def),
            };
            let error = Diagnostic::error(64, format!("`{}` is defined twice", name.symbol))
                .primary(name.span.within(item), "imported here")
                .secondary(earlier, format!("the name of {} here", describe(def)));
            Some(error.help("import it under another name with `as`"))
        })
    }
}
