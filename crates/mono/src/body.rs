//! An instance's MIR, and the instances that it names.

use indexmap::IndexMap;
use riddle_base::{Db, DefId, Span, query};
use riddle_hir::{self as hir, LangItem};
use riddle_mir::{
    Body, Callee, CastKind, ConstKind, Operand, Place, Rvalue, StatementKind, TerminatorKind, mir,
};
use riddle_types::{self as types, Args, Fold, ParamEnv, Ty, TyFlags, TyKind};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Instance, InstanceKind, Vtable, drop_glue, reify, resolve, shim, unsized_tails};

/// An instance's MIR with its types substituted, and all that it names resolved.
#[derive(Clone, Copy)]
pub struct InstanceBody<'db> {
    pub mir: &'db Body,
    pub links: &'db Links,
}

/// `None` for a kind without a body, and for a body with errors.
pub fn body(db: &dyn Db, instance: Instance) -> Option<InstanceBody<'_>> {
    let (own, links) = instantiate(db, instance).as_ref()?;
    Some(InstanceBody { mir: own.as_deref().or_else(|| generic_body(db, instance))?, links })
}

/// The MIR that an instance is made from, unless it is a shim.
pub fn generic_body(db: &dyn Db, instance: Instance) -> Option<&Body> {
    match instance.kind() {
        InstanceKind::Item(def) => mir(db, def),
        InstanceKind::Promoted(def, index) => mir(db, def)?.promoted.get(index as usize),
        _ => None,
    }
}

/// The body is left out when it would be the generic one unchanged.
#[query(on_cycle = no_body)]
fn instantiate(db: &dyn Db, instance: Instance) -> Option<(Option<Box<Body>>, Links)> {
    let _task = riddle_base::Task::start(instance.def());
    if instance.is_shim() {
        let mir = shim::build(db, instance)?;
        let links = Linker::run(db, instance, &mir).links;
        return Some((Some(Box::new(mir)), links));
    }
    let generic = generic_body(db, instance)?;
    if instance.args().is_empty() && !generic.locals.values().any(|local| is_open(local.ty)) {
        let linker = Linker::run(db, instance, generic);
        if !linker.met_open_type {
            return Some((None, linker.links));
        }
    }
    let mir = substitute(db, instance, generic);
    let links = Linker::run(db, instance, &mir).links;
    Some((Some(Box::new(mir)), links))
}

fn no_body(_: &dyn Db, _: Instance) -> Option<(Option<Box<Body>>, Links)> {
    None
}

/// Whether substituting and normalising might change `value`.
fn is_open(value: impl Fold) -> bool {
    value.has(TyFlags::PARAM | TyFlags::PROJECTION | TyFlags::OPAQUE)
}

fn substitute(db: &dyn Db, instance: Instance, generic: &Body) -> Body {
    let mut mir = generic.clone();
    mir.promoted = Vec::new();
    let mut known = FxHashMap::default();
    mir.map_types(&mut |ty| match is_open(ty) {
        true => *known
            .entry(ty)
            .or_insert_with(|| types::normalize(db, instance.env(), ty.subst(instance.args()))),
        false => ty,
    });
    mir
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Link {
    Item(DefId, Args),
    DropGlue(Ty),
    BoxFree(Ty),
    Reified(Ty),
    Promoted(u32),
}

/// Look-ups by the types and arguments that the substituted MIR holds.
#[derive(Debug, Default, PartialEq)]
pub struct Links {
    /// Each value that becomes a `dyn`, once.
    pub vtables: Vec<(Vtable, Span)>,
    /// Each `dyn` type that becomes another, once.
    pub upcasts: Vec<(Ty, Ty)>,
    targets: IndexMap<Link, (Instance, Span), FxBuildHasher>,
}

impl Links {
    /// For a `Callee::Item` or a `ConstKind::Item`; for a `ConstKind::Static`, with no arguments.
    pub fn item(&self, def: DefId, args: Args) -> Instance {
        self.targets[&Link::Item(def, args)].0
    }

    /// For a `Drop` of a place of this type, or a call of the `drop_in_place` intrinsic.
    pub fn drop_glue(&self, ty: Ty) -> Option<Instance> {
        Some(self.targets.get(&Link::DropGlue(ty))?.0)
    }

    /// For a `FreeBox` of a place of this type: lang `box_free`.
    pub fn box_free(&self, box_ty: Ty) -> Instance {
        self.targets[&Link::BoxFree(box_ty)].0
    }

    /// For a `ReifyFunction` or `ReifyClosure` cast of an operand of this type.
    pub fn reified(&self, callable: Ty) -> Instance {
        self.targets[&Link::Reified(callable)].0
    }

    /// Whether any function becomes a pointer.
    pub fn has_reified(&self) -> bool {
        self.targets.keys().any(|link| matches!(link, Link::Reified(_)))
    }

    /// All of the above, and the promoted constants, each with its first use.
    pub fn instances(&self) -> impl Iterator<Item = (Instance, Span)> {
        self.targets.values().copied()
    }
}

struct Linker<'a> {
    db: &'a dyn Db,
    instance: Instance,
    mir: &'a Body,
    span: Span,
    links: Links,
    /// Whether a type other than a local's still needs normalising.
    met_open_type: bool,
}

impl<'a> Linker<'a> {
    fn run(db: &'a dyn Db, instance: Instance, mir: &'a Body) -> Self {
        let links = Links::default();
        let mut linker = Self { db, instance, mir, span: mir.span, links, met_open_type: false };
        for block in mir.blocks.values() {
            for statement in &block.statements {
                linker.span = statement.span;
                statement.visit_places(|place, _| linker.place(place));
                linker.statement(&statement.kind);
            }
            linker.span = block.terminator.span;
            block.terminator.visit_places(|place, _| linker.place(place));
            if let TerminatorKind::If { condition: value, .. }
            | TerminatorKind::Switch { value, .. } = block.terminator.kind
            {
                linker.operand(value);
            }
        }
        linker
    }

    fn env(&self) -> ParamEnv {
        self.instance.env()
    }

    fn link(&mut self, link: Link, target: impl FnOnce(&Self) -> Option<Instance>) {
        if !self.links.targets.contains_key(&link)
            && let Some(target) = target(self)
        {
            self.links.targets.insert(link, (target, self.span));
        }
    }

    fn place(&mut self, place: Place) {
        self.met_open_type |= place.projections.iter().any(|step| is_open(step.ty));
    }

    fn item(&mut self, def: DefId, args: Args) {
        self.met_open_type |= is_open(args);
        self.link(Link::Item(def, args), |this| Some(resolve(this.db, this.env(), def, args)));
        if def.name() == "drop_in_place"
            && self.links.item(def, args).kind() == InstanceKind::Intrinsic(def)
        {
            self.drop(args[0]);
        }
    }

    fn drop(&mut self, ty: Ty) {
        self.link(Link::DropGlue(ty), |this| drop_glue(this.db, this.env(), ty));
    }

    fn statement(&mut self, statement: &StatementKind) {
        match statement {
            StatementKind::Assign(_, value) => self.rvalue(value),
            StatementKind::Call(call) => {
                call.arguments.iter().for_each(|argument| self.operand(argument.value));
                match call.callee {
                    Callee::Item(def, args) => self.item(def, args),
                    Callee::Pointer(pointer) => self.operand(pointer),
                }
            }
            StatementKind::Drop { place, .. } => self.drop(place.ty(self.mir)),
            StatementKind::FreeBox { place, .. } => {
                let ty = place.ty(self.mir);
                self.link(Link::BoxFree(ty), |this| {
                    let free = hir::lang_item(this.db, LangItem::BoxFree);
                    Some(resolve(this.db, this.env(), free, ty.children()))
                });
            }
            StatementKind::CheckBounds { index, .. } => self.operand(*index),
            StatementKind::StorageLive(_)
            | StatementKind::StorageDead(_)
            | StatementKind::Mention(_) => {}
        }
    }

    fn rvalue(&mut self, value: &Rvalue) {
        match *value {
            Rvalue::Use(a) | Rvalue::Unary(_, a) | Rvalue::Repeat(a) => self.operand(a),
            Rvalue::Binary(_, a, b) | Rvalue::Offset(a, b) => {
                self.operand(a);
                self.operand(b);
            }
            Rvalue::Cast(kind, operand, target) => {
                self.operand(operand);
                self.cast(kind, operand.ty(self.mir), target);
            }
            Rvalue::Aggregate(_, ref fields) => {
                fields.iter().for_each(|&field| self.operand(field))
            }
            Rvalue::Ref(..)
            | Rvalue::RawPointer { .. }
            | Rvalue::Len(_)
            | Rvalue::Discriminant(_) => {}
        }
    }

    fn cast(&mut self, kind: CastKind, from: Ty, to: Ty) {
        self.met_open_type |= is_open(to);
        match kind {
            CastKind::ReifyFunction | CastKind::ReifyClosure => {
                self.link(Link::Reified(from), |this| Some(reify(this.db, this.env(), from)));
            }
            CastKind::Unsize => {
                let (concrete, object) = unsized_tails(from, to);
                let (vtable, Links { vtables, upcasts, .. }) =
                    (Vtable { concrete, object }, &mut self.links);
                match (concrete.kind(), object.kind()) {
                    (TyKind::Dyn(_), _) if upcasts.contains(&(concrete, object)) => {}
                    (TyKind::Dyn(_), _) => upcasts.push((concrete, object)),
                    (_, TyKind::Dyn(_)) if vtables.iter().all(|known| known.0 != vtable) => {
                        vtables.push((vtable, self.span));
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn operand(&mut self, operand: Operand) {
        let Operand::Const(constant) = operand else { return };
        self.met_open_type |= is_open(constant.ty);
        match constant.kind {
            ConstKind::Item(def, args) => self.item(def, args),
            ConstKind::Static(def) => self.item(def, &[]),
            ConstKind::Generic(value) => self.met_open_type |= is_open(value),
            ConstKind::Promoted(index) => {
                self.link(Link::Promoted(index), |this| Some(this.instance.promoted(index)));
            }
            _ => {}
        }
    }
}
