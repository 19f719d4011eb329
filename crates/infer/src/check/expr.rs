//! The dispatch over expressions, and the simple ones: literals, tuples, arrays and borrows.

use cranelift_entity::EntityRef;
use riddle_base::DefKind;
use riddle_diagnostics::Diagnostic;
use riddle_hir::{BindingId, ConstArg, ExprId, ExprKind, LangItem, Literal, Mutability};
use riddle_types::{Fold, Ty, TyKind, VarKind};

use super::branches::{Branches, Joining};
use super::control::Diverges;
use super::report::Reason;
use super::{Checker, Expect};
use crate::validate::UNUSABLE_LENGTH;

pub(super) const MAX_TYPE_PARTS: u32 = 1 << 16;
const MAX_TYPE_DEPTH: u32 = 500;

impl Checker<'_> {
    /// The type of `expr`, resolved at the top.
    pub(super) fn check_expr(&mut self, expr: ExprId, expect: Expect) -> Ty {
        let before = std::mem::replace(&mut self.diverges, Diverges::Maybe);
        let ty = self.check_kind(expr, expect);
        let mut ty = self.table.shallow(ty);
        if !ty.children().is_empty()
            && !matches!(self.body[expr].kind, ExprKind::Path(_) | ExprKind::Local(_))
        {
            ty = self.within_limits(expr, self.table.resolve(ty));
        }
        self.out.exprs[expr.index()].ty = ty;
        self.out.has_errors |= ty.has_error();
        if ty.is_never() && self.diverges == Diverges::Maybe {
            self.diverges = Diverges::Always(self.span(expr));
        }
        self.diverges = before.then(self.diverges);
        ty
    }

    /// A type can double with each statement, and everything later walks it in full.
    fn within_limits(&mut self, expr: ExprId, ty: Ty) -> Ty {
        if ty.node_count() <= MAX_TYPE_PARTS && ty.depth() <= MAX_TYPE_DEPTH {
            return ty;
        }
        let limit = format!("a type may have {MAX_TYPE_PARTS} parts, nested {MAX_TYPE_DEPTH} deep");
        let diagnostic = Diagnostic::error(40, "the type of this value is too large")
            .primary(self.site(self.span(expr)), limit)
            .help("name a part of it with a struct, or erase it with `dyn`");
        if self.is_excused(ty) { self.reported() } else { self.error(diagnostic) }
    }

    /// Checks `expr` and coerces it to `target`.
    pub(super) fn check_expr_as(&mut self, expr: ExprId, target: Ty) -> Ty {
        let found = self.check_expr(expr, Expect::Type(target));
        self.demand_coerce(expr, found, target)
    }

    /// Checks expressions whose context is wrong, for the errors inside them.
    pub(super) fn check_orphans(&mut self, exprs: &[ExprId]) -> Ty {
        for &expr in exprs {
            self.check_expr(expr, Expect::Type(Ty::error()));
        }
        self.reported()
    }

    fn check_kind(&mut self, expr: ExprId, expect: Expect) -> Ty {
        let body = self.body;
        match body[expr].kind {
            ExprKind::Literal(literal) => self.literal_ty(literal, expect),
            ExprKind::Local(binding) => self.check_local(expr, binding),
            ExprKind::Path(ref path) => self.check_path(expr, path),
            ExprKind::Unary(op, operand) => self.check_unary(expr, op, operand, expect),
            ExprKind::Deref(operand) => self.check_deref(expr, operand),
            ExprKind::Ref(mutability, operand) => {
                Ty::reference(self.check_borrowed(operand, mutability, expect), mutability)
            }
            ExprKind::RawRef(mutability, operand) => {
                Ty::pointer(self.check_borrowed(operand, mutability, expect), mutability)
            }
            ExprKind::Binary(op, left, right) => self.check_binary(expr, op, left, right, false),
            ExprKind::AssignOp(op, left, right) => {
                self.check_binary(expr, op, left, right, true);
                self.require_assignable(left);
                Ty::unit()
            }
            ExprKind::Logical(_, left, right) => self.check_logical(left, right),
            ExprKind::Assign(place, value) => self.check_assign(place, value),
            ExprKind::Cast(operand, ref target) => self.check_cast(expr, operand, target),
            ExprKind::Call { callee, ref args } => self.check_call(expr, callee, args, expect),
            ExprKind::MethodCall { receiver, name, ref generics, ref args } => {
                self.check_method_call(expr, receiver, name, generics.as_deref(), args, expect)
            }
            ExprKind::Field(base, name) => self.check_field(expr, base, name),
            ExprKind::Index(base, index) => self.check_index(expr, base, index),
            ExprKind::Tuple(ref elements) => self.check_tuple(elements, expect),
            ExprKind::Array(ref elements) => self.check_array(elements, expect),
            ExprKind::Repeat(element, ref length) => self.check_repeat(element, length, expect),
            ExprKind::Struct(ref literal) => self.check_struct_literal(expr, literal, expect),
            ExprKind::Block(ref block) => self.check_block(expr, block, expect),
            ExprKind::If { condition, then, otherwise } => {
                self.check_if(expr, condition, then, otherwise, expect)
            }
            ExprKind::Let(pat, value) => {
                let ty = self.check_expr(value, Expect::Nothing);
                self.check_pat(pat, ty);
                Ty::bool()
            }
            ExprKind::Match { scrutinee, ref arms, source } => {
                self.check_match(expr, scrutinee, arms, source, expect)
            }
            ExprKind::Loop { body, source } => self.check_loop(expr, body, source, expect),
            ExprKind::Break { target, value } => self.check_break(expr, target, value),
            ExprKind::Continue { .. } => Ty::never(),
            ExprKind::Return(value) => self.check_return(expr, value),
            ExprKind::Closure(ref closure) => self.check_closure(expr, closure, expect),
            ExprKind::Error => self.reported(),
        }
    }

    fn check_local(&mut self, expr: ExprId, binding: BindingId) -> Ty {
        let ty = self.out.binding_ty(binding);
        if self.is_bound.contains(binding.index()) || ty.is_error() {
            return ty;
        }
        // The pattern that seemed to declare it named a variant of `ty`.
        let (name, at) = (self.body[binding].name, self.site(self.span(expr)));
        let owner = ty.as_adt().map_or(name, |(def, _)| def.name());
        let diagnostic = Diagnostic::error(50, format!("cannot find value `{name}`"))
            .primary(at, "only a pattern can name a variant without its enum")
            .fix("name the enum", at, format!("{owner}::{name}"));
        self.error(diagnostic)
    }

    fn literal_ty(&mut self, literal: Literal, expect: Expect) -> Ty {
        match literal {
            Literal::Bool(_) => Ty::bool(),
            Literal::Char(_) => Ty::char(),
            Literal::Str(_) => Ty::str_ref(),
            Literal::Int(_, Some(suffix)) | Literal::Float(_, Some(suffix)) => Ty::from(suffix),
            Literal::Int(_, None) => self.number_literal_ty(VarKind::Int, expect),
            Literal::Float(_, None) => self.number_literal_ty(VarKind::Float, expect),
            Literal::ByteStr(bytes) => {
                Ty::reference(Ty::array(Ty::u8(), bytes.len() as u64), Mutability::Not)
            }
            Literal::CStr(_) => {
                Ty::reference(Ty::adt(self.lang(LangItem::CStr), []), Mutability::Not)
            }
        }
    }

    fn number_literal_ty(&mut self, kind: VarKind, expect: Expect) -> Ty {
        let hint = expect.hint().map(|hint| self.table.shallow(hint));
        let is_cast = matches!(expect, Expect::Cast(_));
        match (hint, kind) {
            // A literal that is cast to a parameter keeps its own type, since it may not fit.
            (Some(hint), _) if is_cast && hint.has_params() => {}
            (Some(hint), _) if self.number_kind(hint) == Some(kind) => return hint,
            (Some(hint), VarKind::Int) if is_cast && hint == Ty::char() => return Ty::u8(),
            (Some(hint), VarKind::Int) if is_cast && matches!(hint.kind(), TyKind::Ptr(..)) => {
                return Ty::usize();
            }
            _ => {}
        }
        if kind == VarKind::Int { self.table.new_int_var() } else { self.table.new_float_var() }
    }

    /// What to expect of a value that a pointer to `pointee` will be made from.
    pub(super) fn expect_pointee(&mut self, pointee: Ty) -> Expect {
        let pointee = self.table.shallow(pointee);
        if self.has_unsized_tail(pointee) {
            Expect::Unsized(pointee)
        } else {
            Expect::Type(pointee)
        }
    }

    fn check_borrowed(&mut self, operand: ExprId, mutability: Mutability, expect: Expect) -> Ty {
        let pointee = expect.exact().and_then(|ty| self.table.shallow(ty).pointee());
        let expect = match pointee.map(|pointee| self.expect_pointee(pointee)) {
            // The borrow may still be coerced through `Deref`, so branches are not held to this.
            Some(Expect::Type(ty)) if self.has_branches(operand) => Expect::Unsized(ty),
            expect => expect.unwrap_or(Expect::Nothing),
        };
        let ty = self.check_expr(operand, expect);
        if mutability.is_mut() {
            self.use_mutably(operand);
        }
        ty
    }

    fn has_branches(&self, expr: ExprId) -> bool {
        use ExprKind::{Block, If, Match};
        matches!(self.body[expr].kind, Block(_) | If { .. } | Match { .. })
    }

    fn check_logical(&mut self, left: ExprId, right: ExprId) -> Ty {
        self.check_expr_as(left, Ty::bool());
        let after_left = self.diverges;
        self.check_expr_as(right, Ty::bool());
        self.diverges = after_left;
        Ty::bool()
    }

    fn check_assign(&mut self, place: ExprId, value: ExprId) -> Ty {
        let ty = self.check_expr(place, Expect::Nothing);
        self.require_assignable(place);
        self.use_mutably(place);
        let found = self.check_expr(value, Expect::Type(ty));
        if let Err(mismatch) = self.coerce(value, found, ty) {
            let mut diagnostic = self.coercion_error(value, found, ty, mismatch);
            if let TyKind::Ref(target, Mutability::Mut) = ty.kind()
                && self.table.can_unify(target, found)
            {
                diagnostic.fixes.clear();
                diagnostic = self.suggest_prefix(diagnostic, place, "assign through it", "*");
            }
            self.error(diagnostic);
        }
        Ty::unit()
    }

    fn require_assignable(&mut self, expr: ExprId) {
        if !self.is_place(expr) && !self.expr_ty(expr).has_error() {
            let diagnostic = Diagnostic::error(31, "only a place can be assigned to")
                .primary(self.site(self.span(expr)), "this is a value, not a place")
                .note("a place is a variable, a static, a field, an element or `*pointer`");
            self.error(diagnostic);
        }
    }

    fn check_tuple(&mut self, elements: &[ExprId], expect: Expect) -> Ty {
        let expected = match expect.exact().map(|ty| self.known(ty).kind()) {
            Some(TyKind::Tuple(expected)) if expected.len() == elements.len() => expected,
            _ => &[],
        };
        Ty::tuple(elements.iter().enumerate().map(|(index, &element)| match expected.get(index) {
            Some(&ty) => self.check_expr_as(element, ty),
            None => self.check_value(element),
        }))
    }

    /// Checks an expression of which nothing is expected. If it never finishes, it has any type.
    pub(super) fn check_value(&mut self, expr: ExprId) -> Ty {
        let ty = self.check_expr(expr, Expect::Nothing);
        if !ty.is_never() {
            return ty;
        }
        let any = self.table.new_var();
        self.demand_coerce(expr, ty, any)
    }

    fn expected_element(&mut self, expect: Expect) -> Ty {
        let element = expect.hint().and_then(|ty| self.table.shallow(ty).element());
        element.unwrap_or_else(|| self.table.new_var())
    }

    fn check_array(&mut self, elements: &[ExprId], expect: Expect) -> Ty {
        let target = self.expected_element(expect);
        // The first element must not decide an open type: a later one may widen it.
        let is_open = !elements.is_empty() && self.table.shallow(target).is_general_var();
        let mut branches = Branches::towards(if is_open { self.table.new_var() } else { target });
        for (position, &element) in elements.iter().enumerate() {
            let hint = if position == 0 { target } else { branches.target() };
            let ty = self.check_expr(element, Expect::Type(hint));
            self.join(&mut branches, element, ty, Joining::Elements);
        }
        Ty::array(branches.merged(), elements.len() as u64)
    }

    fn check_repeat(&mut self, element: ExprId, length: &ConstArg, expect: Expect) -> Ty {
        let target = self.expected_element(expect);
        let ty = self.check_expr_as(element, target);
        let earlier = self.out.diagnostics.len();
        let count = self.lower(length.span, |lowering| lowering.const_arg(length));
        self.out.diagnostics[earlier..].iter_mut().for_each(|it| it.code = Some(UNUSABLE_LENGTH));
        let is_constant = match &self.body[element].kind {
            ExprKind::Path(_) => {
                self.out.item(element).is_some_and(|it| it.def.kind() == DefKind::Const)
            }
            ExprKind::Block(block) => block.is_const,
            _ => false,
        };
        if !is_constant && self.table.shallow(count).as_const().is_none_or(|count| count > 1) {
            let cause = self.cause_for(self.span(element), Reason::Repeat);
            self.table.register(self.lang_bound(LangItem::Copy, &[ty]), cause);
        }
        Ty::new(TyKind::Array(ty, count))
    }
}
