//! Lowers the MIR of one instance, block by block. Blocks behind a constant condition are skipped,
//! so what only they name is never compiled.

mod aggregate;
mod arithmetic;
mod call;
mod drop;
mod emitter;
mod intrinsic;
mod locals;
mod operand;
mod place;
mod rvalue;

use std::ops::{Deref, DerefMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use riddle_base::{Db, Site, Span};
use riddle_borrow::Promotion;
use riddle_lir::{Block, Callee, Function};
use riddle_mir::{self as mir, Body, Local, StatementKind, TerminatorKind};
use riddle_mono::{Instance, InstanceKind, Links};
use riddle_types::TyKind;
use rustc_hash::FxHashMap;

pub(crate) use call::{Argument, signature};
pub(crate) use emitter::Emitter;
use locals::Home;
pub(crate) use place::{Operand, Place, Storage};

use crate::Options;
use crate::global::{Global, Needs};

/// `None` if the body has errors. A constant becomes a function that writes its value through its
/// one parameter.
pub(crate) fn lower(
    db: &dyn Db,
    instance: Instance,
    promotions: &[Promotion],
    options: Options,
    needs: &mut Needs,
) -> Option<Function> {
    let _task = riddle_base::Task::start(instance.def());
    let riddle_mono::InstanceBody { mir, links } = riddle_mono::body(db, instance)?;
    let params = mir.parameters().map(|local| mir.locals[local].ty);
    let signature = signature(db, instance, params, mir.result_ty());
    let site = (!instance.is_shim()).then(|| mir.site(mir.span.first_token()));
    let global =
        if instance.is_constant() { Global::Value(instance) } else { Global::Function(instance) };
    let mut lowerer = Lowerer {
        emitter: Emitter::new(db, global.symbol(db), signature, site, options, needs),
        instance,
        mir,
        links,
        promotions: promotions.iter().map(|promotion| (promotion.local, promotion)).collect(),
        homes: PrimaryMap::new(),
        blocks: SecondaryMap::new(),
    };
    lowerer.declare_locals(promotions);
    lowerer.blocks[mir::Block::ENTRY] = lowerer.block.into();
    for (block, data) in &mir.blocks {
        if let Some(block) = lowerer.blocks[block].expand() {
            lowerer.block = block;
            data.statements.iter().for_each(|statement| lowerer.statement(statement));
            lowerer.terminator(&data.terminator);
        }
    }
    Some(lowerer.emitter.finish())
}

struct Lowerer<'a> {
    emitter: Emitter<'a>,
    instance: Instance,
    mir: &'a Body,
    links: &'a Links,
    promotions: FxHashMap<Local, &'a Promotion>,
    homes: PrimaryMap<Local, Home<'a>>,
    /// Where each MIR block starts, once something jumps to it.
    blocks: SecondaryMap<mir::Block, PackedOption<Block>>,
}

impl<'a> Deref for Lowerer<'a> {
    type Target = Emitter<'a>;

    fn deref(&self) -> &Emitter<'a> {
        &self.emitter
    }
}

impl DerefMut for Lowerer<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.emitter
    }
}

impl Lowerer<'_> {
    fn site_of(&self, span: Span) -> Option<Site> {
        self.site.map(|site| span.within(site.owner))
    }

    fn enter(&mut self, span: Span) {
        self.site = self.site_of(span);
        if let Some(site) = self.site {
            self.set_site(site);
        }
    }

    fn statement(&mut self, statement: &mir::Statement) {
        match statement.kind {
            StatementKind::StorageDead(local) => return self.poison(local),
            StatementKind::Mention(_) => return,
            StatementKind::StorageLive(local)
                if !matches!(self.homes[local], Home::Heap { .. }) =>
            {
                return;
            }
            _ => self.enter(statement.span),
        }
        match statement.kind {
            StatementKind::Assign(place, ref value) => self.assign(place, value),
            StatementKind::Call(ref call) => self.call_statement(call),
            StatementKind::Drop { place, kind } => self.drop_statement(place, kind),
            StatementKind::FreeBox { place, kind } => self.free_box(place, kind),
            StatementKind::CheckBounds { sequence, index } => {
                let (sequence, value) = (self.place(sequence), self.operand(index).scalar());
                let (len, ty) = (self.len(sequence), index.ty(self.mir));
                self.check_bounds(value, ty, len);
            }
            StatementKind::StorageLive(local) => self.storage_live(local),
            StatementKind::StorageDead(_) | StatementKind::Mention(_) => {}
        }
    }

    fn call_statement(&mut self, call: &mir::Call) {
        let args = call.arguments.iter().map(|argument| self.argument(argument.value)).collect();
        let result = self.emitter.repr(call.destination.ty(self.mir));
        let in_place = result.pieces.is_none() && self.is_private(call.destination);
        let target = in_place.then(|| self.place(call.destination));
        self.site = self.site_of(call.callee_span);
        let value = match call.callee {
            mir::Callee::Item(def, generics) => {
                let instance = self.links.item(def, generics);
                match instance.kind() {
                    InstanceKind::Intrinsic(def) => {
                        self.intrinsic(def.name(), instance.args(), args, result)
                    }
                    _ => self.call_instance(instance, args, result, target),
                }
            }
            mir::Callee::Pointer(pointer) => {
                let callee = Callee::Indirect(self.operand(pointer).scalar());
                match pointer.ty(self.mir).kind() {
                    TyKind::FnPtr(sig) if sig.header.is_extern_c => {
                        self.call_c(callee, sig, args, result)
                    }
                    _ => self.call_riddle(callee, args, None, result, target),
                }
            }
        };
        let destination = target.unwrap_or_else(|| self.place(call.destination));
        self.write(destination, value);
    }

    fn target(
        blocks: &mut SecondaryMap<mir::Block, PackedOption<Block>>,
        emitter: &mut Emitter,
        block: mir::Block,
    ) -> Block {
        let start = blocks[block].expand().unwrap_or_else(|| emitter.new_block());
        blocks[block] = start.into();
        start
    }

    fn terminator(&mut self, terminator: &mir::Terminator) {
        self.enter(terminator.span);
        match terminator.kind {
            TerminatorKind::Goto(block) => self.goto(block),
            TerminatorKind::If { condition, then, otherwise } => {
                self.choose(condition, &[(1, then)], otherwise)
            }
            TerminatorKind::Switch { value, ref cases, otherwise } => {
                self.choose(value, cases, otherwise)
            }
            TerminatorKind::SwitchVariant { place, ref cases, otherwise, .. } => {
                let place = self.place(place);
                let mut targets = vec![otherwise; place.repr.layout.variants.len()];
                cases.iter().for_each(|&(variant, block)| targets[variant as usize] = Some(block));
                self.emitter.switch_variant(place, |emitter, variant| {
                    Some(Self::target(&mut self.blocks, emitter, targets[variant as usize]?))
                });
            }
            TerminatorKind::Return => self.leave(),
            TerminatorKind::Unreachable => {}
        }
    }

    fn goto(&mut self, block: mir::Block) {
        let block = Self::target(&mut self.blocks, &mut self.emitter, block);
        self.jump(block, &[]);
    }

    fn choose(
        &mut self,
        operand: mir::Operand,
        cases: &[(u128, mir::Block)],
        otherwise: mir::Block,
    ) {
        let value = self.operand(operand).scalar();
        if let Some(bits) = self.constant(value) {
            let taken = cases.iter().find(|case| case.0 & self.ty(value).mask() == bits);
            return self.goto(taken.map_or(otherwise, |case| case.1));
        }
        let mut target = |block| Self::target(&mut self.blocks, &mut self.emitter, block);
        let arms: smallvec::SmallVec<[_; 4]> =
            cases.iter().map(|&(bits, block)| (bits, target(block))).collect();
        let default = target(otherwise);
        match (&arms[..], operand.ty(self.mir).kind()) {
            (&[(1, then)], TyKind::Bool) => self.branch(value, then, default),
            _ => self.switch(value, &arms, default),
        }
    }
}
