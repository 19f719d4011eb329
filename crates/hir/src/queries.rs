//! The questions that later stages ask.
#![allow(unused_variables)]

use riddle_base::{Db, DefId, File, Package, Site, Symbol, TextRange};
use riddle_diagnostics::Diagnostic;

use crate::*;

/// The declaration of any item. A variant, lambda, opaque type or anonymous constant is no item.
pub fn item(db: &dyn Db, def: DefId) -> &Item {
    unimplemented!()
}
pub fn function(db: &dyn Db, def: DefId) -> &Function {
    unimplemented!()
}
/// A struct or an enum.
pub fn adt(db: &dyn Db, def: DefId) -> &Adt {
    unimplemented!()
}
/// A struct's only variant or an enum's variant, and its position.
pub fn variant(db: &dyn Db, def: DefId) -> (usize, &Variant) {
    unimplemented!()
}
pub fn trait_data(db: &dyn Db, def: DefId) -> &Trait {
    unimplemented!()
}
pub fn impl_data(db: &dyn Db, def: DefId) -> &Impl {
    unimplemented!()
}
pub fn const_data(db: &dyn Db, def: DefId) -> &Const {
    unimplemented!()
}
pub fn static_data(db: &dyn Db, def: DefId) -> &Static {
    unimplemented!()
}
pub fn type_alias(db: &dyn Db, def: DefId) -> &TypeAlias {
    unimplemented!()
}
pub fn opaque(db: &dyn Db, def: DefId) -> &Opaque {
    unimplemented!()
}
/// These three take any definition, and answer for its [`span_owner`].
pub fn generics(db: &dyn Db, def: DefId) -> &Generics {
    unimplemented!()
}
pub fn attrs(db: &dyn Db, def: DefId) -> &Attrs {
    unimplemented!()
}
pub fn visibility(db: &dyn Db, def: DefId) -> Visibility {
    unimplemented!()
}
/// The associated items of a trait or impl, or the variants of an enum, without lowering it.
pub fn members(db: &dyn Db, parent: DefId) -> &[DefId] {
    unimplemented!()
}
/// The first of [`members`] with this name.
pub fn member(db: &dyn Db, parent: DefId, name: Symbol) -> Option<DefId> {
    unimplemented!()
}

/// Whether `def` is a function, constant, static or anonymous constant with a body.
pub fn has_body(db: &dyn Db, def: DefId) -> bool {
    unimplemented!()
}
/// The body of `def`, or for a lambda the body that holds it.
pub fn body(db: &dyn Db, def: DefId) -> &Body {
    unimplemented!()
}
/// The anonymous constants in the declaration and the body of an item.
pub fn anon_consts(db: &dyn Db, def: DefId) -> Vec<DefId> {
    unimplemented!()
}

/// Every item of a package in source order: modules, imports, associated items, derived impls and
/// items in blocks too.
pub fn package_items(db: &dyn Db, package: Package) -> &[DefId] {
    unimplemented!()
}
/// Every impl of a package.
pub fn package_impls(db: &dyn Db, package: Package) -> &[DefId] {
    unimplemented!()
}
/// The package's impls of one trait. Only those that may name it are looked at, so this is cheap.
pub fn trait_impls(db: &dyn Db, package: Package, trait_def: DefId) -> &[DefId] {
    unimplemented!()
}
/// The package's inherent impls that have an item of this name, found without lowering any impl.
pub fn inherent_impls_with(db: &dyn Db, package: Package, name: Symbol) -> &[DefId] {
    unimplemented!()
}
/// The items of this name in the package's traits; each one's parent is its trait.
pub fn trait_items_named(db: &dyn Db, package: Package, name: Symbol) -> &[DefId] {
    unimplemented!()
}
/// `package` and all that it depends on, directly or not.
pub fn visible_packages(db: &dyn Db, package: Package) -> &[Package] {
    unimplemented!()
}
/// Whether Rust's lookup would try `trait_def` for a method call in the body of `owner`.
pub fn is_trait_in_scope(db: &dyn Db, owner: DefId, trait_def: DefId) -> bool {
    unimplemented!()
}
/// The `main` function of a package.
pub fn main_function(db: &dyn Db, package: Package) -> Option<DefId> {
    unimplemented!()
}
/// The item of `std` with this mark. Panics if there is none.
pub fn lang_item(db: &dyn Db, item: LangItem) -> DefId {
    unimplemented!()
}
pub fn find_lang_item(db: &dyn Db, item: LangItem) -> Option<DefId> {
    unimplemented!()
}
/// The mark on `def`, if any.
pub fn as_lang_item(db: &dyn Db, def: DefId) -> Option<LangItem> {
    unimplemented!()
}

/// The item that the spans of `def` are relative to: `def` itself, unless it is a variant, lambda,
/// opaque type or anonymous constant. A `Site` may name either.
pub fn span_owner(def: DefId) -> DefId {
    unimplemented!()
}
/// Where the name of `def` is written.
pub fn name_site(db: &dyn Db, def: DefId) -> Site {
    unimplemented!()
}
/// The bytes of a site. Any edit to the file changes the answer, so keep it out of checking queries.
pub fn locate(db: &dyn Db, site: Site) -> (File, TextRange) {
    unimplemented!()
}
/// The doc comment of an item or variant, without its markers.
pub fn docs(db: &dyn Db, def: DefId) -> String {
    unimplemented!()
}
/// The level that attributes set for `lint` at `site`, through groups such as `unused` too.
pub fn lint_level(db: &dyn Db, site: Site, lint: &str) -> Option<LintLevel> {
    unimplemented!()
}

/// The syntax and name errors of one of [`package_items`], its body included.
pub fn item_diagnostics(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    unimplemented!()
}
/// The text of `--emit hir`.
pub fn print_package(db: &dyn Db, package: Package) -> String {
    unimplemented!()
}
/// The candidate that `name` is most likely a misspelling of.
pub fn closest_name(name: Symbol, candidates: impl IntoIterator<Item = Symbol>) -> Option<Symbol> {
    unimplemented!()
}
