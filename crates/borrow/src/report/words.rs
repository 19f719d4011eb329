//! A summary in plain words, for messages, hover text and documentation.

use indexmap::{IndexMap, IndexSet};
use riddle_base::{Db, DefKind};
use riddle_mono::{Instance, signature};
use riddle_types::{TyKind, fn_sig};

use crate::body::Target;
use crate::program::Analysis;
use crate::signature::{RESULT, Signature, Slot, Supplies};
use crate::slots::Slots;
use crate::summary::{Flow, Origin};

struct Namer<'db> {
    slots: Slots<'db>,
    instance: Instance,
    signature: Signature,
}

impl<'db> Namer<'db> {
    fn new(db: &'db dyn Db, instance: Instance) -> Self {
        let mut slots = Slots::new(db, instance.env());
        Self { signature: Signature::new(&mut slots, signature(db, instance)), slots, instance }
    }

    fn parameter(&self, position: usize) -> Option<String> {
        let (db, def) = (self.slots.db, self.instance.def()?);
        let name = match def.kind() {
            DefKind::Function => riddle_hir::function(db, def).params.get(position - 1)?.name,
            _ => riddle_mir::mir(db, def)?.locals.values().nth(position)?.name,
        };
        name.map(|name| name.to_string())
    }

    /// The parameter or field that `slot` is in. `behind` words a slot behind the outer reference.
    fn name(&mut self, slot: Slot, behind: &str) -> String {
        let is_lambda = self.instance.def().is_some_and(|def| def.kind() == DefKind::Closure);
        let ty = self.signature.types[slot.position];
        let Some(name) = self.parameter(slot.position) else {
            return match slot.position - usize::from(is_lambda) {
                0 => "its environment".to_owned(),
                number => format!("argument {number}"),
            };
        };
        let path = self.slots.path_to(ty, slot.index);
        let is_behind = matches!(ty.kind(), TyKind::Ref(..)) && slot.index > 0 && path.is_empty();
        format!("{}`{name}{path}`", if is_behind { behind } else { "" })
    }

    /// The start of a sentence about what flows to `to`.
    fn lead(&mut self, to: Origin) -> String {
        match self.signature.slot(to) {
            Some(slot) if slot.position == RESULT => "the result borrows from".to_owned(),
            Some(slot) => format!("{} keeps a borrow from", self.name(slot, "")),
            None if to == Origin::STATIC => "a thread or a static keeps".to_owned(),
            None => "C may keep".to_owned(),
        }
    }

    fn source(&mut self, from: Origin) -> String {
        match self.signature.slot(from) {
            Some(slot) if slot.position != RESULT => self.name(slot, "the references in "),
            _ => "what is stored in the result".to_owned(),
        }
    }
}

fn all_of(names: IndexSet<String>) -> String {
    Vec::from_iter(names).join(" and ")
}

pub fn describe_flow(db: &dyn Db, instance: Instance, flow: Flow) -> String {
    let mut namer = Namer::new(db, instance);
    format!("{} {}", namer.lead(flow.to), namer.source(flow.from))
}

impl Analysis<'_> {
    /// The summary of `instance`, a clause for each place that borrows can reach, such as "the
    /// result borrows from `text`". It leaves out that a value of a type parameter is passed along.
    pub fn describe_summary(&self, db: &dyn Db, instance: Instance) -> Vec<String> {
        let index = self.solution.targets.get_index_of(&Target::Instance(instance));
        let mut flows =
            index.iter().flat_map(|&index| self.solution.summaries[index].flows()).peekable();
        if flows.peek().is_none() {
            return Vec::new();
        }
        let mut namer = Namer::new(db, instance);
        let supplies = match instance.def().filter(|def| def.kind() == DefKind::Function) {
            Some(def) if !instance.is_concrete() => {
                namer.signature.supplied(&mut namer.slots, fn_sig(db, def), instance.args())
            }
            _ => Supplies::default(),
        };
        let mut clauses: IndexMap<String, IndexSet<String>> = IndexMap::new();
        for flow in flows {
            let Some(from) = namer.signature.slot(flow.from) else { continue };
            let passed_along =
                supplies.of(from).is_some() && namer.signature.slot(flow.to).is_some();
            if from.position != RESULT && !passed_along {
                clauses.entry(namer.lead(flow.to)).or_default().insert(namer.source(flow.from));
            }
        }
        clauses.into_iter().map(|(lead, sources)| format!("{lead} {}", all_of(sources))).collect()
    }

    /// A clause that names what `instance` promotes, if it promotes anything.
    pub fn describe_promotions(&self, db: &dyn Db, instance: Instance) -> Option<String> {
        let promotions = Some(self.promotions(instance)).filter(|found| !found.is_empty())?;
        let body = riddle_mono::body(db, instance)?.mir;
        let names = promotions.iter().map(|promotion| match body.locals[promotion.local].name {
            Some(name) => format!("`{name}`"),
            None => "a temporary value".to_owned(),
        });
        Some(format!("promotes {} to the heap", all_of(names.collect())))
    }
}
