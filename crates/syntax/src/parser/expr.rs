//! Operators, calls and the expressions that are not control flow.

use super::*;

const ASSIGNMENT: u8 = 1;
const RANGE: u8 = 2;
const CAST: u8 = 12;

#[derive(Clone, Copy)]
enum Infix {
    Operator(InfixOp),
    Assign(Option<BinaryOp>),
    Range,
    Cast,
}

impl Infix {
    fn precedence(self) -> u8 {
        match self {
            Infix::Operator(op) => op.precedence(),
            Infix::Assign(_) => ASSIGNMENT,
            Infix::Range => RANGE,
            Infix::Cast => CAST,
        }
    }
}

impl Parser<'_> {
    #[inline]
    pub(super) fn finish(&mut self, lo: u32, kind: ExprKind) -> ExprId {
        self.ast.add(Expr { kind, span: self.since(lo) })
    }

    /// Parses an expression one level deeper.
    #[inline]
    pub(super) fn nested_expr(&mut self, parse: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let lo = self.pos;
        self.nested(parse).unwrap_or_else(|| self.finish(lo, ExprKind::Error))
    }

    pub(super) fn expr(&mut self) -> ExprId {
        self.operand(ASSIGNMENT)
    }

    /// An expression whose operators have at least this precedence.
    pub(super) fn operand(&mut self, minimum: u8) -> ExprId {
        self.nested_expr(|p| {
            let first = p.unary();
            p.operators(first, minimum)
        })
    }

    /// Extends `left` with each operator that has at least this precedence.
    #[inline]
    pub(super) fn operators(&mut self, mut left: ExprId, minimum: u8) -> ExprId {
        while let Some((infix, tokens)) = self.infix() {
            let precedence = infix.precedence();
            if precedence < minimum || !self.lengthen_chain() {
                break;
            }
            let lo = self.ast[left].span.lo;
            let is_chained = matches!(infix, Infix::Operator(op) if op.is_comparison())
                && self.chains_comparison(left);
            self.jump(self.pos + tokens);
            let kind = match infix {
                Infix::Operator(op) => ExprKind::Binary(op, left, self.operand(precedence + 1)),
                Infix::Assign(op) => ExprKind::Assign(op, left, self.operand(precedence)),
                Infix::Cast => ExprKind::Cast(left, self.cast_type()),
                Infix::Range => self.range_expr(Some(left)),
            };
            left = self.finish(lo, if is_chained { ExprKind::Error } else { kind });
        }
        left
    }

    /// The operator here, and how many tokens to skip before its right side.
    #[inline]
    fn infix(&self) -> Option<(Infix, u32)> {
        use BinaryOp::*;
        use Infix::{Assign, Operator};
        let binary = |op| Operator(InfixOp::Binary(op));
        let infix = match self.kind {
            T::Plus => binary(Add),
            T::Minus => binary(Sub),
            T::Star => binary(Mul),
            T::Slash => binary(Div),
            T::Percent => binary(Rem),
            T::And => binary(BitAnd),
            T::Or => binary(BitOr),
            T::Caret => binary(BitXor),
            T::Shl => binary(Shl),
            T::EqEq => binary(Eq),
            T::Ne => binary(Ne),
            T::Lt => binary(Lt),
            T::Le => binary(Le),
            T::AndAnd => Operator(InfixOp::AND),
            T::OrOr => Operator(InfixOp::OR),
            T::Eq => Assign(None),
            T::PlusEq => Assign(Some(Add)),
            T::MinusEq => Assign(Some(Sub)),
            T::StarEq => Assign(Some(Mul)),
            T::SlashEq => Assign(Some(Div)),
            T::PercentEq => Assign(Some(Rem)),
            T::AndEq => Assign(Some(BitAnd)),
            T::OrEq => Assign(Some(BitOr)),
            T::CaretEq => Assign(Some(BitXor)),
            T::ShlEq => Assign(Some(Shl)),
            T::As => Infix::Cast,
            T::DotDot | T::DotDotEq | T::Ellipsis => return Some((Infix::Range, 0)),
            T::Gt => {
                let joint =
                    |ahead| self.tokens.is_joint(self.pos + ahead).then(|| self.nth(ahead + 1));
                return Some(match (joint(0), joint(1)) {
                    (Some(T::Gt), Some(T::Eq)) => (Assign(Some(Shr)), 3),
                    (Some(T::Gt), _) => (binary(Shr), 2),
                    (Some(T::Eq), _) => (binary(Ge), 2),
                    _ => (binary(Gt), 1),
                });
            }
            _ => return None,
        };
        Some((infix, 1))
    }

    /// Whether `left`, which a comparison follows, is one itself. That is reported.
    fn chains_comparison(&mut self, left: ExprId) -> bool {
        let chains = matches!(self.ast[left].kind, ExprKind::Binary(op, ..) if op.is_comparison());
        if chains {
            let error = self.error_at(self.here(), "comparisons cannot be chained");
            self.fail(error.help("join two comparisons with `&&`"));
        }
        chains
    }

    /// Takes `..` or `..=`, and says whether the range is inclusive.
    pub(super) fn range_operator(&mut self) -> bool {
        if self.at(T::Ellipsis) {
            let error = self.error_at(self.here(), "an inclusive range is written `..=`");
            self.report(error.fix("write `..=`", &[(self.range(self.here()), "..=")]));
        }
        let inclusive = !self.at(T::DotDot);
        self.bump();
        inclusive
    }

    fn range_expr(&mut self, start: Option<ExprId>) -> ExprKind {
        let inclusive = self.range_operator();
        let end = (inclusive || self.at_expr()).then(|| self.operand(RANGE + 1));
        ExprKind::Range { start, end, inclusive }
    }

    /// Whether an optional expression is present.
    pub(super) fn at_expr(&self) -> bool {
        use T::*;
        match self.kind {
            OpenBrace => !self.restrictions.no_struct,
            OpenParen | OpenBracket | Minus | Plus | Not | Star | And | AndAnd | Or | OrOr => true,
            If | Match | Loop | While | For | Unsafe | Const | Move | Label | Underscore => true,
            Break | Continue | Return | DotDot | DotDotEq | Error => true,
            kind => kind.is_literal() || self.at_path(),
        }
    }

    #[inline]
    fn unary(&mut self) -> ExprId {
        let lo = self.pos;
        let op = match self.kind {
            T::Minus => UnaryOp::Neg,
            T::Plus => UnaryOp::Plus,
            T::Not => UnaryOp::Not,
            T::Star => UnaryOp::Deref,
            T::And | T::AndAnd => return self.borrow(),
            _ => {
                let kind = self.primary();
                let primary = self.finish(lo, kind);
                return self.postfix(primary);
            }
        };
        self.bump();
        let operand = self.nested_expr(Self::unary);
        self.finish(lo, ExprKind::Unary(op, operand))
    }

    fn borrow(&mut self) -> ExprId {
        let lo = self.pos;
        self.eat_half(T::And, T::AndAnd);
        let raw = matches!(self.nth(1), T::Const | T::Mut) && self.nth_is_word(0, "raw");
        if raw {
            self.bump();
            self.eat(T::Const);
        }
        let mutable = self.eat(T::Mut);
        let value = self.nested_expr(Self::unary);
        self.finish(lo, ExprKind::Borrow { raw, mutable, value })
    }

    #[inline]
    pub(super) fn postfix(&mut self, mut expr: ExprId) -> ExprId {
        while (matches!(self.kind, T::Dot | T::Question | T::OpenParen | T::OpenBracket)
            || self.at_trailing_move())
            && self.lengthen_chain()
        {
            let kind = if self.eat(T::Dot) {
                self.member(expr)
            } else if self.eat(T::Question) {
                ExprKind::Try(expr)
            } else if let Some((args, trailing)) = self.arguments() {
                ExprKind::Call { callee: expr, args, trailing }
            } else {
                ExprKind::Index(expr, self.in_group(Self::expr))
            };
            expr = self.finish(self.ast[expr].span.lo, kind);
        }
        expr
    }

    /// `(a, b)` or a trailing lambda, and which of the two it was.
    fn arguments(&mut self) -> Option<(List<ExprId>, bool)> {
        if self.at(T::OpenParen) {
            return Some((self.expr_list(), false));
        }
        let (lo, is_move) = (self.pos, self.at_trailing_move());
        if !is_move && !self.at_lambda() {
            return None;
        }
        self.eat(T::Move);
        let kind = self.lambda(is_move);
        let lambda = self.finish(lo, kind);
        if is_move {
            let error = self.error_at(Span::new(lo, lo + 1), "a `move` lambda cannot trail");
            let gap = TextRange::new(self.range(Span::new(lo, lo)).end, error.range.start);
            self.report(
                error.fix("pass it in parentheses", &[(gap, "("), (self.previous_end(), ")")]),
            );
        }
        Some((self.ast.list(&[lambda]), true))
    }

    fn at_trailing_move(&self) -> bool {
        self.at(T::Move) && self.nth(1) == T::OpenBracket && !self.starts_line()
    }

    fn expr_list(&mut self) -> List<ExprId> {
        self.in_group(|p| p.elements(|p| p.attributed(|p, _| p.expr())))
    }

    /// What follows a `.`. With no name there, it is a field with an empty one, for completion.
    fn member(&mut self, receiver: ExprId) -> ExprKind {
        if self.at(T::Int) {
            return ExprKind::Field(receiver, self.bump_name());
        }
        let name = self.name();
        let method = Segment { name, args: self.turbofish() };
        if let Some((args, trailing)) = self.arguments() {
            return ExprKind::MethodCall { receiver, method, args, trailing };
        }
        if method.args.is_some() {
            self.expected("`(`");
        }
        ExprKind::Field(receiver, name)
    }

    #[inline]
    fn primary(&mut self) -> ExprKind {
        match self.kind {
            T::Ident if self.at_async_block() => self.async_block(),
            _ if self.at_path() => self.path_expr(),
            kind if kind.is_literal() => ExprKind::Lit(self.literal()),
            T::OpenParen => match self.expr_list() {
                exprs if self.was_parenthesized(exprs) => ExprKind::Paren(self.ast[exprs][0]),
                exprs => ExprKind::Tuple(exprs),
            },
            T::OpenBracket if self.at_lambda() => self.lambda(false),
            T::OpenBracket => self.in_group(Self::array),
            T::Move => {
                self.bump();
                match self.kind {
                    T::Or | T::OrOr => self.rust_closure(true),
                    T::OpenBracket => self.lambda(true),
                    _ => self.no_expr("a lambda"),
                }
            }
            T::Or | T::OrOr => self.rust_closure(false),
            T::DotDot | T::DotDotEq => self.range_expr(None),
            T::Underscore => {
                self.bump();
                ExprKind::Underscore
            }
            _ => self.control_flow(),
        }
    }

    pub(super) fn no_expr(&mut self, expected: &str) -> ExprKind {
        self.expected(expected);
        self.eat(T::Error);
        ExprKind::Error
    }

    #[inline]
    fn path_expr(&mut self) -> ExprKind {
        let path = self.expr_path();
        match self.kind {
            T::Not if self.nth(1).is_opening() => self.macro_call(path),
            T::OpenBrace if !self.restrictions.no_struct => self.struct_literal(path),
            T::OpenBrace if self.nth(1) == T::Ident && self.at_fields_not_block() => {
                let (lo, kind) = (self.ast[path].span.lo, self.struct_literal(path));
                let error =
                    self.error_at(self.since(lo), "a struct literal here needs parentheses");
                let TextRange { start, end } = error.range;
                let edits = [(TextRange::new(start, start), "("), (TextRange::new(end, end), ")")];
                self.report(error.fix("add them", &edits));
                kind
            }
            _ => ExprKind::Path(path),
        }
    }

    /// No block starts `{ name,` or `{ name:`.
    fn at_fields_not_block(&self) -> bool {
        matches!(self.nth(2), T::Comma | T::Colon)
    }

    fn struct_literal(&mut self, path: PathId) -> ExprKind {
        let mut rest = StructRest::None;
        let fields = self.in_group(|p| {
            p.elements(|p| {
                if !p.eat(T::DotDot) {
                    return p.attributed(|p, _| p.field_init())?;
                }
                rest = if p.at_end() { StructRest::Ignored } else { StructRest::Base(p.expr()) };
                if !p.at_end() {
                    p.expected("`}` after the base of a struct literal");
                }
                None
            })
        });
        ExprKind::Struct { path, fields, rest }
    }

    fn field_init(&mut self) -> Option<FieldInit> {
        let lo = self.pos;
        let is_index = self.at(T::Int) && self.nth(1) == T::Colon;
        let name = if is_index { self.bump_name() } else { self.name() };
        if name.is_missing() {
            return None;
        }
        if self.at(T::Eq) {
            let error = self.error_at(self.here(), "a field's value follows `:`");
            let gap = TextRange::new(self.previous_end().end, error.range.end);
            self.report(error.fix("write `:`", &[(gap, ":")]));
            self.kind = T::Colon;
        }
        let shorthand = !self.eat(T::Colon);
        let value = if shorthand {
            crate::expand::Builder::new(&mut self.ast, name.span).variable(name.symbol)
        } else {
            self.expr()
        };
        Some(FieldInit { name, value, shorthand, span: self.since(lo) })
    }

    /// The inside of `[a, b]` or `[value; count]`.
    pub(super) fn array(&mut self) -> ExprKind {
        let (mut first, mut count) = (true, None);
        let elements = self.elements(|p| {
            let element = p.attributed(|p, _| p.expr())?;
            if std::mem::take(&mut first) && p.eat(T::Semi) {
                count = Some(p.expr());
                if !p.at_end() {
                    p.expected("`]`");
                }
            }
            Some(element)
        });
        match count {
            Some(count) => ExprKind::Repeat { value: self.ast[elements][0], count },
            None => ExprKind::Array(elements),
        }
    }

    /// Whether brackets that hold a lambda start here.
    ///
    /// In an array or an index, `->` can only be part of a type, which follows `as` or `<`; and
    /// no parameter list has `as` before its first `:`. Nested groups are skipped, so each token
    /// is looked at by one scan only.
    fn at_lambda(&self) -> bool {
        if !self.at(T::OpenBracket) || matches!(self.nth(1), T::Or | T::OrOr | T::Move) {
            return false;
        }
        let (mut pos, end, mut angles) = (self.pos + 1, self.partner(self.pos), 0);
        let mut annotated = false;
        while pos < end {
            match self.kind_at(pos) {
                T::Arrow if angles <= 0 || annotated => return true,
                T::Colon if angles <= 0 && self.kind_at(pos - 1) != T::Label => annotated = true,
                T::As if angles <= 0 => return false,
                T::Semi | T::Dot => return false,
                T::Lt => angles += 1,
                T::Shl => angles += 2,
                T::Gt if angles > 0 => angles -= 1,
                _ => {}
            }
            pos = self.after_tree(pos);
        }
        false
    }

    fn lambda(&mut self, is_move: bool) -> ExprKind {
        self.in_group(|p| {
            p.restrictions.no_result = true;
            let params = p.lambda_params(T::Arrow);
            p.restrictions.no_result = false;
            if !p.eat(T::Arrow) {
                p.expected("`,` or `->`");
                p.skip_until(|p| p.at(T::Arrow));
                p.eat(T::Arrow);
            }
            ExprKind::Lambda { is_move, params, body: p.expr() }
        })
    }

    pub(super) fn lambda_params(&mut self, end: T) -> List<Param> {
        let (mut params, refs) = (Nodes::new(), self.refs.len());
        while !self.at(end) {
            params.extend(self.param(false));
            if !self.eat(T::Comma) {
                break;
            }
        }
        self.report_refs(refs, None);
        self.ast.list(&params)
    }
}
