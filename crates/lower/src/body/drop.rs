//! Drops, which at the end of a scope leave out what has been promoted.

use riddle_mir::{self as mir, DropKind, ProjectionKind};
use riddle_mono::drop_glue;
use riddle_types::ParamEnv;

use super::{Lowerer, Place};

impl<'a> Lowerer<'a> {
    /// The paths, from `place` on, of its parts that outlive it. An empty one is all of it.
    fn surviving_parts(&self, place: mir::Place, kind: DropKind) -> Vec<&'a [u32]> {
        let Some(promotion) =
            self.promotions.get(&place.local).filter(|_| kind == DropKind::ScopeEnd)
        else {
            return Vec::new();
        };
        let within = |mut path: &'a [u32]| {
            for step in place.projections {
                match (path, step.kind) {
                    ([next, rest @ ..], ProjectionKind::Field(field)) if *next == field => {
                        path = rest
                    }
                    ([_, ..], ProjectionKind::Field(_)) => return None,
                    _ => return Some(&[][..]),
                }
            }
            Some(path)
        };
        promotion.paths.iter().filter_map(|path| within(path)).collect()
    }

    pub fn drop_statement(&mut self, place: mir::Place, kind: DropKind) {
        let Some(glue) = self.links.drop_glue(place.ty(self.mir)) else { return };
        let (surviving, place) = (self.surviving_parts(place, kind), self.place(place));
        if surviving.is_empty() {
            let pointer = self.pointer_to(place);
            self.call_on_pointer(glue, &pointer);
        } else {
            self.drop_except(place, &surviving);
        }
    }

    fn drop_except(&mut self, place: Place<'a>, surviving: &[&[u32]]) {
        let Some(glue) = drop_glue(self.db, ParamEnv::CONCRETE, place.repr.ty) else { return };
        if surviving.is_empty() {
            let pointer = self.pointer_to(place);
            self.call_on_pointer(glue, &pointer);
        } else if let [only] = &place.repr.layout.variants[..]
            && surviving.iter().all(|path| !path.is_empty())
        {
            for index in 0..only.fields.len() as u32 {
                let inside: Vec<&[u32]> =
                    surviving.iter().filter_map(|path| path.strip_prefix(&[index])).collect();
                let field = self.field(place, 0, index);
                self.drop_except(field, &inside);
            }
        }
    }

    pub fn free_box(&mut self, place: mir::Place, kind: DropKind) {
        if self.surviving_parts(place, kind).is_empty() {
            let free = self.links.box_free(place.ty(self.mir));
            let pointer = self.operand(mir::Operand::Copy(place)).scalars();
            self.call_on_pointer(free, &pointer);
        }
    }
}
