//! Keeps the control-flow graph small and ordered.

use std::mem;

use cranelift_entity::{EntityRef, PrimaryMap};

use crate::{Block, BlockData, Body, Terminator, TerminatorKind};

impl Body {
    /// Skips empty blocks, joins straight runs, and numbers what is reachable in reverse postorder.
    pub(crate) fn tidy_blocks(&mut self) {
        if self.blocks.len() == 1 {
            return;
        }
        self.skip_empty_blocks();
        let order = self.reverse_postorder();
        let mut entries = vec![0u32; self.blocks.len()];
        for &block in &order {
            self.blocks[block].terminator.successors().for_each(|next| entries[next.index()] += 1);
        }

        let mut joined = vec![false; self.blocks.len()];
        let mut numbers = vec![Block::ENTRY; self.blocks.len()];
        let mut blocks = PrimaryMap::with_capacity(order.len());
        for &block in &order {
            if joined[block.index()] {
                continue;
            }
            let mut data = self.take_block(block);
            while let TerminatorKind::Goto(next) = data.terminator.kind
                && entries[next.index()] == 1
            {
                joined[next.index()] = true;
                let mut next = self.take_block(next);
                data.statements.append(&mut next.statements);
                data.terminator = next.terminator;
            }
            numbers[block.index()] = blocks.push(data);
        }
        for data in blocks.values_mut() {
            data.terminator.map_successors(|next| numbers[next.index()]);
        }
        self.blocks = blocks;
    }

    fn take_block(&mut self, block: Block) -> BlockData {
        let terminator = Terminator { kind: TerminatorKind::Unreachable, span: self.span };
        mem::replace(&mut self.blocks[block], BlockData { statements: Vec::new(), terminator })
    }

    fn skip_empty_blocks(&mut self) {
        let mut targets: Vec<Option<Block>> = vec![None; self.blocks.len()];
        let mut run = Vec::new();
        for mut block in self.blocks.keys() {
            // Marking each block as it is passed also ends the walk round an empty loop.
            while targets[block.index()].is_none() {
                targets[block.index()] = Some(block);
                run.push(block);
                let data = &self.blocks[block];
                match data.terminator.kind {
                    TerminatorKind::Goto(next) if data.statements.is_empty() => block = next,
                    _ => break,
                }
            }
            let end = targets[block.index()];
            run.drain(..).for_each(|passed| targets[passed.index()] = end);
        }
        for data in self.blocks.values_mut() {
            data.terminator.map_successors(|next| targets[next.index()].unwrap_or(next));
        }
    }

    fn reverse_postorder(&self) -> Vec<Block> {
        let mut seen = vec![false; self.blocks.len()];
        let mut order = Vec::with_capacity(self.blocks.len());
        let successors = |block: Block| self.blocks[block].terminator.successors();
        let mut stack = vec![(Block::ENTRY, successors(Block::ENTRY))];
        seen[Block::ENTRY.index()] = true;
        while let Some((block, pending)) = stack.last_mut() {
            // Taking the last successor first leaves the blocks in source order.
            match pending.next_back() {
                Some(next) if mem::replace(&mut seen[next.index()], true) => {}
                Some(next) => stack.push((next, successors(next))),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }
}
