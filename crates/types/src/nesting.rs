//! Which structs and enums are defined in terms of which.

use indexmap::IndexSet;
use riddle_base::graph::{Buckets, components};
use riddle_base::{Db, DefId, DefKind, par_map, query};
use riddle_diagnostics::Diagnostic;
use rustc_hash::FxBuildHasher;

use crate::adt_def;

/// Later stages recurse from a type into those that its fields name.
const MAX_CHAIN: usize = 2_000;

/// The structs and enums of its own package that the fields of `def` name.
#[query]
pub fn adts_named_by(db: &dyn Db, def: DefId) -> Vec<DefId> {
    let mut found = IndexSet::<DefId, FxBuildHasher>::default();
    for field in adt_def(db, def).variants.iter().flat_map(|variant| &variant.fields) {
        field.ty.any(&mut |ty| {
            found.extend(ty.as_adt().map(|(other, _)| other));
            false
        });
    }
    found.into_iter().filter(|other| other.package_root() == def.package_root()).collect()
}

/// The structs and enums that some items are or lead to.
pub struct AdtGraph {
    pub defs: IndexSet<DefId, FxBuildHasher>,
    /// Positions in `defs`, of types that all lead to each other. Each follows those that it names.
    pub groups: Buckets<usize>,
    edges: Buckets<usize>,
}

fn adts_among(items: &[DefId]) -> impl Iterator<Item = DefId> {
    items.iter().copied().filter(|def| matches!(def.kind(), DefKind::Struct | DefKind::Enum))
}

impl AdtGraph {
    pub fn new(db: &dyn Db, items: &[DefId]) -> Self {
        let mut defs: IndexSet<DefId, FxBuildHasher> = adts_among(items).collect();
        let mut edges = Buckets::default();
        while let Some(&def) = defs.get_index(edges.len()) {
            edges.push(adts_named_by(db, def).iter().map(|&other| defs.insert_full(other).0));
        }
        let groups = components(defs.len(), 0..defs.len(), |node| edges[node].iter().copied());
        Self { defs, groups, edges }
    }
}

/// Refuses too long a chain of types. Call it outside queries, before any other check.
pub fn check_nesting(db: &dyn Db, items: &[DefId]) -> Option<Diagnostic> {
    let adts: Vec<DefId> = adts_among(items).collect();
    if adts.len() <= MAX_CHAIN {
        return None;
    }
    par_map(db, &adts, |db, &def| adts_named_by(db, def).len());
    let graph = AdtGraph::new(db, &adts);
    let mut lengths = vec![0; graph.defs.len()];
    let too_long = graph.groups.iter().find(|group| {
        let named = group.iter().flat_map(|&member| &graph.edges[member]);
        let length = group.len() + named.map(|&other| lengths[other]).max().unwrap_or(0);
        group.iter().for_each(|&member| lengths[member] = length);
        length > MAX_CHAIN
    })?;
    let def = graph.defs[too_long[0]];
    let message = format!("`{}` is defined through more than {MAX_CHAIN} other types", def.name());
    let error = Diagnostic::error(40, message);
    Some(error.primary(riddle_hir::name_site(db, def), "each names the next in a field"))
}
