//! The wording of type errors, and the fixes that they offer.

mod members;
mod mismatch;
mod obligations;
mod operations;

use std::fmt::Display;

use riddle_base::{Site, Symbol};
use riddle_diagnostics::{Diagnostic, did_you_mean};
use riddle_hir as hir;
use riddle_types::{Fold, Ty, TyKind, VarKind};

use super::Checker;
use super::operator::Operation;

/// Why an obligation was registered, where the solver's own message would not say it well.
#[derive(Clone, Copy)]
pub(super) enum Reason {
    Bound,
    Operator(Operation),
    Index,
    IndexMut,
    /// The element of `[v; n]`.
    Repeat,
    /// The conversion of the error in `?`.
    Try,
}

/// A list names this many things before it only counts the rest.
const MAX_LISTED: usize = 4;

/// "1 field", "2 fields".
pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "`a`, `b` and `c`".
pub(super) fn list(names: impl Iterator<Item = impl Display>) -> String {
    let mut names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    if names.len() > MAX_LISTED + 1 {
        let rest = names.drain(MAX_LISTED..).len();
        names.push(format!("{rest} more"));
    }
    match &names[..] {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => names.concat(),
    }
}

/// Offers the closest of the `known` names in place of `typed`, or else lists them if they are few.
pub(super) fn with_suggestion(
    diagnostic: Diagnostic,
    at: Site,
    typed: Symbol,
    noun: &str,
    known: impl Iterator<Item = Symbol>,
) -> Diagnostic {
    let known: Vec<_> = known.filter(|&name| name != typed).map(Symbol::as_str).collect();
    match did_you_mean(typed.as_str(), known.iter().copied()) {
        Some(closest) => {
            diagnostic.fix(format!("did you mean the {noun} `{closest}`?"), at, closest)
        }
        None if (1..=2 * MAX_LISTED).contains(&known.len()) => {
            let verb = if known.len() == 1 { " is" } else { "s are" };
            diagnostic.note(format!("its {noun}{verb} {}", list(known.iter())))
        }
        None => diagnostic,
    }
}

impl Checker<'_> {
    /// Whether something that `ty` lacks is explained by an error that was reported already: in the
    /// type itself, or in the bounds on its parameters.
    pub(super) fn is_excused(&self, ty: Ty) -> bool {
        let ty = self.table.resolve(ty);
        let item = hir::span_owner(self.owner);
        let mut declarations = [item].into_iter().chain(hir::generics(self.db, item).parent);
        ty.has_error()
            || (ty.has_params()
                && declarations.any(|def| hir::declaration_has_errors(self.db, def)))
    }

    /// A type as part of a sentence.
    pub(super) fn show(&self, ty: Ty) -> String {
        let ty = self.table.resolve(ty);
        match ty.kind() {
            TyKind::Infer(var) if var.kind == VarKind::Int => "an integer".to_owned(),
            TyKind::Infer(var) if var.kind == VarKind::Float => "a float".to_owned(),
            TyKind::Closure(..) => "a lambda".to_owned(),
            _ => format!("`{ty}`"),
        }
    }
}
