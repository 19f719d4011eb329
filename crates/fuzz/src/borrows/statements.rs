//! Statements, blocks and lambdas, for the borrow generator.

use super::types::{Place, Product, Type, Wrapper};
use super::{Callable, Writer};
use crate::pick;

const DEEPEST_BLOCK: usize = 3;

impl Writer {
    pub(super) fn statements(&mut self, count: std::ops::Range<usize>) {
        if self.depth == 0 {
            self.exits.push("return");
        }
        for _ in 0..self.random.usize(count) {
            while self.statement().is_none() {}
        }
    }

    /// Uses some variables at the end, to keep their loans alive.
    pub(super) fn read_some(&mut self) {
        for index in 0..self.variables.len() {
            if !self.variables[index].is_moved && self.chance(35) {
                self.lines.add(format!("show(&{});", self.variables[index].name));
            }
        }
    }

    pub(super) fn declare(&mut self, ty: &Type) -> String {
        let value = self.expression(ty, 1);
        let name = self.bind(ty);
        self.lines.add(format!("let mut {name}: {} = {value};", ty.inferred()));
        name
    }

    /// `None` if the kind that was drawn has nothing to work on.
    fn statement(&mut self) -> Option<()> {
        let line = match self.random.u32(..if self.depth < DEEPEST_BLOCK { 40 } else { 30 }) {
            20..25 if self.prefers_escapes && self.chance(70) => return None,
            0..9 => {
                let ty = self.some_type();
                self.declare(&ty);
                return Some(());
            }
            9..17 => self.assignment()?,
            17..20 => format!("show(&{});", self.place(|_| true)?.text),
            20..23 => format!("touch(&mut {});", self.place(|it| it.is_writable)?.text),
            23..25 => format!("consume({});", self.take(|_| true)?.text),
            25..27 => {
                let callable = self.random.choice(&self.callables)?.clone();
                let call = self.call(&callable, 1);
                format!("let mut {} = {call};", self.bind(&callable.result))
            }
            27 => {
                let variable = self.random.choice(0..self.variables.len())?;
                let value = self.expression(&self.variables[variable].ty.clone(), 1);
                self.variables[variable].is_moved = false;
                format!("{} = {value};", self.variables[variable].name)
            }
            28 => format!("if flag() {{ {}; }}", self.random.choice(&self.exits)?),
            29 => self.destructuring()?,
            _ => return self.compound(),
        };
        self.lines.add(line);
        Some(())
    }

    fn assignment(&mut self) -> Option<String> {
        let is_cell = |place: &Place| matches!(place.ty, Type::Of(Wrapper::Cell, _));
        let Place { text, ty, is_writable, .. } = self.place(|it| it.is_writable || is_cell(it))?;
        Some(match (&ty, self.random.u32(..6)) {
            (Type::Of(Wrapper::Cell, inner), 0..3) => {
                format!("put(&{text}, {});", self.expression(inner, 1))
            }
            (Type::Of(Wrapper::Cell, inner), way) if way < 5 || !is_writable => {
                format!("{text}.set(Some({}));", self.expression(inner, 1))
            }
            (Type::Of(Wrapper::Vector, inner), 0..5) => {
                format!("{text}.push({});", self.expression(inner, 1))
            }
            (Type::Number, 2..5) => format!("{text} &= {};", self.expression(&ty, 1)),
            (_, 0) => format!("store(&mut {text}, {});", self.expression(&ty, 1)),
            (_, 1) => {
                let other = self.place(|it| it.is_writable && it.ty == ty && it.text != text)?;
                format!("std::mem::swap(&mut {text}, &mut {});", other.text)
            }
            _ => format!("{text} = {};", self.expression(&ty, 2)),
        })
    }

    fn destructuring(&mut self) -> Option<String> {
        let fits = |ty: &Type| {
            matches!(
                ty,
                Type::Two(Product::Tuple | Product::Pair, ..) | Type::Of(Wrapper::Array, _)
            )
        };
        let place = self.take(fits)?;
        let mut part = |ty: &Type| {
            if self.chance(30) { "_".to_owned() } else { format!("mut {}", self.bind(ty)) }
        };
        let pattern = match &place.ty {
            Type::Two(Product::Tuple, left, right) => format!("({}, {})", part(left), part(right)),
            Type::Two(_, left, right) => {
                format!("Pair {{ left: {}, right: {} }}", part(left), part(right))
            }
            Type::Of(_, element) => format!("[{}, {}]", part(element), part(element)),
            _ => return None,
        };
        Some(format!("let {pattern} = {};", place.text))
    }

    /// Writes a block. `open` gives its first line, and may declare variables for it.
    fn block(&mut self, open: impl FnOnce(&mut Self) -> String, close: &str) {
        self.scoped(|this| {
            let line = open(this);
            this.lines.add(line);
            this.statements(1..4);
        });
        self.lines.add(close);
    }

    /// Starts code that may run twice.
    fn repeat(&mut self, exits: &[&'static str]) {
        self.repeated_from = self.variables.len();
        self.exits = exits.to_vec();
    }

    fn compound(&mut self) -> Option<()> {
        match self.random.u32(..12) {
            0 => self.block(|_| "{".to_owned(), "}"),
            1 => self.block(|_| "if flag() {".to_owned(), "}"),
            2 => {
                self.block(|_| "if flag() {".to_owned(), "} else {");
                self.scoped(|this| this.statements(1..3));
                self.lines.add("}");
            }
            3..6 => self.block(
                |this| {
                    this.repeat(&["break", "continue"]);
                    "for _ in 0..3 {".to_owned()
                },
                "}",
            ),
            6 => {
                let (open, close) = *pick(
                    &mut self.random,
                    &[("twice(«¦ {", "}»);"), ("twice_dynamically(Tag, &mut «_ ¦ {", "}»);")],
                );
                self.block(
                    |this| {
                        this.repeat(&["return"]);
                        open.to_owned()
                    },
                    close,
                );
            }
            7 => self.iteration()?,
            8..10 => self.conditional_binding()?,
            _ => self.lambda(),
        }
        Some(())
    }

    fn iteration(&mut self) -> Option<()> {
        let place =
            self.place(|it| matches!(it.ty, Type::Of(Wrapper::Vector | Wrapper::Array, _)))?;
        let Type::Of(_, element) = &place.ty else { return None };
        let way = self.random.u32(..if place.is_writable { 3 } else { 2 });
        let open = |this: &mut Self| {
            this.repeat(if way == 0 { &["return"] } else { &["break", "continue"] });
            let name =
                this.bind(&element.wrap(if way == 2 { Wrapper::Unique } else { Wrapper::Shared }));
            match way {
                0 => format!("each(&{}, «mut {name} ¦ {{", place.text),
                1 => format!("for mut {name} in &{} {{", place.text),
                _ => format!("for mut {name} in {}.iter_mut() {{", place.text),
            }
        };
        self.block(open, if way == 0 { "}»);" } else { "}" });
        Some(())
    }

    fn conditional_binding(&mut self) -> Option<()> {
        let fits = |ty: &Type| {
            matches!(ty, Type::Of(Wrapper::Optional, _) | Type::Two(Product::Either, ..))
        };
        let (place, borrow) = match self.random.u32(..3) {
            0 => (self.take(fits)?, None),
            1 => (self.place(|it| fits(&it.ty))?, Some(("&", Wrapper::Shared))),
            _ => {
                (self.place(|it| fits(&it.ty) && it.is_writable)?, Some(("&mut ", Wrapper::Unique)))
            }
        };
        let (pattern, inner) = match &place.ty {
            Type::Two(_, left, _) if self.chance(50) => ("Either::Left(it)", left),
            Type::Two(_, _, right) => ("Either::Right { value: it }", right),
            Type::Of(_, inner) => ("Some(it)", inner),
            _ => return None,
        };
        let ty = borrow.map_or_else(|| Type::clone(inner), |it| inner.wrap(it.1));
        let scrutinee = format!("{}{}", borrow.map_or("", |it| it.0), place.text);
        let is_match = self.chance(40);
        let open = |this: &mut Self| match is_match {
            true => format!(
                "match {scrutinee} {{ {pattern} if flag() => {{ let mut {} = it; {{",
                this.bind(&ty)
            ),
            false => {
                format!("if let {pattern} = {scrutinee} {{ let mut {} = it; {{", this.bind(&ty))
            }
        };
        self.block(open, if is_match { "} } _ => {} }" } else { "} }" });
        Some(())
    }

    fn lambda(&mut self) {
        let name = self.fresh("f");
        let parameters = if self.chance(40) { vec![self.some_type()] } else { Vec::new() };
        let (result, capture) = (self.result_type(), if self.chance(15) { "move " } else { "" });
        self.scoped(|this| {
            this.repeat(&[]);
            let header: String = parameters
                .iter()
                .map(|ty| format!("mut {}: {} ", this.bind(ty), ty.inferred()))
                .collect();
            this.lines.add(format!("let mut {name} = {capture}«{header}¦ {{"));
            this.statements(0..3);
            let value = this.expression(&result, 1);
            this.lines.add(value);
        });
        self.lines.add("}»;");
        self.callables.push(Callable { name, parameters, result });
    }
}
