//! Symbols in Rust's v0 mangling, which debuggers and profilers already decode.
//!
//! Invariant: distinct instances get distinct symbols, made of ASCII letters, digits and `_`.

use std::fmt::Write;

use riddle_base::{Db, DefId, DefKind, Symbol, query};
use riddle_hir::{self as hir, Mutability};
use riddle_types::{self as types, Args, DynTy, FloatTy, FnSig, Fold, IntTy, ParamEnv, Ty, TyKind};
use rustc_hash::FxHashMap;

use crate::{Instance, InstanceKind, Vtable};

/// The linker's name: v0 mangling, or the C name of an import. An export's C name is not this.
#[query(copy)]
pub fn symbol(db: &dyn Db, instance: Instance) -> Symbol {
    let (mut mangler, args) = (Mangler::new(db), instance.args());
    match instance.kind() {
        InstanceKind::Import(def) => return hir::attrs(db, def).symbol_name.unwrap_or(def.name()),
        InstanceKind::Item(def) | InstanceKind::Intrinsic(def) | InstanceKind::Constructor(def) => {
            mangler.path(def, args);
        }
        InstanceKind::Promoted(def, index) => mangler.shim_of(def, args, "promoted", index),
        InstanceKind::Virtual(def) => mangler.shim_of(def, args, "virtual", 0),
        InstanceKind::Unresolved(def) => mangler.shim_of(def, args, "unresolved", 0),
        InstanceKind::Reified(def) => mangler.shim_of(def, args, "reify", 0),
        kind => mangler.builtin(builtin_name(kind), args),
    }
    mangler.finish()
}

#[query(copy)]
pub fn vtable_symbol(db: &dyn Db, vtable: Vtable) -> Symbol {
    let mut mangler = Mangler::new(db);
    mangler.builtin("vtable", &[vtable.concrete, vtable.object]);
    mangler.finish()
}

/// The name of an instance that is made from no definition.
fn builtin_name(kind: InstanceKind) -> &'static str {
    match kind {
        InstanceKind::CallAdapter(types::ClosureKind::Fn) => "call",
        InstanceKind::CallAdapter(types::ClosureKind::FnMut) => "call_mut",
        InstanceKind::CallAdapter(types::ClosureKind::FnOnce) => "call_once",
        InstanceKind::Clone => "clone",
        InstanceKind::ReifiedClosure => "reify",
        _ => "drop",
    }
}

/// A readable name, such as `<Vector<i32> as Clone>::clone`.
pub fn describe(db: &dyn Db, instance: Instance) -> String {
    let Some(def) = instance.def() else {
        return format!("{}{}", builtin_name(instance.kind()), turbofish(instance.args()));
    };
    let path = describe_path(db, def, instance.args());
    match instance.kind() {
        InstanceKind::Promoted(_, index) => format!("{path}::{{promoted#{index}}}"),
        InstanceKind::Reified(_) => format!("{path}::{{reify}}"),
        _ => path,
    }
}

fn turbofish(args: &[Ty]) -> String {
    let names: Vec<String> = args.iter().map(Ty::to_string).collect();
    if names.is_empty() { String::new() } else { format!("::<{}>", names.join(", ")) }
}

fn describe_path(db: &dyn Db, def: DefId, args: &[Ty]) -> String {
    let Some(parent) = def.parent() else { return def.name().to_string() };
    let (inherited, own) = split_args(db, def, args);
    let name = match def.kind() {
        DefKind::Impl => {
            let header = types::impl_header(db, def);
            let args = if args.is_empty() { types::generics_of(db, def).identity } else { args };
            return match header.trait_ref {
                Some(bound) => format!("<{} as {}>", header.self_ty.subst(args), bound.subst(args)),
                None => header.self_ty.subst(args).to_string(),
            };
        }
        DefKind::Trait if !args.is_empty() => {
            return format!("<{} as {}>", args[0], types::TraitRef::new(def, args.iter().copied()));
        }
        DefKind::Block => return describe_path(db, parent, &[]),
        DefKind::Closure => format!("{{lambda#{}}}", def.disambiguator()),
        DefKind::AnonConst => format!("{{constant#{}}}", def.disambiguator()),
        _ => format!("{}{}", def.name(), turbofish(own)),
    };
    let is_at_top = parent.parent().is_none()
        && db.package_of(parent).kind(db) == riddle_base::PackageKind::Program;
    if is_at_top { name } else { format!("{}::{name}", describe_path(db, parent, inherited)) }
}

/// The arguments that belong to the parent of `def`, and its own.
fn split_args<'a>(db: &dyn Db, def: DefId, args: &'a [Ty]) -> (&'a [Ty], &'a [Ty]) {
    match args {
        [] => (args, args),
        _ if hir::span_owner(def) != def => (args, &[]),
        _ => args.split_at(args.len().min(hir::generics(db, def).parent_count as usize)),
    }
}

struct Mangler<'db> {
    db: &'db dyn Db,
    out: String,
    /// Where each type was first written. Referring back keeps symbols short.
    types: FxHashMap<Ty, usize>,
    paths: FxHashMap<(DefId, Args), usize>,
}

const PREFIX: &str = "_R";

impl<'db> Mangler<'db> {
    fn new(db: &'db dyn Db) -> Self {
        let mut out = String::with_capacity(128);
        out.push_str(PREFIX);
        Self { db, out, types: FxHashMap::default(), paths: FxHashMap::default() }
    }

    fn finish(self) -> Symbol {
        Symbol::new(&self.out)
    }

    fn position(&self) -> usize {
        self.out.len() - PREFIX.len()
    }

    /// `tag`, then `value` in base 62, where `_` is 0 and `0_` is 1.
    fn number(&mut self, tag: char, value: u64) {
        const DIGITS: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        self.out.push(tag);
        let (start, mut rest) = (self.out.len(), value.checked_sub(1));
        while let Some(value) = rest {
            self.out.insert(start, DIGITS[(value % 62) as usize].into());
            rest = Some(value / 62).filter(|&rest| rest > 0);
        }
        self.out.push('_');
    }

    fn disambiguator(&mut self, value: u64) {
        if value > 0 {
            self.number('s', value - 1);
        }
    }

    fn identifier(&mut self, name: &str) {
        let encoded = (!name.is_ascii()).then(|| crate::punycode::encode(name));
        let (marker, name) = encoded.as_deref().map_or(("", name), |encoded| ("u", encoded));
        let separator =
            if name.starts_with(|c: char| c == '_' || c.is_ascii_digit()) { "_" } else { "" };
        _ = write!(self.out, "{marker}{}{separator}", name.len());
        // Only the name of a package can hold other characters; its disambiguator keeps it apart.
        self.out.extend(name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }));
    }

    fn builtin(&mut self, name: &str, args: &[Ty]) {
        self.out.push_str("INSC3std");
        self.identifier(name);
        self.args(args);
    }

    fn shim_of(&mut self, def: DefId, args: Args, name: &str, index: u32) {
        self.out.push_str("NS");
        self.path(def, args);
        self.disambiguator(index.into());
        self.identifier(name);
    }

    fn args(&mut self, args: &[Ty]) {
        for &arg in args {
            if arg.as_const().is_some() {
                self.out.push('K');
            }
            self.ty(arg);
        }
        self.out.push('E');
    }

    fn path(&mut self, def: DefId, args: Args) {
        if let Some(&known) = self.paths.get(&(def, args)) {
            return self.number('B', known as u64);
        }
        let start = self.position();
        match def.kind() {
            DefKind::Impl => self.impl_path(def, args),
            DefKind::Trait if !args.is_empty() => {
                self.out.push('Y');
                self.ty(args[0]);
                self.applied(def, &[], &args[1..]);
            }
            _ => {
                let (inherited, own) = split_args(self.db, def, args);
                self.applied(def, inherited, own);
            }
        }
        self.paths.insert((def, args), start);
    }

    /// The name of `def` under its parent, which has the arguments `inherited`, and then `own`.
    fn applied(&mut self, def: DefId, inherited: Args, own: Args) {
        let Some(parent) = def.parent() else {
            self.out.push('C');
            let is_plain = def.disambiguator() == 0 && def.name() == "std";
            self.disambiguator(if is_plain { 0 } else { def.stable_hash() >> 32 | 1 });
            return self.identifier(def.name().as_str());
        };
        self.out.push_str(if own.is_empty() { "N" } else { "IN" });
        self.out.push(match def.kind() {
            DefKind::Function | DefKind::Variant => 'v',
            DefKind::Const => 'c',
            DefKind::Static => 's',
            DefKind::Closure => 'C',
            DefKind::AnonConst => 'k',
            DefKind::Block => 'b',
            _ => 't',
        });
        self.path(parent, inherited);
        self.disambiguator(def.disambiguator().into());
        self.identifier(def.name().as_str());
        if !own.is_empty() {
            self.args(own);
        }
    }

    /// An impl's header decides all of its arguments, so they need no other mention.
    fn impl_path(&mut self, def: DefId, args: Args) {
        let db = self.db;
        let header = types::impl_header(db, def);
        let args = if args.is_empty() { types::generics_of(db, def).identity } else { args };
        let written =
            header.trait_ref.map_or_else(|| Ty::args(&[header.self_ty]), |bound| bound.args);
        let header_args = types::normalize(db, ParamEnv::CONCRETE, written.subst(args));
        self.out.push(if header.trait_ref.is_some() { 'X' } else { 'M' });
        self.disambiguator(def.stable_hash() >> 24);
        self.path(def.module(), &[]);
        self.ty(header_args[0]);
        if let Some(bound) = header.trait_ref {
            self.applied(bound.def, &[], &header_args[1..]);
        }
    }

    fn ty(&mut self, ty: Ty) {
        if let Some(letter) = basic_type(ty) {
            return self.out.push(letter);
        }
        if let Some(bits) = ty.as_const() {
            _ = write!(self.out, "{}{bits:x}_", if bits > u64::MAX.into() { 'o' } else { 'j' });
            return;
        }
        if let Some(&known) = self.types.get(&ty) {
            return self.number('B', known as u64);
        }
        let start = self.position();
        match ty.kind() {
            TyKind::Adt(def, args) | TyKind::FnDef(def, args) => self.path(def, args),
            TyKind::Closure(def, args) => self.path(def, &args[..args.len() - 1]),
            TyKind::Tuple(elements) => {
                self.out.push('T');
                self.args(elements);
            }
            TyKind::FnPtr(sig) => self.fn_ptr(sig),
            TyKind::Dyn(object) => self.object(object),
            TyKind::Array(..) => self.prefixed('A', ty),
            TyKind::Slice(_) => self.prefixed('S', ty),
            TyKind::Ref(_, Mutability::Not) => self.prefixed('R', ty),
            TyKind::Ref(_, Mutability::Mut) => self.prefixed('Q', ty),
            TyKind::Ptr(_, Mutability::Not) => self.prefixed('P', ty),
            TyKind::Ptr(_, Mutability::Mut) => self.prefixed('O', ty),
            _ => return self.out.push('p'),
        }
        self.types.insert(ty, start);
    }

    fn prefixed(&mut self, tag: char, ty: Ty) {
        self.out.push(tag);
        ty.children().iter().for_each(|&child| self.ty(child));
    }

    fn fn_ptr(&mut self, sig: FnSig) {
        self.out.push_str(if sig.header.is_unsafe { "FU" } else { "F" });
        self.out.push_str(if sig.header.is_extern_c { "KC" } else { "" });
        sig.params().iter().for_each(|&param| self.ty(param));
        self.out.push_str(if sig.header.is_variadic { "vE" } else { "E" });
        self.ty(sig.result());
    }

    fn object(&mut self, object: DynTy) {
        self.out.push('D');
        if let Some(principal) = object.principal {
            self.applied(principal, &[], object.args());
        }
        for (assoc, value) in object.bindings() {
            self.out.push('p');
            self.identifier(assoc.name().as_str());
            self.ty(value);
        }
        object.auto_traits.iter().for_each(|&auto| self.applied(auto, &[], &[]));
        self.out.push_str("EL_");
    }
}

fn basic_type(ty: Ty) -> Option<char> {
    Some(match ty.kind() {
        TyKind::Bool => 'b',
        TyKind::Char => 'c',
        TyKind::Str => 'e',
        TyKind::Never => 'z',
        TyKind::Tuple([]) => 'u',
        TyKind::Float(FloatTy::F32) => 'f',
        TyKind::Float(FloatTy::F64) => 'd',
        TyKind::Int(int) => match int {
            IntTy::I8 => 'a',
            IntTy::U8 => 'h',
            IntTy::I16 => 's',
            IntTy::U16 => 't',
            IntTy::I32 => 'l',
            IntTy::U32 => 'm',
            IntTy::I64 => 'x',
            IntTy::U64 => 'y',
            IntTy::I128 => 'n',
            IntTy::U128 => 'o',
            IntTy::Isize => 'i',
            IntTy::Usize => 'j',
        },
        _ => return None,
    })
}
