//! MIR as text and as a Graphviz graph.

use std::fmt::{self, Display, Write};

use riddle_base::{Db, DefId, DefKind, Span};
use riddle_hir as hir;
use riddle_types::{Ty, TyKind};

use crate::{
    AggregateKind, Block, Body, BorrowKind, Callee, CaptureMode, Const, ConstKind, DropKind, Local,
    LocalKind, Operand, Place, ProjectionKind, Rvalue, StatementKind, TerminatorKind,
};

/// What a later stage has to say about a body that is printed.
pub trait Annotations {
    /// Lines that go above the body, such as its summary.
    fn header(&self) -> Vec<String> {
        Vec::new()
    }

    /// A remark beside a local, such as its storage.
    fn local(&self, _: Local) -> Option<String> {
        None
    }
}

/// Says nothing.
impl Annotations for () {}

/// The text of a body, followed by that of its promoted constants.
pub fn print(db: &dyn Db, body: &Body, annotations: &dyn Annotations) -> String {
    let mut text: String = annotations.header().iter().map(|line| format!("// {line}\n")).collect();
    let keyword = match body.def.kind() {
        DefKind::Function | DefKind::Closure => "fun",
        DefKind::Static => "static",
        _ => "const",
    };
    text += &Printer { db, body }.body(&format!("{keyword} {:?}", body.def), annotations);
    for (index, body) in body.promoted.iter().enumerate() {
        text += &Printer { db, body }.body(&format!("promoted[{index}] of {:?}", body.def), &());
    }
    text
}

/// One Graphviz graph, with a cluster for each body.
pub fn graphviz<'a>(db: &dyn Db, bodies: impl IntoIterator<Item = &'a Body>) -> String {
    let escape = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
    let mut lines =
        vec!["digraph mir {".to_owned(), "  node [shape=box, fontname=monospace];".to_owned()];
    for (index, body) in bodies.into_iter().enumerate() {
        lines.push(format!("  subgraph cluster_{index} {{"));
        lines.push(format!("    label=\"{}\";", escape(&format!("{:?}", body.def))));
        for (block, data) in &body.blocks {
            let code: String =
                Printer { db, body }.block(block).map(|line| escape(&line) + "\\l").collect();
            lines.push(format!("    f{index}_{block} [label=\"{block}\\l{code}\"];"));
            lines.extend(
                data.terminator
                    .successors()
                    .map(|next| format!("    f{index}_{block} -> f{index}_{next};")),
            );
        }
        lines.push("  }".to_owned());
    }
    lines.join("\n") + "\n}\n"
}

fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn item(def: DefId, args: &[Ty]) -> String {
    if args.is_empty() { format!("{def:?}") } else { format!("{def:?}<{}>", list(args)) }
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    db: &'a dyn Db,
    body: &'a Body,
}

impl Printer<'_> {
    fn body(self, title: &str, annotations: &dyn Annotations) -> String {
        let body = self.body;
        let parameters =
            list(body.parameters().map(|local| format!("{local}: {}", body.locals[local].ty)));
        let mut lines = vec![format!("{title}({parameters}) -> {} {{", body.result_ty())];
        for (local, declaration) in &body.locals {
            let role = match declaration.kind {
                LocalKind::Result => Some("result".to_owned()),
                LocalKind::DropFlag => Some("drop flag".to_owned()),
                _ => declaration.name.map(|name| name.to_string()),
            };
            let remarks = list(role.into_iter().chain(annotations.local(local)));
            let separator = if remarks.is_empty() { "" } else { " // " };
            lines.push(format!("    let {local}: {};{separator}{remarks}", declaration.ty));
        }
        for closure in &body.closures {
            lines.push(format!(
                "    closure {:?} at {}",
                closure.closure,
                self.position(closure.span)
            ));
            for capture in &closure.captures {
                let name = body
                    .describe(self.db, capture.place)
                    .unwrap_or_else(|| capture.place.to_string());
                let mode = match capture.mode {
                    CaptureMode::Shared => "shared reference",
                    CaptureMode::Mutable => "mutable reference",
                    CaptureMode::Value => "value",
                };
                lines.push(format!(
                    "        captures {name} by {mode} at {}",
                    self.position(capture.span)
                ));
            }
        }
        for block in body.blocks.keys() {
            lines.push(format!("  {block}:"));
            lines.extend(self.block(block).map(|line| format!("    {line}")));
        }
        lines.join("\n") + "\n}\n"
    }

    fn position(self, span: Span) -> String {
        let (file, range) = hir::locate(self.db, self.body.site(span));
        let before = file.text(self.db).get(..range.start as usize).unwrap_or_default();
        let line = before.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
        format!("{}:{}", before.matches('\n').count() + 1, line.chars().count() + 1)
    }

    fn block(self, block: Block) -> impl Iterator<Item = String> {
        let data = &self.body.blocks[block];
        let statements = data.statements.iter().map(move |it| self.statement(&it.kind));
        statements.chain([self.terminator(&data.terminator.kind)])
    }

    fn statement(self, kind: &StatementKind) -> String {
        let reason = |kind| if kind == DropKind::Replace { " to replace it" } else { "" };
        match kind {
            StatementKind::Assign(place, value) => {
                format!("{place} = {}", self.rvalue(value, place.ty(self.body)))
            }
            StatementKind::Call(call) => {
                let callee = match call.callee {
                    Callee::Item(def, args) => item(def, args),
                    Callee::Pointer(pointer) => format!("({pointer})"),
                };
                format!(
                    "{} = {callee}({})",
                    call.destination,
                    list(call.arguments.iter().map(|it| it.value))
                )
            }
            StatementKind::Drop { place, kind } => format!("drop {place}{}", reason(*kind)),
            StatementKind::FreeBox { place, kind } => format!("free_box {place}{}", reason(*kind)),
            StatementKind::CheckBounds { sequence, index } => {
                format!("check_bounds {sequence}, {index}")
            }
            StatementKind::StorageLive(local) => format!("storage_live {local}"),
            StatementKind::StorageDead(local) => format!("storage_dead {local}"),
            StatementKind::Mention(place) => format!("mention {place}"),
        }
    }

    fn variant_name(self, ty: Ty, variant: u32) -> String {
        let name =
            ty.as_adt().map(|it| hir::adt(self.db, it.0).variants[variant as usize].name.symbol);
        name.map_or_else(|| variant.to_string(), |name| name.to_string())
    }

    fn rvalue(self, value: &Rvalue, ty: Ty) -> String {
        match value {
            Rvalue::Use(operand) => operand.to_string(),
            Rvalue::Ref(BorrowKind::Shared, place) => format!("&{place}"),
            Rvalue::Ref(BorrowKind::Mutable, place) => format!("&mut {place}"),
            Rvalue::Ref(BorrowKind::TwoPhase, place) => format!("&two_phase {place}"),
            Rvalue::RawPointer { mutable: true, place } => format!("&raw mut {place}"),
            Rvalue::RawPointer { place, .. } => format!("&raw const {place}"),
            Rvalue::Unary(op, operand) => format!("{op:?}({operand})"),
            Rvalue::Binary(op, left, right) => format!("{op:?}({left}, {right})"),
            Rvalue::Cast(kind, operand, ty) => format!("{operand} as {ty} ({kind:?})"),
            Rvalue::Aggregate(AggregateKind::Tuple, fields) => format!("({})", list(fields)),
            Rvalue::Aggregate(AggregateKind::Array, fields) => format!("[{}]", list(fields)),
            Rvalue::Aggregate(AggregateKind::Adt { variant }, fields) => {
                format!("{}({})", self.variant_name(ty, *variant), list(fields))
            }
            Rvalue::Aggregate(AggregateKind::Closure(def), fields) => {
                format!("{def:?}({})", list(fields))
            }
            Rvalue::Repeat(operand) => format!("[{operand}; _]"),
            Rvalue::Len(place) => format!("len({place})"),
            Rvalue::Discriminant(place) => format!("discriminant({place})"),
            Rvalue::Offset(pointer, count) => format!("offset({pointer}, {count})"),
        }
    }

    fn terminator(self, kind: &TerminatorKind) -> String {
        match kind {
            TerminatorKind::Goto(target) => format!("goto {target}"),
            TerminatorKind::If { condition, then, otherwise } => {
                format!("if {condition} then {then} else {otherwise}")
            }
            TerminatorKind::Switch { value, cases, otherwise } => {
                let ty = value.ty(self.body);
                let cases = cases
                    .iter()
                    .map(|it| format!("{}: {}", Const { ty, kind: ConstKind::Int(it.0) }, it.1));
                format!("switch {value} [{}]", list(cases.chain([format!("else: {otherwise}")])))
            }
            TerminatorKind::SwitchVariant { place, cases, otherwise, .. } => {
                let ty = place.ty(self.body);
                let cases =
                    cases.iter().map(|it| format!("{}: {}", self.variant_name(ty, it.0), it.1));
                format!(
                    "switch {place} [{}]",
                    list(cases.chain(otherwise.map(|it| format!("else: {it}"))))
                )
            }
            TerminatorKind::Return => "return".to_owned(),
            TerminatorKind::Unreachable => "unreachable".to_owned(),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for step in self.projections.iter().rev() {
            match step.kind {
                ProjectionKind::Deref => f.write_str("(*")?,
                ProjectionKind::VariantField { .. } => f.write_char('(')?,
                _ => {}
            }
        }
        write!(f, "{}", self.local)?;
        self.projections.iter().try_for_each(|step| match step.kind {
            ProjectionKind::Deref => f.write_char(')'),
            ProjectionKind::Field(field) => write!(f, ".{field}"),
            ProjectionKind::VariantField { variant, field } => write!(f, " as {variant}).{field}"),
            ProjectionKind::Index(index) => write!(f, "[{index}]"),
            ProjectionKind::Element(index) => write!(f, "[{index}]"),
            ProjectionKind::ElementFromEnd { offset, .. } => write!(f, "[-{offset}]"),
            ProjectionKind::Subslice { front, back } => write!(f, "[{front}..-{back}]"),
        })
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Operand::Copy(place) => write!(f, "{place}"),
            Operand::Move(place) => write!(f, "move {place}"),
            Operand::Const(constant) => write!(f, "{constant}"),
        }
    }
}

impl Display for Const {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ty = self.ty;
        match (self.kind, ty.kind()) {
            (ConstKind::Int(bits), TyKind::Bool) => write!(f, "{}", bits != 0),
            (ConstKind::Int(bits), TyKind::Char) => {
                write!(f, "{:?}", char::from_u32(bits as u32).unwrap_or_default())
            }
            (ConstKind::Int(bits), TyKind::Int(int)) if !int.is_signed() => {
                write!(f, "{bits}_{ty}")
            }
            (ConstKind::Int(bits), _) => write!(f, "{}_{ty}", bits as i128),
            (ConstKind::Float { double, .. }, _) => write!(f, "{:?}_{ty}", f64::from_bits(double)),
            (ConstKind::Str(text), _) => write!(f, "{text:?}"),
            (ConstKind::Bytes(bytes), _) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            (ConstKind::Item(def, args), _) | (ConstKind::ZeroSized, TyKind::FnDef(def, args)) => {
                f.write_str(&item(def, args))
            }
            (ConstKind::ZeroSized, _) => write!(f, "{ty}"),
            (ConstKind::Generic(value), _) => write!(f, "{value}"),
            (ConstKind::Static(def), _) => write!(f, "&{def:?}"),
            (ConstKind::Promoted(index), _) => write!(f, "&promoted[{index}]"),
        }
    }
}
