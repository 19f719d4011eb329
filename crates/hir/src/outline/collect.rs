//! Walks the items of a file once, giving each its `DefId` and its place in a scope.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use riddle_base::{Db, DefId, DefKind, Site, Span, Symbol, sym};
use riddle_diagnostics::Diagnostic;
use riddle_syntax::SourceFile;
use riddle_syntax::ast::{self, Ast, ItemKind, List};
use rustc_hash::FxHashMap;

use super::{ModuleFile, Namespace, Outline, Scope, SimplePath, module_file};
use crate::source::{ItemSource, Positions, relative, string_value};
use crate::{LangItem, Visibility, describe};

pub(crate) fn collect(
    db: &dyn Db,
    root: DefId,
    home: &ModuleFile,
    syntax: &SourceFile,
) -> (Outline, Positions) {
    let outline = Outline {
        root,
        items: Vec::new(),
        scopes: FxHashMap::default(),
        members: FxHashMap::default(),
        blocks: FxHashMap::default(),
        impls: Vec::new(),
        files: FxHashMap::default(),
        renames: Vec::new(),
        lang_items: Vec::new(),
        libraries: Vec::new(),
        diagnostics: FxHashMap::default(),
    };
    let mut collector = Collector {
        db,
        ast: &syntax.ast,
        file: home.file.path(db),
        directory: home.directory.clone(),
        outline,
        positions: Positions::default(),
        repeats: FxHashMap::default(),
    };
    collector.scope(root, syntax.ast[syntax.items].iter().copied());
    (collector.outline, collector.positions)
}

/// What `pub`, or its absence, means on something declared in `module`.
pub(crate) fn visibility(ast: &Ast, written: ast::Visibility, module: DefId) -> Option<Visibility> {
    let path = match written {
        ast::Visibility::Public => return Some(Visibility::Public),
        ast::Visibility::Private => return Some(Visibility::Within(module)),
        ast::Visibility::Restricted(path) => path,
    };
    let mut within = module;
    for segment in &ast[ast[path].segments] {
        within = match segment.name.symbol.as_str() {
            "crate" => module.package_root(),
            "self" => within,
            "super" => within.parent()?.module(),
            _ => within.child(DefKind::Module, segment.name.symbol, 0),
        };
    }
    module.is_within(within).then_some(Visibility::Within(within))
}

pub(super) struct Collector<'a> {
    db: &'a dyn Db,
    pub ast: &'a Ast,
    file: &'a Path,
    /// Where a `mod name;` at the current place looks.
    directory: PathBuf,
    pub outline: Outline,
    positions: Positions,
    /// How many later siblings share the kind and name of each first one.
    repeats: FxHashMap<DefId, u32>,
}

impl Collector<'_> {
    fn scope(&mut self, def: DefId, items: impl Iterator<Item = ast::ItemId>) {
        let mut scope = Scope::new(def);
        for id in items {
            self.item(&mut scope, id, false);
        }
        self.outline.scopes.insert(def, Arc::new(scope));
    }

    fn item(&mut self, scope: &mut Scope, id: ast::ItemId, is_import: bool) {
        use Namespace::{Type, Value};
        let ast = self.ast;
        let item = &ast[id];
        let (kind, namespaces): (_, &[_]) = match item.kind {
            ItemKind::Extern { items, .. } => return self.extern_block(scope, item, items),
            ItemKind::ThreadLocal(items) => {
                return ast[items].iter().for_each(|&id| self.item(scope, id, false));
            }
            ItemKind::Function(_) => (DefKind::Function, &[Value]),
            ItemKind::Struct(fields) if fields.shape == ast::Shape::Named => {
                (DefKind::Struct, &[Type])
            }
            ItemKind::Struct(_) => (DefKind::Struct, &[Type, Value]),
            ItemKind::Enum(_) => (DefKind::Enum, &[Type]),
            ItemKind::Trait { .. } => (DefKind::Trait, &[Type]),
            ItemKind::TypeAlias { .. } => (DefKind::TypeAlias, &[Type]),
            ItemKind::Const { .. } => (DefKind::Const, &[Value]),
            ItemKind::Static { .. } => (DefKind::Static, &[Value]),
            ItemKind::Module(_) => (DefKind::Module, &[Type]),
            ItemKind::Impl { .. } => (DefKind::Impl, &[]),
            ItemKind::Use(_) => (DefKind::Use, &[]),
        };
        let def = self.define(scope.def, kind, id, is_import);
        // Lowering reports a restriction that names no enclosing module.
        let visibility =
            visibility(ast, item.vis, scope.def.module()).unwrap_or(Visibility::Public);
        self.declare(scope, def, namespaces, visibility);
        match item.kind {
            ItemKind::Enum(variants) => self.variants(def, id, variants, visibility),
            ItemKind::Trait { items, .. } => self.members(def, items),
            ItemKind::Impl { of, items, .. } => {
                let path = of.and_then(|of| SimplePath::from_ast(ast, of, item.span.lo));
                self.outline.impls.push((def, path));
                self.members(def, items);
            }
            ItemKind::Module(Some(items)) => {
                self.directory.push(def.name().as_str());
                self.scope(def, ast[items].iter().copied());
                self.directory.pop();
            }
            ItemKind::Module(None) => self.file_module(def, item),
            ItemKind::Use(tree) => self.use_item(scope, def, item, &ast[tree], visibility),
            _ => {}
        }
        self.blocks(def, item);
    }

    fn extern_block(&mut self, scope: &mut Scope, block: &ast::Item, items: List<ast::ItemId>) {
        let ast = self.ast;
        for attr in ast[block.attrs].iter().filter(|attr| attr.meta.name.symbol == "link") {
            if let ast::MetaKind::List(options) = attr.meta.kind {
                let names = ast[options].iter().filter(|option| option.name.symbol == "name");
                self.outline.libraries.extend(names.filter_map(|name| string_value(ast, name)));
            }
        }
        for &id in &ast[items] {
            self.item(scope, id, true);
        }
    }

    fn define(&mut self, parent: DefId, kind: DefKind, id: ast::ItemId, is_import: bool) -> DefId {
        let item = &self.ast[id];
        // Naming an impl after its type keeps its identity when another is inserted above it.
        let name = match item.kind {
            ItemKind::Impl { ty, .. } => head_name(self.ast, ty),
            _ => item.name.symbol,
        };
        let def = self.fresh(parent, kind, name, ItemSource { id, variant: None, is_import });
        self.outline.items.push(def);
        let marks =
            self.ast[item.attrs].iter().filter(|attr| attr.meta.name.symbol == sym!("lang"));
        let names = marks.filter_map(|attr| string_value(self.ast, &attr.meta));
        let lang_items = names.filter_map(|name| LangItem::from_name(name.as_str()));
        self.outline.lang_items.extend(lang_items.map(|lang_item| (lang_item, def)));
        def
    }

    fn fresh(&mut self, parent: DefId, kind: DefKind, name: Symbol, source: ItemSource) -> DefId {
        let mut def = parent.child(kind, name, 0);
        if self.positions.items.contains_key(&def) {
            let repeats = self.repeats.entry(def).or_default();
            *repeats += 1;
            def = parent.child(kind, name, *repeats);
        }
        self.positions.items.insert(def, source);
        def
    }

    fn declare(
        &mut self,
        scope: &mut Scope,
        def: DefId,
        namespaces: &[Namespace],
        vis: Visibility,
    ) {
        if namespaces.is_empty() || matches!(def.name().as_str(), "" | "_") {
            return;
        }
        let entry = scope.names.entry(def.name()).or_default();
        let mut earlier = None;
        for &namespace in namespaces {
            let (first, _) = *entry.declared[namespace as usize].get_or_insert((def, vis));
            earlier = earlier.or((first != def).then_some(first));
        }
        if let Some(first) = earlier {
            self.duplicate(64, first, def, format!("`{}` is defined twice", def.name()));
        }
    }

    fn duplicate(&mut self, code: u16, first: DefId, second: DefId, message: String) {
        let error = Diagnostic::error(code, message)
            .primary(self.name_site(second), "defined again here")
            .secondary(
                self.name_site(first),
                format!("first defined here, as {}", describe(first)),
            );
        self.report(crate::span_owner(second), error);
    }

    pub fn report(&mut self, item: DefId, diagnostic: Diagnostic) {
        self.outline.diagnostics.entry(item).or_default().push(diagnostic);
    }

    fn name_site(&self, def: DefId) -> Site {
        self.positions.items[&def].name_span(self.ast).within(crate::span_owner(def))
    }

    fn variants(&mut self, def: DefId, id: ast::ItemId, list: List<ast::Variant>, vis: Visibility) {
        let mut scope = Scope::new(def);
        let mut members = Vec::with_capacity(list.len());
        for (index, variant) in (0..).zip(&self.ast[list]) {
            let source = ItemSource { id, variant: Some(index), is_import: false };
            let variant = self.fresh(def, DefKind::Variant, variant.name.symbol, source);
            self.declare(&mut scope, variant, &[Namespace::Type, Namespace::Value], vis);
            members.push(variant);
        }
        self.outline.scopes.insert(def, Arc::new(scope));
        self.outline.members.insert(def, members);
    }

    fn members(&mut self, parent: DefId, items: List<ast::ItemId>) {
        let ast = self.ast;
        let mut members = Vec::with_capacity(items.len());
        for &id in &ast[items] {
            let kind = match ast[id].kind {
                ItemKind::Function(_) => DefKind::Function,
                ItemKind::Const { .. } => DefKind::Const,
                ItemKind::TypeAlias { .. } => DefKind::TypeAlias,
                _ => continue,
            };
            let def = self.define(parent, kind, id, false);
            if def.disambiguator() == 0 {
                members.push(def);
            } else {
                self.duplicate_member(parent, def);
            }
            self.blocks(def, &ast[id]);
        }
        self.outline.members.insert(parent, members);
    }

    fn duplicate_member(&mut self, parent: DefId, def: DefId) {
        let (code, place) = match (parent.kind(), def.kind()) {
            (DefKind::Trait, DefKind::TypeAlias) => (22, "trait declares"),
            (DefKind::Trait, _) => (20, "trait declares"),
            (_, DefKind::TypeAlias) => (25, "impl defines"),
            _ => (24, "impl defines"),
        };
        let first = parent.child(def.kind(), def.name(), 0);
        self.duplicate(code, first, def, format!("this {place} `{}` twice", def.name()));
    }

    fn blocks(&mut self, owner: DefId, item: &ast::Item) {
        let ast = self.ast;
        let mut open: Vec<(Span, DefId)> = Vec::new();
        for (index, &id) in (0..).zip(&ast[item.item_blocks]) {
            let ast::Expr { kind: ast::ExprKind::Block(block), span } = ast[id] else { continue };
            while open.pop_if(|(outer, _)| !outer.contains(span)).is_some() {}
            let parent = open.last().map_or(owner, |&(_, def)| def);
            let def = parent.child(DefKind::Block, sym!(""), index);
            open.push((span, def));
            self.positions.blocks.insert(id, def);
            self.outline.blocks.entry(owner).or_default().push(def);
            let items = ast[block.stmts].iter().filter_map(|stmt| match stmt.kind {
                ast::StmtKind::Item(id) => Some(id),
                _ => None,
            });
            self.scope(def, items);
        }
    }

    fn file_module(&mut self, def: DefId, item: &ast::Item) {
        match self.find_file(def, item) {
            Ok(found) => drop(self.outline.files.insert(def, found)),
            Err(error) => {
                // A repeated or nameless module has been reported as that.
                if def.disambiguator() == 0 && !item.name.is_missing() {
                    let site = relative(item.name.span, item.span.lo).within(def);
                    self.report(def, error.primary(site, ""));
                }
                let lost = Scope { is_lost: true, ..Scope::new(def) };
                self.outline.scopes.insert(def, Arc::new(lost));
            }
        }
    }

    fn find_file(&self, def: DefId, item: &ast::Item) -> Result<ModuleFile, Box<Diagnostic>> {
        let (db, name) = (self.db, def.name());
        let fail = |message: String| Box::new(Diagnostic::error(50, message));
        if def.disambiguator() > 0 {
            return Err(fail(format!("`{name}` is defined twice")));
        }
        let attr = self.ast[item.attrs].iter().find(|attr| attr.meta.name.symbol == "path");
        if let Some(path) = attr.and_then(|attr| string_value(self.ast, &attr.meta)) {
            return self.explicit_file(def, path);
        }
        let directory = self.directory.join(name.as_str());
        let paths = [self.directory.join(format!("{name}.rid")), directory.join("mod.rid")];
        let [flat, nested] = paths.each_ref().map(|path| db.file(path));
        let [flat_path, nested_path] = paths.each_ref().map(|path| path.display());
        let file = match (flat.contents(db), nested.contents(db)) {
            (Ok(_), Err(_)) => flat,
            (Err(_), Ok(_)) => nested,
            (Ok(_), Ok(_)) => {
                let error = fail(format!("module `{name}` has two files"));
                return Err(error.help(format!("remove `{flat_path}` or `{nested_path}`")).into());
            }
            (Err(reason), Err(_)) => {
                let error = fail(format!("cannot load the file of module `{name}`"))
                    .note(format!("`{flat_path}`: {reason}"))
                    .help(format!("its code belongs in `{flat_path}` or `{nested_path}`"));
                return Err(error.into());
            }
        };
        self.unless_circular(def, ModuleFile { file, directory })
    }

    /// The file of `#[path = ".."] mod name;`.
    fn explicit_file(&self, def: DefId, path: Symbol) -> Result<ModuleFile, Box<Diagnostic>> {
        let beside = self.file.parent().filter(|_| def.parent() == Some(self.outline.root));
        let path = beside.unwrap_or(&self.directory).join(path.as_str());
        let file = self.db.file(&path);
        if let Err(reason) = file.contents(self.db) {
            let message = format!("cannot load `{}`: {reason}", path.display());
            return Err(Diagnostic::error(50, message).into());
        }
        let directory = path.parent().map(PathBuf::from).unwrap_or_default();
        self.unless_circular(def, ModuleFile { file, directory })
    }

    /// Compares texts, because many paths can lead to one file.
    fn unless_circular(
        &self,
        def: DefId,
        found: ModuleFile,
    ) -> Result<ModuleFile, Box<Diagnostic>> {
        let db = self.db;
        let outer = self.outline.root.ancestors().filter(|def| def.kind() == DefKind::Module);
        let mut outer = outer.filter_map(|module| module_file(db, module).as_ref());
        let same = |home: &ModuleFile| {
            home.file.path(db).file_name() == found.file.path(db).file_name()
                && home.file.text(db) == found.file.text(db)
        };
        if outer.any(same) {
            let message = format!("module `{}` would contain itself", def.name());
            return Err(Diagnostic::error(50, message).into());
        }
        Ok(found)
    }
}

/// The last name in the outermost path of a type, or else the empty name.
fn head_name(ast: &Ast, ty: ast::TypeId) -> Symbol {
    match ast[ty].kind {
        ast::TypeKind::Path(path) => {
            ast[ast[path].segments].last().map_or(sym!(""), |segment| segment.name.symbol)
        }
        _ => sym!(""),
    }
}
