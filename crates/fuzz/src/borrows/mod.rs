//! Random programs that move, borrow, store and return references.
//!
//! Each is well typed. The generator mostly avoids moved variables and knows nothing of loans, so
//! the programs fall on both sides of the borrow checker's verdict, and close to the line.

mod expressions;
mod statements;
mod types;

use std::rc::Rc;

use fastrand::Rng;

use crate::pick;
use crate::twin::Lines;
use types::{Place, Product, Type, Wrapper};

const LARGEST_TYPE: usize = 5;

pub(crate) fn case(seed: u64) -> String {
    let mut writer = Writer { random: Rng::with_seed(seed), ..Writer::default() };
    writer.lines.add("#[derive(Clone, Copy)] struct Tag;");
    writer.prefers_escapes = writer.chance(50);
    if writer.chance(40) {
        writer.helper();
    }
    writer.lines.add("pub fun run() {");
    writer.declare(&Type::Val);
    writer.statements(3..8);
    writer.read_some();
    writer.lines.add("}");
    writer.lines.text
}

struct Variable {
    name: String,
    ty: Type,
    is_moved: bool,
}

/// A lambda in a variable, or the helper function.
#[derive(Clone)]
struct Callable {
    name: String,
    parameters: Vec<Type>,
    result: Type,
}

#[derive(Default)]
struct Writer {
    random: Rng,
    lines: Lines,
    variables: Vec<Variable>,
    callables: Vec<Callable>,
    names: usize,
    /// Whether to borrow mostly new variables, in inner blocks, so that few loans conflict.
    prefers_escapes: bool,
    depth: usize,
    /// Whether some variables are unknown on the line before, so that none can be declared there.
    is_in_expression_scope: bool,
    /// How many variables were declared outside the innermost code that may run twice.
    repeated_from: usize,
    /// The statements that can leave the current block early.
    exits: Vec<&'static str>,
}

impl Writer {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn bind(&mut self, ty: &Type) -> String {
        let name = self.fresh("v");
        self.variables.push(Variable { name: name.clone(), ty: ty.clone(), is_moved: false });
        name
    }

    /// Some place that `fits`, now and then one that has been moved.
    fn place(&mut self, fits: impl Fn(&Place) -> bool) -> Option<Place> {
        let allows_moved = self.chance(2);
        let mut places = Vec::new();
        for (variable, Variable { name, ty, is_moved }) in self.variables.iter().enumerate() {
            if allows_moved || !is_moved {
                Place {
                    variable,
                    text: name.clone(),
                    ty: ty.clone(),
                    is_writable: true,
                    is_movable: true,
                }
                .collect(&mut places);
            }
        }
        places.retain(fits);
        (!places.is_empty()).then(|| pick(&mut self.random, &places).clone())
    }

    /// A place that `fits` and whose value can be taken, which is noted as moved.
    fn take(&mut self, fits: impl Fn(&Type) -> bool) -> Option<Place> {
        let first = if self.chance(3) { 0 } else { self.repeated_from };
        let place = self.place(|it| {
            fits(&it.ty) && (it.ty.is_copy() || it.is_movable && it.variable >= first)
        })?;
        self.variables[place.variable].is_moved |= !place.ty.is_copy();
        Some(place)
    }

    /// A type that has much in common with those in scope, so that values can flow between them.
    fn some_type(&mut self) -> Type {
        use Wrapper::*;
        let known = self
            .place(|it| it.ty.size() < LARGEST_TYPE)
            .map(|it| it.ty)
            .filter(|_| self.chance(60));
        let base = known.unwrap_or_else(|| {
            pick(&mut self.random, &[Type::Val, Type::Number, Type::View, Type::View, Type::Edit])
                .clone()
        });
        match self.random.u32(..20) {
            0..7 => base,
            7 => Type::Erased,
            8..11 => {
                let others = [Type::Val, Type::Number, Type::View, Type::Val.wrap(Guard)];
                let other = pick(&mut self.random, &others).clone();
                let product =
                    *pick(&mut self.random, &[Product::Tuple, Product::Pair, Product::Either]);
                Type::Two(product, Rc::new(base), Rc::new(other))
            }
            _ => base.wrap(*pick(
                &mut self.random,
                &[
                    Shared, Shared, Unique, Unique, Boxed, Optional, Vector, Array, Guard, Guard,
                    Cell,
                ],
            )),
        }
    }

    /// Mostly the type of something at hand, which can be returned with no new borrow.
    fn result_type(&mut self) -> Type {
        match self.chance(75) {
            true => self.place(|it| it.ty.is_copy()).map_or(Type::Val, |it| it.ty),
            false => self.some_type(),
        }
    }

    fn scoped<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        let outer =
            (self.variables.len(), self.callables.len(), self.repeated_from, self.exits.clone());
        self.depth += 1;
        let result = write(self);
        self.depth -= 1;
        self.variables.truncate(outer.0);
        self.callables.truncate(outer.1);
        (self.repeated_from, self.exits) = (outer.2, outer.3);
        result
    }

    /// A function whose lifetimes, for Rust, are a guess that its body may or may not bear out.
    fn helper(&mut self) {
        let (parameters, result) = self.scoped(|this| {
            let mut parameters = Vec::new();
            let mut header = Vec::new();
            for _ in 0..this.random.usize(1..=3) {
                let ty = this.some_type();
                let ty = if this.chance(40) { ty.wrap(Wrapper::Unique) } else { ty };
                let mut slots = 0;
                let spelt = ty.spell(&mut || {
                    slots += 1;
                    if slots > 1 && this.random.bool() { "'b" } else { "'a" }
                });
                header.push(format!("mut {}: {spelt}", this.bind(&ty)));
                parameters.push(ty);
            }
            let result = this.result_type();
            this.lines.add(format!(
                "fun helper‹<'b, 'a: 'b>›({}) -> {} {{",
                header.join(", "),
                result.spell(&mut || "'b")
            ));
            this.statements(0..3);
            let value = this.expression(&result, 2);
            this.lines.add(value);
            this.lines.add("}");
            (parameters, result)
        });
        self.callables.push(Callable { name: "helper".to_owned(), parameters, result });
    }
}
