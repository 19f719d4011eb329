//! Turns findings into diagnostics, each at the place where the user can act on it.
//!
//! What holds for every instance of a definition is reported in the definition. What only some
//! instances have is reported at the user's call that leads to them.

mod blame;
mod chain;
mod conflict;
mod escape;
mod words;

use riddle_base::{Db, DefId, Site, Span};
use riddle_diagnostics::Diagnostic;
use riddle_mir::{Body, Place};
use riddle_mono::Instance;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::Verdict;
use crate::program::Analysis;

/// One instance whose findings are being worded.
#[derive(Clone, Copy)]
struct Subject<'a> {
    db: &'a dyn Db,
    analysis: &'a Analysis<'a>,
    index: usize,
    instance: Instance,
    body: &'a Body,
}

impl<'a> Subject<'a> {
    fn new(db: &'a dyn Db, analysis: &'a Analysis<'a>, index: usize) -> Option<Self> {
        let instance = *analysis.graph.instances.get_index(index)?;
        Some(Self { db, analysis, index, instance, body: riddle_mono::body(db, instance)?.mir })
    }

    fn is_root(self) -> bool {
        self.index < self.analysis.root_count
    }

    fn site(self, span: Span) -> Site {
        self.body.site(span)
    }

    /// Whether the borrow at `span` is made for a lambda.
    fn is_capture(self, span: Span) -> bool {
        self.body.closures.iter().any(|closure| closure.span.contains(span))
    }

    /// `place` as the user wrote it, in backticks.
    fn name(self, place: Place) -> String {
        let written = self.body.describe(self.db, place);
        written.map_or_else(|| "this value".to_owned(), |name| format!("`{name}`"))
    }
}

struct Reporter<'a> {
    explain_escapes: bool,
    /// The definitions of the packages that are being checked, with any findings of their own.
    definitions: FxHashMap<DefId, Option<&'a Verdict>>,
    callers: blame::Callers,
    said: FxHashSet<(Option<riddle_diagnostics::Code>, Option<riddle_diagnostics::Location>)>,
    diagnostics: Vec<Diagnostic>,
}

impl Analysis<'_> {
    /// Every error, and with `explain_escapes` a note for each promoted value.
    pub fn diagnostics(&self, db: &dyn Db, explain_escapes: bool) -> Vec<Diagnostic> {
        let roots = self.graph.instances.iter().take(self.root_count);
        let mut definitions: FxHashMap<_, _> =
            roots.filter_map(|root| Some((root.def()?, None))).collect();
        for &(index, verdict) in self.verdicts.iter().filter(|(index, _)| *index < self.root_count)
        {
            definitions.extend(self.graph.instances[index].def().map(|def| (def, Some(verdict))));
        }
        let mut reporter = Reporter {
            explain_escapes,
            definitions,
            callers: blame::Callers::default(),
            said: FxHashSet::default(),
            diagnostics: self.graph.diagnostics.clone(),
        };
        for &(index, verdict) in &self.verdicts {
            if let Some(subject) = Subject::new(db, self, index) {
                reporter.report(subject, verdict);
            }
        }
        if !self.options.gc {
            let subjects =
                (0..self.graph.instances.len()).filter_map(|it| Subject::new(db, self, it));
            subjects.flat_map(escape::strings_from_c).for_each(|error| reporter.say(error));
        }
        reporter.diagnostics
    }
}

impl Reporter<'_> {
    fn report(&mut self, subject: Subject<'_>, verdict: &Verdict) {
        let in_definition = subject.is_root() || subject.instance.args().is_empty();
        let general = subject.instance.def().and_then(|def| *self.definitions.get(&def)?);
        let known: FxHashSet<Span> =
            general.iter().flat_map(|general| &general.conflicts).map(|it| it.span).collect();
        let conflicts =
            verdict.conflicts.iter().filter(|it| in_definition || !known.contains(&it.span));
        let breaches_known = general.is_some_and(|general| !general.breaches.is_empty());
        let breaches = verdict.breaches.iter().filter(|_| in_definition || !breaches_known);
        let errors = (conflicts.map(|it| conflict::conflict(subject, it)))
            .chain(breaches.map(|(breach, hops)| conflict::breach(subject, *breach, hops)));
        for error in errors {
            if in_definition {
                self.say(error);
            } else {
                return self.say_at_calls(subject, 311, &error);
            }
        }
        verdict.escapes.iter().for_each(|it| self.report_escape(subject, it, general));
    }

    fn say(&mut self, diagnostic: Diagnostic) {
        if self.said.insert((diagnostic.code, diagnostic.primary.as_ref().map(|label| label.at))) {
            self.diagnostics.push(diagnostic);
        }
    }

    fn say_at_calls(&mut self, subject: Subject<'_>, code: u16, inner: &Diagnostic) {
        let mut blamed = self.callers.blame(subject, code, inner);
        // In a partial analysis the callers may all be settled, and the fault must not go unseen.
        blamed.extend(blamed.is_empty().then(|| inner.clone()));
        for diagnostic in blamed {
            self.say(diagnostic);
        }
    }
}
