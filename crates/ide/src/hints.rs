//! Inlay hints: types, parameter names, promotions, and how a thread takes what it captures.

use riddle_base::{DefId, DefKind, Span, Symbol, TextRange};
use riddle_diagnostics::{Code, Diagnostic, Location, line_column};
use riddle_hir::{self as hir, Body, ExprId, ExprKind, MatchSource, PatId, PatKind, Stmt};
use riddle_infer::{Capture, CaptureMode, Handoff, Inference, infer};
use riddle_syntax::TokenKind;
use riddle_types::{Fold, TyKind, is_copy, param_env};

use crate::Document;
use crate::diagnostics::analyze;

#[derive(Clone, Debug)]
pub struct Hint {
    pub offset: u32,
    pub kind: HintKind,
    pub label: String,
    /// Markdown.
    pub tooltip: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HintKind {
    Type,
    Parameter,
    Heap,
    Capture,
}

/// The most characters of a type that a hint shows; its tooltip has the rest.
const MAX_TYPE_LENGTH: usize = 40;

pub fn hints(document: Document<'_>, range: TextRange) -> Vec<Hint> {
    let db = document.db;
    let items: Vec<_> = document.items_in(range).filter(|&def| hir::has_body(db, def)).collect();
    let heap = promotions(document, &items).into_iter().map(|(at, note)| Hint {
        offset: at.start,
        kind: HintKind::Heap,
        label: "heap".to_owned(),
        tooltip: Some(cause_of(document, &note)),
    });
    let mut hints: Vec<_> = heap.collect();
    for &def in &items {
        let mut collector = Collector {
            document,
            body: hir::body(db, def),
            types: infer(db, def),
            hints: &mut hints,
        };
        collector.body.exprs.keys().for_each(|id| collector.expr(id));
    }
    hints.retain(|hint| (range.start..=range.end).contains(&hint.offset));
    hints.sort_by_key(|hint| hint.offset);
    hints.dedup_by_key(|hint| (hint.offset, hint.kind));
    hints
}

/// The note for each promoted value in `items`, which are of this file, with its place.
pub(crate) fn promotions(document: Document<'_>, items: &[DefId]) -> Vec<(TextRange, Diagnostic)> {
    let Some(&first) = items.first().filter(|_| document.program.is_some()) else {
        return Vec::new();
    };
    let notes = analyze(document, first).diagnostics(document.db, true).into_iter();
    let place = |note: Diagnostic| match note.primary.as_ref()?.at {
        Location::Site(site) if items.contains(&hir::span_owner(site.owner)) => {
            Some((document.locate(site), note))
        }
        _ => None,
    };
    notes.filter(|note| note.code == Some(Code(200))).filter_map(place).collect()
}

/// A promotion's note as Markdown, with the chain of flows that forces it.
pub(crate) fn cause_of(document: Document<'_>, note: &Diagnostic) -> String {
    let step = |(at, message): (Option<Location>, &String)| {
        let Some((file, range)) = at.map(|at| at.resolve(document.db, hir::locate)) else {
            return format!("\n- {message}");
        };
        let line = line_column(document.db, file, range.start).line;
        match file.path(document.db).file_name().filter(|_| file != document.file()) {
            Some(name) => format!("\n- `{}` line {line}: {message}", name.display()),
            None => format!("\n- line {line}: {message}"),
        }
    };
    let labels =
        note.primary.iter().chain(&note.secondary).map(|label| (Some(label.at), &label.message));
    let steps = labels.chain(note.notes.iter().map(|each| (each.at, &each.message)));
    format!("{}:\n{}", note.message, steps.map(step).collect::<String>())
}

struct Collector<'a> {
    document: Document<'a>,
    body: &'a Body,
    types: &'a Inference,
    hints: &'a mut Vec<Hint>,
}

impl Collector<'_> {
    fn range(&self, span: Span) -> TextRange {
        self.document.locate(span.within(self.body.owner))
    }

    fn expr(&mut self, id: ExprId) {
        let body = self.body;
        match &body[id].kind {
            ExprKind::Block(block) => {
                for stmt in &block.stmts {
                    if let Stmt::Let { pat, ty: None, .. } = *stmt {
                        self.variable_types(pat);
                    }
                }
            }
            ExprKind::Match { arms, source: MatchSource::ForNext, .. } => {
                arms.iter().for_each(|arm| self.variable_types(arm.pat))
            }
            ExprKind::Closure(closure) => {
                closure
                    .params
                    .iter()
                    .filter(|(_, ty)| ty.is_none())
                    .for_each(|&(pat, _)| self.variable_types(pat));
                if self.types.detached.contains(&id) {
                    self.captures(id, closure.def);
                }
            }
            ExprKind::Call { callee, args } => {
                self.parameter_names(id, *callee, body[*callee].span, args)
            }
            ExprKind::MethodCall { name, args, .. } => {
                self.parameter_names(id, id, name.span, args)
            }
            _ => {}
        }
    }

    fn variable_types(&mut self, pat: PatId) {
        let binding = match &self.body[pat].kind {
            PatKind::Tuple(list) | PatKind::TupleStruct(_, list) => {
                return list.pats.iter().for_each(|&pat| self.variable_types(pat));
            }
            PatKind::Ref(_, inner) => return self.variable_types(*inner),
            PatKind::Binding { binding, .. } if !self.body[*binding].is_synthetic => *binding,
            _ => return,
        };
        let ty = self.types.binding_ty(binding);
        if ty.has_error() || matches!(ty.kind(), TyKind::Closure(..)) {
            return;
        }
        let full = ty.to_string();
        let (label, tooltip) = match full.char_indices().nth(MAX_TYPE_LENGTH) {
            Some((end, _)) => {
                (format!(": {}…", &full[..end]), Some(format!("```riddle\n{full}\n```")))
            }
            None => (format!(": {full}"), None),
        };
        self.hints.push(Hint {
            offset: self.range(self.body[binding].span).end,
            kind: HintKind::Type,
            label,
            tooltip,
        });
    }

    /// `callee` is the expression that resolves to the function, whose name ends `name`.
    fn parameter_names(&mut self, call: ExprId, callee: ExprId, name: Span, args: &[ExprId]) {
        let (document, base) = (self.document, self.document.base(self.body.owner));
        let Some(item) =
            self.types.item(callee).filter(|item| item.def.kind() == DefKind::Function)
        else {
            return;
        };
        let params = &hir::function(document.db, item.def).params;
        let is_written = name.hi > name.lo && item.def.name() == document.word(base + name.hi - 1);
        if !is_written || args.len() < 2 || args.len() > params.len() {
            return;
        }
        let close = base + self.body[call].span.hi - 1;
        for (&arg, param) in args.iter().zip(&params[params.len() - args.len()..]) {
            let span = self.body[arg].span;
            let says_it =
                |name: &Symbol| span.hi > span.lo && *name == document.word(base + span.hi - 1);
            let Some(name) = param.name.filter(|name| !says_it(name) && *name != "self") else {
                continue;
            };
            // The span of an expression leaves out the parentheses around it.
            let mut first = base + span.lo;
            while document.kind_before(first, 1) == TokenKind::OpenParen
                && document.tokens.partners[first as usize - 1] != close
            {
                first -= 1;
            }
            let offset = document.range(first).start;
            self.hints.push(Hint {
                offset,
                kind: HintKind::Parameter,
                label: format!("{name}:"),
                tooltip: None,
            });
        }
    }

    fn captures(&mut self, lambda: ExprId, def: DefId) {
        let captures = self.types.closure(def).map_or(&[][..], |closure| &closure.captures);
        let described: Vec<_> = captures
            .iter()
            .map(|capture| (self.body[capture.binding].name, self.manner(capture)))
            .collect();
        if described.is_empty() {
            return;
        }
        let label = described
            .iter()
            .map(|(name, (verb, _))| format!("{verb} {name}"))
            .collect::<Vec<_>>()
            .join(", ");
        let tooltip = described
            .iter()
            .map(|(name, (verb, why))| format!("- the thread {verb} `{name}`{why}\n"))
            .collect();
        let offset = self.range(self.body[lambda].span).start;
        self.hints.push(Hint { offset, kind: HintKind::Capture, label, tooltip: Some(tooltip) });
    }

    /// What the thread does with a variable, and why.
    fn manner(&self, capture: &Capture) -> (&'static str, &'static str) {
        let (db, ty) = (
            self.document.db,
            capture.path.last().map_or(self.types.binding_ty(capture.binding), |&(_, ty)| ty),
        );
        match (capture.mode, capture.handoff) {
            (_, Some(Handoff::Written)) => ("moves", ", because it changes it"),
            (_, Some(Handoff::Consumed)) => ("moves", ", because it uses it up"),
            (_, Some(Handoff::NotSync)) => ("moves", ", because it is not `Sync`"),
            (_, Some(Handoff::NotCollectable)) => ("moves", ", because it is not `Collectable`"),
            (CaptureMode::Value, None) if is_copy(db, param_env(db, self.body.owner), ty) => {
                ("copies", ", so both keep their own")
            }
            (CaptureMode::Value, None) => ("moves", ""),
            (CaptureMode::Shared, None) => ("shares", ", so from now on it can only be read"),
            (CaptureMode::Mutable, None) => ("borrows", " mutably"),
        }
    }
}
