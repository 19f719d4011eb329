//! Shows expressions and patterns. Variables and jump targets carry their numbers.

use super::{Printer, after, braced, joined, tuple, word};
use crate::*;

pub(super) fn literal(literal: Literal) -> String {
    let suffix = |suffix: Option<Primitive>| suffix.map_or("", Primitive::name);
    match literal {
        Literal::Bool(value) => value.to_string(),
        Literal::Char(value) => format!("{value:?}"),
        Literal::Int(value, ty) => format!("{value}{}", suffix(ty)),
        Literal::Float(digits, ty) => format!("{digits}{}", suffix(ty)),
        Literal::Str(text) => format!("{text:?}"),
        Literal::ByteStr(bytes) => format!("b\"{}\"", bytes.escape_ascii()),
        Literal::CStr(bytes) => format!("c\"{}\"", bytes.escape_ascii()),
    }
}

pub(super) fn variable(body: &Body, binding: BindingId) -> String {
    format!("{}#{}", body[binding].name, binding.as_u32())
}

impl Printer<'_> {
    pub(super) fn expr(self, body: &Body, id: ExprId) -> String {
        (self.annotate)(body, Printed::Expr(id), self.bare_expr(body, id))
    }

    fn bare_expr(self, body: &Body, id: ExprId) -> String {
        let expr = |id| self.expr(body, id);
        let list = |ids: &[ExprId]| joined(ids, ", ", |&id| expr(id));
        match &body[id].kind {
            ExprKind::Literal(value) => literal(*value),
            ExprKind::Local(binding) => variable(body, *binding),
            ExprKind::Path(path) => self.path(path),
            ExprKind::Unary(op, operand) => {
                format!("({}{})", ["-", "!", "+"][*op as usize], expr(*operand))
            }
            ExprKind::Deref(operand) => format!("(*{})", expr(*operand)),
            ExprKind::Ref(mutability, place) => {
                format!("(&{}{})", word(mutability.is_mut(), "mut "), expr(*place))
            }
            ExprKind::RawRef(mutability, place) => {
                format!("(&raw {} {})", ["const", "mut"][*mutability as usize], expr(*place))
            }
            ExprKind::Binary(op, left, right) => {
                format!("({} {} {})", expr(*left), op.as_str(), expr(*right))
            }
            ExprKind::Logical(op, left, right) => {
                format!("({} {} {})", expr(*left), ["&&", "||"][*op as usize], expr(*right))
            }
            ExprKind::Assign(place, value) => format!("{} = {}", expr(*place), expr(*value)),
            ExprKind::AssignOp(op, place, value) => {
                format!("{} {}= {}", expr(*place), op.as_str(), expr(*value))
            }
            ExprKind::Cast(value, ty) => format!("({} as {})", expr(*value), self.ty(ty)),
            ExprKind::Call { callee, args } => format!("{}({})", expr(*callee), list(args)),
            ExprKind::MethodCall { receiver, name, generics, args } => {
                format!(
                    "{}.{}{}({})",
                    expr(*receiver),
                    name.symbol,
                    self.args(generics.as_deref()),
                    list(args)
                )
            }
            ExprKind::Field(base, name) => format!("{}.{}", expr(*base), name.symbol),
            ExprKind::Index(base, index) => format!("{}[{}]", expr(*base), expr(*index)),
            ExprKind::Tuple(elements) => tuple(elements.iter().map(|&id| expr(id)).collect()),
            ExprKind::Array(elements) => format!("[{}]", list(elements)),
            ExprKind::Repeat(value, count) => {
                format!("[{}; {}]", expr(*value), self.constant(count))
            }
            ExprKind::Struct(literal) => {
                let fields = literal
                    .fields
                    .iter()
                    .map(|(name, value)| format!("{}: {}", name.symbol, expr(*value)));
                let base = literal.base.map(|base| format!("..{}", expr(base)));
                format!(
                    "{} {{ {} }}",
                    self.path(&literal.path),
                    joined(fields.chain(base), ", ", |text| text)
                )
            }
            ExprKind::Block(block) => self.block(body, id, block),
            ExprKind::If { condition, then, otherwise } => {
                format!(
                    "if {} {}{}",
                    expr(*condition),
                    expr(*then),
                    after(" else ", *otherwise, expr)
                )
            }
            ExprKind::Let(pat, scrutinee) => {
                format!("let {} = {}", self.pat(body, *pat), expr(*scrutinee))
            }
            ExprKind::Match { scrutinee, arms, .. } => {
                let arm = |arm: &Arm| {
                    format!(
                        "{}{} => {},",
                        self.pat(body, arm.pat),
                        after(" if ", arm.guard, expr),
                        expr(arm.body)
                    )
                };
                format!("match {} {}", expr(*scrutinee), braced(arms.iter().map(arm)))
            }
            ExprKind::Loop { body, .. } => format!("'{}: loop {}", id.as_u32(), expr(*body)),
            ExprKind::Break { target, value } => {
                format!("break '{}{}", target.as_u32(), after(" ", *value, expr))
            }
            ExprKind::Continue { target } => format!("continue '{}", target.as_u32()),
            ExprKind::Return(value) => format!("return{}", after(" ", *value, expr)),
            ExprKind::Closure(closure) => {
                let params = joined(&closure.params, ", ", |(pat, ty)| {
                    self.pat(body, *pat) + &after(": ", ty.as_ref(), |ty| self.ty(ty))
                });
                format!("{}[{params} -> {}]", word(closure.is_move, "move "), expr(closure.body))
            }
            ExprKind::Error => "{error}".to_owned(),
        }
    }

    fn block(self, body: &Body, id: ExprId, block: &Block) -> String {
        let expr = |id| self.expr(body, id);
        let stmts = block.stmts.iter().map(|stmt| match stmt {
            Stmt::Let { pat, ty, init, otherwise, .. } => {
                let (pat, ty) =
                    (self.pat(body, *pat), after(": ", ty.as_deref(), |ty| self.ty(ty)));
                format!(
                    "let {pat}{ty}{}{};",
                    after(" = ", *init, expr),
                    after(" else ", *otherwise, expr)
                )
            }
            Stmt::Expr { expr: id, .. } => format!("{};", expr(*id)),
        });
        let label = if block.is_labelled { format!("'{}: ", id.as_u32()) } else { String::new() };
        format!(
            "{label}{}{}",
            word(block.is_unsafe, "unsafe "),
            braced(stmts.chain(block.tail.map(expr)))
        )
    }

    pub(super) fn pat(self, body: &Body, id: PatId) -> String {
        let pat = |id| self.pat(body, id);
        let elements = |list: &PatList| {
            let mut texts: Vec<_> = list.pats.iter().map(|&id| pat(id)).collect();
            if let Some(rest) = list.rest {
                texts.insert(rest as usize, "..".to_owned());
            }
            texts
        };
        match &body[id].kind {
            PatKind::Wild => "_".to_owned(),
            PatKind::Binding { binding, subpattern } => {
                format!(
                    "{}{}{}",
                    word(body[*binding].is_mut, "mut "),
                    (self.annotate)(body, Printed::Binding(*binding), variable(body, *binding)),
                    after(" @ ", *subpattern, pat)
                )
            }
            PatKind::VariantOrBinding(binding) => body[*binding].name.to_string(),
            PatKind::Path(path) => self.path(path),
            PatKind::TupleStruct(path, list) => {
                format!("{}({})", self.path(path), elements(list).join(", "))
            }
            PatKind::Struct { path, fields, has_rest } => {
                let fields =
                    fields.iter().map(|(name, id)| format!("{}: {}", name.symbol, pat(*id)));
                format!(
                    "{} {{ {} }}",
                    self.path(path),
                    joined(fields.chain(has_rest.then(|| "..".to_owned())), ", ", |text| text)
                )
            }
            PatKind::Tuple(list) => tuple(elements(list)),
            PatKind::Ref(mutability, inner) => {
                format!("&{}{}", word(mutability.is_mut(), "mut "), pat(*inner))
            }
            PatKind::Literal(value) => self.expr(body, *value),
            PatKind::Range { start, end, inclusive } => {
                let [start, end] =
                    [start, end].map(|end| after("", *end, |end| self.expr(body, end)));
                format!("{start}..{}{end}", word(*inclusive, "="))
            }
            PatKind::Slice { prefix, rest, suffix } => {
                let rest = rest.map(|rest| format!("{} @ ..", pat(rest)));
                let all = prefix
                    .iter()
                    .map(|&id| pat(id))
                    .chain(rest)
                    .chain(suffix.iter().map(|&id| pat(id)));
                format!("[{}]", joined(all, ", ", |text| text))
            }
            PatKind::Or(alternatives) => {
                format!("({})", joined(alternatives, " | ", |&id| pat(id)))
            }
            PatKind::Error => "{error}".to_owned(),
        }
    }
}
