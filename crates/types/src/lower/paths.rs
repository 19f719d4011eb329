//! Lowers paths and their generic arguments.

use riddle_base::{DefId, DefKind, Span};
use riddle_hir::{
    self as hir, GenericArg, GenericArgs, Name, Path, PathKind, Res, TypeKind, TypeRef,
};
use smallvec::SmallVec;

use super::TyLowering;
use crate::generics::bounds_of_param;
use crate::{
    Args, Fold, GenericParam, TraitRef, Ty, TyKind, const_param_ty, generics_of, inherent_items,
    is_trait_item, param_default, type_of,
};

/// What a path without any arguments means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Omitted {
    /// Each parameter takes its default, and must have one.
    Default,
    Inferred,
}

#[derive(Clone, Copy)]
pub(super) struct ArgsRequest<'h> {
    pub def: DefId,
    pub written: Option<&'h GenericArgs>,
    pub omitted: Omitted,
    pub span: Span,
    /// For a wrong number of arguments.
    pub code: u16,
}

impl TyLowering<'_> {
    /// The `Base` of `Base::item` or `Base { .. }` in an expression or pattern: its arguments may
    /// be left out altogether, and then become holes.
    pub fn path_base(&mut self, ty: &TypeRef) -> Ty {
        match &ty.kind {
            TypeKind::Path(path) => self.value_path_ty(path),
            _ => self.unsized_ty(ty),
        }
    }

    /// Like [`Self::path_base`], for a path that names a type.
    pub fn value_path_ty(&mut self, path: &Path) -> Ty {
        self.path_ty(path, Omitted::Inferred)
    }

    /// All the arguments of `def` in an expression or pattern: `leading` (the parent's, or a
    /// trait's `Self`), then those written, then holes. A wrong count is reported with `code`.
    pub fn value_args(
        &mut self,
        def: DefId,
        leading: &[Ty],
        written: Option<&GenericArgs>,
        span: Span,
        code: u16,
    ) -> Args {
        self.reject_constraints(written);
        self.args(leading, ArgsRequest { def, written, omitted: Omitted::Inferred, span, code })
    }

    pub(super) fn path_ty(&mut self, path: &Path, omitted: Omitted) -> Ty {
        let (res, self_type, parent_args) = match &path.kind {
            PathKind::Resolved { res, self_type, parent_args } => (*res, self_type, parent_args),
            PathKind::Relative { base, name } => {
                return self.relative_ty(base, *name, path, omitted);
            }
            _ => return Ty::error(),
        };
        let ty = match res {
            Res::Def(def) if is_trait_item(def) && def.kind() == DefKind::TypeAlias => {
                self.qualified_ty(def, self_type.as_deref(), parent_args.as_deref(), path.span)
            }
            Res::Def(def) => return self.applied_ty(def, &[], path, omitted),
            Res::Primitive(primitive) => primitive.into(),
            Res::Param(param) if self.is_const_param(param) => {
                let message = format!("`{}` is a constant, not a type", param.name);
                self.error(34, message, path.span, "")
            }
            Res::Param(param) => Ty::param(param.index, param.name),
            Res::SelfType(def) => type_of(self.db, def),
            Res::Error => return Ty::error(),
        };
        self.without_args(ty, path)
    }

    fn is_const_param(&self, param: hir::ParamRef) -> bool {
        generics_of(self.db, param.owner)
            .params
            .get(param.index as usize)
            .is_some_and(|p| p.is_const)
    }

    fn without_args(&mut self, ty: Ty, path: &Path) -> Ty {
        // The parser has reported an associated type that declares parameters.
        let is_generic = |assoc| !hir::generics(self.db, assoc).params.is_empty();
        if matches!(ty.kind(), TyKind::Projection(assoc, _) if is_generic(assoc)) {
            return Ty::error();
        }
        match &path.args {
            Some(args) if !ty.has_error() => {
                self.error(32, format!("`{ty}` takes no type arguments"), args.span, "")
            }
            _ => ty,
        }
    }

    /// A struct, enum or alias with the arguments of `path`.
    fn applied_ty(&mut self, def: DefId, leading: &[Ty], path: &Path, omitted: Omitted) -> Ty {
        let written = path.args.as_deref();
        self.reject_constraints(written);
        let request = ArgsRequest { def, written, omitted, span: path.span, code: 32 };
        match def.kind() {
            DefKind::Struct | DefKind::Enum => {
                Ty::new(TyKind::Adt(def, self.args(leading, request)))
            }
            DefKind::TypeAlias => type_of(self.db, def).subst(self.args(leading, request)),
            _ => self.error(34, format!("`{}` is not a type", def.name()), path.span, ""),
        }
    }

    /// `<T as Trait<args>>::Name`.
    fn qualified_ty(
        &mut self,
        assoc: DefId,
        self_type: Option<&TypeRef>,
        written: Option<&GenericArgs>,
        span: Span,
    ) -> Ty {
        let Some(def) = assoc.parent() else { return Ty::error() };
        let Some(self_type) = self_type else {
            let (trait_, name) = (def.name(), assoc.name());
            let message = format!("`{trait_}::{name}` does not say whose `{name}` it is");
            return self.error(34, message, span, format!("write `<Type as {trait_}>::{name}`"));
        };
        let self_ty = self.unsized_ty(self_type);
        let request = ArgsRequest { def, written, omitted: Omitted::Default, span, code: 32 };
        Ty::projection(assoc, self.args(&[self_ty], request))
    }

    /// `Base::Name`.
    fn relative_ty(&mut self, written: &TypeRef, name: Name, path: &Path, omitted: Omitted) -> Ty {
        let base = self.unsized_ty(written);
        if base.has_error() {
            return Ty::error();
        }
        let found = self.assoc_types_of(written, base, name);
        if let [only] = found[..] {
            return self.without_args(only, path);
        }
        let name = name.symbol;
        for alias in inherent_items(self.db, base, name) {
            if let (DefKind::TypeAlias, Some(impl_)) = (alias.kind(), alias.parent())
                && let Some(args) = match_impl(self, impl_, base)
            {
                return self.applied_ty(alias, &args, path, omitted);
            }
        }
        let help = format!("name the trait: `<{base} as Trait>::{name}`");
        let diagnostic = match (found.is_empty(), base.kind()) {
            (true, TyKind::Param(_)) => {
                let message = format!("no bound on `{base}` has an associated type `{name}`");
                self.diagnostic(34, message, path.span, "")
            }
            (true, _) => {
                let message = format!("cannot find an associated type `{name}` for `{base}`");
                self.diagnostic(34, message, path.span, "").help(help)
            }
            (false, _) => {
                let message = format!("more than one bound on `{base}` has a type `{name}`");
                self.diagnostic(34, message, path.span, "").help(help)
            }
        };
        self.report(diagnostic)
    }

    /// The associated types called `name` of the traits that `base` is declared to implement.
    fn assoc_types_of(&mut self, written: &TypeRef, base: Ty, name: Name) -> Vec<Ty> {
        let (db, name) = (self.db, name.symbol);
        if let TypeKind::Path(path) = &written.kind
            && let Some(Res::SelfType(impl_)) = path.res()
            && impl_.kind() == DefKind::Impl
            && let Some(bound) = &hir::impl_data(db, impl_).trait_ref
            && let found @ [_, ..] = &self.assoc_types_in(impl_, base, [bound], name)[..]
        {
            return found.to_vec();
        }
        match base.kind() {
            TyKind::Param(param) => self.assoc_types_of_param(base, param.index, name),
            TyKind::Projection(assoc, args) => {
                let subject = Ty::projection(assoc, generics_of(db, assoc).identity);
                let found =
                    self.assoc_types_in(assoc, subject, &hir::type_alias(db, assoc).bounds, name);
                found.into_iter().map(|ty| ty.subst(args)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn assoc_types_of_param(&mut self, base: Ty, index: u32, name: riddle_base::Symbol) -> Vec<Ty> {
        let db = self.db;
        let mut found = Vec::new();
        for scope in [hir::generics(db, self.owner).parent, Some(self.owner)].into_iter().flatten()
        {
            if scope.kind() == DefKind::Trait && index == 0 {
                let own = TraitRef { def: scope, args: generics_of(db, scope).identity };
                if let Some(ty) = self.find_assoc_type(own, name) {
                    return vec![ty];
                }
            }
            let bounds = bounds_of_param(hir::generics(db, scope), index);
            for ty in self.assoc_types_in(self.owner, base, bounds, name) {
                if !found.contains(&ty) {
                    found.push(ty);
                }
            }
        }
        found
    }

    fn reject_constraints(&mut self, written: Option<&GenericArgs>) {
        if let Some(constraint) = written.and_then(|args| args.constraints.first()) {
            let message = "only a trait bound can constrain an associated type";
            self.error(34, message, constraint.name.span, "");
        }
    }

    pub(super) fn args(&mut self, leading: &[Ty], request: ArgsRequest<'_>) -> Args {
        let ArgsRequest { def, span, .. } = request;
        let params = generics_of(self.db, def).params.get(leading.len()..).unwrap_or_default();
        let written = request.written.map_or(&[][..], |args| &args.args);
        let inferred = request.omitted == Omitted::Inferred && written.is_empty();
        let explicit = || params.iter().filter(|param| !param.is_implicit);
        let required = explicit().filter(|param| !param.has_default).count();
        let counts = required..=explicit().count();
        let is_miscounted = !inferred && !counts.contains(&written.len());
        if is_miscounted {
            self.wrong_count(request, counts, written.len());
        }
        let (mut args, mut written) = (SmallVec::<[Ty; 8]>::from_slice(leading), written.iter());
        for &param in params {
            let arg = if is_miscounted {
                Ty::error()
            } else if inferred || param.is_implicit {
                self.hole(span)
            } else if let Some(arg) = written.next() {
                self.generic_arg(arg, param)
            } else {
                let default = param_default(self.db, def, args.len() as u32);
                default.map_or_else(Ty::error, |default| default.subst(&args))
            };
            args.push(arg);
        }
        Ty::args(&args)
    }

    fn wrong_count(
        &mut self,
        request: ArgsRequest<'_>,
        allowed: std::ops::RangeInclusive<usize>,
        given: usize,
    ) {
        let (least, most) = allowed.into_inner();
        let (limit, count) = match (least == most, given < least) {
            (true, _) => ("", least),
            (false, true) => ("at least ", least),
            (false, false) => ("at most ", most),
        };
        let (name, plural) = (request.def.name(), if count == 1 { "" } else { "s" });
        let verb = if given == 1 { "is" } else { "are" };
        let message = format!(
            "`{name}` takes {limit}{count} type argument{plural}, but {given} {verb} given"
        );
        let diagnostic = self.diagnostic(request.code, message, request.span, "");
        let declared = hir::name_site(self.db, request.def);
        self.report(diagnostic.note_at(declared, format!("`{name}` is declared here")));
    }

    pub(crate) fn generic_arg(&mut self, arg: &GenericArg, param: GenericParam) -> Ty {
        match (arg, param.is_const) {
            (GenericArg::Type(ty), false) => self.ty_sized_if(ty, !param.maybe_unsized),
            (GenericArg::Const(constant), true) => {
                let params = &generics_of(self.db, param.owner).params;
                let index = params.iter().position(|&known| known == param).unwrap_or(0);
                self.typed_const(constant, const_param_ty(self.db, param.owner, index as u32))
            }
            (GenericArg::Type(TypeRef { kind: TypeKind::Error, .. }), true) => Ty::error(),
            (GenericArg::Type(TypeRef { kind: TypeKind::Infer, span }), true) => self.hole(*span),
            (GenericArg::Type(ty), true) => {
                let message = format!("`{}` is a const parameter, but this is a type", param.name);
                self.error(34, message, ty.span, "expected a constant")
            }
            (GenericArg::Const(constant), false) => {
                let message =
                    format!("`{}` is a type parameter, but this is a constant", param.name);
                self.error(34, message, constant.span, "expected a type")
            }
        }
    }
}

/// The arguments that make the self type of an inherent impl equal to `ty`.
fn match_impl(lowering: &TyLowering<'_>, impl_: DefId, ty: Ty) -> Option<Vec<Ty>> {
    let mut args = vec![None; generics_of(lowering.db, impl_).params.len()];
    let matches = type_of(lowering.db, impl_).match_against(ty, &mut args);
    matches.then(|| args.into_iter().map(|arg| arg.unwrap_or_else(Ty::error)).collect())
}
