//! Turns the syntax of one item into HIR: its declaration in one query, its body in another.

mod assign;
mod attrs;
mod control;
mod expr;
mod generics;
mod item;
mod pat;
mod path;
mod ty;

pub(crate) use attrs::check_file_attrs;
use cranelift_entity::PrimaryMap;
pub(crate) use generics::all_supertraits;
use riddle_base::memory::{fit, fitted};
use riddle_base::{Db, DefId, DefKind, Site, Span, Symbol, query, sym};
use riddle_diagnostics::Diagnostic;
use riddle_syntax::ast::{self, Ast};
use rustc_hash::FxHashMap;

use crate::outline::{ImportId, enclosing_scope};
use crate::resolve::{Chain, Found, Resolver, chain};
use crate::source::{relative, relative_name};
use crate::*;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct LoweredItem {
    pub item: Item,
    pub variant_positions: FxHashMap<DefId, usize>,
    pub findings: Findings,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct LoweredBody {
    pub body: Body,
    pub findings: Findings,
}

/// What lowering produces on the side.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    /// Also set by an error that was reported elsewhere, such as a failed import.
    pub has_errors: bool,
    pub anon_consts: Vec<Body>,
    /// Those of them that are generic arguments.
    pub const_arguments: FxHashMap<DefId, ConstArgument>,
    pub references: Vec<(Span, Res)>,
    pub used_imports: Vec<ImportId>,
    /// The methods and other members whose meaning depends on types.
    pub members: Vec<Member>,
    /// The names of the fields that are read, and of the variants that are built.
    pub parts: Vec<Symbol>,
}

/// A member's name, and the struct or enum that it is looked for in, where the text shows that.
pub(crate) type Member = (Option<DefId>, Symbol);

impl Findings {
    pub fn report(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in diagnostics {
            self.has_errors |= diagnostic.is_error();
            self.diagnostics.push(diagnostic);
        }
    }

    /// Records that the name at `span` stands for `found`.
    pub fn note(&mut self, span: Span, found: Found) {
        self.has_errors |= found.res == Res::Error;
        self.references.push((span, found.res));
        self.used_imports.extend(found.glob.into_iter().chain(found.import));
    }

    /// Records the steps of a path in `owner`, and reports the first that it may not take.
    pub fn follow(&mut self, db: &dyn Db, owner: DefId, segments: &[Name], steps: &[Found]) {
        let mut error = None;
        for (index, (name, &found)) in segments.iter().zip(steps).enumerate() {
            self.note(name.span, found);
            if found.rival.is_some() || index > 0 && !found.visibility.is_visible_from(owner) {
                error = error.or_else(|| path::forbidden(db, owner, *name, found));
            }
        }
        self.report(error);
    }
}

#[query]
pub(crate) fn lowered_item(db: &dyn Db, def: DefId) -> LoweredItem {
    let source = declaring_source(db, def);
    let Some(&position) = source.positions.items.get(&def) else { return item::root_module() };
    let mut lower = Lower::new(db, def, source, &source.syntax.ast[position.id]);
    let item = lower.item(position);
    let variant_positions = match &item.kind {
        ItemKind::Adt(adt) if adt.is_enum => {
            adt.variants.iter().map(|each| each.def).zip(0..).collect()
        }
        _ => FxHashMap::default(),
    };
    LoweredItem { item, variant_positions, findings: lower.findings }
}

#[query]
pub(crate) fn lowered_body(db: &dyn Db, def: DefId) -> LoweredBody {
    let source = declaring_source(db, def);
    let syntax = source.item(def).expect("a body belongs to an item");
    let parsed = source.body(db, syntax);
    let declared = lowered_item(db, def);
    let mut lower = Lower::new(db, def, source, syntax);
    lower.in_body = true;
    lower.enter_generics(def, &declared.item.generics);
    let params = lower.params();
    let value = match &parsed {
        Some(parsed) => {
            lower
                .findings
                .report(parsed.errors.iter().map(|error| error.to_diagnostic(source.file)));
            lower.findings.has_errors |= parsed.has_errors;
            lower.ast = &parsed.ast;
            lower.expr(parsed.expr)
        }
        None => lower.error_expr(declared.item.name_span),
    };
    let has_errors = lower.findings.has_errors || declared.findings.has_errors;
    fit(&mut lower.findings.references);
    LoweredBody { body: lower.body.finish(params, value, has_errors), findings: lower.findings }
}

/// The name of the anonymous constants in a body, which tells them from a declaration's.
pub(crate) fn in_body_name() -> Symbol {
    sym!("{constant}")
}

struct Lower<'a> {
    db: &'a dyn Db,
    owner: DefId,
    source: &'a FileSource,
    syntax: &'a ast::Item,
    /// The file's tree, or the body's while that is being lowered.
    ast: &'a Ast,
    resolver: Resolver<'a>,
    chain: &'a Chain,
    in_body: bool,
    /// The generic parameters in scope, and whether each is a constant.
    params: Vec<(ParamRef, bool)>,
    /// The impl, struct or enum whose type `Self` is.
    self_type: Option<DefId>,
    generics: Generics,
    impl_trait: ty::ImplTrait,
    opaques: Vec<Opaque>,
    body: BodyBuilder,
    /// The bodies around an anonymous constant, and the code for using a variable of theirs.
    outer_bodies: Vec<(BodyBuilder, u16)>,
    findings: Findings,
}

impl<'a> Lower<'a> {
    fn new(db: &'a dyn Db, owner: DefId, source: &'a FileSource, syntax: &'a ast::Item) -> Self {
        let mut lower = Self {
            db,
            owner,
            source,
            syntax,
            ast: &source.syntax.ast,
            resolver: Resolver::new(db),
            chain: chain(db, enclosing_scope(owner.parent().unwrap_or(owner))),
            in_body: false,
            params: Vec::new(),
            self_type: None,
            generics: Generics::default(),
            impl_trait: ty::ImplTrait::Forbidden,
            opaques: Vec::new(),
            body: BodyBuilder::new(owner),
            outer_bodies: Vec::new(),
            findings: Findings { has_errors: syntax.has_errors, ..Findings::default() },
        };
        if let Some(parent) = lower.container() {
            let outer = generics(db, parent);
            lower.enter_generics(parent, outer);
            lower.self_type = (parent.kind() == DefKind::Impl).then_some(parent);
            lower.generics.parent = Some(parent);
            lower.generics.parent_count = outer.count() as u32;
        }
        lower
    }

    /// The trait or impl that the item belongs to.
    fn container(&self) -> Option<DefId> {
        self.owner.parent().filter(|parent| matches!(parent.kind(), DefKind::Trait | DefKind::Impl))
    }

    /// The struct or enum whose impl holds the item.
    fn own_adt(&self) -> Option<DefId> {
        let block = self.container().filter(|container| container.kind() == DefKind::Impl)?;
        impl_data(self.db, block).self_type.adt()
    }

    fn in_std(&self) -> bool {
        self.owner.package_root() == std_root()
    }

    fn span(&self, span: Span) -> Span {
        relative(span, self.syntax.span.lo)
    }

    fn name(&self, name: ast::Name) -> Name {
        relative_name(name, self.syntax.span.lo)
    }

    /// The site of a span that is already relative.
    fn site(&self, span: Span) -> Site {
        span.within(self.owner)
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.findings.report([diagnostic]);
    }

    fn error(&mut self, code: u16, span: Span, message: impl Into<String>, label: &str) {
        self.report(Diagnostic::error(code, message).primary(self.site(span), label));
    }

    fn add_expr(&mut self, kind: ExprKind, span: Span) -> ExprId {
        self.body.exprs.push(Expr { kind, span })
    }

    fn error_expr(&mut self, span: Span) -> ExprId {
        self.findings.has_errors = true;
        self.add_expr(ExprKind::Error, span)
    }

    fn add_pat(&mut self, kind: PatKind, span: Span) -> PatId {
        self.body.pats.push(Pat { kind, span })
    }
}

/// A body under construction, and the variables and loops that are in scope.
struct BodyBuilder {
    owner: DefId,
    exprs: PrimaryMap<ExprId, Expr>,
    pats: PrimaryMap<PatId, Pat>,
    bindings: PrimaryMap<BindingId, Binding>,
    closures: Vec<ExprId>,
    closure: Option<DefId>,
    /// The innermost variable of each name.
    visible: FxHashMap<Symbol, BindingId>,
    /// Each variable in scope, with the one that it hides.
    declared: Vec<(Symbol, Option<BindingId>)>,
    /// For each open block with items, how many variables were made before it.
    item_blocks: Vec<u32>,
    targets: Vec<control::Target>,
    const_block: Option<control::ConstBlock>,
}

impl BodyBuilder {
    fn new(owner: DefId) -> Self {
        Self {
            owner,
            exprs: PrimaryMap::new(),
            pats: PrimaryMap::new(),
            bindings: PrimaryMap::new(),
            closures: Vec::new(),
            closure: None,
            visible: FxHashMap::default(),
            declared: Vec::new(),
            item_blocks: Vec::new(),
            targets: Vec::new(),
            const_block: None,
        }
    }

    fn declare(&mut self, binding: BindingId) {
        let name = self.bindings[binding].name;
        self.declared.push((name, self.visible.insert(name, binding)));
    }

    /// Ends the scope of every variable but the first `depth`.
    fn leave(&mut self, depth: usize) {
        for (name, hidden) in self.declared.drain(depth..).rev() {
            match hidden {
                Some(binding) => self.visible.insert(name, binding),
                None => self.visible.remove(&name),
            };
        }
    }

    fn finish(self, params: Vec<PatId>, value: ExprId, has_errors: bool) -> Body {
        let Self { owner, exprs, pats, bindings, closures, .. } = self;
        let (exprs, pats, bindings) = (fitted(exprs), fitted(pats), fitted(bindings));
        Body { owner, exprs, pats, bindings, params, value, closures, has_errors }
    }
}
