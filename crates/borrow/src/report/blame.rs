//! Moves a fault of one instance of generic code to the user's calls that lead to it.

use std::collections::VecDeque;

use riddle_base::Site;
use riddle_base::graph::Buckets;
use riddle_diagnostics::{Code, Diagnostic};
use riddle_mono::{Instance, describe, identity, successors};
use rustc_hash::FxHashMap;

use super::Subject;
use super::chain::is_visible;

/// Of the calls in between, this many are shown.
const MAX_LINKS_SHOWN: usize = 3;

/// The instance graph turned round, once that is needed.
#[derive(Default)]
pub struct Callers(Option<Buckets<usize>>);

impl Callers {
    /// `inner` is how the fault would read if it were in the user's own code.
    pub fn blame(&mut self, faulty: Subject<'_>, code: u16, inner: &Diagnostic) -> Vec<Diagnostic> {
        let (db, analysis) = (faulty.db, faulty.analysis);
        let graph = &analysis.graph;
        let callers = self.0.get_or_insert_with(|| {
            let calls = (0..graph.edges.len()).flat_map(|caller| {
                graph.edges[caller].iter().map(move |&it| (it as usize, caller))
            });
            Buckets::new(graph.instances.len(), calls)
        });
        // A call that a generic definition makes whatever its arguments is blamed there, once.
        let blamed_in_definition = |caller: usize, callee: usize| {
            let def = graph.instances[caller].def().filter(|_| !graph.instances[caller].is_shim());
            let root = def.and_then(|def| graph.instances.get_index_of(&identity(db, def)));
            root.is_some_and(|root| root < analysis.root_count && callers[callee].contains(&root))
        };
        let mut toward_fault = FxHashMap::from_iter([(faulty.index, None)]);
        let (mut pending, mut found) = (VecDeque::from([faulty.index]), Vec::new());
        while let Some(callee) = pending.pop_front() {
            for &caller in &callers[callee] {
                if caller < analysis.root_count {
                    let rest = std::iter::successors(Some(callee), |index| toward_fault[index]);
                    let chain: Vec<usize> = [caller].into_iter().chain(rest).collect();
                    found.extend(at_call(faulty, &chain, code, inner));
                } else if !toward_fault.contains_key(&caller)
                    && !blamed_in_definition(caller, callee)
                {
                    toward_fault.insert(caller, Some(callee));
                    pending.push_back(caller);
                }
            }
        }
        found
    }
}

/// `chain` runs from the user's function to the faulty instance.
fn at_call(
    faulty: Subject<'_>,
    chain: &[usize],
    code: u16,
    inner: &Diagnostic,
) -> Option<Diagnostic> {
    let (db, instances) = (faulty.db, &faulty.analysis.graph.instances);
    let link = |pair: &[usize]| -> Option<(Site, Instance)> {
        let caller =
            Subject::new(db, faulty.analysis, pair[0]).filter(|it| !it.instance.is_shim())?;
        let (_, span) =
            successors(db, caller.instance).into_iter().find(|it| it.0 == instances[pair[1]])?;
        Some((caller.site(span), instances[pair[1]]))
    };
    let mut links = chain.windows(2).filter_map(link);
    let (site, first) = links.next()?;
    let (callee, culprit) = (describe(db, first), describe(db, faulty.instance));
    let message = match code {
        311 => format!("this use of `{callee}` keeps a reference that is only lent"),
        _ => format!("in `{culprit}`: {}", inner.message),
    };
    let mut diagnostic =
        Diagnostic { code: Some(Code(code)), ..Diagnostic::new(inner.severity, message) }
            .primary(site, "with the types that this call gives it");
    for (site, callee) in links.filter(|(site, _)| is_visible(db, site.owner)).take(MAX_LINKS_SHOWN)
    {
        diagnostic = diagnostic.note_at(site, format!("which leads to `{}`", describe(db, callee)));
    }
    if code == 311 {
        diagnostic = diagnostic.note(format!("in `{culprit}`: {}", inner.message));
    }
    if faulty.instance.def().is_some_and(|def| is_visible(db, def)) {
        diagnostic.secondary.extend(inner.primary.iter().chain(&inner.secondary).cloned());
    }
    let advice = |note: &&riddle_diagnostics::Note| code != 311 || note.at.is_some();
    diagnostic.notes.extend(inner.notes.iter().filter(advice).cloned());
    Some(match code {
        311 => {
            diagnostic.help("keep an owned copy instead, or finish with each item before the next")
        }
        _ => diagnostic,
    })
}
