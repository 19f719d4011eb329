//! Patterns, with Rust's default binding modes.

use cranelift_entity::EntityRef;
use riddle_base::{DefKind, Span, sym};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{
    self as hir, BindingId, ExprId, ExprKind, LangItem, Literal, Mutability, Name, PatId, PatKind,
    PatList, Path, PathKind, Shape,
};
use riddle_types::{Args, Fold, Ty, TyKind};

use super::report::count;
use super::waiting::Node;
use super::{Checker, Expect};
use crate::result::{BindingMode, ItemRef};

/// The value that a pattern is tried against, and how its bindings take their parts of it.
#[derive(Clone, Copy)]
struct Subject {
    ty: Ty,
    mode: BindingMode,
}

impl Subject {
    fn part(self, ty: Ty) -> Self {
        Self { ty, ..self }
    }
}

impl Checker<'_> {
    pub(super) fn check_pat(&mut self, pat: PatId, ty: Ty) {
        self.check_subpat(pat, Subject { ty, mode: BindingMode::Value });
    }

    fn check_subpat(&mut self, pat: PatId, subject: Subject) {
        self.pat_info(pat).ty = subject.ty;
        let body = self.body;
        match body[pat].kind {
            PatKind::Wild => {}
            PatKind::Binding { binding, subpattern } => {
                self.bind(pat, binding, subject);
                if let Some(subpattern) = subpattern {
                    self.check_subpat(subpattern, subject);
                }
            }
            PatKind::VariantOrBinding(binding) => self.check_lone_name(pat, binding, subject),
            PatKind::Path(ref path) => self.check_path_pat(pat, path, subject),
            PatKind::TupleStruct(ref path, ref list) => {
                self.check_tuple_struct(pat, path, list, subject)
            }
            PatKind::Struct { ref path, ref fields, .. } => {
                self.check_struct_pat(pat, path, fields, subject)
            }
            PatKind::Tuple(ref list) => self.check_tuple_pat(pat, list, subject),
            PatKind::Ref(mutability, inner) => self.check_ref_pat(pat, mutability, inner, subject),
            PatKind::Literal(literal) => self.check_literal_pat(pat, literal, subject),
            PatKind::Range { start, end, .. } => self.check_range_pat(pat, [start, end], subject),
            PatKind::Slice { ref prefix, rest, ref suffix } => {
                self.check_slice_pat(pat, prefix, rest, suffix, subject);
            }
            PatKind::Or(ref alternatives) => {
                alternatives
                    .iter()
                    .for_each(|&alternative| self.check_subpat(alternative, subject));
            }
            PatKind::Error => self.pat_info(pat).ty = self.reported(),
        }
    }

    /// Follows the references around the subject, but for the innermost `kept`.
    fn peel_refs(&mut self, pat: PatId, mut subject: Subject, kept: usize) -> Subject {
        for _ in kept..self.behind_refs(subject.ty).1 {
            let reference = self.table.shallow(subject.ty);
            let TyKind::Ref(target, mutability) = reference.kind() else { break };
            self.pat_info(pat).derefs.push(reference);
            let mode = match subject.mode {
                BindingMode::Value => mutability,
                BindingMode::Ref(outer) => outer.min(mutability),
            };
            subject = Subject { ty: target, mode: BindingMode::Ref(mode) };
        }
        subject.ty = self.table.shallow(subject.ty);
        self.pat_info(pat).ty = subject.ty;
        subject
    }

    /// The type behind all references, and how many there are.
    pub(super) fn behind_refs(&mut self, mut ty: Ty) -> (Ty, usize) {
        let mut depth = 0;
        loop {
            ty = self.table.shallow(ty);
            if ty.is_general_var() {
                ty = self.known(ty);
            }
            let TyKind::Ref(target, _) = ty.kind() else { return (ty, depth) };
            (ty, depth) = (target, depth + 1);
        }
    }

    fn bind(&mut self, pat: PatId, binding: BindingId, subject: Subject) {
        let span = self.body[pat].span;
        let ty = match subject.mode {
            BindingMode::Value => subject.ty,
            BindingMode::Ref(_) if self.body[binding].is_mut => {
                self.error(self.under_implicit_reference(span, "`mut`"))
            }
            BindingMode::Ref(mutability) => Ty::reference(subject.ty, mutability),
        };
        self.pat_info(pat).mode = subject.mode;
        if self.is_bound.put(binding.index()) {
            // Another alternative of an or-pattern.
            self.demand_same(span, self.out.binding_ty(binding), ty);
        } else {
            self.out.bindings[binding.index()] = ty;
        }
    }

    fn under_implicit_reference(&self, span: Span, what: &str) -> Diagnostic {
        Diagnostic::error(10, format!("{what} is not allowed where a pattern binds by reference"))
            .primary(self.site(span), "an outer pattern has matched a reference without `&`")
            .help("write `&` on that outer pattern, or dereference the matched value")
    }

    fn check_lone_name(&mut self, pat: PatId, binding: BindingId, subject: Subject) {
        let name = Name { symbol: self.body[binding].name, span: self.body[pat].span };
        let (ty, _) = self.behind_refs(subject.ty);
        let ty = self.require_known(Node::Pat(pat), ty);
        if let Some(variant) = self.variant_named(ty, name.symbol) {
            self.peel_refs(pat, subject, 0);
            self.pat_info(pat).item = Some(variant);
            self.require_shape(variant, Shape::Unit, name.span);

            self.out.bindings[binding.index()] = ty;
        } else if ty.as_adt().is_some_and(|(def, _)| def.kind() == DefKind::Enum) {
            let error = self.error(self.unknown_variant(ty, name));
            self.bind(pat, binding, subject.part(error));
        } else {
            self.bind(pat, binding, subject);
        }
    }

    /// The item that the path of a pattern names; a bare name is first tried as a variant.
    fn resolve_pat_path(
        &mut self,
        pat: PatId,
        path: &Path,
        ty: Ty,
        is_record: bool,
    ) -> Option<ItemRef> {
        let (mut ty, _) = self.behind_refs(ty);
        match path.kind {
            PathKind::TrySuccess => {
                let is_option = self.lang_args(ty, LangItem::Option).is_some();
                return self.variant_named(ty, if is_option { sym!("Some") } else { sym!("Ok") });
            }
            PathKind::Bare { name, fallback } => {
                if fallback.is_none() {
                    ty = self.require_known(Node::Pat(pat), ty);
                }
                if let Some(variant) = self.variant_named(ty, name) {
                    return Some(variant);
                }
                if fallback.is_none() && !ty.has_error() {
                    self.error(self.unknown_variant(ty, Name { symbol: name, span: path.span }));
                }
            }
            _ => {}
        }
        if is_record { self.resolve_record(path, 38) } else { self.resolve_value(path) }
    }

    fn require_shape(&mut self, item: ItemRef, written: Shape, span: Span) -> bool {
        let name = item.def.name();
        let advice = if matches!(item.def.kind(), DefKind::Struct | DefKind::Variant) {
            match hir::variant(self.db, item.def).1.shape {
                shape if shape == written => return true,
                Shape::Unit => format!("it has no fields: write `{name}` alone"),
                Shape::Tuple => format!("it has fields: write `{name}(..)`"),
                Shape::Record => format!("it has named fields: write `{name} {{ .. }}`"),
            }
        } else {
            "a pattern can name a struct, a variant or a constant".to_owned()
        };
        let message = format!("this pattern does not have the shape of `{name}`");
        self.error(Diagnostic::error(38, message).primary(self.site(span), advice));
        false
    }

    /// Requires the subject to be of the struct or enum that `item` belongs to.
    fn require_record(&mut self, pat: PatId, item: ItemRef, subject: Subject) -> bool {
        self.pat_info(pat).item = Some(item);
        let ty = self.record_ty(item);
        let fits = self.table.unify(subject.ty, ty).is_ok();
        if !fits {
            self.pattern_mismatch(38, pat, subject.ty, &self.show(ty));
        }
        fits && !subject.ty.is_error()
    }

    fn pattern_mismatch(&mut self, code: u16, pat: PatId, subject: Ty, pattern: &str) {
        if self.table.resolve(subject).has_error() {
            self.reported();
            return;
        }
        let message = format!("this pattern cannot match {}", self.show(subject));
        let mut diagnostic = Diagnostic::error(code, message)
            .primary(self.site(self.body[pat].span), format!("it matches {pattern}"));
        if self.lang_args(subject, LangItem::String).is_some() && pattern == "`&str`" {
            diagnostic = diagnostic.help("match on `.as_str()`");
        } else if self.lang_args(subject, LangItem::Vector).is_some() {
            diagnostic = diagnostic.help("match on `.as_slice()`");
        } else if self.lang_args(subject, LangItem::Box).is_some() {
            diagnostic =
                diagnostic.help("patterns do not look inside a `Box`: dereference it first");
        }
        self.error(diagnostic);
    }

    /// Gives the error type to the parts of a pattern that is wrong.
    fn check_orphan_pats(&mut self, pats: impl IntoIterator<Item = PatId>) {
        let error = self.reported();
        pats.into_iter().for_each(|pat| self.check_pat(pat, error));
    }

    fn check_path_pat(&mut self, pat: PatId, path: &Path, subject: Subject) {
        let Some(item) = self.resolve_pat_path(pat, path, subject.ty, false) else {
            if let Some(hir::Res::Param(param)) = path.res() {
                let message = format!("the parameter `{}` cannot be a pattern", param.name);
                self.error(
                    Diagnostic::error(38, message)
                        .primary(self.site(path.span), "compare it in a guard"),
                );
            }
            return self.check_orphan_pats([]);
        };
        if item.def.kind() == DefKind::Const {
            let ty = self.value_ty(item, path.span);
            self.pat_info(pat).item = Some(item);
            self.require_value_fits(pat, ty, subject);
        } else if self.require_shape(item, Shape::Unit, path.span) {
            let subject = self.peel_refs(pat, subject, 0);
            self.require_record(pat, item, subject);
        }
    }

    /// For a literal or a constant of type `ty`, which may itself be a reference.
    fn require_value_fits(&mut self, pat: PatId, ty: Ty, subject: Subject) {
        let (_, kept) = self.behind_refs(ty);
        let subject = self.peel_refs(pat, subject, kept);
        if self.table.unify(subject.ty, ty).is_err() {
            self.pattern_mismatch(1, pat, subject.ty, &self.show(ty));
        }
    }

    fn check_literal_pat(&mut self, pat: PatId, literal: ExprId, subject: Subject) {
        let (value, _) = self.behind_refs(subject.ty);
        let mut ty = self.check_expr(literal, Expect::Type(value));
        if matches!(self.body[literal].kind, ExprKind::Literal(Literal::ByteStr(_)))
            && matches!(value.kind(), TyKind::Slice(_))
        {
            ty = Ty::reference(Ty::slice(Ty::u8()), Mutability::Not);
        }
        self.require_value_fits(pat, ty, subject);
    }

    fn check_range_pat(&mut self, pat: PatId, ends: [Option<ExprId>; 2], subject: Subject) {
        let subject = self.peel_refs(pat, subject, 0);
        for end in ends.into_iter().flatten() {
            let ty = self.check_expr(end, Expect::Type(subject.ty));
            if self.number_kind(ty).is_none() && ty != Ty::char() && !ty.is_error() {
                let diagnostic =
                    Diagnostic::error(10, "a range pattern takes numbers or characters")
                        .primary(self.site(self.span(end)), format!("this is {}", self.show(ty)));
                self.error(diagnostic);
                return;
            }
            if self.table.unify(subject.ty, ty).is_err() {
                return self.pattern_mismatch(1, pat, subject.ty, &self.show(ty));
            }
        }
    }

    fn check_tuple_struct(&mut self, pat: PatId, path: &Path, list: &PatList, subject: Subject) {
        let subject = self.peel_refs(pat, subject, 0);
        let item = self.resolve_pat_path(pat, path, subject.ty, false);
        let Some(item) = item.filter(|&item| {
            self.require_shape(item, Shape::Tuple, path.span)
                && self.require_record(pat, item, subject)
        }) else {
            return self.check_orphan_pats(list.pats.iter().copied());
        };
        self.require_visible_fields(item.def, path.span);
        let fields = self.field_tys(item, path.span);
        if !self.check_elements(list, fields, subject) {
            let message = format!(
                "`{}` has {}, but this pattern has {}",
                item.def.name(),
                count(fields.len(), "field"),
                list.pats.len()
            );
            let diagnostic = Diagnostic::error(38, message).primary(
                self.site(self.body[pat].span),
                "`_` ignores one field, and `..` the rest",
            );
            self.error(diagnostic);
        }
    }

    /// Checks each pattern against its element, or says that their numbers differ.
    fn check_elements(&mut self, list: &PatList, elements: Args, subject: Subject) -> bool {
        let skipped = elements.len().checked_sub(list.pats.len());
        let Some(skipped) = skipped.filter(|&skipped| skipped == 0 || list.rest.is_some()) else {
            self.check_orphan_pats(list.pats.iter().copied());
            return false;
        };
        for (index, &pat) in list.pats.iter().enumerate() {
            let is_after_rest = list.rest.is_some_and(|rest| index >= rest as usize);
            self.check_subpat(
                pat,
                subject.part(elements[index + if is_after_rest { skipped } else { 0 }]),
            );
        }
        true
    }

    fn check_tuple_pat(&mut self, pat: PatId, list: &PatList, subject: Subject) {
        let subject = self.peel_refs(pat, subject, 0);
        let mut ty = subject.ty;
        if ty.is_general_var() && list.rest.is_none() {
            ty = Ty::tuple(list.pats.iter().map(|_| self.table.new_var()));
            self.demand_same(self.body[pat].span, subject.ty, ty);
        }
        let ty = self.require_known(Node::Pat(pat), ty);
        let fits = match ty.kind() {
            TyKind::Tuple(elements) => self.check_elements(list, elements, subject),
            _ => {
                self.check_orphan_pats(list.pats.iter().copied());
                false
            }
        };
        if !fits {
            self.pattern_mismatch(
                10,
                pat,
                ty,
                &format!("a tuple of {}", count(list.pats.len(), "element")),
            );
        }
    }

    fn check_struct_pat(
        &mut self,
        pat: PatId,
        path: &Path,
        fields: &[(Name, PatId)],
        subject: Subject,
    ) {
        let subject = self.peel_refs(pat, subject, 0);
        let item = self.resolve_pat_path(pat, path, subject.ty, true);
        let Some(item) = item.filter(|&item| self.require_record(pat, item, subject)) else {
            return self.check_orphan_pats(fields.iter().map(|field| field.1));
        };
        let field_tys = self.field_tys(item, path.span);
        let matched = self.match_fields(item, fields.iter().map(|field| field.0), 38);
        for (&(_, field), position) in fields.iter().zip(&matched.positions) {
            let ty = position.map_or(Ty::error(), |position| field_tys[position as usize]);
            self.check_subpat(field, subject.part(ty));
        }
        self.out.pattern_fields.insert(pat, matched.indices());
    }

    fn check_ref_pat(
        &mut self,
        pat: PatId,
        mutability: Mutability,
        inner: PatId,
        subject: Subject,
    ) {
        let span = self.body[pat].span;
        let written = if mutability.is_mut() { "`&mut`" } else { "`&`" };
        if subject.mode != BindingMode::Value && !subject.ty.is_error() {
            self.error(self.under_implicit_reference(span, written));
            return self.check_orphan_pats([inner]);
        }
        let ty = self.known(subject.ty);
        let target = ty.pointee().unwrap_or_else(|| self.table.new_var());
        if ty.is_error() || self.table.unify(ty, Ty::reference(target, mutability)).is_err() {
            self.pattern_mismatch(10, pat, ty, &format!("a {written} reference"));
            return self.check_orphan_pats([inner]);
        }
        self.check_pat(inner, target);
    }

    fn check_slice_pat(
        &mut self,
        pat: PatId,
        prefix: &[PatId],
        rest: Option<PatId>,
        suffix: &[PatId],
        subject: Subject,
    ) {
        let subject = self.peel_refs(pat, subject, 0);
        let named = (prefix.len() + suffix.len()) as u64;
        let elements = || prefix.iter().chain(suffix).copied();
        if subject.ty.is_general_var() && rest.is_none() {
            let array = Ty::array(self.table.new_var(), named);
            self.demand_same(self.body[pat].span, subject.ty, array);
        }
        let ty = self.require_known(Node::Pat(pat), subject.ty);
        let rest_ty = match ty.kind() {
            TyKind::Slice(_) => Some(ty),
            TyKind::Array(_, length) if rest.is_none() => {
                self.table.unify(length, Ty::constant(named.into())).ok().map(|()| ty)
            }
            TyKind::Array(element, length) => (self.known(length).as_const())
                .and_then(|length| (length as u64).checked_sub(named))
                .map(|left| Ty::array(element, left)),
            _ => None,
        };
        let (Some(element), Some(rest_ty)) = (ty.element(), rest_ty) else {
            let least = if rest.is_some() { "at least " } else { "" };
            let pattern =
                format!("an array or a slice of {least}{}", count(named as usize, "element"));
            self.pattern_mismatch(10, pat, ty, &pattern);
            return self.check_orphan_pats(elements().chain(rest));
        };
        elements().for_each(|pat| self.check_subpat(pat, subject.part(element)));
        if let Some(rest) = rest {
            self.check_subpat(rest, subject.part(rest_ty));
        }
    }
}
