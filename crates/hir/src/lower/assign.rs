//! Lowers assignments, and desugars those that destructure.

use riddle_base::{Span, sym};
use riddle_syntax::ast::{self, ExprKind as Written, List};

use super::Lower;
use super::path::Role;
use crate::*;

impl Lower<'_> {
    pub(super) fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        place: ast::ExprId,
        value: ast::ExprId,
        span: Span,
    ) -> ExprKind {
        if let Some(op) = op {
            return ExprKind::AssignOp(op, self.expr(place), self.expr(value));
        }
        if !self.destructures(place) {
            let target = self.expr(place);
            // Assigning to a field does not read it.
            if matches!(self.ast[place].kind, Written::Field(..)) {
                self.findings.parts.pop();
            }
            return ExprKind::Assign(target, self.expr(value));
        }
        let mut stmts = Vec::new();
        let pat = self.assignee(place, &mut stmts);
        stmts.insert(
            0,
            Stmt::Let { pat, ty: None, init: Some(self.expr(value)), otherwise: None, span },
        );
        ExprKind::Block(Block {
            stmts,
            tail: None,
            is_unsafe: false,
            is_const: false,
            is_labelled: false,
        })
    }

    fn destructures(&self, id: ast::ExprId) -> bool {
        match self.ast[id].kind {
            Written::Paren(inner) => self.destructures(inner),
            Written::Call { callee, .. } => self.constructor(callee).is_some(),
            Written::Tuple(_)
            | Written::Array(_)
            | Written::Struct { .. }
            | Written::Underscore => true,
            _ => false,
        }
    }

    /// The callee's path, if it is capitalised as that of a tuple struct or variant is.
    fn constructor(&self, callee: ast::ExprId) -> Option<ast::PathId> {
        let Written::Path(path) = self.ast[callee].kind else { return None };
        let last = self.ast[self.ast[path].segments].last()?;
        last.name.symbol.as_str().starts_with(char::is_uppercase).then_some(path)
    }

    /// The pattern for the left of an assignment. Each place in it adds one of `assignments`.
    fn assignee(&mut self, id: ast::ExprId, assignments: &mut Vec<Stmt>) -> PatId {
        let (ast, span) = (self.ast, self.span(self.ast[id].span));
        let kind = match ast[id].kind {
            Written::Paren(inner) => return self.assignee(inner, assignments),
            Written::Underscore => PatKind::Wild,
            Written::Tuple(elements) => PatKind::Tuple(self.assignees(elements, assignments)),
            Written::Array(elements) => {
                let PatList { pats: mut prefix, rest } = self.assignees(elements, assignments);
                let suffix = prefix.split_off(rest.map_or(prefix.len(), |rest| rest as usize));
                PatKind::Slice {
                    prefix,
                    rest: rest.map(|_| self.add_pat(PatKind::Wild, span)),
                    suffix,
                }
            }
            Written::Call { callee, args, .. } if let Some(path) = self.constructor(callee) => {
                PatKind::TupleStruct(
                    self.path(path, Role::Pattern),
                    self.assignees(args, assignments),
                )
            }
            Written::Struct { path, fields, rest } if !matches!(rest, ast::StructRest::Base(_)) => {
                let path = self.path(path, Role::StructPattern);
                self.findings.parts.extend(ast[fields].iter().map(|field| field.name.symbol));
                let fields = ast[fields]
                    .iter()
                    .map(|field| (self.name(field.name), self.assignee(field.value, assignments)));
                PatKind::Struct {
                    path,
                    fields: fields.collect(),
                    has_rest: rest == ast::StructRest::Ignored,
                }
            }
            _ => {
                let (pat, value) = self.temporary(sym!("$part"), false, span);
                let place = self.expr(id);
                let expr = self.add_expr(ExprKind::Assign(place, value), span);
                assignments.push(Stmt::Expr { expr, has_semicolon: true });
                return pat;
            }
        };
        self.add_pat(kind, span)
    }

    fn assignees(&mut self, list: List<ast::ExprId>, assignments: &mut Vec<Stmt>) -> PatList {
        let ast = self.ast;
        let mut lowered = PatList { pats: Vec::new(), rest: None };
        for &id in &ast[list] {
            match ast[id].kind {
                Written::Range { start: None, end: None, .. } if lowered.rest.is_none() => {
                    lowered.rest = Some(lowered.pats.len() as u32);
                }
                _ => lowered.pats.push(self.assignee(id, assignments)),
            }
        }
        lowered
    }
}
