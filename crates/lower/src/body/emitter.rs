//! Adds typed code to one function: what lowering a body and lowering a C entry point share.

use std::ops::{Deref, DerefMut};

use riddle_base::{Db, Site, Symbol};
use riddle_diagnostics::Diagnostic;
use riddle_hir::{LangItem, lang_item};
use riddle_lir::{
    Builder, Callee, Declared, Function, FunctionFlags, Op, Signature, Type, Value, Values,
    Variables,
};
use riddle_mono::{Instance, MAX_SIZE};
use riddle_types::Ty;
use rustc_hash::FxHashMap;

use crate::Options;
use crate::global::{Global, LocationTable, Needs};
use crate::location::ENTRY_BYTES;
use crate::repr::{Repr, repr};

pub(crate) struct Emitter<'a> {
    pub db: &'a dyn Db,
    pub options: Options,
    pub builder: Builder,
    pub variables: Variables,
    pub needs: &'a mut Needs,
    /// The source that is being lowered; `None` in a shim.
    pub site: Option<Site>,
    /// The hidden parameter of a `#[track_caller]` function.
    pub caller_location: Option<Value>,
    locations: Option<LocationTable>,
    reprs: FxHashMap<Ty, &'a Repr>,
    functions: FxHashMap<Instance, Symbol>,
    lang_functions: FxHashMap<LangItem, Symbol>,
}

impl Deref for Emitter<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Emitter<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl<'a> Emitter<'a> {
    pub fn new(
        db: &'a dyn Db,
        symbol: Symbol,
        signature: Signature,
        site: Option<Site>,
        options: Options,
        needs: &'a mut Needs,
    ) -> Self {
        Self {
            db,
            options,
            builder: Builder::new(symbol, signature, site),
            variables: Variables::default(),
            needs,
            site,
            caller_location: None,
            locations: None,
            reprs: FxHashMap::default(),
            functions: FxHashMap::default(),
            lang_functions: FxHashMap::default(),
        }
    }

    pub fn finish(mut self) -> Function {
        self.needs.locations.extend(self.locations);
        self.variables.finish(&mut self.builder);
        self.builder.finish()
    }

    pub fn repr(&mut self, ty: Ty) -> &'a Repr {
        if let Some(known) = self.reprs.get(&ty) {
            return known;
        }
        let repr = repr(self.db, ty);
        self.reprs.insert(ty, repr);
        if repr.layout.is_too_large {
            self.error(
                format!("values of type `{ty}` are too large"),
                format!("no value may exceed {MAX_SIZE} bytes"),
            );
        }
        repr
    }

    /// Reports E0040 at the current source.
    pub fn error(&mut self, message: String, label: String) {
        let error = Diagnostic::error(40, message);
        self.needs.errors.push(Some(match self.site {
            Some(site) => error.primary(site, label),
            None => error.note(label),
        }));
    }

    pub fn function_symbol(&mut self, instance: Instance) -> Symbol {
        *self
            .functions
            .entry(instance)
            .or_insert_with(|| self.needs.global(self.db, Global::Function(instance)))
    }

    /// A function of `std` that has no generic parameters.
    pub fn lang_function(&mut self, item: LangItem) -> Symbol {
        *self.lang_functions.entry(item).or_insert_with(|| {
            self.needs
                .global(self.db, Global::Function(Instance::item(lang_item(self.db, item), &[])))
        })
    }

    pub fn global_address(&mut self, global: Global) -> Value {
        let symbol = self.needs.global(self.db, global);
        let is_code = matches!(global, Global::Function(_) | Global::CEntry(_));
        self.intern(if is_code { Op::FuncAddr(symbol) } else { Op::DataAddr(symbol, 0) }, Type::Ptr)
    }

    pub fn bytes_address(&mut self, bytes: &[u8], align: u32) -> Value {
        if bytes.is_empty() {
            return self.dangling(align);
        }
        let symbol = self.needs.bytes(bytes, align);
        self.intern(Op::DataAddr(symbol, 0), Type::Ptr)
    }

    /// The address of anything that has no size.
    pub fn dangling(&mut self, align: u32) -> Value {
        self.bits(Type::Ptr, align.into())
    }

    /// The `&Location` to blame for a panic at `site`.
    pub fn location(&mut self, site: Site) -> Value {
        if let Some(location) = self.caller_location {
            return location;
        }
        let owner = self.builder.symbol;
        let table = self.locations.get_or_insert_with(|| LocationTable {
            symbol: crate::global::anonymous("sites", riddle_base::intern::content_hash(&owner)),
            sites: Vec::new(),
        });
        if table.sites.last() != Some(&site) {
            table.sites.push(site);
        }
        let address = Op::DataAddr(table.symbol, (table.sites.len() as u32 - 1) * ENTRY_BYTES);
        self.intern(address, Type::Ptr)
    }

    /// The location of the current source. A shim has none, and blames `callee` itself.
    pub fn location_for(&mut self, callee: riddle_base::DefId) -> Value {
        let site = self.site.unwrap_or_else(|| riddle_hir::name_site(self.db, callee));
        self.location(site)
    }

    /// Calls a `#[track_caller]` function of `std`.
    pub fn call_tracked(&mut self, item: LangItem, args: &[Value], results: &[Type]) -> Values {
        let (callee, args) = self.tracked(item, args);
        self.call(Callee::Direct(callee), &args, results)
    }

    /// Calls the panic function `item` if `condition` holds.
    pub fn check(&mut self, condition: Value, item: LangItem, args: &[Value]) {
        if self.constant(condition) != Some(0) {
            let (callee, args) = self.tracked(item, args);
            self.panic_if(condition, callee, &args);
        }
    }

    fn tracked(&mut self, item: LangItem, args: &[Value]) -> (Symbol, Values) {
        let location = match self.site {
            Some(site) => self.location(site),
            None => self.location_for(lang_item(self.db, item)),
        };
        (self.lang_function(item), args.iter().copied().chain([location]).collect())
    }

    /// Calls a function of the runtime or the C library whose parameters are plain scalars.
    pub fn call_runtime(
        &mut self,
        name: Symbol,
        args: &[Value],
        results: &[Type],
        flags: FunctionFlags,
    ) -> Values {
        let params = args.iter().map(|&arg| self.ty(arg).into()).collect();
        let signature = Signature { params, results: results.to_vec(), variadic: false, flags };
        self.needs.imports.push((name, Declared::Function(signature)));
        self.call(Callee::Direct(name), args, results)
    }
}
