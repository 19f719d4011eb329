//! The types that items declare, in terms of their own parameters and not normalised.

use riddle_base::{Db, DefId, DefKind, Symbol, query};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{self as hir, ItemKind, LangItem};

use crate::{
    ClosureKind, FnSig, Fold, Predicate, TraitRef, Ty, TyFlags, TyKind, TyLowering, const_value,
    generics_of, param_default, predicates_of,
};

/// A struct or enum; a variant's enum; an alias's or associated type's value; an impl's self type;
/// the type of a constant, static or anonymous constant; a function's `FnDef`.
pub fn type_of(db: &dyn Db, def: DefId) -> Ty {
    let identity = || generics_of(db, def).identity;
    match def.kind() {
        DefKind::Struct | DefKind::Enum | DefKind::Variant => {
            Ty::new(TyKind::Adt(hir::span_owner(def), identity()))
        }
        DefKind::Function => Ty::new(TyKind::FnDef(def, identity())),
        DefKind::Opaque => Ty::new(TyKind::Opaque(def, identity())),
        DefKind::AnonConst => crate::consts::anon_const_ty(db, def),
        _ => written_type(db, def).unwrap_or_else(Ty::error),
    }
}

/// `None` if it is written in terms of itself.
#[query(copy, on_cycle = cyclic_type)]
fn written_type(db: &dyn Db, def: DefId) -> Option<Ty> {
    Some(TyLowering::new(db, def).written_type())
}

fn cyclic_type(_: &dyn Db, _: DefId) -> Option<Ty> {
    None
}

/// Of a function, or the constructor of a tuple struct or variant. An `impl Trait` result is
/// `Opaque(def, identity)`.
#[query(copy)]
pub fn fn_sig(db: &dyn Db, def: DefId) -> FnSig {
    match def.kind() {
        DefKind::Function => TyLowering::new(db, def).fn_sig(hir::function(db, def)),
        _ => FnSig::new(variant_def(db, def).fields.iter().map(|field| field.ty), type_of(db, def)),
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AdtDef {
    pub def: DefId,
    pub is_enum: bool,
    /// A struct has one, whose `def` is the struct.
    pub variants: Vec<VariantDef>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariantDef {
    pub def: DefId,
    pub fields: Vec<FieldDef>,
}

/// Shape, visibility and position are in the HIR, at the same index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldDef {
    /// `0`, `1`, .. in a tuple struct.
    pub name: Symbol,
    /// In terms of the type's parameters, not normalised.
    pub ty: Ty,
}

impl AdtDef {
    /// The position of a variant; 0 for a struct.
    pub fn variant_index(&self, variant: DefId) -> usize {
        self.variants.iter().position(|known| known.def == variant).unwrap_or(0)
    }
}

#[query]
pub fn adt_def(db: &dyn Db, def: DefId) -> AdtDef {
    let written = hir::adt(db, def);
    let variants = TyLowering::new(db, def).variants(written);
    AdtDef { def, is_enum: written.is_enum, variants }
}

/// The fields of a struct or of a variant.
pub fn variant_def(db: &dyn Db, def: DefId) -> &VariantDef {
    let index = if def.kind() == DefKind::Variant { hir::variant(db, def).0 } else { 0 };
    &adt_def(db, hir::span_owner(def)).variants[index]
}

/// The integer type of an enum's discriminants: its `#[repr]`, or `isize`.
pub fn discriminant_ty(db: &dyn Db, enum_: DefId) -> Ty {
    hir::attrs(db, enum_).repr.map_or_else(Ty::isize, Ty::from)
}

/// The discriminant of each variant. One that is not written follows the one before.
#[query(on_cycle = positional_discriminants)]
pub fn discriminants(db: &dyn Db, enum_: DefId) -> Vec<i128> {
    let mut previous = -1i128;
    let next = |variant: &hir::Variant| {
        let written = variant.discriminant.and_then(|constant| const_value(db, constant, &[]));
        previous = written.map_or(previous.wrapping_add(1), |bits| bits as i128);
        previous
    };
    hir::adt(db, enum_).variants.iter().map(next).collect()
}

/// The discriminant of one variant, without those of the later ones, which may be written with it.
pub fn discriminant_of(db: &dyn Db, variant: DefId) -> Option<i128> {
    let earlier = &hir::adt(db, variant.parent()?).variants[..=hir::variant(db, variant).0];
    let written =
        (0..).zip(earlier.iter().rev()).find_map(|(gap, it)| Some((gap, it.discriminant?)));
    match written {
        Some((gap, constant)) => Some((const_value(db, constant, &[])? as i128).wrapping_add(gap)),
        None => Some(earlier.len() as i128 - 1),
    }
}

fn positional_discriminants(db: &dyn Db, enum_: DefId) -> Vec<i128> {
    (0..hir::adt(db, enum_).variants.len() as i128).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImplHeader {
    pub def: DefId,
    pub self_ty: Ty,
    /// `None` for an inherent impl, and for one whose trait is unknown.
    pub trait_ref: Option<TraitRef>,
    pub is_negative: bool,
    /// It applies only where no other impl does.
    pub is_fallback: bool,
    pub param_count: u32,
}

impl ImplHeader {
    /// The self type, and then the other arguments of the trait.
    pub(crate) fn types(&self) -> &[Ty] {
        self.trait_ref.map_or(std::slice::from_ref(&self.self_ty), |trait_ref| trait_ref.args)
    }
}

#[query(copy, on_cycle = cyclic_header)]
pub fn impl_header(db: &dyn Db, def: DefId) -> ImplHeader {
    let (written, self_ty) = (hir::impl_data(db, def), type_of(db, def));
    let bound = written.trait_ref.as_ref();
    ImplHeader {
        def,
        self_ty,
        trait_ref: bound.map(|bound| TyLowering::new(db, def).trait_ref(self_ty, bound)),
        is_negative: written.is_negative,
        is_fallback: hir::attrs(db, def).has(hir::AttrFlags::FALLBACK),
        param_count: hir::generics(db, def).count() as u32,
    }
}

fn cyclic_header(_: &dyn Db, def: DefId) -> ImplHeader {
    ImplHeader {
        def,
        self_ty: Ty::error(),
        trait_ref: None,
        is_negative: false,
        is_fallback: false,
        param_count: 0,
    }
}

/// The item of `impl_` that implements `trait_item`, if it does not take the default.
pub fn impl_item(db: &dyn Db, impl_: DefId, trait_item: DefId) -> Option<DefId> {
    let implements =
        |item: &DefId| item.name() == trait_item.name() && item.kind() == trait_item.kind();
    hir::members(db, impl_).iter().copied().find(implements)
}

/// The value that `impl_` gives the associated type `assoc`, in terms of the impl's parameters.
#[query(copy)]
pub fn impl_assoc_ty(db: &dyn Db, impl_: DefId, assoc: DefId) -> Ty {
    if let Some(item) = impl_item(db, impl_, assoc) {
        return type_of(db, item);
    }
    let (Some(bound), Some(trait_ref)) =
        (&hir::impl_data(db, impl_).trait_ref, impl_header(db, impl_).trait_ref)
    else {
        return Ty::error();
    };
    // The header of `impl Fn(A) -> R for T` holds the value of `Output`.
    match bound.args.as_ref().and_then(|args| args.constraints.first()) {
        Some(hir::Constraint { kind: hir::ConstraintKind::Equals(ty), .. }) => {
            TyLowering::new(db, impl_).ty(ty)
        }
        _ => type_of(db, assoc).subst(trait_ref.args),
    }
}

/// The associated type `name` of `trait_ref` or of a supertrait, as a `Projection`.
pub fn assoc_type_named(db: &dyn Db, trait_ref: TraitRef, name: Symbol) -> Option<Ty> {
    TyLowering::new(db, trait_ref.def).find_assoc_type(trait_ref, name)
}

impl ClosureKind {
    pub const ALL: [ClosureKind; 3] = [ClosureKind::Fn, ClosureKind::FnMut, ClosureKind::FnOnce];

    pub fn lang_item(self) -> LangItem {
        match self {
            ClosureKind::Fn => LangItem::Fn,
            ClosureKind::FnMut => LangItem::FnMut,
            ClosureKind::FnOnce => LangItem::FnOnce,
        }
    }

    pub fn from_lang_item(item: LangItem) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.lang_item() == item)
    }

    /// The kind that `trait_` stands for, if it is `Fn`, `FnMut` or `FnOnce`.
    pub fn of_trait(db: &dyn Db, trait_: DefId) -> Option<Self> {
        hir::as_lang_item(db, trait_).and_then(Self::from_lang_item)
    }
}

/// Why a trait's method cannot be called on a `dyn` value, as a clause: "it has type parameters".
#[query(copy)]
pub fn why_not_dispatchable(db: &dyn Db, method: DefId) -> Option<&'static str> {
    let (generics, sig) = (generics_of(db, method), fn_sig(db, method));
    let self_ty = generics.identity[0];
    if !hir::function(db, method).has_self {
        Some("it has no `self` parameter")
    } else if generics.params.len() > generics.parent_count {
        Some("it has type parameters")
    } else if requires_sized(db, method, self_ty) {
        Some("it requires `Self: Sized`")
    } else if sig.params()[0] == self_ty {
        Some("it takes `self` by value")
    } else if sig.result().has(TyFlags::OPAQUE) {
        Some("it returns `impl Trait`")
    } else if mentions_bare(sig.result(), self_ty) {
        Some("it returns `Self`")
    } else if sig.params()[1..].iter().any(|&param| mentions_bare(param, self_ty)) {
        Some("it takes `Self` as a parameter")
    } else {
        None
    }
}

/// Whether the method's own `where` clause implies `Self: Sized`.
fn requires_sized(db: &dyn Db, method: DefId, self_ty: Ty) -> bool {
    let inherited = method.parent().map_or(0, |trait_| predicates_of(db, trait_).len());
    let own = predicates_of(db, method)[inherited..].iter().map(|bound| bound.predicate);
    let sized = TraitRef::new(hir::lang_item(db, LangItem::Sized), [self_ty]);
    crate::elaborate(db, own).contains(&Predicate::Trait(sized))
}

/// Whether `ty` holds `target` other than as the subject of a projection.
fn mentions_bare(ty: Ty, target: Ty) -> bool {
    let children = match ty.kind() {
        TyKind::Projection(_, args) if args[0] == target => &args[1..],
        _ => ty.children(),
    };
    ty == target || children.iter().any(|&child| mentions_bare(child, target))
}

/// Faults in the types written in an item's signature, fields, bounds and header.
///
/// The queries above drop their diagnostics, so that moving a token changes none of their results.
pub fn signature_diagnostics(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    let item = hir::item(db, def);
    let (mut lowering, mut bounds) = (TyLowering::new(db, def), Vec::new());
    let is_aliased = matches!(item.kind, ItemKind::TypeAlias(_) | ItemKind::Impl(_));
    if is_aliased && written_type(db, def).is_none() {
        return vec![expands_to_itself(db, def, item)];
    }
    lowering.own_predicates(&mut bounds);
    check_params(db, def, &item.generics, &mut lowering);
    match &item.kind {
        ItemKind::Function(function) => {
            lowering.fn_sig(function);
            function
                .opaques
                .iter()
                .for_each(|opaque| lowering.item_bounds(opaque.def, &mut bounds));
        }
        ItemKind::Adt(adt) => drop(lowering.variants(adt)),
        ItemKind::Trait(trait_) => {
            lowering.bounds(generics_of(db, def).identity[0], &trait_.supertraits, &mut bounds);
        }
        ItemKind::Impl(impl_) => {
            let self_ty = lowering.written_type();
            lowering.bounds(self_ty, impl_.trait_ref.as_slice(), &mut bounds);
        }
        ItemKind::TypeAlias(_) if crate::is_trait_item(def) => {
            lowering.written_type();
            lowering.item_bounds(def, &mut bounds);
        }
        ItemKind::Const(_) | ItemKind::Static(_) | ItemKind::TypeAlias(_) => {
            lowering.written_type();
        }
        ItemKind::Other => {}
    }
    lowering.diagnostics
}

fn check_params(db: &dyn Db, def: DefId, written: &hir::Generics, lowering: &mut TyLowering<'_>) {
    for (index, param) in (written.parent_count..).zip(&written.params) {
        if let hir::GenericParamKind::Const(ty) = &param.kind {
            lowering.const_param_type(ty);
        }
        let Some(default) = &param.default else { continue };
        if param_default(db, def, index).is_some() {
            lowering.generic_arg(default, generics_of(db, def).params[index as usize]);
        } else {
            let message = format!("the default of `{}` expands to itself", param.name.symbol);
            let error = Diagnostic::error(391, message).primary(param.name.span.within(def), "");
            lowering.diagnostics.push(error);
        }
    }
}

fn expands_to_itself(db: &dyn Db, def: DefId, item: &hir::Item) -> Diagnostic {
    let site = hir::name_site(db, def);
    if let ItemKind::Impl(_) = item.kind {
        return Diagnostic::error(391, "the type of this impl is written in terms of itself")
            .primary(site, "")
            .help("name the type instead of writing `Self`");
    }
    Diagnostic::error(391, format!("the type alias `{}` expands to itself", def.name()))
        .primary(site, "expanding this never ends")
        .help("a type that refers to itself must be a struct or an enum")
}
