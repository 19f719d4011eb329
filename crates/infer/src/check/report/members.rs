//! Fields, methods, variants and associated items that are not there, or not for this code.

use riddle_base::{DefKind, Span, Symbol, sym};
use riddle_diagnostics::{Diagnostic, did_you_mean};
use riddle_hir::{self as hir, ExprId, ExprKind, LangItem, Name};
use riddle_types::{self as types, Answer, Cause, Fold, Predicate, Ty, TyKind};

use super::{list, with_suggestion};
use crate::check::Checker;
use crate::check::autoderef::Autoderef;
use crate::check::method::{Candidate, Misses, Mode};

/// The methods that return a `Result` in Rust only because a lock can be poisoned.
const UNPOISONED: [&str; 9] = [
    "lock",
    "read",
    "write",
    "wait",
    "wait_while",
    "wait_timeout",
    "get_mut",
    "into_inner",
    "join",
];

/// Names that the Riddle Book's library and other languages use, and the method that is meant.
const SYNONYMS: [(&str, &str); 8] = [
    ("length", "len"),
    ("size", "len"),
    ("append", "push"),
    ("add", "insert"),
    ("has", "contains"),
    ("includes", "contains"),
    ("slice", "get"),
    ("substring", "get"),
];

impl Checker<'_> {
    pub(in crate::check) fn private_field(&self, owner: Ty, name: Name) -> Diagnostic {
        Diagnostic::error(
            54,
            format!("the field `{}` of {} is private", name.symbol, self.show(owner)),
        )
        .primary(self.site(name.span), "only the struct's own module can use it")
    }

    pub(in crate::check) fn unknown_variant(&self, ty: Ty, name: Name) -> Diagnostic {
        let at = self.site(name.span);
        let Some((def, _)) =
            self.table.shallow(ty).as_adt().filter(|(def, _)| def.kind() == DefKind::Enum)
        else {
            return Diagnostic::error(50, format!("cannot find `{}`", name.symbol))
                .primary(at, format!("not in scope, and {} has no variants", self.show(ty)));
        };
        let diagnostic =
            Diagnostic::error(50, format!("`{}` has no variant `{}`", def.name(), name.symbol))
                .primary(at, "unknown variant");
        let variants = hir::members(self.db, def).iter().map(|variant| variant.name());
        with_suggestion(diagnostic, at, name.symbol, "variant", variants)
    }

    /// `ty` and all that it dereferences to.
    fn deref_chain(&mut self, ty: Ty) -> Vec<Ty> {
        let mut autoderef = Autoderef::new(self.table.shallow(ty), Span::default());
        let mut chain = vec![autoderef.ty];
        while self.step(&mut autoderef) {
            chain.push(autoderef.ty);
        }
        chain
    }

    fn visible_fields(&self, chain: &[Ty]) -> Vec<Symbol> {
        let structs = chain
            .iter()
            .filter_map(|ty| ty.as_adt())
            .filter(|(def, _)| def.kind() == DefKind::Struct);
        (structs.flat_map(|(def, _)| &hir::variant(self.db, def).1.fields))
            .filter(|field| field.visibility.is_visible_from(self.owner))
            .map(|field| field.name.symbol)
            .collect()
    }

    pub(in crate::check) fn unknown_field(
        &mut self,
        base: ExprId,
        ty: Ty,
        name: Name,
    ) -> Diagnostic {
        let (at, chain) = (self.site(name.span), self.deref_chain(ty));
        let (value, _) = self.behind_refs(ty);
        let diagnostic =
            Diagnostic::error(6, format!("{} has no field `{}`", self.show(value), name.symbol))
                .primary(at, "unknown field");
        if name.symbol == "await" {
            let error =
                Diagnostic::new(riddle_diagnostics::Severity::Error, "Riddle has no `async`");
            return error
                .primary(at, "so there is nothing to await")
                .help("run concurrent work with `std::thread`");
        }
        if self.has_member(&chain, name.symbol) {
            let after = riddle_diagnostics::Location::After(at);
            return diagnostic.fix("there is a method of that name: call it", after, "()");
        }
        if matches!(value.kind(), TyKind::Ptr(..)) {
            return self.suggest_around(
                diagnostic,
                base,
                "dereference the pointer first",
                "(*",
                ")",
            );
        }
        if let Some(help) = self.wrapper_advice(value) {
            return diagnostic.help(help);
        }
        with_suggestion(
            diagnostic,
            at,
            name.symbol,
            "field",
            self.visible_fields(&chain).into_iter(),
        )
    }

    fn wrapper_advice(&self, ty: Ty) -> Option<&'static str> {
        let is_wrapper =
            [LangItem::Option, LangItem::Result].iter().any(|&it| self.lang_args(ty, it).is_some());
        is_wrapper.then_some("to use the value inside, get at it with `?`, `match` or `.unwrap()`")
    }

    pub(in crate::check) fn unknown_method(
        &mut self,
        call: ExprId,
        receiver: ExprId,
        chain: &[Ty],
        name: Name,
        misses: &Misses,
    ) -> Diagnostic {
        let (value, _) = self.behind_refs(chain[0]);
        if let Some(diagnostic) = self.unusable_member(value, name, "method", misses) {
            return diagnostic;
        }
        let at = self.site(name.span);
        let mut diagnostic =
            Diagnostic::error(13, format!("{} has no method `{}`", self.show(value), name.symbol))
                .primary(at, "unknown method");
        if let ExprKind::MethodCall { name: earlier, .. } = self.body[receiver].kind
            && matches!(name.symbol.as_str(), "unwrap" | "expect")
            && UNPOISONED.contains(&earlier.symbol.as_str())
        {
            let rest = Span::new(name.span.lo.saturating_sub(1), self.span(call).hi);
            return diagnostic
                .note(format!(
                    "a panic ends the process, so nothing is poisoned and `{}` cannot fail",
                    earlier.symbol
                ))
                .fix(format!("remove `.{}(..)`", name.symbol), self.site(rest), "");
        }
        if self.visible_fields(chain).contains(&name.symbol) {
            let parentheses = self.site(Span::new(name.span.hi, self.span(call).hi));
            return diagnostic.fix(
                "there is a field of that name: leave out the parentheses",
                parentheses,
                "",
            );
        }
        let is_iterator_method =
            hir::member(self.db, self.lang(LangItem::Iterator), name.symbol).is_some();

        if is_iterator_method && self.has_member(chain, sym!("iter")) {
            return self.suggest_method(
                diagnostic,
                receiver,
                "it is a method of iterators",
                "iter",
            );
        }
        if self.has_member(chain, name.symbol) {
            let value = self.table.resolve(value);
            return diagnostic.help(format!(
                "`{0}` takes no `self`: call it as `{value}::{0}(..)`",
                name.symbol
            ));
        }
        if let (Some(advice), Some((_, args))) = (self.wrapper_advice(value), value.as_adt()) {
            let inside = self.deref_chain(args[0]);
            if self.has_member(&inside, name.symbol) {
                return diagnostic.help(advice);
            }
        }
        if let Some(note) = self.unmet_bound(misses, value) {
            diagnostic = diagnostic.note(note);
        }
        self.suggest_member(diagnostic, name, "method", chain)
    }

    pub(in crate::check) fn unknown_associated(
        &mut self,
        ty: Ty,
        name: Name,
        misses: &Misses,
    ) -> Diagnostic {
        if let Some(diagnostic) = self.unusable_member(ty, name, "item", misses) {
            return diagnostic;
        }
        let is_enum = ty.as_adt().is_some_and(|(def, _)| def.kind() == DefKind::Enum);
        if is_enum && name.symbol.as_str().starts_with(char::is_uppercase) {
            return self.unknown_variant(ty, name);
        }
        let message = format!("{} has no function or constant `{}`", self.show(ty), name.symbol);
        let diagnostic =
            Diagnostic::error(13, message).primary(self.site(name.span), "unknown item");
        match self.unmet_bound(misses, ty) {
            Some(note) => diagnostic.note(note),
            None => self.suggest_member(diagnostic, name, "item", &[ty]),
        }
    }

    fn suggest_member(
        &mut self,
        diagnostic: Diagnostic,
        name: Name,
        noun: &str,
        chain: &[Ty],
    ) -> Diagnostic {
        match self.closest_member(chain, name.symbol) {
            Some(closest) => diagnostic.fix(
                format!("did you mean the {noun} `{closest}`?"),
                self.site(name.span),
                closest,
            ),
            None => diagnostic,
        }
    }

    /// The error for a member that exists but is ambiguous, private or beyond `dyn`.
    fn unusable_member(
        &self,
        ty: Ty,
        name: Name,
        noun: &str,
        misses: &Misses,
    ) -> Option<Diagnostic> {
        let (at, symbol) = (self.site(name.span), name.symbol);
        if let Some(first) = misses.ambiguous.first() {
            let mut diagnostic = Diagnostic::error(
                13,
                format!("{} has more than one {noun} `{symbol}`", self.show(ty)),
            )
            .primary(at, "this is ambiguous");
            let mut traits: Vec<_> =
                misses.ambiguous.iter().filter_map(|item| item.parent()).collect();
            traits.retain(|parent| parent.kind() == DefKind::Trait);
            if let Some(example) = traits.first() {
                diagnostic = diagnostic
                    .note(format!("it could come from {}", list(traits.iter().map(|it| it.name()))))
                    .help(format!(
                        "name the trait that you mean, as in `{}::{symbol}(..)`",
                        example.name()
                    ));
            } else {
                diagnostic =
                    diagnostic.note_at(hir::name_site(self.db, *first), "this is one of them");
            }
            return Some(diagnostic);
        }
        if let Some((method, why)) = misses.undispatchable {
            let diagnostic =
                Diagnostic::error(13, format!("`{symbol}` cannot be called on a `dyn` value"))
                    .primary(at, format!("because {why}"));
            return Some(
                diagnostic.note_at(hir::name_site(self.db, method), "it is declared here"),
            );
        }
        let diagnostic =
            Diagnostic::error(54, format!("the {noun} `{symbol}` of {} is private", self.show(ty)))
                .primary(at, "only its own module can use it");
        Some(diagnostic.note_at(
            hir::name_site(self.db, misses.private?),
            "it is declared here, without `pub`",
        ))
    }

    /// Says which bound keeps an item of the right name from applying to `ty`.
    fn unmet_bound(&mut self, misses: &Misses, ty: Ty) -> Option<String> {
        let (candidate @ Candidate { item, .. }, receiver) = misses.unbounded?;
        let parent = item.parent()?;
        if parent.kind() == DefKind::Trait {
            let advice = if matches!(ty.kind(), TyKind::Param(_)) {
                "is not bounded by"
            } else {
                "does not implement"
            };
            return Some(format!(
                "`{}` belongs to `{}`, which {} {advice}",
                item.name(),
                parent.name(),
                self.show(ty)
            ));
        }
        let snapshot = self.table.snapshot();
        let args = self.parent_args(candidate);
        let subject = self.table.normalize(candidate.subject.subst(args), Cause::default());
        let mut unmet: Option<Predicate> = None;
        if self.table.unify(subject, receiver).is_ok() {
            let mut bounds =
                types::predicates_of(self.db, parent).iter().map(|it| it.predicate.subst(args));
            unmet = bounds.find(|&bound| self.table.evaluate(bound) == Answer::No);
        }
        let note = unmet.map(|unmet| {
            format!("`{}` exists only where `{}`", item.name(), self.table.resolve(unmet))
        });
        self.table.rollback(snapshot);
        note
    }

    /// Whether one of these types has a function or constant of this name.
    fn has_member(&mut self, chain: &[Ty], name: Symbol) -> bool {
        chain.iter().any(|&ty| !ty.is_general_var() && self.probe(&[ty], name, Mode::Path).is_ok())
    }

    /// The member of these types that `typed` is most likely a slip for.
    fn closest_member(&mut self, chain: &[Ty], typed: Symbol) -> Option<&'static str> {
        let synonym = SYNONYMS.iter().find(|(name, _)| typed == *name).map(|&(_, meant)| meant);
        if synonym.is_some_and(|meant| self.has_member(chain, Symbol::new(meant))) {
            return synonym;
        }
        let db = self.db;
        let packages = hir::visible_packages(db, db.package_of(self.owner));
        let is_close = |name: &Symbol| {
            *name != typed && did_you_mean(typed.as_str(), [name.as_str()]).is_some()
        };
        let mut close: Vec<_> =
            packages.iter().flat_map(|&it| hir::member_names(db, it)).filter(is_close).collect();
        close.sort();
        close.retain(|&name| self.has_member(chain, name));
        did_you_mean(typed.as_str(), close.into_iter().map(Symbol::as_str))
    }
}
