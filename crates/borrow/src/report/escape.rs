//! Words a promotion, and the reasons why one cannot happen.

use riddle_diagnostics::{Code, Diagnostic, Severity};
use riddle_hir::{LintLevel, lint_level, name_site};
use riddle_mir::{Local, LocalKind};
use riddle_mono::{InstanceKind, signature};
use riddle_types::{Ty, drop_impl};

use super::chain::{is_visible, last_written};
use super::{Reporter, Subject};
use crate::body::{Escape, Holder, Verdict};
use crate::program::{Fate, Obstacle};

const LINT: &str = "heap_promotion";

impl Reporter<'_> {
    /// `general` is the verdict on the definition that `subject` is an instance of.
    pub(super) fn report_escape(
        &mut self,
        subject: Subject<'_>,
        escape: &Escape,
        general: Option<&Verdict>,
    ) {
        let def = subject.instance.def().filter(|_| !subject.instance.is_shim());
        let is_own = def.is_some_and(|def| self.definitions.contains_key(&def));
        let has_source = def.is_some_and(|def| is_visible(subject.db, def));
        match subject.analysis.fate(subject.db, subject.instance, escape) {
            Fate::Stays => {}
            Fate::Promoted if is_own || has_source => self.report_promotion(subject, escape),
            Fate::Promoted if !self.explain_escapes => {}
            Fate::Promoted => {
                self.say_at_calls(subject, 200, &promotion(subject, escape, Severity::Note))
            }
            Fate::NoCollector if has_source => self.say(no_collector(subject, escape)),
            Fate::NoCollector => self.say_at_calls(subject, 310, &no_collector(subject, escape)),
            Fate::AtCompileTime => self.say(at_compile_time(subject, escape)),
            Fate::NotCollectable(obstacle) => {
                let error = not_collectable(subject, escape, &obstacle);
                let same = general.and_then(|it| {
                    it.escapes.iter().find(|it| it.borrow_span == escape.borrow_span)
                });
                let root = || riddle_mono::identity(subject.db, subject.body.def);
                let fate = same.map(|same| subject.analysis.fate(subject.db, root(), same));
                if subject.instance.args().is_empty()
                    || matches!(fate, Some(Fate::NotCollectable(_)))
                {
                    self.say(error);
                } else {
                    self.say_at_calls(subject, 306, &error);
                }
            }
        }
    }

    fn report_promotion(&mut self, subject: Subject<'_>, escape: &Escape) {
        let site = subject.site(subject.body.locals[escape.owner.local].span);
        let severity = match lint_level(subject.db, site, LINT) {
            Some(LintLevel::Deny) => Severity::Error,
            Some(LintLevel::Warn) => Severity::Warning,
            _ if self.explain_escapes => Severity::Note,
            _ => return,
        };
        self.say(promotion(subject, escape, severity));
    }
}

fn owner_name(subject: Subject<'_>, escape: &Escape) -> String {
    match subject.body.locals[escape.owner.local].kind {
        LocalKind::Temporary => "a temporary value".to_owned(),
        _ => subject.name(escape.owner),
    }
}

fn promotion(subject: Subject<'_>, escape: &Escape, severity: Severity) -> Diagnostic {
    let declared = subject.site(subject.body.locals[escape.owner.local].span);
    let message = format!("{} is promoted to the heap", owner_name(subject, escape));
    let mut note = Diagnostic { code: Some(Code(200)), ..Diagnostic::new(severity, message) }
        .primary(declared, "a reference to this outlives its scope");
    if !escape.borrow_span.contains(declared.span) {
        note = note.secondary(subject.site(escape.borrow_span), "borrowed here");
    }
    note = subject.label_keeper(note, "the reference", &escape.hops, escape.later_use);
    note = subject.explain_calls(note, &escape.hops);
    match severity {
        Severity::Note => note,
        _ => note.help(way_out(subject, escape)),
    }
}

fn is_returned(escape: &Escape) -> bool {
    let keeper = escape.later_use.map(|later| Holder::Local(later.local));
    let keeper = keeper.or(escape.hops.last().map(|hop| hop.to));
    matches!(keeper, Some(Holder::Local(Local::RESULT) | Holder::Caller(Local::RESULT)))
}

fn way_out(subject: Subject<'_>, escape: &Escape) -> &'static str {
    match escape.hops.last().map(|hop| hop.to) {
        _ if subject.is_capture(escape.borrow_span) => {
            "write `move` before the lambda, and give it a clone or an `Arc` if others need the value"
        }
        _ if is_returned(escape) => "return the value itself",
        Some(Holder::Static) => {
            "hand over the value itself, share it in an `Arc`, or use `thread::scope`"
        }
        Some(Holder::Caller(_)) => "store the value itself, or let the caller own it",
        Some(Holder::Foreign) => {
            "if C does not keep the pointer, say so with `#[flow()]` on the import"
        }
        _ => "declare the value in an outer scope, or keep the value itself",
    }
}

/// An error at the expression that returns the reference, or else at the borrow.
fn outlives(subject: Subject<'_>, escape: &Escape, code: u16, reason: &str) -> Diagnostic {
    let owner = owner_name(subject, escape);
    let error = Diagnostic::error(code, format!("a reference outlives {owner}, {reason}"));
    let borrowed = subject.site(escape.borrow_span);
    let error = match last_written(&escape.hops).map(|hop| hop.span).filter(|_| is_returned(escape))
    {
        Some(span) if span.contains(escape.borrow_span) => {
            error.primary(borrowed, "this borrow is returned")
        }
        Some(span) => error
            .primary(subject.site(span), "the reference is returned here")
            .secondary(borrowed, "borrowed here"),
        None if is_returned(escape) => error.primary(borrowed, "this borrow is returned"),
        None => {
            let error = error.primary(borrowed, "borrowed here");
            let ends = escape.end.map(|end| subject.site(end.last_token()));
            let error =
                ends.into_iter().fold(error, |it, at| it.secondary(at, "the value ends here"));
            subject.label_keeper(error, "the reference", &escape.hops, escape.later_use)
        }
    };
    subject.explain_calls(error, &escape.hops)
}

fn no_collector(subject: Subject<'_>, escape: &Escape) -> Diagnostic {
    outlives(subject, escape, 310, "and there is no collector to keep it")
        .help(way_out(subject, escape))
}

fn at_compile_time(subject: Subject<'_>, escape: &Escape) -> Diagnostic {
    let help = match subject.instance.is_constant() {
        true => "give the value a `const` of its own",
        false => "return the value itself, or take `const` off the function",
    };
    outlives(subject, escape, 310, "and there is no collector at compile time").help(help)
}

fn not_collectable(subject: Subject<'_>, escape: &Escape, obstacle: &Obstacle) -> Diagnostic {
    let Obstacle { ty, fields, erased_at } = obstacle;
    let mut error = outlives(subject, escape, 306, "which cannot be promoted to the heap");
    let place = fields.first().map_or(String::new(), |field| format!(", in the field `{field}`,"));
    let reason = format!("`{ty}`{place} has a destructor, and the collector runs none");
    let destructor = ty.as_adt().and_then(|(def, _)| drop_impl(subject.db, def));
    error = match destructor.filter(|&def| is_visible(subject.db, def)) {
        Some(def) => error.note_at(name_site(subject.db, def), reason),
        None => error.note(reason),
    };
    if let Some(site) = erased_at {
        error = error.note_at(*site, "it becomes a `dyn` here");
    }
    error.help(way_out(subject, escape))
}

/// A `&str` from C is copied to the collected heap, so with no collector each such call is an error.
pub fn strings_from_c(subject: Subject<'_>) -> Vec<Diagnostic> {
    let links = riddle_mono::body(subject.db, subject.instance).map(|body| body.links);
    let uses = links.into_iter().flat_map(|links| links.instances());
    let copies = uses.filter(|&(callee, _)| {
        matches!(callee.kind(), InstanceKind::Import(_))
            && !callee.is_constant()
            && !subject.instance.is_shim()
            && signature(subject.db, callee).result() == Ty::str_ref()
    });
    let error = |(_, span)| {
        Diagnostic::error(
            310,
            "a string from C needs the collected heap, and there is no collector",
        )
        .primary(subject.site(span), "this returns a `&str`")
        .help("declare the result as `*const u8`, and copy it with `std::ffi::CStr`")
    };
    copies.map(error).collect()
}
