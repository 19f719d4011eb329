//! Shorthands for making nodes that all have one span.

use riddle_base::{Span, Symbol, sym};
use smallvec::SmallVec;

use crate::ast::*;

pub(crate) struct Builder<'a> {
    pub ast: &'a mut Ast,
    pub span: Span,
}

/// The name of a tuple field.
pub(crate) fn index_name(index: usize, span: Span) -> Name {
    Name { symbol: Symbol::new(&index.to_string()), span }
}

impl<'a> Builder<'a> {
    pub fn new(ast: &'a mut Ast, span: Span) -> Self {
        Self { ast, span }
    }

    /// A builder for nodes that stand for the code at `span`.
    pub fn at(&mut self, span: Span) -> Builder<'_> {
        Builder { ast: self.ast, span }
    }

    pub fn name(&self, symbol: Symbol) -> Name {
        Name { symbol, span: self.span }
    }

    pub fn expr(&mut self, kind: ExprKind) -> ExprId {
        self.ast.add(Expr { kind, span: self.span })
    }

    pub fn pat(&mut self, kind: PatKind) -> PatId {
        self.ast.add(Pat { kind, span: self.span })
    }

    pub fn ty(&mut self, kind: TypeKind) -> TypeId {
        self.ast.add(Type { kind, span: self.span })
    }

    pub fn path(&mut self, root: PathRoot, names: impl IntoIterator<Item = Symbol>) -> PathId {
        let segment = |symbol| Segment { name: self.name(symbol), args: None };
        let segments: SmallVec<[_; 4]> = names.into_iter().map(segment).collect();
        let segments = self.ast.list(&segments);
        self.ast.add(Path { root, segments, span: self.span })
    }

    /// `path` is like `"fmt::Arguments::new"`.
    pub fn std_path(&mut self, path: &str) -> PathId {
        self.path(PathRoot::Std, path.split("::").map(Symbol::new))
    }

    pub fn std_value(&mut self, path: &str) -> ExprId {
        let path = self.std_path(path);
        self.expr(ExprKind::Path(path))
    }

    pub fn std_type(&mut self, path: &str) -> TypeId {
        let path = self.std_path(path);
        self.ty(TypeKind::Path(path))
    }

    pub fn named_type(&mut self, name: Symbol) -> TypeId {
        let path = self.path(PathRoot::Plain, [name]);
        self.ty(TypeKind::Path(path))
    }

    pub fn std_bound(&mut self, path: &str) -> Bound {
        Bound { path: self.std_path(path), relaxed: false, span: self.span }
    }

    pub fn call(&mut self, callee: ExprId, args: &[ExprId]) -> ExprId {
        let args = self.ast.list(args);
        self.expr(ExprKind::Call { callee, args, trailing: false })
    }

    pub fn call_std(&mut self, path: &str, args: &[ExprId]) -> ExprId {
        let callee = self.std_value(path);
        self.call(callee, args)
    }

    pub fn variable(&mut self, name: Symbol) -> ExprId {
        let path = self.path(PathRoot::Plain, [name]);
        self.expr(ExprKind::Path(path))
    }

    pub fn binding(&mut self, name: Symbol) -> PatId {
        self.pat(PatKind::Binding { mutable: false, name: self.name(name), sub: None })
    }

    pub fn lit(&mut self, lit: Lit) -> ExprId {
        let lit = self.ast.add(lit);
        self.expr(ExprKind::Lit(lit))
    }

    pub fn string(&mut self, text: &str) -> ExprId {
        self.lit(Lit::Str(Symbol::new(text)))
    }

    pub fn number(&mut self, value: usize, ty: Symbol) -> ExprId {
        self.lit(Lit::Int { value: value as u128, suffix: Some(ty) })
    }

    /// `&value`, with the span of `value`.
    pub fn borrow(&mut self, value: ExprId) -> ExprId {
        let span = self.ast[value].span;
        self.at(span).expr(ExprKind::Borrow { raw: false, mutable: false, value })
    }

    pub fn deref(&mut self, value: ExprId) -> ExprId {
        let span = self.ast[value].span;
        self.at(span).expr(ExprKind::Unary(UnaryOp::Deref, value))
    }

    pub fn array(&mut self, elements: &[ExprId]) -> ExprId {
        let elements = self.ast.list(elements);
        self.expr(ExprKind::Array(elements))
    }

    /// `&[a, b]`
    pub fn slice(&mut self, elements: &[ExprId]) -> ExprId {
        let array = self.array(elements);
        self.borrow(array)
    }

    pub fn tuple(&mut self, elements: &[ExprId]) -> ExprId {
        let elements = self.ast.list(elements);
        self.expr(ExprKind::Tuple(elements))
    }

    pub fn tuple_pat(&mut self, elements: &[PatId]) -> PatId {
        let elements = self.ast.list(elements);
        self.pat(PatKind::Tuple(elements))
    }

    pub fn struct_literal(&mut self, path: PathId, fields: &[(Symbol, ExprId)]) -> ExprId {
        let span = self.span;
        let init =
            |&(name, value)| FieldInit { name: self.name(name), value, shorthand: false, span };
        let fields: Vec<_> = fields.iter().map(init).collect();
        let fields = self.ast.list(&fields);
        self.expr(ExprKind::Struct { path, fields, rest: StructRest::None })
    }

    /// `{ a; b; tail }`
    pub fn block(&mut self, statements: &[ExprId], tail: Option<ExprId>) -> ExprId {
        let statement = |&expr| Stmt {
            kind: StmtKind::Expr { expr, semicolon: true },
            attrs: List::EMPTY,
            span: self.span,
        };
        let stmts: SmallVec<[_; 4]> = statements.iter().map(statement).collect();
        let stmts = self.ast.list(&stmts);
        self.expr(ExprKind::Block(Block { kind: BlockKind::Plain, label: None, stmts, tail }))
    }

    /// `if condition { then; } else { otherwise; }`
    pub fn branch(&mut self, condition: ExprId, then: &[ExprId], otherwise: &[ExprId]) -> ExprId {
        let then = self.block(then, None);
        let otherwise = (!otherwise.is_empty()).then(|| self.block(otherwise, None));
        self.expr(ExprKind::If { condition, then, otherwise })
    }

    pub fn arm(&self, pat: PatId, body: ExprId) -> Arm {
        Arm { attrs: List::EMPTY, pat, guard: None, body, span: self.span }
    }

    pub fn otherwise(&mut self, body: ExprId) -> Arm {
        let pat = self.pat(PatKind::Wild);
        self.arm(pat, body)
    }

    pub fn match_on(&mut self, scrutinee: ExprId, arms: &[Arm]) -> ExprId {
        let arms = self.ast.list(arms);
        self.expr(ExprKind::Match { scrutinee, arms })
    }

    /// `match value { name => body }`, which keeps the temporaries of `value` alive in `body`.
    pub fn bind(&mut self, name: Symbol, value: ExprId, body: ExprId) -> ExprId {
        let pat = self.binding(name);
        self.match_on(value, &[self.arm(pat, body)])
    }

    pub fn self_value(&mut self) -> ExprId {
        self.variable(sym!("self"))
    }
}
