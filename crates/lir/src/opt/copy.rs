//! Copies one function's code into another, to inline it or to shed what it no longer uses.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};

use crate::cfg::reverse_postorder;
use crate::{Block, Builder, Edge, Function, Op, Pos, Position, Slot, Terminator, Value, Values};

/// Longer inline chains lose their outer part, or a tower of tiny functions would be quadratic.
const MAX_INLINE_DEPTH: u32 = 8;

/// The same function, with its blocks and values numbered in the order that they run.
pub(super) fn compact(function: &Function) -> Function {
    let declared_at = function.positions[Pos::new(0)].site;
    let mut builder = Builder::new(function.symbol, function.signature.clone(), declared_at);
    builder.linkage = function.linkage;
    builder.values.reserve(function.values.len() / 2);
    let params = builder.params();
    let mut copier = Copier::new(function, &mut builder, None);
    copier.positions[Pos::new(0)] = Pos::new(0).into();
    copier.copy(&reverse_postorder(function), &params, Terminator::Return);
    builder.finish()
}

/// Adds the body of `callee`, which is compact, at the cursor. Afterwards the cursor is where the
/// call would have returned, and `results` hold what it would have given.
pub(super) fn splice(builder: &mut Builder, callee: &Function, args: &[Value], results: &[Value]) {
    let order: Vec<Block> = callee.blocks.keys().collect();
    let call = Some(builder.pos);
    if let [only] = order[..]
        && matches!(callee.blocks[only].terminator, Terminator::Return(_))
    {
        let mut returned = Values::new();
        Copier::new(callee, builder, call).copy(&order, args, |values| {
            returned = values;
            Terminator::Unreachable
        });
        results.iter().zip(returned).for_each(|(&result, value)| builder.replace(result, value));
        return;
    }
    let block = builder.new_block();
    builder.blocks[block].params = results.into();
    results.iter().for_each(|&result| builder.values[result].op = Op::Param);
    Copier::new(callee, builder, call)
        .copy(&order, args, |args| Terminator::Jump(Edge { block, args }));
    builder.block = block;
}

struct Copier<'a> {
    source: &'a Function,
    target: &'a mut Builder,
    inlined_at: Option<Pos>,
    values: SecondaryMap<Value, PackedOption<Value>>,
    slots: SecondaryMap<Slot, PackedOption<Slot>>,
    positions: SecondaryMap<Pos, PackedOption<Pos>>,
}

impl<'a> Copier<'a> {
    fn new(source: &'a Function, target: &'a mut Builder, inlined_at: Option<Pos>) -> Self {
        let (mut values, mut positions) = (SecondaryMap::new(), SecondaryMap::new());
        values.resize(source.values.len());
        positions.resize(source.positions.len());
        Self { source, target, inlined_at, values, slots: SecondaryMap::new(), positions }
    }

    /// Copies the blocks in `order`, the first of them to the cursor. `leave` replaces each return.
    fn copy(
        &mut self,
        order: &[Block],
        args: &[Value],
        mut leave: impl FnMut(Values) -> Terminator,
    ) {
        let source = self.source;
        let mut blocks = vec![self.target.block; source.blocks.len()];
        for (&param, &arg) in source.blocks[source.entry()].params.iter().zip(args) {
            self.values[param] = arg.into();
        }
        for &block in &order[1..] {
            blocks[block.index()] = self.target.new_block();
            for &param in &source.blocks[block].params {
                self.values[param] =
                    self.target.add_param(blocks[block.index()], source.ty(param)).into();
            }
        }
        for &block in order {
            let data = &source.blocks[block];
            self.target.block = blocks[block.index()];
            self.target.blocks[blocks[block.index()]].insts.reserve(data.insts.len());
            self.target.blocks[blocks[block.index()]].cold |= data.cold;
            data.insts.iter().for_each(|&inst| self.copy_inst(inst));
            let mut terminator = data.terminator.clone();
            terminator.for_each_value_mut(|value| *value = self.value(*value));
            terminator
                .edges_mut()
                .iter_mut()
                .for_each(|edge| edge.block = blocks[edge.block.index()]);
            self.target.pos = self.position(data.pos, 0);
            self.target.terminate(match terminator {
                Terminator::Return(values) => leave(values),
                other => other,
            });
        }
    }

    fn copy_inst(&mut self, inst: Value) {
        let data = &self.source.values[inst];
        let mut op = data.op.clone();
        op.for_each_operand_mut(|operand| *operand = self.value(*operand));
        self.target.pos = self.position(data.pos, 0);
        if let Op::Call(call) = &mut op {
            for result in &mut call.results {
                let copy = self.target.detached(Op::Result, Some(self.source.ty(*result)));
                self.values[*result] = copy.into();
                *result = copy;
            }
        }
        let copy = self.target.detached(op, data.ty);
        self.target.append(copy);
        self.values[inst] = copy.into();
    }

    /// Everything but a constant has been copied before its first use.
    #[inline]
    fn value(&mut self, value: Value) -> Value {
        self.values[value].expand().unwrap_or_else(|| self.copy_constant(value))
    }

    fn copy_constant(&mut self, value: Value) -> Value {
        let mut op = self.source.op(value).clone();
        debug_assert!(op.is_constant(), "{value} is used before its definition");
        if let Op::Alloca(slot, _) = &mut op {
            if self.slots[*slot].is_none() {
                self.slots[*slot] = self.target.slots.push(self.source.slots[*slot]).into();
            }
            *slot = self.slots[*slot].unwrap();
        }
        let copy = self.target.intern(op, self.source.ty(value));
        self.values[value] = copy.into();
        copy
    }

    fn position(&mut self, pos: Pos, depth: u32) -> Pos {
        if let Some(copy) = self.positions[pos].expand() {
            return copy;
        }
        let Position { site, inlined_at } = self.source.positions[pos];
        let outer = inlined_at.filter(|_| depth < MAX_INLINE_DEPTH || self.inlined_at.is_none());
        let inlined_at = outer.map(|outer| self.position(outer, depth + 1)).or(self.inlined_at);
        let copy = match (site, inlined_at) {
            (None, Some(call)) => call,
            _ => self.target.positions.push(Position { site, inlined_at }),
        };
        self.positions[pos] = copy.into();
        copy
    }
}
