//! Random programs of arithmetic, layouts, patterns and control flow, which never panic.

mod expressions;
mod patterns;
mod types;

use std::rc::Rc;

use fastrand::Rng;

use crate::pick;
use crate::twin::Lines;
use types::{Declared, Int, Type, fields, list};

const DEEPEST_BLOCK: usize = 3;

pub(crate) fn case(seed: u64) -> String {
    let mut writer = Writer { random: Rng::with_seed(seed), ..Writer::default() };
    for _ in 0..writer.random.usize(1..4) {
        writer.declare_type();
    }
    for _ in 0..writer.random.usize(..3) {
        writer.function();
    }
    writer.lines.add("pub fun run() {");
    writer.statements(6..12);
    writer.show_all();
    writer.lines.add("}");
    writer.lines.text
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    is_mutable: bool,
}

#[derive(Clone)]
struct Function {
    name: String,
    parameters: Vec<Type>,
    result: Type,
}

#[derive(Default)]
struct Writer {
    random: Rng,
    lines: Lines,
    declared: Vec<Type>,
    functions: Vec<Function>,
    variables: Vec<Variable>,
    labels: Vec<String>,
    names: usize,
    depth: usize,
    /// While a guard is written, nothing may be assigned.
    is_read_only: bool,
}

impl Writer {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn bind(&mut self, ty: &Type, is_mutable: bool) -> String {
        let name = self.fresh("v");
        self.variables.push(Variable { name: name.clone(), ty: ty.clone(), is_mutable });
        name
    }

    fn scoped<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        let (variables, labels) = (self.variables.len(), self.labels.len());
        self.depth += 1;
        let result = write(self);
        self.depth -= 1;
        self.variables.truncate(variables);
        self.labels.truncate(labels);
        result
    }

    fn place(&mut self, to_write: bool, fits: impl Fn(&Type) -> bool) -> Option<(String, Type)> {
        let mut places = Vec::new();
        for variable in
            self.variables.iter().filter(|it| !to_write || it.is_mutable && !self.is_read_only)
        {
            variable.ty.places(variable.name.clone(), &mut places);
        }
        places.retain(|place| fits(&place.1));
        self.random.choice(places)
    }

    fn some_int(&mut self) -> Int {
        *pick(&mut self.random, &Int::ALL)
    }

    fn some_float(&mut self) -> Type {
        Type::Float(if self.random.bool() { "f32" } else { "f64" })
    }

    fn some_type(&mut self, depth: usize) -> Type {
        match self.random.u32(..if depth == 0 { 13 } else { 19 }) {
            0..6 => Type::Int(self.some_int()),
            6 => self.some_float(),
            7 => Type::Bool,
            8 => pick(&mut self.random, &[Type::Char, Type::Str, Type::Bool]).clone(),
            9..13 => self.random.choice(&self.declared).cloned().unwrap_or(Type::Bool),
            13..15 => Type::Tuple(self.some_types(0..4, depth - 1).into()),
            15..17 => Type::Array(
                Rc::new(self.some_type(depth - 1)),
                *pick(&mut self.random, &[0, 1, 2, 3, 3, 5]),
            ),
            _ => Type::Option(Rc::new(self.some_type(depth - 1))),
        }
    }

    fn some_types(&mut self, count: std::ops::Range<usize>, depth: usize) -> Vec<Type> {
        (0..self.random.usize(count)).map(|_| self.some_type(depth)).collect()
    }

    fn declare_type(&mut self) {
        let (name, is_enum) = (self.fresh("T"), self.chance(60));
        let variants = match (is_enum, self.chance(25)) {
            (false, _) => vec![self.some_types(1..5, 1)],
            (true, true) => vec![Vec::new(); self.random.usize(1..5)],
            (true, false) => {
                (0..self.random.usize(1..5)).map(|_| self.some_types(0..3, 1)).collect()
            }
        };
        let declared = Declared { name, is_enum, variants };
        let mut discriminant = self.random.i64(-200..200);
        let mut variant = |(index, types): (usize, &Vec<Type>)| {
            discriminant += self.random.i64(1..90);
            if declared.has_no_data() {
                format!("V{index} = {discriminant}")
            } else {
                format!("V{index}{}", fields(types))
            }
        };
        let definition = match is_enum {
            true => format!(
                "enum {} {{ {} }}",
                declared.name,
                list(declared.variants.iter().enumerate().map(&mut variant))
            ),
            false => format!("struct {}{}", declared.name, fields(&declared.variants[0])),
        };
        self.lines
            .add(format!("#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)] {definition}"));
        self.declared.push(Type::Declared(Rc::new(declared)));
    }

    fn function(&mut self) {
        let function = Function {
            name: self.fresh("function"),
            parameters: self.some_types(0..8, 1),
            result: self.some_type(2),
        };
        let attribute = if self.chance(50) { "#[inline(never)] " } else { "" };
        self.scoped(|this| {
            let header = list(
                function.parameters.iter().map(|ty| format!("mut {}: {ty}", this.bind(ty, true))),
            );
            this.lines.add(format!(
                "{attribute}fun {}({header}) -> {} {{",
                function.name, function.result
            ));
            this.statements(0..3);
            let (condition, early) =
                (this.expression(&Type::Bool, 1), this.expression(&function.result, 1));
            this.lines.add(format!("if {condition} {{ return {early}; }}"));
            let value = this.expression(&function.result, 2);
            this.lines.add(value);
        });
        self.lines.add("}");
        self.functions.push(function);
    }

    fn show_all(&mut self) {
        for Variable { name, .. } in &self.variables {
            self.lines.add(format!("println!(\"{{{name}:?}}\");"));
        }
    }

    fn statements(&mut self, count: std::ops::Range<usize>) {
        for _ in 0..self.random.usize(count) {
            while self.statement().is_none() {}
        }
    }

    fn statement(&mut self) -> Option<()> {
        let line = match self.random.u32(..if self.depth < DEEPEST_BLOCK { 24 } else { 16 }) {
            0..6 => {
                let ty = self.some_type(2);
                let value = self.expression(&ty, 3);
                format!("let mut {}: {ty} = {value};", self.bind(&ty, true))
            }
            6..10 => {
                let (place, ty) = self.place(true, |_| true)?;
                format!("{place} = {};", self.expression(&ty, 3))
            }
            10 => {
                let (place, ty) = self.place(true, |ty| matches!(ty, Type::Int(_) | Type::Bool))?;
                format!(
                    "{place} {}= {};",
                    pick(&mut self.random, &['^', '|', '&']),
                    self.expression(&ty, 2)
                )
            }
            11 => {
                let (place, ty) = self.place(true, |_| true)?;
                let value = self.expression(&ty, 1);
                format!(
                    "{{ let new = {value}; let mut set = «it: {ty} ¦ {place} = it»; set(new); }}"
                )
            }
            12..15 => format!("println!(\"{{:?}}\", {});", self.place(false, |_| true)?.0),
            15 => {
                let label = self.random.choice(&self.labels)?.clone();
                let jump = *pick(&mut self.random, &["break", "continue"]);
                format!("if {} {{ {jump} {label}; }}", self.expression(&Type::Bool, 2))
            }
            _ => return self.scoped(Self::compound),
        };
        self.lines.add(line);
        Some(())
    }

    fn compound(&mut self) -> Option<()> {
        match self.random.u32(..8) {
            0 => {
                let condition = self.expression(&Type::Bool, 2);
                self.lines.add(format!("if {condition} {{"));
                self.scoped(|this| this.statements(1..3));
                self.lines.add("} else {");
            }
            1..3 => {
                let (label, int) = (self.fresh("'l"), self.some_int());
                let (low, high) =
                    (int.literal(self.random.u128(..2)), int.literal(self.random.u128(2..5)));
                let counter = self.bind(&Type::Int(int), false);
                self.lines.add(format!("{label}: for {counter} in {low}..{high} {{"));
                self.labels.push(label);
            }
            3 => {
                let (place, ty) = self.place(false, |_| true)?;
                let pattern = self.pattern(&ty, true, 2);
                let condition = self.expression(&Type::Bool, 1);
                self.lines.add(format!("if let {pattern} = {place} && {condition} {{"));
            }
            _ => return self.match_statement(),
        }
        self.statements(1..4);
        self.lines.add("}");
        Some(())
    }
}
