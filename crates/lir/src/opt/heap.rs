//! Makes promotions cheaper: an object that no longer escapes once its maker is inlined goes back
//! to the stack, and any other is allocated as late as it can be.

use rustc_hash::FxHashMap;

use crate::cfg::{Cfg, reverse_postorder};
use crate::{Block, Builder, Function, Op, Value};

const MAX_STACK_BYTES: u32 = 256;

fn allocates(function: &Function) -> bool {
    function.values.values().any(|value| matches!(value.op, Op::HeapAlloc(_)))
}

/// Moves to the stack each object whose address is only read and written through. It then reaches
/// no block parameter, so one slot serves every iteration of a loop. Returns whether any moved.
pub(super) fn move_to_stack(builder: &mut Builder) -> bool {
    if !allocates(builder) {
        return false;
    }
    // For each pointer into an object, that object's index in `objects`.
    let mut derived: FxHashMap<Value, usize> = FxHashMap::default();
    let mut objects: Vec<Option<(Block, Value)>> = Vec::new();
    for block in reverse_postorder(builder) {
        let data = &builder.blocks[block];
        let mut escaping = Vec::new();
        for &inst in &data.insts {
            match *builder.op(inst) {
                Op::HeapAlloc(ref object) if object.size <= MAX_STACK_BYTES => {
                    derived.insert(inst, objects.len());
                    objects.push(Some((block, inst)));
                }
                Op::PtrAdd(base, _) => {
                    derived.extend(derived.get(&base).map(|&object| (inst, object)))
                }
                Op::Load { .. } | Op::MemCopy { .. } | Op::MemSet { .. } => {}
                Op::Store { value, .. } => escaping.push(value),
                ref op => op.for_each_operand(|operand| escaping.push(operand)),
            }
        }
        escaping.extend(data.terminator.operands());
        escaping.extend(data.terminator.edges().iter().flat_map(|edge| &edge.args));
        escaping
            .iter()
            .filter_map(|value| derived.get(value))
            .for_each(|&object| objects[object] = None);
    }
    for &(block, inst) in objects.iter().flatten() {
        let Op::HeapAlloc(object) = builder.op(inst) else { continue };
        let (size, align) = (object.size, object.align);
        let slot = builder.alloca(size, align);
        builder.replace(inst, slot);
        builder.blocks[block].insts.retain(|&other| other != inst);
    }
    objects.iter().any(Option::is_some)
}

/// Moves each allocation down to just before its first use, but into no loop. An object is then
/// filled in before the next collection, and paths that do not need it do not make it.
pub(super) fn sink(builder: &mut Builder) {
    if !allocates(builder) {
        return;
    }
    let cfg = Cfg::new(builder);
    // For each allocation, its block and the block that dominates all of its uses.
    let mut spans: FxHashMap<Value, (Block, Option<Block>)> = FxHashMap::default();
    let mut objects = Vec::new();
    for &block in &cfg.order {
        let data = &builder.blocks[block];
        for &inst in data.insts.iter().filter(|&&inst| matches!(builder.op(inst), Op::HeapAlloc(_)))
        {
            spans.insert(inst, (block, None));
            objects.push(inst);
        }
        let mut note_use = |value: Value| {
            if let Some((_, common)) = spans.get_mut(&value) {
                *common = Some(common.map_or(block, |common| cfg.common_dominator(common, block)));
            }
        };
        data.insts.iter().for_each(|&inst| builder.op(inst).for_each_operand(&mut note_use));
        let args = data.terminator.edges().iter().flat_map(|edge| &edge.args);
        data.terminator.operands().iter().chain(args).copied().for_each(note_use);
    }
    let mut waiting: FxHashMap<Block, Vec<Value>> = FxHashMap::default();
    for object in objects {
        let (home, common) = spans[&object];
        let (mut target, mut block) = (common.unwrap_or(home), common.unwrap_or(home));
        while block != home {
            if cfg.is_loop_header(block) {
                target = cfg.dominator(block);
            }
            block = cfg.dominator(block);
        }
        waiting.entry(target).or_default().push(object);
    }
    for &block in &cfg.order {
        let waiting = waiting.remove(&block).unwrap_or_default();
        place_before_uses(builder, block, &waiting, &mut spans);
    }
}

/// Takes every allocation out of `block`, and puts in those that are `waiting` for it.
fn place_before_uses(
    builder: &mut Builder,
    block: Block,
    waiting: &[Value],
    unplaced: &mut FxHashMap<Value, (Block, Option<Block>)>,
) {
    let mut insts = Vec::new();
    for inst in builder.rewrite(block) {
        if !matches!(builder.op(inst), Op::HeapAlloc(_)) {
            // One that is used here and not yet placed belongs here, as its block dominates this.
            builder.op(inst).for_each_operand(|operand| {
                insts.extend(unplaced.remove(&operand).map(|_| operand))
            });
            insts.push(inst);
        }
    }
    insts.extend(waiting.iter().filter(|object| unplaced.remove(object).is_some()));
    builder.blocks[block].insts = insts;
}
