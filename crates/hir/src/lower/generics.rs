//! Lowers generic parameters, `where` clauses and supertraits.

use riddle_base::{Db, DefId, DefKind, query, sym};
use riddle_diagnostics::Diagnostic;
use riddle_syntax::ast::{self, Ast, List};

use super::Lower;
use super::path::Role;
use super::ty::named_type;
use crate::outline::{Namespace, SimplePath, enclosing_scope};
use crate::resolve::Resolver;
use crate::*;

/// The bounds that a trait puts on `Self`, after its name or in its `where` clause.
fn supertrait_bounds<'a>(
    ast: &'a Ast,
    item: &ast::Item,
) -> impl Iterator<Item = List<ast::Bound>> + use<'a> {
    let header = match item.kind {
        ast::ItemKind::Trait { supertraits, .. } => supertraits,
        _ => List::EMPTY,
    };
    let on_self = ast[item.generics.predicates].iter().filter(|each| is_self(ast, each.ty));
    std::iter::once(header).chain(on_self.map(|each| each.bounds))
}

fn is_self(ast: &Ast, ty: ast::TypeId) -> bool {
    let ast::TypeKind::Path(path) = ast[ty].kind else { return false };
    matches!(&ast[ast[path].segments], [only] if only.name.symbol == "Self")
}

/// Found without lowering the trait, so that lowering can look for cycles.
#[query]
fn direct_supertraits(db: &dyn Db, def: DefId) -> Vec<DefId> {
    let source = declaring_source(db, def);
    let ast = &source.syntax.ast;
    let bounds = source.item(def).into_iter().flat_map(|item| supertrait_bounds(ast, item));
    let resolve = |bound: &ast::Bound| {
        let path = SimplePath::from_ast(ast, bound.path, 0)?;
        match Resolver::new(db).simple(enclosing_scope(def), &path, Namespace::Type)? {
            Res::Def(found) if found.kind() == DefKind::Trait => Some(found),
            _ => None,
        }
    };
    bounds.flat_map(|list| &ast[list]).filter_map(resolve).collect()
}

/// Every trait above `def`, the nearest first. It is among them only on a cycle.
pub(crate) fn all_supertraits(
    db: &dyn Db,
    def: DefId,
) -> indexmap::IndexSet<DefId, rustc_hash::FxBuildHasher> {
    let mut found: indexmap::IndexSet<_, _> = direct_supertraits(db, def).iter().copied().collect();
    let mut next = 0;
    while let Some(&above) = found.get_index(next) {
        found.extend(direct_supertraits(db, above));
        next += 1;
    }
    found
}

impl Lower<'_> {
    /// Brings the parameters that `owner` declares into scope.
    pub(super) fn enter_generics(&mut self, owner: DefId, generics: &Generics) {
        for (index, param) in (generics.parent_count..).zip(&generics.params) {
            let is_const = matches!(param.kind, GenericParamKind::Const(_));
            self.params.push((ParamRef { owner, index, name: param.name.symbol }, is_const));
        }
    }

    pub(super) fn add_param(&mut self, name: Name, kind: GenericParamKind) -> ParamRef {
        let param =
            ParamRef { owner: self.owner, index: self.generics.count() as u32, name: name.symbol };
        self.params.push((param, matches!(kind, GenericParamKind::Const(_))));
        self.generics.params.push(GenericParam { name, kind, default: None });
        param
    }

    /// Declares the item's parameters. Each one's default sees only those before it.
    pub(super) fn declare_generics(&mut self) {
        let ast = self.ast;
        if self.owner.kind() == DefKind::Trait {
            let span = self.span(self.syntax.name.span);
            self.add_param(Name { symbol: sym!("Self"), span }, GenericParamKind::TraitSelf);
        }
        for (position, written) in ast[self.syntax.generics.params].iter().enumerate() {
            let name = self.name(written.name);
            let (kind, default) = match written.kind {
                ast::GenericParamKind::Type { default, .. } => {
                    (GenericParamKind::Type, default.map(|ty| GenericArg::Type(self.ty(ty))))
                }
                ast::GenericParamKind::Const { ty, default } => {
                    let default = default.map(|value| GenericArg::Const(self.const_arg(value, 60)));
                    let place = ConstArgument { of: Some(self.owner), position };
                    default.iter().for_each(|default| self.note_argument(default, place));
                    (GenericParamKind::Const(self.ty(ty)), default)
                }
            };
            // A method's parameter may hide its impl's.
            if let Some(first) =
                self.generics.params.iter().find(|each| each.name.symbol == name.symbol)
            {
                let error = Diagnostic::error(
                    64,
                    format!("the parameter `{}` is declared twice", name.symbol),
                )
                .primary(self.site(name.span), "declared again here")
                .secondary(self.site(first.name.span), "first declared here");
                self.report(error);
            }
            self.add_param(name, kind);
            if let Some(added) = self.generics.params.last_mut() {
                added.default = default;
            }
        }
    }

    /// Lowers the bounds in the parameter list and the `where` clause.
    pub(super) fn predicates(&mut self) {
        let (ast, written) = (self.ast, self.syntax.generics);
        let first = self.params.len() - written.params.len();
        for (index, param) in ast[written.params].iter().enumerate() {
            if let ast::GenericParamKind::Type { bounds, .. } = param.kind
                && !bounds.is_empty()
            {
                let ty = named_type(
                    Res::Param(self.params[first + index].0),
                    self.span(param.name.span),
                );
                let bounds = self.bounds(bounds, Role::Bound);
                self.generics.predicates.push(Predicate { ty, bounds });
            }
        }
        for predicate in &ast[written.predicates] {
            if self.owner.kind() != DefKind::Trait || !is_self(ast, predicate.ty) {
                let (ty, bounds) =
                    (self.ty(predicate.ty), self.bounds(predicate.bounds, Role::Bound));
                self.generics.predicates.push(Predicate { ty, bounds });
            }
        }
    }

    pub(super) fn supertraits(&mut self) -> Vec<Bound> {
        let (db, owner) = (self.db, self.owner);
        let lists = supertrait_bounds(self.ast, self.syntax);
        let mut bounds: Vec<_> =
            lists.flat_map(|list| self.bounds(list, Role::Supertrait)).collect();
        bounds.retain(|bound| {
            let above = all_supertraits(db, bound.trait_def);
            if !above.contains(&owner) {
                return true;
            }
            self.findings.has_errors = true;
            // Of the traits on a cycle, the first by name reports it.
            let mut cycle =
                above.iter().filter(|&&each| all_supertraits(db, each).contains(&owner));
            if cycle.all(|each| each.name() >= owner.name()) {
                let message = format!("`{}` is its own supertrait", owner.name());
                self.error(44, bound.span, message, "this leads back to it");
            }
            false
        });
        bounds
    }
}
