//! Checks structs and enums: their fields, their discriminants, and that their size is finite.

use riddle_base::graph::components;
use riddle_base::{Db, DefId, DefKind, Package, query};
use riddle_diagnostics::Diagnostic;
use riddle_hir as hir;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use crate::{
    Fold, Ty, TyFlags, TyKind, adt_def, discriminant_ty, discriminants, normalize, param_env,
};

impl Checker<'_> {
    pub(super) fn adt(&mut self, written: &hir::Adt) {
        for (variant, lowered) in written.variants.iter().zip(&adt_def(self.db, self.def).variants)
        {
            for (index, (field, lowered)) in variant.fields.iter().zip(&lowered.fields).enumerate()
            {
                // Only the last field of a struct may be unsized.
                if !written.is_enum && index + 1 == variant.fields.len() {
                    self.well_formed(lowered.ty, field.ty.span);
                } else {
                    self.value_type(lowered.ty, field.ty.span);
                }
            }
        }
        if self.item.attrs.repr.is_some()
            || written.variants.iter().any(|each| each.discriminant.is_some())
        {
            self.discriminants(written);
        }
    }

    fn discriminants(&mut self, written: &hir::Adt) {
        let ty = discriminant_ty(self.db, self.def);
        let TyKind::Int(int) = ty.kind() else { return };
        let mut constants = written.variants.iter().filter_map(|variant| variant.discriminant);
        if constants.any(|constant| crate::const_value(self.db, constant, &[]).is_none()) {
            return;
        }
        let mask = if int.is_signed() { int.max() << 1 | 1 } else { int.max() };
        let (mut seen, mut previous) = (FxHashMap::default(), None);
        for (variant, &value) in written.variants.iter().zip(discriminants(self.db, self.def)) {
            let (name, bits) = (variant.name, value as u128 & mask);
            if variant.discriminant.is_none() && previous == Some(int.max()) {
                let message =
                    format!("the discriminant of `{}` is out of range for `{ty}`", name.symbol);
                return self.error(
                    11,
                    name.span,
                    message,
                    format!("the one before it is already {}", int.max()),
                );
            }
            if let Some(first) = seen.insert(bits, name) {
                let message =
                    format!("`{}` and `{}` have the same discriminant", first.symbol, name.symbol);
                let error = self.at(73, name.span, message, "taken again here");
                self.diagnostics
                    .push(error.secondary(first.span.within(self.def), "first taken here"));
            }
            previous = Some(bits);
        }
    }
}

/// Calls `visit` with each struct, enum and parameter that `ty` holds with no pointer in between.
fn visit_inline(db: &dyn Db, ty: Ty, seen: &mut FxHashSet<Ty>, visit: &mut impl FnMut(Ty)) {
    if ty.children().len() > 1 && !seen.insert(ty) {
        return;
    }
    match ty.kind() {
        TyKind::Param(_) | TyKind::Adt(_, []) => visit(ty),
        TyKind::Adt(def, args) => {
            visit(ty);
            for &index in inline_params(db, def) {
                visit_inline(db, args[index as usize], seen, visit);
            }
        }
        TyKind::Tuple(elements) => {
            elements.iter().for_each(|&each| visit_inline(db, each, seen, visit))
        }
        TyKind::Array(element, _) | TyKind::Slice(element) => {
            visit_inline(db, element, seen, visit)
        }
        _ => {}
    }
}

fn field_types(db: &dyn Db, def: DefId) -> impl Iterator<Item = Ty> {
    let fields = adt_def(db, def).variants.iter().flat_map(|variant| &variant.fields);
    fields
        .map(move |field| match field.ty.kind() {
            TyKind::Array(element, _) => element,
            _ => field.ty,
        })
        .map(
            move |ty| {
                if ty.has(TyFlags::PROJECTION) { normalize(db, param_env(db, def), ty) } else { ty }
            },
        )
}

/// The positions of the parameters that a type holds with no pointer in between.
#[query(on_cycle = no_params)]
fn inline_params(db: &dyn Db, def: DefId) -> Vec<u32> {
    let mut found = Vec::new();
    for ty in field_types(db, def) {
        visit_inline(db, ty, &mut FxHashSet::default(), &mut |held| match held.kind() {
            TyKind::Param(param) if !found.contains(&param.index) => found.push(param.index),
            _ => {}
        });
    }
    found
}

fn no_params(_: &dyn Db, _: DefId) -> Vec<u32> {
    Vec::new()
}

/// One error for each group of types that contain each other.
#[query]
pub(super) fn recursive_types(db: &dyn Db, package: Package) -> Vec<Diagnostic> {
    let items = hir::package_items(db, package).iter().copied();
    let adts: Vec<_> =
        items.filter(|def| matches!(def.kind(), DefKind::Struct | DefKind::Enum)).collect();
    let positions: FxHashMap<_, _> = adts.iter().copied().zip(0usize..).collect();
    // For each type, the position of a field and of a type that it holds.
    let held_by = |&def: &DefId| {
        let mut edges = Vec::new();
        for (field, ty) in field_types(db, def).enumerate() {
            visit_inline(db, ty, &mut FxHashSet::default(), &mut |held| {
                edges.extend(
                    held.as_adt().and_then(|(def, _)| Some((field, *positions.get(&def)?))),
                );
            });
        }
        edges
    };
    let edges: Vec<_> = adts.iter().map(held_by).collect();
    let groups =
        components(adts.len(), 0..adts.len(), |node| edges[node].iter().map(|&(_, held)| held));
    let report =
        |group: &[usize]| {
            let &first = group.iter().min()?;
            let &(field, _) = edges[first].iter().find(|(_, held)| group.contains(held))?;
            let def = adts[first];
            let field =
                hir::adt(db, def).variants.iter().flat_map(|variant| &variant.fields).nth(field)?;
            let error = Diagnostic::error(
                72,
                format!("`{}` contains itself, so its size would be infinite", def.name()),
            )
            .primary(hir::name_site(db, def), "")
            .secondary(field.ty.span.within(def), "it is held by value here");
            Some(error.help(format!(
                "put a reference or a box in between: `&{0}` or `Box<{0}>`",
                def.name()
            )))
        };
    let too_deep = first_too_deep(groups.iter().flatten().copied(), &edges).map(|node| {
        let message =
            format!("`{}` holds types nested more than {MAX_NESTING} deep", adts[node].name());
        Diagnostic::error(72, message)
            .primary(hir::name_site(db, adts[node]), "")
            .help("put one of them in a `Box`")
    });
    groups.iter().filter_map(report).chain(too_deep).collect()
}

/// Layouts and drop glue are worked out by recursion, which this keeps within the stack.
const MAX_NESTING: u32 = 2000;

/// `order` has each type after those that it holds.
fn first_too_deep(
    mut order: impl Iterator<Item = usize>,
    edges: &[Vec<(usize, usize)>],
) -> Option<usize> {
    let mut depths = vec![0; edges.len()];
    order.find(|&node| {
        depths[node] = 1 + edges[node].iter().map(|&(_, held)| depths[held]).max().unwrap_or(0);
        depths[node] > MAX_NESTING
    })
}
