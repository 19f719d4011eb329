//! Checks the signatures of functions, those that the runtime calls included.

use riddle_base::{Db, DefId, DefKind, Package, PackageKind, query};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{self as hir, AttrFlags, LangItem};
use rustc_hash::FxHashMap;

use super::Checker;
use crate::{Fold, ParamEnv, Ty, TyKind, fn_sig, generics_of, implements, normalize, type_of};

impl Checker<'_> {
    pub(super) fn function(&mut self, function: &hir::Function) {
        let sig = fn_sig(self.db, self.def);
        let written = function.params.iter().map(|param| &param.ty).chain([&function.result]);
        // A trait may declare a method that only sized types can implement.
        let needs_sizes = function.has_body || function.is_import;
        let mut is_sound = true;
        for (&ty, written) in sig.types.iter().zip(written) {
            is_sound &= if needs_sizes {
                self.value_type(ty, written.span)
            } else {
                self.well_formed(ty, written.span)
            };
        }
        if !is_sound || sig.has_error() {
            return;
        }
        if function.has_self {
            self.receiver(self.normalize(sig.params()[0]), &function.params[0]);
        }
        if function.is_import && self.item.generics.count() > 0 {
            self.error(
                40,
                self.item.name_span,
                "a C function cannot be generic",
                "it has only one symbol",
            );
        }
        if self.item.attrs.has(AttrFlags::TEST) {
            self.diagnostics.extend(check_entry_point(self.db, self.def, "a test"));
        }
    }

    fn receiver(&mut self, ty: Ty, param: &hir::Param) {
        let Some(parent) = self.item.generics.parent else { return };
        let own = match parent.kind() {
            DefKind::Trait => generics_of(self.db, parent).identity[0],
            _ => self.normalize(type_of(self.db, parent)),
        };
        let pointee = |&ty: &Ty| match ty.kind() {
            TyKind::Ref(target, _) => Some(target),
            TyKind::Adt(_, &[target, ..]) if implements(self.db, self.env, ty, LangItem::Deref) => {
                Some(target)
            }
            _ => None,
        };
        if !own.has_error() && !std::iter::successors(Some(ty), pointee).any(|each| each == own) {
            let label = "it must be `Self`, or a reference or smart pointer to `Self`";
            self.error(34, param.ty.span, format!("`self` cannot have the type `{ty}`"), label);
        }
    }
}

/// Checks a function that the runtime calls.
fn check_entry_point(db: &dyn Db, def: DefId, what: &str) -> Option<Diagnostic> {
    let (function, result) =
        (hir::function(db, def), normalize(db, ParamEnv::EMPTY, fn_sig(db, def).result()));
    let error = |site, problem: &str| {
        Diagnostic::error(71, format!("{what} cannot {problem}")).primary(site, "")
    };
    if let Some(param) = function.params.first() {
        let error = error(param.span.within(def), "have parameters");
        return Some(if def.name() == "main" {
            error.help("`std::env::args()` gives the command line")
        } else {
            error
        });
    }
    if hir::generics(db, def).count() > 0 {
        return Some(error(hir::name_site(db, def), "be generic"));
    }
    if function.is_unsafe || function.is_extern_c {
        return Some(error(hir::name_site(db, def), "be `unsafe` or `extern`"));
    }
    (!result.is_unit() && !implements(db, ParamEnv::EMPTY, result, LangItem::Termination)).then(|| {
        Diagnostic::error(35, format!("{what} cannot return `{result}`"))
            .primary(function.result.span.within(def), "this does not implement `Termination`")
            .help("return `()`, `i32`, `ExitCode`, or a `Result` of one of them whose error implements `Debug`")
    })
}

/// Checks `main`, and that no two functions are exported as one C symbol.
#[query]
pub(super) fn entry_points(db: &dyn Db, package: Package) -> Vec<Diagnostic> {
    let main = hir::main_function(db, package).filter(|_| package.kind(db) == PackageKind::Program);
    let mut errors = Vec::from_iter(main.and_then(|main| check_entry_point(db, main, "`main`")));
    let mut symbols = FxHashMap::default();
    for &def in hir::package_items(db, package).iter().filter(|def| def.kind() == DefKind::Function)
    {
        let hir::Item { attrs, generics, kind: hir::ItemKind::Function(function), .. } =
            hir::item(db, def)
        else {
            continue;
        };
        let is_free_extern =
            function.is_extern_c && generics.parent.is_none() && generics.count() == 0;
        let is_exported =
            is_free_extern || attrs.flags.intersects(AttrFlags::C_EXPORT | AttrFlags::NO_MANGLE);
        let symbol = attrs.symbol_name.unwrap_or(def.name());
        if is_exported
            && function.has_body
            && def.disambiguator() == 0
            && let Some(first) = symbols.insert(symbol, def)
        {
            let error = Diagnostic::error(64, format!("the C symbol `{symbol}` is defined twice"))
                .primary(hir::name_site(db, def), "exported again here")
                .secondary(hir::name_site(db, first), "first exported here");
            errors.push(error.help("rename one, or give it `#[export_name = \"..\"]`"));
        }
    }
    errors
}
