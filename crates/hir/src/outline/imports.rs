//! Flattens `use` trees into imports.

use riddle_base::DefId;
use riddle_diagnostics::Diagnostic;
use riddle_syntax::ast::{self, Ast};
use smallvec::SmallVec;

use super::collect::Collector;
use super::{Import, ImportKind, Root, Scope, SimplePath};
use crate::source::{relative, relative_name};
use crate::{Name, Visibility};

impl SimplePath {
    /// `None` for a path that starts with `<Type>`. Spans count from the token `base`.
    pub fn from_ast(ast: &Ast, path: ast::PathId, base: u32) -> Option<Self> {
        let root = match ast[path].root {
            ast::PathRoot::Plain => Root::Lexical,
            ast::PathRoot::Global => Root::Packages,
            ast::PathRoot::Std => Root::Std,
            ast::PathRoot::Qualified { .. } => return None,
        };
        let segments = ast[ast[path].segments].iter();
        Some(Self { root, segments: segments.map(|each| relative_name(each.name, base)).collect() })
    }
}

/// What all the leaves of one `use` share.
struct UseItem {
    def: DefId,
    base: u32,
    visibility: Visibility,
    has_errors: bool,
}

impl Collector<'_> {
    pub(super) fn use_item(
        &mut self,
        scope: &mut Scope,
        def: DefId,
        item: &ast::Item,
        tree: &ast::UseTree,
        visibility: Visibility,
    ) {
        let item = UseItem { def, base: item.span.lo, visibility, has_errors: item.has_errors };
        let prefix = SimplePath { root: Root::Lexical, segments: SmallVec::new() };
        self.use_tree(scope, &item, prefix, tree);
    }

    fn use_tree(
        &mut self,
        scope: &mut Scope,
        item: &UseItem,
        mut path: SimplePath,
        tree: &ast::UseTree,
    ) {
        let ast = self.ast;
        let Some(own) = SimplePath::from_ast(ast, tree.prefix, item.base) else { return };
        if path.segments.is_empty() && own.root != Root::Lexical {
            path.root = own.root;
        }
        path.segments.extend(own.segments);
        let kind = match tree.kind {
            ast::UseKind::Group(trees) if !trees.is_empty() => {
                return ast[trees]
                    .iter()
                    .for_each(|tree| self.use_tree(scope, item, path.clone(), tree));
            }
            ast::UseKind::Group(_) => None,
            ast::UseKind::Glob => (!path.segments.is_empty()).then_some(ImportKind::Glob),
            ast::UseKind::Simple { rename } => {
                self.named(&mut path, rename.map(|name| relative_name(name, item.base)))
            }
        };
        let span = relative(tree.span, item.base);
        let Some(kind) = kind else {
            if !item.has_errors {
                let error = Diagnostic::error(51, "this `use` imports no name")
                    .primary(span.within(item.def), "")
                    .help("name an item to import, or give this one a name with `as`");
                self.report(item.def, error);
            }
            return;
        };
        let index = scope.imports.len() as u32;
        match kind {
            ImportKind::Glob => scope.globs.push(index),
            ImportKind::Named { name, .. } if name.symbol == "_" => {}
            ImportKind::Named { name, .. } => {
                scope.names.entry(name.symbol).or_default().imports.push(index);
            }
        }
        scope.imports.push(Import {
            item: item.def,
            path,
            kind,
            visibility: item.visibility,
            span,
        });
    }

    fn named(&mut self, path: &mut SimplePath, rename: Option<Name>) -> Option<ImportKind> {
        let mut last = *path.segments.last()?;
        let types_only = last.symbol == "self" && path.segments.len() > 1;
        if types_only {
            path.segments.pop();
            last.symbol = path.segments.last()?.symbol;
        }
        match rename {
            Some(name) => self.outline.renames.push((last.symbol, name.symbol)),
            None if matches!(last.symbol.as_str(), "self" | "super" | "crate") => return None,
            None => {}
        }
        Some(ImportKind::Named { name: rename.unwrap_or(last), types_only })
    }
}
