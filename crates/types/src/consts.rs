//! The values of array lengths, const arguments and discriminants.

use riddle_base::{Db, DefId, DefKind, query};
use riddle_hir::{self as hir, ExprKind, Literal, PathKind, Res, TypeKind, UnaryOp};

use crate::{Args, Ty, TyKind, TypeHooks, discriminant_ty, is_trait_item, type_of};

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

pub(crate) fn anon_const_ty(db: &dyn Db, def: DefId) -> Ty {
    declared_const_ty(db, def)
        .unwrap_or_else(|| (db.hooks::<TypeHooks>().const_argument_ty)(db, def))
}

/// The type that its place gives an anonymous constant: `usize` for a length, the enum's integer
/// for a discriminant, and the parameter's type for an argument.
///
/// `None` for an argument of a method, which is known only once the call has been inferred.
pub fn declared_const_ty(db: &dyn Db, def: DefId) -> Option<Ty> {
    let owner = hir::span_owner(def);
    if let Some(argument) = hir::const_argument(db, def) {
        let generics = crate::generics_of(db, argument.of?);
        let own = (0..).zip(&generics.params).skip(generics.parent_count);
        let param = own.filter(|(_, param)| !param.is_implicit).nth(argument.position);
        return Some(param.map_or_else(Ty::error, |(index, param)| {
            crate::const_param_ty(db, param.owner, index)
        }));
    }
    let is_discriminant = owner.kind() == DefKind::Enum
        && hir::adt(db, owner).variants.iter().any(|variant| variant.discriminant == Some(def));
    Some(if is_discriminant { discriminant_ty(db, owner) } else { Ty::usize() })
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
