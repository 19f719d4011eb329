//! Reads a constant that is written with constructors and literals as the pattern that it spells,
//! so that it counts towards exhaustiveness.

use riddle_base::{DefKind, Span};
use riddle_hir::{self as hir, ExprId, ExprKind};
use riddle_types as types;

use super::{Lowering, Pattern, PatternKind};
use crate::{ItemRef, infer};

/// Constants that name one another can spell a pattern of any size, or one with no end.
const MAX_NESTING: u32 = 4;

impl Lowering<'_> {
    /// `None` if `constant` has to be compared as a whole.
    pub(super) fn spelt_out(&self, constant: ItemRef, span: Span) -> Option<PatternKind> {
        if self.nesting >= MAX_NESTING
            || types::is_trait_item(constant.def)
            || !constant.args.is_empty()
        {
            return None;
        }
        let (body, inference) = (hir::body(self.db, constant.def), infer(self.db, constant.def));
        let inner = Lowering { db: self.db, body, inference, nesting: self.nesting + 1 };
        (!inference.has_errors).then(|| Some(inner.spelling(body.value, span)?.kind))?
    }

    fn spelling(&self, expr: ExprId, span: Span) -> Option<Pattern> {
        let (ty, item) = (self.inference.expr_ty(expr), self.inference.item(expr));
        let fields = |parts: &mut dyn Iterator<Item = (u32, ExprId)>| -> Option<Vec<_>> {
            parts.map(|(index, part)| Some((index, self.spelling(part, span)?))).collect()
        };
        let is_constructor =
            |item: &ItemRef| matches!(item.def.kind(), DefKind::Struct | DefKind::Variant);
        let kind = match &self.body[expr].kind {
            _ if !self.inference.adjustments(expr).is_empty() => return None,
            ExprKind::Path(_) if item.is_some_and(|it| it.def.kind() == DefKind::Const) => {
                self.constant(self.constant_of(expr)?, ty, span)
            }
            ExprKind::Path(_) if ty.as_adt().is_some() => {
                self.fields(item.filter(is_constructor)?, Vec::new())
            }
            ExprKind::Literal(_) => self.constant(self.constant_of(expr)?, ty, span),
            ExprKind::Tuple(parts) => {
                let fields = fields(&mut (0..).zip(parts.iter().copied()))?;
                PatternKind::Fields { variant: None, fields }
            }
            ExprKind::Call { callee, args } => {
                let constructor = self.inference.item(*callee).filter(is_constructor)?;
                self.fields(constructor, fields(&mut (0..).zip(args.iter().copied()))?)
            }
            ExprKind::Struct(literal) if literal.base.is_none() => {
                let positions = self.inference.literal_fields(expr).iter().copied();
                let values = literal.fields.iter().map(|field| field.1);
                self.fields(item?, fields(&mut positions.zip(values))?)
            }
            _ => return None,
        };
        Some(Pattern { ty, kind, span })
    }
}
