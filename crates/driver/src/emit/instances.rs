//! Shows the instances of a package's generic code, and the layouts of its types.

use std::collections::BTreeSet;
use std::fmt::Write;

use indexmap::IndexSet;
use riddle_base::{Db, DefId, DefKind, Package};
use riddle_mono::{
    Instance, InstanceGraph, InstanceKind, Layout, Tag, describe, instance_graph, layout,
};
use riddle_types::{Fold, Ty, TyKind, adt_def, generics_of, type_of};

/// The items of some kinds that have no generic parameters.
fn plain_items(db: &dyn Db, package: Package, kinds: &[DefKind]) -> Vec<DefId> {
    let items = riddle_hir::package_items(db, package).iter().copied();
    items
        .filter(|&def| kinds.contains(&def.kind()) && generics_of(db, def).params.is_empty())
        .collect()
}

/// The package's functions that are instances as they stand.
pub(super) fn plain_functions(db: &dyn Db, package: Package) -> Vec<Instance> {
    let functions = plain_items(db, package, &[DefKind::Function]).into_iter();
    functions
        .filter(|&def| riddle_hir::has_body(db, def))
        .map(|def| Instance::item(def, &[]))
        .collect()
}

/// Whether it is made from the package's code, or is a shim for one of the package's types.
pub(super) fn is_own(db: &dyn Db, package: Package, instance: Instance) -> bool {
    let shimmed = || match instance.args().first()?.kind() {
        TyKind::Adt(def, _) | TyKind::Closure(def, _) | TyKind::FnDef(def, _) => Some(def),
        _ => None,
    };
    let is_promoted = matches!(instance.kind(), InstanceKind::Promoted(..));
    !is_promoted
        && instance.def().or_else(shimmed).is_some_and(|def| def.package_root() == package.root(db))
}

fn graph(db: &dyn Db, package: Package) -> InstanceGraph {
    instance_graph(db, &plain_functions(db, package))
}

pub(super) fn list(db: &dyn Db, package: Package) -> String {
    let own =
        graph(db, package).instances.into_iter().filter(|&instance| is_own(db, package, instance));
    let mut lines: Vec<String> = own.map(|instance| describe(db, instance) + "\n").collect();
    lines.sort();
    lines.concat()
}

/// An edge leads to each of the package's instances that another uses, directly or through `std`.
pub(super) fn graphviz(db: &dyn Db, package: Package) -> String {
    let graph = graph(db, package);
    let own: Vec<bool> =
        graph.instances.iter().map(|&instance| is_own(db, package, instance)).collect();
    let mut text = "digraph dependencies {\n    node [shape=box];\n".to_owned();
    for node in (0..own.len()).filter(|&node| own[node]) {
        let label = describe(db, graph.instances[node]).replace('\\', "\\\\").replace('"', "\\\"");
        _ = writeln!(text, "    n{node} [label=\"{label}\"];");
        let (mut pending, mut seen) = (graph.edges[node].to_vec(), BTreeSet::new());
        while let Some(next) = pending.pop().map(|next| next as usize) {
            if seen.insert(next) && !own[next] {
                pending.extend(&graph.edges[next]);
            }
        }
        seen.into_iter()
            .filter(|&used| own[used])
            .for_each(|used| _ = writeln!(text, "    n{node} -> n{used};"));
    }
    text + "}\n"
}

/// The package's plain types, and the instances of its generic ones that its functions hold.
pub(super) fn type_sizes(db: &dyn Db, package: Package) -> String {
    let plain = plain_items(db, package, &[DefKind::Struct, DefKind::Enum]);
    let mut types: IndexSet<Ty> = plain.into_iter().map(|def| type_of(db, def)).collect();
    for instance in graph(db, package).instances.into_iter().filter(|&it| is_own(db, package, it)) {
        types.extend(
            riddle_mono::body(db, instance)
                .into_iter()
                .flat_map(|body| body.mir.locals.values())
                .map(|it| it.ty),
        );
    }
    let mut next = 0;
    while let Some(&ty) = types.get_index(next) {
        types.extend(ty.children());
        next += 1;
    }
    let is_shown = |ty: &Ty| {
        ty.as_adt().is_some_and(|(def, _)| def.package_root() == package.root(db))
            && !ty.has_params()
    };
    let mut shown: Vec<_> =
        types.into_iter().filter(is_shown).map(|ty| (ty, layout(db, ty))).collect();
    shown.sort_by_cached_key(|(ty, layout)| (std::cmp::Reverse(layout.size), ty.to_string()));
    shown.into_iter().map(|(ty, layout)| describe_layout(db, ty, layout)).collect()
}

fn describe_layout(db: &dyn Db, ty: Ty, whole: &Layout) -> String {
    let Some(adt) = ty.as_adt().map(|(def, _)| adt_def(db, def)).filter(|_| !whole.is_too_large)
    else {
        return format!("{ty}: too large\n");
    };
    let least = if whole.is_unsized { "at least " } else { "" };
    let mut text = format!("{ty}: {least}{} bytes, alignment {}\n", whole.size, whole.align);
    match whole.tag {
        Tag::Single(_) => {}
        Tag::Direct { size, .. } => _ = writeln!(text, "    tag: offset 0, size {size}"),
        Tag::Niche { offset, size, .. } => {
            _ = writeln!(text, "    tag: spare values at offset {offset}, size {size}")
        }
    }
    for (variant, placed) in adt.variants.iter().zip(&whole.variants) {
        if adt.is_enum {
            _ = writeln!(text, "    variant {}", variant.def.name());
        }
        let indent = if adt.is_enum { 8 } else { 4 };
        for (field, placed) in
            variant.fields.iter().zip(&placed.fields).filter(|_| !placed.is_uninhabited)
        {
            let size = layout(db, placed.ty).size;
            _ = writeln!(
                text,
                "{:indent$}{}: {}, offset {}, size {size}",
                "", field.name, placed.ty, placed.offset
            );
        }
    }
    text
}
