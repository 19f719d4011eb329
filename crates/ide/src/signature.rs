//! The parameters of the call that the cursor is in.

use riddle_base::{DefId, DefKind};
use riddle_hir as hir;
use riddle_syntax::TokenKind;
use riddle_types::{Predicate, Ty, bounds_on, callable_sig, param_env};

use crate::Document;
use crate::describe::{docs, source_text};
use crate::occurrences::Target;

#[derive(Clone, Debug)]
pub struct SignatureHelp {
    pub label: String,
    /// The bytes of `label` that each parameter takes.
    pub params: Vec<std::ops::Range<usize>>,
    pub active: usize,
    pub docs: String,
}

pub fn signature_help(document: Document<'_>, offset: u32) -> Option<SignatureHelp> {
    let cursor = document.token_after(offset);
    let mut parentheses =
        document.enclosing(cursor).filter(|&open| document.kind(open) == TokenKind::OpenParen);
    parentheses.find_map(|open| help_for(document, open, cursor))
}

fn help_for(document: Document<'_>, open: u32, cursor: u32) -> Option<SignatureHelp> {
    let (db, name) = (document.db, callee_name(document, open)?);
    let found = document
        .occurrence_at(document.range(name).start)
        .filter(|found| found.token == name && !found.is_declaration)?;
    let is_method_call = document.kind_before(name, 1) == TokenKind::Dot;
    let (params, result, skipped) = match found.target {
        Target::Def(def) if def.kind() == DefKind::Function => {
            let (params, result) = function_texts(document, def);
            (params, result, usize::from(is_method_call))
        }
        Target::Def(def) if matches!(def.kind(), DefKind::Struct | DefKind::Variant) => {
            let fields = hir::variant(db, def).1.fields.iter();
            (fields.map(|field| source_text(db, def, field.ty.span)).collect(), String::new(), 0)
        }
        Target::Local(body, binding) => {
            let params =
                callable_params(document, body, riddle_infer::infer(db, body).binding_ty(binding))?;
            (params.iter().map(Ty::to_string).collect(), String::new(), 0)
        }
        _ => return None,
    };
    let mut label = format!("{}(", found.target.name(db));
    let mut ranges = Vec::new();
    for (index, param) in params.iter().enumerate() {
        label += if index > 0 { ", " } else { "" };
        ranges.extend((index >= skipped).then_some(label.len()..label.len() + param.len()));
        label += param;
    }
    label += &format!("){result}");
    Some(SignatureHelp {
        label,
        params: ranges,
        active: commas_between(document, open, cursor),
        docs: docs(db, found.target),
    })
}

fn function_texts(document: Document<'_>, def: DefId) -> (Vec<String>, String) {
    let db = document.db;
    // A derived method has no text of its own.
    let def = match Target::Def(def).family(db) {
        Target::Def(declared) if hir::attrs(db, def).has(hir::AttrFlags::DERIVED) => declared,
        _ => def,
    };
    let function = hir::function(db, def);
    let params = function.params.iter().map(|param| source_text(db, def, param.span)).collect();
    let is_unit = function.result.kind == hir::TypeKind::Tuple(Vec::new());
    (
        params,
        if is_unit {
            String::new()
        } else {
            format!(" -> {}", source_text(db, def, function.result.span))
        },
    )
}

fn callable_params(document: Document<'_>, body: DefId, ty: Ty) -> Option<&'static [Ty]> {
    let (db, env) = (document.db, param_env(document.db, body));
    let ty = ty.pointee().or_else(|| riddle_types::boxed_ty(db, ty)).unwrap_or(ty);
    callable_sig(db, env, ty).map(|sig| sig.params()).or_else(|| {
        let mut bounds = bounds_on(db, env, ty).into_iter().filter_map(Predicate::as_trait);
        Some(
            bounds.find(|bound| riddle_types::ClosureKind::of_trait(db, bound.def).is_some())?.args
                [1]
            .children(),
        )
    })
}

/// The name before the parenthesis at `open`, and before any `::<..>`.
fn callee_name(document: Document<'_>, open: u32) -> Option<u32> {
    let mut token = open.checked_sub(1)?;
    if document.kind(token) == TokenKind::Gt {
        token = document.turbofish_before(token)?.checked_sub(1)?;
    }
    matches!(document.kind(token), TokenKind::Ident | TokenKind::SelfType).then_some(token)
}

fn commas_between(document: Document<'_>, open: u32, cursor: u32) -> usize {
    let (mut token, mut commas, mut angles) = (open + 1, 0, 0);
    while token < cursor {
        match document.kind(token) {
            kind if kind.is_opening() => token = document.tokens.partners[token as usize],
            TokenKind::Lt if angles > 0 || document.kind_before(token, 1) == TokenKind::PathSep => {
                angles += 1
            }
            TokenKind::Gt if angles > 0 => angles -= 1,
            TokenKind::Comma if angles == 0 => commas += 1,
            _ => {}
        }
        token += 1;
    }
    commas
}
