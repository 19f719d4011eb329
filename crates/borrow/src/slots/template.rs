//! The hidden slots of a struct or enum, and which slots each field uses.
//!
//! Types that refer to each other form a group, and share one set of hidden slots.

use std::iter::repeat_n;

use riddle_base::intern::Interner;
use riddle_base::{Db, DefId, query};
use riddle_hir::{declaring_source, file_source};
use riddle_types::{AdtGraph, Fold, Ty, TyKind, adt_def, adts_named_by};
use rustc_hash::FxHashMap;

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

static GROUPS: Interner<[DefId]> = Interner::new();

/// The types that `def` leads to and that lead to it, sorted by [`order`].
#[query(copy)]
fn group_of(db: &dyn Db, def: DefId) -> &'static [DefId] {
    groups_in_file(db, declaring_source(db, def).module())[&def]
}

/// Found for a whole file at once, so that a long chain of types is walked once.
#[query]
fn groups_in_file(db: &dyn Db, module: DefId) -> FxHashMap<DefId, &'static [DefId]> {
    let graph = AdtGraph::new(db, file_source(db, module).items());
    let groups = graph.groups.iter().map(|members| {
        let mut group: Vec<DefId> = members.iter().map(|&member| graph.defs[member]).collect();
        group.sort_by_key(|&def| order(def));
        GROUPS.intern_slice(&group)
    });
    groups.flat_map(|group| group.iter().map(move |&def| (def, group))).collect()
}

#[query]
fn group_templates(db: &dyn Db, group: &'static [DefId]) -> Vec<Template> {
    let recursive = group.len() > 1 || adts_named_by(db, group[0]).contains(&group[0]);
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
