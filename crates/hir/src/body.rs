//! The expressions and patterns of one function, constant or static.
//!
//! These forms do not appear, because they are written in terms of others:
//!
//! | Source | HIR |
//! |---|---|
//! | `while c { b }` | `loop { if c { b } else { break } }` |
//! | `for p in e { b }` | `match into_iter(e) { mut iter => loop { match next(&mut iter) { None => break, Some(p) => { b } } } }` |
//! | `e?` | `match e { TrySuccess(value) => value, failure => return TryFailure(failure) }` |
//! | `a..b`, `a..`, `..b`, `..=b`, `..` | a literal of the lang struct |
//! | `a..=b` | a call of lang `RangeInclusiveNew` |
//! | `(a, b) = e` | `{ let (x, y) = e; a = x; b = y; }` |
//! | `(e)`, macros | what they hold or expand to |

use cranelift_entity::{PrimaryMap, entity_impl};
use riddle_base::{DefId, Span, Symbol};
pub use riddle_syntax::ast::{BinaryOp, LogicalOp};

use crate::{ConstArg, GenericArgs, Mutability, Name, Path, Primitive, TypeRef};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExprId(u32);
entity_impl!(ExprId, "expr");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PatId(u32);
entity_impl!(PatId, "pat");

/// A variable. The alternatives of an or-pattern share theirs.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BindingId(u32);
entity_impl!(BindingId, "binding");

/// A body, with the lambdas inside it. Index it by any of the three ids.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    pub owner: DefId,
    pub exprs: PrimaryMap<ExprId, Expr>,
    pub pats: PrimaryMap<PatId, Pat>,
    pub bindings: PrimaryMap<BindingId, Binding>,
    /// One for each parameter of the signature, `self` included.
    pub params: Vec<PatId>,
    pub value: ExprId,
    /// Every lambda, outer before inner; a lambda's `disambiguator` is its position here.
    pub closures: Vec<ExprId>,
    /// A syntax or name error was reported in it.
    pub has_errors: bool,
}

macro_rules! index_body {
    ($($id:ty => $field:ident: $node:ty),*) => {$(
        impl std::ops::Index<$id> for Body {
            type Output = $node;

            #[inline]
            fn index(&self, id: $id) -> &$node {
                &self.$field[id]
            }
        }
    )*};
}

index_body!(ExprId => exprs: Expr, PatId => pats: Pat, BindingId => bindings: Binding);

impl Body {
    /// The `ExprKind::Closure` that defines `closure`.
    pub fn closure_expr(&self, closure: DefId) -> ExprId {
        self.closures[closure.disambiguator() as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub name: Symbol,
    pub span: Span,
    pub is_mut: bool,
    /// Made by a desugaring or a macro: never warn about it or show its name.
    pub is_synthetic: bool,
    /// Written as the shorthand `Struct { name }`.
    pub is_shorthand: bool,
    /// The innermost lambda that declares it.
    pub closure: Option<DefId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Bool(bool),
    Char(char),
    /// The value and its suffix; `b'a'` has the suffix `u8`. `1f32` is a `Float`.
    Int(u128, Option<Primitive>),
    /// Text that `str::parse` accepts, and its suffix.
    Float(Symbol, Option<Primitive>),
    Str(Symbol),
    ByteStr(&'static [u8]),
    /// Without the final NUL.
    CStr(&'static [u8]),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExprKind {
    Literal(Literal),
    /// A variable; never a `Path`.
    Local(BindingId),
    Path(Path),
    Unary(UnaryOp, ExprId),
    Deref(ExprId),
    Ref(Mutability, ExprId),
    /// `&raw const e` and `&raw mut e`.
    RawRef(Mutability, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    /// `&&` and `||`. In a condition, the operands of `&&` may be `Let`s.
    Logical(LogicalOp, ExprId, ExprId),
    Assign(ExprId, ExprId),
    AssignOp(BinaryOp, ExprId, ExprId),
    Cast(ExprId, Box<TypeRef>),
    Call {
        callee: ExprId,
        args: Vec<ExprId>,
    },
    MethodCall {
        receiver: ExprId,
        name: Name,
        generics: Option<Box<GenericArgs>>,
        args: Vec<ExprId>,
    },
    /// `e.name` or `e.0`.
    Field(ExprId, Name),
    Index(ExprId, ExprId),
    Tuple(Vec<ExprId>),
    Array(Vec<ExprId>),
    Repeat(ExprId, Box<ConstArg>),
    Struct(Box<StructLiteral>),
    Block(Block),
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    /// Only in the condition of an `if` or in a guard.
    Let(PatId, ExprId),
    Match {
        scrutinee: ExprId,
        arms: Vec<Arm>,
        source: MatchSource,
    },
    Loop {
        body: ExprId,
        source: LoopSource,
    },
    /// `target` is a `Loop` or a labelled `Block` of the same lambda. Where there is none (E0042),
    /// or a value leaves a `while` or a `for` (E0065), the expression is an `Error`.
    Break {
        target: ExprId,
        value: Option<ExprId>,
    },
    Continue {
        target: ExprId,
    },
    Return(Option<ExprId>),
    Closure(Box<Closure>),
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Not,
    Plus,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StructLiteral {
    pub path: Path,
    pub fields: Vec<(Name, ExprId)>,
    pub base: Option<ExprId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    pub tail: Option<ExprId>,
    pub is_unsafe: bool,
    /// `const { .. }`.
    pub is_const: bool,
    /// A `Break` may target it.
    pub is_labelled: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stmt {
    Let {
        pat: PatId,
        ty: Option<Box<TypeRef>>,
        init: Option<ExprId>,
        otherwise: Option<ExprId>,
        span: Span,
    },
    /// Its value, of any type, is dropped.
    Expr { expr: ExprId, has_semicolon: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arm {
    pub pat: PatId,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchSource {
    Match,
    /// The outer `match` of a `for`. Its temporaries end with it, even as the tail of a block.
    ForIterator,
    /// The inner `match` of a `for`: if it is not exhaustive, that is E0057.
    ForNext,
    Try,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopSource {
    Loop,
    While,
    For,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Closure {
    /// A child of the body's owner, however deeply the lambda is nested.
    pub def: DefId,
    pub params: Vec<(PatId, Option<TypeRef>)>,
    pub body: ExprId,
    pub is_move: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pat {
    pub kind: PatKind,
    pub span: Span,
}

/// The elements of a tuple pattern. `rest` is the number of them before a `..`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PatList {
    pub pats: Vec<PatId>,
    pub rest: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PatKind {
    Wild,
    /// `name`, `mut name` or `name @ subpattern`.
    Binding {
        binding: BindingId,
        subpattern: Option<PatId>,
    },
    /// A capitalised name that is not in scope. Against an enum it is the variant of that name or
    /// E0050; against any other type it binds.
    VariantOrBinding(BindingId),
    /// A unit struct, a unit variant or a constant.
    Path(Path),
    TupleStruct(Path, PatList),
    Struct {
        path: Path,
        fields: Vec<(Name, PatId)>,
        has_rest: bool,
    },
    Tuple(PatList),
    Ref(Mutability, PatId),
    /// A literal, or `Neg` of one.
    Literal(ExprId),
    /// Each end is a literal, `Neg` of one, or a path.
    Range {
        start: Option<ExprId>,
        end: Option<ExprId>,
        inclusive: bool,
    },
    /// `rest` is `Wild` for `..`, and a `Binding` with no subpattern for `name @ ..`.
    Slice {
        prefix: Vec<PatId>,
        rest: Option<PatId>,
        suffix: Vec<PatId>,
    },
    Or(Vec<PatId>),
    Error,
}
