//! The text of `--emit tokens`, `--emit ast` and `--emit expanded`.

mod expanded;

use std::cmp::Reverse;
use std::fmt::Debug;

use riddle_base::Span;

pub use self::expanded::expanded;
use crate::ast::*;
use crate::{Tokens, lex, parse_source};

/// One line for each token: its position, kind and text.
pub fn tokens(text: &str) -> String {
    let (tokens, _) = lex(text);
    let places = positions(text, &tokens);
    let line = |((kind, range), place): ((_, &riddle_base::TextRange), String)| {
        format!("{place:<8} {:<12} {}", format!("{kind:?}"), one_line(&text[range.bytes()]))
            .trim_end()
            .to_owned()
            + "\n"
    };
    tokens.kinds.iter().zip(&tokens.ranges).zip(places).map(line).collect()
}

/// The tree as written, one node on each line. A leaf shows its text.
pub fn ast(text: &str) -> String {
    let file = parse_source(text);
    let places = positions(text, &file.tokens);
    let mut nodes = labels(&file.ast);
    // Of two nodes with one span, the outer comes later in `labels`.
    nodes.reverse();
    nodes.sort_by_key(|(span, _)| (span.lo, Reverse(span.hi)));
    let (mut output, mut open) = (String::new(), Vec::<Span>::new());
    for (index, (span, label)) in nodes.iter().enumerate() {
        while open.pop_if(|outer| !outer.contains(*span)).is_some() {}
        output += &format!("{}{label} @{}", "  ".repeat(open.len()), places[span.lo as usize]);
        if nodes.get(index + 1).is_none_or(|(next, _)| !span.contains(*next)) {
            output += &format!(" `{}`", one_line(&text[file.tokens.range(*span).bytes()]));
        }
        output.push('\n');
        open.push(*span);
    }
    output
}

fn labels(ast: &Ast) -> Vec<(Span, String)> {
    fn each<T: Node>(ast: &Ast, label: impl Fn(&T) -> (Span, String)) -> Vec<(Span, String)> {
        ast.all().map(|(_, node)| label(node)).collect()
    }
    let named = |kind: &str, name: Name| format!("{kind} {}", name.symbol).trim_end().to_owned();
    let expr = |expr: &Expr| match expr.kind {
        ExprKind::Binary(op, ..) => format!("Binary {}", op.as_str()),
        ExprKind::Unary(op, _) => format!("Unary {}", op.as_str()),
        ExprKind::Assign(op, ..) => format!("Assign {}=", op.map_or("", BinaryOp::as_str)),
        ExprKind::Borrow { mutable: true, .. } => "Borrow mut".to_owned(),
        ExprKind::Field(_, name) => named("Field", name),
        ExprKind::MethodCall { method, .. } => named("MethodCall", method.name),
        ExprKind::Macro(call) => named("Macro", ast[ast[ast[call].path].segments][0].name),
        kind => variant_name(&kind),
    };
    let mut lets = each(ast, |stmt: &Stmt| (stmt.span, variant_name(&stmt.kind)));
    lets.retain(|(_, label)| label == "Let");
    let paths = ast.all().filter_map(|(_, expr): (_, &Expr)| match expr.kind {
        ExprKind::Struct { path, .. } => Some(path),
        _ => None,
    });
    let paths = paths.chain(ast.all().filter_map(|(_, pat): (_, &Pat)| match pat.kind {
        PatKind::Struct { path, .. } | PatKind::TupleStruct(path, _) => Some(path),
        _ => None,
    }));
    [
        paths.map(|path| (ast[path].span, "Path".to_owned())).collect(),
        each(ast, |node: &Expr| (node.span, expr(node))),
        each(ast, |ty: &Type| (ty.span, variant_name(&ty.kind) + "Type")),
        each(ast, |pat: &Pat| (pat.span, variant_name(&pat.kind) + "Pattern")),
        each(ast, |attr: &Attr| (attr.span, "Attribute".to_owned())),
        each(ast, |bound: &Bound| (bound.span, "Bound".to_owned())),
        each(ast, |param: &GenericParam| (param.span, named("GenericParameter", param.name))),
        each(ast, |predicate: &WherePredicate| (predicate.span, "Where".to_owned())),
        each(ast, |param: &Param| (param.span, "Parameter".to_owned())),
        each(ast, |field: &Field| (field.span, named("Field", field.name))),
        each(ast, |field: &FieldInit| (field.span, named("Field", field.name))),
        each(ast, |field: &FieldPat| (field.span, named("Field", field.name))),
        each(ast, |variant: &Variant| (variant.span, named("Variant", variant.name))),
        each(ast, |arm: &Arm| (arm.span, "Arm".to_owned())),
        each(ast, |item: &Item| (item.span, named(&variant_name(&item.kind), item.name))),
        lets,
    ]
    .concat()
}

fn variant_name(value: &impl Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

/// `line:column` of each token.
fn positions(text: &str, tokens: &Tokens) -> Vec<String> {
    let (mut line, mut column, mut offset) = (1, 1, 0);
    let place = |range: &riddle_base::TextRange| {
        for c in text[offset..range.start as usize].chars().filter(|&c| c != '\u{feff}') {
            (line, column) = if c == '\n' { (line + 1, 1) } else { (line, column + 1) };
        }
        offset = range.start as usize;
        format!("{line}:{column}")
    };
    tokens.ranges.iter().map(place).collect()
}
