//! Names a place as the user would write it.

use riddle_base::{Db, DefKind, Symbol};
use riddle_hir as hir;
use riddle_types::{Ty, TyKind};

use crate::{Body, CaptureMode, Local, LocalKind, Place, Projection, ProjectionKind};

impl Body {
    /// `order.items[..]`, `*cursor` and the like, or `None` if the place starts from a temporary.
    pub fn describe(&self, db: &dyn Db, place: Place) -> Option<String> {
        let local = &self.locals[place.local];
        let (name, hidden_steps) =
            if self.def.kind() == DefKind::Closure && place.local == Local::parameter(0) {
                let position = usize::from(local.ty.pointee().is_some());
                let ProjectionKind::Field(index) = place.projections.get(position)?.kind else {
                    return None;
                };
                let (name, mode) = *self.captured.get(index as usize)?;
                (name, position + if mode == CaptureMode::Value { 1 } else { 2 })
            } else {
                (local.name?, usize::from(local.kind == LocalKind::GuardBinding))
            };
        let hidden_steps = hidden_steps.min(place.projections.len());
        let ty = place.prefix(hidden_steps).ty(self);
        Some(describe_path(db, name, ty, &place.projections[hidden_steps..]))
    }
}

/// The place that `steps` reach from `root`, whose type is `ty`.
pub(crate) fn describe_path(db: &dyn Db, root: Symbol, mut ty: Ty, steps: &[Projection]) -> String {
    // A field or an index dereferences by itself, so stars are written only at the end.
    let mut text = root.as_str().trim_start_matches('*').to_owned();
    let mut stars = root.as_str().len() - text.len();
    for step in steps {
        let field_name = |variant: u32, field: u32| match ty.kind() {
            TyKind::Adt(def, _) => hir::adt(db, def).variants[variant as usize].fields
                [field as usize]
                .name
                .symbol
                .to_string(),
            _ => field.to_string(),
        };
        text += &match step.kind {
            ProjectionKind::Deref => String::new(),
            ProjectionKind::Field(field) => format!(".{}", field_name(0, field)),
            ProjectionKind::VariantField { variant, field } => {
                format!(".{}", field_name(variant, field))
            }
            ProjectionKind::Element(index) => format!("[{index}]"),
            ProjectionKind::Index(_) | ProjectionKind::ElementFromEnd { .. } => "[_]".to_owned(),
            ProjectionKind::Subslice { .. } => "[..]".to_owned(),
        };
        stars = if step.kind == ProjectionKind::Deref { stars + 1 } else { 0 };
        ty = step.ty;
    }
    "*".repeat(stars) + &text
}
