//! The loans of a body and the edges among its origins, and the summary that they give.

mod statements;

use cranelift_entity::EntityRef;
use riddle_base::{Db, Span};
use riddle_hir::{LangItem, as_lang_item};
use riddle_mir::{AggregateKind, Body, BorrowKind, Local, Place, Rvalue, StatementKind};
use riddle_mono::{Instance, InstanceKind, Links};
use riddle_types::{FnSig, Ty};

use super::callees::{Callees, callees};
use super::graph::{Cause, Edge, Graph};
use super::origins::OriginTable;
use super::points::{Layout, Point};
use super::{Holder, Hop};
use crate::contract::{any_types, declared, open_slots};
use crate::signature::{Signature, Supplies};
use crate::slots::Slots;
use crate::summary::{Flow, Origin, Origins, Summary};

/// A borrow of a place that nothing stops the body from touching in other ways.
pub struct Loan {
    pub place: Place,
    pub kind: BorrowKind,
    pub point: Point,
    pub origin: Origin,
    /// Where the reference is put.
    pub reference: Local,
}

pub struct Flows<'db> {
    pub slots: Slots<'db>,
    pub instance: Instance,
    pub body: &'db Body,
    pub layout: Layout,
    pub signature: Signature,
    /// What its `#[flow]` promises.
    pub contract: Option<Summary>,
    pub origins: OriginTable,
    pub loans: Vec<Loan>,
    pub graph: Graph,
    links: &'db Links,
    callees: &'db Callees,
    summaries: &'db [Summary],
    /// The body before substitution.
    generic: Option<&'db Body>,
    /// Whether values of a type parameter may move in ways that no edge accounts for.
    unchecked: bool,
    /// Whether it may also make other references in that way.
    invents_origins: bool,
    supplies: Supplies,
    edges: Vec<Edge>,
    point: Point,
}

impl<'db> Flows<'db> {
    pub fn new(db: &'db dyn Db, instance: Instance, summaries: &'db [Summary]) -> Option<Self> {
        let found = riddle_mono::body(db, instance)?;
        let (body, mut slots) = (found.mir, Slots::new(db, instance.env()));
        let interface = |body: &Body| {
            FnSig::new(body.parameters().map(|local| body.locals[local].ty), body.result_ty())
        };
        let types = body.locals.values().take(body.parameter_count + 1).map(|local| local.ty);
        let signature = Signature::of_types(&mut slots, types);
        let generic = match instance.kind() {
            InstanceKind::Item(def) => riddle_mir::mir(db, def),
            _ => None,
        };
        let phantoms = generic.map_or(Vec::new(), |generic| phantoms_built(db, generic));
        let uses_unsafe = generic.is_some() && body.uses_unsafe;
        let unchecked = uses_unsafe || !phantoms.is_empty();
        let invents_origins =
            uses_unsafe || phantoms.iter().any(|&ty| slots.has_unsupplied(ty, instance.args()));
        let has_rules = |generic: &&Body| {
            !instance.args().is_empty() && (unchecked || !any_types(db, generic.def).is_empty())
        };
        let supplies = generic.filter(has_rules).map_or_else(Supplies::default, |generic| {
            signature.supplied(&mut slots, interface(generic), instance.args())
        });
        let sharing = generic.filter(|_| unchecked && !instance.args().is_empty());
        let sharing = sharing.map(|generic| (generic, instance.args(), &supplies));
        let mut flows = Flows {
            origins: OriginTable::new(&mut slots, body, &signature, sharing),
            contract: declared(&mut slots, instance, &signature),
            layout: Layout::new(body),
            callees: callees(db, instance),
            links: found.links,
            loans: Vec::new(),
            graph: Graph::default(),
            edges: Vec::new(),
            point: 0,
            slots,
            instance,
            body,
            signature,
            summaries,
            generic,
            unchecked,
            invents_origins,
            supplies,
        };
        flows.collect();
        Some(flows)
    }

    /// The flows among the signature's slots that the edges show.
    pub fn traced(&self) -> impl Iterator<Item = Flow> {
        let inputs = self.signature.slots.iter().filter(|slot| slot.is_input());
        let reached = inputs.flat_map(|slot| self.graph.search(slot.origin).into_flows());
        reached.filter(|&flow| self.signature.shows(flow))
    }

    pub fn summary(&self) -> Summary {
        if let Some(contract) = self.contract {
            let open = open_slots(self.slots.db, self.instance, &self.signature);
            let is_open = |origin| open.iter().any(|slot| slot.origin == origin);
            let reached = open.iter().flat_map(|slot| self.graph.search(slot.origin).into_flows());
            return Summary::new(contract.flows().chain(reached.filter(|flow| is_open(flow.to))));
        }
        let untraced = self.supplies.flows_to_result(&self.signature);
        let untraced = untraced.filter(|_| self.invents_origins);
        Summary::new(self.traced().chain(untraced))
    }

    /// The flows by which a reference made from a raw pointer ends up in a value of a parameter
    /// type, which only a callback can bring about.
    pub fn kept_forgeries(&self) -> impl Iterator<Item = Flow> {
        let reached = self.graph.search(Origin::FORGED).into_flows();
        reached.filter(|flow| self.origins.infos[flow.to.index()].shared)
    }

    pub fn hops_between(&self, flow: Flow) -> Vec<Hop> {
        self.hops(&self.graph.search(flow.from).path_to(flow.to))
    }

    pub fn hops(&self, edges: &[Edge]) -> Vec<Hop> {
        let hop = |edge: &Edge| Hop {
            span: self.span_at(edge.point),
            to: self.holder(edge.to),
            through: match edge.cause {
                Cause::Call(index, flow) => Some((self.callees.0[index as usize], flow)),
                _ => None,
            },
            implied: edge.cause == Cause::Implied,
        };
        edges.iter().map(hop).collect()
    }

    pub fn holder(&self, origin: Origin) -> Holder {
        self.origins.infos[origin.index()].holder
    }

    pub fn span_at(&self, point: Point) -> Span {
        let (block, index) = self.layout.statement_at(point);
        let block = &self.body.blocks[block];
        block.statements.get(index).map_or(block.terminator.span, |statement| statement.span)
    }

    pub fn place_origins(&mut self, place: Place) -> Origins {
        self.origins.of_place(&mut self.slots, self.body, place, |_, _, _| {})
    }
}

/// The type of each `PhantomData` that `body` builds.
fn phantoms_built(db: &dyn Db, body: &Body) -> Vec<Ty> {
    let is_phantom = |ty: &Ty| {
        let adt = ty.as_adt().filter(|(_, args)| args.len() == 1);
        adt.is_some_and(|(def, _)| as_lang_item(db, def) == Some(LangItem::PhantomData))
    };
    let statements = body.blocks.values().flat_map(|block| &block.statements);
    let built = statements.filter_map(|statement| match &statement.kind {
        StatementKind::Assign(place, Rvalue::Aggregate(AggregateKind::Adt { .. }, fields)) => {
            fields.is_empty().then(|| place.ty(body))
        }
        _ => None,
    });
    built.filter(is_phantom).collect()
}
