//! After the walk: defaults for what is still open, then the final types.

use riddle_diagnostics::Diagnostic;
use riddle_types::{Fold, Ty, TyFlags, TyKind, VarKind};

use super::Checker;
use super::waiting::Hints;
use crate::result::{Adjustment, Callable, Inference, Resolution};

impl Checker<'_> {
    /// Decides all that can be decided. Gives hints if the body should be checked again.
    pub(super) fn settle(&mut self) -> Option<Hints> {
        self.table.solve_pending();
        self.unify_open_operands();
        self.default_collections();
        // A hint keeps its open numbers, so it is taken before they get their defaults.
        if let Some(hints) = self.next_hints() {
            return Some(hints);
        }
        for position in 0..self.open_indices.len() {
            self.apply_default(self.open_indices[position].1, Ty::usize());
        }
        for (var, default) in std::mem::take(&mut self.defaults) {
            self.apply_default(var, default);
        }
        while self.default_open_operands() {
            self.table.solve_pending();
            self.unify_open_operands();
        }
        self.default_casts();
        self.table.solve_pending();
        self.default_numbers();
        for var in std::mem::take(&mut self.diverging) {
            self.apply_default(var, Ty::unit());
        }
        self.unify_open_operands();
        self.next_hints()
    }

    fn apply_default(&mut self, var: Ty, default: Ty) {
        if matches!(self.table.shallow(var).kind(), TyKind::Infer(_))
            && self.table.unify(var, default).is_ok()
        {
            self.table.solve_pending();
        }
    }

    fn default_numbers(&mut self) {
        for var in self.table.unbound_vars() {
            let TyKind::Infer(open) = var.kind() else { continue };
            let default = match open.kind {
                VarKind::Int => Ty::i32(),
                VarKind::Float => Ty::f64(),
                VarKind::General => continue,
            };
            self.table.unify(var, default).expect("an open number can be its default");
        }
        self.table.solve_pending();
    }

    pub(super) fn finish(mut self) -> Inference {
        self.check_deferred_casts();
        self.check_open_indices();
        self.table.solve_pending();
        let errors = self.table.take_errors();
        self.report_unmet(errors);
        // After another error, an open type is most likely its consequence.
        if !self.body.has_errors && !self.out.diagnostics.iter().any(Diagnostic::is_error) {
            self.report_open_types();
        }
        self.out.late = self.table.take_late();
        self.write_back();
        self.out
    }

    fn check_open_indices(&mut self) {
        for (node, ty) in std::mem::take(&mut self.open_indices) {
            if !self.is_integer(self.table.shallow(ty)) {
                self.demand_same(self.node_span(node), Ty::usize(), ty);
            }
        }
    }

    /// Replaces every variable in the result by its value, or else by the error type.
    fn write_back(&mut self) {
        let (table, out) = (&self.table, &mut self.out);
        let mut flags = TyFlags::empty();
        let mut settle = |ty: Ty| {
            let open =
                |part: Ty| if matches!(part.kind(), TyKind::Infer(_)) { Ty::error() } else { part };
            let ty = if ty.has_vars() {
                table.resolve(ty).fold(TyFlags::INFER, &mut { open })
            } else {
                ty
            };
            flags |= ty.flags();
            ty
        };
        let recorded = std::mem::take(&mut out.adjustments);
        for expr in &mut out.exprs {
            expr.ty = settle(expr.ty);
            let steps = &recorded[expr.adjustments.start as usize..expr.adjustments.end as usize];
            expr.adjustments.start = out.adjustments.len() as u32;
            out.adjustments
                .extend(steps.iter().map(|it| Adjustment { target: settle(it.target), ..*it }));
            expr.adjustments.end = out.adjustments.len() as u32;
            settle_resolution(&mut expr.resolution, &mut settle);
        }
        for pat in &mut out.pats {
            pat.derefs.iter_mut().chain([&mut pat.ty]).for_each(|ty| *ty = settle(*ty));
            if let Some(item) = &mut pat.item {
                item.args = item.args.map_types(&mut settle);
            }
        }
        let hidden = out.hidden_types.iter_mut().map(|(_, ty)| ty);
        for ty in
            out.bindings.iter_mut().chain(&mut out.params).chain(hidden).chain([&mut out.return_ty])
        {
            *ty = settle(*ty);
        }
        out.has_errors |= flags.contains(TyFlags::ERROR) || self.body.has_errors;
    }
}

fn settle_resolution(resolution: &mut Resolution, settle: &mut impl FnMut(Ty) -> Ty) {
    let callable = match resolution {
        Resolution::None | Resolution::Field(_) => return,
        Resolution::Item(item) => {
            item.args = item.args.map_types(settle);
            return;
        }
        Resolution::Call(callable) => callable,
        Resolution::FieldCall(call) => {
            call.field_ty = settle(call.field_ty);
            call.derefs.iter_mut().for_each(|step| step.target = settle(step.target));
            &mut call.callable
        }
    };
    if let Callable::Trait { params, .. } = callable {
        *params = settle(*params);
    }
}
