//! The analysis of one instance, given the summaries of what it calls.

mod accesses;
mod callees;
mod check;
mod finding;
mod flows;
mod graph;
mod liveness;
mod origins;
mod overlap;
mod points;
mod trace;

use riddle_base::{Db, Task, query};
use riddle_hir::{LangItem, find_lang_item};
use riddle_mono::Instance;

use crate::contract::implemented_method;
use crate::signature::RESULT;
use crate::summary::{Flow, Origin, Summary};
pub use callees::{Target, callees, reified};
pub use finding::{Breach, Conflict, Escape, Holder, Hop, LaterUse, Touch, Verdict};
use flows::Flows;

/// The summary of each of [`callees`].
pub type Summaries = Vec<Summary>;

#[query(copy)]
pub fn infer_summary(db: &dyn Db, instance: Instance, summaries: Summaries) -> Summary {
    let _task = Task::start(instance.def());
    Flows::new(db, instance, &summaries).map_or_else(Summary::default, |flows| flows.summary())
}

/// The summary, and what the body does wrong or lets escape.
#[query]
pub fn verdict(db: &dyn Db, instance: Instance, summaries: Summaries) -> Verdict {
    let _task = Task::start(instance.def());
    let Some(mut flows) = Flows::new(db, instance, &summaries) else { return Verdict::default() };
    let mut verdict = Verdict { summary: flows.summary(), ..Verdict::default() };
    verdict.breaches = breaches(&flows, verdict.summary);
    check::check_loans(&mut flows, &mut verdict);
    verdict
}

/// The steps by which `flow`, of the summary of `instance`, happens in its body.
pub fn explain(db: &dyn Db, instance: Instance, summaries: &[Summary], flow: Flow) -> Vec<Hop> {
    Flows::new(db, instance, summaries).map_or(Vec::new(), |flows| flows.hops_between(flow))
}

/// The flows that the body has and that its kind of function may not have.
fn breaches(flows: &Flows<'_>, summary: Summary) -> Vec<(Breach, Vec<Hop>)> {
    let promised = flows.contract.map(|_| summary);
    let mut found = Vec::new();
    if let Some(promised) = promised {
        let exceeds = |flow: &Flow| flow.to != Origin::FOREIGN && !promised.covers(*flow);
        let is_result = |origin| flows.signature.at(RESULT).iter().any(|it| it.origin == origin);
        let excess = flows.traced().filter(exceeds).min_by_key(|flow| is_result(flow.from));
        let kind = |flow: Flow| match is_result(flow.from) {
            true => Breach::SharedResult,
            false => Breach::Contract,
        };
        found.extend(excess.map(|flow| (kind(flow), flow)));
    } else if is_destructor(flows.slots.db, flows.instance) {
        let keeps_self =
            |flow: &Flow| flow.from == Origin::of_slot(0) && flow.to != Origin::FOREIGN;
        found.extend(flows.traced().find(keeps_self).map(|flow| (Breach::Destructor, flow)));
    }
    let allowed = |to| promised.is_some_and(|promised| promised.flows().any(|flow| flow.to == to));
    let kept = flows.kept_forgeries().find(|flow| !allowed(flow.to));
    found.extend(kept.map(|flow| (Breach::Lent, flow)));
    found.into_iter().map(|(breach, flow)| (breach, flows.hops_between(flow))).collect()
}

fn is_destructor(db: &dyn Db, instance: Instance) -> bool {
    let drop = instance.def().filter(|def| def.name() == riddle_base::sym!("drop"));
    let method = drop.and_then(|def| implemented_method(db, def));
    method.is_some_and(|method| method.parent() == find_lang_item(db, LangItem::Drop))
}
