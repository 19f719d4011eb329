//! Finds every instance that a program can reach.
//!
//! The walk is breadth first, a level at a time on every thread. Generic recursion could make each
//! level larger than the last, so instances that come from it are followed depth first instead,
//! which reaches the limit in as many steps as the limit allows.

use indexmap::IndexSet;
use riddle_base::graph::Buckets;
use riddle_base::{Db, DefKind, Site, Span, par_map};
use riddle_diagnostics::Diagnostic;
use riddle_types::{Fold, TyKind, why_not_dispatchable};
use rustc_hash::FxBuildHasher;

use crate::resolve::is_in_std;
use crate::{Instance, InstanceKind, VtableEntry, body, describe, vtable_entries};

/// How often one definition may occur on the way to an instance, with ever larger arguments.
const MAX_GROWTH: u32 = 64;
/// From this much growth on, the walk goes depth first.
const SUSPECT_GROWTH: u32 = 6;
/// The most constructors in the arguments of an instance that comes from growth.
const MAX_GROWN_SIZE: u64 = 1 << 16;
/// How far back along the way to an instance the same definition is looked for.
const MAX_LOOKBACK: usize = 1024;

/// Every instance that some roots reach, vtable entries included, in an order that does not depend
/// on the number of threads. The roots come first.
pub struct InstanceGraph {
    pub instances: IndexSet<Instance, FxBuildHasher>,
    /// For each instance, the positions of those that it names.
    pub edges: Buckets<u32>,
    /// E0013, or E0033, after which the walk stops and some instances have no edges.
    pub diagnostics: Vec<Diagnostic>,
}

/// How an instance was first reached.
#[derive(Clone, Copy, Default)]
struct Origin {
    parent: Option<u32>,
    span: Span,
    /// How many smaller instances of its own definition are on the way to it.
    growth: u32,
    /// Whether it, or an instance on the way to it, has grown suspiciously.
    is_suspect: bool,
}

#[derive(Default)]
struct Walk {
    instances: IndexSet<Instance, FxBuildHasher>,
    origins: Vec<Origin>,
    edges: Vec<(usize, u32)>,
    next_level: Vec<u32>,
    suspects: Vec<u32>,
}

/// Works on every thread, so call it outside queries.
pub fn instance_graph(db: &dyn Db, roots: &[Instance]) -> InstanceGraph {
    partial_graph(db, roots, &|_| true, &|_, _| {})
}

/// Like [`instance_graph`], but leaves out the instances that are not `wanted`, unless they are roots.
/// `visit` is given each instance while its body is in the processor's cache.
pub fn partial_graph(
    db: &dyn Db,
    roots: &[Instance],
    wanted: &(dyn Fn(Instance) -> bool + Sync),
    visit: &(dyn Fn(&dyn Db, Instance) + Sync),
) -> InstanceGraph {
    let named_by = |db: &dyn Db, instance| {
        let mut named = successors(db, instance);
        named.retain(|&(instance, _)| wanted(instance));
        visit(db, instance);
        named
    };
    let mut walk = Walk::default();
    walk.instances.extend(roots);
    walk.origins.resize(walk.instances.len(), Origin::default());
    walk.next_level.extend(0..walk.instances.len() as u32);
    let endless = walk.run(db, named_by).err().map(|index| walk.endless(db, index));
    let undispatched =
        (0..walk.instances.len() as u32).filter_map(|index| walk.undispatched(db, index));
    let diagnostics = endless.into_iter().chain(undispatched).collect();
    let edges = Buckets::new(walk.instances.len(), walk.edges.iter().copied());
    InstanceGraph { instances: walk.instances, edges, diagnostics }
}

/// The instances that `instance` names, directly or through vtables, each with its first use.
pub fn successors(db: &dyn Db, instance: Instance) -> Vec<(Instance, Span)> {
    let Some(body) = body(db, instance) else { return Vec::new() };
    let mut found: Vec<_> = body.links.instances().collect();
    for &(vtable, span) in &body.links.vtables {
        let (mut tables, mut next) = (vec![vtable], 0);
        while let Some(&table) = tables.get(next) {
            next += 1;
            for &entry in vtable_entries(db, instance.env(), table) {
                match entry {
                    VtableEntry::Function(Some(function)) => found.push((function, span)),
                    VtableEntry::Super(table) if !tables.contains(&table) => tables.push(table),
                    _ => {}
                }
            }
        }
    }
    found
}

fn size(instance: Instance) -> u64 {
    instance.args().iter().map(|arg| u64::from(arg.node_count())).sum()
}

impl Walk {
    /// The error is the position of an instance that has grown past the limit.
    fn run(
        &mut self,
        db: &dyn Db,
        named_by: impl Fn(&dyn Db, Instance) -> Vec<(Instance, Span)> + Sync,
    ) -> Result<(), u32> {
        loop {
            let mut level = std::mem::take(&mut self.next_level);
            if level.is_empty() {
                let Some(suspect) = self.suspects.pop() else { return Ok(()) };
                level.push(suspect);
            }
            let instances = &self.instances;
            let named = par_map(db, &level, |db, &index| named_by(db, instances[index as usize]));
            for (parent, named) in level.into_iter().zip(named) {
                named
                    .into_iter()
                    .try_for_each(|(instance, span)| self.reach(parent, instance, span))?;
            }
        }
    }

    fn reach(&mut self, parent: u32, instance: Instance, span: Span) -> Result<(), u32> {
        let (index, is_new) = self.instances.insert_full(instance);
        let index = index as u32;
        self.edges.push((parent as usize, index));
        if !is_new {
            return Ok(());
        }
        let growth = self.growth(parent, instance);
        let is_suspect = growth >= SUSPECT_GROWTH || self.origins[parent as usize].is_suspect;
        self.origins.push(Origin { parent: Some(parent), span, growth, is_suspect });
        if growth > MAX_GROWTH || growth >= SUSPECT_GROWTH && size(instance) > MAX_GROWN_SIZE {
            return Err(index);
        }
        if is_suspect { &mut self.suspects } else { &mut self.next_level }.push(index);
        Ok(())
    }

    fn way_to(&self, index: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(index), |&index| self.origins[index as usize].parent)
    }

    fn growth(&self, parent: u32, instance: Instance) -> u32 {
        if instance.args().is_empty() {
            return 0;
        }
        let is_smaller = |&index: &u32| {
            let earlier = self.instances[index as usize];
            earlier.kind() == instance.kind() && has_grown(earlier, instance)
        };
        let earlier = self.way_to(parent).take(MAX_LOOKBACK).find(is_smaller);
        earlier.map_or(0, |index| self.origins[index as usize].growth + 1)
    }

    /// The last call that the user wrote on the way to an instance.
    fn users_call(&self, db: &dyn Db, index: u32) -> Option<Site> {
        self.way_to(index).find_map(|callee| {
            let origin = self.origins[callee as usize];
            let caller = self.instances[origin.parent? as usize];
            let owner = caller.def().filter(|&def| !caller.is_shim() && !is_in_std(db, def))?;
            Some(Site { owner: riddle_hir::span_owner(owner), span: origin.span })
        })
    }

    /// Generic code may use an item of a trait that no vtable holds, and then be given a `dyn` type.
    fn undispatched(&self, db: &dyn Db, index: u32) -> Option<Diagnostic> {
        let instance = self.instances[index as usize];
        let (InstanceKind::Unresolved(item), &[object, ..]) = (instance.kind(), instance.args())
        else {
            return None;
        };
        if !matches!(object.kind(), TyKind::Dyn(_))
            || !instance.is_concrete()
            || instance.args().has_error()
        {
            return None;
        }
        let reason = match item.kind() {
            DefKind::Function => why_not_dispatchable(db, item)?,
            _ => "it is a constant",
        };
        let error = Diagnostic::error(
            13,
            format!("`{}` cannot be used on `{object}`, because {reason}", item.name()),
        );
        let error = error
            .primary(self.users_call(db, index)?, format!("some caller makes this a `{object}`"));
        let caller =
            self.origins[index as usize].parent.and_then(|caller| self.users_call(db, caller));
        Some(caller.into_iter().fold(error, |error, site| error.note_at(site, "through this call")))
    }

    fn endless(&self, db: &dyn Db, index: u32) -> Diagnostic {
        let grown = self.instances[index as usize];
        let early = self
            .way_to(index)
            .filter(|&index| self.instances[index as usize].kind() == grown.kind());
        let early: Vec<_> = early.map(|index| self.instances[index as usize]).collect();
        let names: Vec<_> =
            early.iter().rev().take(3).map(|&it| format!("`{}`", describe(db, it))).collect();
        let diagnostic =
            Diagnostic::error(33, "generic recursion keeps enlarging its type arguments")
                .note(format!(
                    "the program would need {}, and so on without end",
                    names.join(", then ")
                ))
                .help("pass the same type at each level, such as a `&dyn Trait`");
        match self.users_call(db, index) {
            Some(site) => diagnostic.primary(site, "each instance needs a larger one here"),
            None => diagnostic,
        }
    }
}

/// Whether `later` has larger types, or types of the same size with other constants in them.
fn has_grown(earlier: Instance, later: Instance) -> bool {
    let has_constant =
        |instance: Instance| instance.args().iter().any(|arg| arg.as_const().is_some());
    size(earlier) < size(later) || size(earlier) == size(later) && has_constant(later)
}
