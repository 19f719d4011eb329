//! Finds the items, fields and variants that nothing uses.

use riddle_base::{Db, DefId, DefKind, Package, PackageKind, Symbol};
use riddle_diagnostics::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::unused::{FileMentions, Mentions};
use crate::index::outlines;
use crate::lower::Member;
use crate::*;

/// The items that the roots reach.
#[derive(Default)]
struct Liveness<'a> {
    mentions: FxHashMap<DefId, &'a Mentions>,
    /// The members of inherent impls and traits, under their name alone and with their type.
    members: FxHashMap<Member, Vec<DefId>>,
    /// Those that any type may have: of traits, and of impls for an alias or a `dyn`.
    shared: FxHashMap<Symbol, Vec<DefId>>,
    /// The trait impls that each type, or else each trait, keeps.
    impls: FxHashMap<DefId, Vec<DefId>>,
    live: FxHashSet<DefId>,
}

impl<'a> Liveness<'a> {
    fn new(db: &dyn Db, package: Package, files: &[&'a FileMentions]) -> Self {
        let mentions =
            files.iter().flat_map(|file| &file.by_item).map(|(&def, found)| (def, found));
        let mut liveness = Liveness { mentions: mentions.collect(), ..Liveness::default() };
        for outline in outlines(db, package) {
            for def in outline.items.iter().filter(|def| def.kind() == DefKind::Trait) {
                liveness.add_members(None, &outline.members[def]);
            }
            for (def, trait_path) in &outline.impls {
                if trait_path.is_some() {
                    let keeper = keeper(db, *def).unwrap_or(package.root(db));
                    liveness.impls.entry(keeper).or_default().push(*def);
                    continue;
                }
                liveness.add_members(impl_data(db, *def).self_type.adt(), &outline.members[def]);
            }
        }
        liveness
    }

    fn add_members(&mut self, adt: Option<DefId>, members: &[DefId]) {
        for &member in members {
            let name = member.name();
            self.members.entry((None, name)).or_default().push(member);
            match adt {
                Some(_) => self.members.entry((adt, name)).or_default().push(member),
                None => self.shared.entry(name).or_default().push(member),
            }
        }
    }

    /// What a mention may mean, but for what earlier ones have given.
    fn take_members(&mut self, mention @ (_, name): Member) -> Vec<DefId> {
        self.members
            .remove(&mention)
            .into_iter()
            .chain(self.shared.remove(&name))
            .flatten()
            .collect()
    }

    fn reach(&mut self, db: &dyn Db, mut pending: Vec<DefId>) {
        while let Some(def) = pending.pop() {
            if !self.live.insert(def) {
                continue;
            }
            pending.extend(
                def.parent()
                    .filter(|parent| matches!(parent.kind(), DefKind::Trait | DefKind::Impl)),
            );
            for block in self.impls.remove(&def).into_iter().flatten() {
                pending.push(block);
                pending.extend(members(db, block));
            }
            if def.kind() == DefKind::Trait {
                pending.extend(members(db, def));
            }
            let Some(&mentions) = self.mentions.get(&def) else { continue };
            pending.extend(&mentions.defs);
            pending.extend(mentions.members.iter().flat_map(|&member| self.take_members(member)));
        }
    }

    /// The types among `pending`, and all that their declarations name.
    fn types_behind(&self, mut pending: Vec<DefId>) -> FxHashSet<DefId> {
        let mut found = FxHashSet::default();
        while let Some(def) = pending.pop() {
            if matches!(def.kind(), DefKind::Struct | DefKind::Enum | DefKind::TypeAlias)
                && found.insert(def)
            {
                pending.extend(
                    self.mentions.get(&def).into_iter().flat_map(|mentions| &mentions.defs),
                );
            }
        }
        found
    }
}

pub(super) fn dead_code(db: &dyn Db, package: Package, files: &[&FileMentions]) -> Vec<Diagnostic> {
    let main = main_function(db, package);
    if main.is_none() && package.kind(db) == PackageKind::Program {
        return Vec::new();
    }
    let mut liveness = Liveness::new(db, package, files);
    let roots = files.iter().flat_map(|file| file.roots.iter().copied());
    liveness.reach(db, roots.chain(main).chain([package.root(db)]).collect());
    let candidates = package_items(db, package).iter().copied().filter(|&def| can_be_dead(db, def));
    let (used, dead): (Vec<_>, Vec<_>) = candidates.partition(|def| liveness.live.contains(def));
    // What an item that is allowed to be unused mentions is not blamed either.
    let is_allowed =
        |&def: &DefId| lint_level(db, name_site(db, def), "dead_code") == Some(LintLevel::Allow);
    liveness.reach(db, dead.iter().copied().filter(is_allowed).collect());

    let warn = |def: DefId| {
        let noun = describe(def).split_once(' ').map_or("item", |(_, noun)| noun);
        Diagnostic::warning("dead_code", format!("{noun} `{}` is never used", def.name()))
            .primary(name_site(db, def), "")
    };
    let is_outermost = |def: DefId| {
        def.ancestors()
            .skip(1)
            .all(|outer| outer.kind() != DefKind::Function || liveness.live.contains(&outer))
    };
    let dead = dead.into_iter().filter(|&def| !liveness.live.contains(&def) && is_outermost(def));

    let in_c =
        liveness.types_behind(files.iter().flat_map(|file| file.shared_with_c.clone()).collect());
    let built: FxHashSet<_> = files.iter().flat_map(|file| &file.parts).copied().collect();
    let read = files.iter().flat_map(|file| &file.member_names).chain(&built).copied().collect();
    let parts = Parts { db, built, read, is_program: package.kind(db) == PackageKind::Program };
    let adts = used
        .into_iter()
        .filter(|def| matches!(def.kind(), DefKind::Struct | DefKind::Enum) && !in_c.contains(def));
    dead.map(warn).chain(adts.flat_map(|def| parts.unused(def))).collect()
}

/// Judges the fields and variants of the types that are used.
struct Parts<'a> {
    db: &'a dyn Db,
    built: FxHashSet<Symbol>,
    /// With the names of methods too, since `x.f()` may call a field.
    read: FxHashSet<Symbol>,
    is_program: bool,
}

impl Parts<'_> {
    fn unused(&self, def: DefId) -> Vec<Diagnostic> {
        let item = item(self.db, def);
        let is_exported = |visibility| {
            !self.is_program && [item.visibility, visibility] == [Visibility::Public; 2]
        };
        let is_unused = |name: Name, used: &FxHashSet<Symbol>| {
            !used.contains(&name.symbol) && !name.symbol.as_str().starts_with('_')
        };
        let warn = |name: Name, message| {
            Diagnostic::warning("dead_code", message).primary(name.span.within(def), "")
        };
        let mut warnings = Vec::new();
        // Code that depends on the layout may use a part without naming it.
        if item.attrs.flags.intersects(AttrFlags::REPR_C | AttrFlags::REPR_TRANSPARENT)
            || item.attrs.repr.is_some()
        {
            return warnings;
        }
        for variant in &adt(self.db, def).variants {
            if variant.def != def
                && !is_exported(item.visibility)
                && is_unused(variant.name, &self.built)
            {
                warnings.push(warn(
                    variant.name,
                    format!("variant `{}` is never built", variant.name.symbol),
                ));
            } else if variant.shape == Shape::Record {
                let unread = variant.fields.iter().filter(|field| {
                    !is_exported(field.visibility)
                        && is_unused(field.name, &self.read)
                        && !self.is_marker(&field.ty)
                });
                warnings.extend(unread.map(|field| {
                    warn(field.name, format!("field `{}` is never read", field.name.symbol))
                }));
            }
        }
        warnings
    }

    /// Whether a field of this type holds nothing, and so is there for another reason.
    fn is_marker(&self, ty: &TypeRef) -> bool {
        ty.kind == TypeKind::Tuple(Vec::new())
            || ty.adt().is_some_and(|def| as_lang_item(self.db, def) == Some(LangItem::PhantomData))
    }
}

/// The package's own type that a trait impl is for, or else its own trait.
fn keeper(db: &dyn Db, def: DefId) -> Option<DefId> {
    let block = impl_data(db, def);
    let candidates =
        block.self_type.adt().into_iter().chain(block.trait_ref.as_ref().map(|of| of.trait_def));
    candidates.into_iter().find(|each| each.package_root() == def.package_root())
}

fn can_be_dead(db: &dyn Db, def: DefId) -> bool {
    let belongs_to_trait = def.parent().is_some_and(|parent| match parent.kind() {
        DefKind::Impl => impl_data(db, parent).trait_ref.is_some(),
        kind => kind == DefKind::Trait,
    });
    !matches!(def.kind(), DefKind::Module | DefKind::Use | DefKind::Impl) && !belongs_to_trait
}
