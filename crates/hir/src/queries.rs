//! The questions that later stages ask about one definition.

use riddle_base::{Db, DefId, DefKind, Symbol};
use riddle_diagnostics::Diagnostic;

use crate::lower::{Findings, lowered_body, lowered_item};
use crate::outline::{declaring_outline, module_file};
use crate::*;

/// The declaration of any item. A variant, lambda, opaque type or anonymous constant is no item.
pub fn item(db: &dyn Db, def: DefId) -> &Item {
    &lowered_item(db, def).item
}

macro_rules! item_kinds {
    ($($(#[$doc:meta])* $name:ident: $kind:ident,)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(db: &dyn Db, def: DefId) -> &$kind {
            match &item(db, def).kind {
                ItemKind::$kind(data) => data,
                _ => panic!("{def:?} is no {}", stringify!($kind)),
            }
        }
    )*};
}

item_kinds! {
    function: Function,
    /// A struct or an enum.
    adt: Adt,
    trait_data: Trait,
    impl_data: Impl,
    const_data: Const,
    static_data: Static,
    type_alias: TypeAlias,
}

/// A struct's only variant or an enum's variant, and its position.
pub fn variant(db: &dyn Db, def: DefId) -> (usize, &Variant) {
    let lowered = lowered_item(db, span_owner(def));
    let index = lowered.variant_positions.get(&def).copied().unwrap_or(0);
    match &lowered.item.kind {
        ItemKind::Adt(adt) => (index, &adt.variants[index]),
        _ => panic!("{def:?} is no struct or variant"),
    }
}

pub fn opaque(db: &dyn Db, def: DefId) -> &Opaque {
    &function(db, span_owner(def)).opaques[def.disambiguator() as usize]
}

/// The generics of the [`span_owner`] of any definition.
pub fn generics(db: &dyn Db, def: DefId) -> &Generics {
    &item(db, span_owner(def)).generics
}

/// The attributes of the [`span_owner`] of any definition.
pub fn attrs(db: &dyn Db, def: DefId) -> &Attrs {
    &item(db, span_owner(def)).attrs
}

/// The visibility of the [`span_owner`] of any definition.
pub fn visibility(db: &dyn Db, def: DefId) -> Visibility {
    item(db, span_owner(def)).visibility
}

/// The associated items of a trait or impl, or the variants of an enum, without lowering it.
pub fn members(db: &dyn Db, parent: DefId) -> &[DefId] {
    declaring_outline(db, parent).members.get(&parent).map_or(&[], Vec::as_slice)
}

/// The first of [`members`] with this name.
pub fn member(db: &dyn Db, parent: DefId, name: Symbol) -> Option<DefId> {
    members(db, parent).iter().copied().find(|member| member.name() == name)
}

/// Whether `def` is a function, constant, static or anonymous constant with a body.
pub fn has_body(db: &dyn Db, def: DefId) -> bool {
    match def.kind() {
        DefKind::Function => function(db, def).has_body,
        DefKind::Const => const_data(db, def).has_body,
        DefKind::Static => !static_data(db, def).is_import,
        kind => kind == DefKind::AnonConst,
    }
}

/// The body of `def`, or for a lambda the body that holds it.
pub fn body(db: &dyn Db, def: DefId) -> &Body {
    match (def.kind(), def.parent()) {
        (DefKind::Closure, Some(parent)) => body(db, parent),
        (DefKind::AnonConst, _) => {
            &findings_around(db, def).anon_consts[def.disambiguator() as usize]
        }
        _ => &lowered_body(db, def).body,
    }
}

/// What lowering found in the declaration of an item, then in its body.
pub(crate) fn findings(db: &dyn Db, def: DefId) -> impl Iterator<Item = &Findings> {
    let body = has_body(db, def).then(|| &lowered_body(db, def).findings);
    std::iter::once(&lowered_item(db, def).findings).chain(body)
}

/// The anonymous constants in the declaration and the body of an item.
pub fn anon_consts(db: &dyn Db, def: DefId) -> Vec<DefId> {
    findings(db, def).flat_map(|found| &found.anon_consts).map(|body| body.owner).collect()
}

/// Where an anonymous constant is a generic argument. `None` for a length or a discriminant.
pub fn const_argument(db: &dyn Db, def: DefId) -> Option<ConstArgument> {
    findings_around(db, def).const_arguments.get(&def).copied()
}

/// What lowering found in the declaration or the body that holds an anonymous constant.
fn findings_around(db: &dyn Db, def: DefId) -> &Findings {
    match def.name() == crate::lower::in_body_name() {
        true => &lowered_body(db, span_owner(def)).findings,
        false => &lowered_item(db, span_owner(def)).findings,
    }
}

/// Each segment of a path in an item, its body included, that names a definition or a generic
/// parameter. Variables, and names that need types, are not among them.
pub fn references(db: &dyn Db, def: DefId) -> impl Iterator<Item = &(riddle_base::Span, Res)> {
    findings(db, def).flat_map(|found| &found.references)
}

/// Those of [`references`] that are outside the body, which this leaves unparsed.
pub fn declared_references(db: &dyn Db, def: DefId) -> &[(riddle_base::Span, Res)] {
    &lowered_item(db, def).findings.references
}

/// Whether a syntax or name error was reported in the declaration of an item.
pub fn declaration_has_errors(db: &dyn Db, def: DefId) -> bool {
    lowered_item(db, def).findings.has_errors
}

/// The syntax and name errors of one of [`package_items`], its body included.
pub fn item_diagnostics(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    if def.kind() == DefKind::Module && module_file(db, def).is_some() {
        let source = file_source(db, def);
        diagnostics
            .extend(source.syntax.errors.iter().map(|error| error.to_diagnostic(source.file)));
        diagnostics.extend(crate::lower::check_file_attrs(source));
    }
    diagnostics
        .extend(declaring_outline(db, def).diagnostics.get(&def).into_iter().flatten().cloned());
    diagnostics.extend(findings(db, def).flat_map(|found| &found.diagnostics).cloned());
    diagnostics
}

/// The kind of a definition in words, with its article: "an enum".
pub fn describe(def: DefId) -> &'static str {
    let is_member =
        def.parent().is_some_and(|parent| matches!(parent.kind(), DefKind::Trait | DefKind::Impl));
    match def.kind() {
        DefKind::Function if is_member => "a method",
        DefKind::Const if is_member => "an associated constant",
        DefKind::TypeAlias if is_member => "an associated type",
        DefKind::Module => "a module",
        DefKind::Block => "a block",
        DefKind::Use => "an import",
        DefKind::Struct => "a struct",
        DefKind::Enum => "an enum",
        DefKind::Variant => "a variant",
        DefKind::Trait => "a trait",
        DefKind::Impl => "an impl",
        DefKind::Function => "a function",
        DefKind::Const | DefKind::AnonConst => "a constant",
        DefKind::Static => "a static",
        DefKind::TypeAlias => "a type alias",
        DefKind::Closure => "a lambda",
        DefKind::Opaque => "an `impl Trait` type",
    }
}
