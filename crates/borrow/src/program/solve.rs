//! Finds every summary: callees first, and each cycle from empty until nothing grows.

use std::collections::VecDeque;

use indexmap::IndexSet;
use riddle_base::graph::{Buckets, components};
use riddle_base::{Db, par_map, query};
use riddle_mono::{Instance, InstanceKind, signature};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Coercions, Dispatch, is_checked};
use crate::body::{self, Target, callees};
use crate::contract;
use crate::signature::Signature;
use crate::slots::Slots;
use crate::summary::Summary;

/// How the summary of a target comes about.
pub enum Rule {
    /// It needs no other summary.
    Fixed(Summary),
    /// From the body. If its loans are checked too, one query does both.
    Body {
        instance: Instance,
        checked: bool,
    },
    Dispatch(Dispatch),
}

/// The instances of the program come first, at the positions that they were given in.
pub struct Solution {
    pub targets: IndexSet<Target, FxBuildHasher>,
    pub rules: Vec<Rule>,
    pub summaries: Vec<Summary>,
    /// For a body its [`callees`], and for a dispatch its candidates.
    needs: Buckets<usize>,
}

/// The summary of `instance`, if it does not take a look at the body.
#[query(copy)]
fn fixed_summary(db: &dyn Db, instance: Instance) -> Option<Summary> {
    if riddle_mono::body(db, instance).is_none() && !is_declared(instance) {
        return Some(Summary::default());
    }
    let mut slots = Slots::new(db, instance.env());
    let signature = Signature::new(&mut slots, signature(db, instance));
    if !signature.slots.iter().any(|slot| slot.is_input()) {
        return Some(Summary::default());
    }
    if !contract::open_slots(db, instance, &signature).is_empty() {
        return None;
    }
    let declared = contract::declared(&mut slots, instance, &signature);
    declared.or(is_declared(instance).then(Summary::default))
}

fn is_declared(instance: Instance) -> bool {
    matches!(instance.kind(), InstanceKind::Import(_) | InstanceKind::Intrinsic(_))
}

impl Solution {
    pub fn solve(
        db: &dyn Db,
        targets: IndexSet<Target, FxBuildHasher>,
        root_count: usize,
        coercions: &Coercions,
        settled: &(dyn Fn(Instance) -> Option<Summary> + Sync),
    ) -> Self {
        let mut solution =
            Self { targets, rules: Vec::new(), summaries: Vec::new(), needs: Buckets::default() };
        while solution.rules.len() < solution.targets.len() {
            let wave: Vec<usize> = (solution.rules.len()..solution.targets.len()).collect();
            let targets = &solution.targets;
            let found = par_map(db, &wave, |db, &index| {
                if let Target::Instance(instance) = targets[index]
                    && let Some(summary) = settled(instance).filter(|_| index >= root_count)
                {
                    return (Rule::Fixed(summary), Vec::new());
                }
                let (rule, needs) = rule_of(db, targets[index], index < root_count, coercions);
                let known = |target| targets.get_index_of(&target).ok_or(target);
                (rule, needs.into_iter().map(known).collect::<Vec<_>>())
            });
            for (rule, needs) in found {
                let mut add = |target| solution.targets.insert_full(target).0;
                solution.needs.push(needs.into_iter().map(|need| need.unwrap_or_else(&mut add)));
                solution.summaries.push(if let Rule::Fixed(it) = rule {
                    it
                } else {
                    Summary::default()
                });
                solution.rules.push(rule);
            }
        }
        solution.run(db);
        solution
    }

    /// The summaries that the target at `index` needs.
    pub fn inputs(&self, index: usize) -> Vec<Summary> {
        self.needs[index].iter().map(|&need| self.summaries[need]).collect()
    }

    /// The targets that must be solved before the one at `index`.
    fn waits_for(&self, index: usize) -> impl Iterator<Item = usize> {
        let is_open = |&index: &usize| !matches!(self.rules[index], Rule::Fixed(_));
        self.needs[index].iter().copied().filter(move |need| is_open(&index) && is_open(need))
    }

    /// Solves together all the cycles that wait only for finished ones.
    fn run(&mut self, db: &dyn Db) {
        let open =
            (0..self.rules.len()).filter(|&index| !matches!(self.rules[index], Rule::Fixed(_)));
        let cycles = components(self.rules.len(), open, |index| self.waits_for(index));
        let mut levels = vec![0; self.rules.len()];
        let mut waves: Vec<Vec<&[usize]>> = Vec::new();
        for cycle in cycles.iter() {
            let needs = cycle.iter().flat_map(|&member| self.waits_for(member));
            let level = needs.map(|need| levels[need]).max().unwrap_or(0);
            cycle.iter().for_each(|&member| levels[member] = level + 1);
            waves.resize_with(waves.len().max(level + 1), Vec::new);
            waves[level].push(cycle);
        }
        for wave in waves {
            let solved = par_map(db, &wave, |db, cycle| self.solve_cycle(db, cycle));
            for (&member, summary) in wave.into_iter().flatten().zip(solved.into_iter().flatten()) {
                self.summaries[member] = summary;
            }
        }
    }

    fn solve_cycle(&self, db: &dyn Db, members: &[usize]) -> Vec<Summary> {
        if let &[only] = members
            && !self.needs[only].contains(&only)
        {
            return vec![self.apply_rule(db, only, self.inputs(only), true)];
        }
        let positions: FxHashMap<usize, usize> = members.iter().copied().zip(0..).collect();
        let calls = members.iter().enumerate().flat_map(|(caller, &member)| {
            let callees = self.needs[member].iter().filter_map(|need| positions.get(need));
            callees.map(move |&callee| (callee, caller))
        });
        let callers = Buckets::new(members.len(), calls);
        let mut summaries = vec![Summary::default(); members.len()];
        let mut queue: VecDeque<usize> = (0..members.len()).rev().collect();
        let mut queued = vec![true; members.len()];
        while let Some(next) = queue.pop_front() {
            queued[next] = false;
            let current =
                |need| positions.get(need).map_or(self.summaries[*need], |&at| summaries[at]);
            let inputs = self.needs[members[next]].iter().map(current).collect();
            let summary = self.apply_rule(db, members[next], inputs, false);
            if std::mem::replace(&mut summaries[next], summary) != summary {
                let stale = callers[next].iter();
                queue
                    .extend(stale.filter(|&&caller| !std::mem::replace(&mut queued[caller], true)));
            }
        }
        summaries
    }

    fn apply_rule(
        &self,
        db: &dyn Db,
        index: usize,
        inputs: Vec<Summary>,
        is_final: bool,
    ) -> Summary {
        match self.rules[index] {
            Rule::Fixed(summary) => summary,
            Rule::Body { instance, checked } if checked && is_final => {
                body::verdict(db, instance, inputs).summary
            }
            Rule::Body { instance, .. } => body::infer_summary(db, instance, inputs),
            Rule::Dispatch(ref dispatch) => dispatch.summary(db, &inputs),
        }
    }
}

/// Runs the queries that [`rule_of`] will ask.
pub fn look_ahead(db: &dyn Db, instance: Instance, is_root: bool) {
    if riddle_mono::body(db, instance).is_some()
        && (fixed_summary(db, instance).is_none() || is_checked(db, instance, is_root))
    {
        callees(db, instance);
    }
}

fn rule_of(
    db: &dyn Db,
    target: Target,
    is_root: bool,
    coercions: &Coercions,
) -> (Rule, Vec<Target>) {
    match (Dispatch::of(db, target, coercions), target) {
        (Some(dispatch), _) => {
            let needs = dispatch.candidates.iter().map(|&(it, _)| Target::Instance(it)).collect();
            (Rule::Dispatch(dispatch), needs)
        }
        (None, Target::Instance(instance)) => {
            let checked = is_checked(db, instance, is_root);
            let fixed = fixed_summary(db, instance);
            let needs = (checked || fixed.is_none()).then(|| &callees(db, instance).0);
            let rule = fixed.map_or(Rule::Body { instance, checked }, Rule::Fixed);
            (rule, needs.into_iter().flatten().copied().collect())
        }
        (None, _) => unreachable!("every target but an instance is dispatched"),
    }
}
