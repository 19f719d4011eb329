//! Expressions of a given type, for the borrow generator.

use super::types::{Product, Type, Wrapper};
use super::{Callable, Writer};

impl Writer {
    /// `detours` bounds how many calls, branches and blocks the value passes through.
    pub(super) fn expression(&mut self, ty: &Type, detours: usize) -> String {
        if detours > 0
            && self.chance(35)
            && let Some(text) = self.detour(ty, detours - 1)
        {
            return text;
        }
        let percent = if ty.is_copy() {
            45
        } else if self.prefers_escapes {
            8
        } else {
            25
        };
        if self.chance(percent)
            && let Some(place) = self.take(|it| it == ty)
        {
            return place.text;
        }
        self.construct(ty, detours.saturating_sub(1))
    }

    pub(super) fn call(&mut self, callable: &Callable, detours: usize) -> String {
        let arguments: Vec<_> =
            callable.parameters.iter().map(|ty| self.expression(ty, detours)).collect();
        format!("{}({})", callable.name, arguments.join(", "))
    }

    fn detour(&mut self, ty: &Type, detours: usize) -> Option<String> {
        let value = |this: &mut Self| this.expression(ty, detours);
        Some(match self.random.u32(..14) {
            0 => format!("same({})", value(self)),
            1 => format!("either({}, {})", value(self), value(self)),
            2 => format!("(if flag() {{ {} }} else {{ {} }})", value(self), value(self)),
            3 => {
                let other = self.some_type();
                format!("first({}, {})", value(self), self.expression(&other, 0))
            }
            4 => format!("once(«¦ {}»)", value(self)),
            5 => {
                let other = self.some_type();
                let input = self.expression(&other, detours);
                self.within_expression(|this| {
                    format!("convert({input}, «mut {} ¦ {}»)", this.bind(&other), value(this))
                })
            }
            6 => {
                let other = self.some_type();
                let input = self.expression(&other, detours);
                self.within_expression(|this| {
                    format!("({{ let mut {} = {input}; {} }})", this.bind(&other), value(this))
                })
            }
            7 => {
                let place = self.place(|it| it.is_writable && it.ty == *ty)?;
                format!("std::mem::replace(&mut {}, {})", place.text, value(self))
            }
            8 | 9 => {
                let (cell, option) = (ty.wrap(Wrapper::Cell), ty.wrap(Wrapper::Optional));
                let place = self.place(|it| it.ty == cell || it.ty == option && it.is_writable)?;
                format!("{}.take().unwrap_or({})", place.text, value(self))
            }
            _ => {
                let callable = self.callables.iter().rfind(|it| it.result == *ty)?.clone();
                self.call(&callable, detours)
            }
        })
    }

    fn within_expression(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let outer = std::mem::replace(&mut self.is_in_expression_scope, true);
        let text = self.scoped(write);
        self.is_in_expression_scope = outer;
        text
    }

    fn construct(&mut self, ty: &Type, detours: usize) -> String {
        match ty {
            Type::Val => "val()".to_owned(),
            Type::Number => match [(); 2].map(|()| self.take(|it| it == ty)) {
                [Some(left), Some(right)] if self.chance(70) => {
                    format!("({} & {})", left.text, right.text)
                }
                _ => "tick()".to_owned(),
            },
            Type::View => {
                format!("view({})", self.expression(&Type::Val.wrap(Wrapper::Shared), detours))
            }
            Type::Edit => {
                format!("edit({})", self.expression(&Type::Val.wrap(Wrapper::Unique), detours))
            }
            Type::Erased => {
                let inner = self.some_type();
                format!("erase({})", self.expression(&inner, detours))
            }
            Type::Of(Wrapper::Shared, inner) => self.reference(inner, false, detours),
            Type::Of(Wrapper::Unique, inner) => self.reference(inner, true, detours),
            Type::Of(Wrapper::Optional, inner) if self.chance(30) => {
                format!("None::<{}>", inner.inferred())
            }
            Type::Of(wrapper, inner) => {
                let value = self.expression(inner, detours);
                match wrapper {
                    Wrapper::Boxed => format!("Box::new({value})"),
                    Wrapper::Vector => format!("vec![{value}]"),
                    Wrapper::Array => format!("[{value}, {}]", self.expression(inner, detours)),
                    Wrapper::Guard => format!("Guard({value})"),
                    Wrapper::Cell => format!("Cell::new(Some({value}))"),
                    _ => format!("Some({value})"),
                }
            }
            Type::Two(Product::Either, left, right) => {
                let path = ty.inferred().replacen('<', "::<", 1);
                match self.chance(50) {
                    true => format!("{path}::Left({})", self.expression(left, detours)),
                    false => {
                        format!("{path}::Right {{ value: {} }}", self.expression(right, detours))
                    }
                }
            }
            Type::Two(product, left, right) => {
                let (left, right) =
                    (self.expression(left, detours), self.expression(right, detours));
                match product {
                    Product::Tuple => format!("({left}, {right})"),
                    _ => format!("Pair {{ left: {left}, right: {right} }}"),
                }
            }
        }
    }

    fn reference(&mut self, target: &Type, is_mutable: bool, detours: usize) -> String {
        let operator = if is_mutable { "&mut " } else { "&" };
        let reuse = if self.prefers_escapes {
            15
        } else if is_mutable {
            60
        } else {
            90
        };
        let vector = target.wrap(Wrapper::Vector);
        if self.chance(50)
            && let Some(place) = self.place(|it| it.ty == vector && (it.is_writable || !is_mutable))
        {
            return match is_mutable {
                true => format!("{}.last_mut().unwrap()", place.text),
                false => format!("last(&{})", place.text),
            };
        }
        match self
            .place(|it| it.ty == *target && (it.is_writable || !is_mutable))
            .filter(|_| self.chance(reuse))
        {
            Some(place) => format!("{operator}{}", place.text),
            None if !self.is_in_expression_scope && self.chance(93) => {
                format!("{operator}{}", self.declare(target))
            }
            None => format!("{operator}{}", self.construct(target, detours)),
        }
    }
}
