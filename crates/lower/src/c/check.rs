//! Which functions C can call by name, and which signatures C has no way to express.

use riddle_base::{Db, DefId, DefKind, Package, Symbol};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{AttrFlags, attrs, function, name_site, package_items};
use riddle_mono::unsized_tail;
use riddle_types::{Fold, ParamEnv, Ty, TyKind, fn_sig, generics_of, normalize};

use super::Crossing;

fn is_marked_for_export(db: &dyn Db, def: DefId) -> bool {
    let attrs = attrs(db, def);
    attrs.flags.intersects(AttrFlags::C_EXPORT | AttrFlags::NO_MANGLE)
        || attrs.symbol_name.is_some()
}

fn is_generic(db: &dyn Db, def: DefId) -> bool {
    !generics_of(db, def).params.is_empty()
}

/// The functions of `package` that get a C symbol: the free `extern "C"` ones, and those marked
/// `#[c_export]`. A generic `extern "C"` function has none, and serves only as a callback.
pub fn exports(db: &dyn Db, package: Package) -> Vec<DefId> {
    let is_export = |&def: &DefId| {
        let is_free = def.parent().is_some_and(|parent| parent.kind() == DefKind::Module);
        def.kind() == DefKind::Function
            && function(db, def).has_body
            && (function(db, def).is_extern_c && is_free || is_marked_for_export(db, def))
            && !is_generic(db, def)
    };
    package_items(db, package).iter().copied().filter(is_export).collect()
}

pub(crate) fn export_name(db: &dyn Db, def: DefId) -> Symbol {
    attrs(db, def).symbol_name.unwrap_or(def.name())
}

/// `earlier` has the C name of `def` already; `None` stands for the program's entry point.
pub(crate) fn duplicate_export(db: &dyn Db, def: DefId, earlier: Option<DefId>) -> Diagnostic {
    let error =
        Diagnostic::error(64, format!("the C symbol `{}` is defined twice", export_name(db, def)))
            .primary(name_site(db, def), "this function is exported under that name")
            .help("rename it, or give it another symbol with `#[export_name = \"..\"]`");
    match earlier {
        Some(earlier) => error.secondary(name_site(db, earlier), "and so is this one"),
        None => error.note("the program starts at that symbol"),
    }
}

/// The faults of a function that is imported from C, or that C may call. Any other item has none.
pub fn signature_diagnostics(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    if def.kind() != DefKind::Function {
        return Vec::new();
    }
    let declared = function(db, def);
    let is_export = !declared.is_import && is_marked_for_export(db, def);
    if is_export && is_generic(db, def) {
        let error = Diagnostic::error(40, "a generic function cannot be exported to C");
        return vec![
            error.primary(name_site(db, def), "each of its instances would need this one symbol"),
        ];
    } else if !is_export && !declared.is_extern_c {
        return Vec::new();
    }
    let sig = fn_sig(db, def);
    let params =
        sig.params().iter().zip(&declared.params).map(|(&ty, param)| (ty, param.span, false));
    let check = |(ty, span, is_result): (Ty, riddle_base::Span, bool)| {
        let ty = Some(ty)
            .filter(|ty| !ty.has_params())
            .map(|ty| normalize(db, ParamEnv::CONCRETE, ty))?;
        let (why, help) =
            fault(db, Some(ty).filter(|ty| !ty.has_error())?, is_result, declared.is_import)?;
        let verb =
            if is_result { "returned between Riddle and" } else { "passed between Riddle and" };
        Some(
            Diagnostic::error(40, format!("`{ty}` cannot be {verb} C"))
                .primary(span.within(def), why)
                .help(help),
        )
    };
    params.chain([(sig.result(), declared.result.span, true)]).filter_map(check).collect()
}

/// Why `ty` cannot cross, and what to do instead.
fn fault(
    db: &dyn Db,
    ty: Ty,
    is_result: bool,
    is_import: bool,
) -> Option<(&'static str, &'static str)> {
    let tail = unsized_tail(db, ty.pointee().or_else(|| riddle_types::boxed_ty(db, ty))?)?;
    match Crossing::of(db, ty) {
        Crossing::Text if is_result && !is_import => Some((
            "C would need a NUL at its end",
            "return a `&CStr`, or a pointer from `CString::into_raw`",
        )),
        Crossing::Slice if is_result => Some((
            "a C function has one result",
            "return the pointer, and write the length through a `&mut usize`",
        )),
        Crossing::Plain(_) if matches!(tail.kind(), TyKind::Dyn(_)) => Some((
            "this pointer carries a vtable",
            "pass a pointer to it instead, which is one word",
        )),
        Crossing::Plain(_) => Some((
            "this pointer carries a length",
            "use `&str` or `&[T]`, or pass the two parts apart",
        )),
        _ => None,
    }
}
