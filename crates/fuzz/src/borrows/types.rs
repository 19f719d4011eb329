//! The types of the borrow generator, and the places within them.

use std::rc::Rc;

#[derive(Clone, PartialEq)]
pub(super) enum Type {
    Val,
    Number,
    View,
    Edit,
    Erased,
    Of(Wrapper, Rc<Type>),
    Two(Product, Rc<Type>, Rc<Type>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wrapper {
    Shared,
    Unique,
    Boxed,
    Optional,
    Vector,
    Array,
    Guard,
    Cell,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Product {
    Tuple,
    Pair,
    Either,
}

impl Type {
    pub fn wrap(&self, wrapper: Wrapper) -> Type {
        Type::Of(wrapper, Rc::new(self.clone()))
    }

    pub fn size(&self) -> usize {
        match self {
            Type::Of(_, inner) => 1 + inner.size(),
            Type::Two(_, left, right) => 1 + left.size() + right.size(),
            _ => 1,
        }
    }

    pub fn is_copy(&self) -> bool {
        match self {
            Type::Number | Type::View | Type::Of(Wrapper::Shared, _) => true,
            Type::Of(Wrapper::Optional | Wrapper::Array, inner) => inner.is_copy(),
            Type::Two(Product::Tuple, left, right) => left.is_copy() && right.is_copy(),
            _ => false,
        }
    }

    /// The type as text, with a `lifetime` for Rust in each slot.
    pub fn spell(&self, lifetime: &mut dyn FnMut() -> &'static str) -> String {
        match self {
            Type::Val => "Val".to_owned(),
            Type::Number => "i64".to_owned(),
            Type::View => format!("View‹<{}>›", lifetime()),
            Type::Edit => format!("Edit‹<{}>›", lifetime()),
            Type::Erased => format!("Box<dyn Probe‹ + {}›>", lifetime()),
            Type::Of(wrapper, inner) => {
                let inner = inner.spell(lifetime);
                match wrapper {
                    Wrapper::Shared => format!("&‹{} ›{inner}", lifetime()),
                    Wrapper::Unique => format!("&‹{} ›mut {inner}", lifetime()),
                    Wrapper::Boxed => format!("Box<{inner}>"),
                    Wrapper::Optional => format!("Option<{inner}>"),
                    Wrapper::Vector => format!("Vector<{inner}>"),
                    Wrapper::Array => format!("[{inner}; 2]"),
                    Wrapper::Guard => format!("Guard<{inner}>"),
                    Wrapper::Cell => format!("Cell<Option<{inner}>>"),
                }
            }
            Type::Two(product, left, right) => {
                let parts = format!("{}, {}", left.spell(lifetime), right.spell(lifetime));
                match product {
                    Product::Tuple => format!("({parts})"),
                    Product::Pair => format!("Pair<{parts}>"),
                    Product::Either => format!("Either<{parts}>"),
                }
            }
        }
    }

    pub fn inferred(&self) -> String {
        self.spell(&mut || "'_")
    }
}

#[derive(Clone)]
pub(super) struct Place {
    /// The position of its variable among those in scope.
    pub variable: usize,
    pub text: String,
    pub ty: Type,
    pub is_writable: bool,
    pub is_movable: bool,
}

impl Place {
    /// Adds this place and all that can be named through it.
    pub fn collect(self, places: &mut Vec<Place>) {
        let text = &self.text;
        let mut part = |text: String, ty: &Type, is_writable: bool, is_movable: bool| {
            let (is_writable, is_movable) =
                (is_writable && self.is_writable, is_movable && self.is_movable);
            Place { variable: self.variable, text, ty: ty.clone(), is_writable, is_movable }
                .collect(places);
        };
        match &self.ty {
            Type::View | Type::Edit => {
                part(format!("(*{text}.target)"), &Type::Val, false, false);
                part(format!("{text}.seen"), &Type::Number, false, false);
            }
            Type::Of(Wrapper::Shared, inner) => part(format!("(*{text})"), inner, false, false),
            Type::Of(Wrapper::Unique, inner) => part(format!("(*{text})"), inner, true, false),
            Type::Of(Wrapper::Boxed, inner) => part(format!("(*{text})"), inner, true, true),
            Type::Of(Wrapper::Vector | Wrapper::Array, inner) => {
                part(format!("{text}[0]"), inner, true, false)
            }
            Type::Of(Wrapper::Guard, inner) => part(format!("{text}.0"), inner, true, false),
            Type::Two(product @ (Product::Tuple | Product::Pair), left, right) => {
                let names = if *product == Product::Tuple { ["0", "1"] } else { ["left", "right"] };
                part(format!("{text}.{}", names[0]), left, true, true);
                part(format!("{text}.{}", names[1]), right, true, true);
            }
            _ => {}
        }
        places.push(self);
    }
}
