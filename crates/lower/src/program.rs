//! Lowers everything that a program's roots reach, on every thread.

use std::sync::Arc;

use riddle_base::{Db, DefId, PackageKind, Symbol, par_map};
use riddle_borrow::Analysis;
use riddle_diagnostics::Diagnostic;
use riddle_lir::{Definition, FunctionFlags, Item, Linkage, Placement, Program};
use riddle_mono::{Instance, InstanceKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::global::{Global, Needs, is_import, is_static, lower_vtable};
use crate::{body, c, constant, entry};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub overflow_checks: bool,
    /// Whether there is a collected heap, built in or custom.
    pub collector: bool,
    /// Whether to overwrite each borrowed local when its scope ends, to expose a dangling reference.
    pub poison_stack: bool,
}

/// What the program's C `main` runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// There is no `main`, as in a library.
    None,
    Main(DefId),
    /// The function whose index is in the environment variable `RIDDLE_TEST`.
    Tests(Vec<DefId>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Roots {
    pub entry: Entry,
    /// The functions that C may call by name; see [`exports`](crate::exports).
    pub exports: Vec<DefId>,
}

/// How much to lower when some of the program has been compiled before.
#[derive(Clone, Copy)]
pub struct Extent<'a> {
    /// Functions to lower whether or not the roots reach them. They are exported.
    pub functions: &'a [Origin],
    /// The flags of a function that is already compiled, and need only be named.
    pub prebuilt: &'a dyn Fn(Instance) -> Option<FunctionFlags>,
}

impl Extent<'_> {
    pub const WHOLE: Extent<'static> = Extent { functions: &[], prebuilt: &|_| None };
}

/// What a function of the program is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub instance: Instance,
    /// It is the entry through which C calls the instance.
    pub is_callback: bool,
}

/// The unoptimised program, and where its functions come from. Checking must have found no error in
/// what the roots reach; the errors that come back are those that only show in an instance, such as
/// a constant that overflows.
pub fn lower_program(
    db: &dyn Db,
    roots: &Roots,
    analysis: &Analysis,
    options: Options,
    extent: Extent<'_>,
) -> Result<(Program, FxHashMap<Symbol, Origin>), Vec<Diagnostic>> {
    let mut walk = Walk::default();
    let mut needs = Needs::default();
    let global = |&Origin { instance, is_callback }: &Origin| match is_callback {
        true => needs.global(db, Global::CEntry(instance)),
        false => needs.global(db, Global::Function(instance)),
    };
    let exported: FxHashSet<Symbol> = extent.functions.iter().map(global).collect();
    walk.add(Lowered { definitions: Vec::new(), needs });
    walk.add_roots(db, roots, options);
    while !walk.pending.is_empty() {
        let wave = walk.next_wave(&exported, extent);
        let lowered = par_map(db, &wave, |db, &global| {
            let mut needs = Needs::default();
            let item = lower_global(db, global, analysis, options, &mut needs);
            if item.is_none() && needs.errors.iter().all(Option::is_none) {
                needs.errors.push(unchecked(db, global));
            }
            Lowered::new(db, item, placement(db, global), needs)
        });
        lowered.into_iter().for_each(|lowered| walk.add(lowered));
    }
    let items = walk.program.definitions.iter_mut().map(|definition| &mut definition.item);
    items.filter(|item| exported.contains(&item.symbol())).for_each(Item::export);
    if walk.failed { Err(walk.errors) } else { Ok((walk.program, walk.origins)) }
}

fn lower_global(
    db: &dyn Db,
    global: Global,
    analysis: &Analysis,
    options: Options,
    needs: &mut Needs,
) -> Option<Item> {
    Some(match global {
        Global::Function(instance) if is_import(instance) => {
            Item::Function(c::lower_adapter(db, instance, options, needs))
        }
        Global::Function(instance) => Item::Function(body::lower(
            db,
            instance,
            analysis.promotions(instance),
            options,
            needs,
        )?),
        Global::CEntry(instance) => {
            Item::Function(c::lower_entry(db, instance, global.symbol(db), options, needs))
        }
        Global::Value(instance) => Item::Data(constant::lower_value(db, instance, needs)?),
        Global::Vtable(vtable) => Item::Data(lower_vtable(db, vtable, needs)),
    })
}

/// Checking reports the faults of every package but `std`, whose own would otherwise go unexplained.
fn unchecked(db: &dyn Db, global: Global) -> Option<Diagnostic> {
    let (Global::Function(instance) | Global::Value(instance)) = global else { return None };
    let error = Diagnostic::error(
        40,
        format!("`{}` has errors, so it cannot be compiled", riddle_mono::describe(db, instance)),
    );
    Some(error.primary(riddle_hir::name_site(db, instance.def()?), "the program needs this"))
}

/// The user's own functions stay with their module. Everything else follows its users.
fn placement(db: &dyn Db, global: Global) -> Placement {
    let instance = match global {
        Global::Function(instance) | Global::CEntry(instance) | Global::Value(instance) => instance,
        Global::Vtable(vtable) => return Placement::WithUsers(vtable.concrete.stable_hash()),
    };
    let Some(def) = instance.def() else { return Placement::WithUsers(instance.stable_hash()) };
    let is_own_code = matches!(instance.kind(), InstanceKind::Item(_))
        && instance.args().is_empty()
        && (!instance.is_constant() || is_static(instance))
        && db.package_of(def).kind(db) != PackageKind::Std;
    let module = def.module().stable_hash();
    match instance.args().last() {
        _ if is_own_code => Placement::Fixed(module),
        // By module, the instances of one generic function could fill a unit.
        Some(argument) => Placement::WithUsers(argument.stable_hash()),
        None => Placement::WithUsers(module),
    }
}

/// One definition, with its locations resolved.
struct Lowered {
    definitions: Vec<Definition>,
    needs: Needs,
}

impl Lowered {
    fn new(db: &dyn Db, item: Option<Item>, placement: Placement, needs: Needs) -> Self {
        let tables =
            needs.locations.iter().map(|table| (Item::Data(table.resolve(db)), Placement::Apart));
        let items = item.map(|item| (item, placement)).into_iter().chain(tables);
        Self {
            definitions: items.map(|(item, placement)| Definition { item, placement }).collect(),
            needs,
        }
    }
}

#[derive(Default)]
struct Walk {
    program: Program,
    /// The globals that have been asked for, and the definitions that have been added.
    requested: FxHashSet<Symbol>,
    defined: FxHashSet<Symbol>,
    pending: Vec<(Symbol, Global)>,
    origins: FxHashMap<Symbol, Origin>,
    errors: Vec<Diagnostic>,
    failed: bool,
}

impl Walk {
    /// Takes the pending globals, less the functions that are compiled already.
    fn next_wave(&mut self, exported: &FxHashSet<Symbol>, extent: Extent<'_>) -> Vec<Global> {
        let mut wave = Vec::with_capacity(self.pending.len());
        for (symbol, global) in self.pending.drain(..) {
            if let Global::Function(instance) | Global::CEntry(instance) = global {
                let is_callback = matches!(global, Global::CEntry(_));
                let may_skip = !is_callback && !exported.contains(&symbol);
                if let Some(flags) = (extent.prebuilt)(instance).filter(|_| may_skip) {
                    self.program.prebuilt.insert(symbol, flags);
                    continue;
                }
                self.origins.insert(symbol, Origin { instance, is_callback });
            }
            wave.push(global);
        }
        wave
    }

    fn add_roots(&mut self, db: &dyn Db, roots: &Roots, options: Options) {
        let mut exported: FxHashMap<Symbol, Option<DefId>> = FxHashMap::default();
        let mut needs = Needs::default();
        if let Some(main) = entry::lower_main(db, &roots.entry, options, &mut needs) {
            exported.insert(main.symbol, None);
            self.add(Lowered::new(db, Some(Item::Function(main)), Placement::Fixed(0), needs));
        }
        for &def in &roots.exports {
            let (instance, name) = (Instance::item(def, &[]), c::export_name(db, def));
            let mut needs = Needs::default();
            needs.errors.extend(
                exported
                    .insert(name, Some(def))
                    .map(|other| Some(c::duplicate_export(db, def, other))),
            );
            let mut function = c::lower_entry(db, instance, name, options, &mut needs);
            function.linkage = Linkage::Export;
            self.add(Lowered::new(
                db,
                Some(Item::Function(function)),
                placement(db, Global::CEntry(instance)),
                needs,
            ));
        }
    }

    fn add(&mut self, Lowered { definitions, needs }: Lowered) {
        let fresh = definitions
            .into_iter()
            .filter(|definition| self.defined.insert(definition.item.symbol()));
        self.program.definitions.extend(fresh);
        for data in needs.data.into_iter().filter(|data| self.defined.insert(data.symbol)) {
            let placement = Placement::WithUsers(riddle_base::intern::content_hash(&data.symbol));
            self.program
                .definitions
                .push(Definition { item: Item::Data(Arc::unwrap_or_clone(data)), placement });
        }
        let unseen = needs.globals.into_iter().filter(|&(symbol, _)| self.requested.insert(symbol));
        self.pending.extend(unseen);
        for (symbol, declared) in needs.imports {
            self.program.imports.entry(symbol).or_insert(declared);
        }
        self.failed |= !needs.errors.is_empty();
        for error in needs.errors.into_iter().flatten() {
            if !self.errors.contains(&error) {
                self.errors.push(error);
            }
        }
    }
}
