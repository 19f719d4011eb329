//! The checks on declarations that need types: impls against traits, coherence, well-formedness.
//!
//! A type that holds an error passes every check, so one mistake gives one diagnostic.

mod adt;
mod callable;
mod coherence;
mod impls;
mod members;
mod signature;
mod well_formed;

use riddle_base::{Db, DefId, Package, Span, query};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{self as hir, ItemKind, LangItem};

use crate::{
    Cause, Fold, Obligation, ParamEnv, Predicate, SolveError, TraitRef, Ty, param_env,
    signature_diagnostics, type_of,
};

/// What is wrong with the declaration of one item.
#[query]
pub fn check_item(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    let item = hir::item(db, def);
    if item.kind == ItemKind::Other {
        return Vec::new();
    }
    let diagnostics = signature_diagnostics(db, def);
    if !diagnostics.is_empty() {
        return diagnostics;
    }
    let mut checker = Checker { db, def, item, env: param_env(db, def), diagnostics };
    // With a bound lost to a name error, much would seem not to hold.
    if [Some(def), item.generics.parent]
        .into_iter()
        .flatten()
        .any(|def| hir::declaration_has_errors(db, def))
    {
        return checker.diagnostics;
    }
    match &item.kind {
        ItemKind::Function(function) => checker.function(function),
        ItemKind::Adt(adt) => checker.adt(adt),
        ItemKind::Impl(impl_) => checker.impl_(impl_),
        ItemKind::Trait(_) => checker.trait_name(),
        // A trait may declare a constant that only sized types can give.
        ItemKind::Const(constant) if !constant.has_body => {
            _ = checker.well_formed(type_of(db, def), constant.ty.span)
        }
        ItemKind::Const(constant) => drop(checker.value_type(type_of(db, def), constant.ty.span)),
        ItemKind::Static(data) => checker.static_(data),
        ItemKind::TypeAlias(alias) => checker.associated_type(alias),
        ItemKind::Other => {}
    }
    checker.member_of_impl();
    checker.diagnostics
}

/// What is wrong with a package's items taken together.
pub fn check_package(db: &dyn Db, package: Package) -> impl Iterator<Item = Diagnostic> {
    let found =
        adt::recursive_types(db, package).iter().chain(signature::entry_points(db, package));
    found.cloned()
}

struct Checker<'db> {
    db: &'db dyn Db,
    def: DefId,
    item: &'db hir::Item,
    env: ParamEnv,
    diagnostics: Vec<Diagnostic>,
}

impl Checker<'_> {
    fn at(
        &self,
        code: u16,
        span: Span,
        message: impl Into<String>,
        label: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::error(code, message).primary(span.within(self.def), label)
    }

    fn error(
        &mut self,
        code: u16,
        span: Span,
        message: impl Into<String>,
        label: impl Into<String>,
    ) {
        self.diagnostics.push(self.at(code, span, message, label));
    }

    fn in_std(&self) -> bool {
        self.def.package_root() == hir::std_root()
    }

    fn prove(&self, predicate: Predicate, cause: Cause) -> Result<(), Box<SolveError>> {
        crate::check(self.db, self.env, Obligation { predicate, cause })
    }

    /// Reports it unless `predicate` holds, and returns whether it does.
    fn require(&mut self, predicate: Predicate, cause: Cause) -> bool {
        let Err(error) = self.prove(predicate, cause) else { return true };
        self.diagnostics.push(error.report(self.db, self.def));
        false
    }

    fn require_trait(&mut self, ty: Ty, trait_: LangItem, span: Span) -> bool {
        let goal = TraitRef::new(hir::lang_item(self.db, trait_), [ty]);
        self.require(goal.into(), Cause { span, ..Cause::default() })
    }

    fn normalize<T: Fold>(&self, value: T) -> T {
        crate::normalize(self.db, self.env, value)
    }

    fn trait_name(&mut self) {
        let name = self.def.name();
        if matches!(name.as_str(), "Fn" | "FnMut" | "FnOnce") && !self.in_std() {
            let message = format!("a trait cannot be named `{name}`");
            self.error(
                48,
                self.item.name_span,
                message,
                "this name belongs to the callable traits",
            );
        }
    }

    fn static_(&mut self, data: &hir::Static) {
        let ty = type_of(self.db, self.def);
        let is_shared =
            !data.is_mut && !data.is_import && !self.item.attrs.has(hir::AttrFlags::THREAD_LOCAL);
        let before = self.diagnostics.len();
        if self.value_type(ty, data.ty.span)
            && is_shared
            && !self.require_trait(ty, LangItem::Sync, data.ty.span)
        {
            let error = self.diagnostics.remove(before);
            self.diagnostics.push(error.note("every thread can reach a `static`"));
        }
    }
}
