//! Statements, terminators and the values that they compute.

use riddle_base::{DefId, Span, Symbol};
pub use riddle_hir::BinaryOp;
use riddle_types::Ty;

use crate::{Block, Body, Local, Place};

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    /// Overwrites the place without dropping it. The place overlaps no operand of an aggregate.
    Assign(Place, Rvalue),
    /// One that cannot return is the last of its block, whose terminator is `Unreachable`.
    Call(Box<Call>),
    /// Runs the drop glue of the place's type, which for some instances is nothing.
    Drop {
        place: Place,
        kind: DropKind,
    },
    /// Frees the buffer of a `Box` whose contents have been moved out or dropped.
    FreeBox {
        place: Place,
        kind: DropKind,
    },
    /// Panics unless `index`, of any integer type, is within the array or slice.
    CheckBounds {
        sequence: Place,
        index: Operand,
    },
    StorageLive(Local),
    StorageDead(Local),
    /// Runs no code, but needs the path to the place to be usable, as in `let _ = *r` or a
    /// `match` on it. It uses the local's origins, and conflicts with no loan.
    Mention(Place),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DropKind {
    /// The scope of the place's local ends.
    ScopeEnd,
    /// The place is about to be assigned.
    Replace,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub callee: Callee,
    /// A call through an `Fn*` trait has the callable and then its arguments, not a tuple.
    pub arguments: Vec<Argument>,
    /// Assigned when the call returns. No argument can reach it.
    pub destination: Place,
    /// What a panic in a `#[track_caller]` callee names: for a method call, the method's name.
    pub callee_span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Callee {
    /// A function, with its generic arguments. A trait's method is not resolved to an impl.
    Item(DefId, &'static [Ty]),
    Pointer(Operand),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Argument {
    pub value: Operand,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Copy(Place),
    /// Leaves the place uninitialised, so a callee may use its memory.
    Move(Place),
    Const(Const),
}

#[derive(Clone, Copy, Debug, PartialEq)]
// A `u128` would otherwise pad every statement to a third more.
#[repr(Rust, packed(8))]
pub struct Const {
    pub ty: Ty,
    pub kind: ConstKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConstKind {
    /// A `bool`, a `char` or an integer in two's complement, sign-extended to 128 bits. The type
    /// may be a float type, when a generic number is given an integer literal.
    Int(u128),
    /// A literal rounded once for each float type, as the bits of an `f32` and of an `f64`.
    Float { single: u32, double: u64 },
    /// A `&str`.
    Str(Symbol),
    /// A reference to these bytes: a `&[u8; N]`, a `&[u8]` or a `&CStr`, whose NUL is included.
    Bytes(&'static [u8]),
    /// The one value of `()` or of a function item's type.
    ZeroSized,
    /// A `const` item, with its generic arguments. A trait's constant is not resolved to an impl.
    Item(DefId, &'static [Ty]),
    /// A const generic parameter; after substitution, its value.
    Generic(Ty),
    /// The address of a static: a `&T`, or a `*mut T` for a mutable or foreign one.
    Static(DefId),
    /// A reference to the value of this entry of [`Body::promoted`].
    Promoted(u32),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Rvalue {
    Use(Operand),
    Ref(BorrowKind, Place),
    /// A raw pointer to the place; the destination's type says whether it is `*mut`.
    RawPointer {
        mutable: bool,
        place: Place,
    },
    /// `Neg` overflows as [`BinaryOp::Sub`] does.
    Unary(UnaryOp, Operand),
    /// On numbers, `bool`, `char` and pointers. Only shifts may mix operand types.
    ///
    /// On integers, `Add`, `Sub`, `Mul` and the shifts panic on overflow if overflow checks are on,
    /// and wrap if not. `Div` and `Rem` always panic on zero and on overflow. Lowering adds the
    /// checks.
    Binary(BinaryOp, Operand, Operand),
    Cast(CastKind, Operand, Ty),
    /// Every field, in declaration order. The type is the destination's.
    Aggregate(AggregateKind, Box<[Operand]>),
    /// An array, of the destination's length, filled with a `Copy` value or a constant.
    Repeat(Operand),
    /// The length of an array or slice, as a `usize`. Reads no element.
    Len(Place),
    /// The declared discriminant of an enum, converted to the destination's integer type.
    Discriminant(Place),
    /// A raw pointer moved on by a number of elements, of any integer type.
    Offset(Operand, Operand),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BorrowKind {
    Shared,
    Mutable,
    /// A mutable borrow that acts as a shared one until its destination is first used.
    TwoPhase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastKind {
    /// Among integers, floats, `bool` and `char`. An integer becomes `true` unless it is zero.
    Numeric,
    /// Between raw pointers, function pointers or references of one shape (`&str` and `&[u8]`). A
    /// thin target drops the metadata.
    Pointer,
    PointerToInt,
    IntToPointer,
    /// A reference, pointer or `Box` gains metadata: array to slice, value to `dyn`, `dyn` upcast.
    Unsize,
    /// A function item becomes a function pointer.
    ReifyFunction,
    /// A closure with no captures becomes a function pointer.
    ReifyClosure,
    /// `(*const T, usize)` to `&[T]`.
    SliceFromParts,
    /// `&[T]` to `(*const T, usize)`.
    SliceToParts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AggregateKind {
    Tuple,
    Array,
    /// A struct, whose one variant is 0, or an enum.
    Adt {
        variant: u32,
    },
    /// Its operands match the record in [`Body::closures`].
    Closure(DefId),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Terminator {
    pub kind: TerminatorKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TerminatorKind {
    Goto(Block),
    If {
        condition: Operand,
        then: Block,
        otherwise: Block,
    },
    /// On an integer or `char`. The values are distinct, and encoded as in [`ConstKind::Int`].
    Switch {
        value: Operand,
        cases: Box<[(u128, Block)]>,
        otherwise: Block,
    },
    /// On the index of an enum's variant. With no `otherwise`, no other variant can occur.
    /// With `is_drop` it only picks what to drop of a partly moved value, and so uses no loan.
    SwitchVariant {
        place: Place,
        cases: Box<[(u32, Block)]>,
        otherwise: Option<Block>,
        is_drop: bool,
    },
    /// Returns [`Local::RESULT`], which is never left unassigned unless its type is `()`.
    Return,
    Unreachable,
}

impl Terminator {
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        let mut values: &[(u128, Block)] = &[];
        let mut variants: &[(u32, Block)] = &[];
        let rest = match &self.kind {
            TerminatorKind::Goto(target) => [Some(*target), None],
            TerminatorKind::If { then, otherwise, .. } => [Some(*then), Some(*otherwise)],
            TerminatorKind::Switch { cases, otherwise, .. } => {
                values = cases;
                [Some(*otherwise), None]
            }
            TerminatorKind::SwitchVariant { cases, otherwise, .. } => {
                variants = cases;
                [*otherwise, None]
            }
            TerminatorKind::Return | TerminatorKind::Unreachable => [None, None],
        };
        let cases = values.iter().map(|case| case.1).chain(variants.iter().map(|case| case.1));
        cases.chain(rest.into_iter().flatten())
    }

    pub fn map_successors(&mut self, mut map: impl FnMut(Block) -> Block) {
        let mut update = |target: &mut Block| *target = map(*target);
        match &mut self.kind {
            TerminatorKind::Goto(target) => update(target),
            TerminatorKind::If { then, otherwise, .. } => {
                update(then);
                update(otherwise);
            }
            TerminatorKind::Switch { cases, otherwise, .. } => {
                cases.iter_mut().for_each(|case| update(&mut case.1));
                update(otherwise);
            }
            TerminatorKind::SwitchVariant { cases, otherwise, .. } => {
                cases.iter_mut().for_each(|case| update(&mut case.1));
                otherwise.iter_mut().for_each(update);
            }
            TerminatorKind::Return | TerminatorKind::Unreachable => {}
        }
    }
}

impl Operand {
    pub fn constant(ty: Ty, kind: ConstKind) -> Operand {
        Operand::Const(Const { ty, kind })
    }

    pub fn place(self) -> Option<Place> {
        match self {
            Operand::Copy(place) | Operand::Move(place) => Some(place),
            Operand::Const(_) => None,
        }
    }

    pub fn ty(self, body: &Body) -> Ty {
        match self {
            Operand::Copy(place) | Operand::Move(place) => place.ty(body),
            Operand::Const(constant) => constant.ty,
        }
    }
}
