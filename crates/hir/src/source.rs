//! The way from a definition back to its syntax. All of it changes with any edit to the file.

use std::path::Path;
use std::sync::Arc;

use riddle_base::{Db, DefId, DefKind, File, Package, Site, Span, Symbol, TextRange, query};
use riddle_syntax::ast::{self, Ast};
use riddle_syntax::{Host, ParsedBody, SourceFile, TokenKind};
use rustc_hash::FxHashMap;

use crate::Name;
use crate::outline::{Outline, collect, declaring_outline, module_file, module_outline};

/// A module's file, parsed.
#[derive(Debug, PartialEq, Eq)]
pub struct FileSource {
    pub file: File,
    pub package: Package,
    pub syntax: SourceFile,
    pub(crate) outline: Arc<Outline>,
    pub(crate) positions: Positions,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Positions {
    pub items: FxHashMap<DefId, ItemSource>,
    pub blocks: FxHashMap<ast::ExprId, DefId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ItemSource {
    /// For a variant, its enum.
    pub id: ast::ItemId,
    pub variant: Option<u32>,
    /// Declared in an `extern` block.
    pub is_import: bool,
}

impl ItemSource {
    fn variant(self, ast: &Ast) -> Option<&ast::Variant> {
        match ast[self.id].kind {
            ast::ItemKind::Enum(variants) => Some(&ast[variants][self.variant? as usize]),
            _ => None,
        }
    }

    /// The name, or the header of an impl.
    pub fn name_span(self, ast: &Ast) -> Span {
        let item = &ast[self.id];
        let span = match (self.variant(ast), item.kind) {
            (Some(variant), _) => variant.name.span,
            _ if item.derived => item.span,
            (_, ast::ItemKind::Impl { ty, .. }) => item.name.span.to(ast[ty].span),
            _ => item.name.span,
        };
        relative(span, item.span.lo)
    }
}

struct FileHost<'a> {
    db: &'a dyn Db,
    package: Package,
    file: File,
}

impl Host for FileHost<'_> {
    fn cfg(&self) -> &[(Symbol, Option<Symbol>)] {
        self.package.cfg(self.db)
    }

    fn path(&self) -> &Path {
        self.file.path(self.db)
    }

    fn read(&self, path: &Path) -> Result<&str, String> {
        self.db.include(path).contents(self.db).as_deref().map_err(Clone::clone)
    }
}

/// The file of a module that has one to itself; see [`file_modules`](crate::file_modules).
#[query]
pub fn file_source(db: &dyn Db, module: DefId) -> FileSource {
    let home = module_file(db, module).as_ref().expect("only a file's module is asked for");
    let (file, package) = (home.file, db.package_of(module));
    let syntax = riddle_syntax::parse(file.text(db), &FileHost { db, package, file });
    let (outline, positions) = collect(db, module, home, &syntax);
    FileSource { file, package, syntax, outline: Arc::new(outline), positions }
}

/// The text of `--emit expanded` for a module's file.
pub fn print_expanded(db: &dyn Db, module: DefId) -> String {
    let FileSource { file, package, .. } = *file_source(db, module);
    riddle_syntax::dump::expanded(file.text(db), &FileHost { db, package, file })
}

/// The file in which `def` is declared; for `mod name;`, the one with that line.
pub fn declaring_source(db: &dyn Db, def: DefId) -> &FileSource {
    file_source(db, declaring_outline(db, def).root)
}

impl FileSource {
    /// The module whose file this is.
    pub fn module(&self) -> DefId {
        self.outline.root
    }

    /// The items declared here in source order, nested ones too.
    pub fn items(&self) -> &[DefId] {
        &self.outline.items
    }

    /// The syntax of an item declared here; for a variant, its enum.
    pub fn item(&self, def: DefId) -> Option<&ast::Item> {
        self.positions.items.get(&def).map(|source| &self.syntax.ast[source.id])
    }

    /// The innermost module or block with items around `token`, which lies in the item `owner`.
    pub fn scope_at(&self, owner: DefId, token: u32) -> DefId {
        let ast = &self.syntax.ast;
        let blocks = self.item(owner).map_or(&[][..], |item| &ast[item.item_blocks]);
        let block = blocks.iter().rfind(|&&id| ast[id].span.contains(Span::new(token, token)));
        let block = block.and_then(|id| self.positions.blocks.get(id));
        block.copied().unwrap_or_else(|| crate::outline::enclosing_scope(owner))
    }

    /// Parses the body of `item`, if it has one.
    pub(crate) fn body(&self, db: &dyn Db, item: &ast::Item) -> Option<ParsedBody<'_>> {
        let host = FileHost { db, package: self.package, file: self.file };
        Some(self.syntax.body(self.file.text(db), &host, body_of(item)?))
    }
}

pub(crate) fn body_of(item: &ast::Item) -> Option<ast::Body> {
    match item.kind {
        ast::ItemKind::Function(function) => function.body,
        ast::ItemKind::Const { value, .. } | ast::ItemKind::Static { value, .. } => value,
        _ => None,
    }
}

pub(crate) fn relative(span: Span, base: u32) -> Span {
    Span::new(span.lo.saturating_sub(base), span.hi.saturating_sub(base))
}

pub(crate) fn relative_name(name: ast::Name, base: u32) -> Name {
    Name { symbol: name.symbol, span: relative(name.span, base) }
}

/// The text of `name = "text"`.
pub(crate) fn string_value(ast: &Ast, meta: &ast::Meta) -> Option<Symbol> {
    let ast::MetaKind::Value(value) = meta.kind else { return None };
    let ast::Lit::Str(text) = ast[value] else { return None };
    Some(text)
}

/// The item that the spans of `def` are relative to: `def` itself, unless it is a variant, lambda,
/// opaque type or anonymous constant. A `Site` may name either.
pub fn span_owner(def: DefId) -> DefId {
    use DefKind::{AnonConst, Block, Closure, Opaque, Variant};
    let is_item =
        |def: &DefId| !matches!(def.kind(), Variant | Closure | Opaque | AnonConst | Block);
    def.ancestors().find(is_item).unwrap_or(def)
}

/// The file of a site, and its tokens counted from the start of that file.
pub(crate) fn absolute(db: &dyn Db, site: Site) -> (&FileSource, Span) {
    let owner = span_owner(site.owner);
    let source = declaring_source(db, owner);
    let base = source.item(owner).map_or(0, |item| item.span.lo);
    (source, Span::new(site.span.lo + base, site.span.hi + base))
}

/// The bytes of a site. Any edit to the file changes the answer, so keep it out of checking queries.
pub fn locate(db: &dyn Db, site: Site) -> (File, TextRange) {
    let (source, span) = absolute(db, site);
    (source.file, source.syntax.tokens.range(span))
}

/// Where the name of `def` is written; for something with no name, the whole of it.
pub fn name_site(db: &dyn Db, def: DefId) -> Site {
    let span = match def.kind() {
        DefKind::Variant => crate::variant(db, def).1.name.span,
        DefKind::Opaque => crate::opaque(db, def).span,
        DefKind::Closure | DefKind::AnonConst => {
            let body = crate::body(db, def);
            body[if body.owner == def { body.value } else { body.closure_expr(def) }].span
        }
        _ => crate::item(db, span_owner(def)).name_span,
    };
    span.within(span_owner(def))
}

/// The doc comment of an item or variant, without its markers.
pub fn docs(db: &dyn Db, def: DefId) -> String {
    let source = declaring_source(db, def);
    let (syntax, text) = (&source.syntax, source.file.text(db));
    let Some(position) = source.positions.items.get(&def) else {
        return if def.parent().is_none() { syntax.inner_docs(text, 0) } else { String::new() };
    };
    let item = &syntax.ast[position.id];
    let outer =
        syntax.docs(text, position.variant(&syntax.ast).map_or(item.span, |each| each.span));
    let inner = match item.kind {
        ast::ItemKind::Module(Some(_)) => syntax.inner_docs(text, item.name.span.hi + 1),
        ast::ItemKind::Module(None) if module_file(db, def).is_some() => {
            let own = file_source(db, def);
            own.syntax.inner_docs(own.file.text(db), 0)
        }
        _ => String::new(),
    };
    if outer.is_empty() || inner.is_empty() {
        outer + &inner
    } else {
        format!("{outer}\n\n{inner}")
    }
}

/// The doc comment of a field of a struct or variant.
pub fn field_docs(db: &dyn Db, variant: DefId, field: usize) -> String {
    let source = declaring_source(db, variant);
    let (ast, position) = (&source.syntax.ast, source.positions.items[&variant]);
    let fields = match (position.variant(ast), ast[position.id].kind) {
        (Some(variant), _) => variant.fields,
        (_, ast::ItemKind::Struct(fields)) => fields,
        _ => return String::new(),
    };
    source.syntax.docs(source.file.text(db), ast[fields.fields][field].span)
}

/// The edit that adds `use path;` to `module`: a place and the text to insert there.
pub fn import_edit(db: &dyn Db, module: DefId, path: &str) -> (File, TextRange, String) {
    let source = file_source(db, module_outline(db, module).root);
    let (syntax, text) = (&source.syntax, source.file.text(db));
    let items = match source.item(module).map(|item| item.kind) {
        Some(ast::ItemKind::Module(Some(items))) => items,
        _ => syntax.items,
    };
    let first = syntax.ast[items].first().map_or(0, |&id| syntax.ast[id].span.lo);
    let is_outer_doc = |kind| kind == riddle_syntax::CommentKind::OuterDoc;
    let doc = syntax.tokens.comments_before(first).iter().find(|each| is_outer_doc(each.kind));
    let start = doc.map_or(syntax.tokens.ranges[first as usize], |doc| doc.range).start;
    let line = text[..start as usize].rsplit('\n').next().unwrap_or_default();
    let indent = if line.trim().is_empty() { line } else { "" };
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let gap = if syntax.tokens.kinds[first as usize] == TokenKind::Use { "" } else { newline };
    (source.file, TextRange::new(start, start), format!("use {path};{newline}{gap}{indent}"))
}
