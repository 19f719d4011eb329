//! Definitions, concrete types and instances, as positions in tables that can be stored.
//!
//! An entry refers only to earlier ones. Each is interned again only when it is asked for.

use std::cell::OnceCell;

use riddle_base::{DefId, DefKind, Symbol};
use riddle_mono::{Instance, InstanceKind};
use riddle_types::{
    Args, ClosureKind, DynTy, FloatTy, FnHeader, FnSig, IntTy, Mutability, ParamEnv, Ty, TyKind,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DefRef(u32);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct TyRef(u32);

/// A run of [`Tables::members`].
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct ListRef(u32, u32);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct InstanceRef {
    kind: u8,
    def: Option<DefRef>,
    promoted: u32,
    args: ListRef,
}

#[derive(Serialize, Deserialize)]
struct DefEntry {
    parent: Option<DefRef>,
    kind: u8,
    /// Its range of [`Tables::names`].
    name: (u32, u32),
    disambiguator: u32,
}

/// A type without the types inside it.
#[derive(Serialize, Deserialize)]
enum Constructor {
    /// A position in [`plain_types`].
    Plain(u8),
    Tuple,
    Array,
    Slice,
    Ref(bool),
    Ptr(bool),
    Adt(DefRef),
    FnDef(DefRef),
    Closure(DefRef),
    FnPtr([bool; 3]),
    Dyn(Box<(Option<DefRef>, Vec<DefRef>, Vec<DefRef>)>),
    Const(u64, u64),
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tables {
    names: String,
    defs: Vec<DefEntry>,
    types: Vec<(Constructor, ListRef)>,
    members: Vec<TyRef>,
}

impl Tables {
    fn list(&self, ListRef(start, length): ListRef) -> &[TyRef] {
        &self.members[start as usize..][..length as usize]
    }
}

const DEF_KINDS: [DefKind; 15] = {
    use DefKind::*;
    [
        Module, Block, Use, Struct, Enum, Variant, Trait, Impl, Function, Const, Static, TypeAlias,
        Closure, Opaque, AnonConst,
    ]
};

fn plain_types() -> impl Iterator<Item = TyKind> {
    let numbers = IntTy::ALL.iter().map(|&int| TyKind::Int(int));
    let numbers = numbers.chain(FloatTy::ALL.iter().map(|&float| TyKind::Float(float)));
    [TyKind::Error, TyKind::Bool, TyKind::Char, TyKind::Str, TyKind::Never]
        .into_iter()
        .chain(numbers)
}

/// Every kind of instance that is made from `def`, or from no definition.
fn instance_kinds(def: Option<DefId>, promoted: u32) -> SmallVec<[InstanceKind; 8]> {
    use InstanceKind::*;
    match def {
        Some(def) => {
            let kinds = [Item, Intrinsic, Import, Virtual, Unresolved, Constructor, Reified];
            kinds.into_iter().map(|kind| kind(def)).chain([Promoted(def, promoted)]).collect()
        }
        None => {
            let kinds = [VirtualDrop, UnresolvedDrop, DropGlue, Clone, ReifiedClosure];
            kinds.into_iter().chain(ClosureKind::ALL.map(CallAdapter)).collect()
        }
    }
}

pub(super) fn position<T: PartialEq>(all: impl IntoIterator<Item = T>, wanted: T) -> u8 {
    all.into_iter().position(|each| each == wanted).expect("every kind is listed") as u8
}

#[derive(Default)]
pub(crate) struct Encoder {
    pub tables: Tables,
    defs: FxHashMap<DefId, DefRef>,
    types: FxHashMap<Ty, TyRef>,
    lists: FxHashMap<Args, ListRef>,
}

impl Encoder {
    pub fn def(&mut self, def: DefId) -> DefRef {
        if let Some(&known) = self.defs.get(&def) {
            return known;
        }
        let parent = def.parent().map(|parent| self.def(parent));
        let Tables { names, defs, .. } = &mut self.tables;
        let start = names.len() as u32;
        names.push_str(def.name().as_str());
        let (kind, name) = (position(DEF_KINDS, def.kind()), (start, names.len() as u32));
        defs.push(DefEntry { parent, kind, name, disambiguator: def.disambiguator() });
        *self.defs.entry(def).or_insert(DefRef(defs.len() as u32 - 1))
    }

    pub fn defs(&mut self, defs: &[DefId]) -> Vec<DefRef> {
        defs.iter().map(|&def| self.def(def)).collect()
    }

    /// A type that is not concrete is stored as the error type.
    pub fn ty(&mut self, ty: Ty) -> TyRef {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let constructor = match ty.kind() {
            TyKind::Tuple(_) => Constructor::Tuple,
            TyKind::Array(..) => Constructor::Array,
            TyKind::Slice(_) => Constructor::Slice,
            TyKind::Ref(_, mutability) => Constructor::Ref(mutability.is_mut()),
            TyKind::Ptr(_, mutability) => Constructor::Ptr(mutability.is_mut()),
            TyKind::Adt(def, _) => Constructor::Adt(self.def(def)),
            TyKind::FnDef(def, _) => Constructor::FnDef(self.def(def)),
            TyKind::Closure(def, _) => Constructor::Closure(self.def(def)),
            TyKind::FnPtr(FnSig { header, .. }) => {
                Constructor::FnPtr([header.is_unsafe, header.is_extern_c, header.is_variadic])
            }
            TyKind::Dyn(object) => {
                let principal = object.principal.map(|def| self.def(def));
                Constructor::Dyn(Box::new((
                    principal,
                    self.defs(object.assoc_types),
                    self.defs(object.auto_traits),
                )))
            }
            TyKind::Const(bits) => Constructor::Const(bits as u64, (bits >> 64) as u64),
            kind => {
                Constructor::Plain(plain_types().position(|plain| plain == kind).unwrap_or(0) as u8)
            }
        };
        let children = self.list(ty.children());
        self.tables.types.push((constructor, children));
        *self.types.entry(ty).or_insert(TyRef(self.tables.types.len() as u32 - 1))
    }

    pub fn list(&mut self, types: Args) -> ListRef {
        if let Some(&known) = self.lists.get(types) {
            return known;
        }
        let members: SmallVec<[TyRef; 8]> = types.iter().map(|&ty| self.ty(ty)).collect();
        let list = ListRef(self.tables.members.len() as u32, members.len() as u32);
        self.tables.members.extend(members);
        *self.lists.entry(types).or_insert(list)
    }

    /// `instance` is concrete.
    pub fn instance(&mut self, instance: Instance) -> InstanceRef {
        let promoted =
            if let InstanceKind::Promoted(_, index) = instance.kind() { index } else { 0 };
        InstanceRef {
            kind: position(instance_kinds(instance.def(), promoted), instance.kind()),
            def: instance.def().map(|def| self.def(def)),
            promoted,
            args: self.list(instance.args()),
        }
    }
}

pub(crate) struct Decoder<'a> {
    tables: &'a Tables,
    defs: Vec<OnceCell<DefId>>,
    types: Vec<OnceCell<Ty>>,
}

impl<'a> Decoder<'a> {
    pub fn new(tables: &'a Tables) -> Self {
        Self {
            tables,
            defs: vec![OnceCell::new(); tables.defs.len()],
            types: vec![OnceCell::new(); tables.types.len()],
        }
    }

    pub fn def(&self, DefRef(index): DefRef) -> DefId {
        *self.defs[index as usize].get_or_init(|| {
            let DefEntry { parent, kind, name, disambiguator } = self.tables.defs[index as usize];
            let name = Symbol::new(&self.tables.names[name.0 as usize..name.1 as usize]);
            match parent {
                Some(parent) => {
                    self.def(parent).child(DEF_KINDS[usize::from(kind)], name, disambiguator)
                }
                None => DefId::root(name, disambiguator),
            }
        })
    }

    pub fn defs(&self, defs: &[DefRef]) -> Vec<DefId> {
        defs.iter().map(|&def| self.def(def)).collect()
    }

    pub fn ty(&self, TyRef(index): TyRef) -> Ty {
        *self.types[index as usize].get_or_init(|| {
            let (constructor, children) = &self.tables.types[index as usize];
            Ty::new(self.kind(constructor, self.list(*children)))
        })
    }

    fn kind(&self, constructor: &Constructor, children: Args) -> TyKind {
        match *constructor {
            Constructor::Plain(index) => plain_types().nth(index.into()).unwrap_or(TyKind::Error),
            Constructor::Tuple => TyKind::Tuple(children),
            Constructor::Array => TyKind::Array(children[0], children[1]),
            Constructor::Slice => TyKind::Slice(children[0]),
            Constructor::Ref(mutable) => {
                TyKind::Ref(children[0], Mutability::from_mutable(mutable))
            }
            Constructor::Ptr(mutable) => {
                TyKind::Ptr(children[0], Mutability::from_mutable(mutable))
            }
            Constructor::Adt(def) => TyKind::Adt(self.def(def), children),
            Constructor::FnDef(def) => TyKind::FnDef(self.def(def), children),
            Constructor::Closure(def) => TyKind::Closure(self.def(def), children),
            Constructor::FnPtr([is_unsafe, is_extern_c, is_variadic]) => TyKind::FnPtr(FnSig {
                types: children,
                header: FnHeader { is_unsafe, is_extern_c, is_variadic },
            }),
            Constructor::Dyn(ref object) => {
                let (principal, assoc_types, auto_traits) = &**object;
                let (args, values) = children.split_at(children.len() - assoc_types.len());
                let bindings =
                    self.defs(assoc_types).into_iter().zip(values.iter().copied()).collect();
                TyKind::Dyn(DynTy::new(
                    principal.map(|def| self.def(def)),
                    args,
                    bindings,
                    self.defs(auto_traits),
                ))
            }
            Constructor::Const(low, high) => {
                TyKind::Const(u128::from(high) << 64 | u128::from(low))
            }
        }
    }

    pub fn list(&self, list: ListRef) -> Args {
        Ty::list(self.tables.list(list).iter().map(|&ty| self.ty(ty)))
    }

    pub fn instance(&self, stored: InstanceRef) -> Instance {
        let kinds = instance_kinds(stored.def.map(|def| self.def(def)), stored.promoted);
        Instance::new(kinds[usize::from(stored.kind)], self.list(stored.args), ParamEnv::CONCRETE)
    }
}

/// Which entries of some tables name any of a set of items, or something inside one.
pub(crate) struct Taint<'a> {
    tables: &'a Tables,
    defs: Vec<bool>,
    types: Vec<bool>,
}

impl<'a> Taint<'a> {
    pub fn new(tables: &'a Tables, items: impl Iterator<Item = DefRef>) -> Self {
        let mut taint = Self { tables, defs: vec![false; tables.defs.len()], types: Vec::new() };
        items.for_each(|DefRef(item)| taint.defs[item as usize] = true);
        let module = position(DEF_KINDS, DefKind::Module);
        for (index, entry) in tables.defs.iter().enumerate() {
            // A module, even one in a body, stands apart from what holds it.
            let parent = entry.parent.filter(|_| entry.kind != module);
            taint.defs[index] |= parent.is_some_and(|parent| taint.has_def(parent));
        }
        for (constructor, children) in &tables.types {
            let is_tainted = taint.has_constructor(constructor) || taint.has_list(*children);
            taint.types.push(is_tainted);
        }
        taint
    }

    fn has_def(&self, DefRef(index): DefRef) -> bool {
        self.defs[index as usize]
    }

    fn has_constructor(&self, constructor: &Constructor) -> bool {
        match constructor {
            Constructor::Adt(def) | Constructor::FnDef(def) | Constructor::Closure(def) => {
                self.has_def(*def)
            }
            Constructor::Dyn(object) => {
                object.0.iter().chain(&object.2).any(|&def| self.has_def(def))
            }
            _ => false,
        }
    }

    pub fn has_type(&self, TyRef(index): TyRef) -> bool {
        self.types[index as usize]
    }

    pub fn has_list(&self, list: ListRef) -> bool {
        self.tables.list(list).iter().any(|&ty| self.has_type(ty))
    }

    pub fn has_instance(&self, instance: InstanceRef) -> bool {
        instance.def.is_some_and(|def| self.has_def(def)) || self.has_list(instance.args)
    }
}
