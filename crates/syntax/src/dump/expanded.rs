//! The source with each macro call replaced by its expansion, and the derived impls added.
//!
//! What the user wrote is copied as it is, so this prints only the nodes that expansions make.

use std::borrow::Cow;
use std::cmp::Reverse;

use riddle_base::{Span, TextRange};
use rustc_hash::FxHashSet;

use crate::ast::*;
use crate::{Host, SourceFile, parse};

pub fn expanded(text: &str, host: &dyn Host) -> String {
    let file = parse(text, host);
    let printer = Printer::new(text, &file, &file.ast);
    let mut edits = printer.expansions(Span::new(0, u32::MAX));
    let mut anchor = Span::default();
    for (_, item) in file.ast.all::<Item>() {
        match item.kind {
            ItemKind::Impl { of: Some(of), ty, items, .. } if item.derived => {
                let end = file.tokens.range(anchor).end;
                let methods =
                    join(&file.ast[items], " ", |&method| printer.method(&file.ast[method], host));
                let (params, predicates) = printer.generics(item.generics);
                let header =
                    format!("impl{params} {} for {}{predicates}", printer.path(of), printer.ty(ty));
                edits.push((TextRange::new(end, end), format!("\n{header} {{ {methods} }}")));
            }
            _ if item.derived => {}
            ItemKind::Function(Function { body: Some(body), .. })
            | ItemKind::Const { value: Some(body), .. }
            | ItemKind::Static { value: Some(body), .. } => {
                if let Cow::Owned(ast) = file.body(text, host, body).ast {
                    edits.extend(Printer::new(text, &file, &ast).expansions(item.span));
                }
            }
            _ => anchor = item.span,
        }
    }
    splice(text, TextRange::new(0, text.len() as u32), edits)
}

fn splice(text: &str, whole: TextRange, mut edits: Vec<(TextRange, String)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let (mut output, mut done) = (String::new(), whole.start as usize);
    for (range, replacement) in edits {
        // An item may be declared in the argument of a macro.
        if let Some(between) = text.get(done..range.start as usize) {
            output.extend([between, &replacement]);
            done = range.end as usize;
        }
    }
    output + &text[done..whole.end as usize]
}

fn join<T>(nodes: &[T], separator: &str, print: impl Fn(&T) -> String) -> String {
    nodes.iter().map(print).collect::<Vec<_>>().join(separator)
}

fn tuple<T>(nodes: &[T], print: impl Fn(&T) -> String) -> String {
    format!("({}{})", join(nodes, ", ", print), if nodes.len() == 1 { "," } else { "" })
}

struct Printer<'a> {
    text: &'a str,
    file: &'a SourceFile,
    ast: &'a Ast,
    /// Each call's span and expansion, in source order.
    calls: Vec<(Span, ExprId)>,
    written_exprs: FxHashSet<ExprId>,
    written_pats: FxHashSet<PatId>,
}

impl<'a> Printer<'a> {
    fn new(text: &'a str, file: &'a SourceFile, ast: &'a Ast) -> Self {
        let (mut calls, mut written_exprs, mut written_pats) =
            (Vec::new(), FxHashSet::default(), FxHashSet::default());
        for (_, call) in ast.all::<MacroCall>() {
            calls.extend(
                call.expansion.map(|expansion| (ast[call.path].span.to(call.group), expansion)),
            );
            match call.args {
                MacroArgs::List(args) => {
                    written_exprs.extend(ast[args].iter().map(|arg| arg.value))
                }
                MacroArgs::Repeat { value, count } => written_exprs.extend([value, count]),
                MacroArgs::Matches { value, pat, guard } => {
                    written_exprs.extend(guard.into_iter().chain([value]));
                    written_pats.insert(pat);
                }
                MacroArgs::Tokens => {}
            }
        }
        calls.sort_by_key(|(span, _)| (span.lo, Reverse(span.hi)));
        Self { text, file, ast, calls, written_exprs, written_pats }
    }

    /// Replacements for the outermost calls within `span`.
    fn expansions(&self, span: Span) -> Vec<(TextRange, String)> {
        let (mut edits, mut from) = (Vec::new(), span.lo);
        let next = |from| self.calls.get(self.calls.partition_point(|(call, _)| call.lo < from));
        while let Some(&(call, expansion)) = next(from).filter(|(call, _)| span.contains(*call)) {
            edits.push((self.file.tokens.range(call), self.expr(expansion)));
            from = call.hi;
        }
        edits
    }

    fn written(&self, span: Span) -> String {
        splice(self.text, self.file.tokens.range(span), self.expansions(span))
    }

    fn exprs(&self, exprs: List<ExprId>) -> String {
        join(&self.ast[exprs], ", ", |&expr| self.expr(expr))
    }

    /// In parentheses, unless it binds as tightly as a call.
    fn operand(&self, id: ExprId) -> String {
        use ExprKind::*;
        match self.ast[id].kind {
            Lit(_)
            | Path(_)
            | Paren(_)
            | Tuple(_)
            | Array(_)
            | Call { .. }
            | MethodCall { .. }
            | Field(..)
            | Index(..) => self.expr(id),
            _ => format!("({})", self.expr(id)),
        }
    }

    fn expr(&self, id: ExprId) -> String {
        let (ast, Expr { kind, span }) = (self.ast, self.ast[id]);
        match kind {
            _ if self.written_exprs.contains(&id) => self.written(span),
            ExprKind::Lit(lit) => literal(ast[lit]),
            ExprKind::Path(path) => self.path(path),
            ExprKind::Tuple(elements) => tuple(&ast[elements], |&element| self.expr(element)),
            ExprKind::Array(elements) => format!("[{}]", self.exprs(elements)),
            ExprKind::Struct { path, fields, .. } => {
                let field = |field: &FieldInit| {
                    format!("{}: {}", field.name.symbol, self.expr(field.value))
                };
                format!("{} {{ {} }}", self.path(path), join(&ast[fields], ", ", field))
            }
            ExprKind::Unary(op, value) => op.as_str().to_owned() + &self.operand(value),
            ExprKind::Borrow { raw, mutable, value } => {
                ["&", "&mut ", "&raw const ", "&raw mut "]
                    [2 * usize::from(raw) + usize::from(mutable)]
                .to_owned()
                    + &self.operand(value)
            }
            ExprKind::Binary(op, left, right) => {
                format!("{} {} {}", self.operand(left), op.as_str(), self.operand(right))
            }
            ExprKind::Cast(value, ty) => format!("{} as {}", self.expr(value), self.ty(ty)),
            ExprKind::Call { callee, args, .. } => {
                format!("{}({})", self.expr(callee), self.exprs(args))
            }
            ExprKind::MethodCall { receiver, method, args, .. } => {
                format!("{}.{}({})", self.operand(receiver), method.name.symbol, self.exprs(args))
            }
            ExprKind::Field(value, name) => format!("{}.{}", self.operand(value), name.symbol),
            ExprKind::Block(Block { stmts, tail, .. }) => {
                let statement = |stmt: &Stmt| match stmt.kind {
                    StmtKind::Expr { expr, .. } => self.expr(expr) + "; ",
                    _ => self.written(stmt.span),
                };
                let tail = tail.map(|tail| self.expr(tail) + " ").unwrap_or_default();
                format!("{{ {}{tail}}}", join(&ast[stmts], "", statement))
            }
            ExprKind::If { condition, then, otherwise } => {
                let otherwise =
                    otherwise.map(|otherwise| format!(" else {}", self.expr(otherwise)));
                format!(
                    "if {} {}{}",
                    self.expr(condition),
                    self.expr(then),
                    otherwise.unwrap_or_default()
                )
            }
            ExprKind::Match { scrutinee, arms } => {
                let arm = |arm: &Arm| {
                    let guard = arm
                        .guard
                        .map(|guard| format!(" if {}", self.expr(guard)))
                        .unwrap_or_default();
                    format!("{}{guard} => {}", self.pat(arm.pat), self.expr(arm.body))
                };
                format!("match {} {{ {} }}", self.expr(scrutinee), join(&ast[arms], ", ", arm))
            }
            ExprKind::Return(Some(value)) => format!("return {}", self.expr(value)),
            _ => "<error>".to_owned(),
        }
    }

    fn pat(&self, id: PatId) -> String {
        let (ast, Pat { kind, span }) = (self.ast, self.ast[id]);
        match kind {
            _ if self.written_pats.contains(&id) => self.written(span),
            PatKind::Binding { name, .. } => name.symbol.to_string(),
            PatKind::Path(path) => self.path(path),
            PatKind::Tuple(pats) => tuple(&ast[pats], |&pat| self.pat(pat)),
            PatKind::TupleStruct(path, pats) => {
                format!("{}({})", self.path(path), join(&ast[pats], ", ", |&pat| self.pat(pat)))
            }
            PatKind::Struct { path, fields, .. } => {
                let field =
                    |field: &FieldPat| format!("{}: {}", field.name.symbol, self.pat(field.pat));
                format!("{} {{ {} }}", self.path(path), join(&ast[fields], ", ", field))
            }
            _ => "_".to_owned(),
        }
    }

    fn ty(&self, id: TypeId) -> String {
        match self.ast[id].kind {
            TypeKind::Path(path) => self.path(path),
            TypeKind::Reference { mutable, to } => {
                format!("&{}{}", if mutable { "mut " } else { "" }, self.ty(to))
            }
            TypeKind::Dyn(bounds) => format!("dyn {}", self.bounds(bounds)),
            _ => self.written(self.ast[id].span),
        }
    }

    fn bounds(&self, bounds: List<Bound>) -> String {
        join(&self.ast[bounds], " + ", |bound| {
            format!("{}{}", if bound.relaxed { "?" } else { "" }, self.path(bound.path))
        })
    }

    fn path(&self, id: PathId) -> String {
        let ast = self.ast;
        let root = match ast[id].root {
            PathRoot::Plain => "",
            PathRoot::Std => "::std::",
            _ => return self.written(ast[id].span),
        };
        let arguments = |args: Id<GenericArgs>| {
            let as_type = |arg: &GenericArg| {
                if let GenericArg::Type(ty) = arg { Some(self.ty(*ty)) } else { None }
            };
            let types: Option<Vec<_>> = match ast[args].kind {
                GenericArgsKind::Angled(args) => ast[args].iter().map(as_type).collect(),
                GenericArgsKind::Parenthesized { .. } => None,
            };
            types.map_or_else(
                || self.written(ast[args].span),
                |types| format!("<{}>", types.join(", ")),
            )
        };
        let segment = |segment: &Segment| {
            format!("{}{}", segment.name.symbol, segment.args.map(arguments).unwrap_or_default())
        };
        root.to_owned() + &join(&ast[ast[id].segments], "::", segment)
    }

    /// The parameters, and the `where` clause.
    fn generics(&self, generics: Generics) -> (String, String) {
        let params = join(&self.ast[generics.params], ", ", |param| match param.kind {
            GenericParamKind::Type { bounds, .. } if bounds.is_empty() => {
                param.name.symbol.to_string()
            }
            GenericParamKind::Type { bounds, .. } => {
                format!("{}: {}", param.name.symbol, self.bounds(bounds))
            }
            GenericParamKind::Const { ty, .. } => {
                format!("const {}: {}", param.name.symbol, self.ty(ty))
            }
        });
        let predicate = |predicate: &WherePredicate| {
            format!("{}: {}", self.ty(predicate.ty), self.bounds(predicate.bounds))
        };
        let predicates = join(&self.ast[generics.predicates], ", ", predicate);
        let unless_empty = |text: String, before, after| {
            if text.is_empty() { text } else { format!("{before}{text}{after}") }
        };
        (unless_empty(params, "<", ">"), unless_empty(predicates, " where ", ""))
    }

    fn method(&self, item: &Item, host: &dyn Host) -> String {
        let ItemKind::Function(Function { receiver, params, result, body: Some(body), .. }) =
            item.kind
        else {
            return String::new();
        };
        let param =
            |param: &Param| Some(format!("{}: {}", self.pat(param.pat), self.ty(param.ty?)));
        let params: Vec<_> = receiver
            .map(|_| "&self".to_owned())
            .into_iter()
            .chain(self.ast[params].iter().filter_map(param))
            .collect();
        let result = result.map(|result| format!(" -> {}", self.ty(result))).unwrap_or_default();
        let body = self.file.body(self.text, host, body);
        let body = Printer::new(self.text, self.file, &body.ast).expr(body.expr);
        format!(
            "fun {}{}({}){result} {body}",
            item.name.symbol,
            self.generics(item.generics).0,
            params.join(", ")
        )
    }
}

fn literal(lit: Lit) -> String {
    match lit {
        Lit::Bool(value) => value.to_string(),
        Lit::Int { value, suffix } => {
            format!("{value}{}", suffix.map_or("", |suffix| suffix.as_str()))
        }
        Lit::Char(value) => format!("{value:?}"),
        Lit::Str(text) => format!("{text:?}"),
        Lit::ByteStr(bytes) => format!("b\"{}\"", bytes.escape_ascii()),
        _ => "<error>".to_owned(),
    }
}
