//! Checks an impl as a whole: that it is allowed, complete, and meets what its trait demands.

use riddle_base::{DefId, DefKind};
use riddle_hir::{self as hir, AttrFlags, LangItem};

use super::Checker;
use crate::{
    Cause, ClosureKind, Fold, ImplHeader, Predicate, SolveErrorKind, TraitRef, Ty, TyKind,
    drop_impl, field_types, generics_of, holds, impl_header, impl_item, is_copy, param_env,
    predicates_of, super_predicates,
};

impl Checker<'_> {
    pub(super) fn impl_(&mut self, written: &hir::Impl) {
        let header = impl_header(self.db, self.def);
        if header.self_ty.has_error() || !self.well_formed(header.self_ty, written.self_type.span) {
            return;
        }
        let (Some(trait_ref), Some(bound)) = (header.trait_ref, &written.trait_ref) else {
            if written.is_unsafe {
                self.error(69, self.item.name_span, "an inherent impl cannot be `unsafe`", "");
            }
            return self.inherent_coherence(header);
        };
        if trait_ref.has_error()
            || !self.is_allowed(written, trait_ref)
            || !self.is_coherent(header, trait_ref)
        {
            return;
        }
        if written.is_negative || !self.params_are_decided(trait_ref) {
            return;
        }
        if let Some(kind) = ClosureKind::of_trait(self.db, trait_ref.def) {
            return self.callable_impl(kind, trait_ref);
        }
        self.completeness(trait_ref.def);
        self.inherited_types(trait_ref);
        self.trait_requirements(trait_ref, bound);
        match hir::as_lang_item(self.db, trait_ref.def) {
            Some(LangItem::Copy) => self.copy_impl(header),
            Some(LangItem::Drop) => self.drop_impl(header),
            _ if self.item.attrs.has(AttrFlags::DERIVED) && trait_ref.def.name() == "Eq" => {
                self.derived_eq(trait_ref)
            }
            _ => {}
        }
    }

    fn is_allowed(&mut self, written: &hir::Impl, trait_ref: TraitRef) -> bool {
        let (span, name) = (self.item.name_span, trait_ref.def.name());
        let (attrs, is_unsafe) =
            (hir::attrs(self.db, trait_ref.def), hir::trait_data(self.db, trait_ref.def).is_unsafe);
        if written.is_negative && !self.in_std() {
            let error =
                self.at(49, span, "negative impls are reserved for the standard library", "");
            self.diagnostics
                .push(error.help(
                    "a field of type `PhantomData<*const ()>` opts out of `Send` and `Sync`",
                ));
            return false;
        }
        if attrs.lang == Some(LangItem::Sized) || attrs.has(AttrFlags::CLOSED) && !self.in_std() {
            self.error(48, span, format!("`{name}` cannot be implemented by hand"), "");
            return false;
        }
        if matches!(trait_ref.self_ty().kind(), TyKind::Dyn(_))
            && crate::bounds_on(self.db, crate::ParamEnv::EMPTY, trait_ref.self_ty())
                .contains(&trait_ref.into())
        {
            let message = format!("`{}` implements `{name}` already", trait_ref.self_ty());
            self.error(47, span, message, "its methods are those of the value that it holds");
            return false;
        }
        if is_unsafe && !written.is_unsafe && !written.is_negative {
            let error = self.at(69, span, format!("implementing `{name}` needs `unsafe impl`"), "");
            let start = riddle_diagnostics::Location::Before(span.within(self.def));
            let error = error.note("the compiler cannot check what this trait promises");
            self.diagnostics.push(error.fix("add `unsafe`", start, "unsafe "));
        } else if !is_unsafe && written.is_unsafe {
            self.error(
                69,
                span,
                format!("`{name}` is not an unsafe trait"),
                "this impl needs no `unsafe`",
            );
        }
        true
    }

    /// Whether choosing the impl decides each of its parameters.
    fn params_are_decided(&mut self, trait_ref: TraitRef) -> bool {
        fn mark(ty: Ty, decided: &mut [bool]) {
            match ty.kind() {
                TyKind::Param(param) => decided[param.index as usize] = true,
                TyKind::Projection(..) | TyKind::Unevaluated(..) => {}
                _ if ty.has_params() => {
                    ty.children().iter().for_each(|&child| mark(child, decided))
                }
                _ => {}
            }
        }
        let (params, bounds) = (&self.item.generics.params, predicates_of(self.db, self.def));
        let mut decided = vec![false; params.len()];
        trait_ref.args.iter().for_each(|&arg| mark(arg, &mut decided));
        for _ in params {
            for bound in bounds {
                let mut is_open = |ty: Ty| matches!(ty.kind(), TyKind::Param(param) if !decided[param.index as usize]);
                if let Predicate::Projection { args, value, .. } = bound.predicate
                    && !args.iter().any(|arg| arg.any(&mut is_open))
                {
                    mark(value, &mut decided);
                }
            }
        }
        let Some(open) = decided.iter().position(|decided| !decided) else { return true };
        let message = format!("nothing decides the parameter `{}`", params[open].name.symbol);
        self.error(
            75,
            params[open].name.span,
            message,
            "it appears in neither the trait nor the type",
        );
        false
    }

    fn completeness(&mut self, trait_: DefId) {
        let db = self.db;
        let is_required = |&def: &DefId| match def.kind() {
            _ if impl_item(db, self.def, def).is_some() => false,
            DefKind::TypeAlias => hir::type_alias(db, def).ty.is_none(),
            _ => !hir::has_body(db, def),
        };
        let missing = hir::members(db, trait_).iter().copied().filter(is_required);
        let (types, values): (Vec<_>, Vec<_>) =
            missing.partition(|def| def.kind() == DefKind::TypeAlias);
        for (code, missing) in
            [(27, types), (26, values)].into_iter().filter(|(_, missing)| !missing.is_empty())
        {
            let names = missing
                .iter()
                .map(|def| format!("`{}`", def.name()))
                .collect::<Vec<_>>()
                .join(", ");
            let error = self.at(
                code,
                self.item.name_span,
                format!("this impl of `{}` lacks {names}", trait_.name()),
                "",
            );
            let declared = |error: riddle_diagnostics::Diagnostic, &def: &DefId| {
                error.note_at(
                    hir::name_site(db, def),
                    format!("the trait requires `{}` here", def.name()),
                )
            };
            self.diagnostics.push(missing.iter().take(3).fold(error, declared));
        }
    }

    /// The default of an associated type must meet its bounds in each impl that takes it.
    fn inherited_types(&mut self, trait_ref: TraitRef) {
        let (db, def) = (self.db, self.def);
        let types =
            hir::members(db, trait_ref.def).iter().filter(|it| it.kind() == DefKind::TypeAlias);
        for &assoc in types.filter(|&&assoc| impl_item(db, def, assoc).is_none()) {
            self.meets_declared_bounds(assoc, trait_ref, self.item.name_span);
        }
    }

    /// Reports the first bound on the trait's associated type that its value here does not meet.
    pub(super) fn meets_declared_bounds(
        &mut self,
        assoc: DefId,
        trait_ref: TraitRef,
        span: riddle_base::Span,
    ) {
        for bound in crate::item_bounds(self.db, assoc) {
            let cause = Cause { span, bound: Some(bound.site), tag: 0 };
            if !self.require(bound.predicate.subst(trait_ref.args), cause) {
                break;
            }
        }
    }

    fn trait_requirements(&mut self, trait_ref: TraitRef, written: &hir::Bound) {
        let (db, span) = (self.db, self.item.name_span);
        for bound in super_predicates(db, trait_ref.def) {
            let predicate = bound.predicate.subst(trait_ref.args);
            let Err(failure) =
                self.prove(predicate, Cause { span, bound: Some(bound.site), tag: 0 })
            else {
                continue;
            };
            let (Some(goal), SolveErrorKind::Unimplemented) = (predicate.as_trait(), failure.kind)
            else {
                self.diagnostics.push(failure.report(db, self.def));
                continue;
            };
            let message = format!(
                "`{}` must implement `{goal}` to implement `{}`",
                goal.self_ty(),
                trait_ref.def.name()
            );
            let error =
                failure.explain(db, self.at(36, span, message, format!("`{goal}` is missing")));
            self.diagnostics.push(error.note_at(bound.site, "it is a supertrait"));
        }
        // The first is the trait itself.
        for bound in predicates_of(db, trait_ref.def).iter().skip(1) {
            self.require(
                bound.predicate.subst(trait_ref.args),
                Cause { span: written.span, bound: Some(bound.site), tag: 0 },
            );
        }
        for &arg in &trait_ref.args[1..] {
            self.well_formed(arg, written.span);
        }
    }

    /// The struct or enum that an impl of `Copy` or `Drop` is for.
    fn own_adt(&mut self, header: ImplHeader, code: u16, trait_name: &str) -> Option<DefId> {
        let adt = header
            .self_ty
            .as_adt()
            .map(|(def, _)| def)
            .filter(|def| def.package_root() == self.def.package_root());
        if adt.is_none() && !self.in_std() {
            let message = format!(
                "`{trait_name}` can be implemented only for a struct or an enum of this package"
            );
            self.error(code, self.item.name_span, message, "");
        }
        adt
    }

    fn copy_impl(&mut self, header: ImplHeader) {
        let (db, span, ty) = (self.db, self.item.name_span, header.self_ty);
        let Some(adt) = self.own_adt(header, 41, "Copy") else { return };
        if let Some(destructor) = drop_impl(db, adt) {
            let error =
                self.at(55, span, format!("`{}` cannot be both `Copy` and `Drop`", adt.name()), "");
            let error = error
                .secondary(hir::name_site(db, destructor), "each copy would run this destructor");
            return self.diagnostics.push(error);
        }
        let variants = hir::adt(db, adt).variants.iter().enumerate();
        let mut fields = variants.flat_map(|(index, variant)| {
            variant.fields.iter().zip(field_types(db, self.env, ty, index))
        });
        if let Some((field, field_ty)) = fields.find(|&(_, &ty)| !is_copy(db, self.env, ty)) {
            let error = self.at(41, span, format!("`{ty}` cannot be `Copy`"), "");
            self.diagnostics.push(
                error.secondary(field.ty.span.within(adt), format!("`{field_ty}` is not `Copy`")),
            );
        }
    }

    /// The other derives have a method, whose body asks this of the fields.
    fn derived_eq(&mut self, trait_ref: TraitRef) {
        let (db, ty) = (self.db, trait_ref.self_ty());
        let Some((adt, _)) = ty.as_adt().filter(|_| self.diagnostics.is_empty()) else { return };
        for (index, variant) in hir::adt(db, adt).variants.iter().enumerate() {
            for (field, &ty) in variant.fields.iter().zip(field_types(db, self.env, ty, index)) {
                let cause = Cause { span: field.ty.span, ..Cause::default() };
                if let Err(error) = self.prove(TraitRef::new(trait_ref.def, [ty]).into(), cause) {
                    let derive = self.item.name_span.within(self.def);
                    return self
                        .diagnostics
                        .push(error.report(db, adt).secondary(derive, "every field must be `Eq`"));
                }
            }
        }
    }

    /// A destructor must apply to every instance of its type.
    fn drop_impl(&mut self, header: ImplHeader) {
        let db = self.db;
        let Some(adt) = self.own_adt(header, 74, "Drop") else { return };
        let identity = generics_of(db, adt).identity;
        let mut args = vec![None; header.param_count as usize];
        if !header.self_ty.match_against(Ty::new(TyKind::Adt(adt, identity)), &mut args) {
            let message = format!("`Drop` must be implemented for every `{}`", adt.name());
            return self.error(
                74,
                self.item.name_span,
                message,
                format!("this covers only `{}`", header.self_ty),
            );
        }
        let args: Vec<_> = args.into_iter().map(|arg| arg.unwrap_or_else(Ty::error)).collect();
        let mut bounds = predicates_of(db, self.def).iter();
        if let Some(extra) =
            bounds.find(|bound| !holds(db, param_env(db, adt), bound.predicate.subst(&args)))
        {
            let message = format!(
                "this `Drop` impl requires `{}`, but `{}` does not",
                extra.predicate,
                adt.name()
            );
            self.error(74, extra.site.span, message, "the type must have the same bounds");
        }
    }
}
