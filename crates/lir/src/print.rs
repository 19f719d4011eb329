//! LIR as text, for `--emit lir` and for the verifier's reports.

use std::fmt::{self, Debug, Display, Formatter, Write};

use crate::cfg::reverse_postorder;
use crate::{Call, Callee, Edge, Function, Op, Terminator, Type, Value};

/// Writes `SomeName` as `some_name`.
fn mnemonic(name: impl Debug) -> String {
    let mut text = String::new();
    let mut after_lowercase = false;
    for letter in format!("{name:?}").chars() {
        if letter.is_uppercase() && after_lowercase {
            text.push('_');
        }
        after_lowercase = letter.is_lowercase();
        text.push(letter.to_ascii_lowercase());
    }
    text
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn plus(offset: u32) -> String {
    if offset == 0 { String::new() } else { format!("+{offset}") }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&mnemonic(self))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let params = self.signature.params.iter().map(|param| {
            let facts =
                param.facts.iter_names().map(|(name, _)| format!(" {}", name.to_lowercase()));
            param.ty.to_string() + &facts.collect::<String>()
        });
        write!(
            f,
            "function @{}({}) -> ({})",
            self.symbol,
            list(params),
            list(&self.signature.results)
        )?;
        for (name, _) in self.signature.flags.iter_names() {
            write!(f, " {}", name.to_lowercase())?;
        }
        writeln!(f, " {{")?;
        for (slot, data) in &self.slots {
            writeln!(f, "    {slot} = Alloca {}, align {}", data.size, data.align)?;
        }
        for block in reverse_postorder(self) {
            let data = &self.blocks[block];
            let cold = if data.cold { " cold" } else { "" };
            writeln!(f, "{block}({}){cold}:", self.definitions(&data.params))?;
            for &inst in &data.insts {
                writeln!(f, "    {}", self.instruction(inst))?;
            }
            writeln!(f, "    {}", self.terminator(&data.terminator))?;
        }
        f.write_str("}\n")
    }
}

impl Function {
    fn definitions(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| format!("{value}: {}", self.ty(value))))
    }

    fn operand(&self, value: Value) -> String {
        match (self.op(value), self.values[value].ty) {
            (Op::Const(bits), Some(Type::F32)) => {
                format!("{:?}", f32::from_bits(bits.get() as u32))
            }
            (Op::Const(bits), Some(Type::F64)) => {
                format!("{:?}", f64::from_bits(bits.get() as u64))
            }
            (Op::Const(bits), Some(ty)) => format!("{}{ty}", ty.signed(bits.get())),
            (Op::Undef, _) => "undef".to_owned(),
            (Op::Alloca(slot, offset), _) => format!("{slot}{}", plus(*offset)),
            (Op::DataAddr(symbol, offset), _) => format!("@{symbol}{}", plus(*offset)),
            (Op::FuncAddr(symbol), _) => format!("@{symbol}"),
            _ => value.to_string(),
        }
    }

    fn operands(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.operand(value)))
    }

    fn call(&self, call: &Call) -> String {
        let callee = match call.callee {
            Callee::Direct(symbol) => format!("@{symbol}"),
            Callee::Indirect(pointer) => self.operand(pointer),
        };
        format!("{callee}({})", self.operands(&call.args))
    }

    fn instruction(&self, inst: Value) -> String {
        let op = self.op(inst);
        let mut text = self.values[inst].ty.map_or(String::new(), |ty| format!("{inst}: {ty} = "));
        let at = |addr, offset| format!("[{}{}]", self.operand(addr), plus(offset));
        let plain = |name: &str| {
            let mut operands = Vec::new();
            op.for_each_operand(|operand| operands.push(operand));
            format!("{name} {}", self.operands(&operands))
        };
        let body = match op {
            Op::Unary(name, _) => plain(&mnemonic(name)),
            Op::Binary(name, ..) => plain(&mnemonic(name)),
            Op::Compare(name, ..) => plain(&mnemonic(name)),
            Op::Cast(name, _) => plain(&mnemonic(name)),
            Op::Overflows(name, ..) => plain(&format!("{}_overflows", mnemonic(name))),
            Op::AtomicRmw(name, ..) => plain(&format!("atomic_{}", mnemonic(name))),
            Op::ThreadLocalAddr(symbol) => format!("thread_local @{symbol}"),
            Op::Load { addr, offset, .. } => format!("load {}", at(*addr, *offset)),
            Op::Store { addr, offset, value } => {
                format!("store {}, {}", at(*addr, *offset), self.operand(*value))
            }
            Op::MemCopy { overlapping: true, .. } => plain("mem_move"),
            Op::HeapAlloc(object) => {
                let pointers = object.pointers.as_ref().map_or("any".to_owned(), list);
                let frozen = if object.frozen { ", frozen" } else { "" };
                format!(
                    "HeapAlloc {}, align {}, pointers [{pointers}]{frozen}",
                    object.size, object.align
                )
            }
            Op::Call(call) if call.results.is_empty() => format!("call {}", self.call(call)),
            Op::Call(call) => {
                format!("{} = call {}", self.definitions(&call.results), self.call(call))
            }
            Op::PanicIf(condition, call) => {
                format!("panic_if {}, {}", self.operand(*condition), self.call(call))
            }
            _ => plain(mnemonic(op).split(['(', ' ']).next().unwrap_or_default()),
        };
        text.push_str(body.trim_end());
        text
    }

    fn edge(&self, edge: &Edge) -> String {
        let mut text = edge.block.to_string();
        if !edge.args.is_empty() {
            _ = write!(text, "({})", self.operands(&edge.args));
        }
        text
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        let edges = terminator.edges().iter().map(|edge| self.edge(edge));
        let operands = self.operands(terminator.operands());
        match terminator {
            Terminator::Jump(_) => format!("jump {}", list(edges)),
            Terminator::Branch(..) => format!("branch {operands}, {}", list(edges)),
            Terminator::Switch { cases, .. } => {
                let labels = cases.iter().map(u128::to_string).chain(["_".to_owned()]);
                let arms = labels.zip(edges).map(|(label, edge)| format!("{label} -> {edge}"));
                format!("switch {operands}, {}", list(arms))
            }
            Terminator::Return(_) => format!("return {operands}").trim_end().to_owned(),
            Terminator::Unreachable => "unreachable".to_owned(),
        }
    }
}
