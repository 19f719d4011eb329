//! The C interface: calls to C, entry points for C, and what may cross between them.

mod check;
mod sysv;

use riddle_base::{Db, Symbol};
use riddle_hir::{LangItem, as_lang_item};
use riddle_lir::{
    Callee, CastOp, Declared, Function, FunctionFlags, Op, Signature, Terminator, Type, Value,
    Values,
};
use riddle_mono::Instance;
use riddle_types::{FnSig, ParamEnv, Ty, TyKind};

pub(crate) use check::{duplicate_export, export_name};
pub use check::{exports, signature_diagnostics};
use sysv::{Class, Position, arrange};

use crate::Options;
use crate::body::{Argument, Emitter, Operand, Place};
use crate::global::{Global, Needs, is_import};
use crate::repr::{Repr, is_signed, repr};

/// What a Riddle type is to C.
#[derive(Clone, Debug, PartialEq)]
enum Crossing {
    /// `&str`: a NUL-terminated `char *`.
    Text,
    /// `&CStr`: a `char *` that needs no copy.
    CText,
    /// A pointer and then a length.
    Slice,
    Plain(Class),
}

impl Crossing {
    fn of(db: &dyn Db, ty: Ty) -> Self {
        match (ty.kind(), ty.pointee().map(Ty::kind)) {
            (TyKind::Ref(..), Some(TyKind::Str)) => Crossing::Text,
            (_, Some(TyKind::Adt(def, _))) if as_lang_item(db, def) == Some(LangItem::CStr) => {
                Crossing::CText
            }
            (_, Some(TyKind::Slice(_))) => Crossing::Slice,
            _ => Crossing::Plain(Class::of(db, repr(db, ty))),
        }
    }

    fn classes(&self) -> Vec<Class> {
        match self {
            Crossing::Text | Crossing::CText => vec![Class::Scalar(Type::Ptr)],
            Crossing::Slice => vec![Class::Scalar(Type::Ptr), Class::Scalar(Type::I64)],
            Crossing::Plain(class) => vec![class.clone()],
        }
    }

    fn words(&self) -> Vec<Type> {
        self.classes().iter().flat_map(Class::words).collect()
    }

    fn is_in_memory(&self) -> bool {
        matches!(self, Crossing::Plain(Class::Memory { .. }))
    }
}

/// A C signature as scalars. A result in memory is a first parameter, which is also returned.
struct Plan {
    params: Vec<Crossing>,
    result: Crossing,
    positions: Vec<Position>,
}

impl Plan {
    fn new(db: &dyn Db, params: impl Iterator<Item = Ty>, result: Ty) -> Self {
        let (params, result): (Vec<_>, _) =
            (params.map(|ty| Crossing::of(db, ty)).collect(), Crossing::of(db, result));
        let hidden = result.is_in_memory().then_some(Class::Scalar(Type::Ptr));
        let classes: Vec<Class> =
            hidden.into_iter().chain(params.iter().flat_map(Crossing::classes)).collect();
        Self { params, result, positions: arrange(&classes) }
    }

    fn signature(&self) -> Signature {
        let results =
            if self.result.is_in_memory() { vec![Type::Ptr] } else { self.result.words() };
        Signature {
            params: self.positions.iter().map(|position| position.ty.into()).collect(),
            results,
            ..Signature::default()
        }
    }
}

/// The declaration of a C function, without the arguments that it takes for `...`.
fn declaration(db: &dyn Db, sig: FnSig) -> Signature {
    let mut signature = Plan::new(db, sig.params().iter().copied(), sig.result()).signature();
    signature.variadic = sig.header.is_variadic;
    signature.flags.set(FunctionFlags::NO_RETURN, sig.result().is_never());
    signature
}

impl<'a> Emitter<'a> {
    fn import(&mut self, instance: Instance) -> (Symbol, FnSig) {
        let (symbol, sig) =
            (riddle_mono::symbol(self.db, instance), riddle_mono::signature(self.db, instance));
        self.needs.imports.push((symbol, Declared::Function(declaration(self.db, sig))));
        (symbol, sig)
    }

    pub fn call_import(
        &mut self,
        instance: Instance,
        args: Vec<Argument<'a>>,
        result: &'a Repr,
    ) -> Operand {
        let (symbol, sig) = self.import(instance);
        self.call_c(Callee::Direct(symbol), sig, args, result)
    }

    /// A pointer through which C can call the function item or lambda of type `callable`.
    pub fn c_function_address(&mut self, callable: Ty) -> Value {
        let instance = riddle_mono::reify(self.db, ParamEnv::CONCRETE, callable);
        if is_import(instance) {
            let (symbol, _) = self.import(instance);
            return self.intern(Op::FuncAddr(symbol), Type::Ptr);
        }
        self.global_address(Global::CEntry(instance))
    }

    pub fn call_c(
        &mut self,
        callee: Callee,
        sig: FnSig,
        mut args: Vec<Argument<'a>>,
        result: &'a Repr,
    ) -> Operand {
        for (value, repr) in
            args.iter_mut().skip(sig.params().len()).filter(|arg| arg.1.ty == Ty::f32())
        {
            (*value, *repr) = (
                self.cast(CastOp::FloatResize, value.clone().scalar(), Type::F64).into(),
                self.repr(Ty::f64()),
            );
        }
        let plan = Plan::new(self.db, args.iter().map(|arg| arg.1.ty), result.ty);
        let target = plan.result.is_in_memory().then(|| self.temporary(result));
        let mut words: Vec<Value> = target.map(|target| self.address(target)).into_iter().collect();
        let mut copies = Vec::new();
        for ((value, repr), crossing) in args.into_iter().zip(&plan.params) {
            if *crossing == Crossing::Text {
                let text = value.scalars();
                let copy = self.call_tracked(LangItem::CStringNew, &text, &[Type::Ptr])[0];
                words.push(copy);
                copies.push([copy, text[1]]);
            } else {
                words.extend(self.marshal(value, repr, crossing));
            }
        }
        let argument = |position: &Position| match position.word {
            Some(word) => self.reinterpret(words[word], position.ty),
            None => self.word(0),
        };
        let scalars: Values = plan.positions.iter().map(argument).collect();
        let fixed = sig
            .header
            .is_variadic
            .then(|| declaration(self.db, sig).params.len().min(scalars.len()) as u32);
        let returned = self.call_variadic(callee, &scalars, &plan.signature().results, fixed);
        let mut value = match target {
            Some(target) => self.read(target),
            None => self.unmarshal(&returned, result, &plan.result),
        };
        // The result may point into one of the copies, so it is copied before they are freed.
        if plan.result == Crossing::Text {
            let keep = Callee::Direct(self.lang_function(LangItem::StrToHeap));
            value = Operand::Scalars(self.call(keep, &value.scalars(), &[Type::Ptr, Type::I64]));
        }
        for copy in copies {
            let free = Callee::Direct(self.lang_function(LangItem::CStringFree));
            self.call(free, &copy, &[]);
        }
        value
    }

    /// Stack memory for a value that is read or written in whole words.
    fn padded(&mut self, repr: &'a Repr) -> Value {
        self.alloca(repr.size().max(1).next_multiple_of(8), repr.align().max(8))
    }

    fn marshal(&mut self, value: Operand, repr: &'a Repr, crossing: &Crossing) -> Values {
        match crossing {
            Crossing::Text | Crossing::CText => [value.scalar()][..].into(),
            Crossing::Slice => value.scalars(),
            &Crossing::Plain(Class::Scalar(ty)) => {
                let scalar = value.scalar();
                [if ty.is_int() { self.resize(scalar, ty, is_signed(repr.ty)) } else { scalar }][..]
                    .into()
            }
            Crossing::Plain(class) => {
                let addr = self.padded(repr);
                self.write(Place::at(addr, repr), value);
                class
                    .words()
                    .into_iter()
                    .zip(0..)
                    .map(|(ty, word)| self.load(ty, addr, word * 8))
                    .collect()
            }
        }
    }

    /// Text stays in C's memory.
    fn unmarshal(&mut self, words: &[Value], repr: &'a Repr, crossing: &Crossing) -> Operand {
        match crossing {
            Crossing::Text => Operand::Scalars(self.call_tracked(
                LangItem::StrFromC,
                words,
                &[Type::Ptr, Type::I64],
            )),
            Crossing::CText => {
                let len = self.call_runtime(
                    riddle_base::sym!("strlen"),
                    words,
                    &[Type::I64],
                    FunctionFlags::empty(),
                )[0];
                [words[0], self.binary_with(riddle_lir::BinaryOp::Add, len, 1)].into()
            }
            Crossing::Slice | Crossing::Plain(Class::Scalar(_)) => {
                let pieces = repr.pieces.iter().flatten().zip(words);
                Operand::Scalars(
                    pieces.map(|(piece, &word)| self.reinterpret(word, piece.ty)).collect(),
                )
            }
            Crossing::Plain(_) => {
                let addr = self.padded(repr);
                words.iter().zip(0..).for_each(|(&value, word)| self.store(addr, word * 8, value));
                self.read(Place::at(addr, repr))
            }
        }
    }
}

/// A function named `symbol` through which C calls `instance`.
pub(crate) fn lower_entry(
    db: &dyn Db,
    instance: Instance,
    symbol: Symbol,
    options: Options,
    needs: &mut Needs,
) -> Function {
    let sig = riddle_mono::signature(db, instance);
    let plan = Plan::new(db, sig.params().iter().copied(), sig.result());
    let site = instance.def().map(|def| riddle_hir::name_site(db, def));
    let mut emitter = Emitter::new(db, symbol, plan.signature(), site, options, needs);
    let numbered = plan
        .positions
        .iter()
        .zip(emitter.params())
        .filter_map(|(position, value)| Some((position.word?, value)));
    let mut words: Vec<(usize, Value)> = numbered.collect();
    words.sort_unstable();
    let mut words = words.into_iter().map(|(_, value)| value);
    let target = plan.result.is_in_memory().then(|| words.next()).flatten();
    let mut args = Vec::new();
    for (&ty, crossing) in sig.params().iter().zip(&plan.params) {
        let own: Values = crossing
            .words()
            .into_iter()
            .zip(&mut words)
            .map(|(ty, word)| emitter.reinterpret(word, ty))
            .collect();
        let repr = emitter.repr(ty);
        args.push((emitter.unmarshal(&own, repr, crossing), repr));
    }
    let result = emitter.repr(sig.result());
    let value = emitter.call_instance(instance, args, result, None);
    let returned = match target {
        Some(addr) => {
            emitter.write(Place::at(addr, result), value);
            [addr][..].into()
        }
        None => emitter.marshal(value, result, &plan.result),
    };
    emitter.terminate(Terminator::Return(returned));
    emitter.finish()
}

/// A function with Riddle's calling convention that calls the import `instance`.
pub(crate) fn lower_adapter(
    db: &dyn Db,
    instance: Instance,
    options: Options,
    needs: &mut Needs,
) -> Function {
    let sig = riddle_mono::signature(db, instance);
    let signature =
        crate::body::signature(db, instance, sig.params().iter().copied(), sig.result());
    let mut emitter =
        Emitter::new(db, Global::Function(instance).symbol(db), signature, None, options, needs);
    let (result, mut incoming) = (emitter.repr(sig.result()), emitter.params().into_iter());
    let target = result.pieces.is_none().then(|| incoming.next()).flatten();
    let args = sig
        .params()
        .iter()
        .map(|&ty| emitter.repr(ty))
        .map(|repr| (Operand::take(&mut incoming, repr), repr))
        .collect();
    let mut value = emitter.call_import(instance, args, result);
    if let Some(addr) = target {
        emitter.write(Place::at(addr, result), std::mem::replace(&mut value, Operand::none()));
    }
    emitter.terminate(Terminator::Return(value.scalars()));
    emitter.finish()
}
