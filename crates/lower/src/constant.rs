//! The values of constants, statics and promoted expressions, found by interpreting their LIR.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use riddle_base::{Db, DefId, DefKind, Symbol, query};
use riddle_diagnostics::Diagnostic;
use riddle_eval::Error;
use riddle_hir::{LangItem, as_lang_item, name_site};
use riddle_lir::{Data, DataKind, Function, Linkage};
use riddle_mono::{Instance, InstanceKind, MAX_SIZE, signature};
use riddle_types::{Args, generics_of};
use rustc_hash::FxHashMap;

use crate::global::{Global, Needs, is_static, is_thread_local, lower_vtable};
use crate::repr::{repr, scalar_type};
use crate::{Options, body};

/// A constant is the same in every profile, so its arithmetic is always checked.
const COMPILE_TIME: Options =
    Options { overflow_checks: true, collector: true, poison_stack: false };
/// The most calls that an error lists.
const MAX_TRACE: usize = 4;

/// The most evaluations that may wait for one another, since each takes stack.
const MAX_NESTING: u32 = 2000;

thread_local! {
    static NESTING: Cell<u32> = const { Cell::new(0) };
}

/// Counts one evaluation for as long as it lives, even if a cancelled query unwinds through it.
struct Nesting;

impl Nesting {
    fn enter() -> Option<Self> {
        (NESTING.get() < MAX_NESTING).then(|| {
            NESTING.set(NESTING.get() + 1);
            Nesting
        })
    }
}

impl Drop for Nesting {
    fn drop(&mut self) {
        NESTING.set(NESTING.get() - 1);
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Evaluated {
    /// `None` if `needs` has errors.
    pub data: Option<Arc<Data>>,
    /// What the value points at.
    pub needs: Needs,
}

impl Evaluated {
    fn failed(errors: Vec<Option<Diagnostic>>) -> Self {
        Self { data: None, needs: Needs { errors, ..Needs::default() } }
    }
}

/// The bits of an integer, `bool` or `char` constant.
pub fn eval_const(db: &dyn Db, def: DefId, args: Args) -> Option<u128> {
    let instance = Instance::item(def, args);
    let data = evaluate(db, instance).data.as_ref()?;
    Some(data.bits(0, scalar_type(signature(db, instance).result())?))
}

/// Why `def` has no value, if it is a constant or a static. One that depends on generic parameters
/// is judged only where it is used.
pub fn const_diagnostics(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    let is_value = matches!(def.kind(), DefKind::Const | DefKind::Static | DefKind::AnonConst);
    if !is_value || !riddle_hir::has_body(db, def) || !generics_of(db, def).params.is_empty() {
        return Vec::new();
    }
    evaluate(db, Instance::item(def, &[])).needs.errors.iter().flatten().cloned().collect()
}

pub(crate) fn lower_value(db: &dyn Db, instance: Instance, needs: &mut Needs) -> Option<Data> {
    let evaluated = evaluate(db, instance);
    needs.extend(&evaluated.needs);
    evaluated.data.as_deref().cloned()
}

#[query(on_cycle = depends_on_itself)]
pub(crate) fn evaluate(db: &dyn Db, instance: Instance) -> Evaluated {
    let Some(_nested) = Nesting::enter() else {
        let error = Error::new(format!(
            "it ends a chain of over {MAX_NESTING} constants that each need the next"
        ));
        return Evaluated::failed(vec![Some(report(db, instance, &error))]);
    };
    let mut needs = Needs::default();
    let Some(function) = body::lower(db, instance, &[], COMPILE_TIME, &mut needs) else {
        return Evaluated::failed(vec![None]);
    };
    if !needs.errors.is_empty() {
        return Evaluated::failed(needs.errors);
    }
    let (symbol, start) = (function.symbol, Arc::new(function));
    let scope = Scope { db, start, known: RefCell::default() };
    scope.learn(&needs);
    match riddle_eval::evaluate(&scope, symbol, &template(db, instance, symbol)) {
        Ok(objects) => scope.gather(objects),
        Err(error) if error.message.is_empty() => {
            Evaluated::failed([vec![None], scope.known.take().errors].concat())
        }
        Err(error) => Evaluated::failed(vec![Some(report(db, instance, &error))]),
    }
}

/// The object that will hold the value of `instance`, without its contents.
fn template(db: &dyn Db, instance: Instance, symbol: Symbol) -> Data {
    let value = repr(db, signature(db, instance).result());
    let kind = match instance.def().filter(|_| is_static(instance)) {
        Some(def) if is_thread_local(db, def) => DataKind::ThreadLocal,
        Some(def) if riddle_hir::static_data(db, def).is_mut || !value.is_frozen => {
            DataKind::Writable
        }
        _ => DataKind::ReadOnly,
    };
    let (size, align) = (value.layout.size.clamp(1, MAX_SIZE), value.align());
    Data {
        symbol,
        linkage: Linkage::Hidden,
        kind,
        size,
        align,
        bytes: Vec::new(),
        relocations: Vec::new(),
    }
}

/// What to call `instance` in a message.
fn subject(instance: Instance) -> String {
    match instance.kind() {
        InstanceKind::Item(def) if def.kind() != DefKind::AnonConst => format!("`{}`", def.name()),
        _ => "this constant expression".to_owned(),
    }
}

fn depends_on_itself(db: &dyn Db, instance: Instance) -> Evaluated {
    let error = instance.def().map(|def| {
        Diagnostic::error(60, format!("{} depends on its own value", subject(instance)))
            .primary(name_site(db, def), "its value is needed in order to compute it")
    });
    Evaluated::failed(vec![error])
}

fn report(db: &dyn Db, instance: Instance, error: &Error) -> Diagnostic {
    let mut diagnostic = Diagnostic::error(
        60,
        format!("{} cannot be evaluated: {}", subject(instance), error.message),
    );
    let (outermost, inner) =
        error.trace.split_last().map_or((None, &[][..]), |(last, rest)| (Some(*last), rest));
    if let Some(site) = outermost.or(instance.def().map(|def| name_site(db, def))) {
        diagnostic = diagnostic.primary(site, "evaluation stops here");
    }
    let is_users = |site: &&riddle_base::Site| {
        db.package_of(site.owner).kind(db) != riddle_base::PackageKind::Std
    };
    for &site in inner.iter().rev().filter(is_users).take(MAX_TRACE) {
        diagnostic = diagnostic.note_at(site, "the call gets as far as this");
    }
    diagnostic
}

/// A function that a constant calls; `None` on a cycle, which is reported at the constant.
#[query(on_cycle = no_function)]
fn callable(db: &dyn Db, instance: Instance) -> (Option<Arc<Function>>, Needs) {
    let mut needs = Needs::default();
    (body::lower(db, instance, &[], COMPILE_TIME, &mut needs).map(Arc::new), needs)
}

fn no_function(_: &dyn Db, _: Instance) -> (Option<Arc<Function>>, Needs) {
    (None, Needs::default())
}

/// What one evaluation can reach.
struct Scope<'a> {
    db: &'a dyn Db,
    start: Arc<Function>,
    known: RefCell<Known>,
}

#[derive(Default)]
struct Known {
    /// For each symbol that the code so far has named, the one entry that defines it.
    symbols: FxHashMap<Symbol, Needs>,
    errors: Vec<Option<Diagnostic>>,
}

impl Scope<'_> {
    fn learn(&self, needs: &Needs) {
        let known = &mut *self.known.borrow_mut();
        let mut add = |symbol, fill: &dyn Fn(&mut Needs)| {
            known.symbols.entry(symbol).or_insert_with(|| {
                let mut entry = Needs::default();
                fill(&mut entry);
                entry
            });
        };
        needs.globals.iter().for_each(|global| add(global.0, &|entry| entry.globals.push(*global)));
        needs
            .imports
            .iter()
            .for_each(|import| add(import.0, &|entry| entry.imports.push(import.clone())));
        needs
            .locations
            .iter()
            .for_each(|table| add(table.symbol, &|entry| entry.locations.push(table.clone())));
        needs.data.iter().for_each(|data| add(data.symbol, &|entry| entry.data.push(data.clone())));
        known.errors.extend_from_slice(&needs.errors);
    }

    fn definition(&self, symbol: Symbol) -> Needs {
        self.known.borrow().symbols.get(&symbol).cloned().unwrap_or_default()
    }

    /// The value, which is the first of `objects`, with all that it points at.
    fn gather(&self, objects: Vec<Data>) -> Evaluated {
        let mut needs =
            Needs { data: objects.into_iter().map(Arc::new).collect(), ..Needs::default() };
        let mut next = 0;
        while let Some(object) = needs.data.get(next).cloned() {
            for relocation in &object.relocations {
                let definition =
                    self.known.borrow_mut().symbols.remove(&relocation.target.symbol());
                definition.iter().for_each(|definition| needs.extend(definition));
            }
            next += 1;
        }
        Evaluated { data: Some(needs.data.remove(0)), needs }
    }
}

impl riddle_eval::Program for Scope<'_> {
    fn function(&self, symbol: Symbol) -> Result<Arc<Function>, Error> {
        if symbol == self.start.symbol {
            return Ok(self.start.clone());
        }
        let Some(&(_, Global::Function(instance))) = self.definition(symbol).globals.first() else {
            let what = if symbol.as_str().starts_with("riddle_buffer") {
                "allocates memory".to_owned()
            } else {
                format!("calls the C function `{symbol}`")
            };
            return Err(Error::new(format!("it {what}")));
        };
        if let Some(refusal) = refusal(self.db, instance) {
            return Err(Error::new(refusal));
        }
        let (function, needs) = callable(self.db, instance);
        self.learn(needs);
        function.clone().filter(|_| needs.errors.is_empty()).ok_or_else(|| Error::new(""))
    }

    fn data(&self, symbol: Symbol) -> Result<Arc<Data>, Error> {
        let definition = self.definition(symbol);
        match definition.globals.first().map(|global| global.1) {
            Some(Global::Value(instance)) => {
                let evaluated = evaluate(self.db, instance);
                self.learn(&evaluated.needs);
                evaluated.data.clone().ok_or_else(|| Error::new(""))
            }
            Some(Global::Vtable(vtable)) => {
                let mut needs = Needs::default();
                let data = lower_vtable(self.db, vtable, &mut needs);
                self.learn(&needs);
                Ok(Arc::new(data))
            }
            _ => (definition.data.first().cloned())
                .or_else(|| {
                    definition.locations.first().map(|table| Arc::new(table.resolve(self.db)))
                })
                .ok_or_else(|| Error::new(format!("it reads `{symbol}`, which C defines"))),
        }
    }
}

/// Why evaluation cannot go into `instance`.
fn refusal(db: &dyn Db, instance: Instance) -> Option<String> {
    let def = match instance.kind() {
        InstanceKind::Item(def) | InstanceKind::Import(def) if def.kind() == DefKind::Function => {
            def
        }
        _ => return None,
    };
    let (is_const, diverges) =
        (riddle_hir::function(db, def).is_const, signature(db, instance).result().is_never());
    let reason = match as_lang_item(db, def) {
        Some(LangItem::PanicBoundsCheck) => "an index is out of bounds",
        Some(LangItem::PanicAddOverflow) => "an addition overflows",
        Some(LangItem::PanicSubOverflow) => "a subtraction overflows",
        Some(LangItem::PanicMulOverflow) => "a multiplication overflows",
        Some(LangItem::PanicNegOverflow) => "a negation overflows",
        Some(LangItem::PanicShlOverflow | LangItem::PanicShrOverflow) => {
            "a shift is by the type's width or more"
        }
        Some(LangItem::PanicDivOverflow | LangItem::PanicRemOverflow) => "a division overflows",
        Some(LangItem::PanicDivZero | LangItem::PanicRemZero) => "it divides by zero",
        _ if diverges && db.package_of(def).kind(db) == riddle_base::PackageKind::Std => {
            "it panics"
        }
        _ if is_const => return None,
        _ => return Some(format!("it calls `{}`, which is not a `const fun`", def.name())),
    };
    Some(reason.to_owned())
}
