//! Checks the rules that every body must keep, so that a fault is found in the stage that made it.

use cranelift_entity::EntityRef;
use riddle_base::Db;
use riddle_types::{self as types, Fold, Ty, TyFlags, TyKind};

use crate::{
    AggregateKind, Block, BlockData, Body, BorrowKind, ConstKind, Operand, Place, ProjectionKind,
    Rvalue, StatementKind, TerminatorKind,
};

type Checked = Result<(), String>;

/// Says which rule `body` breaks, and where.
pub fn verify(db: &dyn Db, body: &Body) -> Result<(), String> {
    std::iter::once(body).chain(&body.promoted).try_for_each(|part| {
        let verifier = Verifier { db, body: part, promoted_count: body.promoted.len() };
        verifier.shape().map_err(|fault| format!("{:?}: {fault}", body.def))?;
        part.blocks.iter().try_for_each(|(block, data)| {
            verifier.block(data).map_err(|fault| format!("{:?}, {block}: {fault}", body.def))
        })
    })
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(fault()) }
}

/// An `impl Trait` and its hidden type are the same to the function that returns it.
fn same(expected: Ty, found: Ty) -> Checked {
    let is_opaque = expected.has(TyFlags::OPAQUE) || found.has(TyFlags::OPAQUE);
    require(expected == found || is_opaque, || format!("expected `{expected}`, found `{found}`"))
}

struct Verifier<'a> {
    db: &'a dyn Db,
    body: &'a Body,
    promoted_count: usize,
}

impl Verifier<'_> {
    fn shape(&self) -> Checked {
        let mut is_reached = vec![false; self.body.blocks.len()];
        for (block, data) in &self.body.blocks {
            require(block == Block::ENTRY || is_reached[block.index()], || {
                format!("no earlier block reaches {block}")
            })?;
            for next in data.terminator.successors() {
                require(next != Block::ENTRY && self.body.blocks.is_valid(next), || {
                    format!("{block} jumps to {next}")
                })?;
                is_reached[next.index()] = true;
            }
        }
        let unknown =
            self.body.locals.iter().find(|it| it.1.ty.has(TyFlags::INFER | TyFlags::ERROR));
        unknown.map_or(Ok(()), |(local, _)| Err(format!("the type of {local} is unknown")))
    }

    fn block(&self, data: &BlockData) -> Checked {
        let mut places = Vec::new();
        data.statements.iter().for_each(|it| it.visit_places(|place, _| places.push(place)));
        data.terminator.visit_places(|place, _| places.push(place));
        places.into_iter().try_for_each(|place| self.place(place))?;

        for (index, statement) in data.statements.iter().enumerate() {
            let checked = match &statement.kind {
                StatementKind::Assign(place, value) => self.rvalue(place.ty(self.body), value),
                StatementKind::FreeBox { place, .. } => {
                    require(types::boxed_ty(self.db, place.ty(self.body)).is_some(), || {
                        format!("{place} is no box")
                    })
                }
                _ => Ok(()),
            };
            checked.map_err(|fault| format!("statement {index}: {fault}"))?;
        }
        match &data.terminator.kind {
            TerminatorKind::If { condition, .. } => same(Ty::bool(), condition.ty(self.body)),
            TerminatorKind::SwitchVariant { place, .. } => {
                require(place.ty(self.body).as_adt().is_some(), || {
                    format!("{place} has no variants")
                })
            }
            _ => Ok(()),
        }
    }

    fn place(&self, place: Place) -> Checked {
        require(self.body.locals.is_valid(place.local), || {
            format!("{} is not declared", place.local)
        })?;
        place.steps().try_for_each(|(base, step)| {
            let from = base.ty(self.body);
            let misfit = || format!("`{from}` has no {:?}", step.kind);
            match (step.kind, from.kind()) {
                (ProjectionKind::Deref, _) => same(
                    from.pointee().or_else(|| types::boxed_ty(self.db, from)).ok_or_else(misfit)?,
                    step.ty,
                ),
                (ProjectionKind::Field(field), TyKind::Tuple(parts)) => {
                    same(*parts.get(field as usize).ok_or_else(misfit)?, step.ty)
                }
                (ProjectionKind::Field(_), TyKind::Adt(..) | TyKind::Closure(..)) => Ok(()),
                (ProjectionKind::VariantField { .. }, TyKind::Adt(..)) => Ok(()),
                (ProjectionKind::Field(_) | ProjectionKind::VariantField { .. }, _) => {
                    Err(misfit())
                }
                (ProjectionKind::Subslice { .. }, _) => {
                    require(from.element() == step.ty.element(), misfit)
                }
                _ => same(from.element().ok_or_else(misfit)?, step.ty),
            }
        })
    }

    fn rvalue(&self, ty: Ty, value: &Rvalue) -> Checked {
        let body = self.body;
        match *value {
            Rvalue::Use(Operand::Const(constant))
                if let ConstKind::Promoted(index) = constant.kind =>
            {
                require((index as usize) < self.promoted_count, || {
                    format!("there is no promoted[{index}]")
                })
            }
            Rvalue::Use(operand) | Rvalue::Unary(_, operand) => same(ty, operand.ty(body)),
            Rvalue::Ref(kind, place) => {
                let mutability = types::Mutability::from_mutable(kind != BorrowKind::Shared);
                same(ty, Ty::reference(place.ty(body), mutability))
            }
            Rvalue::Binary(op, left, right) if op.is_comparison() => {
                same(left.ty(body), right.ty(body)).and(same(ty, Ty::bool()))
            }
            Rvalue::Binary(_, left, _) | Rvalue::Offset(left, _) => same(ty, left.ty(body)),
            Rvalue::Cast(_, _, target) => same(ty, target),
            Rvalue::Aggregate(AggregateKind::Tuple, ref fields) => {
                same(ty, Ty::tuple(fields.iter().map(|it| it.ty(body))))
            }
            Rvalue::Aggregate(AggregateKind::Adt { variant }, ref fields) => {
                let (def, _) = ty.as_adt().ok_or_else(|| format!("`{ty}` has no variants"))?;
                let declared = types::adt_def(self.db, def)
                    .variants
                    .get(variant as usize)
                    .map(|it| it.fields.len());
                require(declared == Some(fields.len()), || {
                    format!("wrong number of fields for `{ty}`")
                })
            }
            Rvalue::Len(_) => same(ty, Ty::usize()),
            _ => Ok(()),
        }
    }
}
