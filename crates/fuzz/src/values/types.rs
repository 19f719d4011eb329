//! The types of the value generator, all of which are `Copy`.

use std::fmt;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Int {
    pub name: &'static str,
    pub bits: u32,
}

impl Int {
    pub const ALL: [Int; 12] = {
        const fn int(name: &'static str, bits: u32) -> Int {
            Int { name, bits }
        }
        [
            int("u8", 8),
            int("i8", 8),
            int("u16", 16),
            int("i16", 16),
            int("u32", 32),
            int("i32", 32),
            int("u64", 64),
            int("i64", 64),
            int("usize", 64),
            int("isize", 64),
            int("u128", 128),
            int("i128", 128),
        ]
    };

    pub fn is_signed(self) -> bool {
        self.name.starts_with('i')
    }

    /// The literal for the low bits of `bits`.
    pub fn literal(self, bits: u128) -> String {
        let shift = 128 - self.bits;
        match self.is_signed() {
            true => format!("{}{}", (bits << shift) as i128 >> shift, self.name),
            false => format!("{}{}", bits << shift >> shift, self.name),
        }
    }
}

#[derive(Clone, PartialEq)]
pub(super) enum Type {
    Int(Int),
    Float(&'static str),
    Bool,
    Char,
    Str,
    Tuple(Rc<[Type]>),
    Array(Rc<Type>, usize),
    Option(Rc<Type>),
    Declared(Rc<Declared>),
}

/// A struct, which has one variant, or an enum.
#[derive(PartialEq)]
pub(super) struct Declared {
    pub name: String,
    pub is_enum: bool,
    /// The types of each variant's fields, which are called `f0`, `f1` and so on.
    pub variants: Vec<Vec<Type>>,
}

impl Declared {
    pub fn path(&self, variant: usize) -> String {
        if self.is_enum { format!("{}::V{variant}", self.name) } else { self.name.clone() }
    }

    pub fn has_no_data(&self) -> bool {
        self.is_enum && self.variants.iter().all(Vec::is_empty)
    }
}

/// ` { f0: a, f1: b }`, or nothing if there are no fields.
pub(super) fn fields(parts: impl IntoIterator<Item: fmt::Display>) -> String {
    let parts: Vec<_> =
        parts.into_iter().enumerate().map(|(index, part)| format!("f{index}: {part}")).collect();
    if parts.is_empty() { String::new() } else { format!(" {{ {} }}", parts.join(", ")) }
}

/// Each of `parts`, with a comma after it.
pub(super) fn list(parts: impl IntoIterator<Item: fmt::Display>) -> String {
    parts.into_iter().map(|part| format!("{part}, ")).collect::<String>().trim_end().to_owned()
}

impl Type {
    /// Adds `text`, a place of this type, and each place inside it.
    pub fn places(&self, text: String, places: &mut Vec<(String, Type)>) {
        match self {
            Type::Tuple(parts) => parts
                .iter()
                .enumerate()
                .for_each(|(at, it)| it.places(format!("{text}.{at}"), places)),
            Type::Array(element, length @ 1..) => {
                element.places(format!("{text}[{}]", length - 1), places);
                element.places(format!("{text}[hide({}usize)]", length / 2), places);
            }
            Type::Declared(declared) if !declared.is_enum => {
                declared.variants[0]
                    .iter()
                    .enumerate()
                    .for_each(|(at, it)| it.places(format!("{text}.f{at}"), places));
            }
            _ => {}
        }
        places.push((text, self.clone()));
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Int(Int { name, .. }) | Type::Float(name) => f.write_str(name),
            Type::Bool => f.write_str("bool"),
            Type::Char => f.write_str("char"),
            Type::Str => f.write_str("&‹'static ›str"),
            Type::Tuple(parts) => write!(f, "({})", list(parts.iter())),
            Type::Array(element, length) => write!(f, "[{element}; {length}]"),
            Type::Option(inner) => write!(f, "Option<{inner}>"),
            Type::Declared(declared) => f.write_str(&declared.name),
        }
    }
}
