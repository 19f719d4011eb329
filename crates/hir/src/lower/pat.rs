//! Lowers patterns and declares their variables.

use indexmap::IndexMap;
use riddle_base::{DefKind, Span, Symbol};
use riddle_diagnostics::Diagnostic;
use riddle_syntax::ast::{self, List};
use rustc_hash::FxBuildHasher;

use super::Lower;
use super::path::Role;
use crate::outline::Namespace;
use crate::*;

/// The variables of one pattern, or of one list of parameters.
#[derive(Default)]
struct Variables {
    /// Those that the current alternative binds, and where.
    bound: IndexMap<Symbol, (BindingId, Span), FxBuildHasher>,
    /// Those of earlier alternatives, which a later one binds again.
    shared: IndexMap<Symbol, BindingId, FxBuildHasher>,
    /// Capitalised names, which are most likely variants and so are exempt from the checks.
    doubtful: Vec<BindingId>,
}

impl Lower<'_> {
    /// The patterns of the function's parameters.
    pub(super) fn params(&mut self) -> Vec<PatId> {
        let ast::ItemKind::Function(function) = self.syntax.kind else { return Vec::new() };
        let ast = self.ast;
        let mut params = self.declare_pats(ast[function.params].iter().map(|param| param.pat));
        if let Some(receiver) = function.receiver {
            let name = self.name(receiver.name);
            let binding = self.new_binding(name, receiver.mutable && !receiver.by_reference);
            self.body.declare(binding);
            params
                .insert(0, self.add_pat(PatKind::Binding { binding, subpattern: None }, name.span));
        }
        params
    }

    /// Lowers a pattern and brings its variables into scope.
    pub(super) fn declare_pat(&mut self, id: ast::PatId) -> PatId {
        // Most patterns are one name, which cannot clash with another.
        if let ast::PatKind::Binding { mutable, name, sub: None } = self.ast[id].kind
            && !is_capitalised(name.symbol)
            && (mutable || self.constant_named(name).is_none())
        {
            let binding = self.new_binding(self.name(name), mutable);
            self.body.declare(binding);
            return self.add_pat(
                PatKind::Binding { binding, subpattern: None },
                self.span(self.ast[id].span),
            );
        }
        let mut variables = Variables::default();
        let pat = self.pat(id, &mut variables);
        self.declare_all(variables);
        pat
    }

    pub(super) fn declare_pats(&mut self, ids: impl Iterator<Item = ast::PatId>) -> Vec<PatId> {
        let mut variables = Variables::default();
        let pats = ids.map(|id| self.pat(id, &mut variables)).collect();
        self.declare_all(variables);
        pats
    }

    fn declare_all(&mut self, variables: Variables) {
        let bound = variables.bound.into_values().map(|(binding, _)| binding);
        bound.chain(variables.doubtful).for_each(|binding| self.body.declare(binding));
    }

    fn new_binding(&mut self, Name { symbol: name, span }: Name, is_mut: bool) -> BindingId {
        let is_synthetic = self.syntax.derived || name.as_str().starts_with('$');
        let closure = self.body.closure;
        self.body.bindings.push(Binding {
            name,
            span,
            is_mut,
            is_synthetic,
            is_shorthand: false,
            closure,
        })
    }

    /// A variable for a desugaring: the pattern that binds it, and an expression that reads it.
    pub(super) fn temporary(
        &mut self,
        symbol: Symbol,
        is_mut: bool,
        span: Span,
    ) -> (PatId, ExprId) {
        let binding = self.new_binding(Name { symbol, span }, is_mut);
        let pat = self.add_pat(PatKind::Binding { binding, subpattern: None }, span);
        (pat, self.add_expr(ExprKind::Local(binding), span))
    }

    fn pat(&mut self, id: ast::PatId, variables: &mut Variables) -> PatId {
        use ast::PatKind as Written;
        let (ast, span) = (self.ast, self.span(self.ast[id].span));
        let kind = match ast[id].kind {
            Written::Paren(inner) => return self.pat(inner, variables),
            Written::Wild | Written::Rest => PatKind::Wild,
            Written::Binding { mutable: false, name, sub: None } => {
                self.lone_name_pat(name, variables)
            }
            Written::Binding { mutable, name, sub } => {
                let binding = self.bind(name, mutable, variables);
                let sub = sub.filter(|&sub| ast[sub].kind != Written::Rest);
                PatKind::Binding { binding, subpattern: sub.map(|sub| self.pat(sub, variables)) }
            }
            Written::Lit(value) => PatKind::Literal(self.expr(value)),
            Written::Range { start, end, inclusive } => {
                let [start, end] = [start, end].map(|end| end.map(|end| self.range_end(end)));
                PatKind::Range { start, end, inclusive }
            }
            Written::Path(path) => PatKind::Path(self.path(path, Role::Pattern)),
            Written::TupleStruct(path, elements) => PatKind::TupleStruct(
                self.pattern_path(path, Role::Pattern),
                self.pat_list(elements, variables),
            ),
            Written::Struct { path, fields, rest } => {
                let path = self.pattern_path(path, Role::StructPattern);
                let fields =
                    ast[fields].iter().map(|field| self.field_pat(field, variables)).collect();
                PatKind::Struct { path, fields, has_rest: rest }
            }
            Written::Tuple(elements) => PatKind::Tuple(self.pat_list(elements, variables)),
            Written::Slice(elements) => self.slice_pat(elements, variables),
            Written::Reference { mutable, pat } => {
                PatKind::Ref(Mutability::from_mutable(mutable), self.pat(pat, variables))
            }
            Written::Or(alternatives) => self.or_pat(alternatives, variables),
            Written::Error => {
                self.findings.has_errors = true;
                PatKind::Error
            }
        };
        self.add_pat(kind, span)
    }

    fn range_end(&mut self, id: ast::ExprId) -> ExprId {
        let end = self.expr(id);
        if let Expr { kind: ExprKind::Local(binding), span } = self.body.exprs[end] {
            let message = format!("`{}` is not a constant", self.body.bindings[binding].name);
            self.error(
                60,
                span,
                message,
                "the ends of a range pattern must be known at compile time",
            );
            self.body.exprs[end].kind = ExprKind::Error;
        }
        end
    }

    fn field_pat(&mut self, field: &ast::FieldPat, variables: &mut Variables) -> (Name, PatId) {
        self.findings.parts.push(field.name.symbol);
        let pat = self.pat(field.pat, variables);
        if let PatKind::Binding { binding, .. } = self.body.pats[pat].kind {
            self.body.bindings[binding].is_shorthand |= field.shorthand;
        }
        (self.name(field.name), pat)
    }

    /// The item in scope that a lone name in a pattern compares with, rather than hides.
    fn constant_named(&mut self, name: ast::Name) -> Option<crate::resolve::Found> {
        let found = self.resolver.lexical(self.chain, name.symbol, Namespace::Value)?;
        let compares = match found.res {
            Res::Def(def) if def.kind() == DefKind::Static => is_capitalised(name.symbol),
            Res::Def(def) => def.kind() != DefKind::Function,
            _ => is_capitalised(name.symbol),
        };
        compares.then_some(found)
    }

    fn lone_name_pat(&mut self, written: ast::Name, variables: &mut Variables) -> PatKind {
        let name = self.name(written);
        let param =
            self.parameter(name.symbol, Namespace::Value).map(crate::resolve::Found::public);
        if let Some(found) = param.or_else(|| self.constant_named(written)) {
            self.findings.follow(self.db, self.owner, &[name], &[found]);
            if !Role::Pattern.accepts(found.res) {
                self.wrong_kind(name, found.res, Role::Pattern);
                return PatKind::Error;
            }
            let kind = PathKind::Bare { name: name.symbol, fallback: Some(found.res) };
            return PatKind::Path(Path { kind, args: None, span: name.span });
        }
        if !is_capitalised(name.symbol) {
            return PatKind::Binding {
                binding: self.bind(written, false, variables),
                subpattern: None,
            };
        }
        let binding = self.new_binding(name, false);
        variables.doubtful.push(binding);
        PatKind::VariantOrBinding(binding)
    }

    /// The path of a tuple or struct pattern, where one name may be a variant that is not in scope.
    fn pattern_path(&mut self, id: ast::PathId, role: Role) -> Path {
        let Some(name) =
            self.lone_name(id).filter(|name| name.symbol != "Self" && !name.is_missing())
        else {
            return self.path(id, role);
        };
        let name = self.name(name);
        let namespace = if role == Role::Pattern { Namespace::Value } else { Namespace::Type };
        let mut lookup = |namespace| {
            self.resolver
                .lexical(self.chain, name.symbol, namespace)
                .filter(|found| role.accepts(found.res))
        };
        // A struct of the wrong shape is better reported as that than as unknown.
        let found = lookup(namespace).or_else(|| lookup(Namespace::Type));
        self.findings.follow(self.db, self.owner, &[name], found.as_slice());
        let kind = PathKind::Bare { name: name.symbol, fallback: found.map(|found| found.res) };
        Path { kind, args: None, span: name.span }
    }

    fn bind(&mut self, name: ast::Name, is_mut: bool, variables: &mut Variables) -> BindingId {
        let name = self.name(name);
        if let Some(&(_, first)) = variables.bound.get(&name.symbol) {
            let error = Diagnostic::error(58, format!("`{}` is bound twice", name.symbol))
                .primary(self.site(name.span), "bound again here")
                .secondary(self.site(first), "first bound here");
            self.report(error);
            return self.new_binding(name, is_mut);
        }
        let binding = variables
            .shared
            .get(&name.symbol)
            .copied()
            .unwrap_or_else(|| self.new_binding(name, is_mut));
        if self.body.bindings[binding].is_mut != is_mut {
            let message = format!("`{}` is `mut` in only some alternatives", name.symbol);
            self.error(10, name.span, message, "");
        }
        variables.bound.insert(name.symbol, (binding, name.span));
        binding
    }

    fn pat_list(&mut self, list: List<ast::PatId>, variables: &mut Variables) -> PatList {
        let ast = self.ast;
        let mut lowered = PatList { pats: Vec::with_capacity(list.len()), rest: None };
        for &id in &ast[list] {
            match ast[id].kind {
                ast::PatKind::Rest => lowered.rest = Some(lowered.pats.len() as u32),
                _ => lowered.pats.push(self.pat(id, variables)),
            }
        }
        lowered
    }

    fn slice_pat(&mut self, list: List<ast::PatId>, variables: &mut Variables) -> PatKind {
        let ast = self.ast;
        let is_rest = |&id: &ast::PatId| match ast[id].kind {
            ast::PatKind::Binding { sub: Some(sub), .. } => ast[sub].kind == ast::PatKind::Rest,
            kind => kind == ast::PatKind::Rest,
        };
        let mut prefix: Vec<_> = ast[list].iter().map(|&id| self.pat(id, variables)).collect();
        let Some(position) = ast[list].iter().position(is_rest) else {
            return PatKind::Slice { prefix, rest: None, suffix: Vec::new() };
        };
        let suffix = prefix.split_off(position + 1);
        PatKind::Slice { rest: prefix.pop(), prefix, suffix }
    }

    fn or_pat(&mut self, list: List<ast::PatId>, variables: &mut Variables) -> PatKind {
        let (ast, before) = (self.ast, variables.bound.len());
        let mut alternatives = Vec::with_capacity(list.len());
        let mut all = IndexMap::<_, _, FxBuildHasher>::default();
        for &id in &ast[list] {
            let pat = self.pat(id, variables);
            let own = variables.bound.split_off(before);
            for (&name, &(binding, span)) in &own {
                variables.shared.insert(name, binding);
                all.entry(name).or_insert((binding, span));
            }
            alternatives.push((pat, own));
        }
        for (name, &(_, span)) in &all {
            if let Some(&(lacking, _)) =
                alternatives.iter().find(|(_, own)| !own.contains_key(name))
            {
                let error =
                    Diagnostic::error(10, format!("`{name}` is not bound in every alternative"))
                        .primary(
                            self.site(self.body.pats[lacking].span),
                            format!("this does not bind `{name}`"),
                        )
                        .secondary(self.site(span), "bound here");
                self.report(error);
            }
        }
        variables.bound.extend(all);
        PatKind::Or(alternatives.into_iter().map(|(pat, _)| pat).collect())
    }
}

fn is_capitalised(name: Symbol) -> bool {
    name.as_str().starts_with(char::is_uppercase)
}
