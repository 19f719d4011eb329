//! The C `main`, which starts the runtime and hands the program's own `main` to `std`.

use riddle_base::{Db, DefId, Symbol, sym};
use riddle_hir::{LangItem, lang_item};
use riddle_lir::{
    Callee, Edge, Function, FunctionFlags, Linkage, Op, Signature, Terminator, Type, Value,
};
use riddle_mono::{Instance, reify, signature};
use riddle_types::{ParamEnv, Ty, TyKind};

use crate::body::Emitter;
use crate::global::Needs;
use crate::{Entry, Options};

/// The exit status when `RIDDLE_TEST` names no test.
const NO_SUCH_TEST: u128 = 2;

pub(crate) fn lower_main(
    db: &dyn Db,
    entry: &Entry,
    options: Options,
    needs: &mut Needs,
) -> Option<Function> {
    if *entry == Entry::None {
        return None;
    }
    let params = vec![Type::I32.into(), Type::Ptr.into()];
    let signature = Signature { params, results: vec![Type::I32], ..Signature::default() };
    let mut emitter = Emitter::new(db, sym!("main"), signature, None, options, needs);
    let [argc, argv] = emitter.params()[..] else { unreachable!("`main` has two parameters") };
    emitter.linkage = Linkage::Export;
    emitter.call_runtime(sym!("riddle_start"), &[argv], &[], FunctionFlags::empty());
    match entry {
        Entry::Main(main) => emitter.start(*main, argc, argv),
        Entry::Tests(tests) => emitter.start_chosen(tests, argc, argv),
        Entry::None => {}
    }
    Some(emitter.finish())
}

impl Emitter<'_> {
    fn start(&mut self, main: DefId, argc: Value, argv: Value) {
        let main = reify(self.db, ParamEnv::CONCRETE, Ty::new(TyKind::FnDef(main, &[])));
        let start = Instance::item(
            lang_item(self.db, LangItem::Start),
            &[signature(self.db, main).result()],
        );
        let (main, start) = (self.function_symbol(main), self.function_symbol(start));
        let main = self.intern(Op::FuncAddr(main), Type::Ptr);
        let status = self.call(Callee::Direct(start), &[main, argc, argv], &[Type::I32]);
        self.terminate(Terminator::Return(status));
    }

    fn start_chosen(&mut self, tests: &[DefId], argc: Value, argv: Value) {
        let call = |emitter: &mut Self, name: Symbol, arg, result| {
            emitter.call_runtime(name, &[arg], &[result], FunctionFlags::empty())[0]
        };
        let name = self.bytes_address(b"RIDDLE_TEST\0", 1);
        let text = call(self, sym!("getenv"), name, Type::Ptr);
        let (unset, none) =
            (self.compare_with(riddle_lir::CompareOp::Eq, text, 0), self.bytes_address(b"-1\0", 1));
        let text = self.select(unset, none, text);
        let value = call(self, sym!("atoi"), text, Type::I32);
        let edges: Vec<Edge> = (0..=tests.len()).map(|_| self.new_block().into()).collect();
        self.terminate(Terminator::Switch {
            value,
            cases: (0..tests.len() as u128).collect(),
            edges: edges.clone(),
        });
        for (&test, edge) in tests.iter().zip(&edges) {
            self.block = edge.block;
            self.start(test, argc, argv);
        }
        self.block = edges[tests.len()].block;
        let status = self.bits(Type::I32, NO_SUCH_TEST);
        self.terminate(Terminator::Return([status][..].into()));
    }
}
