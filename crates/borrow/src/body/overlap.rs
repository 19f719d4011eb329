//! What an access means for a live loan of the same local.

use riddle_base::Db;
use riddle_mir::{Body, BorrowKind, Place, ProjectionKind};
use riddle_types::{boxed_ty, drop_impl};

use super::Touch;
use super::accesses::Touched;
use super::flows::Loan;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clash {
    Error,
    /// The storage ends, so it has to be promoted.
    Escape,
}

pub fn clash(db: &dyn Db, body: &Body, loan: &Loan, access: &Touched) -> Option<Clash> {
    let shared_loan = loan.kind == BorrowKind::Shared;
    if shared_loan && access.touch.only_reads() || !overlaps(loan.place, access.place) {
        return None;
    }
    // The steps from the accessed place on to the borrowed one.
    let rest = || loan.place.steps().skip(access.place.projections.len());
    let owned = || rest().take_while(|(base, _)| base.ty(body).pointee().is_none());
    let owns_referent = owned().count() == rest().count();
    let destructor_sees_it = || {
        owned().map(|(base, _)| base.ty(body)).any(|ty| {
            let has_destructor = ty.as_adt().is_some_and(|(def, _)| drop_impl(db, def).is_some());
            has_destructor && boxed_ty(db, ty).is_none()
        })
    };
    let is_error = match access.touch {
        Touch::Drop | Touch::EndStorage if owns_referent => return Some(Clash::Escape),
        Touch::EndStorage => false,
        Touch::Drop | Touch::Replace => owns_referent || destructor_sees_it(),
        Touch::Write => owns_referent,
        Touch::Activate(made_at) => made_at != loan.point,
        Touch::Inspect => match rest().next() {
            Some((_, step)) => {
                owns_referent && matches!(step.kind, ProjectionKind::VariantField { .. })
            }
            None => true,
        },
        Touch::Read | Touch::Share | Touch::Reserve | Touch::BorrowMutably | Touch::Move => true,
    };
    is_error.then_some(Clash::Error)
}

/// Whether the borrowed place names something else after `access`, which ends the loan.
pub fn kills(loan: &Loan, access: &Touched) -> bool {
    let indexed = |step: &riddle_mir::Projection| matches!(step.kind, ProjectionKind::Index(_));
    matches!(access.touch, Touch::Write | Touch::EndStorage)
        && access.place.is_prefix_of(loan.place)
        && !access.place.projections.iter().any(indexed)
}

fn overlaps(first: Place, second: Place) -> bool {
    for (first, second) in first.projections.iter().zip(second.projections) {
        if is_apart(first.kind, second.kind) || is_apart(second.kind, first.kind) {
            return false;
        }
        // Positions within different subslices cannot be compared.
        let is_subslice = |kind| matches!(kind, ProjectionKind::Subslice { .. });
        if is_subslice(first.kind) || is_subslice(second.kind) {
            break;
        }
    }
    true
}

fn is_apart(first: ProjectionKind, second: ProjectionKind) -> bool {
    use ProjectionKind::{Element, ElementFromEnd, Field, Subslice, VariantField};
    match (first, second) {
        (Field(_), Field(_)) | (Element(_), Element(_)) => first != second,
        (VariantField { .. }, VariantField { .. }) => first != second,
        (ElementFromEnd { offset: a, .. }, ElementFromEnd { offset: b, .. }) => a != b,
        (Element(index), ElementFromEnd { offset, min_length }) => index + offset < min_length,
        (Element(index), Subslice { front, .. }) => index < front,
        (ElementFromEnd { offset, .. }, Subslice { back, .. }) => offset <= back,
        _ => false,
    }
}
