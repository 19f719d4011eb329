//! Copies blocks within a function. What they define then has several definitions, so it is treated
//! as a variable and put back into SSA form.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::cfg::reverse_postorder;
use crate::{Block, Builder, Op, Terminator, Value, Variable, Variables};

/// Pairs each value of a block with what stands for it on one path.
pub(super) type Renaming = SmallVec<[(Value, Value); 8]>;

pub(super) fn renamed(renaming: &Renaming, value: Value) -> Value {
    renaming.iter().find(|pair| pair.0 == value).map_or(value, |pair| pair.1)
}

pub(super) struct Duplicate {
    original: Block,
    pub block: Block,
    renaming: Renaming,
}

impl Duplicate {
    /// `original` makes no call. The copy has the same targets, and nothing leads to it yet.
    pub fn new(builder: &mut Builder, original: Block) -> Self {
        let data = builder.blocks[original].clone();
        let (block, params) = builder.block_like(original);
        let mut renaming: Renaming = data.params.into_iter().zip(params).collect();
        (builder.block, builder.pos) = (block, data.pos);
        for inst in data.insts {
            let copy = builder.append_copy(inst, |operand| renamed(&renaming, operand));
            renaming.push((inst, copy));
        }
        let mut terminator = data.terminator;
        terminator.for_each_value_mut(|value| *value = renamed(&renaming, *value));
        builder.terminate(terminator);
        Self { original, block, renaming }
    }
}

/// Gives each use of a value that now has several definitions the one that reaches it.
pub(super) fn restore_ssa(builder: &mut Builder, copies: &[Duplicate]) {
    let mut variables = Variables::default();
    let mut variable_of: SecondaryMap<Value, PackedOption<Variable>> = SecondaryMap::new();
    let mut homes = Vec::new();
    for copy in copies {
        for &(value, renamed) in &copy.renaming {
            let Some(ty) = builder.values[value].ty else { continue };
            if variable_of[value].is_none() {
                variable_of[value] = variables.declare([ty]).into();
                variables.write(copy.original, variable_of[value].unwrap(), value);
                homes.push(copy.original);
            }
            variables.write(copy.block, variable_of[value].unwrap(), renamed);
        }
    }
    for block in reverse_postorder(builder) {
        builder.block = block;
        let mut update = |builder: &mut Builder, value: &mut Value| {
            if let Some(variable) =
                variable_of[*value].expand().filter(|variable| homes[variable.index()] != block)
            {
                *value = variables.read(builder, variable);
            }
        };
        for index in 0..builder.blocks[block].insts.len() {
            let inst = builder.blocks[block].insts[index];
            let mut op = std::mem::replace(&mut builder.values[inst].op, Op::Undef);
            op.for_each_operand_mut(|operand| update(builder, operand));
            builder.values[inst].op = op;
        }
        let mut terminator =
            std::mem::replace(&mut builder.blocks[block].terminator, Terminator::Unreachable);
        terminator.for_each_value_mut(|value| update(builder, value));
        builder.blocks[block].terminator = terminator;
    }
    variables.finish(builder);
}
