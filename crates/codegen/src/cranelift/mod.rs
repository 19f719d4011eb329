//! The debug backend: LIR to Cranelift IR to an ELF object, with no other program involved.

mod convention;
mod dwarf;
mod elf;
mod instruction;
mod symbols;
mod translate;

use std::sync::LazyLock;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CompiledCode, Context};
use cranelift_frontend::FunctionBuilderContext;
use riddle_lir::{Function, Unit};

use crate::lines::Lines;
use crate::{Error, Options, heap};
use convention::Convention;
use dwarf::DebugInfo;
use elf::Elf;
use symbols::Symbols;

static QUICK: LazyLock<OwnedTargetIsa> = LazyLock::new(|| isa("none", "backtracking"));
static OPTIMIZING: LazyLock<OwnedTargetIsa> = LazyLock::new(|| isa("speed", "backtracking"));
static LINEAR: LazyLock<OwnedTargetIsa> = LazyLock::new(|| isa("none", "single_pass"));

/// The backtracking register allocator gives code about three times as fast as the single-pass
/// one, but its own time grows with the square of a function's size.
const MAX_BACKTRACKED_INSTRUCTIONS: usize = 20_000;

/// The bytes of an object file.
pub fn object(unit: &Unit, options: &Options<'_>) -> Result<Vec<u8>, Error> {
    let unit = &*heap::expand(unit, options.runtime);
    let mut compiler = Compiler::new(unit, options);
    let mut elf = Elf::new(&compiler.symbols);
    let mut debug_info = DebugInfo::new(compiler.isa);
    for function in &unit.functions {
        let code = compiler.compile(function, false)?;
        let names = compiler.context.func.params.user_named_funcs();
        let start = elf.define_function(&compiler.symbols, function, &code, names);
        debug_info.add_frame(start, &code).map_err(|error| Error::new(function.symbol, error))?;
        debug_info.add_lines(function.symbol, start, &code, &Lines::new(function, options.locate));
    }
    for data in &unit.data {
        elf.define_data(&compiler.symbols, data);
    }
    debug_info.write(&unit.name, &mut elf).map_err(|error| Error::new(&unit.name, error))?;
    elf.finish().map_err(|error| Error::new(&unit.name, error))
}

/// The Cranelift IR of each function, as text.
pub fn clif(unit: &Unit, options: &Options<'_>) -> Result<String, Error> {
    listing(unit, options, |compiler, function| {
        compiler.translate(function)?;
        Ok(compiler.context.func.display().to_string())
    })
}

/// The machine instructions of each function, as text.
pub fn asm(unit: &Unit, options: &Options<'_>) -> Result<String, Error> {
    listing(unit, options, |compiler, function| {
        Ok(compiler.compile(function, true)?.vcode.unwrap_or_default())
    })
}

fn listing(
    unit: &Unit,
    options: &Options<'_>,
    show: impl Fn(&mut Compiler, &Function) -> Result<String, Error>,
) -> Result<String, Error> {
    let unit = &*heap::expand(unit, options.runtime);
    let mut compiler = Compiler::new(unit, options);
    let mut text = String::new();
    for function in &unit.functions {
        text += &format!("; {}\n", function.symbol);
        let body = show(&mut compiler, function)?;
        for (_, name) in compiler.context.func.params.user_named_funcs() {
            text += &format!(";   {name} is {}\n", compiler.symbols.by_name(name).0);
        }
        text += &body;
        text.push('\n');
    }
    Ok(text)
}

/// Compiles the functions of one unit, reusing its buffers from one to the next.
struct Compiler {
    isa: &'static dyn TargetIsa,
    convention: Convention,
    symbols: Symbols,
    context: Context,
    builder: FunctionBuilderContext,
}

impl Compiler {
    fn new(unit: &Unit, options: &Options<'_>) -> Self {
        Self {
            isa: if options.optimize { &**OPTIMIZING } else { &**QUICK },
            convention: if unit.is_rare { Convention::C } else { Convention::Own },
            symbols: Symbols::new(unit),
            context: Context::new(),
            builder: FunctionBuilderContext::new(),
        }
    }

    fn translate(&mut self, function: &Function) -> Result<(), Error> {
        self.context.clear();
        let Self { symbols, context, builder, isa, convention } = self;
        translate::function(function, symbols, &mut context.func, builder, *isa, *convention)
    }

    fn compile(&mut self, function: &Function, listing: bool) -> Result<CompiledCode, Error> {
        let _task = function.start_task();
        self.translate(function)?;
        self.context.set_disasm(listing);
        let huge = self.context.func.dfg.num_insts() > MAX_BACKTRACKED_INSTRUCTIONS;
        let isa = if huge { &**LINEAR } else { self.isa };
        if let Err(error) = self.context.compile(isa, &mut ControlPlane::default()) {
            return Err(Error::new(function.symbol, error.inner));
        }
        Ok(self.context.take_compiled_code().expect("compiling succeeded"))
    }
}

fn isa(opt_level: &str, register_allocator: &str) -> OwnedTargetIsa {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", opt_level),
        ("regalloc_algorithm", register_allocator),
        // LIR has a verifier of its own.
        ("enable_verifier", "false"),
        ("is_pic", "true"),
        ("tls_model", "elf_gd"),
        ("enable_llvm_abi_extensions", "true"),
        ("enable_multi_ret_implicit_sret", "true"),
        ("preserve_frame_pointers", "true"),
        // A large frame must not step over the guard page.
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    // A fixed level, so that a program also runs on machines older than the one that built it.
    let mut isa = cranelift_native::builder_with_options(false).expect("the host is x86-64");
    isa.enable("x86-64-v2").expect("the host is x86-64");
    isa.finish(settings::Flags::new(flags)).expect("the settings agree")
}
