//! The attributes that the compiler understands.

use riddle_base::{Span, Symbol};

use crate::{LangItem, Primitive};

bitflags::bitflags! {
    /// Attributes that are simply present or absent.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct AttrFlags: u32 {
        const INLINE = 1 << 0;
        /// Set together with `INLINE`.
        const INLINE_ALWAYS = 1 << 1;
        const INLINE_NEVER = 1 << 2;
        const COLD = 1 << 3;
        const TRACK_CALLER = 1 << 4;
        const MUST_USE = 1 << 5;
        /// A trait whose implementors are exactly those that `std` lists.
        const CLOSED = 1 << 6;
        const AUTO = 1 << 7;
        /// An `impl Drop` that uses only what dropping the elements uses.
        const CONTAINER = 1 << 8;
        const INTRINSIC = 1 << 9;
        const C_EXPORT = 1 << 10;
        const NO_MANGLE = 1 << 11;
        const TEST = 1 << 12;
        const IGNORE = 1 << 13;
        const SHOULD_PANIC = 1 << 14;
        const FUNDAMENTAL = 1 << 15;
        const REPR_C = 1 << 16;
        const REPR_TRANSPARENT = 1 << 17;
        const THREAD_LOCAL = 1 << 18;
        /// An impl that `#[derive]` wrote, and its methods.
        const DERIVED = 1 << 19;
        const DOC_HIDDEN = 1 << 20;
/// An impl that applies only where no other does, and so overlaps none.
const FALLBACK = 1 << 21;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attrs {
    pub flags: AttrFlags,
    pub lang: Option<LangItem>,
    pub flow: Option<FlowContract>,
    /// `#[repr(u8)]` on an enum.
    pub repr: Option<Primitive>,
    /// `#[repr(align(N))]`.
    pub align: Option<u32>,
    /// `#[link_name = ".."]` on an import, or `#[export_name = ".."]` on a definition.
    pub symbol_name: Option<Symbol>,
    /// The text of `#[should_panic(expected = "..")]`, `#[ignore = ".."]` or `#[must_use = ".."]`.
    pub message: Option<Symbol>,
}

impl Attrs {
    pub fn has(&self, flag: AttrFlags) -> bool {
        self.flags.contains(flag)
    }
}

/// `#[flow(a -> return, *b -> self)]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlowContract {
    pub flows: Vec<Flow>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flow {
    /// A parameter's position; `self` is 0.
    pub source: u32,
    /// How many `*` stand before the source.
    pub derefs: u32,
    pub target: FlowTarget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowTarget {
    Return,
    Param(u32),
    Static,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LintLevel {
    Allow,
    Warn,
    Deny,
}
