//! Warnings about variables that are never read, or never changed.

use cranelift_entity::SecondaryMap;
use riddle_base::Span;
use riddle_diagnostics::Diagnostic;
use riddle_hir::{Binding, BindingId, ExprKind};

use super::Builder;

#[derive(Clone, Copy, Default)]
struct Mentions {
    all: u32,
    writes: u32,
}

impl Builder<'_> {
    pub(super) fn lint_variables(&mut self) {
        let mentions = self.mentions();
        for (id, binding) in &self.hir.bindings {
            // A name that turned out to be a variant was never declared.
            if binding.is_synthetic
                || self.variables[id].is_none()
                || binding.name.as_str().starts_with('_')
            {
                continue;
            }
            if mentions[id].all == mentions[id].writes && binding.name != "self" {
                self.diagnostics.push(self.unused_variable(binding, mentions[id].writes > 0));
            }
            if binding.is_mut && !self.changed.contains(&id) {
                let Span { lo, hi } = binding.span.last_token();
                let site = self.site(Span::new(lo.saturating_sub(1), hi));
                let warning = Diagnostic::warning(
                    "unused_mut",
                    format!("`{}` is never changed", binding.name),
                )
                .primary(site, "it does not need `mut`")
                .fix("remove `mut`", site, binding.name.as_str());
                self.diagnostics.push(warning);
            }
        }
    }

    fn mentions(&self) -> SecondaryMap<BindingId, Mentions> {
        let mut mentions = SecondaryMap::<BindingId, Mentions>::new();
        for (id, expr) in &self.hir.exprs {
            match expr.kind {
                ExprKind::Local(binding) => mentions[binding].all += 1,
                ExprKind::Assign(target, _) | ExprKind::AssignOp(_, target, _) => {
                    if let ExprKind::Local(binding) = self.hir[target].kind
                        && self.inference.item(id).is_none()
                        && self.inference.adjustments(target).is_empty()
                    {
                        mentions[binding].writes += 1;
                    }
                }
                _ => {}
            }
        }
        mentions
    }

    fn unused_variable(&self, binding: &Binding, is_assigned: bool) -> Diagnostic {
        let (name, site) = (binding.name, self.site(binding.span.last_token()));
        let fault = if is_assigned { "is assigned, but never read" } else { "is never used" };
        let warning = Diagnostic::warning("unused_variables", format!("`{name}` {fault}"))
            .primary(site, "declared here");
        let advice = "if that is intended, start its name with an underscore";
        match (is_assigned || binding.is_mut, binding.is_shorthand) {
            (true, _) => warning.help(advice),
            (false, true) => warning.fix("ignore the field", site, format!("{name}: _")),
            (false, false) => warning.fix(advice, site, format!("_{name}")),
        }
    }
}
