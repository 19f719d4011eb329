//! Lowers expressions, but for control flow and assignment.

use riddle_base::{DefId, DefKind, Span, Symbol, sym};
use riddle_diagnostics::Diagnostic;
use riddle_syntax::ast::{self, List};

use super::Lower;
use super::path::Role;
use crate::*;

impl Lower<'_> {
    pub(super) fn expr(&mut self, id: ast::ExprId) -> ExprId {
        use ast::ExprKind as Written;
        let ast = self.ast;
        let span = self.span(ast[id].span);
        let kind = match ast[id].kind {
            Written::Paren(inner) => return self.expr(inner),
            Written::Macro(call) => return self.expansion(&ast[call], span),
            Written::Path(path) => return self.path_expr(path, span),
            Written::Block(block) => return self.block(id, &block, span),
            Written::Lambda { is_move, params, body } => {
                return self.lambda(is_move, params, body, span);
            }
            Written::Loop { label, body } => return self.plain_loop(label, body, span),
            Written::While { label, condition, body } => {
                return self.while_loop(label, condition, body, span);
            }
            Written::For { label, pat, iterable, body } => {
                self.for_loop(label, pat, iterable, body, span)
            }
            Written::If { condition, then, otherwise } => self.if_expr(condition, then, otherwise),
            Written::Let(pat, scrutinee) => {
                let scrutinee = self.expr(scrutinee);
                ExprKind::Let(self.declare_pat(pat), scrutinee)
            }
            Written::Match { scrutinee, arms } => self.match_expr(scrutinee, arms),
            Written::Break { label, value } => self.break_expr(label, value, span),
            Written::Continue { label } => self.continue_expr(label, span),
            Written::Return(_) | Written::Try(_) if self.leaves_const_block() => {
                self.error(60, span, "control cannot leave a `const` block", "");
                ExprKind::Error
            }
            Written::Return(value) => ExprKind::Return(value.map(|value| self.expr(value))),
            Written::Try(operand) => self.try_expr(operand, span),
            Written::Assign(op, place, value) => self.assignment(op, place, value, span),
            Written::Lit(literal) => {
                self.literal(literal).map_or(ExprKind::Error, ExprKind::Literal)
            }
            Written::Tuple(elements) => ExprKind::Tuple(self.exprs(elements)),
            Written::Array(elements) => ExprKind::Array(self.exprs(elements)),
            Written::Repeat { value, count } => {
                ExprKind::Repeat(self.expr(value), Box::new(self.const_arg(count, 2)))
            }
            Written::Struct { path, fields, rest } => self.struct_literal(path, fields, rest, span),
            Written::Range { start, end, inclusive } => self.range(start, end, inclusive, span),
            Written::Unary(op, operand) => self.unary(op, operand),
            Written::Borrow { raw, mutable, value } => {
                let borrow = if raw { ExprKind::RawRef } else { ExprKind::Ref };
                borrow(Mutability::from_mutable(mutable), self.expr(value))
            }
            Written::Binary(op, left, right) => self.binary(op, left, right),
            Written::Cast(value, ty) => ExprKind::Cast(self.expr(value), Box::new(self.ty(ty))),
            Written::Call { callee, args, .. } => {
                ExprKind::Call { callee: self.expr(callee), args: self.exprs(args) }
            }
            Written::MethodCall { receiver, method, args, .. } => {
                let (receiver, name) = (self.expr(receiver), self.name(method.name));
                self.note_method(receiver, name.symbol);
                ExprKind::MethodCall {
                    receiver,
                    name,
                    generics: self.generic_args(None, method.args),
                    args: self.exprs(args),
                }
            }
            Written::Field(base, name) => {
                let base = self.expr(base);
                self.findings.parts.push(name.symbol);
                ExprKind::Field(base, self.name(name))
            }
            Written::Index(base, index) => ExprKind::Index(self.expr(base), self.expr(index)),
            Written::Underscore => {
                self.error(
                    40,
                    span,
                    "`_` is not a value",
                    "it may stand only on the left of an assignment",
                );
                ExprKind::Error
            }
            Written::Error => ExprKind::Error,
        };
        self.findings.has_errors |= matches!(kind, ExprKind::Error);
        self.add_expr(kind, span)
    }

    fn leaves_const_block(&self) -> bool {
        self.body.const_block.is_some_and(|block| block.closure == self.body.closure)
    }

    fn exprs(&mut self, list: List<ast::ExprId>) -> Vec<ExprId> {
        let ast = self.ast;
        ast[list].iter().map(|&id| self.expr(id)).collect()
    }

    fn note_method(&mut self, receiver: ExprId, name: Symbol) {
        let is_self = matches!(self.body.exprs[receiver].kind,
ExprKind::Local(binding) if self.body.bindings[binding].name == sym!("self"));
        // Any other method may be that of a type which `self` dereferences to.
        let is_sibling =
            || self.container().is_some_and(|block| member(self.db, block, name).is_some());
        let adt = if is_self && is_sibling() { self.own_adt() } else { None };
        self.findings.members.push((adt, name));
    }

    fn expansion(&mut self, call: &ast::MacroCall, span: Span) -> ExprId {
        match call.expansion {
            Some(expansion) => self.expr(expansion),
            None => self.error_expr(span),
        }
    }

    pub(super) fn literal(&mut self, id: ast::Id<ast::Lit>) -> Option<Literal> {
        let primitive = |suffix: Option<Symbol>| Primitive::from_name(suffix?.as_str());
        Some(match self.ast[id] {
            ast::Lit::Bool(value) => Literal::Bool(value),
            ast::Lit::Int { value, suffix } => Literal::Int(value, primitive(suffix)),
            ast::Lit::Float { digits, suffix } => Literal::Float(digits, primitive(suffix)),
            ast::Lit::Char(value) => Literal::Char(value),
            ast::Lit::Byte(value) => Literal::Int(value.into(), Some(Primitive::U8)),
            ast::Lit::Str(text) => Literal::Str(text),
            ast::Lit::ByteStr(bytes) => Literal::ByteStr(bytes),
            ast::Lit::CStr(bytes) => Literal::CStr(bytes),
            ast::Lit::ModulePath => Literal::Str(self.module_path()),
            ast::Lit::Error => {
                self.findings.has_errors = true;
                return None;
            }
        })
    }

    fn module_path(&self) -> Symbol {
        let modules = self.owner.ancestors().filter(|def| def.kind() == DefKind::Module);
        let mut names: Vec<_> = modules.map(|module| module.name().as_str()).collect();
        names.reverse();
        Symbol::new(&names.join("::"))
    }

    pub(super) fn path_expr(&mut self, id: ast::PathId, span: Span) -> ExprId {
        if let Some(binding) = self.lone_name(id).and_then(|name| self.local(name.symbol)) {
            if self.body.const_block.is_some_and(|block| binding.as_u32() < block.outer_bindings) {
                let message = format!("`{}` is not a constant", self.body.bindings[binding].name);
                self.error(60, span, message, "a `const` block runs at compile time");
                return self.error_expr(span);
            }
            return self.add_expr(ExprKind::Local(binding), span);
        }
        match self.path(id, Role::Value) {
            path if path.res() == Some(Res::Error) => self.error_expr(span),
            path => self.add_expr(ExprKind::Path(path), span),
        }
    }

    fn unary(&mut self, op: ast::UnaryOp, operand: ast::ExprId) -> ExprKind {
        let operand = self.expr(operand);
        match op {
            ast::UnaryOp::Deref => ExprKind::Deref(operand),
            ast::UnaryOp::Neg => ExprKind::Unary(UnaryOp::Neg, operand),
            ast::UnaryOp::Not => ExprKind::Unary(UnaryOp::Not, operand),
            ast::UnaryOp::Plus => ExprKind::Unary(UnaryOp::Plus, operand),
        }
    }

    fn binary(&mut self, op: ast::InfixOp, left: ast::ExprId, right: ast::ExprId) -> ExprKind {
        let (left, right) = (self.expr(left), self.expr(right));
        match op {
            ast::InfixOp::Binary(op) => ExprKind::Binary(op, left, right),
            ast::InfixOp::Logical(op) => ExprKind::Logical(op, left, right),
        }
    }

    fn struct_literal(
        &mut self,
        path: ast::PathId,
        fields: List<ast::FieldInit>,
        rest: ast::StructRest,
        span: Span,
    ) -> ExprKind {
        let (ast, path) = (self.ast, self.path(path, Role::StructLiteral));
        let fields = ast[fields]
            .iter()
            .map(|field| (self.name(field.name), self.expr(field.value)))
            .collect();
        let base = match rest {
            ast::StructRest::None => None,
            ast::StructRest::Base(base) => Some(self.expr(base)),
            ast::StructRest::Ignored => {
                self.error(7, span, "`..` needs a value to take the other fields from", "");
                Some(self.error_expr(span))
            }
        };
        ExprKind::Struct(Box::new(StructLiteral { path, fields, base }))
    }

    /// The path to a lang item, or to one of its members.
    pub(super) fn lang_path(&mut self, item: LangItem, name: Option<Symbol>, span: Span) -> Path {
        let found: Option<DefId> = find_lang_item(self.db, item);
        let found = found.and_then(|def| name.map_or(Some(def), |name| member(self.db, def, name)));
        if found.is_none() {
            let error = Diagnostic::error(
                53,
                format!("the standard library lacks the lang item `{}`", item.name()),
            );
            self.report(error.primary(self.site(span), "needed here"));
        }
        Path::resolved(found.map_or(Res::Error, Res::Def), span)
    }

    pub(super) fn call(&mut self, callee: Path, args: Vec<ExprId>) -> ExprKind {
        let span = callee.span;
        ExprKind::Call { callee: self.add_expr(ExprKind::Path(callee), span), args }
    }

    fn range(
        &mut self,
        start: Option<ast::ExprId>,
        end: Option<ast::ExprId>,
        inclusive: bool,
        span: Span,
    ) -> ExprKind {
        let (start, end) = (start.map(|start| self.expr(start)), end.map(|end| self.expr(end)));
        let item = match (start, end, inclusive) {
            (Some(start), Some(end), true) => {
                let callee = self.lang_path(LangItem::RangeInclusiveNew, None, span);
                return self.call(callee, vec![start, end]);
            }
            (Some(_), Some(_), false) => LangItem::Range,
            (Some(_), None, _) => LangItem::RangeFrom,
            (None, Some(_), false) => LangItem::RangeTo,
            (None, Some(_), true) => LangItem::RangeToInclusive,
            (None, None, _) => LangItem::RangeFull,
        };
        let ends = [(sym!("start"), start), (sym!("end"), end)].into_iter();
        let fields =
            ends.filter_map(|(symbol, value)| Some((Name { symbol, span }, value?))).collect();
        ExprKind::Struct(Box::new(StructLiteral {
            path: self.lang_path(item, None, span),
            fields,
            base: None,
        }))
    }

    fn lambda(
        &mut self,
        is_move: bool,
        params: List<ast::Param>,
        body: ast::ExprId,
        span: Span,
    ) -> ExprId {
        let ast = self.ast;
        let def =
            self.body.owner.child(DefKind::Closure, sym!(""), self.body.closures.len() as u32);
        let id = self.add_expr(ExprKind::Error, span);
        self.body.closures.push(id);
        let (outer, targets) =
            (self.body.closure.replace(def), std::mem::take(&mut self.body.targets));
        let depth = self.body.declared.len();
        let pats = self.declare_pats(ast[params].iter().map(|param| param.pat));
        let types = ast[params].iter().map(|param| param.ty.map(|ty| self.ty(ty)));
        let params = pats.into_iter().zip(types).collect();
        let body = self.expr(body);
        self.body.leave(depth);
        (self.body.closure, self.body.targets) = (outer, targets);
        self.body.exprs[id].kind =
            ExprKind::Closure(Box::new(Closure { def, params, body, is_move }));
        id
    }
}
