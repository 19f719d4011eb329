//! The built-in number types.

use riddle_hir::Primitive;

use crate::Ty;

macro_rules! number_types {
    ($kind:ident: $($variant:ident $bits:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $kind { $($variant),* }

        impl $kind {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn from_primitive(primitive: Primitive) -> Option<Self> {
                match primitive { $(Primitive::$variant => Some(Self::$variant),)* _ => None }
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => Primitive::$variant.name()),* }
            }

            pub fn bits(self) -> u32 {
                match self { $(Self::$variant => $bits),* }
            }
        }
    };
}

number_types!(FloatTy: F32 32 F64 64);
number_types! {
    IntTy: I8 8 I16 16 I32 32 I64 64 I128 128 Isize 64 U8 8 U16 16 U32 32 U64 64 U128 128 Usize 64
}

impl IntTy {
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128 | Self::Isize)
    }

    pub fn min(self) -> i128 {
        if self.is_signed() { i128::MIN >> (128 - self.bits()) } else { 0 }
    }

    pub fn max(self) -> u128 {
        u128::MAX >> (128 - self.bits() + u32::from(self.is_signed()))
    }

    /// The low bits of `bits` that this type has, extended to 128 by its sign.
    pub fn extend(self, bits: u128) -> u128 {
        let unused = 128 - self.bits();
        if self.is_signed() {
            ((bits << unused) as i128 >> unused) as u128
        } else {
            bits << unused >> unused
        }
    }
}

impl From<Primitive> for Ty {
    fn from(primitive: Primitive) -> Ty {
        Ty::primitive(primitive)
    }
}

impl Ty {
    pub fn primitive(primitive: Primitive) -> Ty {
        match primitive {
            Primitive::Bool => Ty::bool(),
            Primitive::Char => Ty::char(),
            Primitive::Str => Ty::str(),
            Primitive::F32 => Ty::f32(),
            Primitive::F64 => Ty::f64(),
            _ => IntTy::from_primitive(primitive).map_or_else(Ty::error, Ty::int),
        }
    }
}
