//! The values of array lengths, const arguments and discriminants.

use riddle_base::{Db, DefId, DefKind, query};
use riddle_hir::{self as hir, BinaryOp, ExprKind, Literal, PathKind, Res, TypeKind, UnaryOp};

use crate::{
    Args, Fold, Ty, TyKind, TyLowering, TypeHooks, discriminant_ty, is_trait_item, type_of,
};

/// The bits of an integer, `bool` or `char` constant, extended to 128 by its sign. `None` if it has
/// a fault, which is reported at the constant.
#[query(copy, on_cycle = cyclic_value)]
pub fn const_value(db: &dyn Db, def: DefId, args: Args) -> Option<u128> {
    let plain = hir::has_body(db, def).then(|| hir::body(db, def));
    let bits = (plain.and_then(|body| plain_value(db, body, body.value)))
        .or_else(|| (db.hooks::<TypeHooks>().eval_const)(db, def, args))?;
    Some(match type_of(db, def).kind() {
        TyKind::Int(int) => int.extend(bits),
        _ => bits,
    })
}

fn cyclic_value(_: &dyn Db, _: DefId, _: Args) -> Option<u128> {
    None
}

/// A literal, or the name of a constant, needs no inference and no interpreter.
fn plain_value(db: &dyn Db, body: &hir::Body, expr: hir::ExprId) -> Option<u128> {
    match &body[expr].kind {
        &ExprKind::Literal(literal) => literal_bits(literal),
        &ExprKind::Unary(UnaryOp::Neg, operand) => match body[operand].kind {
            ExprKind::Literal(Literal::Int(value, _)) => Some(value.wrapping_neg()),
            _ => None,
        },
        ExprKind::Path(path) => match path.res()? {
            Res::Def(def) if def.kind() == DefKind::Const && !is_trait_item(def) => {
                let is_typed_alike = type_of(db, def) == type_of(db, body.owner);
                is_typed_alike.then(|| const_value(db, def, &[]))?
            }
            _ => None,
        },
        _ => None,
    }
}

pub(crate) fn literal_bits(literal: Literal) -> Option<u128> {
    match literal {
        Literal::Bool(value) => Some(value.into()),
        Literal::Char(value) => Some(value.into()),
        Literal::Int(value, _) => Some(value),
        _ => None,
    }
}

/// A length is a `usize`, and a discriminant has its enum's integer type.
///
/// Which parameter a const argument is for may be known only after inference, so it has the type
/// that its own text shows, which lowering compares with the parameter's.
pub(crate) fn anon_const_ty(db: &dyn Db, def: DefId) -> Ty {
    let owner = hir::span_owner(def);
    if hir::is_const_argument(db, def) {
        return evident_ty(db, def).unwrap_or_else(|| Ty::int(crate::IntTy::I128));
    }
    let is_discriminant = owner.kind() == DefKind::Enum
        && hir::adt(db, owner).variants.iter().any(|variant| variant.discriminant == Some(def));
    if is_discriminant { discriminant_ty(db, owner) } else { Ty::usize() }
}

/// The type of a const argument; `None` if it is made of integer literals that could have any.
#[query(copy, on_cycle = cyclic_ty)]
pub(crate) fn evident_ty(db: &dyn Db, def: DefId) -> Option<Ty> {
    let body = hir::body(db, def);
    evident_ty_of(db, body, body.value)
}

fn cyclic_ty(_: &dyn Db, _: DefId) -> Option<Ty> {
    Some(Ty::usize())
}

fn evident_ty_of(db: &dyn Db, body: &hir::Body, expr: hir::ExprId) -> Option<Ty> {
    let of = |expr| evident_ty_of(db, body, expr);
    let named = |expr: hir::ExprId| match &body[expr].kind {
        ExprKind::Path(path) => match (&path.kind, path.res()) {
            (_, Some(Res::Def(def))) => Some(def),
            (PathKind::Relative { base, name }, _) => {
                let base = TyLowering::new(db, body.owner).unsized_ty(base);
                crate::inherent_items(db, body.owner, base, name.symbol).first().copied()
            }
            _ => None,
        },
        _ => None,
    };
    let ty = match &body[expr].kind {
        &ExprKind::Literal(Literal::Int(_, suffix)) => return suffix.map(Ty::primitive),
        ExprKind::Literal(Literal::Char(_)) => Some(Ty::char()),
        ExprKind::Literal(Literal::Bool(_)) | ExprKind::Logical(..) => Some(Ty::bool()),
        ExprKind::Binary(op, ..) if op.is_comparison() => Some(Ty::bool()),
        &ExprKind::Unary(_, operand)
        | &ExprKind::Binary(BinaryOp::Shl | BinaryOp::Shr, operand, _) => return of(operand),
        &ExprKind::Binary(_, left, right) => return of(left).or_else(|| of(right)),
        &ExprKind::If { then, otherwise, .. } => return of(then).or_else(|| of(otherwise?)),
        ExprKind::Block(hir::Block { tail: Some(tail), .. }) => return of(*tail),
        &ExprKind::MethodCall { receiver, .. } => of(receiver).filter(|ty| ty.is_integral()),
        ExprKind::Cast(_, ty) => Some(TyLowering::new(db, body.owner).ty(ty)),
        &ExprKind::Call { callee, .. } => named(callee)
            .filter(|def| def.kind() == DefKind::Function)
            .map(|def| crate::fn_sig(db, def).result()),
        ExprKind::Path(path) => match (path.res(), &path.kind, named(expr)) {
            (Some(Res::Param(param)), ..) => {
                Some(crate::const_param_ty(db, param.owner, param.index))
            }
            // The constants of number types are declared once for all of them.
            (_, PathKind::Relative { base, .. }, Some(def)) if type_of(db, def).has_params() => {
                Some(TyLowering::new(db, body.owner).ty(base))
            }
            (.., def) => def.map(|def| type_of(db, def)),
        },
        _ => None,
    };
    let is_allowed = |ty: &Ty| matches!(ty.kind(), TyKind::Int(_) | TyKind::Bool | TyKind::Char);
    Some(ty.filter(is_allowed).unwrap_or_else(Ty::usize))
}

/// Whether an anonymous constant names a generic parameter, or `Self`.
pub(crate) fn is_generic(db: &dyn Db, def: DefId) -> bool {
    hir::generics(db, def).count() > 0
        && hir::body(db, def).exprs.values().any(|expr| match &expr.kind {
            ExprKind::Path(path) => path_is_generic(path),
            ExprKind::Cast(_, ty) => type_is_generic(ty),
            ExprKind::MethodCall { generics, .. } => args_are_generic(generics.as_deref()),
            _ => false,
        })
}

fn path_is_generic(path: &hir::Path) -> bool {
    args_are_generic(path.args.as_deref())
        || match &path.kind {
            PathKind::Resolved { res: Res::Param(_) | Res::SelfType(_), .. } => true,
            PathKind::Resolved { self_type, parent_args, .. } => {
                self_type.as_deref().is_some_and(type_is_generic)
                    || args_are_generic(parent_args.as_deref())
            }
            PathKind::Relative { base, .. } => type_is_generic(base),
            _ => false,
        }
}

fn args_are_generic(args: Option<&hir::GenericArgs>) -> bool {
    args.into_iter().flat_map(|args| &args.args).any(|arg| match arg {
        hir::GenericArg::Type(ty) => type_is_generic(ty),
        hir::GenericArg::Const(arg) => !matches!(arg.kind, hir::ConstArgKind::Literal(_)),
    })
}

/// Errs towards `true`, which only delays evaluation until the arguments are known.
fn type_is_generic(ty: &hir::TypeRef) -> bool {
    match &ty.kind {
        TypeKind::Path(path) => path_is_generic(path),
        TypeKind::Ref(_, inner) | TypeKind::Ptr(_, inner) | TypeKind::Slice(inner) => {
            type_is_generic(inner)
        }
        TypeKind::Tuple(elements) => elements.iter().any(type_is_generic),
        TypeKind::Never | TypeKind::Infer | TypeKind::Error => false,
        _ => true,
    }
}
