//! Struct literals, and matching written field names against a declaration.

use riddle_base::{DefKind, Symbol};
use riddle_diagnostics::{Code, Diagnostic};
use riddle_hir::{self as hir, ExprId, Name, StructLiteral};
use riddle_types::Ty;
use rustc_hash::FxHashMap;

use super::report::{list, with_suggestion};
use super::{Checker, Expect};
use crate::result::ItemRef;

/// Which declared field each written name stands for.
pub(super) struct FieldMatch {
    /// `None` for a name that was reported.
    pub positions: Vec<Option<u32>>,
    /// For each declared field, whether it is named.
    pub is_named: Vec<bool>,
}

impl FieldMatch {
    pub fn indices(&self) -> Box<[u32]> {
        self.positions.iter().map(|position| position.unwrap_or(0)).collect()
    }
}

impl Checker<'_> {
    pub(super) fn check_struct_literal(
        &mut self,
        expr: ExprId,
        literal: &StructLiteral,
        expect: Expect,
    ) -> Ty {
        let earlier = self.out.diagnostics.len();
        let item = self.resolve_record(&literal.path, 9);
        // The literal's own path has a code of its own for a wrong number of arguments.
        let at = Some(self.site(literal.path.span).into());
        for error in &mut self.out.diagnostics[earlier..] {
            if error.code == Some(Code(32)) && error.primary.as_ref().map(|label| label.at) == at {
                error.code = Some(Code(9));
            }
        }
        let Some(item) = item else {
            let values: Vec<_> =
                literal.fields.iter().map(|field| field.1).chain(literal.base).collect();
            return self.check_orphans(&values);
        };
        self.resolve_to_item(expr, item.def, item.args);
        let ty = self.record_ty(item);
        let field_tys = self.field_tys(item, literal.path.span);
        let hints = self.parameter_hints(ty, field_tys, expect);
        let matched = self.match_fields(item, literal.fields.iter().map(|field| field.0), 6);
        for (&(_, value), position) in literal.fields.iter().zip(&matched.positions) {
            let Some(position) = position.map(|position| position as usize) else {
                self.check_orphans(&[value]);
                continue;
            };
            let slot = field_tys[position];
            if let Some(found) = self.check_hinted(value, slot, hints.get(position).copied(), true)
            {
                self.demand_coerce(value, found, slot);
            }
        }
        self.out.literal_fields.insert(expr, matched.indices());
        match literal.base {
            Some(base) => self.check_base(item, base, &matched),
            None => self.require_all_fields(item, literal, &matched),
        }
        ty
    }

    /// Reports unknown and repeated names with `code`, and private ones.
    pub(super) fn match_fields(
        &mut self,
        item: ItemRef,
        names: impl Iterator<Item = Name>,
        code: u16,
    ) -> FieldMatch {
        let declared = &hir::variant(self.db, item.def).1.fields;
        let mut matched =
            FieldMatch { positions: Vec::new(), is_named: vec![false; declared.len()] };
        let mut by_name: Option<FxHashMap<Symbol, usize>> = None;
        for (order, name) in names.enumerate() {
            let position = match declared.get(order) {
                Some(field) if field.name.symbol == name.symbol => Some(order),
                _ => by_name
                    .get_or_insert_with(|| {
                        declared.iter().map(|it| it.name.symbol).zip(0..).collect()
                    })
                    .get(&name.symbol)
                    .copied(),
            };
            let at = self.site(name.span);
            match position {
                None => {
                    let message = format!("`{}` has no field `{}`", item.def.name(), name.symbol);
                    let diagnostic = Diagnostic::error(code, message).primary(at, "unknown field");
                    let known = declared.iter().map(|field| field.name.symbol);
                    self.error(with_suggestion(diagnostic, at, name.symbol, "field", known));
                }
                Some(position) if std::mem::replace(&mut matched.is_named[position], true) => {
                    let message = format!("the field `{}` is named twice", name.symbol);
                    self.error(Diagnostic::error(code, message).primary(at, "named again here"));
                }
                Some(position) if !self.is_field_visible(item, &declared[position]) => {
                    self.error(self.private_field(self.record_ty(item), name));
                }
                Some(_) => {}
            }
            matched.positions.push(position.map(|position| position as u32));
        }
        matched
    }

    fn is_field_visible(&self, item: ItemRef, field: &hir::Field) -> bool {
        item.def.kind() == DefKind::Variant || field.visibility.is_visible_from(self.owner)
    }

    fn unnamed_fields(&self, item: ItemRef, matched: &FieldMatch) -> Vec<&hir::Field> {
        let declared = &hir::variant(self.db, item.def).1.fields;
        declared
            .iter()
            .zip(&matched.is_named)
            .filter(|(_, named)| !**named)
            .map(|it| it.0)
            .collect()
    }

    fn check_base(&mut self, item: ItemRef, base: ExprId, matched: &FieldMatch) {
        let (ty, span) = (self.record_ty(item), self.span(base));
        if item.def.kind() == DefKind::Variant {
            let diagnostic = Diagnostic::error(9, "`..base` works only for a struct")
                .primary(self.site(span), "this could be another variant");
            self.error(diagnostic);
        }
        self.check_expr_as(base, ty);
        let unnamed = self.unnamed_fields(item, matched);
        if let Some(field) = unnamed.into_iter().find(|field| !self.is_field_visible(item, field)) {
            self.error(self.private_field(ty, Name { symbol: field.name.symbol, span }));
        }
    }

    fn require_all_fields(&mut self, item: ItemRef, literal: &StructLiteral, matched: &FieldMatch) {
        // A misspelt field is probably one of those that seem to be missing.
        if !matched.is_named.contains(&false)
            || matched.positions.contains(&None)
            || self.body.has_errors
        {
            return;
        }
        let missing = self.unnamed_fields(item, matched);
        let (name, at) = (item.def.name(), self.site(literal.path.span));
        let diagnostic = if missing.iter().any(|field| !self.is_field_visible(item, field)) {
            Diagnostic::error(54, format!("`{name}` has private fields"))
                .primary(at, "so a literal cannot build it outside its module")
        } else {
            let names = list(missing.iter().map(|field| field.name.symbol));
            Diagnostic::error(7, format!("this `{name}` leaves out {names}"))
                .primary(at, "every field needs a value")
        };
        self.error(diagnostic);
    }
}
