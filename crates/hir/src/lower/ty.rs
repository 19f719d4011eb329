//! Lowers types, bounds, generic arguments and the constants among them.

use riddle_base::{DefId, DefKind, Span, Symbol, sym};
use riddle_diagnostics::Diagnostic;
use riddle_syntax::ast::{self, List};

use super::path::Role;
use super::{BodyBuilder, Lower, in_body_name};
use crate::outline::Namespace;
use crate::resolve::Found;
use crate::*;

/// What `impl Trait` means at the current place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ImplTrait {
    Forbidden,
    Parameter,
    Opaque,
}

pub(super) fn unit(span: Span) -> TypeRef {
    TypeRef { kind: TypeKind::Tuple(Vec::new()), span }
}

pub(super) fn named_type(res: Res, span: Span) -> TypeRef {
    TypeRef { kind: TypeKind::Path(Path::resolved(res, span)), span }
}

/// Whether `def` is `Fn`, `FnMut` or `FnOnce`.
fn is_callable_trait(def: DefId) -> bool {
    matches!(def.name().as_str(), "Fn" | "FnMut" | "FnOnce") && def.package_root() == std_root()
}

impl Lower<'_> {
    pub(super) fn with_impl_trait<T>(
        &mut self,
        meaning: ImplTrait,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.impl_trait, meaning);
        let result = lower(self);
        self.impl_trait = outer;
        result
    }

    pub(super) fn without_impl_trait<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.with_impl_trait(ImplTrait::Forbidden, lower)
    }

    pub(super) fn ty(&mut self, id: ast::TypeId) -> TypeRef {
        let span = self.span(self.ast[id].span);
        let kind = match self.ast[id].kind {
            ast::TypeKind::Paren(inner) => return self.ty(inner),
            ast::TypeKind::Path(path) => match self.path(path, Role::Type) {
                path if path.res() == Some(Res::Error) => TypeKind::Error,
                path => TypeKind::Path(path),
            },
            ast::TypeKind::Reference { mutable, to } => {
                TypeKind::Ref(Mutability::from_mutable(mutable), Box::new(self.ty(to)))
            }
            ast::TypeKind::Pointer { mutable, to } => {
                TypeKind::Ptr(Mutability::from_mutable(mutable), Box::new(self.ty(to)))
            }
            ast::TypeKind::Tuple(elements) => TypeKind::Tuple(self.types(elements)),
            ast::TypeKind::Slice(element) => TypeKind::Slice(Box::new(self.ty(element))),
            ast::TypeKind::Array(element, length) => {
                TypeKind::Array(Box::new(self.ty(element)), Box::new(self.const_arg(length, 60)))
            }
            ast::TypeKind::Function { is_unsafe, is_extern, variadic, params, result } => {
                let (params, result) =
                    self.without_impl_trait(|lower| lower.signature(params, result, span));
                let pointer = FnPtrType {
                    params,
                    result,
                    is_unsafe,
                    is_extern_c: is_extern,
                    is_variadic: variadic,
                };
                TypeKind::FnPtr(Box::new(pointer))
            }
            ast::TypeKind::Dyn(written) => match self.bounds(written, Role::DynTrait) {
                bounds if bounds.len() < written.len().max(1) => TypeKind::Error,
                bounds => TypeKind::Dyn(bounds),
            },
            ast::TypeKind::Impl(bounds) => self.impl_trait(bounds, id),
            ast::TypeKind::Never => TypeKind::Never,
            ast::TypeKind::Infer if self.may_infer(span) => TypeKind::Infer,
            ast::TypeKind::Infer | ast::TypeKind::Error => TypeKind::Error,
        };
        self.findings.has_errors |= matches!(kind, TypeKind::Error);
        TypeRef { kind, span }
    }

    fn may_infer(&mut self, span: Span) -> bool {
        let allowed = self.in_body || !self.outer_bodies.is_empty();
        if !allowed {
            self.error(34, span, "`_` cannot stand for a type in a declaration", "write this out");
        }
        allowed
    }

    fn types(&mut self, list: List<ast::TypeId>) -> Vec<TypeRef> {
        let ast = self.ast;
        ast[list].iter().map(|&ty| self.ty(ty)).collect()
    }

    fn signature(
        &mut self,
        params: List<ast::TypeId>,
        result: Option<ast::TypeId>,
        span: Span,
    ) -> (Vec<TypeRef>, TypeRef) {
        let params = self.without_impl_trait(|lower| lower.types(params));
        (params, result.map_or(unit(span.last_token()), |result| self.ty(result)))
    }

    fn impl_trait(&mut self, written: List<ast::Bound>, id: ast::TypeId) -> TypeKind {
        let span = self.span(self.ast[id].span);
        let bounds = self.bounds(written, Role::Bound);
        match self.impl_trait {
            ImplTrait::Forbidden => {
                let error = Diagnostic::error(34, "`impl Trait` is not allowed here")
                    .primary(self.site(span), "")
                    .help("it may be a function's parameter or result; elsewhere, use `dyn Trait` or a type parameter");
                self.report(error);
                TypeKind::Error
            }
            _ if bounds.len() < written.len() => TypeKind::Error,
            ImplTrait::Opaque => {
                let name = self.spelling(self.ast[id].span);
                let def = self.owner.child(DefKind::Opaque, name, self.opaques.len() as u32);
                self.opaques.push(Opaque { def, bounds, span });
                TypeKind::Opaque(def)
            }
            ImplTrait::Parameter => {
                let name = Name { symbol: self.spelling(self.ast[id].span), span };
                let ty =
                    named_type(Res::Param(self.add_param(name, GenericParamKind::Synthetic)), span);
                self.generics.predicates.push(Predicate { ty: ty.clone(), bounds });
                ty.kind
            }
        }
    }

    /// The text of some tokens, with each gap between them made one space.
    fn spelling(&self, span: Span) -> Symbol {
        let (tokens, text) = (&self.source.syntax.tokens, self.source.file.text(self.db));
        let mut spelling = String::new();
        for index in span.lo..span.hi {
            spelling += &text[tokens.ranges[index as usize].bytes()];
            if index + 1 < span.hi && !tokens.is_joint(index) {
                spelling.push(' ');
            }
        }
        Symbol::new(&spelling)
    }

    pub(super) fn bounds(&mut self, list: List<ast::Bound>, role: Role) -> Vec<Bound> {
        let ast = self.ast;
        ast[list].iter().filter_map(|bound| self.bound(bound.path, bound.relaxed, role)).collect()
    }

    pub(super) fn bound(&mut self, path: ast::PathId, is_maybe: bool, role: Role) -> Option<Bound> {
        let Path { kind, args, span } = self.path(path, role);
        let PathKind::Resolved { res: Res::Def(trait_def), .. } = kind else { return None };
        let name = trait_def.name();
        let has_signature = args.as_ref().is_some_and(|args| args.parenthesized);
        if is_maybe && (name != "Sized" || trait_def.package_root() != std_root()) {
            self.error(34, span, "`?` applies only to `Sized`", "");
        } else if has_signature && !is_callable_trait(trait_def) {
            self.error(32, span, format!("`{name}` takes no signature"), "only the `Fn` traits do");
        } else if !has_signature && is_callable_trait(trait_def) && !self.in_std() {
            let label = format!("write it as `{name}(A, B) -> R`");
            self.error(47, span, format!("`{name}` needs a signature"), &label);
        } else {
            return Some(Bound { trait_def, args, is_maybe, span });
        }
        None
    }

    /// `of` is the item that takes the arguments, if that is known.
    pub(super) fn generic_args(
        &mut self,
        of: Option<DefId>,
        id: Option<ast::Id<ast::GenericArgs>>,
    ) -> Option<Box<GenericArgs>> {
        let ast = self.ast;
        let written = &ast[id?];
        let span = self.span(written.span);
        let mut lowered =
            GenericArgs { args: Vec::new(), constraints: Vec::new(), parenthesized: false, span };
        match written.kind {
            ast::GenericArgsKind::Angled(list) => {
                lowered.args.reserve_exact(list.len());
                ast[list].iter().for_each(|&arg| self.generic_arg(arg, &mut lowered));
            }
            ast::GenericArgsKind::Parenthesized { params, result } => {
                let (params, result) = self.signature(params, result, span);
                let name = Name { symbol: sym!("Output"), span: result.span };
                lowered.parenthesized = true;
                lowered.args =
                    vec![GenericArg::Type(TypeRef { kind: TypeKind::Tuple(params), span })];
                lowered.constraints =
                    vec![Constraint { name, kind: ConstraintKind::Equals(result) }];
            }
        }
        for (position, arg) in lowered.args.iter().enumerate() {
            self.note_argument(arg, ConstArgument { of, position });
        }
        Some(Box::new(lowered))
    }

    pub(super) fn note_argument(&mut self, arg: &GenericArg, place: ConstArgument) {
        if let GenericArg::Const(ConstArg { kind: ConstArgKind::Anon(def), .. }) = *arg {
            self.findings.const_arguments.insert(def, place);
        }
    }

    fn generic_arg(&mut self, arg: ast::GenericArg, into: &mut GenericArgs) {
        let (name, kind) = match arg {
            ast::GenericArg::Type(ty) => {
                let constant = self.named_constant(ty).map(GenericArg::Const);
                return into.args.push(constant.unwrap_or_else(|| GenericArg::Type(self.ty(ty))));
            }
            ast::GenericArg::Const(value) => {
                return into.args.push(GenericArg::Const(self.const_arg(value, 60)));
            }
            ast::GenericArg::Binding(name, ty) => (name, ConstraintKind::Equals(self.ty(ty))),
            ast::GenericArg::Constraint(name, bounds) => {
                (name, ConstraintKind::Bounds(self.bounds(bounds, Role::Bound)))
            }
        };
        into.constraints.push(Constraint { name: self.name(name), kind });
    }

    /// An argument that reads as a type, but whose name only a constant has.
    fn named_constant(&mut self, ty: ast::TypeId) -> Option<ConstArg> {
        let ast::TypeKind::Path(path) = self.ast[ty].kind else { return None };
        let name = self.lone_name(path)?;
        let span = self.span(name.span);
        let mut lookup = |namespace| {
            let param = self.parameter(name.symbol, namespace);
            param.or_else(|| Some(self.resolver.lexical(self.chain, name.symbol, namespace)?.res))
        };
        if lookup(Namespace::Type).is_some() {
            return None;
        }
        let kind = match lookup(Namespace::Value)? {
            Res::Param(param) => self.const_param(param, span),
            Res::Def(def) if def.kind() == DefKind::Const => {
                ConstArgKind::Anon(self.anon_const(60, |lower| lower.path_expr(path, span)))
            }
            _ => return None,
        };
        Some(ConstArg { kind, span })
    }

    fn const_param(&mut self, param: ParamRef, span: Span) -> ConstArgKind {
        self.findings.note(span, Found::public(Res::Param(param)));
        ConstArgKind::Param(param)
    }

    /// `code` is that of the error for using a variable in it.
    pub(super) fn const_arg(&mut self, id: ast::ExprId, code: u16) -> ConstArg {
        let span = self.span(self.ast[id].span);
        let param = match self.ast[id].kind {
            ast::ExprKind::Path(path) => self.lone_name(path),
            _ => None,
        };
        let param = param.and_then(|name| self.parameter(name.symbol, Namespace::Value));
        let kind = match (self.ast[id].kind, param) {
            (ast::ExprKind::Block(ast::Block { stmts, tail: Some(tail), label: None, .. }), _)
                if stmts.is_empty() =>
            {
                return self.const_arg(tail, code);
            }
            (ast::ExprKind::Paren(inner), _) => return self.const_arg(inner, code),
            (ast::ExprKind::Lit(literal), _) => {
                self.literal(literal).map_or(ConstArgKind::Error, ConstArgKind::Literal)
            }
            (ast::ExprKind::Underscore, _) if self.may_infer(span) => ConstArgKind::Infer,
            (ast::ExprKind::Underscore | ast::ExprKind::Error, _) => ConstArgKind::Error,
            (_, Some(Res::Param(param))) => self.const_param(param, span),
            _ => ConstArgKind::Anon(self.anon_const(code, |lower| lower.expr(id))),
        };
        ConstArg { kind, span }
    }

    /// Lowers an expression as a body of its own.
    pub(super) fn anon_const(
        &mut self,
        code: u16,
        value: impl FnOnce(&mut Self) -> ExprId,
    ) -> DefId {
        let index = self.findings.anon_consts.len();
        let name = if self.in_body { in_body_name() } else { sym!("") };
        let def = self.owner.child(DefKind::AnonConst, name, index as u32);
        // The place is taken now, since the expression may hold further constants.
        self.findings.anon_consts.push(BodyBuilder::new(def).finish(
            Vec::new(),
            ExprId::from_u32(0),
            true,
        ));
        let outer = std::mem::replace(&mut self.body, BodyBuilder::new(def));
        self.outer_bodies.push((outer, code));
        let had_errors = std::mem::take(&mut self.findings.has_errors);
        let value = self.without_impl_trait(value);
        if let Some((outer, _)) = self.outer_bodies.pop() {
            let builder = std::mem::replace(&mut self.body, outer);
            self.findings.anon_consts[index] =
                builder.finish(Vec::new(), value, self.findings.has_errors);
        }
        self.findings.has_errors |= had_errors;
        def
    }
}
