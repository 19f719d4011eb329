//! Lowers the declaration of an item.

use riddle_base::{DefId, DefKind, Span, sym};
use riddle_diagnostics::Diagnostic;
use riddle_syntax::ast;
use rustc_hash::FxHashMap;

use super::path::Role;
use super::ty::{ImplTrait, named_type, unit};
use super::{Findings, Lower, LoweredItem};
use crate::outline::Namespace;
use crate::resolve::check_use;
use crate::source::ItemSource;
use crate::*;

pub(super) fn root_module() -> LoweredItem {
    let item = Item {
        name_span: Span::default(),
        visibility: Visibility::Public,
        attrs: Attrs::default(),
        generics: Generics::default(),
        kind: ItemKind::Other,
    };
    LoweredItem { item, variant_positions: FxHashMap::default(), findings: Findings::default() }
}

impl Lower<'_> {
    pub(super) fn item(&mut self, position: ItemSource) -> Item {
        let name_span = position.name_span(self.ast);
        let (visibility, attrs) = (self.item_visibility(), self.item_attrs());
        self.declare_generics();
        if matches!(self.owner.kind(), DefKind::Struct | DefKind::Enum | DefKind::Impl) {
            self.self_type = Some(self.owner);
        }
        self.predicates();
        let kind = self.item_kind(position.is_import, visibility);
        Item { name_span, visibility, attrs, generics: std::mem::take(&mut self.generics), kind }
    }

    fn item_kind(&mut self, is_import: bool, visibility: Visibility) -> ItemKind {
        let (db, owner) = (self.db, self.owner);
        match self.syntax.kind {
            ast::ItemKind::Function(function) => {
                ItemKind::Function(self.function(&function, is_import))
            }
            ast::ItemKind::Struct(fields) => {
                let variant = self.variant(owner, self.syntax.name, fields, None);
                ItemKind::Adt(Adt { is_enum: false, variants: vec![variant] })
            }
            ast::ItemKind::Enum(variants) => ItemKind::Adt(self.enumeration(variants, visibility)),
            ast::ItemKind::Trait { is_unsafe, .. } => {
                let items = members(db, owner).to_vec();
                ItemKind::Trait(Trait { supertraits: self.supertraits(), items, is_unsafe })
            }
            ast::ItemKind::Impl { is_unsafe, negative: is_negative, of, ty, .. } => {
                let (trait_ref, self_type) = self.impl_header(of, ty);
                let items = members(db, owner).to_vec();
                ItemKind::Impl(Impl { trait_ref, self_type, items, is_unsafe, is_negative })
            }
            ast::ItemKind::TypeAlias { bounds, ty } => {
                let bounds = self.bounds(bounds, Role::Bound);
                ItemKind::TypeAlias(TypeAlias { ty: ty.map(|ty| self.ty(ty)), bounds })
            }
            ast::ItemKind::Const { ty, value } => {
                ItemKind::Const(Const { ty: self.ty(ty), has_body: value.is_some() })
            }
            ast::ItemKind::Static { safety, mutable, ty, .. } => {
                let is_unsafe = mutable || is_import && safety != ast::Safety::Safe;
                ItemKind::Static(Static { ty: self.ty(ty), is_mut: mutable, is_import, is_unsafe })
            }
            ast::ItemKind::Use(_) if !self.syntax.has_errors => {
                check_use(db, owner, &mut self.findings);
                ItemKind::Other
            }
            ast::ItemKind::Use(_)
            | ast::ItemKind::Module(_)
            | ast::ItemKind::Extern { .. }
            | ast::ItemKind::ThreadLocal(_) => ItemKind::Other,
        }
    }

    fn item_visibility(&mut self) -> Visibility {
        let container = self.container();
        let outer = container.and_then(|container| self.source.item(container));
        match (container, outer.map(|outer| outer.kind)) {
            (Some(container), Some(ast::ItemKind::Trait { .. })) => visibility(self.db, container),
            (_, Some(ast::ItemKind::Impl { of: Some(_), .. })) => Visibility::Public,
            _ => self.visibility(self.syntax.vis),
        }
    }

    fn visibility(&mut self, written: ast::Visibility) -> Visibility {
        let found = crate::outline::visibility(self.ast, written, self.chain.def.module());
        if let (None, ast::Visibility::Restricted(path)) = (found, written) {
            let span = self.span(self.ast[path].span);
            self.error(
                50,
                span,
                "visibility can be restricted only to an enclosing module",
                "this is not one",
            );
        }
        found.unwrap_or(Visibility::Public)
    }

    fn function(&mut self, function: &ast::Function, is_import: bool) -> Function {
        let ast = self.ast;
        let mut params =
            Vec::with_capacity(function.params.len() + usize::from(function.receiver.is_some()));
        params.extend(function.receiver.map(|receiver| self.receiver(receiver)));
        for param in &ast[function.params] {
            let span = self.span(param.span);
            let ty =
                param.ty.map(|ty| self.with_impl_trait(ImplTrait::Parameter, |lower| lower.ty(ty)));
            let name = match ast[param.pat].kind {
                ast::PatKind::Binding { name, .. } => Some(name.symbol),
                _ => None,
            };
            self.check_attr_names(param.attrs);
            let is_detached =
                ast[param.attrs].iter().any(|attr| attr.meta.name.symbol == "detached");
            params.push(Param {
                name,
                ty: ty.unwrap_or(TypeRef { kind: TypeKind::Error, span }),
                is_detached,
                span,
            });
        }
        let result = match function.result {
            Some(ty) => self.with_impl_trait(ImplTrait::Opaque, |lower| lower.ty(ty)),
            None => unit(self.closing_parenthesis()),
        };
        Function {
            params,
            result,
            has_self: function.receiver.is_some(),
            has_body: function.body.is_some(),
            is_const: function.is_const,
            is_unsafe: match function.safety {
                ast::Safety::Default => is_import,
                safety => safety == ast::Safety::Unsafe,
            },
            is_extern_c: is_import || function.is_extern,
            is_import,
            is_variadic: function.variadic,
            opaques: std::mem::take(&mut self.opaques),
        }
    }

    fn closing_parenthesis(&self) -> Span {
        let tokens = &self.source.syntax.tokens;
        let open = self.syntax.generics.span.hi.max(self.syntax.name.span.hi) as usize;
        if self.syntax.derived
            || tokens.kinds.get(open) != Some(&riddle_syntax::TokenKind::OpenParen)
        {
            return self.span(self.syntax.name.span);
        }
        self.span(Span::new(tokens.partners[open], tokens.partners[open] + 1))
    }

    fn receiver(&mut self, receiver: ast::Receiver) -> Param {
        let span = self.span(receiver.span);
        let own = match self.parameter(sym!("Self"), Namespace::Type) {
            Some(res) => named_type(res, span),
            None => {
                self.error(50, span, "only a function in an impl or a trait can take `self`", "");
                TypeRef { kind: TypeKind::Error, span }
            }
        };
        let ty = match receiver.ty {
            Some(ty) => self.ty(ty),
            None if receiver.by_reference => TypeRef {
                kind: TypeKind::Ref(Mutability::from_mutable(receiver.mutable), Box::new(own)),
                span,
            },
            None => own,
        };
        Param { name: Some(sym!("self")), ty, is_detached: false, span }
    }

    fn enumeration(&mut self, list: ast::List<ast::Variant>, visibility: Visibility) -> Adt {
        let ast = self.ast;
        let variants = ast[list].iter().zip(members(self.db, self.owner)).map(|(written, &def)| {
            self.check_attr_names(written.attrs);
            let discriminant =
                written.discriminant.map(|value| self.anon_const(60, |lower| lower.expr(value)));
            Variant {
                discriminant,
                ..self.variant(def, written.name, written.fields, Some(visibility))
            }
        });
        Adt { is_enum: true, variants: variants.collect() }
    }

    /// `shared` is the visibility of the enum, which all of its fields have.
    fn variant(
        &mut self,
        def: DefId,
        name: ast::Name,
        written: ast::Fields,
        shared: Option<Visibility>,
    ) -> Variant {
        let ast = self.ast;
        let mut fields = Vec::with_capacity(written.fields.len());
        let mut seen = FxHashMap::default();
        for field in &ast[written.fields] {
            self.check_attr_names(field.attrs);
            let (name, ty) = (self.name(field.name), self.ty(field.ty));
            if let Some(first) = seen.insert(name.symbol, name.span) {
                let error =
                    Diagnostic::error(64, format!("the field `{}` is declared twice", name.symbol))
                        .primary(self.site(name.span), "declared again here")
                        .secondary(self.site(first), "first declared here");
                self.report(error);
                continue;
            }
            fields.push(Field {
                name,
                visibility: shared.unwrap_or_else(|| self.visibility(field.vis)),
                ty,
            });
        }
        let shape = match written.shape {
            ast::Shape::Named => Shape::Record,
            ast::Shape::Tuple => Shape::Tuple,
            ast::Shape::Unit => Shape::Unit,
        };
        Variant { def, name: self.name(name), shape, fields, discriminant: None }
    }

    fn impl_header(
        &mut self,
        of: Option<ast::PathId>,
        ty: ast::TypeId,
    ) -> (Option<Bound>, TypeRef) {
        let trait_ref = of.and_then(|path| self.bound(path, false, Role::ImplementedTrait));
        // `Self` is what is being defined here.
        self.self_type = None;
        let mut self_type = self.ty(ty);
        if of.is_some() && trait_ref.is_none() {
            self_type.kind = TypeKind::Error;
        }
        (trait_ref, self_type)
    }
}
