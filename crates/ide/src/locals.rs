//! Where each variable of a body is in scope.

use riddle_base::Span;
use riddle_hir::{BindingId, Body, ExprId, ExprKind, PatId, Stmt};

/// Each pattern that declares variables, with the tokens that can see them.
fn scopes(body: &Body) -> Vec<(PatId, Span)> {
    let mut scopes: Vec<_> =
        body.params.iter().map(|&param| (param, body[body.value].span)).collect();
    for expr in body.exprs.values() {
        match &expr.kind {
            ExprKind::Block(block) => {
                scopes.extend(block.stmts.iter().filter_map(|stmt| match *stmt {
                    Stmt::Let { pat, span, .. } => Some((pat, Span::new(span.hi, expr.span.hi))),
                    Stmt::Expr { .. } => None,
                }))
            }
            ExprKind::Match { arms, .. } => {
                for arm in arms {
                    let start = body[arm.guard.unwrap_or(arm.body)].span.lo;
                    scopes.push((arm.pat, Span::new(start, body[arm.body].span.hi.max(start + 1))));
                    arm.guard.into_iter().for_each(|guard| {
                        conditions(body, guard, body[arm.body].span.hi, &mut scopes)
                    });
                }
            }
            &ExprKind::If { condition, then, .. } => {
                conditions(body, condition, body[then].span.hi, &mut scopes)
            }
            ExprKind::Closure(closure) => {
                scopes.extend(
                    closure
                        .params
                        .iter()
                        .map(|&(pat, _)| (pat, Span::new(body[pat].span.hi, expr.span.hi))),
                );
            }
            _ => {}
        }
    }
    scopes
}

fn conditions(body: &Body, condition: ExprId, end: u32, scopes: &mut Vec<(PatId, Span)>) {
    match body[condition].kind {
        ExprKind::Let(pat, _) => scopes.push((pat, Span::new(body[condition].span.hi, end))),
        ExprKind::Logical(_, left, right) => {
            [left, right].into_iter().for_each(|each| conditions(body, each, end, scopes))
        }
        _ => {}
    }
}

/// The variables that `token`, counted from the start of the item, can see; the innermost first.
pub(crate) fn visible_at(body: &Body, token: u32) -> Vec<BindingId> {
    let open = scopes(body).into_iter().filter(|(_, scope)| scope.lo <= token && token < scope.hi);
    let pats: Vec<_> = open.map(|(pat, _)| body[pat].span).collect();
    let declared = body
        .bindings
        .iter()
        .filter(|(_, each)| !each.is_synthetic && pats.iter().any(|pat| pat.contains(each.span)));
    let mut visible: Vec<_> = declared.map(|(id, _)| id).collect();
    visible.sort_by_key(|&id| std::cmp::Reverse(body[id].span));
    visible
}
