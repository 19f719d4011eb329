//! Declarations as one line of text.

use riddle_base::{Db, DefId, DefKind, Span};
use riddle_hir as hir;
use riddle_syntax::TokenKind;
use riddle_syntax::ast::ItemKind;

use crate::occurrences::Target;

/// The most tokens of a constant's value that are shown.
const MAX_VALUE_TOKENS: u32 = 24;

/// The tokens `span` of the item `owner`, on one line and without comments.
pub(crate) fn source_text(db: &dyn Db, owner: DefId, span: Span) -> String {
    let source = hir::declaring_source(db, hir::span_owner(owner));
    let base = source.item(hir::span_owner(owner)).map_or(0, |item| item.span.lo);
    let (tokens, text) = (&source.syntax.tokens, source.file.text(db));
    let (mut line, end) = (String::new(), (span.hi + base).min(tokens.kinds.len() as u32 - 1));
    for token in span.lo + base..end {
        let (kind, next) = (tokens.kinds[token as usize], tokens.kinds[token as usize + 1]);
        let is_tight =
            |kind| matches!(kind, TokenKind::CloseParen | TokenKind::CloseBracket | TokenKind::Gt);
        if kind == TokenKind::Comma
            && (token + 1 == end || is_tight(next) && !tokens.is_joint(token))
        {
            continue;
        }
        line += &text[tokens.ranges[token as usize].bytes()];
        if !tokens.is_joint(token)
            && !matches!(kind, TokenKind::OpenParen | TokenKind::Lt)
            && !is_tight(next)
        {
            line.push(' ');
        }
    }
    line.trim_end().to_owned()
}

/// The declaration of an item or variant, without attributes, members or body.
pub(crate) fn header(db: &dyn Db, def: DefId) -> String {
    let source = hir::declaring_source(db, def);
    let Some(item) = source.item(def).filter(|item| !item.derived) else {
        return match def.kind() {
            DefKind::Function => {
                format!("fun {}{}", def.name(), signature(riddle_types::fn_sig(db, def)))
            }
            _ => format!("mod {}", def.name()),
        };
    };
    let (ast, tokens) = (&source.syntax.ast, &source.syntax.tokens);
    let mut span = item.span;
    match item.kind {
        ItemKind::Enum(variants) if def.kind() == DefKind::Variant => {
            span = ast[variants][hir::variant(db, def).0].span
        }
        ItemKind::Const { ty, .. } | ItemKind::Static { ty, .. }
            if span.hi - ast[ty].span.hi > MAX_VALUE_TOKENS =>
        {
            span.hi = ast[ty].span.hi;
        }
        _ if tokens.kinds[span.hi as usize - 1] == TokenKind::CloseBrace => {
            span.hi = tokens.partners[span.hi as usize - 1]
        }
        _ => span.hi -= u32::from(tokens.kinds[span.hi as usize - 1] == TokenKind::Semi),
    }
    while tokens.kinds[span.lo as usize] == TokenKind::Pound
        && tokens.kinds[span.lo as usize + 1].is_opening()
    {
        span.lo = tokens.partners[span.lo as usize + 1] + 1;
    }
    source_text(db, def, Span::new(span.lo - item.span.lo, span.hi.saturating_sub(item.span.lo)))
}

fn signature(sig: riddle_types::FnSig) -> String {
    let params: Vec<_> = sig.params().iter().map(ToString::to_string).collect();
    format!("({}) -> {}", params.join(", "), sig.result())
}

pub(crate) fn declaration(db: &dyn Db, target: Target) -> String {
    let name = target.name(db);
    match target {
        Target::Def(def) => header(db, def),
        Target::Local(body, binding) => {
            let mutability = if hir::body(db, body)[binding].is_mut { "mut " } else { "" };
            format!("{mutability}{name}: {}", riddle_infer::infer(db, body).binding_ty(binding))
        }
        Target::Field(variant, index) => {
            format!(
                "{name}: {}",
                source_text(db, variant, hir::variant(db, variant).1.fields[index].ty.span)
            )
        }
        Target::Param(param) => {
            let bounds = riddle_types::predicates_of(db, param.owner)
                .iter()
                .filter_map(|bound| bound.predicate.as_trait());
            let own = bounds.filter(|bound| {
                bound.self_ty() == riddle_types::Ty::param(param.index, name)
                    && bound.def.name() != "Sized"
            });
            let bounds: Vec<_> = own.map(|bound| bound.to_string()).collect();
            if bounds.is_empty() {
                name.to_string()
            } else {
                format!("{name}: {}", bounds.join(" + "))
            }
        }
        Target::Primitive(_) => name.to_string(),
    }
}

pub(crate) fn docs(db: &dyn Db, target: Target) -> String {
    match target {
        Target::Def(def) => match (hir::docs(db, def), target.family(db)) {
            (own, Target::Def(declared)) if own.is_empty() => hir::docs(db, declared),
            (own, _) => own,
        },
        Target::Field(variant, index) => hir::field_docs(db, variant, index),
        _ => String::new(),
    }
}
