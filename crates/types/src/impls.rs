//! Finds impls by the outermost constructor of their self type.
//!
//! By the orphan rule, an impl lives in the package of its trait or of a type at the top of one of
//! its arguments. So only those packages are searched, and a goal without variables has one answer
//! in the whole program.

use riddle_base::{Db, DefId, Package, Symbol, query};
use riddle_hir::{self as hir, AttrFlags, LangItem};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::generics::bounds_of_param;
use crate::{FloatTy, ImplHeader, IntTy, Mutability, Ty, TyKind, VarKind, impl_header};

/// The outermost constructor of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum SelfKey {
    Leaf(Ty),
    Def(DefId),
    Tuple(usize),
    Array,
    Slice,
    Ref(Mutability),
    Ptr(Mutability),
    FnPtr(usize),
    Dyn(Option<DefId>),
}

impl SelfKey {
    fn of(ty: Ty) -> Option<SelfKey> {
        use TyKind::*;
        Some(match ty.kind() {
            Bool | Char | Str | Never | Int(_) | Float(_) | Const(_) => SelfKey::Leaf(ty),
            Adt(def, _) | FnDef(def, _) | Closure(def, _) | Opaque(def, _) => SelfKey::Def(def),
            Tuple(elements) => SelfKey::Tuple(elements.len()),
            Array(..) => SelfKey::Array,
            Slice(_) => SelfKey::Slice,
            Ref(_, mutability) => SelfKey::Ref(mutability),
            Ptr(_, mutability) => SelfKey::Ptr(mutability),
            FnPtr(sig) => SelfKey::FnPtr(sig.types.len()),
            Dyn(object) => SelfKey::Dyn(object.principal),
            Param(_) | Projection(..) | Unevaluated(..) | Infer(_) | Error => return None,
        })
    }
}

/// More impls than this for one constructor are told apart by the constructors that follow it.
const CROWD: usize = 32;
const MAX_PREFIX: usize = 16;

/// The constructors in `types` as they are written, up to the first part that could be any type.
fn prefix(types: &[Ty]) -> SmallVec<[SelfKey; 4]> {
    let mut keys = SmallVec::new();
    let mut is_last = |ty: Ty| {
        let key = SelfKey::of(ty).filter(|_| !matches!(ty.kind(), TyKind::Opaque(..)));
        keys.extend(key);
        key.is_none() || keys.len() == MAX_PREFIX
    };
    types.iter().any(|ty| ty.any(&mut is_last));
    keys
}

/// The positions of impls, by the [`prefix`] of their headers.
#[derive(Debug, Default, PartialEq)]
struct Trie {
    here: Vec<u32>,
    next: FxHashMap<SelfKey, Trie>,
}

impl Trie {
    fn insert(&mut self, keys: &[SelfKey], position: u32) {
        keys.iter().fold(self, |node, &key| node.next.entry(key).or_default()).here.push(position);
    }

    /// Adds the impls whose prefix is the start of `keys`, or starts with it.
    fn find(&self, keys: &[SelfKey], found: &mut Vec<u32>) {
        found.extend(&self.here);
        match keys {
            [] => self.next.values().for_each(|node| node.find(keys, found)),
            [first, rest @ ..] => {
                self.next.get(first).into_iter().for_each(|node| node.find(rest, found))
            }
        }
    }
}

/// Some impls, with the positions of those that each kind of self type might use.
#[derive(Debug, Default, PartialEq)]
struct ImplIndex {
    headers: Vec<ImplHeader>,
    by_key: FxHashMap<SelfKey, SmallVec<[u32; 2]>>,
    /// The impls of the crowded entries of `by_key`.
    crowded: Trie,
    /// `impl<T> .. for T`.
    blanket: Vec<u32>,
    /// `impl<T: Closed> .. for T`, which `by_key` also lists under each implementor.
    closed: Vec<u32>,
    integer: Vec<u32>,
    float: Vec<u32>,
}

pub(crate) type Headers<'db> = SmallVec<[&'db ImplHeader; 4]>;

impl ImplIndex {
    fn new(db: &dyn Db, impls: &[DefId]) -> Self {
        let mut index = Self::default();
        for &def in impls {
            let header = impl_header(db, def);
            let position = index.headers.len() as u32;
            index.headers.push(header);
            if let Some(key) = SelfKey::of(header.self_ty) {
                index.insert(&[key], position);
            } else if let Some(keys) = closed_keys(db, header) {
                index.insert(keys, position);
                index.closed.push(position);
            } else if !header.self_ty.is_error() {
                index.blanket.push(position);
            }
        }
        for (&key, positions) in index.by_key.iter().filter(|(_, all)| all.len() > CROWD) {
            for &position in positions {
                let keys = prefix(index.headers[position as usize].types());
                index.crowded.insert(
                    if keys.is_empty() { std::slice::from_ref(&key) } else { &keys },
                    position,
                );
            }
        }
        index
    }

    fn insert(&mut self, keys: &[SelfKey], position: u32) {
        keys.iter().for_each(|&key| self.by_key.entry(key).or_default().push(position));
        let has = |test: fn(Ty) -> bool| {
            keys.iter().any(|key| matches!(*key, SelfKey::Leaf(ty) if test(ty)))
        };
        if has(Ty::is_integral) {
            self.integer.push(position);
        }
        if has(Ty::is_float) {
            self.float.push(position);
        }
    }

    /// `types` holds the self type, and may go on with the trait's other arguments.
    fn find<'db>(&'db self, types: &[Ty], found: &mut Headers<'db>) {
        let (self_ty, mut narrowed) = (types[0], Vec::new());
        let specific = match (self_ty.kind(), SelfKey::of(self_ty)) {
            (TyKind::Infer(var), _) => match var.kind {
                VarKind::General => return found.extend(&self.headers),
                VarKind::Int => &self.integer[..],
                VarKind::Float => &self.float,
            },
            (TyKind::Opaque(..), _) | (_, None) => &self.closed,
            (_, Some(key)) => match self.by_key.get(&key) {
                Some(positions) if positions.len() > CROWD => {
                    self.crowded.find(&prefix(types), &mut narrowed);
                    narrowed.sort_unstable();
                    &narrowed
                }
                positions => positions.map_or(&[][..], |positions| positions),
            },
        };
        let positions = specific.iter().chain(&self.blanket);
        found.extend(positions.map(|&position| &self.headers[position as usize]));
    }
}

/// For `impl<T: Closed> .. for T`, the implementors of the closed trait.
fn closed_keys(db: &dyn Db, header: ImplHeader) -> Option<&[SelfKey]> {
    let TyKind::Param(param) = header.self_ty.kind() else { return None };
    let mut traits =
        bounds_of_param(hir::generics(db, header.def), param.index).map(|b| b.trait_def);
    let closed = traits.find(|&def| hir::attrs(db, def).has(AttrFlags::CLOSED))?;
    Some(implementors(db, closed))
}

#[query]
fn implementors(db: &dyn Db, closed: DefId) -> Vec<SelfKey> {
    // The number traits hold what their names say, which saves reading their impls.
    let ints = |keep: fn(IntTy) -> bool| {
        let ints = IntTy::ALL.iter().copied().filter(|&int| keep(int));
        ints.map(|int| SelfKey::Leaf(Ty::int(int))).collect()
    };
    match hir::as_lang_item(db, closed) {
        Some(LangItem::Integer) => ints(|_| true),
        Some(LangItem::Signed) => ints(IntTy::is_signed),
        Some(LangItem::Unsigned) => ints(|int| !int.is_signed()),
        Some(LangItem::Float) => {
            FloatTy::ALL.iter().map(|&ty| SelfKey::Leaf(Ty::float(ty))).collect()
        }
        _ => {
            let index = trait_index(db, db.package_of(closed), closed);
            index.by_key.keys().copied().collect()
        }
    }
}

#[query(on_cycle = no_trait_impls)]
fn trait_index(db: &dyn Db, package: Package, trait_: DefId) -> ImplIndex {
    ImplIndex::new(db, hir::trait_impls(db, package, trait_))
}

fn no_trait_impls(_: &dyn Db, _: Package, _: DefId) -> ImplIndex {
    ImplIndex::default()
}

#[query(on_cycle = no_inherent_impls)]
fn inherent_index(db: &dyn Db, package: Package, name: Symbol) -> ImplIndex {
    ImplIndex::new(db, hir::inherent_impls_with(db, package, name))
}

fn no_inherent_impls(_: &dyn Db, _: Package, _: Symbol) -> ImplIndex {
    ImplIndex::default()
}

/// Whether a `def<T>` belongs to the package that owns `T`, as `Box<T>` does.
pub(crate) fn is_fundamental(db: &dyn Db, def: DefId) -> bool {
    let attrs = hir::attrs(db, def);
    attrs.has(AttrFlags::FUNDAMENTAL) || attrs.lang == Some(LangItem::Box)
}

/// Calls `visit` with the definition at the top of `ty`, and with those behind references and
/// boxes. Returns false if a variable hides what is there.
fn visit_owners(db: &dyn Db, ty: Ty, visit: &mut impl FnMut(DefId)) -> bool {
    match ty.kind() {
        TyKind::Ref(target, _) => visit_owners(db, target, visit),
        TyKind::Adt(def, args) => {
            visit(def);
            !matches!(args, [_] if is_fundamental(db, def)) || visit_owners(db, args[0], visit)
        }
        TyKind::Dyn(object) => {
            object.principal.into_iter().for_each(visit);
            true
        }
        _ => !ty.is_general_var(),
    }
}

/// The impls of `trait_` that might apply to `args`. `from` is the package that asks, whose whole
/// view is searched if a variable could become a type of any package.
pub(crate) fn candidate_impls<'db>(
    db: &'db dyn Db,
    from: Option<Package>,
    trait_: DefId,
    args: &[Ty],
) -> Headers<'db> {
    let mut roots = SmallVec::<[DefId; 4]>::from_slice(&[trait_.package_root()]);
    let mut add = |def: DefId| {
        if !roots.contains(&def.package_root()) {
            roots.push(def.package_root());
        }
    };
    let mut is_known = true;
    for &arg in args {
        is_known &= visit_owners(db, arg, &mut add);
    }
    if let (false, Some(from)) = (is_known, from) {
        hir::visible_packages(db, from).iter().for_each(|package| add(package.root(db)));
    }
    let mut found = Headers::new();
    for root in roots {
        trait_index(db, db.package_of(root), trait_).find(args, &mut found);
    }
    found
}

/// The impls of `trait_` that might apply to `self_ty`, judged by constructors alone.
/// A variable matches all that it could become. `from` is any definition of the asking package.
pub fn trait_impls(db: &dyn Db, from: DefId, trait_: DefId, self_ty: Ty) -> Vec<DefId> {
    visible_impls(db, from, trait_, &[self_ty]).iter().map(|header| header.def).collect()
}

/// Like [`trait_impls`], with the trait's other arguments after the self type.
pub(crate) fn visible_impls<'db>(
    db: &'db dyn Db,
    from: DefId,
    trait_: DefId,
    types: &[Ty],
) -> Headers<'db> {
    let mut found = Headers::new();
    for &package in hir::visible_packages(db, db.package_of(from)) {
        trait_index(db, package, trait_).find(types, &mut found);
    }
    found
}

/// The functions, constants and aliases called `name` in inherent impls that might apply to
/// `self_ty`; the impl is each one's parent. Covers `impl<T: Closed> T` for concrete types, number
/// variables and parameters. The caller unifies the header and checks the impl's bounds.
pub fn inherent_items(db: &dyn Db, self_ty: Ty, name: Symbol) -> Vec<DefId> {
    let home = match self_ty.kind() {
        TyKind::Adt(def, _) | TyKind::Dyn(crate::DynTy { principal: Some(def), .. }) => def,
        TyKind::Error => return Vec::new(),
        _ => hir::lang_item(db, LangItem::Sized),
    };
    let mut found = Headers::new();
    inherent_index(db, db.package_of(home), name).find(&[self_ty], &mut found);
    found.iter().filter_map(|header| hir::member(db, header.def, name)).collect()
}

/// The `impl Drop` of a struct or enum.
#[query(copy)]
pub fn drop_impl(db: &dyn Db, adt: DefId) -> Option<DefId> {
    let index = trait_index(db, db.package_of(adt), hir::find_lang_item(db, LangItem::Drop)?);
    Some(index.headers[*index.by_key.get(&SelfKey::Def(adt))?.first()? as usize].def)
}
