//! Completes fields, methods and associated items.

use riddle_base::{Db, DefId, DefKind, Package, query};
use riddle_hir::{self as hir, AttrFlags, ExprKind, LangItem, PatKind};
use riddle_syntax::TokenKind;
use riddle_types::{
    Answer, Cause, Fold, InferTable, Mutability, ParamEnv, TraitRef, Ty, TyKind, boxed_ty,
    field_types, impl_header, implements, normalize, param_env,
};

use super::Completer;
use crate::Kind;

/// How many dereferences method lookup is followed through.
const MAX_DEREFS: usize = 8;

/// The inherent impls and the traits that apply to `ty`, seen from `package`. With `generic`, the
/// arguments of that item in `ty` are left open.
#[query]
fn holders(
    db: &dyn Db,
    package: Package,
    env: ParamEnv,
    ty: Ty,
    generic: Option<DefId>,
) -> Vec<DefId> {
    let mut table = InferTable::new(db, env, package.root(db));
    let ty = generic.map_or(ty, |def| ty.subst(table.fresh_args(def)));
    let items = hir::visible_packages(db, package)
        .iter()
        .flat_map(|&each| hir::package_items(db, each))
        .copied();
    let applies = |&def: &DefId| match def.kind() {
        DefKind::Impl => impl_applies(db, &mut table, def, ty),
        DefKind::Trait => table.probe(|table| {
            let args = table.fresh_args(def);
            table.unify(args[0], ty).is_ok() && table.evaluate(TraitRef { def, args }) != Answer::No
        }),
        _ => false,
    };
    let mut found: Vec<_> = items.filter(applies).collect();
    found.sort_by_key(|def| def.kind() == DefKind::Trait);
    found
}

fn impl_applies(db: &dyn Db, table: &mut InferTable<'_>, def: DefId, ty: Ty) -> bool {
    if hir::impl_data(db, def).trait_ref.is_some() {
        return false;
    }
    let self_ty = impl_header(db, def).self_ty;
    let may_match = self_ty.same_constructor(ty) || matches!(self_ty.kind(), TyKind::Param(_));
    may_match
        && table.probe(|table| {
            let (start, args) = (table.snapshot(), table.fresh_args(def));
            table.register_bounds(def, args, Cause::default());
            table.unify(self_ty.subst(args), ty).is_ok()
                && table.evaluate_since(&start) != Answer::No
        })
}

fn deref(db: &dyn Db, env: ParamEnv, ty: Ty) -> Option<Ty> {
    match ty.kind() {
        TyKind::Ref(target, _) => Some(target),
        TyKind::Array(element, _) => Some(Ty::slice(element)),
        _ if let Some(inner) = boxed_ty(db, ty) => Some(inner),
        _ if implements(db, env, ty, LangItem::Deref) => {
            let target =
                hir::member(db, hir::lang_item(db, LangItem::Deref), riddle_base::sym!("Target"))?;
            Some(normalize(db, env, Ty::projection(target, Ty::args(&[ty]))))
        }
        _ => None,
    }
}

impl Completer<'_> {
    pub(super) fn after_dot(&mut self) {
        let (db, Some(receiver)) = (self.document.db, self.receiver()) else { return };
        let env = param_env(db, self.item);
        let steps = std::iter::successors(Some(receiver), |&ty| deref(db, env, ty));
        let steps: Vec<_> = steps.take_while(|ty| !ty.is_error()).take(MAX_DEREFS).collect();
        steps.iter().for_each(|&ty| self.fields(env, ty));
        // A reference has few methods of its own, so those of what it points to come first.
        let (references, values): (Vec<_>, Vec<_>) =
            steps.into_iter().partition(|ty| matches!(ty.kind(), TyKind::Ref(..)));
        let borrowed = values
            .last()
            .map(|&ty| Ty::reference(ty, Mutability::Not))
            .filter(|_| references.is_empty());
        for ty in values.into_iter().chain(references).chain(borrowed) {
            self.members(ty, None, |member| {
                member.kind() == DefKind::Function && hir::function(db, member).has_self
            });
        }
    }

    /// The type of the expression before the `.`.
    fn receiver(&self) -> Option<Ty> {
        let (def, position) = self.body()?;
        let (body, dot) = (hir::body(self.document.db, def), position - 1);
        let receivers = body.exprs.values().filter_map(|expr| match expr.kind {
            ExprKind::Field(base, name) | ExprKind::MethodCall { receiver: base, name, .. } => {
                (body[base].span.hi <= dot && (dot..=dot + 1).contains(&name.span.lo))
                    .then_some(base)
            }
            _ => None,
        });
        let receiver = receivers.max_by_key(|&base| body[base].span.hi)?;
        Some(riddle_infer::infer(self.document.db, def).expr_ty(receiver))
    }

    fn fields(&mut self, env: ParamEnv, ty: Ty) {
        let db = self.document.db;
        let names: Vec<_> = match ty.kind() {
            TyKind::Tuple(elements) => {
                (0..elements.len()).map(|index| Some(index.to_string())).collect()
            }
            TyKind::Adt(def, _) if def.kind() == DefKind::Struct => {
                let fields = hir::variant(db, def).1.fields.iter();
                fields
                    .map(|field| {
                        field
                            .visibility
                            .is_visible_from(self.item)
                            .then(|| field.name.symbol.to_string())
                    })
                    .collect()
            }
            _ => return,
        };
        for (name, ty) in names.iter().zip(field_types(db, env, ty, 0)) {
            if let Some(name) = name.as_ref().filter(|name| self.is_wanted(name)) {
                self.add(name, Kind::Field, ty.to_string());
            }
        }
    }

    /// What follows `Type::`. `generic` is the item whose parameters `ty` is written in.
    pub(super) fn associated_items(&mut self, ty: Ty, generic: Option<DefId>) {
        let db = self.document.db;
        if let Some((def, _)) = ty.as_adt() {
            hir::members(db, def)
                .iter()
                .for_each(|&variant| _ = self.add_def(variant.name().as_str(), variant));
        }
        self.members(ty, generic, |_| true);
    }

    fn members(&mut self, ty: Ty, generic: Option<DefId>, keeps: impl Fn(DefId) -> bool) {
        let db = self.document.db;
        if ty.has_error() && ty.children().is_empty() {
            return;
        }
        let env = if ty.has_params() && generic.is_none() {
            param_env(db, self.item)
        } else {
            ParamEnv::EMPTY
        };
        let is_hidden = |def| {
            !hir::visibility(db, def).is_visible_from(self.item)
                || hir::attrs(db, def).has(AttrFlags::DOC_HIDDEN)
        };
        let holders = holders(db, self.document.source.package, env, ty, generic).iter();
        let usable = holders.filter(|&&def| {
            def.kind() == DefKind::Impl
                || !is_hidden(def) && hir::as_lang_item(db, def) != Some(LangItem::Drop)
        });
        let all = usable.flat_map(|&holder| hir::members(db, holder)).copied();
        let found: Vec<_> = all
            .filter(|&def| self.is_wanted(def.name().as_str()) && keeps(def) && !is_hidden(def))
            .collect();
        found.into_iter().for_each(|def| _ = self.add_def(def.name().as_str(), def));
    }

    /// Offers the fields that a struct literal or pattern lacks, if the cursor is where one goes.
    pub(super) fn struct_fields(&mut self) -> bool {
        let Some((variant, written)) = self.enclosing_struct() else { return false };
        let db = self.document.db;
        for (field, typed) in hir::variant(db, variant)
            .1
            .fields
            .iter()
            .zip(&riddle_types::variant_def(db, variant).fields)
        {
            if field.visibility.is_visible_from(self.item) && !written.contains(&field.name.symbol)
            {
                self.add(field.name.symbol.as_str(), Kind::Field, typed.ty.to_string());
            }
        }
        true
    }

    fn enclosing_struct(&self) -> Option<(DefId, Vec<riddle_base::Symbol>)> {
        let (document, (def, position)) = (self.document, self.body()?);
        let is_at_name =
            matches!(document.kind_before(self.token, 1), TokenKind::OpenBrace | TokenKind::Comma);
        let open = document
            .enclosing(self.token)
            .next()
            .filter(|_| is_at_name)?
            .checked_sub(document.base(def))?;
        let (body, types) = (hir::body(document.db, def), riddle_infer::infer(document.db, def));
        let others = |names: &mut dyn Iterator<Item = hir::Name>| {
            names.filter(|name| name.span.lo != position).map(|name| name.symbol).collect()
        };
        let literals = body.exprs.iter().filter_map(|(id, expr)| match &expr.kind {
            ExprKind::Struct(literal) if literal.path.span.hi == open && expr.span.hi > open => {
                Some((types.item(id)?.def, others(&mut literal.fields.iter().map(|field| field.0))))
            }
            _ => None,
        });
        let patterns = body.pats.iter().filter_map(|(id, pat)| match &pat.kind {
            PatKind::Struct { path, fields, .. } if path.span.hi == open => {
                Some((types.pat_item(id)?.def, others(&mut fields.iter().map(|field| field.0))))
            }
            _ => None,
        });
        literals.chain(patterns).next()
    }
}
