//! Says how a loan got from its borrow to what keeps it live, into the callees too.

use riddle_base::{Db, DefId, PackageKind};
use riddle_diagnostics::Diagnostic;
use riddle_mir::Local;
use riddle_mono::{Instance, InstanceKind, describe};

use super::Subject;
use super::words::describe_flow;
use crate::body::{self, Holder, Hop, LaterUse, Target};
use crate::contract::contract_owner;
use crate::program::Rule;
use crate::summary::{Flow, Origin};

/// Of the calls on a loan's way, this many are explained.
const MAX_CALLS_SHOWN: usize = 2;

/// Whether the user has the source of `def` at hand.
pub fn is_visible(db: &dyn Db, def: DefId) -> bool {
    db.package_of(def).kind(db) != PackageKind::Std
}

/// The last step that a statement spells out.
pub fn last_written(hops: &[Hop]) -> Option<&Hop> {
    hops.iter().rfind(|hop| !hop.implied)
}

impl Subject<'_> {
    /// Labels what keeps the loan live. `subject` names it: "the first borrow", "the reference".
    pub(super) fn label_keeper(
        self,
        diagnostic: Diagnostic,
        subject: &str,
        hops: &[Hop],
        later: Option<LaterUse>,
    ) -> Diagnostic {
        let keeper =
            later.map_or(hops.last().map(|hop| hop.to), |it| Some(Holder::Local(it.local)));
        let (span, what) = match (keeper, later) {
            (Some(Holder::Local(Local::RESULT) | Holder::Caller(Local::RESULT)), _) => {
                (last_written(hops).map(|hop| hop.span), "is returned here".to_owned())
            }
            (_, Some(LaterUse { local, span, is_drop: true })) => {
                let owner = self.name(local.into());
                (Some(span), format!("is still held when {owner} is dropped here"))
            }
            (_, Some(later)) => (Some(later.span), "is used later here".to_owned()),
            (keeper, None) => {
                let stored = hops.iter().rfind(|hop| hop.through.is_some()).or(last_written(hops));
                (stored.map(|hop| hop.span), self.describe_keeper(keeper))
            }
        };
        match span {
            Some(span) => diagnostic.secondary(self.site(span), format!("{subject} {what}")),
            None => diagnostic,
        }
    }

    fn describe_keeper(self, keeper: Option<Holder>) -> String {
        match keeper {
            Some(Holder::Caller(local) | Holder::Local(local)) => {
                let name = self.body.locals[local].name;
                let name = name.map_or("a capture or argument".to_owned(), |it| format!("`{it}`"));
                format!("is stored in {name} here, where the caller can reach it")
            }
            Some(Holder::Foreign) => "is given to C here, which may keep it".to_owned(),
            _ => "is handed to a thread or a static here, so it never ends".to_owned(),
        }
    }

    /// Adds a note for each call that passes the loan on, those of the user's own functions first.
    pub(super) fn explain_calls(self, mut diagnostic: Diagnostic, hops: &[Hop]) -> Diagnostic {
        let mut calls: Vec<(Target, Flow)> = hops.iter().filter_map(|hop| hop.through).collect();
        calls.dedup();
        let in_std = |(target, _): &(Target, Flow)| match target {
            Target::Instance(it) if !matches!(it.kind(), InstanceKind::Virtual(_)) => {
                !it.def().is_some_and(|def| is_visible(self.db, def))
            }
            _ => false,
        };
        calls.retain(|(target, _)| !matches!(target, Target::Erasure(..)));
        if !calls.iter().all(in_std) {
            calls.retain(|call| !in_std(call));
        }
        for &(target, flow) in calls.iter().rev().take(MAX_CALLS_SHOWN).rev() {
            diagnostic = self.explain_call(diagnostic, target, flow);
        }
        diagnostic
    }

    fn explain_call(self, diagnostic: Diagnostic, target: Target, flow: Flow) -> Diagnostic {
        let (db, solution) = (self.db, &self.analysis.solution);
        let Some(index) = solution.targets.get_index_of(&target) else { return diagnostic };
        match (&solution.rules[index], target) {
            (Rule::Dispatch(dispatch), _) => {
                let mut candidates = dispatch.candidates.iter().zip(solution.inputs(index));
                let culprit = candidates.find_map(|(&(candidate, site), summary)| {
                    let flows = dispatch.translate(db, candidate, summary);
                    Some((candidate, site?, flows.into_iter().find(|it| it.0 == flow)?.1))
                });
                let Some((candidate, site, flow)) = culprit else { return diagnostic };
                let name = describe(db, candidate);
                let note = format!("the call may run `{name}`, because of this coercion");
                self.explain_call(diagnostic.note_at(site, note), Target::Instance(candidate), flow)
            }
            (_, Target::Instance(callee)) => self.explain_function(diagnostic, index, callee, flow),
            _ => diagnostic,
        }
    }

    fn explain_function(
        self,
        diagnostic: Diagnostic,
        index: usize,
        callee: Instance,
        flow: Flow,
    ) -> Diagnostic {
        let (db, solution) = (self.db, &self.analysis.solution);
        let hops = match solution.rules[index] {
            Rule::Body { .. } => body::explain(db, callee, &solution.inputs(index), flow),
            _ => Vec::new(),
        };
        if callee.is_shim() {
            let inner = hops.iter().rev().find_map(|hop| hop.through);
            return inner
                .into_iter()
                .fold(diagnostic, |it, (to, flow)| self.explain_call(it, to, flow));
        }
        let Some(def) = callee.def() else { return diagnostic };
        let name = if def.name().as_str().is_empty() {
            "the lambda"
        } else {
            &format!("`{}`", def.name())
        };
        let claim = format!("in {name}, {}", describe_flow(db, callee, flow));
        let passes = hops.iter().rfind(|hop| !hop.implied && hop.through.is_some());
        let line = if flow.to == Origin::STATIC { passes } else { last_written(&hops) };
        let name_site = riddle_hir::name_site(db, def);
        match (line, riddle_mono::body(db, callee)) {
            _ if !is_visible(db, def) => diagnostic.note(claim),
            (Some(hop), Some(body)) => diagnostic.note_at(body.mir.site(hop.span), claim),
            _ if contract_owner(db, def).is_some() => {
                diagnostic.note_at(name_site, format!("{claim}, says `#[flow]`"))
            }
            _ => {
                let help = "state what it really passes on with `#[flow(..)]`";
                diagnostic
                    .note_at(name_site, format!("{claim}, for all that can be seen"))
                    .help(format!("{name} is `extern` or uses `unsafe`; {help}"))
            }
        }
    }
}
