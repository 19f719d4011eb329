//! The edges and the loans that each statement makes.

use cranelift_entity::EntityRef;
use riddle_base::DefKind;
use riddle_mir::{
    AggregateKind, BorrowKind, Call, Callee, CastKind, Const, ConstKind, Local, Operand, Place,
    Projection, ProjectionKind, Rvalue, StatementKind, TerminatorKind,
};
use riddle_mono::{InstanceKind, Vtable, unsized_tails};
use riddle_types::{Mutability, Ty, TyKind};

use super::{Flows, Loan};
use crate::body::Target;
use crate::body::graph::{Cause, Edge, Graph};
use crate::contract::{contract_owner, foreign_summary, static_flows};
use crate::signature::Signature;
use crate::slots::SlotSet;
use crate::summary::{Flow, Origin, Origins, Summary};

impl Flows<'_> {
    pub(super) fn collect(&mut self) {
        self.body.parameters().for_each(|parameter| self.link_to_signature(parameter));
        self.apply_parameter_rules();
        for position in 0..self.layout.blocks.len() {
            let block = self.layout.blocks[position];
            self.point = self.layout.start(position);
            for (index, statement) in self.body.blocks[block].statements.iter().enumerate() {
                match &statement.kind {
                    StatementKind::Assign(place, value) => self.assign(*place, value),
                    StatementKind::Call(call) => {
                        self.call(call);
                        let generic =
                            self.generic.map(|body| &body.blocks[block].statements[index]);
                        self.mark_forged_result(call, generic.map(|statement| &statement.kind));
                    }
                    StatementKind::Drop { place, .. } => self.drop(*place),
                    _ => {}
                }
                self.point += 2;
            }
            if self.body.blocks[block].terminator.kind == TerminatorKind::Return {
                self.link_to_signature(Local::RESULT);
            }
        }
        self.graph = Graph::new(self.origins.infos.len(), &std::mem::take(&mut self.edges));
    }

    fn link_to_signature(&mut self, local: Local) {
        let origins = Origins::from_slice(self.origins.of_local(local));
        for (index, origin) in origins.into_iter().enumerate() {
            let slot = self.signature.at(local.index())[index];
            if slot.is_input() {
                self.edge(slot.origin, origin, Cause::Implied);
            }
            if slot.is_output() {
                self.edge(origin, slot.origin, Cause::Implied);
            }
        }
    }

    fn apply_parameter_rules(&mut self) {
        let Some(generic) = self.generic else { return };
        let shared = self.supplies.shared_flows().filter(|_| self.unchecked);
        let rules: Vec<Flow> =
            shared.chain(static_flows(self.slots.db, generic.def, &self.supplies)).collect();
        rules.into_iter().for_each(|flow| self.edge(flow.from, flow.to, Cause::Implied));
    }

    fn edge(&mut self, from: Origin, to: Origin, cause: Cause) {
        // `static` holds only loans that are live for ever already.
        let empty = [Origin::STATIC, Origin::NOWHERE].contains(&from);
        if from != to && !empty && to != Origin::NOWHERE {
            self.edges.push(Edge { from, to, point: self.point, cause });
        }
    }

    fn relate(&mut self, from: &[Origin], to: &[Origin], invariant: SlotSet) {
        for (index, (&from, &to)) in from.iter().zip(to).enumerate() {
            self.edge(from, to, Cause::Statement);
            if invariant.contains(index) {
                self.edge(to, from, Cause::Implied);
            }
        }
    }

    fn operand_origins(&mut self, operand: Operand) -> Origins {
        match operand {
            Operand::Copy(place) | Operand::Move(place) => self.place_origins(place),
            Operand::Const(constant) => self.constant_origins(constant),
        }
    }

    /// Each use of a constant is a value of its own, but for what points into a static.
    fn constant_origins(&mut self, constant: Const) -> Origins {
        let shape = self.slots.shape(constant.ty);
        let mut origins = Origins::from_elem(Origin::NOWHERE, shape.len());
        let (value, outer) = match constant.kind {
            _ if shape.invariant.is_empty() => return origins,
            ConstKind::Static(_) => return Origins::from_elem(Origin::STATIC, shape.len()),
            ConstKind::Item(def, args) => (self.links.item(def, args), 0),
            ConstKind::Promoted(index) => (self.instance.promoted(index), 1),
            _ => return origins,
        };
        let summary = self.callees.0.get_index_of(&Target::Instance(value));
        let flows = summary.into_iter().flat_map(|index| self.summaries[index].flows());
        for slot in flows.filter_map(|flow| flow.from.slot()) {
            origins[(outer + slot).min(shape.len() - 1)] = Origin::STATIC;
        }
        origins
    }

    /// Puts the value of `operand` where the origins are `to`.
    fn store(&mut self, operand: Operand, to: &[Origin]) {
        let (from, shape) =
            (self.operand_origins(operand), self.slots.shape(operand.ty(self.body)));
        self.relate(&from, to, shape.invariant);
    }

    fn assign(&mut self, place: Place, value: &Rvalue) {
        let shape = self.slots.shape(place.ty(self.body));
        if shape.len() == 0 {
            return;
        }
        let to = self.place_origins(place);
        match *value {
            Rvalue::Use(operand) | Rvalue::Repeat(operand) | Rvalue::Offset(operand, _) => {
                self.store(operand, &to);
            }
            Rvalue::Ref(kind, borrowed) => self.borrow(kind, borrowed, place.local, &to),
            Rvalue::RawPointer { place: target, .. } => {
                let from = self.place_origins(target);
                self.relate(&from, &to, shape.invariant);
            }
            Rvalue::Aggregate(kind, ref operands) => self.aggregate(place, &to, kind, operands),
            Rvalue::Cast(kind, operand, ty) => self.cast(kind, operand, ty, &to),
            Rvalue::Unary(..) | Rvalue::Binary(..) | Rvalue::Len(_) | Rvalue::Discriminant(_) => {}
        }
    }

    fn borrow(&mut self, kind: BorrowKind, place: Place, reference: Local, to: &[Origin]) {
        // The new reference depends on each `&mut` on the way, back to the last other pointer.
        let (mut parents, mut makes_loan) = (Origins::new(), true);
        let body = self.body;
        let from = self.origins.of_place(&mut self.slots, body, place, |base, step, origins| {
            let (parent, unique) = match base.ty(body).kind() {
                _ if step != ProjectionKind::Deref => return,
                TyKind::Ref(_, mutability) => (origins[0], mutability != Mutability::Not),
                TyKind::Ptr(..) => (Origin::FORGED, false),
                _ => return,
            };
            if !unique {
                parents.clear();
                makes_loan = false;
            }
            parents.push(parent);
        });
        parents.into_iter().for_each(|parent| self.edge(parent, to[0], Cause::Statement));
        let step = Projection { kind: ProjectionKind::Deref, ty: place.ty(body) };
        let inner = self.slots.project(Ty::str_ref(), to, step);
        let shared = kind == BorrowKind::Shared;
        let invariant = if shared { self.slots.shape(step.ty).invariant } else { SlotSet::ALL };
        self.relate(&from, &inner, invariant);
        // `&mut []` points to nothing, so it cannot dangle.
        let local = &body.locals[place.local];
        let is_empty =
            matches!(local.ty.kind(), TyKind::Array(_, len) if len.as_const() == Some(0));
        if makes_loan && !(is_empty && local.name.is_none()) {
            self.loans.push(Loan { place, kind, point: self.point, origin: to[0], reference });
        }
    }

    fn aggregate(&mut self, place: Place, to: &[Origin], kind: AggregateKind, parts: &[Operand]) {
        let ty = place.ty(self.body);
        for (index, &operand) in parts.iter().enumerate() {
            let field = index as u32;
            let step = match kind {
                AggregateKind::Array => ProjectionKind::Element(field),
                AggregateKind::Adt { variant } => ProjectionKind::VariantField { variant, field },
                AggregateKind::Tuple | AggregateKind::Closure(_) => ProjectionKind::Field(field),
            };
            let step = Projection { kind: step, ty: operand.ty(self.body) };
            let to = match place.as_local().and(self.origins.of_element(place, index)) {
                Some(element) => Origins::from_slice(element),
                None => self.slots.project(ty, to, step),
            };
            self.store(operand, &to);
        }
    }

    fn cast(&mut self, kind: CastKind, operand: Operand, ty: Ty, to: &[Origin]) {
        let (source, mut from) = (operand.ty(self.body), self.operand_origins(operand));
        let invariant = self.slots.shape(ty).invariant;
        let is_reference = |ty: Ty| matches!(ty.kind(), TyKind::Ref(..));
        match kind {
            CastKind::Unsize => return self.unsize(source, &from, ty, to),
            _ if is_reference(source) && !is_reference(ty) => drop(from.remove(0)),
            _ if is_reference(ty) && !is_reference(source) => from.insert(0, Origin::FORGED),
            _ => {}
        }
        if from.len() == to.len() {
            self.relate(&from, to, invariant);
        }
    }

    fn unsize(&mut self, source: Ty, from: &[Origin], ty: Ty, to: &[Origin]) {
        let (concrete, object) = unsized_tails(source, ty);
        let is_dyn = |ty: Ty| matches!(ty.kind(), TyKind::Dyn(_));
        let invariant = self.slots.shape(ty).invariant;
        if is_dyn(concrete) || !is_dyn(object) {
            return self.relate(from, to, invariant);
        }
        let start = self.slots.slots_before(source, ty);
        let mut tail = |all: &[Origin], ty| -> Origins {
            let slots = start..start + self.slots.shape(ty).len();
            slots.map(|slot| all[slot.min(all.len() - 1)]).collect()
        };
        let (erased, mut actual) = (tail(from, concrete), tail(to, object));
        let after = |all: &'_ [Origin], len| all.get(start + len..).unwrap_or_default().to_vec();
        let (from_rest, to_rest) = (after(from, erased.len()), after(to, actual.len()));
        self.relate(&from[..start.min(from.len())], to, invariant);
        self.relate(&from_rest, &to_rest, SlotSet::ALL);
        actual.extend(erased);
        self.apply(
            Target::erasure(Vtable { concrete, object }, self.instance.env()),
            &actual,
            None,
        );
    }

    fn call(&mut self, call: &Call) {
        let Some(target) = Target::of_call(self.body, self.links, call) else { return };
        let mut actual = self.place_origins(call.destination);
        // Drop glue takes a reference, where `drop_in_place` is given a raw pointer.
        if let (Target::Instance(glue), Callee::Item(def, _)) = (target, call.callee)
            && glue.def().is_none()
            && def.name() == riddle_base::sym!("drop_in_place")
        {
            actual.push(Origin::NOWHERE);
        }
        call.arguments
            .iter()
            .for_each(|argument| actual.extend(self.operand_origins(argument.value)));
        if !actual.is_empty() {
            let foreign = self.is_foreign(call, target).then(|| {
                let arguments = call.arguments.iter().map(|argument| argument.value.ty(self.body));
                let types = [call.destination.ty(self.body)].into_iter().chain(arguments);
                foreign_summary(&Signature::of_types(&mut self.slots, types))
            });
            self.apply(target, &actual, foreign);
        }
    }

    /// Whether `call` may run C code that has no contract. Its summary depends on the call, since
    /// it may be variadic.
    fn is_foreign(&self, call: &Call, target: Target) -> bool {
        match (call.callee, target) {
            (Callee::Pointer(pointer), _) => {
                matches!(pointer.ty(self.body).kind(), TyKind::FnPtr(sig) if sig.header.is_extern_c)
            }
            (_, Target::Instance(instance)) => {
                let db = self.slots.db;
                matches!(instance.kind(), InstanceKind::Import(f) if contract_owner(db, f).is_none())
            }
            _ => false,
        }
    }

    fn drop(&mut self, place: Place) {
        let ty = place.ty(self.body);
        if !self.slots.shape(ty).dropped.is_empty()
            && let Some(glue) = self.links.drop_glue(ty)
        {
            let mut actual = self.place_origins(place);
            actual.insert(0, Origin::NOWHERE);
            self.apply(Target::Instance(glue), &actual, None);
        }
    }

    /// Adds the flows of `target`, whose signature's slots are `actual` here.
    fn apply(&mut self, target: Target, actual: &[Origin], extra: Option<Summary>) {
        let Some(index) = self.callees.0.get_index_of(&target) else { return };
        let here =
            |origin: Origin| origin.slot().map_or(Some(origin), |slot| actual.get(slot).copied());
        for flow in self.summaries[index].flows().chain(extra.unwrap_or_default().flows()) {
            if let (Some(from), Some(to)) = (here(flow.from), here(flow.to)) {
                self.edge(from, to, Cause::Call(index as u32, flow));
            }
        }
    }

    /// An `unsafe fun` that returns references and is given none has made them from raw pointers.
    fn mark_forged_result(&mut self, call: &Call, generic: Option<&StatementKind>) {
        let (Some(StatementKind::Call(generic)), Some(generic_body)) = (generic, self.generic)
        else {
            return;
        };
        let is_reference = |ty: Ty| matches!(ty.kind(), TyKind::Ref(..));
        if !self.supplies.0.is_empty()
            && let Callee::Item(def, _) = call.callee
            && def.kind() == DefKind::Function
            && is_reference(generic.destination.ty(generic_body))
            && !call.arguments.iter().any(|argument| is_reference(argument.value.ty(self.body)))
            && riddle_hir::function(self.slots.db, def).is_unsafe
        {
            let result = self.place_origins(call.destination)[0];
            self.edge(Origin::FORGED, result, Cause::Statement);
        }
    }
}
