//! The hidden slots of a struct or enum, and which slots each field uses.
//!
//! Types that refer to each other form a group, and share one set of hidden slots.

use std::iter::repeat_n;

use indexmap::IndexSet;
use riddle_base::graph::components;
use riddle_base::intern::Interner;
use riddle_base::{Db, DefId, query};
use riddle_types::{Fold, Ty, TyKind, adt_def};
use rustc_hash::FxBuildHasher;

use super::own_slots;

/// A type with more hidden slots than this merges those that lie deepest inside it.
const MAX_HIDDEN: usize = 32;

/// A run of a field's slots.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Piece {
    Hidden(usize),
    /// The hidden slots of a type in the same group.
    AllHidden,
    Argument(usize),
    /// An entry of [`Template::projections`].
    Projection(usize),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Template {
    /// For each hidden slot, how many other structs and enums lie between the type and it.
    pub depths: Vec<u32>,
    /// The projections in its fields, whose slots depend on the instance.
    pub projections: Vec<Ty>,
    /// By variant and field.
    pub fields: Vec<Vec<Vec<Piece>>>,
}

pub fn template(db: &dyn Db, def: DefId) -> &Template {
    let group = group_of(db, def);
    &group_templates(db, group)[group.partition_point(|&other| order(other) < order(def))]
}

fn order(def: DefId) -> u64 {
    def.stable_hash()
}

/// The types of this package that the fields of `def` name.
#[query]
fn mentions(db: &dyn Db, def: DefId) -> Vec<DefId> {
    let mut found = IndexSet::<DefId, FxBuildHasher>::default();
    for field in adt_def(db, def).variants.iter().flat_map(|variant| &variant.fields) {
        field.ty.any(&mut |ty| {
            found.extend(ty.as_adt().map(|(other, _)| other));
            false
        });
    }
    found.into_iter().filter(|other| other.package_root() == def.package_root()).collect()
}

static GROUPS: Interner<[DefId]> = Interner::new();

/// The types that `root` reaches and that reach it, sorted by [`order`].
#[query(copy)]
fn group_of(db: &dyn Db, root: DefId) -> &'static [DefId] {
    let mut reached = IndexSet::<DefId, FxBuildHasher>::from_iter([root]);
    let mut edges: Vec<Vec<usize>> = Vec::new();
    while let Some(&def) = reached.get_index(edges.len()) {
        edges.push(mentions(db, def).iter().map(|&other| reached.insert_full(other).0).collect());
    }
    let found = components(edges.len(), [0], |node| edges[node].iter().copied());
    let mut group: Vec<DefId> = found[found.len() - 1].iter().map(|&node| reached[node]).collect();
    group.sort_by_key(|&def| order(def));
    GROUPS.intern_slice(&group)
}

#[query]
fn group_templates(db: &dyn Db, group: &'static [DefId]) -> Vec<Template> {
    let recursive = group.len() > 1 || mentions(db, group[0]).contains(&group[0]);
    let mut builder = Builder { db, group, recursive, depths: Vec::new(), projections: Vec::new() };
    let mut templates: Vec<Template> = group.iter().map(|&def| builder.template(def)).collect();
    let (depths, positions) = merge_deepest(&builder.depths);
    for template in &mut templates {
        template.depths.clone_from(&depths);
        for piece in template.fields.iter_mut().flatten().flatten() {
            if let Piece::Hidden(index) = piece {
                *index = positions[*index];
            }
        }
    }
    templates
}

/// The depths of the slots that remain, and which of those each old slot has become.
fn merge_deepest(depths: &[u32]) -> (Vec<u32>, Vec<usize>) {
    let mut shallowest_first: Vec<usize> = (0..depths.len()).collect();
    shallowest_first.sort_by_key(|&slot| depths[slot]);
    let mut merged = vec![0; depths.len().min(MAX_HIDDEN)];
    let mut positions = vec![0; depths.len()];
    for (rank, slot) in shallowest_first.into_iter().enumerate() {
        positions[slot] = rank.min(MAX_HIDDEN - 1);
        merged[positions[slot]] = depths[slot];
    }
    (merged, positions)
}

struct Builder<'db> {
    db: &'db dyn Db,
    group: &'static [DefId],
    recursive: bool,
    depths: Vec<u32>,
    projections: Vec<Ty>,
}

impl Builder<'_> {
    fn template(&mut self, def: DefId) -> Template {
        let mut fields = Vec::new();
        for variant in &adt_def(self.db, def).variants {
            let pieces = variant.fields.iter().map(|field| {
                let mut pieces = Vec::new();
                self.add_pieces(field.ty, &mut pieces);
                pieces
            });
            fields.push(pieces.collect());
        }
        Template { depths: Vec::new(), projections: std::mem::take(&mut self.projections), fields }
    }

    fn add_pieces(&mut self, ty: Ty, pieces: &mut Vec<Piece>) {
        match ty.kind() {
            TyKind::Param(param) => pieces.push(Piece::Argument(param.index as usize)),
            TyKind::Projection(..) if !self.recursive => {
                let known = self.projections.iter().position(|&known| known == ty);
                pieces.push(Piece::Projection(known.unwrap_or(self.projections.len())));
                self.projections.extend(known.is_none().then_some(ty));
            }
            TyKind::Adt(def, args) => {
                args.iter().for_each(|&argument| self.add_pieces(argument, pieces));
                if self.group.contains(&def) {
                    return pieces.push(Piece::AllHidden);
                }
                let inner = template(self.db, def);
                inner.projections.iter().for_each(|ty| self.add_pieces(ty.subst(args), pieces));
                self.add_hidden(inner.depths.iter().map(|depth| depth + 1), pieces);
            }
            TyKind::Array(element, _) => self.add_pieces(element, pieces),
            TyKind::Ref(..) | TyKind::Ptr(..) | TyKind::Slice(_) | TyKind::Tuple(_) => {
                self.add_hidden(repeat_n(0, own_slots(ty)), pieces);
                ty.children().iter().for_each(|&part| self.add_pieces(part, pieces));
            }
            _ => self.add_hidden(repeat_n(0, own_slots(ty)), pieces),
        }
    }

    fn add_hidden(&mut self, depths: impl Iterator<Item = u32>, pieces: &mut Vec<Piece>) {
        let first = self.depths.len();
        self.depths.extend(depths);
        pieces.extend((first..self.depths.len()).map(Piece::Hidden));
    }
}
