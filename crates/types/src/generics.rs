//! The parameters of a definition, and the bounds on them.

use indexmap::IndexSet;
use riddle_base::{Db, DefId, DefKind, Symbol, query};
use riddle_hir::{self as hir, GenericParamKind};
use rustc_hash::FxBuildHasher;

use crate::{Args, Bound, Fold, ParamEnv, Predicate, TraitRef, Ty, TyFlags, TyKind, TyLowering};

/// The parameters of a definition, its parent's first. A trait's first is `Self`. Variants,
/// lambdas, opaque types and anonymous constants have those of the item around them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Generics {
    pub params: Vec<GenericParam>,
    pub parent_count: usize,
    /// Each parameter as an argument.
    pub identity: Args,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GenericParam {
    pub name: Symbol,
    /// The item that declares it.
    pub owner: DefId,
    pub is_const: bool,
    /// `Self`, or made for an `impl Trait` parameter: it takes no written argument.
    pub is_implicit: bool,
    pub has_default: bool,
    /// `?Sized`, or a trait's `Self`.
    pub maybe_unsized: bool,
}

pub fn generics_of(db: &dyn Db, def: DefId) -> &Generics {
    static NONE: Generics = Generics { params: Vec::new(), parent_count: 0, identity: &[] };
    if hir::generics(db, def).count() == 0 {
        return &NONE;
    }
    collect_generics(db, hir::span_owner(def))
}

#[query]
fn collect_generics(db: &dyn Db, owner: DefId) -> Generics {
    let written = hir::generics(db, owner);
    let mut params =
        written.parent.map_or_else(Vec::new, |def| generics_of(db, def).params.clone());
    let parent_count = params.len();
    for param in &written.params {
        let is_self = param.kind == GenericParamKind::TraitSelf;
        let relaxed = bounds_of_param(written, params.len() as u32).any(|bound| bound.is_maybe);
        params.push(GenericParam {
            name: param.name.symbol,
            owner,
            is_const: matches!(param.kind, GenericParamKind::Const(_)),
            is_implicit: is_self || param.kind == GenericParamKind::Synthetic,
            has_default: param.default.is_some(),
            maybe_unsized: is_self || relaxed,
        });
    }
    let identity = Ty::list((0..).zip(&params).map(|(index, param)| Ty::param(index, param.name)));
    Generics { params, parent_count, identity }
}

/// The bounds that one parameter list and its `where` clause put on parameter `index`.
pub(crate) fn bounds_of_param(
    generics: &hir::Generics,
    index: u32,
) -> impl Iterator<Item = &hir::Bound> {
    let names_param = move |predicate: &&hir::Predicate| {
        let hir::TypeKind::Path(path) = &predicate.ty.kind else { return false };
        matches!(path.res(), Some(hir::Res::Param(param)) if param.index == index)
    };
    generics.predicates.iter().filter(names_param).flat_map(|predicate| &predicate.bounds)
}

/// The declaration of parameter `index` of `def`, and the item that it is in.
fn written_param(db: &dyn Db, def: DefId, index: u32) -> Option<(DefId, &hir::GenericParam)> {
    let owner = generics_of(db, def).params.get(index as usize)?.owner;
    let written = hir::generics(db, owner);
    Some((owner, &written.params[(index - written.parent_count) as usize]))
}

/// The default of parameter `index`, in terms of the earlier ones.
#[query(copy, on_cycle = cyclic_default)]
pub fn param_default(db: &dyn Db, def: DefId, index: u32) -> Option<Ty> {
    let (owner, param) = written_param(db, def, index)?;
    let declared = generics_of(db, owner).params[index as usize];
    Some(TyLowering::new(db, owner).generic_arg(param.default.as_ref()?, declared))
}

fn cyclic_default(_: &dyn Db, _: DefId, _: u32) -> Option<Ty> {
    None
}

/// The type of const parameter `index`.
pub fn const_param_ty(db: &dyn Db, def: DefId, index: u32) -> Ty {
    match written_param(db, def, index) {
        Some((owner, hir::GenericParam { kind: GenericParamKind::Const(ty), .. })) => {
            TyLowering::new(db, owner).ty(ty)
        }
        _ => Ty::error(),
    }
}

/// What a user of `def` must prove: its parent's bounds and its own, with the implicit `Sized`
/// ones, and `Self: Trait` for a trait and its items. Not normalised.
pub fn predicates_of(db: &dyn Db, def: DefId) -> &[Bound] {
    let written = hir::generics(db, def);
    match written.parent {
        _ if !written.params.is_empty() || !written.predicates.is_empty() => {
            collect_predicates(db, hir::span_owner(def))
        }
        Some(parent) => predicates_of(db, parent),
        None => &[],
    }
}

#[query]
fn collect_predicates(db: &dyn Db, owner: DefId) -> Vec<Bound> {
    let parent = hir::generics(db, owner).parent;
    let mut bounds = parent.map_or_else(Vec::new, |parent| predicates_of(db, parent).to_vec());
    TyLowering::new(db, owner).own_predicates(&mut bounds);
    bounds
}

/// What the body of `def` may assume: elaborated and normalised.
pub fn param_env(db: &dyn Db, def: DefId) -> ParamEnv {
    if hir::generics(db, def).count() == 0 {
        return ParamEnv::EMPTY;
    }
    collect_env(db, hir::span_owner(def))
}

#[query(copy, on_cycle = cyclic_env)]
fn collect_env(db: &dyn Db, owner: DefId) -> ParamEnv {
    let mut predicates =
        elaborate(db, predicates_of(db, owner).iter().map(|bound| bound.predicate));
    // A bound without parameters is true or false everywhere, and would only hide impls.
    predicates.retain(|predicate| predicate.has_params());
    let written = ParamEnv::new(&predicates, false);
    if !predicates.iter().any(|predicate| predicate.has(TyFlags::PROJECTION)) {
        return written;
    }
    let normalized = predicates.iter().map(|&predicate| crate::normalize(db, written, predicate));
    let distinct: IndexSet<_, FxBuildHasher> = normalized.filter(|p| p.has_params()).collect();
    ParamEnv::new(&Vec::from_iter(distinct), false)
}

fn cyclic_env(_: &dyn Db, _: DefId) -> ParamEnv {
    ParamEnv::EMPTY
}

/// The bounds on `Self` in a trait's header.
#[query]
pub fn super_predicates(db: &dyn Db, trait_: DefId) -> Vec<Bound> {
    let (mut bounds, subject) = (Vec::new(), generics_of(db, trait_).identity[0]);
    TyLowering::new(db, trait_).bounds(
        subject,
        &hir::trait_data(db, trait_).supertraits,
        &mut bounds,
    );
    bounds
}

/// `trait_ref` and then all of its supertraits, each once.
pub fn supertraits(db: &dyn Db, trait_ref: TraitRef) -> Vec<TraitRef> {
    let implied = elaborate(db, [trait_ref.into()]).into_iter().filter_map(Predicate::as_trait);
    implied.filter(|implied| implied.self_ty() == trait_ref.self_ty()).collect()
}

/// `predicates` and all that their supertraits imply.
pub fn elaborate(db: &dyn Db, predicates: impl IntoIterator<Item = Predicate>) -> Vec<Predicate> {
    // `trait A: B<Item: A>` implies bounds on ever longer projections.
    const MAX_PROJECTIONS: usize = 4;
    let mut all: IndexSet<Predicate, FxBuildHasher> = predicates.into_iter().collect();
    let mut next = 0;
    while let Some(&predicate) = all.get_index(next) {
        next += 1;
        if let Predicate::Trait(TraitRef { def, args }) = predicate
            && projection_chain(args[0]).count() <= MAX_PROJECTIONS
        {
            all.extend(super_predicates(db, def).iter().map(|bound| bound.predicate.subst(args)));
        }
    }
    all.into_iter().collect()
}

/// For `T::A::B`: itself, `T::A` and `T`.
fn projection_chain(ty: Ty) -> impl Iterator<Item = Ty> {
    std::iter::successors(Some(ty), |ty| match ty.kind() {
        TyKind::Projection(_, args) => Some(args[0]),
        _ => None,
    })
}

/// The declared bounds of a trait's associated type or of an opaque type, whose subject is the
/// `Projection` or `Opaque` with identity arguments.
#[query]
pub fn item_bounds(db: &dyn Db, def: DefId) -> Vec<Bound> {
    let mut bounds = Vec::new();
    TyLowering::new(db, def).item_bounds(def, &mut bounds);
    bounds
}

#[query]
fn elaborated_item_bounds(db: &dyn Db, def: DefId) -> Vec<Predicate> {
    elaborate(db, item_bounds(db, def).iter().map(|bound| bound.predicate))
}

/// What a projection, an opaque type or a `dyn` type says about itself. Not normalised. Some may
/// have another subject, as the `Copy` of `Iterator<Item: Copy>` does.
pub(crate) fn carried_bounds(db: &dyn Db, ty: Ty) -> Vec<Predicate> {
    let mut bounds = Vec::new();
    for link in projection_chain(ty) {
        match link.kind() {
            TyKind::Projection(def, args) | TyKind::Opaque(def, args) => {
                bounds
                    .extend(elaborated_item_bounds(db, def).iter().map(|bound| bound.subst(args)));
            }
            TyKind::Dyn(_) => bounds.extend(object_bounds(db, link)),
            _ => {}
        }
    }
    bounds
}

#[query]
fn object_bounds(db: &dyn Db, ty: Ty) -> Vec<Predicate> {
    let TyKind::Dyn(object) = ty.kind() else { return Vec::new() };
    let autos = object.auto_traits.iter().map(|&auto| TraitRef::new(auto, [ty]));
    let mut bounds = elaborate(db, object.trait_ref(ty).into_iter().chain(autos).map(Into::into));
    let sized = hir::find_lang_item(db, hir::LangItem::Sized);
    bounds.retain(|bound| bound.as_trait().is_none_or(|bound| Some(bound.def) != sized));
    for (assoc, value) in object.bindings() {
        let mut traits = bounds.iter().filter_map(|bound| bound.as_trait());
        if let Some(TraitRef { args, .. }) = traits.find(|bound| Some(bound.def) == assoc.parent())
        {
            bounds.push(Predicate::Projection { assoc, args, value });
        }
    }
    bounds
}

/// The elaborated bounds that a `Projection`, `Opaque` or `Dyn` type carries with it, and those of
/// `env` whose subject is `ty`. For method lookup and for a lambda's expected signature.
pub fn bounds_on(db: &dyn Db, env: ParamEnv, ty: Ty) -> Vec<Predicate> {
    let bounds = env.predicates().iter().copied().chain(carried_bounds(db, ty));
    bounds.filter(|bound| bound.args()[0] == ty).collect()
}

/// Whether `def` is an item of a trait, as opposed to one of an impl or a free one.
pub fn is_trait_item(def: DefId) -> bool {
    def.parent().is_some_and(|parent| parent.kind() == DefKind::Trait)
}
