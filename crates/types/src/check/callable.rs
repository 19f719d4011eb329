//! Checks `impl Fn(A) -> R for T`, whose one method must agree with its header.

use riddle_base::{DefId, DefKind, sym};
use riddle_hir::{self as hir, LangItem, Mutability};

use super::Checker;
use crate::{ClosureKind, Fold, TraitRef, Ty, fn_sig, impl_assoc_ty};

impl Checker<'_> {
    pub(super) fn callable_impl(&mut self, kind: ClosureKind, trait_ref: TraitRef) {
        let call = hir::member(self.db, self.def, sym!("call"));
        if call.is_none_or(|call| call.kind() != DefKind::Function) {
            let error = self.at(
                21,
                self.item.name_span,
                format!("this impl of `{kind:?}` has no `call` method"),
                "",
            );
            let receiver = receiver(kind, trait_ref.self_ty()).1;
            self.diagnostics.push(
                error.help(format!(
                    "add `fun call({receiver}, ..)` with the signature of the header"
                )),
            );
        }
    }

    pub(super) fn call_method(&mut self, kind: ClosureKind, impl_: DefId, trait_ref: TraitRef) {
        let (db, span) = (self.db, self.item.name_span);
        let (function, sig) = (hir::function(db, self.def), self.normalize(fn_sig(db, self.def)));
        let output = hir::member(db, hir::lang_item(db, LangItem::FnOnce), sym!("Output"));
        let result = self
            .normalize(output.map_or_else(Ty::error, |output| impl_assoc_ty(db, impl_, output)));
        let (receiver_ty, spelling) = receiver(kind, self.normalize(trait_ref.self_ty()));
        let params = self.normalize(trait_ref.args[1]);
        let (span, label) = if sig.has_error() || result.has_error() || params.has_error() {
            return;
        } else if !function.has_self || sig.params()[0] != receiver_ty {
            (
                function.params.first().map_or(span, |param| param.span),
                format!("`{kind:?}` needs `{spelling}`"),
            )
        } else if sig.params()[1..] != *params.children() {
            (
                span,
                format!(
                    "the header takes `{params}`, but this takes `{}`",
                    Ty::tuple(sig.params()[1..].iter().copied())
                ),
            )
        } else if sig.result() != result {
            (function.result.span, format!("the header returns `{result}`"))
        } else if function.is_unsafe || !self.item.generics.params.is_empty() {
            (span, "it can be neither generic nor `unsafe`".to_owned())
        } else {
            return;
        };
        self.error(20, span, "`call` disagrees with the header of its impl", label);
    }
}

fn receiver(kind: ClosureKind, self_ty: Ty) -> (Ty, &'static str) {
    match kind {
        ClosureKind::Fn => (Ty::reference(self_ty, Mutability::Not), "&self"),
        ClosureKind::FnMut => (Ty::reference(self_ty, Mutability::Mut), "&mut self"),
        ClosureKind::FnOnce => (self_ty, "self"),
    }
}
