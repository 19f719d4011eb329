//! Why a value cannot be promoted.
//!
//! This goes further than the `Collectable` trait in two ways: an owned `dyn` may be promoted if
//! everything that the program erases to it may, and a type parameter is left to its instances.

use riddle_base::{Db, Site};
use riddle_hir::{LangItem, lang_item};
use riddle_types::{
    ParamEnv, Ty, TyKind, adt_def, drop_impl, field_types, is_collectable, trait_impls,
};
use rustc_hash::FxHashSet;

use super::Coercions;

/// A type whose fields keep growing its arguments has no end, so the search gives up here.
const MAX_DEPTH: usize = 256;

/// A destructor that promotion would skip.
pub struct Obstacle {
    /// The type that has it.
    pub ty: Ty,
    /// The named fields that lead there, each as `Type.field`, innermost first.
    pub fields: Vec<String>,
    /// Where the type becomes a `dyn`, if it is behind one.
    pub erased_at: Option<Site>,
}

struct Search<'a> {
    db: &'a dyn Db,
    env: ParamEnv,
    coercions: &'a Coercions,
    seen: FxHashSet<Ty>,
}

impl Coercions {
    pub fn obstacle(&self, db: &dyn Db, env: ParamEnv, ty: Ty) -> Option<Obstacle> {
        Search { db, env, coercions: self, seen: FxHashSet::default() }.within(ty, 0)
    }
}

impl Search<'_> {
    fn within(&mut self, ty: Ty, depth: usize) -> Option<Obstacle> {
        let (db, env) = (self.db, self.env);
        if !self.seen.insert(ty) || is_collectable(db, env, ty) {
            return None;
        }
        let here = Obstacle { ty, fields: Vec::new(), erased_at: None };
        let parts = match ty.kind() {
            _ if depth > MAX_DEPTH => return Some(here),
            TyKind::Dyn(_) => {
                return self.coercions.erased_as(ty).find_map(|(concrete, site)| {
                    Some(Obstacle { erased_at: Some(site), ..self.within(concrete, depth + 1)? })
                });
            }
            TyKind::Adt(_, args) if self.has_own_rule(ty) => match args {
                _ if args.iter().all(|&part| is_collectable(db, env, part)) => return Some(here),
                _ => args,
            },
            TyKind::Adt(def, _) if drop_impl(db, def).is_some() => return Some(here),
            TyKind::Adt(..) => return self.in_fields(ty, depth),
            TyKind::Closure(..) => field_types(db, env, ty, 0),
            TyKind::Tuple(_) | TyKind::Array(..) | TyKind::Slice(_) => ty.children(),
            _ => &[],
        };
        parts
            .iter()
            .filter(|part| part.as_const().is_none())
            .find_map(|&it| self.within(it, depth + 1))
    }

    /// Whether an `unsafe impl` says when `ty` is `Collectable`, as a container's does.
    fn has_own_rule(&self, ty: Ty) -> bool {
        let collectable = lang_item(self.db, LangItem::Collectable);
        ty.as_adt().is_some_and(|(def, _)| !trait_impls(self.db, def, collectable, ty).is_empty())
    }

    fn in_fields(&mut self, ty: Ty, depth: usize) -> Option<Obstacle> {
        let variants = &adt_def(self.db, ty.as_adt()?.0).variants;
        variants.iter().enumerate().find_map(|(index, variant)| {
            let mut fields = variant.fields.iter().zip(field_types(self.db, self.env, ty, index));
            fields.find_map(|(field, &field_ty)| {
                let mut obstacle = self.within(field_ty, depth + 1)?;
                obstacle.fields.push(format!("{}.{}", variant.def.name(), field.name));
                Some(obstacle)
            })
        })
    }
}
