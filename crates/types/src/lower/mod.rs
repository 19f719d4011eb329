//! Turns written types into [`Ty`]s. Results are not normalised.
//!
//! Invariant: lowering reads other items through the HIR, and asks only for their parameters,
//! defaults and aliased types. So bounds that mention each other form no query cycle.

mod bounds;
mod items;
mod paths;

use riddle_base::{Db, DefId, Span};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{self as hir, ConstArgKind, Literal, Res, TypeKind, TypeRef};

use crate::{FnHeader, FnSig, Ty, TyKind, box_of, consts, generics_of};

/// Lowers the types written in one item.
pub struct TyLowering<'a> {
    pub diagnostics: Vec<Diagnostic>,
    db: &'a dyn Db,
    owner: DefId,
    hole: Option<&'a mut dyn FnMut(Span) -> Ty>,
    /// How many other items' bounds are being read, one inside another, to resolve a `T::Name`.
    nesting: u32,
}

impl<'a> TyLowering<'a> {
    /// For a signature, where nothing may be left out.
    pub fn new(db: &'a dyn Db, owner: DefId) -> Self {
        Self { diagnostics: Vec::new(), db, owner: hir::span_owner(owner), hole: None, nesting: 0 }
    }

    /// For a body: `hole` gives a variable for each `_` and each omitted argument.
    pub fn in_body(db: &'a dyn Db, owner: DefId, hole: &'a mut dyn FnMut(Span) -> Ty) -> Self {
        Self { hole: Some(hole), ..Self::new(db, owner) }
    }

    /// A type that must be sized, so `dyn T` means `Box<dyn T>`.
    pub fn ty(&mut self, written: &TypeRef) -> Ty {
        let ty = self.unsized_ty(written);
        let is_self = matches!(&written.kind, TypeKind::Path(path) if matches!(path.res(), Some(Res::SelfType(_))));
        if matches!(ty.kind(), TyKind::Dyn(_)) && !is_self { box_of(self.db, ty) } else { ty }
    }

    /// A type that may be unsized.
    pub fn unsized_ty(&mut self, written: &TypeRef) -> Ty {
        match &written.kind {
            TypeKind::Path(path) => self.path_ty(path, paths::Omitted::Default),
            TypeKind::Ref(mutability, target) => {
                Ty::reference(self.unsized_ty(target), *mutability)
            }
            TypeKind::Ptr(mutability, target) => Ty::pointer(self.unsized_ty(target), *mutability),
            TypeKind::Slice(element) => Ty::slice(self.ty(element)),
            TypeKind::Array(element, length) => {
                Ty::new(TyKind::Array(self.ty(element), self.typed_const(length, Ty::usize())))
            }
            TypeKind::Tuple(elements) if elements.is_empty() => Ty::unit(),
            TypeKind::Tuple(elements) => Ty::tuple(elements.iter().map(|ty| self.ty(ty))),
            TypeKind::FnPtr(pointer) => {
                let hir::FnPtrType { is_unsafe, is_extern_c, is_variadic, .. } = **pointer;
                let types = pointer.params.iter().chain([&pointer.result]).map(|ty| self.ty(ty));
                let header = FnHeader { is_unsafe, is_extern_c, is_variadic };
                Ty::fn_ptr(FnSig { types: Ty::list(types), header })
            }
            TypeKind::Dyn(bounds) => self.object(bounds, written.span),
            TypeKind::Opaque(def) => crate::type_of(self.db, *def),
            TypeKind::Never => Ty::never(),
            TypeKind::Infer => self.hole(written.span),
            TypeKind::Error => Ty::error(),
        }
    }

    fn ty_sized_if(&mut self, written: &TypeRef, sized: bool) -> Ty {
        if sized { self.ty(written) } else { self.unsized_ty(written) }
    }

    /// An array length.
    pub fn const_arg(&mut self, arg: &hir::ConstArg) -> Ty {
        self.typed_const(arg, Ty::usize())
    }

    fn typed_const(&mut self, arg: &hir::ConstArg, expected: Ty) -> Ty {
        match arg.kind {
            ConstArgKind::Literal(literal) => self.const_literal(literal, expected, arg.span),
            ConstArgKind::Param(param) => self.const_param(param, expected, arg.span),
            ConstArgKind::Anon(def) => self.anon_const(def, expected, arg.span),
            ConstArgKind::Infer => self.hole(arg.span),
            ConstArgKind::Error => Ty::error(),
        }
    }

    fn anon_const(&mut self, def: DefId, expected: Ty, span: Span) -> Ty {
        let db = self.db;
        let args = if consts::is_generic(db, def) { generics_of(db, def).identity } else { &[] };
        let is_inferred =
            hir::const_argument(db, def).is_some_and(|argument| argument.of.is_none());
        let actual = if is_inferred { crate::type_of(db, def) } else { expected };
        match expected.kind() {
            _ if expected.is_error() || actual.is_error() => Ty::error(),
            _ if actual == expected => Ty::new(TyKind::Unevaluated(def, args)),
            // Inference gives this type to arithmetic on literals, which suits any that holds it.
            TyKind::Int(int) if actual == Ty::int(crate::IntTy::I128) => {
                match crate::const_value(db, def, args) {
                    Some(bits) if int.extend(bits) != bits || (bits as i128) < int.min() => {
                        let message =
                            format!("`{}` is out of range for `{expected}`", bits as i128);
                        self.error(11, message, span, "")
                    }
                    value => value.map_or_else(Ty::error, Ty::constant),
                }
            }
            _ => self.wrong_const_type(expected, actual, span),
        }
    }

    fn wrong_const_type(&mut self, expected: Ty, actual: Ty, span: Span) -> Ty {
        self.error(
            1,
            format!("expected a constant of type `{expected}`, found `{actual}`"),
            span,
            "",
        )
    }

    fn const_param(&mut self, param: hir::ParamRef, expected: Ty, span: Span) -> Ty {
        let actual = crate::const_param_ty(self.db, param.owner, param.index);
        if actual == expected || actual.is_error() || expected.is_error() {
            return Ty::param(param.index, param.name);
        }
        self.wrong_const_type(expected, actual, span)
    }

    fn const_literal(&mut self, literal: Literal, expected: Ty, span: Span) -> Ty {
        match (literal, expected.kind()) {
            (_, TyKind::Error) => expected,
            (Literal::Int(value, _), TyKind::Int(int)) if value > int.max() => {
                let label = format!("the largest `{expected}` is {}", int.max());
                self.error(
                    11,
                    format!("this literal is out of range for `{expected}`"),
                    span,
                    label,
                )
            }
            (Literal::Int(_, Some(suffix)), _) if Ty::from(suffix) != expected => {
                self.wrong_const_type(expected, suffix.into(), span)
            }
            (Literal::Int(..), TyKind::Int(_))
            | (Literal::Bool(_), TyKind::Bool)
            | (Literal::Char(_), TyKind::Char) => {
                consts::literal_bits(literal).map_or_else(Ty::error, Ty::constant)
            }
            _ => self.error(1, format!("expected a constant of type `{expected}`"), span, ""),
        }
    }

    fn hole(&mut self, span: Span) -> Ty {
        match &mut self.hole {
            Some(hole) => hole(span),
            None => self.error(34, "`_` is not allowed in a signature", span, "write the type"),
        }
    }

    fn diagnostic(
        &self,
        code: u16,
        message: impl Into<String>,
        span: Span,
        label: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::error(code, message).primary(span.within(self.owner), label)
    }

    fn error(
        &mut self,
        code: u16,
        message: impl Into<String>,
        span: Span,
        label: impl Into<String>,
    ) -> Ty {
        self.report(self.diagnostic(code, message, span, label))
    }

    fn report(&mut self, diagnostic: Diagnostic) -> Ty {
        self.diagnostics.push(diagnostic);
        Ty::error()
    }
}
