//! A function's definition: a variable for each value, a label for each block.

use std::fmt::{self, Write};

use riddle_lir::{
    Block, Call, Callee, Edge, Function, Linkage, Op, ParamFacts, Pos, Terminator, Type, Value,
};

use super::expression::{Expressions, integer};
use super::names::{Names, c_type};
use super::{literal, parameter_types};
use crate::lines::{Lines, Location};
use crate::text::commas;
use crate::{Options, heap};

pub(super) fn write(
    out: &mut String,
    names: &Names<'_>,
    function: &Function,
    options: &Options<'_>,
) -> fmt::Result {
    let _task = function.start_task();
    let lines = Lines::new(function, options.locate);
    let expressions = Expressions { names, function };
    let mut body = Body { out, names, function, expressions, lines, location: None };
    if options.locate.is_some() && body.lines.declaration().is_none() {
        // Otherwise this code would seem to continue the file of the function before it.
        body.out.write_str("\n#line 1 \"<std>\"")?;
    }
    body.header()?;
    body.variables()?;
    function.blocks.keys().try_for_each(|block| body.block(block))?;
    body.out.write_str("\n}\n")
}

struct Body<'a> {
    out: &'a mut String,
    names: &'a Names<'a>,
    function: &'a Function,
    expressions: Expressions<'a>,
    lines: Lines,
    /// What the last `#line` said.
    location: Option<Location>,
}

impl Body<'_> {
    /// Starts a statement. Those of one source line share a line of C, as `#line` requires.
    fn start(&mut self, pos: Pos) -> fmt::Result {
        let location = self.lines.get(pos).map(|line| line.location).or(self.location);
        let Some(Location { file, line, .. }) = location else { return self.out.write_str("\n  ") };
        let previous = std::mem::replace(&mut self.location, location);
        match previous.filter(|previous| previous.file == file) {
            Some(previous) if previous.line == line => self.out.write_char(' '),
            Some(_) => write!(self.out, "\n#line {line}\n  "),
            None => write!(self.out, "\n#line {line} {}\n  ", literal(file.as_str().as_bytes())),
        }
    }

    fn header(&mut self) -> fmt::Result {
        let Function { symbol, linkage, signature, .. } = self.function;
        match self.lines.declaration() {
            Some(_) => self.start(Pos::from_u32(0))?,
            None => self.out.write_char('\n')?,
        }
        let storage = if *linkage == Linkage::Local { "static " } else { "" };
        let result = self.names.result(&signature.results);
        write!(self.out, "{storage}{result} {}(", self.names.of(*symbol))?;
        let values = &self.function.blocks[self.function.entry()].params;
        let params = signature.params.iter().zip(values).map(|(param, value)| {
            let restrict = param.ty == Type::Ptr && param.facts.contains(ParamFacts::NO_ALIAS);
            let restrict = if restrict { "restrict " } else { "" };
            fmt::from_fn(move |f| write!(f, "{} {restrict}{value}", c_type(param.ty)))
        });
        write!(self.out, "{}{}) {{", commas(params), if values.is_empty() { "void" } else { "" })
    }

    fn variables(&mut self) -> fmt::Result {
        let function = self.function;
        let mut variables = Vec::new();
        for (block, data) in function.blocks.iter() {
            variables.extend(data.params.iter().filter(|_| block != function.entry()));
            for &inst in &data.insts {
                match function.op(inst) {
                    Op::Call(call) => variables.extend(&call.results),
                    _ => variables.extend(function.values[inst].ty.map(|_| inst)),
                }
            }
        }
        variables.sort_by_key(|&value| function.ty(value));
        for group in variables.chunk_by(|&a, &b| function.ty(a) == function.ty(b)) {
            self.start(Pos::from_u32(0))?;
            write!(self.out, "{} {};", c_type(function.ty(group[0])), commas(group.iter()))?;
        }
        for (slot, data) in function.slots.iter() {
            self.start(Pos::from_u32(0))?;
            write!(self.out, "_Alignas({}) char {slot}[{}];", data.align, data.size)?;
        }
        Ok(())
    }

    fn block(&mut self, block: Block) -> fmt::Result {
        let data = &self.function.blocks[block];
        if block != self.function.entry() {
            write!(self.out, "{}{block}:", if self.location.is_some() { ' ' } else { '\n' })?;
        }
        let mut insts = &data.insts[..];
        while let [inst, rest @ ..] = insts {
            self.start(self.function.values[*inst].pos)?;
            insts = match (self.function.op(*inst), rest) {
                (Op::Pair, [first, second, rest @ ..]) => self.pair(*first, *second).map(|()| rest),
                _ => self.statement(*inst).map(|()| rest),
            }?;
        }
        self.start(data.pos)?;
        self.terminator(&data.terminator)
    }

    fn pair(&mut self, first: Value, second: Value) -> fmt::Result {
        let mut operands = Vec::new();
        for inst in [first, second] {
            let op = self.function.op(inst);
            op.for_each_operand(|operand| operands.push(self.expressions.operand(operand)));
        }
        let name = if operands.len() == 2 { "roots" } else { "quotients" };
        let operands = commas(operands.iter());
        write!(self.out, "{{ f64x2 r = {name}({operands}); {first} = r[0]; {second} = r[1]; }}")
    }

    fn statement(&mut self, inst: Value) -> fmt::Result {
        let expressions = self.expressions;
        let operand = |value| expressions.operand(value);
        let type_of = |value| c_type(self.function.ty(value));
        let out = &mut *self.out;
        match *self.function.op(inst) {
            Op::Store { addr, offset, value } => {
                let place = expressions.place(self.function.ty(value), addr, offset);
                write!(out, "{place} = {};", operand(value))
            }
            Op::VolatileStore { addr, value } => {
                write!(
                    out,
                    "*(volatile m{} *){} = {};",
                    type_of(value),
                    operand(addr),
                    operand(value)
                )
            }
            Op::AtomicStore { addr, value, seq_cst } => {
                let order = if seq_cst { "SEQ_CST" } else { "__ATOMIC_RELEASE" };
                let (ty, addr, value) = (type_of(value), operand(addr), operand(value));
                write!(out, "__atomic_store_n(({ty} *){addr}, {value}, {order});")
            }
            Op::Fence => out.write_str("__atomic_thread_fence(SEQ_CST);"),
            Op::MemCopy { dst, src, len, overlapping } => {
                let name = if overlapping { "memmove" } else { "memcpy" };
                write!(
                    out,
                    "__builtin_{name}({}, {}, {});",
                    operand(dst),
                    operand(src),
                    operand(len)
                )
            }
            Op::MemSet { dst, byte, len } => {
                write!(
                    out,
                    "__builtin_memset({}, {}, {});",
                    operand(dst),
                    operand(byte),
                    operand(len)
                )
            }
            Op::Assume(condition) => write!(out, "ASSUME({});", operand(condition)),
            Op::BlackBox(value) => write!(out, "{inst} = {}; CONCEAL({inst});", operand(value)),
            Op::Call(ref call) => self.call(call),
            Op::PanicIf(condition, ref call) => {
                write!(out, "if (RARELY({})) ", operand(condition))?;
                self.call(call)
            }
            Op::Load { non_null: true, .. } => {
                write!(out, "{inst} = {}; ASSUME({inst});", expressions.computation(inst))
            }
            _ => write!(out, "{inst} = {};", expressions.computation(inst)),
        }
    }

    fn call(&mut self, call: &Call) -> fmt::Result {
        let results: Vec<_> = call.results.iter().map(|&value| self.function.ty(value)).collect();
        let (callee, expressions) = (self.callee(call, &results), self.expressions);
        let args = commas(call.args.iter().map(|&arg| expressions.operand(arg)));
        match &call.results[..] {
            [] => write!(self.out, "{callee}({args});"),
            [result] => write!(self.out, "{result} = {callee}({args});"),
            several => {
                write!(self.out, "{{ {} r = {callee}({args});", self.names.result(&results))?;
                for (index, result) in several.iter().enumerate() {
                    write!(self.out, " {result} = r.f{index};")?;
                }
                self.out.write_str(" }")
            }
        }
    }

    fn callee(&self, call: &Call, results: &[Type]) -> String {
        let fixed = call.fixed_args.map_or(call.args.len(), |count| count as usize);
        let params = call.args[..fixed].iter().map(|&arg| self.function.ty(arg));
        let variadic = call.fixed_args.is_some();
        let address = match call.callee {
            Callee::Indirect(callee) => self.expressions.operand(callee).to_string(),
            Callee::Direct(symbol) if symbol == heap::ALLOC_SMALL => return "allocate".to_owned(),
            // By this name the compiler knows that it only reads, and expands a short comparison.
            Callee::Direct(symbol)
                if symbol == "memcmp"
                    && results == [Type::I32]
                    && params.clone().eq([Type::Ptr, Type::Ptr, Type::I64]) =>
            {
                return "__builtin_memcmp".to_owned();
            }
            Callee::Direct(symbol) => {
                let agrees = self.names.signature(symbol).is_some_and(|declared| {
                    declared.params.iter().map(|param| param.ty).eq(params.clone())
                        && (declared.results == results || results.is_empty())
                        && declared.variadic == variadic
                });
                if agrees {
                    return self.names.of(symbol).to_string();
                }
                format!("conceal((ptr)(u64){})", self.names.of(symbol))
            }
        };
        let (result, params) = (self.names.result(results), parameter_types(params, variadic));
        format!("(({result} (*)({params}))(u64){address})")
    }

    fn terminator(&mut self, terminator: &Terminator) -> fmt::Result {
        let expressions = self.expressions;
        match terminator {
            Terminator::Jump(edge) => self.jump(edge),
            Terminator::Branch(condition, [yes, no]) => {
                let condition = expressions.operand(*condition);
                match [yes, no].map(|edge| self.function.blocks[edge.block].cold) {
                    [true, false] => write!(self.out, "if (RARELY({condition})) ")?,
                    [false, true] => write!(self.out, "if (USUALLY({condition})) ")?,
                    _ => write!(self.out, "if ({condition}) ")?,
                }
                self.jump(yes)?;
                self.out.write_str(" else ")?;
                self.jump(no)
            }
            Terminator::Switch { value, cases, edges } => self.switch(*value, cases, edges),
            Terminator::Return(values) => {
                let shown = commas(values.iter().map(|&value| expressions.operand(value)));
                let results = &self.function.signature.results;
                match values.len() {
                    0 => self.out.write_str("return;"),
                    1 => write!(self.out, "return {shown};"),
                    _ => write!(self.out, "return ({}){{{shown}}};", self.names.result(results)),
                }
            }
            Terminator::Unreachable => self.out.write_str("__builtin_unreachable();"),
        }
    }

    fn switch(&mut self, value: Value, cases: &[u128], edges: &[Edge]) -> fmt::Result {
        let (ty, value) = (self.function.ty(value), self.expressions.operand(value));
        // Standard C has no switch on 128 bits.
        let chained = !ty.is_int() || ty == Type::I128;
        if !chained {
            write!(self.out, "switch ({value}) ")?;
        }
        self.out.write_char('{')?;
        for (&case, edge) in cases.iter().zip(edges) {
            match chained {
                true => write!(self.out, " if ({value} == {}) ", integer(ty, case))?,
                false => write!(self.out, " case {}: ", integer(ty, case))?,
            }
            self.jump(edge)?;
        }
        self.out.write_str(if chained { " " } else { " default: " })?;
        self.jump(&edges[cases.len()])?;
        self.out.write_str(" }")
    }

    fn jump(&mut self, edge: &Edge) -> fmt::Result {
        if edge.args.is_empty() {
            return write!(self.out, "goto {};", edge.block);
        }
        let params = &self.function.blocks[edge.block].params;
        let moves = params.iter().zip(&edge.args).filter(|(param, arg)| param != arg);
        // Parameters are assigned all at once, so one that is also an argument is read first.
        let is_param = |arg: Value| *self.function.op(arg) == Op::Param;
        self.out.write_char('{')?;
        for (param, &arg) in moves.clone().filter(|&(_, &arg)| is_param(arg)) {
            write!(self.out, " {} next_{param} = {arg};", c_type(self.function.ty(arg)))?;
        }
        for (param, &arg) in moves {
            match is_param(arg) {
                true => write!(self.out, " {param} = next_{param};")?,
                false => write!(self.out, " {param} = {};", self.expressions.operand(arg))?,
            }
        }
        write!(self.out, " goto {}; }}", edge.block)
    }
}
