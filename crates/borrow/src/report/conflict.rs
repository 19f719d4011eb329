//! Words an access against a live loan, and a flow that a function may not have.

use riddle_diagnostics::Diagnostic;
use riddle_hir::attrs;
use riddle_mir::{BorrowKind, LocalKind};

use super::Subject;
use super::chain::last_written;
use crate::body::{Breach, Conflict, Holder, Hop, Touch};
use crate::contract::contract_owner;

pub fn conflict(subject: Subject<'_>, conflict: &Conflict) -> Diagnostic {
    let (name, borrowed) = (subject.name(conflict.place), subject.name(conflict.borrowed));
    let shared = conflict.borrow_kind == BorrowKind::Shared;
    let mutably = if shared { "" } else { " mutably" };
    let (code, verb, label) = match conflict.touch {
        Touch::Read | Touch::Inspect => (301, "read", "read here"),
        Touch::Share => (301, "borrow", "borrowed here"),
        Touch::Reserve | Touch::Activate(_) | Touch::BorrowMutably => {
            (if shared { 300 } else { 302 }, "mutably borrow", "borrowed mutably here")
        }
        Touch::Write | Touch::Replace => (303, "assign to", "assigned here"),
        Touch::Move => (304, "move", "moved here"),
        Touch::Drop | Touch::EndStorage => (306, "drop", "its destructor runs here"),
    };
    let holder = if borrowed == name { "it" } else { &borrowed };
    let mut diagnostic = Diagnostic::error(
        code,
        format!("cannot {verb} {name} while {holder} is borrowed{mutably}"),
    );
    let (at, borrow_at) = (subject.site(conflict.span), subject.site(conflict.borrow_span));
    let how = if subject.is_capture(conflict.borrow_span) {
        "the lambda borrows"
    } else {
        "this borrows"
    };
    let round = if conflict.in_earlier_round { ", in an earlier round of the loop" } else { "" };
    let borrow_label = format!("{how} {borrowed}{mutably}{round}");
    diagnostic = match code {
        306 => diagnostic.primary(borrow_at, borrow_label).secondary(at, label),
        _ => diagnostic.primary(at, label).secondary(borrow_at, borrow_label),
    };
    diagnostic =
        subject.label_keeper(diagnostic, "that borrow", &conflict.hops, conflict.later_use);
    subject.explain_calls(diagnostic, &conflict.hops).help(advice(subject, conflict, &name))
}

fn advice(subject: Subject<'_>, conflict: &Conflict, name: &str) -> String {
    let is_temporary = |local| subject.body.locals[local].kind == LocalKind::Temporary;
    let in_same_call = conflict.later_use.is_some_and(|later| {
        is_temporary(later.local) && later.span.contains(conflict.span.to(conflict.borrow_span))
    });
    match (conflict.hops.last().map(|hop| hop.to), conflict.later_use) {
        _ if conflict.touch == Touch::Drop => {
            format!(
                "the destructor of {name} can see the borrowed data, so move the reference out first"
            )
        }
        (Some(Holder::Static), _) => {
            "give the other side a value of its own, or change it through a `Mutex` or an atomic"
                .into()
        }
        (_, Some(later)) if later.is_drop => {
            let owner = subject.name(later.local.into());
            format!(
                "end the borrow first, by passing {owner} to `drop` or giving it a block of its own"
            )
        }
        _ if conflict.in_earlier_round => {
            format!(
                "declare {name} inside the loop, so that each round has its own, or keep a copy"
            )
        }
        _ if in_same_call => "work out one of the two beforehand, in a `let` of its own".into(),
        _ if conflict.touch == Touch::Move => {
            format!("move a clone of {name}, or finish with the borrow before the move")
        }
        _ => "finish with the borrow first, or keep a copy or a clone in place of the reference"
            .into(),
    }
}

pub fn breach(subject: Subject<'_>, breach: Breach, hops: &[Hop]) -> Diagnostic {
    let def = subject.body.def;
    let at = subject.site(last_written(hops).map_or(subject.body.span, |hop| hop.span));
    let diagnostic = match breach {
        Breach::Contract => {
            let message =
                format!("`{}` passes on a reference that its `#[flow]` does not allow", def.name());
            let error =
                Diagnostic::error(311, message).primary(at, "the reference is passed on here");
            show_contract(subject, error)
                .help("add the flow to the contract, or keep an owned copy")
        }
        Breach::SharedResult => {
            let message =
                format!("`{}` returns an alias that its `#[flow]` does not mention", def.name());
            let error = Diagnostic::error(311, message)
                .primary(at, "a reference that a caller stores in the result also arrives here");
            show_contract(subject, error)
                .help("state where the result comes from, or remove the contract")
        }
        Breach::Destructor => {
            Diagnostic::error(311, "a destructor cannot keep a reference to `self`")
                .primary(at, "kept here, though the value is about to end")
                .help("keep an owned copy, or take the field out with `std::mem::take`")
        }
        Breach::Lent => {
            Diagnostic::error(311, "a reference made by `unsafe` code is kept by a callback")
                .primary(at, "the reference is only lent here")
                .help("if it does stay valid, state where it may go with `#[flow(..)]`")
        }
    };
    subject.explain_calls(diagnostic, hops)
}

fn show_contract(subject: Subject<'_>, error: Diagnostic) -> Diagnostic {
    let owner = contract_owner(subject.db, subject.body.def).unwrap_or(subject.body.def);
    let contract = attrs(subject.db, owner).flow.as_ref().map(|it| it.span.within(owner));
    contract.into_iter().fold(error, |it, at| it.note_at(at, "this is the contract"))
}
