//! Expressions, statements, patterns and literals.

use super::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExprKind {
    Lit(Id<Lit>),
    Path(PathId),
    /// `_`, on the left of a destructuring assignment.
    Underscore,
    Paren(ExprId),
    Tuple(List<ExprId>),
    Array(List<ExprId>),
    Repeat {
        value: ExprId,
        count: ExprId,
    },
    Struct {
        path: PathId,
        fields: List<FieldInit>,
        rest: StructRest,
    },
    Unary(UnaryOp, ExprId),
    /// `&e`, `&mut e`; with `raw`, `&raw const e` and `&raw mut e`.
    Borrow {
        raw: bool,
        mutable: bool,
        value: ExprId,
    },
    /// The operator's tokens lie between the operands.
    Binary(InfixOp, ExprId, ExprId),
    /// `=`, or with an operator `+=` and the like.
    Assign(Option<BinaryOp>, ExprId, ExprId),
    Range {
        start: Option<ExprId>,
        end: Option<ExprId>,
        inclusive: bool,
    },
    Cast(ExprId, TypeId),
    Try(ExprId),
    /// With `trailing`, the one argument is a lambda written with no parentheses.
    Call {
        callee: ExprId,
        args: List<ExprId>,
        trailing: bool,
    },
    MethodCall {
        receiver: ExprId,
        method: Segment,
        args: List<ExprId>,
        trailing: bool,
    },
    /// A named field or a tuple index.
    Field(ExprId, Name),
    Index(ExprId, ExprId),
    Lambda {
        is_move: bool,
        params: List<Param>,
        body: ExprId,
    },
    Block(Block),
    /// `then` is a block; `otherwise` a block or an `if`.
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    /// Only in the `&&` chain of a condition or a guard; the parser rejects it elsewhere.
    Let(PatId, ExprId),
    Match {
        scrutinee: ExprId,
        arms: List<Arm>,
    },
    Loop {
        label: Option<Name>,
        body: ExprId,
    },
    While {
        label: Option<Name>,
        condition: ExprId,
        body: ExprId,
    },
    For {
        label: Option<Name>,
        pat: PatId,
        iterable: ExprId,
        body: ExprId,
    },
    Break {
        label: Option<Name>,
        value: Option<ExprId>,
    },
    Continue {
        label: Option<Name>,
    },
    Return(Option<ExprId>),
    Macro(Id<MacroCall>),
    /// Already reported.
    Error,
}

impl ExprKind {
    /// Whether, as a statement or the body of an arm, it ends at its closing brace.
    pub fn is_block_like(&self) -> bool {
        use ExprKind::*;
        matches!(
            self,
            Block(_) | If { .. } | Match { .. } | Loop { .. } | While { .. } | For { .. }
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub kind: BlockKind,
    pub label: Option<Name>,
    pub stmts: List<Stmt>,
    pub tail: Option<ExprId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Plain,
    Unsafe,
    Const,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stmt {
    pub kind: StmtKind,
    /// Those of an item are on the item. Those of a block's tail are the tokens before it.
    pub attrs: List<Attr>,
    /// With the attributes and the `;`.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StmtKind {
    Let { pat: PatId, ty: Option<TypeId>, value: Option<ExprId>, otherwise: Option<ExprId> },
    Expr { expr: ExprId, semicolon: bool },
    Item(ItemId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arm {
    pub attrs: List<Attr>,
    pub pat: PatId,
    pub guard: Option<ExprId>,
    pub body: ExprId,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldInit {
    pub name: Name,
    /// For a shorthand, a path with the span of the name.
    pub value: ExprId,
    pub shorthand: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructRest {
    None,
    /// `..base`
    Base(ExprId),
    /// A bare `..`, for destructuring assignment.
    Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Plus,
    Not,
    Deref,
}

/// An operator that evaluates both operands. HIR and MIR use it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// `&&` or `||`, which may skip its right operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LogicalOp {
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InfixOp {
    Binary(BinaryOp),
    Logical(LogicalOp),
}

impl UnaryOp {
    pub fn as_str(self) -> &'static str {
        match self {
            UnaryOp::Neg => "-",
            UnaryOp::Plus => "+",
            UnaryOp::Not => "!",
            UnaryOp::Deref => "*",
        }
    }
}

impl BinaryOp {
    pub fn as_str(self) -> &'static str {
        ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">="]
            [self as usize]
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

impl InfixOp {
    pub const AND: Self = Self::Logical(LogicalOp::And);
    pub const OR: Self = Self::Logical(LogicalOp::Or);

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Binary(op) => op.as_str(),
            Self::AND => "&&",
            Self::OR => "||",
        }
    }

    /// Higher binds tighter. Assignment is 1, a range 2 and `as` 12.
    pub fn precedence(self) -> u8 {
        use BinaryOp::*;
        match self {
            Self::OR => 3,
            Self::AND => 4,
            Self::Binary(Eq | Ne | Lt | Le | Gt | Ge) => 5,
            Self::Binary(BitOr) => 6,
            Self::Binary(BitXor) => 7,
            Self::Binary(BitAnd) => 8,
            Self::Binary(Shl | Shr) => 9,
            Self::Binary(Add | Sub) => 10,
            Self::Binary(Mul | Div | Rem) => 11,
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Binary(op) if op.is_comparison())
    }
}

/// A literal's value, with escapes undone. A suffix is always a valid one (E0011 otherwise).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lit {
    Bool(bool),
    Int {
        value: u128,
        suffix: Option<Symbol>,
    },
    /// `digits` suits `str::parse`. `1f32` is a float.
    Float {
        digits: Symbol,
        suffix: Option<Symbol>,
    },
    Char(char),
    Byte(u8),
    Str(Symbol),
    ByteStr(&'static [u8]),
    /// Without the final NUL.
    CStr(&'static [u8]),
    /// The text of `module_path!()`, which one file does not tell.
    ModulePath,
    /// Already reported.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MacroCall {
    pub path: PathId,
    pub args: MacroArgs,
    /// The delimiters and what they hold.
    pub group: Span,
    /// What the call means: lower this and ignore `args`, each of which it holds at most once.
    /// `None` only in [`parse_source`](crate::parse_source).
    pub expansion: Option<ExprId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MacroArgs {
    List(List<MacroArg>),
    /// `vec![value; count]`
    Repeat {
        value: ExprId,
        count: ExprId,
    },
    Matches {
        value: ExprId,
        pat: PatId,
        guard: Option<ExprId>,
    },
    /// Not expressions: the arguments of `stringify!`, `cfg!` or an unknown macro.
    Tokens,
}

/// `value` or `name = value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MacroArg {
    pub name: Option<Name>,
    pub value: ExprId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pat {
    pub kind: PatKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatKind {
    Wild,
    /// `..` in a tuple, tuple struct or slice; in a slice also as the `sub` of a binding.
    /// The parser rejects it elsewhere, and a second one.
    Rest,
    /// A lone identifier, which may turn out to name a constant or a variant.
    Binding {
        mutable: bool,
        name: Name,
        sub: Option<PatId>,
    },
    /// A literal or a negated literal.
    Lit(ExprId),
    /// Each end is a literal, a negated literal or a path.
    Range {
        start: Option<ExprId>,
        end: Option<ExprId>,
        inclusive: bool,
    },
    Path(PathId),
    TupleStruct(PathId, List<PatId>),
    Struct {
        path: PathId,
        fields: List<FieldPat>,
        rest: bool,
    },
    Tuple(List<PatId>),
    Paren(PatId),
    Slice(List<PatId>),
    Reference {
        mutable: bool,
        pat: PatId,
    },
    Or(List<PatId>),
    /// Already reported.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldPat {
    pub name: Name,
    /// For a shorthand, a binding.
    pub pat: PatId,
    pub shorthand: bool,
    pub span: Span,
}
