//! Checks each item of a trait impl against its declaration in the trait.

use riddle_base::{DefId, DefKind, Span};
use riddle_diagnostics::{Code, Diagnostic};
use riddle_hir::{self as hir, ItemKind};

use super::Checker;
use crate::{
    Args, Bound, Cause, ClosureKind, Fold, ParamEnv, TraitRef, Ty, TyFlags, TyKind, elaborate,
    fn_sig, generics_of, holds, impl_header, item_bounds, normalize, param_env, predicates_of,
    type_of,
};

impl<'db> Checker<'db> {
    pub(super) fn associated_type(&mut self, alias: &hir::TypeAlias) {
        if let (Some(written), Some(_)) = (&alias.ty, self.item.generics.parent) {
            self.well_formed(type_of(self.db, self.def), written.span);
        }
    }

    pub(super) fn member_of_impl(&mut self) {
        let (db, def) = (self.db, self.def);
        let Some(impl_) = self.item.generics.parent.filter(|parent| parent.kind() == DefKind::Impl)
        else {
            return;
        };
        let Some(trait_ref) = impl_header(db, impl_).trait_ref else { return };
        if trait_ref.has_error()
            || !self.diagnostics.is_empty()
            || self.item.attrs.has(hir::AttrFlags::DERIVED)
        {
            return;
        }
        // The solver never finds an impl that breaks the orphan rule, not even for its own items.
        if super::check_item(db, impl_).iter().any(|error| error.code == Some(Code(48))) {
            return;
        }
        if let Some(kind) = ClosureKind::of_trait(db, trait_ref.def)
            && (def.kind() == DefKind::Function && def.name() == "call")
        {
            return self.call_method(kind, impl_, trait_ref);
        }
        let mut declared = hir::members(db, trait_ref.def).iter().copied();
        let Some(declared) =
            declared.find(|each| (each.name(), each.kind()) == (def.name(), def.kind()))
        else {
            return self.stranger(trait_ref.def);
        };
        match &self.item.kind {
            ItemKind::Function(function) if !hir::declaration_has_errors(db, declared) => {
                self.method(function, declared, trait_ref);
            }
            ItemKind::Const(constant) => {
                let expected = type_of(db, declared).subst(trait_ref.args);
                self.same_type(1, "type", expected, type_of(db, def), constant.ty.span, declared);
            }
            ItemKind::TypeAlias(hir::TypeAlias { ty: Some(written), .. }) => {
                self.meets_declared_bounds(declared, trait_ref, written.span);
            }
            _ => {}
        }
    }

    fn stranger(&mut self, trait_: DefId) {
        let (name, span) = (self.def.name(), self.item.name_span);
        let message =
            format!("`{name}` is not {} of the trait `{}`", hir::describe(self.def), trait_.name());
        let error = self.at(68, span, message, "the trait does not declare this");
        self.diagnostics.push(
            match hir::closest_name(
                name,
                hir::members(self.db, trait_).iter().map(|each| each.name()),
            ) {
                Some(close) => error.fix(
                    format!("did you mean `{close}`?"),
                    span.within(self.def),
                    close.as_str(),
                ),
                None => error.help("move it to an inherent `impl`"),
            },
        );
    }

    fn mismatch(&mut self, error: Diagnostic, declared: DefId) {
        self.diagnostics
            .push(error.note_at(hir::name_site(self.db, declared), "the trait declares it here"));
    }

    /// Reports it unless the two types are the same, and returns whether they are.
    fn same_type(
        &mut self,
        code: u16,
        part: &str,
        expected: Ty,
        found: Ty,
        span: Span,
        declared: DefId,
    ) -> bool {
        if expected == found {
            return true;
        }
        let (expected, found) = (self.normalize(expected), self.normalize(found));
        let is_same = expected == found || expected.has_error() || found.has_error();
        if !is_same {
            let message = format!("the {part} of `{}` differs from the trait's", self.def.name());
            self.mismatch(
                self.at(code, span, message, format!("expected `{expected}`, found `{found}`")),
                declared,
            );
        }
        is_same
    }

    fn method(&mut self, function: &hir::Function, declared: DefId, trait_ref: TraitRef) {
        let db = self.db;
        if let Some(difference) = self.difference_in_shape(function, declared) {
            let message =
                format!("`{}` differs from its declaration in the trait", self.def.name());
            return self.mismatch(self.at(28, self.item.name_span, message, difference), declared);
        }
        let generics = generics_of(db, self.def);
        let args =
            Ty::list(trait_ref.args.iter().chain(&generics.identity[generics.parent_count..]));
        if !self.bounds_are_implied(declared, args) {
            return;
        }
        let (expected, found) = (fn_sig(db, declared).subst(args), fn_sig(db, self.def));
        let mut params = expected.params().iter().zip(found.params()).zip(&function.params);
        if !params.all(|((&expected, &found), param)| {
            self.same_type(29, "parameter type", expected, found, param.ty.span, declared)
        }) {
            return;
        }
        let result = self.fill_opaques(
            expected.result(),
            self.normalize(found.result()),
            function.result.span,
        );
        self.same_type(30, "return type", result, found.result(), function.result.span, declared);
    }

    fn difference_in_shape(&self, function: &hir::Function, declared: DefId) -> Option<String> {
        let expected = hir::function(self.db, declared);
        let [own, wanted] = [self.def, declared].map(|def| {
            let params = hir::generics(self.db, def).params.iter();
            params
                .map(|param| matches!(param.kind, hir::GenericParamKind::Const(_)))
                .collect::<Vec<_>>()
        });
        let counts = |what: &str, wanted: usize, own: usize| {
            format!(
                "the trait's has {wanted} {what}{}, but this has {own}",
                if wanted == 1 { "" } else { "s" }
            )
        };
        Some(if function.has_self != expected.has_self {
            format!("the trait's takes {}`self`", if expected.has_self { "" } else { "no " })
        } else if function.params.len() != expected.params.len() {
            counts("parameter", expected.params.len(), function.params.len())
        } else if own.len() != wanted.len() {
            counts("generic parameter", wanted.len(), own.len())
        } else if own != wanted {
            "one has a type parameter where the other has a constant".to_owned()
        } else if function.is_unsafe != expected.is_unsafe {
            format!("the trait's is {}`unsafe`", if expected.is_unsafe { "" } else { "not " })
        } else if function.is_extern_c != expected.is_extern_c {
            format!("the trait's is {}`extern`", if expected.is_extern_c { "" } else { "not " })
        } else {
            return None;
        })
    }

    fn own_bounds(&self, method: DefId) -> &'db [Bound] {
        let inherited = method.parent().map_or(0, |parent| predicates_of(self.db, parent).len());
        &predicates_of(self.db, method)[inherited..]
    }

    /// Whether a caller who meets the trait's bounds meets this method's. Assumes the trait's from
    /// here on.
    fn bounds_are_implied(&mut self, declared: DefId, args: Args) -> bool {
        let (db, own, given) = (self.db, self.own_bounds(self.def), self.own_bounds(declared));
        let given: Vec<_> = given.iter().map(|bound| bound.predicate.subst(args)).collect();
        if own.iter().map(|bound| &bound.predicate).eq(&given) {
            return true;
        }
        let outer =
            self.def.parent().map_or(ParamEnv::EMPTY, |impl_| param_env(db, impl_)).predicates();
        let mut given = elaborate(db, given);
        given.retain(|predicate| predicate.has_params());
        let written = ParamEnv::new(&[outer, &given].concat(), false);
        let given: Vec<_> =
            given.iter().map(|&predicate| normalize(db, written, predicate)).collect();
        self.env = ParamEnv::new(&[outer, &given].concat(), false);
        let Some(extra) = own.iter().find(|bound| !holds(db, self.env, bound.predicate)) else {
            return true;
        };
        let message =
            format!("`{}` requires more than the trait's declaration does", self.def.name());
        self.mismatch(
            self.at(
                35,
                extra.site.span,
                message,
                format!("the trait does not require `{}`", extra.predicate),
            ),
            declared,
        );
        false
    }

    /// `expected`, with each `impl Trait` of the trait replaced by what `found` has in its place.
    fn fill_opaques(&mut self, expected: Ty, found: Ty, span: Span) -> Ty {
        if let TyKind::Opaque(def, args) = expected.kind() {
            for bound in item_bounds(self.db, def) {
                let filled =
                    bound.predicate.subst(args).fold(TyFlags::OPAQUE, &mut |ty| match ty.kind() {
                        _ if ty == expected => found,
                        // A nested `impl Trait` may be anything.
                        TyKind::Opaque(..) => Ty::error(),
                        _ => ty,
                    });
                self.require(filled, Cause { span, bound: Some(bound.site), tag: 0 });
            }
            return found;
        }
        if !expected.has(TyFlags::OPAQUE) || !expected.same_constructor(found) {
            return expected;
        }
        let pairs = expected.children().iter().zip(found.children());
        expected.with_children(
            &pairs
                .map(|(&expected, &found)| self.fill_opaques(expected, found, span))
                .collect::<Vec<_>>(),
        )
    }
}
