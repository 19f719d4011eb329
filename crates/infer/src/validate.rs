//! The rules and lints that need final types: literals' ranges, sizes, constants, unused results.

use riddle_base::{Db, DefId, DefKind, PackageKind, Span};
use riddle_diagnostics::{Code, Diagnostic, Location};
use riddle_hir::{
    self as hir, AttrFlags, Body, ExprId, ExprKind, LangItem, Literal, LoopSource, Stmt, UnaryOp,
};
use riddle_types::{self as types, FloatTy, IntTy, ParamEnv, Ty, TyKind};
use rustc_hash::FxHashSet;

use crate::{Callable, Inference, ItemRef, Resolution};

/// The code of every error in the length of `[value; length]`.
pub(crate) const UNUSABLE_LENGTH: Code = Code(2);

struct Validator<'a> {
    db: &'a dyn Db,
    owner: DefId,
    env: ParamEnv,
    body: &'a Body,
    inference: &'a Inference,
    diagnostics: Vec<Diagnostic>,
}

/// The diagnostics of a body whose types are final; some of them may be the error type.
pub(crate) fn validate(
    db: &dyn Db,
    owner: DefId,
    body: &Body,
    inference: &Inference,
) -> Vec<Diagnostic> {
    let env = types::param_env(db, owner);
    let mut validator = Validator { db, owner, env, body, inference, diagnostics: Vec::new() };
    validator.check_numbers();
    if !inference.has_errors {
        validator.check_sizes();
        validator.check_constness();
        validator.check_object_paths();
        validator.check_variadic_arguments();
        validator.check_unused_results();
    }
    validator.diagnostics
}

impl Validator<'_> {
    fn error(&mut self, code: u16, message: String, span: Span, label: impl Into<String>) {
        self.diagnostics
            .push(Diagnostic::error(code, message).primary(span.within(self.owner), label));
    }

    fn check_numbers(&mut self) {
        let mut negated = FxHashSet::default();
        for (id, expr) in self.body.exprs.iter() {
            let ExprKind::Unary(UnaryOp::Neg, operand) = expr.kind else { continue };
            negated.insert(operand);
            if let TyKind::Int(int) = self.inference.expr_ty(id).kind()
                && !int.is_signed()
                && self.inference.item(id).is_none()
            {
                let message = format!("unary `-` does not apply to `{}`", int.name());
                self.error(3, message, expr.span, "an unsigned number cannot be negative");
            }
        }
        for (id, expr) in self.body.exprs.iter() {
            match (&expr.kind, self.inference.expr_ty(id).kind()) {
                (&ExprKind::Literal(Literal::Int(value, _)), TyKind::Int(int)) => {
                    let is_negative = int.is_signed() && negated.contains(&id);
                    let most = if is_negative { int.min().unsigned_abs() } else { int.max() };
                    if value > most && !self.allows_overflow(expr.span) {
                        self.report_out_of_range(expr.span, value, int, is_negative);
                    }
                }
                (ExprKind::Literal(Literal::Float(text, _)), TyKind::Float(float)) => {
                    let overflows = match float {
                        FloatTy::F32 => text.as_str().parse().is_ok_and(f32::is_infinite),
                        FloatTy::F64 => text.as_str().parse().is_ok_and(f64::is_infinite),
                    };
                    if overflows && !self.allows_overflow(expr.span) {
                        let message =
                            format!("this literal is out of range for `{}`", float.name());
                        self.error(11, message, expr.span, "it would be infinite");
                    }
                }
                _ => {}
            }
        }
    }

    fn allows_overflow(&self, span: Span) -> bool {
        let level = hir::lint_level(self.db, span.within(self.owner), "overflowing_literals");
        level == Some(hir::LintLevel::Allow)
    }

    fn report_out_of_range(&mut self, span: Span, value: u128, int: IntTy, is_negative: bool) {
        let (name, sign) = (int.name(), if is_negative { "-" } else { "" });
        let mut diagnostic =
            Diagnostic::error(11, format!("`{sign}{value}` is out of range for `{name}`")).primary(
                span.within(self.owner),
                format!("`{name}` holds `{}..={}`", int.min(), int.max()),
            );
        let holds = |wider: &&IntTy| wider.is_signed() == int.is_signed() && wider.max() >= value;
        if let Some(wider) = IntTy::ALL.iter().filter(holds).min_by_key(|wider| wider.bits()) {
            diagnostic = diagnostic.help(format!("it would fit in `{}`", wider.name()));
        }
        self.diagnostics.push(diagnostic);
    }

    /// Variables, results and the parts of tuples and arrays are stored, so they need a size.
    fn check_sizes(&mut self) {
        let (body, inference) = (self.body, self.inference);
        let mut stored: Vec<(Span, Ty)> = Vec::new();
        let mut store = |span, ty: Ty| {
            use TyKind::{Adt, Dyn, Param, Projection, Slice, Str};
            if matches!(ty.kind(), Str | Slice(_) | Dyn(_) | Param(_) | Projection(..) | Adt(..))
                && !types::is_sized(self.db, self.env, ty)
            {
                stored.push((span, ty));
            }
        };
        body.bindings
            .iter()
            .for_each(|(id, binding)| store(binding.span, inference.binding_ty(id)));
        for (id, expr) in body.exprs.iter() {
            let mut store_value =
                |value: ExprId| store(body[value].span, inference.adjusted_ty(value));
            match &expr.kind {
                ExprKind::Tuple(parts) | ExprKind::Array(parts) => {
                    parts.iter().copied().for_each(store_value)
                }
                ExprKind::Struct(literal) => literal.fields.iter().for_each(|it| store_value(it.1)),
                ExprKind::Assign(_, value) => store_value(*value),
                ExprKind::Closure(closure) => store_value(closure.body),
                ExprKind::Block(block) => {
                    for stmt in &block.stmts {
                        if let Stmt::Expr { expr, .. } = *stmt
                            && matches!(body[expr].kind, ExprKind::Deref(_) | ExprKind::Index(..))
                        {
                            store_value(expr);
                        }
                    }
                    let is_place = |tail: &ExprId| !matches!(body[*tail].kind, ExprKind::Block(_));
                    if inference.expr_ty(id).pointee().is_none() {
                        block.tail.filter(is_place).into_iter().for_each(store_value);
                    }
                }
                _ => {}
            }
        }
        // One unsized variable makes its every use wrong too.
        if let Some((span, ty)) = stored.into_iter().min_by_key(|&(span, _)| span) {
            // A parameter is reported with the signature.
            if body.params.iter().any(|&pat| inference.pat_ty(pat) == ty) {
                return;
            }
            let label = "a value needs a size that is known at compile time";
            let diagnostic = Diagnostic::error(43, format!("`{ty}` cannot be used as a value"))
                .primary(span.within(self.owner), label)
                .help(format!("keep it behind a reference: `&{ty}`"));
            self.diagnostics.push(diagnostic);
        }
    }

    /// A constant, a static or a `const fun` may call only what can run at compile time. Whether a
    /// function of `std` can is left to the evaluator.
    fn check_constness(&mut self) {
        let db = self.db;
        let is_const =
            self.owner.kind() != DefKind::Function || hir::function(db, self.owner).is_const;
        let is_const_block =
            |expr: &&hir::Expr| matches!(&expr.kind, ExprKind::Block(it) if it.is_const);
        let blocks: Vec<_> = self.body.exprs.values().filter(is_const_block).collect();
        if !is_const && blocks.is_empty() {
            return;
        }
        // The innermost lambda or `const` block decides.
        let lambdas = self.body.closures.iter().map(|&lambda| (self.body[lambda].span, false));
        let regions: Vec<_> =
            lambdas.chain(blocks.iter().map(|block| (block.span, true))).collect();
        let runs_at_compile_time = |span: Span| {
            let around = regions.iter().filter(|region| region.0.contains(span));
            around.max_by_key(|region| region.0.lo).map_or(is_const, |region| region.1)
        };
        for (id, expr) in self.body.exprs.iter() {
            let Some(callee) = self.callee(id).filter(|def| def.kind() == DefKind::Function) else {
                continue;
            };
            if !hir::function(db, callee).is_const
                && db.package_of(callee).kind(db) != PackageKind::Std
                && runs_at_compile_time(expr.span)
            {
                let message = format!("`{}` cannot be called at compile time", callee.name());
                let diagnostic = Diagnostic::error(60, message)
                    .primary(expr.span.within(self.owner), "this has to be a constant expression")
                    .note_at(hir::name_site(db, callee), "it is not declared `const fun`");
                self.diagnostics.push(diagnostic);
            }
        }
    }

    /// C reads the extra arguments of a variadic function as numbers, addresses and plain structs.
    fn check_variadic_arguments(&mut self) {
        for expr in self.body.exprs.values() {
            let ExprKind::Call { callee, args } = &expr.kind else { continue };
            let fixed = match self.inference.adjusted_ty(*callee).kind() {
                TyKind::FnPtr(sig) if sig.header.is_variadic => sig.params().len(),
                TyKind::FnDef(def, [])
                    if def.kind() == DefKind::Function
                        && types::fn_sig(self.db, def).header.is_variadic =>
                {
                    types::fn_sig(self.db, def).params().len()
                }
                _ => continue,
            };
            args[fixed..].iter().for_each(|&arg| self.check_variadic_argument(arg));
        }
    }

    fn check_variadic_argument(&mut self, arg: ExprId) {
        let ty = self.inference.adjusted_ty(arg);
        let value = ty.pointee().unwrap_or(ty);
        let advice = match (ty.kind(), value.kind()) {
            (_, TyKind::Adt(def, _))
                if hir::as_lang_item(self.db, def) == Some(LangItem::String) =>
            {
                "pass `.as_str()`"
            }
            (_, TyKind::Dyn(_)) => "this pointer carries a vtable",
            (TyKind::FnDef(..) | TyKind::Closure(..), _) => {
                "cast it to an `extern \"C\" fun` pointer"
            }
            (TyKind::Array(..), _) => "pass `.as_ptr()`",
            (TyKind::Tuple(_), _) => "C has no such type",
            (TyKind::Adt(..), _) if types::needs_drop(self.db, self.env, ty) => {
                "C cannot take over what it owns"
            }
            _ => return,
        };
        self.error(40, format!("`{ty}` cannot be passed for `...`"), self.body[arg].span, advice);
    }

    /// `Trait::item` has to go through the vtable when `Self` is a `dyn` of that trait.
    fn check_object_paths(&mut self) {
        for (id, expr) in self.body.exprs.iter() {
            if let Some(ItemRef { def, args: &[object, ..] }) = self.inference.item(id)
                && let TyKind::Dyn(dynamic) = object.kind()
                && let Some(principal) = dynamic.trait_ref(object)
                && types::supertraits(self.db, principal)
                    .iter()
                    .any(|it| Some(it.def) == def.parent())
                && let Some(why) = match def.kind() {
                    DefKind::Function => types::why_not_dispatchable(self.db, def),
                    _ => Some("it is a constant"),
                }
            {
                let message = format!("`{}` cannot be used with `{object}`", def.name());
                self.error(13, message, expr.span, format!("because {why}"));
            }
        }
    }

    /// The function that a call or a method call names.
    fn callee(&self, expr: ExprId) -> Option<DefId> {
        match (&self.body[expr].kind, self.inference.resolution(expr)) {
            (ExprKind::MethodCall { .. }, Resolution::Item(item)) => Some(item.def),
            (&ExprKind::Call { callee, .. }, Resolution::Call(Callable::Function)) => {
                match self.inference.adjusted_ty(callee).kind() {
                    TyKind::FnDef(def, _) => Some(def),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn check_unused_results(&mut self) {
        for expr in self.body.exprs.values() {
            let ExprKind::Block(block) = &expr.kind else { continue };
            for stmt in &block.stmts {
                if let Stmt::Expr { expr, .. } = *stmt
                    && let Some((what, advice)) = self.must_use(expr)
                {
                    let at = self.body[expr].span.within(self.owner);
                    let mut diagnostic =
                        Diagnostic::warning("unused_must_use", format!("{what} is ignored"))
                            .primary(at, advice);
                    if !matches!(
                        self.body[expr].kind,
                        ExprKind::Block(_) | ExprKind::If { .. } | ExprKind::Match { .. }
                    ) {
                        diagnostic = diagnostic.fix(
                            "to ignore it on purpose, say so",
                            Location::Before(at),
                            "let _ = ",
                        );
                    }
                    self.diagnostics.push(diagnostic);
                }
            }
        }
    }

    /// What the value of `expr` is and why it matters, if dropping it is probably a mistake.
    fn must_use(&self, expr: ExprId) -> Option<(String, &'static str)> {
        let db = self.db;
        let ty = self.inference.expr_ty(expr);
        if ty.is_unit() || ty.is_never() {
            return None;
        }
        let marked = |def: DefId| {
            let attrs = hir::attrs(db, def);
            attrs
                .has(AttrFlags::MUST_USE)
                .then(|| attrs.message.map_or("it is marked `#[must_use]`", |it| it.as_str()))
        };
        match (&self.body[expr].kind, ty.kind()) {
            (ExprKind::Loop { source: LoopSource::While | LoopSource::For, .. }, _) => None,
            (_, TyKind::Adt(def, _)) if hir::as_lang_item(db, def) == Some(LangItem::Result) => {
                Some(("this `Result`".to_owned(), "it may be an `Err`, which should be handled"))
            }
            (_, TyKind::Adt(def, _)) if let Some(advice) = marked(def) => {
                Some((format!("this `{}`", def.name()), advice))
            }
            (ExprKind::Binary(op, ..), _) => {
                Some((format!("the result of `{}`", op.as_str()), "this has no effect"))
            }
            (ExprKind::Closure(_), _) => {
                Some(("this lambda".to_owned(), "it does nothing until it is called"))
            }
            _ => {
                let callee = self.callee(expr).filter(|def| def.kind() == DefKind::Function)?;
                Some((format!("the result of `{}`", callee.name()), marked(callee)?))
            }
        }
    }
}

/// Whether `owner` is the length of a `[value; length]`.
pub(crate) fn is_repeat_length(db: &dyn Db, owner: DefId) -> bool {
    let item = hir::span_owner(owner);
    let is_its_repeat = |expr: &hir::Expr| matches!(&expr.kind, ExprKind::Repeat(_, length) if length.kind == hir::ConstArgKind::Anon(owner));
    item != owner
        && hir::has_body(db, item)
        && hir::body(db, item).exprs.values().any(is_its_repeat)
}
