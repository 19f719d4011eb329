//! Expressions of a given type, for the value generator. Each is safe to use as any operand.

use super::Writer;
use super::types::{Int, Type, fields, list};
use crate::pick;

pub(super) const CHARS: [&str; 5] = ["'\\0'", "'a'", "'é'", "'\\u{d7ff}'", "'\\u{10ffff}'"];
pub(super) const STRINGS: [&str; 4] = ["\"\"", "\"a\"", "\"ab\"", "\"é\\n??/\""];
const FLOATS: [&str; 9] = ["0.0", "-0.0", "1.5", "-2.75", "0.1", "255.5", "1e10", "-3e38", "1e-40"];

impl Writer {
    pub(super) fn expression(&mut self, ty: &Type, depth: usize) -> String {
        if self.chance(if depth == 0 { 70 } else { 20 })
            && let Some(place) = self.place(false, |it| it == ty)
        {
            return place.0;
        }
        let Some(depth) = depth.checked_sub(1) else { return self.construct(ty, 0) };
        let operation = match ty {
            _ if self.chance(25) => self.detour(ty, depth),
            &Type::Int(int) => self.integer(int, depth),
            Type::Float(_) => Some(self.float(ty, depth)),
            Type::Bool => Some(self.boolean(depth)),
            _ => None,
        };
        operation.unwrap_or_else(|| self.construct(ty, depth))
    }

    /// Small values and those at the edges of the type are the likeliest.
    pub(super) fn bits(&mut self, int: Int) -> u128 {
        let small = self.random.i128(-2..4) as u128;
        match self.random.u32(..6) {
            0..3 => small,
            3 => (1u128 << (int.bits - 1)).wrapping_add(small),
            4 => 1 << self.random.u32(..int.bits),
            _ => self.random.u128(..),
        }
    }

    fn construct(&mut self, ty: &Type, depth: usize) -> String {
        let mut all =
            |types: &[Type]| types.iter().map(|ty| self.expression(ty, depth)).collect::<Vec<_>>();
        let literal = match ty {
            Type::Tuple(parts) => return format!("({})", list(all(parts))),
            Type::Array(element, length @ (0 | 5)) => {
                return format!("[{}; {length}]", self.expression(element, depth));
            }
            Type::Array(element, length) => {
                return format!("[{}]", list(all(&vec![Type::clone(element); *length])));
            }
            Type::Option(inner) => {
                return if self.chance(30) {
                    format!("None::<{inner}>")
                } else {
                    format!("Some({})", self.expression(inner, depth))
                };
            }
            Type::Declared(declared) => {
                let variant = self.random.usize(..declared.variants.len());
                let values =
                    fields(declared.variants[variant].iter().map(|ty| self.expression(ty, depth)));
                return format!("({}{values})", declared.path(variant));
            }
            &Type::Int(int) => int.literal(self.bits(int)),
            Type::Float(name) => format!("{}{name}", pick(&mut self.random, &FLOATS)),
            Type::Bool => self.random.bool().to_string(),
            Type::Char => pick(&mut self.random, &CHARS).to_string(),
            Type::Str => pick(&mut self.random, &STRINGS).to_string(),
        };
        format!("{}({literal})", if self.chance(50) { "hide" } else { "" })
    }

    fn detour(&mut self, ty: &Type, depth: usize) -> Option<String> {
        let value = |this: &mut Self| this.expression(ty, depth);
        Some(match self.random.u32(..9) {
            0 => format!(
                "(if {} {{ {} }} else {{ {} }})",
                self.expression(&Type::Bool, depth),
                value(self),
                value(self)
            ),
            1 => format!("trace({}, {})", self.random.u8(..), value(self)),
            2 => format!("hide({})", value(self)),
            3 => {
                // An operand that was evaluated earlier must keep the value that it had.
                let (place, other) = self.place(true, |_| true)?;
                format!("({{ {place} = {}; {} }})", self.expression(&other, depth), value(self))
            }
            4 => {
                let (label, condition) = (self.fresh("'b"), self.expression(&Type::Bool, depth));
                format!(
                    "({label}: {{ if {condition} {{ break {label} {}; }} {} }})",
                    value(self),
                    value(self)
                )
            }
            5 => format!(
                "{}.unwrap_or({})",
                self.expression(&Type::Option(ty.clone().into()), depth),
                value(self)
            ),
            _ => {
                let function = self.functions.iter().find(|it| it.result == *ty)?.clone();
                format!(
                    "{}({})",
                    function.name,
                    list(function.parameters.iter().map(|ty| self.expression(ty, depth)))
                )
            }
        })
    }

    fn integer(&mut self, int: Int, depth: usize) -> Option<String> {
        let (ty, name) = (Type::Int(int), int.name);
        let value = |this: &mut Self| this.expression(&ty, depth);
        let word = |this: &mut Self, words: &[&'static str]| *pick(&mut this.random, words);
        Some(match self.random.u32(..15) {
            0..3 => {
                let family = word(self, &["wrapping", "wrapping", "saturating"]);
                format!(
                    "{}.{family}_{}({})",
                    value(self),
                    word(self, &["add", "sub", "mul"]),
                    value(self)
                )
            }
            3..5 => {
                let method = word(self, &["add", "sub", "mul", "div", "rem", "rem_euclid"]);
                format!("{}.checked_{method}({}).unwrap_or(7)", value(self), value(self))
            }
            5 => format!("({} {} {})", value(self), word(self, &["&", "|", "^"]), value(self)),
            6 => format!(
                "({} {} {})",
                value(self),
                word(self, &["/", "%"]),
                int.literal(self.random.u128(1..100))
            ),
            7 => {
                let amount = Type::Int(self.some_int());
                format!(
                    "({} {} ({} & {}))",
                    value(self),
                    word(self, &["<<", ">>"]),
                    self.expression(&amount, depth),
                    int.bits - 1
                )
            }
            8 => format!(
                "(({} >> 2) {} ({} >> 2))",
                value(self),
                if int.is_signed() { '-' } else { '+' },
                value(self)
            ),
            9 => format!(
                "(!{}).{}",
                value(self),
                word(
                    self,
                    &["wrapping_neg()", "swap_bytes()", "rotate_left(37)", "reverse_bits()"]
                )
            ),
            10 => format!(
                "({}.{}() as {name})",
                value(self),
                word(self, &["count_ones", "leading_zeros", "trailing_zeros"])
            ),
            11 => {
                let is_castable = |ty: &Type| match ty {
                    Type::Declared(declared) => declared.has_no_data(),
                    _ => matches!(ty, Type::Bool | Type::Char),
                };
                format!("({} as {name})", self.place(false, is_castable)?.0)
            }
            _ => self.cast(&ty, depth),
        })
    }

    fn cast(&mut self, to: &Type, depth: usize) -> String {
        let from = if self.chance(30) { self.some_float() } else { Type::Int(self.some_int()) };
        format!("({} as {to})", self.expression(&from, depth))
    }

    fn float(&mut self, ty: &Type, depth: usize) -> String {
        match *pick(&mut self.random, &["+", "-", "*", "/", "%", "as", "as", "neg"]) {
            "as" => self.cast(ty, depth),
            "neg" => format!("(-{})", self.expression(ty, depth)),
            operator => format!(
                "({} {operator} {})",
                self.expression(ty, depth),
                self.expression(ty, depth)
            ),
        }
    }

    fn boolean(&mut self, depth: usize) -> String {
        let (operands, operators) = match self.random.u32(..6) {
            0 => return format!("(!{})", self.expression(&Type::Bool, depth)),
            1..3 => (Type::Bool, &["&&", "||", "&", "|", "^"][..]),
            _ => (self.some_type(1), &["==", "!=", "<", "<=", ">", ">="][..]),
        };
        // A comparison of aggregates borrows its left side, which the right must then leave alone.
        let was_read_only = self.is_read_only;
        let left = self.expression(&operands, depth);
        self.is_read_only |=
            !matches!(operands, Type::Int(_) | Type::Float(_) | Type::Bool | Type::Char);
        let right = self.expression(&operands, depth);
        self.is_read_only = was_read_only;
        format!("({left} {} {right})", pick(&mut self.random, operators))
    }
}
