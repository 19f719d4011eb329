//! A function's blocks, operands, calls and control flow.
//!
//! Block parameters become `phi`s. A conditional edge with arguments gets a block of its own, since
//! a `phi` cannot tell two edges from one block apart.

use std::fmt::{self, Write};

use cranelift_entity::SecondaryMap;
use riddle_lir::{Block, Call, Callee, Edge, Function, Op, Pos, Terminator, Type, Value};

use super::{Module, address, global, header, linkage, llvm_type, result_type};
use crate::lines::Lines;
use crate::text::commas;
use crate::{Options, heap};

const RARELY: &str = r#", !prof !{!"branch_weights", i32 1, i32 2000}"#;
const USUALLY: &str = r#", !prof !{!"branch_weights", i32 2000, i32 1}"#;

pub(super) fn write(
    module: &mut Module,
    function: &Function,
    options: &Options<'_>,
) -> fmt::Result {
    let _task = function.start_task();
    let lines = Lines::new(function, options.locate);
    let scope = lines.declaration().map(|at| module.metadata.subprogram(at, Some(function.symbol)));
    let header =
        header(function.symbol, &function.signature, &function.blocks[function.entry()].params);
    let debug = scope.map_or(String::new(), |scope| format!(" !dbg !{scope}"));
    writeln!(module.out, "\ndefine {}{header}{debug} {{", linkage(function.linkage))?;
    let mut body = Body { module, function, lines, scope, location: None, temporaries: 0 };
    body.set_position(Pos::from_u32(0));
    let incoming = incoming_edges(function);
    function.blocks.keys().try_for_each(|block| body.block(block, &incoming[block]))?;
    body.module.out.write_str("}\n")
}

/// For each block with parameters, the label that each edge comes from and its arguments.
fn incoming_edges(function: &Function) -> SecondaryMap<Block, Vec<(String, &[Value])>> {
    let mut incoming = SecondaryMap::<_, Vec<_>>::new();
    for (block, data) in function.blocks.iter() {
        let edges = data.terminator.edges().iter().enumerate();
        for (index, edge) in edges.filter(|(_, edge)| !edge.args.is_empty()) {
            let check =
                data.insts.iter().rfind(|&&inst| matches!(function.op(inst), Op::PanicIf(..)));
            let label = match (&data.terminator, check) {
                (Terminator::Jump(_), Some(check)) => format!("{check}.passed"),
                (Terminator::Jump(_), None) => block.to_string(),
                _ => edge_label(block, index, edge),
            };
            incoming[edge.block].push((label, &edge.args[..]));
        }
    }
    incoming
}

fn edge_label(from: Block, index: usize, edge: &Edge) -> String {
    if edge.args.is_empty() { edge.block.to_string() } else { format!("{from}.{index}") }
}

pub(super) struct Body<'a> {
    pub module: &'a mut Module,
    pub function: &'a Function,
    lines: Lines,
    scope: Option<usize>,
    /// The metadata for the instructions being written.
    location: Option<usize>,
    temporaries: u32,
}

impl Body<'_> {
    fn set_position(&mut self, pos: Pos) {
        if let (Some(scope), Some(line)) = (self.scope, self.lines.get(pos)) {
            self.location = Some(self.module.metadata.location(line, &self.lines, scope));
        }
    }

    pub fn emit(&mut self, instruction: impl fmt::Display) -> fmt::Result {
        match self.location {
            Some(location) => writeln!(self.module.out, "  {instruction}, !dbg !{location}"),
            None => writeln!(self.module.out, "  {instruction}"),
        }
    }

    /// Emits a step of a longer translation, and gives the name of its value.
    pub fn temporary(&mut self, instruction: impl fmt::Display) -> Result<String, fmt::Error> {
        self.temporaries += 1;
        let name = format!("%t{}", self.temporaries);
        self.emit(format_args!("{name} = {instruction}"))?;
        Ok(name)
    }

    /// An operand, without its type.
    pub fn operand(&mut self, value: Value) -> Result<String, fmt::Error> {
        Ok(match *self.function.op(value) {
            Op::Alloca(slot, offset @ 1..) => self
                .temporary(format_args!("getelementptr inbounds i8, ptr %{slot}, i64 {offset}"))?,
            _ => self.simple_operand(value),
        })
    }

    /// An operand that needs no instruction here. Addresses inside slots that are passed along an
    /// edge are made in the entry block.
    fn simple_operand(&self, value: Value) -> String {
        match *self.function.op(value) {
            Op::Const(bits) => constant(self.function.ty(value), bits.get()),
            Op::Undef => "undef".to_owned(),
            Op::Alloca(slot, 0) => format!("%{slot}"),
            Op::DataAddr(symbol, offset) => address(symbol, offset.into()).to_string(),
            Op::FuncAddr(symbol) => global(symbol).to_string(),
            _ => format!("%{value}"),
        }
    }

    pub fn typed(&mut self, value: Value) -> Result<String, fmt::Error> {
        Ok(format!("{} {}", llvm_type(self.function.ty(value)), self.operand(value)?))
    }

    /// A truth value as an `i1`.
    pub fn condition(&mut self, value: Value) -> Result<String, fmt::Error> {
        let value = self.typed(value)?;
        Ok(format!("i1 {}", self.temporary(format_args!("trunc {value} to i1"))?))
    }

    fn block(&mut self, block: Block, incoming: &[(String, &[Value])]) -> fmt::Result {
        let data = &self.function.blocks[block];
        writeln!(self.module.out, "{block}:")?;
        if block == self.function.entry() {
            self.slots()?;
        } else {
            for (index, &param) in data.params.iter().enumerate() {
                let source = |(label, args): &(String, &[Value])| {
                    format!("[{}, %{label}]", self.simple_operand(args[index]))
                };
                let sources = incoming.iter().map(source).collect::<Vec<_>>().join(", ");
                let ty = llvm_type(self.function.ty(param));
                writeln!(self.module.out, "  %{param} = phi {ty} {sources}")?;
            }
        }
        for &inst in &data.insts {
            self.set_position(self.function.values[inst].pos);
            self.instruction(inst)?;
        }
        self.set_position(data.pos);
        self.terminator(block, &data.terminator)
    }

    fn slots(&mut self) -> fmt::Result {
        let (function, out) = (self.function, &mut self.module.out);
        for (slot, data) in function.slots.iter() {
            writeln!(out, "  %{slot} = alloca [{} x i8], align {}", data.size, data.align)?;
        }
        let edges = function.blocks.values().flat_map(|block| block.terminator.edges());
        let mut passed: Vec<_> = edges.flat_map(|edge| &edge.args).collect();
        passed.sort_unstable();
        passed.dedup();
        for &value in passed {
            if let Op::Alloca(slot, offset @ 1..) = *function.op(value) {
                writeln!(out, "  %{value} = getelementptr inbounds i8, ptr %{slot}, i64 {offset}")?;
            }
        }
        Ok(())
    }

    pub fn call(&mut self, call: &Call) -> fmt::Result {
        let args = call.args.iter().map(|&arg| self.typed(arg)).collect::<Result<Vec<_>, _>>()?;
        let callee = match call.callee {
            Callee::Direct(symbol) if symbol == heap::ALLOC_SMALL => "@riddle.allocate".to_owned(),
            Callee::Direct(symbol) => global(symbol).to_string(),
            Callee::Indirect(callee) => self.operand(callee)?,
        };
        let types: Vec<_> = call.results.iter().map(|&value| self.function.ty(value)).collect();
        let result = result_type(&types);
        let variadic = call.fixed_args.map_or(String::new(), |count| {
            let fixed =
                call.args[..count as usize].iter().map(|&arg| llvm_type(self.function.ty(arg)));
            format!(" ({})", commas(fixed.chain(["..."])))
        });
        let text = format!("call {result}{variadic} {callee}({})", args.join(", "));
        match &call.results[..] {
            [] => self.emit(text),
            [only] => self.emit(format_args!("%{only} = {text}")),
            several => {
                let all = self.temporary(text)?;
                several.iter().enumerate().try_for_each(|(index, value)| {
                    self.emit(format_args!("%{value} = extractvalue {result} {all}, {index}"))
                })
            }
        }
    }

    pub fn panic_if(&mut self, inst: Value, condition: Value, call: &Call) -> fmt::Result {
        let condition = self.condition(condition)?;
        self.emit(format_args!(
            "br {condition}, label %{inst}.failed, label %{inst}.passed{RARELY}"
        ))?;
        writeln!(self.module.out, "{inst}.failed:")?;
        self.call(call)?;
        self.emit("unreachable")?;
        writeln!(self.module.out, "{inst}.passed:")
    }

    fn terminator(&mut self, block: Block, terminator: &Terminator) -> fmt::Result {
        let edges = terminator.edges();
        let label = |index: usize| format!("label %{}", edge_label(block, index, &edges[index]));
        match terminator {
            Terminator::Jump(edge) => return self.emit(format_args!("br label %{}", edge.block)),
            Terminator::Branch(condition, [yes, no]) => {
                let weights = match [yes, no].map(|edge| self.function.blocks[edge.block].cold) {
                    [true, false] => RARELY,
                    [false, true] => USUALLY,
                    _ => "",
                };
                let condition = self.condition(*condition)?;
                self.emit(format_args!("br {condition}, {}, {}{weights}", label(0), label(1)))?;
            }
            Terminator::Switch { value, cases, .. } => {
                let (ty, value) = (llvm_type(self.function.ty(*value)), self.typed(*value)?);
                let arm = |(index, case)| format!(" {ty} {case}, {}", label(index));
                let arms: String = cases.iter().enumerate().map(arm).collect();
                self.emit(format_args!("switch {value}, {} [{arms} ]", label(cases.len())))?;
            }
            Terminator::Return(values) => self.return_values(values)?,
            Terminator::Unreachable => self.emit("unreachable")?,
        }
        for (index, edge) in edges.iter().enumerate().filter(|(_, edge)| !edge.args.is_empty()) {
            writeln!(self.module.out, "{}:", edge_label(block, index, edge))?;
            self.emit(format_args!("br label %{}", edge.block))?;
        }
        Ok(())
    }

    fn return_values(&mut self, values: &[Value]) -> fmt::Result {
        let ty = result_type(&self.function.signature.results);
        let result = match values {
            [] => String::new(),
            [only] => self.operand(*only)?,
            _ => {
                values.iter().enumerate().try_fold("undef".to_owned(), |all, (index, &value)| {
                    let value = self.typed(value)?;
                    self.temporary(format_args!("insertvalue {ty} {all}, {value}, {index}"))
                })?
            }
        };
        self.emit(format_args!("ret {ty} {result}"))
    }
}

fn constant(ty: Type, bits: u128) -> String {
    match ty {
        Type::F32 => format!("bitcast (i32 {bits} to float)"),
        Type::F64 => format!("0x{bits:016X}"),
        Type::Ptr if bits == 0 => "null".to_owned(),
        Type::Ptr => format!("inttoptr (i64 {bits} to ptr)"),
        _ => ty.signed(bits).to_string(),
    }
}
