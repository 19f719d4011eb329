//! The System V x86-64 calling convention, reduced to a list of scalars.
//!
//! A struct of up to 16 bytes travels as one scalar for each eightbyte, and a larger one on the
//! stack. To put one there, the registers are filled with dummies first, so that its eightbytes
//! overflow onto the stack as plain integers would. A backend then needs to know nothing of structs.

use riddle_base::Db;
use riddle_lir::{Piece, Type};

use crate::repr::{Repr, array_len, repr};

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;

/// How one C value travels.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Class {
    /// As this scalar. An integer is at least 32 bits wide.
    Scalar(Type),
    /// As these eightbytes, all in registers or all on the stack.
    Eightbytes {
        types: Vec<Type>,
        align: u32,
    },
    Memory {
        words: usize,
        align: u32,
    },
}

impl Class {
    pub fn of(db: &dyn Db, value: &Repr) -> Class {
        let (words, align) = (value.size().div_ceil(8) as usize, value.align());
        match value.pieces.as_deref() {
            Some(&[Piece { ty, .. }]) if ty.bytes() == value.size() && ty != Type::I128 => {
                Class::Scalar(ty.max(Type::I32))
            }
            _ if words > 2 => Class::Memory { words, align },
            _ => {
                let mut types = vec![Type::F64; words];
                mark_integers(db, value, 0, &mut types);
                Class::Eightbytes { types, align }
            }
        }
    }

    /// The scalars that carry the value.
    pub fn words(&self) -> Vec<Type> {
        match self {
            Class::Scalar(ty) => vec![*ty],
            Class::Eightbytes { types, .. } => types.clone(),
            Class::Memory { words, .. } => vec![Type::I64; *words],
        }
    }
}

/// An eightbyte goes in a float register only if it holds nothing but floats.
fn mark_integers(db: &dyn Db, value: &Repr, offset: u32, types: &mut [Type]) {
    let mut mark = |piece: Piece| {
        let words = (offset + piece.offset) / 8..(offset + piece.end()).div_ceil(8);
        words.for_each(|word| {
            types[word as usize] = if piece.ty == Type::Ptr { Type::Ptr } else { Type::I64 }
        });
    };
    if let Some(pieces) = &value.pieces {
        return pieces.iter().copied().filter(|piece| !piece.ty.is_float()).for_each(mark);
    }
    value.tag_piece().into_iter().for_each(&mut mark);
    if let (Some(element), Some(len)) = (value.ty.element(), array_len(value.ty)) {
        let element = repr(db, element);
        (0..len as u32)
            .for_each(|index| mark_integers(db, element, offset + index * element.size(), types));
    }
    for field in value
        .layout
        .variants
        .iter()
        .filter(|variant| !variant.is_uninhabited)
        .flat_map(|variant| &variant.fields)
    {
        mark_integers(db, repr(db, field.ty), offset + field.offset as u32, types);
    }
}

/// One parameter of the scalar signature.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub ty: Type,
    /// Which of the values' words, counted through them all; `None` for a dummy.
    pub word: Option<usize>,
}

/// The scalar parameters that put values of these classes where C expects them.
pub(super) fn arrange(classes: &[Class]) -> Vec<Position> {
    let (mut in_order, mut integers, mut floats, mut stack) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let dummy = Position { ty: Type::I64, word: None };
    let mut needs_dummies = false;
    for class in classes {
        let start = in_order.len();
        in_order.extend(
            class
                .words()
                .into_iter()
                .zip(start..)
                .map(|(ty, word)| Position { ty, word: Some(word) }),
        );
        let words = &in_order[start..];
        let float_count = words.iter().filter(|word| word.ty.is_float()).count();
        let fits = integers.len() + words.len() - float_count <= INTEGER_REGISTERS
            && floats.len() + float_count <= FLOAT_REGISTERS;
        match *class {
            Class::Scalar(_) | Class::Eightbytes { .. } if fits => {
                words.iter().for_each(|&word| {
                    if word.ty.is_float() {
                        floats.push(Position { ty: Type::F64, ..word })
                    } else {
                        integers.push(word)
                    }
                });
                continue;
            }
            Class::Scalar(_) => {}
            Class::Eightbytes { align, .. } | Class::Memory { align, .. } => {
                needs_dummies = true;
                stack.resize(stack.len().next_multiple_of(align.div_ceil(8) as usize), dummy);
            }
        }
        stack.extend(words.iter().map(|&word| Position { ty: Type::I64, ..word }));
    }
    if !needs_dummies {
        return in_order;
    }
    integers.resize(INTEGER_REGISTERS, dummy);
    [integers, floats, stack].concat()
}
