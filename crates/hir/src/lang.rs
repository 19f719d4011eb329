//! The items of `std` that the compiler knows, each marked `#[lang = "name"]`.
//!
//! Methods, associated types and variants of a lang item need no mark: find them by name with
//! [`member`](crate::member).

macro_rules! lang_items {
    ($($(#[$doc:meta])* $variant:ident $name:literal $kind:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum LangItem { $($(#[$doc])* $variant),* }

        impl LangItem {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            /// The kind of item that may carry the mark.
            pub fn def_kind(self) -> riddle_base::DefKind {
                match self { $(Self::$variant => riddle_base::DefKind::$kind),* }
            }
        }
    };
}

lang_items! {
    Sized "sized" Trait,
    /// `trait Copy {}`
    Copy "copy" Trait,
    /// `fun clone(&self) -> Self`
    Clone "clone" Trait,
    /// `fun drop(&mut self)`
    Drop "drop" Trait,
    Send "send" Trait,
    Sync "sync" Trait,
    Collectable "collectable" Trait,
    Any "any" Trait,
    /// The closed marker traits of the number types.
    Integer "integer" Trait,
    Signed "signed" Trait,
    Unsigned "unsigned" Trait,
    Float "float" Trait,

    /// `trait Fn<Args>: FnMut<Args>`
    Fn "fn" Trait,
    /// `trait FnMut<Args>: FnOnce<Args>`
    FnMut "fn_mut" Trait,
    /// `trait FnOnce<Args> { type Output; }`
    FnOnce "fn_once" Trait,

    /// `type Target: ?Sized; fun deref(&self) -> &Self::Target`
    Deref "deref" Trait,
    /// `fun deref_mut(&mut self) -> &mut Self::Target`
    DerefMut "deref_mut" Trait,
    /// `trait Index<I> { type Output: ?Sized; fun index(&self, index: I) -> &Self::Output; }`
    Index "index" Trait,
    /// `fun index_mut(&mut self, index: I) -> &mut Self::Output`
    IndexMut "index_mut" Trait,

    /// Each operator trait is Rust's, and its method has the name of its mark.
    Add "add" Trait,
    Sub "sub" Trait,
    Mul "mul" Trait,
    Div "div" Trait,
    Rem "rem" Trait,
    BitAnd "bitand" Trait,
    BitOr "bitor" Trait,
    BitXor "bitxor" Trait,
    Shl "shl" Trait,
    Shr "shr" Trait,
    Neg "neg" Trait,
    Not "not" Trait,
    AddAssign "add_assign" Trait,
    SubAssign "sub_assign" Trait,
    MulAssign "mul_assign" Trait,
    DivAssign "div_assign" Trait,
    RemAssign "rem_assign" Trait,
    BitAndAssign "bitand_assign" Trait,
    BitOrAssign "bitor_assign" Trait,
    BitXorAssign "bitxor_assign" Trait,
    ShlAssign "shl_assign" Trait,
    ShrAssign "shr_assign" Trait,
    /// `eq`, `ne`
    PartialEq "partial_eq" Trait,
    /// `lt`, `le`, `gt`, `ge`
    PartialOrd "partial_ord" Trait,

    /// `fun from(value: T) -> Self`
    From "from" Trait,
    /// `fun into(self) -> T`
    Into "into" Trait,
    /// `type Item; fun next(&mut self) -> Option<Self::Item>`
    Iterator "iterator" Trait,
    /// `type Item; type IntoIter; fun into_iter(self) -> Self::IntoIter`
    IntoIterator "into_iterator" Trait,
    FromIterator "from_iterator" Trait,
    /// What `main` may return: `fun report(self) -> ..`
    Termination "termination" Trait,

    /// `enum Option<T> { None, Some(T) }`
    Option "option" Enum,
    /// `enum Result<T, E> { Ok(T), Err(E) }`
    Result "result" Enum,
    /// `struct Box<T: ?Sized>`, which holds one pointer.
    Box "box" Struct,
    Vector "vector" Struct,
    String "string" Struct,
    /// The target of a `c".."` literal.
    CStr "c_str" Struct,
    UnsafeCell "unsafe_cell" Struct,
    PhantomData "phantom_data" Struct,
    ManuallyDrop "manually_drop" Struct,
    MaybeUninit "maybe_uninit" Struct,
    NonNull "non_null" Struct,
    NonZero "non_zero" Struct,
    /// What `#[track_caller]` passes a pointer to.
    Location "location" Struct,
    /// `struct Range<T> { pub start: T, pub end: T }`
    Range "range" Struct,
    /// `struct RangeFrom<T> { pub start: T }`
    RangeFrom "range_from" Struct,
    /// `struct RangeTo<T> { pub end: T }`
    RangeTo "range_to" Struct,
    /// `struct RangeToInclusive<T> { pub end: T }`
    RangeToInclusive "range_to_inclusive" Struct,
    /// `struct RangeFull;`
    RangeFull "range_full" Struct,
    RangeInclusive "range_inclusive" Struct,

    /// `const fun range_inclusive<T>(start: T, end: T) -> RangeInclusive<T>`
    RangeInclusiveNew "range_inclusive_new" Function,
    /// `fun<T, U>(failure: Option<T>) -> Option<U>`, called only with `None`.
    PropagateNone "propagate_none" Function,
    /// `fun<T, U, E, F: From<E>>(failure: Result<T, E>) -> Result<U, F>`, called only with `Err`.
    PropagateErr "propagate_err" Function,
    /// `fun<T, U, E: Into<F>, F>(failure: Result<T, E>) -> Result<U, F>`, called only with `Err`.
    PropagateErrInto "propagate_err_into" Function,
    /// `fun<T>(value: T) -> Box<T>`, for a value that is boxed implicitly.
    BoxNew "box_new" Function,
    /// Frees the storage of a box whose contents are gone.
    BoxFree "box_free" Function,
    /// `fun(left: &str, right: &str) -> bool`, for string patterns.
    StrEq "str_eq" Function,
    /// Runs `main`.
    Start "start" Function,
    /// `#[track_caller] fun(message: &str) -> !`
    PanicStr "panic_str" Function,
    /// `#[track_caller] fun(index: usize, len: usize) -> !`
    PanicBoundsCheck "panic_bounds_check" Function,
    /// Each of these is `#[track_caller] fun() -> !`.
    PanicAddOverflow "panic_add_overflow" Function,
    PanicSubOverflow "panic_sub_overflow" Function,
    PanicMulOverflow "panic_mul_overflow" Function,
    PanicNegOverflow "panic_neg_overflow" Function,
    PanicShlOverflow "panic_shl_overflow" Function,
    PanicShrOverflow "panic_shr_overflow" Function,
    PanicDivOverflow "panic_div_overflow" Function,
    PanicRemOverflow "panic_rem_overflow" Function,
    PanicDivZero "panic_div_zero" Function,
    PanicRemZero "panic_rem_zero" Function,
    /// `#[track_caller] fun(text: &str) -> *mut u8`: a NUL-terminated copy.
    CStringNew "c_string_new" Function,
    /// `fun(copy: *mut u8, len: usize)`
    CStringFree "c_string_free" Function,
    /// `#[track_caller] fun(text: *const u8) -> &str`: checks and borrows.
    StrFromC "str_from_c" Function,
    /// `fun(text: &str) -> &str`: a copy on the collected heap.
    StrToHeap "str_to_heap" Function,
}
