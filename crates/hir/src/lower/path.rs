//! Resolves paths in types, bounds, expressions and patterns.

use riddle_base::{Db, DefId, DefKind, Span, Symbol, sym};
use riddle_diagnostics::Diagnostic;
use riddle_syntax::ast;

use super::Lower;
use super::generics::all_supertraits;
use crate::outline::{Namespace, Root, SimplePath, scope};
use crate::resolve::{Found, Steps, Unresolved, primitive};
use crate::*;

/// What a path is written as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Type,
    Value,
    StructLiteral,
    StructPattern,
    /// A constant, unit or tuple pattern.
    Pattern,
    Bound,
    Supertrait,
    ImplementedTrait,
    DynTrait,
}

impl Role {
    fn namespace(self) -> Namespace {
        if matches!(self, Role::Value | Role::Pattern) { Namespace::Value } else { Namespace::Type }
    }

    fn noun(self) -> &'static str {
        match self {
            Role::Type => "type",
            Role::Value => "value",
            Role::StructLiteral | Role::StructPattern => "struct or variant",
            Role::Pattern => "variant, struct or constant",
            Role::Bound | Role::Supertrait | Role::ImplementedTrait | Role::DynTrait => "trait",
        }
    }

    /// The codes for a name that is unknown, and for one of the wrong kind.
    fn codes(self) -> (u16, u16) {
        match self {
            Role::Type => (34, 34),
            Role::Value | Role::Bound => (50, 50),
            Role::StructLiteral => (9, 9),
            Role::StructPattern | Role::Pattern => (50, 38),
            Role::Supertrait => (44, 44),
            Role::ImplementedTrait => (23, 23),
            Role::DynTrait => (34, 47),
        }
    }

    pub(super) fn accepts(self, res: Res) -> bool {
        use DefKind::{Const, Enum, Function, Static, Struct, Trait, TypeAlias, Variant};
        let kind = if let Res::Def(def) = res { Some(def.kind()) } else { None };
        let is_self = matches!(res, Res::SelfType(_));
        match self {
            _ if res == Res::Error => true,
            Role::Type => matches!(kind, None | Some(Struct | Enum | TypeAlias)),
            Role::Value => {
                matches!(kind, None | Some(Struct | Variant | Function | Const | Static))
            }
            Role::StructLiteral | Role::StructPattern => {
                is_self || matches!(kind, Some(Struct | Variant | TypeAlias))
            }
            Role::Pattern => is_self || matches!(kind, Some(Struct | Variant | Const)),
            _ => kind == Some(Trait),
        }
    }
}

/// The error for a name that is private or ambiguous.
pub(super) fn forbidden(db: &dyn Db, owner: DefId, name: Name, found: Found) -> Option<Diagnostic> {
    let Res::Def(def) = found.res else { return None };
    let (site, name) = (name.span.within(owner), name.symbol);
    // Asking for the other item's HIR could form a cycle, so this reads its syntax.
    let declared = |def: DefId| {
        let source = declaring_source(db, def);
        let span = source.positions.items.get(&def).map(|each| each.name_span(&source.syntax.ast));
        span.unwrap_or_default().within(span_owner(def))
    };
    if let Some(rival) = found.rival {
        let error = Diagnostic::error(50, format!("`{name}` is ambiguous"))
            .primary(site, "two glob imports bring in this name")
            .note_at(declared(def), "it could be this")
            .note_at(declared(rival), "or this");
        return Some(error.help("import the one that you mean by name"));
    }
    let error = Diagnostic::error(50, format!("`{name}` is private"))
        .primary(site, "not visible from here");
    Some(match found.glob.or(found.import) {
        Some(id) => {
            let import = &scope(db, id.scope).imports[id.index as usize];
            error.note_at(import.span.within(import.item), "this import is not `pub`")
        }
        None => error.note_at(declared(def), format!("it is {} without `pub`", describe(def))),
    })
}

impl Lower<'_> {
    /// The variable that `name` stands for, unless an item of an inner block hides it.
    pub(super) fn local(&mut self, name: Symbol) -> Option<BindingId> {
        let binding = *self.body.visible.get(&name)?;
        let inner = self.body.item_blocks.iter().rev().take_while(|&&made| made > binding.as_u32());
        let mut blocks = self.chain.scopes.iter().take(inner.count());
        let is_hidden =
            blocks.any(|block| self.resolver.in_scope(block, name, Namespace::Value).is_some());
        (!is_hidden).then_some(binding)
    }

    /// The generic parameter, or `Self`, that `name` stands for.
    pub(super) fn parameter(&self, name: Symbol, namespace: Namespace) -> Option<Res> {
        let wants_const = namespace == Namespace::Value;
        let mut params = self.params.iter().rev();
        match params.find(|&&(param, is_const)| param.name == name && is_const == wants_const) {
            Some(&(param, _)) => Some(Res::Param(param)),
            None => self.self_type.filter(|_| name == sym!("Self")).map(Res::SelfType),
        }
    }

    /// The only name of a path with no root and no arguments.
    pub(super) fn lone_name(&self, path: ast::PathId) -> Option<ast::Name> {
        match (self.ast[path].root, &self.ast[self.ast[path].segments]) {
            (ast::PathRoot::Plain, [ast::Segment { name, args: None }]) => Some(*name),
            _ => None,
        }
    }

    pub(super) fn path(&mut self, id: ast::PathId, role: Role) -> Path {
        let ast = self.ast;
        let (segments, span) = (&ast[ast[id].segments], self.span(ast[id].span));
        let resolved = match ast[id].root {
            ast::PathRoot::Qualified { ty, as_trait } => {
                self.qualified(ty, as_trait, segments, role, span)
            }
            _ => self.unqualified(id, role, span),
        };
        if let (Some(path), Role::Value | Role::StructLiteral) = (&resolved, role) {
            self.note_built(path);
        }
        resolved.unwrap_or_else(|| {
            self.findings.has_errors = true;
            // The arguments may hold errors of their own, and they count as uses.
            segments.iter().for_each(|segment| drop(self.generic_args(None, segment.args)));
            Path::resolved(Res::Error, span)
        })
    }

    fn note_built(&mut self, path: &Path) {
        self.findings.parts.extend(match (&path.kind, path.res()) {
            (_, Some(Res::Def(def))) if def.kind() == DefKind::Variant => Some(def.name()),
            (PathKind::Relative { name, .. }, _) => Some(name.symbol),
            _ => None,
        });
    }

    fn steps(&mut self, path: &SimplePath, role: Role) -> Steps {
        let Some(first) = path.segments.first() else { return Steps::new() };
        let is_alone = path.segments.len() == 1;
        if path.root != Root::Lexical {
            return self.resolver.walk(self.chain, path.root, &path.segments, role.namespace());
        }
        if let Some(res) =
            self.parameter(first.symbol, if is_alone { role.namespace() } else { Namespace::Type })
        {
            return Steps::from_iter([Found::public(res)]);
        }
        let mut steps = self.resolver.walk(self.chain, path.root, &path.segments, role.namespace());
        // `str` is still a type where `std::str` has been imported.
        if let [Found { res: Res::Def(def), .. }] = steps[..]
            && def.kind() == DefKind::Module
            && let Some(found) = primitive(first.symbol)
        {
            steps[0] = Found { res: found.res, ..steps[0] };
        }
        steps
    }

    fn unqualified(&mut self, id: ast::PathId, role: Role, span: Span) -> Option<Path> {
        let ast = self.ast;
        let segments = &ast[ast[id].segments];
        let simple =
            SimplePath::from_ast(ast, id, self.syntax.span.lo).filter(|_| !segments.is_empty())?;
        let names = &simple.segments;
        let steps = self.steps(&simple, role);
        self.findings.follow(self.db, self.owner, names, &steps);
        let (known, rest) = segments.split_at(steps.len());
        let Some(res) = steps.last().map(|found| found.res) else {
            return self.unresolved(names[0], None, role, rest.len() == 1);
        };
        let kind = if let Res::Def(def) = res { Some(def.kind()) } else { None };
        let last = names[known.len() - 1];
        match (res, rest) {
            (Res::Error, _) => None,
            (_, [_, ..]) if kind == Some(DefKind::Module) => {
                self.unresolved(names[known.len()], Some(res), role, rest.len() == 1)
            }
            (Res::Def(def), [_, ..]) if def.kind() == DefKind::Trait => {
                let args = self.generic_args(Some(def), known[known.len() - 1].args);
                self.trait_member(def, None, args, rest, role, span)
            }
            (_, []) if !role.accepts(res) => self.wrong_kind(last, res, role),
            (_, [_, ..]) if !Role::Type.accepts(res) => self.wrong_kind(last, res, Role::Type),
            _ => {
                let head_span = if rest.is_empty() {
                    span
                } else {
                    self.span_through(span, &known[known.len() - 1])
                };
                let head = self.resolved(res, known, head_span);
                self.extend(head, rest, role, span)
            }
        }
    }

    /// The start of `span`, up to the end of `segment`.
    fn span_through(&self, span: Span, segment: &ast::Segment) -> Span {
        let end = segment.args.map_or(segment.name.span, |args| self.ast[args].span);
        Span::new(span.lo, self.span(end).hi.clamp(span.lo, span.hi))
    }

    fn resolved(&mut self, res: Res, segments: &[ast::Segment], span: Span) -> Path {
        let mut with_args = segments.iter().rev().map(|segment| segment.args);
        let (own, mut parent) = (with_args.next().flatten(), None);
        if matches!(res, Res::Def(def) if def.kind() == DefKind::Variant) {
            parent = with_args.next().flatten();
        }
        if let Some(stray) = with_args.flatten().next() {
            self.error(32, self.span(self.ast[stray].span), "a module takes no type arguments", "");
        }
        let of = if let Res::Def(def) = res { Some(span_owner(def)) } else { None };
        let kind =
            PathKind::Resolved { res, self_type: None, parent_args: self.generic_args(of, parent) };
        Path { kind, args: self.generic_args(of, own), span }
    }

    /// `head`, which names a type unless `rest` is empty, followed by `rest`.
    fn extend(
        &mut self,
        head: Path,
        rest: &[ast::Segment],
        role: Role,
        span: Span,
    ) -> Option<Path> {
        if rest.is_empty() {
            return Some(head);
        }
        self.relative(TypeRef { span: head.span, kind: TypeKind::Path(head) }, rest, role, span)
    }

    fn relative(
        &mut self,
        base: TypeRef,
        segments: &[ast::Segment],
        role: Role,
        span: Span,
    ) -> Option<Path> {
        let (segment, rest) = segments.split_first()?;
        let name = self.name(segment.name);
        if role.noun() == "trait" {
            return self.unresolved(name, Some(Res::Error), role, true);
        }
        if segment.name.is_missing() || base.kind == TypeKind::Error {
            return None;
        }
        let is_self = matches!(base.res(), Some(Res::SelfType(_)));
        let adt = if is_self { self.own_adt() } else { base.adt() };
        self.findings.members.push((adt, name.symbol));
        let kind = PathKind::Relative { base: Box::new(base), name };
        let own_span = if rest.is_empty() { span } else { self.span_through(span, segment) };
        let head = Path { kind, args: self.generic_args(None, segment.args), span: own_span };
        self.extend(head, rest, role, span)
    }

    fn qualified(
        &mut self,
        ty: ast::TypeId,
        as_trait: Option<ast::PathId>,
        segments: &[ast::Segment],
        role: Role,
        span: Span,
    ) -> Option<Path> {
        let ty = self.without_impl_trait(|lower| lower.ty(ty));
        let Some(as_trait) = as_trait else { return self.relative(ty, segments, role, span) };
        let trait_path = self.path(as_trait, Role::Bound);
        let Some(Res::Def(def)) = trait_path.res() else { return None };
        self.trait_member(def, Some(Box::new(ty)), trait_path.args, segments, role, span)
    }

    /// `Trait::member` or `<T as Trait>::member`, and what follows it.
    fn trait_member(
        &mut self,
        trait_def: DefId,
        self_type: Option<Box<TypeRef>>,
        parent_args: Option<Box<GenericArgs>>,
        segments: &[ast::Segment],
        role: Role,
        span: Span,
    ) -> Option<Path> {
        let (db, (segment, rest)) = (self.db, segments.split_first()?);
        let name = self.name(segment.name);
        let wanted = if rest.is_empty() { role } else { Role::Type };
        let wants_type = wanted.namespace() == Namespace::Type;
        let find = |holder| {
            let mut members = members(db, holder).iter().copied();
            members.find(|each| {
                each.name() == name.symbol && (each.kind() == DefKind::TypeAlias) == wants_type
            })
        };
        let Some(def) =
            find(trait_def).or_else(|| all_supertraits(db, trait_def).into_iter().find_map(find))
        else {
            return self.unresolved(name, Some(Res::Def(trait_def)), wanted, true);
        };
        let res = Res::Def(def);
        self.findings.note(name.span, Found::public(res));
        if !wanted.accepts(res) {
            return self.wrong_kind(name, res, wanted);
        }
        if wants_type && self_type.is_none() {
            let error =
                Diagnostic::error(34, format!("`{}` needs a type to belong to", name.symbol))
                    .primary(self.site(span), "each implementor has its own")
                    .help(format!("write `<Type as {}>::{}`", trait_def.name(), name.symbol));
            self.report(error);
            return None;
        }
        let kind = PathKind::Resolved { res, self_type, parent_args };
        let own_span = if rest.is_empty() { span } else { self.span_through(span, segment) };
        let head = Path { kind, args: self.generic_args(Some(def), segment.args), span: own_span };
        self.extend(head, rest, role, span)
    }

    fn unresolved(
        &mut self,
        name: Name,
        previous: Option<Res>,
        role: Role,
        is_last: bool,
    ) -> Option<Path> {
        let namespace = if is_last { role.namespace() } else { Namespace::Type };
        let is_variable = previous.is_none() && namespace == Namespace::Value;
        if is_variable && let Some(error) = self.misplaced_value(name) {
            self.report(error);
            return None;
        }
        let params = self
            .params
            .iter()
            .filter(|&&(_, is_const)| previous.is_none() && is_const == is_variable);
        let mut nearby: Vec<_> = params.map(|(param, _)| param.name).collect();
        nearby.extend(self.body.visible.keys().filter(|_| is_variable));
        let (db, chain, owner) = (self.db, self.chain, self.owner);
        let unresolved =
            Unresolved { db, chain, owner, name, previous, namespaces: &[namespace], nearby };
        if previous == Some(Res::Error) {
            self.error(role.codes().1, name.span, "expected a trait, found a member of a type", "");
        } else if !unresolved.is_excused() {
            let (code, noun) =
                if is_last { (role.codes().0, role.noun()) } else { (50, "module or type") };
            self.report(unresolved.diagnostic(code, noun));
        }
        None
    }

    /// The error for a name that exists, but cannot be reached like this.
    fn misplaced_value(&self, name: Name) -> Option<Diagnostic> {
        let (site, symbol) = (self.site(name.span), name.symbol);
        if let Some(&(_, code)) =
            self.outer_bodies.iter().rfind(|(body, _)| body.visible.contains_key(&symbol))
        {
            let error = Diagnostic::error(code, format!("`{symbol}` is not a constant"))
                .primary(site, "this must be known at compile time");
            return Some(error.help("declare it with `const`, or use `vec![value; count]`"));
        }
        let container = self.container().filter(|_| self.in_body)?;
        let has_self = self.body.visible.contains_key(&sym!("self"));
        let prefix = match member(self.db, container, symbol) {
            Some(def)
                if def.kind() == DefKind::Function
                    && has_self
                    && function(self.db, def).has_self =>
            {
                "self."
            }
            Some(_) => "Self::",
            None if has_self && self.self_has_field(container, symbol) => "self.",
            None => return None,
        };
        let error = Diagnostic::error(50, format!("cannot find value `{symbol}` in this scope"));
        let fixed = format!("{prefix}{symbol}");
        Some(error.primary(site, "not found").fix(format!("did you mean `{fixed}`?"), site, fixed))
    }

    fn self_has_field(&self, container: DefId, name: Symbol) -> bool {
        let ItemKind::Impl(Impl { self_type, .. }) = &item(self.db, container).kind else {
            return false;
        };
        let TypeKind::Path(path) = &self_type.kind else { return false };
        matches!(path.res(), Some(Res::Def(def)) if def.kind() == DefKind::Struct
            && variant(self.db, def).1.fields.iter().any(|field| field.name.symbol == name))
    }

    pub(super) fn wrong_kind(&mut self, name: Name, res: Res, role: Role) -> Option<Path> {
        let found = match res {
            Res::Def(def) => describe(def),
            Res::Param(_) => "a generic parameter",
            _ => "a type",
        };
        let message = format!("expected a {}, but `{}` is {found}", role.noun(), name.symbol);
        let mut error =
            Diagnostic::error(role.codes().1, message).primary(self.site(name.span), "");
        if role == Role::Type && Role::Bound.accepts(res) {
            error = error
                .help(format!("write `dyn {0}` for a trait object, or `impl {0}`", name.symbol));
        }
        self.report(error);
        None
    }
}
