//! What a name is: its declaration, its documentation and what the compiler inferred about it.

use riddle_base::{DefId, DefKind, TextRange};
use riddle_hir as hir;

use crate::Document;
use crate::describe::{declaration, docs, header};
use crate::hints::{cause_of, promotions};
use crate::occurrences::Target;

/// Markdown about the name at `offset`, or about the type of the expression there.
pub fn hover(document: Document<'_>, offset: u32) -> Option<(TextRange, String)> {
    let db = document.db;
    let Some(found) = document.occurrence_at(offset) else {
        return expression_type(document, offset);
    };
    let code = format!(
        "```riddle\n{}{}\n```",
        context(document, found.target),
        declaration(db, found.target)
    );
    let inferred = match found.target {
        Target::Def(def) if def.kind() == DefKind::Function && hir::has_body(db, def) => {
            summary(document, def)
        }
        Target::Local(owner, _) => promotion(document, owner, found.target),
        _ => None,
    };
    let sections = [code, inferred.unwrap_or_default(), docs(db, found.target)];
    Some((
        found.range,
        sections
            .into_iter()
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join("\n\n---\n\n"),
    ))
}

/// A line that says what holds the target.
fn context(document: Document<'_>, target: Target) -> String {
    let parent = match target {
        Target::Def(def) => def.parent(),
        Target::Field(variant, _) => Some(variant),
        _ => None,
    };
    parent.map_or_else(String::new, |parent| match parent.kind() {
        DefKind::Impl if hir::attrs(document.db, parent).has(hir::AttrFlags::DERIVED) => {
            String::new()
        }
        DefKind::Impl | DefKind::Trait => format!("{}\n", header(document.db, parent)),
        _ => {
            let names =
                parent.ancestors().map(|def| def.name().as_str()).filter(|name| !name.is_empty());
            let mut names: Vec<_> = names.collect();
            names.reverse();
            format!("{}\n", names.join("::"))
        }
    })
}

fn summary(document: Document<'_>, def: DefId) -> Option<String> {
    let db = document.db;
    let analysis = crate::diagnostics::analyze(document, def);
    let instance = riddle_mono::identity(db, def);
    let mut clauses = analysis.describe_summary(db, instance);
    clauses.extend(analysis.describe_promotions(db, instance));
    (!clauses.is_empty())
        .then(|| clauses.iter().map(|clause| format!("- {clause}")).collect::<Vec<_>>().join("\n"))
}

fn promotion(document: Document<'_>, owner: DefId, variable: Target) -> Option<String> {
    let (_, declared) = variable.declaration(document.db)?;
    let mut notes = promotions(document, &[hir::span_owner(owner)]).into_iter();
    notes
        .find(|(range, _)| range.start <= declared.start && declared.end == range.end)
        .map(|(_, note)| cause_of(document, &note))
}

fn expression_type(document: Document<'_>, offset: u32) -> Option<(TextRange, String)> {
    let token = document.tokens.at_offset(offset);
    let item = document.item_at(token);
    if offset < document.range(token).start || !hir::has_body(document.db, item) {
        return None;
    }
    let (body, token) = (hir::body(document.db, item), token - document.base(item));
    let around =
        body.exprs.iter().filter(|(_, expr)| expr.span.lo <= token && token < expr.span.hi);
    // Of those with one span, the outermost has the highest number.
    let (id, expr) =
        around.min_by_key(|&(id, expr)| (expr.span.hi - expr.span.lo, std::cmp::Reverse(id)))?;
    let ty = riddle_infer::infer(document.db, item).expr_ty(id);
    (!ty.is_unit() && !ty.is_error())
        .then(|| (document.locate(expr.span.within(item)), format!("```riddle\n{ty}\n```")))
}
