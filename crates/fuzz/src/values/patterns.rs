//! Patterns and matches, for the value generator.

use super::Writer;
use super::expressions::{CHARS, STRINGS};
use super::types::{Int, Type, fields, list};
use crate::pick;

impl Writer {
    pub(super) fn match_statement(&mut self) -> Option<()> {
        let (place, ty) = self.place(false, |_| true)?;
        let as_slice = matches!(ty, Type::Array(..)) && self.chance(50);
        self.lines.add(format!("match {place}{} {{", if as_slice { "[..]" } else { "" }));
        for arm in 0..self.random.usize(1..6) {
            self.scoped(|this| {
                let known = this.variables.len();
                let pattern = match &ty {
                    Type::Array(element, _) if as_slice => this.sequence(element, None, true, 2),
                    _ => this.pattern(&ty, true, 3),
                };
                let bound = this.variables[known..].iter().map(|it| format!(" {{{}:?}}", it.name));
                let bound: String = bound.collect();
                this.is_read_only = true;
                let guard = if this.chance(25) {
                    format!(" if {}", this.expression(&Type::Bool, 0))
                } else {
                    String::new()
                };
                this.is_read_only = false;
                this.lines.add(format!("{pattern}{guard} => {{"));
                this.lines.add(format!("println!(\"arm {arm}{bound}\");"));
                this.statements(0..2);
                this.lines.add("}");
            });
        }
        // Now and then the arms are left to be exhaustive by themselves, or not.
        if self.chance(96) {
            self.lines.add("_ => println!(\"no arm\"),");
        }
        self.lines.add("}");
        Some(())
    }

    pub(super) fn pattern(&mut self, ty: &Type, may_bind: bool, depth: usize) -> String {
        match self.random.u32(..if depth == 0 { 3 } else { 12 }) {
            0 | 1 if may_bind => self.bind(ty, false),
            0..3 => "_".to_owned(),
            3 => format!(
                "({} | {})",
                self.test(ty, false, depth - 1),
                self.test(ty, false, depth - 1)
            ),
            4 if may_bind => {
                format!("{} @ {}", self.bind(ty, false), self.test(ty, true, depth - 1))
            }
            5 if may_bind => {
                let name = self.bind(ty, false);
                format!(
                    "({name} @ {} | {name} @ {})",
                    self.test(ty, false, depth - 1),
                    self.test(ty, false, depth - 1)
                )
            }
            _ => self.test(ty, may_bind, depth - 1),
        }
    }

    fn test(&mut self, ty: &Type, may_bind: bool, depth: usize) -> String {
        match ty {
            &Type::Int(int) => self.integer_pattern(int),
            Type::Float(_) => {
                pick(&mut self.random, &["0.0", "1.5", "(-3.0..2.0)", "(1.0..)"]).to_string()
            }
            Type::Bool => self.random.bool().to_string(),
            Type::Char if self.chance(30) => "('a'..='\\u{d7ff}')".to_owned(),
            Type::Char => pick(&mut self.random, &CHARS).to_string(),
            Type::Str => pick(&mut self.random, &STRINGS).to_string(),
            Type::Tuple(parts) => {
                format!("({})", list(parts.iter().map(|ty| self.pattern(ty, may_bind, depth))))
            }
            Type::Array(element, length) => self.sequence(element, Some(*length), may_bind, depth),
            Type::Option(_) if self.chance(35) => "None".to_owned(),
            Type::Option(inner) => format!("Some({})", self.pattern(inner, may_bind, depth)),
            Type::Declared(declared) => {
                let variant = self.random.usize(..declared.variants.len());
                let parts = fields(
                    declared.variants[variant].iter().map(|ty| self.pattern(ty, may_bind, depth)),
                );
                format!("{}{parts}", declared.path(variant))
            }
        }
    }

    fn integer_pattern(&mut self, int: Int) -> String {
        let (bits, low) = (self.bits(int), self.random.u128(..3));
        match self.random.u32(..7) {
            0 => format!("({}..)", int.literal(bits)),
            1 => format!("(..={})", int.literal(bits)),
            2 => format!("({}..{})", int.literal(low), int.literal(low + self.random.u128(1..100))),
            3 => format!("({}::MIN..={})", int.name, int.literal(bits)),
            _ => int.literal(bits),
        }
    }

    /// For an array of this `length`, or for a slice.
    fn sequence(
        &mut self,
        element: &Type,
        length: Option<usize>,
        may_bind: bool,
        depth: usize,
    ) -> String {
        let has_rest = self.chance(60);
        let count = length
            .filter(|_| !has_rest)
            .unwrap_or_else(|| self.random.usize(..=length.unwrap_or(3)));
        let mut parts: Vec<_> =
            (0..count).map(|_| self.pattern(element, may_bind, depth)).collect();
        if has_rest {
            let rest = match length.filter(|_| may_bind && self.chance(40)) {
                Some(length) => format!(
                    "{} @ ..",
                    self.bind(&Type::Array(element.clone().into(), length - count), false)
                ),
                None => "..".to_owned(),
            };
            parts.insert(self.random.usize(..=count), rest);
        }
        format!("[{}]", parts.join(", "))
    }
}
